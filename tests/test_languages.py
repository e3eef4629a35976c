"""Completeness of the translation catalogs, and translation of the library's messages."""

import pickle
import re
from string import Formatter

import pytest
from babel.messages import Catalog

from pages.language import (
    LANGUAGES,
    catalog,
    extraction,
    names,
    ngettext,
    tr,
    translate_name,
    translate_run_name,
)
from w2v_core import Corpus, ExplorerError, TrainConfig, Vectors, train
from w2v_core.common.config.text import TextConfig
from w2v_core.common.config.training import format_model_name
from w2v_core.common.config.variants import MODELS
from w2v_core.common.container import parse_container
from w2v_core.common.language import load_catalog
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import Upload
from w2v_core.corpus.serialization import pack_corpus, unpack_corpus
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.training.defaults import apply_defaults

TARGET_LANGUAGES = sorted(LANGUAGES.keys() - {"en"})


@pytest.fixture
def chinese(monkeypatch):
    for module in (catalog, names):
        monkeypatch.setattr(module, "get_language", lambda: "zh")


def iter_translations(code):
    """Yield (last English form, translation, entry) for each translated form in language `code`."""
    for entry in filter(lambda entry: entry.id, load_catalog(code)):
        english, forms = (
            (entry.id[-1], entry.string) if entry.pluralizable else (entry.id, [entry.string])
        )
        yield from ((english, form, entry) for form in forms)


def extract_placeholders(text):
    return {
        (name, format_spec)
        for _, name, format_spec, _ in Formatter().parse(text)
        if name is not None
    }


def find_english_phrases(text):
    return re.findall(r"[A-Za-z]{2,} [a-z]{2,}", text)


@pytest.mark.parametrize("code", TARGET_LANGUAGES)
def test_catalog_has_no_untranslated_or_stale_entries(code):
    translations = load_catalog(code)
    expected_ids, actual_ids = (
        {m.id for m in c if m.id}
        for c in (extraction.collect_required_messages(translations), translations)
    )
    assert expected_ids == actual_ids, "run `make messages`, and translate what it adds"
    assert [
        english for english, form, entry in iter_translations(code) if not form or entry.fuzzy
    ] == []


@pytest.mark.parametrize("code", TARGET_LANGUAGES)
def test_translation_preserves_placeholders_and_markup(code):
    for english, form, _ in iter_translations(code):
        assert extract_placeholders(form) == extract_placeholders(english), english
        for markup in ("**", "`", ":orange[", ":gray[", ":blue[", "]("):
            assert form.count(markup) == english.count(markup), english


@pytest.mark.parametrize(
    "invalid_call",
    [
        lambda: TrainConfig(dim=0),
        lambda: TrainConfig(lr=-1.0),
        lambda: Corpus.from_text("..."),
        lambda: Corpus.from_text("猫", words=["a = b", "c = b"]),
        lambda: Vectors(["king", "queen"], [[1], [2]]).most_similar("kings"),
        lambda: train(Corpus.from_text("cat dog"), TrainConfig(output_layer="nce", engine="numba")),
        lambda: read_vectors(Upload("a.npy", b"\x93NUMPY" + bytes(99))),
        lambda: read_corpus([Upload("a.png", b"\x89PNG\r\n\x1a\n" + bytes(99))], TextConfig()),
    ],
)
def test_errors_are_translated_into_chinese(chinese, invalid_call):
    with pytest.raises(ExplorerError) as caught:
        invalid_call()
    assert find_english_phrases(str(caught.value)) and not find_english_phrases(
        tr(caught.value.message)
    )


def test_notes_are_translated_and_user_text_is_unchanged(chinese):
    subtitles = b"1\n00:00:01,000 --> 00:00:02,000\nsee www.example.com &amp; go\n"
    corpus = read_corpus([Upload("Window.srt", subtitles)], TextConfig())
    assert [*map(tr, corpus.notes)] == [
        "Window.srt：按字幕格式读取，去掉了时间、样式、说话人和滚动重复的部分。",
        "已从文本中去掉：HTML 实体 (1)，链接和电子邮件地址 (1)。",
    ]
    with pytest.raises(ExplorerError) as caught:
        Vectors(["king", "queen"], [[1], [2]]).most_similar("Window")
    assert tr(caught.value.message) == "词汇表中没有“window”。"
    assert [
        translate_name("Window"),
        translate_name("essay on man"),
        translate_name("Pasted text"),
    ] == [
        "Window",
        "essay on man",
        "粘贴的文本",
    ]
    assert translate_run_name("Window, Seed") == "Window, Seed"
    assert translate_run_name("CBOW, this or that, dim 50") == "CBOW，this or that，维数 50"


def test_message_template_survives_storage_and_pickling(chinese):
    corrupt_upload = Upload(
        "{a}.txt", "We like café and crêpes, très bien. ".encode() * 9 + b"\xff end"
    )
    corpus = read_corpus([corrupt_upload], TextConfig(encoding="utf-8"))
    stored = unpack_corpus(parse_container(pack_corpus(corpus).to_bytes(), "a", ("corpus",)))
    for notes in (corpus.notes, stored.notes, pickle.loads(pickle.dumps(corpus.notes))):
        assert notes == ("{a}.txt: 1 character is not valid utf-8.",)
        assert tr(notes[0]).startswith("{a}.txt：") and not find_english_phrases(tr(notes[0]))


def test_catalog_retains_obsolete_stored_notes():
    old_catalog = Catalog("zh")
    old_catalog.add("{name} was once said so.", "{name}", auto_comments=["stored"])
    old_catalog.add("A button that is gone", "按钮")
    updated_catalog = extraction.collect_required_messages(old_catalog)
    assert (
        "{name} was once said so." in updated_catalog
        and "A button that is gone" not in updated_catalog
    )


def test_model_names_are_translated_into_chinese(chinese, world):
    names = [
        translate_run_name(
            format_model_name(apply_defaults(world, TrainConfig(architecture=a, output_layer=o)))
        )
        for a, o in MODELS
    ]
    assert "跳字模型，层次 Softmax" in names and "CBOW，负采样" in names
    assert find_english_phrases(" ".join(names)) == []


def test_ngettext_selects_english_singular():
    messages = [ngettext("{count} line", "{count} lines", count) for count in (0, 1, 2)]
    assert messages == ["0 lines", "1 line", "2 lines"]
