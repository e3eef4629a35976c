"""Full softmax, NCE and pooled skip-gram, each against a formula written out in NumPy."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_expit, logsumexp

from tests.helpers import build_random_network, build_target_examples
from w2v_core import Corpus, ExplorerError, Model, TrainConfig, train
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.duration import get_slow_softmax_warning
from w2v_core.word2vec.architectures import Windows
from w2v_core.word2vec.huffman import build_tree
from w2v_core.word2vec.log_uniform import (
    estimate_max_draws,
    find_first_distinct,
    sample_log_uniform,
)
from w2v_core.word2vec.network import Word2Vec
from w2v_core.workspace.experiments import PRESETS

COUNTS = np.arange(30, 0, -1)
CENTER, CONTEXT = 2, [0, 5, 5, 7]
TENSORFLOW_SETTINGS = PRESETS["tensorflow"].overrides | {"architecture": "skipgram", "lr": 0.05}
WINDOW = Windows(torch.tensor([CENTER]), torch.tensor([CONTEXT]), torch.ones(1, 4).bool())


def create_generator(seed=0):
    return torch.Generator().manual_seed(seed)


def build_network_and_weights(**settings):
    network = build_random_network(TrainConfig(dim=6, window=2, **settings), COUNTS)
    return network, *(weights.detach().numpy() for weights in network.parameters())


def build_prediction_pairs(architecture, w_in):
    if architecture == "cbow":
        return [(w_in[CONTEXT].mean(0), CENTER)]
    return [(w_in[CENTER], word) for word in CONTEXT]


def test_full_softmax_loss_matches_formula(architecture):
    network, w_in, w_out = build_network_and_weights(
        architecture=architecture, output_layer="softmax"
    )
    pairs = build_prediction_pairs(architecture, w_in)
    expected = sum(logsumexp(w_out @ hidden) - w_out[target] @ hidden for hidden, target in pairs)
    assert network(WINDOW).item() == pytest.approx(expected, rel=1e-5)


def test_one_softmax_per_window_has_loss_and_gradient_of_separate_pairs():
    network = build_network_and_weights(architecture="skipgram", output_layer="softmax")[0]
    words = torch.randint(30, (9, 5), generator=create_generator())
    windows = Windows(words[:, 0], words[:, 1:], words[:, 1:] % 3 > 0)
    examples = network.architecture.build_training_examples(windows)
    targets = network.output_layer.build_targets(examples)
    loss, counts = network.compute_loss(network.look_up_rows(examples, targets), examples, targets)
    assert (examples.inputs.shape, counts.sum()) == ((9, 1), windows.mask.sum())
    shared, separate = (
        (total, *torch.autograd.grad(total, [*network.parameters()]))
        for total in (loss, network(windows))
    )
    torch.testing.assert_close(shared, separate)


@pytest.mark.parametrize("negatives", [1, 12])  # 12 distinct words need more than 12 draws
def test_nce_loss_matches_tensorflow_definition(architecture, negatives):
    settings = {"architecture": architecture, "output_layer": "nce", "negatives": negatives}
    network, w_in, w_out, biases = build_network_and_weights(**settings)
    stream = sample_log_uniform(
        30, (1, estimate_max_draws(30, negatives)), create_generator(), "cpu"
    )[0].tolist()
    noise = np.array(list(dict.fromkeys(stream))[:negatives])
    draws = stream.index(noise[-1]) + 1
    assert len(noise) == negatives
    assert (draws > negatives) == (negatives > 1)

    ids = np.arange(30)
    probability = np.log((ids + 2) / (ids + 1)) / np.log(31)
    expected_count = (
        negatives * probability if draws == negatives else 1 - (1 - probability) ** draws
    )
    expected = 0
    for hidden, target in build_prediction_pairs(architecture, w_in):
        logits = w_out @ hidden + biases[:, 0] - np.log(expected_count)
        expected -= log_expit(logits[target]) + log_expit(-logits[noise.tolist()]).sum()
    assert network(WINDOW, create_generator()).item() == pytest.approx(expected, rel=1e-5)


@given(st.lists(st.integers(0, 9), min_size=4, max_size=30), st.integers(1, 4))
def test_first_distinct_draws_match_sequential_sampling(stream, count):
    distinct, draws = find_first_distinct(torch.tensor([stream]), count)
    expected = list(dict.fromkeys(stream))[:count]
    assert distinct[0, : len(expected)].tolist() == expected
    assert draws == (stream.index(expected[-1]) + 1 if len(expected) == count else len(stream))


def test_nce_batch_loss_equals_sum_over_groups(architecture):
    network = build_network_and_weights(architecture=architecture, output_layer="nce")[0]
    words = torch.randint(30, (19, 5), generator=create_generator())
    windows = Windows(words[:, 0], words[:, 1:], torch.ones(19, 4).bool())

    def compute_loss(windows, generator):
        examples = network.architecture.build_training_examples(windows)
        targets = network.output_layer.build_targets(examples, generator)
        return network.compute_loss(network.look_up_rows(examples, targets), examples, targets)[
            0
        ].item()

    generator = create_generator()
    group_losses = [
        compute_loss(Windows(*(w[start : start + 8] for w in windows)), generator)
        for start in (0, 8, 16)
    ]
    assert compute_loss(windows, create_generator()) == pytest.approx(sum(group_losses), rel=1e-5)


def test_nce_biases_initialize_to_log_frequencies():
    config = TrainConfig(architecture="cbow", output_layer="nce", dim=4, window=2)
    biases = Word2Vec(config, COUNTS, build_tree(COUNTS)).output_biases
    np.testing.assert_allclose(biases.detach().exp()[:, 0], COUNTS / COUNTS.sum(), rtol=1e-5)


def test_nce_with_adam_learns_from_real_text(addresses):
    """With one set of noise for a whole batch and zero biases, it learns only frequencies."""
    corpus = addresses.reprune_vocabulary(replace(addresses.config, max_words=2_000))
    model = train(corpus, TrainConfig(output_layer="nce", optimizer="adam", epochs=1))
    assert model.history.context_use > 0.7


def test_nce_noise_is_log_uniform():
    layer, generator = (
        build_network_and_weights(architecture="cbow", output_layer="nce", negatives=1)[0],
        create_generator(),
    )
    samples = [
        layer.output_layer.build_targets(build_target_examples([0]), generator).rows[1]
        for _ in range(5_000)
    ]
    expected = np.diff(np.log(np.arange(1, 32))) / np.log(31)
    np.testing.assert_allclose(np.bincount(samples, minlength=30) / 5_000, expected, atol=0.015)


def test_pooled_skipgram_loss_matches_formula():
    network, w_in, w_out = build_network_and_weights(
        architecture="skipgram-pooled", output_layer="negative"
    )
    rows = network.output_layer.build_targets(
        network.architecture.build_examples(WINDOW), create_generator()
    ).rows[0]
    weights = np.array([2, 2, 1, 1]) / 6  # at distances 1, 1, 2 and 2
    expected = -log_expit(w_in[CENTER] @ (weights @ w_out[CONTEXT]))
    expected -= sum(
        log_expit(-w_in[CENTER] @ (weights @ w_out[noise])) for noise in rows[1:].tolist()
    )
    assert rows.shape == (6, 4)
    assert network(WINDOW, create_generator()).item() == pytest.approx(expected, rel=1e-5)


def test_tensorflow_preset_initializes_weights():
    counts = np.ones(2_000, np.int64)
    config = TrainConfig(**TENSORFLOW_SETTINGS, dim=64)
    inputs, outputs, biases = Word2Vec(config, counts, build_tree(counts)).state_dict().values()
    assert (inputs.min().item(), inputs.max().item()) == pytest.approx((-1, 1), abs=1e-3)
    assert outputs.abs().max().item() == pytest.approx(2 / 8, abs=1e-3)
    # normal, truncated at 2 sigma
    assert outputs.std().item() == pytest.approx(0.8796 / 8, rel=0.01)
    assert not biases.any()


@pytest.mark.parametrize(
    "settings",
    [
        {"output_layer": "softmax"},
        {"output_layer": "nce"},
        {"architecture": "skipgram", "output_layer": "nce"},
        {"architecture": "skipgram-pooled"},
        {"output_layer": "hierarchical", "optimizer": "adam"},
        TENSORFLOW_SETTINGS | {"dim": 24, "epochs": 40},  # large initial weights converge slowly
    ],
    ids=str,
)
def test_model_learns_analogy_and_round_trips(world, settings, tmp_path):
    model = train(world, TrainConfig(**{"epochs": 20} | settings, threads=1))
    needs_torch = "optimizer" in settings or "softmax" in settings.values()
    assert model.config.engine == ("torch" if needs_torch else "numba")
    assert model.vectors.most_similar("king - man + woman")[0][0] == "queen"
    model.save(tmp_path / "m.w2v")
    torch.testing.assert_close(
        Model.load(tmp_path / "m.w2v").network.state_dict(), model.network.state_dict()
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"architecture": "skipgram-pooled", "output_layer": "nce"}, "only with negative sampling"),
        ({"output_layer": "softmax", "engine": "numba"}, "choose the torch engine"),
        ({"output_layer": "nce", "negatives": 4}, "the vocabulary has only 3"),
    ],
)
def test_invalid_setting_combination_raises_error(settings, message):
    with pytest.raises(ExplorerError, match=message):
        train(Corpus.from_text("a b c"), TrainConfig(**settings))


def test_slow_softmax_produces_warning(world, monkeypatch):
    scores = world.tokens * len(world.vocabulary) * 50
    monkeypatch.setattr(
        "w2v_core.training.backends.cpu_time._measure_seconds_per_logit", lambda: 600 / scores
    )
    config = apply_defaults(world, TrainConfig(output_layer="softmax", subsample=0, epochs=2))
    config = replace(config, device="cpu")
    assert "about 20 min" in get_slow_softmax_warning(world, config)
    assert get_slow_softmax_warning(world, apply_defaults(world, TrainConfig())) is None


@pytest.mark.parametrize("seed", [0, 1, 2**31 - 1])
def test_initial_weights_match_torch_generator(seed):
    config = TrainConfig(architecture="cbow", output_layer="negative", dim=16, seed=seed)
    network = Word2Vec(config, COUNTS, build_tree(COUNTS))
    inputs, outputs = torch.empty(2, 30, 16).uniform_(-1, 1, generator=create_generator(seed))
    assert torch.equal(network.input_vectors, inputs / 16)
    assert torch.equal(network.output_vectors, outputs / 4)
