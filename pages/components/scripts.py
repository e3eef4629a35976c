"""Streamlit components that are implemented in this project's JavaScript."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from w2v_core.common.javascript import bundle_modules


def create_component(module_file: str, *styles: Path, **options: Any) -> Callable[..., Any]:
    """Return the component whose script is `module_file`, a `__file__`, with the suffix .js."""
    script = Path(module_file).with_suffix(".js")
    css = "".join(style.read_text(encoding="utf-8") for style in styles) or None
    return st.components.v2.component(script.stem, js=bundle_modules(script), css=css, **options)
