"""Regions, their names and colours, close-up layouts and map exports."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from w2v_core import Vectors
from w2v_core.analysis.maps import (
    Layout,
    build_analogy_layout,
    build_neighbour_layout,
    colour_by_frequency,
    colour_by_selection,
)
from w2v_core.analysis.maps.geometry import project_pca
from w2v_core.analysis.maps.regions import find_regions
from w2v_core.corpus.tokenization.stop_words import mark_content_words

GROUPS = [
    ["the", "of", "and", "1984", "to", "france", "frances", "spain", "italy"],
    ["is", "was", "12", "walked", "sang", "danced"],
    ["a", "in", "it", "7", "that", "with"],
]


@pytest.fixture(scope="module")
def layout():
    """Lay out three clusters, each with the words of one of `GROUPS` plus numeric tokens."""
    groups = [
        [*words, *(f"{n}{i:03}" for i in range(40 - 5 * n))] for n, words in enumerate(GROUPS)
    ]
    words = sorted(((i, n, word) for n, group in enumerate(groups) for i, word in enumerate(group)))
    noise = np.random.default_rng(0).normal(0, 0.05, (len(words), 3))
    vectors = Vectors([word for *_, word in words], np.eye(3)[[n for _, n, _ in words]] + noise)
    return Layout(vectors, np.arange(len(words)), project_pca(vectors.unit_matrix), "pca")


def test_regions_match_clusters_and_are_named_by_content_words(layout):
    regions = layout.get_regions(3)
    assert regions.sizes == [49, 41, 36]
    first, second, third = (sorted(area.name) for area in regions.regions)
    assert [name[:6] for name in first] == ["france", "italy", "spain"]
    assert (second, third, regions.get_label(2)) == (["danced", "sang", "walked"], [], "№ 3")
    for area in regions.regions:
        (ring,) = area.outline
        inside = ((layout.points > ring.min(0)) & (layout.points < ring.max(0))).all(1)
        assert set(regions.word_regions[inside]) == {area.region}


@pytest.mark.parametrize(
    ("words", "content"),
    [
        ("der die und nicht sich dass Krieg 1914 Frieden", "Krieg Frieden"),
        ("的 了 我们 因为 所以 二十 荆州 孔明 曰", "荆州 孔明"),
        ("的 了 我們 因為 這個 沒有 荊州", "荊州"),
        ("的 了 不 之 山 水 三", "山 水"),
        ("the of which their war <num> die", "war die"),
    ],
)
def test_content_word_filter_handles_each_language(words, content):
    content_mask = mark_content_words(words.split())
    assert [
        word for word, is_content in zip(words.split(), content_mask, strict=True) if is_content
    ] == content.split()


def test_region_takes_name_of_overlapping_selection(layout):
    default_regions = layout.get_regions(3)
    members = layout.rows[default_regions.word_regions == 1].tolist()
    selections = {"All": layout.rows.tolist(), "Few": members[:2], "Mine": members[2:]}
    named = layout.get_regions(3, selections)
    assert [*map(named.get_label, range(3))] == [
        default_regions.get_label(0),
        "Mine",
        default_regions.get_label(2),
    ]


def test_legend_covers_every_colour(layout):
    selection_colouring = colour_by_selection(layout, {"A": [0, 1], "B": [1, 2]})
    assert [selection_colouring.legend[entry][0] for entry in selection_colouring.entries[:3]] == [
        "A",
        "A + B",
        "B",
    ]
    assert (
        len({colour for _, colour in selection_colouring.legend}),
        selection_colouring.entries[3],
    ) == (3, -1)
    frequency_colouring = colour_by_frequency(layout)
    assert set(frequency_colouring.entries) == set(range(len(frequency_colouring.legend)))


def test_close_up_layouts_preserve_distances(model):
    vectors, row = model.vectors, model.vectors.lookup.require_row
    close_up = build_neighbour_layout(vectors, row("king"), [row("queen"), row("paris")])
    king, queen = close_up.points[close_up.find_indices([row("king"), row("queen")])]
    expected = np.sqrt(2 - 2 * vectors.similarity("king", "queen"))
    assert np.linalg.norm(king - queen) == pytest.approx(expected, abs=1e-4)
    good, bad = (
        build_analogy_layout(vectors, [(row("man"), row("king")), (row(start), row(end))])[1]
        for start, end in (("woman", "queen"), ("paris", "walked"))
    )
    assert bad < 0.3 < 0.7 < good


def test_map_command_writes_csv_and_prints_recall(run, model):
    model.save("m.w2v")
    status, out, _ = run("map", "m.w2v", "m.csv", "--words=100", "--method=pca")
    header, *rows = csv.reader(Path("m.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (status, header) == (0, ["word", "x", "y", "region"])
    assert [row[0] for row in rows] == model.vectors.words[:100]
    unit, points = model.vectors.unit_matrix[:100], np.array([row[1:3] for row in rows], float)
    true_neighbours, map_neighbours = (
        np.linalg.norm(p[:, None] - p, axis=2).argsort(1)[:, 1:11] for p in (unit, points)
    )
    assert (
        f"{(true_neighbours[:, :, None] == map_neighbours[:, None]).any(2).mean():.0%} of a word's"
        in out
    )
    assert ".html or .csv" in run("map", "m.w2v", "m.png")[2]
    assert "from 1 to 50,000" in run("map", "m.w2v", "m.csv", "--words=0")[2]


def test_html_export_has_exact_neighbours_and_escapes_words(run):
    words = ["</script>", "<!--", "$script", *(f"w{number}" for number in range(30))]
    vectors = Vectors(words, np.random.default_rng(0).normal(size=(len(words), 5)))
    vectors.export("v.txt")
    assert run("map", "v.txt", "m.html", "--words=12", "--method=pca")[0] == 0
    page = Path("m.html").read_text(encoding="utf-8")
    assert (page.count("</script>"), page.count("<!--")) == (2, 0)
    data = json.loads(page.split('type="application/json">')[1].split("</script>")[0])
    neighbours = [data["names"][index] for index in data["neighbours"][0]]
    assert neighbours == [word for word, _ in vectors.find_neighbours(0)]


def test_sole_region_takes_name_of_selection():
    unit = np.eye(6, dtype=np.float32)
    regions = find_regions(unit, unit[:, :2], [*"abcdef"], np.ones(6, bool), count=1)
    assert regions.apply_selection_names({"Crew": range(6)}).get_label(0) == "Crew"
