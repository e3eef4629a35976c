"""Restart of a shared server while a visitor's job is paused and their page is open."""

import re

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    click_train,
    expect_training_status,
    find_free_port,
    get_input,
    go_to_page,
    open_url,
    select_view,
    serve_test_app,
    toggle_pause,
)
from w2v_core.common.config.access import SHARED_VARIABLE


def test_server_restart_reports_pending_job_and_retrains_visitor_text(tab, tmp_path, monkeypatch):
    monkeypatch.setenv(SHARED_VARIABLE, "1")
    port = find_free_port()
    with tab.context.new_page() as page:
        with serve_test_app(tmp_path, port=port) as address:
            open_url(page, f"{address}/?text=sample:world&epochs=1")
            click_train(page)
            expect_training_status(page, "Run 1. Finished")
            open_url(page, f"{address}/corpus?text=sample:world&epochs=10000")
            select_view(page, "Paste")
            get_input(page, "pasted").fill("my own words are here. " * 3_000)
            click_button(page, "Use this text")
            go_to_page(page, "Train")
            expect(page.get_by_text("Pasted text, 15,000 words")).to_be_visible()
            click_train(page)
            toggle_pause(page)
        with serve_test_app(tmp_path, port=port):
            expect(page.get_by_text("Your training on Pasted text did not finish")).to_be_visible()
            expect(page.get_by_text("Run 1. Finished")).to_have_count(0)
            open_url(page, address)
            expect(page.get_by_text("Pasted text, 15,000 words")).to_be_visible()
            click_button(page, "Train it now")
            expect_training_status(page, re.compile("Training: epoch.*Pasted text"))
