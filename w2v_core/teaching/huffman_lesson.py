"""The construction of a Huffman tree, and statistics of its code lengths."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.word2vec.huffman import HuffmanTree, build_tree

_MAX_POINTS = 600


class ConstructionNode(NamedTuple):
    """A node with plot coordinates. Leaves are at height 0, ordered so that no edges cross."""

    name: str
    weight: int
    x: float
    height: int
    children: tuple[int, ...]
    code: str


class CodePoint(NamedTuple):
    word: str
    seen: int
    length: int
    ideal: float  # -log2 of the word's relative frequency


class OutputCosts(NamedTuple):
    """The mean number of outputs computed per prediction, for each scheme."""

    entropy: float  # the lower bound
    huffman: float
    balanced: float
    softmax: int


def trace_tree_construction(vocabulary: Vocabulary, count: int) -> list[ConstructionNode]:
    """Return the tree of the `count` most frequent words: leaves, and then a node per merge."""
    counts = vocabulary.counts[:count]
    tree = build_tree(counts)
    codes = [tree.get_code(word) for word in range(tree.leaf_count)]
    order = sorted(codes)
    nodes = [
        ConstructionNode(word, int(word_count), order.index(code), 0, (), code)
        for word, word_count, code in zip(vocabulary.words, counts, codes, strict=False)
    ]
    for children in tree.children.tolist():
        zero, one = (nodes[child] for child in children)
        name, weight = f"{zero.name} + {one.name}", zero.weight + one.weight
        x, height = (zero.x + one.x) / 2, 1 + max(zero.height, one.height)
        nodes.append(ConstructionNode(name, weight, x, height, tuple(children), zero.code[:-1]))
    return nodes


def compute_code_points(
    tree: HuffmanTree, vocabulary: Vocabulary, rows: Iterable[int] | None = None
) -> list[CodePoint]:
    """Return the code lengths of `rows` or, by default, of log-spaced frequency ranks."""
    if rows is None:
        rows = np.unique(np.geomspace(1, len(vocabulary), _MAX_POINTS).round().astype(int)) - 1
    counts, lengths, total = vocabulary.counts, tree.paths.lengths, int(vocabulary.counts.sum())
    return [
        CodePoint(
            vocabulary.words[row],
            int(counts[row]),
            int(lengths[row]),
            math.log2(total / counts[row]),
        )
        for row in rows
    ]


def compute_mean_code_length(tree: HuffmanTree, vocabulary: Vocabulary) -> float:
    """Return the mean code length, weighted by word count."""
    return float(tree.paths.lengths @ vocabulary.counts / vocabulary.counts.sum())


def compute_output_costs(tree: HuffmanTree, vocabulary: Vocabulary) -> OutputCosts:
    probabilities = vocabulary.counts / vocabulary.counts.sum()
    return OutputCosts(
        entropy=float(-probabilities @ np.log2(probabilities)),
        huffman=compute_mean_code_length(tree, vocabulary),
        balanced=math.log2(len(vocabulary)),
        softmax=len(vocabulary),
    )
