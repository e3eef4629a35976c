"""Regenerate the images in this directory from the running app, with the default sample."""

import io
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright

DOCS_DIRECTORY = Path(__file__).parent
sys.path.insert(0, str(DOCS_DIRECTORY.parent))
from tests.browser import chromium, driving  # noqa: E402

_FRAME_SIZE, _FRAME_MS = (960, 540), 110


def save_screenshot(page: Page, name: str) -> None:
    page.mouse.move(0, 719)
    page.evaluate("document.activeElement.blur()")
    page.wait_for_timeout(2_000)
    page.screenshot(path=DOCS_DIRECTORY / f"{name}.png")


def capture_frame(page: Page) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot())).resize(_FRAME_SIZE, Image.Resampling.LANCZOS)


def capture_animation(page: Page, completion_text: str) -> list[Image.Image]:
    """Wait for `completion_text`, then return the frames of the training animation.

    The frames are selected with the scrubber, because screenshots are too slow for playback.
    """
    page.get_by_text(completion_text).wait_for()
    page.get_by_text("Neighbour recall").wait_for()
    page.mouse.move(0, 719)
    scrubber, frames = page.get_by_role("slider", name="Snapshot"), []
    last_snapshot = int(scrubber.get_attribute("max"))
    for quarter_step in [*range(4 * 6), *range(4 * 6, 4 * last_snapshot, 4), 4 * last_snapshot]:
        scrubber.fill(f"{quarter_step / 4:g}")
        frames.append(capture_frame(page))
    return frames + frames[-1:] * 18


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as home,
        driving.serve_app(home) as address,
        sync_playwright() as playwright,
    ):
        page = chromium.launch_browser(playwright).new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(300_000)
        page.goto(address)
        page.wait_for_timeout(15_000)  # for the UMAP process to finish starting
        driving.click_button(page, "watch it learn")
        frames = capture_animation(page, "Move a slider")
        driving.go_to_page(page, "Map")
        page.locator("strong", has_text="UMAP").wait_for()
        save_screenshot(page, "map")
        driving.go_to_page(page, "Train")
        driving.drag_slider(page, "Window", 1)
        frames += [capture_frame(page)] * 6
        page.mouse.up()
        frames += capture_animation(page, "Similarity, run 2")
        save_screenshot(page, "train")
        palette = frames[-1].quantize(128, Image.Quantize.FASTOCTREE)
        first, *others = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in frames)
        first.save(
            DOCS_DIRECTORY / "training.gif", append_images=others, duration=_FRAME_MS, loop=0
        )
        page.goto(f"{address}/lesson?output_layer=hierarchical&step=416&stage=update")
        page.get_by_text("Step 417,").wait_for()
        save_screenshot(page, "lesson")


if __name__ == "__main__":
    main()
