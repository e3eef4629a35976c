"""The events of the training view. Each is handled once and in order, however reruns overlap.

The browser keeps sending an event until a rerun acknowledges its id.
"""

import secrets
import threading
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from pages.components import attribution, current_text, runs, train_form
from pages.components.server import get_user_state
from pages.views.train import charts, neighbours
from w2v_core.common.config import TrainConfig, get_settings
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus import Corpus
from w2v_core.workspace.experiments import PRESETS

COMPONENT_KEY = "training_view"


@dataclass
class EventLog:
    token: str = field(default_factory=secrets.token_hex)  # tells it from an earlier session's
    acknowledged: int = 0
    lock: threading.RLock = field(default_factory=threading.RLock)


def get_event_log() -> EventLog:
    if "event_log" not in st.session_state:
        st.session_state["event_log"] = EventLog()
    return st.session_state["event_log"]


def handle_events() -> None:
    """Handle the new events, and start any training that they make due."""
    log, request = get_event_log(), train_form.get_request()
    sent = (st.session_state.get(COMPONENT_KEY) or {}).get("events") or {}
    corpus = current_text.get_current_text().current.corpus
    with log.lock:
        for event in sent["events"] if sent.get("token") == log.token else ():
            if event["id"] > log.acknowledged:
                try:
                    _handle_event(event["type"], event["value"], corpus)
                except ExplorerError as error:
                    request.error = error.message
                log.acknowledged = event["id"]
        if corpus:
            request.start_due_training(get_user_state(), corpus, neighbours.get_watched_text())


def _handle_event(kind: str, value: Any, corpus: Corpus | None) -> None:
    """Handle one event. A rerun can interrupt this and repeat it, so it must be idempotent."""
    user, request = get_user_state(), train_form.get_request()
    saved_runs = (
        {run.number: run for run in user.workspace.list_runs()} if kind in _RUN_EVENTS else {}
    )
    match kind, value:
        case "set", ["preset", name] if corpus and name in PRESETS:
            request.apply_preset(corpus, name)
            request.due_training = "temporary"
        case "set", [name, entered] if corpus and name in get_settings(TrainConfig):
            if isinstance(entered, str):  # typed, or one of the choices
                entered = get_settings(TrainConfig)[name].parse_typed_value(entered)
            request.set_value(corpus, name, entered)
            request.due_training = "temporary"
        case "train_whole", _:
            request.due_training = "whole"
        case "follow", _ if job := user.trainer.job:
            runs.follow_job(job)
        case "select", number if number in saved_runs:
            runs.select_run(saved_runs[number])
        case "open_text", number if number in saved_runs:
            current_text.set_current_text(user.open_stored_text(saved_runs[number].corpus or ""))
            runs.select_run(saved_runs[number])
        case "explain", [number, first, second] if number in saved_runs:
            attribution.open_attribution_dialog(user.load_run(saved_runs[number]), first, second)
        case "watch", str(text):
            neighbours.set_watched_text(text)
        case "toggle_word", str(word):
            neighbours.toggle_watched_word(word)
        case "chart", [name, option]:
            charts.set_option(name, option)


_RUN_EVENTS = ("select", "open_text", "explain")
