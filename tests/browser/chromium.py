"""Locate Chromium for the browser tests. As a script, install it if it is missing."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

NO_NETWORK_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# With a debugger attached, V8 would parse plotly.js a second time at each load, to find its lines.
PERFORMANCE_FLAGS = ["--js-flags=--no-enable-lazy-source-positions"]
EXECUTABLE_NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]


def find_executable(playwright):
    """Return the first executable from $CHROMIUM, PATH or Playwright's installation, or None."""
    names = [os.environ.get("CHROMIUM"), *EXECUTABLE_NAMES]
    paths = [shutil.which(name) for name in names if name] + [playwright.chromium.executable_path]
    return next((path for path in paths if path and Path(path).exists()), None)


def launch_browser(playwright):
    return playwright.chromium.launch(
        executable_path=find_executable(playwright), args=NO_NETWORK_FLAGS + PERFORMANCE_FLAGS
    )


def install_browser():
    install_methods = [[[sys.executable, "-m", "playwright", "install", "chromium"]]]
    if shutil.which("apt-get") and os.geteuid() == 0:
        install_methods.insert(
            0, [["apt-get", "update"], ["apt-get", "install", "-y", EXECUTABLE_NAMES[0]]]
        )
    with sync_playwright() as playwright:
        for commands in install_methods:
            if not find_executable(playwright):
                all(subprocess.call(command) == 0 for command in commands)
        if not find_executable(playwright):
            sys.exit("Chromium is missing and could not be installed.")


if __name__ == "__main__":
    install_browser()
