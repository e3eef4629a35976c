"""Backward compatibility of stored files. Never regenerate the files under stored/."""

import json
import shutil
from pathlib import Path

import pytest
import safetensors.numpy

from tests.helpers import run_training
from w2v_core import Corpus, Model, TrainConfig, Vectors, train
from w2v_core.analysis.evidence.quotations import Concordance
from w2v_core.common.config import TextConfig
from w2v_core.common.container import Container, parse_container
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import InlineText
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.embeddings.vectors import get_import_warnings
from w2v_core.workspace.experiments.series import restore_trials
from w2v_core.workspace.runs import build_reproduction
from w2v_core.workspace.runs.files import read_selections, read_snapshots, read_split_halves
from w2v_core.workspace.runs.integrity import find_corruption, repair_corpus
from w2v_core.workspace.runs.texts import compute_digest, match_corpus_to_digest
from w2v_core.workspace.runs.workspace import Workspace

VERSION_1 = Path(__file__).parent / "stored" / "version-1"
VERSION_2 = VERSION_1.with_name("version-2")  # with checksums
VERSION_3 = VERSION_1.with_name("version-3")  # of models only
VERSION_4 = VERSION_1.with_name("version-4")  # of models, with version 3 of corpora
VERSION_5 = VERSION_1.with_name("version-5")  # of models, with version 1 of pending jobs
VERSION_6 = VERSION_1.with_name("version-6")  # of models, with version 2 of split halves
VERSION_7 = VERSION_1.with_name("version-7")  # of models, with version 4 of vectors and snapshots
FIRST_OCCURRENCE_ORDER = ["lizzy", "likes", "北京"]  # legacy order of equal counts


@pytest.fixture(params=[VERSION_1, VERSION_2], ids=lambda path: path.name)
def workspace(request, tmp_path):
    return Workspace(shutil.copytree(request.param, tmp_path / "copy"))


def test_stored_runs_and_corpus_load(workspace):
    runs = workspace.list_runs()
    assert [(run.number, run.source) for run in runs] == [(3, "a.vec"), (2, "a.csv"), (1, "a.csv")]
    assert [find_corruption(workspace, run) for run in runs] == [[], [], []]
    corpus = workspace.load_corpus(runs[-1])
    assert corpus.get_sentence(0) == ["elizabeth", "likes", "北京"]
    assert (corpus.origins[0].column, corpus.config.words) == ("text", ("Elizabeth = Lizzy",))
    assert len(train(corpus, TrainConfig(epochs=1)).vectors) == 3


def test_version_1_models_load():
    model = Model.load(VERSION_1 / "runs" / "1" / "model.w2v")
    assert (model.config.output_layer, model.config.dim) == ("hierarchical", 4)
    assert (model.history.outcome, len(model.history.epoch_losses)) == ("finished", 2)
    assert model.vocabulary.get_count("tea") == 1
    assert [model.tree.get_code(word) for word in range(3)] == ["0", "11", "10"]
    assert model.vectors.similarity("Lizzy", "北京") == pytest.approx(0.163842, abs=1e-5)
    assert Model.load(VERSION_1 / "runs" / "2" / "model.w2v").network.output_biases.any()


def test_version_2_models_load():
    first, second = (Model.load(VERSION_2 / "runs" / run / "model.w2v") for run in "12")
    assert (first.config.output_layer, first.vectors.matrix.shape) == ("hierarchical", (3, 4))
    assert (first.history.outcome, len(first.history.epoch_losses)) == ("finished", 2)
    assert (first.vocabulary.get_count("tea"), "Lizzy" in first.vectors) == (1, True)
    assert second.network.output_biases.any()


def test_version_1_model_defaults_to_classic_aim():
    config = Model.load(VERSION_1 / "runs" / "1" / "model.w2v").config
    assert (config.aim, config.word_order, config.subwords) == ("classic", False, "none")


def test_old_layout_under_version_6_is_migrated(tmp_path):
    """Releases up to version 6 stored an imported model's document unchanged."""
    source_path, copy_path = VERSION_1 / "runs" / "1" / "model.w2v", tmp_path / "copy.w2v"
    arrays = safetensors.numpy.load_file(source_path)
    document = json.loads(arrays.pop("w2v_explorer").tobytes()) | {"version": 6}
    Container("model", document, arrays).write(copy_path)
    actual, expected = Model.load(copy_path), Model.load(source_path)
    assert (actual.config, actual.history) == (expected.config, expected.history)
    assert (actual.config.aim, actual.history.saw_validation_copies) == ("classic", True)


