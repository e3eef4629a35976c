"""Predefined trials, and the conversion of a series of trials to and from a `PendingJob`."""

from collections.abc import Sequence
from dataclasses import replace

from w2v_core.common.config.settings import get_changed_settings
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus, load_sample_corpus
from w2v_core.corpus.samples.catalogue import DEFAULT_SAMPLE, SAMPLES
from w2v_core.training.initialization.fine_tuning import PretrainedSource
from w2v_core.workspace.experiments.presets import get_base_config
from w2v_core.workspace.experiments.trials import Trial
from w2v_core.workspace.runs.loaded_run import LoadedRun, format_source_name
from w2v_core.workspace.runs.pending_jobs import PendingJob
from w2v_core.workspace.runs.texts import compute_digest
from w2v_core.workspace.runs.workspace import Workspace

# "Energy" was a virtue in one century, and is a fuel in the next.
DEMO_QUERY = {"by": "year", "periods": "1900", "word": "energy"}


def build_characters_trial(corpus: Corpus) -> Trial:
    """Return a topic trial, which groups characters by faction instead of by role."""
    return Trial(corpus, TrainConfig(aim="topic"), {})


def build_demo_trial() -> Trial:
    return Trial(load_sample_corpus(DEFAULT_SAMPLE), TrainConfig(), {})


def supports_demo_query(loaded_run: LoadedRun) -> bool:
    """Return whether `DEMO_QUERY` applies to `loaded_run`."""
    is_on_default_sample = (
        loaded_run.run.corpus and loaded_run.run.source == SAMPLES[DEFAULT_SAMPLE].title
    )
    return bool(is_on_default_sample) and DEMO_QUERY["word"] in loaded_run.vectors


def build_first_trial(sample: str) -> Trial:
    corpus = load_sample_corpus(sample)
    return Trial(corpus, get_base_config(corpus), {})


def build_pending_job(trials: Sequence[Trial]) -> PendingJob:
    """Build a job from `trials`, which share one text but may differ in `min_count`."""
    stored_trials = [
        {
            "config": get_changed_settings(config),
            "varied": varied,
            "start": pretrained_source and pretrained_source.name,
        }
        for _, config, varied, pretrained_source in trials
    ]
    return PendingJob(compute_digest(trials[0].corpus), trials[0].corpus.name, trials=stored_trials)


def restore_trials(pending_job: PendingJob, workspace: Workspace) -> list[Trial]:
    corpus = workspace.corpus_store.read_corpus(pending_job.text, pending_job.source)

    def load_pretrained_source(name: str) -> PretrainedSource:
        if run := next(
            (run for run in workspace.list_runs() if format_source_name(run) == name), None
        ):
            return LoadedRun(workspace, run).pretrained_source
        raise ExplorerError("That training went on from {name}, which has been deleted.", name=name)

    trials = []
    for stored_trial in pending_job.trials:
        varied, pretrained_source = (
            stored_trial["varied"],
            stored_trial["start"] and load_pretrained_source(stored_trial["start"]),
        )
        min_count = varied.get("min_count")
        pruned_corpus = min_count and corpus.reprune_vocabulary(
            replace(corpus.config, min_count=min_count)
        )
        trials.append(
            Trial(
                pruned_corpus or corpus,
                TrainConfig(**stored_trial["config"]),
                varied,
                pretrained_source,
            )
        )
    return trials
