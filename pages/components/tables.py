"""Tables with CSV downloads."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from pages.language import tr
from w2v_core.common.spreadsheet import to_csv

Records = Sequence[Mapping[str, Any]]


def render_csv_button(rows: Records | Callable[[], Records], name: str, label: str = "CSV") -> None:
    """Render a button that downloads `rows`, which may be a function to call only on a click."""

    def build_csv() -> bytes:
        records = rows() if callable(rows) else rows
        header = list(dict.fromkeys(column for row in records for column in row))
        return to_csv(header, ([row.get(column) for column in header] for row in records))

    st.download_button(
        label,
        build_csv,
        f"{name}.csv",
        "text/csv",
        key=f"{name}_csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def render_footer(caption: str, rows: Records | Callable[[], Records], name: str) -> None:
    """Render `caption` and a CSV download of `rows`, below a figure or a table."""
    with st.container(horizontal=True, vertical_alignment="top", wrap=False):
        st.caption(caption)
        render_csv_button(rows, name)


def translate_headings(rows: Records) -> dict[str, Any]:
    """Return display translations of the columns of `rows`. CSV headers stay in English."""
    return {column: tr(column) for row in rows[:100] for column in row}


def render_table(
    rows: Records,
    name: str,
    caption: str,
    max_rows: int = 10,
    formats: Mapping[str, str] | None = None,
    key: str | None = None,
    **widget_options: Any,
) -> None:
    columns = translate_headings(rows) | {
        name: st.column_config.NumberColumn(tr(name), format=format)
        for name, format in (formats or {}).items()
    }
    height = 32 * min(len(rows), max_rows) + 36
    st.dataframe(
        rows,
        height=height,
        row_height=32,
        column_config=columns,
        placeholder="–",
        key=key or name,
        **widget_options,
    )
    render_footer(caption, rows, name)
