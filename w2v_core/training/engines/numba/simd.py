"""Lets a numba kernel treat a word vector as one value, as in `error += g * load_row(W, i)`.

A row is stored in the CPU's vector registers, and each operation is unrolled for its width. The
width is part of the matrix's dtype, so numba compiles and caches a kernel for each width. LLVM maps
the 16-float vectors used here to the CPU's instruction set (AVX-512, AVX2, NEON).

This file only generates code: word2vec is in `kernels`.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 16  # floats in one 64-byte cache line
_HALF_LANES, _LINE_BYTES = LANES // 2, 4 * LANES
_LINE = ir.VectorType(ir.FloatType(), LANES)
_INT = ir.IntType(32)
_FMA_FLAGS = ("contract",)  # a multiply and an add may become one instruction

PaddedRows = NDArray[np.void]


def to_rows(matrix: NDArray[np.float32], extra_rows: int = 0) -> PaddedRows:
    """Copy `matrix` and append `extra_rows`, each zero-padded to whole, aligned cache lines."""
    count, dim = len(matrix) + extra_rows, matrix.shape[1]
    values = (
        np.float32,
        -(-dim // _HALF_LANES) * _HALF_LANES,
    )  # the kernels skip a last half line of zeros
    size = -(-dim // LANES) * _LINE_BYTES
    row = np.dtype({"names": ["values"], "formats": [values], "itemsize": size})
    memory = np.zeros(count * row.itemsize + _LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _LINE_BYTES
    rows = memory[start : start + count * row.itemsize].view(row)
    rows["values"][: len(matrix), :dim] = matrix
    return rows


class RowType(types.Type):
    """numba's type for a row of `width` floats. Its `lines` are LLVM vector types."""

    def __init__(self, width: int) -> None:
        sizes = [min(LANES, width - first) for first in range(0, width, LANES)]
        self.lines = [ir.VectorType(ir.FloatType(), size) for size in sizes]
        super().__init__(f"Row({width})")


@register_model(RowType)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, row: RowType) -> None:
        super().__init__(manager, row, ir.LiteralStructType(row.lines))


def _get_row_type(rows: Any) -> RowType:
    return RowType(rows.dtype.typeof("values").shape[0])


def _get_line_pointers(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """Return a pointer to each cache line of `rows[index]`, where `args` starts (rows, index)."""
    rows = context.make_array(signature.args[0])(context, builder, args[0])
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    first = builder.bitcast(builder.gep(rows.data, [index]), _LINE.as_pointer())
    return [
        builder.bitcast(builder.gep(first, [_INT(line_index)]), line.as_pointer())
        for line_index, line in enumerate(_get_row_type(signature.args[0]).lines)
    ]


def _unpack_row(builder: Any, row: Any) -> list[Any]:
    return [builder.extract_value(row, line) for line in range(len(row.type.elements))]


def _pack_row(builder: Any, lines: Iterable[Any]) -> Any:
    return cgutils.pack_struct(builder, list(lines))


def _select_lanes(builder: Any, vector: Any, lanes: Iterable[int]) -> Any:
    indices = list(lanes)
    mask = ir.Constant(ir.VectorType(_INT, len(indices)), indices)
    return builder.shuffle_vector(vector, vector, mask)


def _fold_line(builder: Any, line: Any) -> Any:
    half = line.type.count // 2
    low, high = range(half), range(half, 2 * half)
    return builder.fadd(_select_lanes(builder, line, low), _select_lanes(builder, line, high))


def _sum_lanes(builder: Any, line: Any) -> Any:
    while line.type.count > 1:
        line = _fold_line(builder, line)
    return builder.extract_element(line, _INT(0))


def _broadcast_scalar(builder: Any, number: Any) -> Any:
    first_lane = builder.insert_element(ir.Constant(_LINE, None), number, _INT(0))
    return _select_lanes(builder, first_lane, [0] * LANES)


def _disable_unrolling(builder: Any) -> None:
    """Emit an empty instruction that LLVM may not duplicate, so it cannot unroll the loop.

    Loops over rows have few iterations, and a different number for each window. Unrolled, each
    would have several exit branches for the CPU to mispredict.
    """
    barrier = builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    for attribute in ("convergent", "readnone", "nounwind"):
        barrier.attributes.add(attribute)


@intrinsic
def load_row(typing_context: Any, rows: Any, index: Any) -> Any:
    """Return rows[index]."""

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        _disable_unrolling(builder)
        addresses = _get_line_pointers(context, builder, signature, args)
        return _pack_row(builder, (builder.load(line, align=_LINE_BYTES) for line in addresses))

    return _get_row_type(rows)(rows, index), emit_ir


@intrinsic
def store_row(typing_context: Any, rows: Any, index: Any, row: Any) -> Any:
    """Set rows[index] = row."""

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> None:
        addresses = _get_line_pointers(context, builder, signature, args)
        for line, address in zip(_unpack_row(builder, args[2]), addresses, strict=True):
            builder.store(line, address, align=_LINE_BYTES)

    return types.void(rows, index, row), emit_ir


@intrinsic
def prefetch_row(typing_context: Any, rows: Any, index: Any) -> Any:
    """Start fetching rows[index] from memory, to be written soon."""

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> None:
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        for_writing, high_locality, data_cache = _INT(1), _INT(3), _INT(1)
        for address in _get_line_pointers(context, builder, signature, args):
            pointer = builder.bitcast(address, cgutils.voidptr_t)
            builder.call(hint, [pointer, for_writing, high_locality, data_cache])

    return types.void(rows, index), emit_ir


@intrinsic
def create_zero_row(typing_context: Any, rows: Any) -> Any:
    """Return a row of zeros, as wide as those of `rows`."""

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), None)

    return _get_row_type(rows)(rows), emit_ir


