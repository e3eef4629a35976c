import os
import re

import pytest
from playwright.sync_api import sync_playwright

from tests.browser import chromium
from tests.browser.app_server import REDIRECT_NAME
from tests.browser.checks import BROWSER_TIMEOUT_MS
from tests.browser.driving import serve_test_app
from w2v_core import TrainConfig
from w2v_core.common.atomic import write_atomically
from w2v_core.workspace.experiments.trials import Trial
from w2v_core.workspace.jobs import JobQueue
from w2v_core.workspace.runs.workspace import Workspace
from w2v_core.workspace.sessions.training_job import TrainingJob


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        if not chromium.find_executable(playwright):
            fail_or_skip = pytest.fail if os.environ.get("CI") else pytest.skip
            fail_or_skip("Chromium was not found; `make test-setup` tries to install it")
        yield chromium.launch_browser(playwright)


@pytest.fixture(scope="session")
def owners_server(browser, tmp_path_factory):
    """The (redirect path, address) of a server that test modules share, since startup is slow."""
    home = tmp_path_factory.mktemp("server")
    (home / REDIRECT_NAME).write_text(str(home), "utf-8")
    with serve_test_app(home) as address:
        yield home / REDIRECT_NAME, address


@pytest.fixture(scope="module")
def workspace(owners_server, tab, tmp_path_factory):
    """The shared server's workspace. Each module gets a new one, and a new user state."""
    tab.goto("about:blank")
    home = tmp_path_factory.mktemp("workspace")
    with write_atomically(owners_server[0]) as file:
        file.write(str(home).encode())
    return Workspace(home)


@pytest.fixture(scope="module")
def address(owners_server, workspace):
    return owners_server[1]


@pytest.fixture(scope="module")
def add_run(workspace):
    """A function that trains a run in the app's workspace and returns its number."""

    def add_run(corpus, **settings):
        trial = Trial(corpus, TrainConfig(threads=1, device="cpu", **settings), {})
        job = TrainingJob([trial], workspace, JobQueue(), lambda: False).start()
        job.wait()
        return job.run.number

    return add_run


@pytest.fixture(scope="session")
def tab(browser):
    """A tab that all tests share, because a new one takes seconds to compile the scripts."""
    with browser.new_context(viewport={"width": 1280, "height": 720}) as context:
        context.set_default_timeout(BROWSER_TIMEOUT_MS)
        yield context.new_page()


def is_script_error(message):
    """Return whether `message` is an error, excluding network errors: some tests stop a server."""
    is_network = re.match(
        "Failed to load resource|WebSocket connection|Client Error: ", message.text
    )
    return message.type == "error" and not is_network


@pytest.fixture
def page(tab, address):
    """The shared tab, checked for errors and external requests. Each load is a new session."""
    errors, requests = [], []
    listeners = {
        "pageerror": lambda error: errors.append(error),
        "console": lambda message: is_script_error(message) and errors.append(message.text),
        "request": lambda request: requests.append(request.url),
    }
    if not tab.url.startswith(address):
        tab.goto("about:blank")  # stop the previous page from polling its stopped server
    tab.context.clear_cookies()
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert tab.get_by_test_id("stException").count() == 0
    assert errors == []
    assert [url for url in requests if not url.startswith((address, "data:", "blob:"))] == []
