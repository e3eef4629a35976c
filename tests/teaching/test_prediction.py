import math

import numpy as np
import pytest
import torch

from w2v_core import Corpus, ExplorerError, TrainConfig, train
from w2v_core.analysis.evaluation.perplexity import compute_perplexity, get_examples_key
from w2v_core.common.config.variants import OUTPUT_LAYERS
from w2v_core.teaching.gaps import build_window_examples, parse_gapped_sentence
from w2v_core.teaching.prediction import (
    compute_path_branches,
    compute_word_probabilities,
    is_same_ranking,
    predict_top_words,
)
from w2v_core.teaching.sentences import parse_sentence


@pytest.fixture(scope="module")
def models(world):
    settings = {"dim": 16, "epochs": 6, "engine": "torch", "device": "cpu"}
    return {
        layer: train(world, TrainConfig(output_layer=layer, **settings)) for layer in OUTPUT_LAYERS
    }


@pytest.mark.parametrize("layer", ["softmax", "negative", "nce"])
def test_probabilities_match_output_layer_formula(models, layer):
    model, context = models[layer], [3, 8]
    scores = model.network.output_vectors @ model.network.input_vectors[context].mean(0)
    if layer == "nce":
        scores = scores + model.network.output_biases[:, 0]
    weights = scores.exp().detach().numpy() * model.vocabulary.counts ** (
        0.75 * (layer == "negative")
    )
    np.testing.assert_allclose(
        compute_word_probabilities(model, {-1: 3, 1: 8}), weights / weights.sum(), 1e-3
    )


def test_skip_gram_probabilities_follow_bayes_rule(world):
    config = TrainConfig(
        architecture="skipgram", output_layer="negative", subsample=1e-3, threads=1
    )
    model, counts = train(world, config), world.vocabulary.counts
    ratio = 1e-3 * counts.sum() / counts
    prior = counts * np.minimum(1, np.sqrt(ratio) + ratio)
    first, second = np.exp(model.network.output_vectors[[3, 8]].detach().numpy() @ model.matrix.T)
    for context, likelihood in [({1: 3}, first), ({-1: 3, 1: 8}, (first * second) ** 0.5**0.5)]:
        np.testing.assert_allclose(
            compute_word_probabilities(model, context),
            prior * likelihood / (prior @ likelihood),
            1e-3,
        )
    sentence = parse_gapped_sentence(model, "They watch sumo in ___ from dawn to dusk.")
    assert "tokyo" in dict(predict_top_words(model, sentence.context, 2))


def test_skip_gram_examples_predict_each_context_word(world):
    config = TrainConfig(architecture="skipgram", output_layer="negative", window=1, epochs=5)
    model = train(world, config)
    words = [part for part in parse_sentence(model, "she is the king") if part.is_word]
    examples = build_window_examples(model, words)
    pairs = [(0, 1), (1, 0), (1, 2), (2, 1), (2, 3), (3, 2)]
    assert [(example.center, example.position) for example in examples] == pairs
    scores = model.matrix[words[3].row] @ model.network.output_vectors.detach().numpy().T
    weights = np.exp(scores) * world.vocabulary.counts**0.75
    assert examples[-1].loss == pytest.approx(
        -math.log(weights[words[2].row] / weights.sum()), 1e-4
    )


def test_path_product_equals_word_probability(model):
    probabilities = compute_word_probabilities(model, {-1: 3, 1: 8})
    assert probabilities.sum().item() == pytest.approx(1, abs=1e-4)
    for word in (0, 50, len(probabilities) - 1):
        path_branches = compute_path_branches(model, {-1: 3, 1: 8}, word)
        assert "".join(str(branch.bit) for branch in path_branches) == model.tree.get_code(word)
        assert math.prod(b.probability for b in path_branches) == pytest.approx(
            probabilities[word].item(), 1e-3
        )