def test_migrated_model_is_unchanged_by_saving_and_loading():
    data = (VERSION_1 / "runs" / "1" / "model.w2v").read_bytes()
    migrated = parse_container(data, "model", ("model",))
    assert parse_container(migrated.to_bytes(), "copy", ("model",)).document == migrated.document


def test_version_3_models_load():
    ppmi_svd, fine_tuned = (Model.load(VERSION_3 / name) for name in ("counts.w2v", "adapted.w2v"))
    assert (ppmi_svd.parameters, ppmi_svd.vectors.words) == (
        None,
        ["elizabeth", "likes", "北京"],
    )
    assert (fine_tuned.history.started_from, fine_tuned.network.output_vectors.shape) == (
        "counts.w2v",
        (3, 8),
    )
    for vectors in (fine_tuned.vectors, Vectors.load(VERSION_3 / "adapted.w2v")):
        assert vectors.words == ["jane", "likes", "北京", "elizabeth"]
        with pytest.warns(UserWarning, match="composed"):
            assert vectors.similarity("liked", "elizabeth") == pytest.approx(0.452068, abs=1e-5)


def test_corpus_digest_matches_version_1():
    assert (
        compute_digest(
            Corpus.from_text("Lizzy likes 北京.").reorder_vocabulary(FIRST_OCCURRENCE_ORDER)
        )
        == "c26ed54e732ea411ee333e0a7c0343a1"
    )


def test_bit_flip_in_stored_corpus_is_detected_and_repaired(workspace):
    run, (path,) = workspace.list_runs()[-1], (workspace.home / "corpora").iterdir()
    corpus, original_bytes = workspace.load_corpus(run), path.read_bytes()
    repair_corpus(workspace, run, corpus)
    assert path.read_bytes() == original_bytes
    path.write_bytes(original_bytes.replace(b"likes", b"liker"))
    workspace = Workspace(workspace.home)
    assert path.name in find_corruption(workspace, run)[0].detail
    repair_corpus(workspace, run, corpus)
    assert workspace.load_corpus(run).get_sentence(0) == corpus.get_sentence(0)


def test_stored_imported_vectors_load(workspace):
    with pytest.warns(UserWarning, match="duplicate"):
        vectors = Vectors.load(workspace.home / "runs" / "3" / "model.w2v")
    assert (vectors.words, vectors.matrix.tolist()) == (["a", "b"], [[1, 2], [3, 4]])


def test_stored_selections_and_snapshots_load(workspace):
    directory = workspace.get_run_directory(workspace.list_runs()[-1])
    assert read_selections(directory) == {"Cast": ["elizabeth"], "地名": ["北京"]}
    snapshots = read_snapshots(directory)
    assert (snapshots.epochs[0], snapshots.epochs[-1]) == (0, 2)
    final = Model.load(directory / "model.w2v").vectors.matrix
    assert snapshots.vectors[-1] == pytest.approx(final / abs(final).max(), abs=1e-3)


def test_version_4_stores_documents_and_source_text(tmp_path):
    workspace = Workspace(shutil.copytree(VERSION_4, tmp_path / "copy"))
    (run,) = workspace.list_runs()
    corpus = workspace.load_corpus(run)
    assert Concordance(corpus, [0]).build_records(9) == [
        {"source": "a.csv, row 1", "sentence": "Lizzy likes 北京!", "year": "1813"},
        {"source": "a.csv, row 2", "sentence": "Jane likes tea.", "year": "1814"},
    ]
    assert corpus.removed == {"tags": 2}
    assert Model.load(workspace.get_run_directory(run) / "model.w2v").text_config.drop_residue

    (source_text_path,) = workspace.home.glob("corpora/*.wording")
    original_bytes = source_text_path.read_bytes()
    source_text_path.unlink()
    source_text_path.write_bytes(original_bytes.replace(b"tea", b"pea"))
    assert find_corruption(workspace, run)[0].part == "text"
    repair_corpus(workspace, run, corpus)
    assert source_text_path.read_bytes() == original_bytes
    workspace.delete_run(run)
    assert list(workspace.home.glob("corpora/*")) == []


def test_legacy_digest_matches_corpus_without_documents():
    corpus = read_corpus(
        [InlineText("Text", "Lizzy likes 北京.")], TextConfig(), keep_documents=True
    )
    assert (
        match_corpus_to_digest(
            corpus, "c26ed54e732ea411ee333e0a7c0343a1", FIRST_OCCURRENCE_ORDER
        ).documents
        is None
    )


