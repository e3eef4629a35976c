"""Loading of the input files of commands, and validation of their output paths."""

import os
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from w2v_core.cli.samples import fetch_sample, fetch_texts
from w2v_core.cli.terminal import print_message, show_progress_bar
from w2v_core.common.atomic import check_writable, report_write_failure
from w2v_core.common.config.settings import get_settings, to_cli_flag
from w2v_core.common.config.text import TextConfig
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus, read_corpus
from w2v_core.corpus.notes import (
    format_boilerplate_warning,
    is_text_altered,
    summarize_files_by_kind,
    summarize_names,
)
from w2v_core.corpus.reader import read_lines
from w2v_core.corpus.samples.published import STANDARD_SETS
from w2v_core.embeddings.formats.evaluation_sets import (
    NAMED_SETS,
    EvaluationSet,
    load_named_set,
    read_evaluation_set,
)


def build_config(options: Namespace, config_class: type) -> Any:
    values = {name: getattr(options, name) for name in get_settings(config_class)}
    values |= {name: read_lines(path) for name, path in values.items() if isinstance(path, Path)}
    return config_class(**{name: value for name, value in values.items() if value is not None})


def load_corpus(options: Namespace, keep_documents: bool = False) -> Corpus:
    config = build_config(options, TextConfig)  # validate the options before any download
    fetch_texts(options.files)
    with show_progress_bar("Reading") as on_progress:
        corpus = read_corpus(options.files, config, on_progress, keep_documents)
    if options.phrase_threshold is not None and not options.phrases:
        print_message("warning: --phrase-threshold has no effect without --phrases.")
    _print_corpus_notes(corpus)
    return corpus


def _print_corpus_notes(corpus: Corpus) -> None:
    for kind, files in summarize_files_by_kind(corpus.origins).items():
        if kind in ("PDF", "Word", "OpenDocument"):  # `corpus.notes` covers the other kinds
            print_message(f"{files}: read as {kind}.")
    tables = defaultdict(list)
    for origin in corpus.origins:
        if len(origin.columns) > 1 and corpus.config.column is None:
            tables[origin.column].append(origin.name)
    for column, names in tables.items():
        print_message(
            f'{summarize_names(names)}: reading column "{column}"; --column chooses another.'
        )
    for note in corpus.notes:
        print_message(note)
    if is_text_altered(corpus.origins, corpus.removed):
        print_message("--as-is reads the files as they are, and takes nothing out.")
    for boilerplate in corpus.boilerplate:
        option, value = boilerplate.suggested_option
        suggested_option = (
            to_cli_flag(option) if value is True else f"{to_cli_flag(option)} {value}"
        )
        print_message(
            f"warning: {format_boilerplate_warning(boilerplate)} {suggested_option} drops them."
        )


def load_evaluation_set(name: str) -> EvaluationSet:
    is_file = Path(name).exists() and not Path(name).is_dir()  # a pipe counts
    if not is_file and name not in NAMED_SETS:
        raise ExplorerError(f"There is no file {name}; give one, or {', '.join(NAMED_SETS)}.")
    if not is_file and name in STANDARD_SETS:
        fetch_sample(STANDARD_SETS[name])
    questions = read_evaluation_set(Path(name)) if is_file else load_named_set(name)
    for warning in questions.import_warnings:
        print_message(f"warning: {warning}")
    return questions


def check_output_path(path: Path, inputs: Sequence[str | Path | None], binary: bool = True) -> None:
    """Raise `ExplorerError` if `path` is unwritable or among `inputs`, before any long work."""
    with report_write_failure(path):
        if path.is_dir() or not path.parent.is_dir():
            raise ExplorerError(
                f"{path} cannot be written; name a file in a directory that exists."
            )
        if binary and is_terminal(path):
            raise ExplorerError(f"{path} is a terminal, which cannot show a binary file.")
    if os.path.realpath(path) in {os.path.realpath(name) for name in inputs if name}:
        raise ExplorerError(f"{path} is also the input; choose another name for the output.")
    check_writable(path)


def is_terminal(path: Path) -> bool:
    if not path.is_char_device():
        return False
    with path.open("wb") as device:
        return device.isatty()


def is_standard_output(path: Path) -> bool:
    """Return whether `path` is the file or pipe of stdout. /dev/null does not count."""
    return (path.is_fifo() or path.is_file()) and os.path.samestat(path.stat(), os.fstat(1))
