"""Queries on embeddings: word lists, analogies, the odd one out, and random baselines."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.tokenization.tokens import is_unspaced
from w2v_core.corpus.tokenization.word_list import strip_numbering
from w2v_core.embeddings.expressions import Term
from w2v_core.embeddings.vectors import Ranking, Vectors, normalize_rows

MAX_LIST_LENGTH = 50_000  # words
_COSMUL_EPSILON = 1e-6  # as in gensim
_ENTRY_SEPARATOR = regex.compile(r"[\r\n\t,;，；、]|\s(?:=|->)\s")
_QUOTED = regex.compile(r'["“]([^"“”]+)["”]')
_ALIAS_MARK = regex.compile(r"[()（）:：/／|=→]")
_RANDOM_PAIR_COUNT = 4_000
_MAX_WATCH_CANDIDATES = 50_000  # words; keeps the search cheap during training

MAX_WATCHED = _WATCHED_NEIGHBOUR_COUNT = 5


class ResolvedWordList(NamedTuple):
    """A resolved word list: the rows of the entries that have vectors, and the other entries."""

    rows: list[int]
    missing: list[str]


def resolve_word_list(vectors: Vectors, word_list: str | Sequence[str]) -> ResolvedWordList:
    rows = resolve_entries(vectors, word_list)
    unique_rows = dict.fromkeys(row for row in rows.values() if row is not None)
    return ResolvedWordList(list(unique_rows), [word for word, row in rows.items() if row is None])


def resolve_entries(vectors: Vectors, word_list: str | Sequence[str]) -> dict[str, int | None]:
    """Map each entry of `word_list`, as typed, to its row or None.

    Entries are separated by commas or newlines, or by spaces if there are neither. So New York in a
    list is one entry. In Chinese, a space always separates. A line such as `Elizabeth = Lizzy`,
    from a corpus's word list, is two entries. A word that contains a comma is not split if it is
    alone on a line or in double quotes. A sequence of entries, such as a saved selection, is not
    split again.
    """
    entries = list(_split_entries(vectors, word_list)) if isinstance(word_list, str) else word_list
    if len(entries) > MAX_LIST_LENGTH:
        raise ExplorerError(
            "A list can have {max_words:,} words at most.", max_words=MAX_LIST_LENGTH
        )
    if isinstance(word_list, str):
        entries = list(_split_at_spaces(vectors, [*_split_at_alias_marks(vectors, entries)]))
    return {entry: vectors.lookup.find_row_ignoring_case(entry) for entry in entries}


def list_rare_words(vectors: Vectors, rows: Iterable[int]) -> list[str]:
    """Return the words of `rows` that are too rare to have reliable vectors."""
    return [vectors.words[row] for row in dict.fromkeys(rows) if not vectors.is_reliable[row]]


def _split_at_spaces(vectors: Vectors, entries: Sequence[str]) -> Iterator[str]:
    def has_vector(word: str) -> bool:
        return vectors.lookup.find_row_ignoring_case(word) is not None

    for entry in entries:
        is_space_separated = len(entries) == 1 or is_unspaced(entry)
        is_single_entry = (
            has_vector(entry) or not is_space_separated or not any(map(has_vector, entry.split()))
        )
        yield from [entry] if is_single_entry else entry.split()


def _split_entries(vectors: Vectors, word_list: str) -> Iterator[str]:
    row_by_word = vectors.lookup.row_by_word
    for line in word_list.splitlines():
        if line.strip() in row_by_word:
            yield line
            continue
        for index, piece in enumerate(_QUOTED.split(strip_numbering(line))):
            yield from (
                [piece] if index % 2 and piece in row_by_word else _ENTRY_SEPARATOR.split(piece)
            )


def _split_at_alias_marks(vectors: Vectors, entries: Sequence[str]) -> Iterator[str]:
    for entry in filter(None, map(str.strip, entries)):
        if entry in vectors.lookup.row_by_word or not _ALIAS_MARK.search(entry):
            yield entry
        else:
            yield from (
                part.strip() for part in _ALIAS_MARK.split(entry) if any(map(str.isalnum, part))
            )


class Answers(NamedTuple):
    """A query's ranking without its input words, as is conventional, and with them."""

    ranking: Ranking
    ranking_with_inputs: Ranking

    def get_ranking(self, include_inputs: bool) -> Ranking:
        return self.ranking_with_inputs if include_inputs else self.ranking

    @property
    def nearest_input(self) -> tuple[str, float] | None:
        """The input word that outranks every answer, with its score, if there is one."""
        best = self.ranking_with_inputs[:1]
        return best[0] if best != self.ranking[:1] else None


def rank_answers(
    vectors: Vectors,
    scores: NDArray[np.float32],
    input_rows: Sequence[int],
    top: int,
    candidate_rows: Sequence[int] | None,
) -> Answers:
    """Return the `top` words by `scores`, without and with `input_rows`."""
    if top < 1:
        raise ExplorerError("The number of neighbours (top) must be 1 or more, not {top}.", top=top)
    return Answers(
        vectors.rank_words(scores, top, input_rows, candidate_rows),
        vectors.rank_words(scores, top, (), candidate_rows),
    )


