"""English names from sequences of capitalised words, and aliases from forms of address."""

from collections import Counter, defaultdict

import regex

_MIN_COUNT = 4
_MAX_NON_PERSON_FRACTION = 0.2
_MALE_TITLES = {
    "Mr",
    "Dr",
    "Colonel",
    "Captain",
    "Major",
    "General",
    "Professor",
    "Lord",
    "President",
}
_GIVEN_NAME_TITLES = {"Sir", "Lady", "Aunt", "Uncle", "King", "Queen", "Prince", "Princess"}
_TITLES = _MALE_TITLES | _GIVEN_NAME_TITLES | {"Mrs", "Miss", "Ms", "Madame"}
_WORD = r"(?:(?:Mrs?|Ms|Dr|St)\.|(?:[OD]['’])?\p{Lu}\p{Ll}+(?:\p{Lu}\p{Ll}+)?\b)"
_CAPITALIZED_SEQUENCE = regex.compile(
    rf"(?P<inside>(?<=[\p{{Ll}},;] ))?\b{_WORD}(?: (?:de |van |von )?{_WORD})*"
)
_NON_PERSON_CONTEXT = regex.compile(r"(?i)(?<=\b(?:in|at|into|near|the)\s+)")  # at Longbourn
_SPEAKER_CONTEXT = regex.compile(r"(?<=\b(?:said|asked|cried)\s+(?:the\s+)?)")  # said the Hatter
_LOWERCASE_WORD = regex.compile(r"\b\p{Ll}+")
_CALENDAR = regex.compile(
    r"\w+day|January|February|March|April|May|June|July|August|(Septem|Octo|Novem|Decem)ber"
)


def extract_names_and_aliases(text: str) -> tuple[dict[str, int], dict[str, str], set[str]]:
    """Return the count of each name in `text`, a mapping from alias to name, and the persons."""
    matches = list(_CAPITALIZED_SEQUENCE.finditer(text))
    counts = _count_names(text, matches)
    parts = {name: name.replace(".", "").split() for name in counts}
    untitled = {
        name: [word for word in words if word not in _TITLES] for name, words in parts.items()
    }
    full_names = defaultdict(list)  # by given name
    for name, words in untitled.items():
        if words[1:] or parts[name][0] in _GIVEN_NAME_TITLES:
            full_names[words[0]].append(name)
    surnames = {words[-1] for name, words in untitled.items() if words[1:]}
    surnames |= {p[1] for p in parts.values() if len(p) == 2 and p[0] in _MALE_TITLES | {"Mrs"}}

    alias_targets: dict[str, str] = {}
    for given, names in full_names.items():
        names += [name for name in counts if untitled[name] == [given] and name not in names]
        is_one_person = len({untitled[name][-1] for name in names} - {given}) <= 1
        if any(parts[name][0] in _MALE_TITLES for name in names):  # Mrs. John Knightley is his wife
            names = [name for name in names if parts[name][0] != "Mrs"]
        is_person = any(parts[name][0] in _TITLES for name in names) or given in counts
        if is_one_person and is_person and given not in surnames:
            alias_targets |= dict.fromkeys(names, max(names, key=counts.__getitem__))
    for surname in surnames & counts.keys():  # a bare surname refers to a man
        men = [
            name
            for name in counts
            if untitled[name] == [surname] and parts[name][0] in _MALE_TITLES
        ]
        if men:
            alias_targets[surname] = max(men, key=counts.__getitem__)
    given_names = [name for name in alias_targets if name in full_names]
    for name in counts:
        longer = [given for given in given_names if _is_short_for(untitled[name][0], given)]
        if len(longer) == 1 and untitled[name][0] not in surnames:
            alias_targets[name] = longer[0]
    non_person_counts, speaker_counts = (
        Counter(match[0] for match in matches if context.match(text, match.start()))
        for context in (_NON_PERSON_CONTEXT, _SPEAKER_CONTEXT)
    )
    persons = {
        name
        for name, count in counts.items()
        if parts[name][0] in _TITLES
        or speaker_counts[name]
        or non_person_counts[name] < _MAX_NON_PERSON_FRACTION * count
    }
    return counts, alias_targets, persons


def _count_names(text: str, matches: list[regex.Match[str]]) -> dict[str, int]:
    """Count the names in `matches`. A sentence's first word counts if it is rarely lowercase."""
    runs = [(match[0], match["inside"] is not None) for match in matches]
    mid_sentence_counts = Counter(
        word for run, is_mid_sentence in runs for word in run.split()[not is_mid_sentence :]
    )
    lowercase_counts = Counter(_LOWERCASE_WORD.findall(text))

    def is_proper(word: str) -> bool:
        return mid_sentence_counts[word] > 4 * lowercase_counts[
            word.lower()
        ] and not _CALENDAR.fullmatch(word)

    counts = Counter[str]()
    for run, is_mid_sentence in runs:
        words = run.split()
        if not (is_mid_sentence or is_proper(words[0]) or words[0].rstrip(".") in _TITLES):
            del words[0]
        is_titles = all(word.rstrip(".") in _TITLES for word in words)
        if not is_titles and (words[1:] or is_proper(words[0])):
            counts[" ".join(words)] += 1
    return {name: count for name, count in counts.items() if count >= _MIN_COUNT}


def _is_short_for(short: str, given: str) -> bool:
    """Return whether `short` is a diminutive of `given`, as Eliza and Lizzy are of Elizabeth."""
    stem = regex.sub(r"(.)\1?(?:y|ie)$", r"\1", short.lower())
    is_part = given.startswith(short) or (stem != short.lower() and stem in given.lower())
    return is_part and len(stem) >= 3 and len(given) >= len(short) + 2
