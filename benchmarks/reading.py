"""Time reading text and binary vectors against gensim, and print a Markdown table.

The texts are the untokenised benchmark corpus, truncated or repeated to each size. So beyond about
38 MB the vocabulary stops growing, whereas a real text's would grow slowly.
"""

import argparse
import random
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import gensim_peer
import numpy as np
from corpora import load_english_text
from measuring import Measurement, measure_call, run_in_subprocess, run_with_gensim

from w2v_core import Corpus, Vectors

BENCHMARKS_DIRECTORY = Path(__file__).parent


def measure_text_reading(path: Path) -> Measurement:
    return measure_call(lambda: Corpus.from_files([path]).tokens)


def measure_reading_cpu_time(text: str) -> None:
    """Print the least CPU time of five readings of `text`, for comparing two revisions."""
    seconds = []
    for _ in range(5):
        start = time.process_time()
        token_count = Corpus.from_text(text).tokens
        seconds.append(time.process_time() - start)
    print(f"{token_count:,} tokens in {min(seconds):.3f} CPU seconds")


def measure_vector_loading(path: Path) -> Measurement:
    return measure_call(lambda: len(Vectors.load(path)))


def compare_word_list_reading(book: Path) -> None:
    """Time reading `book` with and without a word list of 50,000 entries.

    The entries are substrings of `book`, so that every one of them matches.
    """
    hanzi_sequences = re.findall("[\u4e00-\u9fff]{4,}", book.read_text(encoding="utf-8"))
    rng, words = random.Random(0), set()
    while len(words) < 50_000:
        words.add(rng.choice(hanzi_sequences)[rng.randint(0, 2) :][: rng.randint(2, 4)])
    for entries in ([], sorted(words)):
        seconds = statistics.median(
            run_in_subprocess(measure_word_list_reading, book, entries)[0] for _ in range(3)
        )
        print(f"{book.name} with {len(entries):,} entries: {seconds:.2f} s", flush=True)


def measure_word_list_reading(book: Path, words: list[str]) -> Measurement:
    return measure_call(lambda: Corpus.from_files([book], words=words).tokens)


type MeasureReadFunction = Callable[[Path], Measurement]


def compare_readers(
    label: str,
    path: Path,
    round_count: int,
    our_reader: MeasureReadFunction,
    gensim_reader: MeasureReadFunction,
) -> None:
    runs = [
        (run_in_subprocess(our_reader, path), run_with_gensim(gensim_reader, path))
        for _ in range(round_count)
    ]
    our_medians, gensim_medians = (
        [statistics.median(values) for values in zip(*reader, strict=True)]
        for reader in zip(*runs, strict=True)
    )
    print(
        f"| {label} | {our_medians[0]:.2f} | {gensim_medians[0]:.2f} | "
        f"{our_medians[0] / gensim_medians[0]:.2f} "
        f"| {our_medians[1]:.0f} | {our_medians[2]:,.0f} | {gensim_medians[2]:,.0f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[10, 100, 1000])
    parser.add_argument("--chinese", type=Path, help="a UTF-8 book, to read with a long word list")
    parser.add_argument("--cpu-time", type=Path, help="only time the reading of this UTF-8 text")
    options = parser.parse_args()
    if options.cpu_time:
        return measure_reading_cpu_time(options.cpu_time.read_text(encoding="utf-8"))
    sizes = options.megabytes
    if options.chinese:
        compare_word_list_reading(options.chinese)
    text_bytes = load_english_text("large").encode() + b"\n"

    print("| File | Seconds | gensim's | Ratio | Peak MB | Words | gensim's |\n" + "|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "file.txt"
        for megabytes in sizes:
            with path.open("wb") as file:
                while (remaining_bytes := megabytes * 10**6 - file.tell()) > 0:
                    file.write(
                        text_bytes[:remaining_bytes].decode(errors="ignore").encode() or b" "
                    )
            compare_readers(
                f"{megabytes:,} MB of text",
                path,
                3 if megabytes < 1000 else 1,
                measure_text_reading,
                gensim_peer.scan_text,
            )
        for word_count, dim in ((400_000, 100), (200_000, 300)):
            matrix = np.random.default_rng(0).standard_normal((word_count, dim), np.float32)
            Vectors([f"word{row}" for row in range(word_count)], matrix).export(path, "binary")
            compare_readers(
                f"{word_count:,} x {dim} binary",
                path,
                3,
                measure_vector_loading,
                gensim_peer.load_vectors,
            )


if __name__ == "__main__":
    main()
