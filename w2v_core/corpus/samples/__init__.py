"""The built-in sample texts, and the downloadable texts, vectors and language models."""

from w2v_core.corpus.samples.catalogue import DEFAULT_WORD_LIMIT, SAMPLES, UNTITLED, get_public_name
from w2v_core.corpus.samples.fetching import is_download_valid, is_downloaded
from w2v_core.corpus.samples.language_models import HUB_PREFIX, find_cached_model
from w2v_core.corpus.samples.published import (
    ENGLISH_MODEL,
    LANGUAGE_MODELS,
    MULTILINGUAL_MODEL,
    STANDARD_SETS,
)
from w2v_core.corpus.samples.sample import Sample, StandardSet
