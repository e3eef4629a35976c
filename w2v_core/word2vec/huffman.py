"""The Huffman tree of a vocabulary: frequent words get short paths from the root.

Bits and ties follow the C tool, without its extra leaf for `</s>`.
"""

from collections import deque
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class HuffmanPaths(NamedTuple):
    """The path from the root to every word, padded on the right to the maximum depth."""

    nodes: NDArray[np.int32]  # [V, max depth] inner nodes, counted from 0: their output rows
    bits: NDArray[np.int8]  # [V, max depth] the branch taken at each node
    lengths: NDArray[np.int32]  # [V]

    @property
    def signs(self) -> NDArray[np.int8]:
        """[V, max depth] the label of each node: +1 for bit 0, -1 for bit 1, and 0 for padding."""
        is_on_path = np.arange(self.bits.shape[1]) < self.lengths[:, None]
        return ((1 - 2 * self.bits) * is_on_path).astype(np.int8)


@dataclass(frozen=True, eq=False)
class HuffmanTree:
    """Nodes 0 to V-1 are the words. Merge i makes node V+i, so the last merge is the root."""

    children: NDArray[np.int32]  # [V-1, 2]: merge i's bit-0 child (the lighter) and bit-1 child

    @property
    def leaf_count(self) -> int:
        return len(self.children) + 1

    @property
    def root(self) -> int:
        return 2 * self.leaf_count - 2

    def check_structure(self, word_count: int) -> None:
        """Raise ValueError unless this is a tree of `word_count` leaves. A file's may not be."""
        has_each_node_once = np.array_equal(
            np.sort(self.children, axis=None), np.arange(2 * word_count - 2)
        )
        if (
            not has_each_node_once
            or (self.children.max(1) >= word_count + np.arange(word_count - 1)).any()
        ):
            raise ValueError("not a tree")

    def get_code(self, word: int) -> str:
        """Return the bits on the path from the root to `word`, such as "0110"."""
        return "".join(map(str, self.paths.bits[word, : self.paths.lengths[word]]))

    @cached_property
    def paths(self) -> HuffmanPaths:
        """All the paths, computed together by ascending to the root one level at a time."""
        parent = np.zeros(self.root + 1, np.int32)
        bit = np.zeros(self.root + 1, np.int8)
        parent[self.children] = np.arange(self.leaf_count, self.root + 1)[:, None]
        bit[self.children[:, 1]] = 1

        levels = []
        lengths = np.zeros(self.leaf_count, np.int32)
        words = nodes = np.arange(self.leaf_count, dtype=np.int32)
        while len(words):
            levels.append((words, nodes))
            lengths[words] += 1
            is_below_root = parent[nodes] != self.root
            words, nodes = words[is_below_root], parent[nodes][is_below_root]

        shape = (self.leaf_count, len(levels))
        paths = HuffmanPaths(np.zeros(shape, np.int32), np.zeros(shape, np.int8), lengths)
        for height, (words, nodes) in enumerate(levels):
            depth = lengths[words] - 1 - height
            paths.nodes[words, depth] = parent[nodes] - self.leaf_count
            paths.bits[words, depth] = bit[nodes]
        return paths


def build_tree(counts: NDArray[np.int64]) -> HuffmanTree:
    """Merge the two lightest nodes until one is left. `counts` must be in descending order.

    Merged nodes are created in order of weight, so two queues replace a heap.
    """
    weights: list[int] = counts.tolist()
    words = deque(reversed(range(len(weights))))
    merged: deque[int] = deque()

    def pop_lightest() -> int:
        is_word_lighter = words and (not merged or weights[words[0]] < weights[merged[0]])
        return words.popleft() if is_word_lighter else merged.popleft()

    children = []
    while len(words) + len(merged) > 1:
        first, second = pop_lightest(), pop_lightest()
        children.append((first, second))
        merged.append(len(weights))
        weights.append(weights[first] + weights[second])
    return HuffmanTree(np.array(children, np.int32).reshape(-1, 2))
