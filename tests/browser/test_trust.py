"""User input is retained, URLs restore the page state, and displayed values are applied."""

import re

import pytest

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    enter_text,
    get_input,
    go_to_page,
    open_url,
    select_option,
    select_view,
    set_input_file,
    upload_corpus,
    wait_for_rerun,
)
from w2v_core.workspace.runs.selections import save_selection

PENDING_TEXT = re.compile("Computing |Measuring split-half")  # shown during background work
PAGE_STATE_SCRIPT = """async () => {
    const charts = [...document.querySelectorAll("[data-chart]")];
    await Promise.all(charts.map((chart) => chart.pendingTasks));
    const main = document.querySelector("[data-testid=stMain]");
    const hosts = [...main.querySelectorAll("*")].filter((element) => element.shadowRoot);
    return JSON.stringify([
        main.innerText.replace(/Neighbour recall: \\d+%/, ""), // it depends on the last layout
        [...main.querySelectorAll("input[type=text], input[type=number]")].map((box) => box.value),
        hosts.map((host) => host.shadowRoot.querySelector(".rows, .drawn")?.innerText)
            .filter(Boolean),
        [...main.querySelectorAll("[data-chart]")].map((chart) => chart.figure?.data),
        [...main.querySelectorAll(".word-map")].map((map) => map.viewer.scene),
    ]);
}"""


@pytest.fixture(scope="module")
def run(add_run, world, workspace):
    add_run(world, epochs=2, window=3)
    number = add_run(world, output_layer="hierarchical")
    save_selection(
        workspace, workspace.list_runs()[0], "Cities", ["paris", "rome", "tokyo", "cairo"]
    )
    add_run(world, epochs=2, seed=9)
    return number


def read_stable_state(page):
    """Return the serialized page state, once no background work is in progress."""
    page.evaluate("document.activeElement.blur()")
    wait_for_rerun(page)
    expect(page.get_by_test_id("stMain")).not_to_contain_text(PENDING_TEXT)
    expect(page.get_by_test_id("stProgress")).to_have_count(0)
    for caption in page.locator(".map-player .caption").all():  # until the animation has ended
        expect(caption).to_contain_text("Neighbour recall")
    wait_for_rerun(page)
    return page.evaluate(PAGE_STATE_SCRIPT)


def wrap_in_popover(name, *steps):
    return [(click_button, name), *steps, (lambda page: page.keyboard.press("Escape"),)]


def isolate_words(page):
    get_input(page, "to_isolate").fill("paris, rome, king, queen")
    click_button(page, "Isolate these")


def type_sentences(page):
    get_input(page, "lesson_text").fill("one two three\nfour two five")


def click_text(page, text):
    page.get_by_text(text).click()


SCENARIOS = {
    "map?method=pca": [
        *wrap_in_popover("Settings", (enter_text, "First component", "3")),
        *wrap_in_popover("Isolate", (isolate_words,)),
        (click_text, "Project them again"),
        (enter_text, "word", "rome"),
    ],
    "lesson?lesson=from-scratch": [
        (select_option, "Output layer", "NCE"),
        *wrap_in_popover("Sentences", (enter_text, "Dimensions", "3"), (type_sentences,)),
        (click_button, "Update"),
        (click_button, "One stage on"),
    ],
    "train?": [
        (enter_text, "Neighbours of…", "rome"),
        (click_button, "seed 9"),
        (select_view, "Seconds"),
    ],
}
EXHAUSTIVE_SCENARIOS = {
    "corpus?": [(enter_text, "Subsampling", "0.01"), (enter_text, "Min count", "50")],
    "tree?": [(enter_text, "word", "rome")],
    "tree?tree=construction": [(click_button, "Merge"), (click_button, "Merge")],
    "tree?tree=code-lengths": [(enter_text, "word", "rome")],
    "tree?zoom=2": [(enter_text, "context", "the crown")],
    "queries?": [(select_option, "among", "Only Cities"), (click_button, "japan")],
    "queries?queries=neighbours": [(select_view, "3CosMul"), (select_view, "Sorted")],
    "queries?queries=pair": [(enter_text, "first", "rome")],
    "queries?queries=odd-one-out": [(enter_text, "group", "king, queen, rome")],
    "queries?queries=axes": [(enter_text, "up", "rome")],
    "queries?queries=sentences": [(enter_text, "quote", "rome"), (click_button, "Later")],
    "corpus?corpus=vocabulary": [(enter_text, "search", "ro")],
    "compare?": [],
    "compare?compare=sweep": [(enter_text, "values_window", "2, 3")],
    "lesson?lesson=this-run": [(enter_text, "sentence", "the king is"), (click_button, "Error")],
    "blank?": [(click_button, "Shuffle the context")],
    "blank?blank=what-each-learns-from": [(click_button, "Mask again")],
    "blank?blank=usages": [(enter_text, "Word", "queen")],
}


