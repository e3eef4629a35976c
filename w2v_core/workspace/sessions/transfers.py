"""Importing files into a workspace as runs, and exporting runs as downloads."""

import io
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from w2v_core.common.config.training import format_model_name
from w2v_core.common.container import Container
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message, Note
from w2v_core.common.progress import OnProgress, scale_progress
from w2v_core.corpus.readers.opening import open_file
from w2v_core.corpus.readers.sources import Upload
from w2v_core.corpus.samples.catalogue import find_vector_sample
from w2v_core.corpus.samples.language_models import TOKENIZER_FILE, ModelFiles, find_local_model
from w2v_core.corpus.samples.published import LANGUAGE_MODELS
from w2v_core.corpus.serialization import strip_private_words
from w2v_core.embeddings.formats.metadata import is_metadata
from w2v_core.embeddings.formats.vector_export import create_writers, export_to_bytes
from w2v_core.embeddings.formats.vector_import import list_zip_names, read_vectors
from w2v_core.embeddings.vectors import Vectors, get_import_warnings, unpack_vectors
from w2v_core.training.model import unpack_model
from w2v_core.workspace.runs.drafts import add_run
from w2v_core.workspace.runs.files import Run
from w2v_core.workspace.runs.loaded_run import LoadedRun
from w2v_core.workspace.runs.workspace import Workspace
from w2v_core.workspace.sessions.limits import Limits

_IMPORTED_RUN_NAME = Message("Imported vectors")
_TABLE_RUN_NAME = Message("Embedding table")
_UPLOADED_MODEL_NAME = Message("the uploaded model")
_MAX_MODEL_BYTES, _BLOCK_BYTES = 10_000_000_000, 2**22


def bundle_uploads(files: Sequence[Upload]) -> Upload:
    """Return the only file, or a ZIP of `files` such as the Projector's vectors and metadata."""
    if len(files) == 1:
        return files[0]
    files = sorted(files, key=lambda file: is_metadata(file.name))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, file in {file.name: file for file in files}.items():
            archive.writestr(name, file.data)
    return Upload(files[0].name, buffer.getvalue())


def import_run(
    workspace: Workspace,
    limits: Limits,
    file: Upload,
    max_words: int | None,
    on_progress: OnProgress,
) -> Run:
    """Save the first `max_words` of `file`, another tool's vectors or our own, as a run."""
    if _is_language_model(file):
        if limits.is_shared:
            raise ExplorerError("This server does not accept uploaded language models.")
        with TemporaryDirectory() as directory:
            files = _unpack_language_model(file, Path(directory))
            return _save_table(workspace, limits, files, max_words, on_progress)
    contents = read_vectors(
        replace(file, max_unpacked_bytes=limits.max_upload_bytes), max_words, on_progress
    )
    if limits.is_shared:  # a tokenizer's rewriting rules can take unbounded time and memory
        contents.arrays.pop("tokenizer", None)
    vectors = unpack_vectors(contents, file.name)  # reject a corrupt file now, not on opening
    if max_words and max_words < len(vectors):  # our own formats are always read whole
        vectors, total_count = (
            Vectors(vectors.words[:max_words], vectors.matrix[:max_words]),
            len(vectors),
        )
        warning = _describe_truncation(file.name, max_words, total_count)
        document = {"words": vectors.words, "flaws": [*get_import_warnings(contents), warning]}
        arrays = {name: array for name, array in contents.arrays.items() if name == "tokenizer"}
        contents = Container("vectors", document, arrays | {"input_vectors": vectors.matrix})
    limits.check_model_size(*vectors.matrix.shape)
    model = unpack_model(contents, file.name) if contents.kind == "model" else None
    name = format_model_name(model.config) if model else _IMPORTED_RUN_NAME
    return add_run(workspace, name, file.name, contents)


def import_sample(
    workspace: Workspace, limits: Limits, name: str, max_words: int, on_progress: OnProgress
) -> Run:
    """Save the first `max_words` of the pretrained vectors `name` as a run, after any download."""
    sample = find_vector_sample(name)
    assert sample.shape
    limits.check_model_size(min(max_words, sample.shape[0]), sample.shape[1])
    path = limits.fetch_sample(name, scale_progress(on_progress, 0, 0.9))
    contents = read_vectors(path, max_words, scale_progress(on_progress, 0.9, 1))
    unpack_vectors(contents, path.name)
    return add_run(workspace, _IMPORTED_RUN_NAME, sample.title, contents)


def import_hub_model(
    workspace: Workspace, limits: Limits, name: str, has_pieces: bool, on_progress: OnProgress
) -> Run:
    """Save the embedding table of the model `name`, "hf:NAME", as a run, after any download."""
    files = limits.fetch_model(name, scale_progress(on_progress, 0, 0.9))
    title = LANGUAGE_MODELS[name].title if name in LANGUAGE_MODELS else files.name
    files = files._replace(name=title, has_pieces=has_pieces)
    return _save_table(workspace, limits, files, None, scale_progress(on_progress, 0.9, 1))


def _save_table(
    workspace: Workspace,
    limits: Limits,
    files: ModelFiles,
    max_words: int | None,
    on_progress: OnProgress,
) -> Run:
    contents = read_vectors(files, max_words, on_progress)
    vectors = unpack_vectors(contents, files.name)
    if (word_count := limits.get_max_words((len(vectors), vectors.matrix.shape[1]))) < len(vectors):
        contents.arrays["input_vectors"] = vectors.matrix[:word_count]
        warning = _describe_truncation(files.name, word_count, len(vectors))
        contents.document.update(words=vectors.words[:word_count], flaws=[warning])
    return add_run(workspace, _TABLE_RUN_NAME, files.name, contents)


def _describe_truncation(name: str, word_count: int, total_count: int) -> Note:
    return Note(
        "The import kept only the first {words:,} of the {of:,} vectors in {name}.",
        words=word_count,
        of=total_count,
        name=name,
    )


def _is_language_model(file: Upload) -> bool:
    return any(name.endswith(TOKENIZER_FILE) for name in list_zip_names(io.BytesIO(file.data)))


def _unpack_language_model(file: Upload, directory: Path) -> ModelFiles:
    """Write the JSON and safetensors files in the zip `file` to `directory`."""
    with open_file(file, _MAX_MODEL_BYTES) as (stream, _, unpacker):
        for name, member in unpacker.iter_members(file.name, stream):
            if re.fullmatch(r"[\w.-]{1,99}\.(json|safetensors)", name := name.rpartition("/")[2]):
                with (directory / name).open("wb") as output:
                    output.writelines(iter(partial(unpacker.read_block, member, _BLOCK_BYTES), b""))
    return find_local_model(directory, _UPLOADED_MODEL_NAME)


def export_run(workspace: Workspace, loaded_run: LoadedRun, format: str) -> bytes:
    """Return `loaded_run` in the export `format` or, for "model", in our own file format."""
    if format == "model":
        return strip_private_words(workspace.read_model_container(loaded_run.run)).to_bytes()
    vectors = loaded_run.vectors
    return export_to_bytes(create_writers(format, vectors.words, vectors.matrix, vectors.counts))
