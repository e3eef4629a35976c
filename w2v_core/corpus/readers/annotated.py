"""Text extraction from annotated corpora: CoNLL-U, POS-tagged text, WikiExtractor and Aozora."""

import html
import io
import re
from collections.abc import Iterator

import regex

from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.patterns import UNSPACED_SCRIPTS
from w2v_core.corpus.readers.sources import Records

_CONLLU_ROW = re.compile(r"\d+([-.]\d+)?(\t[^\t]+){5}\t(\d+|_)(\t[^\t]+){3}")
_SEARCH_UNSPACED = regex.compile(rf"[{UNSPACED_SCRIPTS}]").search
_TAG = r"/(?:[A-Za-z][A-Za-z\d$*+|-]{0,15}|-[A-Z]+-|[^\w\s/]{1,3}(?:-[a-z]+)*)(?:\][a-z]+)?(?!\S)"
_TAGGED = re.compile(rf"[^\s/]+{_TAG}")
# The People's Daily corpus numbers its lines, brackets long names and gives some readings.
_ANNOTATION = re.compile(rf"(?m)^\d{{8}}-[\d-]+/m|{_TAG}|(?<!\S)\[(?=[^\s/])|\{{[a-z]+\d\}}")
_ARTICLE = re.compile(r'(?m)^[ \t]*<doc id="[^"\n]*"[^\n]*? title="([^\n]*)">[ \t]*$')
_RUBY = regex.compile(r"《[\p{Hiragana}\p{Katakana}ー・ゝゞ／″＼ ]+》")
_AOZORA = regex.compile(rf"{_RUBY.pattern}|｜|※?［＃(?:[^［］\n]|［[^［］\n]*］)*］")
_AOZORA_HEADER_FOOTER = re.compile(
    r"(?ms)^-{20,}\n【テキスト中に現れる記号について】.*?^-{20,}$|^底本：.*?(?:ボランティアの皆さんです。|\Z)"
)


def is_conllu(file: InputFile) -> bool:
    rows = [line for line in file.prefix_lines[:50] if not line.startswith("#")]
    match_count = sum(bool(_CONLLU_ROW.fullmatch(row)) for row in rows)
    return file.has_suffix(".conllu") or (match_count > len(rows) / 2 and rows[0].startswith("1"))


def extract_conllu_text(file: InputFile) -> str:
    """Return each sentence's `text` comment, or its tokens if that is missing or unspaced."""
    import conllu

    lines = []
    for sentence in file.budget.iter_with_polling(
        conllu.parse_incr(io.StringIO(file.text), ["id", "form"])
    ):
        sentence_text = sentence.metadata.get("text")
        if not sentence_text or _SEARCH_UNSPACED(sentence_text):
            sentence_text = " ".join(
                word["form"] for word in sentence if isinstance(word["id"], int)
            )
        lines.append(sentence_text)
    return "\n".join(lines)


def is_tagged(file: InputFile) -> bool:
    """Return whether `file` has part-of-speech tags, as in The/DT baker/NN."""
    if file.prefix.count("/", 0, 300) < 3:
        return False
    tokens = [token for token in file.prefix[:3_000].split() if token.strip("[]=")]
    tags = [token.rpartition("/")[2] for token in tokens if _TAGGED.fullmatch(token)]
    has_short_tags = sum(len(tag) <= 3 or tag.isupper() or "-" in tag for tag in tags) > 0.7 * len(
        tags
    )
    return has_short_tags and len(tags) >= max(3, 0.8 * len(tokens))


def strip_pos_tags(file: InputFile) -> Iterator[str]:
    return (_ANNOTATION.sub("", part) for part in file.iter_parts())


def is_wikiextractor(file: InputFile) -> object:
    return _ARTICLE.match(file.prefix.lstrip())


def read_wiki_records(file: InputFile) -> list[Records]:
    _, *parts = _ARTICLE.split(file.text)
    texts = [text.replace("</doc>", "") for text in parts[1::2]]
    return [Records(texts, titles=[html.unescape(title) for title in parts[::2]])]


def is_aozora(file: InputFile) -> bool:
    """Return whether `file` has Aozora notes or kana ruby. In Chinese, 《》 marks book titles."""
    return "［＃" in file.prefix or len(_RUBY.findall(file.prefix)) >= 2


def extract_aozora_text(file: InputFile) -> str:
    return _AOZORA.sub("", _AOZORA_HEADER_FOOTER.sub("", file.text))
