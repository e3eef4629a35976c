"""The sidebar's run picker, and access to the selected run."""

from collections.abc import Mapping, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import import_export, links, publishing, train_form
from pages.components.frame import PageEnded, is_presenting
from pages.components.server import get_user_state
from pages.components.task_progress import poll_while
from pages.components.text import escape_markdown, format_queue_position, report_errors
from pages.components.widgets import get_widget_key, is_user_edit
from pages.language import N_, get_language, tr, translate_name, translate_run_name
from w2v_core.training.model import Model
from w2v_core.word2vec.history import UNDERTRAINED_WARNING
from w2v_core.workspace.runs import LoadedRun, Run, compute_digest, find_corruption, repair_corpus
from w2v_core.workspace.sessions import TrainingJob

_CORRUPTION_MESSAGES = {
    "run": N_("Run {run} is left out: {detail}"),
    "text": N_(
        "The text of run {run} ({detail}) is damaged or missing. Open the same text with the same "
        "options on the Corpus page, and it will be stored again."
    ),
    "lists": N_(
        "{detail} is damaged, so some selections may be missing. Saving one repairs the file, "
        "and keeps a copy of it as it is."
    ),
}
_UNDERTRAINED_MESSAGES = {
    "only_frequencies": UNDERTRAINED_WARNING,
    "all_alike": N_(
        "Undertrained: even random words have a cosine similarity of {cosine:.2f}. Train for more "
        "epochs, or on more text."
    ),
    "no_whole_epoch": N_("Undertrained: this run ended before its first epoch did."),
}


def render_picker(is_train_page: bool, warning_container: DeltaGenerator) -> None:
    """Render the run picker. Only the user changes its run, or a job that this tab follows."""
    state, user, request = st.session_state, get_user_state(), train_form.get_request()
    job, is_new_tab = user.trainer.job, "run" not in state
    is_training = user.trainer.is_busy  # read before listing, so that no new run is missed
    is_reloaded_live_view = is_new_tab and is_train_page and not links.has_query_param("run")
    if (
        job
        and is_training
        and not request.job
        and (is_reloaded_live_view or not user.workspace.list_runs())
    ):
        follow_job(job)
    followed_job = request.job
    state["live_job"] = followed_job if followed_job and followed_job.is_active else None
    if imported := import_export.poll_imported_run():
        select_run(imported)
    listing = user.workspace.scan_runs()
    state["listed_runs"] = listing.runs
    runs = {str(run.number): run for run in listing.runs}

    new_run = None if state["live_job"] else followed_job and followed_job.run
    if new_run and new_run != state.get("last_trained"):
        state.update(run=str(new_run.number), last_trained=new_run)
    apply_restored_run()
    link_value = links.pop_query_param("run")
    if link_value and link_value not in runs:
        # The owner's 3 is P3 for visitors, and a link may have either.
        spellings = link_value.removeprefix("P") * (not user.limits.is_shared), f"P{link_value}"
        link_value = next((number for number in spellings if number in runs), link_value)
    requested = link_value or state.get("run")
    run = runs.get(requested or "") or user.workspace.get_default_run()
    state.update(run=run and str(run.number), chosen_run=run)
    if run and (is_new_tab or link_value) and not request.job:
        _choose_settings_of(run)
    user.workspace.set_open_runs(request, [run] if run else [])
    is_live_view = is_train_page and state["live_job"]
    links.set_query_param("run", publishing.get_link_id(run) if run and not is_live_view else None)

    if run:
        _render_selectbox(runs, run)
        if corpus := state.get("text", user.text).current.corpus:
            repair_corpus(user.workspace, run, corpus)
        if not is_train_page and state.get("last_explored") != run:
            state["last_explored"] = run
            user.handle_run_selected(run)
    corruptions = find_corruption(user.workspace, run, listing)
    for corruption in corruptions:
        warning_container.warning(
            escape_markdown(
                tr(
                    _CORRUPTION_MESSAGES[corruption.part],
                    run=corruption.run_number,
                    detail=tr(corruption.detail),
                )
            )
        )
    is_explained = any(
        corruption.part == "run" and str(corruption.run_number) == requested
        for corruption in corruptions
    )
    if link_value and link_value not in runs:
        links.mark_unresolved("run", tr("run {number}", number=link_value[:12]), state["run"])
        links.pop_query_param("isolated")  # row indices of the missing run
    elif requested and requested not in runs and not is_explained:
        warning_container.warning(
            escape_markdown(
                tr("Run {number} has been deleted, or was never here.", number=requested[:12])
            )
        )
    import_export.render_buttons(state["chosen_run"])
    if job and is_training and not is_train_page:
        saved_count = len(job.runs)  # the page reruns whenever a run is saved
        poll_while(
            lambda: job.is_active and len(job.runs) == saved_count,
            lambda: _render_training_status(job),
            1,
        )


def _render_selectbox(runs: Mapping[str, Run], run: Run) -> None:
    number = str(run.number)
    key = get_widget_key("run_picker", number)

    def handle_change() -> None:
        if is_user_edit("run_picker", key, number, chosen_number := st.session_state[key]):
            select_run(runs[chosen_number])

    titles = dict(zip(runs, format_listed_titles(), strict=True))
    st.selectbox(
        tr("Run"), runs, [*runs].index(number), titles.__getitem__, key, on_change=handle_change
    )
    caption = tr("{name}, from {source}", name=format_name(run), source=translate_name(run.source))
    retention = describe_retention(run)
    st.caption(f":gray-badge[{retention}] " * bool(retention) + escape_markdown(caption))


