"""Clustering of a map into regions and subregions, with their names and outlines."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.maps.geometry import Points, compute_principal_axes
from w2v_core.embeddings.vectors import normalize_rows

Indices = NDArray[np.intp]

DEFAULT_REGION_COUNT, MAX_REGIONS = 12, 16
_MIN_REGION_SIZE, _WORDS_PER_SUBREGION, _MAX_SUBREGIONS = 10, 45, 14  # the last is per region
_POSITION_WEIGHT = 1.3  # relative to the vectors, so that a region is contiguous on the map
_PCA_COMPONENTS = 24  # enough to separate regions
_FREQUENCY_WEIGHT = 0.08  # cosine bonus per unit of log rank, when choosing a region's name
_MIN_JACCARD = 0.6  # between a region and a selection, for the region to take its name
_STEM_LENGTH = 4  # letters
_GRID_SIZE, _BLUR = 160, 0.022  # the outlines' grid, and the blur as a fraction of its width


class Area(NamedTuple):
    name: list[str]  # empty if it has only function words and numbers
    position: Points
    region: int  # its own index or, for a subregion, its parent's
    outline: Sequence[Points] = ()  # closed rings
    is_renamed: bool = False


class Regions(NamedTuple):
    """The clusters of a map, numbered by descending size."""

    word_regions: Indices
    regions: list[Area]
    subregions: list[Area]
    colours: list[int]  # each region's colour index

    @property
    def sizes(self) -> list[int]:
        return np.bincount(self.word_regions).tolist()

    def get_label(self, region: int) -> str:
        return ", ".join(self.regions[region].name) or f"№ {region + 1}"

    def apply_selection_names(self, selections: Mapping[str, Sequence[int]]) -> "Regions":
        """Name each region after the selection with the best Jaccard index above `_MIN_JACCARD`.

        So a user's name survives small changes. A selection of all the words names only a sole
        region.
        """
        areas, sizes, best = (
            [*self.regions],
            np.array(self.sizes),
            [_MIN_JACCARD] * len(self.regions),
        )
        for name, members in selections.items():
            shared = np.bincount(self.word_regions[list(members)], minlength=len(sizes))
            overlap = shared / (sizes + len(members) - shared)
            if (len(members) < len(self.word_regions) or len(areas) == 1) and overlap[
                region := overlap.argmax()
            ] > best[region]:
                areas[region], best[region] = (
                    areas[region]._replace(name=[name], is_renamed=True),
                    overlap[region],
                )
        return self._replace(regions=areas)


def find_regions(
    unit: Points,
    points: Points,
    words: Sequence[str],
    is_content: NDArray[np.bool_],
    count: int,
    previous_colours: Indices | None = None,
) -> Regions:
    """Cluster `words`, given by descending frequency, on their vectors and map positions.

    `previous_colours` has each word's previous colour index, or -1. It initializes k-means, and the
    regions keep those colours.
    """
    features = np.hstack(
        [
            _normalize_points(unit @ compute_principal_axes(unit, _PCA_COMPONENTS)),
            _POSITION_WEIGHT * _normalize_points(points),
        ]
    )
    word_regions = _run_kmeans(
        features, min(count, max(2, len(words) // _MIN_REGION_SIZE)), previous_colours
    )
    outlines: list[list[Points]] = [[] for _ in range(word_regions.max() + 1)]
    if points.shape[1] == 2 and len(words) >= 2 * _MIN_REGION_SIZE and np.ptp(points):
        word_regions, outlines = _compute_outlines(points, word_regions)

    def build_area(members: Indices, region: int, length: int) -> Area:
        direction = normalize_rows(unit[members].mean(0, keepdims=True))[0]
        typicality = unit[members] @ direction - _FREQUENCY_WEIGHT * np.log(members + 50)
        ranked = members[np.argsort(-typicality, kind="stable")]
        median = np.median(points[members], 0)
        position = points[members[np.linalg.norm(points[members] - median, axis=1).argmin()]]
        return Area(
            _select_distinct_stems([words[i] for i in ranked if is_content[i]], length),
            position,
            region,
        )

    regions, subregions = [], []
    for region, outline in enumerate(outlines):
        members = np.flatnonzero(word_regions == region)
        regions.append(build_area(members, region, 3)._replace(outline=outline))
        member_subregions = _run_kmeans(
            features[members], min(len(members) // _WORDS_PER_SUBREGION + 1, _MAX_SUBREGIONS)
        )
        subregions += [
            build_area(members[member_subregions == d], region, 2)
            for d in range(member_subregions.max() + 1)
        ]
    return Regions(
        word_regions, regions, subregions, _assign_colours(regions, word_regions, previous_colours)
    )


def _assign_colours(
    regions: Sequence[Area], word_regions: Indices, previous_colours: Indices | None
) -> list[int]:
    """Match colours to `previous_colours`, or assign them by angle so that adjacent hues differ."""
    if previous_colours is None:
        positions = np.array([area.position for area in regions])
        x, y = (positions - positions.mean(0)).T[:2]
        return [*map(int, np.argsort(np.argsort(np.arctan2(y, x))))]
    from scipy.optimize import linear_sum_assignment  # slow to import

    shared = np.zeros((len(regions), MAX_REGIONS + 1))
    np.add.at(shared, (word_regions, previous_colours), 1)
    return [*map(int, linear_sum_assignment(shared[:, :-1], maximize=True)[1])]


def _normalize_points(values: Points) -> Points:
    """Centre `values`, and scale them to a mean squared norm of 1."""
    centred: Points = values - values.mean(0)
    return centred / (float(np.sqrt(centred.var(0).sum())) or 1)


def _run_kmeans(features: Points, count: int, previous_labels: Indices | None = None) -> Indices:
    """Return the k-means labels of `features`, numbered by descending cluster size."""
    from scipy.cluster.vq import kmeans2

    distinct_count = len({row.tobytes() for row in features})  # further clusters would be empty
    with warnings.catch_warnings(action="ignore"):  # empty clusters are dropped
        if (
            previous_labels is None
            or len(previous_groups := np.unique(previous_labels[previous_labels >= 0])) != count
        ):
            labels = kmeans2(features, min(count, distinct_count), 25, minit="++", seed=0)[1]
        else:
            means = np.stack(
                [features[previous_labels == group].mean(0) for group in previous_groups]
            )
            labels = kmeans2(features, means, 5, minit="matrix")[1]
    return _relabel_by_size(labels)[1]


def _relabel_by_size(groups: Indices) -> tuple[Indices, Indices]:
    """Return the non-empty groups by descending size, and `groups` renumbered in that order."""
    sizes = np.bincount(groups)
    order = np.argsort(-sizes, kind="stable")
    return order[: np.count_nonzero(sizes)], np.argsort(order)[groups]


def _compute_outlines(points: Points, word_regions: Indices) -> tuple[Indices, list[list[Points]]]:
    """Reassign each word to the densest region at its point. Return labels and outlines."""
    from contourpy import contour_generator
    from scipy.ndimage import gaussian_filter

    width = 1.3 * np.ptp(points, axis=0).max()
    corner, cell = (points.min(0) + points.max(0) - width) / 2, width / _GRID_SIZE
    x, y = np.rint((points - corner) / cell).astype(int).T
    counts = np.zeros((word_regions.max() + 1, _GRID_SIZE, _GRID_SIZE))
    np.add.at(counts, (word_regions, y, x), 1)
    density = gaussian_filter(counts, _BLUR * _GRID_SIZE, axes=(1, 2))
    order, word_regions = _relabel_by_size(density.argmax(0)[y, x])
    density = density[order]
    min_density = 0.7 * np.quantile(density.sum(0)[y, x], 0.01)

    outlines = []
    for region, region_density in enumerate(density):
        others = np.delete(density, region, 0).max(0, initial=0)
        inside = np.minimum(
            region_density - 1.08 * others, density.sum(0) - min_density
        )  # with a small gap
        rings = contour_generator(z=inside).lines(0)
        outlines.append([corner + cell * np.asarray(ring, np.float32) for ring in rings])
    return word_regions, outlines


def _select_distinct_stems(words: list[str], count: int) -> list[str]:
    """Return the first `count` of `words` that have distinct stems."""
    selected: list[str] = []
    for word in words:
        stem = word.lower()[:_STEM_LENGTH]
        if not any(
            other.lower().startswith(stem) or stem.startswith(other.lower()) for other in selected
        ):
            selected.append(word)
        if len(selected) == count:
            break
    return selected
