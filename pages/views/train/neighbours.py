"""The watched words, and their nearest neighbours in each plotted run."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from pages.components import links, runs
from pages.components.server import get_user_state
from pages.language import tr
from pages.views.train.displayed_runs import DisplayedRuns
from w2v_core.embeddings import MAX_WATCHED, Vectors, find_watched_neighbours, resolve_watched_words

_MAX_TEXT_LENGTH = 200


def get_watched_text() -> str:
    if (link_value := links.pop_query_param("watched")) is not None:
        set_watched_text(link_value)
    links.set_query_param("watched", st.session_state.get("watched") or None)
    return st.session_state.get("watched", "")


def set_watched_text(text: str) -> None:
    st.session_state["watched"] = text[:_MAX_TEXT_LENGTH]


def toggle_watched_word(word: str) -> None:
    """Toggle `word` among the displayed watched words, dropping the oldest beyond `MAX_WATCHED`."""
    watched_words = st.session_state.get("watched_words", [])
    words = [other for other in watched_words if other != word] + [word] * (
        word not in watched_words
    )
    entries = (f'"{word}"' if "," in word else word for word in words[-MAX_WATCHED:])
    st.session_state.update(watched=", ".join(entries), watched_words=words)


def resolve_words(vectors: Vectors | None, source: str) -> dict[str, int | None]:
    """Return the row of each watched word, by its spelling in `vectors`."""
    if vectors is None:  # before the first step
        return dict.fromkeys(st.session_state.get("watched_words", []))
    rows = resolve_watched_words(vectors, get_watched_text(), source)
    rows = {word if row is None else vectors.words[row]: row for word, row in rows.items()}
    st.session_state["watched_words"] = [*rows]
    return rows


def build_neighbours(
    displayed: DisplayedRuns, vectors: Vectors | None, rows: dict[str, int | None]
) -> dict[str, Any]:
    """Return the data of neighbour_columns.js. `vectors` are those of the displayed run."""

    def list_warnings(neighbours: Sequence[list[str]]) -> list[str]:
        return ["" if words else tr("no embedding") for words in neighbours]

    columns: list[dict[str, Any]] = []
    if displayed.job:
        neighbours = [find_watched_neighbours(vectors, word) if vectors else [] for word in rows]
        warnings = list_warnings(neighbours) if vectors else []
        columns.append(
            {"heading": tr("Training"), "name": displayed.name, "colour": displayed.colour}
            | {"neighbours": neighbours, "warnings": warnings}
        )
    for run, colour in displayed.colours.items():
        neighbours = get_user_state().results.get_neighbours(run, tuple(rows))
        warnings = list_warnings(neighbours)
        if vectors and run == displayed.run:
            for index, row in enumerate(rows.values()):
                if row is not None and not vectors.is_reliable[row]:
                    warnings[index] = tr("too rare to trust")
        columns.append(
            {"heading": tr("Run {number}", number=run.number), "name": runs.format_name(run)}
            | {"colour": colour, "neighbours": neighbours, "warnings": warnings}
            | {"explainedRun": int(run.number) if run.corpus else None}
        )
    strings = {
        "title": tr("Nearest neighbours"),
        "watch": tr("Neighbours of…"),
        "explain": tr("Which sentences make them similar?"),
    }
    return {"words": [*rows], "text": get_watched_text(), "columns": columns, "strings": strings}
