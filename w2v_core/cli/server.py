"""The `serve` command, which starts the app."""

import os
import re
import secrets
import subprocess
import sys
from argparse import Namespace
from pathlib import Path

from w2v_core.cli import signals
from w2v_core.cli.terminal import print_message
from w2v_core.common.config.access import (
    ALLOWED_VARIABLE,
    MIN_OWNER_KEY_LENGTH,
    ONE_WORKSPACE_VARIABLE,
    OWNER_KEY_VARIABLE,
    SHARED_VARIABLE,
)
from w2v_core.common.errors import ExplorerError


def run_server(options: Namespace) -> None:
    package = Path(__file__).parents[1]
    app = package / "_app" / "app.py"  # in a wheel; in a checkout it is beside the package
    settings = {"server.port": options.port, "server.address": options.address}
    if options.port is not None and not 0 < options.port < 2**16:
        raise ExplorerError(f"The port must be from 1 to 65535, not {options.port}.")
    if options.shared and options.one_workspace:
        raise ExplorerError("Give --shared or --one-workspace, not both.")
    if options.allow:
        os.environ[ALLOWED_VARIABLE] = " ".join(_resolve_downloads(options.allow))
    if options.shared:
        os.environ[SHARED_VARIABLE] = "1"
        _ensure_owner_key()
        settings |= {"server.address": options.address or "0.0.0.0", "server.headless": "true"}
    elif options.one_workspace:
        os.environ.pop(SHARED_VARIABLE, None)
        os.environ[ONE_WORKSPACE_VARIABLE] = "1"
    command = [
        *(sys.executable, "-m", "streamlit", "run"),
        str(app if app.exists() else package.parent / "app.py"),
        *(f"--{name}={value}" for name, value in settings.items() if value is not None),
    ]
    if sys.platform == "win32":  # where exec would return to the prompt at once
        with signals.defer_signals():  # otherwise Ctrl-C would kill the server while it saves runs
            sys.exit(subprocess.call(command))
    os.execv(sys.executable, command)


def _resolve_downloads(names: list[str]) -> list[str]:
    """Return the full names of the samples and models `names`, or raise for an unknown sample."""
    from w2v_core.corpus.samples.catalogue import SAMPLE_PREFIX, find_sample  # slow to import
    from w2v_core.corpus.samples.language_models import is_hub_model

    names = [n if is_hub_model(n) else SAMPLE_PREFIX + n.removeprefix(SAMPLE_PREFIX) for n in names]
    return [name for name in names if is_hub_model(name) or find_sample(name)]


def _ensure_owner_key() -> None:
    """Generate and print an owner key, or validate the one in the environment.

    A configured key is not printed, since a host may expose its logs.
    """
    if not (configured_key := os.environ.get(OWNER_KEY_VARIABLE)):
        key = os.environ[OWNER_KEY_VARIABLE] = secrets.token_urlsafe(24)
        print_message(
            f"To see your own runs and publish them, add this to the address: /?owner={key}"
        )
    elif len(configured_key) < MIN_OWNER_KEY_LENGTH or not re.fullmatch(
        r"[\w-]+", configured_key, re.ASCII
    ):
        raise ExplorerError(
            f"{OWNER_KEY_VARIABLE} must have {MIN_OWNER_KEY_LENGTH} or more letters and digits."
        )
