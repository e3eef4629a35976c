"""The text and state of the page that compares word2vec and BERT."""

import json

from pages.components import server
from tests.helpers import import_bytes, run_training, wait_until
from w2v_core.workspace.sessions import export_run


def open_page(app, run, **params):
    app.query_params.update(run=str(run.number), **params)
    assert not app.switch_page("pages/blank.py").run().exception


def get_chart(app, name):
    charts = (json.loads(element.proto.json or "{}") for element in app.get("bidi_component"))
    return next((chart for chart in charts if chart.get("name") == name), None)


def test_link_opens_clusters_and_unknown_word_gets_suggestion(app, user, world):
    open_page(app, run_training(user, world).run, blank="usages", target="queen", k="3")
    *clusters, star = get_chart(app, "usages")["data"]
    assert (len(clusters), star["name"]) == (3, "The vector of “queen”")
    assert sum(len(c["x"]) for c in clusters) == min(200, world.vocabulary.get_count("queen"))
    assert all("queen" in text for cluster in clusters for text in cluster["hovertext"])
    assert app.session_state["shown"].items() >= {"target": "queen", "k": "3"}.items()
    app.text_input(key="target").set_value("queenn").run()
    assert "never seen" in app.warning[0].value
    app.button(key="target_spelling_0").click().run()
    assert get_chart(app, "usages")


def test_imported_vectors_cluster_current_text(app, user, world):
    data = export_run(user.workspace, user.load_run(run_training(user, world).run), "text")
    open_page(app, import_bytes(user, "vectors.txt", data), blank="usages", text="sample:world")
    wait_until(lambda: get_chart(app.run(), "usages"))
    assert any("applied to **Small world" in caption.value for caption in app.caption)


def test_position_aware_run_fills_blank_without_training(app, user, world, monkeypatch):
    run, trials = run_training(user, world, word_order=True).run, []
    monkeypatch.setattr(user, "handle_run_selected", lambda run: None)  # trains no split halves
    monkeypatch.setattr("w2v_core.training.training_run.Loop", lambda *args: trials.append(args))
    open_page(app, run, blank="guesses", shuffle="1", word2vec="classic")
    assert "**The probabilities changed.**" in [text.value for text in app.markdown]
    assert trials == []


def test_skip_gram_objective_has_centre_word_as_input(app, user, world):
    run = run_training(user, world, architecture="skipgram", window=1).run
    open_page(app, run, blank="what-each-learns-from", gapped="the ___ is")
    assert get_chart(app, "word2vec_grid")["data"][0]["z"] == [[1, 2, 0], [2, 1, 2], [0, 2, 1]]


def test_bert_layers_start_at_static_table(app, user, world, bert_directory, monkeypatch):
    monkeypatch.setattr("w2v_core.analysis.usage_clusters._MAX_PLOTTED", 10)
    server.get_users().request_masked_model(bert_directory)
    server.get_users().get_masked_model_task(bert_directory).wait()
    app.session_state["bert"] = bert_directory
    open_page(app, run_training(user, world).run, blank="usages", encoder="bert")

    def get_extent():
        return max(abs(x) for trace in get_chart(app, "bert_usages")["data"] for x in trace["x"])

    assert get_extent() < 1e-4
    app.select_slider(key="layer").set_value("6").run()
    assert get_extent() > 0.05
    assert app.session_state["shown"]["layer"] == "6"
