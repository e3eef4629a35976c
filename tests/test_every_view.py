"""Smoke tests of every view with each type of run and of query word."""

import re
from itertools import product

import pytest

from app import PAGES
from pages.components import server
from pages.components.tour import STEPS
from tests.browser.driving import ROOT
from tests.helpers import build_corpus, import_bytes, run_training
from w2v_core import TrainConfig, Vectors
from w2v_core.common.language import load_catalog
from w2v_core.embeddings.formats.evaluation_sets import load_named_set
from w2v_core.training.initialization.fine_tuning import PretrainedSource
from w2v_core.workspace.experiments.trials import Trial
from w2v_core.workspace.sessions import export_run

TEXT = "the king and the queen walked to the old river. a man and a woman walked home. " * 20
WORDS = {"missing": "zzz", "inherited": "emperor", "guessed": "walking", "cut": "lonely"}
INPUT_TEMPLATES = {
    "context": "the {}",
    "gapped": "the ___ {}",
    "arrows": "{} - man + woman",
}  # by key


def train_fine_tuned_run(user, corpus, **settings):
    pretrained_source = PretrainedSource(
        "a file", Vectors(["king", "emperor"], [[1, 0, 1], [1, 1, 0]])
    )
    config = TrainConfig(epochs=1, engine="torch", **settings)
    user.trainer.start_trials([Trial(corpus, config, {}, pretrained_source)])
    user.trainer.job.wait()
    return user.trainer.job.run


def export_and_import_run(user, corpus, format):
    data = export_run(user.workspace, user.load_run(RUN_FACTORIES["adapted"](user, corpus)), format)
    return import_bytes(user, "sent", data)


RUN_FACTORIES = {
    "adapted": lambda *args: train_fine_tuned_run(
        *args, output_layer="hierarchical", subwords="3-4"
    ),
    "default": lambda *args: run_training(*args, aim="kind").run,
    "counts": lambda *args: run_training(*args, architecture="counts", engine="auto").run,
    "diverged": lambda *args: run_training(*args, lr=100, epochs=50).run,
    "imported model": lambda *args: export_and_import_run(*args, "model"),
    "imported vectors": lambda *args: export_and_import_run(*args, "text"),
}
FAST_CASES = [("adapted", "inherited"), ("adapted", "guessed"), ("imported vectors", "missing")]


def read_view_names(page):
    """Parse the view names from the script of `page`, so that new views are tested too."""
    script = (ROOT / "pages" / f"{page}.py").read_text(encoding="utf-8")
    return re.findall(r'"([a-z-]+)": \(N_', script) or [None]


@pytest.mark.parametrize(
    ("kind", "word"),
    [
        pytest.param(*case, marks=[] if case in FAST_CASES else [pytest.mark.exhaustive])
        for case in product(RUN_FACTORIES, WORDS)
    ],
)
def test_views_raise_no_exception(app, small_default_sample, standard_sets, kind, word):
    load_named_set("google")  # downloads it, so that Evaluate shows a result
    run = RUN_FACTORIES[kind](
        server.get_user_state(), build_corpus("a.txt", TEXT + "lonely", min_count=2)
    )
    app.query_params.update(run=(number := str(run.number)))
    app.run()
    for page in PAGES:
        app.switch_page(f"pages/{page}.py")
        for view in read_view_names(page):
            app.session_state["method"], app.session_state[page + "_" * (not view)] = "pca", view
            assert not app.run().exception, (page, view)
            for text_input in [*app.text_input, *app.text_area]:
                if text_input.label != "Model" and not text_input.key.startswith(
                    ("field_", "values_")
                ):
                    text_input.set_value(
                        INPUT_TEMPLATES.get(text_input.key, "{}").format(WORDS[word])
                    )
            assert not app.run().exception, (page, view)
            assert (app.session_state["link_page"], app.session_state["run"]) == (page, number)


def test_chinese_views_contain_no_english_prose(app, small_default_sample, monkeypatch):
    for module in ("catalog", "names"):
        monkeypatch.setattr(f"pages.language.{module}.get_language", lambda: "zh")
    run = RUN_FACTORIES["default"](server.get_user_state(), build_corpus("a.txt", TEXT))
    app.query_params.update(run=str(run.number))
    app.run()
    english = {entry.id for entry in load_catalog("zh") if entry.string != entry.id}
    for page in (page for page in PAGES if page != "blank"):
        app.switch_page(f"pages/{page}.py")
        for view in read_view_names(page):
            app.session_state["method"], app.session_state[page + "_" * (not view)] = "pca", view
            app.run()
            elements = [*app.caption, *app.markdown, *app.info, *app.warning, *app.error]
            texts = [element.value for element in elements] + [
                button.label for button in app.button
            ]
            for text in filter(None, texts):
                prose = re.findall(r"[A-Z][a-z]+ [a-z]{2,} [a-z]{2,}", text)
                assert not prose and text not in english, (page, view, text)


@pytest.mark.parametrize("kind", ["default", "counts", "imported vectors"])
def test_tour_includes_only_steps_supported_by_run(app, small_default_sample, kind):
    run = RUN_FACTORIES[kind](server.get_user_state(), build_corpus("a.txt", TEXT))
    app.query_params.update(run=str(run.number), present="1")
    app.run()
    visited_steps = set()
    for name in STEPS:
        app.session_state["method"], app.session_state["tour"] = "pca", name
        app.session_state["is_tour_step_pending"], app.session_state["applied_tour_step"] = (
            True,
            None,
        )
        assert not app.run().exception and not app.error, name
        assert not app.session_state["unresolved_params"], name
        assert app.session_state["link_page"] == STEPS[app.session_state["tour"]].page
        visited_steps.add(app.session_state["tour"])
    assert ("rare" in visited_steps, "blank" in visited_steps) == (
        kind != "imported vectors",
        kind == "default",
    )
    assert "change" not in visited_steps and server.get_user_state().workspace.list_runs()[0] == run
