"""A small synthetic language in which analogies hold by construction.

Its words are arranged in tables. A row shares a topic (king, queen: the throne) and a column shares
a role (king, man, boy: he). Each sentence has one word with cues for its row and its column, so the
word's vector approximates row + column, which is the structure that an analogy needs.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

_SENTENCES_PER_WORD = 90


@dataclass(frozen=True)
class AnalogyTable:
    """`rows` has a line for each topic: its words, a colon, and its cues."""

    name: str
    rows: str
    columns: tuple[tuple[str, ...], ...]  # each column's patterns, with {word} and {cue} to fill


def generate_text(tables: tuple[AnalogyTable, ...]) -> str:
    """Return a deterministic text from `tables`: one space-separated sentence per line."""
    rng = random.Random(0)
    sentences = []
    for table in tables:
        for row in table.rows.strip().splitlines():
            words, cues = (part.split() for part in row.split(":"))
            for word, patterns in zip(words, table.columns, strict=True):
                for _ in range(_SENTENCES_PER_WORD):
                    pattern = rng.choice(patterns)
                    sentences.append(pattern.format(word=word, cue=rng.choice(cues)))
    rng.shuffle(sentences)
    return "\n".join(sentences)


def generate_analogies(tables: tuple[AnalogyTable, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield (table name, question) for every analogy between the first two columns of `tables`."""
    for table in tables:
        pairs = [row.split(":")[0].split()[:2] for row in table.rows.strip().splitlines()]
        for first, second in permutations(pairs, 2):
            yield table.name, (*first, *second)


def _make_gender_columns(patterns: str, *forms: str) -> tuple[tuple[str, ...], ...]:
    """Return a column of `patterns` for each gender, with its `forms` for {0}, {1} and {2}."""
    filled = (patterns.format(*form.split(), word="{word}", cue="{cue}") for form in forms)
    return _parse_columns(*filled)


def _parse_columns(*patterns: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(column.split(" | ")) for column in patterns)


ENGLISH = (
    AnalogyTable(
        "people",
        """
        king queen: throne crown kingdom
        man woman: job street coat
        boy girl: toys school playground
        prince princess: castle pony tutor
        father mother: baby cradle household
        son daughter: parents inheritance chores
        brother sister: twin bunk quarrel
        uncle aunt: cousins presents visit
        husband wife: wedding ring marriage
        grandfather grandmother: pension armchair memories
        actor actress: stage film audience
        waiter waitress: tray menu tips
        """,
        _make_gender_columns(
            "the {word} loves {1} {cue} | {0} is the {word} with the {cue}"
            " | {1} {cue} made the {word} proud of {2} | the {word} {2} chose the {cue}",
            "he his himself",
            "she her herself",
        ),
    ),
    AnalogyTable(
        "capitals",
        """
        france paris: french baguettes seine
        italy rome: italian pasta tiber
        spain madrid: spanish tapas flamenco
        germany berlin: german sausages spree
        japan tokyo: japanese sushi sumo
        china beijing: chinese dumplings pandas
        russia moscow: russian borscht ballet
        egypt cairo: egyptian pyramids nile
        greece athens: greek olives temples
        england london: english tea thames
        thailand bangkok: thai curry elephants
        peru lima: peruvian llamas ceviche
        """,
        _parse_columns(
            "the country of {word} means {cue} | {cue} across {word} from border to border"
            " | the nation {word} says {cue} | think {cue} and {word} is the land",
            "the city of {word} means {cue} | {cue} in {word} from square to square"
            " | the capital {word} says {cue} | think {cue} and {word} is the town",
        ),
    ),
    AnalogyTable(
        "verbs",
        """
        walk walked walking: miles paths uphill
        sing sang singing: songs hymns loudly
        eat ate eating: lunch apples hungrily
        write wrote writing: letters poems neatly
        swim swam swimming: laps lakes underwater
        drive drove driving: cars trucks carefully
        cook cooked cooking: soup rice dinner
        paint painted painting: walls portraits brightly
        """,
        _parse_columns(
            "tomorrow we will {word} {cue} | they want to {word} {cue} soon",
            "yesterday we {word} {cue} | they once {word} {cue} long ago",
            "now we are {word} {cue} | they keep {word} {cue} today",
        ),
    ),
)

CHINESE = (
    AnalogyTable(
        "people",
        """
        国王 王后: 王位 王冠 王国
        男人 女人: 工作 街道 外套
        男孩 女孩: 玩具 学校 操场
        王子 公主: 城堡 小马 老师
        父亲 母亲: 婴儿 摇篮 家庭
        儿子 女儿: 父母 遗产 家务
        哥哥 姐姐: 同胞 房间 争吵
        叔叔 阿姨: 侄子 礼物 拜访
        丈夫 妻子: 婚礼 戒指 婚姻
        爷爷 奶奶: 退休 摇椅 回忆
        """,
        _make_gender_columns(
            "{word} 喜欢 {0} 的 {cue} | {0} 是 {word} 想着 {cue}"
            " | 这位 {1} 是 {word} 谈起 {cue} | {cue} 让 {word} 像 {2}",
            "他 先生 绅士",
            "她 女士 淑女",
        ),
    ),
    AnalogyTable(
        "capitals",
        """
        法国 巴黎: 法语 面包 塞纳河
        意大利 罗马: 意大利语 比萨 台伯河
        西班牙 马德里: 西班牙语 火腿 斗牛
        德国 柏林: 德语 香肠 啤酒
        日本 东京: 日语 寿司 相扑
        中国 北京: 汉语 饺子 熊猫
        俄罗斯 莫斯科: 俄语 红菜汤 芭蕾
        埃及 开罗: 阿拉伯语 金字塔 尼罗河
        希腊 雅典: 希腊语 橄榄 神庙
        英国 伦敦: 英语 红茶 泰晤士河
        """,
        _parse_columns(
            "国家 {word} 有 {cue} | {cue} 遍布 {word} 全国 | {cue} 在 {word} 境内",
            "首都 {word} 有 {cue} | {cue} 遍布 {word} 全城 | {cue} 在 {word} 市区",
        ),
    ),
    AnalogyTable(
        "verbs",
        """
        吃 吃过 吃着: 午饭 苹果 米饭
        看 看过 看着: 电影 报纸 风景
        写 写过 写着: 文章 日记 诗歌
        唱 唱过 唱着: 民歌 京剧 小曲
        听 听过 听着: 音乐 广播 故事
        穿 穿过 穿着: 毛衣 皮鞋 长袍
        """,
        _parse_columns(
            "明天 我们 要 {word} {cue} | 他们 打算 {word} {cue}",
            "去年 我们 曾经 {word} {cue} | 他们 以前 {word} {cue}",
            "现在 我们 正 {word} {cue} | 他们 一直 {word} {cue} 呢",
        ),
    ),
)
