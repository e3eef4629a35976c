"""How the torch engine groups windows into batches: their size, and their shape."""

from collections.abc import Iterator

import torch
from torch import Tensor

from w2v_core.common.config.training import TrainConfig
from w2v_core.common.config.variants import LayerSizes
from w2v_core.word2vec.architectures import Windows

_WINDOWS_PER_BATCH = {"cpu": 2_048, "cuda": 8_192, "mps": 4_096}
_ELEMENTS_PER_WINDOW = 3_200  # that those sizes assume; a wider model gets smaller batches
_PRODUCTS_PER_WINDOW = 2_500_000  # likewise, so that a batch takes about a second at most
_POOLED_ROW_DIVISOR = 3  # pooled windows share their negative samples, so each adds fewer rows
_TREE_DEPTH = 20  # about that of the deepest word in a batch
_SUBWORD_ROWS_PER_WORD = 10  # less than the padded count, which would make batches too small
_WINDOWS_PER_WORD = 32  # beyond that every row is damped, so a larger batch learns no more
_MAX_CONCURRENT_BATCHES = 4  # each batch is damped separately, and the limits allow no more


def estimate_window_elements(config: TrainConfig, vocabulary_size: int) -> int:
    """Return the approximate tensor elements per window: a measure of memory and of time."""
    architecture, layer, slots = config.architecture_info, config.layer_info, 2 * config.window
    predictions = 1 if config.has_one_hidden_vector else slots
    rows = logits = layer.cost(LayerSizes(vocabulary_size, config.negatives, _TREE_DEPTH))
    if architecture.pools_targets:
        rows = logits = rows * slots // _POOLED_ROW_DIVISOR
    if layer.scores_every_word:  # all the windows share its rows, in one fast matrix product
        rows, logits = _TREE_DEPTH, logits // 10
    inputs = slots * (config.position_count + _SUBWORD_ROWS_PER_WORD * bool(config.subword_lengths))
    return (inputs + rows * config.position_count) * config.dim + predictions * logits


def estimate_window_products(config: TrainConfig, vocabulary_size: int) -> int:
    """Return the multiplications for one window's logits, which can far exceed its elements.

    With word order, the module also multiplies the zeros in h.
    """
    predictions = 1 if config.has_one_hidden_vector else 2 * config.window
    rows = config.layer_info.cost(LayerSizes(vocabulary_size, config.negatives, _TREE_DEPTH))
    return predictions * rows * config.position_count * config.dim


def choose_batch_size(config: TrainConfig, vocabulary_size: int) -> int:
    """Return enough windows per batch to amortize Python's overhead, within the memory limit."""
    max_size = _WINDOWS_PER_BATCH[config.device]
    size = min(
        max_size,
        max_size * _ELEMENTS_PER_WINDOW // estimate_window_elements(config, vocabulary_size),
        max_size * _PRODUCTS_PER_WINDOW // estimate_window_products(config, vocabulary_size),
    )
    return max(min(size, _WINDOWS_PER_WORD * vocabulary_size), 1)


def count_concurrent_batches(size: int, vocabulary_size: int) -> int:
    """Return how many batches of `size` may train concurrently: 1 for a small vocabulary."""
    return min(_MAX_CONCURRENT_BATCHES, max(_WINDOWS_PER_WORD * vocabulary_size // size, 1))


def generate_sorted_batches(
    windows: Windows, depths: Tensor, size: int, seed: int
) -> Iterator[Windows]:
    """Yield `windows` in batches of similar shape, in random order, for a CPU.

    A batch's cost is its widest context times its largest target count (`depths` has each word's),
    so sorting by those saves about half the arithmetic.
    """
    if len(windows.center) == 0:
        return
    slots = torch.arange(1, windows.mask.shape[1] + 1, device=windows.center.device)
    widths = (windows.mask * slots).amax(1)
    order = torch.argsort((widths + 1) // 2 * 1000 + depths[windows.center], stable=True)
    groups = order.tensor_split(-(-len(order) // size))
    group_widths = torch.stack([widths[group].max() for group in groups]).tolist()
    for index in torch.randperm(len(groups), generator=torch.Generator().manual_seed(seed)):
        group, width = groups[index], group_widths[index]
        center, context, mask = (column.index_select(0, group) for column in windows)
        yield Windows(center, context[:, :width], mask[:, :width])


def generate_padded_batches(
    windows: Windows, size: int, device: torch.device, generator: torch.Generator
) -> Iterator[Windows]:
    """Yield `windows` in batches of one shape, for a GPU, since MPS compiles for each shape.

    They are shuffled first, or a periodic text could fill a batch with one center word. The padding
    windows have no context, and are spread over the batches.
    """
    window_count = len(windows.center)
    order = torch.randperm(window_count, generator=generator, device=windows.center.device)
    count = -(-window_count // size)
    padding = count * size - window_count
    padded = (torch.cat([p[order], p.new_zeros(padding, *p.shape[1:])]) for p in windows)
    interleaved = (part.unflatten(0, (size, count)).transpose(0, 1).contiguous() for part in padded)
    yield from map(Windows, *(part.to(device).unbind() for part in interleaved))
