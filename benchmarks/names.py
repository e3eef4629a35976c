"""Evaluate the names and aliases detected in some novels against lists of their main characters.

A language model wrote these lists from its knowledge of the books, and no person has checked them.
Pass the books as files: each is matched to the list with which it shares the most names.
With --time, print only the CPU seconds in which each file is read.
"""

import re
import sys
import time
from collections import Counter
from itertools import combinations
from pathlib import Path

from w2v_core.analysis.evidence.names import find_names
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.corpus import Corpus, read_corpus
from w2v_core.corpus.reader import read_lines
from w2v_core.corpus.tokenization.substrings import get_dictionary_frequency

CHARACTER_ALIASES = {
    "三国演义": """刘备 玄德 刘玄德 刘皇叔 刘使君 先主 刘豫州
    |诸葛亮 孔明 诸葛孔明 卧龙 武侯 诸葛丞相
    |关羽 关公 云长 关云长 关某|曹操 孟德 曹孟德 曹公 曹丞相|张飞 翼德 张翼德|赵云 子龙 赵子龙
    |周瑜 公瑾 周郎 周公瑾|吕布 奉先 温侯|孙权 仲谋|司马懿 仲达
    |袁绍 本初 袁本初|马超 孟起|魏延 文长
    |姜维 伯约|鲁肃 子敬|黄忠 汉升|刘表 景升 刘景升|董卓|孙策 伯符
    |庞统 士元 凤雏|张辽 文远|陆逊 伯言
    |刘禅 后主 阿斗|曹丕
    |孟获|邓艾|钟会|徐庶 元直 单福|吕蒙 子明|夏侯惇|许褚|貂蝉|袁术 公路""",
    "西游记": """孙悟空 悟空 行者 孙行者 大圣 孙大圣 齐天大圣 老孙 美猴王 猴王
    |唐僧 三藏 唐三藏 玄奘 唐长老|猪八戒 八戒 呆子 老猪 悟能|沙僧 沙和尚 悟净|观音 观世音|如来 佛祖
    |玉帝 玉皇|太宗 唐王 唐太宗|牛魔王 牛王|哪吒|老君|金星|红孩儿|罗刹|李天王|木叉 惠岸|魏征""",
    "四世同堂": """瑞宣 祁瑞宣|瑞丰 祁瑞丰|瑞全|祁老人|天佑|韵梅|小顺儿|妞子 小妞子|菊子 胖菊子
    |晓荷 冠晓荷 冠先生|大赤包|高第|招弟|桐芳 尤桐芳|钱先生 默吟 钱默吟|钱太太|孟石|仲石|金三爷
    |野求 陈野求|东阳 蓝东阳|亦陀 高亦陀|李空山|丁约翰|小崔|孙七|长顺 程长顺|马老太太|李四爷
    |李四妈 四大妈 李四大妈|白巡长|小文|若霞 文若霞|刘师傅|常二爷|牛教授|富善先生|方六""",
    "围城": """方鸿渐 鸿渐|赵辛楣 辛楣|孙柔嘉 柔嘉 孙小姐|苏文纨 苏小姐 文纨|唐晓芙 唐小姐
    |李梅亭 李先生|高松年|鲍小姐|顾尔谦|韩学愈|汪处厚|汪太太|曹元朗|陆子潇|范小姐|周太太|刘东方
    |方遯翁 遯翁|董斜川 斜川|褚慎明""",
    "呐喊": """阿Q|孔乙己|闰土|七斤|七斤嫂|九斤老太|赵太爷|单四嫂子|老栓|小栓|方玄绰|陈士成|双喜
    |吴妈|王胡|赵七爷|宝儿|小D|假洋鬼子""",
    "Pride and Prejudice": """Elizabeth Lizzy Eliza Miss_Eliza Miss_Elizabeth Miss_Elizabeth_Bennet
    |Mr._Darcy Darcy|Jane Miss_Bennet|Mr._Bingley Bingley Charles|Wickham Mr._Wickham George_Wickham
    |Lydia|Mrs._Bennet|Mr._Bennet|Mr._Collins|Lady_Catherine Lady_Catherine_de_Bourgh|Mary
    |Miss_Bingley Caroline|Charlotte Miss_Lucas Charlotte_Lucas Mrs._Collins|Kitty Catherine
    |Mrs._Gardiner|Mr._Gardiner|Sir_William Sir_William_Lucas|Miss_Darcy Georgiana
    |Colonel_Fitzwilliam Fitzwilliam|Colonel_Forster|Mrs._Hurst Louisa|Lady_Lucas""",
}
_CLASSICAL_TITLES = "三国演义", "西游记"
_MIN_CLASSICAL_COUNT, _MIN_MODERN_COUNT, _MIN_COMMON_COUNT = 50, 20, 50


