"""The `quotes`, `steady` and `differences` commands, which need the corpus's documents."""

from argparse import Namespace

import numpy as np

from w2v_core.analysis.evidence.differences import DifferenceTest
from w2v_core.analysis.evidence.groups import Grouper
from w2v_core.analysis.evidence.names import find_aliases
from w2v_core.analysis.evidence.quotations import Concordance, parse_word_ids
from w2v_core.analysis.evidence.units import build_units
from w2v_core.analysis.stability import STABILITY_LEVELS, find_neighbours
from w2v_core.cli.files import build_config, load_corpus
from w2v_core.cli.terminal import print_message, print_row, show_progress_bar
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.embeddings.lookup import WordLookup

_DEFAULT_WORD_COUNT = 20


def print_quotations(options: Namespace) -> None:
    corpus = load_corpus(options, keep_documents=True)
    if aliases := find_aliases(corpus, options.word):
        alias_list = ", ".join(f"{name} ({count:,})" for name, count in aliases.items())
        print_message(f"The text may also call {options.word}: {alias_list}.")
    concordance = Concordance(corpus, parse_word_ids(corpus, [options.word]))
    if concordance.words[1:]:
        print_message(
            "That is not one word here, so these sentences have all of "
            f"{', '.join(concordance.words)}."
        )
    for quotation in concordance.iterate_quotations(is_highlighted=False):
        print_row(quotation.source, quotation.text)


def print_neighbour_stability(options: Namespace) -> None:
    config, count = build_config(options, TrainConfig), options.commonest
    if count is not None and (count < 1 or options.word is not None):
        raise ExplorerError("Give either --word, or --words with a number from 1.")
    corpus = load_corpus(options, keep_documents=True)
    words = corpus.vocabulary.words
    if options.word is None:
        rows = np.arange(min(count or _DEFAULT_WORD_COUNT, len(words)))
    else:  # reject an unknown word before training
        rows = np.array(
            [WordLookup(words, corpus.vocabulary, corpus.config).require_row(options.word)]
        )

    from w2v_core.analysis.retraining import train_split_halves
    from w2v_core.training.training_run import train

    with show_progress_bar("Training") as on_progress:
        model = train(corpus, config, lambda progress: on_progress(progress.fraction))
    with show_progress_bar("Split-half training") as on_progress:
        neighbours = find_neighbours(
            model.vectors, rows, train_split_halves(corpus, model, on_progress)
        )
    assert neighbours.stability_levels is not None
    if options.word is not None and not neighbours.is_stable.any():
        print_message(f'"{words[rows[0]]}" has no neighbour of high stability in this text.')
    for row, *columns in zip(
        rows, neighbours.rows, neighbours.cosines, neighbours.stability_levels, strict=True
    ):
        for neighbour_row, cosine, level in zip(*columns, strict=True):
            print_row(words[row], words[neighbour_row], f"{cosine:.6f}", STABILITY_LEVELS[level])


def print_group_differences(options: Namespace) -> None:
    config = build_config(options, TrainConfig)
    corpus = load_corpus(options, keep_documents=True)
    grouper = Grouper(corpus, options.by, options.dates)
    grouping = (
        grouper.group_by_values(options.groups)
        if options.groups
        else grouper.build_default_grouping()
    )
    units = build_units(corpus, grouping, options.unit)  # reject too few units before training
    first, second = grouping.names
    print_message(
        f"A is {first} and B is {second}." + " --groups chooses others." * (not options.groups)
    )
    for note in units.notes:
        print_message(note)

    from w2v_core.training.training_run import train

    with show_progress_bar("Training") as on_progress:
        model = train(corpus, config, lambda progress: on_progress(progress.fraction))
    with show_progress_bar("Permutation test") as on_progress:
        result = DifferenceTest(corpus, model.vectors, grouping, options.unit, on_progress)
    tested_count = len(result.tested)
    if result.significant:
        print_message(
            f"{len(result.significant):,} of the {tested_count:,} words tested differ, at q < 0.05."
        )
    elif result.has_too_few_units:
        unit_description = f"values of {units.label}" if units.label else "documents"
        print_message(
            f"Too few {unit_description} to tell: with so few permutations, no word "
            "could be significant."
        )
    else:
        print_message(f"No word differs significantly, of the {tested_count:,} tested.")
    if not result.has_too_few_units:
        print_message(result.sensitivity)
    for word, effect, q, counts, _ in result.significant:
        print_row(word, f"{effect:.3f}", f"{q:.3g}", *counts)
