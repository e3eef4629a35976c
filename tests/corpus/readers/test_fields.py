"""Bibliographic records are read as a table, and other `Field: value` lines as text."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import build_corpus, get_sentences, tokenize_text

PAPERS = [
    {"title": "Tides and mills", "start": "We measure nine", "end": "tide mills.", "year": 2019},
    {"title": "Who mends nets", "start": "Nets are mended", "end": "in winter.", "year": 2021},
]
SENTENCES = [
    "tides and mills",
    "we measure nine tide mills",
    "who mends nets",
    "nets are mended in winter",
]
CITED_REFERENCES = "CR " + "Marsh I, 1990, Journal of Old Mills and Weirs\n   " * 5
# A file's header, the template of a record, and the tag of the year.
FORMATS = {
    "savedrecs.txt": (
        "\ufeffFN Citation Index\nVR 1.0\n",
        "PT J\nAU Ng, A\n   Oke, B\nTI {title}\nAB {start}\n   {end}\n"
        + CITED_REFERENCES
        + "\nPY {year}\nZ9 0\nER\n\n",
        "PY",
    ),
    "tabbed.txt": ("PT\tAU\tTI\tAB\tPY\n", 'J\t"Ng, A\t{title}\t{start} {end}\t{year}\n', "PY"),
    "a.ris": (
        "Provider: A library\n\n",
        "TY  - JOUR\nAU  - Ng\nAU  - Oke\nT1  - {title}\n"
        "N2  - {start}\n{end}\nPY  - {year}\nER  -\n",
        "PY",
    ),
    "pubmed.nbib": (
        "",
        "PMID- 1{year}\nDP  - {year}\nTI  - {title}\nAB  - {start}\n      {end}\nFAU - Ng, A\n\n",
        "DP",
    ),
    "refworks.txt": ("", "RT Journal\nA1 Ng;\nT1 {title}\nYR {year}\nAB {start} {end}\n\n", "YR"),
    "a.enw": ("", "%0 Journal Article\n%A Ng\n%T {title}\n%D {year}\n%X {start} {end}\n\n", "%D"),
    "noteexpress.net": (
        "",
        "{{Reference Type}}: Thesis\n{{Title}}: {title}\n{{Year}}: {year}\n"
        "{{Abstract}}: {start} {end}\n\n",
        "Year",
    ),
    "cnki.txt": (
        "",
        "SrcDatabase-来源库:  期刊\nTitle-题名: {title}\nSummary-摘要: {start} {end}\n"
        "DOI-DOI: 10.1/x\nYear-年: {year}\n\n",
        "Year-年",
    ),
    "a.bib": (
        "",
        "@article{{ng,\n Title = {{{{{title}}}}},\n"
        ' abstract="{start}\n {end}",\n year = {year}\n}}\n',
        "year",
    ),
}


def format_export(name, papers=PAPERS):
    header, template, _ = FORMATS[name]
    return header + "".join(template.format(**paper) for paper in papers)


@pytest.mark.parametrize("name", FORMATS)
def test_bibliography_yields_titles_and_abstracts_with_labels(name):
    corpus = build_corpus(name, format_export(name).replace("\n", "\r\n"))
    assert get_sentences(corpus) == SENTENCES
    assert corpus.documents.labels[FORMATS[name][2]].values == ["", "2019", "2021"]
    assert corpus.documents.titles.values[1] == "Tides and mills"
    assert "bibliographic records" in corpus.notes[0]


@given(st.sampled_from(sorted(FORMATS)), st.lists(st.sampled_from(["ER", "of", "TI"]), min_size=1))
def test_tag_inside_value_is_text(name, words):
    paper = PAPERS[0] | {"start": " ".join(words)}
    actual = get_sentences(build_corpus(name, format_export(name, [paper])))
    assert actual == [SENTENCES[0], f"{paper['start'].lower()} tide mills"]


def test_concatenated_exports_are_read_as_one():
    text = (format_export("savedrecs.txt") + "EF\n") * 2
    assert get_sentences(build_corpus("a.txt", text)) == SENTENCES * 2


def test_bibliography_field_is_selectable_and_as_is_preserves_tags():
    text = format_export("savedrecs.txt")
    assert get_sentences(build_corpus("a.txt", text, column="TI")) == SENTENCES[::2]
    assert "z9" in build_corpus("a.txt", text, as_is=True).vocabulary.words


def test_year_remains_label_among_many_fields():
    fields = [f"{a}{b}" for a in "GHJK" for b in range(10)]
    text = "".join(
        f"PT J\nTI Mills\n{''.join(f'{tag} {n}{chr(10)}' for tag in fields)}PY {2000 + n % 2}\nER\n"
        for n in range(4)
    )
    assert "PY" in build_corpus("a.txt", text).documents.labels


HEADWORDS = ["Weir", "Leat", "Sluice", "Millrace"]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "".join(map(entry.format, HEADWORDS))
            for entry in (
                "{}: A part of a mill.\nExample: It is dry.\n\n",
                "{}: A part of a mill.\nIn use: It is dry.\nSee: The map.\nCompare: A dam.\n",
                "{}: A part of a mill.\nBeispiel: Es ist alt.\n",
                "Term: {}.\nDefinition: A part of a mill.\n\n",
                "Title: The {}.\nSummary: It is dry.\n\n",
            )
        ),
        "".join(map("{}：一种地形。\n例句：那里很美。\n".format, ["峡湾", "冻原", "沙洲"])),
        "RT this is a post\nRT so is this\nOK then we go\nTV is on",
        "TY  - JOUR\nTI  - A title\n" + "That is how a record begins.\n" * 9,
        'title = "The mill"\nyear = 1990\n',
    ],
)
def test_field_lines_in_ordinary_text_are_preserved(text):
    assert tokenize_text(text) == tokenize_text(text, as_is=True)


@pytest.mark.parametrize(
    ("separator", "cell"),
    [
        ("\t", r'"They say \"shut\", so we left"'),
        (",", r'"They say \"shut\", so we \"left\""'),
        ("\t", r"\"They\" say shut so we left"),
        ("\t", '"They" say shut so we left'),
    ],
)
def test_valid_quotation_marks_give_no_warning(separator, cell):
    rows = [["id", "review", "stars"], ["1", cell, "2"], ["2", "It is open", "5"]]
    corpus = build_corpus("a.csv", "\n".join(map(separator.join, rows)))
    assert get_sentences(corpus) == ["they say shut so we left", "it is open"]
    assert corpus.notes == ()
