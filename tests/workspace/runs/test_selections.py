from dataclasses import replace

from tests.helpers import build_corpus, run_training
from w2v_core import Corpus, Vectors
from w2v_core.embeddings import resolve_word_list
from w2v_core.workspace.runs.files import SELECTIONS_FILE, serialize_selections
from w2v_core.workspace.runs.selections import load_selections, save_selection


def test_runs_on_same_text_share_selections(user, world):
    workspace, first = user.workspace, run_training(user, world).run
    save_selection(workspace, first, "Royal", ["king"])
    second = run_training(user, world.reprune_vocabulary(replace(world.config, min_count=50))).run
    other = run_training(user, Corpus.from_text("a king of another text")).run
    assert (load_selections(workspace, second), load_selections(workspace, other)) == (
        {"Royal": ["king"]},
        {},
    )
    save_selection(workspace, second, "Court", ["king", "queen"], edited_name="Royal")
    assert load_selections(workspace, first) == {"Court": ["king", "queen"]}


def test_different_selection_with_same_name_is_not_overwritten(user, world):
    workspace, first, second = (
        user.workspace,
        run_training(user, world).run,
        run_training(user, world).run,
    )
    for run, word in ((first, "king"), (second, "queen")):  # the first release's layout
        (workspace.get_run_directory(run) / SELECTIONS_FILE).write_bytes(
            serialize_selections({"Mine": [word]})
        )
    save_selection(workspace, second, "Mine", ["paris"], edited_name="Mine")
    assert [load_selections(workspace, run)["Mine"] for run in (first, second)] == [
        ["king"],
        ["paris"],
    ]


def test_selection_accepts_word_containing_comma():
    vectors = Vectors(["1,000", ",", "a", "b"], [[1]] * 4)
    assert resolve_word_list(vectors, "1,000\n,\na,b") == ([0, 1, 2, 3], [])
    assert resolve_word_list(vectors, 'a, "1,000", b') == ([2, 0, 3], [])


def test_selections_are_keyed_by_text_content_not_file_name(user):
    workspace, text = user.workspace, "text\nThe King rides\nThe queen rides"
    first = run_training(user, build_corpus("data.csv", text)).run
    save_selection(workspace, first, "Royal", ["king"])
    unrelated = run_training(user, build_corpus("data.csv", "text\nsome sales figures")).run
    renamed = run_training(
        user, build_corpus("copy.csv", text, keep_case=True, stop_words=["rides"])
    ).run
    assert (load_selections(workspace, unrelated), load_selections(workspace, renamed)) == (
        {},
        {"Royal": ["king"]},
    )
    assert resolve_word_list(user.load_run(renamed).vectors, ["king"]).missing == []
    save_selection(workspace, unrelated, "Royal", ["king"])
    save_selection(workspace, unrelated, "Royal", [], edited_name="Royal")
    assert load_selections(workspace, first) == {"Royal": ["king"]}


def test_out_of_vocabulary_selection_entry_is_not_split():
    vectors = Vectors(["netherfield", "park"], [[1]] * 2)
    assert resolve_word_list(vectors, ["Netherfield Park"]) == ([], ["Netherfield Park"])
