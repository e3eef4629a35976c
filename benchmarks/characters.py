"""Measure whether a novel's characters cluster by faction, and print a Markdown table.

A language model wrote the factions from its knowledge of the books, and no person has checked them.
Pass the books as files: each is matched to the faction list with which it shares the most names.
"""

import sys

import numpy as np
from aims import print_heading, print_row

from w2v_core import TrainConfig, train
from w2v_core.analysis.evidence.names import find_names, merge_name_forms
from w2v_core.analysis.maps.layout import Layout
from w2v_core.analysis.retraining import train_split_halves
from w2v_core.analysis.stability import find_neighbours
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.corpus import read_corpus
from w2v_core.embeddings import resolve_word_list

_NEIGHBOUR_COUNT = 5
FACTIONS = {  # a character who changes factions is listed in the longest-served one
    "三国演义": """刘备 诸葛亮 关羽 张飞 赵云 魏延 姜维 马超 黄忠 马岱 孙乾 王平 庞统 张苞
    廖化 张翼 严颜 刘封 杨仪 糜竺 张嶷 马谡 邓芝 关兴 关平 法正 马良
    |曹操 司马懿 张辽 邓艾 徐晃 曹仁 庞德 许褚 司马昭 曹真 曹洪 夏侯渊 曹丕 郭淮 李典
    司马师 荀彧 贾诩 曹休 郭嘉 钟会 于禁 夏侯惇 程昱 荀攸 乐进 满宠
    |周瑜 孙权 鲁肃 孙策 吕蒙 陆逊 黄盖 张昭 程普 徐盛 周泰 太史慈 孙坚 丁奉 诸葛瑾
    甘宁 韩当 凌统 潘璋
    |袁绍 袁尚 颜良 文丑 袁谭 审配 田丰 郭图 沮授|董卓 吕布 郭汜 陈宫 李傕 李儒 高顺 貂蝉 王允
    |刘表 蔡瑁 黄祖 刘琮 刘琦""",
    "西游记": """悟空 三藏 八戒 沙僧|玉帝 老君 金星 哪吒 天王 二郎 天师 王母 太白
    |如来 菩萨 观音 木叉 罗汉 金刚 惠岸|太宗 魏征 光蕊 崔判官 殷丞相 萧瑀
    |牛王 罗刹 红孩儿 老魔 二魔 小妖 妖王 老妖""",
    "Pride and Prejudice": """Elizabeth Jane Lydia Kitty Mary Mrs._Bennet Mr._Bennet Mrs._Philips
    |Mr._Bingley Miss_Bingley Mrs._Hurst Mr._Hurst Caroline Louisa|Mr._Darcy Miss_Darcy Georgiana
    Mrs._Reynolds|Mr._Collins Charlotte Mrs._Collins Sir_William Lady_Lucas Miss_Lucas Maria
    |Lady_Catherine Miss_De_Bourgh Mrs._Jenkinson Colonel_Fitzwilliam
    |Wickham Colonel_Forster Mrs._Forster Mr._Denny|Mr._Gardiner Mrs._Gardiner""",
}


def main() -> None:
    print_heading(
        "Book", "Names", "By chance", "Aim", "Five nearest", "Steady links", "In one camp"
    )
    for file in sys.argv[1:]:
        base_corpus = read_corpus([file], TextConfig(), keep_documents=True)
        names = find_names(base_corpus)
        word_list = merge_name_forms(TextConfig(), names, [[*name.forms] for name in names])
        corpus = read_corpus([file], TextConfig(words=word_list), keep_documents=True)
        for aim in ("topic", "kind", "classic"):
            vectors = (model := train(corpus, TrainConfig(aim=aim))).vectors
            factions_by_title = {
                title: {
                    row: faction_index
                    for faction_index, faction in enumerate(factions.split("|"))
                    for row in resolve_word_list(vectors, faction.split()).rows
                }
                for title, factions in FACTIONS.items()
            }
            title, faction_by_row = max(factions_by_title.items(), key=lambda item: len(item[1]))
            rows = np.array(sorted(faction_by_row))
            factions = np.array([faction_by_row[row] for row in rows])
            random_baseline = ((factions[:, None] == factions).sum() - len(rows)) / (
                len(rows) * (len(rows) - 1)
            )
            neighbour_rows = find_neighbours(vectors, np.arange(len(rows)), None, rows).rows[
                :, :_NEIGHBOUR_COUNT
            ]
            layout = Layout(vectors, rows, vectors.unit_matrix[rows], "pca")
            links = layout.compute_stable_links(train_split_halves(corpus, model))
            same_faction_count = sum(
                faction_by_row[first] == faction_by_row[second] for first, second in links
            )
            precision = (factions[neighbour_rows] == factions[:, None]).mean()
            print_row(
                title,
                len(rows),
                f"{random_baseline:.0%}",
                aim,
                f"{precision:.0%}",
                len(links),
                same_faction_count,
            )


if __name__ == "__main__":
    main()
