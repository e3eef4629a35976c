"""Lesson traces agree with training and with the displayed formulas."""

import copy
import json
from functools import cache

import numpy as np
import pytest
import torch

from w2v_core import Corpus, ExplorerError, TrainConfig, train
from w2v_core.common.config.variants import MODELS, OUTPUT_LAYERS
from w2v_core.teaching.animation import build_frame_batch, count_output_rows, serialize_lesson
from w2v_core.teaching.export import render_lesson_html
from w2v_core.teaching.frames import FrameSerializer
from w2v_core.teaching.lesson import (
    DEFAULT_LESSON_SETTINGS,
    DEFAULT_SENTENCES,
    Lesson,
    create_untrained_lesson,
)
from w2v_core.word2vec.architectures import Windows
from w2v_core.word2vec.huffman import build_tree
from w2v_core.word2vec.step import OPTIMIZERS, train_batch

RATE = 0.1


def build_trained_lesson(architecture, output_layer, optimizer="sgd"):
    return Lesson(
        train_cached_model(architecture, output_layer, optimizer), [[0, 1, 2, 3, 4]], RATE
    )


@cache
def train_cached_model(architecture, output_layer, optimizer):
    config = TrainConfig(
        architecture=architecture, output_layer=output_layer, dim=4, window=2, negatives=3,
        epochs=20, subsample=0, engine="torch", device="cpu", optimizer=optimizer,
    )  # fmt: skip
    return train(Corpus.from_text(DEFAULT_SENTENCES, lines="split"), config)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize(("architecture", "output_layer"), MODELS)
def test_trace_matches_formulas(architecture, output_layer):
    lesson = build_trained_lesson(architecture, output_layer)
    trace, weights = lesson.trace_step(0).trace, lesson.model.network.input_vectors.detach().numpy()
    assert_close(trace.hidden, weights[trace.inputs].mean(0))
    if output_layer != "nce":
        assert_close(trace.scores, trace.output_vectors @ trace.hidden)
    p, y = trace.probabilities, trace.labels
    if output_layer == "softmax":
        assert_close(trace.loss, -np.log(p @ y))
    else:
        assert_close(trace.loss, -(y * np.log(p) + (1 - y) * np.log(1 - p)).sum())
    assert_close(trace.losses.sum(), trace.loss)
    assert_close(trace.errors, p - y)
    assert_close(trace.hidden_gradient, trace.errors @ trace.output_vectors)
    input_change = trace.changes["input_vectors"]
    is_input = np.isin(input_change.rows, trace.inputs)
    assert_close(
        input_change.after - input_change.before, np.outer(is_input, -RATE * trace.hidden_gradient)
    )
    assert trace.loss_after < trace.loss
    assert all(stage["code"] for stage in serialize_lesson(lesson, "en")["stages"])


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("output_layer", OUTPUT_LAYERS)
def test_step_matches_autograd_and_preserves_model(output_layer, optimizer):
    lesson = build_trained_lesson("cbow", output_layer, optimizer=optimizer)
    network = copy.deepcopy(lesson.model.network)
    trace = lesson.trace_step(0).trace
    torch.testing.assert_close(lesson.model.network.state_dict(), network.state_dict())

    window = Windows(torch.tensor([2]), torch.tensor([[0, 1, 3, 4]]), torch.ones(1, 4).bool())
    network(window, torch.Generator().manual_seed(0)).backward()
    if optimizer == "adam":
        torch.optim.Adam(network.parameters(), RATE).step()
    else:
        network.input_vectors.grad *= 4  # each of the four context words gets the full gradient
        torch.optim.SGD(network.parameters(), RATE).step()
    assert trace.changes.keys() == dict(network.named_parameters()).keys()
    for name, change in trace.changes.items():
        assert abs(change.after - change.before).max() > 1e-3
        assert_close(change.after, getattr(network, name).detach()[change.rows])


def build_first_lesson(text=DEFAULT_SENTENCES, **settings):
    return create_untrained_lesson(text, TrainConfig(**DEFAULT_LESSON_SETTINGS | settings))


