"""Every value in a lesson frame can be derived from that frame alone."""

import numpy as np
import pytest

from w2v_core import TrainConfig
from w2v_core.common.config.variants import MODELS
from w2v_core.teaching.frames import FrameSerializer
from w2v_core.teaching.lesson import (
    DEFAULT_LESSON_SETTINGS,
    DEFAULT_SENTENCES,
    create_untrained_lesson,
)

MANY_WORDS = DEFAULT_SENTENCES + "\n" + " ".join(f"word{letter}" for letter in "abcdefghijklmnop")


def build_frame(step, text=DEFAULT_SENTENCES, **model):
    lesson = create_untrained_lesson(text, TrainConfig(**DEFAULT_LESSON_SETTINGS | model))
    return FrameSerializer(lesson).serialize_step(lesson.trace_step(step))


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-5, rtol=2e-5)


def get_output_column(frame, name):
    return np.array([output.get(name, 0) for output in frame["outputs"]])


def build_mixing_matrix(row_groups, weights, count):
    """Return the weight of each row in each of `row_groups`, with shape [groups, count]."""
    mixed = np.zeros((len(row_groups), count))
    for mix, rows in zip(mixed, row_groups, strict=True):
        np.add.at(mix, rows, weights or 1 / len(rows))
    return mixed


@pytest.mark.parametrize(("architecture", "output_layer"), MODELS)
@pytest.mark.parametrize("optimizer", ["sgd", "adam"])
@pytest.mark.parametrize(
    ("step", "text"),
    [(0, DEFAULT_SENTENCES), (37, DEFAULT_SENTENCES), (37, MANY_WORDS)],
    ids=["first", "later", "many words"],
)
def test_frame_values_match_formulas(architecture, output_layer, optimizer, step, text):
    model = {"architecture": architecture, "output_layer": output_layer, "optimizer": optimizer}
    frame = build_frame(step, text, **model)
    W, U, h = np.array(frame["W"]["before"]), np.array(frame["U"]["before"]), np.array(frame["h"])
    X = build_mixing_matrix(frame["parts"], None, len(W))
    assert_close(frame["E"], X @ W)
    assert_close(h, (X @ W).mean(0))

    pooling, remainder = frame.get("pooling"), frame.get("rest")
    A = build_mixing_matrix([output["rows"] for output in frame["outputs"]], pooling, len(U))
    u, b = A @ U, A @ np.ravel(frame["b"]["before"]) if "b" in frame else 0
    s, p, y, e, counts = (get_output_column(frame, name) for name in ("s", "p", "y", "e", "times"))
    assert_close(s, u @ h + b - get_output_column(frame, "lnQ"))
    if output_layer == "softmax":
        assert_close(p, np.exp(s) / remainder["total"])
        assert_close(p.sum() + remainder["p"], 1)
    else:
        assert_close(p, 1 / (1 + np.exp(-s)))
    assert_close(
        get_output_column(frame, "loss"),
        -y * np.log(p) - (0 if remainder else (1 - y) * np.log(1 - p)),
    )
    assert_close(frame["loss"], counts @ get_output_column(frame, "loss"))
    assert_close(e, p - y)
    assert_close(frame["dh"], (counts * e) @ u + (remainder["dh"] if remainder else 0))

    to_rows = len(pooling or [1]) * (counts * e) @ A
    gradients = {"W": np.outer(X.sum(0), frame["dh"]), "U": np.outer(to_rows, h)}
    assert ("b" in frame) == (output_layer == "nce")
    for name, gradient in (gradients | ({"b": to_rows[:, None]} if "b" in frame else {})).items():
        if optimizer == "adam":
            gradient = np.array(frame[name]["m"]) / (np.array(frame[name]["v"]) + 1e-8)
        assert_close(frame[name]["change"], -0.1 * gradient)
    assert_close(frame["points"]["outputs"], np.hstack([U, U + frame["U"]["change"]]))
    assert_close(frame["points"]["h"], h)


@pytest.mark.parametrize("architecture", ["cbow", "skipgram"])
def test_frame_matches_formulas_with_word_order_and_subwords(architecture):
    frame = build_frame(37, architecture=architecture, word_order=True, subwords="3")
    W, first = np.array(frame["W"]["before"]), frame["W"]["names"][frame["parts"][0][0]]
    assert len(frame["parts"][0]) == 1 + len(first)
    E = build_mixing_matrix(frame["parts"], None, len(W)) @ W
    assert_close(frame["E"], E)
    assert_close(frame["h"], E.ravel() / len(E))
    assert_close(get_output_column(frame, "s"), np.array(frame["U"]["before"]) @ frame["h"])


def test_path_probabilities_multiply_to_word_probability():
    frame = build_frame(37, output_layer="hierarchical")
    p, y = get_output_column(frame, "p"), get_output_column(frame, "y")
    assert_close(np.where(y, p, 1 - p).prod(), np.exp(-frame["loss"]))
    codes = {block["node"]: block["code"] for block in frame["tree"]}
    visited_nodes = [frame["U"]["names"][output["rows"][0]] for output in frame["outputs"]]
    assert visited_nodes == [codes[node] for node in frame["path"][:-1]]
    assert codes[frame["path"][-1]] == "".join("10"[int(label)] for label in y)
