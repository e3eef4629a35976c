"""The `similar`, `evaluate` and `export` commands."""

import json
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from w2v_core.analysis.evaluation import scores
from w2v_core.cli.files import check_output_path, is_terminal, load_evaluation_set
from w2v_core.cli.samples import resolve_vector_source
from w2v_core.cli.terminal import (
    escape_control_characters,
    print_message,
    print_row,
)
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.serialization import strip_private_words
from w2v_core.embeddings.formats.vector_export import get_projector_paths, infer_format
from w2v_core.embeddings.formats.vector_import import read_vectors
from w2v_core.embeddings.queries import answer_query
from w2v_core.embeddings.vectors import (
    Vectors,
    get_import_warnings,
    unpack_vectors,
)

if TYPE_CHECKING:
    from w2v_core.training.model import Model


def print_similar_words(options: Namespace) -> None:
    model = load_model(options, "--contexts") if options.contexts else None
    vectors = model.vectors if model else load_vectors(options)
    terms = vectors.parse_terms(options.expression)
    for warning in vectors.get_reliability_warnings(word for _, word in terms):
        print_message(f"warning: {warning}")
    if model:
        from w2v_core.analysis.contexts import predict_contexts

        if len(terms) > 1 or terms[0].sign < 0:
            raise ExplorerError("--contexts takes one word, without vector arithmetic.")
        score_name, ranking = "probability", predict_contexts(model, terms[0].word, options.top)
    else:
        answers = answer_query(vectors, terms, options.top)
        score_name, ranking = "cosine", answers.get_ranking(options.include_inputs)
        if len(terms) > 1 and answers.nearest_input and not options.include_inputs:
            print_message(
                'The nearest word is the input "{}", at {:.3f}; --include-inputs lists it.'.format(
                    *answers.nearest_input
                )
            )
    records = [
        {"word": word, score_name: score}
        | ({"count": _get_count(vectors, word)} if options.counts else {})
        for word, score in ranking
    ]
    if options.json:
        print(json.dumps({"results": records}))
        return
    for word, score, *counts in map(dict.values, records):
        print_row(word, f"{score:.6f}", *("-" if count is None else count for count in counts))


def run_evaluation(options: Namespace) -> None:
    questions = load_evaluation_set(options.set)
    evaluation = scores.evaluate_vectors(load_vectors(options), questions, options.restrict)
    if evaluation.total.score is None:
        print_message(f"warning: there is no score, since {evaluation.no_score_reason}.")
    missed = evaluation.missed if options.missed else []
    if options.json:
        summary = {
            "kind": questions.kind,
            **_serialize_section(evaluation.total),
            "pearson": evaluation.pearson,
        }
        summary["sections"] = {
            section.name: _serialize_section(section) for section in evaluation.sections
        }
        summary["uncovered"] = evaluation.uncovered
        if options.missed:
            summary["missed"] = [miss._asdict() for miss in missed]
        print(json.dumps(summary))
        return
    print_row("section", "score", "coverage", "covered", "questions", "low", "high", "correct")
    for section in [*evaluation.sections, evaluation.total]:
        numbers = section.score, section.coverage, *(section.interval or (None, None))
        score, coverage, low, high = ("-" if n is None else f"{n:.4f}" for n in numbers)
        correct = "-" if section.correct is None else section.correct
        print_row(
            section.name, score, coverage, section.covered, section.questions, low, high, correct
        )
    for miss in missed:
        print_row("missed", miss.section, " ".join(miss.question), miss.answer)
    if words := list(evaluation.uncovered):
        overflow_note = f" and {len(words) - 20:,} more, which --json lists" if words[20:] else ""
        print_message(f"These words were not covered: {', '.join(words[:20])}{overflow_note}.")


def export_vectors(options: Namespace) -> None:
    format = options.format or infer_format(options.out)
    for output_path in (
        get_projector_paths(options.out).values() if format == "projector" else [options.out]
    ):
        check_output_path(output_path, [options.source], binary=format not in ("text", "csv"))
    source, limit = resolve_vector_source(options.source, options.limit, options.pieces)
    if format == "model":
        contents = read_vectors(source, limit)
        word_count = len(unpack_vectors(contents, source.name))  # raises if the file is corrupt
        if word_count > (limit or word_count):
            raise ExplorerError("A .w2v file is copied whole; use --limit with another format.")
        for warning in get_import_warnings(contents):
            print_message(f"warning: {warning}")
        strip_private_words(contents).write(options.out)
    else:
        vectors = Vectors.load(source, limit)
        if is_terminal(options.out):
            vectors = Vectors([escape_control_characters(word) for word in vectors], vectors.matrix)
        vectors.export(options.out, format)


def load_vectors(options: Namespace) -> Vectors:
    vectors = Vectors.load(*resolve_vector_source(options.source, options.limit, options.pieces))
    return vectors.centered() if options.center else vectors


def load_model(options: Namespace, flag: str) -> "Model":
    """Load `options.source` as a whole model, which the option `flag` requires."""
    from w2v_core.training.model import unpack_model

    if options.center or options.limit is not None:
        raise ExplorerError(
            f"{flag} uses the whole model as it is; leave out --center and --limit."
        )
    path = Path(options.source)
    container = read_vectors(path, None) if path.is_file() else None
    if container is None or container.kind != "model":
        raise ExplorerError(f"{flag} needs a model saved by train, and {path} is not one.")
    return unpack_model(container, path.name)


def _get_count(vectors: Vectors, word: str) -> int | None:
    return vectors.counts[vectors.lookup.require_row(word)] if vectors.counts else None


def _serialize_section(section: scores.SectionScore) -> dict[str, object]:
    names = "score", "coverage", "covered", "questions", "interval", "correct"
    return {name: getattr(section, name) for name in names}
