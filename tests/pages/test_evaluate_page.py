from tests.pages.app_tab import AppTab


def get_scores(tab):
    return [metric.value for metric in tab.app.metric]


def test_run_is_evaluated_on_sample_and_uploaded_questions(world_run):
    tab = AppTab("evaluate")
    assert get_scores(tab)[-1] == "100.0%"
    assert "neither analogies" in tab.upload_file("bad.txt", b"no questions").text
    questions = b"man king woman queen\nman king woman tokyo\nman king woman zebra\n"
    tab.upload_file("mine.txt", questions)
    assert "cover 2 of the 3 questions, and a score needs 10" in tab.text
    assert get_scores(tab.upload_file("more.txt", questions * 5)) == ["50.0%", "66.7%"]
    assert "5 answered correctly · 95% confidence interval" in tab.text


def test_url_restores_vocabulary_limit(world_run):
    tab = AppTab("evaluate")
    default_scores = get_scores(tab)
    restored_tab = AppTab(tab.set_value("restrict", 50).url)
    assert (restored_tab.get_widget("restrict").value, restored_tab.text) == (50, tab.text)
    assert get_scores(restored_tab) == get_scores(tab) != default_scores
    charts = [node.key for node in tab.app.get("bidi_component") if node.key.endswith("_chart")]
    assert [*map(restored_tab.get_data, charts)] == [*map(tab.get_data, charts)]
