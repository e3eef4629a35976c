"""Removal of bracketed marks: citations such as [12], and emoticon codes such as [打call].

Brackets also enclose subscripts, lists and ordinary words, so an ambiguous mark is removed only
from a text that has unambiguous ones.
"""

import re
from collections import Counter

import regex

_NUMBER = r"[1-9]\d{0,2}"  # neither a zero index nor a year
_EDITORIAL_TAG = (
    r"[a-z ]{1,20}\ needed|edit|edit\ source|编辑|編輯|来源请求|來源請求"  # Wikipedia's
)
_CITATION_BODY = (
    rf"(?:\^|(?:[Nn]ote|nb|注|註) ?)?{_NUMBER}(?:[,，–-] ?{_NUMBER}){{0,9}}|{_EDITORIAL_TAG}"
    r"|(?:[a-z]|[a-z ]{3,20}\?|update)(?<! \[.)(?!\]\w)"  # but not "was [a] man" or "[t]he"
)
# One or more marks, and an optional page number. The literal first character keeps `re` fast.
_CITATION = re.compile(
    rf"\[(?:{_CITATION_BODY})\](?:\[(?:{_CITATION_BODY})\]){{0,99}}(?::\u200a?\d[\d–]*)?"
)
_MATCH_UNAMBIGUOUS_CITATION = regex.compile(
    rf"""(?x) (?<=[\p{{L}}\d)%"”’»][.!?]["”’»)]?|[。！？][”’」』）]?)
    | (?<=\p{{Han}}) \[{_NUMBER}\] [，。；] | \[(?:{_EDITORIAL_TAG})\]"""
).match
# After a word or its punctuation, but not as in x[1], x = [1], or at the start of a line.
_MATCH_POSSIBLE_CITATION = regex.compile(
    r"""(?<=(?:\w{2}|\p{Han}|[\w)%"”’»][.,;:!?)%"”’»]|[，、；。！？）》])[ \xa0]?)"""
).match
_MATCH_CLAUSE_END_CITATION = regex.compile(
    rf"""(?x) (?<=[.,，。][ \xa0]?|\p{{Han}}) \[{_NUMBER}\]
    | (?:\[{_NUMBER}(?:[–-]\d+)?\]){{1,99}} [.,;，。；] (?![a-z\d])"""
).match
_SUBSCRIPT = re.compile(r"\[(?<=\w\[)[0i]\]")

_EMOTICON = re.compile(
    r"\[((?:[^\W_]{1,8}_)?(?:[\u4e00-\u9fff]|[A-Za-z]{1,9}+){1,6}+)(?<!\[[A-Za-z])\]"
)
# Common codes of Weibo, WeChat, Bilibili, Douyin and Xiaohongshu (model-labelled).
_COMMON_EMOTICONS = """
doge 允悲 打call 笑cry 二哈 喵喵 哈哈 嘻嘻 呵呵 泪 心 赞 怒 汗
衰 晕 酷 哼 色 强 good ok 微笑 偷笑 可爱 爱你 亲亲 害羞
鼓掌 抓狂 花心 馋嘴 挖鼻 吃瓜 摊手 跪了 憧憬 舔屏 污 坏笑 悲伤 失望
伤心 可怜 委屈 吃惊 思考 疑问 鄙视 黑线 白眼 阴险 挤眼 太开心 威武 给力
围观 蜡烛 鲜花 加油 抱抱 作揖 送花花 苦涩 裂开 捂脸 呲牙 流泪 大哭 发呆
撇嘴 得意 调皮 憨笑 奸笑 旺柴 破涕为笑 玫瑰 爱心 抱拳 合十 笑哭 妙啊 滑稽
星星眼 辣眼睛 泣不成声 比心 感谢 点赞 大笑 惊喜 飙泪笑 泪奔 表情 图片
偷乐 生病 拜拜 求饶 兔子 握手 礼物 蛋糕 话筒 抱一抱 笑而不语 给你小心心 awsl"""
_MATCH_COMMON_EMOTICON = re.compile(
    "|".join([*_COMMON_EMOTICONS.split(), ".+_.+", ".+R"])
).fullmatch
_MIN_EMOTICON_FRACTION = 0.2  # of the bracketed words; common or doubled codes count


def strip_citations(text: str, removed: Counter[str]) -> str:
    """Remove the citation marks of `text`, and count them in `removed`."""
    evidence: dict[str, int] = {}  # of citations: one unambiguous mark is enough, or two others
    for mark in _CITATION.finditer(text):
        if _MATCH_UNAMBIGUOUS_CITATION(text, mark.start()):
            evidence[mark[0]] = 2
        elif _MATCH_CLAUSE_END_CITATION(text, mark.start()):
            evidence.setdefault(mark[0], 1)
    if not evidence:
        return text
    has_citations = sum(evidence.values()) >= 2 and not _SUBSCRIPT.search(text)

    def replace_mark(mark: re.Match[str]) -> str:
        if _MATCH_UNAMBIGUOUS_CITATION(text, mark.start()) or (
            has_citations and _MATCH_POSSIBLE_CITATION(text, mark.start())
        ):
            removed["note marks"] += mark[0].count("[")
            return " " * text[mark.end() : mark.end() + 1].isalnum()
        return mark[0]

    return _CITATION.sub(replace_mark, text)


def strip_emoticons(text: str, removed: Counter[str]) -> str:
    """Remove the emoticon codes of the Chinese `text`, and count them in `removed`."""
    counts, codes, clause_end_codes = Counter[str](), set[str](), set[str]()
    for mark in _EMOTICON.finditer(text):
        counts[mark[1]] += 1
        if text.startswith(mark[0], mark.end()):
            codes.add(mark[1])
        elif not text[mark.end() : mark.end() + 1].isalnum():
            clause_end_codes.add(mark[1])
    codes.update(filter(_MATCH_COMMON_EMOTICON, counts))
    if sum(counts[code] for code in codes) <= _MIN_EMOTICON_FRACTION * counts.total():
        return text
    codes |= clause_end_codes
    removed["emoticons"] += sum(counts[code] for code in codes)
    return _EMOTICON.sub(lambda mark: " " if mark[1] in codes else mark[0], text)
