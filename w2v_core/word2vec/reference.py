"""word2vec in plain NumPy, one prediction at a time. Read this file first.

It has the models of Mikolov et al. 2013 (arXiv 1301.3781 and 1310.4546), and nothing for speed:
CBOW and skip-gram, each with the full softmax or with one of its two cheaper approximations.

A word is a row index. The paper's input vector v_w is the row W[w], and its output vector v'_w is
W_prime[w]. There are V words and N dimensions; c, k, t and P_n are as in the paper.

The How it works page shows the lines under each comment that starts with [a mark].
"""

import heapq
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray as Array

HuffmanPath = tuple[list[int], list[int]]  # rows of W_prime, and the label y of each


def train(
    sentences: list[list[int]],
    is_cbow: bool,  # if False, skip-gram
    output_layer: str,  # "softmax", "hierarchical" or "negative"
    N: int = 32,
    c: int = 2,  # the window size
    k: int = 5,  # the number of negative samples
    t: float = 1e-3,  # the subsampling threshold
    learning_rate: float = 0.1,
    epochs: int = 5,
    noise_exponent: float = 0.75,  # 1 draws negative samples by frequency, and 0 uniformly
) -> Array:
    rng = np.random.default_rng(0)
    counts = np.bincount(np.concatenate(sentences))
    V, f = len(counts), counts / counts.sum()
    P_n = counts**noise_exponent / np.sum(counts**noise_exponent)
    paths = build_huffman_paths(counts)
    W, W_prime = rng.uniform(-1 / N, 1 / N, (V, N)), np.zeros((V, N))

    for index, sentence in enumerate(sentences * epochs):
        eta = learning_rate * (1 - index / (len(sentences) * epochs))
        subsampled = [
            w for w in sentence if rng.random() < np.sqrt(t / f[w])
        ]  # drops frequent words
        for inputs, target in generate_examples(subsampled, is_cbow, c, rng):
            if output_layer == "softmax":
                # [softmax] Every word is a candidate, and only the target has the label 1.
                rows, y = list(range(V)), [int(w == target) for w in range(V)]

            elif output_layer == "hierarchical":
                # [hierarchical] At each node on the path to the target, y is 1 if the bit is 0.
                rows, y = paths[target]

            else:
                # [negative] The label is 1 for the target, and 0 for k negative samples.
                negatives = [w for w in rng.choice(V, k, p=P_n) if w != target]
                rows, y = [target, *negatives], [1] + [0] * len(negatives)

            train_example(W, W_prime, inputs, rows, y, eta, is_softmax=output_layer == "softmax")

    # [embedding] W_prime was needed only for training.
    return W


def generate_examples(
    words: list[int], is_cbow: bool, c: int, rng: Generator
) -> Iterator[tuple[list, int]]:
    """Yield each list of input words in `words`, with the target word that it predicts."""
    for i, center in enumerate(words):
        r = int(rng.integers(1, c + 1))  # a random radius gives near words more weight
        # [window] The context: the words on both sides of the center.
        context = words[max(0, i - r) : i] + words[i + 1 : i + 1 + r]

        if is_cbow and context:
            # [cbow] The context predicts the center.
            yield context, center

        elif not is_cbow:
            # [skipgram] The center predicts each context word.
            yield from (([center], word) for word in context)


def train_example(
    W: Array, W_prime: Array, inputs: list, rows: list, y: list, eta: float, is_softmax: bool
) -> float:
    """Make one prediction, take one gradient descent step on its loss, and return the loss."""
    # [look-up] A one-hot vector times W is one row of W, so no one-hot vector is built.
    E = W[inputs]
    # [average] With skip-gram's one input word, this is just that word's row.
    h = E.mean(axis=0)
    # [scores] One logit for each output row.
    u = W_prime[rows]
    s = u @ h

    if is_softmax:
        # [softmax-probabilities] They sum to 1 over all the words.
        p = np.exp(s) / np.exp(s).sum()
        # [softmax-loss] The negative log probability of the target, which y selects.
        L = -np.log(p @ y)

    else:
        # [sigmoid-probabilities] Each row has its own probability that its label is 1.
        p = 1 / (1 + np.exp(-s))
        # [sigmoid-loss] The negative log probability of all the labels.
        L = -np.log(np.where(y, p, 1 - p)).sum()

    # [gradients] For both losses, the error p - y is the gradient of L with respect to the logits.
    e = p - y
    dL_du, dL_dh = np.outer(e, h), e @ u
    # [update] Each input word gets all of dL_dh. A row that occurs twice is updated twice.
    np.subtract.at(W_prime, rows, eta * dL_du)
    np.subtract.at(W, inputs, eta * dL_dh)

    return float(L)


def build_huffman_paths(counts: Array) -> list[HuffmanPath]:
    """Return each word's path. Merge n joins the two lightest trees in the node of row n."""
    paths: list[HuffmanPath] = [([], []) for _ in counts]
    trees = sorted((count, [w]) for w, count in enumerate(counts))  # a weight, and the words in it
    for node in range(len(counts) - 1):
        (weight_0, words_0), (weight_1, words_1) = heapq.heappop(trees), heapq.heappop(trees)
        for words, y in ((words_0, 1), (words_1, 0)):
            for w in words:
                paths[w] = ([node, *paths[w][0]], [y, *paths[w][1]])
        heapq.heappush(trees, (weight_0 + weight_1, words_0 + words_1))
    return paths
