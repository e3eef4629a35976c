"""Retraining on subsets of the corpus, for split-half stability and sentence ablation."""

import math
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.evidence.attribution import SentenceAttribution
from w2v_core.analysis.stability import NEIGHBOUR_COUNT, SPLIT_COUNT, SplitHalfEmbeddings
from w2v_core.common.errors import NothingToLearnError
from w2v_core.common.machine import get_default_threads
from w2v_core.common.progress import OnProgress, ignore_progress, scale_progress
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.subsets import split_in_half
from w2v_core.corpus.vocabulary import count_ids
from w2v_core.embeddings.nearest import Floats
from w2v_core.embeddings.vectors import normalize_rows
from w2v_core.training.model import Model
from w2v_core.training.training_run import DivergedError, Training

_MIN_RANK_INCREASE = 5  # ranks
_UNSTABLE_RANK_FACTOR = 3  # times the original rank


def can_retrain(model: Model) -> bool:
    """Return whether `model` neither diverged nor was fine-tuned from another corpus."""
    return not model.history.started_from and model.history.outcome != "diverged"


def train_split_halves(
    corpus: Corpus, model: Model, on_progress: OnProgress = ignore_progress
) -> SplitHalfEmbeddings:
    """Retrain `model` on each half of `SPLIT_COUNT` splits, at the cost of about three runs."""
    packed: list[NDArray[np.int8]] = []
    half_count = 2 * SPLIT_COUNT
    for split in range(SPLIT_COUNT):
        for half in split_in_half(corpus, split):
            on_stage_progress = scale_progress(
                on_progress, len(packed) / half_count, (len(packed) + 1) / half_count
            )
            seed = (model.config.seed + 1 + len(packed)) % 2**32
            packed.append(
                SplitHalfEmbeddings.quantize_matrix(
                    _train_on_subset(half, model, seed, on_stage_progress)
                )
            )
    return SplitHalfEmbeddings(np.stack(packed))


class Ablation(NamedTuple):
    """A word's rank among another's neighbours, before and after ablation. 1 is the nearest."""

    original_rank: int
    rank_without_attributed: int
    rank_without_control: int

    @property
    def verdict(self) -> str:
        """The result: "localized" (in the attributed sentences), "diffuse" or "unstable".

        "unstable" means that removing the control sentences also lowers the
        rank.
        """
        if self.rank_without_control > max(
            NEIGHBOUR_COUNT, _UNSTABLE_RANK_FACTOR * self.original_rank
        ):
            return "unstable"
        baseline_rank = max(self.original_rank, self.rank_without_control)
        return (
            "localized"
            if self.rank_without_attributed
            >= max(2 * baseline_rank, baseline_rank + _MIN_RANK_INCREASE)
            else "diffuse"
        )


def run_ablation(
    attribution: SentenceAttribution,
    model: Model,
    first: int,
    second: int,
    on_progress: OnProgress = ignore_progress,
) -> Ablation:
    """Rank `second` among the neighbours of `first`, before and after two retrainings.

    One excludes the attributed sentences, and the other the control sentences.
    """
    ranks = [compute_neighbour_rank(model.matrix, first, second)]
    for index, sentences in enumerate(
        (attribution.attributed_sentences, attribution.control_sentences)
    ):
        on_stage_progress = scale_progress(on_progress, index / 2, (index + 1) / 2)
        matrix = _train_on_subset(
            attribution.exclude_sentences(sentences), model, model.config.seed, on_stage_progress
        )
        ranks.append(compute_neighbour_rank(matrix, first, second))
    return Ablation(*ranks)


def compute_neighbour_rank(matrix: Floats, first: int, second: int) -> int:
    """Return the rank of row `second` among the neighbours of `first`. A zero row is last."""
    unit = normalize_rows(matrix)
    cosines = unit @ unit[first]
    is_ahead = (cosines >= cosines[second]) | (not unit[second].any())
    return int(np.delete(is_ahead, first).sum())


def _train_on_subset(subset: Corpus, model: Model, seed: int, on_progress: OnProgress) -> Floats:
    """Train on `subset` with the config and epoch count of `model`, and return the matrix.

    Words that are absent from `subset` get zero rows.
    """
    model_config, history = model.config, model.history
    last_epoch = history.points[-1].epoch if history.points else 1
    config = replace(
        model_config,
        seed=seed,
        holdout=0,
        epochs=model_config.epochs if history.outcome == "finished" else math.ceil(last_epoch),
        threads=min(model_config.threads, get_default_threads()),
        device="cpu" if model_config.device == "cpu" else "auto",
        engine="auto",
    )
    try:
        training = Training(subset, config, on_setup_progress=lambda _: on_progress(0))
        with closing(training.run_steps()) as steps:
            for progress in steps:
                on_progress(progress.fraction)
    except (DivergedError, NothingToLearnError):
        return np.zeros_like(model.matrix)
    is_present = (
        count_ids(subset.ids, len(subset.vocabulary.all_words))[: len(subset.vocabulary)] > 0
    )
    matrix: Floats = training.get_model().matrix * is_present[:, None]
    return matrix
