"""The neighbour score, which needs no evaluation set, and run comparisons based on it."""

import json
import math
import random
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from w2v_core import Corpus, TrainConfig, train
from w2v_core.analysis.evaluation import (
    NeighbourScore,
    select_common_tokens,
)
from w2v_core.analysis.evaluation.neighbour_score import compare_with_best, compute_neighbour_score
from w2v_core.word2vec.validation import split_validation


@pytest.fixture(scope="module")
def synthetic_corpus():
    """Build a corpus where a word's kind sets its position, and its topic the text section."""
    rng, lines = random.Random(0), []
    for _ in range(150):
        topic = rng.choice("abcdefghijkl")
        for _ in range(20):
            # Twelve slots, so that hardly any sentence is a duplicate.
            lines.append(" ".join(f"{k}{topic}{rng.choice('xyz')} by{k}" for k in "mnop" * 3))
    return Corpus.from_text(".\n".join(lines))


def build_clustered_vectors(corpus, letter_index, seed=0):
    """Return vectors clustered by the letter at `letter_index`: 0 for kind, 1 for topic."""
    noise = np.random.default_rng(seed).normal(0, 0.05, (len(corpus.vocabulary), 26))
    positions = [ord(word[letter_index]) - ord("a") for word in corpus.vocabulary.words]
    return (np.eye(26)[positions] + noise).astype(np.float32)


def test_kind_and_topic_scores_detect_synthetic_structure(synthetic_corpus):
    by_kind, by_topic = (
        compute_neighbour_score(
            synthetic_corpus, 0.05, build_clustered_vectors(synthetic_corpus, letter_index)
        )
        for letter_index in (0, 1)
    )
    assert (
        by_kind.estimate_difference(by_topic).sign,
        by_kind.estimate_difference(by_topic, "topic").sign,
    ) == (1, -1)
    for measure, best, worst in ("kind", 1, 0), ("topic", 0, 1):
        differences = compare_with_best([by_topic, by_kind], measure)
        assert [(index, e.sign) for index, e in differences.items()] == [(best, 0), (worst, 1)]
    assert by_topic.estimate_mean("topic").sign == by_kind.estimate_mean().sign == 1


def test_random_embeddings_rarely_differ_significantly(synthetic_corpus):
    shape = len(synthetic_corpus.vocabulary), 20
    noises = (
        np.random.default_rng(seed).normal(size=shape).astype(np.float32) for seed in range(8)
    )
    scores = [compute_neighbour_score(synthetic_corpus, 0.01, noise) for noise in noises]
    assert sum(bool(a.estimate_difference(b).sign) for a, b in combinations(scores, 2)) <= 2


def test_kind_score_matches_naive_implementation(world, model):
    training_spans, validation_spans = split_validation(world, model.config.holdout)
    counts, context_counts, total_counts = (
        world.vocabulary.all_counts,
        defaultdict(Counter),
        defaultdict(Counter),
    )

    def iterate_pairs(spans):
        for first, length in zip(spans.starts, spans.lengths, strict=True):
            for position in range(first, first + length):
                for side in (-1, 1):
                    other = (
                        world.ids[position + side]
                        if first <= position + side < first + length
                        else "end"
                    )
                    yield position, side, "rare" if other != "end" and counts[other] < 5 else other

    for position, side, other in iterate_pairs(training_spans):
        context_counts[world.ids[position], side][other] += 1
        total_counts[side][other] += 1
    score, bits = compute_neighbour_score(world, model.config.holdout, model.matrix), Counter()
    for position, side, other in iterate_pairs(validation_spans):
        if position in score.positions:
            neighbours = model.vectors.find_neighbours(world.ids[position])
            neighbour_contexts = [
                context_counts[model.vocabulary.get_id(word), side] for word, _ in neighbours
            ]
            prediction = np.mean(
                [counter[other] / counter.total() for counter in neighbour_contexts]
            )
            baseline = total_counts[side][other] / total_counts[side].total()
            bits[position] += math.log2((0.25 * prediction + 0.75 * baseline) / baseline) / 2
    assert score.token_scores["kind"] == pytest.approx(
        [bits[position] for position in score.positions]
    )


def test_score_comparison_uses_common_tokens(synthetic_corpus):
    pruned_corpus = synthetic_corpus.reprune_vocabulary(
        replace(synthetic_corpus.config, max_words=100)
    )
    scores = [
        compute_neighbour_score(text, 0.05, build_clustered_vectors(text, 0))
        for text in (synthetic_corpus, pruned_corpus)
    ]
    first, second = select_common_tokens(scores)
    assert first.positions.tolist() == second.positions.tolist()
    assert len(first.positions) < len(scores[0].positions)


def test_zero_holdout_has_no_score_and_persists_in_fine_tuning(world):
    full_model = train(world, TrainConfig(architecture="counts", holdout=0))
    assert compute_neighbour_score(world, 0, full_model.matrix) is None
    assert train(world, TrainConfig(epochs=1), start=full_model).config.holdout == 0


@pytest.mark.parametrize("model_flag", ["--aim=classic", "--architecture=counts"])
def test_train_command_reports_score(run, model_flag):
    summary = json.loads(run("train", "sample:world", "--out=m.w2v", "--json", model_flag)[1])
    assert summary["score"] > 5 * summary["score_error"] > 0
    # no topics in this corpus
    assert abs(summary["topic_score"]) < 4 * summary["topic_score_error"]


def test_sweep_reports_score_without_evaluation_set(run):
    lines = run("sweep", "sample:world", "--aim=classic", "--vary=dim=2,20", "--out=d")[1]
    rows = [dict(cell.split("=", 1) for cell in line.split("\t")) for line in lines.splitlines()]
    assert float(rows[1]["score"]) - float(rows[0]["score"]) > float(rows[0]["score_error"])


def test_best_of_many_equal_runs_is_rarely_significant():
    rng, keys = np.random.default_rng(0), np.stack([np.arange(400) // 4, np.arange(400) % 97])
    alarm_count = 0
    for _ in range(100):
        scores = [
            NeighbourScore(np.arange(400), keys, {"kind": rng.normal(size=400)}) for _ in range(20)
        ]
        alarm_count += any(e.sign for e in compare_with_best(scores, "kind").values())
    assert alarm_count <= 2
