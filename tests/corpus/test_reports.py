import pytest

from w2v_core import Corpus
from w2v_core.corpus.report import build_corpus_report
from w2v_core.embeddings.queries import find_watched_neighbours


def test_corpus_report_matches_worked_example():
    report = build_corpus_report(
        Corpus.from_text("a " * 90 + "b " * 10 + "c", min_count=2), subsample=0.1
    )
    keep_probability_a = (0.1 / 0.9) ** 0.5 + 0.1 / 0.9
    assert (report.pruned_word_count, report.pruned_fraction) == (1, pytest.approx(1 / 101))
    assert report.subsampled_fraction == pytest.approx(90 * (1 - keep_probability_a) / 101)
    assert report.preview[0][-2:] == [("b", 1), ("c", 0)]


def test_watched_neighbours_match_most_similar(model):
    assert find_watched_neighbours(model.vectors, "King") == [
        *dict(model.vectors.most_similar("king", 5))
    ]
    assert find_watched_neighbours(model.vectors, "nonsense") == []
