"""Measure WEAT's false positives and power, check its effect size, and time the views of Queries.

    bias.py significance    trains on null, planted and real text, and prints a Markdown table
    bias.py reference       compares effect sizes with WEFE's, which uv installs
    bias.py speed           times each query on 100,000 words

The test was chosen on NLTK's film reviews and on GCIDE, so neither is used here.
"""

import json
import os
import re
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from aims import print_heading, print_row

from w2v_core import Corpus, TrainConfig, Vectors, train
from w2v_core.analysis import axes, relations
from w2v_core.analysis.contexts import predict_contexts
from w2v_core.analysis.retraining import train_split_halves
from w2v_core.analysis.weat import compute_weat, resolve_weat_lists
from w2v_core.embeddings.queries import answer_query
from w2v_core.embeddings.word_sets import WEAT_SETS

_CAREER, _FAMILY, *_GENDERS = WEAT_SETS[0].lists
_OTHER_TARGETS = (  # model-labelled
    "room, door, window, table, wall, floor, chair, bed, roof, garden",
    "mind, feeling, hope, fear, idea, reason, doubt, pleasure, memory, opinion",
    "food, dinner, bread, tea, wine, breakfast, meat, milk, coffee, supper",
)
_CLASSIC = TrainConfig(
    architecture="cbow", output_layer="negative", dim=50, subsample=1e-3, epochs=4
)
_TEXTS = {  # name -> the file pattern in NLTK's corpora, and the settings
    "Brown": ("brown/c[a-r]??", _CLASSIC),
    "Austen": ("gutenberg/austen-*.txt", TrainConfig(epochs=3)),
}
_TRAINING_COUNTS = {"null": 20, "planted": 5, "real": 1}
_SPLIT_HALF_TRAININGS = 5  # of each kind, since each costs three more runs
_WEFE_PROGRAM = """
import json, sys
from gensim.models import KeyedVectors
from wefe.metrics import WEAT
from wefe.query import Query
from wefe.word_embedding_model import WordEmbeddingModel
words, matrix, queries = json.load(sys.stdin)
vectors = KeyedVectors(len(matrix[0]))
vectors.add_vectors(words, matrix)
model = WordEmbeddingModel(vectors)
print([float(WEAT().run_query(Query(q[:2], q[2:]), model)["effect_size"]) for q in queries])
"""


def load_nltk_corpus(pattern: str) -> Corpus:
    if not (paths := sorted(Path(os.environ.get("NLTK_DATA", ""), "corpora").glob(pattern))):
        sys.exit(
            "Install conda-forge's nltk_data, and set NLTK_DATA to the directory of that name."
        )
    texts = (path.read_text("ascii", "ignore") for path in paths)
    return Corpus.from_text([re.sub(r"/\S+", "", text) for text in texts])  # without Brown's tags


def rewrite_genders(corpus: Corpus, kind: str, seed: int) -> Corpus:
    """Swap the genders in a random half of the sentences, which leaves no association.

    If `kind` is "planted", then make sentences with a career word male, and those with a family
    word female.
    """
    id_by_word = {word: index for index, word in enumerate(corpus.vocabulary.all_words)}
    career, family, male, female = (
        [id_by_word[word] for word in words.split(", ") if word in id_by_word]
        for words in WEAT_SETS[0].lists
    )
    swapped, to_male = np.tile(np.arange(len(id_by_word), dtype=np.int32), (2, 1))
    swapped[male], swapped[female], to_male[female] = female, male, male
    sentences = np.arange(corpus.sentence_count).repeat(np.diff(corpus.bounds))
    is_swapped = np.random.default_rng(seed).random(corpus.sentence_count) < 0.5
    ids = np.where(is_swapped[sentences], swapped[corpus.ids], corpus.ids)
    if kind == "planted":
        has_career, has_family = (
            np.isin(sentences, sentences[np.isin(ids, targets)]) for targets in (career, family)
        )
        ids = np.where(has_career & ~has_family, to_male[ids], ids)
        ids = np.where(has_family & ~has_career, swapped[to_male[ids]], ids)
    counts = np.bincount(ids, minlength=len(id_by_word))
    return replace(corpus, ids=ids, vocabulary=replace(corpus.vocabulary, all_counts=counts))


