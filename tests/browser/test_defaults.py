"""With default settings, actions match their labels and exports contain no private data."""

import gzip
import json
import re
from base64 import b64decode

import pytest

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    enter_text,
    evaluate_map_viewer,
    get_button,
    open_map,
    select_view,
    wait_for_condition,
    wait_for_rerun,
)
from tests.helpers import build_corpus

TEXT = "We met Elizabeth Bennet, and Elizabeth saw Lizzy near the quiet harbour. " * 40


@pytest.fixture(scope="module")
def run(add_run):
    corpus = build_corpus("patients.txt", TEXT, words=["Elizabeth = Lizzy"])
    return add_run(corpus, aim="classic", epochs=2)


def download_text(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).last.click()
    return download.value.path().read_text("utf-8")


def download_lesson_sentences(page):
    """Return the sentences of the saved page, whose data is gzipped JSON in base64."""
    packed = re.search(r"H4sI[\w+/=]+", download_text(page, "Download the lesson"))[0]
    return json.loads(gzip.decompress(b64decode(packed)))[0]["plan"]["sentences"]


def test_export_dialog_publishes_under_neutral_name(page, address, run, workspace):
    page.goto(f"{address}/queries?run={run}")
    click_button(page, "Export")
    click_button(page, "Publish to visitors")
    expect(page.get_by_label("The text's name, for visitors")).to_have_value("an untitled text")
    click_button(page, "Publish it")
    expect(page.get_by_text("It is published.")).to_be_visible()
    label = (workspace.home / "published" / "runs" / str(run) / "run.json").read_text("utf-8")
    assert "an untitled text" in label
    assert "patients" not in label
    click_button(page, "Export")
    click_button(page, "Published to visitors")
    click_button(page, "Withdraw it")
    wait_for_condition(page, lambda: not [*workspace.home.glob("published/runs/*/run.json")])


def test_cancelled_selection_does_not_leak_into_next(page, address, run):
    open_map(page, address, run=run)
    for words in ("harbour\nquiet", "met\nsaw"):
        click_button(page, "Isolate")
        page.get_by_label("Words to isolate").fill(words)
        click_button(page, "Isolate these")
        page.keyboard.press("Escape")
        click_button(page, "Save as a selection")
        expect(page.get_by_label("Words, on lines")).to_have_value(words)
        page.get_by_role("dialog").get_by_role("button", name="Close").click()
        wait_for_rerun(page)


def test_exported_map_has_aliases_and_text_name_only_on_request(page, address, run, browser):
    open_map(page, address, run=run)
    html = download_text(page, "Web page").lower()
    assert "patients" not in html
    assert "lizzy" not in html
    click_button(page, "Settings")
    page.get_by_text("Aliases in the web page").click()
    enter_text(page, "The text's name, in saved maps", "Ward notes")
    page.keyboard.press("Escape")
    with browser.new_page() as exported:
        exported.set_content(download_text(page, "Web page"))
        expect(exported.locator("body")).to_contain_text("Ward notes")
        exported.get_by_label("Find a word").fill("Lizzy")
        expect(exported.locator("#panel h2")).to_contain_text("elizabeth")


def test_zoom_button_keeps_chosen_word_in_position(page, address, add_run, world):
    open_map(page, address, run=add_run(world), word="tokyo")
    position = evaluate_map_viewer(page, "positions[scene.chosen[0]].slice(0, 2)")
    for _ in range(3):
        get_button(page, "Zoom in").click()
    assert evaluate_map_viewer(page, "camera.zoom") > 4
    assert evaluate_map_viewer(page, "positions[scene.chosen[0]].slice(0, 2)") == pytest.approx(
        position, abs=1
    )


def test_map_buttons_cover_no_word_on_phone(browser, address, run):
    with browser.new_page(viewport={"width": 390, "height": 844}) as page:
        open_map(page, address, run=run)
        evaluate_map_viewer(page, "labels")
        tools, surface = (page.locator(f".word-map .{name}") for name in ("tools", "surface"))
        assert (
            tools.bounding_box()["y"] + tools.bounding_box()["height"]
            <= (surface.bounding_box()["y"])
        )


def test_saved_lesson_has_private_sentence_only_on_request(page, address, add_run):
    lines = (f"the nurse saw the doctor and patient{n % 30} in ward{n % 29}." for n in range(300))
    run = add_run(build_corpus("patients.txt", "\n".join(lines)), aim="classic", epochs=1, dim=4)
    page.goto(f"{address}/lesson?lesson=this-run&run={run}")
    expect(box := page.locator(".st-key-sentence input")).to_have_value(re.compile("ward"))
    words = box.input_value().rstrip(".").split()
    click_button(page, "Save")
    wait_for_rerun(page)
    assert "ward" not in page.url
    assert download_lesson_sentences(page) == [["nurse", "saw", "ward0", "ward1"]]  # top words
    page.get_by_text("Include this sentence from the text").click()
    wait_for_rerun(page)
    assert download_lesson_sentences(page) == [words]


def test_rejected_name_stays_rejected_after_reload(page, address, workspace, add_run):
    number = add_run(build_corpus("a.txt", TEXT), epochs=1)
    digest = next(run.corpus for run in workspace.list_runs() if run.number == number)
    page.goto(f"{address}/corpus?corpus=names&text={digest}")
    click_button(page, "Lizzy 40")
    click_button(page, "Only accept them")
    page.wait_for_url(lambda url: digest not in url)
    page.reload()
    click_button(page, "Only accept them")
    select_view(page, "Vocabulary")
    expect(page.get_by_text("10 words of")).to_be_visible()  # 9 if Lizzy were merged
