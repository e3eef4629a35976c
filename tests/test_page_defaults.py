"""Default contents of the pages' URLs, labels and selections."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from pages.components import server
from tests.helpers import build_corpus, run_training, start_training, wait_until
from tests.pages.app_tab import AppTab
from w2v_core.workspace.runs import publish_run
from w2v_core.workspace.sessions import plan_split_halves

ROWS = (
    f"{'flu' if n % 2 else 'gout'},patient p{n % 9} saw the doctor on day d{n}." for n in range(80)
)
TABLE = "\n".join(["diagnosis,text", *ROWS])


@pytest.fixture
def private_run(app, small_default_sample):
    run = run_training(
        server.get_user_state(), build_corpus("patients.csv", TABLE, column="text")
    ).run
    app.query_params.update(run=str(run.number))
    app.run()
    return run


def open_page(app, page, view=None):
    app.switch_page(f"pages/{page}.py")
    if view:
        app.session_state[page] = view
    return app.run()


@pytest.mark.parametrize(
    ("page", "view", "key"), [("lesson", "this-run", "sentence"), ("blank", None, "gapped")]
)
def test_url_has_sentence_only_when_typed(app, private_run, page, view, key):
    text_input = open_page(app, page, view).text_input(key=key)
    assert "the doctor" in text_input.value
    assert key not in app.session_state["shown"]
    text_input.set_value(typed := "the ___ saw" if page == "blank" else "the doctor saw").run()
    assert app.session_state["shown"][key] == typed


def test_only_first_exploration_of_run_starts_split_halves(
    app, small_default_sample, world, monkeypatch
):
    user, submitted_keys = server.get_user_state(), []
    run = run_training(user, world).run
    key, submit = plan_split_halves(user.load_run(run)).key, user.scheduler.submit

    def submit_except_split_halves(computation):
        submitted_keys.append(computation.key)
        return None if computation.key == key else submit(computation)

    monkeypatch.setattr(user.scheduler, "submit", submit_except_split_halves)
    app.query_params.update(run=str(run.number))
    app.session_state["method"] = "pca"
    app.run()
    assert submitted_keys.count(key) == 0  # on the Train page
    for page in "queries", "train", "map":
        assert not open_page(app, page).exception
    assert (submitted_keys.count(key), user.scheduler.get_task(key)) == (1, None)
    next(button for button in app.button if "Measure stability" in button.label).click().run()
    assert user.scheduler.get_task(key).get_result()


def test_pair_view_trains_only_after_click(app, small_default_sample, world):
    app.query_params.update(run=str(run_training(server.get_user_state(), world).run.number))
    open_page(app.run(), "queries", "pair")
    app.text_input(key="first").set_value("king")
    app.text_input(key="second").set_value("queen").run()
    assert app.metric[-1].value == "–"
    next(button for button in app.button if "Train without" in button.label).click().run()
    wait_until(lambda: app.run().metric[-1].value != "–")


def test_url_omits_default_group_labels(app, private_run):
    open_page(app, "compare", "differences")
    assert app.selectbox(key="group_a").value in ("flu", "gout")
    assert not {"diagnosis", "flu", "gout"} & set(app.session_state["shown"].values())


def test_compare_lists_epochs_trained_and_marks_incomparable_losses(
    app, small_default_sample, world
):
    user = server.get_user_state()
    run_training(user, world, output_layer="negative")
    run_training(user, world, output_layer="hierarchical")
    job = start_training(user, world, output_layer="hierarchical", epochs=10_000)
    wait_until(lambda: job.history.points)
    job.stop()
    job.wait()
    table = AppTab("compare").get_data("results")
    keys = [column["key"] for column in table["columns"]]
    epochs, losses = (
        [row["cells"][keys.index(key)] for row in table["rows"]]
        for key in ("epochs", "training_loss")
    )
    assert 0 < epochs[0][0] < 10_000
    assert [is_muted for *_, is_muted in losses] == [False, False, True]


def test_upload_replaces_files_unless_add_toggle_is_set(app, small_default_sample):
    def upload_named_file(name):
        app.file_uploader[0].set_value([(name, b"some words here", "text/plain")]).run()
        return [file.name for file in app.session_state["text"].uploads]

    open_page(app.run(), "corpus")
    next(group for group in app.button_group if "Upload" in group.options).set_value("upload").run()
    assert (upload_named_file("a.txt"), upload_named_file("b.txt")) == (["a.txt"], ["b.txt"])
    app.toggle(key="add_uploads").set_value(True).run()
    assert upload_named_file("c.txt") == ["b.txt", "c.txt"]


def test_link_to_run_published_without_text_shows_no_warning(private_run, home, monkeypatch):
    from w2v_core.workspace.sessions import UserRegistry, generate_key

    publish_run(
        server.get_user_state().workspace,
        server.get_user_state().load_run(private_run),
        include_text=False,
    )
    monkeypatch.setattr(server, "_VISITORS", visitors := UserRegistry(home, is_shared=True))
    monkeypatch.setattr(server, "_configure_shared_server", lambda: None)
    monkeypatch.setattr(server, "_get_identity", lambda key=generate_key(): server._Identity(key))  # noqa: B008
    app = AppTest.from_file(Path(__file__).parents[1] / "app.py", default_timeout=120)
    app.query_params.update(run="P1", text=private_run.corpus)
    assert not app.run().warning
    assert any(
        "published without its text" in view.proto.json for view in app.get("bidi_component")
    )
    assert "published without it" in open_page(app, "queries", "sentences").info[0].value
    visitors.close()
