"""Diagrams of each model's input and training targets. None requires BERT to be loaded."""

import html
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from pathlib import Path

import streamlit as st

from pages.figures import (
    BLUE,
    NO_AXIS,
    NO_ZOOM_CONFIG,
    ORANGE,
    Figure,
    build_category_axis,
    escape_label,
)
from w2v_core.teaching.gaps import GappedSentence, PredictionExample
from w2v_core.teaching.masked_model import MASK

_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_MAX_TOKENS_WITH_LOSSES, _MAX_TOKENS_WITH_LABELS = 14, 28


def render_sentence(displayed: GappedSentence) -> None:
    kinds = dict.fromkeys(displayed.window, "seen") | {displayed.gap: "hidden"}
    pieces = [(i, piece.text) for i, piece in enumerate(displayed.pieces) if piece.text.strip()]
    _render_html("sentence", (_format_token(text, kinds.get(i, "")) for i, text in pieces), _STYLE)


def render_bag(displayed: GappedSentence) -> None:
    _render_html("bag", (_format_token(word, "seen") for word in displayed.bag_of_words))


def render_window(displayed: GappedSentence, original: GappedSentence) -> None:
    """Render the input of a position-aware model, highlighting changes from `original`."""
    slots = (
        _format_slot(
            word, f"{distance:+}", "seen", (distance, word) not in original.words_with_offsets
        )
        for distance, word in displayed.words_with_offsets
    )
    _render_html("slots", slots)


def render_positions(
    displayed: tuple[str, str],
    original: tuple[str, str],
    mask_count: int,
    tokenize: Callable[[str], list[str]],
) -> None:
    """Render BERT's input from the text on each side of the gap. Position 0 is [CLS]."""
    tokens, original_tokens = (
        [*tokenize(left), *[MASK] * mask_count, *tokenize(right)]
        for left, right in (displayed, original)
    )
    slots = (
        _format_slot(
            token, str(position), "hidden" if token == MASK else "seen", token != original_token
        )
        for position, (token, original_token) in enumerate(
            zip_longest(tokens, original_tokens[: len(tokens)]), 1
        )
    )
    _render_html("slots", slots)


def _format_token(text: str, kind: str) -> str:
    return f'<span class="token {kind}">{html.escape(text)}</span>'


def _format_slot(text: str, position: str, kind: str, has_changed: bool) -> str:
    number = f'<span class="position{" changed" * has_changed}">{position}</span>'
    return f'<span class="slot">{_format_token(text, kind)}{number}</span>'


def _render_html(kind: str, parts: Iterable[str], style: str = "") -> None:
    st.html(f'<div class="model-input {kind}">{"".join(parts)}</div><style>{style}</style>')


def build_grid(tokens: Sequence[str], guesses: Sequence[PredictionExample]) -> Figure:
    """Return a `tokens` × `tokens` heat map, in which only the rows of `guesses` are filled."""
    size = len(tokens)
    cells, losses = [[0] * size for _ in tokens], [[""] * size for _ in tokens]
    for position, visible_indices, loss, center in guesses:
        row = position if center is None else center
        for column in visible_indices:
            cells[row][column] = 1
        cells[row][position], losses[row][position] = 2, "?" if loss is None else f"{loss:.1f}"
    trace = {
        "type": "heatmap",
        "z": cells,
        "zmin": 0,
        "zmax": 2,
        "colorscale": [[0, "rgba(128,128,128,0.1)"], [0.5, BLUE], [1, ORANGE]],
        "showscale": False,
        "text": losses,
        "texttemplate": "%{text}" if size <= _MAX_TOKENS_WITH_LOSSES else "",
        "textfont": {"size": 13, "color": "black"},
        "hovertext": [[escape_label(token) for token in tokens]] * size,
        "hovertemplate": "%{hovertext} %{text}<extra></extra>",
        **dict.fromkeys(("xgap", "ygap"), 2 if size <= _MAX_TOKENS_WITH_LABELS else 0),
    }
    angle = 0 if size <= _MAX_TOKENS_WITH_LOSSES and max(map(len, tokens)) <= 2 else -50
    tick_options = {"tickangle": angle, "tickfont": {"size": 16}, "ticklabeloverflow": "allow"}
    layout = {
        "xaxis": build_category_axis(
            tokens, side="top", visible=size <= _MAX_TOKENS_WITH_LABELS, **tick_options
        ),
        "yaxis": NO_AXIS | {"autorange": "reversed", "fixedrange": True},
        "margin": {"r": 24},
    }
    return {"data": [trace], "layout": layout, "config": NO_ZOOM_CONFIG}
