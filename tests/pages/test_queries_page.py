"""The Queries page, and the words and analogies that it passes to other pages."""

import json
import re

import numpy as np

from tests.helpers import build_corpus
from tests.pages.app_tab import AppTab
from w2v_core.workspace.runs.selections import save_selection

NOVEL = "Mr. Darcy met Lizzy at Longbourn in 1813. Elizabeth saw Mr. Darcy at Meryton. " * 40


def get_strip_labels(tab):
    ticks = tab.get_data("strips_chart")["layout"]["yaxis"]["ticktext"]
    return [re.sub("<.*?>", "", tick.replace("<br>", ", ")) for tick in ticks]


def test_analogy_strips_match_vector_sum_and_cosine(world_run):
    tab = AppTab("queries")
    names = ["king", "− man", "+ woman", "= query vector", "queen, nearest neighbour"]
    assert get_strip_labels(tab) == names
    king, man, woman, total, queen = stored = np.array(tab.get_data("strips_chart")["data"][0]["z"])
    expected_sum = king - man + woman
    assert np.allclose(total, expected_sum / np.linalg.norm(expected_sum), atol=1e-6)
    assert tab.get_data("answers_list")["texts"][0] == f"{total @ queen:.3f}"

    figure = tab.set_value("dimensions", "sorted").get_data("strips_chart")
    assert "sorted" in figure["layout"]["xaxis"]["title"]["text"]
    assert figure["data"][0]["z"] == stored[:, (-total).argsort()].tolist()
    first, *_, last = get_strip_labels(tab.send_event("answers_list", "clicked", {"word": "queen"}))
    assert (first, last.partition(", ")[2]) == ("queen", "an unrelated word")


def test_url_restores_run_and_query(world_run, add_run, world):
    add_run(world, epochs=1)  # the default run
    tab = AppTab(f"queries?run={world_run}")
    tab.set_value("query", "actor - man + woman").set_value("rule", "multiply")
    for each_tab in tab, AppTab(tab.url):
        assert "3CosMul shifts" in each_tab.text
        assert each_tab.get_ranked_words("answers")[0] == "actress"
        assert get_strip_labels(each_tab) == [
            "actor",
            "− man",
            "+ woman",
            "actress, nearest neighbour",
        ]
        assert each_tab.url_params["run"] == str(world_run)


def test_similarity_is_attributed_and_odd_one_out_is_found(world_run):
    tab = AppTab("queries?queries=pair")
    assert "throne" in tab.wait_until(lambda: tab.get_html_texts("attribution"))[0]
    assert "The odd one out is walked" in tab.set_value("queries", "odd-one-out").text


def test_words_are_projected_onto_custom_axes(world_run):
    def get_x_coordinates():
        trace = tab.get_data("axes_chart")["data"][0]
        return dict(zip(trace["customdata"], trace["x"], strict=True))

    tab = AppTab("queries?queries=axes")
    assert get_x_coordinates()["king"] < get_x_coordinates()["queen"]  # from man to woman
    tab.set_value("left", "girl").set_value("right", "boy")
    assert re.search("girl.*boy", tab.get_data("axes_chart")["layout"]["xaxis"]["title"]["text"])
    assert get_x_coordinates()["queen"] < get_x_coordinates()["king"]


def test_semantic_search_ranks_sentences(add_run):
    add_run(build_corpus("a.txt", "The cat purrs. The kitten purrs.\n" * 40))
    tab = AppTab("queries?query=purrs").set_value("queries", "sentences")
    tab.set_value("find", "meaning").set_value("quote", "kitten")
    assert "Sentences are ranked by the weighted mean" in tab.text
    assert tab.set_value("queries", "neighbours").get_ranked_words("answers")


def test_selection_restricts_answers_and_reports_missing_words(add_run, user):
    add_run(build_corpus("novel.txt", NOVEL))
    tab = AppTab("queries").click_button("Selections")
    for name, words in ("Places", "Longbourn, Netherfield Park, Meriton"), ("Gone", "nobody"):
        tab.set_value("list_name_", name).set_value("list_words_", words)
        tab.click_button("Save the selection")
    cased_run = add_run(build_corpus("novel.txt", NOVEL, keep_case=True))
    tab = AppTab(f"queries?run={cased_run}&among=Places&query=Lizzy")
    assert tab.get_ranked_words("answers") == ["Longbourn"]
    assert "out of this run's vocabulary: Netherfield Park, Meriton" in tab.text
    assert "No word of Gone is in this run's vocabulary" in tab.set_value("among", "Gone").text


def test_saved_selection_filters_query_and_colours_new_run_map(world_run, add_run, world):
    tab = AppTab("map?method=pca").click_button("Selections")
    tab.set_value("list_name_", "Capitals").set_value("list_words_", "Paris, Rome\nTokyo")
    tab.click_button("Save the selection").go_to_page("queries").set_value("among", "Capitals")
    assert len(tab.get_ranked_words("answers")) == 3
    run = add_run(world, epochs=None, aim="kind")
    tab = AppTab(f"map?run={run}&method=pca&colour=list&arrows=king - man %2B woman")
    scene = tab.get_data("map_viewer")["scene"]
    assert [entry["label"] for entry in scene["legend"]] == ["Capitals"]
    assert get_highlighted_words(scene) == {"king", "man", "woman", "queen"}


def get_highlighted_words(scene):
    words = json.loads(scene["dots"])["words"]
    return {words[index] for index in [*scene["near"], *np.ravel(scene["arrows"])]}


def test_analogy_is_drawn_and_exportable_after_run_change(world_run, add_run):
    tab = AppTab(f"map?method=pca&run={add_run(build_corpus('novel.txt', NOVEL))}")
    tab.go_to_page("queries").set_value("Run", str(world_run)).click_button("king - man + woman")
    tab.click_button("Draw it on the map").wait_for_text("A good analogy has parallel offsets")
    assert {"man", "king", "woman"} < get_highlighted_words(tab.get_data("map_viewer")["scene"])
    tab.wait_until(lambda: not tab.get_widget("Web page", "download_button").disabled)


def test_selected_word_persists_across_pages_and_in_url(world_run):
    tab = AppTab("tree")
    for _ in range(2):
        tab.set_value("word", "france").go_to_page("queries")
        assert "Ranked by cosine similarity with france" in tab.text
        assert tab.url_params["query"] == "france"
        assert "japan" in tab.get_ranked_words("answers")
        tab.send_event("answers_list", "clicked", {"word": "japan"})
        assert "The code of japan" in tab.go_to_page("tree").text


def test_stale_link_warns_and_suggestion_replaces_only_misspelt_word(world_run, user):
    cities = ["paris", "rome", "tokyo", "cairo"]
    save_selection(user.workspace, user.workspace.list_runs()[0], "Cities", cities)
    tab = AppTab("queries?among=Villains&query=queen - woman %2B wom")
    assert "used here: Villains" in tab.text
    tab.app.session_state["method"] = "pca"
    assert tab.click_button("woman").get_widget("query").value == "queen - woman + woman"
    assert "Villains" not in tab.set_value("among", "Cities").text
    answer = tab.get_ranked_words("answers")[0]
    tab.click_button("Draw it on the map")
    assert tab.get_widget("arrows").value == f"queen - woman + woman = {answer}"
