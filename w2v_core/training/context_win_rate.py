"""Whether a model has learned from context, or only the word frequencies.

The frequencies alone lower the loss considerably, so a decreasing loss curve does not show this.
"""

import numpy as np

from w2v_core.corpus.corpus import Corpus
from w2v_core.training.engines.interface import MIN_PAIRED_WINDOWS, Engine, PairedLossEngine
from w2v_core.training.parameters import NetworkParameters
from w2v_core.word2vec.spans import TokenSpans

_SAMPLE_WORDS = 5_000


def compute_context_win_rate(
    parameters: NetworkParameters,
    engine: Engine | None,
    corpus: Corpus,
    spans: TokenSpans,
    trained_words: int,
) -> float | None:
    """Return the fraction of windows whose loss is lower with their own inputs than another's.

    It is 0.5 for a model that ignores its input. An expensive model is evaluated on fewer windows.
    Return None if there is too little text, or if enough windows would cost too much relative to a
    run of `trained_words`. An `engine` must have the same weights as `parameters`.
    """
    spans = spans[:: -(-spans.word_count // _SAMPLE_WORDS)]
    if isinstance(engine, PairedLossEngine):
        losses = engine.compute_paired_losses(spans)
    else:
        from w2v_core.training.engines.torch.paired_losses import compute_paired_losses

        losses = compute_paired_losses(parameters, corpus, spans, trained_words)
    if len(losses) < MIN_PAIRED_WINDOWS:
        return None
    return float(np.nanmean(1 + np.sign(losses[:, 1] - losses[:, 0])) / 2)
