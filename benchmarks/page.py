"""Time retraining a novel from the Train page's sliders.

Headless Chromium renders in software, on the same cores as the server. Each temporary run starts by
releasing a slider with the mouse. With --navigation, page switches are timed while 100 MB is read.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urljoin

from corpora import load_english_text
from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser import chromium, driving

# Each is made from the defaults, which are then restored.
SLIDER_CHANGES = [
    *(("Window", value) for value in (1, 3)),
    *(("Dimensions", value) for value in (16, 100)),
    *(("Negatives", value) for value in (3, 10)),
    *(("Subsampling", value) for value in (0.0003, 0.003)),
    *(("Learning rate", value) for value in (0.025, 0.1)),
]
# Runs in the browser to avoid polling latency. Measures the seconds from pointerup to the new
# animation's first motion and to its verdict, and the frame rate during playback.
TIMING_SCRIPT = """({ view }) => { window.followed = new Promise((done) => {
addEventListener("pointerup", () => {
  const { player } = view, previousId = player.frameCache.animation.id, times = {};
  const startTime = performance.now();
  let playingMs = 0, frameCount = 0, lastTime = startTime, drawCount = player.drawCount;
  const poll = () => {
    const now = performance.now(), isNew = player.frameCache.animation.id !== previousId;
    if (isNew && player.frameRequest) {
      playingMs += now - lastTime;
      frameCount += player.drawCount - drawCount;
    }
    [lastTime, drawCount] = [now, player.drawCount];
    if (isNew && player.transitionProgress > 0) times.moved ??= now - startTime;
    if (isNew && view.data.run.table.lines.length) times.finished ??= now - startTime;
    if (!times.finished || player.frameRequest) requestAnimationFrame(poll);
    else done([times.moved / 1000, times.finished / 1000, (1000 * frameCount) / playingMs]);
  };
  requestAnimationFrame(poll);
}, { once: true, capture: true }); }); }"""


def measure_slider_change(page: Page, label: str, value: float) -> list[float]:
    """Set the slider `label` to `value`, and return the measurements of the resulting run."""
    page.locator(".training-view").evaluate(TIMING_SCRIPT)
    driving.drag_slider(page, label, value)
    page.mouse.up()
    times = page.evaluate("window.followed")
    get_seconds = "view.data.run.chart.runs[0].loss.seconds.at(-1)"
    return [*times, driving.evaluate_training_view(page, get_seconds)]


def print_slider_row(page: Page, novel: Path) -> None:
    driving.upload_corpus(page, novel.name, novel.read_bytes())
    page.get_by_text(novel.name).first.wait_for()
    driving.open_url(page, urljoin(page.url, "/?seed=1"))  # which resets the other settings
    driving.click_train(page)
    driving.expect_training_status(page, f"Finished · Skip-gram, negative sampling · {novel.name}")
    default_row = page.locator(".results tr.selected button").get_attribute("name")
    rows = []
    for change in SLIDER_CHANGES:
        page.locator(f".results [name={default_row}]").evaluate("button => button.click()")
        driving.wait_for_rerun(page)
        page.wait_for_function("!document.querySelector('.training-view').view.player.frameRequest")
        rows.append(measure_slider_change(page, *change))
    cells = [
        f"{statistics.median(values):.2f} ({min(values):.2f}–{max(values):.2f})"
        for values in zip(*rows, strict=True)
    ]
    print(f"| {novel.name} | {' | '.join(cells)} |", flush=True)


def measure_navigation_latencies(page: Page, directory: Path) -> list[float]:
    """Return the seconds of each page switch while an upload's progress bar is visible."""
    (directory / "large.txt").write_text(
        (10 * load_english_text("sample"))[: 10**8], encoding="utf-8"
    )
    driving.go_to_page(page, "Corpus")
    page.locator("input[type=file]").first.set_input_files(directory / "large.txt")
    progress_label, latencies = page.get_by_text("Reading the text"), []
    progress_label.wait_for()
    while progress_label.count():
        start = time.perf_counter()
        page.get_by_test_id("stSidebarNavLink").filter(has_text="Queries").click()
        page.get_by_text("Ranked by cosine").wait_for()
        latencies.append(time.perf_counter() - start)
        driving.go_to_page(page, "Corpus")
    page.get_by_text("Skipped by subsampling").wait_for()
    return latencies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="novels")
    parser.add_argument("--navigation", action="store_true", help="also upload 100 MB")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        sync_playwright() as playwright,
        driving.serve_app(home) as url,
    ):
        page = chromium.launch_browser(playwright).new_page(viewport={"width": 1280, "height": 720})
        page.goto(url)
        page.wait_for_timeout(15_000)  # for the UMAP process to finish starting
        print(f"| Novel | First move | Scored | Frames a second | Training |\n{'|---' * 5}|")
        for novel in options.files:
            print_slider_row(page, novel)
        if options.navigation:
            latencies = measure_navigation_latencies(page, Path(home))
            print("Seconds to switch page:", *(f"{latency:.2f}" for latency in latencies))


if __name__ == "__main__":
    main()
