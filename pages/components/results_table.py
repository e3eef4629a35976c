"""The table of runs that the Train page, the sweep and the list of saved runs share."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st

from pages.components import links, runs, scripts
from pages.components.frame import PageEnded
from pages.components.question_sets import require_set
from pages.components.scores import SCORES
from pages.components.server import get_user_state
from pages.components.text import format_compact_number, report_errors
from pages.language import N_, tr, translate_differences, translate_labels
from w2v_core.common.config import NO_SUBWORDS, TrainConfig, get_settings
from w2v_core.common.spreadsheet import to_csv
from w2v_core.embeddings.formats import EvaluationSet
from w2v_core.workspace.experiments import RunResult
from w2v_core.workspace.runs import Run, RunSummary, get_loss_settings
from w2v_core.workspace.scheduler import Computation

STYLE = Path(__file__).with_suffix(".css")
_SETTINGS = {name: s for name, s in get_settings(TrainConfig).items() if name != "aim"}
_TRAINING_KEYS = ("training_loss", "validation_loss", "seconds", "words_per_second")
_LOSS_HELP = N_(
    "The last loss per prediction. It is grey if it cannot be compared with the selected run's. A "
    "lower loss need not mean better embeddings."
)


class Cell(NamedTuple):
    value: Any  # for sorting and for the CSV
    text: str
    margin: str = ""
    is_muted: bool = False
    extras: Mapping[str, Any] = {}  # further CSV columns, by suffix


class Column(NamedTuple):
    key: str  # the CSV heading
    label: str
    unit: str = ""
    help: str = ""


def plan_results(
    listed_runs: Sequence[Run], question_sets: Sequence[EvaluationSet]
) -> Computation[dict[Run, RunResult]]:
    compute = partial(get_user_state().results.compute_results, listed_runs, question_sets)
    return Computation((plan_results, *listed_runs, *question_sets), compute)


def render_set_picker(**widget_options: Any) -> list[EvaluationSet]:
    """Render the choice of evaluation sets for the table, and return those that are ready."""
    state = st.session_state
    titles = translate_labels(get_user_state().evaluation_sets.get_titles())
    if (link_value := links.pop_query_param("questions")) is not None:
        state["questions"] = link_value.split(",")
        if missing := [key for key in state["questions"] if key not in (*titles, *SCORES)]:
            links.mark_unresolved("questions", missing[0].removeprefix("file:")[:80], None)
    state["questions"] = [key for key in state.get("questions", ()) if key in titles]
    links.set_query_param("questions", ",".join(state["questions"]) or None)
    keys = st.multiselect(
        tr("Evaluation sets"),
        titles,
        key="questions",
        format_func=titles.__getitem__,
        placeholder=tr("Add an evaluation set to the table"),
        persist_state="session",
        **widget_options,
    )
    question_sets = []
    with suppress(PageEnded), report_errors():  # one offers its download
        for key in keys:
            question_sets.append(require_set(key))
    return question_sets


def render_table(
    listed_runs: Sequence[Run], results: Mapping[Run, RunResult], max_rows: int, caption: str = ""
) -> None:
    """Render the table, with `caption` below it. A click on a row selects its run."""

    def handle_click() -> None:
        number = st.session_state["results"].get("selected")
        if run := next((run for run in listed_runs if run.number == number), None):
            runs.select_run(run)

    table = build_table(listed_runs, results, runs.get_selected_run(), lines=[caption])
    scripts.create_component(__file__, STYLE, isolate_styles=False)(
        key="results", data=table | {"maxRows": max_rows}, on_selected_change=handle_click
    )


def build_table(
    listed_runs: Sequence[Run],
    results: Mapping[Run, RunResult],
    selected_run: Run | None,
    colours: Mapping[Run, str] = {},
    lines: Sequence[str] = (),
) -> dict[str, Any]:
    """Return the data of results_view.js. Columns that differ precede constant ones."""
    summaries = {run: get_user_state().results.get_summary(run) for run in listed_runs}
    text_names = runs.get_text_names(listed_runs)

    def get_loss_key(run: Run | None) -> object:
        summary = summaries.get(run) if run else None
        return run and summary and (run.corpus, get_loss_settings(summary.config))

    rows: list[dict[Column, Cell]] = []
    for run, summary in summaries.items():
        cells = {Column("text", tr("Text")): Cell(run.source, text_names[run])}
        outcome = summary.history.outcome if summary else N_("imported")
        cells[Column("outcome", tr("Outcome"))] = Cell(outcome, tr(outcome))
        cells |= _build_score_cells(results.get(run, RunResult({}, {})))
        if summary:
            cells |= _build_training_cells(summary, get_loss_key(run) != get_loss_key(selected_run))
        rows.append(cells)

    def get_rank(column: Column) -> int:
        is_varied = len({row[column].value for row in rows if column in row}) > 1
        if column.key in ("text", "outcome"):
            return 0 if is_varied else 5
        if column.key in (*_SETTINGS, "vocabulary_size"):
            return 3 if is_varied else 4
        return 2 if column.key in _TRAINING_KEYS else 1

    columns = sorted(dict.fromkeys(column for row in rows for column in row), key=get_rank)
    return {
        "heading": tr("Run"),
        "columns": [column._asdict() for column in columns],
        "rows": [
            {
                "number": int(run.number),
                "name": runs.format_name(run),
                "colour": colours.get(run),
                "isSelected": run == selected_run,
                "mark": runs.describe_retention(run),
                "cells": [row[column][:4] if column in row else None for column in columns],
            }
            for run, row in zip(summaries, rows, strict=True)
        ],
        "lines": lines,
        "csv": _build_csv([*summaries], columns, rows),
    }


def _build_score_cells(result: RunResult) -> dict[Column, Cell]:
    cells = {}
    for measure, score in SCORES.items():
        help_text = f"{tr(score.description)} {tr('± is a 99% confidence interval.')}"
        column = Column(score.csv_key, tr(score.label), tr(score.unit), help_text)
        cells[column] = Cell(None, "–")
        if estimate := result.scores.get(measure):
            cells[column] = Cell(
                score.scale * estimate.value,
                score.format_value(estimate.value),
                f"±{score.format_value(estimate.margin)}",
                extras={"margin": score.scale * estimate.margin},
            )
    for name, (kind, total) in result.evaluations.items():
        is_pairs = kind == "pairs"
        format_score: Callable[[float], str] = (
            "{:.2f}".format if is_pairs else lambda value: f"{100 * value:.1f}"
        )
        unit = tr("Spearman's ρ") if is_pairs else tr("accuracy, %")
        help_text = tr("On the n questions that each run covers, with a 95% confidence interval.")
        low, high = total.interval or (None, None)
        interval = f"[{', '.join(map(format_score, total.interval))}]" if total.interval else ""
        cells[Column(name, tr(name), unit, help_text)] = Cell(
            total.score,
            "–" if total.score is None else format_score(total.score),
            f"{interval} n = {total.covered:,}",
            extras={"low": low, "high": high, "covered": total.covered, "of": total.questions},
        )
    return cells


def _build_training_cells(summary: RunSummary, is_loss_muted: bool) -> dict[Column, Cell]:
    config, history = summary.config, summary.history
    point = history.points[-1] if history.points else None
    cells = {}
    for key, label, loss in (
        ("training_loss", tr("Training"), point and point.loss),
        ("validation_loss", tr("Validation"), point and point.heldout_loss),
    ):
        text = f"{loss:.4g}" if loss and loss >= 100 else f"{loss:.3f}" if loss else "–"
        column = Column(key, label, tr("loss, nats"), tr(_LOSS_HELP))
        cells[column] = Cell(loss, text, is_muted=is_loss_muted)
    speed = history.words / history.seconds if point and history.seconds else None
    cells[Column("seconds", tr("Time"), tr("s"))] = Cell(history.seconds, f"{history.seconds:.1f}")
    cells[Column("words_per_second", tr("Speed"), tr("words/s"))] = Cell(
        speed, format_compact_number(speed) if speed else "–"
    )
    values = vars(config) | {"epochs": summary.epochs_trained}
    for name, setting in _SETTINGS.items():
        if config.is_setting_used(name):
            value = values[name]
            if setting.kind is bool or value == NO_SUBWORDS:
                text = tr("on") if value is True else tr("off")
            elif setting.choices:
                text = translate_differences(setting.choices[str(value)])
            else:
                text = f"{value:g}" if isinstance(value, float) else str(value)
            cells[Column(name, tr(setting.label), help=tr(setting.help))] = Cell(value, text)
    min_count = summary.text_config.min_count
    cells[Column("vocabulary_size", tr("Vocabulary"), tr("words"))] = Cell(
        summary.vocabulary_size, f"{summary.vocabulary_size:,}", extras={"min_count": min_count}
    )
    return cells


def _build_csv(
    listed_runs: Sequence[Run], columns: Sequence[Column], rows: Sequence[Mapping[Column, Cell]]
) -> str:
    records = []
    for run, row in zip(listed_runs, rows, strict=True):
        records.append(record := {"run": str(run.number), "name": run.name})
        for column in filter(row.__contains__, columns):
            record[column.key] = row[column].value
            record |= {f"{column.key}_{end}": value for end, value in row[column].extras.items()}
    header = [*dict.fromkeys(key for record in records for key in record)]
    return to_csv(header, ([record.get(key) for key in header] for record in records)).decode()