def answer_query(
    vectors: Vectors,
    terms: Sequence[Term],
    top: int = 10,
    candidate_rows: Sequence[int] | None = None,
    is_additive: bool = True,
) -> Answers:
    """Return the `top` answers to `terms` by 3CosAdd if `is_additive`, and otherwise by 3CosMul."""
    scores = (_compute_cosadd if is_additive else _compute_cosmul)(vectors, terms)
    rows = [vectors.lookup.require_row(word) for _, word in terms if word in vectors]
    return rank_answers(vectors, scores, rows, top, candidate_rows)


def _compute_cosadd(vectors: Vectors, terms: Sequence[Term]) -> NDArray[np.float32]:
    direction = vectors.compute_direction(terms)
    if len(terms) > 1 and not direction.any():
        raise ExplorerError("Those words cancel out, so the query vector is zero; change one.")
    return vectors.unit_matrix @ direction


def _compute_cosmul(vectors: Vectors, terms: Sequence[Term]) -> NDArray[np.float32]:
    """Multiply the cosines, so that no large one can dominate (Levy and Goldberg 2014)."""
    added, subtracted = np.ones((2, len(vectors)))
    for sign, word in terms:
        product = added if sign > 0 else subtracted
        product *= (1 + vectors.unit_matrix @ vectors.compute_direction([Term(1, word)])) / 2
    return (added / (subtracted + _COSMUL_EPSILON)).astype(np.float32)


def is_analogy(vectors: Vectors, terms: Sequence[Term]) -> bool:
    """Return whether `terms` are b - a + c, in any order, and all are in the vocabulary."""
    return sorted(sign for sign, _ in terms) == [-1, 1, 1] and all(w in vectors for _, w in terms)


def list_analogy_relations(terms: Sequence[Term]) -> list[tuple[str, str, str]]:
    """Return (a, b, c) for both readings of the analogy `terms` as "a is to b as c is to ?"."""
    (_, subtracted), (_, first), (_, second) = sorted(terms, key=lambda term: term.sign)
    return [(subtracted, first, second), (subtracted, second, first)]


def get_analogy_arrows(vectors: Vectors, expression: str) -> list[tuple[int, int]]:
    """Return, for `king - man + woman`, the row pairs (man, king) and (woman, answer).

    The answer is the nearest word, unless `expression` gives it: `king - man + woman = queen`.
    """
    expression, _, given_answer = expression.partition(" = ")
    terms = vectors.parse_terms(expression)
    added, subtracted = (
        [vectors.lookup.require_row(w) for s, w in terms if s == sign] for sign in (1, -1)
    )
    answers = (
        [term.word for term in vectors.parse_terms(given_answer)] if given_answer.strip() else []
    )
    answers = answers or [word for word, _ in vectors.most_similar(expression, 1)]
    if len(added) != 2 or len(subtracted) != 1 or not answers:
        raise ExplorerError("An analogy has three words, as in b - a + c.")
    return [(subtracted[0], added[0]), (added[1], vectors.lookup.require_row(answers[0]))]


def rank_by_centroid_similarity(vectors: Vectors, rows: Sequence[int]) -> Ranking:
    """Rank `rows` by ascending cosine with their centroid. The first is the odd one out."""
    unit = vectors.unit_matrix[list(rows)]
    cosines = unit @ normalize_rows(unit.mean(0, keepdims=True))[0]
    return [(vectors.words[rows[i]], float(cosines[i])) for i in np.argsort(cosines, kind="stable")]


def compute_cosine_matrix(vectors: Vectors, rows: Sequence[int]) -> NDArray[np.float32]:
    unit = vectors.unit_matrix[list(rows)]
    return unit @ unit.T


class CosineBaseline(NamedTuple):
    """The mean and the 95th percentile of the cosines of random word pairs."""

    mean: float
    percentile_95: float


def compute_cosine_baseline(vectors: Vectors) -> CosineBaseline | None:
    if len(vectors) < 2:
        return None
    rng = np.random.default_rng(0)
    first = rng.integers(len(vectors), size=_RANDOM_PAIR_COUNT)
    second = (first + rng.integers(1, len(vectors), _RANDOM_PAIR_COUNT)) % len(vectors)
    cosines = np.einsum("ij,ij->i", vectors.unit_matrix[first], vectors.unit_matrix[second])
    return CosineBaseline(float(cosines.mean()), float(np.quantile(cosines, 0.95)))


def find_watched_neighbours(vectors: Vectors, word: str) -> list[str]:
    """Return the nearest neighbours of a watched `word`, or [] if it has no vector.

    Training may be updating the weights, so nothing is cached. einsum uses one thread, whereas BLAS
    would compete with the trainer's threads.
    """
    if (row := vectors.lookup.find_row_ignoring_case(word)) is None:
        return []
    matrix = vectors.matrix[:_MAX_WATCH_CANDIDATES]
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix)) + np.float32(1e-20)
    vector = vectors.matrix[row] / (np.linalg.norm(vectors.matrix[row]) + 1e-20)
    cosines = np.nan_to_num(np.einsum("ij,j->i", matrix, vector) / norms)
    return [
        neighbour for neighbour, _ in vectors.rank_words(cosines, _WATCHED_NEIGHBOUR_COUNT, [row])
    ]
