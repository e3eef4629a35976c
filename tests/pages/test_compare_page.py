"""The Compare page: saved runs, sweeps, and differences between groups of documents."""

import re

from tests.helpers import build_corpus, start_training
from tests.pages.app_tab import AppTab
from w2v_core import Corpus


def test_run_is_renamed_reproduced_and_deleted_while_open_in_other_tab(add_run, world):
    add_run(world, epochs=1)
    run = add_run(world, aim="kind", epochs=None, dim=50, window=7)
    other_tab = AppTab(f"queries?run={run}")
    assert other_tab.get_ranked_words("answers")[0] == "queen"

    tab = AppTab(f"compare?run={run}").click_button("Rename")
    tab.get_widget("Name", "text_input").set_value("Wide")
    assert "Wide, from Small world" in tab.click_button("Save the name").text
    assert "sample:world" in AppTab(tab.url).click_button("Reproduce it").app.code[0].value
    tab.click_button("Copy its settings")
    assert (tab.page, tab.url_params["window"]) == ("train", "7")
    tab.go_to_page("compare").click_button("Delete").click_button("Delete it")
    assert "Wide, from Small world" not in tab.text
    assert f"Run {run} has been deleted" in other_tab.set_value("queries", "pair").text


def test_copied_settings_include_min_count(add_run):
    add_run(Corpus.from_files(["sample:world"], min_count=77), epochs=1)
    tab = AppTab("compare").click_button("Copy its settings").go_to_page("corpus")
    assert tab.get_widget("Min count").value == 77


def test_incomplete_sweep_reports_no_best_run(add_run, world):
    add_run(world, aim="kind", engine="auto", epochs=1, window=2, device="cpu")
    tab = AppTab(
        "compare?compare=sweep&text=sample:world&aim=kind&holdout=0.02&epochs=1&threads=1&device=cpu"
    )
    tab.set_value("values_window", "2, 3").wait_for_text("No best yet: 1 of 2 runs")
    assert not tab.find_widgets("Select run")


def test_sweep_is_plotted_and_its_link_outlives_current_text(user):
    tab = AppTab("compare?compare=sweep&text=sample:world&aim=kind&epochs=3&threads=1")
    tab.set_value("values_window", "2, 3").click_button("Train 2 runs")
    user.trainer.job.wait()
    figure, link = tab.rerun().get_data("sweep_chart"), tab.url
    assert [score is not None for score in figure["data"][0]["y"]] == [True, True]
    assert "Similarity score (bits)" in figure["layout"]["yaxis"]["title"]["text"]
    tab.go_to_page("corpus").set_value("source_kind", "upload")
    tab.upload_file("other.txt", b"a text that replaces it").wait_for_tokens("replaces")
    assert AppTab(link).get_data("sweep_chart")["data"] == figure["data"]
    tab = AppTab(f"{link}&output_layer=hierarchical").set_value("varied", "negatives")
    assert "Negatives has no effect with Hierarchical softmax" in tab.text


def test_sweep_cannot_cancel_other_job(user, world):
    start_training(user, world).pause()
    tab = AppTab("compare?compare=sweep").wait_for_text("Other training is paused")
    assert not tab.find_widgets("Cancel")


def test_demo_compares_centuries_and_shows_quotations(user, monkeypatch):
    monkeypatch.setattr(user, "handle_run_selected", lambda run: None)  # trains no split halves
    tab = AppTab("compare?compare=differences").click_button("demo")
    assert "Training run 1 of 1" in tab.text and "Other training" not in tab.text
    user.trainer.job.wait()
    tab.wait_for_text("energy differs significantly: effect size")
    assert re.search(r"1790–1899 .*\nnearest: .*(zeal|vigor|skill)", tab.text)
    assert re.search(r"1900–20.*\nnearest: .*(solar|fuels|renewable)", tab.text)
    assert re.search(r", 1[78]\d\d", tab.get_html_texts("quotations")[0])
    assert "Permuted by president, in 41 sets" in tab.text
    assert tab.url_params["periods"] == "1900"


def test_differences_prompt_for_date_format_and_reject_few_authors(add_run):
    rows = (
        f"0{1 + n // 3}/03/2024,w{n // 3},the cat sat s{n}. the cat ran r{n}." for n in range(24)
    )
    text = "\n".join(["day,author,text", *rows, "unknown,w0,the cat sat."])
    add_run(build_corpus("days.csv", text), epochs=None)
    tab = AppTab("compare?compare=differences&by=day")
    assert "01/03/2024 may be 2024-03-01 or 2024-01-03" in tab.text
    tab.set_value("dates", "day-first")
    assert "Too few values of author to test: 2024-03-01–2024" in tab.text
    tab.get_widget("unit").select_index(-1)  # each document
    assert 'is in no group: 1 of 25 ("unknown")' in tab.rerun().text
    assert "No significant difference was found" in tab.text
    assert "could have been missed" in tab.text


def test_tied_sweep_offers_its_leaders_and_exports_evaluation_set(user):
    tab = AppTab("compare?compare=sweep&text=sample:world&epochs=20&varied=seed&values_seed=1,2")
    tab.click_button("Train 2 runs")
    user.trainer.job.wait()
    assert "These tie" in tab.rerun().text
    assert tab.get_data("results")["lines"][0].endswith("not significant.")
    other_number = 3 - int(tab.url_params["run"])
    assert tab.click_button(f"Select run {other_number}").url_params["run"] == str(other_number)
    tab = AppTab("compare?questions=world")
    tab.wait_until(lambda: "_covered" in tab.get_data("results")["csv"])
