"""CSV output that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Sequence

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """Encode `header` and `rows` as CSV with a UTF-8 BOM, without which Excel garbles Chinese."""
    file = io.StringIO()
    csv.writer(file).writerows([_escape_formula(cell) for cell in row] for row in [header, *rows])
    return file.getvalue().encode("utf-8-sig", errors="replace")


def unescape_formula(cell: str) -> str:
    """Remove the apostrophe that `to_csv` puts before a `cell` such as =cmd."""
    return cell[1:] if _escape_formula(cell[1:]) == cell else cell


def _escape_formula(cell: object) -> object:
    """Prefix a `cell` such as =cmd with an apostrophe, so that it is not run as a formula."""
    is_formula = isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_PREFIXES)
    return f"'{cell}" if is_formula else cell
