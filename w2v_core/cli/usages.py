"""The `usages` command."""

from argparse import Namespace

import numpy as np

from w2v_core.analysis.evidence.quotations import Quoter
from w2v_core.analysis.usage_clusters import compute_usages, require_word_id
from w2v_core.cli.files import build_config, load_corpus
from w2v_core.cli.terminal import print_message, print_row, show_progress_bar
from w2v_core.common.config.training import TrainConfig


def print_usages(options: Namespace) -> None:
    config = build_config(options, TrainConfig)
    corpus = load_corpus(options, keep_documents=True)
    require_word_id(corpus, options.word, options.clusters)  # reject bad options before training

    from w2v_core.training.training_run import train

    with show_progress_bar("Training") as on_progress:
        model = train(corpus, config, lambda progress: on_progress(progress.fraction))
    with show_progress_bar("Clustering") as on_progress:
        usages = compute_usages(corpus, model.vectors, options.word, options.clusters, on_progress)
    print_message("k-means splits any word, so these clusters need not be senses.")
    for number, cluster in enumerate(usages.clusters, 1):
        print_message(
            f"Cluster {number} has {cluster.size:,} of {len(usages.positions):,} occurrences. "
            f"Typical context words: {', '.join(cluster.context_words) or 'none'}."
        )
    quoter = Quoter(corpus)
    for index in np.lexsort((usages.positions, usages.labels)):
        quotation = quoter.quote_sentence(usages.positions[index])
        print_row(usages.labels[index] + 1, quotation.source, quotation.text)
