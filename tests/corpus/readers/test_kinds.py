"""Each file type's reader extracts the body text and omits markup and metadata."""

import csv
import io
import json
import tracemalloc

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.helpers import build_corpus, build_zip, get_sentences, save_to_bytes, tokenize_text
from w2v_core import Corpus, ExplorerError, Vectors
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import Upload
from w2v_core.embeddings.lookup import WordLookup

A, B = "the café opens early", "we walked home"
ODT = (
    '<d xmlns:o="o" xmlns:t="t"><o:body><t:h>The<t:s/>caf<t:span>é</t:span> opens early</t:h>'
    "<t:p>We walked<o:annotation><t:p>check</t:p></o:annotation> home</t:p></o:body></d>"
)


def build_telegram_export(*texts):
    messages = [
        {"id": n, "from": "Ann Lee Smith", "text": text, "text_entities": [{"text": str(text)}]}
        for n, text in enumerate(texts)
    ]
    return {"name": "Club", "messages": messages}


WALKS = [[1, 5, 19, 200], [5, 1, 19]]
STYLED = ["The ", {"type": "bold", "text": "café"}, " opens early"]
FILES_BY_KIND = {
    "cells.csv": 'review,n\n"The caf&eacute; opens <b>early</b>.<br />We walked &amp;amp; home",1',
    "feed.txt": '&lt;p class="x"&gt;The café opens early&lt;/p&gt;We walked <!-- no -->home',
    "links.txt": f"{A} https://t.co/Ab1?x=2.\n(www.a.org/b_(c)) {B} pic.twitter.com/x ann@a.org",
    "a.srt": "1\r\n00:00:01,000 --> 00:00:02,000\r\n<i>The café</i>\r\n\r\n2\r\n"
    "00:00:02,500 --> 00:00:03,000\r\nopens early.\r\n{\\an8}We walked home.\r\n",
    "rolling.vtt": f"WEBVTT\n\nNOTE by hand\n\none\n00:01.000 --> 00:02.000\n \nthe<00:01.300><c> "
    f"café opens early</c>\n\n00:02.000 --> 00:02.010\n{A}\n \n\nNOTE x\n\ntwo\n"
    f"00:02.010 --> 00:04.000 align:start\n{A}\n<v Ann>{B}\n",
    "a.ass": "[Script Info]\nScriptType: v4.00+\n[Events]\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,{\\i1}The café\\Nopens early\n"
    "Comment: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,retime\n"
    f"Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,{B}\n",
    "android.txt": f"3/4/24, 6:01\u202fPM - Ann joined\n3/4/24, 6:02\u202fPM - Ann: {A}\n{B}\n"
    "3/4/24, 6:03\u202fPM - +44 20 1: <Media omitted>\n",
    "iphone.txt": f"[03.04.24, 18:02:01] Ann: {A}\n\u200e[03.04.24, 18:02:05] Bo: \u200eBild "
    f"weggelassen\n[03.04.24, 18:03:00] Bo: {B} \u200e<This message was edited>\n",
    "qq.txt": f"消息记录\n{'=' * 30}\n消息对象:群\n2024-03-02 8:15:01 甲(10001)\n{A}[表情]\n\n"
    f"2024-03-02 8:16:01 乙<b@qq.com>\n[图片]\n{B}\n",
    "wechat.txt": f"小王 (2024-03-02 20:15:01):\n{A}\n\n小李 (2024-03-02 20:16:01):\n{B}[微笑]\n",
    "mailed.txt": f"—————  2024-03-02  —————\n\n小王 20:15\n\n{A}\n\n小李 20:16\n\n{B}\n",
    "telegram.json": json.dumps(build_telegram_export(STYLED, B)),
    "all-chats.json": json.dumps(
        {"about": "x", "chats": {"list": [build_telegram_export(A), build_telegram_export(B)]}}
    ),
    "messenger.json": json.dumps(
        {"messages": [{"content": text.encode().decode("latin-1")} for text in (A, B)]}
    ),
    "tweets.jsonl": "\n".join(
        json.dumps({"text": t, "user": {"description": f"{t} and more besides"}}) for t in (A, B)
    ),
    "tei.xml": '<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE TEI SYSTEM "t.dtd">'
    "<TEI xmlns='t'><teiHeader><title>No</title></teiHeader><text><p>The <hi>c</hi>af&eacute; "
    "<note>no</note>op<lb break='no'/>\nens <choice><sic>erly</sic><corr>early</corr></choice></p>"
    "<s><w>We</w><w>walked</w><w>home</w></s></text></TEI>",
    "roots.xml": "".join(f"<doc><id>7</id><said>{t} & </said></doc>\n" for t in (A, B)),
    "wiki_00": "".join(f'<doc id="1" url="u" title="T">\n{t}\n</doc>\n' for t in (A, B)),
    "a.tex": "\\documentclass{book}\\title{No}\\begin{document}\\maketitle\\section*{The caf\\'e "
    "opens early}\\label{a} % no\nWe \\href{http://a}{walked}~\\citep[p.~1]{k} $x$ \\ref{a}"
    "\\includegraphics[width=1cm]{a}\\emph{home}\\begin{equation}y\\end{equation}\\end{document}",
    "ud.txt": f"# text = {A}\n1\tThe\t_\t_\t_\t_\t0\troot\t_\t_\n\n"
    + "".join(f"{n}\t{w}\tx\tNOUN\t_\t_\t0\tdep\t_\t_\n" for n, w in enumerate(B.split(), 1)),
    "brown.txt": "The/at café/nn-tl opens/vbz early/rb ./.\nWe/PRP walked/VBD home/NN ,/,",
    "loose.vtt": f"WEBVTT\n\n0:0:1.5 --> 0:0:2\n{A}\n\n0:0:3.5 --> 0:0:4.70\n{B}",
    "copied.txt": f"[10:00, 04/03/2021] Ann: {A}\n[10:01, 04/03/2021] Bo: {B}",
    "notes.xml": f"<notes><note>{A}</note><note>{B}</note></notes>",
    "code.tex": f"{A} \\url{{http://a.b/c%20d}}\n\n\\begin{{lstlisting}}$x\\end{{lstlisting}}"
    "we \\texttt{walked} home",
    "a.odt": build_zip({"META-INF/manifest.xml": "", "content.xml": ODT}),
    "a.rtf": "{\\rtf1\\ansi{\\fonttbl{\\f0 Arial;}}The caf\\'e9 opens early\\par We walked home}",
    "tab.csv": f"review,stars\n{A},1\nwe walked\thome,2",
    "resaved.json": '{"messages": [{"sender_name": "A", "content": "the cafÃ© opens early"}, '
    '{"sender_name": "B", "content": "we walked home"}]}',
}
FILES_BY_KIND |= {
    "pasted.txt": FILES_BY_KIND["copied.txt"].replace(" ", "\xa0"),
    "pasted.vtt": FILES_BY_KIND["rolling.vtt"].replace(A, A.replace(" ", "\xa0"), 1),
    "wiki_01": FILES_BY_KIND["wiki_00"].replace("\n", " \n"),
}


