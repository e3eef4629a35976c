"""Vectors in a Parquet file, as a list column or as a column for each dimension."""

import json
import sys
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import Any

import cloudpickle
import numpy as np

from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.readers.budget import Budget
from w2v_core.embeddings.formats.vector_columns import Table

cloudpickle.register_pickle_by_value(sys.modules[__name__])  # see corpus/readers/parsers.py

PARQUET_MAGIC = b"PAR1"
_ARROW_BYTES = 300_000_000


def read_parquet_table(name: str, data: bytes, budget: Budget) -> Table:
    """Return the table in `data`. A child process parses it, within the limits of `budget`."""

    def decode_vector(cell: dict[str, Any]) -> Any:
        return np.frombuffer(b64decode(cell["\0"]), np.float32) if "\0" in cell else cell

    def iter_rows() -> Iterator[list[Any]]:
        try:
            for batch in budget.run_parser(_serialize_rows, data, _ARROW_BYTES + 10 * len(data)):
                yield from json.loads(batch, object_hook=decode_vector)
        except RuntimeError as error:
            raise ExplorerError(
                "{name} is truncated or damaged; use another copy of it.", name=name
            ) from error

    rows = iter_rows()
    return Table(next(rows), enumerate(rows, 1))


def _serialize_rows(data: bytes) -> Iterator[str]:
    """Yield JSON lists of rows, the headings first. A list of floats is sent as its bytes."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    def list_cells(column: Any) -> list[Any]:
        if not pa.types.is_floating(getattr(column.type, "value_type", pa.null())):
            return column.to_pylist()
        arrays = column.to_numpy(zero_copy_only=False)
        return [
            None if array is None else {"\0": b64encode(array.astype(np.float32)).decode()}
            for array in arrays
        ]

    def format_cell(cell: object) -> str:
        return cell.decode(errors="surrogateescape") if isinstance(cell, bytes) else str(cell)

    file = ParquetFile(pa.BufferReader(data))
    yield json.dumps([["" if n.startswith("__index_") else n for n in file.schema_arrow.names]])
    for batch in file.iter_batches(500, use_threads=False):
        rows = zip(*map(list_cells, batch.columns), strict=True)
        yield json.dumps(list(rows), default=format_cell)
