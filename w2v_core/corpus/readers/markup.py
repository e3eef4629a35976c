"""Text extraction from HTML, Markdown and XML, with a blank line between blocks."""

import html
import re
from collections import Counter, defaultdict
from itertools import islice
from typing import Any

from lxml import etree

from w2v_core.common.messages import Note
from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.json_records import build_keyed_table
from w2v_core.corpus.readers.patterns import SUPERSCRIPTS
from w2v_core.corpus.readers.sources import DOCUMENT_MARKER, Records
from w2v_core.corpus.readers.tables import count_cell_words

# Not "head": where no <body> ends it, libxml2 keeps in it the elements that are new in HTML5.
_HIDDEN_TAGS = {"title", "xml", "script", "style", "noscript", "template", "svg", "nav", "rt", "rp"}
_HTML = re.compile(r"\s*(<(\?|!--)[^>]*>\s*){0,9}<(!doctype html|html)", re.IGNORECASE)
_XML = re.compile(r"\s*<(\?xml|TEI|teiCorpus|alto |DOC>|doc>)")
_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---\n", re.DOTALL)
_MAX_NESTING = 100
# A superscript, or a link to a note. Any fragment link counts if it directly follows a word.
_NOTE_REFERENCE = re.compile(
    r"""(?isx) <(?: sup\b | a\b(?=[^<>]{0,300}(?:noteref|footnote-?ref|fnanchor))
    | (?<=[\w.,;:!?”’)]<)a\b(?=[^<>]{0,300}\#) ) [^<>\x01]{0,500}>
    (?:<[^<>\x01]{0,500}>|[\[(]|&\#91;){0,5}
    (\d[\d,–\ -]{0,20}|(?:(?<=\[)|(?<=">))[a-z]) (?=(?:[\])]|&\#93;)?<)"""
)
_LIST_OR_QUOTE = re.compile(r"(?m)^(?:[ \t>]|[-+*] |\d+[.)] )+")

_PROLOG = re.compile(r"(?s)(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^\[>]*(?:\[.*?\])?\s*>)*")
_XML_SPECIAL = re.compile(r"(?s)<!\[CDATA\[.*?\]\]>|&(?:#?\w+;)?|<(?![\w/!?])")
# TEI's names, which most other vocabularies for text borrow.
_APPARATUS_TAGS = ("teiHeader", "note", "fw", "del", "rdg", "figDesc", "speaker", "facsimile", "rt")
_INLINE_TAGS = {
    "hi",
    "emph",
    "name",
    "persName",
    "placeName",
    "ref",
    "foreign",
    "choice",
    "seg",
    "q",
}
_INLINE_TAGS |= {"corr", "reg", "expan", "app", "lem", "pb", "lb", "i", "b", "em", "span", "a"}
_ALTO_WORDS = ("{*}String", "{*}HYP")
_TOKEN_TAGS = {"w", "c", "pc", "tok", "token", "word", "wf", "mw", "punc"}
_XML_BLOCK_TAGS = {"p", "l", "s", "ab", "head", "item", "line", "para"}
_PROSE_TAGS = _XML_BLOCK_TAGS | {"title", "said"}
_MIN_MEAN_WORDS = 3  # per element, for a tag to count as text
BLOCK_TAGS = {
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "dd", "div", "dt"),
    *("figcaption", "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main"),
    *("option", "p", "pre", "section", "summary", "td", "th", "tr", "table", "ul", "ol", "dl"),
}


class _VisibleTextTarget:
    """An lxml parser target. A tree would be silently truncated at libxml2's depth limit."""

    def __init__(self) -> None:
        self._fragments: list[str] = []
        self._hidden_depth = 0

    def start(self, tag: str, attributes: Any) -> None:
        self._hidden_depth += tag in _HIDDEN_TAGS
        if tag in BLOCK_TAGS:
            self.data("\n\n" + DOCUMENT_MARKER * (tag in ("h1", "h2")))

    def end(self, tag: str) -> None:
        self._hidden_depth -= tag in _HIDDEN_TAGS
        if tag in BLOCK_TAGS:
            self.data("\n\n")

    def data(self, text: str) -> None:
        if not self._hidden_depth:
            self._fragments.append(text)

    def close(self) -> str:
        return "".join(self._fragments)


