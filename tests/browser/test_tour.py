"""The whole tour from an empty workspace, and the page switches that it makes."""

import re

from streamlit.proto.BackMsg_pb2 import BackMsg

from pages.components.tour import STEPS
from tests.browser.checks import expect
from tests.browser.driving import (
    click_train,
    emulate_chinese_locale,
    expect_training_status,
    get_ranked_words,
    go_to_page,
    open_url,
    toggle_pause,
    wait_for_condition,
    wait_for_rerun,
)


def test_keyboard_tour_completes_in_empty_chinese_workspace(page, address, workspace):
    assert workspace.list_runs() == []  # so this test is the first of its module
    with emulate_chinese_locale(page):
        open_url(page, f"{address}/?present=1")
    page.get_by_text("开始导览").wait_for()
    for name in [name for name in STEPS if name != "change"]:
        page.keyboard.press("PageDown")
        expect(page).to_have_url(re.compile(f"tour={name}(&|$)"))
        if name == "training":
            page.get_by_text("拖动一个滑块").wait_for()
            expect_training_status(page, "已完成 · 跳字模型，负采样")
        if name == "sum":
            expect(get_ranked_words(page, "answers").first).to_have_text("王后")
        if name != "network":
            highlighted = page.locator(STEPS[name].highlight_selector)
            expect(highlighted).to_have_css("outline-style", "solid")
        wait_for_rerun(page)
        for test_id in ("stException", "stAlertContentWarning", "stAlertContentError"):
            assert page.get_by_test_id(test_id).count() == 0, name


def test_poll_from_previous_page_does_not_blank_app(tab, address, add_run, world):
    """The sidebar polls a paused job, and one request arrives after the page has switched."""
    run, polls = add_run(world), []

    def record_polls(client):
        def relay_message(message):
            server.send(message)
            if BackMsg.FromString(message).rerun_script.is_auto_rerun:
                polls.append((server, message))

        server = client.connect_to_server()
        client.on_message(relay_message)

    with tab.context.new_page() as page:
        page.route_web_socket("**/stream", record_polls)
        open_url(page, f"{address}/?run={run}&text=sample:world&epochs=10000")
        click_train(page)
        toggle_pause(page)
        go_to_page(page, "Queries")
        polls.clear()
        wait_for_condition(page, lambda: polls)
        server, message = polls[0]
        go_to_page(page, "Evaluate")
        server.send(message)
        poll_count = len(polls)
        wait_for_condition(page, lambda: len(polls) > poll_count + 1)
        wait_for_rerun(page)
        assert page.get_by_role("heading", name="Evaluate", exact=True).is_visible()
