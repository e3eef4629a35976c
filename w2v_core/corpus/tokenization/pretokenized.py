"""Detection of text in an unspaced script, such as Chinese, that is already tokenized."""

from collections import Counter
from statistics import mean, median_low

import regex

from w2v_core.corpus.readers.patterns import MAX_CLAUSE_FRACTION, is_clause
from w2v_core.corpus.tokenization.tokens import is_unspaced

_SAMPLE_CHARACTERS = 20_000
_TOKEN_AND_DELIMITER = regex.compile(r"(\w++)(?: *+(?=[/|]))?(.?)")
_LIST_DELIMITERS = "'\"/|;；、\t"  # a quotation mark closes each item of a Python or JSON list
_CLAUSE_DELIMITERS = ",， "  # these also separate the clauses of prose
_MIN_TOKENS = 5
_MAX_TERM_LENGTH = 10
_MAX_MEAN_LENGTH = 5  # characters; a line of verse has at least as many


def is_pretokenized(sample: str) -> bool:
    """Return whether `sample` consists of word-length runs that one delimiter separates."""
    if not is_unspaced(sample := sample[:_SAMPLE_CHARACTERS]):
        return False
    distinct_lines = "\n".join(dict.fromkeys(sample.split("\n")))
    all_pairs = _TOKEN_AND_DELIMITER.findall(distinct_lines)
    pairs = [pair for pair in all_pairs if is_unspaced(pair[0])]
    tokens = [token for token, _ in pairs]
    delimiters = Counter(delimiter for _, delimiter in pairs if delimiter)  # "" at a line's end
    if len(tokens) < max(_MIN_TOKENS, len(all_pairs) / 2) or not delimiters:
        return False
    delimiter, count = delimiters.most_common(1)[0]
    # Words are short or they recur, unlike clauses.
    are_words = median_low(map(len, tokens)) <= 2 or len(set(tokens)) < 0.7 * len(tokens)
    clause_count = sum(len(token) > _MAX_TERM_LENGTH or bool(is_clause(token)) for token in tokens)
    return (
        (delimiter in _LIST_DELIMITERS or (delimiter in _CLAUSE_DELIMITERS and are_words))
        and count > max(len(tokens) / 2, 0.85 * delimiters.total())
        and mean(map(len, tokens)) < _MAX_MEAN_LENGTH
        and clause_count < MAX_CLAUSE_FRACTION * len(tokens)
    )
