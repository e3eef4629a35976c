"""Grouping of documents by a label's values or periods."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.evidence.ordering import LabelOrder, infer_order
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.documents import DocumentLabel, normalize_label_value

MIN_UNITS = 5  # in a group
MAX_PERIODS = 8
_RANGE = re.compile(r"(.+?)(?:\.\.|–|-(?=\d+(?:\.\d+)*$))(.+)")

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Grouping:
    label: str
    names: tuple[str, ...]
    document_groups: Ints  # -1 for one that is in no group
    is_ordered: bool = False  # its label has numbers, versions or dates


class Grouper:
    """A builder of groupings from one label of a corpus."""

    def __init__(self, corpus: Corpus, name: str, dates: str | None = None) -> None:
        """Use the label `name`. `dates` is one of `DATE_ORDERS`, for ambiguous dates."""
        self.name, self._label = find_label(corpus, name)
        counts = self._label.document_counts
        order = np.argsort(-counts, kind="stable").tolist()
        # The document count of each value, in descending order.
        self.sizes = {self._label.values[code]: int(counts[code]) for code in order if code}
        self._order = infer_order(self._label, dates)
        self.has_order = self._order is not None
        self.is_ambiguous = bool(self._order and self._order.ambiguity)

    def group_by_values(self, names: Sequence[str]) -> Grouping:
        """Group by `names`, each a value or, for an ordered label, a range such as 1790-1899."""
        members = [self._match_values(name)[self._label.codes] for name in names]
        if (np.sum(members, 0) > 1).any():
            raise ExplorerError(
                "{first} and {second} overlap; choose groups that do not.",
                first=names[0],
                second=names[1],
            )
        groups = np.where(np.any(members, 0), np.argmax(members, 0), -1)
        return Grouping(self.name, tuple(names), groups, self.has_order)

    def compute_period_starts(self, period_count: int) -> list[str]:
        """Return the starts of all but the first of `period_count` periods of equal size."""
        sort_keys = self._checked_order.sort_keys[self._label.codes]
        sorted_keys = np.sort(sort_keys[np.isfinite(sort_keys)])
        starts = sorted_keys[
            [len(sorted_keys) * part // period_count for part in range(1, period_count)]
        ]
        starts = np.maximum(
            starts,
            sorted_keys[np.searchsorted(sorted_keys, sorted_keys[0], "right") % len(sorted_keys)],
        )
        return list(map(self._checked_order.format_key, np.unique(starts)))

    def group_by_periods(self, starts: Sequence[str]) -> Grouping:
        if not 0 < len(starts) < MAX_PERIODS:
            raise ExplorerError(
                "Give from 1 to {max_periods} values where a period starts.",
                max_periods=MAX_PERIODS - 1,
            )
        sort_keys, boundaries = self._checked_order.sort_keys, np.unique(self._parse_values(starts))
        periods = np.where(
            np.isfinite(sort_keys), np.searchsorted(boundaries, sort_keys, side="right"), -1
        )
        names = []
        for period in range(len(boundaries) + 1):
            if not len(period_keys := sort_keys[periods == period]):
                raise ExplorerError(
                    "One of these periods has no documents; {extent}.",
                    extent=self._describe_range(),
                )
            ends = map(self._checked_order.format_key, (period_keys.min(), period_keys.max()))
            names.append("–".join(dict.fromkeys(ends)))
        return Grouping(self.name, tuple(names), periods[self._label.codes], is_ordered=True)

    def build_default_grouping(self) -> Grouping:
        """Group into an earlier and a later half or, if unordered, the two largest groups."""
        return (
            self.group_by_periods(self.compute_period_starts(2))
            if self.has_order
            else self.group_by_values([*self.sizes][:2])
        )

    @property
    def _checked_order(self) -> LabelOrder:
        assert self._order, "only numbers, versions and dates have periods"
        if self._order.ambiguity:
            raise ExplorerError(self._order.ambiguity)
        return self._order

    def _match_values(self, name: str) -> NDArray[np.bool_]:
        folded_name = normalize_label_value(name)
        if (
            folded_name
            and (
                is_match := np.array(
                    [normalize_label_value(v) == folded_name for v in self._label.values]
                )
            ).any()
        ):
            return is_match
        if self._order and (ends := _RANGE.fullmatch(name)):
            low, _ = self._parse_values(ends.groups())
            return (self._order.sort_keys >= low) & (
                self._order.sort_keys <= self._order.get_range_end(ends[2])
            )
        examples = ", ".join([*self.sizes][:20])
        raise ExplorerError(
            'No document has "{name}" as its {label}; choose from {values}.',
            name=name,
            label=self.name,
            values=examples,
        )

    def _parse_values(self, values: Sequence[str]) -> NDArray[np.float64]:
        sort_keys = self._checked_order.parse_values(values)
        if np.isnan(sort_keys).any():
            invalid_value = values[int(np.isnan(sort_keys).argmax())]
            raise ExplorerError(
                '"{value}" is not a value of {name}; {extent}.',
                value=invalid_value,
                name=self.name,
                extent=self._describe_range(),
            )
        return sort_keys

    def _describe_range(self) -> str:
        sort_keys, format_key = self._checked_order.sort_keys, self._checked_order.format_key
        low, high = format_key(np.nanmin(sort_keys)), format_key(np.nanmax(sort_keys))
        return Message("it runs from {low} to {high}", low=low, high=high)


def get_labels(corpus: Corpus) -> dict[str, DocumentLabel]:
    if corpus.documents is None:
        raise ExplorerError(
            "{name} was saved by an earlier release, which kept no documents or labels. Open the "
            "text again on the Corpus page, and train on it.",
            name=corpus.name,
        )
    if not corpus.documents.merged_labels:
        raise ExplorerError(
            "{name} has no labels to group its documents by. Labels come from a table's other "
            "columns, from folders and files, from a chat's senders and from chapters.",
            name=corpus.name,
        )
    return corpus.documents.merged_labels


def find_label(corpus: Corpus, name: str) -> tuple[str, DocumentLabel]:
    """Return the label matching `name`, as (name in the corpus's spelling, label)."""
    labels = get_labels(corpus)
    matched_name = (
        name
        if name in labels
        else {normalize_label_value(key): key for key in labels}.get(normalize_label_value(name))
    )
    if matched_name is None:
        raise ExplorerError(
            'There is no label "{name}"; choose from {labels}.', name=name, labels=", ".join(labels)
        )
    return matched_name, labels[matched_name]


def rank_labels(corpus: Corpus) -> list[str]:
    """Return the label names, starting with those that have two groups of `MIN_UNITS`."""
    labels = get_labels(corpus)

    def get_sort_key(name: str) -> tuple[bool, int]:
        return np.sort(labels[name].document_counts[1:])[-2] < MIN_UNITS, len(labels[name].values)

    return sorted(labels, key=get_sort_key)
