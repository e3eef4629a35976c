"""The Train page in a browser: its sliders, animation, chart and races."""

import csv
import random
import sys

import numpy as np
import pytest

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    click_point,
    drag_slider,
    emulate_phone,
    enter_text,
    evaluate_training_view,
    expect_training_status,
    get_button,
    get_chart_expression,
    open_url,
    run_server,
    select_option,
    type_setting,
    wait_for_rerun,
)
from w2v_core import Vectors
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.workspace.experiments import get_base_config
from w2v_core.workspace.runs import drafts
from w2v_core.workspace.runs.workspace import Workspace

CHART = get_chart_expression("learning_curves")


@pytest.fixture(scope="module")
def plain_run(add_run, world):
    settings = vars(get_base_config(world))
    return add_run(world, **{n: v for n, v in settings.items() if n not in ("threads", "device")})


@pytest.fixture
def baseline(page, address, plain_run):
    """The number of a run with the page's defaults, open at the end of its animation."""
    open_url(page, f"{address}/?text=sample:world&run={plain_run}")
    wait_for_animation_end(page)
    return plain_run


def wait_for_animation_end(page):
    expect(page.locator(".map-player .caption")).to_contain_text("Neighbour recall")
    expect(page.locator(".verdict")).not_to_be_empty()
    wait_for_rerun(page)


def set_slider(page, label, value):
    drag_slider(page, label, value)
    page.mouse.up()


def measure_overflow(page):
    return page.get_by_test_id("stMain").evaluate(
        "main => [main.scrollWidth - main.clientWidth, main.scrollHeight - main.clientHeight]"
    )


def download_file(page, scope, name):
    with page.expect_download() as download:
        page.locator(scope).get_by_role("button", name=name, exact=True).click()
    return download.value.path().read_bytes()


def test_slider_trains_comparable_revertible_temporary_run(page, baseline, workspace):
    hues = evaluate_training_view(page, "[...view.player.frameCache.sharedState.hues]")
    evaluate_training_view(page, "view.marked = true")
    set_slider(page, "Dimensions", 16)
    expect_training_status(page, "Finished · dim 16, Skip-gram, negative sampling")
    wait_for_animation_end(page)
    run = workspace.list_runs()[0]
    expect(page.locator(".verdict")).to_contain_text(f"run {run.number} − run {baseline}: ")
    expect(page.locator(".columns b")).to_have_text([f"Run {run.number}", f"Run {baseline}"])
    state = "[view.marked, [...view.player.frameCache.sharedState.hues]]"
    assert evaluate_training_view(page, state) == [True, hues]
    assert (measure_overflow(page), workspace.is_temporary(run)) == ([0, 0], True)

    curves = download_file(page, ".learning-chart", "CSV").decode("utf-8-sig").splitlines()
    names = [f"{run.number}. {run.name}", f"{baseline}. Skip-gram, negative sampling"]
    assert [*dict.fromkeys(row["run"] for row in csv.DictReader(curves))] == names
    image = download_file(page, ".learning-chart", "SVG").decode()
    assert all(text in image for text in (*names, "Loss (nats)", "Epoch"))
    assert download_file(page, ".learning-chart", "PNG").startswith(b"\x89PNG")
    assert b"words_per_second" in download_file(page, ".results", "CSV")

    get_button(page, names[1]).click()
    expect(page.get_by_role("slider", name="Dimensions")).to_have_attribute("aria-valuetext", "50")
    set_slider(page, "Dimensions", 16)
    expect_training_status(page, f"Run {run.number}. Finished")
    assert workspace.list_runs()[0] == run


def test_chart_equals_map_keeps_zoom_and_plots_scores_by_time(page, baseline):
    chart, canvas = page.locator(".learning-chart .chart"), page.locator(".map-player canvas")
    assert chart.bounding_box()["width"] == pytest.approx(canvas.bounding_box()["width"], abs=2)
    page.wait_for_function(f"{CHART}.data?.length")
    plot_area = chart.locator(".nsewdrag")
    plot_area.hover(position={"x": 50, "y": 30})
    page.mouse.down()
    page.mouse.move(
        plot_area.bounding_box()["x"] + 150, plot_area.bounding_box()["y"] + 130, steps=3
    )
    page.mouse.up()
    page.wait_for_function(f"!{CHART}._fullLayout.xaxis.autorange")
    zoomed_range = page.evaluate(f"{CHART}._fullLayout.xaxis.range")
    enter_text(page, "Neighbours of…", "king")
    expect(page.get_by_role("radio", name="king")).to_be_checked()
    get_button(page, "More").click()
    type_setting(page, "seed", 2)
    page.keyboard.press("Escape")
    page.wait_for_function(f"{CHART}.data.some((trace) => trace.name?.includes('. seed 2'))")
    assert page.evaluate(f"{CHART}._fullLayout.xaxis.range") == zoomed_range

    page.get_by_role("radio", name="Similarity").click()
    page.get_by_role("radio", name="Seconds").click()
    expect(chart).to_contain_text("Similarity (bits)")
    expect(chart).to_contain_text("Training time (s)")
    page.wait_for_function(f"{CHART}.data.at(-1)?.y.length === 8")
    assert "curve=kind&x_axis=seconds" in page.url or "x_axis=seconds&curve=kind" in page.url
    page.locator(".learning-chart").get_by_role("button", name="Enlarge").click()
    page.wait_for_function(f"{CHART}._fullLayout.width > 900")
    expect(canvas).to_be_hidden()


