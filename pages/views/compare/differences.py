"""The words whose use differs between groups of documents, with the evidence for each."""

import re
from functools import partial

import streamlit as st

from pages.components import runs, words
from pages.components.frame import create_row
from pages.components.plot import render_plot
from pages.components.quotations import explain_missing_text, open_quotations, render_quotations
from pages.components.server import get_user_state
from pages.components.tables import render_footer
from pages.components.task_progress import wait_for_result
from pages.components.text import escape_markdown, format_word_list, report_errors
from pages.components.widgets import render_choice, render_text_box
from pages.components.word_list import render_word_list
from pages.language import ngettext, tr
from pages.views.compare import series
from pages.views.compare.figures import build_trend_figure
from w2v_core.analysis.evidence import (
    EACH_DOCUMENT,
    MAX_TESTED_WORDS,
    MIN_GROUP_COUNT,
    Concordance,
    DifferenceTest,
    Grouper,
    Grouping,
    parse_word_ids,
    rank_labels,
)
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus import Corpus
from w2v_core.workspace.experiments import DEMO_QUERY, build_demo_trial
from w2v_core.workspace.runs import compute_digest

_MAX_LISTED_WORDS = 200
_MAX_CHOICES = 300


def render_view() -> None:
    _open_demo_if_ready()
    controls = create_row("bottom")
    try:
        if st.session_state.get("is_demo_requested"):
            series.render_progress([build_demo_trial()])
            return
        loaded_run = runs.require_run()
        if (corpus := loaded_run.corpus) is None:
            raise ExplorerError(explain_missing_text())
        with controls:
            grouping, unit = _render_controls(corpus)
    except ExplorerError as error:
        st.info(escape_markdown(tr(error.message)))
        return
    finally:
        controls.button(
            tr("Demo: 1900"),
            "demo",
            icon=":material/history:",
            on_click=_start_demo,
            disabled=get_user_state().trainer.is_busy,
        )

    key = (
        DifferenceTest,
        loaded_run.run,
        grouping.label,
        grouping.names,
        grouping.document_groups.tobytes(),
        unit,
    )
    compute = partial(DifferenceTest, corpus, loaded_run.vectors, grouping, unit or None)
    result = wait_for_result(tr("Running the permutation test"), key, compute)
    st.caption(escape_markdown(" ".join(map(tr, result.units.notes))))
    if not result.significant and result.has_too_few_units:
        st.warning(
            tr(
                "The sample is too small. The documents have so few permutations that no word "
                "could be significant on its own. Type a word to see its use in each group all "
                "the same."
            )
        )
    elif not result.significant:
        verdict = ngettext(
            "No significant difference was found in the one word tested.",
            "No significant difference was found in the {count:,} words tested.",
            len(result.tested),
        )
        hint = tr("Type a word to see its use in each group all the same.")
        st.info(f"{verdict} {tr(result.sensitivity)} {hint}")
    side_column, main_column = st.columns([2, 5], gap="medium")
    with side_column:
        typed_text = words.render_word_input(loaded_run, "collapsed")
        _render_ranking(result)
    with main_column, words.report_missing_words("word"):
        if typed_text.strip():
            _render_evidence(
                corpus,
                result,
                loaded_run.vectors.words[loaded_run.vectors.lookup.require_row(typed_text)],
            )
        elif result.significant:
            _render_evidence(corpus, result, result.significant[0].word)


def _render_controls(corpus: Corpus) -> tuple[Grouping, str]:
    labels = {name: name for name in rank_labels(corpus)}
    label_name = render_choice(tr("Compare by"), "by", labels, is_private=True, width=150)
    grouper = _get_grouper(corpus, label_name, None)
    if grouper.is_ambiguous:
        orders = {"": tr("choose"), "day-first": tr("day first"), "month-first": tr("month first")}
        grouper = _get_grouper(
            corpus, label_name, render_choice(tr("Dates"), "dates", orders, width=150) or None
        )
    if grouper.has_order:
        if st.session_state.setdefault("periods_of", label_name) != label_name:
            st.session_state.update(periods_of=label_name, periods="")
        default_starts = grouper.compute_period_starts(4)
        help_text = tr("One value makes two periods, and each further one adds a period.")
        typed_text = render_text_box(
            tr("New periods start at"),
            "periods",
            placeholder=", ".join(default_starts),
            help=help_text,
            width=280,
        )
        build_grouping = partial(
            grouper.group_by_periods, re.findall(r"[^\s,;，、]+", typed_text) or default_starts
        )
    else:
        values = {value: f"{value} ({n:,})" for value, n in [*grouper.sizes.items()][:_MAX_CHOICES]}
        first = render_choice(tr("Group"), "group_a", values, is_private=True, width=190)
        del values[first]
        second = render_choice(tr("Against"), "group_b", values, is_private=True, width=190)
        build_grouping = partial(grouper.group_by_values, [first, second])
    units = {"": tr("automatic")} | {name: name for name in labels if name != label_name}
    help_text = tr(
        "Documents that share this label move together in the permutation test. Automatic takes "
        "the widest label nested within the groups, as president is within party."
    )
    units[EACH_DOCUMENT] = tr("document")
    unit = render_choice(tr("Permutation unit"), "unit", units, help=help_text, width=150)
    return build_grouping(), unit


