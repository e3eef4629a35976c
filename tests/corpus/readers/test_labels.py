"""Class labels and speaker names become document labels, not tokens."""

import json

import docx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.helpers import build_corpus, get_sentences, save_to_bytes, tokenize_text
from w2v_core import ExplorerError
from w2v_core.corpus import read_lines
from w2v_core.corpus.readers.sources import Upload

UTTERANCES = ["the mill is shut", "we saw the café", "rain fell all day", "it is time to go"]
SPEAKERS = ["Ida Marsh", "Jan de Wit"] * 2
CLASSES = ["ham", "spam"] * 2


def get_sentences_and_labels(corpus, label):
    documents = corpus.documents
    values = map(
        documents.labels[label].get_value, map(documents.find_document, range(len(UTTERANCES)))
    )
    return get_sentences(corpus), list(values)


def format_records(template, names, separator="\n"):
    pairs = enumerate(zip(names, UTTERANCES, strict=True))
    return separator.join(
        template.format(n=n, who=name, said=utterance) for n, (name, utterance) in pairs
    )


def build_docx(text):
    document = docx.Document()
    for paragraph in text.split("\n\n"):
        document.add_paragraph(paragraph)
    return save_to_bytes(document.save)


CUE = "00:00:0{n}.000 --> 00:00:0{n}.900\n"
TRANSCRIPTS = {
    "zoom.vtt": "WEBVTT\n\n" + format_records("{n}\n" + CUE + "{who}: {said}", SPEAKERS, "\n\n"),
    "teams.vtt": "WEBVTT\n\n" + format_records(CUE + "<v.loud {who}>{said}.</v>", SPEAKERS, "\n\n"),
    "whisper.srt": format_records("{n}\n" + CUE + "[{who}]: {said}", SPEAKERS, "\n\n"),
    "named.ass": "[Script Info]\nScriptType: v4.00+\n[Events]\n"
    + format_records("Dialogue: 0,0:00:0{n}.00,0:00:0{n}.50,Default,{who},0,0,0,,{said}", SPEAKERS),
    "plain.txt": format_records("{who}: {said}.", SPEAKERS),
    "roles.txt": format_records("{who} (she/her): {said}.", SPEAKERS, "\r\n\r\n"),
    "timed.txt": format_records("[00:0{n}:10] {who}: {said}.", SPEAKERS),
    "otter.txt": format_records("{who}  0:0{n}\n{said}.", SPEAKERS, "\n\n"),
    "captions.txt": format_records("[{who}] 10:00:0{n}\n{said}.", SPEAKERS, "\n\n"),
    "interview.docx": build_docx(format_records("{who}:\t{said}.", SPEAKERS, "\n\n")),
    "teams.docx": build_docx(format_records("{who}   0:0{n}\n{said}.", SPEAKERS, "\n\n")),
    "page.html": format_records("<p><b>{who}:</b> {said}.</p>", SPEAKERS),
}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_speaker_becomes_document_label(name):
    corpus = build_corpus(name, TRANSCRIPTS[name])
    assert get_sentences_and_labels(corpus, "speaker") == (UTTERANCES, SPEAKERS)
    assert "speakers" in corpus.notes[0]


@pytest.mark.parametrize(
    "names", [["主持人", "王芳"], ["问", "答"], ["Speaker 1", "Speaker 2"], ["MR. O'DEA", "Q"]]
)
def test_speaker_detection_accepts_varied_name_forms(names):
    text = format_records("{who}：{said}", names * 2)
    assert get_sentences_and_labels(build_corpus("a.txt", text), "speaker") == (
        UTTERANCES,
        names * 2,
    )


@pytest.mark.parametrize("name", ["plain.txt", "timed.txt", "teams.vtt"])
def test_speaker_detection_handles_non_breaking_spaces(name):
    text = TRANSCRIPTS[name].replace(" ", "\xa0").replace("\xa0-->\xa0", " --> ")
    assert get_sentences(build_corpus(name, text)) == UTTERANCES


