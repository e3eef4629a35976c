"""Character maps from detected names, neighbour stability, and sentence attribution."""

import numpy as np
import pytest

from tests.browser.checks import expect
from tests.browser.driving import (
    click_button,
    enter_text,
    evaluate_map_viewer,
    get_button,
    get_ranked_words,
    open_map,
    open_url,
    select_option,
    select_view,
    upload_corpus,
)
from tests.helpers import build_corpus

CHARACTER_GROUPS = {
    "ship sail harbour wave": "Abbot Adler Alden Ames Archer Arnold Ashby Atwood Austin Avery",
    "farm plough barn field": "Baker Banks Barton Bell Benson Blake Bolton Brady Burke Byron",
}
# Count labels and those that overlap a point, from the browser's boxes and not our layout code's.
COUNT_OVERLAPS_SCRIPT = """async (svg) => {
    const holder = document.body.appendChild(document.createElement("div"));
    holder.innerHTML = svg;
    const boxes = (of) => [...holder.querySelectorAll(of)].map((e) => e.getBoundingClientRect());
    const dots = boxes("svg svg circle"), names = boxes("text.name");
    holder.remove();
    const overlap = (a, b) =>
        a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return [names.length, names.filter((name) => dots.some((dot) => overlap(name, dot))).length];
}"""


def generate_story():
    rng, lines = np.random.default_rng(0), []
    for number in range(900):
        topic_words, names = (part.split() for part in [*CHARACTER_GROUPS.items()][number % 2])
        first = rng.integers(len(names))
        first, second = names[first], names[first ^ 1]  # names occur in fixed pairs
        sentence = f"At the {rng.choice(topic_words)} we saw {first} and then {second} too"
        lines.append(f"{sentence} w{number}.")  # a unique word, so that no line is a duplicate
    return "\n".join([*lines, *["So came Mr. Baker to the farm."] * 6])


def count_label_overlaps(page):
    with page.expect_download() as download:
        get_button(page, "Save as SVG").click()
    return page.evaluate(COUNT_OVERLAPS_SCRIPT, download.value.path().read_text("utf-8"))


def test_characters_are_confirmed_mapped_linked_and_labelled(page, address, workspace):
    open_url(page, f"{address}/corpus?text=sample:world")
    upload_corpus(page, "story.txt", generate_story().encode())
    select_view(page, "Names")
    click_button(page, "Mr. Baker")
    expect(page.locator(".quotations")).to_contain_text("So came Mr. Baker")
    click_button(page, "Map the characters")
    expect(page.get_by_text("A line joins neighbours of high stability")).to_be_visible()
    expect(page.get_by_text("20 isolated")).to_be_visible()
    words, links = evaluate_map_viewer(page, "[scene.words, scene.links]")
    assert len(links) > 5 and all(words[first][0] == words[second][0] for first, second in links)
    summary = workspace.read_summary(workspace.list_runs()[0])
    assert summary.config.aim == "topic" and "Baker = Mr. Baker" not in summary.text_config.words

    enter_text(page, "word", words[links[0][0]])
    expect(page.get_by_text("Among the isolated words only")).to_be_visible()
    expect(
        page.get_by_text("No neighbour has high")
    ).to_be_hidden()  # a link implies high stability
    assert {*get_ranked_words(page, "neighbours").all_inner_texts()} < {*words}
    enter_text(page, "word", "")

    get_ranked_words(page, "regions").first.click()
    name_input = page.get_by_role("textbox", name="Cluster name")
    name_input.fill("<b>Crew</b>")
    name_input.press("Enter")
    click_button(page, "Close")
    expect(page.locator(".word-map .region .name")).to_have_text("<b>Crew</b>")
    assert count_label_overlaps(page) == [21, 0]
    page.reload()
    expect(get_ranked_words(page, "regions").first).to_have_text("<b>Crew</b>")


@pytest.fixture(scope="module")
def run(add_run):
    rng, drinks = np.random.default_rng(0), ("tea", "coffee")
    words = ["".join(rng.choice([*"bcdfgklmnprstvz"], 6)) for _ in range(600)]
    rows = (
        f"{side},{' '.join(rng.choice(words, 30))} {side}ish. "
        f"We drink <i>hot</i> {drinks[number % 4 // 2]} with milk and {rng.choice(words)}."
        for number, side in enumerate(["left", "right"] * 150)
    )
    return add_run(build_corpus("a.csv", "\n".join(["side,text", *rows]), as_is=True), epochs=2)


def test_neighbour_shows_stability_and_opens_attribution(page, address, run):
    open_url(page, f"{address}/queries?run={run}&query=tea")
    expect(page.locator(".entry").first).to_contain_text("high")
    page.get_by_role("button", name="Which sentences make them similar? coffee").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".attribution td").first).to_contain_text("<i>hot</i> tea with milk")
    expect(dialog).to_contain_text("The similarity is diffuse")
    open_url(page, f"{address}/train?run={run}&watched=tea")
    page.locator(".columns").get_by_role("button", name="coffee").first.click()
    expect(dialog).to_contain_text("Rank of coffee as a neighbour of tea")


def test_map_colours_by_label_and_stability_and_exports_stability(
    page, browser, address, run, tmp_path
):
    open_map(page, address, run=run)
    select_option(page, "colour", "By side")
    expect(page.locator(".word-map .legend")).to_contain_text("No significant group")
    label = "scene.legend[scene.entries[scene.words.indexOf('{}')]]?.label"
    assert [evaluate_map_viewer(page, label.format(word)) for word in ("leftish", "milk")] == [
        "left",
        None,
    ]
    select_option(page, "colour", "By stability")
    expect(page.locator(".word-map .legend")).to_contain_text("1 high-stability neighbour")
    assert evaluate_map_viewer(page, label.format("tea"))
    label_count, overlap_count = count_label_overlaps(page)
    assert (label_count >= 10, overlap_count) == (True, 0)
    with page.expect_download() as download:
        page.get_by_role("button", name="Web page").click()
    download.value.save_as(tmp_path / "map.html")
    with browser.new_page() as exported_page:
        exported_page.goto((tmp_path / "map.html").as_uri())
        exported_page.get_by_label("Find a word").fill("tea")
        expect(exported_page.locator("#panel button").first).to_contain_text("high")
