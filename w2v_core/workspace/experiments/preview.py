"""The corpus on which a change of settings is tried: a large text's sample, or else the text."""

import threading
from weakref import WeakKeyDictionary

from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.sampling import SampledCorpus, sample_corpus
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.duration import estimate_training_seconds
from w2v_core.workspace.experiments.presets import get_base_config

_SAMPLE_SECONDS, _MAX_UNSAMPLED_SECONDS = 1.5, 8  # of training with the default settings
_samples: WeakKeyDictionary[Corpus, SampledCorpus | None] = WeakKeyDictionary()
_lock = threading.Lock()


def get_preview_corpus(corpus: Corpus) -> Corpus:
    """Return `corpus` or a sample of it. It is the same for all settings, so runs compare."""
    with _lock:
        if corpus not in _samples:
            config = apply_defaults(corpus, get_base_config(corpus))
            seconds = estimate_training_seconds(corpus, config) if len(corpus.vocabulary) else 0
            is_large = seconds > _MAX_UNSAMPLED_SECONDS
            _samples[corpus] = (
                sample_corpus(corpus, float(f"{_SAMPLE_SECONDS / seconds:.1g}"))
                if is_large
                else None
            )
        return _samples[corpus] or corpus
