"""Chinese names from the statistics of the text, and aliases from forms of address."""

import re
from collections import defaultdict

import numpy as np

from w2v_core.corpus.tokenization.chinese_names import (
    HAN,
    SURNAME,
    build_index,
    count_roles,
    detect_names,
    has_name_shape,
    is_main_character,
    is_ordinary_word,
    simplify_lines,
)
from w2v_core.corpus.tokenization.substrings import (
    MIN_COUNT,
    SubstringIndex,
    get_pos_tag,
    is_common_word,
)

_TITLES = re.compile(
    "公|某|郎|僧|将军|丞相|皇叔|使君|都督|军师|先生|大人|老爷|员外|教头|都头|提辖|长老|和尚|行者|大圣"
    "|大哥|哥哥|姐姐|妹妹|姑娘|老师"
)
_BEFORE_LOCATION = re.compile("[在到至入往回离出进于]")
_INTRODUCTION = re.compile(
    rf"(?:姓({HAN}{{1,2}})[，、]?\s?[双单]?名({HAN}{{1,2}}?)|({HAN}{{2,3}}?))，?"
    rf"(?:表?字|法名|[小乳]名)({HAN}{{2}})(?:，后改({HAN}{{2}}))?(?!{HAN})"
)
_MAX_DISTANCE = 300  # characters
_MIN_TAGGED_KEYNESS = 30  # the dictionary also tags nouns such as 师兄 as persons
# These are fractions of a name's occurrences.
_MAX_LOCATION_FRACTION, _MIN_SUBJECT_FRACTION = 0.1, 0.6
_MIN_ARGUMENT_FRACTION, _MIN_OBJECT_FRACTION = 0.4, 0.06


def is_chinese(text: str) -> bool:
    sample = text[len(text) // 2 :][:20_000]
    return len(re.findall(HAN, sample)) > len(sample) / 3 > 20 * len(re.findall("[ぁ-ん]", sample))


def extract_names_and_aliases(text: str) -> tuple[dict[str, int], dict[str, str], set[str]]:
    """Return the count of each name in `text`, a mapping from alias to name, and the persons."""
    simplified_text = simplify_lines(text)
    index = build_index(simplified_text)
    detected_names = set(detect_names(index))
    persons = {name for name in detected_names if _is_person(name, index)}
    names = detected_names | _find_tagged_names(index, detected_names)
    alias_targets: dict[str, str] = {}
    for surname, given, whole, *others in _INTRODUCTION.findall(simplified_text):
        name = surname + given or next(
            (whole[offset:] for offset in (0, 1) if whole[offset:] in names), ""
        )
        for other in others if _get_surname(name) else ():  # 姓关名羽，字长生，后改云长
            if other and (other in names or simplified_text.count(_get_surname(name) + other) > 1):
                names |= {name, other}
                persons.add(name)
                alias_targets.setdefault(other, name)

    by_surname = defaultdict(list)
    titled = {name for name in names if _is_titled(name)}
    for name in sorted(names - titled):
        given = name.removeprefix(surname := _get_surname(name))
        if surname and given in names and _has_one_surname(given, names):  # 孙悟空 is 悟空
            alias_targets |= {name: given} if given in alias_targets else {given: name}
        if not surname and name[1:] in detected_names and not is_ordinary_word(name[1:], index):
            alias_targets[name] = name[1:]  # 胖菊子 is 菊子
        is_alias = name in alias_targets.keys() - alias_targets.values()
        has_given_name = given in persons or not is_common_word(given)  # 汪先生 is not 汪太太
        if surname and name in persons and has_given_name and not is_alias:
            by_surname[surname].append(name)
    positions: dict[str, list[int]] = {name: [] for name in names}
    for match in re.finditer(
        "|".join(sorted(names, key=len, reverse=True)) or "(?!)", simplified_text
    ):
        positions[match[0]].append(match.start())  # 周公瑾 does not count as 周公
    for name in sorted(titled):  # 关公 is the 关 who is mentioned most often nearby
        surname = _get_surname(name.removeprefix("老"))
        nearby = {
            person: _count_nearby(
                positions[name], [person, *_list_aliases(person, alias_targets)], positions
            )
            for person in by_surname[surname]
        }
        if any(nearby.values()):
            alias_targets[name] = max(nearby, key=nearby.__getitem__)
            title = name.removeprefix(surname)
            if title in names - titled and _has_one_surname(title, names):
                alias_targets[title] = name

    source_forms = {
        name: text[offset[0] : offset[0] + len(name)]
        for name, offset in positions.items()
        if offset[1:]
    }
    counts = {form: len(positions[name]) for name, form in source_forms.items()}
    source_targets = {
        source_forms[a]: source_forms[b]
        for a, b in alias_targets.items()
        if {a, b} <= source_forms.keys()
    }
    return counts, source_targets, {source_forms[name] for name in persons & source_forms.keys()}


def _is_person(name: str, index: SubstringIndex) -> bool:
    """Return whether `name` is a person's, unlike the place 北平 and the noun 长老."""
    total, subject_count, object_count = count_roles(name, index)
    location_count = len(_BEFORE_LOCATION.findall(index.get_previous_characters(name)))
    if location_count > max(object_count, _MAX_LOCATION_FRACTION * total):
        return False
    is_subject = subject_count > _MIN_SUBJECT_FRACTION * total
    if is_subject and is_main_character(name, index):
        return True  # 行者 is a noun that serves as a name
    is_tagged, is_ordinary = get_pos_tag(name) == "nr", is_ordinary_word(name, index)
    if is_ordinary and not _get_surname(name):
        return is_tagged and index.compute_keyness(name) >= _MIN_TAGGED_KEYNESS
    is_argument = (
        subject_count + object_count > _MIN_ARGUMENT_FRACTION * total
        and object_count > _MIN_OBJECT_FRACTION * total
    )
    return is_tagged or is_argument or (is_subject and has_name_shape(name) and not is_ordinary)


def _find_tagged_names(index: SubstringIndex, names: set[str]) -> set[str]:
    """Return the tokens that have a surname and are tagged as persons, such as 关某."""
    return {
        word
        for word, count in index.token_counts.items()
        if count >= MIN_COUNT
        and 1 < len(word) <= 4
        and _get_surname(word) not in ("", word)
        and get_pos_tag(word) == "nr"
        and word[:-1] not in names
        and not (word[1:] in names and _get_surname(word[1:]))
    }


def _get_surname(name: str) -> str:
    match = SURNAME.match(name)
    return match[0] if match else ""


def _has_one_surname(given: str, names: set[str]) -> bool:
    """Return whether `given` follows exactly one surname, unlike 太后 in 何太后 and 董太后."""
    return sum(name == _get_surname(name) + given != given for name in names) == 1


def _is_titled(name: str) -> bool:
    if name[0] == "老":
        return bool(SURNAME.fullmatch(name[1:]))
    return bool(_get_surname(name) and _TITLES.fullmatch(name.removeprefix(_get_surname(name))))


def _list_aliases(name: str, alias_targets: dict[str, str]) -> list[str]:
    return [
        alias for alias, target in alias_targets.items() if target == name and not _is_titled(alias)
    ]


def _count_nearby(
    positions: list[int], forms: list[str], positions_by_form: dict[str, list[int]]
) -> int:
    others, position_array = (
        np.sort(np.concatenate([positions_by_form[form] for form in forms])),
        np.array(positions),
    )
    return int(
        (
            np.searchsorted(others, position_array + _MAX_DISTANCE)
            > np.searchsorted(others, position_array - _MAX_DISTANCE)
        ).sum()
    )
