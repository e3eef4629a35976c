import time
from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import get_sentences, import_bytes, run_training, start_training, wait_until
from w2v_core import Corpus, ExplorerError, TrainConfig
from w2v_core.common.config import TextConfig
from w2v_core.common.progress import ignore_progress
from w2v_core.corpus.readers.sources import PASTED_TEXT_NAME, InlineText, Upload
from w2v_core.embeddings.queries import find_watched_neighbours
from w2v_core.training.engines.numba.engine import NumbaEngine
from w2v_core.training.model import pack_model
from w2v_core.word2vec.network import Word2Vec
from w2v_core.workspace.experiments import EXPERIMENT_PRESETS, build_sweep_trials, parse_variation
from w2v_core.workspace.runs.selections import load_selections, save_selection
from w2v_core.workspace.runs.workspace import Workspace
from w2v_core.workspace.sessions.transfers import export_run, import_run

QUICK_CONFIG = TrainConfig(epochs=2, engine="numba")


def test_runs_persist_and_share_one_corpus_file(user, world, home):
    saved = [run_training(user, world, seed=seed).run for seed in (1, 2)]
    reopened_workspace = Workspace()
    assert reopened_workspace.list_runs() == saved[::-1]
    np.testing.assert_array_equal(reopened_workspace.load_corpus(saved[0]).ids, world.ids)
    assert len(list((home / "corpora").glob("*.corpus"))) == 1
    assert user.load_run(saved[1]).model.config.seed == 2


def test_job_pauses_resumes_and_stops(user, world):
    job = start_training(user, world)
    wait_until(lambda: job.progress)
    job.pause()
    wait_until(lambda: job._queue.get_position(job) is None)
    paused_at = job.progress.words
    time.sleep(0.3)
    assert job.progress.words == paused_at

    job.resume()
    wait_until(lambda: job.progress.words > paused_at)
    job.stop()
    job.wait()
    history = user.load_run(job.run).model.history
    assert history.outcome == "stopped"
    assert history.words > paused_at


def test_concurrent_training_job_is_rejected(user, world):
    job = start_training(user, world)
    with pytest.raises(ExplorerError, match="another of yours is going on"):
        start_training(user, world, seed=2)
    assert user.trainer.job is job


def test_worker_thread_error_is_recorded_on_job(user, world, monkeypatch):
    original_train_windows = NumbaEngine.train_windows

    def fail_in_worker_thread(self, windows, targets, rate, thread, centers):
        if thread:
            raise RuntimeError("a bad day")
        time.sleep(0.01)
        return original_train_windows(self, windows, targets, rate, thread, centers)

    monkeypatch.setattr(NumbaEngine, "train_windows", fail_in_worker_thread)
    monkeypatch.setattr(f"{NumbaEngine.__module__}._MIN_WORDS_PER_THREAD", 1)
    assert "RuntimeError: a bad day" in run_training(user, world, threads=2).error


def test_diverged_run_is_saved(user, world):
    job = run_training(user, world, lr=100)
    assert "diverged" in job.error
    assert np.isfinite(user.load_run(job.run).vectors.matrix).all()


def test_failed_save_retains_unsaved_model(user, world, home):
    home.write_text("a file, where the folder should be")
    job = run_training(user, world)
    assert "could not be saved" in job.error
    assert "king" in job.unsaved_model.vectors


def test_run_with_corrupt_metadata_is_listed(user, world, home):
    runs = [run_training(user, world).run for _ in range(2)]
    (home / "runs" / "2" / "run.json").write_text("{")
    listed_runs = user.workspace.list_runs()[::-1]
    assert [run.corpus for run in listed_runs] == [run.corpus for run in runs]
    assert [run.name for run in listed_runs] == [runs[0].name, "CBOW, hierarchical softmax"]
    assert run_training(user, world).run.number == 3


def wait_for_text(text):
    text.latest.task.wait()
    return text


def build_upload(name, words):
    return Upload(name, words.encode())


def test_min_count_change_reuses_token_ids(user):
    changed = wait_for_text(user.text.with_options(min_count=100)).current.corpus
    assert changed.ids is user.text.current.corpus.ids
    assert changed.vocabulary.counts.min() >= 100


def test_corpus_without_source_text_can_be_pruned_but_not_retokenized(user):
    corpus = Corpus.from_text("one two two three three three", min_count=1)
    text = wait_for_text(user.resolve_linked_text(run_training(user, corpus).run.corpus))
    assert text.current.corpus.ids.tolist() == corpus.ids.tolist()
    text = wait_for_text(wait_for_text(text.with_options(min_count=2)).with_options(keep_case=True))
    assert "upload it again" in text.error
    assert (text.current.corpus.vocabulary.words, text.get_option("keep_case")) == (
        ["three", "two"],
        True,
    )
    assert wait_for_text(text.with_options(keep_case=False)).error is None
    assert user.resolve_linked_text("0" * 32) is None
    sample = wait_for_text(user.resolve_linked_text("sample:world", min_count=100)).current
    assert (sample.link_id, sample.corpus.vocabulary.min_count) == ("sample:world", 100)


