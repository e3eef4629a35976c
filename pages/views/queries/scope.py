"""The run, vectors and candidate words that a query applies to."""

from typing import NamedTuple

from pages.components import words
from pages.components.widgets import render_text_box
from w2v_core.embeddings import Vectors, resolve_word_list
from w2v_core.workspace.runs import LoadedRun


class QueryScope(NamedTuple):
    loaded_run: LoadedRun
    vectors: Vectors
    candidate_rows: list[int] | None  # the rows of the active selection

    def get_input_rows(self, label: str, key: str, example: tuple[str, ...]) -> list[int]:
        """Return `candidate_rows` or, if that is None, render a text box and return its rows."""
        if self.candidate_rows is not None:
            return self.candidate_rows

        def is_valid(typed_text: str) -> bool:
            return not resolve_word_list(self.vectors, typed_text).missing

        words.init_text_boxes(self.loaded_run, is_valid, **{key: ", ".join(example)})
        return words.parse_word_list(self.vectors, render_text_box(label, key, max_chars=2_000))