@intrinsic
def compute_dot(typing_context: Any, left: Any, right: Any) -> Any:
    """Return the dot product of two rows."""

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(_unpack_row(builder, args[0]), _unpack_row(builder, args[1]), strict=True)
        total, *products = (builder.fmul(a, b, flags=_FMA_FLAGS) for a, b in pairs)
        for product in products:
            total = total if total.type == product.type else _fold_line(builder, total)
            total = builder.fadd(total, product, flags=_FMA_FLAGS)
        return _sum_lanes(builder, total)

    return types.float32(left, right), emit_ir


@intrinsic
def compute_logistic_steps(
    typing_context: Any, logits: Any, signs: Any, first: Any, learning_rate: Any
) -> Any:
    """Replace LANES `logits` from `first` by their steps, and return their loss.

    A step is learning_rate x sign x sigmoid(-sign x logit), and a sign of 0 masks a lane.
    Polynomials approximate exp and log, to within 0.0001.
    """

    def emit_ir(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def get_pointer(argument_index: int) -> Any:
            values = context.make_array(signature.args[argument_index])(
                context, builder, args[argument_index]
            )
            lanes = ir.VectorType(values.data.type.pointee, LANES)
            return builder.bitcast(builder.gep(values.data, [args[2]]), lanes.as_pointer())

        def emit_product(left: Any, right: Any) -> Any:
            return builder.fmul(left, right, flags=_FMA_FLAGS)

        def emit_polynomial(x: Any, *coefficients: float) -> Any:
            total, *lower = (_LINE(float(value)) for value in reversed(coefficients))
            for coefficient in lower:
                total = builder.fadd(emit_product(total, x), coefficient, flags=_FMA_FLAGS)
            return total

        sign = builder.sitofp(builder.load(get_pointer(1), align=1), _LINE)
        margin = emit_product(sign, builder.load(get_pointer(0), align=4))
        is_correct = builder.fcmp_ordered(">", margin, _LINE(0.0))
        magnitude = builder.select(is_correct, margin, builder.fneg(margin))
        exponential = emit_polynomial(
            magnitude, 1, 1 / 16, 1 / 16**2 / 2, 1 / 16**3 / 6
        )  # exp(magnitude / 16)
        for _ in range(4):
            exponential = emit_product(exponential, exponential)
        tail_probability = builder.fdiv(
            _LINE(1.0), emit_polynomial(exponential, 1, 1)
        )  # sigmoid(-magnitude)
        error_probability = builder.select(
            is_correct, tail_probability, emit_polynomial(tail_probability, 1, -1)
        )
        rates = _broadcast_scalar(
            builder, context.cast(builder, args[3], signature.args[3], types.float32)
        )
        builder.store(
            emit_product(emit_product(rates, sign), error_probability), get_pointer(0), align=4
        )
        log = emit_polynomial(
            tail_probability, 0, 1, 0.4934, 0.4211, -0.1332, 0.8146
        )  # -log(1 - tail_probability)
        loss = builder.fadd(log, builder.select(is_correct, _LINE(0.0), magnitude))
        return _sum_lanes(builder, emit_product(loss, emit_product(sign, sign)))

    return types.float32(logits, signs, types.intp, learning_rate), emit_ir


@type_callable(operator.add)
@type_callable(operator.iadd)
def _infer_sum_type(context: Any) -> Callable[[Any, Any], RowType | None]:
    return lambda left, right: left if isinstance(left, RowType) and left == right else None


@lower_builtin(operator.add, RowType, RowType)
@lower_builtin(operator.iadd, RowType, RowType)
def _add_rows(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    pairs = zip(_unpack_row(builder, args[0]), _unpack_row(builder, args[1]), strict=True)
    return _pack_row(builder, (builder.fadd(a, b, flags=_FMA_FLAGS) for a, b in pairs))


@type_callable(operator.mul)
def _infer_scaled_type(context: Any) -> Callable[[Any, Any], RowType | None]:
    return lambda scale, row: row if isinstance(row, RowType) else None


@lower_builtin(operator.mul, types.Float, RowType)
def _scale_row(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    scale = context.cast(builder, args[0], signature.args[0], types.float32)
    scales = _broadcast_scalar(builder, scale)
    lines = _unpack_row(builder, args[1])
    return _pack_row(
        builder,
        (
            builder.fmul(
                _select_lanes(builder, scales, range(line.type.count)), line, flags=_FMA_FLAGS
            )
            for line in lines
        ),
    )