@pytest.mark.parametrize("name", FILES_BY_KIND)
def test_reader_extracts_only_body_text(name):
    assert get_sentences(build_corpus(name, FILES_BY_KIND[name])) == [A, B]


@given(
    st.sampled_from(sorted(FILES_BY_KIND)),
    st.floats(0, 1),
    st.binary(max_size=4),
    st.integers(0, 30),
)
def test_corrupt_file_yields_words_or_error(name, fraction, inserted, removed):
    data = (
        FILES_BY_KIND[name]
        if isinstance(FILES_BY_KIND[name], bytes)
        else FILES_BY_KIND[name].encode()
    )
    offset = int(fraction * len(data))
    try:
        assert build_corpus(name, data[:offset] + inserted + data[offset + removed :]).tokens > 0
    except ExplorerError as error:
        assert name in str(error)


PROSE = st.lists(
    st.lists(st.sampled_from(["rain", "café", "it's", "won", "map"]), min_size=3, max_size=8),
    min_size=2,
    max_size=6,
).map(lambda lines: [" ".join(line) for line in lines])
WRITERS = {
    "chat.txt": lambda n, text: f"1/2/2024, 10:0{n} - Person {n % 2}: {text}",
    "qq.txt": lambda n, text: f"2024-01-02 10:00:0{n} 甲({n})\n{text}\n",
    "tagged.txt": lambda n, text: " ".join(f"{word}/NN" for word in text.split()),
    "wiki": lambda n, text: f'<doc id="{n}" url="u" title="T">\n{text}\n</doc>',
    "a.xml": lambda n, text: f"<p n='{n}'>{text}</p>",
    "a.jsonl": lambda n, text: json.dumps({"n": n, "a": {"b": text}}),
}


