"""The settings that a tab requests, their presets, and the sample of a large text."""

import random
from collections import Counter

import pytest

from tests.helpers import start_training
from w2v_core import ExplorerError, TrainConfig, train
from w2v_core.analysis.evaluation import evaluate_vectors
from w2v_core.corpus.sampling import sample_corpus
from w2v_core.embeddings.formats.evaluation_sets import load_named_set
from w2v_core.training.defaults import apply_defaults
from w2v_core.workspace.experiments import PRESETS, get_base_config, get_preview_corpus, preview
from w2v_core.workspace.experiments.naming import format_run_name
from w2v_core.workspace.runs import compute_digest
from w2v_core.workspace.sessions import TrainingRequest

EDITS = {
    "architecture": ["cbow", "skipgram"],
    "output_layer": ["negative", "hierarchical", "softmax", "nce"],
    "init": ["word2vec", "counts"],
    "word_order": [False, True],
    "subwords": ["none", "3-5"],
    "optimizer": ["sgd", "adam"],
    "window": [1, 2, 20],
    "dim": [2, 300],
    "negatives": [1, 30],
    "subsample": [0.0, 1e-5],
    "lr": [0.001, 0.05],
    "epochs": [1, 100],
}


def resolve_request(request, corpus):
    return vars(request.build_trial(corpus).resolve_config())


def train_due_run(request, user, corpus, kind="temporary"):
    request.due_training = kind
    request.start_due_training(user, corpus)
    request.job.wait()
    return request.job.run


@pytest.mark.parametrize("corpus_name", ["world", "addresses"])
def test_default_is_plain_word2vec_and_api_default_is_not(request, corpus_name):
    corpus = request.getfixturevalue(corpus_name)
    config = apply_defaults(corpus, TrainingRequest().get_config(corpus))
    assert (config.init, config.word_order, config.subwords) == ("word2vec", False, "none")
    assert format_run_name(corpus, config, {}) == "Skip-gram, negative sampling"
    assert apply_defaults(corpus, TrainConfig()).init == "counts"


def test_default_solves_analogies_of_small_world(world):
    config = TrainConfig(**vars(get_base_config(world)) | {"threads": 1})
    assert evaluate_vectors(train(world, config).vectors, load_named_set("world")).total.score > 0.8


@pytest.mark.parametrize("preset", PRESETS)
def test_edit_changes_only_its_own_setting(world, preset):
    rng, request = random.Random(0), TrainingRequest()
    request.apply_preset(world, preset)
    assert request.find_preset(world) == preset
    for _ in range(60):
        before, name = resolve_request(request, world), rng.choice([*EDITS])
        request.set_value(world, name, value := rng.choice(EDITS[name]))
        assert resolve_request(request, world) == before | {name: value}


def test_chosen_run_gives_request_that_matches_it(world):
    rng = random.Random(0)
    values = EDITS | {"aim": ["kind", "topic", "classic"], "architecture": ["cbow", "counts"]}
    for _ in range(200):
        settings = {name: rng.choice(values[name]) for name in rng.sample([*values], 3)}
        config, request = apply_defaults(world, TrainConfig(**settings)), TrainingRequest()
        request.choose_config(config, compute_digest(world))
        assert request.list_differences(world, config) == []


def test_invalid_value_changes_nothing(world):
    (request := TrainingRequest()).set_value(world, "window", 7)
    with pytest.raises(ExplorerError, match="from 1 to 50"):
        request.set_value(world, "window", 51)
    assert request.overrides == {"window": 7}


def test_name_has_every_extension(world):
    config = apply_defaults(world, TrainConfig(aim="kind", subwords="auto", holdout=0.04))
    assert format_run_name(world, config, {}) == (
        "position-aware context, subwords 3-5, PPMI-SVD initialisation, dim 100, window 3, "
        "lr 0.025, epochs 18, Skip-gram, negative sampling"
    )


def test_saved_run_is_restored_without_training(user, world):
    (request := TrainingRequest()).set_overrides({"epochs": 1})
    run = train_due_run(request, user, world)
    request.due_training = "temporary"
    request.start_due_training(user, world)
    assert (request.restored_run, request.job, user.workspace.list_runs()) == (run, None, [run])


def test_edit_stays_due_until_other_job_ends(user, world):
    other_job, request = start_training(user, world), TrainingRequest()
    request.set_overrides({"epochs": 1})
    request.due_training = "temporary"
    request.start_due_training(user, world)
    assert (request.job, request.due_training) == (None, "temporary")
    other_job.stop()
    other_job.wait()
    request.start_due_training(user, world)
    assert (request.job.config.epochs, request.due_training) == (1, None)


def test_sample_has_its_own_counts_and_consecutive_text(addresses):
    sample = sample_corpus(addresses, 0.1)
    words = [sample.vocabulary.all_words[word_id] for word_id in sample.ids]
    assert sample.tokens == pytest.approx(0.1 * addresses.tokens, rel=0.03)
    counts = dict(zip(sample.vocabulary.all_words, sample.vocabulary.all_counts, strict=True))
    assert counts == Counter(words)
    assert sample.vocabulary.counts.min() == 5
    whole_text = " ".join(addresses.vocabulary.all_words[word_id] for word_id in addresses.ids)
    assert " ".join(words[2_000:4_000]) in whole_text
    assert sample.name == f"10% random sample of {addresses.name}"


def test_large_text_is_sampled_until_whole_text_is_requested(user, world, monkeypatch):
    monkeypatch.setattr(preview, "_samples", {})
    monkeypatch.setattr(preview, "estimate_training_seconds", lambda *_: 15)
    (request := TrainingRequest()).set_overrides({"epochs": 1})
    sampled_run = train_due_run(request, user, world)
    assert sampled_run.corpus == compute_digest(get_preview_corpus(world)) != compute_digest(world)
    assert sampled_run.source.startswith("10% random sample")
    whole_run = train_due_run(request, user, world, "whole")
    assert (whole_run.corpus, whole_run.name) == (compute_digest(world), sampled_run.name)
    assert not user.workspace.is_temporary(whole_run)
