import csv
import html
import io
import json
import unicodedata

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.readers.test_files import build_pdf, save_to_bytes
from tests.helpers import build_corpus, get_sentences, tokenize_text
from w2v_core import Corpus, ExplorerError
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus import is_text_altered, read_lines
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import Upload

CLEAN = ["Zoë’s fiancé won’t sing “encore” again", "Our señor met them in the città"]


def format_csv(cells):
    file = io.StringIO()
    csv.writer(file).writerows([("id", "text"), *enumerate(cells)])
    return file.getvalue()


def make_mojibake(text, encoding="cp1252"):
    return text.encode().decode(encoding, "ignore")


FORMATS = {
    "a.txt": "\n".join,
    "a.csv": format_csv,
    "a.jsonl": lambda lines: "\n".join(json.dumps({"text": line}) for line in lines),
    "a.html": lambda lines: "".join(f"<p>{html.escape(line)}</p>" for line in lines),
}
CORRUPTIONS = {
    "windows": make_mojibake,
    "latin-1": lambda text: make_mojibake(text, "latin-1"),
    "mac": lambda text: make_mojibake(text, "mac_roman"),
    "decomposed": lambda text: unicodedata.normalize("NFD", make_mojibake(text)),
    "twice": lambda text: make_mojibake(make_mojibake(text, "latin-1"), "latin-1"),
    "bytes": lambda text: repr(text.encode()),
    "json": lambda text: json.dumps(text)[1:-1],
    "r": lambda text: "".join(c if c.isascii() else f"<U+{ord(c):04X}>" for c in text),
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_corrupt_text_is_repaired_in_every_format(name, corruption):
    corpus = build_corpus(name, FORMATS[name](list(map(CORRUPTIONS[corruption], CLEAN))))
    assert get_sentences(corpus) == tokenize_text("\n".join(CLEAN))
    assert any("Repaired in the text" in note for note in corpus.notes)
    assert is_text_altered(corpus.origins, corpus.removed)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Мы идём домой", "cp1251"), ("我们回家吃饭", "latin-1"), ("Żółta łódź płynie", "cp1250")],
)
def test_mojibake_in_other_scripts_is_repaired_among_valid_lines(text, encoding):
    assert tokenize_text(
        f"{make_mojibake(text, encoding)}\n{text}", lines="split"
    ) == 2 * tokenize_text(text)


def test_mojibake_is_repaired_in_labels_and_word_lists():
    rows = [
        {"by": make_mojibake(author), "text": "we all went out to sea"}
        for author in ("Zoë", "Miloš")
    ]
    upload = Upload("a.json", json.dumps(rows).encode())
    corpus = read_corpus([upload], TextConfig(), keep_documents=True)
    assert corpus.documents.labels["by"].values == ["", "Zoë", "Miloš"]
    assert read_lines(Upload("a.json", json.dumps([make_mojibake("Zoë Noël")]).encode())) == [
        "Zoë Noël"
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"Good soup.\n\nBad \"bread\"\nNever again", ["good soup", "bad bread", "never again"]),
        (r"one\\ntwo\r\nthree", ["one", "two", "three"]),
        (r"so \ud83d\ude00 glad \u0001 now", ["so 😀 glad now"]),
        (r"b'cut short \xe2\x80\x94 tr\xc3\xa8s \xe2\x80", ["cut short très"]),
        (r"d\xe9j\xe0 vu", ["déjà vu"]),
        ("b'plain words'\nb\"and it's so\"", ["plain words", "and it's so"]),
        ("7\tb'caf\\xc3\\xa9 open'\tgood", ["7 café open good"]),
        ("first_x000D_\nsecond", ["first", "second"]),
        (r"see C:\new\table\nine \n \n \n \n \n \n \n \n \n \n \n \n", ["see c new table nine"]),
        ("the cook #39;s  quot;pie quot; cost  #36;5", ["the cook's pie cost 5"]),
        ("cook#39;s  lt;b gt;pie lt;/b gt; amp; mash", ["cook's pie mash"]),
        ("J¨urgen na¨ıve fran¸cais ´et´e `a Dvoˇr´ak", ["jürgen naïve français été à dvořák"]),
        ("Ba¨ume fu¨hren zur Tu¨r", ["bäume führen zur tür"]),
        ("gr¨ une Gr¨ aser", ["grüne gräser"]),
        ("a caf´e isn´t Jos´e´s", ["a café isn't josé's"]),
        ("rye¹ and oats,²³ hops① ³Later", ["rye and oats hops later"]),
        ("5 km² of CO₂, x² and ¹⁴C", ["5 km2 of co2 x2 and 14c"]),
        ("rye<sup>4</sup> oats<sup><a href='#b'>5</a></sup>", ["rye oats"]),
    ],
)
def test_repair_handles_escapes_entities_accents_and_footnotes(text, expected):
    assert tokenize_text(text, lines="split") == expected


