"""Measure the run time, false positive rate and sensitivity of the test for group differences."""

import argparse
import statistics
import time
from dataclasses import replace
from itertools import pairwise

import numpy as np

from w2v_core import Corpus, Vectors, train
from w2v_core.analysis.evidence.differences import DifferenceTest
from w2v_core.analysis.evidence.groups import Grouper, Grouping
from w2v_core.analysis.evidence.units import EACH_DOCUMENT
from w2v_core.common.config import TextConfig
from w2v_core.corpus.corpus import read_corpus

DocumentSentences = list[np.ndarray]  # each sentence's token ids
SWAPPED_WORD_IDS = (100, 150, 200, 250, 300, 350)  # frequency ranks, in pairs


def split_documents(corpus: Corpus) -> list[DocumentSentences]:
    sentences = np.split(corpus.ids, corpus.bounds[1:-1])
    return [sentences[first:last] for first, last in pairwise(corpus.documents.bounds)]


def compute_differences(
    corpus: Corpus, vectors: Vectors, *groups: list[DocumentSentences]
) -> DifferenceTest:
    documents = [document for group in groups for document in group]
    sentences = [sentence for document in documents for sentence in document]
    bounds, document_bounds = (np.cumsum([0, *map(len, parts)]) for parts in (sentences, documents))
    grouped_documents = replace(corpus.documents, bounds=document_bounds, labels={})
    grouped_corpus = replace(
        corpus, ids=np.concatenate(sentences), bounds=bounds, documents=grouped_documents
    )
    group_indices = np.arange(len(groups))
    grouping = Grouping(
        "group", tuple(map(str, group_indices)), group_indices.repeat(list(map(len, groups)))
    )
    return DifferenceTest(grouped_corpus, vectors, grouping, EACH_DOCUMENT)


def sample_excerpt(document: DocumentSentences, rng: np.random.Generator) -> DocumentSentences:
    """Return a random one of the twelve equal parts of `document`.

    A window at a random offset would rarely include a chapter's last words.
    """
    parts = np.array_split(np.arange(len(document)), min(12, len(document)))
    return [document[n] for n in parts[rng.integers(len(parts))]]


def measure_false_positives(corpus: Corpus, vectors: Vectors, draw_count: int) -> None:
    documents = split_documents(corpus)
    cases = {
        "Random halves": lambda shuffled, _: (shuffled[::2], shuffled[1::2]),
        "Four random groups": lambda shuffled, _: [shuffled[n::4] for n in range(4)],
        "12 whole documents against excerpts of the rest": lambda shuffled, rng: (
            shuffled[:12],
            [sample_excerpt(document, rng) for document in shuffled[12:]],
        ),
    }
    for name, split in cases.items():
        significant_counts, times = [], []
        for seed in range(100, 100 + draw_count):
            rng, start = np.random.default_rng(seed), time.process_time()
            permuted = [documents[n] for n in rng.permutation(len(documents))]
            significant_counts.append(
                len(compute_differences(corpus, vectors, *split(permuted, rng)).significant)
            )
            times.append(time.process_time() - start)
        false_positive_counts = [count for count in significant_counts if count]
        median = statistics.median(times)
        print(
            f"| {name} | {len(false_positive_counts)} of {draw_count} draws "
            f"{false_positive_counts} | {median:.1f} |",
            flush=True,
        )


def measure_swap_detection(corpus: Corpus, vectors: Vectors) -> None:
    documents, swap = split_documents(corpus), np.arange(len(corpus.vocabulary.all_words))
    swap[list(SWAPPED_WORD_IDS)] = np.reshape(SWAPPED_WORD_IDS, (-1, 2))[:, ::-1].ravel()
    swapped = [[swap[sentence] for sentence in document] for document in documents[1::2]]
    significant_words = [
        d.word for d in compute_differences(corpus, vectors, documents[::2], swapped).significant
    ]
    detected_count = len(
        {corpus.vocabulary.words[n] for n in SWAPPED_WORD_IDS} & {*significant_words[:6]}
    )
    print(
        f"| Three pairs swapped in one half | {len(significant_words)}; {detected_count} "
        "of the first 6 are those | |"
    )


def measure_sensitivity(corpus: Corpus, vectors: Vectors) -> None:
    """Swap 30 word pairs in a fraction of one half's sentences, and count the detections."""
    rng, documents = np.random.default_rng(0), split_documents(corpus)
    documents = [documents[index] for index in rng.permutation(len(documents))]
    baseline = compute_differences(corpus, vectors, documents[::2], documents[1::2]).tested
    ids = np.array(sorted(map(corpus.vocabulary.get_id, baseline)))
    detections = []
    for fraction in (1, 0.6, 0.4):
        pairs = ids[2 * rng.choice(len(ids) // 2, 30, replace=False)[:, None] + [0, 1]]
        swap = np.arange(len(corpus.vocabulary.all_words), dtype=np.int32)
        swap[pairs] = pairs[:, ::-1]
        changed = [
            [swap[sentence] if rng.random() < fraction else sentence for sentence in document]
            for document in documents[1::2]
        ]
        tested = compute_differences(corpus, vectors, documents[::2], changed).tested
        words = [corpus.vocabulary.words[index] for index in pairs.ravel()]
        results = [tested[word] for word in words if word in tested]
        effects = np.quantile([result.effect for result in results], [0.1, 0.5, 0.9]).round(2)
        print(f"| Swapped in {fraction:.0%} of the sentences | effect {effects} | |", flush=True)
        detections += [
            result.q < 0.05
            for result in results
            if result.effect >= baseline[result.word].detectable_effect
        ]
    print(f"| Of those above the stated limit | {sum(detections)} of {len(detections)} pass | |")


def compare_address_groups(corpus: Corpus, vectors: Vectors) -> None:
    party, centuries = (
        Grouper(corpus, "party").build_default_grouping(),
        Grouper(corpus, "year").group_by_periods(["1900"]),
    )
    for name, grouping, unit in (
        ("Party, by president", party, None),
        ("Party, by address", party, EACH_DOCUMENT),
        ("Before and after 1900, by president", centuries, None),
    ):
        start = time.process_time()
        significant = DifferenceTest(corpus, vectors, grouping, unit).significant
        print(f"| {name} | {len(significant):,} | {time.process_time() - start:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="a text with chapters (default: the addresses)")
    parser.add_argument("--draws", type=int, default=20)
    options = parser.parse_args()
    corpus = read_corpus(options.files or ["sample:sotu"], TextConfig(), keep_documents=True)
    vectors = train(corpus).vectors
    print("| Groups | Words that pass | CPU seconds |")
    if not options.files:
        compare_address_groups(corpus, vectors)
    measure_swap_detection(corpus, vectors)
    measure_sensitivity(corpus, vectors)
    measure_false_positives(corpus, vectors, options.draws)


if __name__ == "__main__":
    main()
