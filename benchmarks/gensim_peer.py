"""The gensim baseline of every benchmark. Call these through `measuring.run_with_gensim`.

They run on Python 3.13, in an environment that has neither torch nor this project.
"""

import time
from pathlib import Path
from typing import Any

from measuring import Measurement, get_peak_megabytes, measure_call

from tests.gensim_reference import build_keyed_vectors


def train_corpus_file(path: Path, settings: dict[str, Any]) -> tuple[float, float, list[str], Any]:
    """Return the seconds of the epochs alone, the peak MB, the words and their vectors."""
    from gensim.models import Word2Vec

    model = Word2Vec(**settings)
    model.build_vocab(corpus_file=str(path))
    start = time.perf_counter()
    model.train(corpus_file=str(path), total_words=model.corpus_total_words, epochs=model.epochs)
    return (
        time.perf_counter() - start,
        get_peak_megabytes(),
        model.wv.index_to_key,
        model.wv.vectors,
    )


def train_sentences(
    class_name: str, sentences: list[list[str]], words: list[str], settings: dict[str, Any]
) -> tuple[Any, float]:
    """Return the vectors of `words`, and the CPU seconds of training."""
    from gensim import models

    start = time.process_time()
    model = getattr(models, class_name)(sentences, **settings)
    return model.wv[words], time.process_time() - start


def train_raw_text(path: Path) -> tuple[list[str], Any]:
    """Tokenise `path`, train and run one query, as a script with gensim's defaults would."""
    from gensim.models import Word2Vec
    from gensim.utils import simple_preprocess

    tokens_path = path.with_suffix(".tokens")
    with path.open(encoding="utf-8-sig") as text, tokens_path.open("w") as output:
        output.writelines(" ".join(simple_preprocess(line)) + "\n" for line in text)
    vectors = Word2Vec(corpus_file=str(tokens_path), workers=2).wv
    vectors.most_similar(vectors.index_to_key[100])
    return vectors.index_to_key, vectors.vectors


def evaluate_quality(words: list[str], matrix: Any) -> tuple[float, ...]:
    """Return Google analogy accuracy (top 30,000 words) and Spearman's rho on two pair sets.

    The sets are WordSim-353 and SimLex-999.
    """
    from gensim.test.utils import datapath

    vectors = build_keyed_vectors(words, matrix)
    analogies = vectors.evaluate_word_analogies(datapath("questions-words.txt"), 30_000)[0]
    pair_sets = map(datapath, ("wordsim353.tsv", "simlex999.txt"))
    return analogies, *(float(vectors.evaluate_word_pairs(path)[1][0]) for path in pair_sets)


def scan_text(path: Path) -> Measurement:
    from gensim.models import Word2Vec

    return measure_call(lambda: Word2Vec().scan_vocab(corpus_file=str(path))[0])


def load_vectors(path: Path) -> Measurement:
    from gensim.models import KeyedVectors

    return measure_call(lambda: len(KeyedVectors.load_word2vec_format(path, binary=True)))


def measure_queries(words: list[str], matrix: Any, query_count: int) -> list[Measurement]:
    """Time `most_similar` for the first `query_count` words, then the Google analogies."""
    from gensim.test.utils import datapath

    vectors, path = build_keyed_vectors(words, matrix), datapath("questions-words.txt")
    queries = [measure_call(vectors.most_similar, word) for word in words[:query_count]]
    return [*queries, measure_call(lambda: vectors.evaluate_word_analogies(path)[0])]
