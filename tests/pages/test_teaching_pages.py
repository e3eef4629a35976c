"""The pages Fill the blank and Huffman tree, and the empty state of every page."""

import re

from tests.pages.app_tab import AppTab
from w2v_core.corpus.corpus import load_sample_corpus


def test_pages_link_to_training_and_lesson_works_without_runs():
    tab = AppTab()
    for page in "map", "tree", "queries", "evaluate", "compare", "blank":
        assert "Go to training" in [link.label for link in tab.go_to_page(page).app.page_link]
    assert "eats" in str(tab.go_to_page("lesson").get_data("lesson_player")["plan"]["sentences"])


def test_tree_page_shows_construction_and_prediction(world_run):
    tab = AppTab("tree?word=tokyo")
    code = re.search(r"The code of tokyo\D*([01]+)", tab.text)[1]
    assert tab.get_ranked_words("predictions")[0] == "tokyo"
    assert len(tab.get_data("tree_diagram")["branchProbabilities"]) == len(code)
    assert "Merge 7 of 7" in tab.set_value("tree", "construction").click_button("Finish").text
    assert (
        tab.set_value("tree", "code-lengths").get_data("lengths_chart")["data"][-1]["name"]
        == "tokyo"
    )


def test_word2vec_fills_blank_without_download(add_run, world):
    add_run(world, epochs=None)
    tab = AppTab("blank")
    assert tab.get_ranked_words("word2vec_0")[0] == "tokyo"
    expected_tokens = ["They", "watch", "sumo", "in", "[MASK]", "from", "dawn", "to", "dusk", "."]
    assert tab.get_html_texts("slots", "token") == expected_tokens
    tab.click_button("Shuffle the context")
    assert "The probabilities are the same" in tab.text
    assert "The shuffle changed its input" in tab.text
    assert tab.get_html_texts("bag", "token") == ["from", "in", "sumo", "to"]
    assert tab.get_html_texts("slots", "changed") == ["3", "4", "6", "8"]
    assert sorted(tab.get_html_texts("slots", "token")) == sorted(expected_tokens)
    assert tab.find_widgets("Load the model")
    assert (
        "It learns from 2 of 10 positions" in tab.set_value("blank", "what-each-learns-from").text
    )
    cells = tab.get_data("bert_grid_chart")["data"][0]["z"]
    assert [sorted(row) for row in cells if any(row)] == [[0, *[1] * 8, 2]] * 2


def test_word_order_run_detects_shuffle(add_run, user):
    add_run(load_sample_corpus("sample:world-zh"), aim="kind", epochs=None)
    runs_before = user.workspace.list_runs()
    tab = AppTab("blank")
    assert tab.get_ranked_words("word2vec_0")[0] == "看"
    assert "The probabilities changed" in tab.click_button("Shuffle the context").text
    assert tab.get_html_texts("bag") == []
    assert user.workspace.list_runs() == runs_before


def test_bert_prediction_changes_after_shuffle(add_run, world, bert_directory):
    add_run(world)
    tab = AppTab("blank").set_value("bert", bert_directory).click_button("Load the model")
    assert len(tab.get_ranked_words("bert_0")) == 5
    assert "The probabilities changed" in tab.click_button("Shuffle the context").text
    assert "masked ones alone" in tab.set_value("blank", "what-each-learns-from").text
    rows = tab.get_data("bert_grid_chart")["data"][0]["text"]
    assert [float(loss) >= 0 for row in rows for loss in row if loss] == [True, True]
