"""Vector export in the formats of other tools."""

import io
import re
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.atomic import is_stream
from w2v_core.common.errors import ExplorerError
from w2v_core.common.spreadsheet import to_csv

EXPORT_FORMATS = ("text", "binary", "projector", "csv")
_FORMAT_BY_SUFFIX = {".bin": "binary", ".tsv": "projector", ".csv": "csv", ".w2v": "model"}
_UNSUPPORTED_SUFFIXES = """.json .jsonl .npy .npz .xlsx .xls .ods .parquet .feather .arrow
.pkl .pickle .pt .pth .safetensors .h5 .hdf5 .mat .kv .model .db .sqlite .xml
.html .htm .pdf .docx .png .svg .tar"""
_SEPARATOR = re.compile(r"[ \t\r\n]")  # these formats have no quoting

Writers = dict[str, Callable[[IO[bytes]], object]]  # one for each file of an export


def create_writers(
    format: str, words: Sequence[str], matrix: NDArray[np.float32], counts: Sequence[int] | None
) -> Writers:
    if format not in EXPORT_FORMATS:
        raise ExplorerError(
            "There is no {format} format; use {export_formats}.",
            format=format,
            export_formats=", ".join(EXPORT_FORMATS),
        )
    if format == "projector":
        return create_projector_writers(words, matrix, counts)
    write = {"text": write_text, "binary": write_binary, "csv": write_csv}[format]
    return {"vectors": lambda file: write(file, words, matrix)}


def export_to_bytes(writers: Writers) -> bytes:
    """Return the export as the bytes of one file. The Projector's two files are zipped."""
    file = io.BytesIO()
    if len(writers) == 1:
        writers["vectors"](file)
    else:
        with zipfile.ZipFile(file, "w") as archive:
            for name, write in writers.items():
                with archive.open(f"{name}.tsv", "w", force_zip64=True) as member:
                    write(member)
    return file.getvalue()


def infer_format(path: Path) -> str:
    """Return the format that the suffix of `path` names. Any unknown suffix means text."""
    if (suffix := path.suffix.lower()) in _UNSUPPORTED_SUFFIXES.split():
        raise ExplorerError(
            "Vectors cannot be exported as {suffix}; end the name in .txt, .bin, .csv or .tsv.",
            suffix=suffix,
        )
    return _FORMAT_BY_SUFFIX.get(suffix, "text")


def get_projector_paths(path: Path) -> dict[str, Path]:
    if is_stream(path):
        raise ExplorerError(
            "The projector format is two files, so {path} cannot take it.", path=path
        )
    if path.is_dir():
        return {name: path / f"{name}.tsv" for name in ("vectors", "metadata")}
    return {"vectors": path, "metadata": path.parent / f"{path.stem}_metadata.tsv"}


def write_text(file: IO[bytes], words: Sequence[str], matrix: NDArray[np.float32]) -> None:
    """Write word2vec's text format. Nine significant digits round-trip every float32."""
    file.write(b"%d %d\n" % matrix.shape)
    row_format = b" %.9g" * matrix.shape[1] + b"\n"
    for word, row in zip(words, matrix, strict=True):
        file.write(_encode_word(word) + row_format % tuple(row.tolist()))


def write_binary(file: IO[bytes], words: Sequence[str], matrix: NDArray[np.float32]) -> None:
    """Write word2vec's binary format as the C tool does, with a newline after each vector."""
    file.write(b"%d %d\n" % matrix.shape)
    for word, row in zip(words, matrix.astype("<f4", copy=False), strict=True):
        file.write(_encode_word(word) + b" " + row.tobytes() + b"\n")


def write_csv(file: IO[bytes], words: Sequence[str], matrix: NDArray[np.float32]) -> None:
    """Write a table with the columns word, v1, v2 and so on."""
    header = ["word", *(f"v{index + 1}" for index in range(matrix.shape[1]))]
    file.write(to_csv(header, ([word, *row] for word, row in zip(words, matrix, strict=True))))


def create_projector_writers(
    words: Sequence[str], matrix: NDArray[np.float32], counts: Sequence[int] | None
) -> Writers:
    """Return the writers of the Embedding Projector's "vectors" and "metadata" TSV files.

    The Projector treats the first metadata line as a header exactly when it has a tab. It skips
    blank lines, which would shift every later label.
    """
    row_format = b"\t".join([b"%.9g"] * matrix.shape[1]) + b"\n"
    lines = [_encode_word(word) if word.strip() else b"(blank)" for word in words]
    if counts is not None:
        lines = [b"word\tcount", *(b"%s\t%d" % pair for pair in zip(lines, counts, strict=True))]
    return {
        "vectors": lambda file: file.writelines(row_format % tuple(row.tolist()) for row in matrix),
        "metadata": lambda file: file.writelines(line + b"\n" for line in lines),
    }


def _encode_word(word: str) -> bytes:
    return _SEPARATOR.sub("_", word).encode() or b"_"
