"""The table of saved runs, and the actions on the selected run."""

import sys

import streamlit as st

from pages.components import current_text, dialogs, links, results_table, runs, train_form
from pages.components.frame import create_row
from pages.components.server import get_user_state
from pages.components.task_progress import poll_result
from pages.components.text import escape_markdown, report_errors
from pages.components.widgets import render_segmented_control
from pages.language import N_, tr, translate_name
from pages.views.compare import series
from w2v_core.corpus import SAMPLE_NAME_PATTERN
from w2v_core.workspace.runs import (
    MAX_NAME_LENGTH,
    SHELLS,
    Run,
    RunSummary,
    build_reproduction,
)


def render_view() -> None:
    saved_runs, run = runs.get_listed_runs(), runs.get_selected_run()
    if not (saved_runs and run):
        runs.render_training_link(
            tr("No run is saved yet. Training the sample takes a few seconds.")
        )
        return

    summary = get_user_state().results.get_summary(run)
    with create_row():
        st.markdown(tr("**Run {number}**", number=run.number), width="content")
        if not run.is_published:
            st.button(
                tr("Rename"), icon=":material/edit:", on_click=_open_rename_dialog, args=(run,)
            )
            st.button(
                tr("Delete"), icon=":material/delete:", on_click=_open_delete_dialog, args=(run,)
            )
        if summary and st.button(tr("Copy its settings to Train"), icon=":material/content_copy:"):
            current_text.set_current_text(
                current_text.get_current_text().with_settings_of(summary.text_config)
            )
            train_form.get_request().choose_config(summary.config, None)
            st.switch_page("pages/train.py")
        if summary:
            st.button(
                tr("Reproduce it"),
                icon=":material/code:",
                on_click=_open_reproduce_dialog,
                args=(run, summary),
            )
    question_sets = results_table.render_set_picker(label_visibility="collapsed")

    table_container = st.container()
    results = poll_result(
        tr("Scoring the runs"), results_table.plan_results(saved_runs, question_sets)
    )
    caption = tr(
        "Click a run to select it, or a heading to sort. Scroll right for the hyperparameters."
    )
    with table_container:
        results_table.render_table(saved_runs, results or {}, 18, caption)


@dialogs.make_dialog(N_("Rename the run"))
def _open_rename_dialog(run: Run) -> None:
    with st.form("rename", border=False):
        name = st.text_input(tr("Name"), run.name[:MAX_NAME_LENGTH], max_chars=MAX_NAME_LENGTH)
        if st.form_submit_button(tr("Save the name"), type="primary"):
            with report_errors():
                get_user_state().workspace.rename_run(run, name)
                dialogs.close_dialog()


@dialogs.make_dialog(N_("Delete the run?"))
def _open_delete_dialog(run: Run) -> None:
    st.markdown(f"**{escape_markdown(runs.format_title(run))}**")
    st.markdown(
        tr("Its text and its selections go too, if no other run has them. This cannot be undone.")
    )
    with create_row():
        if st.button(tr("Delete it"), type="primary"):
            with report_errors():
                get_user_state().workspace.delete_run(run)
                runs.select_run(None)
                dialogs.close_dialog()
        if st.button(tr("Keep it")):
            dialogs.close_dialog()


@dialogs.make_dialog(N_("Reproduce the run"), width="large")
def _open_reproduce_dialog(run: Run, summary: RunSummary) -> None:
    with report_errors():
        reproduction = build_reproduction(summary, get_user_state().load_run(run).corpus)
        has_diverged = summary.history.outcome == "diverged"
        series.warn_if_unfinished(
            {run: summary},
            tr("This code will diverge too.")
            if has_diverged
            else tr("This code trains to the end, and so gives other vectors."),
        )
        if SAMPLE_NAME_PATTERN.fullmatch(run.source):
            st.warning(tr("This run used a random sample, and this code trains on a whole text."))
        if reproduction.pretrained_file:
            origin = escape_markdown(translate_name(summary.history.started_from or ""))
            st.info(
                tr(
                    "First export {origin} as a whole model, and name that file {start}.",
                    origin=origin,
                    start=reproduction.pretrained_file,
                )
            )
        if reproduction.text and not reproduction.is_text_inline:
            st.download_button(
                tr("First save the pasted text"),
                reproduction.text,
                reproduction.files[0],
                on_click="ignore",
            )
        is_local = not get_user_state().limits.is_shared  # server paths are useless to a visitor
        user_agent = st.context.headers.get("user-agent", "")
        is_windows = sys.platform == "win32" if is_local else "Windows" in user_agent
        shell = render_segmented_control(
            tr("Shell"), "shell", SHELLS, "powershell" if is_windows else "bash"
        )
        links.set_query_param("shell", None)  # the recipient of a link may use another shell
        st.code(reproduction.format_shell_command(shell, is_local), shell, wrap_lines=True)
        st.code(reproduction.format_python_script(), "python", wrap_lines=True)
        python_note = (
            tr(
                " The Python that has the library is {executable}.",
                executable=escape_markdown(sys.executable),
            )
            * is_local
        )
        determinism_note = (
            tr(
                " With one CPU thread, the vectors come out exactly the same; with more, they "
                "differ as they would with another seed."
            )
            if reproduction.is_exact
            else tr(" The vectors differ as they would with another seed.")
        )
        st.caption(
            tr("Run either in the directory that has the text.") + python_note + determinism_note
        )
