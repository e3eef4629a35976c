"""DOCX, archive, markup and chat readers extract all text exactly once, in order."""

import tarfile
from unicodedata import normalize

import pytest

from tests.helpers import build_corpus, build_zip, get_sentences, save_to_bytes
from w2v_core import ExplorerError

A, B = "the café opens early", "we walked home"
TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"


def build_docx(body, styles="", namespace=TRANSITIONAL, main_part="document"):
    namespaces = f'xmlns="{namespace}" xmlns:w="{namespace}" xmlns:mc="mc"'
    return build_zip(
        {
            "[Content_Types].xml": "<Types/>",
            f"word/{main_part}.xml": f"<document {namespaces}><body>{body}</body></document>",
            "word/styles.xml": f"<styles {namespaces}>{styles}</styles>",
        }
    )


def build_run(text):
    return f"<r><t>{text}</t></r>"


def build_paragraph(*content):
    return f"<p>{''.join(content)}</p>"


def build_alternate_content(choice, fallback):
    forms = f"<mc:Choice>{choice}</mc:Choice><mc:Fallback>{fallback}</mc:Fallback>"
    return f"<r><mc:AlternateContent>{forms}</mc:AlternateContent></r>"


def build_field(*code, result=""):
    codes = "".join(f"<r><instrText>{part}</instrText></r>" for part in code)
    return f"<r><fldChar/></r>{codes}<r><fldChar/></r>{result}"


def build_content_control(content, properties=""):
    return f"<sdt><sdtPr>{properties}</sdtPr><sdtContent>{content}</sdtContent></sdt>"


TEXT_BOX = f"<txbxContent>{build_paragraph(build_run(B))}</txbxContent>"
RUBY = f"<r><ruby><rt>{build_run('kafe')}</rt><rubyBase>{build_run('café')}</rubyBase></ruby></r>"
BODIES = {
    "text box": build_paragraph(
        build_run("the café "),
        build_alternate_content(TEXT_BOX, TEXT_BOX),
        build_run("opens early"),
    ),
    "only a fallback": build_paragraph(build_run(A))
    + build_paragraph(build_alternate_content("<symEx/>", f"<t>{B}</t>")),
    "move": build_paragraph(f"<moveFrom>{build_run(B)}</moveFrom>", build_run(A))
    + build_paragraph(f"<moveTo>{build_run(B)}</moveTo>"),
    "changes": build_paragraph(build_run(A), "<del><r><tab/><delText>no</delText></r></del>")
    + build_paragraph(f"<ins>{build_run(B)}</ins>"),
    "controls": build_paragraph(
        build_run("the "), build_content_control(f"<hyperlink>{build_run(A[4:])}</hyperlink>")
    )
    + build_content_control(build_paragraph(build_run(B))),
    "empty control": build_paragraph(
        build_run(A), build_content_control(build_run("Click here"), "<showingPlcHdr/>")
    )
    + build_paragraph(build_run(B)),
    "ruby": build_paragraph(build_run("the "), RUBY, build_run(" opens early"))
    + build_paragraph(build_run(B)),
    "ruby in a field": build_paragraph(
        build_run("the "),
        build_field(r"EQ \* jc2 \o\ad(\s\up 9(", "kafe", "),", "café", ")"),
        build_run(A[8:]),
    )
    + build_paragraph(build_run(B)),
    "fields": build_paragraph(
        build_field("HYPERLINK ", "x", result=build_run(A)),
        "<r><br/></r>",
        build_field("PAGE"),
        build_run(B),
    ),
    "tab": build_paragraph(build_run("the café"), "<r><tab/></r>", build_run("opens early"))
    + build_paragraph(build_run(B)),
}


@pytest.mark.parametrize("namespace", [TRANSITIONAL, STRICT], ids=["transitional", "strict"])
@pytest.mark.parametrize("name", BODIES)
def test_docx_reader_extracts_each_word_once(name, namespace):
    assert get_sentences(build_corpus("a.docx", build_docx(BODIES[name], namespace=namespace))) == [
        A,
        B,
    ]


