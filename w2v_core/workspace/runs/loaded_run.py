"""A saved run in memory, with cached values derived from it."""

from contextlib import suppress
from functools import cached_property

from w2v_core.analysis.evaluation.curves import ScorePoint, compute_score_curve
from w2v_core.analysis.evaluation.neighbour_score import NeighbourScore, compute_neighbour_score
from w2v_core.analysis.evaluation.undertraining import Undertraining, detect_undertraining
from w2v_core.analysis.evidence.sentence_search import SentenceSearch
from w2v_core.analysis.stability import SplitHalfEmbeddings
from w2v_core.analysis.usage_clusters import choose_example_word
from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message
from w2v_core.common.progress import OnProgress
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.duplicates import NOTABLE_DUPLICATE_FRACTION
from w2v_core.embeddings.examples import build_examples, select_relation_sets, select_weat_sets
from w2v_core.embeddings.vectors import get_import_warnings, unpack_vectors
from w2v_core.teaching.sentences import GAP, build_example_sentence
from w2v_core.teaching.tree_view import TreeView
from w2v_core.training.initialization.fine_tuning import PretrainedSource
from w2v_core.training.model import unpack_model
from w2v_core.word2vec.history import Snapshots
from w2v_core.workspace.runs import files
from w2v_core.workspace.runs.selections import load_selections
from w2v_core.workspace.runs.texts import find_loaded_corpus
from w2v_core.workspace.runs.workspace import Workspace


def format_source_name(run: files.Run) -> str:
    """Return the name of `run` as the pretrained source of a fine-tuned run."""
    return Message("run {number}", number=run.number)


class LoadedRun:
    """A model with its corpus, an imported model, or imported vectors without a model."""

    def __init__(self, workspace: Workspace, run: files.Run) -> None:
        self.run, self.directory, self._workspace = run, workspace.get_run_directory(run), workspace
        container, display_name = (
            workspace.read_model_container(run),
            workspace.format_file_path(run, files.MODEL_FILE),
        )
        self.model = unpack_model(container, display_name) if container.kind == "model" else None
        self.vectors = self.model.vectors if self.model else unpack_vectors(container, display_name)
        self.import_warnings = get_import_warnings(container)
        self.examples = build_examples(
            self.model.vocabulary_vectors if self.model else self.vectors, run.source
        )
        self._corpus: Corpus | None = None
        self._split_halves: SplitHalfEmbeddings | None = None
        self.maps_directory = self.directory / files.MAPS_DIRECTORY

    @cached_property
    def tree(self) -> TreeView:
        assert self.model, "bare vectors have no counts"
        return TreeView(self.model.tree, self.model.vocabulary)

    @cached_property
    def gapped_sentence(self) -> str:
        return self.examples.sentence or build_example_sentence(
            self.corpus, self.examples.words, GAP
        )

    @cached_property
    def tour_examples(self) -> dict[str, str]:
        """The tour examples that this run supports. A PPMI-SVD model, say, cannot fill a blank."""
        model, examples = self.model, {"word": self.examples.words[:2][-1]}
        if self.examples.analogies:
            examples["sum"] = next(iter(self.examples.analogies))
        if relation_sets := select_relation_sets(self.vectors):
            examples["pairs"] = relation_sets[0][1]
        if select_weat_sets(self.vectors):
            examples["weat"] = ""
        if model:
            words = model.vocabulary.words
            examples |= {"frequent": words[0], "rare": words[len(words) * 3 // 4]}
        if self.corpus:
            examples["text"] = ""
        if model and model.parameters:
            examples["gapped"] = self.gapped_sentence
        if model and model.parameters and not model.config.word_order:
            examples["unordered"] = ""
        if self.corpus:
            examples["target"] = choose_example_word(self.corpus, self.vectors, examples["word"])
        return examples

    @property
    def corpus(self) -> Corpus | None:
        """The run's corpus, or None if it has none or its file is corrupt."""
        if self._corpus is None and self.run.corpus:
            with suppress(ExplorerError):
                self._corpus = self._workspace.load_corpus(self.run)
        return self._corpus

    @cached_property
    def snapshots(self) -> Snapshots | None:
        return files.read_snapshots(
            self.directory, self._workspace.format_file_path(self.run, files.SNAPSHOTS_FILE)
        )

    @property
    def split_half_embeddings(self) -> SplitHalfEmbeddings | None:
        """None if not trained yet, or if the text's duplicates were split across the halves."""
        split_halves = self._split_halves = self._split_halves or files.read_split_halves(
            self.directory
        )
        is_inflated = (
            split_halves
            and not split_halves.has_grouped_duplicates
            and self.corpus
            and self.corpus.segments.duplicate_fraction >= NOTABLE_DUPLICATE_FRACTION
        )
        return None if is_inflated else split_halves

    def save_split_halves(self, split_halves: SplitHalfEmbeddings) -> None:
        self._split_halves, store = (
            split_halves,
            self._workspace.get_owner_workspace(self.run).store,
        )
        with (
            suppress(ExplorerError),
            store.lock_for_writing(),
        ):  # on failure, they stay in memory only
            if files.read_metadata(self.directory).created == self.run.created:  # it may be deleted
                store.write_file(
                    self.directory / files.SPLIT_HALVES_FILE,
                    files.serialize_split_halves(split_halves),
                )

    @cached_property
    def score(self) -> NeighbourScore | None:
        model, corpus = self.model, self._find_scored_corpus()
        if not (model and corpus):
            return None
        unique_only = model.history.saw_validation_copies
        return compute_neighbour_score(corpus, model.config.holdout, model.matrix, unique_only)

    def compute_score_curve(self, on_progress: OnProgress) -> list[ScorePoint]:
        model, corpus = self.model, self._find_scored_corpus()
        if not (model and corpus):
            return []
        return compute_score_curve(model, corpus, self.snapshots, on_progress)

    def _find_scored_corpus(self) -> Corpus | None:
        """Prefer an instance that is in memory, whose validation set may be prepared already."""
        return find_loaded_corpus(self.run.corpus) or self.corpus

    @cached_property
    def undertraining(self) -> Undertraining | None:
        return detect_undertraining(self.vectors, self.model.history if self.model else None)

    @cached_property
    def pretrained_source(self) -> PretrainedSource:
        """This run as a source for fine-tuning."""
        return PretrainedSource(format_source_name(self.run), self.vectors, self.model)

    @cached_property
    def sentence_search(self) -> SentenceSearch:
        assert self.corpus, "an import has no text"
        return SentenceSearch(self.corpus, self.vectors)

    def load_selections(self) -> files.Selections:
        return load_selections(self._workspace, self.run)
