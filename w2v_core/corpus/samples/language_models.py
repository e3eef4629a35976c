"""The two files of a language model that its embedding table needs, from a directory or the Hub.

They are tokenizer.json and the one safetensors file that has the table. No other file is opened, so
neither a model's code nor a pickle can run.
"""

import json
import re
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress, ignore_progress, run_in_thread

HUB_PREFIX = "hf:"
TOKENIZER_FILE = "tokenizer.json"
_WEIGHTS_FILE = "model.safetensors"
_INDEX_FILE = "model.safetensors.index.json"  # maps each tensor of a sharded model to its file
_MAX_DOWNLOAD_BYTES = 10_000_000_000
_TABLE_NAME = re.compile(
    r"(.+\.)?(wte|word_embeddings?|embed_tokens|tok_embeddings|tokens?_embed(ding)?|embed_in"
    r"|shared|embeddings?|embed)(\.weight)?"
)


class ModelFiles(NamedTuple):
    """A language model as a source of vectors: its whole words, or every token if `has_pieces`."""

    name: str
    tokenizer: Path
    weights: Path
    has_pieces: bool = False


class HubError(ExplorerError):
    """A failed download from the Hub. `cause` omits the remedy, which only the owner can apply."""

    def __init__(self, name: str, cause: str, remedy: str) -> None:
        super().__init__(
            Message(
                "{name} could not be downloaded, because {cause}; {remedy}.",
                name=name,
                cause=cause,
                remedy=remedy,
            )
        )
        self.cause = cause


def is_hub_model(source: object) -> bool:
    """Return whether `source` is a string with `HUB_PREFIX`. A `Path` is never a Hub model."""
    return isinstance(source, str) and source.startswith(HUB_PREFIX)


def is_model_directory(path: Path) -> bool:
    names = (TOKENIZER_FILE, _WEIGHTS_FILE, _INDEX_FILE, "pytorch_model.bin")
    return any((path / name).is_file() for name in names)


def find_table_name(name: str, tensor_names: Iterable[str]) -> str:
    """Return the one of `tensor_names` that is the token embedding table of the model `name`."""
    if not (matches := sorted(filter(_TABLE_NAME.fullmatch, tensor_names))):
        raise ExplorerError(
            "{name} has no token embedding table, such as wte or embed_tokens; choose a language "
            "model.",
            name=name,
        )
    return min(matches, key=lambda match: match.count("."))  # deeper ones are for images or audio


def find_local_model(directory: Path, name: str | None = None) -> ModelFiles:
    return _find_model_files(
        name or directory.resolve().name,
        lambda file_name: path if (path := directory / file_name).is_file() else None,
    )


def find_cached_model(source: str) -> ModelFiles | None:
    """Return the files of `source`, "hf:NAME", if huggingface_hub's cache has them."""
    from huggingface_hub import try_to_load_from_cache

    def get_cached_file(file_name: str) -> Path | None:
        path = try_to_load_from_cache(name, file_name)
        return Path(path) if isinstance(path, str) else None

    name = source.removeprefix(HUB_PREFIX)
    with suppress(ValueError):  # a missing file, or an invalid name
        return _find_model_files(name, get_cached_file)
    return None


def fetch_model(source: str, on_progress: OnProgress = ignore_progress) -> ModelFiles:
    """Return the files of `source`, "hf:NAME", downloading them unless they are cached."""
    name = source.removeprefix(HUB_PREFIX)
    return find_cached_model(source) or _find_model_files(
        name, partial(_download_file, name, on_progress)
    )


def _find_model_files(name: str, get_file: Callable[[str], Path | None]) -> ModelFiles:
    """Find the model's files with `get_file`, which returns None for a file that does not exist."""
    if not (tokenizer := get_file(TOKENIZER_FILE)):
        raise ExplorerError(
            "{name} has no tokenizer.json, which lists its tokens; choose a model that has one.",
            name=name,
        )
    if not (weights := get_file(_WEIGHTS_FILE)):
        if not (index := get_file(_INDEX_FILE)):
            raise ExplorerError(
                "{name} has no model.safetensors. Weights in a .bin file are a pickle, and opening "
                "one can run any code; choose a model with safetensors weights.",
                name=name,
            )
        if not (weights := get_file(shard := _find_shard_name(name, index))):
            raise ExplorerError(
                "{name} lacks {shard}, the shard with its embedding table.", name=name, shard=shard
            )
    return ModelFiles(name, tokenizer, weights)


