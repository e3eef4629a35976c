"""A Plotly chart that is updated in place.

`st.plotly_chart` is remounted whenever its figure changes, so it flickers and loses its zoom.
"""

from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import streamlit as st
from streamlit.components.v1 import declare_component

from pages.components import scripts
from pages.figures import Figure
from pages.language import N_, tr

_PLOTLY_JS = Path(str(files("plotly") / "package_data" / "plotly.min.js")).resolve()
_PLOTLY_NAME = f"plotly-{version('plotly')}"  # versioned, since browsers cache the file
_BUTTON_LABELS = (
    N_("Download plot as a PNG"),
    N_("Download plot as an SVG"),
    N_("Zoom in"),
    N_("Zoom out"),
    N_("Autoscale"),
)


def render_plot(
    figure: Figure,
    name: str,
    height: int,
    on_click: Callable[[Any], None] | None = None,
) -> None:
    """Render `figure`. `on_click` receives the `customdata` of the clicked point.

    `figure["narrow"]` may override `data`, `layout` and `height` on narrow screens.
    """
    key = f"{name}_chart"

    def handle_click() -> None:
        if on_click and (event := st.session_state[key].get("clicked")):
            on_click(event["value"])

    scripts.create_component(__file__, isolate_styles=False)(
        key=key,
        data={**figure, "height": height, "name": name, "clickable": on_click is not None}
        | get_plot_context(),
        on_clicked_change=handle_click,
    )


def get_plot_context() -> dict[str, Any]:
    """Return what plot_chart.js needs beside a figure: Plotly's path, and its buttons' labels."""
    return {
        "plotly": _serve_plotly(),
        "strings": {english: tr(english) for english in _BUTTON_LABELS},
    }


@cache
def _serve_plotly() -> str:
    """Register Plotly's script with the server, and return its path."""
    # Streamlit serves a component's directory under any base path, even on hosts without routes.
    component_name = declare_component(_PLOTLY_NAME, path=_PLOTLY_JS.parent).name
    return f"component/{component_name}/{_PLOTLY_JS.name}"
