"""The app's users: their identity, session state, background jobs and resource limits."""

from w2v_core.workspace.sessions.current_text import CurrentText, needs_download
from w2v_core.workspace.sessions.limits import VISITOR_LIMITS
from w2v_core.workspace.sessions.projections import Projection
from w2v_core.workspace.sessions.retraining import plan_ablation, plan_split_halves
from w2v_core.workspace.sessions.trainer import BUSY_MESSAGE
from w2v_core.workspace.sessions.training_job import TrainingJob
from w2v_core.workspace.sessions.training_request import TrainingRequest, is_trained_on
from w2v_core.workspace.sessions.transfers import (
    bundle_uploads,
    export_run,
    import_hub_model,
    import_run,
    import_sample,
)
from w2v_core.workspace.sessions.user_state import UserState
from w2v_core.workspace.sessions.users import UserRegistry, generate_key, is_valid_key
