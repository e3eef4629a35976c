"""The nearest neighbours of a word or an analogy, beside its contexts and a plot of the vectors."""

from collections.abc import Callable, Sequence

import streamlit as st

from pages.components import characters, words
from pages.components.frame import create_row
from pages.components.quotations import render_quote_button
from pages.components.stability import render_neighbour_list
from pages.components.tables import render_footer
from pages.components.text import escape_markdown, report_errors
from pages.components.widgets import render_segmented_control, render_text_box
from pages.components.word_list import (
    build_ranking_rows,
    describe_baseline,
    describe_stability_levels,
    render_probabilities,
    render_word_list,
)
from pages.language import tr
from pages.views.queries import controls, strips
from pages.views.queries.analogies import warn_if_too_small
from pages.views.queries.relations import render_analogy_arrows
from pages.views.queries.scope import QueryScope
from w2v_core.analysis.contexts import predict_contexts
from w2v_core.common.errors import ExplorerError
from w2v_core.embeddings import (
    Answers,
    Ranking,
    Term,
    answer_query,
    build_vector_heatmap,
    compute_cosine_baseline,
    is_analogy,
    list_analogy_relations,
)
from w2v_core.training.model import Model
from w2v_core.workspace.runs import LoadedRun

_DISPLAY_COUNT = 10
_RULES = {"add": "3CosAdd", "multiply": "3CosMul"}


def render_view(scope: QueryScope) -> None:
    loaded_run, vectors, _ = scope
    state, examples = st.session_state, [*loaded_run.examples.analogies, *loaded_run.examples.words]
    words.init_text_boxes(loaded_run, query=examples[0])
    if (word := words.pop_new_selection("query")) and word in vectors:
        state["query"] = word

    def set_query(query: str) -> None:
        state["query"] = query
        if query in vectors:
            words.select_word(query)

    example_analogy = next(iter(loaded_run.examples.analogies), None)
    query = render_text_box(
        tr("A word, or an analogy such as {analogy}", analogy=escape_markdown(example_analogy))
        if example_analogy
        else tr("A word, or an analogy such as b - a + c"),
        "query",
        on_change=lambda: set_query(state["query"]),
        icon=":material/search:",
    )
    help_text = tr(
        "A cosine similarity of 1 means that two embeddings point the same way, and 0 that they "
        'are orthogonal. Put a word in "quotes" if it has a + or - of its own.'
    )
    suggestions = st.container()
    with suggestions.container(horizontal=True, gap="xsmall", vertical_alignment="center"):
        st.markdown(tr("Examples"), width="content", help=help_text)
        for index, example in enumerate(examples):
            st.button(
                escape_markdown(example),
                key=f"example_{index}",
                on_click=set_query,
                args=(example,),
            )
    if query.strip():
        with words.report_missing_words("query"):
            _render_results(scope, query, set_query)
        with suggestions, report_errors():  # last, since finding the names can take seconds
            characters.render_alias_suggestions(loaded_run, query, set_query)


def _render_results(scope: QueryScope, query: str, set_query: Callable[[str], None]) -> None:
    loaded_run, vectors, candidate_rows = scope
    terms = vectors.parse_terms(query)
    words.warn_if_unreliable(loaded_run, [term.word for term in terms])
    if len(terms) > 1 and any(term.sign < 0 for term in terms):
        warn_if_too_small(loaded_run, query)

    model, is_one_word = loaded_run.model, len(terms) == 1 and terms[0].sign > 0
    if is_one_word and model and model.parameters:
        results_column, contexts_column, figure_column = st.columns([6, 4, 6])
        with contexts_column:
            _render_contexts(model, terms[0].word, candidate_rows, set_query)
    else:
        results_column, figure_column = st.columns([2, 3], gap="medium")
    with results_column, create_row():
        is_additive, include_inputs = True, False
        if len(terms) > 1:
            is_additive = render_segmented_control(tr("Analogy method"), "rule", _RULES) == "add"
            include_inputs = controls.render_inputs_switch()
        else:
            st.markdown(f"**{tr('Nearest neighbours')}**", width="content")
            st.space("stretch")
            render_quote_button(loaded_run, [terms[0].word], "query", tr("Its sentences"))
    answers = answer_query(vectors, terms, _DISPLAY_COUNT, candidate_rows, is_additive)
    with results_column:
        if len(terms) > 1 and not include_inputs:
            controls.render_nearest_input(answers)
        _render_ranking(scope, terms, answers.get_ranking(include_inputs), is_additive, set_query)
    with figure_column:
        _render_figure(scope, terms, answers, is_additive, include_inputs)


