"""The training animation of a run that is in progress."""

import threading

from w2v_core.analysis.maps.animation import (
    MapAnimation,
    encode_frame,
    get_frame_neighbour_count,
    select_animated_rows,
)
from w2v_core.embeddings.examples import resolve_watched_words
from w2v_core.embeddings.vectors import Vectors
from w2v_core.training.snapshots import SnapshotRecorder
from w2v_core.training.training_run import Training
from w2v_core.word2vec.history import Snapshots


class LiveAnimation:
    """Snapshots recorded by the training thread, and rendered as frames only on demand."""

    def __init__(
        self, training: Training, vectors: Vectors, watched_words: str, corpus_name: str
    ) -> None:
        matches = resolve_watched_words(vectors, watched_words, corpus_name).values()
        watched_rows = [row for row in matches if row is not None]
        rows = select_animated_rows(vectors.words, watched_rows)
        words, highlighted = [vectors.words[row] for row in rows], [*map(rows.index, watched_rows)]
        self._animation = MapAnimation(
            words, [], [], get_frame_neighbour_count(len(rows)), highlighted
        )
        self._recorder, self._epoch = SnapshotRecorder(training, rows), 0.0
        self._lock = threading.Lock()

    def record_step(self, epoch: float) -> None:
        """Take a snapshot if one is due at the fractional `epoch`."""
        self._epoch = epoch
        self._recorder.record_if_due(epoch)

    def get_snapshots(self) -> Snapshots:
        return self._recorder.get_snapshots(self._epoch)

    def render_frames(self) -> MapAnimation:
        """Render the new snapshots, and return a copy of the whole animation so far."""
        animation = self._animation
        with self._lock:
            for epoch, vectors in self._recorder.recorded[len(animation.frames) :]:
                animation.epochs.append(epoch)
                animation.frames.append(encode_frame(vectors, animation.nearest))
            return animation._replace(epochs=[*animation.epochs], frames=[*animation.frames])
