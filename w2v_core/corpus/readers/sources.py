"""The readers' inputs and outputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message

PASTED_TEXT_NAME = Message("Pasted text")  # stored with the corpus
DOCUMENT_MARKER = "\x01"  # marks the start of a record or chapter


class NotTextError(ExplorerError):
    """A file type that holds no text. The file is skipped if there are others."""


@dataclass(frozen=True)
class Upload:
    """A file that is already in memory."""

    name: str
    data: bytes = field(repr=False)
    max_unpacked_bytes: int | None = None  # overrides the default limit, if lower


@dataclass(frozen=True)
class InlineText:
    """A text that is given as a string, not as a file."""

    name: str
    text: str = field(repr=False)


@dataclass(frozen=True)
class Origin:
    """How one file, or one sheet of a workbook, was read."""

    name: str
    kind: str = "text"
    encoding: str | None = None
    column: str | None = None
    columns: tuple[str, ...] = ()
    lines: str = "auto"  # "split" or "join" if the format determines it
    segmentation: str = "auto"  # likewise
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Records:
    """The rows of a table, or the messages of a chat. Each is a document."""

    texts: Sequence[str]
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # a value for each, or ""
    titles: Sequence[str] = ()  # if empty, records are identified by number
    column: str | None = None
    columns: tuple[str, ...] = ()
    sheet: str | None = None
    is_tokenized: bool = False  # if so, Chinese words are not segmented again


def strip_document_markers(text: str) -> str:
    return text.replace(DOCUMENT_MARKER, " ")
