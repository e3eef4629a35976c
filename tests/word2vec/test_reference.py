"""The reference implementation learns, and the torch module matches it."""

import inspect

import numpy as np
import pytest
import torch

from tests.helpers import build_random_network
from w2v_core import TrainConfig, Vectors
from w2v_core.common.config.variants import MODELS
from w2v_core.teaching import narration
from w2v_core.teaching.excerpts import extract_reference_lines, is_in_reference
from w2v_core.teaching.lesson import (
    DEFAULT_LESSON_SETTINGS,
    DEFAULT_SENTENCES,
    create_untrained_lesson,
)
from w2v_core.word2vec import reference
from w2v_core.word2vec.architectures import TrainingExamples
from w2v_core.word2vec.step import OPTIMIZERS, train_batch
from w2v_core.word2vec.windows import build_windows

RATE = 0.05
LAYERS = ("softmax", "hierarchical", "negative")
COUNTS = np.array([64, 37, 20, 11, 8, 4, 2, 1])  # no subtree weights are tied


@pytest.mark.parametrize(
    ("architecture", "output_layer"),
    [
        ("skipgram", "hierarchical"),
        pytest.param("cbow", "softmax", marks=pytest.mark.exhaustive),
        pytest.param("skipgram", "softmax", marks=pytest.mark.exhaustive),
        pytest.param("cbow", "negative", marks=pytest.mark.exhaustive),
        pytest.param("cbow", "hierarchical", marks=pytest.mark.exhaustive),
        pytest.param("skipgram", "negative", marks=pytest.mark.exhaustive),
    ],
)
def test_reference_learns_analogy(world, architecture, output_layer):
    pruned_sentences = (
        ids[ids < len(world.vocabulary)] for ids in np.split(world.ids, world.bounds[1:-1])
    )
    sentences = [ids.tolist() for ids in pruned_sentences]
    W = reference.train(sentences, architecture == "cbow", output_layer)
    assert Vectors(world.vocabulary.words, W).most_similar("king - man + woman")[0][0] == "queen"


@pytest.mark.parametrize("output_layer", LAYERS)
def test_network_matches_reference_examples_and_updates(architecture, output_layer):
    config = TrainConfig(architecture=architecture, output_layer=output_layer, dim=6, window=1)
    network = build_random_network(config, COUNTS).requires_grad_(False)
    W, W_prime = (weights.double().numpy() for weights in network.parameters())
    words, optimizer = [3, 0, 5, 0, 7], OPTIMIZERS["sgd"](network)
    windows = build_windows(
        torch.tensor(words),
        torch.tensor([5]),
        torch.ones(8),
        network.architecture,
        torch.Generator(),
    )
    actual = network.architecture.build_examples(windows)
    expected = reference.generate_examples(
        words, architecture == "cbow", 1, np.random.default_rng(0)
    )
    noise = torch.Generator().manual_seed(0)

    for index, (inputs, target) in zip(range(len(actual.target)), expected, strict=True):
        example = TrainingExamples(*(part[index : index + 1] for part in actual[:3]))
        assert (example.inputs[example.mask].tolist(), example.target) == (inputs, target)
        targets = network.output_layer.build_targets(example, noise)
        if output_layer == "hierarchical":
            rows, y = reference.build_huffman_paths(COUNTS)[target]
        elif output_layer == "softmax":
            rows, y = list(range(len(COUNTS))), np.eye(len(COUNTS))[target]
        else:
            rows = [target, *(w for w in targets.rows[0, 1:].tolist() if w != target)]
            y = [1] + [0] * (len(rows) - 1)
        loss = reference.train_example(W, W_prime, inputs, rows, y, RATE, output_layer == "softmax")
        assert train_batch(network, optimizer, example, targets, RATE)[0] == pytest.approx(
            loss, 1e-4
        )
        np.testing.assert_allclose(network.input_vectors, W, atol=1e-5)
        np.testing.assert_allclose(network.output_vectors, W_prime, atol=1e-5)


def test_excerpt_contains_marked_stage_lines():
    (average,) = extract_reference_lines("average")
    assert average.code == "h = E.mean(axis=0)"
    assert inspect.getsource(reference).splitlines()[average.first_line - 1].strip() == average.code
    assert [
        len(part.code.splitlines()) for part in extract_reference_lines("scores", "negative")
    ] == [2, 2]


@pytest.mark.parametrize(("architecture", "output_layer"), MODELS)
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_is_in_reference_accepts_only_implemented_models(architecture, output_layer, optimizer):
    config = TrainConfig(architecture=architecture, output_layer=output_layer, optimizer=optimizer)
    assert is_in_reference(config) == (
        architecture in ("cbow", "skipgram") and output_layer in LAYERS and optimizer == "sgd"
    )


@pytest.mark.parametrize("output_layer", LAYERS)
def test_lesson_excerpts_reproduce_trace_values(output_layer):
    lesson = create_untrained_lesson(
        DEFAULT_SENTENCES, TrainConfig(**DEFAULT_LESSON_SETTINGS | {"output_layer": output_layer})
    )
    trace = lesson.trace_step(30).trace
    namespace = {"np": np, "h": trace.hidden, "y": trace.labels, "W_prime": trace.output_vectors}
    markers = {*narration.list_stage_markers(lesson.model.config)[2]} - {
        output_layer
    }  # the rows are given
    exec(
        "\n".join(part.code for part in extract_reference_lines(*markers)),
        namespace | {"rows": ...},
        namespace,
    )
    np.testing.assert_allclose(namespace["p"], trace.probabilities, atol=1e-6)
    assert namespace["L"] == pytest.approx(trace.loss, 1e-5)
