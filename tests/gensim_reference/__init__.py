"""Reference results from gensim. `make record-gensim` runs these functions.

Arguments must be identical on every machine, so vectors are seeded and never trained. A result that
would repeat an evaluation set or a long text is returned as a digest.
"""

import tempfile
from pathlib import Path

from tests.gensim_reference.recording import compute_digest, replay_recording


def build_keyed_vectors(words, matrix):
    from gensim.models import KeyedVectors

    vectors = KeyedVectors(matrix.shape[1])
    vectors.add_vectors(words, matrix)
    return vectors


@replay_recording
def compute_total_code_length(frequencies):
    from gensim.models import Word2Vec

    model = Word2Vec(hs=1, negative=0, min_count=1)
    model.build_vocab_from_freq(frequencies)
    return sum(n * len(model.wv.get_vecattr(word, "code")) for word, n in frequencies.items())


@replay_recording
def build_vocabulary(sentences, min_count, sample):
    """Return each word's count and the probability that subsampling keeps it."""
    from gensim.models import Word2Vec

    model = Word2Vec(min_count=min_count, sample=sample)
    model.build_vocab(sentences)
    get_attribute = model.wv.get_vecattr
    return {
        word: (int(get_attribute(word, "count")), int(get_attribute(word, "sample_int")) / 2**32)
        for word in model.wv.index_to_key
    }


def compute_word2phrase_score(
    worda_count, wordb_count, bigram_count, len_vocab, min_count, corpus_word_count
):
    return (bigram_count - min_count) / worda_count / wordb_count * corpus_word_count


@replay_recording
def join_phrases(sentences, min_count, threshold):
    from gensim.models.phrases import Phrases

    phrases = Phrases(sentences, min_count, threshold, scoring=compute_word2phrase_score)
    return compute_digest([" ".join(phrases[sentence]) for sentence in sentences])


@replay_recording
def compute_ngrams(words, min_length, max_length):
    from gensim.models import fasttext_inner

    return [fasttext_inner.compute_ngrams(word, min_length, max_length) for word in words]


@replay_recording
def rank_analogy_answers(words, matrix, positive, negative):
    """Return the answers by 3CosAdd and by 3CosMul."""
    vectors = build_keyed_vectors(words, matrix)
    return vectors.most_similar(positive, negative), vectors.most_similar_cosmul(positive, negative)


@replay_recording
def find_outliers(words, matrix, groups):
    return list(map(build_keyed_vectors(words, matrix).doesnt_match, groups))


@replay_recording
def save_vectors(words, matrix, options):
    """Return the bytes of `save_word2vec_format(**options)`, in hexadecimal."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "vectors")
        build_keyed_vectors(words, matrix).save_word2vec_format(path, **options)
        return path.read_bytes().hex()


@replay_recording
def load_and_query(data, binary):
    """Load the file with the bytes `data`, and return a digest of its content and some answers."""
    from gensim.models import KeyedVectors

    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "vectors")).write_bytes(data)
        vectors = KeyedVectors.load_word2vec_format(path, binary=binary)
    return {
        "digest": compute_digest([vectors.index_to_key, vectors.vectors]),
        "similarity of king and paris": float(vectors.similarity("king", "paris")),
        "king": vectors.most_similar("king"),
        "king - man + woman": vectors.most_similar(["king", "woman"], ["man"]),
    }


@replay_recording
def evaluate_analogies(words, matrix, restrict_vocab):
    from gensim.test.utils import datapath

    score, sections = build_keyed_vectors(words, matrix).evaluate_word_analogies(
        datapath("questions-words.txt"), restrict_vocab
    )
    return {
        "score": score,
        "correct_count": len(sections[-1]["correct"]),
        "covered_counts": [len(s["correct"]) + len(s["incorrect"]) for s in sections],
        "incorrect_digest": compute_digest(sections[-1]["incorrect"]),
    }


@replay_recording
def evaluate_pairs(words, matrix, file_name):
    """Return Pearson's and Spearman's correlations, and the percentage of unknown pairs."""
    from gensim.test.utils import datapath

    vectors = build_keyed_vectors(words, matrix)
    pearson, spearman, unknown = vectors.evaluate_word_pairs(datapath(file_name))
    return float(pearson[0]), float(spearman[0]), unknown
