"""Opening of files, directories and uploads, and reading of their members."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.readers.archives import MAX_MEMBERS, Unpacker, is_content_file
from w2v_core.corpus.readers.budget import MAX_LIST_BYTES, Budget
from w2v_core.corpus.readers.decoding import Decoder
from w2v_core.corpus.readers.file import BLOCK_BYTES, OFFICE_MAGIC, InputFile
from w2v_core.corpus.readers.file_types import FileText, extract_texts, report_library_errors
from w2v_core.corpus.readers.sources import NotTextError, Origin, Upload
from w2v_core.corpus.readers.tables import Cells
from w2v_core.corpus.readers.workbooks import read_sheet_rows

MAX_TEXT_BYTES = 2_000_000_000  # in one file, unpacked
SKIPPED_KIND = "left out"  # the kind of a file that holds no text

ProgressGetter = Callable[[], float]  # returns the fraction of a file that has been read


@contextmanager
def open_file(
    file: Path | Upload, max_bytes: int, total_budget: Budget | None = None
) -> Iterator[tuple[IO[bytes], int, Unpacker]]:
    """Yield a seekable stream of `file`, its size, and an Unpacker limited to `max_bytes`."""
    with ExitStack() as stack:
        total_budget = total_budget or stack.enter_context(closing(Budget(file.name)))
        stream: IO[bytes]
        if isinstance(file, Upload):
            stream, max_bytes = (
                io.BytesIO(file.data),
                min(max_bytes, file.max_unpacked_bytes or max_bytes),
            )
        elif file.is_file():
            stream = stack.enter_context(file.open("rb"))
        else:
            stream = io.BytesIO(file.read_bytes())  # a pipe
        size = stream.seek(0, io.SEEK_END)
        stream.seek(0)
        yield stream, size, Unpacker(file.name, size, max_bytes, total_budget)


def get_natural_sort_key(name: object) -> str:
    """Return a key that sorts "2" before "10"."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), str(name))


def list_files(directory: Path) -> dict[str, Path]:
    """Return the files under `directory`, keyed by relative paths that start with its name."""
    depth = len(directory.parts)
    candidates = (("/".join(path.parts[depth:]), path) for path in directory.rglob("*"))
    files = ((name, path) for name, path in candidates if is_content_file(name) and path.is_file())
    paths = dict(islice(files, MAX_MEMBERS + 1))
    root_name = directory.resolve().name
    if len(paths) > MAX_MEMBERS:
        raise ExplorerError(
            "{name} contains over {max_files:,} files; concatenate them.",
            name=root_name,
            max_files=MAX_MEMBERS,
        )
    names = sorted(paths, key=lambda name: get_natural_sort_key(paths[name]))
    return {f"{root_name}/{name}": paths[name] for name in names}


def read_file(
    name: str, file: Path | Upload, config: TextConfig, total_budget: Budget
) -> Iterator[tuple[FileText, ProgressGetter]]:
    """Yield each text in `file` with a progress getter. Read each before requesting the next."""
    if (
        isinstance(file, Upload) and "/" in name and not is_content_file(name)
    ):  # a system file in an uploaded directory
        return
    with open_file(file, MAX_TEXT_BYTES, total_budget) as (stream, size, unpacker):
        for member_name, member in unpacker.iter_members(name, stream):
            try:
                texts = extract_texts(
                    InputFile(member_name, _iter_blocks(unpacker, member), config, unpacker.budget)
                )
            except NotTextError as error:
                texts = [FileText(Origin(member_name, SKIPPED_KIND, notes=(error.message,)), [])]
            for text in texts:
                yield text, lambda: stream.tell() / max(size, 1)


def read_cells(file: Path | Upload) -> str | Cells:
    """Return the raw text of a small `file` or, for a workbook, the rows of its longest sheet."""
    with open_file(file, MAX_LIST_BYTES) as (stream, _, unpacker):
        members = [
            b"".join(_iter_blocks(unpacker, m)) for _, m in unpacker.iter_members(file.name, stream)
        ]
        if len(members) != 1:
            raise ExplorerError(
                "{name} contains {members:,} files; unpack it and choose one.",
                name=file.name,
                members=len(members),
            )
        if members[0].startswith(OFFICE_MAGIC):
            with report_library_errors(file.name):
                return max(
                    read_sheet_rows(file.name, members[0], unpacker.budget).values(), key=len
                )
    return Decoder(file.name).decode_block(members[0])


def _iter_blocks(unpacker: Unpacker, member: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(unpacker.read_block, member, BLOCK_BYTES), b"")
