"""Both engines' random draws against the reference distributions."""

from collections import Counter

import numpy as np
import pytest
import torch

from tests.helpers import build_target_examples
from w2v_core.training.engines.numba import sampling
from w2v_core.training.engines.numba.simd import LANES
from w2v_core.training.engines.torch import batches
from w2v_core.word2vec.architectures import Cbow
from w2v_core.word2vec.noise import build_alias_table, compute_log_uniform_probabilities
from w2v_core.word2vec.output_layers import NegativeSampling
from w2v_core.word2vec.windows import build_windows


def sample_windows(engine, ids, lengths, keep_probabilities, window):
    """Return (center, context words) for each window that `engine` builds."""
    ids, lengths, keep_probabilities = (
        np.int32(ids),
        np.int64(lengths),
        np.float32(keep_probabilities),
    )
    if engine == "numba":
        starts = np.cumsum(lengths) - lengths
        words, first, last = sampling.build_windows(
            ids, starts, lengths, keep_probabilities, window, 1
        )
        words = words.tolist()
        return [(w, words[first[i] : i] + words[i + 1 : last[i]]) for i, w in enumerate(words)]
    tensors = torch.tensor(ids).long(), torch.tensor(lengths), torch.tensor(keep_probabilities)
    sampled_windows = build_windows(*tensors, Cbow(window), torch.Generator().manual_seed(1))
    return [
        (center.item(), context[mask].tolist())
        for batch in batches.generate_sorted_batches(
            sampled_windows, torch.ones(len(keep_probabilities)), size=100, seed=0
        )
        for center, context, mask in zip(*batch, strict=True)
    ]


def test_context_probability_decreases_linearly_with_distance(engine):
    count = 20_000
    sampled_windows = sample_windows(engine, range(count), [count], [1] * count, window=4)
    distances = Counter(word - center for center, context in sampled_windows for word in context)
    assert len(sampled_windows) == count
    assert set(distances) == {-4, -3, -2, -1, 1, 2, 3, 4}
    for distance, occurrence_count in distances.items():
        assert occurrence_count / count == pytest.approx((4 - abs(distance) + 1) / 4, abs=0.015)


def test_windows_respect_sentences_and_skip_subsampled_words(engine):
    sampled_windows = sample_windows(
        engine, [0, 4, 4, 1, 2, 3, 0], [4, 2, 1], [1, 1, 1, 1, 0], window=1
    )
    assert sorted(sampled_windows) == [(0, [1]), (1, [0]), (2, [3]), (3, [2])]


def test_subsampling_follows_keep_probabilities(engine):
    sampled_windows = sample_windows(engine, [0, 1, 2] * 10_000, [30_000], [0.1, 0.6, 1], window=1)
    kept_fractions = np.bincount([center for center, _ in sampled_windows]) / 10_000
    np.testing.assert_allclose(kept_fractions, [0.1, 0.6, 1], atol=0.015)


def test_noise_follows_smoothed_unigram_and_skips_target(engine):
    counts = np.array([1000, 200, 50, 10, 3])
    layer, targets = NegativeSampling(counts, 5, 0.75), np.full(80_000, 1, np.int32)
    if engine == "numba":
        table = layer.keep_probability.numpy(), layer.alias.numpy()
        rows, signs, target_counts = sampling.sample_negative_targets(targets, *table, 5, 1)
        assert np.array_equal(signs != 0, np.arange(LANES) < target_counts[:, None])
        signs = signs[:, :6]
    else:
        sampled = layer.build_targets(
            build_target_examples(targets), torch.Generator().manual_seed(1)
        )
        rows, signs = sampled.rows.numpy(), sampled.signs.numpy()

    expected = counts**0.75 / (counts**0.75).sum()
    expected[1] = 0  # skipped without resampling
    np.testing.assert_allclose(np.bincount(rows[signs == -1]) / 400_000, expected, atol=0.005)
    assert rows[signs == 1].tolist() == targets.tolist()


@pytest.mark.parametrize("negatives", [LANES - 1, LANES, 2 * LANES + 3])
def test_target_signs_are_padded_to_lane_multiple(negatives):
    layer = NegativeSampling(np.array([5, 4, 3]), negatives, 0.75)
    targets, table = (
        np.arange(300, dtype=np.int32) % 3,
        (layer.keep_probability.numpy(), layer.alias.numpy()),
    )
    sampled = sampling.KernelTargets(
        *sampling.sample_negative_targets(targets, *table, negatives, 1)
    )
    assert sampled.signs.shape[1] % LANES == 0
    assert np.array_equal(np.count_nonzero(sampled.signs, axis=1), sampled.counts)
    padded = sampling.pad_targets(sampled.rows, sampled.signs[:, : 1 + negatives], sampled.counts)
    assert np.array_equal(padded.signs, sampled.signs)


def test_nce_noise_is_distinct_log_uniform_with_expected_counts():
    targets, probabilities = (
        np.full(200_000, 3, np.int32),
        compute_log_uniform_probabilities(50).astype(np.float32),
    )
    rows, offsets = sampling.sample_nce_targets(targets, probabilities, 5, 1)
    assert (rows[:, 0] == 3).all() and (np.diff(np.sort(rows[:, 1:]), axis=1) > 0).all()
    first = np.bincount(rows[:, 1], minlength=50) / len(rows)
    np.testing.assert_allclose(first, probabilities, atol=0.005)
    # The target's Q is how often the sampler is expected to draw it.
    assert np.exp(-offsets[:, 0]).mean() == pytest.approx((rows[:, 1:] == 3).any(1).mean(), rel=0.1)


@pytest.mark.parametrize("length", [0, 2, 5_000])
def test_pooled_noise_windows_stay_within_noise_buffer(length):
    words, table = np.full(length, 7, np.int32), build_alias_table(np.array([0.25, 0.75]))
    positions, buffer = sampling.sample_pooled_targets(words, *table, 5, 4, 1)
    assert (positions[:, 0] == np.arange(length)).all() and (buffer[:length] == 7).all()
    assert (buffer[positions[:, 1:, None] + np.arange(-4, 5)] < 2).all()
