"""The commands and their parser. Only the chosen command's code is imported, since that is slow."""

import argparse
from collections.abc import Sequence
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any, NamedTuple, NoReturn

from w2v_core.cli.terminal import PROGRAM


class _Command(NamedTuple):
    handler: str  # "module:function" in this package
    description: str


_DEFAULT_COMMAND = "serve"
_COMMANDS = {
    "serve": _Command("server:run_server", "start the app (the default)"),
    "vocab": _Command(
        "training:print_vocabulary",
        "list the words of a text with their counts, most frequent first",
    ),
    "train": _Command("training:run_training_command", "train a model and save it"),
    "similar": _Command(
        "querying:print_similar_words",
        "list the nearest neighbours of a word, or solve an analogy such as 'king - man + woman'",
    ),
    "relation": _Command(
        "associations:print_relation",
        "measure how parallel the offsets of word pairs are, as in france:paris italy:rome",
    ),
    "weat": _Command(
        "associations:print_weat",
        "test whether two lists of target words differ in their association with two others",
    ),
    "evaluate": _Command(
        "querying:run_evaluation", "evaluate embeddings on analogies or on rated word pairs"
    ),
    "export": _Command("querying:export_vectors", "write word embeddings for other tools"),
    "map": _Command(
        "maps:export_map",
        "draw a map of the most frequent words, as a web page (.html) or as a table (.csv)",
    ),
    "lesson": _Command(
        "lesson:export_lesson",
        "write How it works as one web page, which plays with no server or network",
    ),
    "sweep": _Command(
        "training:run_sweep_command",
        "train a model for every combination of some hyperparameter values",
    ),
    "quotes": _Command(
        "evidence:print_quotations",
        "list the sentences that have a word, as they were written, with their sources",
    ),
    "pmi": _Command(
        "cooccurrence:print_pmi",
        "list a word's contexts with their co-occurrence counts and PMI in bits, highest PMI first",
    ),
    "steady": _Command(
        "evidence:print_neighbour_stability",
        "train a model, and list nearest neighbours with their split-half stability",
    ),
    "differences": _Command(
        "evidence:print_group_differences",
        "train a model, and list the words whose use differs between two groups of documents",
    ),
    "usages": _Command(
        "usages:print_usages",
        "train a model, and cluster the occurrences of a word by their contexts",
    ),
    "samples": _Command(
        "samples:list_samples",
        "list the sample texts and vectors, the standard evaluation sets and some language models",
    ),
    "check": _Command(
        "training:check_backends", "check and time every engine on every device of this machine"
    ),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help).\n")


class _CommandParser(_Parser):
    """A subparser that gets its arguments and its handler only when it is chosen."""

    def parse_known_args(self, *args: Any, **kwargs: Any) -> Any:
        from w2v_core.cli.arguments import add_command_arguments

        name = self.get_default("command_name")
        add_command_arguments(name, self.add_argument)
        options, unknown = super().parse_known_args(*args, **kwargs)
        options.command = resolve_name(f"{__package__}.{_COMMANDS[name].handler}")
        return options, unknown


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Return the options of `arguments` (default: `sys.argv`), with the handler as `command`."""
    parser = _Parser(prog=PROGRAM, description="Train and explore word2vec.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=version("word2vec-explorer"))
    commands = parser.add_subparsers(metavar="COMMAND", parser_class=_CommandParser)
    for name, (_, description) in _COMMANDS.items():
        command = commands.add_parser(
            name, help=description, description=description, allow_abbrev=False
        )
        command.set_defaults(command_name=name)
    options = parser.parse_args(arguments)
    return options if "command" in options else parser.parse_args([_DEFAULT_COMMAND])
