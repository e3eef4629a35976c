"""Word class precision of nearest neighbours: an embedding metric that works on a single book.

The classes are WordNet's lexicographer files, such as noun.person and verb.motion. For Chinese they
are the parts of speech in jieba's dictionary, which has separate tags for person and place names.
"""

import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import rjieba
from sklearn.preprocessing import MultiLabelBinarizer

from w2v_core import Vectors
from w2v_core.corpus.tokenization.tokens import is_unspaced

WORDNET = Path("/usr/share/wordnet")
_PARTS_OF_SPEECH = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
_INFLECTIONS = {  # suffix>replacement rules that produce the lemma
    "noun": "s> es> ies>y",
    "verb": "s> es> ies>y ed> ed>e ing> ing>e",
    "adj": "er> er>e est> est>e",
    "adv": "",
}
_FIRST_NOUN_CLASS = 3  # lower class ids are adjectives and adverbs
_SKIPPED_WORD_COUNT, _MAX_WORDS, _NEIGHBOUR_COUNT, _STEM_LENGTH = 100, 3_000, 5, 4


def compute_class_precision(vectors: Vectors) -> float:
    """Return the fraction of a noun's or verb's five nearest neighbours that have its class.

    The random baseline is 0.03. Only words with a dominant class are used, excluding the 100 most
    frequent. Words that share their first four letters, or a Chinese character, do not count as
    neighbours, so spelling alone does not raise the score.
    """
    classified_words = [
        w for w in vectors.words[_SKIPPED_WORD_COUNT:] if _get_word_class(w) is not None
    ][:_MAX_WORDS]
    classes = np.array([_get_word_class(word) for word in classified_words])
    stems = MultiLabelBinarizer(sparse_output=True).fit_transform(
        word if is_unspaced(word) else [word[:_STEM_LENGTH]] for word in classified_words
    )
    unit = vectors.unit_matrix[[vectors.words.index(word) for word in classified_words]]
    cosines = np.where((stems @ stems.T).toarray(), -np.inf, unit @ unit.T)
    nearest = np.argsort(-cosines, axis=1)[:, :_NEIGHBOUR_COUNT]
    return float((classes[nearest] == classes[:, None])[classes >= _FIRST_NOUN_CLASS].mean())


@cache
def _get_word_class(word: str) -> int | None:
    """Return the class that has at least 60% of the occurrences of `word`, or None."""
    if is_unspaced(word):
        (_, tag), *other_tokens = rjieba.tag(word)
        is_unambiguous = not other_tokens and len(word) > 1 and tag != "x"
        return _FIRST_NOUN_CLASS + zlib.crc32(tag[:2].encode()) if is_unambiguous else None
    class_counts: Counter[int] = sum(
        (_load_class_counts()[form] for form in set(_generate_lemmas(word))), Counter()
    )
    dominant_classes = (
        class_id for class_id, count in class_counts.items() if count >= 0.6 * class_counts.total()
    )
    return next(dominant_classes, None) if len(word) >= _STEM_LENGTH else None


def _generate_lemmas(word: str) -> Iterator[tuple[str, str]]:
    for part_of_speech, inflections in _INFLECTIONS.items():
        yield from (
            (form, part_of_speech) for form in [word, *_load_irregular_forms(part_of_speech)[word]]
        )
        for suffix, replacement in (rule.split(">") for rule in inflections.split()):
            if word.endswith(suffix):
                yield word.removesuffix(suffix) + replacement, part_of_speech


@cache
def _load_class_counts() -> dict[tuple[str, str], Counter[int]]:
    """Return each lemma's counts by class in WordNet's tagged texts, smoothed for every sense."""
    if not (WORDNET / "index.sense").exists():
        sys.exit("This benchmark reads WordNet: apt-get install wordnet-base wordnet-sense-index")
    class_counts: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    for line in (WORDNET / "index.sense").read_text().splitlines():
        sense, *_, tag_count = line.split()
        lemma, _, lexical_sense = sense.partition("%")
        class_counts[lemma, _PARTS_OF_SPEECH[lexical_sense[0]]][int(lexical_sense[2:4])] += (
            10 * int(tag_count) + 1
        )
    return class_counts


@cache
def _load_irregular_forms(part_of_speech: str) -> dict[str, list[str]]:
    forms = defaultdict(list)
    for word, *lemmas in map(
        str.split, (WORDNET / f"{part_of_speech}.exc").read_text().splitlines()
    ):
        forms[word] += lemmas
    return forms
