"""Clusters of a word's occurrences, on texts in which each occurrence's sense is known."""

import random

import numpy as np
import pytest
from sklearn.cluster import KMeans as ReferenceKMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from tests.helpers import build_corpus
from w2v_core import ExplorerError, Vectors
from w2v_core.analysis import usage_clusters
from w2v_core.analysis.usage_clusters import (
    KMeans,
    build_context_weights,
    build_groupers,
    compute_usages,
    count_clusters_by_group,
)

TOPICS = {
    "river": ["river", "shore", "fish", "boat", "reeds", "mud"],
    "money": ["money", "loan", "credit", "cash", "deposit", "cheque"],
}


def build_table(row_count=120):
    """Return a CSV in which bank is a river's in the first two thirds of the years."""
    rng, lines = random.Random(0), ["year,topic,coin,text"]
    for index in range(row_count):
        topic = "river" if index < 2 * row_count // 3 else "money"
        context = rng.choices(TOPICS[topic], k=8)
        text = " ".join([*context[:4], "the bank", *context[4:]])
        lines.append(f"{1800 + index},{topic},{rng.choice(['heads', 'tails'])},{text}.")
    return "\n".join(lines)


@pytest.fixture(scope="module")
def corpus():
    return build_corpus("banks.csv", build_table(), column="text")


@pytest.fixture(scope="module")
def vectors():
    """Vectors as if imported: in another order, with an extra word, and without "the"."""
    words = ["unrelated", *TOPICS["money"], *TOPICS["river"], "bank"]
    sides = np.array([0, *[1] * 6, *[-1] * 6, -0.5])
    return Vectors(words, np.c_[sides, np.random.default_rng(0).normal(0, 0.3, (len(words), 2))])


@pytest.fixture(scope="module")
def usages(corpus, vectors):
    return compute_usages(corpus, vectors, "Bank")


def test_context_weights_match_worked_example():
    table = "text\nfar far.\nOne two bank rare bank. Two one.\nfar far."
    corpus = build_corpus("a.csv", table, min_count=2, column="text")
    first_bank = np.flatnonzero(corpus.ids == corpus.vocabulary.get_id("bank"))[:1]
    (weights,) = build_context_weights(corpus, first_bank).toarray()
    expected = {"two": 1 + 0.5 / 3, "one": 1 / 2 + 0.5 / 4, "bank": 0, "far": 0}
    assert dict(zip(corpus.vocabulary.words, weights, strict=True)) == pytest.approx(expected)


def test_clusters_recover_senses_with_names_and_quotations(corpus, usages):
    assert [cluster.size for cluster in usages.clusters] == [80, 40]
    np.testing.assert_array_equal(usages.labels, corpus.find_sentences(usages.positions) >= 80)
    for cluster, topic_words in zip(usages.clusters, TOPICS.values(), strict=True):
        assert len(cluster.context_words) == 4
        assert set(cluster.context_words) < set(topic_words)
        for quotation in cluster.quotations:
            assert set(quotation.text.rstrip(".").split()) <= {*topic_words, "the", "bank"}


def test_word_vector_lies_on_side_of_nearer_cluster(usages):
    assert usages.clusters[0].cosine > 0 > usages.clusters[1].cosine
    river, money = (usages.points[usages.labels == label].mean(0) for label in (0, 1))
    assert np.linalg.norm(usages.word_point - river) < np.linalg.norm(usages.word_point - money)


def test_points_match_sklearn_pca(corpus, vectors, usages):
    weighted = usage_clusters._compute_weighted_vectors(corpus, vectors)
    contexts = normalize(build_context_weights(corpus, usages.positions) @ weighted)
    np.testing.assert_allclose(abs(usages.points), abs(PCA(2).fit_transform(contexts)), atol=1e-4)


def test_kmeans_matches_sklearn():
    rng = np.random.default_rng(0)
    points = (rng.normal(size=(3, 10)).repeat(40, 0) + rng.normal(0, 0.4, (120, 10))).astype("f4")
    expected = ReferenceKMeans(3, n_init=5, random_state=0).fit_predict(normalize(points))
    assert adjusted_rand_score(KMeans(points, 3).assign_clusters(points)[0], expected) == 1


