"""Frames of the training animation."""

from base64 import b64decode

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from tests.helpers import run_training, start_training, wait_until
from w2v_core import Vectors
from w2v_core.analysis.maps.animation import ANIMATED_WORD_COUNT, build_animation
from w2v_core.word2vec.history import Snapshots


def decode_frame_neighbours(animation, frame):
    return np.frombuffer(b64decode(animation.frames[frame]), np.uint8).reshape(
        -1, animation.nearest
    )


def compute_overlap(first, second):
    return (first[:, :, None] == second[:, None]).any(2).mean()


def test_frames_use_neighbours_of_their_snapshot(user, world):
    loaded_run = user.load_run(run_training(user, world, epochs=20).run)
    animation = build_animation(loaded_run.vectors, loaded_run.snapshots, [])
    assert (animation.epochs[0], animation.epochs[-1], len(animation.frames)) == (
        0,
        pytest.approx(20),
        20,
    )
    final = np.array([loaded_run.vectors[word] for word in animation.words])
    search = NearestNeighbors(n_neighbors=animation.nearest, metric="cosine").fit(
        final - final.mean(0)
    )
    expected = search.kneighbors()[1]
    assert compute_overlap(decode_frame_neighbours(animation, -1), expected) > 0.99
    assert compute_overlap(decode_frame_neighbours(animation, 0), expected) < 0.1


def test_saved_animation_matches_live_animation(user, world):
    job = start_training(user, world, epochs=3_000)
    live = wait_until(
        lambda: (animation := job.get_animation()) and len(animation.frames) > 1 and animation
    )
    assert job.get_progress_update(0, 1)["animation"]["frames"][0] == live.frames[1]
    job.stop()
    job.wait()
    loaded_run = user.load_run(job.run)
    rows = [loaded_run.vectors.words.index(live.words[index]) for index in live.watched]
    saved = build_animation(loaded_run.vectors, loaded_run.snapshots, rows)
    assert (saved.words, saved.watched, saved.frames[:2]) == (
        live.words,
        live.watched,
        live.frames[:2],
    )
    assert job.get_progress_update(0, 0) is None


def test_unrecorded_word_appears_only_in_last_frame():
    matrix = np.random.default_rng(0).normal(size=(700, 5))
    vectors = Vectors([f"word{row}" for row in range(700)], matrix)
    snapshot_matrices = np.stack([matrix[:600], matrix[:600]]).astype(np.float16)
    animation = build_animation(
        vectors, Snapshots([0, 1], snapshot_matrices, [*range(600)]), [650, 590, 651, 652, 653]
    )
    assert [animation.words[index] for index in animation.watched][:2] == ["word650", "word590"]
    assert [len(decode_frame_neighbours(animation, frame)) for frame in (0, 1)] == [
        ANIMATED_WORD_COUNT + 1,
        ANIMATED_WORD_COUNT + 5,
    ]
