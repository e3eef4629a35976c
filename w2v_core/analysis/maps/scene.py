"""The scene: everything that the viewer draws, as JSON-serializable data."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from w2v_core.analysis.maps.colourings import GREY, NO_ENTRY, Colouring
from w2v_core.analysis.maps.geometry import Points
from w2v_core.analysis.maps.layout import WIDE_RECALL_K, Layout
from w2v_core.analysis.maps.methods import METHODS
from w2v_core.analysis.maps.regions import Area, Regions
from w2v_core.common.messages import Message

Scene = dict[str, Any]
_SPARSE_RADIUS = 4  # pixels
LINKS_CAPTION = Message("A line joins neighbours of high stability.")
_word_data_cache: WeakKeyDictionary[Layout, Scene] = WeakKeyDictionary()


class Highlights(NamedTuple):
    """The vector rows to highlight. Rows that are not on the map are ignored."""

    selected: Sequence[int] = ()
    neighbours: Sequence[int] = ()
    arrows: Sequence[tuple[int, int]] = ()
    focus: Sequence[int] = ()  # if not empty, all other words are faded
    links: Sequence[tuple[int, int]] = ()


def build_scene(
    layout: Layout,
    regions: Regions | None,
    colouring: Colouring,
    highlights: Highlights,
    caption: str,
) -> Scene:
    """Build the scene, which refers to words by layout index. A close-up has no `regions`."""
    scale = _compute_scale(layout)

    def scale_points(points: Points) -> list[Any]:
        scaled: list[Any] = (points * scale).astype(float).round(1).tolist()
        return scaled

    def serialize_area(source_area: Area) -> dict[str, Any]:
        outline = [scale_points(ring) for ring in source_area.outline]
        return {
            "name": source_area.name,
            "anchor": scale_points(source_area.position),
            "region": source_area.region,
            "outline": outline,
            "isRenamed": source_area.is_renamed,
        }

    def find_index_pairs(row_pairs: Sequence[tuple[int, int]]) -> list[list[int]]:
        return [ends for pair in row_pairs if len(ends := layout.find_indices(pair)) == 2]

    radius = _SPARSE_RADIUS * colouring.is_sparse
    highlighted_entries = colouring.entries if colouring.is_sparse else ()
    return {
        **_get_word_data(layout, regions is not None),
        "regions": [*map(serialize_area, regions.regions)] if regions else [],
        "subregions": [*map(serialize_area, regions.subregions)] if regions else [],
        "closeUp": regions is None,
        "legend": [{"label": text, "colour": c, "radius": radius} for text, c in colouring.legend],
        "entries": colouring.entries,
        "plain": {"colour": GREY, "label": colouring.faded_label}
        if colouring.faded_label
        else {"colour": colouring.default_colour},
        "byRegion": colouring.is_by_region,
        "first": [index for index, entry in enumerate(highlighted_entries) if entry != NO_ENTRY],
        "chosen": layout.find_indices(highlights.selected),
        "near": layout.find_indices(highlights.neighbours),
        "arrows": find_index_pairs(highlights.arrows),
        "links": find_index_pairs(highlights.links),
        "focus": layout.find_indices(highlights.focus),
        "caption": caption,
    }


def _compute_scale(layout: Layout) -> float:
    return 10_000 / float(np.ptp(layout.points, axis=0).max() or 1)


def _get_word_data(layout: Layout, has_regions: bool) -> Scene:
    """Return the per-word data, cached by `layout` so that it is serialized and parsed once."""
    if layout not in _word_data_cache:
        dots = {
            "words": layout.words,
            "points": (layout.points * _compute_scale(layout)).astype(float).round(1).tolist(),
            "isContent": layout.is_content.astype(int).tolist() if has_regions else [],
        }
        text = json.dumps(dots, ensure_ascii=False, separators=(",", ":"))
        _word_data_cache[layout] = {
            "key": hashlib.sha256(layout.points.tobytes()).hexdigest(),
            "dots": text,
        }
    return _word_data_cache[layout]


def describe_recall(layout: Layout) -> str:
    """Return a sentence on the neighbour recall, or "" if that is unknown or meaningless."""
    if layout.neighbour_recall is None or len(layout.rows) <= 2:
        return ""
    percentage, count = f"{layout.neighbour_recall:.0%}", layout.recall_k
    if not layout.is_refined:
        return Message(
            "Neighbour recall at {count}: {percentage} of a word's neighbours stay its "
            "nearest here.",
            percentage=percentage,
            count=count,
        )
    if layout.wide_recall is None:
        return Message(
            "Neighbour recall at {count}: {percentage} of a word's neighbours stay its "
            "nearest here, as the layout is refined for those.",
            percentage=percentage,
            count=count,
        )
    return Message(
        "Neighbour recall at {count}: {percentage} of a word's neighbours stay its "
        "nearest here, as the layout is refined for those; at {wide_count} "
        "it is {wide_recall:.0%}.",
        percentage=percentage,
        count=count,
        wide_count=WIDE_RECALL_K,
        wide_recall=layout.wide_recall,
    )


def build_caption(layout: Layout, source: str, has_links: bool = False) -> list[str]:
    """Return the sentences of an exported map's caption."""
    summary = Message(
        "{method} of {rows:,} words from {source}.",
        method=METHODS[layout.method].label,
        rows=len(layout.rows),
        source=source,
    )
    return [summary, *[LINKS_CAPTION] * has_links, describe_recall(layout)]
