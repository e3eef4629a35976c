"""Text extraction from OpenDocument, RTF and PDF files."""

import io
import re
import zipfile

from lxml import etree

from w2v_core.corpus.readers.file import OFFICE_MAGIC, InputFile
from w2v_core.corpus.readers.parsers import extract_pdf_pages
from w2v_core.corpus.readers.sources import DOCUMENT_MARKER, NotTextError

_PDF_MEMORY_PER_BYTE = 30  # its pages are compressed
_HEADING_MARKER = "\ufdd0"  # XML cannot contain DOCUMENT_MARKER
_ODT_HIDDEN_TAGS = (
    "annotation",
    "tracked-changes",
    "note-citation",
    "ruby-text",
    "table-of-content",
)


def is_workbook(file: InputFile) -> bool:
    has_workbook_suffix = file.head.startswith(OFFICE_MAGIC) and file.has_suffix(".xls", ".ods")
    return has_workbook_suffix or file.has_zip_member("xl/")


def extract_odt_text(file: InputFile) -> str:
    root = etree.fromstring(zipfile.ZipFile(io.BytesIO(file.data)).read("content.xml"))
    etree.strip_elements(root, *(f"{{*}}{name}" for name in _ODT_HIDDEN_TAGS), with_tail=False)
    for space in root.iter("{*}s", "{*}tab", "{*}line-break"):
        space.text = " "
    for block in root.iter("{*}p", "{*}h"):
        start = "\n" + _HEADING_MARKER * block.tag.endswith("}h")
        block.text, block.tail = start + (block.text or ""), "\n"
    return "".join(root.find("{*}body").itertext()).replace(_HEADING_MARKER, DOCUMENT_MARKER)


def extract_rtf_text(file: InputFile) -> str:
    from striprtf.striprtf import rtf_to_text

    # An emoji is written as two escapes, which form a UTF-16 surrogate pair.
    text = rtf_to_text(file.text, errors="replace")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def extract_pdf_text(file: InputFile) -> str:
    pages = file.budget.run_parser(
        extract_pdf_pages, file.data, _PDF_MEMORY_PER_BYTE * len(file.data)
    )
    text = "\n".join(page.strip() for page in pages)
    if not re.search(r"\w", text):
        raise NotTextError(
            "{name} is a PDF with no text layer, probably a scan; run OCR on it.", name=file.name
        )
    return text
