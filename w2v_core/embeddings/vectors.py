"""Word vectors, and similarity queries on them."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from w2v_core.common.atomic import write_atomically
from w2v_core.common.config.text import TextConfig
from w2v_core.common.container import (
    Container,
    is_container,
    read_partial_container,
    report_corruption,
)
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.corpus.samples.catalogue import VectorSource, resolve_vector_file
from w2v_core.corpus.samples.language_models import ModelFiles
from w2v_core.corpus.serialization import unpack_vocabulary
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.embeddings.expressions import Term, parse_expression
from w2v_core.embeddings.formats.token_names import TokenNamer
from w2v_core.embeddings.formats.vector_export import (
    create_writers,
    get_projector_paths,
    infer_format,
)
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.embeddings.lookup import TokenLookup, WordLookup
from w2v_core.embeddings.subwords import unpack_subwords

if TYPE_CHECKING:
    from w2v_core.analysis.maps.word_map import WordMap

Ranking = list[tuple[str, float]]  # words with their scores
RowIndices = NDArray[np.intp]
VectorInferrer = Callable[[str], NDArray[np.float32] | None]

MIN_RELIABLE_COUNT = 20  # for a word to have reliable neighbours; see docs/benchmarks.md


class FrozenEmbeddings(NamedTuple):
    """Pretrained words that are rare or absent in the new text, with their unchanged vectors."""

    words: list[str]
    matrix: NDArray[np.float32]
    is_reliable_in_source: NDArray[np.bool_]  # for the trained words, then `words`


def unpack_frozen_embeddings(container: Container) -> FrozenEmbeddings | None:
    if "inherited" not in container.document:
        return None
    words, vocabulary_size = container.document["inherited"], container.document["kept"]
    frozen_embeddings = FrozenEmbeddings(
        words, container.arrays["inherited_vectors"], container.arrays["vouched"]
    )
    if (
        not len(words)
        == len(frozen_embeddings.matrix)
        == len(frozen_embeddings.is_reliable_in_source) - vocabulary_size
    ):
        raise ValueError("the inherited words and their vectors disagree")
    return frozen_embeddings


class Vectors:
    """`matrix[i]` is the vector of `words[i]`. Similarity is the cosine, as in gensim."""

    def __init__(self, words: Sequence[str], matrix: ArrayLike) -> None:
        self.words = list(words)
        self.matrix: NDArray[np.float32] = np.asarray(matrix, np.float32)
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words):
            raise ExplorerError(
                "{words} words need a matrix with one row for each, not one of shape {shape}.",
                words=len(self.words),
                shape=self.matrix.shape,
            )
        with np.errstate(invalid="ignore"):
            if not np.isfinite(self.matrix.sum(dtype=np.float64)):
                raise ExplorerError("The vectors have a NaN or an infinity; leave those words out.")
        self.lookup = WordLookup(self.words)
        self._infer_vector: VectorInferrer = _infer_no_vector
        self._is_reliable_in_source: NDArray[np.bool_] | bool = False

    @classmethod
    def load(cls, path: VectorSource, limit: int | None = None, pieces: bool = False) -> "Vectors":
        """Read a saved model, a vector file or a sample, or only its first `limit` words.

        "hf:NAME" or a language model's directory gives the whole words of its embedding table, and
        `pieces` adds its subword pieces. Recoverable problems, such as duplicate words, are
        reported by `warnings.warn`.
        """
        file, limit = resolve_vector_file(path, limit, pieces=pieces)
        container = read_query_container(file, limit)
        emit_import_warnings(container)
        return unpack_vectors(container, file.name, limit)

    @classmethod
    def from_model(
        cls,
        vocabulary: Vocabulary,
        config: TextConfig,
        matrix: NDArray[np.float32],
        frozen_embeddings: FrozenEmbeddings | None = None,
        infer_vector: VectorInferrer | None = None,
        limit: int | None = None,
    ) -> "Vectors":
        """Build vectors that have word counts, and normalize a query as `config` did the text."""
        words = vocabulary.words
        if frozen_embeddings:
            words, matrix = (
                words + frozen_embeddings.words,
                np.vstack([matrix, frozen_embeddings.matrix]),
            )
        vectors = cls(words[:limit], matrix[:limit])
        vectors.lookup, vectors._infer_vector = (
            WordLookup(vectors.words, vocabulary, config),
            infer_vector or _infer_no_vector,
        )
        vectors._is_reliable_in_source = (
            frozen_embeddings.is_reliable_in_source[:limit] if frozen_embeddings else False
        )
        return vectors

    def export(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write word2vec's "text" or "binary" format, "csv", or the "projector" pair of TSV files.

        That pair is `path` and NAME_metadata.tsv beside it or, if `path` is a directory,
        vectors.tsv and metadata.tsv inside it. Without `format`, the suffix of `path` selects it.
        """
        path = Path(path)
        format = format or infer_format(path)
        if path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst", ".zip"):
            raise ExplorerError(
                "Exports are not compressed; leave {suffix} off the name.", suffix=path.suffix
            )
        writers = create_writers(format, self.words, self.matrix, self.counts)
        paths = get_projector_paths(path) if len(writers) > 1 else dict.fromkeys(writers, path)
        for name, write in writers.items():
            with write_atomically(paths[name]) as file:
                write(file)

    @cached_property
    def counts(self) -> list[int] | None:
        """Each word's count in the corpus, or None for imported vectors."""
        if (vocabulary := self.lookup.vocabulary) is None:
            return None
        frozen_counts = map(vocabulary.get_count, self.words[len(vocabulary) :])
        return [*vocabulary.counts[: len(self)].tolist(), *frozen_counts]

    @cached_property
    def is_reliable(self) -> NDArray[np.bool_]:
        """A mask that is False for each word known to be too rare to have reliable neighbours."""
        if self.counts is None:
            return np.ones(len(self), np.bool_)
        return (np.array(self.counts) >= MIN_RELIABLE_COUNT) | self._is_reliable_in_source

    def get_reliability_warnings(self, words: Iterable[str]) -> list[str]:
        """Return a warning for each of `words` that is too rare or has an inferred vector."""
        messages = []
        for word in dict.fromkeys(words):
            if (row := self.lookup.find_row(word)) is None:
                messages.append(_format_inferred_warning(word))
            elif self.counts and not self.is_reliable[row]:
                count_text = (
                    Message("once")
                    if self.counts[row] == 1
                    else Message("{count} times", count=self.counts[row])
                )
                frequency_text = (
                    Message("occurs only {times}", times=count_text)
                    if self.counts[row]
                    else Message("was rare in the pretraining text")
                )
                messages.append(
                    Message(
                        '"{word}" {frequency}, so its nearest neighbours are unreliable. A word '
                        "needs about {min_count} occurrences.",
                        word=self.words[row],
                        frequency=frequency_text,
                        min_count=MIN_RELIABLE_COUNT,
                    )
                )
        return messages

    def __repr__(self) -> str:
        preview = ", ".join(map(repr, self.words[:5])) + ", …" * (len(self) > 5)
        return f"<Vectors of {len(self):,} words in {self.matrix.shape[1]} dimensions: {preview}>"

    def map(self, words: int = 5_000, method: str = "umap", seed: int = 0) -> "WordMap":
        """Project the most frequent `words` to a 2D map, to show in a notebook or to `save`."""
        from w2v_core.analysis.maps.word_map import WordMap

        return WordMap.from_vectors(self, words, method, seed)

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[str]:
        return iter(self.words)

    def __contains__(self, word: str) -> bool:
        return self.lookup.find_row(word) is not None

    def __getitem__(self, word: str) -> NDArray[np.float32]:
        vector = self.get_vector(word).copy()
        self._warn_about_inferred_vectors([word])
        return vector

    def get_vector(self, word: str) -> NDArray[np.float32]:
        """Return the row of `word` or, if it has none, a vector inferred from its subwords."""
        if (
            word not in self
            and (inferred := self._infer_vector(self.lookup.normalize_word(word))) is not None
        ):
            return inferred
        vector: NDArray[np.float32] = self.matrix[self.lookup.require_row(word)]
        return vector

    def _warn_about_inferred_vectors(self, words: Iterable[str]) -> None:
        for word in words:
            if word not in self:
                warnings.warn(_format_inferred_warning(word), stacklevel=3)

    @cached_property
    def unit_matrix(self) -> NDArray[np.float32]:
        """The L2-normalized vectors, whose dot products are cosine similarities."""
        return normalize_rows(self.matrix)

    def centered(self) -> "Vectors":
        """Return these vectors minus their mean, which removes their common direction."""
        mean = self.matrix.mean(0, dtype=np.float64).astype(np.float32)
        centered = Vectors(self.words, self.matrix - mean)
        centered.lookup, centered._is_reliable_in_source = self.lookup, self._is_reliable_in_source
        centered._infer_vector = partial(_infer_centered_vector, mean, self._infer_vector)
        return centered

    def similarity(self, first: str, second: str) -> float:
        """Return the cosine similarity of two words."""
        first_unit, second_unit = normalize_rows(np.stack([self[first], self[second]]))
        return float(first_unit @ second_unit)

    def most_similar(self, expression: str = "", top: int = 10, **gensim_kwargs: object) -> Ranking:
        """Return the `top` words nearest to `expression`, with their cosine similarities.

        `expression` is a word or a signed sum of words, which are excluded from the result. Each
        word of a sum is first normalized to length 1 (3CosAdd).
        """
        if gensim_kwargs or not isinstance(expression, str):
            raise TypeError(
                'Write most_similar("king - man + woman", top=10): one string takes the place of '
                "gensim's positive= and negative=, and top= that of topn=."
            )
        if top < 1:
            raise ExplorerError(
                "The number of neighbours (top) must be 1 or more, not {top}.", top=top
            )
        terms = self.parse_terms(expression)
        self._warn_about_inferred_vectors(term.word for term in terms)
        return self.find_nearest_to_terms(terms, top)

    def find_nearest_to_terms(
        self, terms: Sequence[Term], top: int = 10, candidate_rows: Sequence[int] | None = None
    ) -> Ranking:
        rows = [self.lookup.require_row(term.word) for term in terms if term.word in self]
        direction = self.compute_direction(terms)
        if len(terms) > 1 and not direction.any():
            raise ExplorerError("Those words cancel out, so the query vector is zero; change one.")
        return self.rank_words(self.unit_matrix @ direction, top, rows, candidate_rows)

    def compute_direction(self, terms: Sequence[Term]) -> NDArray[np.float32]:
        """Return the normalized signed sum of the unit vectors of `terms`."""
        unit_vectors = normalize_rows(np.stack([self.get_vector(term.word) for term in terms]))
        signs = np.array([[term.sign for term in terms]], np.float32)
        direction: NDArray[np.float32] = normalize_rows(signs @ unit_vectors)[0]
        return direction

    def find_neighbours(
        self, row: int, top: int = 10, candidate_rows: Sequence[int] | None = None
    ) -> Ranking:
        """Return the `top` nearest neighbours of the word in `row`."""
        return self.rank_words(self.unit_matrix @ self.unit_matrix[row], top, [row], candidate_rows)

    def can_parse_expression(self, expression: str) -> bool:
        """Return whether `expression` parses into terms that all have vectors."""
        try:
            return bool(self.parse_terms(expression))
        except ExplorerError:
            return False

    def parse_terms(self, expression: str) -> list[Term]:
        """Parse `expression` into signs and words, spelled as in the vocabulary."""
        raw_terms = parse_expression(expression, self.lookup.is_corpus_word)
        return [Term(sign, self._resolve_spelling(word)) for sign, word in raw_terms]

    def _resolve_spelling(self, query_word: str) -> str:
        self.get_vector(query_word)  # raises an explanatory error if the word has no vector
        row = self.lookup.find_row(query_word)
        return self.lookup.normalize_word(query_word) if row is None else self.words[row]

    def rank_words(
        self,
        scores: NDArray[np.float32],
        top: int,
        excluded_rows: Sequence[int] = (),
        candidate_rows: Sequence[int] | None = None,
    ) -> Ranking:
        """Return the `top` words by descending score, from `candidate_rows` or from all rows."""
        if candidate_rows is None:
            count = min(top + len(excluded_rows), len(scores))
            candidate_rows = np.argpartition(scores, -count)[-count:].tolist()
        rows = sorted(set(candidate_rows) - set(excluded_rows), key=lambda row: (-scores[row], row))
        return [(self.words[row], float(scores[row])) for row in rows[:top]]


