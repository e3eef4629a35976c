"""Records snapshots of selected word vectors during a run, for the training animation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from w2v_core.training.dynamics import DynamicsRecorder
from w2v_core.training.training_run import Training
from w2v_core.word2vec.history import MAX_SCORED_WORDS, Snapshots

EpochSnapshot = tuple[float, NDArray[np.float16]]  # an epoch, and the vectors at that epoch

_SNAPSHOT_COUNT = 20
_MATRIX_FRACTIONS = (0.03, 0.1, 0.2, 0.35, 0.55, 0.75)  # of the run; it is also recorded at 0


class SnapshotRecorder:
    """A recorder whose snapshots are densest early in the run, when the vectors change most."""

    def __init__(self, training: Training, rows: Sequence[int]) -> None:
        self._training, self.rows = training, list(rows)
        self._pending_fractions = (np.linspace(0, 1, _SNAPSHOT_COUNT)[1:-1] ** 2).tolist()
        self._dynamics = DynamicsRecorder(training)
        self.recorded = [self._take_snapshot(0.0)]
        self._matrices: dict[float, NDArray[np.int8]] = {}  # by epoch, for the score curve
        self._record_matrix(0.0)

    def record_if_due(self, epoch: float) -> None:
        fraction = epoch / self._training.config.epochs
        if self._pending_fractions and self._pending_fractions[0] <= fraction < 1:
            self._pending_fractions = [due for due in self._pending_fractions if due > fraction]
            if np.isfinite((snapshot := self._take_snapshot(epoch))[1]).all():
                self.recorded.append(snapshot)
        previous_fraction = max(self._matrices, default=0) / self._training.config.epochs
        if any(previous_fraction < due <= fraction < 1 for due in _MATRIX_FRACTIONS):
            self._record_matrix(epoch)

    def get_snapshots(self, epoch: float) -> Snapshots:
        """Return the snapshots before `epoch`, and one of the current vectors."""
        taken = [
            *(snapshot for snapshot in self.recorded if snapshot[0] < epoch),
            self._take_snapshot(epoch),
        ]
        finite = [
            snapshot for snapshot in taken if np.isfinite(snapshot[1]).all()
        ] or self.recorded[:1]
        epochs, vectors = zip(*finite, strict=True)
        matrices = np.stack([*self._matrices.values()])
        return Snapshots(
            [*epochs],
            np.stack(vectors),
            self.rows,
            matrix_epochs=[*self._matrices],
            matrices=matrices,
            dynamics=self._dynamics.get_dynamics(epochs),
        )

    def _record_matrix(self, epoch: float) -> None:
        word_count = min(len(self._training.corpus.vocabulary), MAX_SCORED_WORDS)
        vectors = self._training.get_word_vectors([*range(word_count)])
        if np.isfinite(scales := np.abs(vectors).max(1, keepdims=True)).all():
            self._matrices[epoch] = np.rint(vectors * (127 / scales.clip(1e-20))).astype(np.int8)

    def _take_snapshot(self, epoch: float) -> EpochSnapshot:
        vectors = self._training.get_word_vectors(self.rows)
        self._dynamics.record_snapshot(epoch, vectors)
        with np.errstate(invalid="ignore"):  # the run may have diverged without being detected yet
            return epoch, (vectors / np.abs(vectors).max()).astype(np.float16)
