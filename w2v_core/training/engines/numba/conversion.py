"""Converts a window of the torch module to the kernels' layout, for comparisons with autograd."""

import numpy as np
import torch

from w2v_core.training.engines.numba import sampling
from w2v_core.word2vec.architectures import Windows
from w2v_core.word2vec.targets import (
    BinaryTargets,
    OutputTargets,
    PooledTargets,
    SharedNoiseTargets,
)


def convert_window(
    window: Windows, targets: OutputTargets
) -> tuple[sampling.WindowRanges, sampling.KernelTargets, int]:
    """Return a batch that has `window` and its `targets`, and the index of its center."""
    assert isinstance(targets, BinaryTargets)
    context, mask = window.context[0], window.mask[0]
    before, after = context[::2][mask[::2]].flip(0), context[1::2][mask[1::2]]
    words = torch.cat([before, window.center, after]).int()
    kernel_targets = sampling.KernelTargets(
        **{
            name: part.repeat(len(words), 0) if name != "tape" else part
            for name, part in _convert_targets(targets)._asdict().items()
        }
    )
    first, last = np.array([[0], [len(words)]], np.int32).repeat(len(words), 1)
    return sampling.WindowRanges(words.numpy(), first, last), kernel_targets, len(before)


def _convert_targets(targets: BinaryTargets) -> sampling.KernelTargets:
    rows = targets.rows.int()
    if isinstance(targets, SharedNoiseTargets):
        return sampling.build_binary_targets(
            rows[None].numpy(), offsets=-targets.log_expected.numpy()
        )
    if isinstance(targets, PooledTargets):
        before, after = rows[0, :, ::2].flip(1), rows[0, :, 1::2]
        tape = torch.cat([before, before[:, :1], after], 1).numpy()  # the centers are never read
        indices = np.arange(before.shape[1], tape.size, tape.shape[1], dtype=np.int32)
        return sampling.build_binary_targets(indices[None], tape=tape.ravel())
    is_used = targets.signs != 0
    columns = rows[is_used][None], targets.signs[is_used][None], is_used.sum(1).int()
    return sampling.pad_targets(*(part.numpy() for part in columns))
