"""Load-test one shared server on loopback: forty browsers train and query a novel concurrently.

Each session uploads a copy in which every second "house" is replaced by a synonym unique to that
session. In each round it trains and queries the nearest neighbour of "house", which should be that
synonym. Training is stochastic, so the synonym may rank lower, but it must be listed. The browsers
share the server's cores, so they request reduced motion.
"""

import argparse
import asyncio
import itertools
import re
import statistics
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from corpora import load_book_paragraphs
from playwright.async_api import Page, async_playwright
from playwright.async_api import TimeoutError as PlaywrightTimeoutError

from w2v_core import Model

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser import chromium, driving

BROWSER_TIMEOUT_MS, LIST_TIMEOUT_MS = 900_000, 60_000


async def open_page(page: Page, title: str, expected_text: str) -> None:
    await page.get_by_test_id("stSidebarNavLink").filter(has_text=title).click()
    await page.get_by_text(expected_text).first.wait_for()
    assert not await page.get_by_test_id("stException").count()


async def upload_novel(page: Page, url: str, novel: str, synonym: str) -> None:
    forms = itertools.cycle(["house", synonym])
    text = re.sub(r"\bhouse\b", lambda _: next(forms), novel)
    page.set_default_timeout(BROWSER_TIMEOUT_MS)
    await page.goto(f"{url}/corpus")
    await page.get_by_role("radio", name="Upload").click()
    file = {"name": "novel.txt", "mimeType": "text/plain", "buffer": text.encode()}
    await page.locator("input[type=file]").set_input_files(file)
    await page.locator("strong", has_text="novel.txt").last.wait_for()


async def run_round(page: Page, round_number: int, synonym: str) -> tuple[float, list[str]]:
    """Train and query. Return the query's seconds and its ranked words.

    If the first of those is not `synonym`, print what the page shows.
    """
    await open_page(page, "Train", "novel.txt, ")
    await page.get_by_role("button", name=re.compile("^Train(:|$)")).click()
    await page.get_by_text(f"Run {round_number}. Finished").wait_for()
    await open_page(page, "Queries", "Ranked by cosine")
    start, query_input = time.perf_counter(), page.get_by_label("A word, or an analogy")
    await query_input.fill("house")
    await query_input.press("Enter")
    await page.get_by_text("Ranked by cosine similarity with house").wait_for()
    seconds = time.perf_counter() - start
    ranked_words = driving.get_ranked_words(page, "answers")
    with suppress(PlaywrightTimeoutError):  # the list can be drawn later than its caption
        await ranked_words.filter(has_text=synonym).wait_for(timeout=LIST_TIMEOUT_MS)
    words = await ranked_words.all_inner_texts()
    if words[:1] != [synonym]:
        alerts = await page.get_by_test_id("stAlert").all_inner_texts()
        print(f"Expected {synonym} at {page.url}, but got {words}", *alerts, file=sys.stderr)
    return seconds, words


def list_server_processes() -> list[psutil.Process]:
    (server,) = (p for p in psutil.Process().children() if "streamlit" in p.cmdline())
    return [server, *server.children(recursive=True)]


def measure_server_megabytes() -> float:
    return sum(process.memory_info().rss for process in list_server_processes()) / 1e6


def measure_server_cpu_seconds() -> float:
    return sum(sum(process.cpu_times()[:2]) for process in list_server_processes())


async def run_load_test(
    url: str, workspace_directory: Path, novel: str, session_count: int, round_count: int
) -> None:
    async with async_playwright() as playwright:
        browser = await chromium.launch_browser(playwright)
        pages = {
            f"house{number}": await browser.new_page(reduced_motion="reduce")
            for number in range(session_count)
        }
        print(f"With no visitor: {measure_server_megabytes():,.0f} MB")
        for synonym, page in pages.items():
            await upload_novel(page, url, novel, synonym)
        columns = "Seconds | Server CPU | A query | Ranked first | Listed | Runs whole | Server MB"
        print(f"| Round | {columns} |\n" + "|---" * 8 + "|")
        for number in range(1, round_count + 1):
            start, start_cpu_seconds = time.perf_counter(), measure_server_cpu_seconds()
            results = await asyncio.gather(*(run_round(p, number, t) for t, p in pages.items()))
            seconds, latencies = time.perf_counter() - start, [latency for latency, _ in results]
            rankings = dict(zip(pages, (words for _, words in results), strict=True))
            first_count = sum(words[:1] == [synonym] for synonym, words in rankings.items())
            listed_count = sum(synonym in words for synonym, words in rankings.items())
            model_paths = workspace_directory.glob("visitors/*/runs/[0-9]*/model.w2v")
            finished_count = sum(
                Model.load(path).history.outcome == "finished" for path in model_paths
            )
            print(
                f"| {number} | {seconds:.0f} | "
                f"{measure_server_cpu_seconds() - start_cpu_seconds:.0f} | "
                f"{statistics.median(latencies):.1f} s | "
                f"{first_count} of {session_count} | {listed_count} of {session_count} | "
                f"{finished_count} of {number * session_count} | "
                f"{measure_server_megabytes():,.0f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", help="(default: the King James Genesis to Deuteronomy)")
    parser.add_argument("--visitors", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    novel = "\n\n".join(load_book_paragraphs(options.file, "Gen1:1-Deu34:12"))
    with (
        tempfile.TemporaryDirectory() as workspace_directory,
        driving.serve_app(workspace_directory, "--shared") as url,
    ):
        asyncio.run(
            run_load_test(url, Path(workspace_directory), novel, options.visitors, options.rounds)
        )


if __name__ == "__main__":
    main()
