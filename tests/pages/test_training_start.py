"""What the Train button trains, with several tabs or a link's invalid settings."""

import sys

import pytest

from tests.pages.app_tab import AppTab

LONG_RUN_URL = "train?text=sample:world&epochs=10000&threads=1"


def click_train(tab):
    tab.wait_until(lambda: tab.find_widgets("train", "button"))
    return tab.click_button("train")


def test_second_tab_reports_training_in_progress(user):
    first_tab, second_tab = AppTab(LONG_RUN_URL), AppTab(LONG_RUN_URL)
    second_tab.wait_until(lambda: second_tab.find_widgets("train", "button"))
    assert "another of yours is going on" not in click_train(first_tab).text
    user.trainer.job.pause()
    assert "another of yours is going on" in click_train(second_tab).text
    assert "another of yours is going on" not in first_tab.rerun().text


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS has the mps device")
def test_missing_device_does_not_block_training(user):
    tab = AppTab("train?text=sample:world&epochs=1&device=mps").wait_for_text(
        "used here: Device mps"
    )
    click_train(tab)
    user.trainer.job.wait()
    assert len(user.workspace.list_runs()) == 1


def test_tab_trains_its_own_text_after_upload_in_other_tab(user):
    tab, other_tab = (AppTab("corpus").set_value("source_kind", "upload") for _ in range(2))
    tab.upload_file("a.txt", b"first words").wait_for_tokens("first words")
    tab.go_to_page("train")
    other_tab.upload_file("new.txt", b"from another tab").wait_for_tokens("from another tab")
    click_train(tab)
    user.trainer.job.wait()
    assert "from a.txt" in tab.rerun().text
