"""The map, with the selected word's nearest neighbours beside it."""

from collections.abc import Callable
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components import selections, words
from pages.components.frame import render_hint
from pages.components.runs import warn_if_undertrained
from pages.components.server import get_user_state
from pages.components.stability import poll_split_halves
from pages.components.task_progress import wait_for_result
from pages.components.text import format_word_list, report_errors
from pages.language import ngettext, tr
from pages.views.map import isolation, panel
from pages.views.map.settings import LABEL_PREFIX, MapViewSettings, render_controls
from pages.views.map.viewer import render_status, render_viewer
from w2v_core.analysis import maps
from w2v_core.analysis.evidence import compute_usage
from w2v_core.analysis.maps import Colouring, Highlights, Layout, Regions
from w2v_core.common.messages import Message
from w2v_core.embeddings import ResolvedWordList
from w2v_core.workspace.runs import LoadedRun
from w2v_core.workspace.sessions import plan_split_halves

_MAX_LINKED_WORDS = 300


def render_view(loaded_run: LoadedRun, header: DeltaGenerator) -> None:
    saved_selections = selections.load_selections(loaded_run)
    with header:
        settings = render_controls(loaded_run)
        isolation.render_picker(loaded_run, saved_selections)
    isolated = isolation.get_isolated_words(loaded_run)
    rows = (
        isolated.rows
        if (has_own_layout := isolation.has_own_layout(loaded_run))
        else range(settings.size)
    )
    rows = rows[: get_user_state().limits.get_max_map_words(settings.config.method)]
    # visitors share this layout, but a range would start from this visitor's previous one
    if loaded_run.run.is_published:
        rows = [*rows]
    get_projection = partial(
        get_user_state().projections.get_projection,
        loaded_run.maps_directory,
        loaded_run.vectors,
        rows,
        settings.config,
    )
    projection = get_projection()
    layout = projection.layout
    regions = layout.get_regions(
        settings.regions, {name: matches.rows for name, matches in saved_selections.items()}
    )

    main_column, side_column = st.columns([3, 1], gap="medium")
    with side_column, st.container(gap="xsmall"):
        warn_if_undertrained(loaded_run)
        highlights, is_close_up = _render_panel(loaded_run, layout, regions, projection.is_pending)
        has_links = has_own_layout and len(layout.rows) <= _MAX_LINKED_WORDS
        if not highlights.selected:  # otherwise the neighbour list polls for them
            poll_split_halves(loaded_run)
        if settings.colour == "list" and not saved_selections:
            st.info(
                tr("This text has no selections yet. Make one with **Selections**, below the map.")
            )
        for name, matches in saved_selections.items() if settings.colour == "list" else ():
            selections.render_missing_words(name, matches)
    links = (
        layout.compute_stable_links(loaded_run.split_half_embeddings)
        if has_links and loaded_run.split_half_embeddings
        else []
    )
    highlights = highlights._replace(
        focus=highlights.focus or ([] if has_own_layout else isolated.rows), links=links
    )

    with main_column, st.container(gap="xsmall"):
        if is_close_up:
            displayed_layout, close_up_caption = _build_close_up(layout, highlights)
            scene = maps.build_scene(
                displayed_layout,
                None,
                Colouring(),
                highlights._replace(focus=(), links=()),
                close_up_caption,
            )
        else:
            displayed_layout, colouring = (
                layout,
                _build_colouring(loaded_run, layout, regions, settings.colour, saved_selections),
            )
            caption = " ".join(
                map(tr, maps.build_caption(layout, settings.public_name, bool(links)))
            )
            scene = maps.build_scene(layout, regions, colouring, highlights, caption)
        render_viewer(
            scene,
            int(any(isolated)),
            word=lambda index: words.select_word(displayed_layout.words[index]),
            region=panel.select_region,
            lasso=lambda indices: isolation.set_isolated_words(
                loaded_run, displayed_layout.rows[indices].tolist()
            ),
        )
        if any(isolated):
            isolation.render_actions(loaded_run, layout)
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            with st.container():
                if is_close_up:
                    st.caption(close_up_caption)
                if (
                    projection.is_pending or not is_close_up
                ):  # the downloads require the full layout
                    render_status(
                        projection,
                        get_projection,
                        settings.config.method,
                        _describe_map(layout, highlights, settings.colour),
                    )
            _render_buttons(loaded_run, layout, regions, settings, links, projection.is_pending)


def _render_panel(
    loaded_run: LoadedRun, layout: Layout, regions: Regions, is_pending: bool
) -> tuple[Highlights, bool]:
    """Render the side panel, and return what to highlight and whether to show a close-up."""
    vectors, row = layout.vectors, words.render_word_search(loaded_run)
    arrows = panel.render_analogy_input(loaded_run, vectors)
    panel.reset_stale_region(layout, regions)
    if row is None and not arrows:
        if not is_pending and (region := panel.get_selected_region(regions)) is not None:
            return Highlights(focus=panel.render_region(loaded_run, layout, regions, region)), False
        render_hint(
            tr(
                "Zoom in for finer labels. Click a word for its nearest neighbours, or a cluster "
                "for its words."
            )
        )
        if not is_pending:
            panel.render_region_list(regions)
        if not isolation.has_own_layout(loaded_run):
            panel.render_characters_button(loaded_run)
        return Highlights(), False
    panel.select_region(None)
    warning_container = st.empty()  # above the list, whose end may be off screen in presenter mode
    selected_rows = [] if row is None else [row]
    candidate_rows = layout.rows.tolist() if isolation.has_own_layout(loaded_run) else None
    neighbour_rows = (
        [] if row is None else panel.render_neighbours(loaded_run, vectors, row, candidate_rows)
    )
    is_close_up = bool(arrows or neighbour_rows) and panel.render_close_up_toggle()
    highlighted_rows = [*selected_rows, *(end for pair in arrows for end in pair)]
    if off_map := [
        vectors.words[row]
        for row in highlighted_rows
        if not is_close_up and not layout.find_indices([row])
    ]:
        warning_container.caption(
            tr(
                ":orange[Not among the words on this map:] {off_map}",
                off_map=format_word_list(off_map),
            )
        )
    return Highlights(selected_rows, [] if arrows else neighbour_rows, arrows), is_close_up


