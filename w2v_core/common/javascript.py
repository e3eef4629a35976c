"""A minimal JavaScript bundler, for components and exported pages."""

import re
from functools import cache
from pathlib import Path

_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";\n', re.MULTILINE)


@cache
def bundle_modules(entry: Path) -> str:
    """Concatenate `entry` after its imports. They share one scope, so names must be unique."""
    sources: dict[Path, str] = {}

    def include_module(path: Path) -> None:
        text = path.read_text(encoding="utf-8")
        for name in _IMPORT.findall(text):
            include_module(_resolve_import(path, name))
        sources.setdefault(path, re.sub(r"(?m)^export (?!default)", "", _IMPORT.sub("", text)))

    include_module(entry.resolve())
    return "\n".join(sources.values())


def _resolve_import(importer: Path, name: str) -> Path:
    """Resolve the import `name` in the module `importer`.

    Library paths are resolved from this file, because a wheel installs the pages inside the
    library.
    """
    _, library_marker, relative_path = name.partition("/w2v_core/")
    return (
        Path(__file__).parents[1] / relative_path if library_marker else importer.parent / name
    ).resolve()
