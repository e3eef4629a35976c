"""Size limits apply to the extracted text, which can be much larger than the file."""

import gzip
import json
import sys
import tracemalloc
from contextlib import closing, suppress

import psutil
import pytest
from reportlab.pdfgen.canvas import Canvas

from tests.corpus.readers.test_files import EXPECTED_SENTENCES, FILES
from tests.corpus.readers.test_kinds import FILES_BY_KIND, A, B
from tests.helpers import build_corpus, build_zip, get_sentences, save_to_bytes
from w2v_core import ExplorerError
from w2v_core.common.config.text import TextConfig
from w2v_core.common.processes import WorkerProcess
from w2v_core.corpus import read_lines
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers import file_types
from w2v_core.corpus.readers.parsers import read_workbook_rows, run_parser
from w2v_core.corpus.readers.sources import InlineText, Upload
from w2v_core.embeddings.formats.evaluation_sets import read_evaluation_set

MB = 1_000_000
CELL_TEXT = "the rain fell " * 2_000  # 28 KB
LIMIT_ERROR = "more than the limit of 1 MB once its text is extracted"


def build_xlsx(row_count, row='<c t="s"><v>0</v></c>'):
    """Build an XLSX file that repeats `row`, by default a reference to one shared string."""
    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    sheet = f'<Relationship Id="a" Type="{namespace}/worksheet" Target="worksheets/a.xml"/>'
    book = f'<Relationship Id="a" Type="{namespace}/officeDocument" Target="xl/workbook.xml"/>'
    return build_zip(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": f"<Relationships>{book}</Relationships>",
            "xl/workbook.xml": f'<workbook xmlns:r="{namespace}">'
            '<sheet name="A" r:id="a"/></workbook>',
            "xl/_rels/workbook.xml.rels": f"<Relationships>{sheet}</Relationships>",
            "xl/sharedStrings.xml": f"<sst><si><t>{CELL_TEXT}</t></si></sst>",
            "xl/worksheets/a.xml": f"<sheetData>{f'<row>{row}</row>' * row_count}</sheetData>",
        }
    )


def build_ods(text, row_count, column_count=1):
    """Build an ODS file that repeats `text`, padded with empty cells as LibreOffice does."""
    empty = '<table:table-cell table:number-columns-repeated="16000"/>'
    table = (
        f'<table:table-row table:number-rows-repeated="{row_count}"><table:table-cell '
        f'table:number-columns-repeated="{column_count}" office:value-type="string">'
        f"<text:p>{text}</text:p></table:table-cell>{empty}</table:table-row>"
        f'<table:table-row table:number-rows-repeated="1000000">{empty}</table:table-row>'
    )
    return build_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest/>",
            "content.xml": f'<table:table table:name="A">{table}</table:table>',
        }
    )


def build_pdf(page_count):
    """Build a PDF of `page_count` pages that all reference one form with 7 KB of text."""

    def write_pdf(file):
        canvas = Canvas(file)
        canvas.beginForm("text")
        for line in range(50):
            canvas.drawString(10, 10 + 14 * line, CELL_TEXT[:140])
        canvas.endForm()
        for _ in range(page_count):
            canvas.doForm("text")
            canvas.showPage()
        canvas.save()

    return save_to_bytes(write_pdf)


def list_child_processes():
    """Exclude multiprocessing's and loky's resource trackers, which last as long as the parent."""
    children = psutil.Process().children()
    return {child for child in children if "resource_tracker import" not in get_command(child)}


def get_command(process):
    with suppress(psutil.NoSuchProcess):
        return " ".join(process.cmdline())
    return ""


def read_sources(*sources, max_bytes=MB, on_progress=lambda _: None):
    return read_corpus(sources, TextConfig(), on_progress, max_bytes=max_bytes)


LONG_LABEL = "北京" * 50
INLINE_STRING_CELL = '<c t="inlineStr"><is><t>we walked home along the old stone wall</t></is></c>'
EXPANDING_FILES = {
    "filled-down.xlsx": lambda: build_xlsx(40),
    "beside-the-text.xlsx": lambda: build_xlsx(
        20, INLINE_STRING_CELL + '<c t="s"><v>0</v></c>' * 2
    ),
    "repeats.ods": lambda: build_ods(CELL_TEXT, 7, 7),
    "long-repeats.ods": lambda: build_ods(CELL_TEXT, 100),
    "pages.pdf": lambda: build_pdf(200),
    "workbooks.zip": lambda: build_zip({f"{n}.xlsx": build_xlsx(15) for n in range(3)}),
    "gbk.txt": lambda: ("我们今天去图书馆看书。" * 40_000).encode("gbk"),
    "labels.csv": lambda: ("text,place\n" + f"{A},{LONG_LABEL}\n" * 4_000).encode("gbk"),
}


