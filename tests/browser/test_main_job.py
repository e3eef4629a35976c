import csv
import re

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    enter_text,
    evaluate_map_viewer,
    evaluate_training_view,
    expect_training_status,
    get_button,
    get_map_labels,
    get_widget,
    go_to_page,
    open_url,
    select_preset,
    stop_training,
    to_window_coordinates,
    toggle_pause,
    type_setting,
    upload_corpus,
    wait_for_points,
    wait_for_rerun,
)
from w2v_core import Model
from w2v_core.corpus.samples import world


def test_upload_train_and_explore_workflow(page, address, workspace):
    open_url(page, f"{address}/corpus")
    upload_corpus(page, "families.txt", world.generate_text(world.ENGLISH).encode())
    expect(page.get_by_text("38,628", exact=True)).to_be_visible()

    go_to_page(page, "Train")
    type_setting(page, "epochs", 10_000)
    expect(get_widget(page, "train")).to_contain_text("Train: about")
    get_widget(page, "train").get_by_role("button").dblclick()
    expect_training_status(page, re.compile("Training: epoch .* of 10000"))
    wait_for_rerun(page)
    expect(page.get_by_text("another of yours is going on")).to_have_count(0)
    first = wait_for_points(page, more_than=0)
    evaluate_training_view(page, "view.marked = true")
    wait_for_points(page, more_than=first)
    assert evaluate_training_view(page, "view.marked"), "the training view was remounted"

    toggle_pause(page)
    expect_training_status(page, "Paused in epoch")
    go_to_page(page, "Map")
    open_url(page, f"{address}/train")
    expect(page.get_by_text("Page not found")).to_have_count(0)
    expect(page.get_by_text("families.txt, 38,628 words")).to_be_visible()
    paused_at = wait_for_points(page, more_than=0)
    toggle_pause(page)
    wait_for_points(page, more_than=paused_at)
    stop_training(page)
    expect_training_status(page, "Run 1. Stopped early")

    select_preset(page, "plain")
    expect_training_status(page, "Run 2. Finished")
    with page.expect_download() as table:
        page.locator(".learning-chart").get_by_role("button", name="CSV").click()
    rows = list(csv.DictReader(table.value.path().read_text(encoding="utf-8-sig").splitlines()))
    points = Model.load(workspace.home / "runs" / "2" / "model.w2v").history.points
    losses = [float(row["training_loss"]) for row in rows if row["run"].startswith("2. ")]
    assert losses == [point.loss for point in points]

    go_to_page(page, "Map")
    expect(page.locator("strong", has_text="UMAP")).to_be_visible(timeout=400_000)
    enter_text(page, "word", "PARIS")
    expect(page.get_by_text("Nearest neighbours of paris")).to_be_visible()
    expect(get_map_labels(page, "lit").first).to_have_text("paris")
    label = evaluate_map_viewer(page, "labels[1]")
    (neighbour,) = label["lines"]
    page.mouse.click(*to_window_coordinates(page, label["x"], label["y"]))
    expect(page.get_by_text(f"Nearest neighbours of {neighbour}")).to_be_visible()
    wait_for_rerun(page)  # until then, leaving the page would send the search box's old text
    expect(get_widget(page, "word").locator("input")).to_have_value(neighbour)

    go_to_page(page, "Huffman tree")
    expect(page.get_by_text(f"The code of {neighbour}")).to_be_visible()
    code = page.get_by_text(f"The code of {neighbour}").locator("code").inner_text()
    expect(page.locator(".tree .probability")).to_have_text([*code])

    go_to_page(page, "Queries")
    enter_text(page, "query", "King - man + womman")
    expect(page.get_by_text("was never seen in the text")).to_be_visible()
    get_button(page, "woman").click()
    expect(page.locator(".word").first).to_have_text("queen")


def test_invalid_input_and_divergence_show_errors(page, address):
    open_url(page, f"{address}/corpus")
    upload_corpus(page, "few.txt", b"the cat sat on the mat. the dog sat on the rug.")
    expect(page.locator(".tokens")).to_contain_text("the dog sat")
    go_to_page(page, "Train")
    type_setting(page, "window", 0)
    expect(page.get_by_text("must be an integer from 1 to 50").first).to_be_visible()

    type_setting(page, "lr", 100)
    expect(page.get_by_text("lower the learning rate from 100")).to_be_visible()
    expect(page.get_by_text("Diverged, and the last finite weights were kept")).to_be_visible()


def test_preset_sets_controls_and_ppmi_svd_run_is_fine_tuned(page, address):
    open_url(page, f"{address}/?text=sample:world")
    select_preset(page, "topic")
    expect(page.get_by_role("radio", name="Hierarchical softmax")).to_be_checked()
    page.get_by_role("radio", name="PPMI-SVD").click()
    page.wait_for_url("**architecture=counts**")
    assert "aim=topic" in page.url
    expect(page.get_by_test_id("stSidebar")).to_contain_text("PPMI-SVD, no network")
    expect(page.locator(".learning-chart")).to_contain_text("Loss (nats)")
    wait_for_rerun(page)
    expect_training_status(page, re.compile("Finished.*no network"))
    expect(page.locator(".map-player .epoch")).to_be_empty()
    click_button(page, "This run")
    click_button(page, "Fine-tune")
    click_button(page, "Start training")
    expect_training_status(page, "Finished · fine-tuned from run")
    wait_for_points(page, more_than=0)
    open_url(page, f"{address}/?text=sample:world-zh")
    click_button(page, "This run")
    click_button(page, "Fine-tune on the current text")
    expect(page.get_by_text("New words are added")).to_be_visible()


def test_double_click_trains_one_run(page, address, workspace):
    open_url(page, f"{address}/?text=sample:world&aim=kind")
    run_count = len(workspace.list_runs())
    get_widget(page, "train").get_by_role("button").dblclick()
    expect_training_status(page, f"Run {run_count + 1}. Finished")
    wait_for_rerun(page)
    assert len(workspace.list_runs()) == run_count + 1
