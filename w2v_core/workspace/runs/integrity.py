"""Finding corrupt files in a workspace, and repairing a corrupt corpus."""

from contextlib import suppress

from w2v_core.common.container import CorruptFileError, read_document
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.workspace.runs import files
from w2v_core.workspace.runs.files import Run
from w2v_core.workspace.runs.texts import match_corpus_to_digest
from w2v_core.workspace.runs.workspace import Corruption, RunListing, Workspace


def find_corruption(
    workspace: Workspace, run: Run | None = None, listing: RunListing | None = None
) -> list[Corruption]:
    """Return an entry for each run that cannot be listed, and for each corrupt file of `run`.

    Pass a current `listing` to avoid another scan.
    """
    corruptions = [*(listing or workspace.scan_runs()).corruptions]
    run = None if run and run.is_published else run
    if run and run.corpus and not workspace.corpus_store.is_valid(run.corpus):
        corruptions.append(
            Corruption(
                "text",
                run.number,
                workspace.store.format_path(workspace.corpus_store.get_path(run.corpus)),
            )
        )
    if run:
        try:
            files.read_selections(workspace.get_run_directory(run))
        except CorruptFileError:
            corruptions.append(
                Corruption(
                    "lists", run.number, workspace.format_file_path(run, files.SELECTIONS_FILE)
                )
            )
        except ExplorerError:  # other errors are reported where the selections are displayed
            pass
    return corruptions


def repair_corpus(workspace: Workspace, run: Run, candidate: Corpus) -> None:
    """Rewrite the corpus of `run` if it is corrupt and `candidate` matches its digest."""
    if run.is_published or not run.corpus or workspace.corpus_store.is_valid(run.corpus):
        return
    with suppress(ExplorerError, OSError):
        model = read_document(
            workspace.get_run_directory(run) / files.MODEL_FILE, files.MODEL_FILE, ("model",)
        )
        if matching_corpus := match_corpus_to_digest(
            candidate, run.corpus, model.document["words"]
        ):
            with workspace.store.lock_for_writing():
                files.require_run_directory(workspace.get_run_directory(run))
                workspace.corpus_store.save_corpus(matching_corpus)
