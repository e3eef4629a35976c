"""A grid search over one or two settings."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.components import results_table, runs, train_form
from pages.components.current_text import poll_corpus
from pages.components.frame import create_row
from pages.components.plot import render_plot
from pages.components.scores import describe_difference
from pages.components.server import get_user_state
from pages.components.task_progress import wait_for_result
from pages.components.text import escape_markdown
from pages.components.widgets import render_choice, render_text_box
from pages.figures import Figure, build_axis, build_category_axis, build_heat_map
from pages.language import N_, ngettext, tr
from pages.views.compare import series
from pages.views.compare.figures import build_sweep_figure
from pages.views.compare.metrics import render_metric_picker
from w2v_core.analysis.evaluation import Interval
from w2v_core.common.config import describe_ignored_setting
from w2v_core.training.defaults import apply_defaults
from w2v_core.workspace.experiments import (
    SWEEP_SETTINGS,
    MetricComparison,
    Trial,
    Variation,
    build_sweep_trials,
    find_first_equivalents,
    parse_variation,
)
from w2v_core.workspace.runs import Run

_PLOT_HEIGHT = 215
_DEFAULT_VALUES = {
    "window": "2, 5, 10",
    "dim": "16, 50, 100",
    "epochs": "2, 5, 10",
    "lr": "0.01, 0.025, 0.05",
    "negatives": "2, 5, 15",
    "noise_exponent": "0, 0.75, 1",
    "subsample": "0, 0.001, 0.0001",
    "min_count": "2, 5, 20",
    "architecture": "cbow, skipgram",
    "init": "word2vec, counts",
    "word_order": "off, on",
    "subwords": "none, auto",
    "output_layer": "negative, hierarchical",
    "seed": "1, 2, 3",
}


def render_view() -> None:
    if (corpus := poll_corpus()) is None:
        return
    names = {name: tr(SWEEP_SETTINGS[name].label) for name in _DEFAULT_VALUES}
    with create_row("bottom"):
        entered_settings = [_render_setting_picker(tr("Vary"), "varied", names)]
        others = {name: label for name, label in names.items() if name != entered_settings[0][0]}
        entered_settings.append(
            _render_setting_picker(tr("And"), "also_varied", {"": tr("Nothing else")} | others)
        )
    variations = [parse_variation(name, values) for name, values in entered_settings if name]
    planned = build_sweep_trials(corpus, train_form.get_config(corpus), variations)
    if no_effect_reason := describe_ignored_setting(
        [apply_defaults(*trial[:2]) for trial in planned], dict(variations)
    ):
        st.warning(
            tr(
                "{reason} So some runs would be the same. Vary something else, or choose another "
                "output layer on the Train page.",
                reason=tr(no_effect_reason),
            )
        )
        return
    canonical_indices = find_first_equivalents(planned)
    distinct = {index: planned[index] for index in canonical_indices}
    with create_row("bottom"):
        metric = render_metric_picker()
        label = ngettext("Train {count} run", "Train {count} runs", len(distinct))
        trained = dict(
            zip(distinct, series.render_start_button(label, [*distinct.values()]), strict=True)
        )
        saved = [trained[index] for index in canonical_indices]
        st.caption(
            series.describe_base_config(corpus) + _describe_duplicates(planned, canonical_indices)
        )
    series.render_progress(planned)
    summaries = series.get_finished_summaries(saved)
    if not summaries:
        st.info(
            tr("Each combination is trained and saved as a run. Those already saved are skipped.")
        )
        return

    measured = metric.evaluate_runs([*summaries])
    scores = [measured.values.get(run) if run else None for run in saved]
    if len(metric.group_comparable_runs([*summaries])) > 1:
        st.info(tr("These runs' perplexities cannot be compared. Choose another metric."))
        return
    if all(value is None for value in scores):
        st.info(tr(metric.no_score_reason))
        return
    seconds = [summaries[run].history.seconds if run in summaries else None for run in saved]
    quality_column, time_column = st.columns(2, gap="medium")
    with quality_column:
        intervals = [measured.intervals.get(run) if run else None for run in saved]
        figure = _build_figure(variations, scores, tr(metric.label), metric.format, intervals)
        render_plot(figure, "sweep", _PLOT_HEIGHT)
    with time_column:
        figure = _build_figure(variations, seconds, tr("Training time (s)"), ".1f")
        render_plot(figure, "sweep_seconds", _PLOT_HEIGHT)
    _render_leaders(measured, [*trained.values()])

    listed_runs, results = [run for run in trained.values() if run], get_user_state().results
    computation = results_table.plan_results(
        listed_runs, [metric.questions] if metric.questions else []
    )
    run_results = wait_for_result(tr("Scoring the runs"), computation.key, computation.function)
    caption = metric.describe_results(measured)
    if metric.score_name and len(measured.values) > 1:
        compute = partial(results.estimate_differences, [*summaries])
        differences = wait_for_result(tr("Scoring the runs"), (render_view, *summaries), compute)
        caption = describe_difference(metric.score_name, differences[metric.score_name])
    results_table.render_table(listed_runs, run_results, 4, caption)


def _render_leaders(measured: MetricComparison, trained_runs: Sequence[Run | None]) -> None:
    """Name the best run or those that tie, with a button that selects each."""
    leaders = measured.leaders
    if not all(trained_runs):
        trained_count, total = sum(map(bool, trained_runs)), len(trained_runs)
        template = N_("**No best yet:** {done} of {total} runs are trained.")
        st.markdown(tr(template, done=trained_count, total=total))
        return
    if len(measured.values) == 1:
        st.markdown(tr("**No run is best:** there is only one to compare."))
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        verdict = tr("**No run is best.** These tie:") if len(leaders) > 1 else tr("**The best:**")
        st.markdown(verdict, width="content")
        for run in leaders:
            st.button(
                tr("Select run {number}", number=run.number),
                on_click=runs.select_run,
                args=(run,),
                disabled=run == runs.get_selected_run(),
            )


def _describe_duplicates(planned: Sequence[Trial], canonical_indices: Sequence[int]) -> str:
    def format_values(index: int) -> str:
        return escape_markdown(" / ".join(map(str, planned[index].varied.values())))

    duplicates = [
        f"{format_values(index)} = {format_values(first)}"
        for index, first in enumerate(canonical_indices)
        if first != index
    ]
    message = tr(
        " On this text some values give one model, which is trained once: {duplicates}.",
        duplicates=tr(", ").join(duplicates[:4]),
    )
    return message * bool(duplicates)


def _render_setting_picker(label: str, key: str, names: dict[str, str]) -> tuple[str, str]:
    if not (name := render_choice(label, key, names, width=190)):
        return "", ""
    st.session_state.setdefault(f"values_{name}", _DEFAULT_VALUES[name])
    return name, render_text_box(
        tr("{names} values", names=names[name]), f"values_{name}", width=250
    )


def _build_figure(
    variations: Sequence[Variation],
    scores: Sequence[float | None],
    measure: str,
    format: str,
    intervals: Sequence[Interval | None] = (),
) -> Figure:
    titles = [tr(SWEEP_SETTINGS[name].label) for name, _ in variations]
    ticks = [[str(value) for value in values] for _, values in variations]
    if len(variations) == 1:
        return build_sweep_figure(titles[0], ticks[0], scores, measure, format, intervals)
    y_axis, x_axis = (
        build_category_axis(names) | build_axis(title)
        for names, title in zip(ticks, titles, strict=True)
    )
    width = len(ticks[1])
    figure = build_heat_map(
        [scores[start : start + width] for start in range(0, len(scores), width)],
        x_axis,
        y_axis,
        format,
    )
    figure["layout"]["title"] = build_axis(measure)["title"] | {"font": {"size": 15}, "y": 0.98}
    return figure
