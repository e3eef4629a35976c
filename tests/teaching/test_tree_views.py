import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.teaching.huffman_lesson import compute_output_costs, trace_tree_construction
from w2v_core.teaching.tree_view import TreeView
from w2v_core.word2vec.huffman import build_tree


def build_vocabulary(counts):
    return Vocabulary([f"w{row}" for row in range(len(counts))], np.array(counts), len(counts), 1)


def test_large_tree_view_is_bounded_and_covers_all_words():
    counts = 10_000_000 // np.arange(1, 100_001)
    tree = build_tree(counts)
    view = TreeView(tree, build_vocabulary(counts))
    leaves = [
        b
        for b in view.build_weighted_blocks(tree.root, view.get_word_path(99_999))
        if b.split is None
    ]
    assert len(leaves) < 800
    assert sum(block.size for block in leaves) == 100_000
    assert next(block.code for block in leaves if block.node == 99_999) == tree.get_code(99_999)


@given(st.lists(st.integers(1, 50), min_size=2, max_size=12), st.data())
def test_blocks_tile_unit_interval_in_both_layouts(counts, data):
    counts = sorted(counts, reverse=True)
    view = TreeView(build_tree(np.array(counts)), build_vocabulary(counts))
    inner = range(len(counts), view.tree.root + 1)
    root = data.draw(st.sampled_from(inner))
    for blocks, height in (
        (view.build_weighted_blocks(root, inner), lambda block: block.weight),
        (view.build_uniform_blocks(inner), lambda block: block.size),
    ):
        leaves = [block for block in blocks if block.split is None]
        assert [0, *(b.bottom for b in leaves)] == pytest.approx([*(b.top for b in leaves), 1])
        assert [block.code for block in leaves] == [
            view.tree.get_code(block.node) for block in leaves
        ]
        for block in blocks:
            assert block.bottom - block.top == pytest.approx(height(block) / height(blocks[0]))


def test_node_probability_sums_leaf_probabilities():
    view = TreeView(build_tree(np.array([4, 2, 1, 1])), build_vocabulary([4, 2, 1, 1]))
    assert view.compute_node_probabilities([0.1, 0.2, 0.3, 0.4])[4:] == pytest.approx([0.7, 0.9, 1])


@given(st.lists(st.integers(1, 50), min_size=2, max_size=12))
def test_construction_merges_two_lowest_weight_trees(counts):
    nodes = trace_tree_construction(build_vocabulary(sorted(counts, reverse=True)), len(counts))
    forest = set(range(len(counts)))
    for index, node in enumerate(nodes[len(counts) :], len(counts)):
        assert node.weight == sum(sorted(nodes[tree].weight for tree in forest)[:2])
        assert [nodes[child].code for child in node.children] == [node.code + b for b in "01"]
        forest = forest - set(node.children) | {index}
    assert forest == {len(nodes) - 1}


def test_code_length_equals_entropy_for_dyadic_distribution():
    vocabulary = build_vocabulary([4, 2, 1, 1])
    output_counts = compute_output_costs(build_tree(vocabulary.counts), vocabulary)
    assert list(output_counts) == pytest.approx([1.75, 1.75, 2, 4])