def test_docx_reader_accepts_alternate_main_part_name():
    assert get_sentences(
        build_corpus("a.docx", build_docx(build_paragraph(build_run(A)), main_part="document2"))
    ) == [A]


STYLES = """<style w:styleId="Mine"><name w:val="Mine"/><basedOn w:val="Titre1"/></style>
<style w:styleId="1"><name w:val="heading 1"/></style>
<style w:styleId="Titre1"><name w:val="Heading 1"/></style>
<style w:styleId="Own"><name w:val="章"/><pPr><outlineLvl w:val="1"/></pPr></style>
<style w:styleId="Toc"><basedOn w:val="1"/><pPr><outlineLvl w:val="9"/></pPr></style>"""


@pytest.mark.parametrize(
    "heading_property",
    [
        *(f'<pStyle w:val="{s}"/>' for s in ("1", "Titre1", "Mine", "Own")),
        '<outlineLvl w:val="0"/>',
    ],
)
def test_docx_heading_starts_chapter_in_any_locale(heading_property):
    contents = build_paragraph('<pPr><pStyle w:val="Toc"/></pPr>', build_run("Contents"))
    body = "".join(
        build_paragraph(f"<pPr>{heading_property}</pPr>", build_run(t))
        + contents
        + build_paragraph(build_run(A))
        for t in ("Sun", "Rain")
    )
    assert build_corpus("a.docx", build_docx(body, STYLES)).documents.titles.values == [
        "",
        "Sun",
        "Rain",
    ]


def build_zip_with_encoded_names(names, encoding):
    """Return a ZIP archive with member `names` in `encoding` and the UTF-8 flag unset.

    `zipfile` sets the flag for any non-ASCII name, so ASCII placeholders are written and then
    replaced.
    """
    placeholders = {
        chr(81 + n) * len(raw): raw for n, raw in enumerate(x.encode(encoding) for x in names)
    }
    data = build_zip(dict.fromkeys(placeholders, A))
    for placeholder, raw in placeholders.items():
        data = data.replace(placeholder.encode(), raw)
    return data


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["北方/一.txt", "南方/二.txt"]),
        ("utf-8", [normalize("NFD", "été.txt")]),
        ("gbk", ["北方\\一.txt", "南方\\二.txt"]),
        ("cp949", ["한국어 자료.txt"]),
        ("gbk", ["红楼梦.txt"]),
        ("big5", ["小說/第一回.txt", "新聞.txt"]),
        ("cp932", ["資料/日本語の表.txt"]),
        ("cp866", ["книга.txt"]),
        ("cp437", ["café.txt"]),
        ("cp437", ["Bücher/Märchen.txt"]),
    ],
)
def test_zip_member_names_are_decoded(encoding, names):
    actual = [
        origin.name
        for origin in build_corpus("a.zip", build_zip_with_encoded_names(names, encoding)).origins
    ]
    assert actual == ["a.zip/" + normalize("NFC", name).replace("\\", "/") for name in names]


def test_tar_member_names_are_decoded(tmp_path):
    (tmp_path / "a").write_text(B)

    def write_tar(file):
        with tarfile.open(None, "w", file, format=tarfile.GNU_FORMAT, encoding="gbk") as archive:
            archive.add(tmp_path / "a", "小说/第一回.txt")

    assert (
        build_corpus("a.tar", save_to_bytes(write_tar)).origins[0].name == "a.tar/小说/第一回.txt"
    )


def build_html_page(text):
    return f'<?xml version="1.0"?><!-- x --><html><head><title/></head><p>{text}</p></html>'


EPUB_MEMBERS = {
    "META-INF/container.xml": '<c xmlns="c"><rootfile full-path="OPS/book.opf"/></c>',
    "OPS/book.opf": """<package xmlns="p"><item id="n" href="nav.xhtml" properties="nav"/>
    <item id="b" href="../a.html"/><item id="a" href="text/z%20%C3%A9.xml"/>
    <itemref idref="n"/><itemref idref="a"/><itemref idref="b"/><itemref idref="a"/></package>""",
    "a.html": build_html_page(B),
    "OPS/nav.xhtml": build_html_page("contents"),
    "OPS/unused.html": build_html_page("draft"),
    "OPS/text/z é.xml": build_html_page(A),
}


