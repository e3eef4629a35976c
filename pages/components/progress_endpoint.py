"""An HTTP endpoint that serves a training job's animation frames to the training view.

A rerun renders the whole page, which several times a second would slow both the animation and the
training. On a host that allows no middleware, frames arrive only with reruns.
"""

import secrets
from weakref import WeakKeyDictionary

from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from w2v_core.workspace.sessions import TrainingJob

_PATH_PREFIX = "training-progress"
_tokens: WeakKeyDictionary[TrainingJob, str] = WeakKeyDictionary()


def get_endpoint_path(job: TrainingJob) -> str:
    """Return the unguessable path for `job`, relative to the app's root. Only its owner gets it."""
    return f"{_PATH_PREFIX}/{_tokens.setdefault(job, secrets.token_urlsafe(24))}"


def _create_middleware(app: ASGIApp) -> ASGIApp:
    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        path_prefix, _, token = scope.get("path", "").rpartition("/")
        if scope["type"] != "http" or not path_prefix.endswith(f"/{_PATH_PREFIX}"):
            return await app(scope, receive, send)
        jobs_by_token = {job_token: job for job, job_token in [*_tokens.items()]}
        query_params = Request(scope).query_params
        run_index, first_frame = (
            int(v) if (v := query_params.get(name, "")[:6]).isdecimal() else 0
            for name in ("run", "have")
        )
        progress_update = (
            await run_in_threadpool(
                jobs_by_token[token].get_progress_update, run_index, first_frame
            )
            if token in jobs_by_token
            else None
        )
        await JSONResponse(progress_update, headers={"Cache-Control": "no-store"})(
            scope, receive, send
        )

    return handle_request


MIDDLEWARE = Middleware(_create_middleware)