@pytest.mark.parametrize("data", [b"", b"\x89PNG\r\n\x1a\n" + bytes(99), b"PK\x03\x04cut"])
def test_rejected_upload_preserves_current_corpus(user, data):
    valid_upload, invalid_upload = build_upload("a.txt", "good words"), Upload("b", data)
    text = wait_for_text(
        wait_for_text(
            user.text.with_sources([InlineText(PASTED_TEXT_NAME, "pasted")])
        ).with_uploads([invalid_upload])
    )
    assert (bool(text.error), text.current.corpus.get_sentence(0)) == (True, ["pasted"])
    assert wait_for_text(text.with_options(min_count=1)).error is None
    text = text.with_uploads(removed=[invalid_upload])
    assert (text.error, text.uploads, text.current.corpus.name) == (None, (), PASTED_TEXT_NAME)
    assert wait_for_text(text.with_uploads([valid_upload])).current.corpus.name == "a.txt"


def test_rejected_table_loads_after_column_is_corrected(user):
    table = build_upload("a.csv", "id,text\n1,some words here\n2,more words")
    text = wait_for_text(
        wait_for_text(user.text.with_uploads([table])).with_options(column="nothing")
    )
    assert (bool(text.error), text.get_option("column")) == (True, "nothing")
    assert wait_for_text(text.with_options(column="text")).error is None


def test_word_lists_persist_across_uploads_and_are_offered_for_new_text(user):
    text = wait_for_text(
        user.text.with_uploads([build_upload("a", "one"), build_upload("b", "two said")])
    )
    text = wait_for_text(text.with_options(stop_words=("said",)))
    text = wait_for_text(text.with_uploads([build_upload("c", "three"), build_upload("a", "one")]))
    assert get_sentences(text.current.corpus) == ["one", "two", "three"]
    assert not text.current.previous_config
    rejected = wait_for_text(text.with_uploads([build_upload("d", "")], removed=text.uploads))
    assert (bool(rejected.error), rejected.current.previous_config) == (True, None)
    other = wait_for_text(text.with_sources([InlineText(PASTED_TEXT_NAME, "he said")]))
    assert (other.current.previous_config.stop_words, other.current.corpus.tokens) == (("said",), 2)
    applied = wait_for_text(other.with_previous_lists()).current
    assert (applied.previous_config, applied.corpus.tokens) == (None, 1)


def test_upload_with_duplicate_name_gets_suffix(user):
    text = wait_for_text(user.text.with_uploads([build_upload("notes.txt", "first")]))
    text = wait_for_text(
        text.with_uploads([build_upload("notes.txt", "second"), build_upload("notes.txt", "first")])
    )
    assert sorted(file.name for file in text.uploads) == ["notes (2).txt", "notes.txt"]
    assert sorted(get_sentences(text.current.corpus)) == ["first", "second"]


def test_column_and_encoding_persist_across_uploads_and_reset_for_new_text(user):
    table = Upload("a.csv", "title,text\ncafé,many more words here".encode("cp850"))
    text = wait_for_text(
        wait_for_text(user.text.with_uploads([table])).with_options(
            column="title", encoding="cp850"
        )
    )
    text = wait_for_text(text.with_uploads([other := build_upload("b.txt", "tea")]))
    assert get_sentences(text.current.corpus) == ["café", "tea"]
    assert get_sentences(wait_for_text(text.with_uploads(removed=[other])).current.corpus) == [
        "café"
    ]
    new_config = wait_for_text(text.with_sources([build_upload("c.txt", "new")])).current.config
    assert (new_config.column, new_config.encoding) == (None, None)


def test_with_settings_of_skips_file_specific_options(user):
    text = wait_for_text(user.text.with_sources([InlineText(PASTED_TEXT_NAME, "A a a b b c d")]))
    text = wait_for_text(text.with_options(stop_words=("d",)))
    source_config = TextConfig(min_count=2, keep_case=True, column="body", stop_words=("b",))
    corpus = wait_for_text(text.with_settings_of(source_config)).current.corpus
    assert (corpus.vocabulary.words, corpus.tokens, corpus.config.column) == (["a"], 4, None)


def test_is_unchanged_detects_no_op_word_list(user):
    text = wait_for_text(user.text.with_sources([InlineText(PASTED_TEXT_NAME, "one two")]))
    word_lists = ("one",), ("one = two",), ("uno = one",)
    unchanged_flags = [
        wait_for_text(text.with_options(words=words)).current.is_unchanged for words in word_lists
    ]
    assert unchanged_flags == [True, False, False]