def _render_ranking(
    scope: QueryScope,
    terms: Sequence[Term],
    ranking: Ranking,
    is_additive: bool,
    set_query: Callable[[str], None],
) -> None:
    loaded_run, vectors, candidate_rows = scope
    if is_additive:
        score, baseline = "cosine", compute_cosine_baseline(vectors)
        parsed_query = " ".join(f"{'+' if sign > 0 else '−'} {word}" for sign, word in terms)
        caption = tr(
            "Ranked by cosine similarity with **{query}**. ",
            query=escape_markdown(parsed_query.removeprefix("+ ")),
        ) + describe_baseline(baseline)
        stability_levels = render_neighbour_list(
            loaded_run, terms, ranking, "answers", set_query, baseline, candidate_rows
        )
        caption = f"{describe_stability_levels()} {caption}" if stability_levels else caption
    else:
        score, stability_levels = _RULES["multiply"], None
        caption = tr(
            "3CosMul shifts each cosine similarity into 0 to 1, then multiplies for a + and "
            "divides for a −, so that no one word dominates."
        )
        render_word_list(ranking, "answers", set_query, count_source=vectors)
    render_footer(caption, build_ranking_rows(ranking, score, vectors, stability_levels), "answers")


def _render_contexts(
    model: Model, word: str, candidate_rows: list[int] | None, set_query: Callable[[str], None]
) -> None:
    help_text = tr(
        "The probability of each word within the window, from the output matrix W′. Nearest "
        "neighbours are words that have similar contexts, and need never occur together."
    )
    with st.container(height=40, border=False, vertical_alignment="center"):
        st.markdown(f"**{tr('Predicted contexts')}**", help=help_text)
    try:
        ranking = predict_contexts(model, word, _DISPLAY_COUNT, candidate_rows)
    except ExplorerError as error:
        st.caption(escape_markdown(tr(error.message)))
        return
    render_probabilities(ranking, "contexts", set_query)
    caption = tr("The words that occur beside it.")
    if model.config.architecture_info.is_pooled:
        caption += tr(" This model learned from means of words, so it is overconfident about one.")
    render_footer(caption, build_ranking_rows(ranking, "probability"), "contexts")


def _render_figure(
    scope: QueryScope,
    terms: Sequence[Term],
    answers: Answers,
    is_additive: bool,
    include_inputs: bool,
) -> None:
    """Render the vectors as strips or, for an analogy, either of its relations as arrows."""
    vectors, analogies = scope.vectors, {}
    if answers.ranking and is_analogy(vectors, terms):
        analogies = {
            str(number): [*relation, answers.ranking[0][0]]
            for number, relation in enumerate(list_analogy_relations(terms), 1)
        }
    with create_row():
        options = {"stored": tr("As stored"), "sorted": tr("Sorted")} | {
            number: f"{escape_markdown(a)} → {escape_markdown(b)}"
            for number, (a, b, *_) in analogies.items()
        }
        choice = render_segmented_control(tr("Figure"), "dimensions", options)
        if analogies:
            st.space("stretch")
            is_default_answer = is_additive and not scope.candidate_rows
            _render_map_button(
                scope.loaded_run, analogies.get(choice, analogies["1"]), is_default_answer
            )
    if choice in analogies:
        render_analogy_arrows(vectors, analogies[choice])
    else:
        heatmap = build_vector_heatmap(
            vectors, terms, answers.get_ranking(include_inputs), is_additive
        )
        strips.render_strips(heatmap, choice == "sorted")


def _render_map_button(loaded_run: LoadedRun, analogy: list[str], is_default_answer: bool) -> None:
    """Render a button that draws `analogy` on the map, which can find a default answer itself."""
    if st.button(tr("Draw it on the map"), icon=":material/north_east:"):
        a, b, c, answer = (word if word.isalnum() else f'"{word}"' for word in analogy)
        query = f"{b} - {a} + {c}" + ("" if is_default_answer else f" = {answer}")
        words.fill_text_boxes(loaded_run, arrows=query, word="")
        st.session_state.update(close_up=True)
        st.switch_page("pages/map.py")
