import numpy as np

from tests.helpers import build_corpus
from w2v_core.analysis.evidence import compute_usage


def compute_top_groups(rows, label):
    corpus = build_corpus("a.csv", "\n".join(["year,party,text", *rows]), column="text")
    usage = compute_usage(corpus, label)
    names = [[*usage.names, None][group] for group in usage.top_groups]
    return dict(zip(corpus.vocabulary.words, names, strict=True))


def test_usage_compares_rates_and_ignores_single_document_outlier():
    rows = [f"1900,red,the tax {'and so on ' * 10} r{n}" for n in range(60)]
    rows += [f"1900,blue,the tax and so on b{n}" for n in range(30)]
    rows += ["1900,blue," + "whale " * 40]
    assert compute_top_groups(rows, "party")["whale"] is None
    assert (
        compute_top_groups(rows[:-1], "party")["tax"] == "blue"
    )  # red's raw count is twice as high


def test_usage_groups_years_into_periods():
    rows = [
        f"{1900 + n},x,we go by {'horse' if n < 20 else 'car' if n >= 80 else 'rail'} w{n}"
        for n in range(100)
    ]
    top_groups = compute_top_groups(rows, "year")
    assert (top_groups["horse"], top_groups["car"], top_groups["we"]) == (
        "1900–1919",
        "1980–1999",
        None,
    )


def test_random_labels_assign_few_words_to_groups():
    rng = np.random.default_rng(0)
    texts = (" ".join(f"w{n}" for n in rng.integers(300, size=200)) for _ in range(200))
    top_groups = compute_top_groups(
        [f"1900,p{n % 4},{text}" for n, text in enumerate(texts)], "party"
    )
    assert np.mean([name is not None for name in top_groups.values()]) < 0.03
