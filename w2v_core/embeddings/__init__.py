"""Word embeddings: queries, import, export and evaluation sets. This package needs no torch."""

from w2v_core.embeddings.examples import (
    find_sample_by_title,
    resolve_watched_words,
    select_content_words,
    select_relation_sets,
    select_weat_sets,
)
from w2v_core.embeddings.expressions import Term
from w2v_core.embeddings.lookup import MissingWordError, WordLookup
from w2v_core.embeddings.queries import (
    MAX_WATCHED,
    Answers,
    CosineBaseline,
    ResolvedWordList,
    answer_query,
    compute_cosine_baseline,
    compute_cosine_matrix,
    find_watched_neighbours,
    get_analogy_arrows,
    is_analogy,
    list_analogy_relations,
    list_rare_words,
    rank_by_centroid_similarity,
    resolve_entries,
    resolve_word_list,
)
from w2v_core.embeddings.strips import VectorHeatmap, build_vector_heatmap
from w2v_core.embeddings.vectors import Ranking, Vectors
