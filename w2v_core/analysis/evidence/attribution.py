"""Attribution of two words' similarity to the sentences that give them shared contexts.

The attribution is a hypothesis, which `retraining.run_ablation` tests by excluding them.

Shapes: U occurrences of a word, S context slots, C contexts. With word order, a context is a word
in a specific slot.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from w2v_core.analysis.evidence.quotations import Quotation, Quoter
from w2v_core.common.config.training import TrainConfig
from w2v_core.corpus.corpus import Corpus
from w2v_core.corpus.pmi import POSITION_DECAY, compute_smoothed_ppmi
from w2v_core.corpus.subsets import TokenPositions, select_spans

_ATTRIBUTED_FRACTION = 0.2  # of each word's sentences
_MAX_WINDOW = 10  # tokens on each side
_QUOTATION_MARGIN = 70  # characters quoted on each side
_MAX_SEARCHED_OCCURRENCES = 200  # per word, when choosing quotations


class _Occurrences(NamedTuple):
    positions: TokenPositions  # [U]
    sentences: TokenPositions  # [U], with a duplicate mapped to its first occurrence
    contexts: TokenPositions  # [U, S], with C where the slot is empty


class AttributedSentence(NamedTuple):
    word: str
    contribution: float  # approximate drop in the cosine of the count vectors without it
    quotation: Quotation


class SentenceAttribution:
    """The sentences that contribute most to the similarity of rows `first` and `second`.

    `attributed_sentences` are the top fifth for each word, and `control_sentences` an equally large
    random sample of the rest.
    """

    def __init__(self, corpus: Corpus, config: TrainConfig, first: int, second: int) -> None:
        self._corpus, self._segment_bounds, self._quoter = (
            corpus,
            corpus.segments.bounds,
            Quoter(corpus),
        )
        window, vocabulary_size = min(config.window, _MAX_WINDOW), len(corpus.vocabulary)
        self._offsets = np.r_[-window:0, 1 : window + 1]
        block_count = len(self._offsets) if config.word_order else 1
        self._occurrences = [self._find_occurrences(row, block_count) for row in (first, second)]

        expected_rate = np.tile(corpus.vocabulary.counts / corpus.tokens, block_count)
        expected_rate *= len(self._offsets) / block_count
        decay = (
            np.repeat(POSITION_DECAY ** (abs(self._offsets) - 1), vocabulary_size)
            if config.word_order
            else 1
        )
        # The two words' rows in the count model, and each entry with its count decremented.
        rows, without_one, is_informative = [], [], np.ones(len(expected_rate), np.bool_)
        for occurrences in self._occurrences:
            observed = np.bincount(occurrences.contexts.ravel(), minlength=len(expected_rate) + 1)[
                :-1
            ].astype(float)
            expected = len(occurrences.positions) * expected_rate
            row = decay * compute_smoothed_ppmi(observed, expected)
            length = np.linalg.norm(row) or 1
            rows.append(row / length)
            without_one.append(
                decay * compute_smoothed_ppmi((observed - 1).clip(0), expected) / length
            )
            is_informative &= observed > expected
        cosine, self._weights = rows[0] @ rows[1], np.append(rows[0] * rows[1] * is_informative, 0)
        # An occurrence's contribution is the drop in that cosine without it. It is negative if the
        # other word never has its contexts.
        self._contributions = [
            np.append((own - decremented) * (other - cosine * own), 0)[occurrences.contexts].sum(1)
            for occurrences, own, other, decremented in zip(
                self._occurrences, rows, rows[::-1], without_one, strict=True
            )
        ]
        self.sentence_count = len(
            np.union1d(*(occurrences.sentences for occurrences in self._occurrences))
        )
        self.attributed_sentences, self.control_sentences = self._select_sentences()

    def exclude_sentences(self, sentences: TokenPositions) -> Corpus:
        """Return the corpus without `sentences` and their copies."""
        is_retained = ~np.isin(self._corpus.segments.originals, sentences)
        return select_spans(self._corpus, self._segment_bounds, is_retained)

    def find_parallel_quotations(self, count: int) -> list[list[Quotation]]:
        """Return up to `count` pairs of attributed sentences, with shared contexts highlighted.

        A sentence that contains both words is returned alone.
        """
        best = [self._rank_occurrences(side)[:_MAX_SEARCHED_OCCURRENCES] for side in (0, 1)]
        first_contexts, second_contexts = (
            occurrences.contexts[indices]
            for occurrences, indices in zip(self._occurrences, best, strict=True)
        )
        matches = (
            first_contexts[:, None, :, None] == second_contexts[None, :, None, :]
        )  # [U, U, S, S]
        is_shared, weights = matches.any(3), self._weights.copy()
        is_unused = np.ones(matches.shape[:2], np.bool_)
        quotations: list[list[Quotation]] = []
        while (
            len(quotations) < count
            and (shared := (is_shared * weights[first_contexts][:, None]).sum(2)).size
        ):
            if not (shared := shared * is_unused).any():
                break
            one, other = divmod(int(shared.argmax()), shared.shape[1])
            informative_matches = (
                matches[one, other] & (self._weights[first_contexts[one]] > 0)[:, None]
            )
            positions = [
                int(self._occurrences[0].positions[best[0][one]]),
                int(self._occurrences[1].positions[best[1][other]]),
            ]
            quotations.append(
                self._build_quotations(
                    positions, [informative_matches.any(1), informative_matches.any(0)]
                )
            )
            is_unused[one] = is_unused[:, other] = False
            weights[first_contexts[one][informative_matches.any(1)]] /= 4  # diversify the next pair
        return quotations

    def list_top_sentences(self, max_count: int) -> list[AttributedSentence]:
        """Return up to `max_count` attributed sentences per word, by descending contribution."""
        sentences = []
        for side, (occurrences, contributions) in enumerate(
            zip(self._occurrences, self._contributions, strict=True)
        ):
            for index in self._rank_occurrences(side)[:max_count]:
                position = int(occurrences.positions[index])
                word = self._corpus.vocabulary.words[self._corpus.ids[position]]
                sentences.append(
                    AttributedSentence(
                        word, float(contributions[index]), self._quoter.quote_sentence(position)
                    )
                )
        return sentences

    def _find_occurrences(self, row: int, block_count: int) -> _Occurrences:
        corpus, vocabulary_size = self._corpus, len(self._corpus.vocabulary)
        positions = np.flatnonzero(corpus.ids == row)
        sentences = np.searchsorted(self._segment_bounds, positions, "right") - 1
        context_positions = positions[:, None] + self._offsets
        is_in_sentence = (context_positions >= self._segment_bounds[sentences, None]) & (
            context_positions < self._segment_bounds[sentences + 1, None]
        )
        ids = corpus.ids[context_positions.clip(0, corpus.tokens - 1)]
        contexts = ids + vocabulary_size * (np.arange(len(self._offsets)) % block_count)
        contexts = np.where(
            is_in_sentence & (ids < vocabulary_size), contexts, block_count * vocabulary_size
        )
        return _Occurrences(positions, corpus.segments.originals[sentences], contexts)

    def _select_sentences(self) -> tuple[TokenPositions, TokenPositions]:
        top_sentences = []
        for occurrences, contributions in zip(self._occurrences, self._contributions, strict=True):
            sentences, sentence_indices = np.unique(occurrences.sentences, return_inverse=True)
            totals = np.bincount(sentence_indices, contributions)
            count = max(1, round(_ATTRIBUTED_FRACTION * len(sentences)))
            top_sentences.append(sentences[np.argsort(-totals, kind="stable")[:count]])
        attributed, control = np.union1d(*top_sentences), np.zeros(0, np.int64)
        rng = np.random.default_rng(0)
        for occurrences, count in zip(
            self._occurrences, (len(top_sentences[0]), len(attributed)), strict=True
        ):
            remaining = np.setdiff1d(occurrences.sentences, np.r_[attributed, control])
            control = np.r_[control, rng.permutation(remaining)[: count - len(control)]]
        return attributed, control

    def _rank_occurrences(self, side: int) -> TokenPositions:
        """Return the top occurrence in each attributed sentence, by descending contribution."""
        sentences, contributions = self._occurrences[side].sentences, self._contributions[side]
        ranked = np.argsort(-contributions, kind="stable")
        ranked = ranked[np.isin(sentences[ranked], self.attributed_sentences)]
        return ranked[np.sort(np.unique(sentences[ranked], return_index=True)[1])]

    def _build_quotations(
        self, positions: list[int], slots: list[NDArray[np.bool_]]
    ) -> list[Quotation]:
        context_positions = [
            (position + self._offsets[s]).tolist()
            for position, s in zip(positions, slots, strict=True)
        ]
        if len({*np.searchsorted(self._segment_bounds, positions, "right").tolist()}) == 1:
            return [
                self._quoter.quote_with_context(
                    positions, context_positions[0] + context_positions[1]
                ).truncate_text(2 * _QUOTATION_MARGIN)
            ]
        pairs = zip(positions, context_positions, strict=True)
        return [
            self._quoter.quote_with_context([position], context).truncate_text(_QUOTATION_MARGIN)
            for position, context in pairs
        ]
