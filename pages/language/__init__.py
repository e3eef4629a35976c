"""Localization of the interface. docs/languages.md explains how to write and add strings."""

from pages.language.catalog import N_, ngettext, tr, translate_labels
from pages.language.detection import ENGLISH, LANGUAGES, get_language, set_language
from pages.language.names import translate_differences, translate_name, translate_run_name
