import numpy as np
import pytest
from scipy.special import softmax

from w2v_core import Corpus, ExplorerError, TrainConfig, Vectors, train
from w2v_core.analysis.contexts import compute_context_probabilities, predict_contexts
from w2v_core.common.config.variants import MODELS

# Two-word sentences, so that CBOW is trained on single inputs too.
TEXT = "hot tea\nhot coffee\nfast trains\nfast cars\n" * 100


def train_model(start=None, **settings):
    config = TrainConfig(dim=8, window=2, epochs=10, holdout=0, engine="torch", **settings)
    return train(Corpus.from_text(map(str.split, TEXT.splitlines())), config, start=start)


@pytest.mark.parametrize("word_order", [False, True])
@pytest.mark.parametrize(("architecture", "output_layer"), MODELS)
def test_contexts_are_the_words_that_occur_together(architecture, output_layer, word_order):
    model = train_model(architecture=architecture, output_layer=output_layer, word_order=word_order)
    assert predict_contexts(model, "tea", 1)[0][0] == "hot"
    assert compute_context_probabilities(model, "tea").sum() == pytest.approx(1, abs=1e-4)


def test_word_order_mixes_the_softmax_of_each_slot():
    model = train_model(architecture="skipgram", output_layer="softmax", word_order=True)
    blocks = model.network.output_vectors.detach().numpy().reshape(-1, 4, 8)
    expected = softmax(blocks @ model.vectors["tea"], axis=0) @ np.array([2, 2, 1, 1]) / 6
    assert np.allclose(compute_context_probabilities(model, "tea"), expected, atol=1e-6)


def test_subword_vector_has_contexts_but_frozen_vector_has_none():
    assert predict_contexts(train_model(subwords="3-4"), "coffees", 1)[0][0] == "hot"
    model = train_model(Vectors(["tea", "emperor"], np.eye(8)[:2]))
    rows = [model.vectors.lookup.require_row(word) for word in ("hot", "emperor")]
    assert [word for word, _ in predict_contexts(model, "tea", 5, rows)] == ["hot"]
    with pytest.raises(ExplorerError, match="frozen"):
        predict_contexts(model, "emperor")
