"""Cached summaries and scores of many runs, without retaining their weights."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from math import exp
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from w2v_core.analysis.evaluation.comparing import compare_outcomes
from w2v_core.analysis.evaluation.curves import ScorePoint
from w2v_core.analysis.evaluation.intervals import Interval
from w2v_core.analysis.evaluation.neighbour_score import (
    MEASURES,
    Estimate,
    NeighbourScore,
    compare_with_best,
    select_common_tokens,
)
from w2v_core.analysis.evaluation.perplexity import (
    compute_losses,
    estimate_mean_loss,
    get_examples_key,
)
from w2v_core.analysis.evaluation.scores import Evaluation, SectionScore, evaluate_vectors
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.container import CorruptFileError
from w2v_core.common.errors import ExplorerError
from w2v_core.common.progress import OnProgress, iter_with_progress, scale_progress
from w2v_core.corpus.corpus import Corpus
from w2v_core.embeddings.formats.evaluation_sets import EvaluationSet
from w2v_core.embeddings.queries import find_watched_neighbours
from w2v_core.training.plan import matches_config, resolve_config
from w2v_core.workspace.experiments.trials import Trial
from w2v_core.workspace.runs.files import Run
from w2v_core.workspace.runs.loaded_run import LoadedRun
from w2v_core.workspace.runs.texts import compute_digest
from w2v_core.workspace.runs.workspace import Workspace

_CACHE_SIZE, _SCORE_CACHE_SIZE = 512, 128  # entries per cache
_TABLE_CACHE_SIZE = 4096  # a table of more runs than this would evict each entry before its reuse


class MetricComparison(NamedTuple):
    """Runs compared by one metric. A run that has no value, or fails to load, is omitted."""

    values: dict[Run, float]
    leaders: list[Run]  # the best, and those that tie with it
    coverages: dict[Run, float]  # the fraction of questions that each run covers
    intervals: dict[Run, Interval]
    common_question_count: int = 0


class RunResult(NamedTuple):
    """The quality of one run, on its own validation set and on the questions that it covers."""

    scores: dict[str, Estimate]  # by measure; empty if the run has no score
    evaluations: dict[str, tuple[str, SectionScore]]  # each set's kind and total, by its name


class ResultCache:
    """Cached results for the runs of a workspace.

    Only `get_summary`, `find_saved_runs` and `group_by_perplexity` are fast. The others load each
    run.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._loaded_runs: WeakValueDictionary[Run, LoadedRun] = WeakValueDictionary()
        self._load_run_cached = lru_cache(maxsize=1)(self.load_run)
        self.get_summary = lru_cache(_TABLE_CACHE_SIZE)(workspace.read_summary)
        self._get_mean_scores = lru_cache(_TABLE_CACHE_SIZE)(self._estimate_mean_scores)
        self._evaluate_run_cached = lru_cache(_CACHE_SIZE)(self._evaluate_run)
        self.get_score = lru_cache(_SCORE_CACHE_SIZE)(self._load_neighbour_score)
        self.get_neighbours = lru_cache(_SCORE_CACHE_SIZE)(self._find_neighbours)
        self._score_curves: LRUCache[Run, list[ScorePoint]] = LRUCache(_SCORE_CACHE_SIZE)
        self._get_losses = lru_cache(_SCORE_CACHE_SIZE)(self._compute_losses)

    def load_run(self, run: Run) -> LoadedRun:
        """Load `run`, or return the loaded instance if anything still references it."""
        self._loaded_runs[run] = loaded_run = self._loaded_runs.get(run) or LoadedRun(
            self._workspace, run
        )
        return loaded_run

    def find_saved_runs(self, trials: Sequence[Trial]) -> list[Run | None]:
        """Return the latest finished or diverged run with each trial's settings, or None."""
        digests = {compute_digest(trial.corpus) for trial in trials}
        completed_runs = [
            (run, summary.config)
            for run in self._workspace.list_runs()
            if run.corpus in digests
            and (summary := self.get_summary(run))
            and summary.history.outcome in ("finished", "diverged")
            and not summary.history.started_from
        ]

        def find_latest_run(corpus: Corpus, requested_config: TrainConfig) -> Run | None:
            resolve_config(corpus, requested_config)  # validate before any training starts
            runs_on_corpus = (
                (run, config)
                for run, config in completed_runs
                if run.corpus == compute_digest(corpus)
            )
            return next(
                (
                    run
                    for run, config in runs_on_corpus
                    if matches_config(config, corpus, requested_config)
                ),
                None,
            )

        return [find_latest_run(trial.corpus, trial.config) for trial in trials]

    def group_by_perplexity(self, runs: Sequence[Run]) -> list[list[Run]]:
        """Group the runs that have a perplexity, so that it is comparable within each group.

        A fine-tuned run has none, since its source may have been trained on the validation set.
        """
        groups: dict[object, list[Run]] = {}
        for run in runs:
            summary = self.get_summary(run)
            if (
                run.corpus
                and summary
                and (key := get_examples_key(summary.config))
                and not summary.history.started_from
            ):
                saw_validation_copies = summary.history.saw_validation_copies
                groups.setdefault((run.corpus, key, saw_validation_copies), []).append(run)
        return list(groups.values())

    def compare_runs(
        self, runs: Sequence[Run], questions: EvaluationSet | None, on_progress: OnProgress
    ) -> MetricComparison:
        """Compare `runs` on the `questions` that all of them cover or, for None, by perplexity."""
        if questions is None:
            return self._compare_perplexities(runs, on_progress)
        evaluations = self.evaluate_runs(runs, questions, on_progress)
        if not evaluations:
            return MetricComparison({}, [], {}, {})
        evaluated_runs = list(evaluations)
        totals, common_question_count, leaders = compare_outcomes(
            questions, [evaluations[run].outcomes for run in evaluated_runs]
        )
        totals_by_run = dict(zip(evaluated_runs, totals, strict=True))
        return MetricComparison(
            {run: total.score for run, total in totals_by_run.items() if total.score is not None},
            [evaluated_runs[index] for index in leaders],
            {run: evaluations[run].total.coverage for run in evaluated_runs},
            {run: total.interval for run, total in totals_by_run.items() if total.interval},
            common_question_count,
        )

    def compute_common_scores(
        self, runs: Sequence[Run], on_progress: OnProgress
    ) -> dict[Run, NeighbourScore]:
        """Score the runs on the first run's text, on the validation words that they all have."""
        comparable_runs = [run for run in runs if self._has_same_tokens(run, runs[0])]
        scores = {
            run: s
            for run in iter_with_progress(comparable_runs, on_progress)
            if (s := self.get_score(run))
        }
        return dict(zip(scores, select_common_tokens([*scores.values()]), strict=False))

    def compare_scores(
        self, runs: Sequence[Run], measure: str, on_progress: OnProgress
    ) -> MetricComparison:
        scores = self.compute_common_scores(runs, on_progress)
        estimates = {run: score.estimate_mean(measure) for run, score in scores.items()}
        differences = compare_with_best([*scores.values()], measure)
        return MetricComparison(
            {run: estimate.value for run, estimate in estimates.items()},
            [[*scores][index] for index, difference in differences.items() if not difference.sign],
            {},
            {run: estimate.interval for run, estimate in estimates.items()},
        )

    def estimate_differences(
        self, runs: Sequence[Run], on_progress: OnProgress
    ) -> dict[str, dict[Run, Estimate]]:
        """Return, by measure, the paired difference of the best of `runs` from each, best first."""
        scores = self.compute_common_scores(runs, on_progress)
        return {
            measure: {
                [*scores][index]: difference
                for index, difference in compare_with_best([*scores.values()], measure).items()
            }
            for measure in MEASURES
        }

    def compute_results(
        self, runs: Sequence[Run], question_sets: Sequence[EvaluationSet], on_progress: OnProgress
    ) -> dict[Run, RunResult]:
        results = {}
        for run in iter_with_progress(runs, on_progress):
            results[run] = result = RunResult(self._get_mean_scores(run), {})
            with suppress(ExplorerError):  # the error is displayed when the run is selected
                for questions in question_sets:
                    evaluation = self._evaluate_run_cached(run, questions)
                    result.evaluations[questions.name] = questions.kind, evaluation.total
        return results

    def compute_score_curves(
        self, runs: Sequence[Run], on_progress: OnProgress
    ) -> dict[Run, list[ScorePoint]]:
        for index, run in enumerate(runs):
            if run not in self._score_curves:
                with suppress(CorruptFileError):  # as above
                    self._score_curves[run] = self._load_run_cached(run).compute_score_curve(
                        scale_progress(on_progress, index / len(runs), (index + 1) / len(runs))
                    )
        return {run: self._score_curves.get(run, []) for run in runs}

    def evaluate_runs(
        self, runs: Sequence[Run], questions: EvaluationSet, on_progress: OnProgress
    ) -> dict[Run, Evaluation]:
        """Evaluate each run on the `questions` that it covers."""
        evaluations = {}
        for run in iter_with_progress(runs, on_progress):
            with suppress(ExplorerError):  # the error is displayed when the run is selected
                evaluations[run] = self._evaluate_run_cached(run, questions)
        return evaluations

    def _evaluate_run(self, run: Run, questions: EvaluationSet) -> Evaluation:
        evaluation = evaluate_vectors(self._load_run_cached(run).vectors, questions)
        return replace(evaluation, sections=[], missed=[], pairs=[])  # details use too much memory

    def _has_same_tokens(self, run: Run, other: Run) -> bool:
        """Return whether two runs have the same tokens, regardless of vocabulary pruning."""
        first, second = self.get_summary(run), self.get_summary(other)
        if run.corpus == other.corpus or not (first and second):
            return run.corpus == other.corpus
        pruning_settings = {
            (s.text_config.min_count, s.text_config.max_words) for s in (first, second)
        }
        return first.word_set_hash == second.word_set_hash and len(pruning_settings) > 1

    def _find_neighbours(self, run: Run, words: tuple[str, ...]) -> list[list[str]]:
        with suppress(ExplorerError):
            vectors = self._load_run_cached(run).vectors
            return [find_watched_neighbours(vectors, word) for word in words]
        return [[] for _ in words]

    def _load_neighbour_score(self, run: Run) -> NeighbourScore | None:
        with suppress(ExplorerError):
            return self._load_run_cached(run).score
        return None

    def _estimate_mean_scores(self, run: Run) -> dict[str, Estimate]:
        score = self.get_score(run)
        return {name: score.estimate_mean(name) for name in MEASURES} if score else {}

    def _compute_losses(self, run: Run) -> NDArray[np.float64] | None:
        model, corpus = (loaded_run := self._load_run_cached(run)).model, loaded_run.corpus
        return compute_losses(model, corpus) if model and corpus else None

    def _compare_perplexities(
        self, runs: Sequence[Run], on_progress: OnProgress
    ) -> MetricComparison:
        """Compare by perplexity. A run ties unless a paired test finds its losses higher."""
        optional_losses = {
            run: self._get_losses(run) for run in iter_with_progress(runs, on_progress)
        }
        losses = {run: values for run, values in optional_losses.items() if values is not None}
        means = {run: estimate_mean_loss(values) for run, values in losses.items()}
        ranked_runs = sorted(means, key=means.__getitem__)
        comparable = [run for run in ranked_runs if len(losses[run]) == len(losses[ranked_runs[0]])]
        return MetricComparison(
            {run: exp(mean.value) for run, mean in means.items()},
            [
                r
                for r in comparable
                if not estimate_mean_loss(losses[r] - losses[ranked_runs[0]]).sign
            ],
            {},
            {run: (exp(mean.interval[0]), exp(mean.interval[1])) for run, mean in means.items()},
        )
