"""The controls above the map."""

from dataclasses import replace
from typing import Any, NamedTuple

import streamlit as st

from pages.components import links
from pages.components.server import get_user_state
from pages.components.text import create_popover_error_container, render_error
from pages.components.widgets import render_choice, render_field, render_segmented_control
from pages.language import N_, tr, translate_labels, translate_name
from w2v_core.analysis.maps import (
    DEFAULT_REGION_COUNT,
    MAX_REGIONS,
    METHODS,
    MapConfig,
    list_map_sizes,
)
from w2v_core.analysis.retraining import can_retrain
from w2v_core.common.config import get_settings
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus import get_aliases
from w2v_core.corpus.samples import get_public_name
from w2v_core.workspace.runs import MAX_NAME_LENGTH, LoadedRun

LABEL_PREFIX = "label:"
_COLOUR_MODES = {
    "": N_("By cluster"),
    "frequency": N_("By frequency"),
    "recall": N_("By neighbour recall"),
    "steady": N_("By stability"),
    "list": N_("By selection"),
    "one": N_("One colour"),
}


class MapViewSettings(NamedTuple):
    config: MapConfig
    size: int
    colour: str
    regions: int
    includes_sentences: bool
    public_name: str  # the text's name in exported files
    aliases: dict[str, list[str]]  # those to include in the exported web page


def render_controls(loaded_run: LoadedRun) -> MapViewSettings:
    state = st.session_state
    method = render_segmented_control(
        tr("Method"), "method", {name: method.label for name, method in METHODS.items()}
    )
    axes = int(render_segmented_control(tr("Axes"), "space", {"2": "2D", "3": "3D"}))
    documents = loaded_run.corpus and loaded_run.corpus.documents
    labels = documents.merged_labels if documents else ()
    colours = translate_labels(_COLOUR_MODES) | {
        LABEL_PREFIX + n: tr("By {label}", label=n) for n in labels
    }
    if not (loaded_run.model and can_retrain(loaded_run.model) and loaded_run.corpus):
        del colours["steady"]
    colour = render_choice(tr("Colour"), "colour", colours, label_visibility="collapsed", width=185)
    setting_specs = {name: get_settings(MapConfig)[name] for name in METHODS[method].settings}
    link_settings = links.pop_settings(setting_specs, MapConfig)
    state["map_config"] = replace(state.get("map_config", MapConfig()), **link_settings)
    config = replace(state["map_config"], method=method, axes=axes)

    def handle_change(name: str, value: Any) -> None:
        try:
            state["map_config"] = replace(state["map_config"], **{name: value})
            links.get_page_state().pop("setting_error", None)
        except ExplorerError as error:
            links.get_page_state()["setting_error"] = error.message

    popover = st.popover(tr("Settings"), icon=":material/tune:", key="map_settings")
    with popover, st.container(width=340):  # narrow, so that most of the map stays visible
        with create_popover_error_container("map_settings"):
            if error_message := links.get_page_state().get("setting_error"):
                render_error(error_message)
        word_count = len(loaded_run.vectors)
        sizes, default_size = list_map_sizes(
            min(word_count, get_user_state().limits.get_max_map_words(method))
        )
        names = {
            n: tr("all {n:,}", n=n) if n == word_count else tr("most frequent {n:,}", n=n)
            for n in sizes
        }
        if state.setdefault("size_options", sizes) != sizes:  # another run: start from the usual
            state.update(size_options=sizes, size=default_size)
        size = render_choice(tr("Words on the map"), "size", names, default=default_size)
        for index, (name, setting) in enumerate(setting_specs.items()):
            if index % 2 == 0:
                columns = st.columns(2, vertical_alignment="bottom")
            with columns[index % 2]:
                render_field(name, setting, value := getattr(config, name), handle_change)
            links.set_query_param(name, None if value == setting.default else value)
        region_count = links.sync_int_param("clusters", DEFAULT_REGION_COUNT, 2, MAX_REGIONS)
        st.slider(tr("Clusters (k-means)"), 2, MAX_REGIONS, key="clusters", persist_state="session")
        help_text = tr(
            "Whoever gets the file can then read one sentence for each word, and its source."
        )
        includes_sentences = bool(loaded_run.run.corpus) and st.toggle(
            tr("Sentences in the web page"), key="includes_sentences", help=help_text
        )
        aliases = get_aliases(loaded_run.model.text_config) if loaded_run.model else {}
        help_text = tr("Its search box then finds a word by the names that were merged into it.")
        if aliases and not st.toggle(
            tr("Aliases in the web page"), key="includes_aliases", help=help_text
        ):
            aliases = {}
        default = translate_name(get_public_name(loaded_run.run.source))
        name = st.text_input(
            tr("The text's name, in saved maps"),
            max_chars=MAX_NAME_LENGTH,
            key=f"public_name_{loaded_run.run.number}",
            placeholder=default,
            persist_state="session",
        )
        return MapViewSettings(
            config, size, colour, region_count, includes_sentences, name.strip() or default, aliases
        )
