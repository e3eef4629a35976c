"""The metadata of a sample text or vector set: its source, credit and example queries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote


@dataclass(frozen=True)
class SampleExamples:
    """The default queries of the pages. Tests check the answers of the built-in samples only."""

    words: tuple[str, ...]
    analogies: dict[str, str]  # query -> answer; a run shows only those that it solves
    pair: tuple[str, str]
    group: tuple[str, ...]  # the last is the odd one out
    axes: tuple[str, str, str, str]  # x from, x to, y from, y to
    axis_words: tuple[str, ...]  # the words projected onto the axes
    sentence: str = ""  # with a blank
    masked_word: str = ""  # the word for the blank

    def list_words(self) -> list[str]:
        lists = (self.words, self.pair, self.group, self.axes, self.axis_words)
        return [word for words in lists for word in words]


class LabelledTexts(NamedTuple):
    """Document texts, with each document's label values and title."""

    texts: list[str]
    labels: dict[str, list[str]]
    titles: list[str]


class Download(NamedTuple):
    """A file published by a third party."""

    url: str
    size: int  # bytes
    checksum: str
    licence: str

    @property
    def file_name(self) -> str:
        return unquote(self.url.rpartition("/")[2])

    @property
    def megabytes(self) -> str:
        decimal_count = 2 if self.size < 1e5 else 1 if self.size < 1e7 else 0
        return f"{self.size / 1e6:,.{decimal_count}f}"


class StandardSet(NamedTuple):
    """A published evaluation set. `description` credits its authors."""

    title: str
    description: str
    download: Download


class ListedModel(NamedTuple):
    """A language model on the Hugging Face Hub whose embedding table is worth exploring."""

    title: str
    description: str
    megabytes: int  # of its tokenizer and weights
    licence: str


@dataclass(frozen=True)
class Sample:
    """A sample text or vector set. It has either `load`, if built in, or `download`."""

    title: str  # stored in runs as the corpus name, so it must not change
    description: str
    examples: SampleExamples
    load: Callable[[], str | LabelledTexts] | None = None
    download: Download | None = None
    evaluation_set: str = "google"  # the name of its default evaluation set
    word_list: tuple[str, ...] = ()  # protected names, prepended to the user's word list
    is_generated: bool = False  # its sentences are independent draws, even where they are equal
    shape: tuple[int, int] | None = None  # for vectors: (words, dimensions)
