"""The `pmi` command."""

from argparse import Namespace

from w2v_core.analysis.evidence.quotations import parse_word_ids
from w2v_core.cli.files import load_corpus
from w2v_core.cli.terminal import print_message, print_row, show_progress_bar
from w2v_core.common.config.settings import get_settings
from w2v_core.common.config.training import TrainConfig
from w2v_core.common.errors import ExplorerError


def print_pmi(options: Namespace) -> None:
    from w2v_core.analysis.cooccurrence import rank_contexts  # scipy is slow to import

    window = get_settings(TrainConfig)["window"].validate_value("window", options.window)
    corpus = load_corpus(options)
    word, *other_words = parse_word_ids(corpus, [options.word])
    if other_words:
        words = ", ".join(corpus.vocabulary.all_words[row] for row in (word, *other_words))
        raise ExplorerError(f"--word takes one word, and in this text that is several: {words}.")
    with show_progress_bar("Counting") as on_progress:
        contexts = rank_contexts(corpus, word, window, on_progress)
    listed_contexts = [context for context in contexts if context.word < len(corpus.vocabulary)]
    if pruned_count := len(contexts) - len(listed_contexts):
        print_message(
            f"Contexts outside the vocabulary are counted but not listed ({pruned_count:,}); "
            "see --min-count and --max-words."
        )
    if not contexts:
        print_message(f'"{options.word}" has no context: it is always alone in its sentence.')
    for context, count, pmi in listed_contexts:
        print_row(corpus.vocabulary.words[context], count, f"{pmi:z.6f}")
