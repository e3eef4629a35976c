"""Duplicate sentences never count as additional evidence."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import build_corpus, get_sentences
from w2v_core import Corpus, TrainConfig, train
from w2v_core.analysis.evidence import DifferenceTest, Grouper, compute_usage
from w2v_core.analysis.retraining import train_split_halves
from w2v_core.analysis.stability import find_neighbours
from w2v_core.corpus.subsets import split_in_half
from w2v_core.word2vec.loop import Loop

CONFIG = TrainConfig(threads=1, device="cpu", dim=50)


@pytest.fixture(scope="module")
def lines(addresses):
    return [" ".join(addresses.get_sentence(index)) + "." for index in range(3_000, 4_200)]


def build_corpus_with_duplicates(lines, fraction, prefix, seed):
    """Return a corpus of randomly labelled `lines`, with `fraction` of the rows duplicated."""
    rng = np.random.default_rng(seed)
    rows = [(rng.choice(["A", "B"]), line) for line in lines]
    copies = rng.permutation(len(rows))[: int(fraction * len(rows))]
    rows += [(rows[n][0], prefix.format(n) + rows[n][1]) for n in copies]
    text = "\n".join(f"{rows[n][0]}\t{rows[n][1]}" for n in rng.permutation(len(rows)))
    return build_corpus("a.tsv", f"side\ttext\n{text}", column="text")


@pytest.mark.parametrize(("fraction", "prefix"), [(0.25, ""), (1, ""), (1, "RT @user{}: ")])
def test_differences_finds_nothing_among_repeated_rows(lines, fraction, prefix):
    draws_with_findings = 0
    for seed in range(10):
        corpus = build_corpus_with_duplicates(lines, fraction, prefix, seed)
        vectors = train(corpus, TrainConfig(architecture="counts", dim=30)).vectors
        draws_with_findings += bool(
            DifferenceTest(
                corpus, vectors, Grouper(corpus, "side").build_default_grouping()
            ).significant
        )
    assert draws_with_findings <= 1  # the false discovery rate is 5%


def test_usage_colours_few_words_among_repeated_rows(lines):
    rows = [f"{'AB'[n % 2]}\t{line}" for n, line in enumerate(lines)] * 4
    corpus = build_corpus("a.tsv", "\n".join(["side\ttext", *rows]), column="text")
    assert (compute_usage(corpus, "side").top_groups >= 0).mean() < 0.01


def test_duplicated_corpus_gains_no_stable_neighbours(lines):
    counts = []
    for copies in (1, 2):
        corpus = Corpus.from_text("\n\n".join(lines * copies), min_count=3 * copies)
        model = train(corpus, CONFIG)
        split_halves = train_split_halves(corpus, model)
        counts.append(find_neighbours(model.vectors, np.arange(500), split_halves).is_stable.sum())
    assert 0.6 * counts[0] <= counts[1] <= 1.2 * counts[0]


@pytest.mark.parametrize("separator", ["\n\n", " "], ids=["sentences", "no stops"])
def test_validation_text_has_no_copy_in_training(lines, separator):
    book = separator.join(line.rstrip(".") for line in lines)
    corpus = Corpus.from_text([book, book])
    loop = Loop(corpus, TrainConfig(holdout=0.2, epochs=1))
    validation, training = (
        loop.validation_spans.get_positions(),
        loop.training_spans.get_positions(),
    )
    half = corpus.tokens // 2
    assert len(validation) > 100
    assert not np.isin((validation + half) % corpus.tokens, training).any()
    assert not np.isin(validation, training).any()
    assert len(training) > 0.75 * corpus.tokens


@given(st.lists(st.integers(0, 60), min_size=2, max_size=150), st.integers(0, 2))
def test_halves_share_no_sentence(numbers, seed):
    corpus = Corpus.from_text([[f"w{n}", "and", f"v{n}"] for n in [*range(5), *numbers]])
    first, second = map(get_sentences, split_in_half(corpus, seed))
    assert sorted(first + second) == sorted(get_sentences(corpus))
    assert not set(first) & set(second)


@given(st.lists(st.lists(st.sampled_from("abc"), min_size=1, max_size=5), min_size=1, max_size=40))
def test_short_sentences_are_duplicates_when_equal(tokens):
    originals = Corpus.from_text(tokens).segments.originals
    assert originals.tolist() == [tokens.index(sentence) for sentence in tokens]


def test_note_gives_duplicate_fraction_from_two_copies(lines, world):
    assert not Corpus.from_text("\n\n".join(lines)).notes
    assert Corpus.from_text("\n\n".join(lines * 2)).notes[0].startswith("50% of the tokens")
    assert not world.notes  # its sentences are independent draws
