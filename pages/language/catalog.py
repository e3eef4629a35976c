"""Translation of the pages' strings and the library's messages, with gettext."""

from collections.abc import Mapping
from typing import cast

from pages.language.detection import get_language
from w2v_core.common.language import load_translations
from w2v_core.common.messages import Message
from w2v_core.corpus.readers import PASTED_TEXT_NAME
from w2v_core.corpus.samples import LANGUAGE_MODELS, SAMPLES, UNTITLED

_BUILT_IN_NAMES = {
    PASTED_TEXT_NAME,
    UNTITLED,
    "an unknown source",
    *(sample.title for sample in SAMPLES.values()),
    *(model.title for model in LANGUAGE_MODELS.values()),
}


def tr(message: str, /, **values: object) -> str:
    """Translate `message` and format it with `values`. A `Message` supplies its own values too."""
    if isinstance(message, Message):
        values, message = message.values | values, message.template
    translation = load_translations(get_language()).gettext(message) if message else ""
    return (
        translation.format(**{name: translate_value(v) for name, v in values.items()})
        if values
        else translation
    )


def translate_value(value: object) -> object:
    """Translate `value` if it is a `Message` or a built-in name. Anything else may be user data."""
    is_built_in = isinstance(value, Message) or (
        isinstance(value, str) and value in _BUILT_IN_NAMES
    )
    return tr(cast(str, value)) if is_built_in else value


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Translate `singular` or `plural` according to `count`, and format it with `values`."""
    return (
        load_translations(get_language())
        .ngettext(singular, plural, count)
        .format(count=count, **values)
    )


def N_(message: str) -> str:
    """Mark `message` for extraction, in a constant that all users share. Call `tr` on display."""
    return message


def translate_labels[Key](labels: Mapping[Key, str]) -> dict[Key, str]:
    return {key: tr(label) for key, label in labels.items()}
