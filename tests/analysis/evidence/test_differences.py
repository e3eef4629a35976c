from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.stats import permutation_test, sem, ttest_ind

from tests.helpers import build_corpus
from w2v_core import Corpus, ExplorerError, TrainConfig, train
from w2v_core.analysis.evidence import differences
from w2v_core.analysis.evidence.differences import DifferenceTest
from w2v_core.analysis.evidence.groups import Grouper, Grouping


@pytest.fixture(scope="module")
def vectors(addresses):
    return train(addresses, TrainConfig(aim="classic", epochs=3, dim=50, threads=1)).vectors


def build_random_grouping(corpus, seed):
    groups = np.random.default_rng(seed).permutation(len(corpus.documents)) % 2
    return Grouping("half", ("a", "b"), groups)


def replace_documents(corpus, documents):
    """Return `corpus` with `documents`, each a list of token id arrays, one per sentence."""
    sentences = [sentence for document in documents for sentence in document]
    bounds, firsts = (np.cumsum([0, *map(len, parts)]) for parts in (sentences, documents))
    new_documents = replace(corpus.documents, bounds=firsts, labels={})
    return replace(corpus, ids=np.concatenate(sentences), bounds=bounds, documents=new_documents)


def compare_documents(corpus, vectors, first, second):
    groups = np.repeat([0, 1], [len(first), len(second)])
    text, grouping = (
        replace_documents(corpus, [*first, *second]),
        Grouping("side", ("a", "b"), groups),
    )
    return DifferenceTest(text, vectors, grouping, "document")


@pytest.fixture(scope="module")
def speeches(addresses):
    """Return each address as a list of sentences."""
    sentences = np.split(addresses.ids, addresses.bounds[1:-1])
    return [sentences[first:last] for first, last in pairwise(addresses.documents.bounds)]


@pytest.fixture(params=[100, pytest.param(3_000, marks=pytest.mark.exhaustive)])
def max_tested_words(request, monkeypatch):
    monkeypatch.setattr(differences, "MAX_TESTED_WORDS", request.param)


@pytest.mark.usefixtures("max_tested_words")
@pytest.mark.parametrize(("full_count", "chunk_count"), [(50, 1), (12, 12)])
def test_random_groups_do_not_differ(addresses, vectors, speeches, full_count, chunk_count):
    """Compare `full_count` addresses with 1/`chunk_count` of each remaining address."""
    significant = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        shuffled = [speeches[n] for n in rng.permutation(len(speeches))]
        excerpts = [
            [s[n] for n in sample_chunk_indices(len(s), chunk_count, rng)]
            for s in shuffled[full_count:]
        ]
        significant.append(
            compare_documents(addresses, vectors, shuffled[:full_count], excerpts).significant
        )
    assert sum(map(bool, significant)) <= 1


def sample_chunk_indices(length, chunk_count, rng):
    return np.array_split(np.arange(length), chunk_count)[rng.integers(chunk_count)]


@pytest.fixture
def copies_are_distinct(monkeypatch):
    """Disable duplicate detection, so that both groups can contain identical sentences."""
    monkeypatch.setattr(
        "w2v_core.corpus.corpus.find_originals", lambda _, bounds: np.arange(len(bounds) - 1)
    )


@pytest.mark.usefixtures("copies_are_distinct")
def test_identical_contexts_do_not_differ_when_topic_mix_does(addresses, vectors, speeches):
    early, late = (
        [s for speech in subset for s in speech] for subset in (speeches[:40], speeches[-15:])
    )
    target_words = ["congress", "public", "our"]
    late = [s for s in late if not {*s} & {*map(addresses.vocabulary.get_id, target_words)}]
    shared = [early[n : n + 5] for n in range(0, 1_500, 5)]
    padded = [[*sentences, *late[10 * n : 10 * n + 10]] for n, sentences in enumerate(shared)]
    for first, second in ((shared, padded), (shared[:100], padded[:100])):  # merged units, and not
        tested = compare_documents(addresses, vectors, first, second).tested
        assert {(tested[word].effect, tested[word].q) for word in target_words} == {(0, 1)}


# With 40 repeats, there are so many occurrences that they are sampled.
@pytest.mark.usefixtures("copies_are_distinct")
@pytest.mark.parametrize(("repeats", "max_effect"), [(1, 1e-4), (40, 0.1)])
def test_boilerplate_sentences_do_not_differ(
    addresses, vectors, speeches, monkeypatch, repeats, max_effect
):
    monkeypatch.setattr(differences, "MAX_TESTED_WORDS", 100)
    id_of = addresses.vocabulary.get_id
    boilerplate = [
        np.array([id_of(word) for word in sentence.split()], np.int32)
        for sentence in ("the army may march", "a treaty may bind", "our vessels may sail")
    ]
    padded = [
        [s for s in speech if id_of("may") not in s] + boilerplate * repeats for speech in speeches
    ]
    result = compare_documents(addresses, vectors, padded[:55], padded[55:])
    assert len(result.significant) > 20  # the periods do differ
    assert result.tested["may"].effect < max_effect
    assert result.tested["may"].q > 0.05


