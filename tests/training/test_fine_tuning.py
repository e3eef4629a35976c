"""Fine-tuning from an earlier run or from imported vectors."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from tests.helpers import get_sentences
from w2v_core import Corpus, ExplorerError, Model, TrainConfig, Vectors, train
from w2v_core.training.initialization.fine_tuning import PretrainedSource
from w2v_core.training.training_run import Training
from w2v_core.workspace.experiments.trials import Trial

NEW_TEXT = "the king is a man with a crown. the tsar is a man with a crown. she is a woman. " * 30


@pytest.fixture(scope="module")
def new_text():
    return Corpus.from_text(NEW_TEXT)


def build_initial_model(corpus, source, **settings):
    return Training(
        corpus, TrainConfig(**settings), start=PretrainedSource.from_source(source)
    ).get_model()


def test_same_corpus_resumes_from_identical_weights(world, model):
    initial = build_initial_model(world, model)
    for name, weights in model.network.state_dict().items():
        assert torch.equal(initial.network.state_dict()[name], weights)
    original = model.vectors.matrix.copy()
    fine_tuned = train(world, TrainConfig(epochs=2, threads=1), start=model)
    assert fine_tuned.history.epoch_losses[0] < model.history.epoch_losses[0] - 0.5
    assert (fine_tuned.config.architecture, fine_tuned.config.output_layer) == (
        "cbow",
        "hierarchical",
    )
    assert np.array_equal(model.vectors.matrix, original)
    assert not np.array_equal(fine_tuned.vectors.matrix, original)


def test_new_huffman_tree_resets_output_rows(new_text, model):
    initial = build_initial_model(new_text, model)
    assert initial.tree.leaf_count == len(new_text.vocabulary)
    assert not initial.network.output_vectors.any()
    np.testing.assert_array_equal(initial.vectors["king"], model.vectors["king"])


def test_output_rows_are_matched_by_word(new_text, world):
    source = train(world, TrainConfig(epochs=1, subwords="3-4", dim=7))
    initial = build_initial_model(new_text, source)
    new_row, source_row = (m.vocabulary.words.index("king") for m in (initial, source))
    assert torch.equal(
        initial.network.output_vectors[new_row], source.network.output_vectors[source_row]
    )
    np.testing.assert_allclose(initial.vectors["king"], source.vectors["king"], atol=1e-5)
    assert not build_initial_model(new_text, source, window=2).network.output_vectors.any()


def test_saved_model_contains_new_and_inherited_words(run, model, world):
    model.save("old.w2v")
    lines = (re.sub(r"\bking\b", "tsar", line) for line in get_sentences(world)[:1_500])
    Path("new.txt").write_text(". ".join(line for line in lines if "paris" not in line))
    original = Path("old.w2v").read_bytes()
    assert run("train", "new.txt", "--from", "old.w2v", "--out", "new.w2v")[0] == 0
    assert Path("old.w2v").read_bytes() == original
    for vectors in (Vectors.load("new.w2v"), Model.load("new.w2v").vectors):
        assert sorted(vectors) == sorted({*model.vectors, "tsar"})
        np.testing.assert_array_equal(vectors["paris"], model.vectors["paris"])
        assert vectors.get_reliability_warnings(["paris", "king"]) == []
    assert "king" in run("similar", "new.w2v", "tsar", "--top=3")[1]
    assert "also the input" in run("train", "new.txt", "--from=old.w2v", "--out=old.w2v")[2]


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_imported_vectors_keep_analogies_at_any_scale_and_case(new_text, model, scale):
    imported = Vectors([word.title() for word in model.vectors], scale * model.vectors.matrix)
    fine_tuned = train(new_text, TrainConfig(threads=1), start=imported).vectors
    assert ("King" in fine_tuned.words, "Paris" in fine_tuned.words) == (False, True)
    assert fine_tuned.most_similar("king - man + woman")[0][0] == "Queen"


def test_incompatible_source_raises_error(new_text, model):
    with pytest.raises(ExplorerError, match="50 dimensions, not 8"):
        train(new_text, TrainConfig(dim=8), start=model)
    with pytest.raises(ExplorerError, match="PPMI-SVD cannot"):
        train(new_text, TrainConfig(architecture="counts"), start=model)
    with pytest.raises(ExplorerError, match="same language"):
        train(Corpus.from_text("我爱北京"), start=model)


def test_fine_tuned_run_is_not_reused_for_fresh_trial(user, world, model):
    trial = Trial(world, replace(model.config, epochs=1), {})
    user.trainer.start_trials(
        [trial._replace(pretrained_source=PretrainedSource.from_source(model))]
    )
    user.trainer.job.wait()
    assert user.trainer.job.run.name.startswith("fine-tuned from an earlier model")
    assert user.results.find_saved_runs([trial]) == [None]


def test_aliases_and_stop_words_are_not_inherited(model):
    corpus = Corpus.from_text(NEW_TEXT, words=["woman = queen"], stop_words=["paris"])
    initial = build_initial_model(corpus, model).vectors
    assert {"queen", "paris", "rome"} & {*initial.words} == {"rome"}
