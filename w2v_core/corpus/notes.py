"""User-facing notes on every change made to a text during reading."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from w2v_core.common.config.text import TextConfig
from w2v_core.common.messages import Message, join_with_commas
from w2v_core.corpus.duplicates import NOTABLE_DUPLICATE_FRACTION
from w2v_core.corpus.preprocessing.boilerplate import Boilerplate
from w2v_core.corpus.readers.file_types import OMITTED_CONTENT
from w2v_core.corpus.readers.sources import Origin
from w2v_core.corpus.readers.tables import find_column
from w2v_core.corpus.tokenization.word_list import get_detected_names

_REMOVAL_LABELS = {
    "tags": Message("HTML tags"),
    "entities": Message("HTML entities"),
    "links": Message("links and e-mail addresses"),
    "markup": Message("markup"),
    "times": Message("timestamps, dates or verse numbers"),
    "ids": Message("ids or @names"),
    "numbers": Message("numbers"),
    "repeats": Message("repeated lines"),
    "note marks": Message("footnote and citation marks"),
    "emoticons": Message("emoticon codes"),
}
_REPAIR_LABELS = {
    "escapes": Message("escape sequences"),
    "mojibake": Message("lines with mojibake"),
    "accents": Message("detached accents"),
    "hyphens": Message("words hyphenated at a line break"),
}


def generate_notes(
    origins: Sequence[Origin],
    removed: Mapping[str, int],
    config: TextConfig,
    duplicate_fraction: float,
) -> Iterator[str]:
    for origin in origins:
        yield from origin.notes
        if config.column and origin.columns and find_column(origin.columns, config.column) is None:
            yield Message(
                '{name} has no column "{column}", so "{read}" is read.',
                name=origin.name,
                column=config.column,
                read=origin.column,
            )
    for kind, names in summarize_files_by_kind(origins).items():
        if OMITTED_CONTENT.get(kind):
            yield Message(
                "{names}: read as {kind}, without {omitted_content}.",
                names=names,
                kind=Message(kind),
                omitted_content=OMITTED_CONTENT[kind],
            )
    if id_files := [origin.name for origin in origins if origin.segmentation == "ids"]:
        yield Message(
            "{names}: read as sequences of ids, so every comma separates two tokens.",
            names=summarize_names(id_files),
        )
    if detected_names := get_detected_names(config):
        yield Message(
            "Kept whole, as the dictionary would often mis-cut them: {names} ({count:,} in all).",
            names="、".join(detected_names[:5]) + "…" * (len(detected_names) > 5),
            count=len(detected_names),
        )
    if counts := _format_counts(removed, _REMOVAL_LABELS):
        yield Message("Removed from the text: {counts}.", counts=join_with_commas(counts))
    if counts := _format_counts(removed, _REPAIR_LABELS):
        yield Message("Repaired in the text: {counts}.", counts=join_with_commas(counts))
    if duplicate_fraction >= NOTABLE_DUPLICATE_FRACTION:
        yield Message(
            "{fraction:.0%} of the tokens are in duplicate sentences. Training reads the copies, "
            "but scores and tests count each sentence once.",
            fraction=duplicate_fraction,
        )


def _format_counts(removed: Mapping[str, int], labels: Mapping[str, str]) -> list[Message]:
    return [
        Message("{kind} ({detail})", kind=labels[kind], detail=format(count, ","))
        for kind, count in removed.items()
        if kind in labels
    ]


def summarize_files_by_kind(origins: Sequence[Origin]) -> dict[str, str]:
    names = defaultdict(list)
    for origin in origins:
        names[origin.kind].append(origin.name)
    return {kind: summarize_names(file_names) for kind, file_names in names.items()}


def summarize_names(names: Sequence[str]) -> str:
    return (
        Message("{first} and {others:,} more", first=names[0], others=len(names) - 1)
        if names[1:]
        else names[0]
    )


def is_text_altered(origins: Sequence[Origin], removed: Mapping[str, int]) -> bool:
    """Return whether reading the files with `as_is` would give a different text."""
    is_altered_by_format = any(
        OMITTED_CONTENT.get(o.kind) or o.segmentation == "ids" for o in origins
    )
    return is_altered_by_format or not removed.keys().isdisjoint(
        ("tags", "entities", "links", "note marks", "emoticons", *_REPAIR_LABELS)
    )


def format_boilerplate_warning(boilerplate: Boilerplate) -> str:
    return Message(
        'About {fraction:.0%} of the tokens look like {kind}, such as "{example}".',
        fraction=boilerplate.fraction,
        kind=_REMOVAL_LABELS[boilerplate.kind],
        example=boilerplate.example,
    )