def select_run(run: Run | None) -> None:
    """Select `run` and its settings, or the default run if it is None, from the next rerun."""
    train_form.get_request().unfollow_job()
    if run:
        get_user_state().workspace.touch_run(run)
        _choose_settings_of(run)
    st.session_state["run"] = run and str(run.number)


def follow_job(job: TrainingJob, copies_settings: bool = True) -> None:
    """Display `job` live on the Train page, and select its run when it ends."""
    request = train_form.get_request()
    if copies_settings and not job.is_series:
        request.choose_config(job.config, compute_digest(job.corpus))
    request.job, request.due_training = job, None


def apply_restored_run() -> bool:
    """Select the saved run that has the requested settings, and return whether there was one."""
    if run := (request := train_form.get_request()).restored_run:
        get_user_state().workspace.touch_run(run)
        st.session_state["run"] = str(run.number)
        request.restored_run = None
    return run is not None


def _choose_settings_of(run: Run) -> None:
    summary = get_user_state().results.get_summary(run)
    train_form.get_request().choose_config(
        summary.config if summary and run.corpus else None, run.corpus
    )


def get_listed_runs() -> list[Run]:
    """Return the runs that the picker listed in this rerun, newest first."""
    return st.session_state["listed_runs"]


def get_selected_run() -> Run | None:
    return st.session_state.get("chosen_run")


def is_selection_pending() -> bool:
    """Return whether a run was selected, or a job followed, after the picker was rendered."""
    run, job = get_selected_run(), train_form.get_request().job
    is_new_job = job and job.is_active and job is not get_live_job()
    return bool(is_new_job) or st.session_state["run"] != (run and str(run.number))


def is_text_withheld() -> bool:
    """Return whether the selected run was published without its text."""
    return bool((run := get_selected_run()) and run.is_published and not run.corpus)


def get_live_job() -> TrainingJob | None:
    """Return the followed job if it was active before the runs were listed."""
    return st.session_state["live_job"]


def format_name(run: Run) -> str:
    """Return the number and name of `run`, as every page shows them."""
    return f"{run.number}. {translate_run_name(run.name)}"


def format_title(run: Run) -> str:
    return f"{format_name(run)} · {translate_name(run.source)}"


def format_listed_titles() -> list[str]:
    """Return the title of each listed run, cached until a run or the language changes."""
    state, key = st.session_state, (get_language(), get_listed_runs())
    if "run_titles" not in state or state["run_titles"][0] != key:
        state["run_titles"] = key, [*map(format_title, get_listed_runs())]
    return state["run_titles"][1]


def describe_retention(run: Run) -> str:
    if run.is_published:
        return tr("published")
    return tr("temporary") if get_user_state().workspace.is_temporary(run) else ""


def require_run() -> LoadedRun:
    """Return the selected run, loaded, or end the page with an error or a link to Train."""
    if run := get_selected_run():
        with report_errors():
            loaded_run = get_user_state().load_run(run)
            for import_warning in loaded_run.import_warnings:
                (st.warning if is_presenting() else st.sidebar.warning)(
                    escape_markdown(tr(import_warning))
                )
            return loaded_run
    else:
        render_training_link(
            tr("The first run is still training. It will show here when it ends.")
            if get_user_state().trainer.is_busy
            else tr("There are no embeddings yet. Training the sample takes a few seconds.")
        )
    raise PageEnded


def require_model(loaded_run: LoadedRun, reason: str, needs_network: bool = True) -> Model:
    """Return the model of `loaded_run`, or end the page with `reason` if it has no suitable one."""
    if loaded_run.model and (loaded_run.model.parameters or not needs_network):
        return loaded_run.model
    render_training_link(
        tr(
            "{reason}, and PPMI-SVD has none. Choose a run with a network, or train one.",
            reason=reason,
        )
        if loaded_run.model
        else tr(
            "{reason}, and imported vectors have none. Choose a run with a network, or train one.",
            reason=reason,
        )
    )
    raise PageEnded


def warn_if_undertrained(loaded_run: LoadedRun) -> None:
    if undertraining := loaded_run.undertraining:
        st.warning(
            tr(_UNDERTRAINED_MESSAGES[undertraining.symptom], cosine=undertraining.mean_cosine)
        )


def render_training_link(message: str) -> None:
    st.info(message)
    st.page_link("pages/train.py", label=tr("Go to training"), icon=":material/arrow_forward:")


def _render_training_status(job: TrainingJob) -> None:
    status_text = (
        tr("Paused at {fraction:.0%}", fraction=job.fraction)
        if job.is_paused
        else tr("Training: {fraction:.0%}", fraction=job.fraction)
    )
    st.progress(
        job.fraction,
        format_queue_position(job.queue_position) if job.queue_position else status_text,
    )


def get_text_names(runs: Sequence[Run]) -> dict[Run, str]:
    """Return the text name of each of `runs`, numbering distinct same-name texts oldest first."""
    texts: dict[str, dict[int, int]] = {}
    numbers = {}
    for run in sorted(runs, key=lambda run: run.number):
        if summary := get_user_state().results.get_summary(run):
            text_numbers = texts.setdefault(run.source, {})
            numbers[run] = text_numbers.setdefault(summary.word_set_hash, len(text_numbers) + 1)
    return {
        run: translate_name(run.source)
        + (f" [{numbers[run]}]" if run in numbers and len(texts[run.source]) > 1 else "")
        for run in runs
    }