def _get_grouper(corpus: Corpus, label_name: str, date_order: str | None) -> Grouper:
    key = (Grouper, compute_digest(corpus), label_name, date_order)
    return wait_for_result(
        tr("Sorting the labels"), key, lambda _: Grouper(corpus, label_name, date_order)
    )


def _render_ranking(result: DifferenceTest) -> None:
    differences, tested_count = result.significant[:_MAX_LISTED_WORDS], len(result.tested)
    if not differences:
        return
    largest = max(difference.effect for difference in differences)
    with st.container(height=340, border=False):
        render_word_list(
            [(word, effect / largest if effect else 0) for word, effect, *_ in differences],
            "differences",
            words.select_word,
            texts=[f"{difference.effect:.2f}" for difference in differences],
        )
    names = result.grouping.names
    render_footer(
        ngettext(
            "{count:,} of {tested:,} words differs, at a false discovery rate of 5%.",
            "{count:,} of {tested:,} words differ, at a false discovery rate of 5%.",
            len(result.significant),
            tested=tested_count,
        ),
        lambda: [
            {"word": word, "effect": effect, "q": q}
            | {f"count {name}": n for name, n in zip(names, counts, strict=True)}
            for word, effect, q, counts, _ in result.significant
        ],
        "differences",
    )


def _render_evidence(corpus: Corpus, result: DifferenceTest, word: str) -> None:
    if (difference := result.tested.get(word)) is None:
        st.info(
            tr(
                "**{word}** was not tested. A word needs {min_count} occurrences in each group, "
                "in more than one permutation unit, and must be among the {max_words:,} most "
                "frequent such words. Numbers are left out.",
                word=escape_markdown(word),
                min_count=MIN_GROUP_COUNT,
                max_words=MAX_TESTED_WORDS,
            )
        )
        return
    if difference in result.significant:
        verdict = tr("differs significantly")
    elif result.has_too_few_units:
        verdict = tr(":orange[may or may not differ]")
    else:
        verdict = tr(":orange[does not differ significantly]")
    st.markdown(
        tr(
            "**{word}** {verdict}: effect size {effect:.2f}, where 1 is a swap for another word "
            "(q ≤ {q:.2g})",
            word=escape_markdown(word),
            verdict=verdict,
            effect=difference.effect,
            q=difference.q,
        )
    )
    if difference not in result.significant:
        st.caption(
            tr(
                "An effect under {limit:.2f} could have been missed.",
                limit=difference.detectable_effect,
            )
            if difference.detectable_effect <= 1
            else tr("Even a swap for another word could have been missed.")
        )
    names, has_trend = result.grouping.names, len(result.grouping.names) > 2
    if has_trend:
        render_plot(build_trend_figure(result.compute_trend(word), names), "trend", 170)
    groups = zip(
        st.columns(len(names)),
        names,
        difference.counts,
        result.find_group_neighbours(word),
        strict=True,
    )
    for group, (column, name, count, neighbours) in enumerate(groups):
        document_mask = result.grouping.document_groups == group
        with column, st.container(gap="xsmall"), report_errors():
            neighbour_text = tr(
                "nearest: {words}", words=format_word_list([other for other, _ in neighbours])
            )
            st.markdown(f"**{escape_markdown(name)}** :gray[{count:,}×]  \n{neighbour_text}")
            quotations = Concordance(
                corpus, parse_word_ids(corpus, [word]), document_mask
            ).sample_quotations(1 if has_trend else 3)
            render_quotations(
                [quotation.truncate_text(30 if has_trend else 70) for quotation in quotations]
            )
            st.button(
                tr("All"),
                f"all_{group}",
                on_click=open_quotations,
                args=(corpus, [word], document_mask),
                icon=":material/format_quote:",
                type="tertiary",
            )


def _start_demo() -> None:
    with report_errors():
        series.train_missing([build_demo_trial()])
        st.session_state["is_demo_requested"] = True


def _open_demo_if_ready() -> None:
    if get_user_state().trainer.is_busy or not st.session_state.get("is_demo_requested"):
        return
    if run := get_user_state().results.find_saved_runs([build_demo_trial()])[0]:
        if runs.get_selected_run() != run:
            runs.select_run(run)
            st.rerun()
        # Set only now: a text box misses a value that was set before a rerun.
        st.session_state.update(DEMO_QUERY, periods_of=DEMO_QUERY["by"], unit="")
    else:
        series.render_progress([build_demo_trial()])  # renders the error
    del st.session_state["is_demo_requested"]
