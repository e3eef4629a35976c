"""Copying one of the owner's runs to the workspace that every visitor can read.

Visitors read only the copy, so they cannot access anything that it omits.
"""

import re
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from w2v_core.common.atomic import rename_with_retry
from w2v_core.common.container import Container
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.samples.catalogue import get_public_name
from w2v_core.corpus.serialization import strip_private_words
from w2v_core.workspace.runs import files
from w2v_core.workspace.runs.drafts import open_draft, write_draft
from w2v_core.workspace.runs.files import Run
from w2v_core.workspace.runs.loaded_run import LoadedRun
from w2v_core.workspace.runs.workspace import Workspace


def publish_run(
    workspace: Workspace, loaded_run: LoadedRun, include_text: bool, source: str | None = None
) -> None:
    """Publish a copy of the run, replacing any previous one, with `source` as its text's name.

    Without `include_text`, the copy has only what an exported model has, since the token ids would
    reveal the sentences.
    """
    run, publications, directory = (
        loaded_run.run,
        workspace.publications,
        workspace.get_writable_directory(loaded_run.run),
    )
    corpus = workspace.load_corpus(run) if include_text and run.corpus else None
    container = (
        workspace.read_model_container(run)
        if corpus
        else strip_private_words(workspace.read_model_container(run))
    )
    source = files.validate_name(get_public_name(run.source) if source is None else source)
    # A selection may contain an alias or a pruned word, which may be private too.
    find_row, words = loaded_run.vectors.lookup.find_row_ignoring_case, loaded_run.vectors.words
    rows_by_selection = {
        name: map(find_row, selected_words)
        for name, selected_words in loaded_run.load_selections().items()
    }
    selections = {
        name: [words[row] for row in selected_rows if row is not None]
        for name, selected_rows in rows_by_selection.items()
    }
    workspace.pin_run(run)
    with publications.store.lock_for_writing(), open_draft(publications) as draft:
        write_draft(publications, draft, run.name, source, _remove_file_names(container), corpus)
        publications.store.write_file(
            draft / files.SELECTIONS_FILE,
            files.serialize_selections({n: w for n, w in selections.items() if w}),
        )
        for name in (files.SNAPSHOTS_FILE, files.SPLIT_HALVES_FILE):
            with suppress(FileNotFoundError):
                shutil.copyfile(directory / name, draft / name)
        if not corpus:
            _remove_word_pairs(draft)
        with suppress(FileNotFoundError):
            shutil.copytree(directory / files.MAPS_DIRECTORY, draft / files.MAPS_DIRECTORY)
        workspace.unpublish_run(run)
        rename_with_retry(draft, publications.get_run_directory(run))


def _remove_word_pairs(draft: Path) -> None:
    """Remove the recorded word pairs from the snapshots in `draft`: they come from the text."""
    if (snapshots := files.read_snapshots(draft)) and snapshots.dynamics:
        snapshots.dynamics.update({"pairs": [], "dot_products": []})
        (draft / files.SNAPSHOTS_FILE).write_bytes(files.serialize_snapshots(snapshots))


def _remove_file_names(container: Container) -> Container:
    """Return `contents` without the name of a file that it was imported or fine-tuned from."""
    document = dict(container.document)
    if "flaws" in document:
        document["flaws"] = []
    source_name = document.get("history", {}).get("started_from")
    if source_name and not re.fullmatch(r"run \d+", source_name):
        document["history"] = document["history"] | {"started_from": get_public_name(source_name)}
    return replace(container, document=document)


def find_published_copy(workspace: Workspace, run: Run) -> Run | None:
    """Return the metadata of the published copy, whose `corpus` is set if it includes the text."""
    with suppress(ExplorerError):
        return files.read_metadata(workspace.publications.get_run_directory(run))
    return None
