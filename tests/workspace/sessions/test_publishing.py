import shutil

import pytest

from tests.helpers import build_corpus, import_bytes, run_training
from w2v_core import ExplorerError, TrainConfig, Vectors, train
from w2v_core.common.config.access import OWNER_KEY_VARIABLE, SHARED_VARIABLE, AccessPolicy
from w2v_core.workspace.runs import (
    find_corruption,
    find_published_copy,
    publish_run,
    save_selection,
)
from w2v_core.workspace.sessions import UserRegistry, export_run, generate_key, plan_split_halves

TEXT = "The cat sat with Jane. The dog sat with Bob. " * 30 + "Zelda hid in the attic."


@pytest.fixture
def loaded_run(user):
    corpus = build_corpus("notes.txt", TEXT, min_count=5, words=("participant = Jane",))
    loaded_run = user.load_run(run_training(user, corpus).run)
    save_selection(user.workspace, loaded_run.run, "People", ["Jane", "Zelda", "bob"])
    return loaded_run


@pytest.fixture
def visitor(home, user):
    users = UserRegistry(home, is_shared=True)
    yield users.get_user(generate_key())
    users.close()


def test_publication_without_text_leaks_no_sentences(user, loaded_run, visitor, world):
    run_training(user, world)
    assert visitor.workspace.list_runs() == []
    publish_run(user.workspace, loaded_run, include_text=True)
    publish_run(user.workspace, loaded_run, include_text=False)
    (run,) = visitor.workspace.list_runs()
    published_run = visitor.load_run(run)
    assert (f"{run.number}", published_run.corpus, published_run.load_selections()) == (
        "P1",
        None,
        {"People": ["participant", "bob"]},
    )
    assert published_run.vectors.most_similar("cat") == loaded_run.vectors.most_similar("cat")
    assert visitor.resolve_linked_text(loaded_run.run.corpus) is None
    files = [path for path in (user.workspace.home / "published").rglob("*") if path.is_file()]
    stored_bytes = b"".join(path.read_bytes() for path in files).lower()
    assert not any(word in stored_bytes for word in (b"zelda", b"attic", b"jane"))


def test_visitor_run_on_published_text_survives_source_deletion(user, loaded_run, visitor):
    user.scheduler.submit(plan_split_halves(loaded_run)).wait()
    loaded_run.maps_directory.mkdir()
    (loaded_run.maps_directory / "a.npy").write_bytes(b"the owner's layout")
    publish_run(user.workspace, loaded_run, include_text=True)
    published_run = visitor.load_run(visitor.workspace.get_default_run())
    assert published_run.split_half_embeddings and (published_run.maps_directory / "a.npy").exists()
    corpus = visitor.resolve_linked_text(loaded_run.run.corpus).latest.task.get_result()
    visitor_run = run_training(visitor, corpus, window=1).run
    assert [str(run.number) for run in visitor.workspace.list_runs()] == ["1", "P1"]
    save_selection(visitor.workspace, visitor_run, "Mine", ["cat"])
    assert (
        [*visitor.load_run(visitor_run).load_selections()],
        [*published_run.load_selections()],
    ) == (
        ["People", "Mine"],
        ["People"],
    )

    user.workspace.delete_run(loaded_run.run)
    assert (
        visitor.workspace.list_runs() == [visitor_run]
        and find_corruption(visitor.workspace, visitor_run) == []
    )
    assert not [*(user.workspace.home / "published" / "corpora").iterdir()]


def test_published_run_is_exportable_and_read_only(user, loaded_run, visitor):
    publish_run(user.workspace, loaded_run, include_text=True)
    (run,), workspace = visitor.workspace.list_runs(), visitor.workspace
    assert export_run(workspace, visitor.load_run(run), "text")
    for mutation in (
        lambda: workspace.delete_run(run),
        lambda: workspace.rename_run(run, "Mine"),
        lambda: save_selection(workspace, run, "People", [], "People"),
        lambda: publish_run(workspace, visitor.load_run(run), True),
    ):
        with pytest.raises(ExplorerError, match="Run P1 is published"):
            mutation()
    user.workspace.unpublish_run(loaded_run.run)
    assert (workspace.list_runs(), find_published_copy(user.workspace, loaded_run.run)) == (
        [],
        None,
    )


@pytest.mark.parametrize(
    ("shared", "key", "supplied_key", "is_accepted"),
    [
        ("1", "k" * 20, "k" * 20, True),
        ("1", "k" * 20, "k" * 19 + "é", False),
        ("1", "k" * 20, None, False),
        ("1", "", "", False),
        ("1", "short", "short", False),
        ("", "k" * 20, "k" * 20, False),
    ],
)
def test_owner_key_requires_min_length_and_sharing(
    monkeypatch, shared, key, supplied_key, is_accepted
):
    monkeypatch.setenv(SHARED_VARIABLE, shared)
    monkeypatch.setenv(OWNER_KEY_VARIABLE, key)
    assert AccessPolicy("0.0.0.0").is_owner_key(supplied_key) is is_accepted


def read_published_bytes(user):
    paths = (user.workspace.home / "published").rglob("*")
    return b"".join(path.read_bytes() for path in paths if path.is_file())


def test_published_run_hides_file_name_by_default(user, loaded_run, visitor):
    publish_run(user.workspace, loaded_run, include_text=False)
    assert visitor.workspace.list_runs()[0].source == "an untitled text"
    assert b"notes.txt" not in read_published_bytes(user)
    publish_run(user.workspace, loaded_run, False, "Case notes")
    assert visitor.workspace.list_runs()[0].source == "Case notes"


def test_published_import_hides_source_file_names(user, world, tmp_path):
    Vectors(["king", "queen"], [[1, 0], [0, 1]]).export(
        pretrained_path := tmp_path / "patients.vec"
    )
    train(world, TrainConfig(epochs=1), start=pretrained_path).save(path := tmp_path / "m.w2v")
    for name, data in [("m.w2v", path.read_bytes()), ("patients.txt", b"a 1 2\na 3 4\nb 5 6\n")]:
        publish_run(
            user.workspace, user.load_run(import_bytes(user, name, data)), include_text=False
        )
    assert b"patients" not in read_published_bytes(user)


def test_killed_publication_text_is_hidden_and_deleted(user, loaded_run, visitor, tmp_path):
    publications = user.workspace.publications
    publish_run(user.workspace, loaded_run, include_text=True)
    shutil.copytree(publications.home, backup_directory := tmp_path / "with_text")
    publish_run(user.workspace, loaded_run, include_text=False)
    # Recreate the files left by a server killed before it renames the draft.
    shutil.copytree(
        backup_directory / "runs" / "1", publications.runs_directory / ".draft-0-0-dead"
    )
    shutil.copytree(
        backup_directory / "corpora", publications.corpus_store.directory, dirs_exist_ok=True
    )

    assert visitor.resolve_linked_text(loaded_run.run.corpus) is None
    user.workspace.unpublish_run(loaded_run.run)
    assert b"attic" not in read_published_bytes(user)


def test_unpublishing_revokes_visitor_loaded_text(user, loaded_run, visitor):
    publish_run(user.workspace, loaded_run, include_text=True)
    text = visitor.resolve_linked_text(loaded_run.run.corpus)
    text.latest.task.wait()
    visitor.text = text = text.with_options(min_count=1)
    assert "attic" in text.latest.task.get_result().vocabulary.words
    visitor.stop_jobs().wait()
    user.workspace.unpublish_run(loaded_run.run)
    assert "attic" not in visitor.text.latest.task.get_result().vocabulary.all_words
    assert not visitor.workspace.corpus_store.list_digests()
