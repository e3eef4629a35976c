"""The shapes and initial values of the weights, as NumPy arrays, which every engine starts from."""

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.training import TrainConfig
from w2v_core.embeddings.subwords import Subwords

# W as "input_vectors", W′ as "output_vectors" and, for NCE, "output_biases"
Weights = dict[str, NDArray[np.float32]]


def get_weight_shapes(
    config: TrainConfig, word_count: int, subwords: Subwords | None
) -> dict[str, tuple[int, int]]:
    """Return the shape of each matrix. A tree of V words has V - 1 inner nodes."""
    input_count = word_count + (len(subwords.ngrams) if subwords else 0)
    output_count = word_count - config.layer_info.uses_tree
    shapes = {
        "input_vectors": (input_count, config.dim),
        "output_vectors": (output_count, config.position_count * config.dim),
    }
    return shapes | ({"output_biases": (output_count, 1)} if config.layer_info.has_biases else {})


def create_initial_weights(
    config: TrainConfig, counts: NDArray[np.int64], subwords: Subwords | None
) -> Weights:
    shapes = get_weight_shapes(config, len(counts), subwords)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    inputs, outputs = weights["input_vectors"], weights["output_vectors"]
    rng, std = np.random.RandomState(config.seed), config.dim**-0.5
    inputs[:] = _draw_uniform(rng, inputs.shape)
    if config.init == "tensorflow":
        from scipy.stats import truncnorm  # slow to import

        outputs[:] = truncnorm.rvs(-2, 2, scale=std, size=outputs.shape, random_state=rng)
        return weights
    inputs /= config.dim
    if config.architecture_info.is_pooled:
        # The C tool and gensim initialize W′ to zero. But a mean of small random rows is smaller
        # still, and with a zero W′, CBOW learns slowly for much of a short run.
        outputs[:] = std * _draw_uniform(rng, outputs.shape)
    if config.layer_info.has_biases:  # TensorFlow's zero biases leave these to be learned
        weights["output_biases"][:, 0] = np.log(counts / counts.sum())
    return weights


def _draw_uniform(rng: np.random.RandomState, shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Return floats in [-1, 1), the same as torch's `uniform_` gives for the same seed."""
    mantissas = rng.randint(2**24, size=shape, dtype=np.uint32)
    return np.divide(mantissas, 2**23, dtype=np.float32) - np.float32(1)
