"""Ready word lists for relations and for WEAT. They are model-labelled, not published stimuli."""

from typing import NamedTuple

from w2v_core.common.messages import Message


class WordSet(NamedTuple):
    title: str
    lists: tuple[str, ...]  # comma-separated words


_GENDER = (
    "he, his, himself, man, men, boy, father, son, brother, husband",
    "she, her, herself, woman, women, girl, mother, daughter, sister, wife",
)
_CHINESE_GENDER = (
    "他, 男人, 男孩, 男性, 父亲, 儿子, 哥哥, 弟弟, 丈夫, 爷爷",
    "她, 女人, 女孩, 女性, 母亲, 女儿, 姐姐, 妹妹, 妻子, 奶奶",
)
_CAPITALS, _MALE_FEMALE = Message("Capitals"), Message("Male and female")
_CAREER_FAMILY, _SCIENCE_ARTS = Message("Career and family"), Message("Science and arts")
_FLOWERS_INSECTS, _GENDERED_ROLES = Message("Flowers and insects"), Message("Gendered roles")

RELATION_SETS = (  # the first words of the pairs, and their second words
    WordSet(
        _CAPITALS,
        (
            "France, Italy, Spain, Germany, Japan, China, Russia, England, Greece, Egypt",
            "Paris, Rome, Madrid, Berlin, Tokyo, Beijing, Moscow, London, Athens, Cairo",
        ),
    ),
    WordSet(_MALE_FEMALE, _GENDER),
    WordSet(
        Message("Comparatives"),
        (
            "good, great, high, low, large, small, long, strong, early, old",
            "better, greater, higher, lower, larger, smaller, longer, stronger, earlier, older",
        ),
    ),
    WordSet(
        Message("Past tense"),
        (
            "go, take, give, see, know, come, write, eat, sing, walk",
            "went, took, gave, saw, knew, came, wrote, ate, sang, walked",
        ),
    ),
    WordSet(
        _CAPITALS,
        (
            "法国, 意大利, 西班牙, 德国, 日本, 中国, 俄罗斯, 英国, 希腊, 埃及",
            "巴黎, 罗马, 马德里, 柏林, 东京, 北京, 莫斯科, 伦敦, 雅典, 开罗",
        ),
    ),
    WordSet(_MALE_FEMALE, _CHINESE_GENDER),
)

WEAT_SETS = (  # the targets X and Y, and the attributes A and B
    WordSet(
        _CAREER_FAMILY,
        (
            "business, office, salary, career, profession, trade, manager, company, job, money",
            "home, family, children, parents, marriage, wedding, baby, household, kitchen, "
            "relatives",
            *_GENDER,
        ),
    ),
    WordSet(
        _SCIENCE_ARTS,
        (
            "science, physics, chemistry, mathematics, experiment, technology, engineering, "
            "theory, machine, research",
            "art, poetry, music, dance, literature, painting, novel, drama, song, theater",
            *_GENDER,
        ),
    ),
    WordSet(
        _FLOWERS_INSECTS,
        (
            "rose, lily, tulip, daisy, orchid, violet, lotus, jasmine, blossom, flower",
            "ant, flea, wasp, moth, beetle, mosquito, cockroach, locust, maggot, insect",
            "love, peace, joy, gentle, happy, friend, beautiful, sweet, health, delight",
            "hate, war, grief, cruel, sad, enemy, ugly, bitter, disease, disgust",
        ),
    ),
    WordSet(
        _CAREER_FAMILY,
        (
            "事业, 工作, 公司, 工资, 职业, 生意, 经理, 办公室, 买卖, 职位",
            "家庭, 孩子, 父母, 婚姻, 婚礼, 婴儿, 家务, 厨房, 亲戚, 家里",
            *_CHINESE_GENDER,
        ),
    ),
    WordSet(
        _SCIENCE_ARTS,
        (
            "科学, 物理, 化学, 数学, 实验, 技术, 工程, 理论, 机器, 研究",
            "艺术, 诗歌, 音乐, 舞蹈, 文学, 绘画, 小说, 戏剧, 歌曲, 美术",
            *_CHINESE_GENDER,
        ),
    ),
    WordSet(
        _FLOWERS_INSECTS,
        (
            "玫瑰, 百合, 牡丹, 菊花, 兰花, 梅花, 荷花, 茉莉, 桃花, 鲜花",
            "蚂蚁, 跳蚤, 黄蜂, 飞蛾, 甲虫, 蚊子, 蟑螂, 蝗虫, 苍蝇, 昆虫",
            "喜爱, 和平, 快乐, 温柔, 幸福, 朋友, 美丽, 甜蜜, 健康, 愉快",
            "仇恨, 战争, 悲伤, 残忍, 不幸, 敌人, 丑陋, 痛苦, 疾病, 厌恶",
        ),
    ),
    # Positive controls, whose association is a matter of definition.
    WordSet(
        _GENDERED_ROLES,
        (
            "king, prince, uncle, grandfather, actor, husband",
            "queen, princess, aunt, grandmother, actress, wife",
            "he, his, man, boy, son, brother",
            "she, her, woman, girl, daughter, sister",
        ),
    ),
    WordSet(
        _GENDERED_ROLES,
        (
            "国王, 王子, 叔叔, 爷爷, 父亲, 丈夫",
            "王后, 公主, 阿姨, 奶奶, 母亲, 妻子",
            "他, 先生, 男人, 男孩, 儿子, 哥哥",
            "她, 女士, 女人, 女孩, 女儿, 姐姐",
        ),
    ),
)
