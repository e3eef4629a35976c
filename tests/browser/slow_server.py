"""The test server, with random delays at the points where a new rerun can interrupt a script."""

import random
import sys
import time

from streamlit.runtime.scriptrunner import ScriptRunner

from tests.browser.app_server import run_app

if __name__ == "__main__":
    rng, handle_request = random.Random(0), ScriptRunner._maybe_handle_execution_control_request

    def handle_request_slowly(runner):
        if rng.random() < 0.004:
            time.sleep(0.15)
        handle_request(runner)

    ScriptRunner._maybe_handle_execution_control_request = handle_request_slowly
    run_app(*sys.argv[1:])
