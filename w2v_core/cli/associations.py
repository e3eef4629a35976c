"""The `relation` and `weat` commands, which test word lists against embeddings."""

import json
import os
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from w2v_core.analysis.relations import apply_relation, compute_consistency, resolve_pairs
from w2v_core.analysis.stability import SplitHalfEmbeddings
from w2v_core.analysis.weat import compute_weat, resolve_weat_lists
from w2v_core.cli.files import load_corpus
from w2v_core.cli.querying import load_model, load_vectors
from w2v_core.cli.terminal import print_message, print_row, show_progress_bar
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.reader import read_lines
from w2v_core.embeddings.queries import list_rare_words
from w2v_core.embeddings.vectors import Vectors


def print_relation(options: Namespace) -> None:
    vectors = load_vectors(options)
    pairs, missing = resolve_pairs(vectors, "\n".join(options.pairs))
    notes = _warn_about_words(vectors, [row for pair in pairs for row in pair], missing)
    result = compute_consistency(vectors, pairs)._asdict() | {"pairs": len(pairs)}
    ranking = []
    if options.apply is not None:
        ranking = apply_relation(vectors, pairs, vectors.lookup.require_row(options.apply)).ranking
        notes["results"] = [{"word": word, "cosine": cosine} for word, cosine in ranking]
    _print_result(options, result, notes)
    for word, cosine in [] if options.json else ranking:
        print_row("result", word, f"{cosine:.6f}")


def print_weat(options: Namespace) -> None:
    texts = [*map(_read_word_list, [*options.targets, *options.attributes])]
    vectors = load_vectors(options)
    lists = resolve_weat_lists(vectors, texts)
    notes = _warn_about_words(vectors, lists.rows, lists.missing)
    result = compute_weat(vectors, lists, _train_split_halves(options) if options.files else None)
    if result.p_value is None:
        print_message("warning: a p-value needs two or more words in each list.")
    print_message("This describes these embeddings and their text, and not people.")
    _print_result(options, result._asdict(), notes)


def _read_word_list(argument: str) -> str:
    # A pipe counts as a file. Before Python 3.14, pathlib raises if `argument` is very long.
    is_file = os.path.exists(argument) and not os.path.isdir(argument)  # noqa: PTH110, PTH112
    return "\n".join(read_lines(Path(argument))) if is_file else argument


def _train_split_halves(options: Namespace) -> SplitHalfEmbeddings:
    from w2v_core.analysis.retraining import can_retrain, train_split_halves

    model = load_model(options, "--text")
    if not can_retrain(model):
        raise ExplorerError("--text cannot retrain a model that was fine-tuned or diverged.")
    corpus = load_corpus(options, keep_documents=True)
    if corpus.vocabulary.words != model.vocabulary.words:
        raise ExplorerError(
            "--text has a different vocabulary from the model; give the files and the text "
            "options that it was trained with."
        )
    with show_progress_bar("Training on halves") as on_progress:
        return train_split_halves(corpus, model, on_progress)


def _warn_about_words(
    vectors: Vectors, rows: Sequence[int], missing: list[str]
) -> dict[str, object]:
    """Print the `missing` words and the rare words of `rows`, and return them as JSON fields."""
    if missing:
        print_message(f"warning: these words are out of vocabulary: {', '.join(missing)}.")
    if rare := list_rare_words(vectors, rows):
        print_message(
            f"warning: these words are rare, so their embeddings are noisy: {', '.join(rare)}."
        )
    return {"missing": missing, "rare": rare}


def _print_result(
    options: Namespace, result: Mapping[str, float | None], json_fields: dict[str, object]
) -> None:
    if options.json:
        print(json.dumps({**result, **json_fields}))
        return
    for name, value in result.items():
        print_row(name, "-" if value is None else f"{value:.6g}")
