"""Predictions and hidden states of the smallest BERT model, which is downloaded once."""

import math

import numpy as np
import pytest
import torch

from w2v_core import ExplorerError
from w2v_core.analysis.evidence.quotations import Quotation, WordHighlight
from w2v_core.teaching.contextual import project_layers
from w2v_core.teaching.gaps import PredictionExample
from w2v_core.teaching.masked_model import (
    CHINESE_BERT,
    ENGLISH_BERT,
    MULTILINGUAL_BERT,
    MaskedModel,
    choose_default_model,
    sample_masked_examples,
    split_basic_tokens,
)


def test_bert_predicts_masked_token_using_word_order(bert_directory):
    bert = MaskedModel(bert_directory)
    sides = "She drank a cup of ", " this morning."
    predictions = bert.predict_top_words(*sides, 3)
    assert predictions[0][0] in ("coffee", "tea")

    from transformers import pipeline

    expected = pipeline("fill-mask", bert_directory, device="cpu")("[MASK]".join(sides), top_k=3)
    assert dict(predictions) == pytest.approx(
        {t["token_str"]: t["score"] for t in expected}, abs=1e-4
    )
    assert bert.predict_top_words("cup a of drank She ", " morning this.", 3) != predictions

    assert "[UNK]" not in dict(bert.predict_top_words("🐱 🐶 🐭 ", " 🐹 🐰", 10))

    text = "The cat sat on the mat, didn't it?"
    assert bert.tokenize_text(text) == split_basic_tokens(text.lower())
    (prediction,) = bert.compute_example_losses(
        "She drank a cup of tea this morning.", [PredictionExample(5, [])]
    )
    assert prediction.loss == pytest.approx(-math.log(dict(predictions)["tea"]), abs=1e-4)


def test_masking_works_without_model():
    assert split_basic_tokens("我看3部DVD。Café") == ["我", "看", "3", "部", "DVD", "。", "Café"]
    predictions = sample_masked_examples(21, 0)
    masked_positions = {prediction.position for prediction in predictions}
    assert len(masked_positions) == 3
    assert all(
        set(prediction.context_positions) == set(range(21)) - masked_positions
        for prediction in predictions
    )
    assert sample_masked_examples(21, 1) != predictions
    assert len(sample_masked_examples(2, 0)) == 1


def test_directory_without_model_raises_error(tmp_path):
    with pytest.raises(ExplorerError, match="could not be loaded"):
        MaskedModel(str(tmp_path))


def test_default_model_matches_script():
    model_names = map(choose_default_model, ["café ___", "我们___DVD", "猫が___", "да ___"])
    assert list(model_names) == [ENGLISH_BERT, CHINESE_BERT, MULTILINGUAL_BERT, MULTILINGUAL_BERT]


def test_two_masks_follow_chain_rule(bert_directory):
    bert, sides = MaskedModel(bert_directory), ("She moved to ", " last year.")
    (words, probability), *others = bert.predict_top_words(*sides, top=5, length=2)
    first = dict(bert.predict_top_words(sides[0], "[MASK]" + sides[1], top=5))
    start = next(word for word in first if words.startswith(word))
    second = dict(bert.predict_top_words(sides[0] + start + " ", sides[1], top=5))
    assert probability == pytest.approx(first[start] * second[words.removeprefix(start)], rel=1e-3)
    assert all(other <= probability for _, other in others)


def test_load_error_gives_root_cause(monkeypatch):
    def raise_wrapped_error(*arguments, **options):
        raise OSError("General advice. " * 40) from ConnectionError("Name or service not known")

    monkeypatch.setattr("transformers.AutoTokenizer.from_pretrained", raise_wrapped_error)
    with pytest.raises(ExplorerError, match=r"could not be loaded \(Name or service not known\)"):
        MaskedModel("some/model")


def test_span_states_match_unbatched_model(bert_directory, monkeypatch):
    from transformers import AutoModel, AutoTokenizer

    monkeypatch.setattr("w2v_core.teaching.masked_model._BATCH_SIZE", 2)
    spans = [
        ("A long way to the “bank”, by the bank.", 19, 23),
        ("Banks", 0, 5),
        ("a snowbank", 2, 10),
    ]
    states = MaskedModel(bert_directory).compute_span_states(spans)
    tokenizer, network = (c.from_pretrained(bert_directory) for c in (AutoTokenizer, AutoModel))
    assert len(states) == network.config.num_hidden_layers + 2
    texts_and_tokens = [
        ('A long way to the "bank", by the bank.', [7]),
        ("Banks", [1]),
        ("a snowbank", [2, 3]),
    ]
    for index, (text, tokens) in enumerate(texts_and_tokens):
        ids = torch.tensor([tokenizer(text)["input_ids"]])
        layers = network(ids, output_hidden_states=True).hidden_states
        for actual, expected in zip(
            states, [network.get_input_embeddings()(ids), *layers], strict=True
        ):
            np.testing.assert_allclose(
                actual[index], expected[0, tokens].mean(0).detach(), atol=1e-4
            )


def test_occurrences_start_at_one_point_and_separate_by_sense(bert_directory):
    texts = [
        "We rowed to the muddy bank of the river.",
        "Reeds grew on the far bank of the stream.",
        "She paid the cheque into her bank account.",
        "The central bank raised its interest rates.",
    ]
    quotations = [
        Quotation("", text, (WordHighlight(start := text.index("bank"), start + 4, 0),))
        for text in texts
    ]
    static, *_, last = project_layers(MaskedModel(bert_directory), [Quotation("", ""), *quotations])
    assert static.indices == [1, 2, 3, 4]
    assert static.self_similarity == pytest.approx(1, abs=1e-5)
    np.testing.assert_allclose(static.points, 0, atol=1e-5)
    assert last.self_similarity < 0.8
    distances = np.linalg.norm(last.points - last.points[0], axis=1)
    assert 2 * distances[1] < distances[2:].min()
