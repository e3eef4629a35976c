"""Colourings of a map. Each assigns the words to the entries of a legend."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise
from typing import NamedTuple

import numpy as np

from w2v_core.analysis.evidence.usage import NO_GROUP, Usage
from w2v_core.analysis.maps.layout import Layout
from w2v_core.analysis.maps.regions import Regions
from w2v_core.analysis.stability import Neighbours
from w2v_core.common.messages import Message

# Legible on white and on black. Consecutive colours contrast, so they suit adjacent regions.
COLOURS = (
    *("#2f7fd1", "#d9534f", "#009e73", "#b268d6", "#c9a11e", "#22aec4", "#e0679f", "#6fa832"),
    *("#6f6fe0", "#c8703a", "#4f9c9c", "#a8547a", "#8d8d2e", "#5aa2e8", "#99704d", "#7a7f87"),
)
_SEQUENTIAL_COLOURS = ("#7b4fc9", "#3d7fd6", "#1fa9a0", "#6fb53c", "#d6b400")
GREY = "#8b929c"
NO_ENTRY = -1


class Colouring(NamedTuple):
    legend: Sequence[tuple[str, str]] = ()  # a label and a colour
    entries: Sequence[int] = ()  # each word's index into `legend`, or NO_ENTRY
    default_colour: str = COLOURS[0]  # for words with no entry
    is_by_region: bool = False
    is_sparse: bool = False  # only a few words have an entry, and they are emphasized
    faded_label: str = ""  # if set, words with no entry are faded and get this legend label


def colour_by_region(regions: Regions) -> Colouring:
    legend = [
        (regions.get_label(region), COLOURS[colour_index])
        for region, colour_index in enumerate(regions.colours)
    ]
    return Colouring(legend, regions.word_regions.tolist(), is_by_region=True)


def colour_by_selection(layout: Layout, selections: Mapping[str, Sequence[int]]) -> Colouring:
    """Colour words by their `selections`. Each combination of selections gets its own entry."""
    names: dict[int, tuple[str, ...]] = defaultdict(tuple)
    for name, rows in selections.items():
        for index in layout.find_indices(rows):
            names[index] += (name,)
    groups = sorted(dict.fromkeys(names.values()), key=len)
    entry_by_group = {group: number for number, group in enumerate(groups)}
    entries = [
        entry_by_group[names[i]] if i in names else NO_ENTRY for i in range(len(layout.rows))
    ]
    legend = [(" + ".join(group), colour) for group, colour in zip(groups, cycle(COLOURS))]
    return Colouring(legend, entries, GREY, is_sparse=True)


def colour_by_stability(neighbours: Neighbours) -> Colouring:
    labels = [Message("1 high-stability neighbour"), Message("2 or 3"), Message("4 or more")]
    entries = np.digitize(neighbours.is_stable.sum(1), [1, 2, 4]) + NO_ENTRY
    legend = [*zip(labels, _SEQUENTIAL_COLOURS[::2], strict=True)]
    return Colouring(legend, entries.tolist(), faded_label=Message("None"))


def colour_by_usage(layout: Layout, usage: Usage) -> Colouring:
    """Colour words by the group that uses them most. Words outside the corpus have no group."""
    top_groups = np.append(usage.top_groups, NO_GROUP)[layout.rows.clip(max=len(usage.top_groups))]
    legend = [
        *zip(usage.names, _SEQUENTIAL_COLOURS if usage.has_periods else COLOURS, strict=False)
    ]
    entries = np.where(top_groups == NO_GROUP, NO_ENTRY, top_groups).tolist()
    return Colouring(legend, entries, faded_label=Message("No significant group"))


def colour_by_frequency(layout: Layout) -> Colouring:
    counts = layout.get_counts()
    values = counts or (layout.rows + 1).tolist()
    steps = np.geomspace(max(min(values), 1), max(values) + 1, len(_SEQUENTIAL_COLOURS) + 1)[1:-1]
    inner = {int(float(f"{step:.1g}")) for step in steps}
    edges = sorted(
        {min(values), max(values) + 1, *(e for e in inner if min(values) < e <= max(values))}
    )
    labels = [
        Message("Count {low:,} to {high:,}", low=low, high=high - 1)
        if counts
        else Message("Rank {low:,} to {high:,}", low=low, high=high - 1)
        for low, high in pairwise(edges)
    ]
    return Colouring(
        [*zip(labels, _SEQUENTIAL_COLOURS, strict=False)], (np.digitize(values, edges) - 1).tolist()
    )


def colour_by_recall(layout: Layout) -> Colouring:
    if layout.word_recalls is None:
        return Colouring()
    labels = [
        Message("Recall under 20%"),
        Message("20% or more"),
        Message("40% or more"),
        Message("60% or more"),
        Message("80% or more"),
    ]
    entries = np.digitize(layout.word_recalls + 1e-6, [0.2, 0.4, 0.6, 0.8]).tolist()
    return Colouring([*zip(labels, _SEQUENTIAL_COLOURS, strict=True)], entries)
