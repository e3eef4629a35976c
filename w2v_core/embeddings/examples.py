"""Default example queries: a sample's tested examples, or a corpus's frequent content words."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import compress, islice

from w2v_core.corpus.samples.catalogue import SAMPLES
from w2v_core.corpus.samples.published import GENERAL_CHINESE_EXAMPLES, GENERAL_EXAMPLES
from w2v_core.corpus.samples.sample import Sample, SampleExamples
from w2v_core.corpus.tokenization.stop_words import mark_content_words
from w2v_core.embeddings.queries import MAX_WATCHED, resolve_entries, resolve_word_list
from w2v_core.embeddings.vectors import Vectors
from w2v_core.embeddings.word_sets import RELATION_SETS, WEAT_SETS, WordSet

_MAX_CANDIDATES = 500
_EXAMPLE_WORD_COUNT = 8
_DEFAULT_ANALOGIES = {"king - man + woman": "queen", "国王 - 男人 + 女人": "王后"}
_MIN_CONTENT_WORDS = 30
_mark_content_words_cached = lru_cache(4)(mark_content_words)  # for each run and rerun on a text
_MIN_SET_ENTRIES = 4  # pairs of a relation, or words of each WEAT list, that have vectors


def find_sample_by_title(source: str) -> Sample | None:
    return next((sample for sample in SAMPLES.values() if sample.title == source), None)


def select_content_words(words: Sequence[str], source: str, count: int = 4) -> list[str]:
    """Return `count` example words: those of the sample `source`, or frequent content words."""
    sample = find_sample_by_title(source)
    if sample and count <= 4 and all(word in words for word in sample.examples.words):
        return list(sample.examples.words[:count])
    candidates = compress(words, _mark_content_words_cached(tuple(words[:_MAX_CANDIDATES])))
    return list(dict.fromkeys([*candidates, *words[:count]]))[:count]


def resolve_watched_words(vectors: Vectors, text: str, source: str) -> dict[str, int | None]:
    """Map each watched word in `text`, or each default word if it is blank, to its row or None."""
    select_words = partial(select_content_words, vectors.words, source)
    # a novel's most frequent content words are all names, so take every tenth
    default_words = select_words(3) if find_sample_by_title(source) else select_words(21)[::10]
    if not vectors.counts and all(word in vectors for word in GENERAL_EXAMPLES.words):
        default_words = [*GENERAL_EXAMPLES.words[:3]]  # a language model starts with fragments
    entries = resolve_entries(vectors, text.strip() or default_words)
    return dict(islice(entries.items(), MAX_WATCHED))


def select_content_rows(words: Sequence[str], count: int) -> list[int]:
    """Return the rows of the top `count` content words, or of any words if there are too few."""
    is_content = _mark_content_words_cached(tuple(words[: 8 * count]))
    rows = [*compress(range(len(words)), is_content)][:count]
    return rows if len(rows) >= _MIN_CONTENT_WORDS else [*range(min(count, len(words)))]


def build_examples(vectors: Vectors, source: str) -> SampleExamples:
    """Return example queries for `vectors`, which were trained on the text named `source`.

    Every word has a vector, unless the vocabulary has fewer than four words. Every analogy is one
    that `vectors` solves.
    """
    sample = find_sample_by_title(source)
    # A language model's first tokens are fragments, which make poor examples.
    general_examples = [] if vectors.counts else [GENERAL_EXAMPLES, GENERAL_CHINESE_EXAMPLES]
    for examples in [sample.examples] if sample else general_examples:
        if all(word in vectors for word in examples.list_words()):
            analogies = _filter_solved_analogies(vectors, examples.analogies or _DEFAULT_ANALOGIES)
            return replace(examples, analogies=analogies)
    words = select_content_words(vectors.words, "", _EXAMPLE_WORD_COUNT)
    first, second, third, fourth = (words * 4)[:4]
    neighbours = [
        word for word, _ in vectors.find_neighbours(vectors.lookup.require_row(first), 3)
    ] or [first]
    return SampleExamples(
        words=tuple(words[:4]),
        analogies=_filter_solved_analogies(vectors, _DEFAULT_ANALOGIES),
        pair=(first, neighbours[0]),
        group=tuple(dict.fromkeys([first, *neighbours, words[-1]])),
        axes=(first, second, third, fourth),
        axis_words=tuple(select_content_words(vectors.words, "", 2 * _EXAMPLE_WORD_COUNT)),
    )


def _filter_solved_analogies(vectors: Vectors, analogies: dict[str, str]) -> dict[str, str]:
    return {
        query: answer
        for query, answer in analogies.items()
        if all(word in vectors for word in query.split()[::2])
        if [word for word, _ in vectors.most_similar(query, 1)] == [answer]
    }


def select_relation_sets(vectors: Vectors) -> list[tuple[str, str]]:
    """Return the title and the pairs of each ready relation that `vectors` cover, best first.

    Pairs with a missing word are left out.
    """
    covered_sets = []
    for title, lists in RELATION_SETS:
        starts, ends = (resolve_entries(vectors, words).items() for words in lists)
        pairs = [
            f"{start}:{end}"
            for (start, start_row), (end, end_row) in zip(starts, ends, strict=False)
            if start_row is not None and end_row is not None
        ]
        if len(pairs) >= _MIN_SET_ENTRIES:
            covered_sets.append((title, pairs))
    covered_sets.sort(key=lambda covered_set: -len(covered_set[1]))
    return [(title, ", ".join(pairs)) for title, pairs in covered_sets]


def select_weat_sets(vectors: Vectors) -> list[WordSet]:
    """Return the ready WEAT sets that `vectors` cover."""
    return [
        word_set
        for word_set in WEAT_SETS
        if all(
            len(resolve_word_list(vectors, words).rows) >= _MIN_SET_ENTRIES
            for words in word_set.lists
        )
    ]
