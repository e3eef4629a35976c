"""Smoothed positive pointwise mutual information (PPMI) between words and contexts."""

import numpy as np
from numpy.typing import NDArray

POSITION_DECAY = 0.8  # with word_order, a position's weight relative to the next nearer one
_SHIFT = 1.0  # nats subtracted from PMI, as in shifted PPMI

FloatArray = NDArray[np.floating]


def compute_smoothed_ppmi(observed: FloatArray, expected: FloatArray) -> FloatArray:
    """Return the smoothed PPMI, where PMI = ln(`observed` / `expected`) for co-occurrence counts.

    Standard shifted PPMI is max(0, PMI - shift). This uses the softplus, ln(1 + exp(PMI - shift)),
    since in a small corpus a pair just below the shift is still informative.

    A pair observed n times is then discounted by n / (n + 1), after Pantel and Lin 2002. A single
    random co-occurrence has a high PMI, and would make two rare words similar.
    """
    return np.log1p(observed / expected * np.exp(-_SHIFT)) * observed / (observed + 1)