def test_animation_and_sliders_work_by_keyboard(page, baseline):
    epoch_label, scrubber = page.locator(".epoch"), page.get_by_role("slider", name="Snapshot")
    final_coordinates = evaluate_training_view(page, "[...view.player.coordinates]")
    scrubber.press("Home")
    expect(page.locator(".map-player .caption")).to_contain_text("Start: random initialisation")
    assert evaluate_training_view(page, "[...view.player.coordinates]") != final_coordinates
    scrubber.press("ArrowRight")
    epoch = evaluate_training_view(page, "view.player.frameCache.animation.epochs[1].toFixed(2)")
    expect(epoch_label).to_have_text(f"Epoch {epoch}")
    click_point(page, "learning_curves", -1, 40)
    assert 1 < evaluate_training_view(page, "view.player.playhead") < 19
    get_button(page, "Play").press("Enter")
    wait_for_animation_end(page)
    assert evaluate_training_view(page, "[...view.player.coordinates]") == final_coordinates

    page.get_by_role("slider", name="Window").press("ArrowRight")
    expect_training_status(page, "Finished · window 3,")
    expect(page.get_by_role("slider", name="Window")).to_be_focused()


def test_click_adds_watched_word_and_markup_is_escaped(page, address, workspace, tmp_path):
    words = ["<img/src=x>", "old", "river", "<b>bold</b>", "town"]
    Vectors(words, np.random.default_rng(0).normal(size=(5, 4))).export(tmp_path / "v.txt")
    container = read_vectors(tmp_path / "v.txt", None)
    run = drafts.add_run(workspace, "<img src=x>", "v.txt", container).number
    open_url(page, f"{address}/?run={run}&text=sample:world")
    wait_for_animation_end(page)
    enter_text(page, "Neighbours of…", "nonsense, <img/src=x>")
    expect(page.locator(".neighbours label")).to_have_text(["nonsense", "<img/src=x>"])
    page.get_by_role("radio", name="nonsense").click()
    expect(page.locator(".columns")).to_contain_text("no embedding")
    box = evaluate_training_view(
        page, "view.player.animationCanvas.labels.find(({ word }) => word === 'old')"
    )
    page.locator(".map-player canvas").click(position={"x": box["x"], "y": box["y"]})
    expect(page.get_by_label("Neighbours of…")).to_have_value("nonsense, <img/src=x>, old")
    expect(page.locator(".columns")).to_contain_text("<b>bold</b>")
    assert page.locator(".training-view img").count() == 0


def test_four_models_fit_window_in_two_panels(page, address):
    open_url(page, f"{address}/?text=sample:world&experiment=models")
    expect(page.locator(".verdict")).to_contain_text("Relatedness, run")
    page.wait_for_function(f"{CHART}.data?.filter(({{ line }}) => line).length === 8")
    expect(page.locator(".learning-chart .annotation")).to_have_count(2)
    assert (page.locator(".results tbody tr").count(), measure_overflow(page)) == (4, [0, 0])
    click_button(page, "Back to the sliders")
    expect(page.get_by_role("slider", name="Window")).to_be_visible()


def test_page_fits_phone_and_honours_reduced_motion(page, address, plain_run):
    page.emulate_media(reduced_motion="reduce")
    try:
        with emulate_phone(page):
            open_url(page, f"{address}/?text=sample:world&run={plain_run}")
            wait_for_animation_end(page)
            assert measure_overflow(page)[0] == 0
            assert evaluate_training_view(page, "view.player.drawCount") < 19  # the frame count
            assert page.locator(".map-player canvas").bounding_box()["y"] < 750
    finally:
        page.emulate_media(reduced_motion="no-preference")


def test_random_actions_on_slow_server_end_with_their_own_result(browser, tmp_path):
    """After each burst, the controls and the run have the last value that each action set."""
    rng, workspace = random.Random(1), Workspace(tmp_path)
    values = {"Window": [1, 2, 3, 5], "Negatives": [1, 2, 5], "Epochs": [1, 2, 3, 10]}
    expected = {"Window": 2, "Negatives": 5, "Epochs": 2}
    command = [sys.executable, "-m", "tests.browser.slow_server"]

    def get_settings(run):
        config = workspace.read_summary(run).config
        return {label: getattr(config, label.lower()) for label in values}

    with run_server(command, tmp_path) as address, browser.new_page() as page:
        open_url(page, f"{address}/?text=sample:world&epochs=2&threads=1")
        click_button(page, "watch it learn")
        expect_training_status(page, "Run 1. Finished")
        for _ in range(6):
            for _ in range(5):
                action, label = rng.random(), rng.choice([*values])
                if action < 0.15:
                    number = page.evaluate(
                        """() => {
                            const button = document.querySelector(".results [name^=run-]");
                            button.click();
                            return +button.name.slice(4);
                        }"""
                    )
                    runs = {run.number: run for run in workspace.list_runs()}
                    expected = get_settings(runs[number])
                else:
                    expected[label] = value = rng.choice(values[label])
                    page.get_by_role("textbox", name=label).fill(str(value))
                    page.keyboard.press("Enter")
                page.wait_for_timeout(rng.choice([0, 50, 200, 500]))
            page.wait_for_selector(".training-view[aria-busy=false]:not(.stale)")
            expect_training_status(page, "Finished")
            wait_for_rerun(page)
            number = evaluate_training_view(
                page, "view.data.run.table.rows.find((row) => row.isSelected).number"
            )
            runs = {run.number: run for run in workspace.list_runs()}
            assert get_settings(runs[number]) == expected
            for label, value in expected.items():
                expect(page.get_by_role("textbox", name=label)).to_have_value(str(value))

        select_option(page, "Run", "1. epochs 2")
        expect(page.get_by_role("textbox", name="Epochs")).to_have_value("2")
        expect_training_status(page, "Run 1. Finished")
