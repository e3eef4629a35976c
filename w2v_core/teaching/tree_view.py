"""Icicle plots of a Huffman tree of any size, with small subtrees collapsed."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.word2vec.huffman import HuffmanTree

_TOP_WORD_COUNT = 3
_MIN_EXPANDED_FRACTION = 1 / 400  # of the plot's height


class TreeBlock(NamedTuple):
    """A node of an icicle plot, which has the root on the left and children to the right."""

    node: int
    code: str
    top: float  # from 0 to 1
    bottom: float
    split: float | None  # the boundary between its children, if they are shown
    words: list[str]  # the most frequent words in the subtree
    size: int  # the subtree's number of words
    weight: int  # the sum of their counts


class TreeView:
    """A Huffman tree with precomputed subtree statistics, for fast display of any part."""

    def __init__(self, tree: HuffmanTree, vocabulary: Vocabulary) -> None:
        self.tree = tree
        self._words = vocabulary.words
        self._children: list[list[int]] = tree.children.tolist()
        self._weights: list[int] = vocabulary.counts.tolist()
        self._sizes = [1] * tree.leaf_count
        self._top_words = [[word] for word in range(tree.leaf_count)]
        for zero, one in self._children:
            self._weights.append(self._weights[zero] + self._weights[one])
            self._sizes.append(self._sizes[zero] + self._sizes[one])
            both = self._top_words[zero] + self._top_words[one]
            self._top_words.append(sorted(both)[:_TOP_WORD_COUNT])

    def summarize_subtree(self, node: int) -> tuple[list[str], int]:
        """Return the most frequent words under `node`, and its number of leaves."""
        return [self._words[row] for row in self._top_words[node]], self._sizes[node]

    def get_word_path(self, word: int) -> list[int]:
        """Return the nodes from the root to the leaf `word`, inclusive."""
        nodes, _, lengths = self.tree.paths
        return [*(nodes[word, : lengths[word]] + self.tree.leaf_count).tolist(), word]

    def compute_node_probabilities(self, word_probabilities: Sequence[float]) -> list[float]:
        """Return each node's probability, the sum of `word_probabilities` over its leaves."""
        probabilities = list(word_probabilities)
        for zero, one in self._children:
            probabilities.append(probabilities[zero] + probabilities[one])
        return probabilities

    def build_weighted_blocks(self, root: int, forced_nodes: Iterable[int] = ()) -> list[TreeBlock]:
        """Lay out the subtree of `root` by word count, expanding large nodes and `forced_nodes`."""
        min_weight, expanded = self._weights[root] * _MIN_EXPANDED_FRACTION, {root, *forced_nodes}
        return self._build_blocks(
            root, lambda node: node in expanded or self._weights[node] >= min_weight, self._weights
        )

    def build_uniform_blocks(self, expanded: Container[int]) -> list[TreeBlock]:
        """Lay out the tree with equal heights for leaves and for nodes not in `expanded`."""
        lines: dict[int, int] = {}

        def count_lines(node: int) -> int:
            is_expanded = node in expanded and node >= self.tree.leaf_count
            lines[node] = sum(map(count_lines, self._get_children(node))) if is_expanded else 1
            return lines[node]

        count_lines(self.tree.root)
        return self._build_blocks(self.tree.root, expanded.__contains__, lines)

    def get_node_path(self, node: int) -> list[int]:
        """Return the nodes from the root to `node`, inclusive."""
        path = self.get_word_path(self._top_words[node][0])
        return path[: path.index(node) + 1]

    def get_code(self, node: int) -> str:
        return self.tree.get_code(self._top_words[node][0])[: len(self.get_node_path(node)) - 1]

    def _get_children(self, node: int) -> list[int]:
        return self._children[node - self.tree.leaf_count]

    def _build_blocks(
        self,
        root: int,
        is_expanded: Callable[[int], bool],
        heights: Sequence[int] | Mapping[int, int],
    ) -> list[TreeBlock]:
        def visit_node(node: int, code: str, top: float) -> Iterator[TreeBlock]:
            bottom, split = top + heights[node] / heights[root], None
            if node >= self.tree.leaf_count and is_expanded(node):
                zero, one = self._get_children(node)
                split = top + heights[zero] / heights[root]
            yield TreeBlock(
                node, code, top, bottom, split, *self.summarize_subtree(node), self._weights[node]
            )
            if split is not None:
                yield from visit_node(zero, code + "0", top)
                yield from visit_node(one, code + "1", split)

        return list(visit_node(root, self.get_code(root), 0))
