"""The exchangeable units of the permutation test.

One president's addresses are correlated, so permuting them individually would attribute his habits
to his party. A unit is all the documents that share a value of a label nested in the groups.
"""

from typing import NamedTuple

import numpy as np

from w2v_core.analysis.evidence.groups import MIN_UNITS, Grouping, Ints, find_label, get_labels
from w2v_core.analysis.evidence.ordering import infer_order
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.documents import DocumentLabel
from w2v_core.corpus.subsets import remove_duplicates

EACH_DOCUMENT = "document"
_MIN_UNITS_PER_PERIOD = 3  # lower, since more than two groups allow more permutations
_MAX_UNITS = 300  # more are merged into bundles
_MAX_OUTLIER_RATIO = 1 / 3  # of the outliers expected under random assignment
_REDUNDANT_LABEL_FRACTION = 0.9  # of the documents; the rest may have typos
_MIN_EXPECTED_OUTLIERS = 3  # a label whose values hardly repeat does not define units


class PermutationUnits(NamedTuple):
    label: str | None  # None if each document is a unit
    document_units: Ints  # -1 for one that is in no group
    groups: Ints  # of each unit
    notes: list[str]  # on what is permuted, and what is excluded
    corpus: Corpus  # the grouped documents, with duplicate sentences removed
    document_starts: Ints  # each document's position in `corpus`, and then the end


def build_units(corpus: Corpus, grouping: Grouping, unit: str | None = None) -> PermutationUnits:
    """Build the units from `unit`: a label, `EACH_DOCUMENT`, or None for the coarsest nested label.

    A value that spans several groups, as a president may span periods, is one unit in each.
    """
    deduplicated, starts = remove_duplicates(corpus, grouping.document_groups >= 0)
    documents = np.flatnonzero(np.diff(starts))
    name, codes = find_unit_codes(corpus, grouping, documents, unit)
    unit_indices, unit_groups = split_units(codes, grouping.document_groups[documents])
    sizes = np.bincount(unit_groups, minlength=len(grouping.names))
    if sizes.min() < _get_min_units(grouping):
        raise ExplorerError(_describe_too_few_units(grouping, name, sizes))
    bundles, bundle_groups = _merge_units(unit_groups, sizes)
    units, count = np.full(len(grouping.document_groups), -1), len(unit_groups)
    units[documents] = bundles[unit_indices]
    unit_note = (
        Message(
            "Permuted by {name}, in {count:,} sets of documents that move together.",
            name=name,
            count=count,
        )
        if name
        else Message(
            "Permuted by document, with each of the {count:,} taken as independent.", count=count
        )
    )
    notes: list[str] = [unit_note, *_describe_ungrouped(corpus, grouping)]
    if copy_count := int((grouping.document_groups >= 0).sum()) - len(documents):
        notes.append(Message("Duplicate documents left out: {count:,}.", count=copy_count))
    return PermutationUnits(name, units, bundle_groups, notes, deduplicated, starts)


def find_unit_codes(
    corpus: Corpus, grouping: Grouping, documents: Ints, unit: str | None = None
) -> tuple[str | None, Ints]:
    """Return the label that defines the units, if any, and a unit code for each of `documents`."""
    if unit != EACH_DOCUMENT and (
        label_name := unit or _find_nested_label(corpus, grouping, documents)
    ):
        name, label = find_label(corpus, label_name)
        return name, _get_unit_codes(label, documents)
    return None, documents


def _describe_too_few_units(grouping: Grouping, name: str | None, sizes: Ints) -> str:
    group, size, min_units = grouping.names[sizes.argmin()], sizes.min(), _get_min_units(grouping)
    if name:
        return Message(
            "Too few values of {name} to test: {group} has {size}, and each group needs at least "
            "{min_units}. If documents with the same {name} are independent, set the permutation "
            "unit to document.",
            cli_hint="That is --unit document.",
            name=name,
            group=group,
            size=size,
            min_units=min_units,
        )
    if group[:1].isdigit() and not grouping.is_ordered:
        return Message(
            "Too few documents to test: {group} has {size}. To be split into periods, {label} "
            "must have only numbers, or only dates such as 2024-03-01.",
            group=group,
            size=size,
            label=grouping.label,
        )
    return Message(
        "Too few documents to test: {group} has {size}, not counting duplicates, and each group "
        "needs at least {min_units}.",
        group=group,
        size=size,
        min_units=min_units,
    )


