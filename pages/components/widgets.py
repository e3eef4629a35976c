"""Widgets whose values persist across pages and can be set by URL parameters."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from pages.components import links
from pages.language import get_language, tr, translate_labels
from w2v_core.common.config import Setting


def render_choice(
    label: str,
    key: str,
    options: Mapping[Any, str],
    widget: Callable[..., Any] = st.selectbox,
    default: Any = None,
    is_private: bool = False,
    **widget_options: Any,
) -> Any:
    """Render `widget` and return the selected key of `options`.

    The fallback is `default`, or else the first option. Set `is_private` if the options come from
    the user's text, to omit the first option from the URL.
    """
    state, requested = st.session_state, links.pop_query_param(key)
    options_by_text = {str(option): option for option in options}
    previous_values = state.setdefault("choices_held", {})
    if requested in options_by_text:
        state[key] = options_by_text[requested]
    elif key in state and state[key] not in options and previous_values.get(key, ...) in options:
        state[key] = previous_values[key]  # a closed popover sent a label in the previous language
    elif state.get(key, ...) not in options:
        state[key] = default if default in options else next(iter(options))
    elif state["language_changed"]:
        state[key] = state[key]  # the browser stores the label, so resend it translated
    is_withheld = is_private and state[key] == next(iter(options))
    linked_value = None if is_withheld else state[key] or None
    if requested is not None and requested not in options_by_text:
        links.mark_unresolved(key, requested.removeprefix("file:")[:80], linked_value)
    previous_values[key] = state[key]
    links.set_query_param(key, linked_value)
    return widget(
        label,
        list(options),
        key=key,
        format_func=options.get,
        persist_state="session",
        **widget_options,
    )


def render_segmented_control(
    label: str, key: str, options: Mapping[Any, str], default: Any = None
) -> Any:
    """Render `options` as a row of buttons, and return the selected key."""
    widget_options: dict[str, Any] = {"required": True, "label_visibility": "collapsed"}
    return render_choice(label, key, options, st.segmented_control, default, **widget_options)


def render_text_box(
    label: str, key: str, widget: Callable[..., Any] = st.text_input, **widget_options: Any
) -> str:
    state = st.session_state
    if (requested := links.pop_query_param(key)) is not None:
        state[key] = requested
    typed_text = widget(label, key=key, persist_state="session", **widget_options) or ""
    links.set_query_param(key, typed_text if is_user_edited(key) else None)
    return typed_text


def is_user_edited(key: str) -> bool:
    """Return whether the text box `key` differs from its example, which may be private text."""
    _, example = st.session_state.get("examples_given", {}).get(key, (None, ""))
    return (st.session_state.get(key) or "") != example


def set_example(key: str, example: str) -> None:
    """Fill the text box `key` with `example`, which belongs to no run, unless it was edited."""
    if key not in st.session_state or not is_user_edited(key):
        st.session_state[key] = example
    st.session_state.setdefault("examples_given", {})[key] = (None, example)


def get_widget_key(name: str, value: Any) -> str:
    """Return a key for widget `name` that changes when `value` or the language is set externally.

    The browser can miss such a change, for example in a closed popover, and would send the old
    value back.
    """
    field_states = st.session_state.setdefault("fields_held", {})
    version, previous_value = field_states.get(name, (0, value))
    field_states[name] = (version := version + (value != previous_value), value)
    return f"{name}_{version}_{get_language()}"


def is_user_edit(name: str, key: str, displayed_value: Any, received_value: Any) -> bool:
    """Return whether `received_value` is a user's edit, and record it so that `key` is unchanged.

    Streamlit also reports a change when a slow browser sends `displayed_value` after the widget was
    replaced or its page was left.
    """
    field_states = st.session_state["fields_held"]
    if key != f"{name}_{field_states[name][0]}_{get_language()}":
        return bool(received_value != displayed_value)
    previous_value, field_states[name] = (
        field_states[name][1],
        (field_states[name][0], received_value),
    )
    return bool(received_value != previous_value)


def render_field(
    name: str,
    setting: Setting,
    value: Any,
    on_change: Callable[[str, Any], None],
    automatic_value: Any = None,
    **widget_options: Any,
) -> None:
    """Render a widget for `setting` with `value`, and call `on_change` on an edit.

    An empty box means `automatic_value`, which is its placeholder. The caller owns the value, so it
    persists without the widget. Number inputs have no limits here: the config validates them, with
    a message that gives the range.
    """
    key = get_widget_key(f"field_{name}", value)
    st.session_state[key] = "\n".join(value) if setting.kind is tuple else value

    def handle_change() -> None:
        new_value = st.session_state[key]
        if setting.kind is tuple:
            new_value = tuple(new_value.splitlines())
        new_value = setting.default if new_value in (None, "") else new_value
        if is_user_edit(f"field_{name}", key, value, new_value):
            on_change(name, new_value)

    common_options: dict[str, Any] = {
        "key": key,
        "help": tr(setting.help),
        "on_change": handle_change,
    } | widget_options
    label = common_options.pop("label", tr(setting.label))
    placeholder_option: dict[str, Any] = {
        "placeholder": tr("automatic")
        if automatic_value is None
        else tr("automatic: {automatic}", automatic=automatic_value)
    }
    if option_labels := common_options.pop("choices", translate_labels(setting.choices or {})):
        widget = common_options.pop("widget", st.selectbox)
        widget(label, list(option_labels), format_func=option_labels.get, **common_options)
    elif setting.kind is bool:
        st.toggle(label, **common_options)
    elif setting.kind is tuple:
        st.text_area(label, **common_options)
    elif setting.kind is str:
        st.text_input(label, None, **placeholder_option | common_options)
    else:
        step, number_format = (1, "%d") if setting.kind is int else (0.0001, "%g")
        st.number_input(
            label,
            value=None,
            step=step,
            format=number_format,
            **placeholder_option | common_options,
        )
