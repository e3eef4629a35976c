"""Neighbour stability and sentence attribution, on synthetic corpora with known structure."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import build_corpus, get_sentences
from w2v_core import Corpus, TrainConfig, Vectors, train
from w2v_core.analysis.evidence import SentenceAttribution
from w2v_core.analysis.maps.layout import Layout
from w2v_core.analysis.retraining import (
    Ablation,
    compute_neighbour_rank,
    run_ablation,
    train_split_halves,
)
from w2v_core.analysis.stability import (
    HIGH_STABILITY,
    STABILITY_LEVELS,
    SplitHalfEmbeddings,
    find_neighbours,
)
from w2v_core.corpus.subsets import split_in_half

FAST_CONFIG = TrainConfig(threads=1, dim=50, epochs=3, device="cpu")


def generate_random_sentences(rng, count):
    return [" ".join(f"w{n}" for n in rng.integers(150, size=6)) for _ in range(count)]


@pytest.fixture(scope="module")
def story_corpus():
    """Return a synthetic corpus, its model and its split-half embeddings.

    "tea" and "coffee" share contexts throughout, and "Zork" and "Quux" in one section only. "owl"
    and "lark" share a fifth of their sentences, and the rest are random.
    """
    rng = np.random.default_rng(0)
    lines = generate_random_sentences(rng, 1_500)

    def build_variants(sentence, count):
        """Append a random suffix outside the window, so that the copies are not duplicates."""
        return [f"{sentence} {ending}" for ending in generate_random_sentences(rng, count)]

    for drink in ("tea", "coffee"):
        lines += build_variants(f"she drank hot {drink} with milk again", 40)
    for bird in ("owl", "lark"):
        lines += build_variants(f"a feathered winged {bird} sang loudly there", 10)
        contexts = zip(
            generate_random_sentences(rng, 40), generate_random_sentences(rng, 40), strict=True
        )
        lines += [f"{before} {bird} {after}" for before, after in contexts]
    lines += build_variants("my dog barks at night", 20) + build_variants(
        "my pup barks at night", 20
    )
    rng.shuffle(lines)
    lines[700:700] = [f"brave old {name} rode north" for name in ("Zork", "Quux")] * 6
    corpus = build_corpus("story.txt", "\n".join(f"{line}." for line in lines), lines="split")
    model = train(corpus, FAST_CONFIG)
    return corpus, model, train_split_halves(corpus, model)


def compute_stability_by_neighbour(vectors, split_halves, query, candidates=None):
    terms = vectors.parse_terms(query)
    neighbours = vectors.find_nearest_to_terms(terms, 10, candidates)
    return dict(
        zip(
            dict(neighbours),
            split_halves.compute_query_stability(vectors, terms, neighbours, candidates),
            strict=True,
        )
    )


def test_stability_is_low_for_local_and_high_for_distributed_evidence(story_corpus):
    _, model, split_halves = story_corpus
    tea, zork = (
        compute_stability_by_neighbour(model.vectors, split_halves, word)
        for word in ("tea", "zork")
    )
    assert (next(iter(tea.items())), next(iter(zork.items()))) == (
        ("coffee", "steady"),
        ("quux", "luck"),
    )
    assert model.vectors.similarity("zork", "quux") > 0.9


def test_random_words_have_few_stable_neighbours(story_corpus):
    _, model, split_halves = story_corpus
    rows = np.array([model.vectors.lookup.require_row(f"w{n}") for n in range(150)])
    assert find_neighbours(model.vectors, rows, split_halves).is_stable.mean() < 0.02


def test_single_query_stability_matches_batch(story_corpus):
    _, model, split_halves = story_corpus
    vectors = model.vectors
    neighbours = find_neighbours(vectors, np.arange(len(vectors)), split_halves)
    batch_levels = [STABILITY_LEVELS[level] for level in neighbours.stability_levels.ravel()]
    single_levels = [
        level
        for word in vectors
        for level in compute_stability_by_neighbour(vectors, split_halves, word).values()
    ]
    assert np.mean(np.array(batch_levels) == single_levels) > 0.995  # rounding can reorder ties
    assert {*batch_levels} == {*STABILITY_LEVELS}


def test_small_vocabulary_requires_stricter_cutoff_rank():
    matrix = np.random.default_rng(0).random((6, 20), np.float32)
    matrix[1] = matrix[0] + 0.01
    vectors = Vectors([*"abcdef"], matrix)
    split_halves = SplitHalfEmbeddings(np.stack([SplitHalfEmbeddings.quantize_matrix(matrix)] * 6))
    assert [*compute_stability_by_neighbour(vectors, split_halves, "a").values()][1:] == [
        "luck"
    ] * 4


def test_layout_links_only_stable_neighbours(story_corpus):
    _, model, split_halves = story_corpus
    vectors = model.vectors
    words = ["tea", "coffee", "zork", "quux", "dog", "pup", *(f"w{n}" for n in range(6))]
    rows = np.sort([vectors.lookup.require_row(word) for word in words])
    links = Layout(vectors, rows, vectors.unit_matrix[rows], "pca").compute_stable_links(
        split_halves
    )
    word_pairs = [{vectors.words[row] for row in link} for link in links]
    assert (
        {"tea", "coffee"} in word_pairs
        and {"dog", "pup"} in word_pairs
        and {"zork", "quux"} not in word_pairs
    )


@given(st.lists(st.integers(1, 900), min_size=2, max_size=30), st.integers(0, 2))
def test_split_halves_partition_corpus_without_joining_sentences(lengths, seed):
    lines = (
        " ".join(f"s{n}w{index}" for index in range(length)) for n, length in enumerate(lengths)
    )
    corpus = Corpus.from_text("\n\n".join(lines), lines="split")
    split_halves = split_in_half(corpus, seed)
    assert sorted(np.concatenate([half.ids for half in split_halves])) == sorted(corpus.ids)
    assert min(half.tokens for half in split_halves) >= 0.2 * corpus.tokens or corpus.tokens < 200
    for sentence in (line for half in split_halves for line in get_sentences(half)):
        assert len({word.partition("w")[0] for word in sentence.split()}) == 1


def test_split_halves_keep_short_documents_intact():
    rows = (f"{n},{f'the word d{n} is here. ' * 4}" for n in range(400))
    corpus = build_corpus("rows.csv", "\n".join(["id,text", *rows]))
    first, second = (
        {corpus.vocabulary.all_words[i] for i in h.ids} for h in split_in_half(corpus, 0)
    )
    assert first & second == {"the", "word", "is", "here"}


@pytest.mark.parametrize("text", ["a b", "a b. c. d. e. f."])
def test_tiny_corpus_has_no_stable_neighbours(text):
    corpus = Corpus.from_text(text)
    model = train(corpus, FAST_CONFIG)
    assert (
        HIGH_STABILITY
        not in compute_stability_by_neighbour(
            model.vectors, train_split_halves(corpus, model), "a"
        ).values()
    )


def run_attribution(story_corpus, *words):
    corpus, model, _ = story_corpus
    rows = [model.vectors.lookup.require_row(word) for word in words]
    attribution = SentenceAttribution(corpus, model.config, *rows)
    return attribution, run_ablation(attribution, model, *rows)


def test_attribution_finds_and_confirms_inserted_sentences(story_corpus):
    attribution, ablation_result = run_attribution(story_corpus, "owl", "lark")
    assert {
        sentence.quotation.text.partition(" there ")[0]
        for sentence in attribution.list_top_sentences(100)
    } == {f"a feathered winged {bird} sang loudly" for bird in ("owl", "lark")}
    assert len(attribution.attributed_sentences) == len(attribution.control_sentences) == 20
    assert not {*attribution.attributed_sentences} & {*attribution.control_sentences}
    assert (
        ablation_result.original_rank,
        ablation_result.rank_without_control,
        ablation_result.verdict,
    ) == (1, 1, "localized")
    left, _ = attribution.find_parallel_quotations(1)[0]
    assert [left.text[start:end] for start, end, word in left.highlights if not word] == ["owl"]
    assert {"winged", "sang"} < {
        left.text[start:end] for start, end, word in left.highlights if word
    }


def test_ablation_verdict_is_diffuse_for_distributed_evidence(story_corpus):
    _, ablation_result = run_attribution(story_corpus, "tea", "coffee")
    assert (*ablation_result, ablation_result.verdict) == (1, 1, 1, "diffuse")


def test_ablation_verdict_is_unstable_when_control_loses_rank():
    assert Ablation(2, 60, 45).verdict == Ablation(28, 400, 119).verdict == "unstable"


def test_attribution_highlights_only_context_in_window():
    text = "The old cat saw the old barn. " * 3 + "The old dog ran. " * 3 + "It rains a lot. " * 20
    corpus = build_corpus("a.txt", text)
    rows = map(corpus.vocabulary.words.index, ("cat", "dog"))
    config = TrainConfig(window=1, word_order=True)
    (cat, dog), *_ = SentenceAttribution(corpus, config, *rows).find_parallel_quotations(4)
    assert cat.highlights == dog.highlights == ((4, 7, 1), (8, 11, 0))


def test_attribution_excludes_short_segments_without_punctuation():
    corpus = Corpus.from_text(" ".join(generate_random_sentences(np.random.default_rng(0), 2_000)))
    attribution = SentenceAttribution(corpus, TrainConfig(window=2, word_order=False), 0, 1)
    assert (
        0
        < corpus.tokens - attribution.exclude_sentences(attribution.attributed_sentences).tokens
        <= 40 * len(attribution.attributed_sentences)
    )


def test_neighbour_rank_is_one_based_and_last_for_zero_vector():
    matrix = np.array([[1, 0], [1, 1], [1, 0.1], [-1, 0], [0, 0]], np.float32)
    assert [compute_neighbour_rank(matrix, 0, row) for row in (2, 1, 4)] == [1, 2, 4]


def test_steady_command_prints_stability_per_neighbour(run, story_corpus, tmp_path):
    (tmp_path / "story.txt").write_text("\n\n".join(get_sentences(story_corpus[0])))
    options = "steady", "story.txt", "--dim=50", "--epochs=3", "--threads=1"
    status, out, stderr = run(*options, "--word", "Zork")
    rows = [line.split("\t") for line in out.splitlines()]
    assert (status, len(rows), rows[0][:2], rows[0][3]) == (0, 10, ["zork", "quux"], "luck")
    assert float(rows[0][2]) > 0.9 and "has no neighbour of high stability" in stderr
    top_words = [line.split("\t")[0] for line in run(*options, "--words", "3")[1].splitlines()]
    assert top_words == [word for word in story_corpus[0].vocabulary.words[:3] for _ in range(10)]
    for invalid_arguments in (
        ["--word", "nobody"],
        ["--words", "0"],
        ["--word", "tea", "--words", "2"],
    ):
        status, out, stderr = run(*options, *invalid_arguments)
        assert (status, out) == (1, "") and ("nobody" in stderr or "Give either" in stderr)
