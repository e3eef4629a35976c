"""Evaluation of word vectors: scores, perplexity, and learning curves."""

from w2v_core.analysis.evaluation.curves import ScorePoint, find_overfitting_point
from w2v_core.analysis.evaluation.intervals import Interval
from w2v_core.analysis.evaluation.neighbour_score import (
    MEASURES,
    Estimate,
    NeighbourScore,
    select_common_tokens,
)
from w2v_core.analysis.evaluation.scores import (
    DEFAULT_RESTRICTION,
    MIN_QUESTIONS,
    Evaluation,
    RatedPair,
    SectionScore,
    evaluate_vectors,
)
