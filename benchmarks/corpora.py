"""English corpora for the benchmarks, all loaded from installed packages."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path
from shutil import which

from w2v_core import Corpus
from w2v_core.corpus.samples.catalogue import DEFAULT_SAMPLE, find_sample

GCIDE = Path("/usr/share/dictd/gcide.dict.dz")  # where Debian's dict-gcide installs it
_NLTK_FILE_PATTERNS = (
    "brown/c[a-r]??",
    "reuters/t*/*",
    "gutenberg/*.txt",
    "abc/*.txt",
    "movie_reviews/*/*.txt",
    "webtext/*.txt",
    "europarl_raw/english/*",
)


def load_dictionary_text() -> str:
    """Return GCIDE's definitions and quotations without markup, one paragraph per line."""
    if not GCIDE.exists():
        sys.exit("This benchmark reads the GCIDE dictionary: apt-get install dict-gcide")
    text = gzip.decompress(GCIDE.read_bytes()).decode("cp1252", errors="replace")
    # Remove pronunciations (between backslashes), etymologies and source notes (in brackets).
    text = re.sub(r"\\[^\\\n]*\\|\[[^\[\]]*\]", "", text)
    return "\n".join(" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))


def load_mixed_text() -> str:
    """Return NLTK's news, novels, reviews, debates and web pages, one paragraph per line."""
    if not (corpora_directory := Path(os.environ.get("NLTK_DATA", ""), "corpora")).is_dir():
        sys.exit("Install conda-forge's nltk_data, and set NLTK_DATA to the folder of that name.")
    lines = []
    for pattern in _NLTK_FILE_PATTERNS:
        for path in sorted(corpora_directory.glob(pattern)):
            text = re.sub(r"[^\n -~]", " ", path.read_bytes().decode("ascii", "ignore"))
            if pattern.startswith("brown"):  # strip the part-of-speech tags
                text = re.sub(r"/\S+", "", text)
            is_wrapped = pattern.startswith(("reuters", "gutenberg"))
            lines += re.split(r"\n\s*\n|\n {4,}" if is_wrapped else r"\n", text)
    return "\n".join(" ".join(line.split()) for line in lines if line.strip())


def load_english_text(name: str) -> str:
    """Return the text of the corpus `name`.

    "sample" is the State of the Union addresses, and "large" is GCIDE followed by the addresses.
    "verses" is the Bible with one clause per line, which measures the overhead of short sentences.
    "mixed" is NLTK's corpora, on which no hyperparameter is tuned.
    """
    if name == "mixed":
        return load_mixed_text()
    if name == "verses":
        return re.sub(r"[:;] ", "\n", "\n".join(load_book_paragraphs(None, "Gen1:1-Rev22:21")))
    addresses = "\n".join(find_sample(DEFAULT_SAMPLE).load().texts)
    return addresses if name == "sample" else load_dictionary_text() + "\n" + addresses


def load_book_paragraphs(file: str | None, verse_range: str) -> list[str]:
    """Return the paragraphs of the UTF-8 `file`.

    Without a `file`, return `verse_range` of the King James Bible, five verses per paragraph.
    """
    if file:
        text = Path(file).read_text(encoding="utf-8-sig")
        paragraphs = re.split(r"\n\s*\n|(?<=[。”！？])\s*\n", text)  # Chinese has one per line
        return [" ".join(paragraph.split()) for paragraph in paragraphs if paragraph.strip()]
    if not which("bible"):
        sys.exit("Give a file, or install the default book: apt-get install bible-kjv")
    lines = subprocess.check_output(["bible", "-f", verse_range], text=True).splitlines()
    verse_texts = [line.partition(" ")[2] for line in lines]
    return [" ".join(verse_texts[first : first + 5]) for first in range(0, len(verse_texts), 5)]


def write_gensim_corpus_file(corpus: Corpus, path: Path) -> None:
    """Write `corpus` to `path` in gensim's `corpus_file` format: one sentence per line."""
    with path.open("w", encoding="utf-8") as file:
        for index in range(corpus.sentence_count):
            print(*corpus.get_sentence(index), file=file)