def test_perplexity_starts_at_vocabulary_size_and_decreases(models, world):
    assert len({get_examples_key(model.config) for model in models.values()}) == 1
    for model in models.values():
        assert compute_perplexity(model, world) < len(world.vocabulary) / 2
    uniform_model = train(world, TrainConfig(output_layer="softmax", epochs=1, device="cpu"))
    torch.nn.init.zeros_(uniform_model.network.output_vectors)
    assert compute_perplexity(uniform_model, world) == pytest.approx(len(world.vocabulary))


def test_examples_key_separates_incomparable_models():
    assert get_examples_key(TrainConfig(architecture="skipgram-pooled", holdout=0.1)) is None
    cbow, skipgram = (TrainConfig(architecture=a, holdout=0.1) for a in ("cbow", "skipgram"))
    assert get_examples_key(cbow) != get_examples_key(skipgram)


@pytest.mark.parametrize("gap", ["___", "[MASK]", "＿＿", "_"])
def test_shuffle_changes_sentence_but_not_predictions(model, gap):
    sentence = parse_gapped_sentence(model, f"She is the {gap} with the crown!")
    shuffled = sentence.shuffle_window(1)
    assert sentence.sides == ("She is the ", " with the crown!")
    assert shuffled.sides != sentence.sides
    assert shuffled.context != sentence.context
    assert shuffled.bag_of_words == sentence.bag_of_words
    assert {(-1, "the"), (1, "with")} < set(sentence.words_with_offsets)
    predictions = predict_top_words(model, sentence.context)
    assert is_same_ranking(predict_top_words(model, shuffled.context), predictions)
    assert not is_same_ranking(predict_top_words(model, {1: sentence.context[1]}), predictions)


@pytest.mark.parametrize(
    ("typed", "message"), [("the king", "no gap"), ("__ the __", "2 gaps"), ("zz __", "No word")]
)
def test_invalid_gapped_sentence_raises_error(model, typed, message):
    with pytest.raises(ExplorerError, match=message):
        parse_gapped_sentence(model, typed)


def test_every_in_vocabulary_word_has_loss(model):
    parts = parse_sentence(model, "The zorble king")
    predictions = build_window_examples(model, parts)
    assert [
        (parts[g.position].text, [parts[i].text for i in g.context_positions]) for g in predictions
    ] == [
        ("The", ["king"]),
        ("king", ["The"]),
    ]
    probability = dict(predict_top_words(model, {-1: parts[0].row}, len(model.vocabulary)))["king"]
    assert predictions[1].loss == pytest.approx(-math.log(probability), abs=1e-5)


def test_typed_sentence_uses_corpus_tokenization():
    corpus = Corpus.from_text("孔明曰我爱北京。Mrs Bennet left.", words=["孔明", "Mrs Bennet"])
    model = train(corpus, TrainConfig(epochs=1, engine="torch", device="cpu"))
    parts = parse_sentence(model, "Mrs Bennet, 孔明曰")
    assert [p.text for p in parts if p.row is not None] == ["Mrs Bennet", "孔明", "曰"]


def test_word_order_model_detects_shuffle_and_has_lower_loss(world):
    unordered, ordered = (
        train(world, TrainConfig(architecture="skipgram", word_order=order, epochs=5, threads=1))
        for order in (False, True)
    )
    sentence = parse_gapped_sentence(ordered, "She is the ___ with the crown!")
    predictions = [
        predict_top_words(ordered, version.context)
        for version in (sentence, sentence.shuffle_window(1))
    ]
    assert not is_same_ranking(*predictions)
    # With mirrored position slots, its perplexity would exceed that of the unordered model.
    assert compute_perplexity(ordered, world) < 0.8 * compute_perplexity(unordered, world)
    parts = parse_sentence(unordered, " ".join(world.get_sentence(0)))
    with_order, without_order = (
        sum(prediction.loss for prediction in build_window_examples(m, parts))
        for m in (ordered, unordered)
    )
    assert with_order < without_order
