"""Decoding of bytes, with the `encoding` option or the encoding that chardet detects."""

import codecs
from collections.abc import Iterator

import chardet

from w2v_core.common.errors import ExplorerError
from w2v_core.common.messages import Message, Note
from w2v_core.corpus.readers.sources import NotTextError

_MIN_CONFIDENCE = 0.2  # chardet reports less for a short input, or if no encoding fits
_MIME_TYPE_NAMES = {
    "image": Message("an image"),
    "audio": Message("a sound file"),
    "video": Message("a video"),
    "font": Message("a font"),
}
_EXECUTABLE_MIME_KEYWORDS = ("elf", "executable", "mach", "wasm", "java")
# UTF-8, and the code pages in which Windows writes the file names of a zip.
_FILE_NAME_ENCODINGS = [
    *("utf-8", "cp437", "cp850", "cp852", "cp866"),
    *("cp932", "cp949", "gb18030", "big5hkscs"),
]


class Decoder:
    """An incremental decoder that uses the encoding detected in a file's first block."""

    def __init__(self, name: str, explicit_encoding: str | None = None) -> None:
        self.encoding: str | None = None
        self._name, self._explicit_encoding = name, explicit_encoding
        self._replacement_count, self._is_guess = 0, False

    def decode_block(self, data: bytes, is_last: bool = True) -> str:
        if self.encoding is None:
            self._select_encoding(data)
        text = self._decoder.decode(data, is_last)
        self._replacement_count += text.count("\ufffd")
        return text

    @property
    def notes(self) -> Iterator[Note]:
        note_values = {"name": self._name, "encoding": self.encoding}
        if (count := self._replacement_count) == 1:
            yield Note("{name}: 1 character is not valid {encoding}.", **note_values)
        elif count:
            yield Note(
                "{name}: {count:,} characters are not valid {encoding}.",
                count=count,
                **note_values,
            )
        if self._is_guess:
            yield Note(
                "{name}: {encoding} is only a guess. If the words look wrong, name the encoding.",
                **note_values,
            )

    def _select_encoding(self, data: bytes) -> None:
        detection = detect_encoding(data)
        if (encoding := self._explicit_encoding or detection["encoding"]) is None:
            raise NotTextError(
                "{name} looks like {found}, not text; choose another file, or name its encoding if "
                "it is text after all.",
                name=self._name,
                found=describe_mime_type(detection["mime_type"]),
            )
        try:
            b"a".decode(encoding, "replace")
        except (LookupError, UnicodeError):
            raise ExplorerError(
                'There is no encoding "{encoding}"; try utf-8 or gb18030.', encoding=encoding
            ) from None
        self._decoder = codecs.getincrementaldecoder(encoding)("replace")
        self._is_guess = not self._explicit_encoding and detection["confidence"] < _MIN_CONFIDENCE
        self.encoding = encoding


def detect_encoding(data: bytes) -> chardet.DetectionDict:
    """Detect the encoding of `data`. ASCII is reported as UTF-8, since more blocks may follow."""
    detection = chardet.detect(
        data, max_bytes=len(data) or 1, prefer_superset=True, compat_names=False
    )
    if detection["encoding"] == "cp1252" and data.isascii():  # chardet's superset of ASCII
        detection["encoding"] = "utf-8"
    return detection


def detect_file_name_encoding(names: bytes) -> str:
    """Detect the encoding of an archive's file `names`. The zip format's default is cp437."""
    detection = chardet.detect(
        names, include_encodings=_FILE_NAME_ENCODINGS, no_match_encoding="cp437"
    )
    return detection["encoding"] or "cp437"


def describe_mime_type(mime_type: str | None) -> str:
    """Return a description of `mime_type`, such as "an image (image/png)"."""
    mime_type = mime_type or "unknown"
    is_executable = any(word in mime_type for word in _EXECUTABLE_MIME_KEYWORDS)
    kind = (
        Message("a program")
        if is_executable
        else _MIME_TYPE_NAMES.get(mime_type.split("/")[0], Message("binary data"))
    )
    return Message("{kind} ({detail})", kind=kind, detail=mime_type)
