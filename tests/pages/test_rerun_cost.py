"""The work of a rerun, counted in calls, and the freshness of what it caches."""

import shutil
from unittest.mock import Mock

import pytest

from pages.components import characters, runs
from tests.helpers import build_corpus
from tests.pages.app_tab import AppTab
from w2v_core.common.errors import ExplorerError
from w2v_core.workspace.runs import files, metadata_cache
from w2v_core.workspace.runs.workspace import Workspace


@pytest.fixture
def corpus():
    return build_corpus("a.txt", "the cat eats fish. the dog eats meat. a king rules spain. " * 50)


@pytest.mark.parametrize("page", ["queries", "train", "corpus", "compare"])
def test_rerun_scans_once_and_reads_only_selected_run(page, add_run, corpus, user, monkeypatch):
    monkeypatch.setattr(metadata_cache, "MAX_TICK_SECONDS", -1)  # trusts an entry at once
    directory = user.workspace.runs_directory / str(add_run(corpus))
    for number in range(2, 31):
        shutil.copytree(directory, directory.with_name(str(number)))
    tab = AppTab(page).rerun()

    def create_spy(owner, name):
        monkeypatch.setattr(owner, name, spy := Mock(wraps=getattr(owner, name)))
        return spy

    scan_runs, format_title = (
        create_spy(user.workspace, "scan_runs"),
        create_spy(runs, "format_title"),
    )
    read_metadata = create_spy(files, "read_metadata")
    tab.rerun()
    assert (scan_runs.call_count, format_title.call_count) == (1, 0)
    assert {call.args[0].name for call in read_metadata.call_args_list} == {"30"}  # selected


def test_picker_titles_follow_rename_and_language(add_run, corpus, home):
    add_run(corpus)
    tab, other_workspace = AppTab("queries"), Workspace(home)
    other_workspace.rename_run(other_workspace.list_runs()[0], "window 3, CBOW")
    assert tab.rerun().app.sidebar.selectbox[0].options == ["1. window 3, CBOW · a.txt"]
    assert "窗口" in tab.set_value("language_switch", "zh").app.sidebar.selectbox[0].options[0]


def test_query_is_answered_before_names_are_searched(add_run, corpus, monkeypatch):
    def fail_search(_):
        raise ExplorerError("The search failed.")

    add_run(corpus)
    monkeypatch.setattr(characters, "find_names", fail_search)
    tab = AppTab("queries?query=cat")
    assert "Ranked by cosine" in tab.text and "The search failed." in tab.text
