"""Excerpts of `word2vec/reference.py` for each stage of an update."""

import inspect
import re
import textwrap
from typing import NamedTuple

from w2v_core.common.config.training import TrainConfig
from w2v_core.word2vec import reference

_MARKED_BLOCK = re.compile(r"(?m)^ *# \[([\w-]+)\].*\n((?: *[^#\s].*\n)+)")  # to a blank or comment


class Excerpt(NamedTuple):
    first_line: int
    code: str


def extract_reference_lines(*markers: str) -> list[Excerpt]:
    """Return the code under each `# [marker]` comment in `markers`, in file order."""
    source = inspect.getsource(reference)
    return [
        Excerpt(source.count("\n", 0, match.start(2)) + 1, textwrap.dedent(match[2]).rstrip())
        for match in _MARKED_BLOCK.finditer(source)
        if match[1] in markers
    ]


def is_in_reference(config: TrainConfig) -> bool:
    """Return whether the reference implementation covers the model in `config` exactly."""
    parts = (config.architecture, config.output_layer)
    return (
        config.optimizer == "sgd"
        and not config.is_extended
        and all(map(extract_reference_lines, parts))
    )
