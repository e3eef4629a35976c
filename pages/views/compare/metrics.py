"""Quality metrics for comparing runs: a built-in score, an evaluation set or perplexity."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from pages.components.question_sets import render_set_picker, require_set
from pages.components.scores import NO_SCORE, SCORES
from pages.components.server import get_user_state
from pages.components.task_progress import wait_for_result
from pages.language import N_, ngettext, tr
from w2v_core.analysis.evaluation import MIN_QUESTIONS
from w2v_core.embeddings.formats import EvaluationSet
from w2v_core.workspace.experiments import MetricComparison
from w2v_core.workspace.runs import Run


class QualityMetric(NamedTuple):
    questions: EvaluationSet | None  # None for perplexity and the built-in scores
    label: str
    format: str
    description: str
    no_score_reason: str
    score_name: str | None = None  # "kind" or "topic"

    @property
    def confidence(self) -> float:
        return 0.95 if self.questions else 0.99

    def evaluate_runs(self, runs: Sequence[Run]) -> MetricComparison:
        results = get_user_state().results
        compute = (
            partial(results.compare_scores, runs, self.score_name)
            if self.score_name
            else partial(results.compare_runs, runs, self.questions)
        )
        return wait_for_result(
            tr("Scoring the runs"), (QualityMetric, self.score_name, self.questions, *runs), compute
        )

    def describe_results(self, measured: MetricComparison) -> str:
        """Return a caption that explains `measured`, its coverage and its confidence intervals."""
        if not measured.values:
            return tr(self.no_score_reason)
        interval_note = tr("The intervals are at {level:.0%} confidence.", level=self.confidence)
        if not self.questions:
            return f"{tr(self.description)} {interval_note}"
        coverage_note = ngettext(
            "It is on the set's one question.",
            "It is on the {common:,} of {count:,} questions that all cover.",
            len(self.questions.words),
            common=measured.common_question_count,
        )
        description = f"{self.description} {coverage_note} {interval_note}"
        is_unequal = len(set(measured.coverages.values())) > 1
        return description + tr(" A smaller vocabulary still has fewer wrong answers to give.") * (
            is_unequal and self.questions.kind != "pairs"
        )

    def group_comparable_runs(self, runs: Sequence[Run]) -> list[list[Run]]:
        """Partition `runs` into groups within which this metric is comparable."""
        return (
            get_user_state().results.group_by_perplexity(runs)
            if self is PERPLEXITY
            else [list(runs)]
        )


PERPLEXITY = QualityMetric(
    None,
    N_("Validation perplexity"),
    ".1f",
    N_("Lower perplexity is better. It compares output layers, but not architectures."),
    N_("Perplexity needs a validation set, and a model that predicts single words."),
)


_BUILT_IN_METRICS = {
    "kind": QualityMetric(
        None, N_("Similarity score (bits)"), ".2f", SCORES["kind"].description, NO_SCORE, "kind"
    ),
    "topic": QualityMetric(
        None, N_("Relatedness score"), ".1%", SCORES["topic"].description, NO_SCORE, "topic"
    ),
    "perplexity": PERPLEXITY,
}


def render_metric_picker() -> QualityMetric:
    built_in_options = {name: tr(metric.label) for name, metric in _BUILT_IN_METRICS.items()}
    if (
        key := render_set_picker(tr("Metric"), "measure", "", built_in_options)
    ) in built_in_options:
        return _BUILT_IN_METRICS[key]
    questions = require_set(key)
    is_pairs = questions.kind == "pairs"
    meaning = tr("Spearman's correlation with the ratings") if is_pairs else tr("the accuracy")
    return QualityMetric(
        questions,
        questions.name,
        ".3f" if is_pairs else ".1%",
        tr("The score is {meaning}, so higher is better.", meaning=meaning),
        tr(
            "A fair comparison needs {count} questions that all runs cover. This set "
            "has fewer. Choose another metric, or leave out the run with the smallest vocabulary.",
            count=MIN_QUESTIONS,
        ),
    )