@pytest.mark.parametrize("extension", [{}, {"word_order": True}, {"subwords": "3"}], ids=str)
@pytest.mark.parametrize(("architecture", "output_layer"), MODELS)
def test_steps_match_autograd_training(architecture, output_layer, extension):
    text = "the cat saw the dog and the bird\na dog saw a catbird"  # windows with repeated words
    lesson = build_first_lesson(
        text, architecture=architecture, output_layer=output_layer, dim=3, **extension
    )
    network = copy.deepcopy(lesson.model.network).requires_grad_(False)
    optimizer, rate = OPTIMIZERS["sgd"](network), lesson.learning_rate
    for number in range(2 * len(lesson)):
        example = lesson._examples[number % len(lesson)]
        targets = network.output_layer.build_targets(example, torch.Generator().manual_seed(number))
        hidden = network.compute_hidden(
            network.look_up_rows(example, targets)["input_vectors"], example
        )[0]
        loss = train_batch(network, optimizer, example, targets, rate)[0]
        if number % 3:  # the lesson takes these steps without a trace
            continue
        trace = lesson.trace_step(number).trace
        assert_close(trace.loss, loss)
        assert_close(trace.loss_after, train_batch(network, optimizer, example, targets, 0)[0])
        assert_close(trace.hidden, hidden.flatten())
        for name, weights in network.named_parameters():
            assert_close(trace.changes[name].after, weights[trace.changes[name].rows])


def test_export_reports_increasing_progress():
    fractions = []
    render_lesson_html([build_first_lesson(), build_first_lesson()], "en", fractions.append)
    assert fractions == sorted(set(fractions))
    assert (fractions[0], fractions[-1]) == pytest.approx((0, 1), abs=0.01)


def test_output_row_counts_match_worked_example():
    rows = count_output_rows(build_first_lesson().model)  # 12 words
    assert rows[12] == {"negative": 4, "hierarchical": 4, "softmax": 12, "nce": 4}
    tree = build_tree(10_000_000 // np.arange(1, 10_001))
    depth = np.average(np.asarray(tree.paths.lengths), weights=1 / np.arange(1, 10_001))
    assert rows[10_000] == {**rows[12], "hierarchical": round(depth), "softmax": 10_000}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_step_is_independent_of_seek_order(optimizer):
    direct, seeking = (build_trained_lesson("skipgram", "negative", optimizer) for _ in range(2))
    expected = {
        number: FrameSerializer(direct).serialize_step(direct.trace_step(number))
        for number in (3, 45, 50)
    }
    for first, stride in (40, 7), (50, 1), (45, 3), (3, 1), (50, 11):
        build_frame_batch(seeking, first, stride)
        for number, frame in expected.items():
            assert FrameSerializer(seeking).serialize_step(seeking.trace_step(number)) == frame


def test_distant_seek_returns_intermediate_frame():
    lesson = build_first_lesson()
    (frame,) = build_frame_batch(lesson, 10**12, 1)["frames"]
    assert build_frame_batch(lesson, 10**12, 1)["frames"][0]["step"] > frame["step"]


def test_loss_curve_is_moving_mean_over_one_epoch():
    lesson = build_first_lesson()
    losses = [lesson.trace_step(number).trace.loss for number in range(70)]
    lesson.trace_step(5)
    assert_close(
        [loss for _, loss in lesson.compute_loss_curve()],
        [np.mean(losses[: n + 1][-32:]) for n in range(70)],
    )


def test_divergence_raises_error_before_non_finite_frame():
    lesson = Lesson(build_first_lesson().model, [[0, 1, 2, 3]], learning_rate=1e6)
    with pytest.raises(ExplorerError, match="has diverged"):
        for first in range(50):
            json.dumps(build_frame_batch(lesson, first, 1), allow_nan=False)


def test_lesson_moves_words_with_shared_contexts_together():
    lesson = create_untrained_lesson(DEFAULT_SENTENCES, TrainConfig(**DEFAULT_LESSON_SETTINGS))
    points = lesson.trace_step(30 * len(lesson)).vectors[1]
    point_by_word = dict(zip(lesson.model.vocabulary.words, points, strict=True))
    assert (
        np.linalg.norm(point_by_word["cat"] - point_by_word["dog"])
        < np.linalg.norm(point_by_word["cat"] - point_by_word["king"]) / 3
    )


def test_lesson_rejects_single_word_sentence(model):
    with pytest.raises(ExplorerError, match="longer"):
        Lesson(model, [[0]], RATE)
