"""Removal of HTML tags and entities, and of the Project Gutenberg licence.

Links are removed later, during tokenization: see `tokens`.
"""

import html
import re
from collections import Counter

from w2v_core.corpus.readers.markup import BLOCK_TAGS, convert_note_references

# Only HTML tags, so that vector<int> and <Enter> are kept.
_INLINE_TAGS = """a abbr b big body center cite code del em figure font form html i iframe img input
ins label link mark meta nobr o:p q s small source span strike strong sub sup tbody thead title tt u
video wbr head"""
_TAG_NAMES = "|".join(sorted([*BLOCK_TAGS, *_INLINE_TAGS.split()]))
_VALUE = r"""(?:"[^"\x01]{0,2000}"|'[^'\x01]{0,2000}'|[^\s<>\x01]++)"""
_ATTRIBUTE = rf"(?:\s{{0,20}}[\w:-]+={_VALUE})"
# No match may cross the \x01 that starts another record.
_TAG = re.compile(
    rf"""(?isx) <(?:
        (script|style)\b (?:(?!<script|<style)[^\x01]){{0,20000}}? </\1\s*
      | !--(?:(?!<!--)[^\x01]){{0,5000}}?-- | !doctype[^<>\x01]{{0,200}}
      | /?(?P<name>{_TAG_NAMES})\b
        (?: (?:\s[\w-]+(?![\w=-]))? {_ATTRIBUTE}
            (?:{_ATTRIBUTE}|\s[\w-]+){{0,999}}+ )? \s*/?
    )>"""
)
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z][A-Za-z\d]{1,30});")
# Some data sets have a space or nothing for each ampersand. Prose has "#39;" and "amp;" too, so
# only a text with an unambiguous entity is repaired.
_UNAMBIGUOUS_BARE_ENTITY = re.compile(
    r";(?:(?<=quot;)(?<!iquot;)|(?<=nbsp;)|(?<=[sd]quo;)|(?:(?<=#39;)|(?<=#039;)|(?<=#146;)"
    r"|(?<=#8217;)|(?<=#x27;))(?=[a-z]))"
)
_BARE_ENTITY = re.compile(
    r"""(?x) \ ?( \#(?:0?3[2-9]|1[3-9]\d|2[0-5]\d|8[2-4]\d\d|x[0-9a-fA-F]{2,4}) | \b(?:amp|lt|gt)
    | quot | apos | nbsp | [lr][sd]quo | [mn]dash | hellip | [aeiou](?:acute|grave|uml) );"""
)
_GUTENBERG_MARKER = re.compile(
    r"\*\*\* ?(START|END) OF (?:THE|THIS) (?:COPYRIGHTED )?PROJECT GUTENBERG[^*]{0,300}\*\*\*"
)
_GUTENBERG_FOOTER = re.compile(
    r"End of (?:the |this )?Project Gutenberg.{0,300}\Z", re.I | re.DOTALL
)
_MAX_LICENCE_CHARACTERS = 40_000  # a longer part outside the markers is kept as text


def strip_html(text: str, removed: Counter[str]) -> str:
    """Decode entities and then strip tags. Entities come first, since feeds escape their tags."""

    def decode_entity(entity: re.Match[str]) -> str:
        decoded = html.unescape(f"&{entity[1]};")
        if decoded.endswith(";") and decoded != ";":  # not an entity, as in R&D;
            return entity[0]
        removed["entities"] += 1
        return decoded

    def replace_tag(tag: re.Match[str]) -> str:
        removed["tags"] += 1
        name = (tag["name"] or "img").lower()
        return "\n\n" if name in BLOCK_TAGS else " " * (name == "img")

    text = _ENTITY.sub(decode_entity, text) if "&" in text else text
    if _UNAMBIGUOUS_BARE_ENTITY.search(text):
        text = _BARE_ENTITY.sub(decode_entity, text)
    return _TAG.sub(replace_tag, convert_note_references(text)) if "<" in text else text


def strip_gutenberg_licence(text: str) -> str:
    """Return the text between the START and END markers of each book in `text`."""
    parts = _GUTENBERG_MARKER.split(text)
    markers = [None, *parts[1::2], None]
    body_parts = []
    for index, part in enumerate(parts[::2]):
        is_outside = markers[index] == "END" or markers[index + 1] == "START"
        if not is_outside or len(part) > _MAX_LICENCE_CHARACTERS:
            body_parts.append(part[:-400] + _GUTENBERG_FOOTER.sub("", part[-400:]))
    return "\n\n".join(body_parts) if parts[1:] else text