def test_swapped_words_rank_first_and_are_significant(addresses, vectors):
    grouping, id_of = build_random_grouping(addresses, 0), addresses.vocabulary.get_id
    pairs = [("army", "duties"), ("indians", "treaty"), ("lands", "vessels")]
    other = np.arange(len(addresses.vocabulary.all_words), dtype=np.int32)
    for first, second in pairs:
        other[[id_of(first), id_of(second)]] = id_of(second), id_of(first)
    lengths = np.diff(addresses.bounds[addresses.documents.bounds])
    ids = np.where(
        np.repeat(grouping.document_groups, lengths), other[addresses.ids], addresses.ids
    )
    result = DifferenceTest(replace(addresses, ids=ids), vectors, grouping)
    assert {word for pair in pairs for word in pair} == {
        difference.word for difference in result.significant[:6]
    }
    assert [difference.effect for difference in result.significant[:6]] == pytest.approx(
        [1] * 6, abs=0.4
    )
    # "duties" is more frequent
    assert result.tested["army"].counts[1] > result.tested["army"].counts[0]
    original, swapped = (dict(neighbours) for neighbours in result.find_group_neighbours("lands"))
    assert "ports" not in original
    assert "ports" in swapped


def build_csv_corpus(rows, header="text,side,author,when"):
    return build_corpus("a.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]))


def generate_essay(seed, bank_topic):
    rng = np.random.default_rng(seed)
    topic_words = {
        "river": ["water", "fish", "mud", "reeds"],
        "money": ["loan", "cash", "debt", "gold"],
    }
    topics = [("bank", bank_topic), ("boat", "river"), ("clerk", "money")] * 6
    return " ".join(f"the {word} {' '.join(rng.choice(topic_words[t], 4))}." for word, t in topics)


@pytest.fixture(scope="module")
def essays():
    """Return a corpus and its vectors. "bank" changes sense from river to money after 2009."""
    sides = ["river"] * 12 + ["money"] * 12
    corpus = build_csv_corpus(
        (generate_essay(n, s), s, f"w{n // 2}", 1998 + n) for n, s in enumerate(sides)
    )
    return corpus, train(corpus, TrainConfig(architecture="counts", dim=6, window=4)).vectors


@pytest.mark.parametrize(("group_size", "has_too_few"), [(5, True), (6, False)])
def test_too_few_units_flag_depends_on_permutation_count(essays, group_size, has_too_few):
    """One word of 11 is significant at 2p < 0.05 / 11, which needs 440 splits.

    A `group_size` of 5 gives 126 splits, and 6 gives 462.
    """
    corpus, vectors = essays
    groups = np.full(24, -1)
    groups[:group_size], groups[-group_size:] = 0, 1
    result = DifferenceTest(corpus, vectors, Grouping("side", ("a", "b"), groups), "document")
    result.tested = dict([*result.tested.items()][:11])
    assert (len(result.tested), result.has_too_few_units) == (11, has_too_few)


def test_statistic_matches_exact_welch_permutation_test():
    values = np.random.default_rng(0).normal(size=9) * np.repeat([3, 1], [3, 6])
    groups, ones = np.repeat([0, 1], [3, 6]).astype(np.int8), np.ones(9, np.float32)
    firsts = combinations(range(9), 3)
    orders = np.array([np.argsort([*subset, *np.setdiff1d(range(9), subset)]) for subset in firsts])
    context_sums = differences._ContextSums(groups, values[:, None], ones)
    distances, noise = differences._compute_statistics(context_sums, orders)
    extreme_count = (distances[1:] / noise[1:] >= distances[0] / noise[0] - 1e-4).sum()
    a, b = values[:3], values[3:]
    exact = permutation_test(
        (a, b), lambda a, b: ttest_ind(a, b, equal_var=False)[0] ** 2, alternative="greater"
    )
    assert (extreme_count + 1) / len(orders) == pytest.approx(exact.pvalue)
    expected = (a.mean() - b.mean()) ** 2, sem(a) ** 2 + sem(b) ** 2
    assert (distances[0], noise[0]) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("count", [2, 3, 8])
def test_group_moments_match_formula(count):
    rng = np.random.default_rng(0)
    groups, counts = np.arange(24) % count, rng.integers(1, 9, 24).astype(np.float32)
    sums = rng.normal(1, 1, (24, 3)) * counts[:, None]
    shuffle = rng.permutation(groups)
    group_moments = differences._compute_moments(
        differences._ContextSums(groups, sums, counts), shuffle[None]
    )
    for group, moments in enumerate(np.hstack(group_moments)):
        s, n = sums[shuffle == group], counts[shuffle == group]
        mean = s.sum(0) / n.sum()
        offset = ((mean - sums.sum(0) / counts.sum()) ** 2).sum()
        variance = ((s - n[:, None] * mean) ** 2).sum() / (n.sum() ** 2 - n @ n)
        assert moments == pytest.approx([n.sum(), offset, variance], rel=1e-4)


def test_trend_shifts_at_period_of_usage_change(essays):
    corpus, vectors = essays
    years = Grouper(corpus, "WHEN")
    result = DifferenceTest(corpus, vectors, years.group_by_periods(years.compute_period_starts(4)))
    eight_period_result = DifferenceTest(
        corpus, vectors, years.group_by_periods(years.compute_period_starts(8)), "document"
    )
    assert eight_period_result.significant[0].word == "bank"
    assert (
        np.sign(eight_period_result.compute_trend("bank").positions).tolist() == [-1] * 4 + [1] * 4
    )
    assert result.grouping.names == ("1998–2003", "2004–2009", "2010–2015", "2016–2021")
    assert result.significant[0].word == "bank"
    _, positions, margins = result.compute_trend("bank")
    assert positions[2] - positions[1] > 2 * max(margins) > abs(positions[1] - positions[0])
    assert (
        years.group_by_values(["1998..2009", "2010-2021"]).document_groups
        == years.build_default_grouping().document_groups
    ).all()


def test_author_effects_are_not_attributed_to_groups():
    """ "bank" has its river sense for four of six authors in one group, two of six in the other."""
    author_topics = ["river"] * 4 + ["money"] * 6 + ["river"] * 2
    corpus = build_csv_corpus(
        (generate_essay(n, author_topics[n // 20]), n // 120, f"w{n // 20}", "") for n in range(240)
    )
    vectors = train(corpus, TrainConfig(architecture="counts", dim=6, window=4)).vectors
    sides = Grouper(corpus, "side").build_default_grouping()
    assert DifferenceTest(corpus, vectors, sides).significant == []
    assert DifferenceTest(corpus, vectors, sides, "document").significant[0].word == "bank"


def test_difference_test_rejects_too_few_units(essays):
    corpus, vectors = essays
    sides = Grouper(corpus, "side").build_default_grouping()
    assert (
        DifferenceTest(corpus, vectors, sides).tested["bank"].q > 1 / 462
    )  # 12 authors, 6 per group
    with pytest.raises(ExplorerError, match="Too few documents to test: w0 has 2"):
        DifferenceTest(corpus, vectors, Grouper(corpus, "author").build_default_grouping())
    with pytest.raises(ExplorerError, match="Too few values of side to test: a has 2"):
        DifferenceTest(corpus, vectors, build_random_grouping(corpus, 0), "side")
    with pytest.raises(ExplorerError, match="earlier release"):
        Grouper(Corpus.from_text("no documents"), "side")


def test_short_documents_are_merged_into_permutation_units(essays):
    sides = ["river", "money"] * 40
    corpus = build_csv_corpus(
        (sentence, side, n, n)
        for n, side in enumerate(sides)
        for sentence in generate_essay(n, side).split(". ")
    )
    vectors = train(corpus, TrainConfig(architecture="counts", dim=6, window=4)).vectors
    assert (
        DifferenceTest(corpus, vectors, Grouper(corpus, "side").build_default_grouping())
        .significant[0]
        .word
        == "bank"
    )


@pytest.mark.usefixtures("copies_are_distinct")
def test_differences_command_prints_significant_words(run, tmp_path):
    rows = (
        f"{generate_essay(n, s)},{s},{n % 4 // 2}" for n, s in enumerate(["river", "money"] * 12)
    )
    (tmp_path / "a.csv").write_text("\n".join(["text,side,coin", *rows]))
    model = ("--architecture", "counts", "--dim", "6")
    status, words, _ = run(
        "differences", "a.csv", "--by", "side", "--groups", "money", "river", *model
    )
    word, effect, q, *counts = words.splitlines()[0].split("\t")
    assert (status, word, counts, float(effect) > 0.5, float(q) < 0.05) == (
        0,
        "bank",
        ["72", "72"],
        True,
        True,
    )
    status, words, errors = run("differences", "a.csv", "--by", "coin", *model)
    assert "Permuted by document, with each of the 24" in errors
    assert (status, words, "No word differs" in errors) == (0, "", True)
    assert "choose from side, coin" in run("differences", "a.csv", "--by", "nope")[2]


def test_differences_command_handles_ambiguous_dates_and_default_unit(run, tmp_path):
    sides = ["river"] * 12 + ["money"] * 12
    rows = (f"{generate_essay(n, s)},w{n // 4},{1 + n // 2}/3/2024" for n, s in enumerate(sides))
    (tmp_path / "a.csv").write_text("\n".join(["text,author,day", *rows]))
    command = ["differences", "a.csv", "--by", "day", "--architecture", "counts", "--dim", "6"]
    assert "1/3/2024 may be 2024-03-01 or 2024-01-03" in run(*command)[2]
    assert "Too few values of author" in run(*command, "--dates", "day-first")[2]
    _, words, errors = run(*command, "--dates", "day-first", "--unit", "document")
    assert words.startswith("bank\t")
    assert "A is 2024-03-01–2024-03-06 and" in errors