def convert_note_references(page: str) -> str:
    """Replace <sup>2</sup> with ² in `page`, and put a space before a letter reference."""
    return _NOTE_REFERENCE.sub(
        lambda m: m[0][: -len(m[1])] + " " * m[1].isalpha() + m[1].translate(SUPERSCRIPTS), page
    )


def is_html(file: InputFile) -> object:
    return file.has_suffix(".html", ".htm", ".xhtml") or _HTML.match(file.prefix)


def is_xml(file: InputFile) -> object:
    return file.has_suffix(".xml", ".tei", ".sgml", ".sgm", ".rss") or _XML.match(file.prefix)


def extract_html_text(page: str) -> str:
    page = convert_note_references(page)
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, target=_VisibleTextTarget())
    return str(etree.fromstring(page.encode(errors="replace") or b" ", parser))


def extract_markdown_text(markdown: str) -> str:
    from markdown_it import MarkdownIt

    parser = MarkdownIt(options_update={"maxNesting": _MAX_NESTING})
    parser.enable(["table", "strikethrough"])
    for rule in ("link_open", "image"):  # each would repeat its address, however long
        parser.add_render_rule(rule, lambda *_: "")
    tokens = parser.parse(markdown := _FRONT_MATTER.sub("", markdown))
    if any(token.level >= _MAX_NESTING - 1 for token in tokens):  # the parser drops deeper content
        tokens = parser.parse(_LIST_OR_QUOTE.sub("\n", markdown))
    return extract_html_text(parser.renderer.render(tokens, parser.options, {}))


def extract_xml_text(file: InputFile) -> str | list[Records]:
    """Extract the text of `file`, omitting elements that hold data such as ids and dates."""
    root = _parse_xml(file)
    if root.find("{*}alto") is not None:
        return "".join(map(_get_alto_text, root.iter("{*}TextBlock", "{*}TextLine", *_ALTO_WORDS)))
    if tag := _find_attribute_text_tag(root):
        rows = (("", {_get_local_name(k): v for k, v in row.items()}) for row in root.iter(tag))
        return [build_keyed_table(file, rows).to_records(file)]
    blocks = _collect_blocks(root)
    word_counts = defaultdict(list)
    for tag, text in blocks:
        word_counts[tag].append(count_cell_words(text))
    main_tag = max(word_counts, key=lambda tag: sum(word_counts[tag]), default=None)
    data_tags = [
        tag
        for tag, words in word_counts.items()
        if sum(words) < _MIN_MEAN_WORDS * len(words)
        and tag.lower() not in _PROSE_TAGS
        and tag != main_tag
    ]
    if data_tags:
        file.notes.append(
            Note(
                "{name}: elements with no sentences are skipped ({data}).",
                name=file.name,
                data=", ".join(data_tags[:12]),
            )
        )
    omitted_tags = set(data_tags)
    return "\n\n".join(
        DOCUMENT_MARKER * (t == "head") + text for t, text in blocks if t not in omitted_tags
    )


def _get_alto_text(element: Any) -> str:
    """Return the text of an ALTO (OCR) element. SUBS_CONTENT has a hyphenated word in full."""
    name, content = _get_local_name(element.tag), element.get("CONTENT", "")
    if name == "HYP":
        return "" if element.xpath("preceding-sibling::*[1]/@SUBS_CONTENT") else "\xad"
    if whole_word := element.get("SUBS_CONTENT"):
        content = {"HypPart1": whole_word, "HypPart2": ""}.get(element.get("SUBS_TYPE"), content)
    return {"TextBlock": "\n\n", "TextLine": "\n"}.get(name, " " + content)


