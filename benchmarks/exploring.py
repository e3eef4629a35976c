"""Time queries against gensim's, and the map in a real browser, on 100,000 x 100 vectors.

The first rows are trained on the benchmark corpus, so that the map and the analogies have real
structure. The remaining rows are random vectors.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import gensim_peer
import numpy as np
from corpora import load_english_text
from measuring import measure_call, run_with_gensim
from playwright.sync_api import Page, sync_playwright

from w2v_core import Corpus, Vectors, train
from w2v_core.analysis.evaluation.scores import evaluate_vectors
from w2v_core.embeddings.formats.evaluation_sets import load_named_set
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.workspace.runs.drafts import add_run
from w2v_core.workspace.runs.workspace import Workspace

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.browser import chromium, driving

VOCABULARY_SIZE, QUERY_COUNT, CLICK_COUNT = 100_000, 500, 15

# Measures the seconds from mouseup to the frame after the one that highlights `word`.
_CLICK_TIMER_SCRIPT = """word => {
  window.answered = new Promise(done => addEventListener("mouseup", ({timeStamp}) => {
    const look = () => document.querySelector(".word-map .lit .name")?.textContent
        === word && document.body.textContent.includes("Nearest neighbours of " + word)
      ? requestAnimationFrame(() => done((performance.now() - timeStamp) / 1000))
      : requestAnimationFrame(look);
    look();
  }, {once: true, capture: true}));
}"""


def build_large_vectors() -> Vectors:
    trained = train(Corpus.from_text(load_english_text("large"), lines="split")).vectors
    random_vectors = np.random.default_rng(0).normal(size=(VOCABULARY_SIZE - len(trained), 100))
    words = [*trained.words, *(f"filler{row}" for row in range(len(random_vectors)))]
    return Vectors(words, np.vstack([trained.matrix, random_vectors]))


def measure_query_latency(vectors: Vectors) -> None:
    *gensim_runs, gensim_analogies = run_with_gensim(
        gensim_peer.measure_queries, vectors.words, vectors.matrix, QUERY_COUNT
    )
    our_runs = [measure_call(vectors.most_similar, word) for word in vectors.words[:QUERY_COUNT]]
    match_count = sum(
        dict(our_result.result).keys() == dict(gensim_result.result).keys()
        for our_result, gensim_result in zip(our_runs, gensim_runs, strict=True)
    )
    our_result, gensim_result = (
        statistics.median(run.seconds for run in runs) * 1000 for runs in (our_runs, gensim_runs)
    )
    print(
        f"neighbours: {our_result:.2f} ms, gensim {gensim_result:.2f} ms; the same ten for "
        f"{match_count} of {QUERY_COUNT}"
    )

    # The first call also reads the questions and loads the kernel.
    (first_call_seconds, _, _), (our_result, _, evaluation) = (
        measure_call(lambda: evaluate_vectors(vectors, load_named_set("google")).total)
        for _ in "12"
    )
    gensim_result, _, gensim_accuracy = gensim_analogies
    print(
        f"Google analogies, {evaluation.covered:,} covered: {our_result:.2f} s and "
        f"{evaluation.score:.2%}, "
        f"gensim {gensim_result:.1f} s and {gensim_accuracy:.2%}; "
        f"{gensim_result / our_result:.1f}x; the first call {first_call_seconds:.2f} s"
    )


def measure_click_latency(page: Page, click_index: int) -> float:
    label = driving.evaluate_map_viewer(
        page, f"labels[{1 + click_index % 3}]"
    )  # 0 is the selected word
    page.evaluate(_CLICK_TIMER_SCRIPT, label["lines"][0])
    page.mouse.click(*driving.to_window_coordinates(page, label["x"], label["y"]))
    seconds: float = page.evaluate("window.answered")
    page.wait_for_timeout(1_000)
    return seconds


def measure_map_page(vectors: Vectors) -> None:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        vectors.export(path := Path(directory, "vectors.bin"), "binary")
        add_run(Workspace(Path(directory)), "Vectors", path.name, read_vectors(path, None))
        with driving.serve_app(directory) as url:
            page = chromium.launch_browser(playwright).new_page(
                viewport={"width": 1280, "height": 720}
            )
            for size in (5_000, 50_000):
                start = time.perf_counter()
                page.goto(f"{url}/map?word=war&size={size}")
                page.get_by_text("stay its nearest").wait_for(timeout=400_000)
                load_seconds = time.perf_counter() - start
                page.wait_for_timeout(2_000)
                latencies = [
                    measure_click_latency(page, click_index) for click_index in range(CLICK_COUNT)
                ]
                word_count = driving.evaluate_map_viewer(page, "scene.words.length")
                print(
                    f"{word_count:,} words: shown in {load_seconds:.0f} s; a click "
                    f"{statistics.median(latencies):.2f} s ({min(latencies):.2f}"
                    f"-{max(latencies):.2f})"
                )


if __name__ == "__main__":
    vectors = build_large_vectors()
    measure_query_latency(vectors)
    measure_map_page(vectors)
