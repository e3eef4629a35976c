import textwrap

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import build_corpus
from w2v_core import Corpus, ExplorerError
from w2v_core.analysis.evidence import get_selected_forms
from w2v_core.analysis.evidence.names import Name, find_aliases, find_names, merge_name_forms
from w2v_core.analysis.evidence.quotations import (
    Concordance,
    parse_word_ids,
    quote_first_occurrences,
)
from w2v_core.analysis.evidence.sentence_search import SentenceSearch
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus import WordTable
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import Upload
from w2v_core.corpus.tokenization.rewriting import normalize_query


def list_quotations(corpus, *words):
    return list(Concordance(corpus, parse_word_ids(corpus, words)).iterate_quotations())


def get_highlighted_text(quotation):
    return [quotation.text[start:end] for start, end, _ in quotation.highlights]


SENTENCES = [
    "“Is the ﬁrst CAFÉ open?”",
    "Mr. Li's café (see http://a.example/x) costs 3.5 € 🎉!",
    "他说：“这家café很好。”",
    "A café… or two.",
]


@given(
    st.lists(st.sampled_from([*SENTENCES[:3], "The end.", "* * *\n"]), min_size=1, max_size=12),
    st.sampled_from([" ", "\n", "\r\n\r\n", "  \t"]),
    st.sampled_from([{}, {"stop_words": ("the", "end")}, {"phrases": True, "numbers": "drop"}]),
)
def test_quotations_preserve_source_text(sentences, separator, options):
    sentences = [SENTENCES[0], *sentences]
    quotations = list_quotations(
        build_corpus("a.txt", separator.join(sentences), lines="split", **options), "café"
    )
    assert [q.text for q in quotations] == [text for text in sentences if text in SENTENCES]
    assert all(get_highlighted_text(q) in (["café"], ["CAFÉ"]) for q in quotations)


def test_quotations_unwrap_lines_cite_chapter_and_highlight_alias():
    filler = "Nothing much happened on that long and rainy day in the country. " * 4
    sentence = "Then, at the very end of the evening, Miss Eliza came in from the garden."
    chapters = (f"CHAPTER {n}.\n\n{textwrap.fill(filler + sentence, 60)}" for n in ("I", "II"))
    text = "Contents\n\nCHAPTER I.\nCHAPTER II.\n\n" + "\n\n".join(chapters)
    corpus = build_corpus("a.txt", text, words=("Elizabeth = Miss Eliza",))
    quotations = list_quotations(corpus, "Elizabeth")
    assert [q[:2] for q in quotations] == [(f"a.txt, CHAPTER {n}.", sentence) for n in ("I", "II")]
    assert (
        get_highlighted_text(quotations[0])
        == get_highlighted_text(quotations[0].truncate_text(12))
        == ["Miss Eliza"]
    )
    assert quotations[0].truncate_text(12).text.startswith("… ")
    assert [count for _, count, _ in Concordance(corpus, [0]).compute_dispersion(2)] != [0, 0]


def test_quotation_source_names_volume_chapter_or_appendix():
    sentence = "A fox ran over the hill. It hid."
    volumes = (
        f"VOLUME {v}\n\nCHAPTER I\n\n{sentence}\n\nCHAPTER II\n\n{sentence}" for v in ("I", "II")
    )
    assert [
        q.source for q in list_quotations(build_corpus("a.txt", "\n\n".join(volumes)), "fox")
    ] == [f"a.txt, VOLUME {v}, CHAPTER {c}" for v in ("I", "II") for c in ("I", "II")]
    text = "第八回　观音奉旨\n\n菩萨来了。\n\n附录　光蕊赴任\n\n太宗登位。\n"
    assert list_quotations(build_corpus("a.txt", text), "太宗")[0].source == "a.txt, 附录 光蕊赴任"


def test_records_include_row_message_and_directory_labels():
    files = [
        Upload("a.csv", b"party,text,n\nred,,1\nblue,A fox ran. It hid.,2\nred,No fox here,3"),
        Upload("chats/b.txt", b"1/2/24, 10:00 - Ann: hi\n1/2/24, 10:01 - Bo: a FOX!"),
        Upload("notes/c.txt", b"One fox."),
    ]
    corpus = read_corpus(files, TextConfig(), keep_documents=True)
    rows = Concordance(corpus, parse_word_ids(corpus, ["fox"])).build_records(9)
    assert [(r["source"], r["sentence"], r["party"], r["sender"], r["folder"]) for r in rows] == [
        ("a.csv, row 2", "A fox ran.", "blue", "", ""),
        ("a.csv, row 3", "No fox here", "red", "", ""),
        ("chats/b.txt, Bo, 1/2/24", "a FOX!", "", "Bo", "chats"),
        ("notes/c.txt", "One fox.", "", "", "notes"),
    ]
    assert [q.text for q in list_quotations(corpus, "fox, ran")] == ["A fox ran."]
    assert WordTable(corpus).find_rows("FO", "", 9) == ([("fox", 4, 4, False)], 1)
    assert quote_first_occurrences(corpus, [0])[0].text == "A fox ran."


def test_unpunctuated_text_is_quoted_around_each_occurrence():
    words = [f"w{n}x" if n % 700 else "fox" for n in range(1, 3_000)]
    quotations = list_quotations(build_corpus("a.txt", "the " * 999 + " ".join(words)), "fox")
    assert [f"w{700 * n - 1}x fox" in q.text for n, q in enumerate(quotations, 1)] == [True] * 4
    assert all(len(q.text) < 450 and get_highlighted_text(q) == ["fox"] for q in quotations)


