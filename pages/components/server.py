"""Server-lifetime state, user identification, and server startup and shutdown."""

import importlib
import signal
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import NamedTuple

import streamlit as st
from streamlit import config, net_util
from streamlit.web.server.server_util import get_url

from pages.components import cookies, progress_endpoint
from pages.components.text import report_errors
from pages.language import tr
from w2v_core.common.config import ONE_WORKSPACE_VARIABLE, AccessPolicy
from w2v_core.common.machine import get_home_directory
from w2v_core.training.backends import get_available_devices, get_install_advice
from w2v_core.training.training_run import warm_up_engines
from w2v_core.workspace.sessions import (
    VISITOR_LIMITS,
    UserRegistry,
    UserState,
    generate_key,
    is_valid_key,
)

_ACCESS = AccessPolicy(st.get_option("server.address"))
MIDDLEWARE = [cookies.create_middleware(_ACCESS), progress_endpoint.MIDDLEWARE]
# Not st.cache_resource: "Clear cache" in the menu must not orphan a training job. Each is
# initialized lazily, for its first user.
_OWNERS, _VISITORS = (
    UserRegistry(get_home_directory(), is_shared=False),
    UserRegistry(get_home_directory(), is_shared=True),
)
_notice_printed = threading.Event()


class _Identity(NamedTuple):
    key: str | None  # None for the owner
    is_ephemeral: bool = False  # no cookie, so the key expires when the page closes


def get_users() -> UserRegistry:
    return _VISITORS if _get_identity().key else _OWNERS


def get_user_state() -> UserState:
    """Return the current user's text, trainer and runs, and mark their session as active."""
    return get_users().get_user(*_get_identity())


def is_classroom_mode() -> bool:
    return _ACCESS.is_shared


def require_session() -> None:
    """Stop the script with an error message if the visitor cannot get a session."""
    key, is_ephemeral = _get_identity()
    if key:
        _configure_shared_server()
    with report_errors():
        get_user_state()
        if key and is_ephemeral:
            _register_ephemeral_session(key)
            st.caption(
                tr(
                    ":orange[:material/warning:] Your runs will be lost when you reload or close "
                    "this page, so press **Export** in the sidebar to keep one."
                )
            )
        return
    st.stop()


def _get_identity() -> _Identity:
    """Return the user's identity, cached because a dropped connection has no headers or cookies."""
    if "identity" not in st.session_state:
        request, key = st.context, st.context.cookies.get(cookies.VISITOR_COOKIE)
        headers = [
            (name, value) for name in request.headers for value in request.headers.get_all(name)
        ]
        has_key = _ACCESS.is_owner_key(request.cookies.get(cookies.OWNER_COOKIE))
        if has_key or _ACCESS.is_owner(headers, request.ip_address, request.url):
            st.session_state["identity"] = _Identity(None)
        else:
            st.session_state["identity"] = (
                _Identity(key) if is_valid_key(key) else _Identity(generate_key(), True)
            )
    return st.session_state["identity"]


@st.cache_resource(scope="session", on_release=_VISITORS.mark_disconnected, show_spinner=False)
def _register_ephemeral_session(key: str) -> str:
    """Cache `key` until the page closes, when Streamlit's release callback frees the session."""
    return key


def _configure_shared_server() -> None:
    """Hide error details and limit uploads. These options are global, and affect the owner."""
    st.set_option("client.showErrorDetails", "none")  # a traceback would show the server's paths
    megabytes = min(
        st.get_option("server.maxUploadSize"), (VISITOR_LIMITS.max_upload_bytes or 0) // 10**6
    )
    config.set_option("server.maxUploadSize", megabytes)  # st.set_option rejects this option
    if not _ACCESS.is_shared and not _notice_printed.is_set():
        _notice_printed.set()
        print(
            "Other machines can reach this server, so each visitor gets a workspace of their own. "
            f"Your runs are still in {get_home_directory()}. To open them to everyone who "
            "can reach it, "
            f"use `w2v-explorer serve --one-workspace` or set {ONE_WORKSPACE_VARIABLE}=1.",
            file=sys.stderr,
        )


def _install_sighup_handler() -> None:
    """Handle SIGHUP (a closed terminal) as SIGTERM, unless it is ignored, as under nohup."""
    can_handle = hasattr(signal, "SIGHUP") and threading.current_thread() is threading.main_thread()
    if can_handle and signal.getsignal(signal.SIGHUP) is signal.SIG_DFL:
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))


def _print_urls() -> None:
    """Print the app's URLs, since `logger.hideWelcomeMessage` suppresses Streamlit's message."""
    hosts = [st.get_option("server.address")]
    if hosts[0] in (None, "0.0.0.0", "::"):
        hosts = ["localhost", net_util.get_internal_ip()]  # from the routing table; sends nothing
    urls = (get_url(f"[{host}]" if ":" in host else host) for host in hosts)
    print("Word2Vec Explorer is at", " and ".join(urls), flush=True)


def import_torch() -> None:
    """Import torch before any page runs, since scipy fails while another thread is importing it."""
    importlib.import_module("torch")


@asynccontextmanager
async def lifespan(app: st.App) -> AsyncIterator[None]:
    """Warm up slow resources at startup, and save work in progress at shutdown."""
    # Streamlit would ask a web service for this address whenever a request has a foreign origin.
    net_util.get_external_ip = cache(lambda: None)
    (_OWNERS if _ACCESS.has_owner else _VISITORS).layout_process.warm_up()
    if _ACCESS.has_owner:
        _OWNERS.get_user().text.latest.task.wait(0)  # starts loading the text
    else:
        _configure_shared_server()
    import_torch()
    get_available_devices()  # cached here, so that no script thread calls a GPU driver
    if advice := get_install_advice():
        print(advice, file=sys.stderr)
    _install_sighup_handler()
    threading.Thread(target=warm_up_engines, daemon=True).start()
    _print_urls()
    yield
    _OWNERS.close()
    _VISITORS.close()