def test_sweep_does_not_change_default_run(user, world):
    run = run_training(user, world).run
    user.trainer.start_trials(
        trials := build_sweep_trials(world, QUICK_CONFIG, [parse_variation("seed", "2, 3")])
    )
    user.trainer.job.wait()
    assert (len(Workspace().list_runs()), Workspace().get_default_run()) == (3, run)
    assert user.trainer.job.is_subset_of(trials)
    assert not user.trainer.job.is_subset_of(EXPERIMENT_PRESETS["models"].build_trials(world))


def test_word_limit_applies_to_native_model_import(user, model):
    file = Upload("m.w2v", pack_model(model).to_bytes())
    loaded_run = user.load_run(import_run(user.workspace, user.limits, file, 10, ignore_progress))
    assert (loaded_run.vectors.words, "first 10" in loaded_run.import_warnings[0]) == (
        model.vectors.words[:10],
        True,
    )


@pytest.mark.parametrize("format", ["text", "binary", "model"])
def test_watched_queried_and_exported_neighbours_match(user, world, format):
    loaded_run = user.load_run(run_training(user, world, aim="kind").run)
    queried = loaded_run.vectors.most_similar("king", 5)
    watched = find_watched_neighbours(loaded_run.vectors, "King")
    data = export_run(user.workspace, loaded_run, format)
    imported_neighbours = user.load_run(import_bytes(user, "sent", data)).vectors.most_similar(
        "king", 5
    )
    assert watched == [*dict(queried)]
    assert imported_neighbours == queried


def test_save_selection_rejects_duplicate_name_and_renames_on_edit(user, world):
    run, workspace = run_training(user, world).run, user.workspace
    save_selection(workspace, run, "A", ["king"])
    save_selection(workspace, run, "B", ["queen"])
    for edited in (None, "B"):
        with pytest.raises(ExplorerError, match="already a selection"):
            save_selection(workspace, run, " A ", ["man"], edited)
    save_selection(workspace, run, "C", ["king", "boy"], edited_name="A")
    assert list(load_selections(workspace, run).items()) == [
        ("C", ["king", "boy"]),
        ("B", ["queen"]),
    ]


def test_run_summary_builds_no_network(user, world, monkeypatch):
    run = run_training(user, world, window=3).run
    model = user.load_run(run).model
    monkeypatch.setattr(Word2Vec, "__init__", lambda *_: pytest.fail("it built one"))
    summary = user.results.get_summary(run)
    assert (summary.config, summary.history) == (model.config, model.history)
    assert user.results.get_summary(import_bytes(user, "v.txt", b"a 1.5 1\nb 2.5 1\n")) is None
    (user.workspace.get_run_directory(run) / "model.w2v").write_bytes(b"cut off")
    assert user.workspace.read_summary(run) is None


def test_partial_series_resumes_with_missing_trials(user, world):
    trials = EXPERIMENT_PRESETS["models"].build_trials(world)
    for trial_subset in (trials[:1], trials):
        saved = user.results.find_saved_runs(trial_subset)
        user.trainer.start_trials(
            [trial for trial, run in zip(trial_subset, saved, strict=True) if not run]
        )
        user.trainer.job.wait()
    saved = user.results.find_saved_runs(trials)
    assert [run.number for run in saved] == [1, 2, 3, 4]
    groups = user.results.group_by_perplexity(saved)
    assert [[run.number for run in group] for group in groups] == [[1, 2], [3, 4]]


def test_stopping_series_skips_remaining_trials(user, world):
    trials = build_sweep_trials(
        world, replace(QUICK_CONFIG, epochs=10_000), [parse_variation("seed", "2, 3, 4")]
    )
    user.trainer.start_trials(trials)
    wait_until(lambda: user.trainer.job.progress)
    user.trainer.job.stop()
    user.trainer.job.wait()
    assert len(user.workspace.list_runs()) == 1
    assert user.results.find_saved_runs(trials) == [None] * 3


def test_run_rename_selections_and_deletion(user, world, home):
    workspace = user.workspace
    first, second = (run_training(user, world).run for _ in range(2))
    workspace.rename_run(first, " ../皇家  <b> ")
    save_selection(workspace, first, "Royals", ["king", "queen"])
    assert workspace.list_runs()[1].name == "../皇家 <b>"
    assert user.load_run(first).load_selections() == {"Royals": ["king", "queen"]}

    workspace.delete_run(second)
    assert workspace.load_corpus(first).tokens == world.tokens
    workspace.delete_run(first)
    assert list((home / "corpora").glob("*.corpus")) == []
    with pytest.raises(ExplorerError, match="has been deleted"):
        save_selection(workspace, first, "Late", ["king"])
    assert run_training(user, world).run.number == 3  # run numbers are never reused


def test_uploads_are_read_in_natural_order(user):
    files = [Upload(f"book/part{n}.txt", f"word{n}".encode()) for n in (10, 1, 2)]
    corpus = user.text.with_uploads(files).latest.task.get_result()
    assert [corpus.get_sentence(n) for n in range(3)] == [["word1"], ["word2"], ["word10"]]
