"""Readable names for a language model's tokens, whichever kind of tokenizer it has.

Tokenizers mark word boundaries differently: byte-level BPE writes Ġking and ing, SentencePiece
▁king and ing, and WordPiece king and ##ing. Here all are named as in WordPiece.
"""

from functools import cached_property
from operator import itemgetter
from typing import TYPE_CHECKING

import regex

from w2v_core.common.errors import ExplorerError
from w2v_core.corpus.tokenization.tokens import is_unspaced

if TYPE_CHECKING:
    from tokenizers import Tokenizer

_WORD = regex.compile(r"[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}'’_-]*[\p{L}\p{M}\p{N}])?")
_READABLE = regex.compile(r"[^\s\p{C}\ufffd]+")  # U+FFFD is decoded from part of a character
_BYTE_TOKEN = regex.compile(r"<0x\w\w>")  # SentencePiece's name for part of a rare character
# Byte-level tokenizers write a printable byte as itself, and the others as U+0100 and upwards.
_PRINTABLE_BYTES = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTE_BY_CHARACTER = {chr(byte): byte for byte in _PRINTABLE_BYTES} | {
    chr(256 + index): byte for index, byte in enumerate(sorted({*range(256)} - {*_PRINTABLE_BYTES}))
}


class TokenNamer:
    """The tokenizer of the model `name`, parsed on first use from its tokenizer.json."""

    def __init__(self, name: str, definition: bytes) -> None:
        self._name, self._definition = name, definition

    @cached_property
    def tokenizer(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        try:
            tokenizer = Tokenizer.from_buffer(self._definition)
        except ValueError as error:
            raise ExplorerError(
                "The tokenizer of {name} is damaged, or too new for the tokenizers package.",
                name=self._name,
            ) from error
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def list_tokens(self, row_count: int, has_pieces: bool) -> dict[str, int]:
        """Map each whole word, then each other token if `has_pieces`, to its id below `row_count`.

        Ids roughly follow frequency, except that WordPiece begins with every character.
        """
        words, pieces = dict[str, int](), dict[str, int]()
        for token, id in sorted(self.tokenizer.get_vocab().items(), key=itemgetter(1)):
            if id < row_count:
                if (name := self._name_token(token)) in words or name in pieces:
                    name = f"<{token}>"
                (words if _WORD.fullmatch(name) else pieces)[name] = id
        if self._kind == "wordpiece":
            words = dict(sorted(words.items(), key=lambda item: len(item[0]) == 1))
        return words | pieces if has_pieces else words

    def split_text(self, text: str) -> list[str]:
        """Return the names of the tokens that `text` has inside a sentence."""
        prefix = "" if is_unspaced(text) else "a"
        texts = prefix, f"{prefix} {text}".strip().encode(errors="replace").decode()
        prefix_ids, ids = (self.tokenizer.encode(t, add_special_tokens=False).ids for t in texts)
        tokens = [self.tokenizer.id_to_token(id) or "" for id in ids[len(prefix_ids) :]]
        names = [*map(self._name_token, tokens)]
        is_space_before_word = names[1:] and tokens[0] in ("Ġ", "▁") and _WORD.fullmatch(names[1])
        return names[1:] if is_space_before_word else names

    def find_whole_word(self, text: str) -> str | None:
        """Return the word that `text` is encoded as, such as cafe for Café, if it is one token."""
        names = self.split_text(text)
        return names[0] if len(names) == 1 and _WORD.fullmatch(names[0]) else None

    @cached_property
    def _kind(self) -> str:
        tokenizer = self.tokenizer
        if getattr(tokenizer.model, "continuing_subword_prefix", None) == "##":
            return "wordpiece"
        steps = f"{tokenizer.normalizer!r} {tokenizer.pre_tokenizer!r} {tokenizer.decoder!r}"
        return "bytes" if "ByteLevel" in steps else "sentencepiece" if "▁" in steps else "words"

    @cached_property
    def _added_tokens(self) -> set[str]:
        return {token.content for token in self.tokenizer.get_added_tokens_decoder().values()}

    def _name_token(self, token: str) -> str:
        """Return king for a token that begins a word, ##ing for a later one, or else <token>."""
        is_word_start, text = True, token
        if self._kind in ("bytes", "sentencepiece") and token not in self._added_tokens:
            if self._kind == "bytes":
                data = bytes(_BYTE_BY_CHARACTER.get(character, 0) for character in token)
                text = data.decode(errors="replace")
                if not _READABLE.fullmatch(text.removeprefix(" ")):
                    return f"<0x{data.hex().upper()}>"
            space = "Ġ" if self._kind == "bytes" else "▁"
            # No space precedes a Chinese word, and some vocabularies have no "▁a" or "Ġ7".
            is_word_start = bool(
                token.startswith(space)
                or token.endswith("</w>")  # CLIP marks the end of a word instead
                or _BYTE_TOKEN.fullmatch(token)
                or (is_unspaced(text) and _WORD.fullmatch(text))
                or (len(text) == 1 and self.tokenizer.token_to_id(space + token) is None)
            )
            text = text[token.startswith(space) :].removesuffix("</w>")
        if not _READABLE.fullmatch(text):
            return f"<{token}>"
        return text if is_word_start else f"##{text}"
