"""Metrics of a word's ten nearest neighbours: overlap between runs, and topic coherence."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from w2v_core import Corpus, ExplorerError, Vectors
from w2v_core.embeddings.nearest import find_exact_neighbours

_QUERY_ROWS = slice(100, 1_100)  # frequency ranks: after the function words, but not rare


def find_neighbour_rows(vectors: Vectors, max_words: int) -> NDArray[np.int32]:
    return find_exact_neighbours(vectors.unit_matrix[:max_words], 11)[0][:, 1:]


def compute_neighbour_overlap(
    first: Vectors, second: Vectors, max_words: int = 2_000
) -> NDArray[np.float64]:
    """Return each word's top-10 neighbour overlap, among the `max_words` most frequent words."""
    return (
        (
            find_neighbour_rows(first, max_words)[:, :, None]
            == find_neighbour_rows(second, max_words)[:, None]
        )
        .any(2)
        .mean(1)
    )


def compute_cross_corpus_overlap(first: Vectors, second: Vectors) -> float:
    """Return the mean neighbour overlap of runs on two corpora, over their shared vocabulary."""
    shared_words = [word for word in first.words if word in second.lookup.row_by_word][:2_000]
    aligned_vectors = (
        Vectors(shared_words, [vectors[word] for word in shared_words])
        for vectors in (first, second)
    )
    return float(compute_neighbour_overlap(*aligned_vectors).mean())


def build_incidence_matrix(words: list[str], paragraphs: list[str]) -> NDArray[np.float32]:
    """Return a [paragraphs, words] matrix that is 1 where the paragraph contains the word."""
    rows = {word: row for row, word in enumerate(words)}
    incidence = np.zeros((len(paragraphs), len(words)), np.float32)
    for incidence_row, paragraph in zip(incidence, paragraphs, strict=True):
        with suppress(ExplorerError):  # the paragraph has no tokens
            paragraph_words = Corpus.from_text(paragraph).vocabulary.all_words
            incidence_row[[rows[word] for word in paragraph_words if word in rows]] = 1
    return incidence


def compute_coherence(vectors: Vectors, incidence: NDArray[np.float32]) -> tuple[float, float]:
    """Return the mean normalised PMI of a word and a neighbour, by paragraph co-occurrence.

    A pair that never co-occurs counts as -1 in the first value, and as 0 in the second.
    """
    neighbour_rows, marginal = (
        find_neighbour_rows(vectors, len(vectors))[_QUERY_ROWS],
        incidence.mean(0),
    )
    joint = np.take_along_axis(incidence[:, _QUERY_ROWS].T @ incidence, neighbour_rows, 1) / len(
        incidence
    )
    with np.errstate(all="ignore"):
        npmi = np.log(joint / marginal[_QUERY_ROWS, None] / marginal[neighbour_rows]) / -np.log(
            joint
        )
    return np.where(joint, npmi, -1).mean(), np.where(joint, npmi, 0).mean()


def compute_excess_cooccurrence(vectors: Vectors, incidence: NDArray[np.float32]) -> float:
    """Return the fraction of a word's paragraphs that contain a neighbour, minus its expectation.

    The expectation is computed from paragraph lengths. Unlike NPMI, this metric does not reward an
    untrained model, whose neighbours are merely frequent.
    """
    lengths, paragraph_counts = incidence.sum(1, keepdims=True), incidence.sum(0)
    expected = 1 - (1 - paragraph_counts / lengths.sum()) ** lengths
    expected *= paragraph_counts / expected.sum(0).clip(1e-9)
    neighbour_rows = find_neighbour_rows(vectors, len(vectors))[_QUERY_ROWS]
    excess = np.take_along_axis(
        incidence[:, _QUERY_ROWS].T @ (incidence - expected), neighbour_rows, 1
    )
    return float((excess / paragraph_counts[_QUERY_ROWS, None].clip(1)).mean())
