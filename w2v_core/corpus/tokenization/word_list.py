"""The word list: names not to segment, phrases to join and aliases to merge.

孔明                        a word that the Chinese segmenter must not split or join
Mrs Bennet                  a phrase, which becomes mrs_bennet
Elizabeth = Lizzy, Eliza    aliases, which all become elizabeth; so does Lizzy -> Elizabeth
Elizabeth (Lizzy, Eliza)    the same
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import regex

from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.tokenization.tokens import (
    is_unspaced,
    join_words,
    normalize_unicode,
    split_elisions,
    tokenize_query,
)

_ENTRY_SEPARATOR = regex.compile(r"[,;、\t/|()]")
_BRACKETED = regex.compile(r"^([^,;、\t(=:]+)\(([^()]*)\)\W*$")
_NUMBERING = regex.compile(r"(?m)^[ \t]*[(（]?\d+[.．、)）](?![ \t]*\d)")
_DICTIONARY_COLUMNS = regex.compile(r"(?<=\p{Han})\s+(\d+(\s+[a-z]+)?|n[a-z]{0,3})$")  # jieba's
_DETECTED_NAMES_COMMENT = "# The names on the next line were found in the text."
_PLAIN_CHINESE = re.compile(r"([\u4e00-\u9fff]+)(?: \d+(?: [a-z]+)?)?")


@dataclass(frozen=True)
class WordList:
    """A parsed word list: each token sequence's replacement, and the words not to segment."""

    rewrites: dict[tuple[str, ...], str]
    protected_words: frozenset[str]
    aliases: dict[str, list[str]]  # has a key for every name; most values are empty


def strip_numbering(lines: str) -> str:
    return _NUMBERING.sub("", lines)


@lru_cache(maxsize=8)
def parse_word_list(config: TextConfig) -> WordList:
    rewrites: dict[tuple[str, ...], str] = {}
    for line in config.words:
        if match := _PLAIN_CHINESE.fullmatch(line):  # fast path for a 50,000-line dictionary
            rewrites.setdefault((match[1],), match[1])
            continue
        for variant, name in _parse_entries(
            strip_numbering(normalize_unicode(line)).strip(), config
        ):
            if rewrites.get(variant) in (None, join_words(variant)):
                rewrites[variant] = name
            elif name not in (rewrites[variant], join_words(variant)):
                raise ExplorerError(
                    "The word list makes {variant} an alias of both {other} and {name}; keep one.",
                    variant=join_words(variant),
                    other=rewrites[variant],
                    name=name,
                )
    aliases = {join_words(variant): name for variant, name in rewrites.items()}
    aliases_by_name: dict[str, list[str]] = {}
    for variant, name in list(rewrites.items()):
        if variant == (name,) and is_unspaced(name):
            aliases_by_name.setdefault(name, [])
            continue
        for _ in aliases:  # follow alias chains; the bound ends a cycle
            if aliases.get(name, name) == name:
                break
            name = aliases[name]
        rewrites[variant] = name
        aliases_by_name.setdefault(name, []).extend({join_words(variant)} - {name})
        rewrites.setdefault(tuple(split_elisions(variant)), name)
        if not is_unspaced(variant[-1]):
            rewrites.setdefault((*variant[:-1], variant[-1] + "'s"), name + "'s")
    protected_words = {word for variant in rewrites for word in variant if is_unspaced(word)}
    return WordList(rewrites, frozenset(protected_words), aliases_by_name)


def _parse_entries(line: str, config: TextConfig) -> list[tuple[tuple[str, ...], str]]:
    if line.startswith("#"):
        return []
    line = _BRACKETED.sub(r"\1=\2", line)
    if len(sides := regex.split(r"->|=>|→", line)) == 2:
        sides.reverse()
    elif len(sides := regex.split(r"[=:]", line, maxsplit=1)) == 1:
        entries = _parse_phrases(_DICTIONARY_COLUMNS.sub("", line), config)
        return [(entry, join_words(entry)) for entry in entries]
    names, variants = (_parse_phrases(side, config) for side in sides)
    if len(names) != 1:
        raise ExplorerError('In the word list, write "{line}" as Name = Alias, Alias.', line=line)
    return [(variant, join_words(names[0])) for variant in names + variants]


def _parse_phrases(text: str, config: TextConfig) -> list[tuple[str, ...]]:
    phrases: list[tuple[str, ...]] = []
    for entry in _ENTRY_SEPARATOR.split(text):
        words = tokenize_query(entry, config)
        are_separate_names = " " in entry.strip() and all(
            map(is_unspaced, words)
        )  # spaced Chinese names
        phrases += [(word,) for word in words] if are_separate_names else [tuple(words)]
    return [phrase for phrase in phrases if phrase]


def set_detected_names(config: TextConfig, names: Sequence[str]) -> TextConfig:
    """Prepend the detected `names` to the word list, except those that contain a user's entry."""
    config = remove_detected_names(config)
    user_words = [word for word in parse_word_list(config).protected_words if len(word) > 1]
    names = [name for name in names if not any(word in name for word in user_words)]
    return (
        replace(config, words=(_DETECTED_NAMES_COMMENT, " ".join(names), *config.words))
        if names
        else config
    )


def get_detected_names(config: TextConfig) -> list[str]:
    return (
        "".join(config.words[1:2]).split() if config.words[:1] == (_DETECTED_NAMES_COMMENT,) else []
    )


def remove_detected_names(config: TextConfig) -> TextConfig:
    return replace(config, words=config.words[2:]) if get_detected_names(config) else config


def get_listed_names(config: TextConfig) -> list[str]:
    """Return the entries of the word list, without their aliases."""
    return list(parse_word_list(config).aliases)


def get_aliases(config: TextConfig) -> dict[str, list[str]]:
    """Return the aliases of each entry of the word list that has any."""
    return {name: aliases for name, aliases in parse_word_list(config).aliases.items() if aliases}


def remove_aliases(config: TextConfig, forms: Sequence[str]) -> tuple[str, ...]:
    """Return the word list's lines, with each of `forms` a separate entry and not an alias."""
    separated, lines = {tuple(tokenize_query(form, config)) for form in forms}, []
    for line in config.words:
        entries = _parse_entries(strip_numbering(normalize_unicode(line)).strip(), config)
        if any(variant in separated and join_words(variant) != name for variant, name in entries):
            name, *others = (variant for variant, _ in entries)
            aliases = [" ".join(variant) for variant in others if variant not in separated]
            line = " ".join(name) + f" = {', '.join(aliases)}" * bool(aliases)
        lines.append(line)
    return tuple(dict.fromkeys([*lines, *forms]))
