"""Conversion of a vocabulary or a corpus to and from a `Container`."""

from collections.abc import Callable, Collection
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.text import TextConfig
from w2v_core.common.container import Container
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.documents import DocumentLabel, Documents, SourceText
from w2v_core.corpus.readers.sources import Origin
from w2v_core.corpus.tokenization.word_list import get_listed_names
from w2v_core.corpus.vocabulary import Vocabulary

# Stored only when set, so that a corpus without them keeps its version 1 content hash.
_OPTIONAL_CONFIG_KEYS = ("as_is", "drop_residue")


def pack_vocabulary(
    vocabulary: Vocabulary, config: TextConfig
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Return the document fields and arrays that a model and a corpus have in common."""
    document = {
        "words": vocabulary.all_words,
        "kept": vocabulary.size,
        "min_count": vocabulary.min_count,
        "text_config": {
            n: v for n, v in asdict(config).items() if v or n not in _OPTIONAL_CONFIG_KEYS
        },
    }
    if not vocabulary.has_pruned_words:
        document["shared"] = True
    return document, {"counts": vocabulary.all_counts}


def unpack_vocabulary(container: Container) -> tuple[Vocabulary, TextConfig]:
    document, counts = container.document, container.arrays["counts"]
    if not 0 <= document["kept"] <= len(document["words"]) == len(counts):
        raise ValueError("the words and their counts disagree")
    pruning_args = document["kept"], document["min_count"], not document.get("shared")
    return Vocabulary(document["words"], counts, *pruning_args), TextConfig(
        **document["text_config"]
    )


def strip_private_words(container: Container) -> Container:
    """Return `container` for export from a workspace, without any word that has no vector.

    The pruned rare words, the stop list and the aliases are the most private parts of a text.
    """
    if container.kind != "model":
        return container
    inherited = container.document.get("inherited", ())
    document, arrays = pack_vocabulary(*strip_vocabulary(*unpack_vocabulary(container), inherited))
    return Container("model", container.document | document, container.arrays | arrays)


def strip_vocabulary(
    vocabulary: Vocabulary, config: TextConfig, inherited: Collection[str] = ()
) -> tuple[Vocabulary, TextConfig]:
    """Return `vocabulary` and `config` without the words that have no vector.

    Names in the word list that have vectors are retained, so that sentences tokenize as before.
    """
    embedded_words = {*vocabulary.words, *inherited}
    ids = [index for index, word in enumerate(vocabulary.all_words) if word in embedded_words]
    words, counts = [vocabulary.all_words[index] for index in ids], vocabulary.all_counts[ids]
    names = (name.replace("_", " ") for name in get_listed_names(config) if name in embedded_words)
    return (
        replace(vocabulary, all_words=words, all_counts=counts, has_pruned_words=False),
        replace(config, words=tuple(sorted(names)), stop_words=()),
    )


def pack_corpus(corpus: Corpus) -> Container:
    """Pack `corpus`, except for its source text, which is stored in a separate file."""
    document, arrays = pack_vocabulary(corpus.vocabulary, corpus.config)
    document |= {"name": corpus.name, "origins": [asdict(origin) for origin in corpus.origins]}
    document["files"] = corpus.files
    arrays |= {"ids": corpus.ids, "bounds": corpus.bounds}
    if corpus.removed:
        document["removed"] = corpus.removed
    if documents := corpus.documents:
        labels = [documents.titles, *documents.labels.values()]
        document["documents"] = {
            "labels": list(documents.labels),
            "values": [label.values for label in labels],
            "wording": [documents.source_text.size, documents.source_text.checksum],
        }
        table = np.stack([documents.origins, documents.rows, *(label.codes for label in labels)])
        arrays |= {
            "document_bounds": documents.bounds,
            "documents": table,
            "spans": documents.spans,
        }
    return Container("corpus", document, arrays)


def unpack_corpus(
    container: Container, open_source_text: Callable[[], SourceText] | None = None
) -> Corpus:
    """Unpack a corpus. Without `open_source_text`, it has no documents."""
    document, arrays = container.document, container.arrays
    vocabulary, config = unpack_vocabulary(container)
    origins = tuple(
        Origin(**origin | {"columns": tuple(origin["columns"]), "notes": tuple(origin["notes"])})
        for origin in document["origins"]
    )
    return Corpus(
        document["name"],
        arrays["ids"],
        arrays["bounds"],
        vocabulary,
        config,
        origins,
        tuple(document["files"]),
        document.get("removed", {}),
        _unpack_documents(container, open_source_text())
        if open_source_text and "documents" in document
        else None,
    )


def _unpack_documents(container: Container, source_text: SourceText) -> Documents:
    metadata, arrays = container.document["documents"], container.arrays
    if metadata["wording"] != [source_text.size, source_text.checksum]:
        raise ValueError("the wording does not match its checksum")
    origins, rows, *codes = arrays["documents"]
    titles, *labels = map(DocumentLabel, metadata["values"], codes)
    labels_by_name = dict(zip(metadata["labels"], labels, strict=True))
    bounds, spans = arrays["document_bounds"], arrays["spans"]
    return Documents(bounds, origins, rows, titles, labels_by_name, spans, source_text)
