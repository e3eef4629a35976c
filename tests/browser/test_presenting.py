"""Presenter mode, the guided tour, and automatic collapsing of the sidebar."""

import re
from contextlib import nullcontext

import pytest
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from pages.components.tour import STEPS
from tests.browser.checks import expect
from tests.browser.driving import (
    drag_slider,
    emulate_phone,
    enter_text,
    evaluate_map_viewer,
    get_button,
    get_input,
    get_ranked_words,
    open_url,
    select_option,
    select_view,
    wait_for_condition,
    wait_for_rerun,
)


@pytest.fixture(scope="module")
def run(add_run, world):
    return add_run(world)


def expect_tour_step(page, name):
    expect(page).to_have_url(re.compile(f"tour={name}(&|$)"))
    expect(page.locator(".presenter p")).to_have_text(STEPS[name].sentence)
    wait_for_rerun(page)


def open_step(page, address, run, name):
    page.goto(f"{address}/?run={run}&tour={name}&method=pca")
    expect_tour_step(page, name)


def expect_sidebar(page, is_open):
    sidebar = page.get_by_test_id("stSidebar")
    expect(sidebar).to_have_attribute("data-collapsed", "false" if is_open else "true")


def expect_font_size(page, pixels):
    expect(page.locator("html")).to_have_css("font-size", f"{pixels}px")


def test_presenter_mode_survives_navigation_and_reload_and_exits(page, address, run):
    open_url(page, f"{address}/queries?run={run}")
    get_button(page, "Present").click()
    expect_sidebar(page, False)
    page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_test_id("stSidebarNavLink").filter(has_text="Train").click()
    expect_sidebar(page, False)
    expect(page).to_have_url(re.compile(r"/\?present=1.*text="))
    page.reload()
    expect_font_size(page, 20)
    expect_sidebar(page, False)
    expect(page.get_by_text("Neighbour recall")).to_be_visible()
    expect(page.get_by_text("Embeddings in 2D.")).to_be_hidden()

    get_button(page, "Stop presenting").click()
    expect_font_size(page, 15)
    expect_sidebar(page, True)
    expect(page.get_by_text("Embeddings in 2D.")).to_be_visible()
    expect(page).not_to_have_url(re.compile("present"))
    page.reload()
    expect_sidebar(page, True)


def test_presenter_mode_shows_warnings_and_caveats(page, address, workspace, add_run, world):
    run = add_run(world, epochs=1)
    (selections_path := workspace.runs_directory / str(run) / "lists.json").write_text("{")
    page.goto(f"{address}/map?run={run}&present=1&tour=gone&method=pca&word=king")
    expect_font_size(page, 20)
    for message in ("some selections may be missing", "This link names", "stay its nearest here"):
        expect(page.get_by_test_id("stMain").get_by_text(message)).to_be_visible()
    selections_path.unlink()


def test_training_view_and_map_fit_above_presenter_bar(page, address, run, add_run, world):
    def expect_above_bar(locator):
        expect(locator).to_be_in_viewport(ratio=1)
        box = locator.bounding_box()
        assert box["y"] + box["height"] <= page.locator(".presenter").bounding_box()["y"]

    open_step(page, address, run, "training")
    expect(page.locator(".map-player .toolbar")).to_have_css("outline-style", "solid")
    expect_above_bar(page.locator(".verdict"))
    open_url(page, f"{address}/map?run={run}&tour=map&method=pca")
    expect_tour_step(page, "map")
    expect_above_bar(page.get_by_text("stay its nearest here"))
    assert evaluate_map_viewer(page, "labels.find(({ kind }) => kind === 'lit').size") > 17
    open_step(page, address, add_run(world, aim="classic"), "shuffle")
    expect_above_bar(get_ranked_words(page, "word2vec_1").nth(4))


def test_controls_retain_keys_and_click_does_not_block_tour_keys(page, address, run):
    open_step(page, address, run, "training")
    scrubber = page.get_by_role("slider", name="Snapshot")
    scrubber.click()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Tab")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("PageUp")
    get_input(page, "Neighbours of…").click()
    page.keyboard.press("ArrowLeft")
    page.get_by_role("radio", checked=True).last.focus()
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("PageDown")  # the only key that the tour handles
    expect_tour_step(page, "loss")

    page.keyboard.press("ArrowLeft")
    expect_tour_step(page, "training")
    slider = page.get_by_role("slider", name="Window")
    before = slider.input_value()
    drag_slider(page, "Window", slider.get_attribute("aria-valuetext"))
    page.mouse.up()
    expect(slider).to_be_focused()
    page.keyboard.press("PageUp")
    expect_tour_step(page, "path")
    select_option(page, "Output layer", "NCE")
    page.keyboard.press("PageDown")
    expect_tour_step(page, "training")
    expect(slider).to_have_value(before)


