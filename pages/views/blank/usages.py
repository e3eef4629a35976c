"""The Usages view: clusters of a word's occurrences, in word2vec and in each layer of BERT."""

import textwrap
from collections.abc import Sequence
from functools import partial

import streamlit as st

from pages.components import current_text, words
from pages.components.frame import create_row, is_presenting
from pages.components.plot import render_plot
from pages.components.quotations import NO_SOURCE_TEXT, render_quotations
from pages.components.tables import render_footer
from pages.components.task_progress import wait_for_result
from pages.components.text import escape_markdown, report_errors
from pages.components.widgets import render_choice, render_segmented_control, render_text_box
from pages.figures import (
    HOVER_TEXT,
    NO_ZOOM_CONFIG,
    PALETTE,
    Figure,
    build_axis,
    build_category_axis,
    escape_label,
)
from pages.language import ngettext, tr, translate_name
from pages.views.blank import bert
from w2v_core.analysis.evidence import Grouper, Quotation
from w2v_core.analysis.usage_clusters import (
    MAX_CLUSTERS,
    MIN_OCCURRENCES,
    Usages,
    build_groupers,
    choose_example_word,
    compute_usages,
    count_clusters_by_group,
    require_word_id,
)
from w2v_core.corpus import Corpus, is_unspaced
from w2v_core.teaching.contextual import project_layers
from w2v_core.workspace.runs import LoadedRun

_SYMBOLS = ["circle", "square", "diamond", "triangle-up", "cross", "x", "pentagon", "triangle-down"]
_STAR_MARKER = {
    "symbol": "star",
    "size": 24,
    "color": "white",
    "line": {"color": "black", "width": 2},
}
_STATIC_TABLE = "static"


def render_view(loaded_run: LoadedRun) -> None:
    if not (corpus := loaded_run.corpus or _poll_current_text()):
        return
    example = choose_example_word(corpus, loaded_run.vectors, loaded_run.examples.words[0])
    words.init_text_boxes(loaded_run, None, target=example)
    if selected_word := words.pop_new_selection("target"):
        st.session_state["target"] = selected_word
    groupers = wait_for_result(
        tr("Reading the text"), (build_groupers, corpus), lambda _: build_groupers(corpus)
    )
    with create_row("bottom"):
        word = render_text_box(tr("Word"), "target", icon=":material/search:", width=200).strip()
        counts = {count: str(count) for count in range(2, MAX_CLUSTERS + 1)}
        help_text = tr("You choose this number, so it is not the word's number of senses.")
        cluster_count = render_choice(
            tr("Clusters (k-means)"), "k", counts, help=help_text, width=150
        )
        models = {"word2vec": "word2vec", "bert": "BERT"}
        is_bert = render_segmented_control(tr("Embeddings"), "encoder", models) == "bert"
        st.space("stretch")
        labels = {name: name for name in groupers}
        label = labels and render_choice(
            tr("Shares by"), "shares", labels, is_private=True, width=150
        )
    if not word:
        st.info(tr("Type a word, to cluster its occurrences by their contexts."))
        return
    with words.report_missing_words("target"):
        require_word_id(corpus, word, cluster_count)  # a task's error has no spelling suggestions
        usages = wait_for_result(
            tr("Clustering the occurrences"),
            (compute_usages, loaded_run.run, corpus, word, cluster_count),
            partial(compute_usages, corpus, loaded_run.vectors, word, cluster_count),
        )
        plot_column, cluster_column = st.columns(2, gap="medium")
        with cluster_column, report_errors():  # first, since BERT can take seconds
            _render_clusters(usages)
            if label:
                _render_shares(corpus, usages, groupers[label])
        with plot_column:
            (_render_bert_layer if is_bert else _render_context_vectors)(usages)
            if corpus.documents is None:
                st.caption(f":orange[{tr(NO_SOURCE_TEXT)}]")


def _poll_current_text() -> Corpus | None:
    if corpus := current_text.poll_corpus():
        st.caption(
            tr(
                "This run has no text, so its vectors are applied to **{name}**. The Corpus page "
                "chooses another text.",
                name=escape_markdown(translate_name(corpus.name)),
            )
        )
    return corpus


def _render_clusters(usages: Usages) -> None:
    quotation_count = 1 if is_presenting() or len(usages.clusters) > 2 else 2
    with st.container(gap="xxsmall", key="usage_clusters"):
        for index, cluster in enumerate(usages.clusters):
            context_words = tr(", ").join(cluster.context_words) or tr("No typical context word")
            heading = ngettext(
                "**{number}. {context_words}** · {count:,} occurrence",
                "**{number}. {context_words}** · {count:,} occurrences",
                cluster.size,
                number=index + 1,
                context_words=escape_markdown(context_words),
            )
            st.markdown(f':color[■]{{foreground="{PALETTE[index]}"}} {heading}')
            render_quotations(cluster.quotations[:quotation_count], colours=[PALETTE[index]])


def _render_context_vectors(usages: Usages) -> None:
    indices, word = range(len(usages.quotations)), escape_label(usages.word)
    figure = _build_scatter_plot(usages, indices, usages.points.tolist())
    cosines = (
        tr("Cosine similarity to cluster {number}: {cosine:.2f}", number=number, cosine=c.cosine)
        for number, c in enumerate(usages.clusters, 1)
    )
    x, y = usages.word_point.tolist()
    star = {
        "x": [x],
        "y": [y],
        "mode": "markers",
        "marker": _STAR_MARKER,
        "name": tr("The vector of “{word}”", word=word),
        "hovertext": ["<br>".join(cosines)],
        "hovertemplate": HOVER_TEXT,
    }
    figure["data"].append(star)
    render_plot(figure, "usages", 340 if is_presenting() else 400)
    caption = tr(
        "A point is one occurrence's mean context vector ({count:,} of {total:,} are drawn), and "
        "word2vec has only the star for them all. k-means splits any word, so judge the clusters "
        "by their sentences.",
        count=len(indices),
        total=len(usages.positions),
    )
    if len(usages.positions) < MIN_OCCURRENCES:
        caption += tr(" :orange[So few occurrences give unstable clusters.]")
    render_footer(caption, _build_records(usages, indices, usages.points.tolist()), "usages")


