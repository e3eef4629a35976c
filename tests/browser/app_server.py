"""The app as the browser tests run it: `python -m tests.browser.app_server [STREAMLIT OPTIONS]`.

It starts UMAP on the first layout and not at startup, since most tests need no layout. If the
workspace has a file named `REDIRECT_NAME`, the app uses the directory that this file names, so that
test modules share a server but no state.
"""

import sys
import threading
from pathlib import Path

REDIRECT_NAME = "redirect.txt"


def run_app(*options):
    from streamlit.web import cli

    from w2v_core.common.machine import get_home_directory
    from w2v_core.workspace.sessions.layout_process import LayoutProcess
    from w2v_core.workspace.sessions.users import UserRegistry

    redirect_path = get_home_directory() / REDIRECT_NAME
    get_user, lock = UserRegistry.get_user, threading.Lock()

    def get_redirected_user(users, *args):
        with lock:
            if (home := Path(redirect_path.read_text("utf-8"))) != users._home:
                for user in users._list_loaded_users():
                    user.stop_jobs()
                new_users = UserRegistry(home, users.is_shared)
                vars(users).update(vars(new_users), layout_process=users.layout_process)
        return get_user(users, *args)

    if redirect_path.exists():
        UserRegistry.get_user = get_redirected_user
    LayoutProcess.warm_up = lambda _: None
    cli.main(["run", "app.py", *options])


if __name__ == "__main__":
    run_app(*sys.argv[1:])
