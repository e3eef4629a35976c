"""Detection of personal names in a Chinese text, from the statistics of its substrings.

A dictionary segments names badly: 孔明曰 is one word to it, and 小崔 is two. A frequent substring
is a word if its parts tend to occur together (cohesion) and its neighbours vary. It is a name if it
is also far more frequent than the dictionary predicts (keyness), and is both a subject and an
object.
"""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from w2v_core.corpus.tokenization.segmentation import to_simplified
from w2v_core.corpus.tokenization.substrings import (
    SEPARATOR,
    SubstringIndex,
    get_dictionary_frequency,
    get_pos_tag,
    is_common_word,
)

HAN = "[\u4e00-\u9fff]"
SURNAME = re.compile(
    "诸葛|司马|夏侯|公孙|太史|欧阳|慕容|上官|令狐|皇甫|呼延|["
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾萧田董袁潘蒋蔡余杜叶程苏"
    "魏吕丁任沈姚卢姜崔钟谭陆汪范石廖贾夏韦傅方邹孟熊秦邱江尹薛段雷侯史陶黎贺顾毛郝龚邵严孔"
    "汤关鲁庞荀糜凌甘华颜审祢纪典乐于伊简费满管武柴阮燕晁戴柳殷沙猪牛肖金白钱万莫常康赖文樊兰"
    "施洪翟安倪温季俞章葛申尤毕聂焦邢岳齐梅庄辛祝左涂谷祁舒耿牟詹苗靳盛曲欧童裴霍卫柯路阎闫蓝"
    "鲍褚乔易宁楚柏岑穆苟娄窦卞晏虞丘巩郁桑佟冷封骆屈龙包单云鹿]"
)
_TITLE = re.compile("先生|太太|小姐|夫人|姑娘|嫂子|老师|师傅|医生|教授|老板|将军|大人")
_NAME_PREFIX = re.compile(f"{SURNAME.pattern}|[老小阿](?=.$)")
_KINSHIP_SUFFIXES = "爷奶爹妈娘叔伯婶姨嫂哥姐婆"
_GROUP_SUFFIXES = "家府州兵军"  # 曹军 is an army, but 李军 may be a person
_LOCATIVE_SUFFIXES = "上下中内外前后"
_NEVER_IN_NAME = "的了着们吗呢吧曰说是这那他她它你吾汝把被很就"
_NEVER_AT_EDGE = f"{_NEVER_IN_NAME}我在不没也都又便却道问等与个两众各每该此"
_FUNCTION_CHARACTERS = (
    f"{_NEVER_AT_EDGE}和跟同对向给从为以有还只已才再正一想看听笑叫来去走到要会能可"
)
_POSSIBLE_NAME = re.compile(f"[^{_NEVER_AT_EDGE}][^{_NEVER_IN_NAME}]*[^{_NEVER_AT_EDGE}]")
_CLAUSE = re.compile(f"(?:{HAN}+|(?<=[老小阿])[A-Z](?![A-Za-z]))+")  # with the letter of 小D
_BEFORE_OBJECT = re.compile("[对向给跟和与同把被让叫问见看令请替使找着]")

_MIN_ENTRY_FREQUENCY = 50  # rarer entries of the dictionary include errors such as 孔明曰
_MIN_KEYNESS, _MIN_ENTRY_KEYNESS = 400, 8
_MIN_COHESION, _MIN_PREFIXED_COHESION, _MIN_NICKNAME_COHESION = 0.2, 0.05, 0.6
_MAX_NEIGHBOUR_REPETITION = 0.25  # the probability that two occurrences have the same neighbour
_MAIN_CHARACTER_RATE = 0.001  # occurrences per character of the text
# The rest are fractions of a candidate's occurrences.
_MIN_SUBJECT_FRACTION, _MIN_OBJECT_FRACTION, _MIN_ARGUMENT_FRACTION = 0.1, 0.025, 0.25
_MAX_CLAUSE_END_FRACTION, _MAX_EXTENDED_FRACTION = 0.8, 0.9
_MAX_CROSSING_FRACTION, _MAX_MAIN_CROSSING_FRACTION = 0.15, 0.4  # 赵东来说 has the word 来说
_MIN_ERROR_FRACTION = 0.03  # missegmented, above which a name is protected


class RoleCounts(NamedTuple):
    total: int
    subject: int  # occurrences that start a clause
    object: int  # occurrences after a preposition or a verb such as 对 or 问