@pytest.mark.parametrize("name", EXPANDING_FILES)
def test_limit_applies_to_extracted_text(name):
    file = Upload(name, EXPANDING_FILES[name]())
    assert len(file.data) < MB
    with pytest.raises(ExplorerError, match=f"{name} holds {LIMIT_ERROR}"):
        read_sources(file)
    assert read_sources(file, max_bytes=3 * MB).tokens > 0


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.xlsx", build_xlsx(20_000)), ("a.ods", build_ods(CELL_TEXT, 20_000))],
    ids=["xlsx", "ods"],
)
def test_parser_aborts_before_exhausting_memory(name, data, monkeypatch):
    """Without the limit, calamine would allocate 560 MB before yielding the first row."""
    counted_rows = []
    monkeypatch.setattr(
        "w2v_core.corpus.readers.budget.count_utf8_bytes",
        lambda rows: counted_rows.append(rows) or 0,
    )
    with pytest.raises(ExplorerError, match=LIMIT_ERROR):
        read_sources(Upload(name, data))
    assert counted_rows == []


def test_per_file_limit_applies_without_budget(monkeypatch):
    monkeypatch.setattr("w2v_core.corpus.readers.archives._BASE_LIMIT_BYTES", MB)
    with pytest.raises(ExplorerError, match=LIMIT_ERROR):
        read_sources(Upload("a.xlsx", build_xlsx(40)), max_bytes=None)


@pytest.mark.parametrize(
    "source",
    [
        InlineText("a", "雨 " * 150_000),
        Upload("a.txt", b"rain " * 120_000),
        Upload("a.gz", gzip.compress(b"rain " * 120_000)),
        Upload("a.xlsx", build_xlsx(20)),
        Upload(
            "a.odt",
            build_zip(
                {"META-INF/manifest.xml": " " * 600_000, "content.xml": "<a><body>b</body></a>"}
            ),
        ),
    ],
    ids=lambda source: source.name,
)
def test_budget_is_shared_by_all_sources(source):
    assert read_sources(source, InlineText("b", "sun")).tokens > 1
    with pytest.raises(ExplorerError, match="and 1 more holds more than the limit of 1 MB"):
        read_sources(source, source)


def test_sample_is_exempt_from_budget(world):
    assert read_sources("sample:world", max_bytes=10).tokens == world.tokens


@pytest.mark.parametrize("read_list", [read_lines, read_evaluation_set])
def test_word_list_and_evaluation_set_have_20_mb_limit(read_list):
    with pytest.raises(ExplorerError, match="more than the limit of 20 MB"):
        read_list(Upload("a.xlsx", build_xlsx(800)))


def test_repeated_ods_rows_are_expanded():
    assert get_sentences(build_corpus("a.ods", build_ods(A, 150))) == [A] * 150


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", f"[a]: http://a.example/{'b' * 40_000}\n\n{'[a] ![a] ' * 1_000}"),
        ("a.json", json.dumps([{"k" * 80_000: {f"a{n}": A for n in range(900)}}])),
    ],
    ids=["markdown", "json"],
)
def test_repeated_markup_uses_bounded_memory(name, text):
    build_corpus(name, FILES_BY_KIND["telegram.json"])  # so that the imports are not measured
    tracemalloc.start()
    try:
        assert build_corpus(name, text).tokens > 0
        assert tracemalloc.get_traced_memory()[1] < 20 * MB
    finally:
        tracemalloc.stop()


def test_subprocess_parsing_gives_same_text_and_notes(monkeypatch):
    files = FILES | FILES_BY_KIND
    names = ["a.md", "a.html", "a.tex", "a.rtf", "a.srt", "roots.xml"]
    uploads = [Upload(name, files[name].encode()) for name in names]
    notes = read_sources(*uploads).notes
    monkeypatch.setattr(
        file_types, "_SUBPROCESS_THRESHOLDS", dict.fromkeys(file_types._SUBPROCESS_THRESHOLDS, 0)
    )
    corpus = read_sources(*uploads)
    assert (get_sentences(corpus), corpus.notes) == (EXPECTED_SENTENCES * 2 + [A, B] * 4, notes)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.pdf", build_pdf(30)),
        ("a.xlsx", build_xlsx(3_000, INLINE_STRING_CELL)),
        ("a.csv", f"1,{A}\n".encode() * 6_000),
        ("a.jsonl", b'{"text": "rain"}\n' * 6_000),
    ],
)
def test_reading_is_cancellable_during_extraction(name, data):
    fractions, initial_children = [], list_child_processes()

    def cancel_on_tenth_call(fraction):
        fractions.append(fraction)
        if len(fractions) == 10:
            raise ExplorerError("stopped")

    with pytest.raises(ExplorerError, match=r"^stopped"):
        read_sources(Upload(name, data), on_progress=cancel_on_tenth_call)
    assert fractions == [0] * 10
    assert list_child_processes() <= initial_children


def test_parser_crash_raises_explorer_error():
    initial_children = list_child_processes()

    def kill_parser(_):
        for process in list_child_processes() - initial_children:
            process.kill()

    with pytest.raises(ExplorerError, match=r"a\.pdf cannot be read \(its parser crashed\)"):
        read_sources(Upload("a.pdf", build_pdf(100)), on_progress=kill_parser)


def test_parser_process_imports_no_slow_package():
    with closing(WorkerProcess()) as process:
        assert list(process.stream(run_parser, read_workbook_rows, build_xlsx(1)))
        modules = process.call(lambda: list(sys.modules))
    assert not {"w2v_core.corpus", "numpy", "torch"}.intersection(modules)
