"""Default settings for each aim, and PPMI-SVD initialization."""

from itertools import product

import numpy as np
import pytest
from scipy import sparse

from w2v_core import Corpus, ExplorerError, Model, TrainConfig, train
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.initialization.ppmi_svd import build_ppmi_matrix, count_pairs_by_distance
from w2v_core.training.initialization.svd import compute_principal_components
from w2v_core.word2vec.spans import get_corpus_spans
from w2v_core.word2vec.validation import split_validation


@pytest.fixture(scope="module")
def english_corpus(addresses):
    """Return a corpus of 120,000 tokens of real English."""
    sentences = range(addresses.bounds.searchsorted(120_000))
    text = "\n".join(" ".join(addresses.get_sentence(index)) for index in sentences)
    return Corpus.from_text(text, lines="split")


def compute_neighbour_agreement(first, second):
    nearest = (
        [{word for word, _ in model.vectors.find_neighbours(row)} for row in range(0, 2_000, 10)]
        for model in (first, second)
    )
    return np.mean(
        [
            len(first_neighbours & second_neighbours) / 10
            for first_neighbours, second_neighbours in zip(*nearest, strict=True)
        ]
    )


def test_explicit_model_defaults_to_classic_aim(world):
    for settings in ({"architecture": "cbow"}, {"output_layer": "hierarchical"}):
        config = apply_defaults(world, TrainConfig(**settings))
        assert (config.aim, config.is_extended, config.init) == ("classic", False, "word2vec")
        assert (config.dim, config.window, config.lr, config.epochs) == (50, 2, 0.025, 91)
    config = apply_defaults(world, TrainConfig(dim=20))
    assert (config.aim, config.word_order, config.init, config.dim) == ("kind", True, "counts", 20)
    assert None not in vars(config).values()


def test_defaults_disable_word_order_where_unsupported(world):
    assert "triton" in apply_defaults(world, TrainConfig(engine="triton")).list_supported_engines()
    assert not apply_defaults(
        world, TrainConfig(aim="kind", architecture="skipgram-pooled")
    ).word_order
    assert "triton" not in TrainConfig(word_order=True).list_supported_engines()


def test_kind_aim_has_higher_seed_agreement_than_classic(english_corpus):
    kind, classic = (
        compute_neighbour_agreement(
            *(train(english_corpus, TrainConfig(aim=aim, seed=seed, threads=1)) for seed in (1, 2))
        )
        for aim in ("kind", "classic")
    )
    assert classic < 0.6 < 0.7 < kind


def test_kind_aim_groups_by_position_and_topic_aim_by_sentence():
    rng = np.random.default_rng(0)
    lines = (
        f"here the noun{topic}{'abc'[a]} will not ever verb{topic}{'abc'[b]} it all at "
        f"place{topic}{'abc'[c]} today"
        for topic, a, b, c in rng.integers([8, 3, 3, 3], size=(1_500, 4))
    )
    corpus = Corpus.from_text("\n".join(lines), lines="split")
    # Subsampling would drop the few words that distinguish the positions.
    kind = train(corpus, TrainConfig(aim="kind", subsample=0, threads=1))
    topic = train(corpus, TrainConfig(aim="topic", threads=1))
    for part, number, letter in product(("noun", "verb", "place"), "01234567", "abc"):
        word = part + number + letter
        assert all(other.startswith(part) for other, _ in kind.vectors.most_similar(word, 23))
        assert all(number in other for other, _ in topic.vectors.most_similar(word, 8))

    by_default = train(corpus, TrainConfig(threads=1)).vectors
    nouns = [word for word in by_default.words if word.startswith("noun")]
    neighbours = [other for noun in nouns for other, _ in by_default.most_similar(noun, 23)]
    assert np.isin(neighbours, nouns).mean() > 0.55  # the random baseline is 1/3


def test_pair_counts_and_ppmi_match_worked_example():
    corpus = Corpus.from_text("a b a rare b\nb a", lines="split", min_count=2)
    distance_one, distance_two = count_pairs_by_distance(corpus, get_corpus_spans(corpus), 2)
    assert (distance_one.toarray().tolist(), distance_two.toarray().tolist()) == (
        [[0, 1], [2, 0]],
        [[1, 1], [0, 0]],
    )
    observed_over_expected = np.array([[0, 1 / (1 * 1 / 3)], [2 / (2 * 2 / 3), 0]])
    discounted = np.log1p(observed_over_expected / np.e) * [[0, 1 / 2], [2 / 3, 0]]
    np.testing.assert_allclose(build_ppmi_matrix(distance_one).toarray(), discounted, 1e-6)


