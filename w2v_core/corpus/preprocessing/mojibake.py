"""Repair of mojibake, such as cafÃ©, with ftfy.

`ftfy.fix_encoding` is too slow for every line of a corpus, so ftfy's own detectors are run first,
once on each distinct run of non-ASCII characters.
"""

import re
from collections import Counter
from functools import cache
from unicodedata import normalize

from w2v_core.corpus.readers.sources import DOCUMENT_MARKER

_NFD_MARKS = "\u0302\u0303"  # the accents of â and Ã, in decomposed text


@cache
def _compile_run_pattern() -> re.Pattern[str]:
    """Compile a pattern for runs of the non-ASCII characters of the encodings that ftfy repairs."""
    from ftfy.chardata import CHARMAP_ENCODINGS

    characters = "".join(bytes(range(128, 256)).decode(name) for name in CHARMAP_ENCODINGS)
    character_class = f"[{characters}{_NFD_MARKS}\ufffd]"
    return re.compile(f"{character_class}{character_class}*")  # scans faster than with +


def find_suspect_runs(non_ascii_text: str) -> set[str]:
    """Return the runs of characters in `non_ascii_text` that may be mojibake."""
    if not non_ascii_text:
        return set()
    from ftfy.badness import is_bad
    from ftfy.chardata import UTF8_DETECTOR_RE

    return {
        run
        for run in set(_compile_run_pattern().findall(non_ascii_text))
        if UTF8_DETECTOR_RE.search(run) or is_bad(run + " ") or (run[0] in _NFD_MARKS and run[1:])
    }


def repair_lines(text: str, suspect_runs: set[str], repair_counts: Counter[str]) -> str:
    """Repair each line with any of `suspect_runs` separately, since a table may mix encodings."""
    if not suspect_runs:
        return text
    lines, find_runs = text.split("\n"), _compile_run_pattern().findall
    replacements = {
        line: DOCUMENT_MARKER.join(map(_repair_line, line.split(DOCUMENT_MARKER)))
        for line in set(lines)
        if not line.isascii() and not suspect_runs.isdisjoint(find_runs(line))
    }
    repaired_lines = [replacements.get(line, line) for line in lines]
    repair_counts["mojibake"] += sum(map(str.__ne__, lines, repaired_lines))
    return "\n".join(repaired_lines)


def _repair_line(line: str) -> str:
    from ftfy import fix_encoding

    # Stripping a cell removes the no-break space that is half of à. ftfy accepts a space for it.
    padded = normalize("NFC", line) + " "
    repaired = fix_encoding(padded)
    return line if repaired == padded else repaired.removesuffix(" ")
