"""File formats, encodings and size limits, tested on the same three sentences."""

import bz2
import gzip
import io
import json
import lzma
import sys
import tarfile
import zipfile
from compression import zstd
from pathlib import Path

import docx
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from tests.helpers import build_corpus, build_zip, get_sentences, save_to_bytes
from w2v_core import Corpus, ExplorerError
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus import read_lines
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers import archives
from w2v_core.corpus.readers.opening import SKIPPED_KIND
from w2v_core.corpus.readers.sources import Upload

LINES = [
    "The café by the river, they say, opens early",
    "Nobody there remembers the long winter",
    "We walked home along the old stone wall",
]
EXPECTED_SENTENCES = [line.lower().replace(",", "") for line in LINES]
TEXT = "\n".join(LINES)


def write_tar(file):
    with tarfile.open(fileobj=file, mode="w:gz") as archive:
        entry = tarfile.TarInfo("./a.txt")
        entry.size = len(TEXT.encode())
        archive.addfile(entry, io.BytesIO(TEXT.encode()))


def write_docx(file):
    document = docx.Document()
    paragraph = document.add_paragraph(LINES[0][:6])
    paragraph.add_run(LINES[0][6:]).bold = True
    document.add_table(1, 1).cell(0, 0).text = LINES[1]
    document.add_paragraph(LINES[2])
    document.save(file)


def write_workbook(file):
    book = openpyxl.Workbook()
    book.active.append(["About this export"])
    sheet = book.create_sheet("Data")
    for row in [["Survey"], [], ["n", "Answer"], *map(list, enumerate(LINES))]:
        sheet.append(row)
    book.save(file)


def build_pdf(lines):
    def write_pdf(file):
        canvas = Canvas(file)
        canvas.rect(10, 10, 100, 100)
        for row, line in enumerate(lines):
            canvas.drawString(50, 700 - 14 * row, line)
        canvas.save()

    return save_to_bytes(write_pdf)


def format_table(separator, header=("id", "tag", "Answer"), quote='"'):
    rows = [[str(n), "blue", f"{quote}{line}{quote}"] for n, line in enumerate(LINES)]
    return "\n".join(separator.join(row) for row in ([header] if header else []) + rows)