def _render_bert_layer(usages: Usages) -> None:
    name, error_container = bert.render_model_picker(usages.quotations[0].text)
    if not (masked_model := bert.poll_masked_model(name, error_container)):
        st.info(tr("Once loaded, BERT gives each occurrence its own vector, layer by layer."))
        return
    layers = wait_for_result(
        tr("Running BERT"),
        (project_layers, name, *usages.quotations),
        partial(project_layers, masked_model, usages.quotations),
    )
    names = {_STATIC_TABLE: tr("static table")} | {str(n): str(n) for n in range(len(layers) - 1)}
    help_text = tr("Layer 0 is the static embedding plus a position embedding.")
    layer_name = render_choice(tr("Layer"), "layer", names, st.select_slider, help=help_text)
    indices, points, self_similarity = layers[[*names].index(layer_name)]
    figure = _build_scatter_plot(usages, indices, points.tolist())
    extent = 1.1 * max(abs(layer.points).max().item() for layer in layers)
    for axis in ("xaxis", "yaxis"):
        figure["layout"][axis] |= {"range": [-extent, extent], "title": None}
    figure["layout"] |= {"transition": {"duration": 400}, "showlegend": False}
    render_plot(figure, "bert_usages", 200 if is_presenting() else 290)
    caption = tr(
        "Mean cosine similarity of two occurrences: **{mean:.2f}**. ", mean=self_similarity
    )
    caption += (
        tr("BERT also starts from one vector for them all. Choose a later layer.")
        if layer_name == _STATIC_TABLE
        else tr(
            "A point is BERT's vector for one occurrence, by PCA, in its word2vec cluster's colour."
        )
    )
    render_footer(caption, _build_records(usages, indices, points.tolist()), "bert-usages")


def _build_scatter_plot(
    usages: Usages, indices: Sequence[int], points: Sequence[Sequence[float]]
) -> Figure:
    """Return a plot of `points`, one for each occurrence in `indices`, with a trace per cluster."""
    traces = []
    for label in range(len(usages.clusters)):
        members = [
            (i, p) for i, p in zip(indices, points, strict=True) if usages.labels[i] == label
        ]
        traces.append(
            {
                "x": [x for _, (x, _) in members],
                "y": [y for _, (_, y) in members],
                "mode": "markers",
                "marker": {
                    "color": PALETTE[label],
                    "symbol": _SYMBOLS[label],
                    "size": 8,
                    "opacity": 0.8,
                },
                "name": tr("Cluster {number}", number=label + 1),
                "hovertext": [_format_hover_text(usages.quotations[i]) for i, _ in members],
                "hovertemplate": HOVER_TEXT,
            }
        )
    layout = {
        "xaxis": build_axis(tr("Principal component 1")),
        "yaxis": build_axis(tr("Principal component 2"), scaleanchor="x"),
        "uirevision": usages.word,
    }
    return {"data": traces, "layout": layout}


def _format_hover_text(quotation: Quotation) -> str:
    width = 24 if any(map(is_unspaced, quotation.text)) else 48
    return "<br>".join(map(escape_label, textwrap.wrap(quotation.text, width)))


def _format_tick(name: str) -> str:
    """Return the group `name` truncated, with a period's end on a second line."""
    return escape_label(name if len(name) < 24 else name[:22] + "…").replace("–", "–<br>")


def _build_records(
    usages: Usages, indices: Sequence[int], points: Sequence[Sequence[float]]
) -> list[dict[str, object]]:
    return [
        {"cluster": int(usages.labels[index]) + 1, "x": x, "y": y}
        | {"source": usages.quotations[index].source, "text": usages.quotations[index].text}
        for index, (x, y) in zip(indices, points, strict=True)
    ]


def _render_shares(corpus: Corpus, usages: Usages, grouper: Grouper) -> None:
    counts = wait_for_result(
        tr("Counting the words"),
        (count_clusters_by_group, usages, grouper),
        lambda _: count_clusters_by_group(corpus, usages, grouper),
    )
    bars = [
        {
            "type": "bar",
            "y": [row[label] for row in counts.values()],
            "customdata": [row[label] for row in counts.values()],
            "marker": {"color": PALETTE[label]},
            "name": tr("Cluster {number}", number=label + 1),
            "hovertemplate": "%{customdata:,} (%{y:.0%})",
        }
        for label in range(len(usages.clusters))
    ]
    totals = [
        {"x": index, "y": 1, "text": f"{sum(row):,}", "showarrow": False, "yanchor": "bottom"}
        for index, row in enumerate(counts.values())
    ]
    layout = {
        "barmode": "stack",
        "barnorm": "fraction",
        "showlegend": False,
        "annotations": totals,
        "font": {"size": 12},
        "xaxis": build_category_axis([*counts], ticktext=[*map(_format_tick, counts)]),
        "yaxis": {"tickformat": ".0%", "tickvals": [0, 0.5, 1], "fixedrange": True},
    }
    render_plot({"data": bars, "layout": layout, "config": NO_ZOOM_CONFIG}, "usage_shares", 170)
    rows = [
        {"group": name, "cluster": number, "occurrences": count}
        for name, row in counts.items()
        for number, count in enumerate(row, 1)
    ]
    caption = tr("Each cluster's share, below the number of occurrences.")
    render_footer(caption, rows, "usage-shares")