def normalize_rows(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """Divide each row by its L2 norm. A zero row stays zero."""
    norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float64))
    scales = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 1e-30)
    normalized: NDArray[np.float32] = matrix * scales.astype(np.float32)[:, None]
    return normalized


def read_query_container(path: Path | ModelFiles, limit: int | None) -> Container:
    """Read `path`; of a container, only what `unpack_vectors` needs for `limit` words."""

    def get_row_limits(container: Container) -> dict[str, int | None]:
        input_limit = (
            None if "ngrams" in container.document else limit
        )  # inference may need any row
        row_limits = {"input_vectors": input_limit, "word_vectors": limit}
        return row_limits | dict.fromkeys(("counts", "inherited_vectors", "vouched", "tokenizer"))

    if isinstance(path, Path) and path.is_file() and (limit is None or limit > 0):
        with path.open("rb") as file:
            if is_container(file.read(16)):
                return read_partial_container(path, path.name, ("model", "vectors"), get_row_limits)
    return read_vectors(path, limit)


def unpack_vectors(container: Container, display_name: str, limit: int | None = None) -> Vectors:
    """Return the vectors of a model or vectors container, without importing torch."""
    with report_corruption(display_name):
        weights = container.arrays["input_vectors"]
        if container.kind == "vectors":
            vectors = Vectors(container.document["words"][:limit], weights[:limit])
            if (tokenizer := container.arrays.get("tokenizer")) is not None:
                vectors.lookup = TokenLookup(
                    vectors.words, TokenNamer(display_name, tokenizer.tobytes())
                )
            return vectors
        vocabulary, config = unpack_vocabulary(container)
        subwords = unpack_subwords(container, vocabulary.words)
        matrix = container.arrays["word_vectors"] if subwords else weights
        infer_vector = partial(subwords.infer_vector, weights=weights) if subwords else None
        return Vectors.from_model(
            vocabulary, config, matrix, unpack_frozen_embeddings(container), infer_vector, limit
        )


def _infer_no_vector(word: str) -> None:
    return None


def _infer_centered_vector(
    mean: NDArray[np.float32], infer_vector: VectorInferrer, word: str
) -> NDArray[np.float32] | None:
    return None if (vector := infer_vector(word)) is None else vector - mean


def _format_inferred_warning(word: str) -> str:
    return Message(
        '"{word}" is out of vocabulary, so its embedding is composed from its subwords.', word=word
    )


def emit_import_warnings(container: Container) -> None:
    for message in get_import_warnings(container):
        warnings.warn(message, stacklevel=3)


def get_import_warnings(container: Container) -> list[str]:
    """Return the warnings from importing the vector file that `container` came from."""
    return container.document.get("flaws", [])