PNG = save_to_bytes(lambda file: Image.new("RGB", (9, 9)).save(file, "PNG"))
FILES = {
    "a.txt.gz": gzip.compress(TEXT.encode()),
    "a.bz2": bz2.compress(TEXT.encode()),
    "a.txt.zst": zstd.compress(TEXT.encode()),
    "misnamed.txt": lzma.compress(TEXT.encode()),
    "a.tgz": save_to_bytes(write_tar),
    "a.zip": build_zip({"d/a.txt": TEXT, "__MACOSX/d/._a.txt": "junk", "cover.png": PNG}),
    "word.zip": build_zip({"a.docx": save_to_bytes(write_docx)}),
    "a.docx": save_to_bytes(write_docx),
    "a.xlsx": save_to_bytes(write_workbook),
    "a.pdf": build_pdf([LINES[0] + ".", "Nobody there remem-", "bers the long winter.", LINES[2]]),
    "a.html": "<html><head><title>x</title></head><script>var y</script><h1>The caf&eacute; by the "
    f"<b>r</b>iver, they\nsay, opens early</h1><ul><li>{LINES[1]}<li>{LINES[2]}</ul><!-- z -->",
    "a.md": f"---\ntitle: x\n---\n# {LINES[0]}\n\n- [{LINES[1]}](http://a.example)\n- *{LINES[2]}*",
    "a.jsonl": "\n".join(json.dumps({"id": 7, "post": {"said": line}}) for line in LINES),
    "a.json": json.dumps(
        [{"url": "http://a.example/b/c", "text": line} for line in LINES], indent=1
    ),
    "a.csv": format_table(","),
    "a.csv.gz": gzip.compress(format_table(",").encode()),
    "a.tsv": format_table("\t", quote=""),
    "semicolons.csv": format_table(";", quote=""),
    "pipes.csv": format_table("|"),
    "title.csv": "Our survey, 2020\n\n" + format_table(";"),
    "padded-title.csv": "Our survey,,\n,,\n" + format_table(","),
    "excel.csv": "\ufeffsep=;\r\n" + format_table(";").replace("\n", "\r\n;;\r\n"),
    "no-header.csv": format_table(",", header=None),
    "unquoted.csv": format_table(",", header=("id", "tag", "text"), quote=""),
    "one-column.csv": "text\n" + TEXT,
    "one-column-no-header.csv": TEXT,
    "stray-quote.tsv": format_table("\t", quote="").replace("The", '"The'),
    "gutenberg.txt": "The Project Gutenberg eBook\n*** START OF THE PROJECT GUTENBERG EBOOK X ***\n"
    f"{TEXT}\n\nEnd of Project Gutenberg's X\n*** END OF THE PROJECT GUTENBERG EBOOK X ***\nEULA",
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_yields_same_sentences(name):
    assert get_sentences(build_corpus(name, FILES[name])) == EXPECTED_SENTENCES


def test_text_column_is_reported_and_selectable():
    origin = build_corpus("a.csv", format_table(",")).origins[0]
    assert (origin.column, origin.columns) == ("Answer", ("id", "tag", "Answer"))
    for column in ("TAG", "2"):
        assert (
            get_sentences(build_corpus("a.csv", format_table(","), column=column)) == ["blue"] * 3
        )
    with pytest.raises(ExplorerError, match="choose from id, tag, Answer"):
        build_corpus("a.csv", format_table(","), column="nope")


CHINESE = "我们今天去图书馆看书，然后回家吃饭。他说这本书写得很好，大家都应该读一读。"
TEXT_BY_ENCODING = {
    "utf-16": CHINESE,
    "utf-16-be": TEXT,
    "utf-8-sig": TEXT,
    "gbk": CHINESE,
    "gb18030": CHINESE + "𠮷",
    "big5": "我們今天去圖書館看書，然後回家吃飯。他說這本書寫得很好，大家都應該讀一讀。",
    "shift_jis": "私は毎日学校へ行きます。今日は天気がとても良いので、公園を散歩しました。",
    "cp1252": "Le garçon n’a pas déjeuné; il préfère rêver près de la fenêtre. ",
    "cp1251": "Сегодня мы гуляли по старому городу и долго говорили о книгах. ",
    "cp1250": "Příliš mnoho lidí čeká před nádražím, protože vlak ještě nepřijel. ",
}


@pytest.mark.parametrize("encoding", TEXT_BY_ENCODING)
def test_every_encoding_yields_same_words_as_utf_8(encoding):
    text = TEXT_BY_ENCODING[encoding] * 5
    assert get_sentences(build_corpus("a.txt", text.encode(encoding))) == get_sentences(
        build_corpus("a.txt", text)
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_encoding_is_detected_after_long_ascii_prefix(encoding):
    text = "plain words " * 40_000 + TEXT_BY_ENCODING.get(encoding, CHINESE) * 20
    corpus = build_corpus("a.txt", text.encode(encoding))
    assert corpus.vocabulary.all_words == Corpus.from_text(text).vocabulary.all_words


@pytest.mark.parametrize("encoding", ["gbk", "shift_jis", "cp1251"])
def test_code_page_is_detected_in_first_256_kb_and_reported_as_guess_beyond(encoding):
    early, late = (
        "plain words " * count + TEXT_BY_ENCODING[encoding] * 20 for count in (20_000, 40_000)
    )
    corpus = build_corpus("a.txt", early.encode(encoding))
    assert corpus.vocabulary.all_words == Corpus.from_text(early).vocabulary.all_words
    assert any("name the encoding" in n for n in build_corpus("a.txt", late.encode(encoding)).notes)


def test_explicit_encoding_is_used_and_decoding_errors_are_counted():
    corpus = build_corpus("a.txt", CHINESE.encode() + b"\xff", encoding="utf-8")
    assert "图书馆" in corpus.vocabulary.words
    assert "1 character is not valid" in corpus.notes[0]
    with pytest.raises(ExplorerError, match='no encoding "rot13"'):
        build_corpus("a.txt", TEXT, encoding="rot13")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("photo.txt", PNG, "an image"),
        ("photos.zip", build_zip({"a.png": PNG}), "an image"),
        ("python", Path(sys.executable).resolve().read_bytes()[:4096], "a program"),
        ("scan.pdf", build_pdf([]), "no text layer"),
        ("cut.pdf", FILES["a.pdf"][:200], "cannot be read"),
        ("cut.gz", FILES["a.txt.gz"][:-9], "truncated"),
        ("cut.docx", FILES["a.docx"][:999], "truncated"),
        ("bad.jsonl", FILES["a.jsonl"] + "\n{oops", "line 4"),
        ("slides.pptx", build_zip({"[Content_Types].xml": "", "ppt/a.xml": ""}), "save it as docx"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_unreadable_file_error_states_cause(name, data, message):
    with pytest.raises(ExplorerError, match=message):
        build_corpus(name, data)


@pytest.mark.parametrize(
    "compress", [gzip.compress, bz2.compress, lambda data: build_zip({"a": data})]
)
def test_decompression_bomb_is_rejected(compress, monkeypatch):
    monkeypatch.setattr(archives, "_BASE_LIMIT_BYTES", 1_000_000)
    with pytest.raises(ExplorerError, match="more than the limit"):
        build_corpus("bomb", compress(b"a " * 2_000_000))


def test_corrupt_zstandard_zip_member_is_reported():
    def write_archive(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_ZSTANDARD) as archive:
            archive.writestr("a.txt", TEXT)

    corrupt = save_to_bytes(write_archive).replace(b"\x28\xb5\x2f\xfd", b"\0\0\0\0")
    with pytest.raises(ExplorerError, match="cannot be unpacked"):
        build_corpus("a.zip", corrupt)


def test_file_over_size_limit_is_rejected(monkeypatch):
    monkeypatch.setattr("w2v_core.corpus.readers.opening.MAX_TEXT_BYTES", 50)
    with pytest.raises(ExplorerError, match="more than the limit"):
        build_corpus("a.txt", TEXT)


@given(st.sampled_from(sorted(FILES)), st.floats(0, 1), st.binary(max_size=4), st.integers(0, 30))
def test_corrupt_file_yields_words_or_error(name, fraction, inserted, removed):
    data = FILES[name] if isinstance(FILES[name], bytes) else FILES[name].encode()
    offset = int(fraction * len(data))
    try:
        assert build_corpus(name, data[:offset] + inserted + data[offset + removed :]).tokens > 0
    except ExplorerError as error:
        assert name in str(error)


@pytest.mark.parametrize("data", [PNG, b"", b" \r\n", "\ufeff".encode(), build_zip({"a.png": PNG})])
def test_corpus_name_ignores_files_without_text(data):
    first, a, b = Upload("0", data), *(Upload(name, TEXT.encode()) for name in ("a", "b"))
    assert read_corpus([first, a], TextConfig()).name == "a"
    corpus = read_corpus([first, a, b], TextConfig())
    assert corpus.name == "a and 1 more"
    assert [origin.kind for origin in corpus.origins] == [SKIPPED_KIND, "text", "text"]
    assert len(corpus.notes) == 1 and "guess" not in corpus.notes[0]


def test_empty_file_is_invalid_corpus_but_valid_word_list():
    with pytest.raises(ExplorerError, match=r"no words in a\.txt"):
        build_corpus("a.txt", "")
    assert read_lines(Upload("a.txt", b"")) == []


@pytest.mark.parametrize("text", ["a", "hi\n", "1 2"])
def test_ascii_file_has_no_encoding_warning(text):
    assert build_corpus("a.txt", text).notes == ()
