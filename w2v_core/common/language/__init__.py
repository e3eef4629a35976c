"""The translations, which the pages and the exported lesson both use."""

from w2v_core.common.language.catalog import (
    ENGLISH,
    LANGUAGES,
    get_catalog_path,
    load_catalog,
    load_translations,
)