@pytest.mark.parametrize(("words", "dim"), [(5, 8), (700, 8), (1_200, 260), (700, 800)])
def test_principal_components_match_numpy_svd(words, dim):
    matrix = sparse.random_array((words, 900), density=0.05, rng=0, dtype=np.float32, format="csr")
    u, singular_values, _ = np.linalg.svd(matrix.toarray(), full_matrices=False)
    components, expected = (
        compute_principal_components(matrix, dim),
        u[:, :dim] * singular_values[:dim],
    )
    assert components.shape == (words, dim)
    np.testing.assert_allclose(components @ components.T, expected @ expected.T, atol=0.01)


def test_principal_components_handle_repeated_values_and_empty_rows():
    matrix = sparse.diags_array(np.resize(np.float32([3, 0, 0, 2]), 700), format="csr")
    components = compute_principal_components(matrix, 400)
    np.testing.assert_allclose(components @ components.T, (matrix @ matrix.T).toarray(), atol=1e-3)


def test_pair_counts_exclude_validation_spans(world):
    training_spans, validation_spans = split_validation(world, 0.1)
    training_pairs, total_pairs = (
        next(count_pairs_by_distance(world, p, 1)).sum()
        for p in (training_spans, get_corpus_spans(world))
    )
    assert total_pairs - training_pairs >= validation_spans.word_count - len(validation_spans) > 0


def test_ppmi_svd_model_has_no_network(run):
    status, out, stderr = run(
        "train", "sample:world", "--aim=kind", "--architecture=counts", "--lr=1", "--out=m.w2v"
    )
    assert (status, "no epochs and no loss" in out, "no effect with PPMI-SVD" in stderr) == (
        0,
        True,
        True,
    )
    assert run("similar", "m.w2v", "king - man + woman")[1].startswith("queen\t")
    model = Model.load("m.w2v")
    assert (model.history.outcome, model.history.epoch_losses) == ("finished", ())
    with pytest.raises(ExplorerError, match="no network"):
        model.network.state_dict()


@pytest.mark.parametrize("settings", [{}, {"aim": "topic"}, {"architecture": "counts", "dim": 300}])
def test_two_word_corpus_has_vectors(settings):
    assert len(train(Corpus.from_text("hello world"), TrainConfig(**settings)).vectors) == 2


def test_similar_command_warns_only_for_rare_word(run, english_corpus):
    train(english_corpus, TrainConfig(architecture="counts", dim=8)).save("m.w2v")
    rare = english_corpus.vocabulary.words[english_corpus.vocabulary.counts.tolist().index(9)]
    status, out, stderr = run("similar", "m.w2v", rare)
    assert (status, "only 9 times" in stderr, out.splitlines()[0].count("\t")) == (0, True, 1)
    _, out, stderr = run("similar", "m.w2v", "congress", "--counts")
    word, _, count = out.splitlines()[0].split("\t")
    assert (stderr, int(count)) == ("", english_corpus.vocabulary.get_count(word))


def test_sweep_supports_ppmi_svd_models(run):
    varied = ["--architecture=counts", "--vary", "word_order=on,off", "--out=d"]
    status, out, _ = run("sweep", "sample:world", *varied)
    assert (status, out.count("status=finished")) == (0, 2)


@pytest.mark.parametrize("dim", [5, 60])
def test_randomized_svd_is_exact_for_low_rank_matrix(dim):
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(200, 5)) * [9, 7, 5, 3, 1]) @ rng.normal(size=(5, 40))
    u, singular_values, _ = np.linalg.svd(matrix, full_matrices=False)
    components = compute_principal_components(
        sparse.csr_array(matrix.astype(np.float32)), dim, approximate=True
    )
    np.testing.assert_allclose(abs(components[:, :5]), abs(u * singular_values)[:, :5], atol=0.01)
    np.testing.assert_allclose(components[:, 5:], 0, atol=0.01)


def test_kind_initialization_uses_word_order_for_unordered_network():
    """Only the position relative to "saw" distinguishes subjects from objects."""
    subjects, objects = ["cat", "owl", "fox"], ["mouse", "vole", "hen"]
    corpus = Corpus.from_text([[a, "saw", b] for a, b in product(subjects, objects)] * 5)
    settings = {"init": "counts", "word_order": False, "lr": 1e-6, "epochs": 1, "holdout": 0}
    kind = train(corpus, TrainConfig(aim="kind", **settings))
    assert kind.vectors.similarity("cat", "owl") > 0.99
    assert kind.vectors.similarity("cat", "hen") < 0.1


def test_word_missed_by_approximate_ppmi_svd_has_small_initial_norm(monkeypatch):
    monkeypatch.setattr("w2v_core.training.initialization.ppmi_svd._APPROXIMATE_MAX_WORDS", 6)
    corpus = Corpus.from_text([["a", "b", "c"], ["x", "y", "z"]] * 2)
    config = TrainConfig(word_order=False, lr=1e-6, epochs=1)
    lengths = np.linalg.norm([train(corpus, config).vectors[word] for word in "ax"], axis=1)
    np.testing.assert_allclose(lengths, [2, 0.02], rtol=0.01)
