"""The lecture tour: a table of steps, each with a link and an explanatory sentence."""

from contextlib import suppress
from copy import copy
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from pages.components import current_text, links, navigation, runs, training
from pages.components.server import get_user_state
from pages.components.task_progress import wait_for_result
from pages.components.text import report_errors
from pages.language import N_, tr
from w2v_core.common.errors import ExplorerError
from w2v_core.workspace.experiments import DEMO_QUERY, build_first_trial, supports_demo_query


class TourStep(NamedTuple):
    page: str
    link: str  # a query string, with the run's examples as format fields
    sentence: str
    highlight_selector: str  # CSS
    required_example: str = ""  # the step is skipped for a run that lacks this example


_format_box_selector = ".st-key-{} [data-testid=stTextInputRootElement]".format
_format_lesson_link = "lesson=from-scratch&architecture={}&output_layer={}".format
_EXTRA_STATE_KEYS = {"lesson_settings", "examples_given"}  # also modified by the steps
STEPS = {
    "network": TourStep(
        "lesson",
        _format_lesson_link("cbow", "softmax"),
        N_("CBOW predicts a word from its context, and learns from the error."),
        ".st-key-lesson_player",
    ),
    "skip-gram": TourStep(
        "lesson",
        _format_lesson_link("skipgram", "softmax"),
        N_("Skip-gram reverses that: the centre word predicts each context word."),
        "[class*=st-key-field_architecture]",
    ),
    "noise": TourStep(
        "lesson",
        _format_lesson_link("skipgram", "negative"),
        N_("A full softmax is slow, so negative sampling scores the target and a few noise words."),
        "[class*=st-key-field_output_layer]",
    ),
    "path": TourStep(
        "lesson",
        _format_lesson_link("cbow", "hierarchical"),
        N_("Hierarchical softmax saves work too: it scores only the nodes on one path of a tree."),
        "[class*=st-key-field_output_layer]",
    ),
    "training": TourStep(
        "train",
        "",
        N_("Repeat that step over a whole text, and similar words cluster as the loss falls."),
        ".map-player .toolbar",
        "gapped",  # this example requires a network, as a loss curve does
    ),
    "loss": TourStep(
        "train",
        "curve=loss",
        N_("The validation loss is of unseen text. If it turns upward, the model is overfitting."),
        ".learning-chart",
        "gapped",
    ),
    "hyperparameters": TourStep(
        "train",
        "",
        N_("Move Window to 10, and compare the scores and the nearest neighbours of the two runs."),
        "[data-setting=window]",
        "gapped",
    ),
    "map": TourStep(
        "map",
        "word={word}&arrows=",
        N_("Nobody told the model what this word means, yet look at its nearest neighbours."),
        _format_box_selector("word"),
        "word",
    ),
    "sum": TourStep(
        "queries",
        "queries=neighbours&query={sum}&inputs=0",
        N_("Directions have meanings, so vector arithmetic can solve an analogy."),
        _format_box_selector("query"),
        "sum",
    ),
    "inputs": TourStep(
        "queries",
        "queries=neighbours&query={sum}&inputs=1",
        N_("By convention the inputs are hidden, although one of them is often the nearest word."),
        ".st-key-inputs",
        "sum",
    ),
    "relation": TourStep(
        "queries",
        "queries=relations&pairs={pairs}",
        N_("A relation is a direction: pairs of one kind have nearly the same offset."),
        _format_box_selector("pairs"),
        "pairs",
    ),
    "axis": TourStep(
        "queries",
        "queries=axes&axes=one&project=0",
        N_("Two poles define an axis, and any word has a position on it."),
        _format_box_selector("right"),
        "word",
    ),
    "bias": TourStep(
        "queries",
        "queries=bias&project=0",
        N_("Embeddings can learn the stereotypes of their text. WEAT tests for one."),
        ".st-key-weat_result",
        "weat",
    ),
    "projection": TourStep(
        "queries",
        "queries=bias&project=1",
        N_("Projecting the axis out sets every word to 0, but its neighbours hardly change."),
        ".st-key-project",
        "weat",
    ),
    "contexts": TourStep(
        "queries",
        "queries=neighbours&query={word}",
        N_("A word's contexts occur beside it. Its nearest neighbours could take its place."),
        ".st-key-contexts_list",
        "gapped",
    ),
    "counts": TourStep(
        "learns",
        "learns=counts&counted=typed&matrix=ppmi",
        N_("Counting works too: similar words have similar rows of PPMI."),
        ".st-key-matrix",
    ),
    "factorization": TourStep(
        "learns",
        "learns=factorization",
        N_("Skip-gram never counts, yet its dot products converge to the shifted PMI."),
        ".st-key-factorization_chart",
        "text",
    ),
    "directions": TourStep(
        "learns",
        "learns=directions",
        N_("From random weights, the strongest directions grow first. Read their poles."),
        ".st-key-poles",
        "gapped",
    ),
    "frequent": TourStep(
        "tree",
        "tree=browse&word={frequent}",
        N_("Hierarchical softmax finds a word by binary decisions, and a frequent one needs few."),
        _format_box_selector("word"),
        "frequent",
    ),
    "rare": TourStep(
        "tree",
        "tree=browse&word={rare}",
        N_("A rare word needs more decisions, but far fewer than there are words."),
        _format_box_selector("word"),
        "rare",
    ),
    "blank": TourStep(
        "blank",
        "blank=guesses&gapped={gapped}&shuffle=0",
        N_("Word2vec and BERT both learn by filling a blank."),
        _format_box_selector("gapped"),
        "gapped",
    ),
    "shuffle": TourStep(
        "blank",
        "blank=guesses&gapped={gapped}&shuffle=1",
        N_("Shuffle the words: BERT reads their order, and this model does not."),
        ".st-key-word2vec_1_list",
        "unordered",
    ),
    "usages": TourStep(
        "blank",
        "blank=usages&target={target}&k=2&encoder=word2vec",
        N_("A word has many uses, but only one word2vec vector: the star."),
        _format_box_selector("target"),
        "target",
    ),
    "layers": TourStep(
        "blank",
        "blank=usages&target={target}&k=2&encoder=bert&layer=static",
        N_("BERT starts from one vector too, and its layers move the uses apart."),
        ".st-key-encoder",
        "target",
    ),
    "addresses": TourStep(
        "compare",
        "compare=differences",
        N_("Do meanings change? Press “Demo: 1900” to ask two centuries of presidents’ speeches."),
        ".st-key-demo",
        "no_demo",
    ),
    "change": TourStep(
        "compare",
        f"compare=differences&unit=&{urlencode(DEMO_QUERY)}",
        N_("Meanings change: “energy” was a virtue before 1900, and has been a fuel since."),
        _format_box_selector("word"),
        "demo",
    ),
}