def find_missegmented_names(text: str) -> list[str]:
    """Return the names in `text` that are often missegmented, and the words that contain them."""
    simplified_text = simplify_lines(text)
    index = build_index(simplified_text)
    names = detect_names(index)
    missegmented, compounds = [], []
    for name in names:
        tokens = index.count_tokens(name)
        errors = [token for token in tokens if _is_segmentation_error(token, name, names, index)]
        if sum(tokens[token] for token in errors) > _MIN_ERROR_FRACTION * tokens.total():
            missegmented.append(name)
            compounds += sorted(token for token in tokens if _is_compound(token, name, index))
    full_names = [name for name in names if any(part in name for part in missegmented)]
    starts = {word: simplified_text.find(word) for word in full_names + compounds}
    return [text[start : start + len(word)] for word, start in starts.items()]


def simplify_lines(text: str) -> str:
    """Return `text` in simplified characters, each at its original offset."""
    return "".join(map(to_simplified, text.splitlines(keepends=True)))


def build_index(simplified_text: str) -> SubstringIndex:
    return SubstringIndex(_CLAUSE.findall(simplified_text))


def detect_names(index: SubstringIndex) -> list[str]:
    """Return the names in the text of `index`, most frequent first."""
    count = index.count_occurrences
    strings = list(filter(_POSSIBLE_NAME.fullmatch, index.positions))
    names = {
        word
        for word in strings
        if _is_key_word(word, index)
        and _has_person_roles(word, index)
        and _has_name_structure(word, index)
        and _has_free_edges(word, index)
    }
    names |= _find_other_forms(strings, names, index)
    names -= {  # 周恩 is a fragment, as nearly all its occurrences are in 周恩来
        start
        for word in strings
        for start in (word[:-1], word[:-2])
        if start in names and count(word) >= _MAX_EXTENDED_FRACTION * count(start)
    }
    return sorted(
        (name for name in names if not _has_extra_characters(name, names, index)),
        key=lambda name: (-count(name), name),
    )


def count_roles(word: str, index: SubstringIndex) -> RoleCounts:
    previous = index.get_previous_characters(word)
    return RoleCounts(
        len(previous), previous.count(SEPARATOR), len(_BEFORE_OBJECT.findall(previous))
    )


def has_name_shape(word: str) -> bool:
    """Return whether `word` has a name's prefix or suffix, or is tagged as a person."""
    has_affix = bool(_NAME_PREFIX.match(word)) or word[-1] in _KINSHIP_SUFFIXES
    return has_affix or get_pos_tag(word) == "nr"


def is_main_character(word: str, index: SubstringIndex) -> bool:
    return index.compute_rate(word) >= _MAIN_CHARACTER_RATE


def is_ordinary_word(word: str, index: SubstringIndex) -> bool:
    """Return whether `word` is in the dictionary, and its rate does not suggest another meaning."""
    is_entry = get_dictionary_frequency(word) >= _MIN_ENTRY_FREQUENCY
    return is_entry and index.compute_keyness(word) < _MIN_KEYNESS


def _is_key_word(word: str, index: SubstringIndex) -> bool:
    """Return whether `word` has the keyness and the cohesion of a name."""
    keyness = index.compute_keyness(word)
    if keyness < _MIN_ENTRY_KEYNESS:
        return False
    min_frequency = 1 if len(word) == 3 and SURNAME.match(word) else _MIN_ENTRY_FREQUENCY
    if keyness < _MIN_KEYNESS and get_dictionary_frequency(word) < min_frequency:
        return False
    min_cohesion = _MIN_PREFIXED_COHESION if _NAME_PREFIX.match(word) else _MIN_COHESION
    return index.compute_cohesion(word) >= min_cohesion


def _has_person_roles(word: str, index: SubstringIndex) -> bool:
    """Return whether `word` is both a subject and an object, unlike a verb or an adverb."""
    total, subject_count, object_count = count_roles(word, index)
    if (
        subject_count < _MIN_SUBJECT_FRACTION * total
        or subject_count + object_count < _MIN_ARGUMENT_FRACTION * total
    ):
        return False
    # In a short text a name may never be an object, so its rate and its shape add pseudocounts.
    object_count += int(min(index.compute_rate(word) / _MAIN_CHARACTER_RATE, 1) * 2)
    min_count = max(2, _MIN_OBJECT_FRACTION * total)
    return object_count >= min_count or (object_count + 1 >= min_count and has_name_shape(word))


