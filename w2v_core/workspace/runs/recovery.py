"""Rebuilding a run's corrupt metadata, and backing up corrupt files."""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from w2v_core.common.config.training import TrainConfig, format_model_name
from w2v_core.common.container import Container, CorruptFileError, report_corruption
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.workspace.runs import files
from w2v_core.workspace.runs.files import Run


def rebuild_metadata(directory: Path, model_display_name: str, corpus_paths: Iterable[Path]) -> Run:
    """Rebuild a run's metadata from its model file and the matching file of `corpus_paths`."""
    name: str = Message("Damaged run")
    source: str = Message("an unknown source")
    digest = None
    # A run with a corrupt model is still listed, so that a page can name the file and delete it.
    with suppress(CorruptFileError), report_corruption(model_display_name):
        container = files.read_container(
            directory / files.MODEL_FILE, model_display_name, ("model", "vectors")
        )
        name = Message("Imported vectors")
        if container.kind == "model":
            name = format_model_name(TrainConfig(**container.document["train_config"]))
            if digests_by_name := _find_matching_corpora(container, corpus_paths):
                source = min(digests_by_name)
                digest = digests_by_name[source]
    created = datetime.fromtimestamp(directory.stat().st_mtime, UTC).isoformat()
    return Run(int(directory.name), name, source, created, digest)


def back_up_corrupt_file(path: Path) -> None:
    """Copy `path` to a name that includes its checksum, so that no earlier backup is lost."""
    with suppress(FileNotFoundError):
        data = path.read_bytes()
        path.with_name(f"{path.name}.damaged-{zlib.crc32(data):08x}").write_bytes(data)


def _find_matching_corpora(model: Container, corpus_paths: Iterable[Path]) -> dict[str, str]:
    """Return the digests, by name, of the corpora with exactly the words and counts of `model`."""
    digests_by_name = {}
    for path in corpus_paths:
        with suppress(ExplorerError):
            corpus = files.read_container(path, path.name, ("corpus",))
            is_match = all(corpus.document[key] == model.document[key] for key in ("words", "kept"))
            is_match = is_match and corpus.document["text_config"] == model.document["text_config"]
            if is_match and np.array_equal(corpus.arrays["counts"], model.arrays["counts"]):
                digests_by_name[corpus.document["name"]] = path.stem
    return digests_by_name
