"""The files in one run's directory."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

from w2v_core.analysis.stability import SplitHalfEmbeddings
from w2v_core.common.container import (
    Container,
    CorruptFileError,
    check_version,
    parse_container,
    report_corruption,
)
from w2v_core.common.errors import ExplorerError
from w2v_core.word2vec.history import Snapshots

METADATA_FILE, MODEL_FILE, SNAPSHOTS_FILE, SELECTIONS_FILE, MAPS_DIRECTORY = (
    "run.json",
    "model.w2v",
    "snapshots",
    "lists.json",
    "maps",
)
SPLIT_HALVES_FILE = "halves"
SERIES_MARKER_FILE, TEMPORARY_MARKER_FILE = "in-series", "try"  # empty marker files
METADATA_VERSION = SELECTIONS_VERSION = 1
MAX_NAME_LENGTH = 80
DIGEST_PATTERN = re.compile(r"[0-9a-f]{32}")
_VERSION_PATTERN = re.compile(rb'\s*\{\s*"version":\s*(\d{1,9})')

Selections = dict[str, list[str]]


class PublishedNumber(int):
    """A published run's number, negated to differ from a visitor's own: -3 displays as P3."""

    def __repr__(self) -> str:
        return f"P{-self}"


@dataclass(frozen=True)
class Run:
    """The metadata of a saved run. The field names are the keys of run.json."""

    number: int
    name: str
    source: str  # the name of the text, or of the imported file
    created: str  # ISO 8601
    corpus: str | None  # the digest of its corpus, if that is stored

    @property
    def is_published(self) -> bool:
        """Whether this is a published run, as listed in a visitor's workspace."""
        return isinstance(self.number, PublishedNumber)


def validate_name(name: str) -> str:
    """Normalize the whitespace in a run or selection `name`, and check its length."""
    if not 0 < len(name := " ".join(name.split())) <= MAX_NAME_LENGTH:
        raise ExplorerError(
            "A name must have from 1 to {max_length} characters.", max_length=MAX_NAME_LENGTH
        )
    return name


def require_run_directory(directory: Path) -> Path:
    if not directory.is_dir():
        raise ExplorerError("Run {name} has been deleted.", name=directory.name)
    return directory


def serialize_metadata(run: Run) -> bytes:
    return json.dumps({"version": METADATA_VERSION, **asdict(run)}, indent=2).encode()


def read_metadata(directory: Path, display_name: str = METADATA_FILE) -> Run:
    with report_corruption(display_name):
        metadata = parse_versioned_json(
            read_bytes(directory / METADATA_FILE, display_name), METADATA_VERSION, display_name
        )
        metadata["number"] = int(directory.name)
        run = Run(**metadata)
        if not _is_string_list([run.name, run.source, run.created]):
            raise TypeError("a field is not text")
        if run.corpus is not None and not DIGEST_PATTERN.fullmatch(run.corpus):
            raise ValueError("the corpus is not named by a hash")
        return run


def serialize_selections(selections: Selections) -> bytes:
    return json.dumps({"version": SELECTIONS_VERSION, "lists": selections}, indent=2).encode()


def read_selections(directory: Path, display_name: str = SELECTIONS_FILE) -> Selections:
    if not (directory / SELECTIONS_FILE).exists():
        return {}
    with report_corruption(display_name):
        selections = dict(
            parse_versioned_json(
                read_bytes(directory / SELECTIONS_FILE, display_name),
                SELECTIONS_VERSION,
                display_name,
            )["lists"]
        )
        if not all(map(_is_string_list, selections.values())):
            raise TypeError("a list does not hold words")
        return selections


def serialize_snapshots(snapshots: Snapshots) -> bytes:
    document = dict(vars(snapshots))
    arrays = {name: document.pop(name) for name in ("vectors", "matrices")}
    return Container("snapshots", document, arrays).to_bytes()


def read_snapshots(directory: Path, display_name: str = SNAPSHOTS_FILE) -> Snapshots | None:
    if not (directory / SNAPSHOTS_FILE).exists():
        return None
    with report_corruption(display_name):
        container = read_container(directory / SNAPSHOTS_FILE, display_name, ("snapshots",))
        stored: dict[str, Any] = container.document | container.arrays
        return Snapshots(**{f.name: stored[f.name] for f in fields(Snapshots) if f.name in stored})


def serialize_split_halves(split_halves: SplitHalfEmbeddings) -> bytes:
    return Container(
        "halves", {"keeps_copies_together": True}, {"vectors": split_halves.quantized}
    ).to_bytes()


def read_split_halves(directory: Path) -> SplitHalfEmbeddings | None:
    """Return None if the file is missing or corrupt, since the embeddings can be retrained."""
    with suppress(ExplorerError), report_corruption(SPLIT_HALVES_FILE):
        container = read_container(directory / SPLIT_HALVES_FILE, SPLIT_HALVES_FILE, ("halves",))
        return SplitHalfEmbeddings(
            container.arrays["vectors"], container.document["keeps_copies_together"]
        )
    return None


def read_container(path: Path, display_name: str, kinds: tuple[str, ...]) -> Container:
    return parse_container(read_bytes(path, display_name), display_name, kinds)


def read_bytes(path: Path, display_name: str) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise CorruptFileError("{name} is missing.", name=display_name) from None
    except OSError as error:  # possibly transient, so the file is not treated as corrupt
        raise ExplorerError(
            "{name} cannot be read ({strerror}).", name=display_name, strerror=error.strerror
        ) from None


def parse_versioned_json(data: bytes, max_version: int, display_name: str) -> dict[str, Any]:
    if match := _VERSION_PATTERN.match(data):  # never repair a newer file, even if truncated
        check_version(int(match[1]), max_version, display_name)
    document = dict(json.loads(data))
    check_version(document.pop("version"), max_version, display_name)
    return document


def _is_string_list(values: object) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)
