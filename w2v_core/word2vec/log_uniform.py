"""TensorFlow's log-uniform sampler of distinct words, which NCE uses."""

import torch
from torch import Tensor

from w2v_core.word2vec.noise import compute_log_uniform_probabilities


def estimate_max_draws(word_count: int, count: int) -> int:
    """Return a number of log-uniform draws that almost surely contain `count` distinct ids."""
    miss_probability, draw_count = 1 - compute_log_uniform_probabilities(word_count), count
    while (
        1 - miss_probability**draw_count
    ).sum() < count - 0.5:  # the expected number of distinct ids
        draw_count += 1 + draw_count // 4
    return 3 * draw_count + 16


def sample_log_uniform(
    word_count: int, shape: tuple[int, int], generator: torch.Generator | None, device: torch.device
) -> Tensor:
    fractions = torch.rand(shape, generator=generator, device=device)
    return ((word_count + 1) ** fractions).long().clamp(max=word_count) - 1


def find_first_distinct(draws: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Return the first `count` distinct ids in each row of `draws`, and the draws consumed.

    Drawing until there are enough would synchronize the host with the GPU. A row that has too few
    distinct ids is filled with repeats.
    """
    ordered, indices = draws.sort(dim=1, stable=True)
    is_repeat = torch.nn.functional.pad(ordered[:, 1:] == ordered[:, :-1], (1, 0))
    width = draws.shape[1]
    first_indices = (
        (indices + width * is_repeat).topk(count, largest=False).values
    )  # repeats rank last
    return draws.gather(1, first_indices % width), (first_indices[:, -1] + 1).clamp(max=width)
