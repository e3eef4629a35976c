"""The output targets of a batch of center words, for each output layer."""

import numpy as np

from w2v_core.common.config.training import TrainConfig
from w2v_core.training.engines.numba import sampling
from w2v_core.training.parameters import NetworkParameters
from w2v_core.word2vec import noise


class TargetSampler:
    """The Huffman paths or the noise distribution of a model. `max_depth` is the longest path."""

    def __init__(self, parameters: NetworkParameters, config: TrainConfig) -> None:
        self._config, counts = config, parameters.counts
        if config.output_layer == "hierarchical":
            paths = parameters.tree.paths
            self._paths = sampling.pad_targets(paths.nodes, paths.signs, paths.lengths)
            self.max_depth = int(paths.lengths.max())
        elif config.output_layer == "nce":
            probabilities = noise.compute_log_uniform_probabilities(len(counts))
            self._probabilities, self.max_depth = probabilities.astype(np.float32), 1
        else:
            probabilities = noise.compute_noise_distribution(counts, config.noise_exponent)
            self._alias_table = noise.build_alias_table(probabilities)
            self.max_depth = 1 + config.negatives

    def sample_targets(self, words: sampling.Ids, seed: int) -> sampling.KernelTargets:
        config = self._config
        if config.output_layer == "hierarchical":
            return sampling.get_path_targets(words, self._paths)
        if config.output_layer == "nce":
            rows, offsets = sampling.sample_nce_targets(
                words, self._probabilities, config.negatives, seed
            )
            return sampling.build_binary_targets(rows, offsets=offsets)
        arguments = words, *self._alias_table, config.negatives
        if config.architecture_info.pools_targets:
            indices, tape = sampling.sample_pooled_targets(*arguments, config.window, seed)
            return sampling.build_binary_targets(indices, tape=tape)
        return sampling.KernelTargets(*sampling.sample_negative_targets(*arguments, seed))
