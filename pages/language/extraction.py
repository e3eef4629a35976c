"""Extraction of translatable strings. `make messages` updates the catalogs with them."""

from pathlib import Path
from typing import Any

from babel.messages import Catalog, pofile
from babel.messages.extract import extract_from_file

from pages.language.catalog import N_
from w2v_core.common.language import ENGLISH, LANGUAGES, get_catalog_path, load_catalog

ROOT = Path(__file__).parents[2]
_ERROR_CLASSES = (
    "ExplorerError",
    "CorruptFileError",
    "NotTextError",
    "DraftCommitError",
    "NothingToLearnError",
)
_KEYWORDS: Any = dict.fromkeys(("tr", "N_", "Message", "Note", *_ERROR_CLASSES)) | {
    "ngettext": (1, 2)
}
_STORED_COMMENT = "stored"  # marks a `Note`, which old files may contain after it is reworded
_EXCLUDED_PATHS = (
    "w2v_core/cli/",
    "w2v_core/workspace/experiments/sweep.py",
    "w2v_core/analysis/maps/word_map.py",
)
# Identifiers in the library's data that the pages display.
_DATA_LABELS = (
    *(N_("finished"), N_("stopped"), N_("diverged"), N_("interrupted"), N_("documents")),
    *(N_("model"), N_("vectors"), N_("corpus"), N_("snapshots"), N_("centre"), N_("context")),
    *(N_("target"), N_("vector"), N_("subword"), N_("multiplications"), N_("rows")),
    *(N_("one context word"), N_("mean of the context"), N_("word")),
)


def extract_messages() -> Catalog:
    catalog = Catalog()
    for path in sorted(
        [ROOT / "app.py", *ROOT.glob("pages/**/*.py"), *ROOT.glob("w2v_core/**/*.py")]
    ):
        if not (name := path.relative_to(ROOT).as_posix()).startswith(_EXCLUDED_PATHS):
            for keywords, comments in (
                (_KEYWORDS, []),
                (dict.fromkeys(("Note", "NotTextError")), [_STORED_COMMENT]),
            ):
                for _, message, *_ in extract_from_file("python", path, keywords):
                    catalog.add(message, locations=[(name, 0)], auto_comments=comments)
    return catalog


def collect_required_messages(old: Catalog) -> Catalog:
    """Return the messages in the source code, plus the stored notes in the catalog `old`."""
    required = extract_messages()
    for message in old:
        if _STORED_COMMENT in message.auto_comments:
            files = [(name, 0) for name, _ in message.locations]  # Babel cannot sort None
            required.add(message.id, locations=files, auto_comments=[_STORED_COMMENT])
    return required


def update_catalog(code: str) -> None:
    """Update the catalog of language `code`: add new strings untranslated, drop obsolete ones."""
    old, new = load_catalog(code), Catalog(code)
    header = get_catalog_path(code).read_bytes().partition(b"\n\n")[0]  # Babel's header has a date
    for message in filter(lambda message: message.id, collect_required_messages(old)):
        existing = old.get(message.id)
        string = existing.string if existing and existing.id == message.id else None
        added = new.add(message.id, string, message.locations[:1], (), message.auto_comments)
        added.flags.clear()  # Babel's inferred format flags; the tests check the braces
    with get_catalog_path(code).open("wb") as file:
        file.write(header + b"\n\n")
        pofile.write_po(
            file, new, width=0, omit_header=True, include_lineno=False, sort_by_file=True
        )


if __name__ == "__main__":
    for language_code in LANGUAGES.keys() - {ENGLISH}:
        update_catalog(language_code)
