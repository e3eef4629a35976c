"""Each user action either takes effect or displays the reason that it failed."""

import re

import pytest

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    get_button,
    get_input,
    get_widget,
    go_to_page,
    open_map,
    open_url,
    wait_for_rerun,
)
from tests.helpers import build_corpus
from w2v_core.workspace.runs.selections import load_selections

NOVEL = "Mr. Darcy met Lizzy at Longbourn in 1813. Elizabeth saw Mr. Darcy at Meryton. " * 40


@pytest.fixture(scope="module")
def run(add_run):
    return add_run(build_corpus("novel.txt", NOVEL, words=["Mr Darcy"]), epochs=2)


def submit_selection(page, name, words):
    get_input(page, "list_name_").fill(name)
    get_input(page, "list_words_").fill(words)
    click_button(page, "Save the selection")


def test_selection_dialog_preserves_input_and_undoes_removal(page, address, run, workspace):
    open_url(page, f"{address}/queries?run={run}&queries=sentences")
    click_button(page, "Selections")
    submit_selection(page, "Places", "Longbourn, Netherfield Park, Meriton")
    dialog, words_input = page.get_by_role("dialog"), get_input(page, "list_words_")
    expect(dialog.get_by_text("(2 out of vocabulary)")).to_be_visible()
    submit_selection(page, "Gone", "nobody")
    submit_selection(page, "More", "nothing")
    words_input.fill("half typed")
    get_widget(page, "remove_Gone").get_by_role("button").dblclick(delay=200)
    wait_for_rerun(page)
    expect(get_button(page, "Undo")).to_have_count(1)
    expect(words_input).to_have_value("half typed")
    assert [*load_selections(workspace, workspace.list_runs()[0])] == ["Places", "More"]
    click_button(page, "Undo")
    get_widget(page, "edit_Places").get_by_role("button").click()
    edited_input = get_input(page, "list_words_Places")
    expect(edited_input).to_have_value("Longbourn\nNetherfield Park\nMeriton")
    click_button(page, "Start a new one")
    expect(words_input).to_have_value("half typed")

    get_input(page, "list_name_").fill("Places")
    words_input.fill("darcy")
    page.keyboard.press("Escape")  # must preserve the input
    expect(dialog).to_be_hidden()
    wait_for_rerun(page)
    click_button(page, "Selections")
    expect(words_input).to_have_value("darcy")
    click_button(page, "Save the selection")
    expect(page.get_by_text("There is already a selection")).to_be_visible()


def test_exported_map_search_normalizes_names(page, address, run, browser, tmp_path):
    open_map(page, address, run=run)
    with page.expect_download() as download:
        page.get_by_role("button", name="Web page").click()
    download.value.save_as(path := tmp_path / "map.html")
    with browser.new_page() as exported_page:
        exported_page.goto(path.as_uri())
        exported_page.locator("#search").fill("Mr. Darcy")
        expect(exported_page.locator("#panel h2")).to_contain_text("mr_darcy")


def test_popover_preserves_input_on_escape_and_reports_oversized_upload(page, address):
    open_url(page, f"{address}/corpus?text=sample:world&corpus=vocabulary")
    click_button(page, "Word lists")
    page.get_by_role("textbox", name="Word list").fill("king = monarch")
    page.keyboard.press("Escape")
    wait_for_rerun(page)
    click_button(page, "Word lists")
    expect(page.get_by_text("king = monarch (0)")).to_be_visible()
    file = {"name": "big.txt", "mimeType": "text/plain", "buffer": b"word\n" * 1_200_000}
    page.locator("input[type=file]").first.set_input_files(file)
    expect(page.get_by_text("big.txt was not uploaded. The file size limit is 5")).to_be_visible()


def test_warning_renders_link_value_verbatim(page, address, run):
    open_url(page, f"{address}/evaluate?set=https://a.example/--as-is:smile:->b@c.example")
    warning = page.get_by_test_id("stAlert").filter(has_text="This link names")
    expect(warning).to_be_visible()
    assert "https://a.example/--as-is:smile:->b@c.example" in warning.text_content()
    assert warning.locator("a").count() == 0


def test_dropped_navigation_click_is_retried(page, address, run):
    open_url(page, f"{address}/queries?run={run}&queries=sentences")
    # Resend the next message instead of the following one, which drops the click.
    page.evaluate(
        """() => {
            const { send } = WebSocket.prototype;
            let first;
            WebSocket.prototype.send = function (message) {
                if (first) WebSocket.prototype.send = send;
                send.call(this, (first ??= message.slice()));
            };
        }"""
    )
    click_button(page, "Later")
    go_to_page(page, "Evaluate")
    expect(page).to_have_url(re.compile("/evaluate"))