def _build_close_up(layout: Layout, highlights: Highlights) -> tuple[Layout, str]:
    if highlights.arrows:
        displayed_layout, cosine = maps.build_analogy_layout(layout.vectors, highlights.arrows)
        return displayed_layout, (
            tr(
                "A good analogy has parallel offsets. In the full space, these two have a cosine "
                "similarity of {cosine:z.2f}.",
                cosine=cosine,
            )
        )
    displayed_layout = maps.build_neighbour_layout(
        layout.vectors, highlights.selected[0], highlights.neighbours
    )
    return displayed_layout, tr(
        "Each line's length is the distance in the full space. Similar words are adjacent."
    )


def _build_colouring(
    loaded_run: LoadedRun,
    layout: Layout,
    regions: Regions,
    name: str,
    saved_selections: dict[str, ResolvedWordList],
) -> Colouring:
    def build_stability_colouring() -> Colouring:
        if not (split_halves := loaded_run.split_half_embeddings):
            return Colouring()
        compute = partial(
            layout.compute_neighbours,
            split_halves,
            has_own_layout := isolation.has_own_layout(loaded_run),
        )
        key = Layout.compute_neighbours, loaded_run.run, layout.rows.tobytes(), has_own_layout
        return maps.colour_by_stability(
            wait_for_result(tr("Measuring neighbour stability"), key, compute)
        )

    def build_label_colouring() -> Colouring:
        assert loaded_run.corpus, "only its labels are offered"
        compute = partial(compute_usage, loaded_run.corpus, name.removeprefix(LABEL_PREFIX))
        with report_errors():  # e.g. dates that cannot be split into five periods
            usage = wait_for_result(
                tr("Counting the words"), (compute_usage, loaded_run.run.corpus, name), compute
            )
            return maps.colour_by_usage(layout, usage)
        return Colouring()

    builders: dict[str, Callable[[], Colouring]] = {
        "": partial(maps.colour_by_region, regions),
        "frequency": partial(maps.colour_by_frequency, layout),
        "recall": partial(maps.colour_by_recall, layout),
        "steady": build_stability_colouring,
        "list": partial(
            maps.colour_by_selection,
            layout,
            {n: matches.rows for n, matches in saved_selections.items()},
        ),
        "one": Colouring,
    }
    colouring = builders.get(name, build_label_colouring)()
    legend = [(tr(t) if isinstance(t, Message) else t, colour) for t, colour in colouring.legend]
    return colouring._replace(
        legend=legend, faded_label=colouring.faded_label and tr(colouring.faded_label)
    )


def _render_buttons(
    loaded_run: LoadedRun,
    layout: Layout,
    regions: Regions,
    settings: MapViewSettings,
    links: list[tuple[int, int]],
    is_pending: bool,
) -> None:
    st.button(
        tr("Selections"),
        type="tertiary",
        icon=":material/list:",
        on_click=selections.open_editor,
        args=(loaded_run,),
    )
    metadata = (
        vars(loaded_run.model.config) | vars(loaded_run.model.text_config)
        if loaded_run.model
        else {}
    )
    metadata |= settings.config.get_effective_settings() | {"method": layout.method}
    quotation_corpus = loaded_run.corpus if settings.includes_sentences else None
    # The HTML export waits for stability levels, but not behind other jobs, which may take hours.
    user, split_halves = get_user_state(), plan_split_halves(loaded_run)
    is_stability_pending = bool(
        split_halves
        and user.scheduler.is_pending(split_halves.key)
        and not (user.limits.is_shared or user.trainer.is_busy)
    )
    files = {
        tr("Web page"): (
            "html",
            partial(
                maps.render_map_html,
                layout,
                regions,
                settings.public_name,
                metadata,
                quotation_corpus,
                loaded_run.split_half_embeddings,
                links,
                isolation.has_own_layout(loaded_run),
                settings.aliases,
            ),
        ),
        "CSV": ("csv", partial(maps.render_map_csv, layout, regions)),
    }
    for label, (extension, contents) in files.items():
        st.download_button(
            label,
            contents,
            f"map.{extension}",
            key=f"map_{extension}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
            disabled=is_pending or (extension == "html" and is_stability_pending),
        )


def _describe_map(layout: Layout, highlights: Highlights, colour: str) -> str:
    if missing_count := len(highlights.neighbours) - len(
        layout.find_indices(highlights.neighbours)
    ):
        hint = ngettext(
            "The map leaves out the word listed.",
            "The map leaves out {absent} of the {count} words listed.",
            len(highlights.neighbours),
            absent=missing_count,
        )
    else:
        hint = tr("Drag to rotate.") * (layout.points.shape[1] == 3)
    if colour.startswith(LABEL_PREFIX):
        hint += tr(
            " A word's colour is the group in which its relative frequency is highest, if several "
            "documents show that."
        )
    return (
        f"{tr(maps.describe_recall(layout))} {hint} "
        f"{tr(maps.LINKS_CAPTION) * bool(highlights.links)}"
    )
