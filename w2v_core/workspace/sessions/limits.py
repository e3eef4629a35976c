"""Per-user resource limits."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from w2v_core.common.config.access import ALLOWED_VARIABLE
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress
from w2v_core.corpus.samples.catalogue import SAMPLE_PREFIX, SAMPLES
from w2v_core.corpus.samples.fetching import FetchError, fetch
from w2v_core.corpus.samples.language_models import HubError, ModelFiles, fetch_model, is_hub_model
from w2v_core.corpus.samples.published import LANGUAGE_MODELS, STANDARD_SETS
from w2v_core.corpus.samples.sample import Sample

_NOT_ALLOWED = Message("This server does not download {name}; ask whoever runs it.")


def _list_allowed_names() -> list[str]:
    return os.environ.get(ALLOWED_VARIABLE, "").replace(",", " ").split()


@dataclass(frozen=True)
class Limits:
    """Resource limits. The defaults, for a local user, leave little but memory as a bound."""

    is_shared: bool = False
    max_upload_bytes: int | None = None  # for all files together, compressed and uncompressed
    quota_bytes: int | None = None
    max_matrix_size: float = math.inf  # words x dimensions
    max_map_words: int = 50_000
    max_tsne_words: int = 50_000  # t-SNE is slow, and a layout job cannot be preempted
    max_series_runs: int = 100

    def get_allowed_samples(self, is_pretrained: bool = False) -> dict[str, Sample]:
        """Return text or pretrained samples. On a shared server, downloads must be allowlisted."""
        allowed = _list_allowed_names()
        return {
            name: sample
            for name, sample in SAMPLES.items()
            if bool(sample.shape) == is_pretrained
            if not (self.is_shared and sample.download)
            or {name, name.removeprefix(SAMPLE_PREFIX)}.intersection(allowed)
        }

    def list_allowed_models(self) -> list[str]:
        """Return the "hf:NAME" models to offer. On a shared server, no other can be opened."""
        return [*filter(is_hub_model, _list_allowed_names() if self.is_shared else LANGUAGE_MODELS)]

    def fetch_model(self, name: str, on_progress: OnProgress) -> ModelFiles:
        """Return the files of the model `name`, "hf:NAME", downloading them if necessary."""
        if self.is_shared and name not in self.list_allowed_models():
            raise ExplorerError(_NOT_ALLOWED, name=name)
        with self._hide_remedy_from_visitors():
            return fetch_model(name, on_progress)

    def fetch_sample(self, name: str, on_progress: OnProgress) -> Path:
        """Return the path of the sample or standard set `name`, downloading it if necessary.

        An error shown to a visitor names no directory. The standard sets total 0.6 MB, so they need
        no permission.
        """
        sample = (
            self.get_allowed_samples()
            | self.get_allowed_samples(is_pretrained=True)
            | STANDARD_SETS
        ).get(name)
        if not sample or not sample.download:
            raise ExplorerError(_NOT_ALLOWED, name=name)
        with self._hide_remedy_from_visitors():
            return fetch(sample.download, on_progress)

    @contextmanager
    def _hide_remedy_from_visitors(self) -> Iterator[None]:
        try:
            yield
        except (FetchError, HubError) as error:
            if not self.is_shared:
                raise
            print(error, file=sys.stderr)  # for the owner
            raise ExplorerError(
                "The download failed, because {cause}; tell whoever runs this server.",
                cause=error.cause,
            ) from error

    def get_max_words(self, shape: tuple[int, int]) -> int:
        """Return how many rows of a matrix of `shape` fit within `max_matrix_size`."""
        return int(min(shape[0], self.max_matrix_size / shape[1]))

    def get_max_map_words(self, method: str) -> int:
        return (
            min(self.max_map_words, self.max_tsne_words) if method == "tsne" else self.max_map_words
        )

    def check_model_size(self, word_count: int, dim: int) -> None:
        if word_count * dim > self.max_matrix_size:
            raise ExplorerError(
                "{words:,} words of {dim} dimensions are over this server's limit of "
                "{max_parameters:,} parameters; use fewer words or dimensions.",
                words=word_count,
                dim=dim,
                max_parameters=self.max_matrix_size,
            )


VISITOR_LIMITS = Limits(
    is_shared=True,
    max_upload_bytes=30_000_000,
    quota_bytes=500_000_000,
    max_matrix_size=5_000_000,
    max_map_words=5_000,
    max_tsne_words=1_000,
    max_series_runs=16,
)
