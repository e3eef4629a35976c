"""The computations that retrain a run on subsets of its corpus."""

import weakref
from functools import partial

from w2v_core.analysis.evidence.attribution import SentenceAttribution
from w2v_core.analysis.retraining import Ablation, can_retrain, run_ablation, train_split_halves
from w2v_core.analysis.stability import SPLIT_COUNT
from w2v_core.common.progress import OnProgress
from w2v_core.workspace.runs.loaded_run import LoadedRun
from w2v_core.workspace.scheduler import Computation, Pool, Priority, Resource

_POOL = Pool(Resource.TRAINING, max_tasks=32, max_active_tasks=2)  # an active task holds a model


def plan_split_halves(loaded_run: LoadedRun) -> Computation[bool] | None:
    """Return the computation that saves the run's split-half embeddings.

    Return None if they exist, or if the run cannot be retrained.
    """
    model = loaded_run.model
    if loaded_run.split_half_embeddings or not (
        model and can_retrain(model) and (corpus := loaded_run.corpus)
    ):
        return None

    def save_split_halves(on_progress: OnProgress) -> bool:
        loaded_run.save_split_halves(train_split_halves(corpus, model, on_progress))
        return True

    # Keyed by the instance, because embeddings that do not fit on disk are lost with it.
    key = train_split_halves, weakref.ref(loaded_run)
    seconds = SPLIT_COUNT * model.history.seconds
    return Computation(key, save_split_halves, _POOL, Priority.BACKGROUND, seconds)


def plan_ablation(
    loaded_run: LoadedRun, attribution: SentenceAttribution, first_row: int, second_row: int
) -> Computation[Ablation] | None:
    """Return the computation of the ablation, or None if the run cannot be retrained."""
    if not ((model := loaded_run.model) and can_retrain(model)):
        return None
    key = run_ablation, loaded_run.run, first_row, second_row
    function = partial(run_ablation, attribution, model, first_row, second_row)
    return Computation(key, function, _POOL, estimated_seconds=2 * model.history.seconds)
