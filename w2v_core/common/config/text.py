"""The settings for reading and tokenizing text."""

from dataclasses import dataclass

from w2v_core.common.config.settings import setting, validate_config
from w2v_core.common.messages import Message


@dataclass(frozen=True, kw_only=True)
class TextConfig:
    """Text processing options. Saved with each model, so that queries are normalized alike."""

    min_count: int | None = setting(
        Message("Min count"),
        Message(
            "Words with a lower count are pruned from the vocabulary (gensim's min_count). "
            "Automatic: 1 for a few pages, 5 for a book."
        ),
        int,
        low=1,
        high=1_000_000,
    )
    max_words: int | None = setting(
        Message("Vocabulary cap"),
        Message("Keep only this many of the most frequent words (gensim's max_final_vocab)."),
        int,
        low=2,
        high=10**8,
    )
    keep_case: bool = setting(
        Message("Keep case"), Message("Treat Apple and apple as two words."), bool, False
    )
    encoding: str | None = setting(
        Message("Encoding"),
        Message("The files' encoding, such as gb18030, if the detected one is wrong."),
        str,
    )
    column: str | None = setting(
        Message("Column"),
        Message(
            "A table's text column, by heading or number. Automatic: the one with the most text."
        ),
        str,
    )
    lines: str = setting(
        Message("Line breaks"),
        Message(
            "Whether a line break ends a sentence (records) or is only a space (wrapped prose)."
        ),
        str,
        "auto",
        choices={
            "auto": Message("Automatic"),
            "split": Message("End a sentence"),
            "join": Message("Are spaces"),
        },
    )
    chinese: str = setting(
        Message("Chinese segmentation"),
        Message(
            "Automatic also finds the text's names and keeps them whole. Or segment with the "
            "dictionary alone, split at the spaces in the text, or make each character a token."
        ),
        str,
        "auto",
        choices={
            "auto": Message("Automatic"),
            "segment": Message("Dictionary"),
            "spaces": Message("Already spaced"),
            "characters": Message("By character"),
        },
    )
    numbers: str = setting(
        Message("Numbers"),
        Message("Keep each number as a word, merge them all into the word #, or drop them."),
        str,
        "keep",
        choices={
            "keep": Message("Keep"),
            "merge": Message("Merge into #"),
            "drop": Message("Drop"),
        },
    )
    words: tuple[str, ...] = setting(
        Message("Word list"),
        Message(
            "One a line: a name to keep whole, a phrase to join (Mrs Bennet), or aliases to merge "
            "(Elizabeth = Lizzy, Eliza)."
        ),
        tuple,
        (),
    )
    stop_words: tuple[str, ...] = setting(
        Message("Stop list"), Message("Words to leave out."), tuple, ()
    )
    drop_function_words: bool = setting(
        Message("Drop function words"),
        Message("Leave out the, of, and their like in English and Chinese."),
        bool,
        False,
    )
    phrases: bool = setting(
        Message("Find phrases"),
        Message("Join collocations into one token, such as new_york (gensim's Phrases)."),
        bool,
        False,
    )
    phrase_threshold: float = setting(
        Message("Phrase threshold"),
        Message("The minimum collocation score. Higher finds fewer phrases."),
        float,
        100.0,
        low=0,
        high=10**9,
    )

    as_is: bool = setting(
        Message("Read as it is"),
        Message("Remove nothing: keep tags, links, timestamps and headers."),
        bool,
        False,
    )
    drop_residue: bool = setting(
        Message("Drop boilerplate"),
        Message("Also remove whatever looks like markup, timestamps, ids or repeated lines."),
        bool,
        False,
    )

    def __post_init__(self) -> None:
        if isinstance(self.column, int):
            object.__setattr__(self, "column", str(self.column))
        validate_config(self)
