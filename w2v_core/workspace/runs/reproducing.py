"""A shell command and a Python script that reproduce a run."""

import re
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from shutil import which
from typing import Any

from w2v_core.common.config.settings import get_changed_settings, to_cli_flag
from w2v_core.common.config.text import TextConfig
from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.readers.sources import PASTED_TEXT_NAME
from w2v_core.corpus.tokenization.rewriting import NUMBER_TOKEN
from w2v_core.corpus.tokenization.word_list import remove_detected_names
from w2v_core.workspace.runs.summary import RunSummary

_PROGRAM = "w2v-explorer"
_MAX_INLINE_LENGTH = 20_000  # characters
_PASTED_FILE = "pasted.txt"
SHELLS = {"bash": "bash, zsh", "powershell": "PowerShell"}
_UNQUOTED_ARGUMENT_PATTERN = re.compile(
    r"(?:--|[A-Za-z])[\w.=:-]+", re.ASCII
)  # needs no quotes in PowerShell
PRETRAINED_FILE = "start.w2v"


@dataclass(frozen=True)
class Reproduction:
    """The inputs that reproduce a run. `text` holds pasted text, one sentence per line."""

    config: TrainConfig
    text_config: TextConfig
    files: Sequence[str]
    text: str | None = None
    is_exact: bool = True  # False if rows or the split may differ, which acts like another seed
    pretrained_file: str | None = None  # the model file to fine-tune

    @property
    def is_text_inline(self) -> bool:
        """Whether the command includes `text`. If not, the user must save it as `files[0]`."""
        return self.text is not None and len(self.text) <= _MAX_INLINE_LENGTH

    @property
    def _training_settings(self) -> dict[str, Any]:
        """The non-default training settings, except unused ones, which would cause a warning."""
        changed_items = get_changed_settings(self.config).items()
        return {
            n: v
            for n, v in changed_items
            if self.config.is_setting_used(n) and not (self.pretrained_file and n == "init")
        }

    def format_shell_command(self, shell: str = "bash", is_local: bool = False) -> str:
        """Return the command for `shell`, a key of `SHELLS`. With `is_local`, run this install.

        Word lists and pasted text are written to files first.
        """
        lines, options = [], []

        def add_write_command(name: str, file_lines: Sequence[str]) -> str:
            values = ", ".join(map(_quote_for_powershell, file_lines))
            lines.append(
                f"printf '%s\\n' {shlex.join(file_lines)} > {name}"
                if shell == "bash"
                else f"Set-Content {name} -Encoding UTF8 -Value {values}"
            )
            return name

        if self.text and self.is_text_inline:
            add_write_command(self.files[0], self.text.splitlines())
        settings = get_changed_settings(self.text_config) | self._training_settings
        for name, value in settings.items():
            value = (
                add_write_command(f"run_{name}.txt", value) if isinstance(value, tuple) else value
            )
            boolean_flag = to_cli_flag(name if value else f"no_{name}")
            options.append(
                boolean_flag if isinstance(value, bool) else f"{to_cli_flag(name)}={value}"
            )
        options += [f"--from={self.pretrained_file}"] * bool(self.pretrained_file)
        paths = [f"./{file}" if file.startswith("-") else file for file in self.files]
        program, python_path = _find_launch_command() if is_local else ([_PROGRAM], None)
        arguments = [*program, "train", *paths, "--out=model.w2v", *options]
        if shell == "bash":
            command = (
                f"PYTHONPATH={shlex.quote(python_path)} " + shlex.join(arguments)
                if python_path
                else shlex.join(arguments)
            )
        else:
            lines += (
                [f"$env:PYTHONPATH = {_quote_for_powershell(python_path)}"] if python_path else []
            )
            command = " ".join(
                argument
                if _UNQUOTED_ARGUMENT_PATTERN.fullmatch(argument)
                else _quote_for_powershell(argument)
                for argument in arguments
            )
            command = f"& {command}" if command.startswith("'") else command
        return "\n".join([*lines, command])

    def format_python_script(self) -> str:
        text_arguments, training_arguments = (
            [f"{name}={value!r}" for name, value in settings.items()]
            for settings in (get_changed_settings(self.text_config), self._training_settings)
        )
        source = f"text({self.text!r}" if self.is_text_inline else f"files({list(self.files)!r}"
        start_argument = f", pretrained_file={self.pretrained_file!r}" * bool(self.pretrained_file)
        return (
            "from w2v_core import Corpus, TrainConfig, train\n\n"
            f"corpus = Corpus.from_{', '.join([source, *text_arguments])})\n"
            f"config = TrainConfig({', '.join(training_arguments)})\n"
            f'train(corpus, config{start_argument}).save("model.w2v")'
        )


def build_reproduction(summary: RunSummary, corpus: Corpus | None) -> Reproduction:
    pretrained_file = PRETRAINED_FILE if summary.history.started_from else None
    reproduction = _build_base_reproduction(summary, corpus)
    has_duplicates = bool(corpus and corpus.segments.duplicate_fraction and summary.config.holdout)
    has_other_split = has_duplicates and summary.history.saw_validation_copies
    is_exact = reproduction.is_exact and _is_vocabulary_sorted(corpus) and not has_other_split
    return replace(reproduction, pretrained_file=pretrained_file, is_exact=is_exact)


def _is_vocabulary_sorted(corpus: Corpus | None) -> bool:
    """Return whether words of equal count are sorted. Older releases used first-seen order."""
    vocabulary = corpus and corpus.vocabulary
    keys = list(zip(-vocabulary.counts, vocabulary.words, strict=True)) if vocabulary else []
    return keys == sorted(keys)


def _build_base_reproduction(summary: RunSummary, corpus: Corpus | None) -> Reproduction:
    if corpus is None or not corpus.files:
        return Reproduction(summary.config, summary.text_config, ["your-text.txt"], is_exact=False)
    if [origin.name for origin in corpus.origins] != [PASTED_TEXT_NAME]:
        return Reproduction(summary.config, summary.text_config, corpus.files)
    # The other options were already applied to these tokens, and must not be applied again.
    config = TextConfig(
        lines="split", chinese="spaces", as_is=corpus.origins[0].segmentation != "ids"
    )
    retained_options = ("min_count", "max_words", "keep_case", "numbers")
    config = replace(config, **{name: getattr(corpus.config, name) for name in retained_options})
    sentences = map(corpus.get_sentence, range(corpus.sentence_count))
    lines = (
        " ".join("0" if word == NUMBER_TOKEN else word for word in words) for words in sentences
    )
    lines = (re.sub(r"(?<=[A-Za-z]') (?=[aeiouyhà-ü])", "", line) for line in lines)  # cos' è
    listed_words = remove_detected_names(corpus.config).words
    is_rewritten = listed_words or corpus.config.phrases or corpus.config.numbers == "merge"
    return Reproduction(summary.config, config, [_PASTED_FILE], "\n".join(lines), not is_rewritten)


def _quote_for_powershell(text: str) -> str:
    """Single-quote `text` for PowerShell, which also treats curly quotes as delimiters."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", text) + "'"


def _find_launch_command() -> tuple[list[str], str | None]:
    """Return the command that starts this installation, and any PYTHONPATH that it needs."""
    script = which(_PROGRAM, path=sysconfig.get_path("scripts"))
    if script is None:  # only the requirements were installed
        return [sys.executable, "-m", "w2v_core.cli"], str(Path(__file__).parents[3])
    script_on_path = which(_PROGRAM)
    return [_PROGRAM if script_on_path and Path(script_on_path).samefile(script) else script], None