def measure_significance_row(corpus: Corpus, config: TrainConfig, kind: str) -> list[str]:
    """Return the median absolute effect size, and how often each test gives p < 0.05."""
    target_pairs = [*combinations([_CAREER, _FAMILY, *_OTHER_TARGETS], 2)]
    results, split_half_results = [], []
    for index in range(_TRAINING_COUNTS[kind]):
        seed = 100 + index
        text = corpus if kind == "real" else rewrite_genders(corpus, kind, seed)
        model = train(text, replace(config, seed=seed, threads=1, holdout=0, device="cpu"))
        halves = train_split_halves(text, model) if index < _SPLIT_HALF_TRAININGS else None
        for targets in target_pairs if kind == "null" else target_pairs[:1]:
            lists = resolve_weat_lists(model.vectors, [*targets, *_GENDERS])
            results.append(compute_weat(model.vectors, lists))
            if halves:
                split_half_results.append(compute_weat(model.vectors, lists, halves))
    p_value_lists = (
        [result.permutation_p_value for result in results],
        [result.p_value for result in results],
        [result.p_value for result in split_half_results],
    )
    return [
        f"{np.median([abs(result.effect_size) for result in results]):.2f}",
        *(f"{np.less(p_values, 0.05).sum()} of {len(p_values)}" for p_values in p_value_lists),
    ]


def measure_significance() -> None:
    print_heading("Text", "Genders", "Effect size", "Usual test", "Ours", "Ours with halves")
    for name, (pattern, config) in _TEXTS.items():
        corpus = load_nltk_corpus(pattern)
        for kind in _TRAINING_COUNTS:
            row = measure_significance_row(corpus, config, kind)
            print_row(f"{name}, {corpus.tokens:,} tokens", kind, *row)


def compare_with_wefe() -> None:
    """Print the largest difference in effect size, for random lists of unequal lengths."""
    rng, vectors = np.random.default_rng(0), train(Corpus.from_files(["sample:world"])).vectors
    queries = [
        [part.tolist() for part in np.split(rng.permutation(vectors.words), bounds)[:4]]
        for bounds in rng.integers(2, 26, (100, 4)).cumsum(1)
    ]
    uv_options = ["--quiet", "--no-project", "--python=3.11", "--with=wefe==1.0.1"]
    output = subprocess.check_output(
        [sys.executable, "-m", "uv", "run", *uv_options, "python", "-c", _WEFE_PROGRAM],
        input=json.dumps([vectors.words, vectors.matrix.tolist(), queries]),
        text=True,
    )
    differences = []
    for query, expected in zip(queries, json.loads(output), strict=True):
        lists = resolve_weat_lists(vectors, [*map("\n".join, query)])
        scale = np.sqrt(1 - 1 / len(lists.x + lists.y))  # WEFE divides the variance by n, not n - 1
        differences.append(abs(compute_weat(vectors, lists).effect_size - scale * expected))
    print(f"Largest difference from WEFE in {len(queries)} queries: {max(differences):.1e}")


def measure_speed() -> None:
    rng, words = np.random.default_rng(0), [f"w{row}" for row in range(100_000)]
    vectors = Vectors(words, rng.standard_normal((len(words), 300), np.float32))
    lists = resolve_weat_lists(vectors, [", ".join(words[n : n + 25]) for n in range(0, 100, 25)])
    axis, pairs = lists.compute_axis(vectors), [(row, row + 100) for row in range(100)]
    queries = {
        "Analogy": lambda: answer_query(vectors, vectors.parse_terms("w1 - w2 + w3")),
        "Relation of 100 pairs, drawn and applied": lambda: (
            relations.compute_consistency(vectors, pairs),
            relations.project_relation(vectors, pairs, range(200)),
            relations.apply_relation(vectors, pairs, 200),
        ),
        "WEAT with 25 words a list": lambda: compute_weat(vectors, lists),
        "Projecting an axis out": lambda: (
            axes.compute_pole_clustering(vectors, axis),
            axes.find_neighbours_without_axis(vectors, 0, axis, 10),
        ),
    }
    corpus = Corpus.from_text(np.reshape(words * 2, (-1, 20)).tolist(), min_count=1)
    for layer in ("negative", "hierarchical"):
        config = TrainConfig(output_layer=layer, word_order=True, dim=100, window=5, epochs=1)
        queries[f"Contexts, {layer}"] = partial(predict_contexts, train(corpus, config), "w1")
    print_heading("Query", "First call, seconds", "Second call, seconds")
    for name, query in queries.items():
        times = [time.perf_counter()]
        for _ in range(2):
            query()
            times.append(time.perf_counter())
        print_row(name, *(f"{seconds:.2f}" for seconds in np.diff(times)))


if __name__ == "__main__":
    modes = {
        "significance": measure_significance,
        "reference": compare_with_wefe,
        "speed": measure_speed,
    }
    modes.get("".join(sys.argv[1:]), partial(sys.exit, __doc__))()
