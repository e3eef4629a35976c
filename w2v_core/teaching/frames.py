"""Serialization of a lesson's steps for the player.

The names are those of reference.py, with U for W′. Values are the trace's, to six digits.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from w2v_core.common.errors import ExplorerError
from w2v_core.teaching.lesson import Lesson, LessonStep
from w2v_core.teaching.tracing import MAX_FULL_MATRIX_ROWS, Array, Trace, WeightChange
from w2v_core.teaching.tree_view import TreeView

Frame = dict[str, Any]

_SIGNIFICANT_DIGITS = 6
_MAX_SOFTMAX_OUTPUTS = 12  # displayed for a large softmax


class FrameSerializer:
    """A converter from the steps of one lesson to JSON-serializable frames."""

    def __init__(self, lesson: Lesson) -> None:
        model = lesson.model
        self._lesson, self._config, self._words = lesson, model.config, model.vocabulary.words
        ngrams = model.network.subwords.ngrams if model.network.subwords else ()
        self._names = self._words + [f"·{ngram}·" for ngram in ngrams]
        uses_tree = model.config.layer_info.uses_tree
        self._tree = TreeView(model.tree, model.vocabulary) if uses_tree else None
        self._tree_layouts: dict[int, Frame] = {}  # by target word

    def serialize_step(self, step: LessonStep) -> Frame:
        trace, position = step.trace, step.position
        visible_indices = self._select_visible_outputs(trace)
        inputs, outputs = trace.changes["input_vectors"], trace.changes["output_vectors"]
        rows = outputs.rows if len(visible_indices) == len(trace.outputs) else visible_indices
        loss, loss_after = round_for_json([trace.loss, trace.loss_after])
        hidden, hidden_gradient = round_for_json(
            self._select_active_blocks(trace, np.array([trace.hidden, trace.hidden_gradient]))
        )
        frame = {
            "step": step.number,
            **position._asdict(),
            "W": _serialize_matrix(inputs, inputs.rows, self._names.__getitem__),
            "parts": [[inputs.rows.index(row) for row in parts] for parts in trace.input_rows],
            "slots": trace.slots,
            "E": round_for_json(trace.input_vectors),
            "h": hidden,
            "U": _serialize_matrix(
                outputs, rows, self._get_output_name, lambda v: self._select_active_blocks(trace, v)
            ),
            "outputs": self._serialize_outputs(trace, visible_indices, rows),
            "loss": loss,
            "lossAfter": loss_after,
            "dh": hidden_gradient,
            "points": self._project_points(step, rows),
        }
        if biases := trace.changes.get("output_biases"):
            frame["b"] = _serialize_matrix(biases, rows, self._get_output_name)
        if trace.pooling is not None:
            frame["pooling"] = round_for_json(trace.pooling)
        if self._config.layer_info.scores_every_word:
            frame["rest"] = self._summarize_hidden_outputs(trace, visible_indices)
        if self._tree:
            target = self._lesson.sentences[position.sentence][position.targets[0]]
            if target not in self._tree_layouts:
                nodes = {row + len(self._words) for row in rows}
                self._tree_layouts[target] = {
                    "tree": [b._asdict() for b in self._tree.build_uniform_blocks(nodes)],
                    "path": self._tree.get_word_path(target),
                }
            frame |= self._tree_layouts[target]
        return frame

    def _get_output_name(self, row: int) -> str:
        """Return the word of output `row` or, for a tree node, its Huffman code prefix."""
        return self._tree.get_code(row + len(self._words)) if self._tree else self._words[row]

    def _select_visible_outputs(self, trace: Trace) -> list[int]:
        if (
            not self._config.layer_info.scores_every_word
            or len(trace.outputs) <= MAX_FULL_MATRIX_ROWS
        ):
            return list(range(len(trace.outputs)))
        return sorted(
            np.argsort(-trace.labels - trace.probabilities)[:_MAX_SOFTMAX_OUTPUTS].tolist()
        )

    def _serialize_outputs(
        self, trace: Trace, visible_indices: list[int], rows: list[int]
    ) -> list[Frame]:
        """Serialize the visible outputs, merging repeated noise samples into one with a count."""
        keys = {k: (*trace.outputs[k], float(trace.labels[k])) for k in visible_indices}
        counts, first = Counter(keys.values()), {keys[k]: k for k in reversed(visible_indices)}
        unique_indices = sorted(first.values())
        columns = {
            "y": trace.labels,
            "s": trace.scores,
            "p": trace.probabilities,
            "loss": trace.losses,
            "e": trace.errors,
        }
        if trace.log_expected is not None:
            columns["lnQ"] = trace.log_expected
        table = round_for_json(np.array([*columns.values()])[:, unique_indices].T)
        outputs = [
            {"rows": [rows.index(row) for row in trace.outputs[k]], "times": counts[keys[k]]}
            | dict(zip(columns, values, strict=True))
            for k, values in zip(unique_indices, table, strict=True)
        ]
        if trace.pooling is not None:
            for output, k in zip(outputs, unique_indices, strict=True):
                output["u"] = round_for_json(trace.output_vectors[k])
        return outputs

    def _summarize_hidden_outputs(self, trace: Trace, visible_indices: list[int]) -> Frame:
        """Return the contribution of the outputs that are not displayed to the softmax's sums."""
        others = np.delete(np.arange(len(trace.outputs)), visible_indices)
        error = trace.errors[others] @ self._select_active_blocks(
            trace, trace.output_vectors[others]
        )
        with np.errstate(over="ignore"):
            total = np.exp(trace.scores.astype(float)).sum()
        probability = trace.probabilities[others].sum()
        return {
            "count": len(others),
            "p": round_for_json(probability),
            "dh": round_for_json(error),
            "total": round_for_json(total),
        }

    def _select_active_blocks(self, trace: Trace, vectors: Array) -> Array:
        """Return `vectors` or, with word order, only the blocks that `trace` uses."""
        if not self._config.word_order:
            return vectors
        dim = self._config.dim
        blocks = [slot * dim + np.arange(dim) for slot in trace.slots]
        return vectors[..., np.concatenate(blocks)]

    def _project_points(self, step: LessonStep, rows: list[int]) -> Frame:
        """Return each vector's plot coordinates before and after `step`, as (x, y, x, y)."""
        trace, axes = step.trace, self._lesson.axes
        change = trace.changes["output_vectors"]

        def project_outputs(vectors: Array) -> Array:  # with word order, average the active blocks
            blocks = self._select_active_blocks(trace, vectors[np.searchsorted(change.rows, rows)])
            return blocks.reshape(len(rows), -1, len(axes)).mean(1) @ axes

        return {
            "inputs": round_for_json(np.hstack([vectors @ axes for vectors in step.vectors])),
            "outputs": round_for_json(
                np.hstack([project_outputs(change.before), project_outputs(change.after)])
            ),
            "h": round_for_json(trace.input_vectors.mean(0) @ axes),
        }


def round_for_json(values: ArrayLike) -> Any:
    """Round `values` to `_SIGNIFICANT_DIGITS`. Raise `ExplorerError` if any is not finite."""
    exact = np.asarray(values, float)
    if not np.isfinite(exact).all():
        raise ExplorerError("Training has diverged; lower the learning rate.")
    exponents = np.floor(np.log10(np.maximum(abs(exact), 1e-200)))
    scales = 10.0 ** (_SIGNIFICANT_DIGITS - 1 - exponents)
    return (np.rint(exact * scales) / scales).tolist()


def _serialize_matrix(
    change: WeightChange,
    rows: Sequence[int],
    get_name: Callable[[int], str],
    select_columns: Callable[[Array], Array] = np.asarray,
) -> Frame:
    parts = {"before": change.before, "change": change.after - change.before}
    parts |= zip(("m", "v"), change.moments or (), strict=False)
    visible_indices = np.searchsorted(change.rows, rows)
    tables = round_for_json([select_columns(values[visible_indices]) for values in parts.values()])
    return {
        "rows": list(rows),
        "names": [*map(get_name, rows)],
        "moved": change.updated_row_count,
        **dict(zip(parts, tables, strict=True)),
    }
