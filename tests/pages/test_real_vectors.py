"""The one-click routes to an analogy's answer, and Import's language model tab."""

import gzip

import pytest

from tests.language_models import serve_hub
from tests.mirror import build_stub_sample, serve_mirror
from tests.pages.app_tab import AppTab
from w2v_core.corpus.samples import ENGLISH_MODEL, SAMPLES, fetching

FILES = {
    "sample:glove-50": gzip.compress(b"4 2\nking 1 1\nman 1 0\nwoman 0 0.1\nqueen 0.1 1\n"),
    "sample:text8": b"the king is a man. the queen is a woman.\n" * 30,
}

pytestmark = pytest.mark.usefixtures("user")


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    monkeypatch.setattr("w2v_core.corpus.corpus._sample_cache", {})
    with serve_hub(monkeypatch, tmp_path / "hub") as server, serve_mirror() as server.mirror:
        server.models[ENGLISH_MODEL.removeprefix("hf:")] = server.models["org/model"]
        monkeypatch.setenv(fetching.MIRROR_VARIABLE, server.mirror.url)
        for name, data in FILES.items():
            monkeypatch.setitem(SAMPLES, name, build_stub_sample(name, data))
            server.mirror.files[SAMPLES[name].download.file_name] = data
        yield server


def wait_for_answers(tab):
    tab.wait_until(lambda: tab.page == "queries" and "pending_answer" not in tab.app.session_state)
    return tab.get_ranked_words("answers")


@pytest.mark.parametrize("key", ["real_vectors_pretrained", "real_vectors_model"])
def test_first_screen_opens_pretrained_vectors_on_answer(hub, key):
    tab = AppTab().wait_for_text("Open GPT-2 (549 MB to download)")
    assert hub.downloads == hub.mirror.requested_paths == []
    assert wait_for_answers(tab.click_button(key))[0] == "queen"


def test_training_route_ends_on_answer_and_offer_keeps_query():
    tab = AppTab().click_button("real_vectors_train")
    assert "queen" in wait_for_answers(tab) and "from text8" in tab.text
    tab.set_value("query", "queen - woman + man").click_button("real_vectors_model")
    assert wait_for_answers(tab)[0] == "king" and "Embedding table, from GPT-2" in tab.text
    assert "2 tokens: king | ##dom" in tab.set_value("query", "kingdom").text


def test_cancelled_or_failed_import_stays_on_page(hub):
    hub.resume_event.clear()
    tab = AppTab().click_button("real_vectors_model").click_button("real_vectors_cancel")
    hub.mirror.files.clear()
    tab.click_button("real_vectors_pretrained").wait_for_text("error 404")
    assert tab.page == "train" and not tab.rerun().get_widget("real_vectors_model").disabled


def test_import_dialog_opens_uploaded_json():
    tab = AppTab("queries").click_button("Import")
    tab.upload_file("v.json", b'{"tea": [1, 0.5], "coffee": [1, 0.4]}')
    tab.click_button("Open the file").wait_for_text("from v.json")
    assert tab.set_value("query", "tea").get_ranked_words("answers") == ["coffee"]


def test_import_dialog_opens_language_model_with_pieces():
    tab = AppTab("queries").click_button("Import")
    assert "W is the embedding layer of every language model" in tab.text
    tab.set_value("Include subword pieces", True).click_button("open_language_model")
    tab.wait_for_text("Embedding table, from GPT-2")
    assert "##dom" in tab.set_value("query", "king").get_ranked_words("answers")
