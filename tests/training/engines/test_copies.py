"""Merging of per-thread copies of frequent output rows, with the threads run sequentially."""

from contextlib import closing
from functools import reduce

import numpy as np
import pytest

from tests.helpers import build_random_parameters
from w2v_core import TrainConfig, train
from w2v_core.training.engines import time_slices
from w2v_core.training.engines.numba import copies
from w2v_core.training.engines.numba import engine as numba_engine
from w2v_core.training.engines.numba.engine import NumbaEngine
from w2v_core.training.plan import resolve_config
from w2v_core.word2vec.loop import LossSum
from w2v_core.word2vec.spans import get_corpus_spans

THREADS = 4
SETTINGS = {"architecture": "skipgram", "output_layer": "hierarchical", "engine": "numba"}
NEGATIVE = {"output_layer": "negative"}
POOLED = NEGATIVE | {"architecture": "skipgram-pooled"}


@pytest.fixture(autouse=True)
def fully_overlapping_threads(monkeypatch):
    """Make every shard copy its rows and train before any shard merges its copy."""

    def run_sequentially(shards, _):
        yield sum(next(shard, 0) for shard in shards)
        return reduce(LossSum.add_loss, map(time_slices.run_to_completion, shards))

    monkeypatch.setattr(numba_engine, "run_shards", run_sequentially)


def train_one_step(world, rate, **settings):
    """Train one step from zero output rows; return them and each thread's last copied row."""
    config = resolve_config(world, TrainConfig(**SETTINGS | settings, threads=THREADS))
    parameters = build_random_parameters(config, world.vocabulary.counts)
    parameters.weights["output_vectors"][:] = 0
    with closing(NumbaEngine(parameters, world, config)) as engine:
        time_slices.run_to_completion(
            engine.train_step(get_corpus_spans(world).split_by_words(10_000)[0], rate, rate, seed=0)
        )
        rows = engine.get_weights()["output_vectors"]
        copied_rows = engine._outputs.rows["values"][
            len(rows) * config.position_count :, : config.dim
        ]
        return rows, copied_rows.reshape(THREADS, -1, rows.shape[1])[:, -1:]


@pytest.mark.parametrize(
    "settings",
    [{}, {"word_order": True}, NEGATIVE, NEGATIVE | {"word_order": True}, POOLED],
)
def test_small_merged_updates_match_shared_rows(world, settings, monkeypatch):
    merged, roots = train_one_step(world, 1e-7, **settings)
    assert roots.any(2).all()
    monkeypatch.setattr(copies, "_MAX_COPIED_ROWS", 0)
    shared, _ = train_one_step(world, 1e-7, **settings)
    np.testing.assert_allclose(merged, shared, atol=1e-3 * np.abs(shared).max(), rtol=0)


def test_saturated_root_updates_merge_to_mean(world):
    merged, roots = train_one_step(world, 0.05)
    assert len({root.tobytes() for root in roots}) == THREADS
    np.testing.assert_allclose(merged[-1:], roots.mean(0), atol=1e-6)


@pytest.mark.filterwarnings("ignore:This run has learned little")
@pytest.mark.parametrize(
    "settings",
    [
        {"dim": 50},  # averaging the copies would be 2.5% worse
        {"dim": 8, "lr": 0.1},  # summing the copies would diverge
        {"dim": 50, "architecture": "cbow"},
        NEGATIVE | {"dim": 50},
        NEGATIVE | {"dim": 8, "lr": 0.1},
        NEGATIVE | {"dim": 50, "architecture": "cbow"},
        NEGATIVE | {"dim": 50, "word_order": True},
        POOLED | {"dim": 50},
    ],
)
def test_multithreaded_loss_matches_single_thread(addresses, settings, monkeypatch):
    monkeypatch.setattr(numba_engine, "_MIN_WORDS_PER_THREAD", 300)
    single_threaded, multithreaded = (
        train(addresses, TrainConfig(**SETTINGS | settings, epochs=1, threads=count)).history
        for count in (1, 32)
    )
    margin = 0.01 if "output_layer" in settings else 0.003  # negative sampling loses more
    assert multithreaded.points[-1].heldout_loss == pytest.approx(
        single_threaded.points[-1].heldout_loss, rel=margin
    )
