"""The What it learns page: a cell's sentences, and playback of the snapshots."""

from playwright.sync_api import expect

from tests.browser.driving import click_point, open_url, select_view


def test_cell_opens_sentences_and_play_runs_through_snapshots(page, address, add_run, world):
    run = add_run(world, architecture="skipgram", output_layer="negative", epochs=3)
    open_url(page, f"{address}/learns?run={run}&counted=typed&matrix=ppmi")
    cell = page.locator("[data-chart=cooccurrence] .heatmap-label").nth(1)
    cell.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("n(the, cat) = 1")
    cell.click(force=True)
    expect(page.get_by_role("dialog").locator(".quotations p")).to_have_text(
        ["the cat eats fish — Text"]
    )
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)

    select_view(page, "2. Skip-gram factorises PMI")
    title = page.locator(".gtitle")
    expect(title).to_contain_text("Epoch 3:")
    page.get_by_text("▶ Play").click(force=True)
    expect(title).not_to_contain_text("Epoch 3:")
    expect(title).to_contain_text("Epoch 3:")
    click_point(page, "factorization", 0, 0)
    expect(page.get_by_role("dialog")).to_contain_text("window of")
