"""A trained network with its vocabulary, settings and history."""

import os
from dataclasses import asdict, dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import numpy as np
from numpy.typing import NDArray

from w2v_core.common.config.text import TextConfig
from w2v_core.common.config.training import TrainConfig, format_model_name
from w2v_core.common.container import Container, parse_container, report_corruption
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.serialization import pack_vocabulary, strip_private_words, unpack_vocabulary
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.embeddings.subwords import unpack_subwords
from w2v_core.embeddings.vectors import FrozenEmbeddings, Vectors, unpack_frozen_embeddings
from w2v_core.training.notebook import render_model_card
from w2v_core.training.parameters import NetworkParameters
from w2v_core.word2vec.history import History, unpack_history
from w2v_core.word2vec.huffman import HuffmanTree
from w2v_core.word2vec.weights import get_weight_shapes

if TYPE_CHECKING:
    from w2v_core.word2vec.network import Word2Vec


@dataclass(frozen=True, eq=False)
class Model:
    """The result of `train`. Its weights are on the CPU, whichever device trained it."""

    parameters: NetworkParameters | None = field(repr=False)  # None for a PPMI-SVD model
    matrix: NDArray[np.float32] = field(repr=False)  # [V, D], the word vectors
    vocabulary: Vocabulary
    tree: HuffmanTree = field(repr=False)
    text_config: TextConfig
    config: TrainConfig
    history: History = field(repr=False)
    frozen_embeddings: FrozenEmbeddings | None = field(default=None, repr=False)

    @property
    def network(self) -> "Word2Vec":
        """The torch module, which is built on first use."""
        if self.parameters is None:
            raise ExplorerError("A PPMI-SVD model has no network; choose CBOW or skip-gram.")
        return self.parameters.network

    @cached_property
    def vectors(self) -> Vectors:
        """The vectors of the vocabulary, followed by any frozen pretrained embeddings."""
        return (
            self._build_vectors(self.frozen_embeddings)
            if self.frozen_embeddings
            else self.vocabulary_vectors
        )

    @cached_property
    def vocabulary_vectors(self) -> Vectors:
        """The vectors of only those words that are in the network and the Huffman tree."""
        return self._build_vectors(None)

    def _build_vectors(self, frozen_embeddings: FrozenEmbeddings | None) -> Vectors:
        infer_vector = None
        if self.parameters and (subwords := self.parameters.subwords):
            infer_vector = partial(
                subwords.infer_vector, weights=self.parameters.weights["input_vectors"]
            )
        return Vectors.from_model(
            self.vocabulary, self.text_config, self.matrix, frozen_embeddings, infer_vector
        )

    def __repr__(self) -> str:
        return f"<Model: {self._title}>"

    def _repr_html_(self) -> str:
        used_settings = {
            name: value
            for name, value in vars(self.config).items()
            if self.config.is_setting_used(name)
        }
        return render_model_card(self._title, self.history, used_settings)

    @property
    def _title(self) -> str:
        size = f"{len(self.vectors):,} words in {self.config.dim} dimensions"
        outcome = f"{self.history.outcome} after {self.history.seconds:.1f} s"
        return f"{format_model_name(self.config)}; {size}; {outcome}"

    @property
    def wv(self) -> NoReturn:
        raise AttributeError("What gensim calls model.wv is model.vectors here.")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, conventionally named *.w2v. Words without a vector are omitted."""
        strip_private_words(pack_model(self)).write(Path(path))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Read a file written by `save`."""
        path = Path(path)
        return unpack_model(parse_container(path.read_bytes(), path.name, ("model",)), path.name)


def pack_model(model: Model) -> Container:
    document, arrays = pack_vocabulary(model.vocabulary, model.text_config)
    document |= {"train_config": asdict(model.config), "history": asdict(model.history)}
    arrays |= {"tree": model.tree.children, "input_vectors": model.matrix}
    if parameters := model.parameters:
        arrays |= parameters.weights
        if parameters.subwords:  # the means are stored too, so that a query need not compute them
            document["ngrams"], arrays["word_vectors"] = parameters.subwords.ngrams, model.matrix
    if frozen_embeddings := model.frozen_embeddings:
        document["inherited"] = frozen_embeddings.words
        arrays |= {
            "inherited_vectors": frozen_embeddings.matrix,
            "vouched": frozen_embeddings.is_reliable_in_source,
        }
    return Container("model", document, arrays)


def unpack_model(container: Container, display_name: str) -> Model:
    with report_corruption(display_name):
        vocabulary, text_config = unpack_vocabulary(container)
        config, arrays = TrainConfig(**container.document["train_config"]), container.arrays
        tree = HuffmanTree(arrays["tree"])
        tree.check_structure(len(vocabulary))
        subwords = unpack_subwords(container, vocabulary.words)
        matrix = arrays["word_vectors" if subwords else "input_vectors"]
        if matrix.shape != (len(vocabulary), config.dim):
            raise ValueError("the weights do not fit the settings")
        parameters = None
        if config.architecture_info.is_network:
            shapes = get_weight_shapes(config, len(vocabulary), subwords)
            if any(arrays[name].shape != shape for name, shape in shapes.items()):
                raise ValueError("the weights do not fit the settings")
            weights = {name: np.array(arrays[name], np.float32) for name in shapes}
            parameters = NetworkParameters(config, vocabulary.counts, tree, subwords, weights)
            matrix = matrix if subwords else weights["input_vectors"]
        history, frozen_embeddings = (
            unpack_history(container.document["history"]),
            unpack_frozen_embeddings(container),
        )
        return Model(
            parameters, matrix, vocabulary, tree, text_config, config, history, frozen_embeddings
        )
