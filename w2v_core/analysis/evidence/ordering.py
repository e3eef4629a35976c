"""Ordering of a label's values, if they are numbers, versions or dates."""

import re
import warnings
from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.messages import Message
from w2v_core.corpus.documents import DocumentLabel

DATE_ORDERS = ("day-first", "month-first")
_DATES_HINT = "Give --dates day-first or --dates month-first."
_YEAR_LAST = re.compile(r"^(\d\d?)[-/. ] ?(\d\d?)[-/. ] ?(?=\d\d)")
# Without a year, pandas would take "may" or "3-4" for a date.
_HAS_YEAR = r"(?<!\d)\d{4}(?!\d)|^\d\d?/\d\d?/|^(?:\d\d?\W*[^\W\d]{3,}|[^\W\d]{3,}\W+\d\d?)\W+\d\d"
_VERSION = re.compile(r"[vV]?(\d{1,9}(?:\.\d{1,9})*)")
_MIN_PARSED_FRACTION = 0.75  # of values or documents; the rest ("unknown") are in no period

SortKeys = NDArray[np.float64]


class LabelOrder:
    """Numeric order. `sort_keys` has a key for each value, and NaN where parsing fails."""

    ambiguity: str | None = None  # why the sort keys are unreliable until a date order is chosen

    def __init__(self, values: Sequence[str]) -> None:
        self.sort_keys = self.parse_values(values)
        self.is_parsed = np.isfinite(self.sort_keys)

    def parse_values(self, values: Sequence[str]) -> SortKeys:
        import pandas as pd

        numbers = pd.to_numeric(pd.Series(values, dtype=str), errors="coerce").to_numpy(np.float64)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    def get_range_end(self, value: str) -> float:
        """Return the largest sort key in a range that ends with `value`."""
        return float(self.parse_values([value])[0])

    def format_key(self, sort_key: float) -> str:
        return f"{sort_key:.15g}"


class _VersionOrder(LabelOrder):
    """Version order, in which 2023.9 precedes 2023.10. A version's sort key is its rank."""

    def __init__(self, values: Sequence[str]) -> None:
        self._spellings = {parts: value for value in values if (parts := _parse_version(value))}
        self._sorted = sorted(self._spellings)
        super().__init__(values)

    def parse_values(self, values: Sequence[str]) -> SortKeys:
        parts = map(_parse_version, values)
        return np.array([bisect_left(self._sorted, p) if p else np.nan for p in parts], np.float64)

    def get_range_end(self, value: str) -> float:
        return bisect_right(self._sorted, (*_parse_version(value), np.inf)) - 1  # 2 includes 2.1

    def format_key(self, sort_key: float) -> str:
        return self._spellings[self._sorted[int(sort_key)]]


class _DateOrder(LabelOrder):
    """Date order, with sort keys in seconds. `day_first` applies only if the year is last."""

    def __init__(self, values: Sequence[str], day_first: bool) -> None:
        self._day_first = day_first
        super().__init__(values)

    def parse_values(self, values: Sequence[str]) -> SortKeys:
        import pandas as pd

        normalized = pd.Series(values, dtype=str).replace(
            {
                "[年月]": "-",
                r"^([A-Za-z]{3}-\d\d)$": r"1-\1",  # Excel's Feb-23
                _YEAR_LAST: r"\2/\1/" if self._day_first else r"\1/\2/",
            },
            regex=True,
        )
        normalized = normalized.str.replace("日", " ").str.rstrip(" .-")
        has_no_month = normalized.str.match(
            r"(?:1[3-9]|[2-9]\d)/\d\d?/"
        )  # pandas would swap the two
        normalized = normalized.where(normalized.str.contains(_HAS_YEAR) & ~has_no_month)
        with warnings.catch_warnings(action="ignore"):
            dates = pd.to_datetime(normalized, errors="coerce", format="mixed", utc=True)
        return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(np.float64)

    def get_range_end(self, value: str) -> float:
        """Return the last second of `value`, so that 2019 and 2019-03 include their last day."""
        unit = "YMDs"[min(len(re.findall(r"\d+|[A-Za-z]{3,}", value)), 4) - 1]
        start = np.datetime64(int(super().get_range_end(value)), "s").astype(f"M8[{unit}]")
        after = start + np.ones((), f"m8[{unit}]")
        return float(after.astype("M8[s]").astype(np.int64) - 1)

    def format_key(self, sort_key: float) -> str:
        days = (np.nanmax(self.sort_keys) - np.nanmin(self.sort_keys)) / 86_400
        unit = "D" if days > 30 or not np.nanmax(self.sort_keys % 86_400) else "s"
        return str(np.datetime64(int(sort_key), "s").astype(f"M8[{unit}]"))