def test_utterance_continues_across_cues():
    cues = ["Ida: The mill", "Ida: is shut.", "Jan: We saw it.", "Rain fell.", "Ida: Go."]
    vtt = "WEBVTT\n\n" + "\n\n".join(CUE.format(n=n) + cue for n, cue in enumerate(cues))
    corpus = build_corpus("a.vtt", vtt)
    assert get_sentences(corpus) == ["the mill is shut", "we saw it", "rain fell", "go"]
    assert get_sentences_and_labels(corpus, "speaker")[1] == ["Ida", "Jan", "Jan", "Ida"]


def test_transcript_allows_three_speakers_and_colons_in_speech():
    text = (
        format_records("{who}: {said}.", ["Ida", "Jan", "Bo", "Ida"]) + "\nnamely: now.\nJan: so."
    )
    corpus = build_corpus("a.txt", text)
    assert get_sentences_and_labels(corpus, "speaker") == (
        [*UTTERANCES, "namely now", "so"],
        ["Ida", "Jan", "Bo", "Ida"],
    )


def test_wrapped_utterance_is_one_sentence():
    utterance = "{}: we went down to the mill by the long road and\nfound it shut\n\n"
    actual = tokenize_text("".join(map(utterance.format, SPEAKERS * 2)))
    assert actual == ["we went down to the mill by the long road and found it shut"] * 8


@pytest.mark.parametrize(
    "text",
    [
        "Title: The mill\nAuthor: Ida Marsh\nDate: last May\nPlace: by the weir\nIt was shut.",
        "Note: it is shut.\nTip: go early.\n" * 2 + "We walked on.\n" * 30,
        'Ida: "It is shut."\nJan: "Go on."\n' * 3,
        "From: Ida\nTo: Jan\nSubject: the mill\n\nIt is shut.\n\n" * 3,
        "She said: it is shut.\nHe said: go on.\n" * 3,
        "先生曰：学不可以已。\n弟子问：何以为学？\n" * 3,
        "John 3:16 is read first.\nLuke 2:10 is read next.\n" * 3,
        "\tThe mill was shut all day.\n\tWe went home by the weir.\n" * 2,
        "weir\ta low dam in a river\nleat\ta channel to a mill\nrace\ta fast run of water",
        "the mill is shut\tle moulin est fermé\nwe go home now\tnous rentrons chez nous",
        "Each line begins with __label__x in that format.\nWe tried it.\nIt worked.",
        'sizes = {"small": 1}\nprint(sizes)\n',
    ],
)
def test_text_resembling_labels_is_preserved(text):
    assert tokenize_text(text) == tokenize_text(text, as_is=True)


def test_as_is_preserves_speakers_and_labels():
    assert tokenize_text(TRANSCRIPTS["plain.txt"], as_is=True)[0] == "ida marsh the mill is shut"
    assert (
        tokenize_text(format_records("{who}\t{said}", CLASSES), as_is=True)[0]
        == "ham the mill is shut"
    )


@pytest.mark.parametrize("layout", ["{who}: {said}", "{who}\t{said}"])
def test_read_lines_preserves_label_prefixes(layout):
    text = format_records(layout, SPEAKERS)
    assert read_lines(Upload("a.txt", text.encode())) == text.split("\n")


def build_parquet(table):
    return save_to_bytes(lambda file: pq.write_table(table, file))


