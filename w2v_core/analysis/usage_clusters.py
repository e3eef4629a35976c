"""Clusters of one word's occurrences, by their contexts, after Schütze (1998).

An occurrence's context vector is a weighted mean of the vectors of the words around it. k-means
splits any word, so a cluster is a group of usages, and need not be a sense. N is a number of
occurrences, and V the size of the corpus's vocabulary.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from w2v_core.analysis.evidence.groups import MAX_PERIODS, Grouper, rank_labels
from w2v_core.analysis.evidence.quotations import Quotation, Quoter
from w2v_core.analysis.maps.geometry import Points, compute_principal_axes
from w2v_core.common.errors import ExplorerError
from w2v_core.common.progress import OnProgress, ignore_progress, iter_with_progress
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.duplicates import MAX_SENTENCE_LENGTH
from w2v_core.corpus.tokenization.stop_words import mark_content_words
from w2v_core.embeddings.lookup import WordLookup
from w2v_core.embeddings.vectors import Vectors, normalize_rows

Indices = NDArray[np.intp]

MAX_CLUSTERS = 8
MIN_OCCURRENCES = 50  # for clusters that are worth reading
_WINDOW = 20  # tokens on each side; docs/benchmarks.md has the measurements
_OFFSETS = np.r_[-_WINDOW:0, 1 : _WINDOW + 1]
_OTHER_SENTENCE_WEIGHT = 0.5
_SMOOTHING = 1e-2  # a word's weight is a / (a + frequency)
_MIN_NAMING_WEIGHT = 1 / 5  # a name comes from at most 5 tokens away
_NAME_LENGTH, _QUOTATION_COUNT = 4, 2
_MAX_FITTED, _MAX_PLOTTED, _BATCH_SIZE = 2_000, 200, 20_000  # occurrences
_QUOTATION_MARGIN = 60  # characters on each side
_EXAMPLE_WORDS = ("duties", "interest", "bank", "party", "right", "会", "道")  # polysemous


class UsageCluster(NamedTuple):
    context_words: list[str]  # those that are more frequent here than in the other clusters
    size: int
    cosine: float  # between its mean context vector and the word's own vector
    quotations: list[Quotation]  # of the occurrences nearest to its centroid


@dataclass(frozen=True, eq=False)
class Usages:
    word: str
    positions: Indices  # [N] of every occurrence, in random order
    labels: Indices  # [N] each occurrence's index in `clusters`
    clusters: list[UsageCluster]  # largest first
    quotations: list[Quotation]  # of the first `_MAX_PLOTTED` occurrences
    points: Points  # their context vectors, on the first two principal components
    word_point: Points  # the word's own vector, on the same components


def choose_example_word(corpus: Corpus, vectors: Vectors, default: str) -> str:
    """Return a polysemous word that is frequent in `corpus` and has a vector, or `default`."""
    words = (w for w in _EXAMPLE_WORDS if corpus.vocabulary.get_count(w) >= MIN_OCCURRENCES)
    return next((word for word in words if word in vectors), default)


def require_word_id(corpus: Corpus, word: str, cluster_count: int) -> int:
    """Return the id of `word`, or raise if it cannot be split into `cluster_count` clusters."""
    if not 1 <= cluster_count <= MAX_CLUSTERS:
        raise ExplorerError(
            "The number of clusters must be from 1 to {max_clusters}, not {cluster_count}.",
            max_clusters=MAX_CLUSTERS,
            cluster_count=cluster_count,
        )
    vocabulary = corpus.vocabulary
    word_id = WordLookup(vocabulary.words, vocabulary, corpus.config).require_row(word)
    if (count := int(vocabulary.counts[word_id])) < cluster_count:
        raise ExplorerError(
            '{cluster_count} clusters need as many occurrences, and "{word}" has {count}.',
            cluster_count=cluster_count,
            word=vocabulary.words[word_id],
            count=count,
        )
    return word_id


def compute_usages(
    corpus: Corpus,
    vectors: Vectors,
    word: str,
    cluster_count: int = 2,
    on_progress: OnProgress = ignore_progress,
) -> Usages:
    """Cluster every occurrence of `word` in `corpus`. `vectors` may come from another text.

    The centroids are fitted to a random sample. Identical contexts can give fewer clusters than
    `cluster_count`.
    """
    word_id = require_word_id(corpus, word, cluster_count)
    vectors.lookup.require_row(word := corpus.vocabulary.words[word_id])
    word_vectors = _compute_weighted_vectors(corpus, vectors)
    positions = np.random.default_rng(0).permutation(np.flatnonzero(corpus.ids == word_id))

    weights = build_context_weights(corpus, positions[:_MAX_FITTED])  # [N, V]
    contexts = normalize_rows(weights @ word_vectors)  # [N, D]
    kmeans = KMeans(contexts, cluster_count)
    batches = np.split(positions, range(_BATCH_SIZE, len(positions), _BATCH_SIZE))
    labels = np.concatenate(
        [
            kmeans.assign_clusters(build_context_weights(corpus, batch) @ word_vectors)[0]
            for batch in iter_with_progress(batches, on_progress)
        ]
    )
    sizes = np.bincount(labels)
    order = np.argsort(-sizes, kind="stable")
    labels, distances = np.argsort(order)[labels], kmeans.assign_clusters(contexts)[1]

    quoter, own_vector = Quoter(corpus), normalize_rows(word_vectors[[word_id]])[0]
    is_content_word = np.array(mark_content_words(corpus.vocabulary.words))
    clusters = []
    for label, size in enumerate(sizes[order[: np.count_nonzero(sizes)]].tolist()):
        is_member = labels[: len(contexts)] == label
        members = np.flatnonzero(is_member)
        nearest = members[np.argsort(distances[members], kind="stable")[: 10 * _QUOTATION_COUNT]]
        distinct = {q.text: q for q in _quote_occurrences(corpus, quoter, positions[nearest])}
        typical_ids = _find_typical_words(weights, is_member, is_content_word)
        clusters.append(
            UsageCluster(
                [corpus.vocabulary.words[index] for index in typical_ids],
                size,
                float(normalize_rows(contexts[members].sum(0)[None])[0] @ own_vector),
                [*distinct.values()][:_QUOTATION_COUNT],
            )
        )
    axes, mean = compute_principal_axes(contexts, 2), contexts.mean(0)
    return Usages(
        word,
        positions,
        labels,
        clusters,
        _quote_occurrences(corpus, quoter, positions[:_MAX_PLOTTED]),
        (contexts[:_MAX_PLOTTED] - mean) @ axes,
        (own_vector - mean) @ axes,
    )


class KMeans:
    """k-means on the directions in which vectors differ from their mean direction."""

    def __init__(self, vectors: Points, cluster_count: int) -> None:
        from scipy.cluster.vq import kmeans  # slow to import

        self._mean = normalize_rows(vectors).mean(0)
        self._centroids = kmeans(self._compute_directions(vectors), cluster_count, rng=0)[0]

    def assign_clusters(self, vectors: Points) -> tuple[Indices, Points]:
        """Return the index of the nearest centroid to each of `vectors`, and its distance."""
        from scipy.cluster.vq import vq

        return vq(self._compute_directions(vectors), self._centroids)

    def _compute_directions(self, vectors: Points) -> Points:
        return normalize_rows(normalize_rows(vectors) - self._mean)


def build_context_weights(corpus: Corpus, positions: Indices) -> csr_array:
    """Return [N, V] the weight of each word in the context of each of `positions`.

    A token's weight is 1 / distance. It is lower in another sentence, and zero in another document,
    for a pruned word, and for the word at that position itself.
    """
    neighbours = positions[:, None] + _OFFSETS  # [N, 2 * _WINDOW]

    def is_in_same_span(bounds: NDArray[np.int64]) -> NDArray[np.bool_]:
        ends = np.searchsorted(bounds, positions, side="right")[:, None]
        return (bounds[ends - 1] <= neighbours) & (neighbours < bounds[ends])

    document_bounds = corpus.bounds[corpus.documents.bounds if corpus.documents else [0, -1]]
    ids, vocabulary_size = corpus.ids.take(neighbours, mode="clip"), len(corpus.vocabulary)
    weights = np.where(is_in_same_span(corpus.bounds), 1, _OTHER_SENTENCE_WEIGHT) / abs(_OFFSETS)
    is_used = (
        is_in_same_span(document_bounds)
        & (ids < vocabulary_size)
        & (ids != corpus.ids[positions, None])
    )
    cells = is_used.nonzero()[0], ids[is_used]
    return csr_array((weights[is_used], cells), (len(positions), vocabulary_size), np.float32)


def _compute_weighted_vectors(corpus: Corpus, vectors: Vectors) -> Points:
    """Return [V, D] whitened word vectors, scaled down for frequent words, and zero if missing.

    Without whitening, the few directions that dominate the whole text would split every word.
    """
    rows = np.array([vectors.lookup.find_row(word) for word in corpus.vocabulary.words], float)
    has_vector = ~np.isnan(rows)
    unit = normalize_rows(vectors.matrix[np.nan_to_num(rows).astype(np.intp)])
    frequencies = corpus.vocabulary.counts / corpus.tokens
    weights = (has_vector * _SMOOTHING / (_SMOOTHING + frequencies)).astype(np.float32)
    probabilities = (weights * frequencies / (weights @ frequencies)).astype(np.float32)
    centred = unit - probabilities @ unit
    variances, axes = np.linalg.eigh(centred.T * probabilities @ centred)
    min_variance = 0.01 * variances.mean() + 1e-12  # so that rounding errors are not amplified
    whitening = (axes / np.sqrt(variances.clip(min_variance))).astype(np.float32)
    return centred @ whitening * weights[:, None]


def _find_typical_words(
    weights: csr_array, is_member: NDArray[np.bool_], is_content_word: NDArray[np.bool_]
) -> Indices:
    """Return the ids of the content words that most exceed their expected count in a cluster."""
    is_near = (weights >= _MIN_NAMING_WEIGHT).astype(np.int32)  # [N, V]
    observed, expected = is_member @ is_near, is_near.sum(0) * is_member.mean()
    scores = (observed - expected) / np.sqrt(expected + 1) * is_content_word * (observed > 1)
    best = np.argsort(-scores, kind="stable")[:_NAME_LENGTH]
    return best[scores[best] > 0]


def _quote_occurrences(corpus: Corpus, quoter: Quoter, positions: Indices) -> list[Quotation]:
    """Return a short quotation for each of `positions`, with only that occurrence highlighted."""
    quotations = []
    for position, sentence in zip(positions, corpus.find_sentences(positions), strict=True):
        word_id, (start, end) = corpus.ids[position], corpus.bounds[sentence : sentence + 2]
        quotation = quoter.quote_sentence(position, [corpus.vocabulary.words[word_id]])
        text, highlights = quotation.text, quotation.highlights
        # The quotation of a very long sentence is a snippet, cut at one end or at both.
        if position - start < MAX_SENTENCE_LENGTH and not text.startswith("… "):
            highlights = highlights[np.count_nonzero(corpus.ids[start:position] == word_id) :]
        elif end - position < MAX_SENTENCE_LENGTH and not text.endswith(" …"):
            highlights = highlights[-np.count_nonzero(corpus.ids[position:end] == word_id) :]
        else:
            highlights = tuple(sorted(highlights, key=lambda h: abs(h.start - len(text) / 2)))
        quotations.append(
            quotation._replace(highlights=highlights[:1]).truncate_text(_QUOTATION_MARGIN)
        )
    return quotations


def build_groupers(corpus: Corpus) -> dict[str, Grouper]:
    """Return a grouper for each label of the documents, if any, with ordered labels first."""
    has_labels = corpus.documents and corpus.documents.merged_labels
    groupers = [Grouper(corpus, label) for label in rank_labels(corpus)] if has_labels else []
    return {g.name: g for g in sorted(groupers, key=lambda grouper: not grouper.has_order)}


def count_clusters_by_group(
    corpus: Corpus, usages: Usages, grouper: Grouper
) -> dict[str, list[int]]:
    """Return each cluster's occurrence count in each period, or in each of the largest groups."""
    assert corpus.documents, "a grouper requires documents"
    grouping = (
        grouper.group_by_periods(grouper.compute_period_starts(MAX_PERIODS))
        if grouper.has_order and not grouper.is_ambiguous
        else grouper.group_by_values([*grouper.sizes][:MAX_PERIODS])
    )
    document_starts = corpus.bounds[corpus.documents.bounds]
    groups = grouping.document_groups[document_starts.searchsorted(usages.positions, "right") - 1]
    return {
        name: np.bincount(usages.labels[groups == group], minlength=len(usages.clusters)).tolist()
        for group, name in enumerate(grouping.names)
    }