def _find_shard_name(name: str, index: Path) -> str:
    try:
        shards = {
            tensor: Path(shard).name
            for tensor, shard in json.loads(index.read_bytes())["weight_map"].items()
        }
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ExplorerError(
            "{name} is truncated or damaged; use another copy of it.", name=Path(name, index.name)
        ) from error
    return shards[find_table_name(name, shards)]


def _download_file(name: str, on_progress: OnProgress, file_name: str) -> Path | None:
    """Download one file into the Hub's cache. If `on_progress` raises, the transfer stops."""
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    constants.HF_HUB_DISABLE_XET = True  # a Xet transfer runs in Rust, and cannot be cancelled
    cancelled, fraction = threading.Event(), 0.0

    class ProgressBar(tqdm):
        def __init__(self, total: int | None = None, **_: object) -> None:
            super().__init__(total=total, disable=True)

        def update(self, n: float | None = 1) -> None:
            nonlocal fraction
            if cancelled.is_set():
                raise InterruptedError
            if file_name.endswith(".safetensors") and n and self.total:  # the others are small
                fraction += n / self.total

    def download_to_cache() -> Path | None:
        with _wrap_hub_errors(name), suppress(RemoteEntryNotFoundError):
            if (file := hf_hub_download(name, file_name, dry_run=True)).will_download:
                _check_download_size(name, file.file_size or 0, Path(constants.HF_HUB_CACHE))
            return Path(hf_hub_download(name, file_name, tqdm_class=ProgressBar))
        return None

    try:
        return run_in_thread(download_to_cache, lambda: on_progress(min(fraction, 1)))
    finally:
        cancelled.set()


def _check_download_size(name: str, size: int, cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    if size > (max_size := min(_MAX_DOWNLOAD_BYTES, shutil.disk_usage(cache).free)):
        cause = (
            Message("it needs a file of {size:,.0f} MB, over the limit", size=size / 1e6)
            if max_size == _MAX_DOWNLOAD_BYTES
            else Message("it needs {size:,.0f} MB, more than the disk has free", size=size / 1e6)
        )
        raise HubError(
            name, cause, Message("choose a model of up to {size:,.0f} MB", size=max_size / 1e6)
        )


@contextmanager
def _wrap_hub_errors(name: str) -> Iterator[None]:
    from huggingface_hub.errors import HFValidationError, HTTPError

    try:
        yield
    except HFValidationError:
        raise ExplorerError(
            '"{name}" is not a model name; write one such as openai-community/gpt2.', name=name
        ) from None
    except (OSError, HTTPError) as error:
        raise HubError(name, *_describe_failure(error)) from error


def _describe_failure(error: BaseException) -> tuple[str, str]:
    """Return the cause of `error` and its remedy."""
    from huggingface_hub import constants, errors

    while isinstance(error, errors.DryRunError | errors.LocalEntryNotFoundError) and (
        error.__cause__
    ):
        error = error.__cause__
    if isinstance(error, errors.GatedRepoError):
        return Message("it is gated"), Message(
            "accept its licence on its Hugging Face page, and set HF_TOKEN to your access token"
        )
    if isinstance(error, errors.RepositoryNotFoundError):
        return Message("it does not exist, or is private"), Message(
            "check the name, or set HF_TOKEN to your access token"
        )
    if isinstance(error, errors.HfHubHTTPError):
        return Message(
            "the server answered with error {status_code}", status_code=error.response.status_code
        ), Message("check the name, or try again later")
    if isinstance(error, errors.OfflineModeIsEnabled):
        return Message("HF_HUB_OFFLINE is set"), Message("unset it")
    if isinstance(error, OSError) and error.strerror:
        return Message("it could not be saved ({strerror})", strerror=error.strerror), Message(
            "set HF_HOME to another directory"
        )
    return Message("{host} did not answer", host=constants.ENDPOINT), Message(
        "check the network, or set HF_ENDPOINT to a mirror"
    )
