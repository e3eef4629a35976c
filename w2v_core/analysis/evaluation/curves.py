"""Learning curves: the scores over a run, and the point at which it starts to overfit."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from w2v_core.analysis.evaluation.neighbour_score import MEASURES, compute_neighbour_score
from w2v_core.common.progress import OnProgress, iter_with_progress
from w2v_core.corpus.corpus import Corpus
from w2v_core.word2vec.history import History, Snapshots

if TYPE_CHECKING:  # it imports torch
    from w2v_core.training.model import Model

_SMOOTHING_POINTS = 5
_MIN_RISE = 0.005  # of the validation loss, relative to its minimum
_MIN_RISE_IN_NOISE = 4  # standard deviations of the points around the smoothed curve


class ScorePoint(NamedTuple):
    epoch: float
    seconds: float
    scores: dict[str, float]  # by measure


def find_overfitting_point(history: History) -> int | None:
    """Return the index of the point after which validation loss rises and training loss falls."""
    points = history.points
    if len(points) < 3 * _SMOOTHING_POINTS or None in (point.heldout_loss for point in points):
        return None
    losses = np.array([(point.heldout_loss, point.loss) for point in points], float)
    validation, training = (
        np.lib.stride_tricks.sliding_window_view(losses, _SMOOTHING_POINTS, 0).mean(2).T
    )
    # The second differences of independent noise have six times its variance.
    noise = np.abs(np.diff(losses[:, 0], 2)).mean() * (np.pi / 12) ** 0.5
    lowest = int(validation.argmin())
    min_rise = max(_MIN_RISE * validation[lowest], _MIN_RISE_IN_NOISE * noise)
    is_overfit = validation[-1] - validation[lowest] > min_rise and training[-1] < training[lowest]
    return lowest + _SMOOTHING_POINTS // 2 if is_overfit else None


def compute_score_curve(
    model: "Model", corpus: Corpus, snapshots: Snapshots | None, on_progress: OnProgress
) -> list[ScorePoint]:
    """Score each of the stored matrices of a run, and its final one."""
    history, curve = model.history, []
    epochs, seconds = (
        [0.0, *(getattr(p, x) for p in history.points)] for x in ("epoch", "seconds")
    )
    stored = [*zip(snapshots.matrix_epochs, snapshots.matrices, strict=True)] if snapshots else []
    if snapshots and snapshots.start_score:
        curve.append(ScorePoint(0, 0, dict(zip(MEASURES, snapshots.start_score, strict=True))))
    final_epoch = snapshots.epochs[-1] if snapshots else epochs[-1]
    for epoch, matrix in iter_with_progress([*stored, (final_epoch, model.matrix)], on_progress):
        score = compute_neighbour_score(
            corpus, model.config.holdout, matrix.astype(np.float32), history.saw_validation_copies
        )
        if score is None:
            return []
        values = {measure: float(score.token_scores[measure].mean()) for measure in MEASURES}
        curve.append(ScorePoint(epoch, float(np.interp(epoch, epochs, seconds)), values))
    return curve
