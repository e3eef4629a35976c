"""The relations, axes and bias views of Queries, and an analogy's hidden inputs."""

import numpy as np
import pytest

from pages.components import server
from tests.helpers import import_bytes
from w2v_core import Vectors


@pytest.fixture
def open_queries(app, small_default_sample, model, tmp_path):
    """A function that imports `vectors`, and opens Queries with the given URL parameters."""

    def open_page(vectors=model.vectors, **query_params):
        vectors.export(tmp_path / "v.txt")
        run = import_bytes(server.get_user_state(), "v.txt", (tmp_path / "v.txt").read_bytes())
        app.query_params.update(run=str(run.number), **query_params)
        assert not app.switch_page("pages/queries.py").run().exception
        return app

    return open_page


def get_text(app):
    return " ".join(element.value for element in [*app.caption, *app.markdown, *app.info])


def test_hidden_input_is_named_until_it_is_included(open_queries):
    matrix = [[4, 0, 1], [0, 4, 1], [0, 4, -1], [4, 0, -9]]
    vectors = Vectors(["king", "man", "woman", "queen"], matrix)
    app = open_queries(vectors, query="king - man + woman", dimensions="2")
    assert "the input **king**, at 0.882" in get_text(app)
    assert "cosine similarity of the arrows is **0.90**" in get_text(app)  # man to woman
    assert "the input **king**" not in get_text(app.toggle("inputs").set_value(True).run())


def test_relation_view_offers_ready_sets_and_google_sections(open_queries, standard_sets):
    app = open_queries(queries="relations")
    assert "(p-value < 0.001)" in get_text(app)
    app.button("word_set_1").click().run()
    assert app.text_input("pairs").value.startswith("he:she, ")
    app.text_input("pairs").set_value("king:rome, walk:she, tea:lima, nile:boy, a:zzz").run()
    assert "no better than chance" in get_text(app) and "zzz" in get_text(app)

    server.get_user_state().evaluation_sets.get_set("google")
    app.session_state["sections"] = True
    next(button for button in app.run().button if button.label == "family").click().run()
    assert app.text_input("pairs").value.startswith("boy:girl, brother:sister")


def test_bias_view_restores_link_and_projects_axis_out(open_queries):
    app = open_queries(
        queries="bias",
        targets_x="king, father, uncle, actor, zzz",
        targets_y="queen, mother, aunt, actress",
        attributes_a="woman, girl, daughter, sister",
        attributes_b="man, boy, son, brother",
    )
    assert float(app.metric[0].value) < -1
    for phrase in ("“king” lean more towards “man”", "zzz", "not in the training", "not people"):
        assert phrase in get_text(app)
    app.toggle("project").set_value(True).run()
    assert "k-means" in get_text(app) and not app.metric


@pytest.mark.parametrize(
    ("view", "hint"), [("bias", "List two kinds"), ("relations", "Type pairs")]
)
def test_view_without_ready_set_says_what_to_type(open_queries, view, hint):
    assert hint in get_text(open_queries(Vectors(list("abcd"), np.eye(4)), queries=view))
