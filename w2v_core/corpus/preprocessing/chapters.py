"""Detection of chapter headings."""

import re
from itertools import pairwise

from w2v_core.corpus.readers.sources import DOCUMENT_MARKER

_NUMBER = (
    r"\d+|[IVXLC]+|(?i:(?:the )?(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|thir|fif|twent|fort|first|second)[a-z-]*)"
)
_HEADING = re.compile(
    rf"""\n[^\S\n]{{0,60}}(?=[CBPAL\u3001-\u9fff])(
        (?:CHAPTER|Chapter|BOOK|Book|PART|Part|ACT|Act|LETTER|Letter|CANTO|Canto)
        [ ](?:{_NUMBER.replace(" ", "[ ]")})\b (?:[.:—\]]*|[.:— -]+[^a-z\s][^\n]{{0,80}})
      | \S{{1,6}}[ ]第[一二三四五六七八九十百]+[回章][^\S\n][^\n]{{0,60}}
      | (?:\S{{1,6}}[ ])?(?:附录|附錄|楔子)[^\S\n][^\n。]{{0,60}}
      | (?:第[\d〇零一二三四五六七八九十百千]+[回章卷篇]|卷[一二三四五六七八九十百]+)
        (?:[^\S\n][^\n]{{0,60}}|[^\n。，！？]{{0,30}})
    )[^\S\n]*(?=\n)""",
    re.VERBOSE,
)
_VOLUME = re.compile(rf"(?m)^ *((?:VOLUME|Volume|BOOK|Book|PART|Part) (?:{_NUMBER}))\.?\s*\Z")
_BODY_TEXT = re.compile(r"\w[.!?。！？]|(?<!\S)(?:\S+\s+){12}")  # absent in a table of contents
# In a novel from the web, each heading may follow a link to the contents.
_TITLE = re.compile(
    rf"{DOCUMENT_MARKER}(?=[^\S\n]*\n?(?:\S{{0,4}}目录 )?([^\n{DOCUMENT_MARKER}]{{0,80}}))"
)


def mark_chapters(text: str) -> str:
    """Insert DOCUMENT_MARKER before each heading line, unless `text` already has markers."""
    if DOCUMENT_MARKER in text:
        return text
    text = "\n" + text
    headings = list(_HEADING.finditer(text))
    ends = [heading.start() for heading in headings[1:]] + [len(text)]
    body_headings = [
        h for h, end in zip(headings, ends, strict=False) if _BODY_TEXT.search(text, h.end(), end)
    ]
    spans = pairwise([1, *(heading.start(1) for heading in body_headings), len(text)])
    return f"\n\n{DOCUMENT_MARKER}".join(text[start:end] for start, end in spans)


def extract_chapter_titles(text: str) -> list[str]:
    """Return the titles, prefixed with their volume, since numbering may restart in each."""
    titles, volume = [], ""
    for title in _TITLE.finditer(text) if DOCUMENT_MARKER in text else ():
        if match := _VOLUME.search(text, max(title.start() - 100, 0), title.start()):
            volume = f"{match[1]}, "
        titles.append(volume + " ".join(title[1].split()))
    return titles
