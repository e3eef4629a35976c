"""Text extraction from Word files, with tracked changes accepted.

Elements are matched by local name, which is the same in ECMA-376 Strict and Transitional. mammoth
is not used, because it drops words that have ruby.
"""

import io
import re
import zipfile
from typing import Any

from lxml import etree

from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.patterns import SUPERSCRIPTS
from w2v_core.corpus.readers.sources import DOCUMENT_MARKER

_HIDDEN_TAGS = ("del", "moveFrom", "rt", "oMath")
_CHARACTER_BY_TAG = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_TEXT_TAGS = [f"{{*}}{name}" for name in ("t", "instrText", "fldChar", *_CHARACTER_BY_TAG)]
# Field codes are dropped, except for older files' ruby: EQ \o(\s\up 9(reading),word).
_FIELD_CODE = re.compile(r"\0(?:\s*EQ [^\f)]*\)[\0,;]+([^\f)]*))?[^\f]*|\f")


def extract_docx_text(file: InputFile) -> str:
    """Return every body paragraph in order, including those in tables and text boxes."""
    archive = zipfile.ZipFile(io.BytesIO(file.data))

    def parse_part(name: str) -> Any:
        part_names = (n for n in archive.namelist() if re.fullmatch(rf"word/{name}\d*\.xml", n))
        return etree.fromstring(next(map(archive.read, part_names), b"<none/>"))

    body, levels = parse_part("document"), _read_outline_levels(parse_part("styles"))
    etree.strip_elements(body, *(f"{{*}}{name}" for name in _HIDDEN_TAGS))
    for placeholder in list(body.iter("{*}showingPlcHdr")):  # of an empty content control
        etree.strip_elements(placeholder.getparent().getparent(), "{*}sdtContent")
    for alternatives in list(
        body.iter("{*}AlternateContent")
    ):  # Choice and Fallback repeat the content
        alternatives[:] = [
            alternative for alternative in alternatives if alternative.find(".//{*}t") is not None
        ][:1]
    lines = []
    for paragraph in file.budget.iter_with_polling(reversed(list(body.iter("{*}p")))):
        text = _FIELD_CODE.sub(r"\1", "".join(map(_get_element_text, paragraph.iter(*_TEXT_TAGS))))
        text = text.replace("\0", "")
        level = _get_attribute(paragraph, "pPr/outlineLvl") or levels.get(
            _get_attribute(paragraph, "pPr/pStyle")
        )
        lines.append(
            DOCUMENT_MARKER + text.lstrip() if level in ("0", "1") and text.strip() else text
        )
        paragraph.clear()  # or a text box's words would recur in its parent paragraph
    return "\n".join(reversed(lines))


def _get_element_text(element: Any) -> str:
    name, text = element.tag.rpartition("}")[2], element.text or ""
    if text[:1].isdigit() and _get_attribute(element.getparent(), "rPr/vertAlign") == "superscript":
        text = text.translate(SUPERSCRIPTS)
    return {"t": text, "instrText": "\0" + text, "fldChar": "\f"}.get(
        name, _CHARACTER_BY_TAG.get(name, "")
    )


def _read_outline_levels(styles: Any) -> dict[str, str]:
    """Map style ids to outline levels. Ids are localized, but style names are in English."""
    levels, style_elements = {"Heading1": "0", "Heading2": "1"}, styles.findall("{*}style")
    for style in style_elements * 3:  # a style may be based on a later one
        level_by_name = {"heading 1": "0", "heading 2": "1"}.get(
            _get_attribute(style, "name").lower()
        )
        level = (
            _get_attribute(style, "pPr/outlineLvl")
            or level_by_name
            or levels.get(_get_attribute(style, "basedOn"), "")
        )
        levels[_get_attribute(style, ".", "styleId")] = level
    return levels


def _get_attribute(element: Any, path: str, attribute: str = "val") -> str:
    namespace = element.tag.partition("}")[0] + "}"
    child = element.find(path, {"": namespace[1:-1]})
    return "" if child is None else child.get(namespace + attribute, "")
