"""The text and state of the What it learns page, for each type of run."""

import json
from dataclasses import replace

import pytest

from tests.helpers import build_corpus, import_bytes
from tests.pages.app_tab import AppTab
from w2v_core.workspace.runs import files

SKIPGRAM = {"architecture": "skipgram", "output_layer": "negative", "word_order": False}


@pytest.fixture(scope="module")
def corpus():
    return build_corpus("a.txt", "the cat eats fish. the dog eats meat. a king rules spain. " * 200)


def test_typed_sentences_need_no_run_and_show_arithmetic_and_sentences():
    tab = AppTab("learns?matrix=pmi&typed_window=1")
    assert "typed_text" not in tab.url_params
    tab.set_value("typed_text", "the cat sat\nthe dog sat\nthe cat ran")
    cells = AppTab(tab.url).get_data("cooccurrence_chart")["data"][0]
    assert cells["text"][1] == ["1.0", "−∞", "0.6", "−∞", "1.6"]
    assert "PMI = log₂(2 × 12 ÷ (4 × 3)) = 1.00 bits" in cells["hovertext"][1][0]
    tab.send_event("cooccurrence_chart", "clicked", {"value": cells["customdata"][1][0]})
    assert "the occurs 2 times in the ±1 window of cat" in tab.rerun().text
    tab.set_value("matrix", "svd")
    assert not tab.set_value("typed_text", "word").app.error
    assert tab.set_value("typed_text", "").app.error


def test_ppmi_svd_run_opens_on_its_text(add_run, world):
    add_run(world, architecture="counts", engine="auto", window=3, dim=10)
    tab = AppTab("learns").set_value("rows", "King, queen, zzz")
    assert tab.get_data("cooccurrence_chart")["layout"]["yaxis"]["ticktext"] == ["king", "queen"]
    assert (tab.url_params["run_window"], "Not in the text: zzz" in tab.text) == ("3", True)
    assert "has no epochs" in tab.set_value("learns", "directions").text
    assert "factorises the matrix directly" in tab.set_value("learns", "factorization").text


@pytest.mark.parametrize("changes", [{"word_order": True}, {"architecture": "cbow"}])
def test_uncovered_model_offers_one_that_plays(user, add_run, changes):
    add_run(build_corpus("a.txt", "the cat eats fish. the dog eats meat."), **SKIPGRAM | changes)
    tab = AppTab("learns?learns=factorization")
    assert "does not cover this run" in tab.text
    tab.click_button("retrain")
    user.trainer.job.wait()
    figure = tab.rerun().get_data("factorization_chart")
    assert len(figure["frames"]) == len(figure["layout"]["sliders"][0]["steps"]) > 10


def test_sliders_train_variant_of_run(user, add_run, corpus):
    add_run(corpus, **SKIPGRAM, window=3)
    tab = AppTab("learns?learns=factorization")
    tab.set_value("retrain_negatives_5", 20).set_value("retrain_noise_exponent_0.75", 0.0)
    assert len(set(tab.get_data("noise_chart")["data"][0]["y"])) == 1
    tab.click_button("retrain")
    user.trainer.job.wait()
    config = user.trainer.job.config
    assert (config.negatives, config.noise_exponent, config.window) == (20, 0, 3)
    assert tab.rerun().get_data("factorization_chart")["data"][1]["name"] == "PMI − ln 20"


def test_older_run_shows_final_weights_and_says_so(user, add_run, corpus):
    add_run(corpus, **SKIPGRAM)
    directory = user.workspace.get_run_directory(user.trainer.job.run)
    snapshots = replace(files.read_snapshots(directory), dynamics=None)
    (directory / files.SNAPSHOTS_FILE).write_bytes(files.serialize_snapshots(snapshots))
    tab = AppTab("learns?learns=factorization")
    assert "An earlier release" in tab.text
    assert "sliders" not in tab.get_data("factorization_chart")["layout"]
    assert "An earlier release" in tab.set_value("learns", "directions").text
    assert tab.get_data("spectrum_chart")["data"][0]["type"] == "bar"


def test_ppmi_svd_initialization_offers_random_weights(user, add_run, corpus):
    add_run(corpus, **SKIPGRAM, init="counts")
    tab = AppTab("learns?learns=directions")
    assert "already have their directions" in tab.text
    tab.click_button("Train from random weights")
    user.trainer.job.wait()
    assert "already have their directions" not in tab.rerun().text


def test_imported_vectors_have_only_final_directions(user):
    import_bytes(user, "a.txt", b"3 2\na 1 0\nb 0 1\nc 3 1\n")
    tab = AppTab("learns?learns=factorization")
    assert "needs the text" in tab.text
    assert "no snapshots" in tab.set_value("learns", "directions").text


@pytest.mark.parametrize(
    ("text", "settings"),
    [("a b", {"dim": 1}), ("a b c d e f. " * 50, {"lr": 100, "epochs": 50})],
    ids=["two words", "diverged"],
)
def test_degenerate_run_renders_every_step(add_run, text, settings):
    add_run(build_corpus("a.txt", text), **SKIPGRAM, **settings)
    tab = AppTab("learns")
    for step in ("counts", "factorization", "directions"):
        assert not tab.set_value("learns", step).app.error
        for component in tab.app.get("bidi_component"):
            json.loads(component.proto.json or "{}", parse_constant=pytest.fail)  # such as NaN
