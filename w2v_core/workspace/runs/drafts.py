"""Saving a run atomically: it is written to a draft directory, which is then renamed.

A draft's name identifies its owner process, so that the draft of a killed process can be recovered.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from w2v_core.common.atomic import delete_stale_partial_files, rename_with_retry
from w2v_core.common.container import Container
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.word2vec.history import Snapshots
from w2v_core.workspace.runs import files
from w2v_core.workspace.runs.files import Run
from w2v_core.workspace.runs.selections import inherit_selections
from w2v_core.workspace.runs.store import create_owned_name, has_live_owner
from w2v_core.workspace.runs.texts import compute_digest
from w2v_core.workspace.runs.workspace import Workspace


class DraftCommitError(ExplorerError):
    """A complete draft could not be renamed to its run number, and must not be deleted."""


def create_draft_path(workspace: Workspace) -> Path:
    return workspace.runs_directory / f".draft-{create_owned_name()}"


def write_draft(
    workspace: Workspace,
    draft: Path,
    name: str,
    source: str,
    container: Container,
    corpus: Corpus | None = None,
    snapshots: Snapshots | None = None,
    marker_files: Sequence[str] = (),
) -> None:
    """Create or update the files in the `draft` directory."""
    digest = compute_digest(corpus) if corpus else None
    with workspace.store.lock_for_writing():
        draft.mkdir(parents=True, exist_ok=True)
        if corpus:
            workspace.corpus_store.save_corpus(corpus)
        workspace.store.write_file(draft / files.MODEL_FILE, container.to_bytes())
        if snapshots:
            workspace.store.write_file(
                draft / files.SNAPSHOTS_FILE, files.serialize_snapshots(snapshots)
            )
        for marker_file in marker_files:
            (draft / marker_file).touch()
        run = Run(0, name, source, datetime.now(UTC).isoformat(), digest)
        workspace.store.write_file(draft / files.METADATA_FILE, files.serialize_metadata(run))


def commit_draft(workspace: Workspace, draft: Path) -> Run:
    """Rename `draft` to the next run number. Numbers are never reused, as links contain them."""
    with workspace.store.lock_for_writing():
        used_names = (
            path.name.removesuffix(".deleted") for path in workspace.runs_directory.iterdir()
        )
        number = max((int(name) for name in used_names if name.isdecimal()), default=0) + 1
        try:
            directory = rename_with_retry(draft, workspace.runs_directory / str(number))
        except OSError as error:
            raise DraftCommitError(
                "The run is saved, but its directory could not be renamed ({strerror}). It will "
                "be listed when the app next starts.",
                strerror=error.strerror,
            ) from None
        run = workspace.load_run_metadata(directory)
        with suppress(OSError, ExplorerError):  # the run is saved even if this fails
            inherit_selections(workspace, run)
        return run


@contextmanager
def open_draft(workspace: Workspace) -> Iterator[Path]:
    """Yield a new draft path, and delete it afterwards unless `DraftCommitError` is raised."""
    draft, is_complete = create_draft_path(workspace), False
    try:
        yield draft
    except DraftCommitError:
        is_complete = True
        raise
    finally:
        if not is_complete:
            shutil.rmtree(draft, ignore_errors=True)


def add_run(workspace: Workspace, name: str, source: str, container: Container) -> Run:
    with open_draft(workspace) as draft:
        write_draft(workspace, draft, name, source, container)
        return commit_draft(workspace, draft)


def recover_workspace(workspace: Workspace) -> None:
    """Commit the last checkpoints of killed processes, and delete their temporary files."""
    for draft in sorted(workspace.runs_directory.glob(".draft-*")):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if has_live_owner(draft.name):
                continue
            with workspace.store.lock_for_writing():
                for partial_path in draft.glob(".*.partial"):
                    partial_path.unlink()
                if (draft / files.MODEL_FILE).exists():
                    commit_draft(workspace, draft)
                else:
                    shutil.rmtree(draft)
    for deleted_directory in workspace.runs_directory.glob(".deleted-*"):
        shutil.rmtree(deleted_directory, ignore_errors=True)
    for directory in [
        workspace.corpus_store.directory,
        workspace.pending_jobs.directory,
        *workspace.runs_directory.glob("*/"),
        *workspace.runs_directory.glob(f"*/{files.MAPS_DIRECTORY}"),
    ]:
        delete_stale_partial_files(directory)
    workspace.delete_stale_publications()
    workspace.delete_unused_texts()