def set_step(name: str | None) -> None:
    """Go to the step `name`. None ends the tour, and restores the state that it replaced."""
    state = st.session_state
    if name and "before_tour" not in state:
        keys = {
            key for step in STEPS.values() for key in _parse_step_params(step)
        } | _EXTRA_STATE_KEYS
        state["before_tour"] = {key: copy(state[key]) for key in keys if key in state}
    elif not name:
        state.update(state.pop("before_tour", {}))
    state.update(tour=name, is_tour_step_pending=True, applied_tour_step=None)


def apply_step(page: str) -> list[str]:
    """Apply the current step before `page` renders, and return the steps available for the run."""
    state, examples = st.session_state, _get_examples()
    available_examples = (
        {"", *examples}
        if examples
        else {step.required_example for step in STEPS.values()} - {"no_demo"}
    )
    available_steps = [
        name for name, step in STEPS.items() if step.required_example in available_examples
    ]
    if name := state.get("tour"):
        remaining_steps = [*STEPS][[*STEPS].index(name) :]
        name = state["tour"] = next(
            (name for name in remaining_steps if name in available_steps), available_steps[-1]
        )
        links.set_query_param("tour", name)
        step = STEPS[name]
        if state["is_tour_step_pending"]:
            if step.page != page:
                navigation.open_page(step.page, state["shown"])
            state["is_tour_step_pending"] = False
            if (
                step.required_example
                and not runs.get_selected_run()
                and get_user_state().trainer.can_start
            ):
                _train_sample()
        applied_step = name, runs.get_selected_run() if step.required_example else None
        if (
            step.page == page
            and (examples or not step.required_example)
            and state["applied_tour_step"] != applied_step
        ):
            state["applied_tour_step"] = applied_step
            links.apply_params(
                {key: value.format(**examples) for key, value in _parse_step_params(step).items()}
            )
    return available_steps


def _parse_step_params(step: TourStep) -> dict[str, str]:
    return dict(parse_qsl(step.link, keep_blank_values=True))


def _get_examples() -> dict[str, str]:
    with suppress(ExplorerError):  # the page reports the error
        if st.session_state.get("tour") and (run := runs.get_selected_run()):
            loaded_run = get_user_state().load_run(run)
            return loaded_run.tour_examples | {
                "demo" if supports_demo_query(loaded_run) else "no_demo": ""
            }
    return {}


def _train_sample() -> None:
    """Train on the default sample, without changing the user's own text."""
    sample = current_text.get_default_sample()
    with report_errors():
        trial = wait_for_result(
            tr("Reading the text"), (build_first_trial, sample), lambda _: build_first_trial(sample)
        )
        if current_text.get_current_text().current.sample == sample:
            current_text.set_current_text(
                current_text.get_current_text()
            )  # persist it: the sample is the default only without runs
        training.start_training([trial])
        st.rerun()