ROWS = pd.DataFrame({"label": CLASSES, "text": UTTERANCES}, index=[7, 3, 9, 1])
TWEETS = json.dumps(
    [{"label": c, "text": s} for c, s in zip(CLASSES, UTTERANCES, strict=True)], indent=1
)
DATA_SETS = {
    "first.txt": format_records("__label__{who} {said}", CLASSES),
    "last.train": format_records("{said}\t__label__{who}", CLASSES),
    "comma.txt": format_records("__label__{who} , {said}", CLASSES),
    "fasttext.csv": format_records("__label__{who} {said}", CLASSES),
    "headed.txt": "label\ttext\n" + format_records("{who}\t{said}", CLASSES),
    "titled.txt": 'Our mail\n\n"label"\t"text"\n' + format_records('"{who}"\t"{said}"', CLASSES),
    "tweets.js": f"window.YTD.tweets.part0 = {TWEETS}",
    "data.txt": f"export const rows =\n{TWEETS};\n",
    "jsonp.js": f"show({TWEETS});",
    "rows.xml": "<all>"
    + format_records('<row id="{n}" label="{who}" Body="{said}"/>', CLASSES)
    + "</all>",
    "pandas.parquet": save_to_bytes(ROWS.to_parquet),
    "part-0": build_parquet(
        pa.table(
            {
                "picture": [{"bytes": b"\x89PNG\xff"}] * 4,
                "embedding": [[0.5] * 9] * 4,
                "score": [1.0, None, float("nan"), 2.5],
                "when": pa.array([0, 1, None, 3], pa.timestamp("ns")),
                "label": pa.array(CLASSES).dictionary_encode(),
                "post": [{"said": text.encode()} for text in UTTERANCES],
            }
        )
    ),
}


@pytest.mark.parametrize("name", DATA_SETS)
def test_class_becomes_document_label(name):
    assert get_sentences_and_labels(build_corpus(name, DATA_SETS[name]), "label") == (
        UTTERANCES,
        CLASSES,
    )


def test_multiple_fasttext_labels_merge_regardless_of_order():
    text = format_records(
        "{who} {said}", ["__label__b __label__a", "__label__a __label__b", *["__label__c"] * 2]
    )
    assert get_sentences_and_labels(build_corpus("a.txt", text), "label") == (
        UTTERANCES,
        ["a, b", "a, b", "c", "c"],
    )


@pytest.mark.parametrize(("layout", "label"), [('{who}\t"{said}', "1"), ("{said}\t{who}", "2")])
def test_label_is_detected_before_or_after_tab(layout, label):
    assert get_sentences_and_labels(
        build_corpus("SMS", format_records(layout, CLASSES)), label
    ) == (UTTERANCES, CLASSES)


def test_lines_with_irregular_tab_count_are_preserved():
    text = (format_records("{who}\t{said}", CLASSES) + "\n") * 6 + "and so on\nham\tone\ttwo"
    assert tokenize_text(text)[-2:] == ["and so on", "one two"]


def test_parquet_columns_exclude_index_and_embeddings():
    corpus = build_corpus("a.parquet", DATA_SETS["pandas.parquet"], column="label")
    assert (get_sentences(corpus), corpus.origins[0].columns) == (CLASSES, ("label", "text"))
    corpus = build_corpus("a", DATA_SETS["part-0"])
    assert set(corpus.origins[0].columns) == {"score", "when", "label", "post.said"}
    assert get_sentences_and_labels(corpus, "score")[1] == ["1", "", "", "2.5"]


def test_parquet_list_becomes_sentence():
    data = build_parquet(pa.table({"seen": [[1, 5, 19, 200], [5, 1, 19]]}))
    assert get_sentences(build_corpus("a.parquet", data)) == ["1 5 19 200", "5 1 19"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("cut.parquet", DATA_SETS["pandas.parquet"][:-20], "cannot be read"),
        ("empty.parquet", save_to_bytes(ROWS[:0].to_parquet), "no words"),
        (
            "blank.parquet",
            build_parquet(pa.table({"text": pa.nulls(30_000_000)})),
            "more than the limit",
        ),
        ("cut.txt", DATA_SETS["data.txt"][:-20], "not valid JSON"),
        ("cut.js", DATA_SETS["tweets.js"][:-20], "not valid JSON"),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_unreadable_data_set_error_states_cause(name, data, message):
    with pytest.raises(ExplorerError, match=message):
        build_corpus(name, data)
