import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import build_random_network, build_target_examples
from w2v_core import ExplorerError, TrainConfig
from w2v_core.word2vec.architectures import Windows
from w2v_core.word2vec.huffman import build_tree
from w2v_core.word2vec.network import Word2Vec
from w2v_core.word2vec.noise import build_alias_table
from w2v_core.word2vec.output_layers import DotProducts

COUNTS = np.array([50, 20, 9, 9, 5, 3, 2, 1])


def build_window(center, context):
    mask = torch.ones(1, len(context), dtype=torch.bool)
    return Windows(torch.tensor([center]), torch.tensor([context]), mask)


def test_leaf_probabilities_sum_to_one():
    config = TrainConfig(architecture="cbow", output_layer="hierarchical", dim=6)
    network = build_random_network(config, COUNTS)
    probabilities = [
        math.exp(-network(build_window(word, [1, 4, 6])).item()) for word in range(len(COUNTS))
    ]
    assert sum(probabilities) == pytest.approx(1, abs=1e-5)


def test_loss_matches_paper_formula(architecture, output_layer):
    config = TrainConfig(architecture=architecture, output_layer=output_layer, dim=6)
    network, tree = build_random_network(config, COUNTS), build_tree(COUNTS)
    w_in, w_out = network.input_vectors.detach().numpy(), network.output_vectors.detach().numpy()
    center, context = 2, [0, 5, 5, 7]
    if architecture == "cbow":
        predictions = [(w_in[context].mean(0), center)]
    else:
        predictions = [(w_in[center], word) for word in context]
    targets = torch.tensor([target for _, target in predictions])
    sampled_rows = network.output_layer.build_targets(
        build_target_examples(targets), torch.Generator().manual_seed(3)
    ).rows.tolist()

    def compute_logistic_loss(score):
        return -math.log(1 / (1 + math.exp(-score)))

    expected = 0
    for (hidden, target), rows in zip(predictions, sampled_rows, strict=True):
        if output_layer == "negative":
            expected += compute_logistic_loss(hidden @ w_out[target])
            expected += sum(
                compute_logistic_loss(-hidden @ w_out[noise])
                for noise in rows[1:]
                if noise != target
            )
        else:
            node = tree.root
            for bit in map(int, tree.get_code(target)):
                expected += compute_logistic_loss((-1) ** bit * hidden @ w_out[node - len(COUNTS)])
                node = tree.children[node - len(COUNTS), bit]
    loss = network(build_window(center, context), torch.Generator().manual_seed(3))
    assert loss.item() == pytest.approx(expected, rel=1e-5)


def test_untrained_skipgram_loss_is_ln_2_per_bit():
    tree = build_tree(COUNTS)
    config = TrainConfig(architecture="skipgram", output_layer="hierarchical", dim=6)
    loss = Word2Vec(config, COUNTS, tree)(build_window(0, [7]))
    assert loss.item() == pytest.approx(len(tree.get_code(7)) * math.log(2))


def test_grouping_skipgram_by_target_preserves_loss():
    config = TrainConfig(architecture="skipgram", output_layer="hierarchical", dim=6)
    network = build_random_network(config, COUNTS)
    sentence = torch.tensor([3, 0, 6, 0, 1, 7])
    positions = torch.arange(6)[:, None] + torch.tensor([-2, -1, 1, 2])
    windows = Windows(sentence, sentence[positions.clamp(0, 5)], (positions >= 0) & (positions < 6))

    examples = network.architecture.build_training_examples(windows)
    targets = network.output_layer.build_targets(examples)
    rows = network.look_up_rows(examples, targets)
    torch.testing.assert_close(network.compute_loss(rows, examples, targets)[0], network(windows))


def test_dot_product_gradient_matches_finite_differences():
    torch.manual_seed(0)
    inputs = [torch.randn(2, n, 4, dtype=torch.float64, requires_grad=True) for n in (3, 5)]
    assert torch.autograd.gradcheck(DotProducts.apply, inputs)


@given(st.lists(st.integers(1, 10**6), min_size=2, max_size=50))
def test_alias_table_encodes_exact_distribution(weights):
    expected = np.array(weights) / sum(weights)
    keep_probability, alias = build_alias_table(expected)
    keep_probability = keep_probability.clip(0, 1)
    mass = keep_probability + np.bincount(alias, 1 - keep_probability, len(weights))
    np.testing.assert_allclose(mass / len(weights), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"dim": 0}, "from 1 to 1,024"),
        ({"dim": 2.5}, "an integer"),
        ({"window": True}, "an integer"),
        ({"lr": float("nan")}, "Learning rate"),
        ({"architecture": "glove"}, "one of cbow, skipgram"),
    ],
)
def test_invalid_setting_error_states_allowed_range(setting, message):
    with pytest.raises(ExplorerError, match=message):
        TrainConfig(**setting)
