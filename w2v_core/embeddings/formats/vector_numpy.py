"""Vectors as a NumPy array, with words in the same .npz or archive, or in a file beside it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.embeddings.formats.metadata import (
    NUMPY_MAGIC,
    is_metadata,
    load_array,
    parse_word_list,
)


def read_numpy_vectors(
    name: str, members: Mapping[str, bytes], load_sibling_words: Callable[[], list[str] | None]
) -> tuple[list[str], NDArray[Any]]:
    """Return the words and the matrix in `members`, the contents of the files of `name`."""
    arrays = {n: load_array(n, data) for n, data in members.items() if data.startswith(NUMPY_MAGIC)}
    numeric = {n: array for n, array in arrays.items() if array.dtype.kind in "fiu" and array.size}
    matrices = [array for array in numeric.values() if array.ndim == 2]
    shapes = {array.shape for array in numeric.values()}
    # np.savez(file, **vectors) writes an array for each word.
    if not matrices and len(numeric) == len(arrays) > 1 and [*map(len, shapes)] == [1]:
        words = [member.removeprefix(f"{name}/").removesuffix(".npy") for member in numeric]
        return words, np.stack([*numeric.values()])
    if len(matrices) != 1:
        raise ExplorerError(
            "{name} has {count} two-dimensional arrays of numbers; save one, with a row for each "
            "word.",
            name=name,
            count=len(matrices),
        )
    lists = sorted(members.keys() - numeric.keys(), key=lambda n: (not is_metadata(n), n))
    labels = parse_word_list(lists[0], members[lists[0]]) if lists else load_sibling_words()
    if labels is None:
        raise ExplorerError(
            "{name} is a NumPy array, which has no words. A list such as words.txt, with one for "
            "each row, must be beside it, or be chosen together with it.",
            name=name,
        )
    return labels, matrices[0]
