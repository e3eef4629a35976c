"""The coordinates of a map's words, with their regions, neighbours and recall."""

import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.maps.geometry import Points, compute_neighbour_recall, get_recall_k
from w2v_core.analysis.maps.methods import MapConfig
from w2v_core.analysis.maps.regions import Regions, find_regions
from w2v_core.analysis.stability import Neighbours, SplitHalfEmbeddings, find_neighbours
from w2v_core.common.progress import OnProgress, ignore_progress
from w2v_core.corpus.tokenization.stop_words import mark_content_words
from w2v_core.embeddings.nearest import find_exact_neighbours
from w2v_core.embeddings.vectors import Vectors

_MIN_SHARED_FRACTION = 0.85  # of their words, for two maps to count as the same corpus
_MAX_LINKS_PER_WORD = 5  # more lines would hide the words
WIDE_RECALL_K = 30  # neighbours
_SAMPLE_SIZE = 1_000  # words; estimates recall to within about 1%


class PreviousLayout(NamedTuple):
    """The previous run's layout without its vectors, used to preserve positions and colours."""

    index_by_word: dict[str, int]
    points: Points
    regions: dict[int, Regions]  # by region count, filled lazily

    def get_initial_points(self, words: Sequence[str], unit: Points) -> Points | None:
        """Return the previous point of each of `words`, or None if too few words are shared.

        A new word gets the point of its most similar shared word.
        """
        indices = np.array([self.index_by_word.get(word, -1) for word in words])
        old, new = np.flatnonzero(indices >= 0), np.flatnonzero(indices < 0)
        if len(old) < _MIN_SHARED_FRACTION * min(len(words), len(self.points)) or len(old) < len(
            new
        ):
            return None
        for batch in np.array_split(new, len(new) // _SAMPLE_SIZE + 1):
            indices[batch] = indices[old[(unit[batch] @ unit[old].T).argmax(1)]]
        return self.points[indices]

    def get_word_colours(self, words: Sequence[str], count: int) -> NDArray[np.intp] | None:
        """Return each word's colour index (-1 if new), or None if `count` is not cached."""
        if (regions := self.regions.get(count)) is None:
            return None
        word_colours = np.append(np.array(regions.colours)[regions.word_regions], -1)
        return word_colours[[self.index_by_word.get(word, -1) for word in words]]


@dataclass(frozen=True, eq=False)
class Layout:
    """A projection in which `points[i]` is the position of row `rows[i]` of `vectors`."""

    vectors: Vectors
    rows: NDArray[np.intp]  # ascending, so the most frequent words come first
    points: Points
    method: str  # a key of `methods.METHODS`, or CLOSE_UP
    word_recalls: Points | None = None  # each word's neighbour recall
    is_refined: bool = False
    previous: PreviousLayout | None = None
    _regions: dict[int, Regions] = field(default_factory=dict)

    @cached_property
    def words(self) -> list[str]:
        return [self.vectors.words[row] for row in self.rows.tolist()]

    @property
    def recall_k(self) -> int:
        return get_recall_k(len(self.rows))

    @property
    def neighbour_recall(self) -> float | None:
        """The mean fraction of true neighbours that the projection preserves."""
        return None if self.word_recalls is None else float(self.word_recalls.mean())

    @cached_property
    def wide_recall(self) -> float | None:
        """The recall at `WIDE_RECALL_K` on a sample. Refinement does not optimize it."""
        if len(self.rows) <= 2 * WIDE_RECALL_K:
            return None
        sample = np.linspace(0, len(self.rows) - 1, min(len(self.rows), _SAMPLE_SIZE)).astype(
            np.intp
        )
        true_neighbours = find_exact_neighbours(
            self.vectors.unit_matrix[self.rows], WIDE_RECALL_K + 1, query_rows=sample
        )[0]
        return float(compute_neighbour_recall(true_neighbours, self.points, WIDE_RECALL_K).mean())

    def find_indices(self, rows: Collection[int]) -> list[int]:
        """Return the layout indices of `rows`, in order, skipping rows that are not on the map."""
        candidates = np.searchsorted(self.rows, list(rows)).clip(max=len(self.rows) - 1).tolist()
        return [
            index for index, row in zip(candidates, rows, strict=True) if self.rows[index] == row
        ]

    @cached_property
    def is_content(self) -> NDArray[np.bool_]:
        """A mask of the content words."""
        return np.array(mark_content_words(self.vectors.words[: self.rows[-1] + 1]))[self.rows]

    def get_regions(
        self, count: int, selections: Mapping[str, Sequence[int]] | None = None
    ) -> Regions:
        """Return up to `count` regions (cached), named after any matching `selections` of rows."""
        if count not in self._regions:
            unit = self.vectors.unit_matrix[self.rows]
            colours = self.previous.get_word_colours(self.words, count) if self.previous else None
            self._regions[count] = find_regions(
                unit, self.points, self.words, self.is_content, count, colours
            )
        members = {name: self.find_indices(rows) for name, rows in (selections or {}).items()}
        return self._regions[count].apply_selection_names(members)

    def compute_neighbours(
        self,
        split_halves: SplitHalfEmbeddings | None,
        map_words_only: bool,
        on_progress: OnProgress = ignore_progress,
    ) -> Neighbours:
        """Find each word's neighbours among all vectors or, if `map_words_only`, on the map."""
        if not map_words_only:
            return find_neighbours(self.vectors, self.rows, split_halves, slice(None), on_progress)
        indices = np.arange(len(self.rows))
        neighbours = find_neighbours(self.vectors, indices, split_halves, self.rows, on_progress)
        return neighbours._replace(rows=self.rows[neighbours.rows].astype(np.int32))

    def compute_stable_links(self, split_halves: SplitHalfEmbeddings) -> list[tuple[int, int]]:
        """Return the row pairs of high-stability neighbours among the words on the map."""
        neighbours = self.compute_neighbours(split_halves, map_words_only=True)
        word, rank = np.nonzero(neighbours.is_stable[:, :_MAX_LINKS_PER_WORD])
        ends = np.sort(np.column_stack([self.rows[word], neighbours.rows[word, rank]]))
        return [(first, second) for first, second in np.unique(ends, axis=0).tolist()]

    def to_previous_layout(self) -> PreviousLayout:
        return PreviousLayout(
            {word: index for index, word in enumerate(self.words)}, self.points, self._regions
        )

    def get_region_rows(self, regions: Regions, region: int) -> list[int]:
        """Return the rows in `region`: content words by frequency, and then the other words."""
        is_in_region = regions.word_regions == region
        return [
            *self.rows[is_in_region & self.is_content].tolist(),
            *self.rows[is_in_region & ~self.is_content].tolist(),
        ]

    def get_counts(self) -> list[int] | None:
        """Return each word's corpus count, or None for imported vectors."""
        counts = self.vectors.counts
        return [counts[row] for row in self.rows.tolist()] if counts else None


def pack_rows(rows: Sequence[int]) -> str:
    """Encode `rows` as a compressed, URL-safe bitmap, so that a link can hold thousands."""
    bits = np.zeros(max(rows) + 1, np.bool_)
    bits[list(rows)] = True
    return urlsafe_b64encode(zlib.compress(np.packbits(bits).tobytes())).decode().rstrip("=")


def unpack_rows(packed: str, word_count: int) -> list[int]:
    """Decode `packed` to sorted rows below `word_count`. Return [] if it is invalid."""
    try:
        data = zlib.decompressobj().decompress(
            urlsafe_b64decode(packed + "=="), word_count // 8 + 1
        )
    except (ValueError, zlib.error):
        return []
    return np.flatnonzero(np.unpackbits(np.frombuffer(data, np.uint8))[:word_count]).tolist()


def build_layout(
    vectors: Vectors,
    rows: NDArray[np.intp],
    result: Points,
    config: MapConfig,
    previous: PreviousLayout | None = None,
) -> Layout:
    """Build a `Layout` from the worker's `result`: coordinates, and then a column of recalls."""
    return Layout(
        vectors, rows, result[:, :-1], config.method, result[:, -1], config.is_refined, previous
    )
