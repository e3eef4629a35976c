"""Dehyphenation of words split at a line break, with the text itself as the dictionary."""

import re
from collections import Counter

import regex

_PDF_HYPHENS = "\ufffe\x02"  # pdfium's markers, each for a hyphen and its line break
_LINE_BREAK = r"(?:[ \t]{0,9}\n\s{0,80}| )"  # a space, if the lines were already joined
_HYPHENATED_WORD = regex.compile(
    rf"(?<![\p{{L}}\p{{M}}])(\p{{LC}}[\p{{LC}}\p{{M}}]*+)([{_PDF_HYPHENS}]|[-‐¬⸗]{_LINE_BREAK})"
    rf"(?=(\p{{LC}}[\p{{LC}}\p{{M}}]*+))"
)
_HYPHEN_AT_BREAK = re.compile(rf"-(?<=[^\W\d_]-){_LINE_BREAK}(?=[^\W\d_])")
_INNER_HYPHEN = re.compile(r"-(?<=\w-)\w")
_WORD = regex.compile(r"[\p{L}\p{M}]++")
_COMPOUND = regex.compile(r"(?<![\p{L}\p{M}])([\p{L}\p{M}]++)[-‐](?=([\p{L}\p{M}]++))")
_CONJUNCTIONS = {"and", "or", "und", "oder", "bzw", "och", "og", "eller"}  # pre- and post-war
_SAMPLE_BREAKS, _CONTEXT_CHARACTERS = 20, 30_000  # the context is searched on each side of a break
_MIN_PART_LENGTH = 4  # letters, for a compound that is inferred from its parts


def dehyphenate_words(text: str, is_wrapped: bool, repair_counts: Counter[str]) -> str:
    """Rejoin each split word as `text` spells it elsewhere, by default without the hyphen."""
    if not (any(hyphen in text for hyphen in _PDF_HYPHENS) or _is_hyphenated(text)):
        return text
    intact_text = regex.sub(r"\0[\p{L}\p{M}]*+", " ", _HYPHENATED_WORD.sub("\0", text)).lower()
    words, compounds = Counter(_WORD.findall(intact_text)), Counter(_COMPOUND.findall(intact_text))

    def rejoin_word(match: regex.Match[str]) -> str:
        head, separator, tail = match.groups()
        parts = head.lower(), tail.lower()
        joined_count, hyphenated_count = words["".join(parts)], compounds[parts]
        is_at_margin = separator in _PDF_HYPHENS or (is_wrapped and separator.count("\n") == 1)
        if joined_count or hyphenated_count:
            should_join = joined_count >= hyphenated_count
        elif parts[1] in _CONJUNCTIONS:
            return head + "- " if is_at_margin else match[0]
        elif not (is_at_margin or separator[0] == "¬"):
            return match[0]
        else:
            is_compound = all(words[part] and len(part) >= _MIN_PART_LENGTH for part in parts)
            should_join = separator[0] == "¬" or not (
                is_compound or (head[-1].islower() and tail[0].isupper())
            )
        repair_counts["hyphens"] += should_join
        return head if should_join else head + "-"

    return normalize_pdf_hyphens(_HYPHENATED_WORD.sub(rejoin_word, text))


def normalize_pdf_hyphens(text: str) -> str:
    return text.replace("\ufffe", "-").replace("\x02", "-")


def _is_hyphenated(text: str) -> bool:
    """Return whether lines end inside words, not only at the hyphens of compounds."""
    positions = [match.start() for match in _HYPHEN_AT_BREAK.finditer(text)]
    for hyphen in "‐¬⸗":
        if hyphen in text:
            positions += [match.start() for match in re.finditer(f"{hyphen}{_LINE_BREAK}", text)]
    joined_count = hyphenated_count = margin_count = 0
    for position in (sample := positions[:: 1 + len(positions) // _SAMPLE_BREAKS]):
        start = max(0, position - 40)
        match = next(
            (
                b
                for b in _HYPHENATED_WORD.finditer(text, start, position + 130)
                if b.end() > position
            ),
            None,
        )
        if match:
            context = text[max(0, position - _CONTEXT_CHARACTERS) : position + _CONTEXT_CHARACTERS]
            joined_count += match[1].lower() + match[3] in context or match[1] + match[3] in context
            hyphenated_count += f"{match[1]}-{match[3]}" in context
            margin_count += "\n" in match[2]
    if joined_count > max(hyphenated_count, len(sample) / 5):
        return True
    # A short text repeats few words, but few of its compounds' hyphens would end a line by chance.
    is_frequent = margin_count >= max(3, len(sample) / 2) and joined_count >= hyphenated_count
    return is_frequent and len(positions) > len(_INNER_HYPHEN.findall(text))
