"""Selections: named lists of words. Each run has its own copy of the selections for its text."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from w2v_core.common.container import CorruptFileError
from w2v_core.common.errors import ExplorerError
from w2v_core.workspace.runs import files, recovery
from w2v_core.workspace.runs.files import Run, Selections
from w2v_core.workspace.runs.store import FileStore
from w2v_core.workspace.runs.workspace import Workspace

MAX_SELECTIONS = 50


def load_selections(workspace: Workspace, run: Run) -> Selections:
    return _read_selections_or_empty(
        workspace.get_owner_workspace(run).store, workspace.get_run_directory(run)
    )


def _read_selections_or_empty(store: FileStore, directory: Path) -> Selections:
    """Return the selections in `directory`, or an empty dict if their file is corrupt."""
    try:
        return files.read_selections(
            directory, store.format_path(directory / files.SELECTIONS_FILE)
        )
    except CorruptFileError:
        return {}


def inherit_selections(workspace: Workspace, run: Run) -> None:
    """Copy the selections of the newest run on the same text that has any."""
    other_selections = (
        load_selections(workspace, other) for other in _list_runs_on_same_text(workspace, run)
    )
    if selections := next(filter(None, other_selections), None):
        workspace.store.write_file(
            workspace.get_run_directory(run) / files.SELECTIONS_FILE,
            files.serialize_selections(selections),
        )


def save_selection(
    workspace: Workspace, run: Run, name: str, words: list[str], edited_name: str | None = None
) -> None:
    """Add a selection, or replace `edited_name`. Empty `words` deletes it.

    Other runs on the same text get the change too, unless it would overwrite an edit of their own.
    """
    with (store := workspace.store).lock_for_writing():
        name, previous_words = (
            files.validate_name(name),
            load_selections(workspace, run).get(edited_name or ""),
        )
        _write_selection(store, workspace.get_writable_directory(run), name, words, edited_name)
        workspace.pin_run(run)
        for other in _list_runs_on_same_text(workspace, run):
            with suppress(ExplorerError):
                if (
                    load_selections(workspace, other).get(edited_name or "", previous_words)
                    == previous_words
                ):
                    _write_selection(
                        store, workspace.get_writable_directory(other), name, words, edited_name
                    )


def add_selection(workspace: Workspace, run: Run, name: str, words: list[str]) -> None:
    """Add a selection unless one has the same `words`, numbering `name` if it is in use."""
    selections = load_selections(workspace, run)
    if (
        not run.is_published
        and words not in selections.values()
        and len(selections) < MAX_SELECTIONS
    ):
        names = (f"{name} {number}" if number > 1 else name for number in count(1))
        save_selection(
            workspace,
            run,
            next(candidate for candidate in names if candidate not in selections),
            words,
        )


def _list_runs_on_same_text(workspace: Workspace, run: Run) -> list[Run]:
    """Return the other runs on the text of `run`, newest first."""
    return [
        other
        for other in workspace.list_runs()
        if run.corpus and other.corpus and other.number != run.number
        if workspace.corpus_store.is_same_text(run.corpus, other.corpus)
    ]


def _write_selection(
    store: FileStore, directory: Path, name: str, words: list[str], edited_name: str | None
) -> None:
    selections = _read_selections_or_empty(store, directory)
    if name in selections and name != edited_name:
        raise ExplorerError(
            'There is already a selection "{name}"; edit it, or use another name.', name=name
        )
    selections = {
        name if old_name == edited_name else old_name: selected_words
        for old_name, selected_words in selections.items()
    }
    selections = {
        key: selected_words
        for key, selected_words in (selections | {name: words}).items()
        if selected_words
    }
    if len(selections) > MAX_SELECTIONS:
        raise ExplorerError(
            "A run can have {max_selections} selections; delete one first.",
            max_selections=MAX_SELECTIONS,
        )
    try:
        files.read_selections(directory)
    except CorruptFileError:
        recovery.back_up_corrupt_file(directory / files.SELECTIONS_FILE)
    store.write_file(directory / files.SELECTIONS_FILE, files.serialize_selections(selections))
