"""Every engine against autograd, on one window."""

from dataclasses import replace

import pytest
import torch

from w2v_core import TrainConfig
from w2v_core.training.backends.hardware import get_available_devices
from w2v_core.training.backends.self_check import compare_with_autograd
from w2v_core.training.plan import resolve_config

RATE = 0.05
CONTEXT = [3, 17, 3, 90]  # one word is repeated
# numba's sigmoid is a polynomial; a GPU multiplies tiles in TF32.
TOLERANCE = {"torch": 1e-5, "numba": 1e-3, "triton": 1e-3 if torch.cuda.is_available() else 1e-5}
TRITON = ("triton", "cuda" if torch.cuda.is_available() else "cpu")
TORCH = [("torch", device) for device in get_available_devices()]


def check_against_autograd(world, engine, settings, context=CONTEXT, rate=RATE, tolerance=None):
    name, device = engine
    if name == "triton":
        pytest.importorskip("triton")
    config = replace(
        resolve_config(world, TrainConfig(**settings, threads=1)), engine=name, device=device
    )
    tolerance = tolerance or TOLERANCE[name]
    comparison = compare_with_autograd(world, config, context, rate)
    loss, expected = map(float, comparison.pop("loss"))
    assert loss == pytest.approx(expected, rel=max(3 * tolerance, 1e-2 * (rate < RATE)))
    for actual_step, expected_step in comparison.values():
        assert expected_step.abs().max() > 10 * tolerance
        torch.testing.assert_close(actual_step, expected_step, atol=tolerance, rtol=0)


@pytest.mark.parametrize("dim", [7, 100])
@pytest.mark.parametrize("engine", [("numba", "cpu"), TRITON, *TORCH], ids="-".join)
def test_classic_update_matches_autograd(world, architecture, output_layer, engine, dim):
    settings = {"architecture": architecture, "output_layer": output_layer, "dim": dim}
    check_against_autograd(world, engine, settings)


@pytest.mark.parametrize("engine", [("numba", "cpu"), TRITON], ids="-".join)
def test_multi_tile_window_matches_autograd(world, architecture, engine):
    """Tiles update sequentially, which differs from a single step by O(rate²)."""
    settings = {"architecture": architecture, "output_layer": "negative"}
    settings |= {"dim": 300, "window": 10, "negatives": 20}
    check_against_autograd(world, engine, settings, list(range(100, 119)), 2e-4, 5e-6)


@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.parametrize("engine", TORCH, ids="-".join)
@pytest.mark.parametrize(
    "model",
    ["cbow softmax", "skipgram softmax", "cbow nce", "skipgram nce", "skipgram-pooled negative"],
)
def test_softmax_nce_and_pooled_updates_match_autograd(world, model, engine, optimizer):
    settings = dict(zip(("architecture", "output_layer"), model.split(), strict=True))
    check_against_autograd(world, engine, settings | {"optimizer": optimizer, "dim": 7})


@pytest.mark.parametrize(
    "overrides", [{}, {"subwords": "3"}, {"word_order": True}, {"negatives": 20}], ids=str
)
@pytest.mark.parametrize("model", ["cbow nce", "skipgram nce", "skipgram-pooled negative"])
def test_numba_nce_and_pooled_kernels_match_autograd(world, model, overrides):
    settings = dict(zip(("architecture", "output_layer"), model.split(), strict=True))
    overrides = {"dim": 100} if "pooled" in model and "word_order" in overrides else overrides
    context = [world.vocabulary.words.index(w) for w in ("france", "french", "france", "prince")]
    check_against_autograd(
        world, ("numba", "cpu"), settings | {"dim": 7, "window": 3} | overrides, context
    )


@pytest.mark.parametrize("engine", [("numba", "cpu"), *TORCH], ids="-".join)
@pytest.mark.parametrize(("word_order", "subwords"), [(True, "none"), (False, "3"), (True, "3")])
def test_word_order_and_subword_updates_match_autograd(
    world, architecture, output_layer, engine, word_order, subwords
):
    settings = {"architecture": architecture, "output_layer": output_layer, "dim": 7}
    words = world.vocabulary.words
    # Words of one length, so that all their rows get the same multiple of the gradient.
    context = [words.index(word) for word in ("france", "french", "france", "prince")]
    settings |= {"word_order": word_order, "subwords": subwords, "window": 3}
    check_against_autograd(world, engine, settings, context)
