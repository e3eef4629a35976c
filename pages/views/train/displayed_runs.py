"""The run or job that the Train page displays, and the runs that it is compared with."""

from collections.abc import Sequence
from itertools import chain, cycle, filterfalse, islice
from typing import NamedTuple

import streamlit as st

from pages.components import links, runs
from pages.components.server import get_user_state
from pages.figures import BLUE, GREY, PALETTE
from pages.language import tr, translate_run_name
from w2v_core.corpus import Corpus
from w2v_core.workspace.runs import MAX_TEMPORARY_RUNS, Run, compute_digest
from w2v_core.workspace.sessions import TrainingJob, is_trained_on

_MAX_COMPARED_RUNS, _MAX_PINNED_ROWS = 7, 4


class DisplayedRuns(NamedTuple):
    job: TrainingJob | None  # displayed live, in place of `run`
    run: Run | None
    colours: dict[Run, str]  # of the saved runs that are plotted, including `run`
    listed_runs: list[Run]  # the rows of the table

    @property
    def name(self) -> str:
        if self.job:
            return translate_run_name(self.job.run_name)
        return runs.format_name(self.run) if self.run else ""

    @property
    def digest(self) -> str | None:
        """The digest of the corpus of `job` or `run`."""
        if self.job:
            return compute_digest(self.job.corpus)
        return self.run.corpus if self.run else None

    @property
    def colour(self) -> str:
        return self.colours[self.run] if self.run else BLUE

    @property
    def plotted_runs(self) -> list[Run]:
        """The saved runs that are plotted, with `run` first."""
        return sorted(self.colours, key=lambda run: run != self.run)


def select_experiment_runs(job: TrainingJob | None, saved_runs: Sequence[Run]) -> DisplayedRuns:
    """Plot all `saved_runs`, in colours that do not depend on which is selected."""
    colours = dict(zip(saved_runs, cycle(PALETTE[2:]), strict=False))
    return DisplayedRuns(job, None if job else runs.get_selected_run(), colours, [*saved_runs])


def select_runs(job: TrainingJob | None, corpus: Corpus | None) -> DisplayedRuns:
    """Plot the runs that the user chose to compare, or else the previous one on the same text."""
    state, selected_run = st.session_state, runs.get_selected_run()
    saved = {run.number: run for run in runs.get_listed_runs()}
    viewed_numbers = state.setdefault("viewed_runs", [])
    if selected_run and viewed_numbers[-1:] != [selected_run.number]:
        viewed_numbers[:] = [*viewed_numbers[-MAX_TEMPORARY_RUNS:], selected_run.number]

    run = None if job else selected_run
    digest = compute_digest(job.corpus) if job else run and run.corpus
    older_numbers = (n for n in saved if selected_run and n < selected_run.number)
    candidates = (saved[n] for n in chain(reversed(viewed_numbers), older_numbers) if n in saved)
    previous_runs = (r for r in candidates if digest and r.corpus == digest and r != run)
    chosen_runs = [saved[number] for number in state["beside"] if number in saved]
    others = [r for r in chosen_runs if r != run] or [*islice(previous_runs, 1)]
    colours = ({run: BLUE} if run else {}) | dict(zip(others, [GREY, *PALETTE[2:]], strict=False))

    digests = {r.corpus for r in saved.values()}
    digests = {digest for digest in digests if corpus and is_trained_on(digest, corpus)}
    recent_runs = [r for r in saved.values() if r.corpus in digests]
    pinned_runs = filterfalse(get_user_state().workspace.is_temporary, recent_runs)
    listed_runs = {
        *recent_runs[:MAX_TEMPORARY_RUNS],
        *islice(pinned_runs, _MAX_PINNED_ROWS),
        *colours,
    }
    return DisplayedRuns(job, run, colours, [r for r in saved.values() if r in listed_runs])


def is_confusable_with_pending_job(run: Run) -> bool:
    """Return whether `run` could be mistaken for a job left unfinished by a server restart."""
    summary = get_user_state().results.get_summary(run)
    is_interrupted = summary and summary.history.outcome == "interrupted"
    return bool(get_user_state().find_unfinished_job()) and not is_interrupted


def render_comparison_picker() -> None:
    state, listed_numbers = st.session_state, (run.number for run in runs.get_listed_runs())
    titles = dict(zip(listed_numbers, runs.format_listed_titles(), strict=True))
    if (link_value := links.pop_query_param("beside")) is not None:
        numbers = {str(number): number for number in titles}
        state["beside"] = [numbers[n] for n in dict.fromkeys(link_value.split(",")) if n in numbers]
        if missing_numbers := [n for n in link_value.split(",") if n and n not in numbers]:
            description = tr("run {number}", number=", ".join(missing_numbers)[:40])
            links.mark_unresolved(
                "beside", description, ",".join(map(str, state["beside"])) or None
            )
    state["beside"] = [n for n in state.get("beside", ()) if n in titles][:_MAX_COMPARED_RUNS]
    links.set_query_param("beside", ",".join(map(str, state["beside"])) or None)
    st.multiselect(
        tr("Compare it with"),
        titles,
        key="beside",
        format_func=titles.__getitem__,
        max_selections=_MAX_COMPARED_RUNS,
        placeholder=tr("The previous run"),
        persist_state="session",
        help=tr("Each gets a curve, and a column of nearest neighbours."),
    )
