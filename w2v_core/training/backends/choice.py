"""Backend selection: the fastest that passes its self-check, or the CPU for a short run."""

from dataclasses import replace
from typing import NamedTuple

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.training.backends import checks
from w2v_core.training.backends.cpu_time import estimate_cpu_seconds
from w2v_core.training.backends.hardware import (
    FALLBACK_BACKEND,
    Backend,
    list_allowed_backends,
    list_backends,
    restrict_device_to_cpu,
)

_SHORT_RUN_SECONDS = 3  # such a run finishes on the CPU before a GPU has initialised


class BackendChoice(NamedTuple):
    backend: Backend
    note: str | None = None  # why another backend was rejected


def choose_backend(corpus: Corpus, config: TrainConfig) -> BackendChoice:
    """Return the backend that should train `config` on `corpus`.

    `config` must have its defaults filled in. With a GPU, the first long run waits for the checks.
    """
    allowed = list_candidate_backends(corpus, config)
    if all(backend.device == "cpu" for backend in allowed):
        # On a CPU numba is always faster, so no timing is needed and no run waits for a check.
        results = {backend: checks.load_cached_check(backend) for backend in allowed}
        working = [backend for backend, check in results.items() if not check or check.passed]
    else:
        results = {backend: checks.get_or_run_check(backend) for backend in allowed}
        speeds = {b: c.words_per_second for b, c in results.items() if c and c.words_per_second}
        working = sorted(speeds, key=speeds.__getitem__, reverse=True)

    chosen = working[0] if working else _choose_fallback(corpus, config, allowed)
    for backend, check in results.items():
        if check and check.reason and backend != chosen:
            return BackendChoice(chosen, format_fallback_note(backend, check.reason, chosen))
    return BackendChoice(chosen)


def list_candidate_backends(corpus: Corpus, config: TrainConfig) -> list[Backend]:
    """Return the allowed backends, or for a short run only the CPU's, without querying a GPU."""
    is_slow = config.layer_info.scores_every_word  # even on a short text
    is_short = not is_slow and estimate_cpu_seconds(corpus, config) < _SHORT_RUN_SECONDS
    return list_allowed_backends(restrict_device_to_cpu(config) if is_short else config)


def format_fallback_note(failed: Backend, reason: str, chosen: Backend) -> str:
    return Message(
        "This run uses {chosen}, because {failed} does not work here: {reason}.",
        chosen=chosen.name,
        failed=failed.name,
        reason=reason,
    )


def precheck_backends() -> None:
    """Run the self-checks at server start, so that the first run does not wait for them."""
    if all(backend.device == "cpu" for backend in list_backends()):
        checks.get_or_run_check(list_backends()[0], is_timed=False)
    else:
        for backend in list_backends():
            checks.get_or_run_check(backend)


def _choose_fallback(corpus: Corpus, config: TrainConfig, failed: list[Backend]) -> Backend:
    auto_config = replace(config, engine="auto", device="auto")
    return (
        FALLBACK_BACKEND
        if list_candidate_backends(corpus, auto_config) == failed
        else choose_backend(corpus, auto_config)[0]
    )
