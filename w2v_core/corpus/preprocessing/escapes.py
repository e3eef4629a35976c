r"""Decoding of escapes in text, such as b'caf\xc3\xa9', \n, \u00e9 or <U+00E9>."""

import re
from collections import Counter

from w2v_core.corpus.readers.sources import DOCUMENT_MARKER

_HEX = "[0-9a-fA-F]"
# A bytes literal that ends its line or field. A truncated one has no closing quote.
_LITERAL = re.compile(
    rf"(?m)(?<![^\s,{DOCUMENT_MARKER}])"
    rf"""b(['"])((?:\\.|(?!\1)[^\\\n]){{0,100000}})(\1?)(?=[,\t]| *$)"""
)
_LITERAL_START = re.compile(rf"""'(?<=(?<![^\s,{DOCUMENT_MARKER}])b')""")
_UNICODE_PREFIX = re.compile(r"""u(?<=[\[ ]u)(?<![^,] u)(?=['"])""")  # Python 2's [u'a', u'b']
_ESCAPE = re.compile(
    rf"""(?x) \\ (?:
      (?P<path> (?<=(?<![^\s"'({DOCUMENT_MARKER}])[A-Za-z]:\\) (?!n\\n|n[A-Z\d\W])
        [^\s{DOCUMENT_MARKER}]+ )
    | \\? (?: (?P<bytes> x{_HEX}{{2}} (?:\\\\?x{_HEX}{{2}}){{0,9999}} )
            | (?P<units> u{_HEX}{{4}} (?:\\\\?u{_HEX}{{4}}){{0,9999}} )
            | U(?P<code>000{_HEX}{{5}})
            | (?P<sign>[nrt"'/]) ) )
    """
)
_R_OR_EXCEL_ESCAPE = re.compile(rf"<U\+(000{_HEX}{{5}}|{_HEX}{{4}})>|_x(000[9AD])_")
_WHITESPACE_ESCAPES = {"n": "\n", "r": " ", "t": " "}
_CONTROL_OR_SURROGATE = re.compile("[\x00-\x09\x0b-\x1f\ud800-\udfff]")  # includes internal markers
_TRUNCATED_UTF8 = re.compile(rb"(?:[\xe0-\xf4]|[\xf0-\xf4][\x80-\xbf])[\x80-\xbf]\Z")
_BACKSLASHES = re.compile(r"\\\\*")
_MIN_ESCAPE_FRACTION = 0.8  # of the backslashes; LaTeX has \nu among other commands


def decode_escapes(text: str, repair_counts: Counter[str]) -> str:
    if ("<" in text and "<U+" in text) or ("_" in text and "_x000" in text):
        text, match_count = _R_OR_EXCEL_ESCAPE.subn(
            lambda match: _decode_code_point(match[1] or match[2]), text
        )
        repair_counts["escapes"] += match_count
    if "[" in text and "[u'" in text:
        text, match_count = _UNICODE_PREFIX.subn("", text)
        repair_counts["escapes"] += match_count
    has_escapes = "\\" in text and _has_escapes(text)
    if has_escapes or ("'" in text and _LITERAL_START.search(text)):
        text = _unwrap_bytes_literals(text, repair_counts)
    if not has_escapes:
        return text

    def replace_escape(escape: re.Match[str]) -> str:
        repair_counts["escapes"] += not escape["path"]
        return escape[0] if escape["path"] else _decode_escape(escape)

    return _ESCAPE.sub(replace_escape, text)


def _has_escapes(text: str) -> bool:
    escapes = [match[0] for match in _ESCAPE.finditer(text) if not match["path"]]
    has_distinctive_escape = any(escape.lstrip("\\")[0] in "nxuU" for escape in escapes)
    valid_count, total_count = (
        len(_BACKSLASHES.findall(part)) for part in ("".join(escapes), text)
    )
    return has_distinctive_escape and valid_count >= _MIN_ESCAPE_FRACTION * total_count


def _unwrap_bytes_literals(text: str, repair_counts: Counter[str]) -> str:
    """Strip b'...' from literals that have an escape, or if `text` has many literals.

    The condition protects dialect, such as b'lieve and goin'.
    """
    closed_count = sum(1 for match in _LITERAL.finditer(text) if match[3])
    has_many_literals = closed_count >= max(2, text.count("\n") / 20)

    def unwrap_literal(literal: re.Match[str]) -> str:
        is_literal = "\\x" in literal[2] or bool(
            literal[3] and (has_many_literals or "\\" in literal[2])
        )
        repair_counts["escapes"] += is_literal
        return literal[2] if is_literal else literal[0]

    return _LITERAL.sub(unwrap_literal, text)


def _decode_escape(escape: re.Match[str]) -> str:
    if character := escape["sign"]:
        return _WHITESPACE_ESCAPES.get(character, character)
    if escape["code"]:
        return _decode_code_point(escape["code"])
    data = bytes.fromhex(re.sub(r"[\\xu]", "", escape[0]))
    if escape["units"]:
        return _CONTROL_OR_SURROGATE.sub(" ", data.decode("utf-16-be", "replace"))
    from ftfy import guess_bytes

    # The leading space stops ftfy from taking \xff\xfe for a byte order mark.
    decoded, _ = guess_bytes(b" " + _TRUNCATED_UTF8.sub(b"", data))
    return _CONTROL_OR_SURROGATE.sub(" ", decoded[1:])


def _decode_code_point(code: str) -> str:
    return _CONTROL_OR_SURROGATE.sub(" ", chr(int(code, 16)))
