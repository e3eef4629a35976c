"""The Queries page: nearest neighbours, similarity, odd one out, relations, axes and bias."""

import streamlit as st

from pages.components import links, selections
from pages.components.frame import render_heading, render_view_picker
from pages.components.runs import require_run, warn_if_undertrained
from pages.components.widgets import render_choice
from pages.language import N_, tr
from pages.views.queries import axes, bias, group, neighbours, pair, relations, sentences
from pages.views.queries.scope import QueryScope

VIEWS = {
    "neighbours": (N_("Nearest neighbours"), neighbours.render_view),
    "pair": (N_("Similarity"), pair.render_view),
    "odd-one-out": (N_("Odd one out"), group.render_view),
    "relations": (N_("Relations"), relations.render_view),
    "axes": (N_("Axes"), axes.render_view),
    "bias": (N_("Bias"), bias.render_view),
    "sentences": (N_("Sentences"), sentences.render_view),
}

header = render_heading(tr("Queries"))
loaded_run = require_run()
render_view = render_view_picker(header, "queries", VIEWS)
saved_selections = selections.load_selections(loaded_run)
with header:
    st.space("stretch")
    selection_name = ""
    if (saved_selections or links.has_query_param("among")) and render_view not in (
        pair.render_view,
        bias.render_view,
        sentences.render_view,
    ):
        options = {"": tr("All words")} | {
            name: tr("Only {name}", name=name) for name in saved_selections
        }
        selection_name = render_choice(
            tr("Among"), "among", options, label_visibility="collapsed", width=160
        )
    help_text = tr("Words that you have saved, such as a novel's cast")
    st.button(
        tr("Selections"),
        icon=":material/list:",
        help=help_text,
        on_click=selections.open_editor,
        args=(loaded_run,),
    )
warn_if_undertrained(loaded_run)
if selection := saved_selections.get(selection_name):
    selections.render_missing_words(selection_name, selection)
if not selection or selection.rows:
    render_view(QueryScope(loaded_run, loaded_run.vectors, selection.rows if selection else None))
