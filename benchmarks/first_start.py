"""Time the app from launch to the first UMAP, with a cold and a warm JIT cache. Print a table.

A browser clicks the first button as soon as it appears. When the run has ended it opens the map,
by the sidebar's link or by its URL.
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser import chromium
from tests.browser.driving import serve_app


def measure_startup_stages(page: Page, workspace_directory: Path, route: str) -> list[float]:
    times = [time.perf_counter()]
    with serve_app(workspace_directory) as url:
        page.goto(url)
        page.get_by_role("button", name="Train on a sample").click()
        times.append(time.perf_counter())
        page.get_by_text("Finished").first.wait_for()
        times.append(time.perf_counter())
        if route == "URL":
            page.goto(f"{url}/map")
        else:
            page.get_by_test_id("stSidebarNavLink").filter(has_text="Map").click()
        page.get_by_text("stay its nearest here").wait_for()
        times.append(time.perf_counter())
        page.goto("about:blank")
    return [timestamp - times[0] for timestamp in times[1:]]


def measure_starts() -> Iterator[tuple[str, str, list[float]]]:
    """Yield the route, "first" or "later", and the seconds to each stage."""
    with sync_playwright() as playwright:
        page = chromium.launch_browser(playwright).new_page()
        page.set_default_timeout(300_000)
        for route in ("link", "URL"):
            with (
                tempfile.TemporaryDirectory() as directory,
                patch.dict(os.environ, NUMBA_CACHE_DIR=directory, XDG_CACHE_HOME=directory),
            ):
                for start in ("first", "later"):
                    yield route, start, measure_startup_stages(page, Path(directory, start), route)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    print("| Map opened by | Start | First click | Trained | UMAP |\n" + "|---" * 5 + "|")
    for _ in range(parser.parse_args().rounds):
        for route, start, seconds in measure_starts():
            cells = route, start, *(f"{stage:.1f}" for stage in seconds)
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
