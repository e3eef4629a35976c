"""From token spans to context windows: subsampling, and each center word's radius."""

import torch
from torch import Tensor

from w2v_core.corpus.corpus import Corpus
from w2v_core.word2vec.architectures import Architecture, Windows
from w2v_core.word2vec.spans import TokenSpans


def subsample_words(
    words: Tensor, span_ids: Tensor, keep_probabilities: Tensor, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Return the `words` that survive subsampling and their `span_ids`, without gaps."""
    is_sampled = torch.rand(
        len(words), generator=generator, device=words.device
    ) < keep_probabilities.index_select(0, words)
    indices = is_sampled.nonzero()[:, 0]
    return words.index_select(0, indices), span_ids.index_select(0, indices)


def build_windows(
    words: Tensor,
    lengths: Tensor,
    keep_probabilities: Tensor,
    architecture: Architecture,
    generator: torch.Generator,
    use_full_radius: bool = False,
) -> Windows:
    """Subsample `words`, which are spans of `lengths`, and return each center's window.

    Its radius is random, unless `use_full_radius` is set or the architecture has a fixed one.
    """
    device, window = words.device, architecture.window
    words, span_ids = subsample_words(
        words, torch.repeat_interleave(lengths), keep_probabilities, generator
    )

    offsets = [side * distance for distance in range(1, window + 1) for side in (-1, 1)]
    distances = torch.tensor(offsets, device=device).abs()  # [C]
    min_radius = 1 if architecture.has_random_radius and not use_full_radius else window
    radii = torch.randint(
        min_radius, window + 1, (len(words), 1), generator=generator, device=device
    )

    def gather_context(values: Tensor, fill_value: int) -> Tensor:  # [B] -> [B, C]
        padded = torch.nn.functional.pad(values, (window, window), value=fill_value)
        return torch.stack([padded[window + offset :][: len(values)] for offset in offsets], 1)

    mask = (gather_context(span_ids, -1) == span_ids[:, None]) & (distances <= radii)
    has_context = mask.any(1).nonzero()[:, 0]
    parts = (words, gather_context(words, 0), mask)
    return Windows(*(part.index_select(0, has_context) for part in parts))


def build_evaluation_windows(
    corpus: Corpus,
    spans: TokenSpans,
    subsampling: float,
    architecture: Architecture,
    use_full_radius: bool = False,
) -> Windows:
    """Return the windows of `spans` with a fixed seed, for evaluating a model."""
    return build_windows(
        torch.from_numpy(corpus.ids[spans.get_positions()]).long(),
        torch.from_numpy(spans.lengths),
        torch.from_numpy(corpus.vocabulary.compute_keep_probabilities(subsampling)),
        architecture,
        torch.Generator().manual_seed(0),
        use_full_radius,
    )
