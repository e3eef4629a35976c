import numpy as np
import pytest

from tests.helpers import build_corpus
from w2v_core import ExplorerError
from w2v_core.analysis.evidence.groups import Grouper, rank_labels
from w2v_core.analysis.evidence.units import build_units


def build_labelled_corpus(**columns):
    rows = [
        ("text", *columns),
        *(
            (f"some words of text w{n}", *r)
            for n, r in enumerate(zip(*columns.values(), strict=True))
        ),
    ]
    return build_corpus("a.tsv", "\n".join("\t".join(map(str, row)) for row in rows), column="text")


def build_grouper(values, dates=None):
    return Grouper(build_labelled_corpus(when=values), "when", dates)


def test_grouper_merges_spelling_variants():
    north = ["north", "Far North", "North", "NORTH", "North", "North.", "Ｎorth", "far  north"]
    corpus = build_labelled_corpus(region=north, kind=["Post"] + ["post"] * 7)
    regions = Grouper(corpus, "Region")
    assert regions.sizes == {"North": 6, "Far North": 2}
    assert regions.group_by_values([" NORTH", "far north"]).document_groups.tolist() == [
        0,
        1,
        0,
        0,
        0,
        0,
        0,
        1,
    ]
    assert rank_labels(corpus) == ["region"]
    assert corpus.documents.labels["region"].get_value(3) == "NORTH"  # quotations keep the spelling


def test_units_report_ungrouped_documents():
    corpus = build_labelled_corpus(region=["north"] * 6 + ["south"] * 5 + ["east", "", "east"])
    assert build_units(corpus, Grouper(corpus, "region").build_default_grouping()).notes == [
        "Permuted by document, with each of the 11 taken as independent.",
        'Documents left out, as their region is in no group: 3 of 14 ("east", "").',
    ]


@pytest.mark.parametrize(
    ("values", "first", "last"),
    [
        (["01/02/2024", "13/02/2024", "02/03/2024"], "2024-02-01", "2024-03-02"),
        (["01/02/2024", "02/13/2024", "03/02/2024"], "2024-01-02", "2024-03-02"),
        (["03/01/2023", "2023-01-05", "25/01/2023", "2023-02-01"], "2023-01-03", "2023-02-01"),
        (["2023-01-05", "25/01/2023", "01/02/2023"], "2023-01-05", "2023-02-01"),
        (["5.1.23", "25.1.23", "1.2.23"], "2023-01-05", "2023-02-01"),
        (["1/5/23, 9:00 PM", "1/25/23, 8:00 AM", "3/2/23, 7:00 AM"], "2023-01-05", "2023-03-02"),
        (["2024年1月5日", "2024年2月5日", "2024年10月1日"], "2024-01-05", "2024-10-01"),
        (["5 March 2020", "1 May 2020", "2 June 2020"], "2020-03-05", "2020-06-02"),
        (["25-Jan-23", "05-Feb-23", "01-Jan-24"], "2023-01-25", "2024-01-01"),
        (["Feb-23", "Oct-23", "Jan-24"], "2023-02-01", "2024-01-01"),
        (["2019", "2020", "2021", "2021-06-05"], "2019-01-01", "2021-06-05"),
        (["2023.1", "2023.9", "2023.10", "2024.1"], "2023.1", "2024.1"),
        (["2023.2", "2023.9", "2023.11"], "2023.2", "2023.11"),
        (["3.8", "3.9", "3.10"], "3.8", "3.10"),
        (["v1.2", "v1.2.9", "v1.2.10", "v1.10"], "v1.2", "v1.10"),
        (["3.25", "3.5", "3.75", "4.0"], "3.25", "4"),
        (["0.05", "0.10", "0.5"], "0.05", "0.5"),
        (["-2", "9", "10"], "-2", "10"),
        (["-10", "-9", "-2"], "-10", "-2"),
    ],
)
@pytest.mark.parametrize("unknown", [[], ["unknown"]])
def test_grouper_orders_dates_versions_and_numbers(values, first, last, unknown):
    grouper = build_grouper(unknown + values[::-1])
    grouping = grouper.group_by_periods([value.partition(",")[0] for value in values[1:]])
    assert grouping.document_groups.tolist() == [-1] * len(unknown) + [*range(len(values))][::-1]
    assert (grouping.names[0], grouping.names[-1]) == (first, last)
    assert grouper.group_by_periods(grouper.compute_period_starts(2)).names[1].endswith(last)


