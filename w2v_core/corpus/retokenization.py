"""Retokenization of a saved corpus from its stored source text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.progress import OnProgress, ignore_progress
from w2v_core.corpus.corpus import Corpus, build_corpus
from w2v_core.corpus.documents import DocumentBuilder, DocumentLabel, Documents
from w2v_core.corpus.reader import CorpusReader, Source, TextBlock, encode_blocks

# These options turn files into source text. The others turn source text into tokens.
FILE_OPTIONS = ("encoding", "column", "as_is", "lines", "chinese", "drop_residue")
_BLOCK_BYTES = 2**20


def retokenize_corpus(
    corpus: Corpus, config: TextConfig, on_progress: OnProgress = ignore_progress
) -> Corpus:
    """Return the corpus that reading the files of `corpus` with `config` would give."""
    if corpus.documents is None:
        raise ExplorerError(
            "An earlier release saved this corpus without its source text, so only min count and "
            "the vocabulary cap can change; for other options, upload it again."
        )
    if any(getattr(config, name) != getattr(corpus.config, name) for name in FILE_OPTIONS):
        raise ExplorerError(
            "That option applies to the original files, which a saved corpus does not include; "
            "upload them again."
        )
    reader, builder = (
        _SourceTextReader(corpus, corpus.documents),
        _RelabellingBuilder(corpus.documents),
    )
    encoded = encode_blocks(reader, reader.read_blocks([]), config, builder, on_progress)
    encoded = encoded._replace(origins=[*corpus.origins])
    retokenized = build_corpus(corpus.name, encoded, reader, builder, config)
    return replace(retokenized, files=corpus.files, removed=corpus.removed)


class _SourceTextReader(CorpusReader):
    def __init__(self, corpus: Corpus, documents: Documents) -> None:
        super().__init__(corpus.config)
        self._origins, self._documents = corpus.origins, documents

    def read_blocks(
        self, sources: Sequence[Source], on_progress: OnProgress = ignore_progress
    ) -> Iterator[TextBlock]:
        """Yield blocks of whole sentences, each from one file, as files may differ in language."""
        documents, source_text = self._documents, self._documents.source_text
        starts, files = (
            documents.spans[:, 0],
            np.repeat(documents.origins, np.diff(documents.bounds)),
        )
        first_sentences = np.flatnonzero(
            np.diff(files, prepend=-1) | np.diff(starts // _BLOCK_BYTES, prepend=-1)
        )
        block_bounds = [0, *starts[first_sentences[1:]].tolist(), source_text.size]
        for file, (start, end) in zip(
            files[first_sentences].tolist(), pairwise(block_bounds), strict=True
        ):
            segmentation = self._origins[file].segmentation
            yield TextBlock(
                source_text.read_bytes(start, end), segmentation, end / source_text.size
            )


class _RelabellingBuilder(DocumentBuilder):
    """A builder that assigns each new sentence to the previous document at its byte offset."""

    def __init__(self, previous: Documents) -> None:
        super().__init__()
        self._previous = previous

    def build_documents(self, sentences: NDArray[np.int64]) -> Documents:
        previous, spans = self._previous, self._get_spans(sentences)
        previous_indices = self._find_documents(previous.spans[previous.bounds[:-1]])
        document_indices, bounds = np.unique(self._find_documents(spans), return_index=True)
        matches = np.searchsorted(previous_indices, document_indices).clip(
            max=len(previous_indices) - 1
        )
        # a document that the stop list had emptied has lost its labels
        has_match = previous_indices[matches] == document_indices

        def copy_label(label: DocumentLabel) -> DocumentLabel:
            return DocumentLabel(label.values, label.codes[matches] * has_match)

        labels = {name: copy_label(label) for name, label in previous.labels.items()}
        origins_and_rows = previous.origins[matches], previous.rows[matches] * has_match
        bounds = np.r_[bounds, len(spans)]
        return Documents(
            bounds, *origins_and_rows, copy_label(previous.titles), labels, spans, self._source_text
        )
