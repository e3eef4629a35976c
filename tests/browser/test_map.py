"""Mouse and touch interaction with the map, and its exports."""

import io
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    enter_text,
    evaluate_map_viewer,
    get_highlighted_words,
    get_input,
    get_map_labels,
    get_ranked_words,
    go_to_page,
    open_map,
    to_window_coordinates,
    wait_for_rerun,
)
from w2v_core import Vectors
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.workspace.runs.drafts import add_run

CAMERA_STATE = "[camera.zoom, ...camera.pan, camera.yaw, camera.pitch]"


@pytest.fixture(scope="module")
def run(add_run, world):
    return add_run(world, output_layer="hierarchical")


@pytest.fixture(scope="module")
def large_run(workspace, tmp_path_factory):
    """The number of a run with enough words for all three label levels."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("large") / "v.txt"
    words = ["</script>", *(f"{chr(0x4E00 + n)}{chr(0x6000 + n)}" for n in range(2_999))]
    Vectors(words, rng.normal(size=(len(words), 6))).export(path)
    return add_run(workspace, "Large", "v.txt", read_vectors(path)).number


def get_label_position(page, kind):
    return to_window_coordinates(
        page,
        *evaluate_map_viewer(
            page, f"(({{ x, y }}) => [x, y])(labels.find((l) => l.kind === '{kind}'))"
        ),
    )


def drag_mouse(page, *positions):
    page.mouse.move(*positions[0])
    page.mouse.down()
    for position in positions[1:]:
        page.mouse.move(*position, steps=3)
    page.mouse.up()


def dispatch_touches(page, *frames):
    """Dispatch a touch gesture. Each of `frames` lists the position of every touch point."""
    session = page.context.new_cdp_session(page)
    kinds = ["touchStart", *["touchMove"] * (len(frames) - 1), "touchEnd"]
    for kind, positions in zip(kinds, [*frames, []], strict=True):
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(positions)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    session.detach()


def test_labels_refine_on_zoom_without_overlap_or_blocking_mouse(page, address, large_run):
    open_map(page, address, run=large_run)
    x, y = get_label_position(page, "region")
    drag_mouse(page, (x, y), (x + 20, y))
    assert evaluate_map_viewer(page, "camera.pan[0]") > 0
    page.mouse.move(*get_label_position(page, "region"))
    kinds = []
    for _ in range(5):
        labels = evaluate_map_viewer(page, "labels")
        kinds += {label["kind"] for label in labels}
        for a, b in combinations((label["box"] for label in labels), 2):
            horizontal, vertical = (("left", "right"), ("top", "bottom"))
            assert any(
                a[high] <= b[low] or b[high] <= a[low] for low, high in (horizontal, vertical)
            )
        zoom = evaluate_map_viewer(page, "camera.zoom")
        page.mouse.wheel(0, -200)
        page.wait_for_function(f"document.querySelector('.word-map').viewer.camera.zoom > {zoom}")
    assert list(dict.fromkeys(kinds)) == ["region", "subregion", "word"]


def test_touch_pans_pinches_and_taps(page, address, run):
    open_map(page, address, run=run)
    x, y = get_label_position(page, "region")
    dispatch_touches(page, [(x, y)], [(x + 15, y)], [(x + 30, y)])
    assert evaluate_map_viewer(page, "camera.pan[0]") > 0
    dispatch_touches(page, *([(x - offset, y), (x + offset, y)] for offset in (20, 30, 45, 60)))
    assert evaluate_map_viewer(page, "camera.zoom") == pytest.approx(3, rel=0.2)
    word = get_map_labels(page, "word").first.text_content()
    dispatch_touches(page, [get_label_position(page, "word")])
    expect(page.get_by_text(f"Nearest neighbours of {word}")).to_be_visible()


def test_region_lists_words_and_word_links_to_other_pages(page, address, run):
    open_map(page, address, run=run)
    name = get_map_labels(page, "region").first.text_content()
    page.mouse.click(*get_label_position(page, "region"))
    expect(get_ranked_words(page, "region").get_by_text(name, exact=True)).to_be_visible()
    camera_state = evaluate_map_viewer(page, CAMERA_STATE)
    get_ranked_words(page, "region").get_by_text(name, exact=True).click()
    expect(get_map_labels(page, "lit").first).to_have_text(name)
    assert (get_highlighted_words(page), evaluate_map_viewer(page, CAMERA_STATE)) == (
        get_ranked_words(page, "neighbours").all_inner_texts(),
        camera_state,
    )
    page.get_by_text("Close-up").click()
    page.wait_for_function("document.querySelector('.word-map').viewer.scene.words.length === 11")
    click_button(page, "Tree path")
    expect(page.get_by_text(f"The code of {name}")).to_be_visible()
    go_to_page(page, "Map")
    page.get_by_test_id("stMain").get_by_role("button", name="Queries").click()
    expect(page.get_by_text(f"Ranked by cosine similarity with {name}")).to_be_visible()


def test_search_pans_to_offscreen_word(page, address, run):
    open_map(page, address, run=run, word="france")
    page.mouse.move(
        *to_window_coordinates(page, *evaluate_map_viewer(page, "positions[scene.chosen[0]]"))
    )
    for _ in range(4):
        page.mouse.wheel(0, -300)
    assert not evaluate_map_viewer(
        page, "camera.isVisible(positions[scene.words.indexOf('walked')])"
    )
    enter_text(page, "word", "walked")
    expect(get_map_labels(page, "lit").first).to_have_text("walked")


def test_3d_map_rotates_without_selecting_or_resetting(page, address, run):
    open_map(page, address, run=run, space=3)
    x, y = get_label_position(page, "word")
    drag_mouse(page, (x, y), (x + 90, y + 30), (x + 2, y + 2))  # ends where it began, on a word
    drag_mouse(page, (x, y), (x + 90, y + 30))
    wait_for_rerun(page)
    rotated_state = evaluate_map_viewer(page, CAMERA_STATE)
    assert rotated_state[3] > 0.9
    assert evaluate_map_viewer(
        page, "[scene.chosen, positions.every((p) => camera.isVisible(p))]"
    ) == [[], True]
    enter_text(page, "word", "king")
    expect(get_map_labels(page, "lit").first).to_have_text("king")
    assert evaluate_map_viewer(page, CAMERA_STATE) == rotated_state


def test_lasso_selection_is_isolated_reprojected_and_downloaded(page, address, run):
    open_map(page, address, run=run)
    page.get_by_role("button", name="Lasso", exact=True).click()
    x, y = get_label_position(page, "region")
    drag_mouse(
        page, (x, y), (x, y - 60), (x + 90, y - 60), (x + 90, y + 60), (x - 90, y + 60), (x - 90, y)
    )
    count = int(page.locator("strong", has_text="isolated").inner_text().split()[0])
    assert (
        0
        < count
        == evaluate_map_viewer(page, "scene.focus.length")
        < evaluate_map_viewer(page, "positions.length")
    )
    page.get_by_text("Project them again").click()
    page.wait_for_function(
        f"document.querySelector('.word-map').viewer.positions.length === {count}"
    )
    expect(page.get_by_text("stay its nearest here")).to_be_visible()
    wait_for_rerun(page)  # a download requested during a rerun is dropped
    with page.expect_download() as table:
        page.locator(".st-key-isolated_csv button:visible").click()
    assert len(table.value.path().read_text(encoding="utf-8").splitlines()) == 1 + count


def test_map_exports_svg_png_and_html(page, address, large_run, browser, tmp_path):
    open_map(page, address, run=large_run)
    downloads = {}
    for name in ("Save as SVG", "Save as PNG", "Web page"):
        with page.expect_download() as download:
            page.get_by_role("button", name=name).click()
        downloads[name] = download.value.path().read_bytes()
    svg = ElementTree.fromstring(downloads["Save as SVG"])
    texts = {text.text for text in svg.iterfind(".//{*}text")}
    assert texts >= {
        *evaluate_map_viewer(page, "[scene.legend[0].label, labels[0].lines[0], scene.caption]")
    }
    assert (len(svg.findall(".//{*}circle")), svg.find(".//{*}image")) == (3_000 + 12, None)
    png = Image.open(io.BytesIO(downloads["Save as PNG"]))
    assert (png.width, png.getcolors(100)) == (3_600, None)

    (tmp_path / "map.html").write_bytes(downloads["Web page"])
    with browser.new_context(offline=True) as offline_context:
        exported_page = offline_context.new_page()
        exported_page.goto((tmp_path / "map.html").as_uri())
        expect(get_map_labels(exported_page, "region").first).to_be_visible()
        exported_page.get_by_label("Find a word").fill("</script>")
        enter_text(page, "word", "</script>")
        expect(get_ranked_words(page, "neighbours")).to_have_text(
            exported_page.locator("#panel .word").all_inner_texts()
        )
        expect(get_map_labels(exported_page, "lit").first).to_have_text("</script>")


# The import of a module that exports `then` resolves only when `then` calls its callback.
DELAY_VIEWER_SCRIPT = """
window.held = [];
window.Blob = class extends Blob {
  constructor(parts, options) {
    const holding = `
      export function then(done) {
        const go = () => done({ default: main });
        window.held ? window.held.push(go) : go();
      }`;
    if (`${parts?.[0]}`.includes("class MapViewer"))
      parts = [parts[0].replace("export default", "const main ="), holding];
    super(parts, options);
  }
};
"""


def test_map_replaced_during_script_load_is_not_rendered(page, address, run):
    with page.add_init_script(DELAY_VIEWER_SCRIPT):
        page.goto(f"{address}/map?method=pca&run={run}")  # the app is never idle while it loads
    page.get_by_text("stay its nearest here").wait_for()
    page.wait_for_function("held.length > 0")
    pending_count = page.evaluate("held.length")
    get_input(page, "colour").click()
    page.get_by_role("option", name="By neighbour recall").click()
    page.wait_for_function(f"held.length > {pending_count}")
    page.evaluate("() => { held.reverse().forEach((go) => go()); held = null; }")
    assert evaluate_map_viewer(page, "scene.legend[0].label") == "Recall under 20%"
    page.evaluate("document.querySelector('.word-map').style.width = '400px'")
    page.wait_for_function("document.querySelector('.word-map').viewer.camera.width === 400")
