"""The Train page: hyperparameter controls and a live view of training."""

from contextlib import suppress

import streamlit as st

from pages.components import results_table, runs, train_form
from pages.components.current_text import poll_corpus
from pages.components.frame import PageEnded, render_heading
from pages.components.server import get_user_state
from pages.components.text import escape_markdown, report_errors
from pages.language import ngettext, tr, translate_name
from pages.views.train import actions, displayed_runs, events, experiments, fine_tune, training_view
from pages.views.train.welcome import render_welcome

page_container = st.container(key="train_page", gap="xxsmall")
with page_container.container(key="train_header", gap="xsmall"):
    header, messages = render_heading(tr("Train")), st.container(gap="xsmall")
view_container = page_container.container(gap=None)
with messages:
    corpus = poll_corpus()
user, request = get_user_state(), train_form.get_request()
if corpus:
    train_form.get_config(corpus)  # applies the link's settings before any event
followed_job = request.job
events.handle_events()  # any that its callback missed
if runs.apply_restored_run() or runs.is_selection_pending() or request.job is not followed_job:
    st.rerun()
config = train_form.get_config(corpus) if corpus else None
live_job, selected_run = runs.get_live_job(), runs.get_selected_run()

with header:
    label = tr(":blue[Change the text]")
    if corpus:
        label = ngettext(
            "{name}, {count:,} word. :blue[Change the text]",
            "{name}, {count:,} words. :blue[Change the text]",
            corpus.tokens,
            name=escape_markdown(translate_name(corpus.name)),
        )
    st.page_link("pages/corpus.py", label=label, width="stretch")
    experiments.render_menu()
    experiment = experiments.get_current_experiment() if corpus else None
    with (run_menu := st.popover(tr("This run"), key="this_run", disabled=selected_run is None)):
        displayed_runs.render_comparison_picker()
        question_sets = results_table.render_set_picker()
    if live_job:
        actions.render_job_buttons(live_job)
    elif not experiment:
        actions.render_pin_button(selected_run)
        if corpus:
            actions.render_train_button(corpus, selected_run)

displayed = displayed_runs.select_runs(live_job, corpus)
loaded_run = None
with messages, report_errors(), suppress(PageEnded):  # a corrupt run leaves the controls
    if user.trainer.job and not user.trainer.is_busy:
        actions.render_job_outcome(user.trainer.job)
    if corpus and experiment:
        displayed = experiments.render_experiment(experiment, corpus)
    if displayed.run and displayed_runs.is_confusable_with_pending_job(displayed.run):
        st.info(tr("Train or dismiss the unfinished run above, to see earlier runs here again."))
        displayed = displayed._replace(run=None)
    if displayed.run:
        loaded_run = runs.require_run()
        with run_menu, st.container(horizontal=True):
            fine_tune.render_buttons(loaded_run, corpus)

with view_container, report_errors():
    training_view.render_view(displayed, loaded_run, corpus, question_sets, not experiment)
if not (selected_run or live_job or experiment):
    with page_container:
        render_welcome(corpus, config)
