"""The Train page's state: how its controls, its run and its notices follow from each action."""

import csv
import gc
import json
import threading

from pages.components import import_export
from tests.helpers import start_training, wait_until
from tests.pages.app_tab import AppTab
from w2v_core import Corpus, TrainConfig
from w2v_core.workspace.experiments import Trial, preview
from w2v_core.workspace.runs import MAX_TEMPORARY_RUNS
from w2v_core.workspace.sessions import TrainingJob, plan_split_halves, training_job

QUICK_URL = "train?text=sample:world&epochs=2&threads=1"


class TrainTab(AppTab):
    @property
    def data(self):
        return self.get_data("training_view")

    @property
    def notices(self):
        return " ".join(notice["text"] for notice in self.data["notices"])

    @property
    def status(self):
        return (self.data["run"] or {}).get("status", "")

    def get_control_value(self, name):
        groups = (group for group in self.data["controls"].values() if isinstance(group, list))
        return next(c["value"] for group in groups for c in group if c["name"] == name)

    def send_events(self, *events, first_id=None, token=None):
        """Send each (type, value) of `events`, as training_view.js does."""
        data, states = self.data, self.app._tree.get_widget_states()
        numbered = enumerate(events, first_id or data["acknowledged"] + 1)
        sent = [{"id": id, "type": kind, "value": value} for id, (kind, value) in numbered]
        states.widgets.add(
            id=self.find_component("training_view").proto.id,
            json_value=json.dumps({"events": {"token": token or data["token"], "events": sent}}),
        )
        return self.rerun(states)

    def wait_for_run(self, number):
        self.wait_until(
            lambda: f"Run {number}. " in self.status and self.data["run"]["table"]["lines"]
        )
        return self

    def train_setting(self, name, value, number):
        return self.send_events(("set", [name, value])).wait_for_run(number)


def test_slider_move_trains_one_model_and_gives_paired_difference(user, monkeypatch):
    trainings, create_training = [], training_job.Training
    monkeypatch.setattr(
        training_job, "Training", lambda *args: trainings.append(args) or create_training(*args)
    )
    tab = (
        TrainTab("train?text=sample:world&epochs=20&threads=1")
        .click_button("first")
        .wait_for_run(1)
    )
    table = tab.train_setting("lr", 0.001, 2).data["run"]["table"]
    split_halves = plan_split_halves(user.load_run(run := user.workspace.list_runs()[0]))
    assert (len(trainings), user.scheduler.get_task(split_halves.key)) == (2, None)
    assert table["lines"][0].startswith("Similarity, run 2 − run 1: −")
    assert table["lines"][0].endswith("), significant.")
    rows = [*csv.DictReader(table["csv"].removeprefix("\ufeff").splitlines())]
    assert [(row["lr"], row["window"]) for row in rows] == [("0.001", "2"), ("0.05", "2")]
    assert all(
        float(rows[1][key]) > 0
        for key in ("similarity_bits", "validation_loss", "words_per_second")
    )

    assert table["rows"][0]["name"] == f"2. {run.name}" in tab.text  # the sidebar's name
    assert tab.go_to_page("compare").get_data("results")["rows"][0]["name"] == f"2. {run.name}"
    tab.go_to_page("train").click_button("pin")
    assert not user.workspace.is_temporary(run)


def test_another_seed_is_not_significant(add_run, world):
    first, second = (add_run(world, epochs=None, seed=seed) for seed in (1, 7))
    tab = TrainTab(f"train?run={second}&beside={first}").wait_for_run(second)
    assert all(line.endswith("not significant.") for line in tab.data["run"]["table"]["lines"])


def test_offered_preset_names_its_extensions_and_its_changes():
    tab = TrainTab("train?text=sample:world&epochs=20").click_button("first").wait_for_run(1)
    (offer,) = tab.data["notices"]
    tab.send_events(offer["event"]).wait_for_run(2)
    assert "position-aware context, PPMI-SVD initialisation" in tab.status
    assert "Dimensions 50 → 100" in tab.notices and "PPMI-SVD initialisation" in tab.notices
    assert (tab.get_control_value("preset"), tab.get_control_value("init")) == ("kind", "counts")


def test_repeated_and_foreign_events_are_ignored(user):
    tab = TrainTab(QUICK_URL).train_setting("window", 3, 1).train_setting("window", 4, 2)
    tab.send_events(("set", ["window", 3]), first_id=1)
    tab.send_events(("set", ["window", 5]), token="of an earlier session")
    assert (tab.get_control_value("window"), len(user.workspace.list_runs())) == (4, 2)


def test_typed_value_is_parsed_or_refused():
    tab = TrainTab(QUICK_URL).train_setting("lr", " ０。０２", 1)
    tab.send_events(("set", ["window", "wide"]))
    assert "Window (window) must be an integer from 1 to 50" in tab.notices
    assert (tab.get_control_value("lr"), tab.get_control_value("window")) == (0.02, 2)


def test_long_run_waits_for_click_with_one_estimate(user, add_run, world):
    add_run(world)
    tab = TrainTab("train?text=sample:world&epochs=10000&output_layer=softmax")
    tab.send_events(("set", ["window", 10]))
    assert tab.url_params.keys() == {"text", "run", "epochs", "output_layer", "window"}
    assert (tab.text.count("about "), "about " in tab.notices) == (1, False)
    assert (tab.data["isStale"], user.trainer.is_busy) == (True, False)