@pytest.mark.parametrize("values", [["red", "may", "blue"], ["3-4", "5-9", "10-12"], [1, 2, "no"]])
def test_unparsable_values_have_no_order(values):
    assert not build_grouper(values).has_order


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/03/2024", "02/03/2024", "03/03/2024"], "01/03/2024 may be 2024-03-01 or 2024-01-03"),
        (["01/01/2024", "01/02/2024", "02/01/2024"], "01/02/2024 may be"),  # sorted as text
        (["2024-01-20", "2024-02-20", "03/04/2024"], "03/04/2024 may be"),
        (
            ["13/01/2024", "14/01/2024", "01/15/2024", "02/02/2024"],
            "13/01/2024 has its day first, and 01/15/2024 has its month first",
        ),
    ],
)
def test_ambiguous_dates_raise_error(values, message):
    with pytest.raises(ExplorerError, match=message) as caught:
        build_grouper(values).build_default_grouping()
    assert "--dates" in caught.value.message.values["cli_hint"]


def test_date_order_option_resolves_ambiguity():
    values = ["01/03/2024", "02/03/2024", "03/03/2024"]
    assert build_grouper(values, "day-first").build_default_grouping().names == (
        "2024-03-01",
        "2024-03-02–2024-03-03",
    )
    assert build_grouper(values, "month-first").build_default_grouping().names == (
        "2024-01-03",
        "2024-02-03–2024-03-03",
    )


@pytest.mark.parametrize(
    ("values", "ranges"),
    [
        (["2023.2", "2023.10", "2023.11", "2024.1"], ["2023.1..2023.10", "2023.11..2024"]),
        (["05-Jan-23", "28-Feb-23", "01-Mar-23", "31-Dec-23"], ["2023..Feb-23", "2023-03..2023"]),
    ],
)
def test_range_includes_entire_end_value(values, ranges):
    assert build_grouper(values).group_by_values(ranges).document_groups.tolist() == [0, 0, 1, 1]


ROWS = np.arange(120)
AUTHORS = [f"w{n // 10}" for n in ROWS]


@pytest.mark.parametrize(
    ("side", "others", "unit"),
    [
        (ROWS // 60, {"post": ROWS // 2, "author": AUTHORS}, "author"),
        (ROWS, {"author": [f"w{(n + 3) // 10}" for n in ROWS]}, "author"),  # one spans the periods
        (ROWS // 60, {"author": ["", *AUTHORS[1:]]}, "author"),
        (ROWS // 60, {"author": [f"w{min(n, 100)}" for n in ROWS]}, "author"),  # one is prolific
        (ROWS // 60, {"topic": ROWS % 12}, None),
        (ROWS // 110, {"topic": ROWS % 12}, None),  # nested only by coincidence
        (ROWS // 60, {"title": [0, *ROWS[:-1]]}, None),
        (ROWS // 60, {"colour": np.where(ROWS < 60, "red", "blue")}, None),
        (ROWS // 60, {"colour": ["rde"] + ["red"] * 59 + ["blue"] * 60}, None),
        (ROWS, {"year": 2020 + ROWS // 30}, None),
    ],
)
def test_default_unit_is_coarsest_nested_label(side, others, unit):
    corpus = build_labelled_corpus(side=side, **others)
    units = build_units(corpus, Grouper(corpus, "side").build_default_grouping())
    assert units.label == unit
    assert units.document_units.min() == 0  # no document is excluded


def test_units_reject_too_few_documents_with_reason():
    corpus = build_labelled_corpus(
        day=["2023-01-03", "44940", "2023-01-25", "44962"], year=range(4)
    )
    with pytest.raises(ExplorerError, match="periods, day must have only numbers, or only dates"):
        build_units(corpus, Grouper(corpus, "day").build_default_grouping())
    with pytest.raises(ExplorerError, match=r"Too few documents to test: 7\.\.8 has 0"):
        build_units(corpus, Grouper(corpus, "year").group_by_values(["7..8", "9..10"]))


def test_units_reject_too_few_authors_but_accept_finer_unit():
    corpus = build_labelled_corpus(
        side=ROWS // 60, author=[f"w{n // 20}" for n in ROWS], post=ROWS // 2
    )
    sides = Grouper(corpus, "side").build_default_grouping()
    with pytest.raises(ExplorerError, match=r"values of author to test: 0 has 3") as caught:
        build_units(corpus, sides)
    assert "--unit document" in caught.value.message.values["cli_hint"]
    assert [len(build_units(corpus, sides, unit).groups) for unit in ("post", "document")] == [
        60,
        120,
    ]
