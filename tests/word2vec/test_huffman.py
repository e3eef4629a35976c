import heapq

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests import gensim_reference
from w2v_core.word2vec.huffman import build_tree

descending_counts = st.lists(st.integers(1, 10**6), min_size=2, max_size=80).map(
    lambda counts: np.array(sorted(counts, reverse=True))
)


def test_tree_breaks_ties_like_original_c_implementation():
    # e + d has weight 2 and precedes c, giving 4. That node merges with b, and the result with a.
    tree = build_tree(np.array([4, 2, 2, 1, 1]))
    assert [tree.get_code(word) for word in range(5)] == ["0", "10", "111", "1101", "1100"]
    assert tree.paths.nodes[3].tolist() == [3, 2, 1, 0]


@given(descending_counts)
def test_code_is_complete_prefix_free_and_optimal(counts):
    tree = build_tree(counts)
    tree.check_structure(len(counts))
    codes = [tree.get_code(word) for word in range(len(counts))]
    assert sum(2.0 ** -len(code) for code in codes) == 1
    assert not any(b.startswith(a) for a in codes for b in codes if a != b)

    heap, min_length = (
        sorted(counts.tolist()),
        0,
    )  # the optimum is the sum of all the merged weights
    while len(heap) > 1:
        merged = heapq.heappop(heap) + heapq.heappop(heap)
        heapq.heappush(heap, merged)
        min_length += merged
    assert counts @ tree.paths.lengths == min_length


def test_total_code_length_matches_gensim(world):
    vocabulary = world.vocabulary
    frequencies = dict(zip(vocabulary.words, vocabulary.counts.tolist(), strict=True))
    expected = gensim_reference.compute_total_code_length(frequencies)
    assert vocabulary.counts @ build_tree(vocabulary.counts).paths.lengths == expected
