"""Evaluation on analogies and on rated word pairs, by gensim's rules.

Words are compared in upper case, and the most frequent case variant represents the others. A
question with an out-of-vocabulary word is skipped, so a score must be read with its coverage.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2v_core.analysis.evaluation.intervals import (
    Interval,
    compute_accuracy_interval,
    compute_spearman_interval,
)
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress, ignore_progress
from w2v_core.corpus.tokenization.tokens import normalize_unicode
from w2v_core.embeddings.formats.evaluation_sets import EvaluationSet
from w2v_core.embeddings.vectors import RowIndices, Vectors

DEFAULT_RESTRICTION = 300_000  # words
MIN_QUESTIONS = 10  # covered questions needed for a score
_GENSIM_TOP_ANSWERS = 5

# For each question, 1 or 0 if it is an analogy, the cosine if it is a pair, and NaN if not covered.
Outcomes = NDArray[np.float32]


class SectionScore(NamedTuple):
    """A section's accuracy or, for pairs, Spearman's correlation. `score` is None if undefined."""

    name: str
    score: float | None
    covered: int
    questions: int
    interval: Interval | None = None  # at 95% confidence
    correct: int | None = None  # of analogies

    @property
    def coverage(self) -> float:
        return self.covered / self.questions


class MissedAnalogy(NamedTuple):
    section: str
    question: tuple[str, ...]
    answer: str


class RatedPair(NamedTuple):
    words: tuple[str, ...]
    rating: float
    cosine: float


@dataclass(frozen=True)
class Evaluation:
    """A result. Analogies have `missed`; pairs have `pearson` and `pairs`, worst ranked first."""

    total: SectionScore
    outcomes: Outcomes
    sections: list[SectionScore]
    missed: list[MissedAnalogy]
    pairs: list[RatedPair]
    uncovered: dict[str, int]  # question count of each out-of-vocabulary word, descending
    pearson: float | None = None

    @property
    def no_score_reason(self) -> str:
        covered, questions = self.total.covered, self.total.questions
        if covered < MIN_QUESTIONS:
            return Message(
                "these embeddings cover {covered:,} of the {questions:,} questions, and a score "
                "needs {minimum}",
                minimum=MIN_QUESTIONS,
                covered=covered,
                questions=questions,
            )
        is_rating = len({pair.rating for pair in self.pairs}) == 1
        same = Message("rating") if is_rating else Message("cosine similarity")
        return Message(
            "all {covered:,} pairs that are covered have the same {quantity}, so none ranks higher",
            covered=covered,
            quantity=same,
        )


def evaluate_vectors(
    vectors: Vectors,
    questions: EvaluationSet,
    restrict: int = DEFAULT_RESTRICTION,
    on_progress: OnProgress = ignore_progress,
) -> Evaluation:
    """Score `vectors` on `questions`, using only the `restrict` most frequent words."""
    if restrict < 1:
        raise ExplorerError(
            "The vocabulary limit (restrict) must be 1 or more, not {restrict}.", restrict=restrict
        )
    first_row: dict[str, int] = {}
    canonical_rows = np.array(
        [first_row.setdefault(w.upper(), row) for row, w in enumerate(vectors.words[:restrict])]
    )

    def find_row(word: str) -> int:
        """Return the row of `word`, or -1. Unlike gensim, treat ' and ’ as equal."""
        forms = word, normalize_unicode(word), word.replace("'", "’")
        return next((first_row[f.upper()] for f in forms if f.upper() in first_row), -1)

    row_by_word = {
        word: find_row(word) for word in {word for words in questions.words for word in words}
    }
    rows = np.array([[row_by_word[word] for word in words] for words in questions.words])
    covered = np.flatnonzero((rows >= 0).all(1))
    missing_words = (
        word for words in questions.words for word in dict.fromkeys(words) if row_by_word[word] < 0
    )
    uncovered = dict(Counter(missing_words).most_common())
    if questions.kind == "pairs":
        return _evaluate_pairs(vectors, questions, covered, rows[covered], uncovered)
    answers = _solve_analogies(
        vectors.unit_matrix[:restrict], rows[covered], canonical_rows, on_progress
    )
    is_correct = np.where(answers < 0, -1, canonical_rows[answers]) == rows[covered, 3]
    outcomes = _build_outcomes(questions, covered, is_correct)
    names = np.array(questions.sections)
    missed = [
        MissedAnalogy(
            questions.sections[i], questions.words[i], vectors.words[row] if row >= 0 else ""
        )
        for i, row in zip(covered[~is_correct].tolist(), answers[~is_correct].tolist(), strict=True)
    ]
    sections = [
        score_section(name, questions, outcomes, names == name)
        for name in dict.fromkeys(questions.sections)
    ]
    total = score_section("total", questions, outcomes, np.ones(len(rows), bool))
    return Evaluation(total, outcomes, sections, missed, [], uncovered)


