"""The sidebar's page list, and the link from each page to the next."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import streamlit as st
from streamlit.navigation.page import StreamlitPage
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession

from pages.components import runs
from pages.language import tr

HOME = "train"
_request_rerun = AppSession.request_rerun


class PageInfo(NamedTuple):
    group: str
    title: str
    icon: str
    link_label: str  # displayed at the end of the previous page


def get_current_page(pages: Mapping[str, PageInfo]) -> tuple[str, StreamlitPage]:
    """Register `pages`, keyed by script name, and return the current name and page."""
    names, groups = {}, dict[str, list[StreamlitPage]]()
    for name, (group, title, icon, _) in pages.items():
        home_options: dict[str, Any] = {"default": True, "url_path": "home"} if name == HOME else {}
        page = st.Page(
            _get_script_path(name), title=tr(title), icon=f":material/{icon}:", **home_options
        )
        groups.setdefault(tr(group), []).append(page)
        names[page] = name
    # Streamlit serves its default page only at the root, so a hidden page redirects /train.
    alias = st.Page(lambda: None, title=HOME, url_path=HOME, visibility="hidden")
    next(iter(groups.values())).append(alias)
    if (page := st.navigation(groups)) is alias:
        open_page(HOME, st.query_params.to_dict())
    return names[page], page


def render_next_page_link(pages: Mapping[str, PageInfo], current: str) -> None:
    """Render a link to the page after `current`, cyclically, or to Train if there is no run."""
    order = list(pages)
    next_page = order[(order.index(current) + 1) % len(order)] if runs.get_selected_run() else HOME
    if next_page != current:
        with st.container(key="next_step", horizontal_alignment="right"):
            st.page_link(
                _get_script_path(next_page),
                label=tr(pages[next_page].link_label),
                icon=":material/arrow_forward:",
                icon_position="right",
            )


def open_page(name: str, query: dict[str, str]) -> None:
    st.switch_page(_get_script_path(name), query_params=query)


def _get_script_path(name: str) -> str:
    return f"pages/{name}.py"


def _request_rerun_unless_stale(session: AppSession, client_state: ClientState | None) -> None:
    """Drop a request to rerun a fragment, such as a progress bar, of a page that has been left.

    The browser sends these until it learns of `st.switch_page`. Streamlit would return to the old
    page and run only that fragment, which leaves the app blank.
    """
    current_page = session._client_state.page_script_hash  # the main script's, in the first run
    is_stale = (
        client_state
        and client_state.fragment_id
        and current_page
        not in (client_state.page_script_hash, session._pages_manager.main_script_hash)
    )
    if not is_stale:
        _request_rerun(session, client_state)


AppSession.request_rerun = _request_rerun_unless_stale  # type: ignore[method-assign, assignment]
