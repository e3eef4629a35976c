"""Reading the gettext catalogs."""

import io
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel.messages import Catalog, mofile, pofile

ENGLISH = "en"
# Each language except English has a .po file in this directory.
LANGUAGES = {ENGLISH: "English", "zh": "中文"}


def get_catalog_path(language: str) -> Path:
    return Path(__file__).with_name(f"{language}.po")


def load_catalog(language: str) -> Catalog:
    with get_catalog_path(language).open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


@cache
def load_translations(language: str) -> NullTranslations:
    """Compile the catalog of `language` in memory on first use, so no .mo file can be stale."""
    if language == ENGLISH:
        return NullTranslations()
    mofile.write_mo(compiled := io.BytesIO(), load_catalog(language))
    return GNUTranslations(io.BytesIO(compiled.getvalue()))