@given(st.sampled_from(sorted(WRITERS)), PROSE)
def test_generated_text_round_trips_through_each_format(name, lines):
    text = "\n".join(WRITERS[name](number, line) for number, line in enumerate(lines))
    assert get_sentences(build_corpus(name, text)) == lines


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("so 🎉🎉 glad❤️ ❤ 👩‍🔬 👍🏽 🇳🇿 © x", ["so 🎉 🎉 glad ❤ ❤ 👩‍🔬 👍🏽 🇳🇿 x"]),
        ("if a < b and vector<int> > R&D; ok", ["if a b and vector int r&d ok"]),
        ("看http://t.cn/A6x这本书", ["看 这 本书"]),
        ("由於颱風來襲，臺灣的學校停課。", ["由於 颱風 來襲 臺灣 的 學校 停課"]),
        ("Işık ışık İnsan insan IRMAK", ["ışık ışık insan insan ırmak"]),
        ("I saw İzmir" + " in the spring" * 6, ["i saw izmir" + " in the spring" * 6]),
        ("a foot\u00ad\nbridge", ["a footbridge"]),
        ("19980101-01-001/m [县/n 农业局/n]nt 派/v 技术员/n 。/w", ["县 农业局 派 技术员"]),
        ("［＃３字下げ］｜少年《しょうねん》は港《みなと》へ", ["少年 は 港 へ"]),
        ("他读了《红楼梦》和《西游记》", ["他读 了 红楼梦 和 西游记"]),
    ],
)  # fmt: skip
def test_tokenizer_handles_emoji_markup_and_annotations(text, expected):
    assert tokenize_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "If a<b then it ends.\n\nWe set n = 3 and go on.\n\nLater x>y holds.",
        "[1] Smith wrote on bread [see below]\n[2] Jones wrote on rain [ibid]",
        "We met.\n" * 30 + "Posted on 2021-03-04 10:00\nEdited on 2021-03-05 11:00\nThanks",
        "2021-03-04 10:00 - note: rain\n2021-03-04 11:00 - sun\n" * 3,
    ],
)
def test_prose_resembling_structured_format_is_preserved(text):
    assert tokenize_text(text) == tokenize_text(text, as_is=True)


def test_wrapped_chinese_with_trailing_spaces_is_joined():
    text = "我们今天去北京大学参观图书馆，然后回到上海的家里休息。" * 9
    assert tokenize_text(
        " \n".join(text[offset : offset + 20] for offset in range(0, len(text), 20))
    ) == tokenize_text(text)


def test_lookup_applies_turkish_case_rules():
    corpus = Corpus.from_text("Işık ışık Irmak İzmir")
    lookup = WordLookup(corpus.vocabulary.words, corpus.vocabulary, corpus.config)
    actual = [lookup.words[lookup.find_row(word)] for word in ("Işık", "Irmak", "İZMİR")]
    assert actual == ["ışık", "ırmak", "izmir"]
    assert (
        WordLookup(["i\u0307zmir"], config=corpus.config).find_row("İzmir") == 0
    )  # legacy spelling


