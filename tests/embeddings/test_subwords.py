import numpy as np
import pytest

from tests import gensim_reference
from w2v_core import Corpus, ExplorerError, Model, TrainConfig, Vectors, train
from w2v_core.embeddings.subwords import extract_ngrams
from w2v_core.training.defaults import apply_defaults


@pytest.fixture(scope="module")
def subword_model(world):
    return train(world, TrainConfig(subwords="auto", epochs=5, threads=1))


def test_ngrams_match_gensim_fasttext():
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abc孔明é"), length)) for length in [*range(1, 16)] * 4]
    for word, expected in zip(words, gensim_reference.compute_ngrams(words, 3, 5), strict=True):
        assert set(extract_ngrams(word, range(3, 6))) == set(expected) - {f"<{word}>"}


def test_subword_lengths_default_by_language_and_accept_range_formats(world):
    chinese = Corpus.from_text("孔明曰我爱北京。")
    automatic = [apply_defaults(c, TrainConfig(subwords=True)).subwords for c in (world, chinese)]
    assert automatic == ["3-5", "1-2"]
    assert {TrainConfig(subwords=s).subwords for s in ("3 - 5", "３－５", "3–5", (3, 5))} == {"3-5"}
    for invalid in ("5-3", "0-2", "3-50", "some"):
        with pytest.raises(ExplorerError, match="such as 3-5"):
            TrainConfig(subwords=invalid)


def test_word_vector_is_mean_of_word_and_ngram_rows(subword_model):
    network, row = subword_model.network, subword_model.vocabulary.words.index("queen")
    rows = network.input_vectors.detach().numpy()[[row, *network.subwords.get_ngram_rows("queen")]]
    assert len(rows) == 1 + 5 + 4 + 3
    np.testing.assert_allclose(subword_model.vectors["queen"], rows.mean(0), atol=1e-5)


def test_oov_word_uses_subwords_with_warning_after_reload(subword_model, run):
    subword_model.save("m.w2v")
    for vectors in (
        subword_model.vectors.centered(),
        Vectors.load("m.w2v"),
        Model.load("m.w2v").vectors,
    ):
        with pytest.warns(UserWarning, match="composed from its subwords"):
            assert "princess" in dict(vectors.most_similar("Prinncess", 3))
        assert "prinncess" not in vectors
        with pytest.raises(KeyError, match=r"never seen|absent from the text"):
            vectors.most_similar("zzzqqq")
    status, output, errors = run("similar", "m.w2v", "prinncess")
    assert (status, "princess" in output, errors.count("composed")) == (0, True, 1)


def test_numba_and_torch_engines_reach_similar_subword_loss(world):
    settings = {"subwords": "4", "word_order": True, "epochs": 2, "dim": 7, "window": 2}
    numba_model, torch_model = (
        train(world, TrainConfig(**settings, engine=engine, device="cpu", threads=threads))
        for engine, threads in (("numba", 2), ("torch", 1))
    )
    assert numba_model.history.epoch_losses[-1] == pytest.approx(
        torch_model.history.epoch_losses[-1], rel=0.1
    )
