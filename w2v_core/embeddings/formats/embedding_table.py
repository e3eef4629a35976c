"""A language model's token embedding table as word vectors.

The table is the model's first layer, and does the job of word2vec's W: row i is the vector of token
i. It is read as a plain array, so the model never runs.
"""

from itertools import islice

import numpy as np
from safetensors import SafetensorError, safe_open

from w2v_core.common.container import Container
from w2v_core.common.errors import ExplorerError
from w2v_core.common.progress import OnProgress
from w2v_core.corpus.samples.language_models import ModelFiles, find_table_name
from w2v_core.embeddings.formats.token_names import TokenNamer
from w2v_core.embeddings.formats.vector_rows import check_matrix_size

_FLOAT_TYPES = ("F64", "F32", "F16", "BF16")
_ROWS_PER_BLOCK = 4_096


def read_embedding_table(
    model: ModelFiles, limit: int | None, on_progress: OnProgress
) -> Container:
    """Return the vectors of the first `limit` words of `model`, with its tokenizer."""
    import ml_dtypes  # noqa: F401  # adds bfloat16 to NumPy

    namer = TokenNamer(model.name, definition := model.tokenizer.read_bytes())
    try:
        file = safe_open(model.weights, "numpy")
    except SafetensorError as error:
        raise ExplorerError(
            "{name} is truncated or damaged; use another copy of it.", name=model.name
        ) from error
    with file:
        matrix_names = (
            key for key in file.offset_keys() if len(file.get_slice(key).get_shape()) == 2
        )
        table = file.get_slice(find_table_name(model.name, matrix_names))
        row_count, dim = table.get_shape()
        if table.get_dtype() not in _FLOAT_TYPES:
            raise ExplorerError(
                "The embedding table of {name} is quantized ({dtype}); choose the original model.",
                name=model.name,
                dtype=table.get_dtype(),
            )
        tokens = dict(islice(namer.list_tokens(row_count, model.has_pieces).items(), limit))
        if not (tokens and dim) or row_count < namer.tokenizer.get_vocab_size(False):
            raise ExplorerError(
                "The tokenizer of {name} does not match its embedding table of {rows:,} rows.",
                name=model.name,
                rows=row_count,
            )
        check_matrix_size(model.name, len(tokens), dim)
        ids, matrix = np.array([*tokens.values()]), np.empty((len(tokens), dim), np.float32)
        for start in range(0, ids.max() + 1, _ROWS_PER_BLOCK):
            on_progress(start / row_count)
            end = min(start + _ROWS_PER_BLOCK, row_count)
            is_in_block = (start <= ids) & (ids < end)
            matrix[is_in_block] = table[start:end][ids[is_in_block] - start]
    arrays = {"input_vectors": matrix, "tokenizer": np.frombuffer(definition, np.uint8)}
    return Container("vectors", {"words": list(tokens), "flaws": []}, arrays)