def test_text_with_bitmap_magic_prefix_is_read():
    assert get_sentences(build_corpus("a.txt", "BMW sells cars")) == ["bmw sells cars"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("walks.txt", "1,5,19,200\n5,1,19\n"),
        ("walks.csv", "1,5,19,200\n5,1,19\n"),
        ("padded.csv", "a,b,c,d\n1,5,19,200\n5,1,19,\n"),
        ("cells.csv", 'user,items\nann,"[1, 5, 19, 200]"\nbob,"[5, 1, 19]"\n'),
        ("a.json", "[[1, 5, 19, 200], [5, 1, 19]]"),
        ("floats.json", "[[1.0, 5.0, 19.0, 200.0], [5.0, 1.0, 19.0]]"),
        ("named.json", '{"ann": [1, 5, 19, 200], "bo": [5, 1, 19]}'),
        (
            "lists.json",
            json.dumps({"all": [{"plays": [{"id": n} for n in walk]} for walk in WALKS]}),
        ),
        ("lists.txt", "[1, 5, 19, 200]\n[5, 1, 19]\n"),
        ("a.jsonl", '{"who": "ann", "seen": [1, 5, 19, 200]}\n{"who": "bo", "seen": [5, 1, 19]}'),
    ],
)
def test_id_sequence_becomes_sentence(name, text):
    assert get_sentences(build_corpus(name, text)) == ["1 5 19 200", "5 1 19"]


def test_ids_with_punctuation_are_single_tokens():
    assert (
        tokenize_text("track:a1,track:b.2,u/7\ntrack:a1 -> u/7 -> u/8")[0]
        == "track:a1 track:b.2 u/7"
    )


REVIEWS = [f"Review {word}, with a comma inside it" for word in "abcdef"]


@pytest.mark.parametrize(
    "malformed_row",
    ['9,"Best" pizza,x', '9,"Best pizza,x', '9,"Best \\" pizza, yes",x', '9,"Best\n"pizza" yes",x'],
)
@pytest.mark.parametrize("index", [0, 3, 6])
def test_unbalanced_quote_affects_only_its_row(malformed_row, index):
    rows = [f'{n},"{text}",2024-01-0{n}' for n, text in enumerate(REVIEWS, 1)]
    corpus = build_corpus(
        "a.csv", "\n".join(["id,body,date", *rows[:index], malformed_row, *rows[index:]])
    )
    actual = get_sentences(corpus)
    assert actual.pop(index).startswith("best pizza")
    assert actual == [text.lower().replace(",", "") for text in REVIEWS]
    is_valid_escape = "\\" in malformed_row
    assert corpus.notes == () if is_valid_escape else f"line {index + 2}," in corpus.notes[0]


@given(st.floats(0.5, 1))
def test_truncated_csv_preserves_complete_rows(fraction):
    csv.writer(file := io.StringIO()).writerows(
        [
            ["id", "body", "n"],
            *([n, text.replace(" it", "\nit"), n] for n, text in enumerate(REVIEWS)),
        ]
    )
    text = file.getvalue()[: int(fraction * len(file.getvalue()))]
    row_count = text.count('it"')
    expected = [review.lower().replace(",", "") for review in REVIEWS[:row_count]]
    assert get_sentences(build_corpus("a.csv", text))[:row_count] == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("font.html", "<font>word<br>" * 3_000),
        ("div.html", "<div>word" * 3_000),
        ("ten.md", "".join(f"{'  ' * n}- word\n" for n in range(12)) + "\nword " * 2_988),
        ("deep.md", "".join(f"{'  ' * n}- word\n" for n in range(80)) + "\nword " * 2_920),
    ],
    ids=lambda value: value[:9],
)
def test_deeply_nested_markup_preserves_all_text(name, text):
    assert build_corpus(name, text).tokens == 3_000