@pytest.mark.parametrize(
    "text",
    [
        r"where $\nu \times \alpha \leq \beta$ holds",
        r"open C:\notes\recent now",
        "b'lieve me, he kept goin'",
        "see bug #39; it needs a 13 amp; no more",
        "I´m sure it´s what we´ll say to O´Neil",
        "l´eau qu´il a, jusqu´ici d´accord",
        "Hawai`i has `any` of them",
        "dijo ¨adiós¨ y ¨hola¨",
        "AMANHÃ NÃO, CAFÉ… «Ві» l’été",
        "short- and long-term plans, pre- or post-war",
    ],
)
def test_repair_preserves_valid_text_resembling_corruption(text):
    corpus = Corpus.from_text(text)
    assert not corpus.removed
    assert get_sentences(corpus) == tokenize_text(text, as_is=True)


def test_as_is_disables_repairs():
    assert tokenize_text("cafÃ© rye¹ a\\nb", as_is=True) == ["cafã rye1 a nb"]


@pytest.mark.parametrize(
    "note",
    [
        "<sup>12</sup>",
        '<sup class="reference"><a href="#cite">[3]</a></sup>',
        '<sup><a href="#c"><span>[</span>3<span>]</span></a></sup>',
        '<sup><a href="#c"><span>&#91;</span>3<span>&#93;</span></a></sup>',
        '<a href="notes.html#n4">4</a>',
        '<a href="#n4"><sup>4</sup></a>',
        ' <a epub:type="noteref" href="#n">4</a>',
        "<sup>1, 2</sup>",
    ],
)
def test_html_footnote_reference_is_stripped(note):
    page = f"<p>Rye{note} grew on 9 m<sup>2</sup> by the 1<sup>st</sup> of <a href='#a'>4</a> walls"
    assert get_sentences(build_corpus("a.html", page)) == ["rye grew on 9 m2 by the 1st of 4 walls"]


def test_docx_superscript_footnote_reference_is_stripped():
    document = docx.Document()
    paragraph = document.add_paragraph("Rye")
    paragraph.add_run("12").font.superscript = True
    paragraph.add_run(" of type B")
    paragraph.add_run("12")
    assert get_sentences(build_corpus("a.docx", save_to_bytes(document.save))) == [
        "rye of type b12"
    ]


HYPHENATED_LINES = [
    "The gardener said that a good gar-",
    "dener is never self-taught, and a self-",
    "taught one waters both the fruit-",
    "and nut trees of his anti-",
    "Roman neighbours every after-",
    "noon. Those neighbours' neigh-",
    "bours do not",
]
DEHYPHENATED_SENTENCES = [
    "the gardener said that a good gardener is never self-taught and a self-taught one waters "
    "both the fruit and nut trees of his anti-roman neighbours every afternoon",
    "those neighbours neighbours do not",
]


@pytest.mark.parametrize("hyphen", ["-\n", "-\r\n", "- \n  ", "‐\n", "-\n\f"])
def test_dehyphenation_uses_spellings_from_same_text(hyphen):
    assert (
        tokenize_text("\n".join(HYPHENATED_LINES).replace("-\n", hyphen), lines="join")
        == DEHYPHENATED_SENTENCES
    )


def test_pdf_text_is_dehyphenated():
    assert (
        get_sentences(build_corpus("a.pdf", build_pdf(HYPHENATED_LINES))) == DEHYPHENATED_SENTENCES
    )
    assert (
        "gar-dener"
        in build_corpus("a.pdf", build_pdf(HYPHENATED_LINES), as_is=True).vocabulary.all_words
    )


def test_dehyphenation_in_cells_joins_only_attested_words():
    cells = ["a gar-\ndener came", "the gardener paid first- or second-class, up-\nhill"]
    assert get_sentences(build_corpus("a.csv", format_csv(cells))) == [
        "a gardener came",
        "the gardener paid first or second-class up hill",
    ]


def test_dehyphenation_preserves_compound_hyphens():
    text = "an ill-\nbred, well-fed, good-natured man in the drawing-\nroom"
    assert tokenize_text(text, lines="join") == [
        "an ill-bred well-fed good-natured man in the drawing-room"
    ]


PIECES = [*"\\b'\"nxuU0dDe8Ã©â€¨´`-¬\n ;¹\ufffe\x02\ud800", "quot;", "<sup>", "</", "\\x", "\\u"]


@given(st.lists(st.sampled_from(PIECES)))
def test_arbitrary_corruption_yields_words_or_error(pieces):
    try:
        words = Corpus.from_text("".join(pieces)).vocabulary.all_words
    except ExplorerError as error:
        assert "no words" in str(error)
    else:
        assert all(word.split() == [word] for word in words)