def _describe_ungrouped(corpus: Corpus, grouping: Grouping) -> list[str]:
    """Return a note, if needed, on the documents in no group and their most frequent values."""
    name, is_ungrouped = grouping.label, grouping.document_groups < 0
    if not is_ungrouped.any():
        return []
    values, codes = find_label(corpus, name)[1]
    distinct_codes, sizes = np.unique(codes[is_ungrouped], return_counts=True)
    ranked_codes = distinct_codes[np.argsort(-sizes, kind="stable")]
    examples = ", ".join(
        [f'"{values[code][:40]}"' for code in ranked_codes[:3]] + ["…"] * (len(distinct_codes) > 3)
    )
    count, total = is_ungrouped.sum(), len(is_ungrouped)
    return [
        Message(
            "Documents left out, as their {name} is in no group: {count:,} of {total:,} "
            "({values}).",
            name=name,
            count=count,
            total=total,
            values=examples,
        )
    ]


def _get_min_units(grouping: Grouping) -> int:
    return MIN_UNITS if len(grouping.names) == 2 else _MIN_UNITS_PER_PERIOD


def _find_nested_label(corpus: Corpus, grouping: Grouping, documents: Ints) -> str | None:
    """Return the label nested in the groups that gives the fewest units, or None."""
    unit_counts = {}
    groups, count = grouping.document_groups[documents], len(grouping.names)
    for name, label in get_labels(corpus).items():
        if name == grouping.label or not _is_nested(
            codes := _get_unit_codes(label, documents), groups
        ):
            continue
        _, unit_groups = split_units(codes, groups)
        if np.bincount(unit_groups, minlength=count).min() < _get_min_units(grouping):
            if np.sort(np.bincount(codes))[-count:].sum() >= _REDUNDANT_LABEL_FRACTION * len(
                documents
            ):
                continue  # the label duplicates the grouping
            if grouping.is_ordered and infer_order(label):
                continue  # a coarser version of the dates being compared
        unit_counts[name] = len(unit_groups)
    return min(unit_counts, key=unit_counts.__getitem__, default=None)


def _get_unit_codes(label: DocumentLabel, documents: Ints) -> Ints:
    """Return the `label` codes of `documents`, with a unique code for each missing value."""
    codes = label.codes[documents]
    return np.where(codes > 0, codes, len(label.values) + np.cumsum(codes == 0))


def split_units(codes: Ints, groups: Ints) -> tuple[Ints, Ints]:
    """Return each document's unit and each unit's group. A unit is a (code, group) pair."""
    count = groups.max(initial=0) + 1
    pairs, unit_indices = np.unique(codes * count + groups, return_inverse=True)
    return unit_indices, pairs % count


def _is_nested(codes: Ints, groups: Ints) -> bool:
    """Return whether few documents lie outside the majority group of their code.

    The count is compared with random permutations, since it is always low if one group dominates.
    """

    def count_outliers(assignment: Ints) -> int:
        sizes = np.bincount(
            codes * count + assignment, minlength=(codes.max(initial=0) + 1) * count
        )
        return len(codes) - int(sizes.reshape(-1, count).max(1).sum())

    rng, count = np.random.default_rng(0), groups.max(initial=0) + 1
    expected_outliers = np.mean([count_outliers(rng.permutation(groups)) for _ in range(10)])
    return bool(
        expected_outliers
        >= max(count_outliers(groups) / _MAX_OUTLIER_RATIO, _MIN_EXPECTED_OUTLIERS)
    )


def _merge_units(unit_groups: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Merge numerous units at random into equal-sized bundles within each group.

    Return each unit's bundle and each bundle's group. Equal-sized bundles are as exchangeable as
    the units, and much faster to permute.
    """
    size = max(1, min(-(-len(unit_groups) // _MAX_UNITS), int(sizes.min()) // (2 * MIN_UNITS)))
    size = max(size, len(unit_groups) // (4 * _MAX_UNITS))
    counts = np.clip(np.round(sizes / size).astype(np.int64), MIN_UNITS, sizes)
    bundles, rng = np.empty(len(unit_groups), np.int64), np.random.default_rng(0)
    for group, (first, count) in enumerate(zip(np.cumsum(counts) - counts, counts, strict=True)):
        bundles[unit_groups == group] = first + rng.permutation(sizes[group]) % count
    return bundles, np.repeat(np.arange(len(sizes)), counts)
