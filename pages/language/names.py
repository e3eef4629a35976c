"""Translation of generated text and run names, which are stored in English."""

import re

from pages.language.catalog import tr, translate_value
from pages.language.detection import ENGLISH, get_language
from w2v_core.common.config import ARCHITECTURES, TextConfig, TrainConfig, get_settings
from w2v_core.corpus import SAMPLE_NAME_PATTERN

_BUILT_IN_RUN_NAMES = {
    *(info.label for info in ARCHITECTURES.values()),
    "Counts",
    "Imported vectors",
    "Embedding table",
    "Damaged run",
}
_OLDER_NAME_PARTS = {  # as earlier releases stored them
    "Counts": "PPMI-SVD",
    "PPMI and SVD": "no network",
    "from counts": "PPMI-SVD initialisation",
    "word order": "position-aware context",
}
_SETTINGS = {**get_settings(TextConfig), **get_settings(TrainConfig)}


def translate_name(name: str) -> str:
    """Translate the `name` of a text or of a pretrained source, unless it is user-defined."""
    if match := re.fullmatch(r"run (\d+)", name):
        return tr("run {number}", number=match[1])
    if match := re.fullmatch(r"(.+) and ([\d,]+) more", name):
        return tr("{first} and {others} more", first=match[1], others=match[2])
    if match := SAMPLE_NAME_PATTERN.fullmatch(name):
        percent, name = float(match[1]), translate_name(match[2])
        return tr("{percent:g}% random sample of {name}", percent=percent, name=name)
    return str(translate_value(name))


def translate_run_name(name: str) -> str:
    """Translate a model or run `name`, such as "CBOW, negative sampling", unless user-defined."""
    is_built_in = _BUILT_IN_RUN_NAMES.intersection(name.split(", "))
    return translate_differences(name) if is_built_in else name


def translate_differences(parts: str) -> str:
    """Translate the comma-separated settings in `parts`, such as "window 10, CBOW"."""
    current_parts = (_OLDER_NAME_PARTS.get(part, part) for part in parts.split(", "))
    if get_language() == ENGLISH:
        return ", ".join(current_parts)
    return tr(", ").join(map(_translate_name_part, current_parts))


def _translate_name_part(part: str) -> str:
    first, _, remainder = part.partition(" ")
    if match := re.fullmatch(r"(?:fine-tuned )?from (.+)", part):
        return tr("fine-tuned from {name}", name=translate_name(match[1]))
    if first in _SETTINGS and re.fullmatch(r"\S+", remainder):
        return f"{tr(_SETTINGS[first].label)} {remainder}"
    label = part[:1].upper() + part[1:]  # labels are lowercase within a name
    return next((tr(spelling) for spelling in (part, label) if tr(spelling) != spelling), part)