def test_occurrences_beyond_fitted_sample_are_assigned(corpus, vectors, usages, monkeypatch):
    for name, limit in {"_MAX_FITTED": 30, "_MAX_PLOTTED": 10, "_BATCH_SIZE": 50}.items():
        monkeypatch.setattr(usage_clusters, name, limit)
    sampled = compute_usages(corpus, vectors, "bank")
    np.testing.assert_array_equal(sampled.labels, usages.labels)
    assert len(sampled.points) == len(sampled.quotations) == 10


def test_shares_follow_only_related_labels(corpus, usages):
    groupers = build_groupers(corpus)
    counts = {name: count_clusters_by_group(corpus, usages, g) for name, g in groupers.items()}
    assert next(iter(counts)) == "year"
    assert [*counts["year"].values()] == [*[[15, 0]] * 5, [5, 10], *[[0, 15]] * 2]
    assert counts["topic"] == {"river": [80, 0], "money": [0, 40]}
    for first, second in counts["coin"].values():
        assert first / (first + second) == pytest.approx(2 / 3, abs=0.12)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("sentence_length", [12, 1_000])
def test_each_quotation_highlights_its_own_occurrence(seed, sentence_length):
    rng = random.Random(seed)
    tokens = [
        word for index in range(500) for word in (rng.choice(["bank", *"abcde"]), f"n{index}")
    ]
    text = " ".join(w + ".\n\n" * (i % sentence_length == 0) for i, w in enumerate(tokens, 1))
    corpus = build_corpus("a.txt", text, min_count=1, as_is=True)
    words = corpus.vocabulary.words
    vectors = Vectors(words, np.random.default_rng(seed).normal(size=(len(words), 4)))
    usages = compute_usages(corpus, vectors, "bank", 3)
    assert sum(cluster.size for cluster in usages.clusters) == tokens.count("bank")
    for position, quotation in zip(usages.positions, usages.quotations, strict=True):
        ((start, _, _),) = quotation.highlights
        assert quotation.text[start:].replace(".", "").split()[:2] == tokens[position:][:2]


@pytest.mark.parametrize("text", ["bank", "the river bank"])
def test_identical_contexts_give_one_unnamed_cluster(text, vectors):
    corpus = build_corpus("a.csv", "text\n" + f"{text}\n" * 9, column="text")
    (cluster,) = compute_usages(corpus, vectors, "bank", 3).clusters
    assert (cluster.size, cluster.context_words, len(cluster.quotations)) == (9, [], 1)


@pytest.mark.parametrize(
    ("word", "cluster_count", "message"),
    [("zzz", 2, "never seen"), ("the", 2, "not in the vocabulary"), ("bank", 9, "from 1 to 8")],
)
def test_invalid_query_raises_error(corpus, vectors, word, cluster_count, message):
    with pytest.raises(ExplorerError, match=message):
        compute_usages(corpus, vectors, word, cluster_count)


def test_usages_command_prints_every_occurrence_by_cluster(run, tmp_path):
    (tmp_path / "banks.csv").write_text(build_table())
    options = ["--column", "text", "--dim", "2", "--epochs", "20", "--threads", "1"]
    status, output, errors = run("usages", "banks.csv", "--word", "bank", *options)
    assert status == 0, errors
    clusters, sources, sentences = zip(
        *(line.split("\t") for line in output.splitlines()), strict=True
    )
    assert clusters == ("1",) * 80 + ("2",) * 40
    assert (sources[0], sentences[0]) == (
        "banks.csv, row 1",
        build_table().split("\n")[1].split(",")[-1],
    )
    assert "Cluster 2 has 40 of 120 occurrences" in errors


def test_usages_command_rejects_too_few_occurrences(run, tmp_path):
    (tmp_path / "a.txt").write_text("The bank is by the other bank.")
    status, output, errors = run("usages", "a.txt", "--word", "bank", "--clusters", "3")
    assert (bool(status), output) == (True, "")
    assert '3 clusters need as many occurrences, and "bank" has 2' in errors
