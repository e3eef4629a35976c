"""The arguments of each command. A slow import is made only for the command that needs it."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from w2v_core.common.config.settings import get_settings, to_cli_flag
from w2v_core.common.config.text import TextConfig
from w2v_core.common.config.training import TrainConfig

AddArgument = Callable[..., object]


def add_command_arguments(command: str, add_argument: AddArgument) -> None:
    if command == "serve":
        add_argument("--port", type=int, help="(default: the first free one from 8501)")
        add_argument(
            "--shared", action="store_true", help="for a class: a workspace for each browser"
        )
        add_argument(
            "--address", help="where to listen (default: localhost, or if shared, everywhere)"
        )
        add_argument(
            "--one-workspace",
            action="store_true",
            help="open your own runs to everyone who reaches the server "
            "(default: only on localhost)",
        )
        add_argument(
            "--allow",
            nargs="+",
            default=[],
            metavar="SAMPLE",
            help="samples or hf:NAME models that visitors may have the server download "
            "(default: none)",
        )
    if command == "samples":
        add_argument("--check", action="store_true", help="try each address, and download nothing")
    if command == "lesson":
        from w2v_core.common.language import ENGLISH, LANGUAGES

        add_argument("out", type=Path, metavar="OUT", help="a name that ends in .html")
        add_argument(
            "--language", choices=LANGUAGES, default=ENGLISH, help="(default: %(default)s)"
        )
        add_argument(
            "--sentence",
            action="append",
            default=[],
            metavar="TEXT",
            help="a sentence to learn from; repeatable (default: eight short ones)",
        )
    _add_text_arguments(command, add_argument)
    _add_vector_arguments(command, add_argument)


def _add_text_arguments(command: str, add_argument: AddArgument) -> None:
    if command in ("vocab", "train", "sweep", "quotes", "pmi", "steady", "differences", "usages"):
        add_argument("files", nargs="+", metavar="FILE", help="a file, a directory or sample:NAME")
        _add_config_arguments(
            add_argument, TextConfig, {"words": "--word-list"} if command == "steady" else {}
        )
    if command in ("train", "sweep", "steady", "differences", "usages"):
        _add_config_arguments(add_argument, TrainConfig, {})
    if command == "train":
        add_argument("--out", required=True, type=Path, metavar="MODEL", help="the file to write")
        add_argument(
            "--from",
            dest="start",
            metavar="SOURCE",
            help="fine-tune a saved model or a vector file, which is not modified",
        )
        add_argument(
            "--limit", type=int, metavar="N", help="read only the first N of a vector file's words"
        )
    if command == "sweep":
        add_argument(
            "--vary", required=True, action="append", metavar="NAME=A,B", help="repeatable"
        )
        add_argument(
            "--out", required=True, type=Path, metavar="DIR", help="the directory for the models"
        )
        add_argument(
            "--evaluate", metavar="SET", help=f"score each run on {_describe_evaluation_sets()}"
        )
        add_argument("--scheduler", metavar="ADDRESS", help="train on this Dask cluster")
    if command == "quotes":
        add_argument("--word", required=True, help="the word to quote")
    if command == "pmi":
        add_argument("--word", required=True, help="the word whose contexts to list")
        add_argument(
            "--window", type=int, default=5, metavar="N", help="words on each side (default: 5)"
        )
    if command == "usages":
        add_argument("--word", required=True, help="the word whose occurrences to cluster")
        add_argument("--clusters", type=int, default=2, metavar="N", help="(default: %(default)s)")
    if command == "steady":
        add_argument("--word", help="the one word to query")
        add_argument(
            "--words",
            dest="commonest",
            type=int,
            metavar="N",
            help="the N most frequent words (default: 20)",
        )
    if command == "differences":
        from w2v_core.analysis.evidence.ordering import DATE_ORDERS

        add_argument("--by", required=True, metavar="LABEL", help="such as a column, or folder")
        add_argument(
            "--groups",
            nargs=2,
            metavar=("A", "B"),
            help="two values, or ranges such as 1790..1899 "
            "(default: the largest two, or the halves)",
        )
        add_argument(
            "--unit",
            metavar="LABEL",
            help='the permutation unit: a label, or "document" (default: the widest label '
            "nested in the groups, as president is in party, or else document)",
        )
        add_argument("--dates", choices=DATE_ORDERS, help="how to read dates such as 01/02/2024")


def _add_vector_arguments(command: str, add_argument: AddArgument) -> None:
    if command in ("similar", "relation", "weat", "evaluate", "export", "map"):
        add_argument(
            "source",
            metavar="SOURCE",
            help="a saved model, a vector file, sample:NAME, hf:NAME or a model directory",
        )
        add_argument(
            "--pieces", action="store_true", help="include a language model's subword pieces"
        )
        add_argument("--limit", type=int, metavar="N", help="read only the first N words")
    if command in ("similar", "relation", "weat", "evaluate"):
        add_argument("--center", action="store_true", help="subtract the mean vector first")
    if command in ("train", "similar", "relation", "weat", "evaluate", "check"):
        add_argument("--json", action="store_true", help="print the result as JSON")
    if command == "similar":
        add_argument("expression", metavar="EXPRESSION")
        add_argument(
            "--top",
            type=int,
            default=10,
            metavar="N",
            help="the number of neighbours (default: 10)",
        )
        add_argument(
            "--counts", action="store_true", help="add a column: each word's count in the text"
        )
        add_argument(
            "--include-inputs", action="store_true", help="also rank the words of EXPRESSION"
        )
        add_argument(
            "--contexts", action="store_true", help="list the word's predicted contexts instead"
        )
    if command == "relation":
        add_argument("pairs", nargs="+", metavar="A:B", help="two or more word pairs")
        add_argument("--apply", metavar="WORD", help="add the mean offset to this word")
    if command == "weat":
        for flag, names in (("--targets", "X and Y"), ("--attributes", "A and B")):
            add_argument(
                flag,
                nargs=2,
                required=True,
                metavar="LIST",
                help=f"{names}, each a file or comma-separated words",
            )
        add_argument(
            "--text",
            dest="files",
            nargs="+",
            metavar="FILE",
            help="the model's text, to allow for noise in the training; it takes the options below",
        )
        _add_config_arguments(add_argument, TextConfig, {})
    if command == "evaluate":
        from w2v_core.analysis.evaluation.scores import DEFAULT_RESTRICTION

        add_argument("set", metavar="SET", help=_describe_evaluation_sets())
        add_argument(
            "--restrict",
            type=int,
            default=DEFAULT_RESTRICTION,
            metavar="N",
            help="use only the N most frequent words (default: %(default)s)",
        )
        add_argument("--missed", action="store_true", help="also list the questions missed")
    if command == "map":
        from w2v_core.analysis.maps.methods import DEFAULT_MAP_SIZE, METHODS
        from w2v_core.analysis.maps.word_map import DEFAULT_TITLE

        add_argument("out", type=Path, metavar="OUT", help="a name that ends in .html or .csv")
        add_argument(
            "--words",
            type=int,
            default=DEFAULT_MAP_SIZE,
            metavar="N",
            help="(default: %(default)s)",
        )
        add_argument("--method", choices=METHODS, default="umap", help="(default: %(default)s)")
        add_argument(
            "--seed", type=int, default=0, metavar="N", help="for UMAP (default: %(default)s)"
        )
        add_argument(
            "--title", default=DEFAULT_TITLE, help="of the web page (default: %(default)s)"
        )
    if command == "export":
        from w2v_core.embeddings.formats.vector_export import EXPORT_FORMATS

        add_argument("out", type=Path, metavar="OUT")
        add_argument(
            "--format",
            choices=[*EXPORT_FORMATS, "model"],
            help="(default: by OUT's ending, or text)",
        )


def _describe_evaluation_sets() -> str:
    from w2v_core.embeddings.formats.evaluation_sets import NAMED_SETS

    return f"a file of analogies or of rated word pairs, or one of {', '.join(NAMED_SETS)}"


def _add_config_arguments(
    add_argument: AddArgument, config_class: type, flag_overrides: dict[str, str]
) -> None:
    for name, setting in get_settings(config_class).items():
        argument_options: dict[str, Any] = {"type": setting.kind, "choices": setting.choices}
        if setting.kind is bool:
            is_negatable = setting.default is None
            argument_options = {
                "action": argparse.BooleanOptionalAction if is_negatable else "store_true"
            }
        elif setting.bare:
            argument_options = {"nargs": "?", "const": setting.bare, "metavar": "N-M"}
        elif setting.kind is tuple:
            argument_options = {"type": Path, "metavar": "FILE"}
        default = f" (default: {setting.default})" if setting.default else ""
        add_argument(
            flag_overrides.get(name, to_cli_flag(name)),
            dest=name,
            help=setting.help + default,
            **argument_options,
        )