def _find_attribute_text_tag(root: Any) -> str | None:
    """Return the tag whose attributes hold most of the text, as in <row Body="..."/>, or None."""
    elements = list(islice(root.iter("*"), 5_000))
    values = {(element.tag, value) for element in elements for value in element.values()}
    words = Counter[str]()
    for tag, value in sorted(values):
        words[tag] += count if (count := count_cell_words(value)) >= _MIN_MEAN_WORDS else 0
    content_word_count = sum(
        count_cell_words(f"{_get_element_text(e)} {e.tail or ''}") for e in elements
    )
    return next(
        (tag for tag, count in words.most_common(1) if count > 2 * content_word_count), None
    )


def _parse_xml(file: InputFile) -> Any:
    """Parse `file` leniently: corpora often have many roots, HTML entities and bare ampersands."""

    def repair_escape(match: re.Match[str]) -> str:
        needs_escaping = html.unescape(match[0]) != match[0] or len(match[0]) == 1
        return (
            html.escape(html.unescape(match[0]))
            if needs_escaping and match[0][:2] != "<!"
            else match[0]
        )

    prolog = _PROLOG.match(file.text)
    assert prolog, "it may be empty"
    body = _XML_SPECIAL.sub(repair_escape, file.text[prolog.end() :])
    parser = etree.XMLParser(
        encoding="utf-8", recover=True, huge_tree=True, remove_comments=True, remove_pis=True
    )
    root = etree.fromstring(f"{prolog[0].lstrip()}<all>{body}</all>".encode(), parser)
    if errors := parser.error_log.filter_from_fatals():
        file.notes.append(
            Note(
                "{name}, line {line:,}, is not valid XML, so some text may be missing.",
                name=file.name,
                line=errors[0].line,
            )
        )
    for choice in root.iter("{*}choice"):
        etree.strip_elements(choice, "{*}sic", "{*}orig", "{*}abbr", with_tail=False)
    has_only_notes = next(root.iter("{*}p", "{*}l", "{*}s"), None) is None
    apparatus = (name for name in _APPARATUS_TAGS if not (name == "note" and has_only_notes))
    etree.strip_elements(root, *(f"{{*}}{name}" for name in apparatus), with_tail=False)
    return root


def _collect_blocks(root: Any) -> list[tuple[str, str]]:
    """Return (tag, text) for each block. An element inside mixed content is treated as inline."""
    blocks: list[tuple[str, str]] = []
    fragments: list[str] = []
    stack: list[tuple[str, bool, bool]] = [("", True, False)]  # tag, is_block, has_text

    def flush_block() -> None:
        if text := "".join(fragments).strip():
            blocks.append((stack[-1][0], "".join(map(str.strip, text.split("\0")))))
        fragments.clear()

    for event, element in etree.iterwalk(root, ("start", "end")):
        name = _get_local_name(element.tag)
        if event == "start":
            is_token = name in _TOKEN_TAGS or bool(name and element.get("word"))
            is_inline = (
                name in _INLINE_TAGS or is_token or (stack[-1][2] and name not in _XML_BLOCK_TAGS)
            )
            if not is_inline:
                flush_block()
            has_text = any((t or "").strip() for t in [element.text, *(e.tail for e in element)])
            stack.append((stack[-1][0] if is_inline else name, not is_inline, has_text))
            is_word_boundary = is_token or name in ("lb", "br")
            is_joined = element.get("break") == "no" or (
                name == "lb" and fragments[-1:] and fragments[-1].endswith("-")
            )
            if is_joined and fragments:
                fragments[-1] = fragments[-1].rstrip("-¬")
            fragments.append("\0" if is_joined else " " * is_word_boundary)
            fragments.append(_get_element_text(element) if name else "")
        else:
            if stack[-1][1]:
                flush_block()
            stack.pop()
            fragments.append(element.tail or "")
    return blocks


def _get_element_text(element: Any) -> str:
    """Return the text of `element`, or the attribute in which a treebank stores its word."""
    word = element.get("word") or (
        _get_local_name(element.tag) in _TOKEN_TAGS and element.get("form")
    )
    return str(element.text or word or "")


def _get_local_name(tag: object) -> str:
    """Return `tag` without its namespace, or "" for an undeclared entity."""
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""