def infer_order(label: DocumentLabel, dates: str | None = None) -> LabelOrder | None:
    """Return the order of `label` as numbers, versions or dates, or None if it has none.

    `dates` is one of `DATE_ORDERS`. It is needed if the values fit both, or some fit each.
    """
    values, sizes = label.values, label.document_counts

    def is_applicable(order: LabelOrder) -> bool:
        fractions = order.is_parsed[1:].mean(), sizes[order.is_parsed].sum() / sizes[1:].sum()
        return bool(order.is_parsed.sum() > 2 and max(fractions) >= _MIN_PARSED_FRACTION)

    numbers = LabelOrder(values)
    non_numeric = [
        value for value, is_parsed in zip(values, numbers.is_parsed, strict=True) if not is_parsed
    ]
    sample = non_numeric[
        :: len(non_numeric) // 50 + 1
    ]  # pandas is slow on values that fail to parse
    if any(_DateOrder(sample, day_first).is_parsed.any() for day_first in (True, False)):
        is_ambiguous = dates is None and any(map(_YEAR_LAST.match, values))
        day_firsts = (True, False) if is_ambiguous else (dates == "day-first",)
        candidates = [_DateOrder(values, day_first) for day_first in day_firsts]
        best = max(candidates, key=lambda candidate: candidate.is_parsed.sum())
        if is_applicable(best) and best.is_parsed.sum() > numbers.is_parsed.sum():
            best.ambiguity = _describe_ambiguity(values, candidates[0], candidates[-1])
            return best
    order = _VersionOrder(values) if _has_versions(values) else numbers
    return order if is_applicable(order) else None


def _describe_ambiguity(
    values: Sequence[str], by_day: LabelOrder, by_month: LabelOrder
) -> str | None:
    only_day, only_month = (
        by_day.is_parsed > by_month.is_parsed,
        by_month.is_parsed > by_day.is_parsed,
    )
    differ = abs(by_day.sort_keys - by_month.sort_keys) > 0
    if only_day.any() and only_month.any():
        first, second = values[int(only_day.argmax())], values[int(only_month.argmax())]
        return Message(
            "The date {first} has its day first, and {second} has its month first. Write the dates "
            "with the year first, or say which order to use.",
            cli_hint=_DATES_HINT,
            first=first,
            second=second,
        )
    if differ.any() and not (only_day | only_month).any():
        index = int(differ.argmax())
        first, second = (
            by_day.format_key(by_day.sort_keys[index]),
            by_month.format_key(by_month.sort_keys[index]),
        )
        return Message(
            "The date {values} may be {first} or {second}, and no other shows which. Say whether "
            "the day or the month comes first.",
            cli_hint=_DATES_HINT,
            values=values[index],
            first=first,
            second=second,
        )
    return None


def _parse_version(value: str) -> tuple[int, ...]:
    match = _VERSION.fullmatch(value.strip())
    return tuple(map(int, match[1].split("."))) if match else ()


def _has_versions(values: Sequence[str]) -> bool:
    """Return whether some `values` are not decimals: v2, 1.2.3, 3.10 with 3.9, or year.month."""
    versions = [value for value in values if _VERSION.fullmatch(value)]
    if any(value[0] in "vV" or value.count(".") > 1 for value in versions):
        return True
    suffixes = {value.partition(".")[2] for value in versions} - {""}
    are_months = all(re.fullmatch(r"\d{4}\.(0?[1-9]|1[012])", value) for value in versions)
    # Formatted decimals have either a fixed width or no trailing zeros.
    is_counter = any(suffix[1:].endswith("0") for suffix in suffixes) and any(
        len(suffix) == 1 for suffix in suffixes
    )
    return bool(suffixes and are_months) or (
        is_counter and not any(re.match(r"0\d", suffix) for suffix in suffixes)
    )