def test_version_5_shared_models_and_pending_jobs_load(tmp_path):
    workspace = Workspace(shutil.copytree(VERSION_5, tmp_path / "copy"))
    workspace_model = Model.load(
        workspace.get_run_directory(workspace.list_runs()[0]) / "model.w2v"
    )
    shared = Model.load(VERSION_5 / "shared.w2v")
    assert workspace_model.vocabulary.all_words == ["elizabeth", "likes", "北京", "coffee", "tea"]
    assert shared.vocabulary.all_words == workspace_model.vocabulary.words
    assert ("Lizzy" in workspace_model.vectors, "Lizzy" in shared.vectors) == (True, False)
    assert shared.vectors.matrix.tolist() == workspace_model.vectors.matrix.tolist()

    (trial,) = restore_trials(workspace.pending_jobs.list_unowned_jobs()[0], workspace)
    assert (trial.corpus.tokens, trial.config.dim, trial.varied) == (8, 3, {"window": 1})


def test_reproduction_is_exact_only_from_version_5(tmp_path):
    for version, is_exact in ((VERSION_4, False), (VERSION_5, True)):
        workspace = Workspace(shutil.copytree(version, tmp_path / version.name))
        (run,) = workspace.list_runs()
        assert (
            build_reproduction(workspace.read_summary(run), workspace.load_corpus(run)).is_exact
            == is_exact
        )


def test_version_5_stores_note_templates(tmp_path):
    workspace = Workspace(shutil.copytree(VERSION_5, tmp_path / "copy"))
    (note,) = workspace.load_corpus(workspace.list_runs()[0]).notes
    assert note == "a.txt: 1 character is damaged or not utf-8."
    assert note.values == {"name": "a.txt", "encoding": "utf-8"}
    (import_warning,) = get_import_warnings(read_vectors(VERSION_5 / "vectors.w2v"))
    assert import_warning.values["flaw"].template == "a duplicate row, of which the first is kept"


def test_snapshots_store_row_indices_from_version_3():
    assert read_snapshots(VERSION_2 / "runs" / "1").rows == [0, 1, 2]
    snapshots = read_snapshots(VERSION_5 / "snapshots-3")
    assert (snapshots.epochs, snapshots.rows, snapshots.start_score) == (
        [0, 2],
        [1, 4],
        [0.5, 0.01],
    )
    assert snapshots.vectors.tolist() == [[[0.5], [-1]], [[1], [0.25]]]


def test_version_1_split_halves_load():
    assert (
        read_split_halves(VERSION_5 / "halves-1").quantized.tolist()
        == [[[76, 102], [127, 0], [0, 0]]] * 6
    )


def test_version_6_records_how_duplicates_were_split():
    model = Model.load(VERSION_6 / "model.w2v")
    assert model.vectors["lizzy"].tolist() == pytest.approx([-0.468643, 0.299570], abs=1e-6)
    assert not model.history.saw_validation_copies
    assert Model.load(VERSION_5 / "shared.w2v").history.saw_validation_copies
    assert read_split_halves(VERSION_6).quantized.tolist() == [[[76, 102], [127, 0]]] * 6
    assert read_split_halves(VERSION_6).has_grouped_duplicates


@pytest.mark.parametrize(("copy_count", "is_used"), [(1, True), (2, False)])
def test_version_1_split_halves_are_ignored_for_duplicates(user, copy_count, is_used):
    corpus = Corpus.from_text("Lizzy likes 北京. " * copy_count)
    run = run_training(user, corpus).run
    shutil.copy(VERSION_5 / "halves-1" / "halves", user.workspace.get_run_directory(run))
    assert (user.load_run(run).split_half_embeddings is not None) == is_used


def test_version_7_stores_noise_exponent_tokenizer_and_scored_matrices():
    model = Model.load(VERSION_7 / "model.w2v")
    assert model.vectors["lizzy"].tolist() == pytest.approx(
        [-0.1098942905664444, 0.24808716773986816]
    )
    assert model.config.noise_exponent == 0.5
    assert Model.load(VERSION_6 / "model.w2v").config.noise_exponent == 0.75
    vectors = Vectors.load(VERSION_7 / "vectors.w2v")
    assert vectors["king"].tolist() == [4, 4, 0]
    with pytest.raises(ValueError, match="##dom"):
        vectors.most_similar("kingdom")
    snapshots = read_snapshots(VERSION_7)
    assert (snapshots.matrix_epochs, snapshots.matrices.tolist()) == ([0], [[[127, -64], [0, 127]]])
    assert snapshots.dynamics == {
        "scales": [0.5, 2],
        "pairs": [[1, 0]],
        "dot_products": [[0], [1.5]],
    }
    older = read_snapshots(VERSION_5 / "snapshots-3")
    assert (older.matrix_epochs, len(older.matrices), older.dynamics) == ([], 0, None)
