"""Comparison of runs' scores, with significance tests.

A run with a small vocabulary covers only the questions about frequent words, which are easier. So
runs are compared on the questions that all of them cover.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.evaluation.scores import Outcomes, SectionScore, score_section
from w2v_core.embeddings.formats.evaluation_sets import EvaluationSet

_SIGNIFICANCE_LEVEL = 0.05
_BOOTSTRAP_SAMPLES = 1_000


class Comparison(NamedTuple):
    totals: list[SectionScore]
    common_count: int  # questions that every run covers
    best_indices: list[int]  # the best run, and those that tie with it


def compare_outcomes(questions: EvaluationSet, outcomes: Sequence[Outcomes]) -> Comparison:
    is_common = np.asarray(~np.isnan(outcomes).any(0))
    totals = [score_section("total", questions, run, is_common) for run in outcomes]
    scores = {index: total.score for index, total in enumerate(totals) if total.score is not None}
    best = max(scores, key=scores.__getitem__, default=0)

    def is_tied_with_best(index: int) -> bool:
        if questions.kind == "pairs":
            ratings = np.array(questions.ratings)[is_common]
            return _is_correlation_tied(
                ratings, outcomes[best][is_common], outcomes[index][is_common]
            )
        return _is_accuracy_tied(outcomes[best][is_common] - outcomes[index][is_common])

    return Comparison(totals, int(is_common.sum()), list(filter(is_tied_with_best, scores)))


def _is_accuracy_tied(differences: Outcomes) -> bool:
    """Return whether McNemar's exact test finds no significant difference in accuracy."""
    from scipy.stats import binomtest

    discordant_count = int(np.count_nonzero(differences))
    return not discordant_count or bool(
        binomtest(int((differences > 0).sum()), discordant_count).pvalue > _SIGNIFICANCE_LEVEL
    )


def _is_correlation_tied(ratings: NDArray[np.float64], best: Outcomes, other: Outcomes) -> bool:
    """Return whether a bootstrap finds no significant gap in Spearman's correlation."""
    from scipy.stats import rankdata

    ranks = rankdata([ratings, best, other], axis=1)
    rng, loss_count = np.random.default_rng(0), 0
    for _ in range(_BOOTSTRAP_SAMPLES):
        with np.errstate(all="ignore"):  # a small resample may be constant
            _, best_correlation, other_correlation = np.corrcoef(
                rng.choice(ranks, len(ratings), axis=1)
            )[0]
        loss_count += not best_correlation > other_correlation
    return loss_count > _BOOTSTRAP_SAMPLES * _SIGNIFICANCE_LEVEL / 2
