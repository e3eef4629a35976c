"""Words that look like markup are displayed as text."""

import numpy as np

from tests.browser.checks import expect
from tests.browser.driving import (
    enter_text,
    get_map_labels,
    get_ranked_words,
    go_to_page,
    open_map,
    open_url,
    select_view,
)
from w2v_core import Vectors
from w2v_core.common.config.text import TextConfig
from w2v_core.corpus.corpus import read_corpus
from w2v_core.corpus.readers.sources import InlineText
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.workspace.runs.drafts import add_run

MARKUP = [
    "<b>bold</b>", "<img/src=x/onerror=alert(1)>", "**stars**", "[a](http://b)", ":red[c]",
    "$x^2$", "`code`", "&lt", ":smile:", "=1+1", "%{x}", "_under_",
]  # fmt: skip


def test_markup_in_imported_words_is_escaped(page, address, workspace, tmp_path):
    Vectors(MARKUP, np.random.default_rng(0).normal(size=(12, 4))).export(tmp_path / "v.txt")
    run = add_run(workspace, MARKUP[2], MARKUP[1], read_vectors(tmp_path / "v.txt", None)).number
    open_map(page, address, run=run)
    for word in MARKUP:
        enter_text(page, "word", word)
        expect(get_map_labels(page, "lit").first).to_have_text(word)
        page.wait_for_function(
            "word => document.body.innerText.replaceAll('\\u2060', '').includes(word)",
            arg=f"Nearest neighbours of {word}",
        )
        assert set(get_ranked_words(page, "neighbours").all_inner_texts()) < set(MARKUP)
    go_to_page(page, "Queries")
    added = [MARKUP[0], "%{x}", "&lt"]
    enter_text(page, "query", " + ".join(f'"{word}"' for word in added))
    expect(page.locator("[data-chart=strips] .ytick")).to_contain_text(added)
    assert page.locator("img[src=x], a[href='http://b'], .katex").count() == 0
    select_view(page, "Odd one out")
    enter_text(page, "group", ", ".join(MARKUP))
    expect(page.locator("[data-chart=heat] .ytick")).to_have_text(MARKUP)


def test_markup_in_corpus_is_escaped_on_all_pages(page, address, add_run):
    corpus = read_corpus([InlineText(MARKUP[1], "\n".join(MARKUP * 30))], TextConfig())
    open_url(page, f"{address}/tree?run={add_run(corpus, epochs=2)}")
    for title in ("Map", "Huffman tree", "Queries", "Compare", "How it works", "word2vec and BERT"):
        go_to_page(page, title)
        expect(page.get_by_test_id("stSidebar")).to_contain_text(MARKUP[1])
        assert (
            page.locator("img[src=x], a[href='http://b'], [data-testid=stException]").count() == 0
        )
