"""Heuristic detection of the names in a corpus, and of aliases for the same person."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

from w2v_core.analysis.evidence.names import chinese, english
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.tokenization.rewriting import normalize_query
from w2v_core.corpus.tokenization.tokens import join_words, tokenize_query
from w2v_core.corpus.tokenization.word_list import (
    get_aliases,
    parse_word_list,
    remove_aliases,
    remove_detected_names,
)

_MAX_SEARCHED_BYTES = 4_000_000  # from the start; covers a long novel
_MAX_NAMES = 200
_REJECTED_PREFIX = "# Refused in Names:"


class Name(NamedTuple):
    forms: dict[str, int]  # the count of each spelling, in descending order
    is_person: bool = True  # False for a probable place or ordinary word

    @property
    def total_count(self) -> int:
        return sum(self.forms.values())

    @property
    def entry(self) -> str:
        """The name and its aliases as a line of the word list."""
        name, *aliases = self.forms
        return f"{name} = {', '.join(aliases)}" if aliases else name


_name_cache: WeakKeyDictionary[Corpus, list[Name]] = WeakKeyDictionary()


def find_names(corpus: Corpus) -> list[Name]:
    """Return the names in `corpus`, most frequent first, or [] if it has no source text."""
    if corpus.documents and corpus not in _name_cache:
        text = corpus.documents.source_text.read_bytes(0, _MAX_SEARCHED_BYTES).decode(
            errors="ignore"
        )
        language = chinese if chinese.is_chinese(text) else english
        _name_cache[corpus] = _group_aliases(*language.extract_names_and_aliases(text))
    return _name_cache.get(corpus, [])


def find_aliases(corpus: Corpus, word: str) -> dict[str, int]:
    """Return the likely aliases of `word` with their counts, except those already merged."""
    query = normalize_query(word, corpus.config)
    for name in find_names(corpus):
        normalized = {form: normalize_query(form, corpus.config) for form in name.forms}
        if query in normalized.values():
            return {form: count for form, count in name.forms.items() if normalized[form] != query}
    return {}


def get_selected_forms(config: TextConfig, name: Name, is_default: bool) -> list[str]:
    """Return the forms of `name` that the word list in `config` merges into one word.

    A form that the list does not mention is selected if `is_default` is true.
    """
    config = remove_detected_names(config)
    rewrites, rejected = parse_word_list(config).rewrites, _get_rejected_forms(config)
    listed = {
        form: rewrites.get(tuple(tokenize_query(form, config)))
        for form in name.forms
        if form not in rejected
    }
    main_name = next(filter(None, listed.values()), None)
    return [
        form
        for form, rewrite in listed.items()
        if (rewrite == main_name if rewrite else is_default)
    ]


def _get_rejected_forms(config: TextConfig) -> list[str]:
    lines = (line for line in config.words if line.startswith(_REJECTED_PREFIX))
    return [
        form.strip() for line in lines for form in line.removeprefix(_REJECTED_PREFIX).split(",")
    ]


def merge_name_forms(
    config: TextConfig,
    names: Sequence[Name],
    accepted: Sequence[Sequence[str]],
    rejected: Sequence[str] = (),
) -> tuple[str, ...]:
    """Return the word list of `config`, with the `accepted` forms of each name merged.

    The `rejected` forms are unmerged, and recorded in a comment line. A person who is already
    listed keeps the listed name.
    """
    unaccepted = [
        f
        for name, forms in zip(names, accepted, strict=True)
        if forms
        for f in name.forms
        if f not in forms
    ]
    merged = {word for name, aliases in get_aliases(config).items() for word in (name, *aliases)}
    forms_to_unmerge = [
        *unaccepted,
        *(f for f in rejected if join_words(tokenize_query(f, config)) in merged),
    ]
    # A rejected form may be the canonical name of the other forms.
    spellings = {join_words(tokenize_query(form, config)) for form in forms_to_unmerge}
    forms_to_unmerge += [f for f in chain(*accepted) if normalize_query(f, config) in spellings]
    recorded = dict.fromkeys([*_get_rejected_forms(config), *unaccepted, *rejected])
    recorded_forms = [form for form in recorded if form not in {*chain(*accepted)}]
    lines = [
        line
        for line in remove_aliases(config, forms_to_unmerge)
        if not line.startswith(_REJECTED_PREFIX)
    ]
    config = replace(config, words=tuple(lines))
    rewrites = parse_word_list(config).rewrites
    for forms in filter(None, accepted):
        listed = {form: rewrites.get(tuple(tokenize_query(form, config))) for form in forms}
        name, *aliases = dict.fromkeys(
            (rewrite or form).replace("_", " ") for form, rewrite in listed.items()
        )
        if aliases or not listed[forms[0]]:
            lines.append(Name(dict.fromkeys([name, *aliases], 0)).entry)
    if recorded_forms:
        lines.append(f"{_REJECTED_PREFIX} {', '.join(recorded_forms)}")
    return tuple(dict.fromkeys(lines))


def _group_aliases(
    counts: dict[str, int], alias_targets: dict[str, str], persons: set[str]
) -> list[Name]:
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for form in sorted(counts, key=lambda form: -counts[form]):
        path = [form]
        while alias_targets.get(path[-1], form) not in path:
            path.append(alias_targets[path[-1]])
        groups[path[-1]][form] = counts[form]
    names = [Name(forms, not persons.isdisjoint(forms)) for forms in groups.values()]
    return sorted(names, key=lambda name: -name.total_count)[:_MAX_NAMES]
