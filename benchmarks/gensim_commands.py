"""The gensim scripts of latency.py, with every setting at its default but two threads.

Each is a whole process in gensim's environment, so it imports nothing of this project.
"""

import sys
from pathlib import Path

from gensim.models import KeyedVectors, Word2Vec
from gensim.utils import simple_preprocess


def read_sentences() -> list[list[str]]:
    with Path("text.txt").open(encoding="utf-8-sig", errors="replace") as text:
        return [simple_preprocess(line) for line in text]


def load_vectors() -> KeyedVectors:
    return KeyedVectors.load("gensim.kv")


def evaluate_analogies() -> None:
    from gensim.test.utils import datapath

    load_vectors().evaluate_word_analogies(datapath("questions-words.txt"))


COMMANDS = {
    "vocab": lambda: Word2Vec().scan_vocab(read_sentences()),
    "train": lambda: Word2Vec(read_sentences(), workers=2).wv.save("gensim.kv"),
    "similar": lambda: load_vectors().most_similar("water"),
    "evaluate": evaluate_analogies,
    "export": lambda: load_vectors().save_word2vec_format("gensim.txt"),
    "import": lambda: KeyedVectors.load_word2vec_format("gensim.txt").most_similar("water"),
}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]]()