def test_rapid_key_presses_all_register_and_reload_preserves_input(page, address, run):
    open_step(page, address, run, "skip-gram")
    for _ in range(7):
        page.keyboard.press("PageDown")
    expect_tour_step(page, "sum")
    expect(get_ranked_words(page, "answers").first).to_have_text("queen")
    (query_input := page.locator(".st-key-query input")).fill("paris")
    query_input.press("Enter")
    expect(page).to_have_url(re.compile("query=paris"))
    page.reload()
    expect_tour_step(page, "sum")
    expect(query_input).to_have_value("paris")


def test_leaving_controls_on_slow_connection_starts_no_training(
    tab, address, workspace, add_run, world
):
    """With latency, the browser sends values of controls that the server has removed."""
    run = add_run(world, init="word2vec", word_order=False)
    delayed_messages, runs = None, workspace.list_runs()

    def relay_messages(client):
        server = client.connect_to_server()
        server.on_message(
            lambda it: (
                client.send(it)
                if delayed_messages is None
                else delayed_messages.append((client, it))
            )
        )

    def count_finished_reruns():
        messages = [ForwardMsg.FromString(message) for _, message in delayed_messages]
        statuses = [it.script_finished for it in messages if it.HasField("script_finished")]
        return statuses.count(ForwardMsg.FINISHED_SUCCESSFULLY)

    with tab.context.new_page() as page:
        page.route_web_socket("**/stream", relay_messages)
        page.goto(f"{address}/?run={run}&text={runs[0].corpus}&tour=hyperparameters")
        expect_tour_step(page, "hyperparameters")
        delayed_messages = []
        for press_count in (1, 2):
            page.keyboard.press("PageDown")
            wait_for_condition(
                page, lambda press_count=press_count: count_finished_reruns() >= press_count
            )
        for client, message in delayed_messages:
            client.send(message)
        delayed_messages = None
        expect_tour_step(page, "sum")
        expect(page).to_have_url(re.compile(f"run={run}&"))
    assert workspace.list_runs() == runs


def test_tour_pauses_on_other_page_and_restores_state(page, address, run):
    open_url(page, f"{address}/map?run={run}&method=pca&present=1")
    enter_text(page, "word", "tokyo")
    expect(page.locator(".presenter p")).to_have_text("Page Down starts the tour.")
    for name in [*STEPS][: [*STEPS].index("map") + 1]:
        get_button(page, "Next step").click()
        expect_tour_step(page, name)
    expect(get_input(page, "word")).to_have_value("paris")
    page.get_by_role("button", name="Queries").click()
    expect(page.locator(".presenter p")).to_have_text("Page Down returns to the tour.")
    page.keyboard.press("PageDown")
    expect_tour_step(page, "map")
    get_button(page, "End the tour").click()
    expect(get_input(page, "word")).to_have_value("tokyo")
    expect(page).to_have_url(re.compile(r"present=1(?!.*tour=)"))


def test_selection_closes_sidebar_only_on_phone(page, address, add_run, world, run):
    other = add_run(world, epochs=1)

    def select_run_by_keyboard(page):
        page.get_by_role("combobox", name="Run").click()
        page.get_by_role("option", name=re.compile(rf"^{run}\. ")).hover()
        page.keyboard.press("Enter")

    choices = (
        lambda page: page.get_by_test_id("stSidebarNavLink").filter(has_text="Evaluate").click(),
        lambda page: select_option(page, "Run", re.compile(rf"^{other}\. ")),
        select_run_by_keyboard,
        lambda page: select_view(page, "中文"),
    )
    for is_phone in False, True:
        with emulate_phone(page) if is_phone else nullcontext():
            open_url(page, f"{address}/queries?run={run}&queries=sentences")
            for choose in choices:
                if is_phone:
                    page.get_by_test_id("stExpandSidebarButton").click()
                expect_sidebar(page, True)
                choose(page)
                wait_for_rerun(page)
                expect_sidebar(page, not is_phone)
            expect(page).to_have_url(re.compile(f"evaluate.*lang=zh&run={run}"))
