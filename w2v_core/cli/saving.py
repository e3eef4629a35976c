"""Training that saves the model on success, interruption or divergence."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path

from w2v_core.cli import signals
from w2v_core.cli.signals import Interrupted
from w2v_core.common.atomic import is_stream
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.initialization.fine_tuning import PretrainedSource
from w2v_core.training.model import Model
from w2v_core.training.training_run import DivergedError, Training, run_steps_with_warnings


def train_and_save(
    output_path: Path,
    corpus: Corpus,
    config: TrainConfig,
    on_progress: Callable[[float], object],
    start: PretrainedSource | None = None,
) -> Model:
    """Train a model on `corpus`, save it to `output_path`, and return it.

    `Interrupted` and `DivergedError` are raised only after the partial model is saved.
    """
    training = Training(corpus, config, start=start)
    with ExitStack() as until_saved:
        try:
            with closing(run_steps_with_warnings(training)) as steps:
                on_progress(next(steps).fraction)  # before this, there is no model to save
                pending_signals = until_saved.enter_context(signals.defer_signals())
                for progress in steps:
                    on_progress(progress.fraction)
                    if pending_signals:
                        break
        except DivergedError as error:
            save_with_fallback(
                error.model,
                path := _get_unfinished_path(output_path, "diverged")
                if output_path.exists()
                else output_path,
            )
            diverged_error = DivergedError(f"{error} The weights are in {path}.", error.model)
        else:
            return _save_final_model(training.get_model(), output_path, pending_signals)
    # Outside the block, so that a pending signal is raised first and ends a sweep.
    raise diverged_error


def _save_final_model(model: Model, output_path: Path, pending_signals: list[int]) -> Model:
    is_finished = model.history.outcome == "finished"
    save_with_fallback(
        model,
        path := output_path if is_finished else _get_unfinished_path(output_path, "interrupted"),
    )
    if pending_signals:
        description = "the finished model" if is_finished else "the model so far"
        raise Interrupted(pending_signals[0], f"Interrupted; {description} is saved as {path}.")
    return model


def save_with_fallback(model: Model, path: Path) -> None:
    """Save `model` to `path`. If that fails, save it to a temporary directory and raise."""
    with signals.defer_signals():
        try:
            # Opening a pipe blocks until it has a reader, so the call must be interruptible.
            with signals.raise_on_signal() if is_stream(path) else nullcontext():
                model.save(path)
        except (ExplorerError, Interrupted) as error:
            try:
                model.save(
                    fallback_path := Path(tempfile.mkdtemp(prefix="w2v-explorer-"), "model.w2v")
                )
            except (OSError, ExplorerError):
                raise error from None
            message = f"{str(error) or 'Interrupted.'} The model is in {fallback_path} instead."
            if isinstance(error, Interrupted):
                raise Interrupted(error.number, message) from None
            raise ExplorerError(message) from None


def _get_unfinished_path(output_path: Path, suffix: str) -> Path:
    """Return `output_path` with `suffix` in its stem, so that a finished model is not replaced."""
    return (
        output_path
        if is_stream(output_path)
        else output_path.with_stem(f"{output_path.stem}-{suffix}")
    )