def test_epub_is_read_in_spine_order():
    assert get_sentences(build_corpus("a.epub", build_zip(EPUB_MEMBERS))) == [A, B]


def test_missing_epub_chapter_is_reported():
    corpus = build_corpus(
        "a.epub", build_zip({k: v for k, v in EPUB_MEMBERS.items() if k != "a.html"})
    )
    assert (get_sentences(corpus), corpus.notes[0]) == ([A], "There are no words in a.epub/a.html.")


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"META-INF/encryption.xml": '<e><CipherReference URI="a.html"/></e>'}, "DRM"),
        ({"META-INF/container.xml": "<c/>"}, "corrupt"),
        ({"OPS/book.opf": ""}, "corrupt"),
    ],
)
def test_unreadable_epub_error_states_cause(parts, message):
    with pytest.raises(ExplorerError, match=message):
        build_corpus("a.epub", build_zip(EPUB_MEMBERS | parts))


def build_alto_strings(text):
    return "<SP/>".join(f'<String CONTENT="{word}"/>' for word in text.split())


HYPHENATED_PART = '<String CONTENT="{}" SUBS_TYPE="HypPart{}" SUBS_CONTENT="opens"/>'
PAGES = {
    "main.html": f"<!doctype html><meta charset=utf-8><title>No</title><main>{A}<p>{B}</main>",
    "open-head.html": f"<html><head><title>No</title><article>{A}</article><section>{B}",
    "alto.xml": "<alto xmlns='a'><Description><by>find the skew</by></Description><TextBlock>"
    f"<TextLine>{build_alto_strings('the café')}"
    f"{HYPHENATED_PART.format('op', 1)}<HYP CONTENT='-'/></TextLine>"
    f"<TextLine>{HYPHENATED_PART.format('ens', 2)}{build_alto_strings('early')}"
    "</TextLine></TextBlock><TextBlock>"
    f"<TextLine>{build_alto_strings('we wal')}<HYP CONTENT='-'/></TextLine>"
    f"<TextLine>{build_alto_strings('ked home')}</TextLine></TextBlock></alto>",
    "tiger.xml": "".join(
        "<s>" + "".join(f'<t word="{w}" pos="NN"/>' for w in text.split()) + "</s>"
        for text in (A, B)
    ),
    "captions.xml": f'<p title="a view of the old mill">{A}</p><p>{B}</p>',
}


@pytest.mark.parametrize("name", PAGES)
def test_markup_reader_extracts_text_from_elements_and_attributes(name):
    assert get_sentences(build_corpus(name, PAGES[name])) == [A, B]


@pytest.mark.parametrize(
    ("name", "notice", "notice_count"),
    [
        ("a.txt", "3/4/24, 6:01 PM - Ann added Member {}", 30),
        ("a.txt", '3/4/24, 6:01 PM - Ann changed the subject to "Trip: day {}"', 300),
        ("WhatsApp Chat with Club.txt", "3/4/24, 6:01 PM - Member {} joined", 3_000),
        ("a.txt", "[03.04.24, 18:01:00] Member {0}: \u200eMember {0} joined", 200),
    ],
)
def test_chat_is_detected_after_many_notices(name, notice, notice_count):
    timestamp = notice[: notice.index("Ann" if "Ann" in notice else "Member")]
    lines = [
        *map(notice.format, range(notice_count)),
        f"{timestamp}Ann: {A}",
        f"{timestamp}Bo: {B}",
    ]
    assert get_sentences(build_corpus(name, "\n".join(lines))) == [A, B]


def test_chat_is_detected_by_encryption_notice_below_title():
    lines = ["Messages are end-to-end encrypted.", f"Ann: {A}", *["Bo left"] * 9, f"Ann: {B}"]
    text = "Our club\n" + "\n".join(f"3/4/24, 6:01 PM - {line}" for line in lines)
    assert get_sentences(build_corpus("a.txt", text)) == [A, B]
