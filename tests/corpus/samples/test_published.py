"""Parsing of the sample novels' published file formats."""

import hashlib
import json
from dataclasses import replace

import pytest

from w2v_core.analysis.evidence.quotations import describe_source
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.samples.catalogue import SAMPLES
from w2v_core.corpus.samples.fetching import get_download_path

CHAPTERS = ["第一回 初见\n\n\t他们来了。\n", "第二回 再见\n\n\t他们走了。\n"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("sample:sanguo", json.dumps(CHAPTERS).encode()),
        ("sample:xiyouji", "".join(f"《》目录 {chapter}" for chapter in CHAPTERS).encode()),
    ],
)
def test_novel_quotations_cite_chapter(name, data, monkeypatch):
    checksum = f"sha256:{hashlib.sha256(data).hexdigest()}"
    download = SAMPLES[name].download._replace(size=len(data), checksum=checksum)
    monkeypatch.setitem(SAMPLES, name, replace(SAMPLES[name], download=download))
    get_download_path(download).parent.mkdir(parents=True)
    get_download_path(download).write_bytes(data)
    corpus = read_corpus([name], TextConfig(), keep_documents=True)
    assert corpus.documents.labels["chapter"].values == ["", "1", "2"]
    assert corpus.documents.get_sentence_text(3) == "他们走了。"
    assert describe_source(corpus, 3).removeprefix("西游记, ") == "第二回 再见"