def main() -> None:
    if sys.argv[1] == "--time":
        print_reading_times(sys.argv[2:])
        return
    print("| Book | Found | Selected | Aliases joined | Wrongly joined | Others selected |")
    for file in sys.argv[1:]:
        proposed = find_names(read_corpus([file], TextConfig(), keep_documents=True))
        group_by_form = {form: n for n, name in enumerate(proposed) for form in name.forms}
        casts = {
            title: [
                [form.replace("_", " ") for form in character.split()]
                for character in cast.split("|")
            ]
            for title, cast in CHARACTER_ALIASES.items()
        }
        title = max(
            casts,
            key=lambda t: sum(f in group_by_form for character in casts[t] for f in character),
        )
        cast = casts[title]
        detected_count = sum(any(form in group_by_form for form in character) for character in cast)
        selected_forms = {form for name in proposed if name.is_person for form in name.forms}
        selected_count = sum(not selected_forms.isdisjoint(character) for character in cast)
        largest_group_sizes = [
            max(
                sum(group_by_form.get(other) == group_by_form.get(form, -1) for other in character)
                for form in character
            )
            for character in cast
        ]
        merged_count, alias_count = (
            sum(max(n - 1, 0) for n in largest_group_sizes),
            sum(len(character) - 1 for character in cast),
        )
        false_merge_count = sum(
            any(group_by_form.get(a, -1) == group_by_form.get(b) for a in first for b in second)
            for first, second in combinations(cast, 2)
        )
        reference_forms = {form for character in cast for form in character}
        unlisted_names = [
            name.entry
            for name in proposed[:50]
            if name.is_person and reference_forms.isdisjoint(name.forms)
        ]
        print(
            f"| {title} | {detected_count} of {len(cast)} | {selected_count}"
            f" | {merged_count} of {alias_count} | {false_merge_count} |",
            *unlisted_names,
        )
        if not title.isascii():
            print_segmentation_quality(file, reference_forms, title)


def print_segmentation_quality(file: str, forms: set[str], title: str) -> None:
    """Print which of `forms` are one token in under 90% of their uses, and which words lose uses.

    An occurrence inside a longer form counts for the longer form only.
    """
    text = "\n".join(read_lines(Path(file)))
    pattern = re.compile("|".join(sorted(forms, key=len, reverse=True)))
    min_count = _MIN_CLASSICAL_COUNT if title in _CLASSICAL_TITLES else _MIN_MODERN_COUNT
    counts = {form: n for form, n in Counter(pattern.findall(text)).items() if n >= min_count}
    for chinese in ("segment", "auto"):
        vocabulary = read_corpus([file], TextConfig(chinese=chinese)).vocabulary
        recalls = {form: vocabulary.get_count(form.lower()) / n for form, n in counts.items()}
        low_recall_forms = [
            f"{form} {recall:.0%}" for form, recall in recalls.items() if recall < 0.9
        ]
        print(
            f"  {chinese}: {len(recalls) - len(low_recall_forms)} of {len(recalls)} are 90% whole;",
            *low_recall_forms,
        )
    # The reference is the dictionary's segmentation of the text between the listed forms.
    reference = Corpus.from_text(pattern.sub("，", text), chinese="segment").vocabulary
    losses = {
        word: 1 - vocabulary.get_count(word) / count
        for word in reference.all_words
        if (count := reference.get_count(word)) >= _MIN_COMMON_COUNT
        and get_dictionary_frequency(word)
    }
    for label, is_single in (("words", False), ("single characters", True)):
        words = [word for word in losses if (len(word) == 1) == is_single]
        high_losses = [f"{word} {losses[word]:.0%}" for word in words if losses[word] > 0.02]
        print(f"  {len(high_losses)} of {len(words)} common {label} lose over 2%;", *high_losses)


def print_reading_times(files: list[str]) -> None:
    """Print the minimum CPU time of three readings of each of `files`."""
    for file in files:
        durations = []
        for _ in range(3):
            start = time.process_time()
            read_corpus([file], TextConfig())
            durations.append(time.process_time() - start)
        print(f"{Path(file).name}: {min(durations):.2f} s")


if __name__ == "__main__":
    main()
