"""Saved runs: the workspace on disk, and a run loaded from it."""

from w2v_core.workspace.runs.files import MAX_NAME_LENGTH, PublishedNumber, Run
from w2v_core.workspace.runs.integrity import find_corruption, repair_corpus
from w2v_core.workspace.runs.loaded_run import LoadedRun
from w2v_core.workspace.runs.pending_jobs import PendingJob
from w2v_core.workspace.runs.publishing import find_published_copy, publish_run
from w2v_core.workspace.runs.reproducing import SHELLS, build_reproduction
from w2v_core.workspace.runs.selections import add_selection, save_selection
from w2v_core.workspace.runs.summary import RunSummary, get_loss_settings
from w2v_core.workspace.runs.texts import compute_digest
from w2v_core.workspace.runs.workspace import MAX_TEMPORARY_RUNS
