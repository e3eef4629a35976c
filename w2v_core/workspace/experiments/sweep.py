"""A sweep as a directory of model files, trained locally or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from w2v_core.common.atomic import check_writable, report_write_failure
from w2v_core.common.config.text import TextConfig
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.container import parse_container
from w2v_core.common.errors import ExplorerError
from w2v_core.common.progress import OnProgress, scale_progress
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.serialization import pack_corpus, strip_vocabulary, unpack_corpus
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.model import Model, pack_model, unpack_model
from w2v_core.training.plan import matches_config, resolve_config
from w2v_core.training.training_run import train
from w2v_core.workspace.experiments.trials import (
    Trial,
    find_first_equivalents,
    train_allowing_divergence,
)

_CONNECT_TIMEOUT_SECONDS = 10


class TrialResult(NamedTuple):
    trial: Trial
    model: Model
    path: Path
    is_skipped: bool  # the model file already existed


def run_sweep(
    trials: Sequence[Trial],
    output_directory: Path,
    scheduler: str | None,
    on_progress: OnProgress,
    train_and_save: Callable[[Path, Corpus, TrainConfig, OnProgress], Model],
    save_model: Callable[[Model, Path], None],
) -> Iterator[TrialResult]:
    """Yield a result per trial. Each model is saved at once, so that a sweep can be resumed."""
    paths = [
        output_directory / (",".join(f"{n}={v}" for n, v in t.varied.items()) + ".w2v")
        for t in trials
    ]
    missing_indices = [index for index, path in enumerate(paths) if not path.exists()]
    for index, (trial, path) in enumerate(zip(trials, paths, strict=True)):
        if index not in missing_indices:
            _check_model_matches_trial(Model.load(path), trial, path)
        elif scheduler is None:
            resolve_config(trial.corpus, trial.config)  # validate before any training starts
    with report_write_failure(output_directory):
        output_directory.mkdir(parents=True, exist_ok=True)
    for index in missing_indices:
        check_writable(paths[index])
    for index in sorted(set(range(len(trials))) - set(missing_indices)):
        yield TrialResult(trials[index], Model.load(paths[index]), paths[index], is_skipped=True)

    first_equivalent = find_first_equivalents(trials)
    unique_indices = [index for index in missing_indices if first_equivalent[index] == index]
    if scheduler and unique_indices:
        for unique_index, model in train_on_cluster(
            [trials[index] for index in unique_indices], scheduler, on_progress
        ):
            save_model(model, paths[unique_indices[unique_index]])
            yield TrialResult(
                trials[unique_indices[unique_index]],
                model,
                paths[unique_indices[unique_index]],
                is_skipped=False,
            )
    for index in missing_indices:
        corpus, config = trials[index][:2]
        if first_equivalent[index] != index:  # retraining would differ only by thread scheduling
            save_model(
                model := _relabel_model(trials[index], Model.load(paths[first_equivalent[index]])),
                paths[index],
            )
        elif scheduler:
            continue
        else:
            progress_range = (
                unique_indices.index(index) / len(unique_indices),
                (unique_indices.index(index) + 1) / len(unique_indices),
            )
            model = train_allowing_divergence(
                train_and_save,
                paths[index],
                corpus,
                config,
                scale_progress(on_progress, *progress_range),
            )
        yield TrialResult(trials[index], model, paths[index], is_skipped=False)


def _relabel_model(trial: Trial, model: Model) -> Model:
    machine_settings = {
        name: getattr(model.config, name) for name in ("threads", "device", "engine")
    }
    corpus, config = (
        trial.corpus,
        apply_defaults(trial.corpus, replace(trial.config, **machine_settings)),
    )
    return replace(model, vocabulary=corpus.vocabulary, text_config=corpus.config, config=config)


def _check_model_matches_trial(model: Model, trial: Trial, path: Path) -> None:
    def get_text_key(vocabulary: Vocabulary, config: TextConfig) -> object:
        """Return the word counts and text options that a saved model retains."""
        vocabulary, config = strip_vocabulary(vocabulary, config)
        return dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True)), config

    corpus = trial.corpus
    if (
        model.history.started_from
        or get_text_key(model.vocabulary, model.text_config)
        != get_text_key(corpus.vocabulary, corpus.config)
        or not matches_config(model.config, corpus, trial.config)
    ):
        raise ExplorerError(
            f"{path} was trained on another text or with other settings; give another folder."
        )


def train_on_cluster(
    trials: Sequence[Trial], scheduler: str, on_progress: OnProgress
) -> Iterator[tuple[int, Model]]:
    """Yield (trial index, model) pairs. Data is sent as containers, so no shared disk is needed."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise ExplorerError("--scheduler needs Dask; install this project's dask extra.") from None
    try:
        client = Client(scheduler, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ExplorerError(f"No Dask scheduler answers at {scheduler}; check it.") from error
    with client:
        corpora = {trial.corpus for trial in trials}
        corpus_futures = {
            c: client.submit(bytes, pack_corpus(c).to_bytes(), pure=False) for c in corpora
        }
        index_by_future = {
            client.submit(
                _train_on_worker, corpus_futures[corpus], asdict(config), pure=False
            ): index
            for index, (corpus, config, *_) in enumerate(trials)
        }
        for count, future in enumerate(as_completed(index_by_future, loop=client.loop), 1):
            try:
                data = future.result()
            except ExplorerError:
                raise
            except Exception as error:  # a worker was lost, or lacks this project
                raise ExplorerError(
                    f"A run failed on the cluster ({type(error).__name__}); check that each "
                    "worker has this version of the project, and start the sweep again."
                ) from error
            on_progress(count / len(trials))
            yield (
                index_by_future.pop(future),
                unpack_model(parse_container(data, "", ("model",)), ""),
            )
            future.release()


def _train_on_worker(corpus_bytes: bytes, settings: dict[str, Any]) -> bytes:
    corpus = unpack_corpus(parse_container(corpus_bytes, "The text", ("corpus",)))
    return pack_model(train_allowing_divergence(train, corpus, TrainConfig(**settings))).to_bytes()
