"""Extraction of text and labels from a file's bytes. `file_types` lists the readers."""

from w2v_core.corpus.readers.opening import SKIPPED_KIND
from w2v_core.corpus.readers.sources import PASTED_TEXT_NAME, InlineText, Upload
