"""Corpus evidence for a result: quotations, names, and differences between groups."""

from w2v_core.analysis.evidence.attribution import SentenceAttribution
from w2v_core.analysis.evidence.differences import (
    MAX_TESTED_WORDS,
    MIN_GROUP_COUNT,
    DifferenceTest,
    Trend,
)
from w2v_core.analysis.evidence.groups import Grouper, Grouping, rank_labels
from w2v_core.analysis.evidence.names import (
    Name,
    find_aliases,
    find_names,
    get_selected_forms,
    merge_name_forms,
)
from w2v_core.analysis.evidence.quotations import Concordance, Quotation, parse_word_ids
from w2v_core.analysis.evidence.units import EACH_DOCUMENT
from w2v_core.analysis.evidence.usage import compute_usage
