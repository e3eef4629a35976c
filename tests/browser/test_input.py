import re

import numpy as np

from tests.browser.checks import expect
from tests.browser.driving import (
    enter_text,
    get_map_labels,
    go_to_page,
    import_file,
    open_url,
    select_view,
    upload_corpus,
    wait_for_rerun,
)
from tests.browser.proxy import serve_proxy
from w2v_core import Model

MARKUP = ["<img/src=x>", "**bold**", "</s>", ":red[x]", "$a$", ":smile:", "www.example.org", "a->b"]


def test_imported_vectors_with_markup_words_render_as_text(page, address):
    open_url(page, f"{address}/map?method=pca")
    rows = np.random.default_rng(0).normal(size=(len(MARKUP), 3))
    text = "".join(f"{word} {a} {b} {c}\n" for word, (a, b, c) in zip(MARKUP, rows, strict=True))
    import_file(page, "image.png", b"\x89PNG\r\n\x1a\n" + bytes(99))
    expect(page.get_by_role("dialog")).to_contain_text("is not a vector file")
    page.keyboard.press("Escape")
    import_file(page, "odd.vec", f"99 3\n{text}".encode())
    expect(page.get_by_text("promises 99 x 3")).to_be_visible()

    select_view(page, "PCA")
    for word in MARKUP:
        enter_text(page, "word", word)
        heading = page.get_by_text("Nearest neighbours of").inner_text()
        assert heading.replace("\u2060", "") == f"Nearest neighbours of {word}"
    assert sorted(page.locator(".word").all_inner_texts()) == sorted(MARKUP[:-1])
    assert sorted(get_map_labels(page, "lit").all_text_contents()) == sorted(MARKUP)
    go_to_page(page, "Huffman tree")
    expect(page.get_by_text("imported vectors have none")).to_be_visible()


def test_model_round_trips_through_import_and_export(page, address, model, tmp_path):
    open_url(page, f"{address}/?text=sample:world")
    model.save(tmp_path / "in.w2v")
    import_file(page, "in.w2v", (tmp_path / "in.w2v").read_bytes())
    expect(page.locator(".training-view .status")).to_contain_text(
        re.compile(r"Finished · .* · in\.w2v")
    )
    expect(page.get_by_test_id("stSidebar")).to_contain_text("CBOW")
    wait_for_rerun(page)

    page.get_by_role("button", name="Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Word2Vec Explorer file").click()
    assert Model.load(download.value.path()).history == model.history


def test_proxied_localhost_client_is_visitor(page, browser, address):
    open_url(page, f"{address}/corpus?text=sample:world")
    upload_corpus(page, "diary.txt", b"my very own words")
    expect(page.locator(".tokens")).to_contain_text("my very own")
    with (
        serve_proxy(address, "", keeps_cookies=True) as proxy_address,
        browser.new_page() as visitor_page,
    ):
        visitor_page.goto(f"{proxy_address}/corpus")
        expect(visitor_page.locator(".tokens")).to_contain_text("fellow-citizens")
        assert "w2v_visitor" in [cookie["name"] for cookie in visitor_page.context.cookies()]
    page.reload()
    expect(page.locator(".tokens")).to_contain_text("my very own")