def test_link_to_run_loads_its_settings_or_says_that_they_differ(add_run, world):
    add_run(world, window=7, epochs=20)
    add_run(Corpus.from_text("one other text is here " * 50))
    tab = TrainTab("train?run=1&text=sample:world")
    assert (tab.get_control_value("window"), tab.data["isStale"]) == (7, False)
    tab = TrainTab("train?run=1&text=sample:world&window=3")
    assert tab.data["isStale"] and "window 7" in tab.notices
    assert not tab.send_events(("select", 1)).data["isStale"]
    assert tab.send_events(("select", 2)).data["isStale"] and "another text" in tab.notices
    assert not tab.send_events(("open_text", 2)).wait_for_run(2).data["isStale"]


def test_stopped_temporary_run_leaves_old_result_dimmed(user, monkeypatch):
    tab = TrainTab(QUICK_URL).train_setting("window", 3, 1)
    monkeypatch.setattr(TrainingJob, "_is_idle", lambda job: True)
    tab.send_events(("set", ["window", 5])).click_button("stop")
    tab.wait_until(lambda: "Run 1. " in tab.status)
    assert tab.data["isStale"] and "This result has window 3" in tab.notices


def test_stopped_and_fine_tuned_runs_are_not_stale(user, world):
    job = start_training(user, world, aim="kind")
    wait_until(lambda: job.history.points)
    tab = TrainTab("train").click_button("stop").wait_for_run(1)
    assert "Stopped early" in tab.status and not tab.data["isStale"]
    source = user.load_run(job.run).pretrained_source
    user.trainer.start_trials([Trial(world, TrainConfig(epochs=1), {}, source)]).wait()
    tab = TrainTab("train?run=2")
    assert "fine-tuned from run 1" in tab.status and not tab.data["isStale"]
    assert tab.data["run"]["animation"]["start"] == "Start: the embeddings of run 1"


def test_tab_keeps_its_run_while_another_trains_and_evicts(user, world):
    def train_temporary_runs(first_seed):
        for seed in range(first_seed, first_seed + MAX_TEMPORARY_RUNS):
            trial = Trial(world, TrainConfig(aim="classic", epochs=1, seed=seed), {})
            user.trainer.start_trials([trial], is_temporary=True).wait()

    tab = TrainTab(QUICK_URL).train_setting("window", 3, 1)
    train_temporary_runs(10)
    assert "Run 1. Finished" in tab.rerun().status
    job = start_training(user, world)
    assert "Run 1. Finished" in tab.rerun().status and "Another run is training" in tab.notices
    job.stop()
    job.wait()
    assert tab.rerun().get_control_value("window") == 3
    del tab
    AppTab("corpus")  # Streamlit holds the last session of a thread
    gc.collect()
    train_temporary_runs(30)
    assert 1 not in [run.number for run in user.workspace.list_runs()]


def test_experiment_keeps_its_runs_and_separates_incomparable_losses(user):
    tab = TrainTab("train?text=sample:world&experiment=negatives").wait_for_run(3)
    chart, runs = tab.data["run"]["chart"], user.workspace.list_runs()
    assert sorted(chart["panels"]) == ["negatives 1", "negatives 20", "negatives 5"]
    assert not any(map(user.workspace.is_temporary, runs))
    TrainTab(tab.url).wait_for_run(3)
    assert user.workspace.list_runs() == runs


def test_only_leaving_experiment_cancels_it(user, add_run, world, monkeypatch):
    run = add_run(world)
    monkeypatch.setattr(TrainingJob, "_is_idle", lambda job: True)
    tab = TrainTab("train?text=sample:world&experiment=negatives").send_events(("select", run))
    assert not user.trainer.job.is_stopped
    tab.click_button("exit_experiment")
    assert user.trainer.job.is_stopped


def test_experiment_reports_divergence():
    table = TrainTab("train?text=sample:world&experiment=rate").wait_for_run(4).data["run"]["table"]
    assert table["columns"][0]["key"] == "outcome"
    assert [row["cells"][0][0] for row in table["rows"]] == [*["finished"] * 3, "diverged"]
    assert "− run " in table["lines"][0]


def test_runs_on_same_named_texts_get_separate_named_panels(add_run):
    first, second = (add_run(Corpus.from_text(f"one {word} text is here " * 50)) for word in "ab")
    tab = TrainTab(f"train?run={second}&beside={first},999")
    assert "used here: run 999" in tab.text
    assert tab.data["run"]["chart"]["panels"] == ["Text [2]", "Text [1]"]


def test_corpus_page_button_trains(user):
    tab = TrainTab("corpus?text=sample:world&epochs=1").click_button("Train on this text")
    assert "Finished" in tab.wait_for_run(1).status
    assert not user.workspace.is_temporary(user.workspace.list_runs()[0])


def test_sample_is_labelled_and_whole_text_takes_one_click(monkeypatch):
    monkeypatch.setattr(preview, "_samples", {})
    monkeypatch.setattr(preview, "estimate_training_seconds", lambda *_: 10)
    tab = TrainTab(QUICK_URL).train_setting("window", 3, 1)
    assert "random sample of Small world" in tab.status and not tab.data["isStale"]
    notice = next(notice for notice in tab.data["notices"] if "random sample" in notice["text"])
    assert "sample" not in tab.send_events(notice["event"]).wait_for_run(2).status
    assert tab.data["device"].startswith("Device: ")


def test_run_finishing_after_run_listing_is_selected(user, monkeypatch):
    runs_listed, run_job = threading.Event(), TrainingJob._run_job

    def finish_run(_):
        if job := user.trainer.job:
            runs_listed.set()
            job.wait()

    monkeypatch.setattr(TrainingJob, "_run_job", lambda job: runs_listed.wait(60) and run_job(job))
    monkeypatch.setattr(import_export, "render_buttons", finish_run)
    tab = TrainTab(QUICK_URL).click_button("train")
    assert (runs_listed.is_set(), tab.url_params["run"]) == (True, "1")