def test_quotations_use_tokens_without_source_text():
    (quotation,) = list_quotations(Corpus.from_text("A dog. The Fox, ran."), "fox")
    assert (quotation.text, get_highlighted_text(quotation)) == ("the fox ran", ["fox"])


def test_addresses_have_year_president_and_party_labels(addresses):
    (first,) = Concordance(addresses, parse_word_ids(addresses, ["emancipation"])).build_records(1)
    assert first["source"] == f"{first['president']}, {first['year']}"
    assert set(first) == {"source", "sentence", "year", "president", "party"}


def test_quotes_command_prints_source_and_sentence(run, tmp_path):
    (tmp_path / "a.csv").write_text('id,text\n1,"No. The  Fox,\nran!"\n2,A dog sat down')
    assert run("quotes", "a.csv", "--word", "fox")[:2] == (0, "a.csv, row 1\tThe Fox, ran!\n")
    status, _, errors = run("quotes", "a.csv", "--word", "cat")
    assert (status, '"cat" is not among the words' in errors) == (1, True)


def test_sentence_search_ranks_by_weighted_mean(world, model):
    matches, unknown = SentenceSearch(world, model.vectors).find_nearest_sentences(
        "Tokyo and sushi, xyzzy"
    )
    assert unknown == ["xyzzy"]
    assert all("japan" in q.text.lower() or "tokyo" in q.text.lower() for q, _ in matches[:3])
    assert np.all(np.diff([cosine for _, cosine in matches]) <= 0)
    assert SentenceSearch(world, model.vectors).find_nearest_sentences(matches[0][0].text)[0][0][
        1
    ] == pytest.approx(1, abs=1e-4)
    with pytest.raises(ExplorerError, match="No word"):
        SentenceSearch(world, model.vectors).find_nearest_sentences("xyzzy")


def test_names_with_different_gender_titles_stay_separate():
    text = "Then Mr. John Hale saw Mrs. John Hale, and dear John smiled at her. " * 5
    name_forms = {frozenset(name.forms) for name in find_names(build_corpus("a.txt", text))}
    assert name_forms == {frozenset({"Mr. John Hale", "John"}), frozenset({"Mrs. John Hale"})}


def test_find_names_groups_english_aliases():
    text = (
        "Then Margaret Hale met Mr. Thornton in Milton. Poor Margaret wept, and Thornton left. "
        "Later, dear Margie saw Mrs. Thornton on Monday. Then it rained. "
    ) * 5
    assert {frozenset(name.forms) for name in find_names(build_corpus("a.txt", text))} == {
        frozenset(forms)
        for forms in (
            ("Margaret Hale", "Margaret", "Margie"),
            ("Mr. Thornton", "Thornton"),
            ("Mrs. Thornton",),
            ("Milton",),
        )
    }


def test_rare_chinese_name_resolves_to_frequent_aliases():
    text = "那人姓关，名羽，字云长。众人都认得关羽，也敬重关羽。"
    text += "关公曰：“请坐。”云长曰：“多谢。”张飞曰：“喝酒。”" * 25
    assert find_aliases(build_corpus("a.txt", text), "关羽") == {"云长": 26, "关公": 25}


def test_chinese_name_prefix_is_not_alias():
    text = (
        "姓周名瑜，字公瑾。" + "周瑜曰：周公瑾在此，公瑾可也。" * 30 + "天下大势，分久必合。" * 80
    )
    text += "周公曰：昔者周公辅政。" * 10
    forms = next(
        name.forms for name in find_names(build_corpus("a.txt", text)) if "周瑜" in name.forms
    )
    assert "公瑾" in forms and "周公" not in forms


def test_aliases_merge_individually_and_keep_listed_spelling():
    names = [Name({"Lizzy": 9, "Eliza": 5, "Elizabeth": 3}), Name({"Jane": 4}), Name({"Kent": 4})]
    config = TextConfig(words=("Elizabeth = Lizzy, Eliza",))
    words = merge_name_forms(config, names, [["Lizzy", "Elizabeth"], ["Jane"], []])
    normalized = [normalize_query(form, TextConfig(words=words)) for form in names[0].forms]
    assert normalized == ["elizabeth", "eliza", "elizabeth"]
    assert "Jane" in words and "Kent" not in words
    updated_words = merge_name_forms(config, names, [["Lizzy", "Eliza"], [], []])
    normalized = [normalize_query(form, TextConfig(words=updated_words)) for form in names[0].forms]
    assert normalized == ["lizzy", "lizzy", "elizabeth"]


def test_rejected_forms_persist_in_word_list():
    names = [Name({"雷公": 9, "雷音寺": 5}), Name({"Lizzy": 9, "Eliza": 5}), Name({"Kent": 4})]

    def apply_selection(config, accepted, rejected):
        config = TextConfig(words=merge_name_forms(config, names, accepted, rejected))
        return config, [get_selected_forms(config, name, is_default=True) for name in names]

    config, selected = apply_selection(
        TextConfig(), [["雷公"], ["Lizzy", "Eliza"], []], ["雷音寺", "Kent"]
    )
    assert selected == [["雷公"], ["Lizzy", "Eliza"], []]
    config, selected = apply_selection(config, selected, [])
    assert [normalize_query(form, config) for form in ("雷音寺", "Eliza")] == ["雷音寺", "lizzy"]

    config, selected = apply_selection(config, [["雷公"], [], ["Kent"]], ["Lizzy", "Eliza"])
    assert (selected, normalize_query("Eliza", config)) == ([["雷公"], [], ["Kent"]], "eliza")


def test_separately_listed_forms_are_not_selected_together():
    name, config = Name({"雷公": 9, "雷音寺": 5}), TextConfig(words=("雷音寺", "雷公"))
    assert get_selected_forms(config, name, is_default=True) == ["雷公"]
