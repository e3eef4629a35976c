"""Validate stability levels on unseen text, and sentence attribution by ablation.

Prints Markdown tables. Pass the books as UTF-8 files, or "genesis" for the King James Genesis to
Deuteronomy.
"""

import sys
import time
from collections import Counter

import numpy as np
from aims import print_heading, print_row
from corpora import load_book_paragraphs

from w2v_core import Corpus, Model, train
from w2v_core.analysis.evidence.attribution import SentenceAttribution
from w2v_core.analysis.retraining import run_ablation, train_split_halves
from w2v_core.analysis.stability import STABILITY_LEVELS, find_neighbours

_QUERY_WORD_COUNT, _PAIR_COUNT = 500, 20
_PARAGRAPHS_PER_BLOCK = 5


def split_paragraphs(paragraphs: list[str]) -> dict[str, list[list[str]]]:
    middle, block_count = len(paragraphs) // 2, len(paragraphs) // _PARAGRAPHS_PER_BLOCK + 1
    half_indices = (
        np.random.default_rng(0).permutation(block_count).repeat(_PARAGRAPHS_PER_BLOCK) % 2
    )
    return {
        "at random": [
            [p for p, s in zip(paragraphs, half_indices, strict=False) if s == n] for n in (0, 1)
        ],
        "in the middle": [paragraphs[:middle], paragraphs[middle:]],
    }


def measure_stability_row(parts: list[list[str]]) -> list[str]:
    """Return each stability level's frequency, and its replication rate in the other half.

    A word that is out of the other half's vocabulary counts as a miss.
    """
    corpora = [Corpus.from_text("\n\n".join(part)) for part in parts]
    models = [train(corpus) for corpus in corpora]
    level_counts, replicated_counts = np.zeros((2, len(STABILITY_LEVELS)))
    for corpus, model, other_model in zip(corpora, models, models[::-1], strict=True):
        vectors, other_vectors = model.vectors, other_model.vectors
        neighbours = find_neighbours(
            vectors, np.arange(_QUERY_WORD_COUNT), train_split_halves(corpus, model)
        )
        for word, rows, levels in zip(
            vectors.words, neighbours.rows, neighbours.stability_levels, strict=False
        ):
            other_neighbours = (
                dict(other_vectors.find_neighbours(other_vectors.lookup.require_row(word)))
                if word in other_vectors
                else {}
            )
            np.add.at(level_counts, levels, 1)
            np.add.at(
                replicated_counts, levels, [vectors.words[row] in other_neighbours for row in rows]
            )
    cells = [
        f"{n / level_counts.sum():.1%}, {m / n:.0%}"
        for n, m in zip(level_counts, replicated_counts, strict=True)
    ]
    return [*cells[::-1], f"{replicated_counts.sum() / level_counts.sum():.0%}"]


def measure_attribution_row(corpus: Corpus, model: Model) -> list[object]:
    """Run the ablation on random word pairs, and return the table cells that summarise it.

    A pair is a word with 25 to 120 occurrences and its nearest neighbour with at least 20.
    """
    counts, results, seconds = corpus.vocabulary.counts, [], []
    words = np.flatnonzero((counts >= 25) & (counts <= 120))
    for first in np.random.default_rng(0).choice(words, _PAIR_COUNT, replace=False).tolist():
        neighbour_rows = (
            model.vectors.lookup.require_row(word)
            for word, _ in model.vectors.find_neighbours(first, 200)
        )
        second, start_time = (
            next(row for row in neighbour_rows if counts[row] >= 20),
            time.perf_counter(),
        )
        attribution = SentenceAttribution(corpus, model.config, first, second)
        attribution.find_parallel_quotations(4)
        results.append(run_ablation(attribution, model, first, second))
        seconds.append(time.perf_counter() - start_time)
    _, attributed_ranks, control_ranks = np.array(results).T
    verdicts = Counter(result.verdict for result in results)
    return [
        f"{(attributed_ranks > control_ranks).sum()}, "
        f"{(attributed_ranks == control_ranks).sum()}, {(attributed_ranks < control_ranks).sum()}",
        *(f"{rank:g}" for rank in np.median(results, 0)),
        ", ".join(str(verdicts[name]) for name in ("localized", "diffuse", "unstable")),
        f"{np.median(seconds):.1f} ({max(seconds):.1f})",
    ]


def main() -> None:
    books = {
        name: load_book_paragraphs(None if name == "genesis" else name, "Gen1:1-Deu34:12")
        for name in sys.argv[1:]
    }
    print_heading("Book", "Split", *STABILITY_LEVELS[::-1], "All come back")
    for name, paragraphs in books.items():
        for split_name, parts in split_paragraphs(paragraphs).items():
            print_row(name, split_name, *measure_stability_row(parts))
    rank_headings = "As trained", "Without the chosen", "Without others"
    print_heading(
        "Book", "Wins, ties, losses", *rank_headings, "Pinned, spread, frail", "Seconds (most)"
    )
    for name, paragraphs in books.items():
        corpus = Corpus.from_text("\n\n".join(paragraphs))
        print_row(name, *measure_attribution_row(corpus, train(corpus)))


if __name__ == "__main__":
    main()