@pytest.mark.parametrize(
    "initial_url",
    [
        *SCENARIOS,
        *(pytest.param(url, marks=pytest.mark.exhaustive) for url in EXHAUSTIVE_SCENARIOS),
    ],
)
def test_url_restores_page_state(page, address, run, initial_url):
    open_url(page, f"{address}/{initial_url.removeprefix('train')}&run={run}&text=sample:world")
    for step, *arguments in (SCENARIOS | EXHAUSTIVE_SCENARIOS)[initial_url]:
        step(page, *arguments)
    before = read_stable_state(page)
    open_url(page, page.url)
    assert read_stable_state(page) == before


def test_corpus_is_retained_until_replacement_is_read(page, address):
    open_url(page, f"{address}/corpus?text=sample:world")
    select_view(page, "Paste")
    get_input(page, "pasted").fill("typed but never sent")
    page.get_by_role("button", name="Train on this text").click()
    expect(page.get_by_text("Pasted text, 4 words")).to_be_visible()

    upload_corpus(page, "cat.png", b"\x89PNG\r\n\x1a\n" + bytes(99))
    expect(page.get_by_text("Pasted text stays in use")).to_be_visible()
    expect(page.locator(".tokens")).to_have_text("typed but never sent")
    click_button(page, "cat.png")
    expect(page.get_by_text("stays in use")).to_be_hidden()

    set_input_file(page, "a.txt", b"first")
    expect(page.locator(".tokens")).to_have_text("first")
    go_to_page(page, "Train")
    go_to_page(page, "Corpus")
    page.get_by_text("Add to these files").click()
    wait_for_rerun(page)
    set_input_file(page, "b.txt", b"second file")
    expect(page.locator(".tokens p")).to_have_text(["first", "second file"])


def test_rename_input_survives_sweep_and_delete_targets_clicked_row(page, address, workspace, run):
    open_url(
        page,
        f"{address}/compare?run={run}&compare=sweep&text=sample:world&varied=seed&epochs=40&values_seed=3,4,5,6",
    )
    click_button(page, "Train 4 runs")
    select_view(page, "Runs")
    click_button(page, "Rename")
    page.get_by_role("textbox", name="Name").fill("Half a na")
    expect(page.get_by_test_id("stSidebar").get_by_test_id("stProgress")).to_be_hidden()
    wait_for_rerun(page)
    expect(page.get_by_role("textbox", name="Name")).to_have_value("Half a na")
    page.keyboard.press("Escape")

    read_stable_state(page)
    for _ in range(2):
        expect(page.get_by_role("dialog")).to_be_hidden()
        read_stable_state(page)
        third = workspace.list_runs()[2]
        page.locator(".results tbody tr").nth(2).locator("td").first.click()
        expect(page.locator("strong", has_text=f"Run {third.number}")).to_be_visible()
        click_button(page, "Delete")
        expect(page.get_by_role("dialog")).to_contain_text(f"{third.number}. {third.name}")
        click_button(page, "Delete it")