def build_workbook(**sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return workbook


def test_sparse_tables_use_bounded_memory():
    sparse_workbook = build_workbook(data=[["text", "n"], [A, 1], [B, 2]])
    sparse_workbook["data"]["Z1048576"] = "x"
    keys = "\n".join(json.dumps({"text": f"{A} {n}", f"k{n % 900}": 1}) for n in range(5_000))
    workbook = save_to_bytes(sparse_workbook.save)
    tracemalloc.start()
    try:
        assert get_sentences(build_corpus("a.xlsx", workbook)) == [A, B]
        assert build_corpus("a.jsonl", keys).sentence_count == 5_000
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_text_column_is_selected_per_table_and_image_is_skipped():
    sheets = build_workbook(
        one=[["review"], [A], [A]], two=[["n", "comment"], [1, B], [2, B + " again"]]
    )
    files = [
        Upload("a.csv", f"id,body\n1,{A}".encode()),
        Upload("photo.png", b"\x89PNG\r\n\x1a\n" + bytes(50)),
        Upload("b.xlsx", save_to_bytes(sheets.save)),
    ]
    for column in (None, "body"):
        corpus = read_corpus(files, TextConfig(column=column))
        assert [origin.column for origin in corpus.origins] == ["body", None, "review", "comment"]
        assert "photo.png looks like an image" in corpus.notes[0]
    assert 'b.xlsx [one] has no column "body"' in corpus.notes[1]


def test_directory_is_read_in_natural_sort_order(tmp_path):
    for name in ("10.txt", "2.txt", "a/1.txt", ".git/HEAD"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"file {name[0]}")
    assert get_sentences(Corpus.from_files([tmp_path])) == ["file 2", "file 1", "file a"]


@pytest.mark.parametrize("format", ["text", "binary", "projector", "model"])
def test_vector_file_as_corpus_error_suggests_import(format, model, tmp_path):
    if format == "model":
        model.save(tmp_path / "a")
    else:
        model.vectors.export(tmp_path / "a", format)
    with pytest.raises(ExplorerError, match=r"holds word vectors or a model.*Import"):
        Corpus.from_files([tmp_path / "a"])


@pytest.mark.parametrize(
    ("text", "content_type"),
    [("It rained in 1990\nand then it stopped.\nWe left.", "text"), ("the\t90\nof\t41", "a list")],
)
def test_text_file_as_vectors_error_suggests_corpus_page(text, content_type, tmp_path):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(ExplorerError, match=f"holds {content_type}.*Corpus page"):
        Vectors.load(tmp_path / "a.txt")


def test_removed_content_is_reported_and_as_is_preserves_it(run, tmp_path):
    (tmp_path / "a.srt").write_text(FILES_BY_KIND["a.srt"] + "See http://a.example/b")
    _, _, errors = run("vocab", "a.srt")
    assert all(message in errors for message in ("read as subtitles", "addresses (1)", "--as-is"))
    _, words, errors = run("vocab", "a.srt", "--as-is")
    assert ("00\t" in words, "http\t" in words, errors) == (True, True, "")


CELLS = st.lists(
    st.lists(st.sampled_from(["rain", "red,", "I,", '"so"', "won;", "a|b"]), min_size=3).map(
        " ".join
    ),
    min_size=1,
    max_size=3,
).map("\n".join)


@given(st.lists(CELLS, min_size=1, max_size=6), st.sampled_from(",;\t"), st.integers(0, 2))
@example(["Roses are red\nviolets, I think, are blue", "Grass is green"], ",", 2)
def test_well_formed_table_is_never_repaired(cells, separator, extra_column_count):
    rows = [["id", "by", "text"], *([n, "ann", cell] for n, cell in enumerate(cells))]
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(row[2 - extra_column_count :] for row in rows)
    corpus = build_corpus("a.csv", file.getvalue())
    assert get_sentences(corpus) == [tokenize_text(cell, lines="join")[0] for cell in cells]
    assert corpus.notes == ()


def test_malformed_row_does_not_trigger_repair_of_valid_row():
    text = 'id,by,text\n1,a,"It is red\nor, I think, blue"\n2,b,"So" green\n3,c,Snow is white'
    assert get_sentences(build_corpus("a.csv", text))[0] == "it is red or i think blue"
