"""From files to a `Corpus`: readers, preprocessing, tokenization and the vocabulary."""

from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.notes import format_boilerplate_warning, is_text_altered
from w2v_core.corpus.reader import Source, read_lines
from w2v_core.corpus.report import (
    MIN_TOKENS_FOR_ANALOGIES,
    MIN_TOKENS_FOR_NEIGHBOURS,
    PreviewWord,
    ZipfPoint,
    build_corpus_report,
    build_word_list_report,
)
from w2v_core.corpus.sampling import SAMPLE_NAME_PATTERN
from w2v_core.corpus.tokenization.stop_words import format_stop_entry
from w2v_core.corpus.tokenization.tokens import is_unspaced
from w2v_core.corpus.tokenization.word_list import (
    get_aliases,
    get_detected_names,
    get_listed_names,
    remove_detected_names,
)
from w2v_core.corpus.vocabulary import Vocabulary
from w2v_core.corpus.word_table import WordRow, WordTable
