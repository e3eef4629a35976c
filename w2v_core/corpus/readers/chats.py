"""Readers for the text exports of WhatsApp, WeChat and QQ."""

import re

from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.sources import Records

_DATE = r"(?P<date>\d{1,4}[-/.年] ?\d{1,2}[-/.月] ?\d{1,4}[.日]?)"
_TIME = r"(?:[^\W\d]{1,4} ?)?\d{1,2}[:.]\d\d(?:[:.]\d\d)?(?: ?[AaPp]\.? ?[Mm]\.?)?"
_TIMESTAMP = rf"{_DATE},? +{_TIME}"
_SENDER = r"(?P<sender>[^\n]{1,60}?)(?: ?\(\d+\)|<[^<>\n]+>)?"  # QQ adds a number or an address
_TIME_HINT = re.compile(r":\d\d|\d{4}\D{1,6}\d\d?\.\d\d|\.\d\d(?:\]| - )")  # a fast pre-check
_DAY_SEPARATOR = re.compile(r"(?m)^—+ *\d[\d\-/ ]+—+ *$")
# A notice may quote a colon, as in: Ann changed the subject to "Trip: May"
_SENDER_PREFIX = r'(?P<sender>(?:[^:：\n"“]|["“][^:：\n"”]{0,30}["”]){1,60})[:：] ?'
_INLINE_LAYOUTS = [
    re.compile(rf"(?m)^\u200e?{layout}")
    for layout in (
        # WhatsApp. A line with no sender is a notice.
        rf"\[?{_TIMESTAMP}(?:\] | [-–] )(?:{_SENDER_PREFIX})?",
        rf"\[{_TIME}, {_DATE}\] {_SENDER_PREFIX}",
        rf"{_TIMESTAMP} +(?![A-Z]+\b|[-– ]){_SENDER_PREFIX}(?=\S)",  # but not a log's INFO:
    )
]
_HEADER_LAYOUTS = [
    re.compile(rf"(?m)^{layout}")
    for layout in (
        rf"{_TIMESTAMP} +{_SENDER} *$",
        rf"{_SENDER}(?<![:：])[ (]+{_TIMESTAMP}\)?[:：]? *$",
    )
]
_DAY_GROUPED_LAYOUT = re.compile(
    r"(?m)^(?P<sender>[^\n]{1,60}?) +(?P<date>)\d\d:\d\d *$"
)  # WeChat's mail
# System notices and attachment placeholders.
_NOTICE = re.compile(
    r"""(?mx)
      ^\u200e.* | (?:^|\u200e)<[^<>\n]{4,80}>[ ]*$ | <This[ ]message[ ]was[ ]edited>
    | ^\S+\.\w{3,4}[ ]\([^()\n]+\)$ | ^(?:image|video|audio|sticker|GIF|document)[ ]omitted$
    | ^(?:This[ ]message[ ]was[ ]deleted | You[ ]deleted[ ]this[ ]message | null
        | Missed[ ](?:voice|video)[ ]call | Liked[ ]a[ ]message
        | Reacted[ ][^ \n]+[ ]to[ ]your[ ]message
        | .{1,60}[ ](?:sent[ ](?:an[ ]attachment|a[ ](?:photo|sticker|GIF|link))
                      |unsent[ ]a[ ]message|missed[ ](?:a[ ]call[ ]from[ ].+|your[ ]call)))\.?[ ]*$
    | \[(?:[\u4e00-\u9fff]{1,6}|QQ红包)\]
    | ^.{0,40}撤回了一条消息.?$ | ^={20,}$ | ^消息(?:分组|对象)[:：].*
    """
)
_WECHAT_EMOJI = re.compile(r"\[[A-Z][A-Za-z]{1,14}\]")  # such as [Smile]
_WHATSAPP_FILE_NAME = re.compile(r"WhatsApp[^/]*$|(^|/)_chat\.txt")
_ENCRYPTION_NOTICE = re.compile(
    r".*(end-to-end encrypted|端到端加密)|.{60,}WhatsApp"
)  # its first notice
_MAX_PREAMBLE_LINES = 8  # before the first message


def strip_notices(message: str) -> str:
    return _NOTICE.sub(" ", message)


def detect_layout(file: InputFile) -> re.Pattern[str] | None:
    """Return the pattern of a message header in `file`, or None if it is not a chat."""
    sample = _normalize_spaces("\n".join(file.prefix_lines[:100]))
    if len(_TIME_HINT.findall(sample)) < 2:
        return None
    if first_match := _INLINE_LAYOUTS[0].search("\n".join(sample.split("\n")[:4])):
        if _WHATSAPP_FILE_NAME.search(file.name) or _ENCRYPTION_NOTICE.match(
            sample, first_match.end()
        ):
            return first_match.re
        # A group's export begins with a notice for each member who was added.
        prefix = _normalize_spaces(file.prefix)
        headers = first_match.re.finditer(prefix)
        with_sender = [
            h for h in headers if h["sender"] and not prefix.startswith("\u200e", h.end())
        ]
        if len({header["sender"] for header in with_sender}) > 1:
            sample = "\n".join(prefix[with_sender[0].start() :].split("\n")[:100])
    line_count = sum(bool(line.strip()) for line in sample.split("\n"))
    for layout in (
        _INLINE_LAYOUTS
        + _HEADER_LAYOUTS
        + [_DAY_GROUPED_LAYOUT] * bool(_DAY_SEPARATOR.search(sample))
    ):
        matches = list(layout.finditer(sample))
        senders = [message["sender"] for message in matches if message["sender"]]
        if len(senders) < max(2, 0.6 * len(matches), line_count / 10):
            continue
        preamble_lines = sample.count("\n", 0, matches[0].start())
        is_at_top = preamble_lines <= (_MAX_PREAMBLE_LINES if "消息" in sample[:200] else 3)
        has_recurring_senders = len(senders) <= 4 or len(set(senders)) < 0.9 * len(senders)
        # In a log, the rest of the line is the text, and no line follows under it.
        if (
            is_at_top
            and has_recurring_senders
            and (layout in _INLINE_LAYOUTS or len(matches) <= 0.7 * line_count)
        ):
            return layout
    return None


def read_messages(file: InputFile) -> list[Records]:
    layout, text = detect_layout(file), _normalize_spaces(file.text)
    assert layout, "it was recognised"
    headers = list(file.budget.iter_with_polling(layout.finditer(text)))
    ends = [header.start() for header in headers[1:]] + [len(text)]
    with_sender = [
        (header, end) for header, end in zip(headers, ends, strict=True) if header["sender"]
    ]
    texts = [
        strip_notices(_DAY_SEPARATOR.sub("", text[header.end() : end]))
        for header, end in file.budget.iter_with_polling(with_sender)
    ]
    if layout not in _INLINE_LAYOUTS:
        texts = [_WECHAT_EMOJI.sub(" ", message) for message in texts]
    senders = [header["sender"].strip(" ~\u202a\u202c") for header, _ in with_sender]
    dates = [header["date"] for header, _ in with_sender]
    titles = [", ".join(filter(None, pair)) for pair in zip(senders, dates, strict=True)]
    return [Records(texts, {"sender": senders, "date": dates}, titles)]


def _normalize_spaces(text: str) -> str:
    return text.replace("\xa0", " ").replace("\u202f", " ")
