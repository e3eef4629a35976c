"""Example queries for samples and uploads, checked against trained models."""

import pytest

from w2v_core import TrainConfig, Vectors, train
from w2v_core.corpus.corpus import load_sample_corpus
from w2v_core.corpus.samples.built_in import BUILT_IN_SAMPLES
from w2v_core.embeddings import queries
from w2v_core.embeddings.examples import build_examples
from w2v_core.teaching.gaps import parse_gapped_sentence
from w2v_core.teaching.prediction import predict_top_words


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, marks=pytest.mark.exhaustive if "sotu-" in n else ())
        for n in BUILT_IN_SAMPLES
    ],
)
def test_sample_examples_hold_with_default_config(name):
    corpus = load_sample_corpus(name)
    model = train(corpus, TrainConfig(threads=1, device="cpu"))
    vectors, examples = model.vectors, build_examples(model.vectors, corpus.name)
    assert examples == BUILT_IN_SAMPLES[name].examples
    for query, answer in examples.analogies.items():
        assert vectors.most_similar(query)[0][0] == answer
    group = queries.resolve_word_list(vectors, examples.group).rows
    assert queries.rank_by_centroid_similarity(vectors, group)[0][0] == examples.group[-1]
    assert examples.pair[1] in dict(vectors.most_similar(examples.pair[0]))
    assert (
        predict_top_words(model, parse_gapped_sentence(model, examples.sentence).context)[0][0]
        == examples.masked_word
    )


def test_upload_examples_use_frequent_content_words():
    words = ["the", "of", "which", "whale", "1851", "their", "captain", "harpoon", "ocean"]
    vectors = Vectors(words, [[1, row] for row in range(len(words))])
    assert build_examples(vectors, "moby.txt").words == ("whale", "captain", "harpoon", "ocean")


def test_examples_include_only_solved_analogies(world, model):
    assert "king - man + woman" in build_examples(model.vectors, "upload.txt").analogies
    noise = Vectors(model.vectors.words, model.matrix[::-1])
    assert build_examples(noise, world.name).analogies == {}
