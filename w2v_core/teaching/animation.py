"""Data for the lesson player: the constants of a lesson, and its frames in batches."""

import math
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from w2v_core.common.config.variants import OUTPUT_LAYERS, LayerSizes
from w2v_core.common.errors import ExplorerError
from w2v_core.common.language import load_translations
from w2v_core.teaching.frames import FrameSerializer
from w2v_core.teaching.huffman_lesson import compute_mean_code_length
from w2v_core.teaching.lesson import Lesson
from w2v_core.teaching.narration import LABELS, build_stages
from w2v_core.training.model import Model

PLAYER = Path(__file__).with_name("player")
DRAWING_STYLE = PLAYER / "drawing.css"
PLAYER_STYLES = DRAWING_STYLE, PLAYER / "player.css"
_MAX_BATCH_FRAMES, _MAX_BATCH_SECONDS = 20, 0.7  # bounds the player's latency
_VOCABULARY_SIZES = [size * 10**power for power in range(1, 6) for size in (1, 2, 5)] + [10**6]


def serialize_lesson(lesson: Lesson, language: str) -> dict[str, Any]:
    model, translate = lesson.model, load_translations(language).gettext
    config, names, network = model.config, model.vocabulary.words, model.network
    return {
        "key": str(lesson.key),
        "title": (
            f"{translate(config.architecture_info.label)} · {translate(config.layer_info.label)}"
        ),
        "sentences": [[names[row] for row in sentence] for sentence in lesson.sentences],
        "windows": [(position.sentence, position.center) for position in lesson.positions],
        "words": [names[row] for row in lesson.words],
        "rows": {"W": len(network.input_vectors), "U": len(network.output_vectors)},
        "dim": config.dim,
        "window": config.window,
        "wordOrder": bool(config.word_order),
        "rate": lesson.learning_rate,
        "stages": build_stages(config, translate),
        "strings": {name: translate(label) for name, label in LABELS.items()},
        "layer": translate(config.layer_info.label),
        "costs": [
            {
                "words": words,
                "rows": {translate(OUTPUT_LAYERS[n].label): r for n, r in rows.items()},
            }
            | {"isOurs": words == len(names)}
            for words, rows in count_output_rows(model).items()
        ],
    }


def build_frame_batch(lesson: Lesson, first: int, stride: int) -> dict[str, Any]:
    """Return a batch of frames from step `first`, at intervals of `stride` steps.

    If training does not reach `first` by the deadline, the only frame is of the step reached.
    """
    serializer, deadline = FrameSerializer(lesson), time.monotonic() + _MAX_BATCH_SECONDS
    frames = [serializer.serialize_step(lesson.trace_step(first, deadline))]
    lesson.save_checkpoint()
    while len(frames) < _MAX_BATCH_FRAMES and time.monotonic() < deadline:
        try:
            frames.append(serializer.serialize_step(lesson.trace_step(frames[-1]["step"] + stride)))
        except ExplorerError:  # raised again when the player requests that step
            break
    return {"frames": frames, "curve": serialize_loss_curve(lesson)}


def build_last_frame_batch(lesson: Lesson, diverged_step: int) -> dict[str, Any]:
    """Return a batch of the frames shortly before `diverged_step`."""
    for doubling in range(diverged_step.bit_length()):
        with suppress(ExplorerError):
            return build_frame_batch(lesson, diverged_step - 2**doubling, 1)
    return build_frame_batch(lesson, 0, 1)


def serialize_loss_curve(lesson: Lesson) -> list[tuple[int, float]]:
    return [
        (step, round(loss, 4)) for step, loss in lesson.compute_loss_curve() if math.isfinite(loss)
    ]


def count_output_rows(model: Model) -> dict[int, dict[str, int]]:
    """Return the rows of W′ that one example uses, by vocabulary size and output layer."""
    vocabulary_size = len(model.vocabulary)
    depths = {size: _compute_zipf_entropy(size) for size in _VOCABULARY_SIZES}
    depths[vocabulary_size] = compute_mean_code_length(model.tree, model.vocabulary)
    return {
        size: {
            name: layer.cost(LayerSizes(size, model.config.negatives, round(depth)))
            for name, layer in OUTPUT_LAYERS.items()
        }
        for size, depth in sorted(depths.items())
    }


@cache
def _compute_zipf_entropy(vocabulary_size: int) -> float:
    """Return the entropy of a Zipf distribution in bits, just below the mean Huffman length."""
    probabilities = 1 / np.arange(1, vocabulary_size + 1)
    probabilities /= probabilities.sum()
    return float(-probabilities @ np.log2(probabilities))
