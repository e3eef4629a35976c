"""The `vocab`, `train`, `sweep` and `check` commands. Training code is imported lazily."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from w2v_core.analysis.evaluation.comparing import compare_outcomes
from w2v_core.analysis.evaluation.neighbour_score import compute_neighbour_score
from w2v_core.analysis.evaluation.perplexity import compute_perplexity, get_examples_key
from w2v_core.analysis.evaluation.scores import Outcomes, evaluate_vectors
from w2v_core.cli.files import (
    build_config,
    check_output_path,
    is_standard_output,
    load_corpus,
    load_evaluation_set,
)
from w2v_core.cli.samples import resolve_vector_source
from w2v_core.cli.terminal import print_message, print_row, show_progress_bar
from w2v_core.common.config.settings import get_settings
from w2v_core.common.config.training import TrainConfig, describe_ignored_setting, format_model_name
from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.samples.catalogue import DEFAULT_SAMPLE
from w2v_core.embeddings.formats.evaluation_sets import EvaluationSet

if TYPE_CHECKING:
    from w2v_core.training.model import Model


def print_vocabulary(options: Namespace) -> None:
    vocabulary = load_corpus(options).vocabulary
    if not len(vocabulary):
        raise ExplorerError(f"No word is seen {vocabulary.min_count} times; lower --min-count.")
    for word, count in zip(vocabulary.words, vocabulary.counts.tolist(), strict=True):
        print_row(word, count)


def run_training_command(options: Namespace) -> None:
    config = build_config(options, TrainConfig)
    check_output_path(
        options.out, [*options.files, options.words, options.stop_words, options.start]
    )
    if options.limit is not None and not options.start:
        raise ExplorerError("--limit is for the file of --from; --max-words caps the vocabulary.")
    started = time.perf_counter()
    corpus = load_corpus(options)
    read_seconds = time.perf_counter() - started

    from w2v_core.cli.saving import train_and_save
    from w2v_core.training.defaults import apply_defaults
    from w2v_core.training.initialization.fine_tuning import PretrainedSource

    start = (
        PretrainedSource.from_source(*resolve_vector_source(options.start, options.limit))
        if options.start
        else None
    )
    if start and options.init:
        print_message("warning: --init has no effect with --from.")
    config = start.inherit_config(corpus, config) if start else config
    _warn_about_ineffective_settings([apply_defaults(corpus, config)], options)
    with show_progress_bar("Training") as on_progress:
        model = train_and_save(options.out, corpus, config, on_progress, start)
    config, history = model.config, model.history

    summary = {
        "tokens": corpus.tokens,
        "vocabulary": len(corpus.vocabulary),
        "read_seconds": read_seconds,
        "train_seconds": history.seconds,
        "device": config.device if model.parameters else "cpu",
        "engine": config.engine if model.parameters else "scipy",
        "epoch_losses": history.epoch_losses,
    } | (score := _compute_score_summary(model, corpus))
    # With --out /dev/stdout, the summary must not be mixed into the model's bytes.
    with redirect_stdout(sys.stderr if is_standard_output(options.out) else sys.stdout):
        if options.json:
            print(json.dumps(summary))
            return
        print(
            f"{format_model_name(config)}: {len(corpus.vocabulary):,} embeddings of "
            f"{config.dim} dimensions "
            f"from {corpus.tokens:,} tokens."
        )
        if model.frozen_embeddings:
            print_row(
                f"{len(model.frozen_embeddings.words):,} more are kept from {history.started_from}."
            )
        print(
            f"{config.epochs} epochs in {history.seconds:.1f} s "
            f"({history.words / history.seconds:,.0f} words/s, {config.engine} on "
            f"{config.device}); final loss {history.points[-1].loss:.3f} nats."
            if model.parameters
            else f"Factorised in {history.seconds:.1f} s. PPMI-SVD has no epochs and no loss."
        )
        if score["score"] is not None:
            print(
                "Validation scores, with standard errors: similarity {score:.2f} bits "
                "({score_error:.2f}), relatedness {topic_score:.1%} "
                "({topic_score_error:.1%}).".format(**score)
            )
        print_row(f"Saved as {options.out}.")


def run_sweep_command(options: Namespace) -> None:
    from w2v_core.cli.saving import save_with_fallback, train_and_save
    from w2v_core.training.defaults import apply_defaults
    from w2v_core.workspace.experiments.sweep import run_sweep
    from w2v_core.workspace.experiments.trials import build_sweep_trials, parse_variation

    variations = [parse_variation(*argument.partition("=")[::2]) for argument in options.vary]
    config = build_config(options, TrainConfig)
    questions = load_evaluation_set(options.evaluate) if options.evaluate else None
    trials = build_sweep_trials(load_corpus(options), config, variations)

    _warn_about_ineffective_settings(
        [apply_defaults(*trial[:2]) for trial in trials], options, variations
    )
    outcomes: dict[Path, Outcomes] = {}
    example_keys = {
        (trial.corpus, get_examples_key(apply_defaults(*trial[:2]))) for trial in trials
    }
    with show_progress_bar("Sweeping") as on_progress:
        for result in run_sweep(
            trials, options.out, options.scheduler, on_progress, train_and_save, save_with_fallback
        ):
            history = result.model.history
            measures = {"seconds": history.seconds}
            if history.points:
                measures["loss"] = history.points[-1].loss
            if len(example_keys) == 1 and (
                run_perplexity := compute_perplexity(result.model, result.trial.corpus)
            ):
                measures["perplexity"] = run_perplexity
            if questions:
                evaluation = evaluate_vectors(result.model.vectors, questions)
                total, outcomes[result.path] = evaluation.total, evaluation.outcomes
                if total.score is not None and total.interval:
                    measures["score"] = total.score
                    measures["score_low"], measures["score_high"] = total.interval
                measures |= {"coverage": total.coverage, "covered": total.covered}
            else:
                scores = _compute_score_summary(result.model, result.trial.corpus)
                measures |= {name: value for name, value in scores.items() if value is not None}
            row = result.trial.varied | {name: f"{value:.5g}" for name, value in measures.items()}
            row |= {
                "status": "skipped" if result.is_skipped else history.outcome,
                "file": result.path,
            }
            print_row(*(f"{name}={value}" for name, value in row.items()))
            sys.stdout.flush()
    if questions:
        _warn_about_unequal_coverage(questions, outcomes)


def _compute_score_summary(model: "Model", corpus: Corpus) -> dict[str, Any]:
    unique_only = model.history.saw_validation_copies
    score = compute_neighbour_score(corpus, model.config.holdout, model.matrix, unique_only)
    summary: dict[str, Any] = {}
    for name, measure in (("score", "kind"), ("topic_score", "topic")):
        summary[name], summary[f"{name}_error"] = (
            score.estimate_mean(measure) if score else (None, None)
        )
    return summary


def _warn_about_ineffective_settings(
    configs: Sequence[TrainConfig], options: Namespace, varied: Sequence[tuple[str, object]] = ()
) -> None:
    explicit_names = [
        name for name in get_settings(TrainConfig) if getattr(options, name) is not None
    ]
    if warning := describe_ignored_setting(configs, [*explicit_names, *dict(varied)]):
        print_message(f"warning: {warning}")


def _warn_about_unequal_coverage(questions: EvaluationSet, outcomes: dict[Path, Outcomes]) -> None:
    if len({np.isnan(run).tobytes() for run in outcomes.values()}) > 1:
        totals, common_count, _ = compare_outcomes(questions, list(outcomes.values()))
        score_texts = ("-" if total.score is None else f"{total.score:.5g}" for total in totals)
        score_list = "; ".join(
            f"{path.stem}: {s}" for path, s in zip(outcomes, score_texts, strict=True)
        )
        print_message(
            "warning: these runs cover different questions, so their scores cannot be compared. "
            f"On the {common_count:,} that all of them cover, the scores are {score_list}."
        )


def check_backends(options: Namespace) -> None:
    from w2v_core.training.backends.advice import get_install_advice
    from w2v_core.training.backends.checks import run_and_cache_check
    from w2v_core.training.backends.choice import choose_backend
    from w2v_core.training.backends.hardware import list_backends
    from w2v_core.training.plan import resolve_config

    if advice := get_install_advice():
        print_message(advice)
    results = {}
    with show_progress_bar("Checking") as on_progress:
        for backend in list_backends():
            results[backend] = run_and_cache_check(backend)
            on_progress(len(results) / len(list_backends()))
    sample = Corpus.from_files([DEFAULT_SAMPLE])
    auto = choose_backend(sample, resolve_config(sample, TrainConfig())).backend

    if options.json:
        keys = ("passed", "words_per_second", "reason")
        engines = [
            backend._asdict() | {key: getattr(result, key) for key in keys}
            for backend, result in results.items()
        ]
        print(json.dumps({"engines": engines, "auto": auto._asdict()}))
    else:
        print_row("engine", "device", "result", "words a second")
        for backend, result in results.items():
            speed = f"{result.words_per_second:,.0f}" if result.passed else "-"
            print_row(*backend, "passed" if result.passed else f"failed: {result.reason}", speed)
        print_row(f"For the default sample, auto takes {auto}.")
    if not any(result.passed for result in results.values()):
        raise ExplorerError("No engine passed its check; install the requirements again.")