def _has_name_structure(word: str, index: SubstringIndex) -> bool:
    """Return whether the parts of `word` allow a name, unlike those of 胖子又 and 日本人."""
    if SURNAME.fullmatch(word):
        return False
    if word[1:] in _GROUP_SUFFIXES and not is_main_character(word, index):
        return False
    if get_dictionary_frequency(word) >= _MIN_ENTRY_FREQUENCY:
        return get_pos_tag(word)[0] == "n" or not is_common_word(word)
    surname = SURNAME.match(word)
    if surname and len(word) == 3 and is_common_word(word[:2]):  # 高明亮, but not 安排酒
        return 2 * index.count_occurrences(word) >= index.count_occurrences(word[:2])
    if surname and (len(word) <= 3 or get_dictionary_frequency(word[surname.end() :])):
        return True
    for split in range(1, len(word)):
        start, end = word[:split], word[split:]
        if is_common_word(start):
            return False
        if is_common_word(end):  # a title, as in 富善先生, or a nickname such as 小燕子
            is_nickname = (
                split == 1
                and get_pos_tag(end)[0] == "n"
                and index.compute_cohesion(word) >= _MIN_NICKNAME_COHESION
            )
            is_title = bool(_TITLE.fullmatch(end)) or end[-1] in _KINSHIP_SUFFIXES
            return (is_title or is_nickname) and not _is_verb_or_function_word(start)
    return word[-1] not in _LOCATIVE_SUFFIXES


def _has_free_edges(word: str, index: SubstringIndex) -> bool:
    """Return whether `word` rarely breaks a common word, and has varied next characters.

    The test of its roles has already required variety on the left.
    """
    total = index.count_occurrences(word)
    max_fraction = (
        _MAX_MAIN_CROSSING_FRACTION if is_main_character(word, index) else _MAX_CROSSING_FRACTION
    )
    crossing_count = max(index.count_crossing_words(word).values(), default=0)
    neighbours = Counter(index.get_next_characters(word))
    pair_count = sum(
        count * (count - 1)
        for character, count in neighbours.items()
        if character not in SEPARATOR + _FUNCTION_CHARACTERS
    )
    return (
        crossing_count <= max(2, max_fraction * total)
        and neighbours[SEPARATOR] <= _MAX_CLAUSE_END_FRACTION * total
        and pair_count <= _MAX_NEIGHBOUR_REPETITION * total * (total - 1)
    )


def _find_other_forms(strings: list[str], names: set[str], index: SubstringIndex) -> set[str]:
    """Return the full names in `strings` whose given names are in `names`, and the reverse."""
    forms = set()
    for word in strings:
        surname = SURNAME.match(word)
        if surname and _POSSIBLE_NAME.fullmatch(given := word[surname.end() :]):
            if given in names and (get_dictionary_frequency(word) or not is_common_word(given)):
                forms.add(word)
            elif word in names and not is_common_word(given):
                forms.add(given)
    return {
        form
        for form in forms
        if count_roles(form, index).subject > 1 and _has_free_edges(form, index)
    }


def _has_extra_characters(word: str, names: set[str], index: SubstringIndex) -> bool:
    """Return whether `word` is one of `names` plus a neighbour, like 小崔太太 but not 李四妈."""
    for split in range(1, len(word)):
        start, end = word[:split], word[split:]
        if start in names and end not in _KINSHIP_SUFFIXES:
            return True
        if end in names and not SURNAME.fullmatch(start):
            is_rare = 2 * index.count_occurrences(word) < index.count_occurrences(end)
            if start in _FUNCTION_CHARACTERS or (start[1:] and is_rare):
                return True
    return False


def _is_segmentation_error(
    token: str, name: str, names: Collection[str], index: SubstringIndex
) -> bool:
    """Return whether `token`, which covers the start of an occurrence of `name`, is wrong."""
    if (token in names and name in token) or _is_compound(token, name, index):
        return False
    if not is_ordinary_word(name, index):
        return True
    # The dictionary is trusted with its own words, except in entries such as 沙僧笑.
    rest = token.replace(name, "")
    return rest != token and (_is_verb_or_function_word(rest) or get_pos_tag(name) in ("nr", "nz"))


def _is_compound(token: str, name: str, index: SubstringIndex) -> bool:
    """Return whether `token` is a real word that contains `name`, like 评论员 but not 孔明曰."""
    rest = token.replace(name, "")
    if rest in (token, "") or not (frequency := get_dictionary_frequency(token)):
        return False
    count, is_entry = index.token_counts[token], frequency >= _MIN_ENTRY_FREQUENCY
    if is_common_word(token) or (is_entry and 2 * count > index.count_occurrences(name)):
        return True
    is_frequent = count >= _MIN_ENTRY_FREQUENCY or (is_entry and not has_name_shape(name))
    return is_frequent and not _is_verb_or_function_word(rest)


def _is_verb_or_function_word(word: str) -> bool:
    return len(word) == 1 and (word in _FUNCTION_CHARACTERS or get_pos_tag(word)[0] in "vdp")