def _solve_analogies(
    unit: NDArray[np.float32], rows: RowIndices, canonical_rows: RowIndices, on_progress: OnProgress
) -> RowIndices:
    """Return the best row for each question, or -1 where gensim gives no answer.

    That happens if its five best candidates are all case variants of the question's own words.
    """
    from w2v_core.analysis.evaluation.analogy_search import find_best_answers  # slow import

    case_variants: dict[int, list[int]] = defaultdict(list)
    for row in np.flatnonzero(canonical_rows != np.arange(len(canonical_rows))).tolist():
        case_variants[int(canonical_rows[row])].append(row)

    question_rows = np.ascontiguousarray(rows[:, :3])
    answers, scores = find_best_answers(unit, question_rows, canonical_rows, on_progress)
    for index, (a, b, c) in enumerate(question_rows.tolist()):
        variant_rows = [row for word in {a, b, c} for row in case_variants[word]]
        if len(variant_rows) >= _GENSIM_TOP_ANSWERS:
            is_better = unit[variant_rows] @ (unit[b] - unit[a] + unit[c]) > scores[index]
            if is_better.sum() >= _GENSIM_TOP_ANSWERS:
                answers[index] = -1
    return answers


def _evaluate_pairs(
    vectors: Vectors,
    questions: EvaluationSet,
    covered: RowIndices,
    rows: RowIndices,
    uncovered: dict[str, int],
) -> Evaluation:
    from scipy.stats import rankdata

    ratings = np.array(questions.ratings)[covered]
    cosines = np.einsum(
        "ij,ij->i", vectors.unit_matrix[rows[:, 0]], vectors.unit_matrix[rows[:, 1]]
    )
    ranks = rankdata(ratings), rankdata(cosines)
    outcomes = _build_outcomes(questions, covered, cosines)
    total = score_section("total", questions, outcomes, np.ones(len(outcomes), bool))
    pairs = [
        RatedPair(questions.words[covered[i]], float(ratings[i]), float(cosines[i]))
        for i in np.argsort(-np.abs(ranks[0] - ranks[1]), kind="stable")
    ]
    return Evaluation(
        total, outcomes, [], [], pairs, uncovered, _compute_correlation(ratings, cosines)
    )


def score_section(
    name: str, questions: EvaluationSet, outcomes: Outcomes, is_in_section: NDArray[np.bool_]
) -> SectionScore:
    """Score the questions where `is_in_section` is true and `outcomes` is not NaN."""
    indices = np.flatnonzero(is_in_section & ~np.isnan(outcomes))
    section = SectionScore(name, None, len(indices), int(is_in_section.sum()))
    if questions.kind == "pairs":
        from scipy.stats import rankdata

        ratings = np.array(questions.ratings)[indices]
        if (score := _compute_correlation(rankdata(ratings), rankdata(outcomes[indices]))) is None:
            return section
        return section._replace(
            score=score, interval=compute_spearman_interval(score, len(indices))
        )
    is_correct = outcomes[indices] > 0
    section = section._replace(correct=int(is_correct.sum()))
    if len(indices) < MIN_QUESTIONS:
        return section
    analogies = [questions.words[index] for index in indices.tolist()]
    pair_keys = np.array(
        [[hash(words[start : start + 2]) for words in analogies] for start in (0, 2)]
    )
    interval = compute_accuracy_interval(is_correct, pair_keys)
    return section._replace(score=float(is_correct.mean()), interval=interval)


def _build_outcomes(questions: EvaluationSet, covered: RowIndices, values: ArrayLike) -> Outcomes:
    outcomes = np.full(len(questions.words), np.nan, np.float32)
    outcomes[covered] = values
    return outcomes


def _compute_correlation(first: NDArray[np.floating], second: NDArray[np.floating]) -> float | None:
    if len(first) < MIN_QUESTIONS or not np.ptp(first) or not np.ptp(second):
        return None
    return float(np.corrcoef(first, second)[0, 1])
