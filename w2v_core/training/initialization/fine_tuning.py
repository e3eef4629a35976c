"""Initializes a network from existing vectors: PPMI-SVD, an earlier run, or an import."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.settings import get_changed_settings
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.samples.catalogue import VectorSource, resolve_vector_file
from w2v_core.corpus.tokenization.rewriting import normalize_query
from w2v_core.corpus.tokenization.stop_words import build_stop_words
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.embeddings.vectors import (
    FrozenEmbeddings,
    Vectors,
    emit_import_warnings,
    normalize_rows,
    unpack_vectors,
)
from w2v_core.training.defaults import apply_defaults
from w2v_core.training.model import Model, unpack_model
from w2v_core.training.parameters import NetworkParameters

# A step rotates a longer vector by a smaller angle, so a larger norm preserves more of it.
_PPMI_SVD_NORM = 2.0
_IMPORTED_NORM = 8.0
_MAX_DEFAULT_EPOCHS = 10  # more would separate the corpus's words from those that it lacks
_MODEL_SETTINGS = ("aim", "architecture", "output_layer")
_INHERITED_SETTINGS = (
    *_MODEL_SETTINGS,
    "window",
    "word_order",
    "subwords",
    "subsample",
    "negatives",
    "noise_exponent",
    "optimizer",
)


def initialize_from_ppmi_svd(parameters: NetworkParameters, vectors: NDArray[np.float32]) -> None:
    """Initialize `parameters` from the PPMI-SVD `vectors`, centered and normalized.

    Uncentered, they share a dominant direction, which makes rare words similar to every word.
    """
    centered = vectors - vectors.mean(0)
    if (
        centered.any()
    ):  # otherwise only pruned words co-occur with the rest, and a network skips those
        has_vector = vectors.any(1, keepdims=True)  # the others get a small norm, to adapt quickly
        norms = np.where(has_vector, _PPMI_SVD_NORM, _PPMI_SVD_NORM / 100).astype(np.float32)
        parameters.assign_word_vectors(norms * normalize_rows(centered))


@dataclass(frozen=True, eq=False)
class PretrainedSource:
    """The model or vectors that a run fine-tunes. They are not modified."""

    name: str
    vectors: Vectors
    model: Model | None = None

    @classmethod
    def from_source(
        cls, source: "Model | Vectors | VectorSource", limit: int | None = None
    ) -> "PretrainedSource":
        """Wrap a model or vectors, or load a file. `limit` caps the words of a vector file."""
        if isinstance(source, Model):
            return cls(Message("an earlier model"), source.vectors, source)
        if isinstance(source, Vectors):
            return cls(Message("earlier vectors"), source)
        path, limit = resolve_vector_file(source, limit)
        name, contents = path.name, read_vectors(path, limit)
        emit_import_warnings(contents)
        model = unpack_model(contents, name) if contents.kind == "model" else None
        if model and limit:
            raise ExplorerError("{name} is a whole model, so it cannot be read in part.", name=name)
        return cls(name, model.vectors if model else unpack_vectors(contents, name, limit), model)

    def inherit_config(self, corpus: Corpus, config: TrainConfig) -> TrainConfig:
        """Return `config` with the source's dimensions and, if unspecified, its model settings."""
        dim = self.vectors.matrix.shape[1]
        if config.dim not in (None, dim):
            raise ExplorerError(
                "The embeddings of {name} have {dim} dimensions, not {expected}; leave dim unset.",
                name=self.name,
                dim=dim,
                expected=config.dim,
            )
        if config.architecture and not config.architecture_info.is_network:
            raise ExplorerError(
                "PPMI-SVD cannot fine-tune pretrained embeddings; choose CBOW or skip-gram."
            )
        inherited: dict[str, Any] = {}
        if self.model and self.model.parameters:
            source_settings = vars(self.model.config)
            if all(
                getattr(config, name) in (None, source_settings[name]) for name in _MODEL_SETTINGS
            ):
                inherited = {
                    n: source_settings[n]
                    for n in _INHERITED_SETTINGS
                    if n not in get_changed_settings(config)
                }
        if self.model and np.array_equal(self.model.vocabulary.counts, corpus.vocabulary.counts):
            source_holdout = (
                self.model.config.holdout
            )  # the source was trained on the rest of this text
            inherited["holdout"] = source_holdout if config.holdout is None else config.holdout
        config = replace(config, **inherited, dim=dim, init="word2vec")  # for the new words
        default_epochs = min(apply_defaults(corpus, config).epochs, _MAX_DEFAULT_EPOCHS)
        return replace(config, epochs=config.epochs or default_epochs)

    def initialize_parameters(
        self, parameters: NetworkParameters, corpus: Corpus
    ) -> FrozenEmbeddings:
        """Copy the compatible weights into `parameters`, and return the frozen embeddings.

        Those are the source's vectors of the words that `corpus` lacks.
        """
        matrix = self.vectors.matrix
        source_rows, unmatched_rows = self._match_rows(corpus)
        has_vector = source_rows >= 0
        if not has_vector.any():
            raise ExplorerError(
                "No word of this text is in the vocabulary of {name}; check that they are in the "
                "same language.",
                name=self.name,
            )
        if not (self.model and self.model.parameters):  # other vectors have an arbitrary scale
            mean_norm = np.linalg.norm(matrix[source_rows[has_vector]], axis=1).mean()
            target_norm = _PPMI_SVD_NORM if self.model else _IMPORTED_NORM
            matrix = matrix * np.float32(target_norm / (mean_norm or 1))
        vectors = parameters.get_word_vectors().copy()
        vectors[has_vector] = matrix[source_rows[has_vector]]
        parameters.assign_word_vectors(vectors)
        self._copy_outputs(parameters, source_rows)

        reliable = self.vectors.is_reliable
        reliable_before = np.concatenate(
            [has_vector & reliable[source_rows], reliable[unmatched_rows]]
        )
        return FrozenEmbeddings(
            [self.vectors.words[row] for row in unmatched_rows],
            matrix[unmatched_rows],
            reliable_before,
        )

    def _match_rows(self, corpus: Corpus) -> tuple[NDArray[np.intp], list[int]]:
        """Return each word's row in the source, or -1, and the rows of the source's other words."""
        words, exact = corpus.vocabulary.words, self.vectors.lookup.row_by_word
        normalize_case = str if corpus.config.keep_case else str.lower
        # `exact` runs from the last row to the first, so the most frequent spelling is used.
        normalized = {normalize_case(word): row for word, row in exact.items()}
        rows = [exact.get(word, normalized.get(word, -1)) for word in words]
        excluded = {*words, *build_stop_words(corpus.config)}
        unmatched_rows = (
            row for word, row in exact.items() if normalize_case(word) not in excluded
        )
        if corpus.config.words:  # an alias now stands for another word
            source = self.vectors.words
            unmatched_rows = (
                row
                for row in unmatched_rows
                if normalize_query(source[row], corpus.config) not in excluded
            )
        return np.array(rows), sorted(unmatched_rows)

    def _copy_outputs(self, parameters: NetworkParameters, source_rows: NDArray[np.intp]) -> None:
        """Copy the output rows of matching words, if the source has the same output layout.

        A Huffman node's row classifies a particular set of words, so it needs an identical tree.
        """
        source, config, tree = self.model, parameters.config, parameters.tree
        if not (source and source.parameters):
            return
        if _get_output_layout(source.config) != _get_output_layout(config):
            return
        target_rows = np.flatnonzero((source_rows >= 0) & (source_rows < len(source.vocabulary)))
        rows = source_rows[target_rows]
        if config.layer_info.uses_tree:
            has_same_words = np.array_equal(source_rows, np.arange(len(source.vocabulary)))
            if not (has_same_words and np.array_equal(tree.children, source.tree.children)):
                return
            target_rows = rows = np.arange(tree.leaf_count - 1)
        for name, weights in parameters.weights.items():
            if name != "input_vectors":
                weights[target_rows] = source.parameters.weights[name][rows]


def _get_output_layout(config: TrainConfig) -> tuple[object, ...]:
    return config.architecture, config.output_layer, config.position_count
