"""512-bit SIMD vectors for numba kernels: 8 words, 16 floats or 64 bytes in one value.

LLVM maps the vectors to the registers that the processor has. They are explicit because
auto-vectorisation fails on the short loops with indirect addressing in our kernels. An array of
vectors has `VECTOR_BYTES` bytes in its last axis, and is indexed in units of vectors. Integer lanes
are unsigned, and their addition and subtraction saturate.

The intrinsics can be called only from kernels. Their first parameter is numba's typing context,
which callers omit.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from causal_asp.core.statements import Bools, Ints

VECTOR_BYTES = 64
VECTOR_BITS = VECTOR_BYTES * 8


def allocate_vectors(*shape: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return a zeroed array of shape (*`shape`, lane_count) and type `dtype`, in which each vector
    is aligned to a cache line.
    """
    byte_count = math.prod(shape) * VECTOR_BYTES
    buffer = np.zeros(byte_count + VECTOR_BYTES, np.uint8)
    start = -buffer.ctypes.data % VECTOR_BYTES
    return (
        buffer[start : start + byte_count]
        .view(dtype)
        .reshape(*shape, VECTOR_BYTES // np.dtype(dtype).itemsize)
    )


def pack_into_vectors(flags: Bools) -> Ints:
    """Pack `flags`, shape (block, item, 512), into one aligned bit vector per block and item."""
    bits = allocate_vectors(*flags.shape[:2], dtype=np.int64)
    bits.view(np.uint8)[:] = np.packbits(flags, axis=2, bitorder="little")
    return bits


class Vector(types.Type):
    """The numba type of a 512-bit vector with `lane_count` lanes of the type `element`."""

    def __init__(self, element: Any) -> None:
        self.element = element
        self.lane_count = VECTOR_BYTES * 8 // element.bitwidth
        super().__init__(f"Vector({element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    """The data model that represents a `Vector` as an LLVM vector value."""

    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.element).get_value_type()
        vector_type = ir.VectorType(element, vector.lane_count)
        models.PrimitiveModel.__init__(self, manager, vector, vector_type)


def _typed_intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Apply numba's `intrinsic` decorator to `typer`, with a return type that mypy can call."""
    return cast(Callable[..., Any], intrinsic(typer))


def _emit_vector_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Emit LLVM IR for a pointer to vector `arguments[1]` of the array `arguments[0]`."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], index_type, types.intp)
    vector = context.get_value_type(Vector(array_type.dtype))
    return builder.gep(builder.bitcast(array.data, vector.as_pointer()), [index])


@_typed_intrinsic
def load_vector(_: Any, array: Any, index: Any) -> Any:
    """Return the vector at `index`, counted in vectors, of the contiguous `array`."""

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_emit_vector_pointer(context, builder, signature, arguments), align=1)

    return Vector(array.dtype)(array, index), emit_ir


@_typed_intrinsic
def store_vector(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write the vector `value` at `index`, counted in vectors, of the contiguous `array`."""

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(
            arguments[2], _emit_vector_pointer(context, builder, signature, arguments), align=1
        )

    return types.void(array, index, Vector(array.dtype)), emit_ir


@_typed_intrinsic
def broadcast_scalar(_: Any, value: Any) -> Any:
    """Return a vector with `value` in every lane."""
    vector = Vector(types.unliteral(value))

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero_vector = ir.Constant(context.get_value_type(vector), None)
        first_lane = builder.insert_element(zero_vector, arguments[0], ir.IntType(32)(0))
        shuffle_mask = ir.Constant(ir.VectorType(ir.IntType(32), vector.lane_count), None)
        return builder.shuffle_vector(first_lane, zero_vector, shuffle_mask)

    return vector(vector.element), emit_ir


def _define_comparison(symbol: str) -> Callable[..., Any]:
    """Return an intrinsic that compares two unsigned integer vectors by the operator `symbol`, such
    as ">", and returns a mask with one bit per lane.
    """

    @_typed_intrinsic
    def compare_lanes(_: Any, left: Any, right: Any) -> Any:
        def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lane_flags = builder.icmp_unsigned(symbol, *arguments)
            return builder.zext(
                builder.bitcast(lane_flags, ir.IntType(left.lane_count)), ir.IntType(64)
            )

        return types.int64(left, left), emit_ir

    return compare_lanes


@_typed_intrinsic
def count_bits(_: Any, word: Any) -> Any:
    """Return the number of set bits in the 64-bit integer `word`."""
    return types.int64(types.int64), lambda _, builder, __, words: builder.ctpop(words[0])


def _define_elementwise(operation: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """Return an intrinsic on two vectors whose IR is emitted by `operation(builder, left,
    right)`.
    """

    @_typed_intrinsic
    def apply_operation(_: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda _, builder, __, operands: operation(builder, *operands)

    return apply_operation


def _define_operator(symbol: Any, operation: Callable[[Any, Any, Any], Any]) -> None:
    """Overload the binary operator `symbol`, such as `operator.add`, for two vectors of the same
    type. `operation(builder, left, right)` emits its IR.
    """

    def infer_type(left: Any, right: Any) -> Any:
        return left if isinstance(left, Vector) and left == right else None

    type_callable(symbol)(lambda _: infer_type)
    lower_builtin(symbol, Vector, Vector)(
        lambda _, builder, __, operands: operation(builder, *operands)
    )


@_typed_intrinsic
def count_trailing_zeros(_: Any, word: Any) -> Any:
    """Return the index of the lowest set bit of `word`. The result is undefined for 0."""
    zero_is_undefined = ir.IntType(1)(1)
    return types.int64(types.int64), lambda _, builder, __, words: builder.cttz(
        *words, zero_is_undefined
    )


def _emit_element_pointers(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """Emit LLVM IR for one pointer per lane, to `values[indices[index * lane_count + lane]]`, where
    `arguments` starts with (values, indices, index).
    """
    values, indices = (
        context.make_array(signature.args[k])(context, builder, arguments[k]).data for k in range(2)
    )
    lane_count, int64 = Vector(signature.args[0].dtype).lane_count, ir.IntType(64)
    index_pointer = builder.gep(indices, [builder.mul(arguments[2], int64(lane_count))])
    offsets = (builder.load(builder.gep(index_pointer, [int64(k)])) for k in range(lane_count))
    return [builder.gep(values, [builder.zext(offset, int64)]) for offset in offsets]


@_typed_intrinsic
def gather_vector(_: Any, values: Any, indices: Any, index: Any) -> Any:
    """Return the vector of `values[indices[index * lane_count + lane]]`. `indices` is unsigned."""

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.Constant(context.get_value_type(signature.return_type), None)
        for k, pointer in enumerate(_emit_element_pointers(context, builder, signature, arguments)):
            vector = builder.insert_element(vector, builder.load(pointer), ir.IntType(32)(k))
        return vector

    return Vector(values.dtype)(values, indices, types.int64), emit_ir


@_typed_intrinsic
def scatter_add(_: Any, values: Any, indices: Any, index: Any, vector: Any) -> Any:
    """Add each lane of the float `vector` to `values[indices[index * lane_count + lane]]`. Lanes
    with the same target accumulate.
    """

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        for k, pointer in enumerate(_emit_element_pointers(context, builder, signature, arguments)):
            lane_value = builder.extract_element(arguments[3], ir.IntType(32)(k))
            builder.store(builder.fadd(builder.load(pointer), lane_value), pointer)

    return types.void(values, indices, types.int64, vector), emit_ir


def _has_floats(vector: Any) -> bool:
    """Return whether the LLVM value `vector` has floating-point lanes."""
    return not isinstance(vector.type.element, ir.IntType)


def _emit_greater_than(builder: Any, left: Any, right: Any) -> Any:
    """Emit LLVM IR for the lane-wise `left > right`, on floats or unsigned integers."""
    compare_lanes = builder.fcmp_ordered if _has_floats(left) else builder.icmp_unsigned
    return compare_lanes(">", left, right)


def _emit_subtraction(builder: Any, left: Any, right: Any) -> Any:
    """Emit LLVM IR for the lane-wise `left - right`. Integers saturate at 0."""
    if _has_floats(left):
        return builder.fsub(left, right)
    zero = ir.Constant(left.type, None)
    return builder.select(_emit_greater_than(builder, left, right), builder.sub(left, right), zero)


def _emit_addition(builder: Any, left: Any, right: Any) -> Any:
    """Emit LLVM IR for the lane-wise `left + right`. Integers saturate at their maximum."""
    if _has_floats(left):
        return builder.fadd(left, right)
    total = builder.add(left, right)
    saturated = builder.not_(ir.Constant(left.type, None))
    return builder.select(builder.icmp_unsigned("<", total, left), saturated, total)


compare_not_equal = _define_comparison("!=")
compare_greater = _define_comparison(">")
maximum = _define_elementwise(
    lambda builder, a, b: builder.select(_emit_greater_than(builder, a, b), a, b)
)
minimum = _define_elementwise(
    lambda builder, a, b: builder.select(_emit_greater_than(builder, b, a), a, b)
)
and_not = _define_elementwise(lambda builder, a, b: builder.and_(a, builder.not_(b)))
_define_operator(operator.or_, lambda builder, a, b: builder.or_(a, b))
_define_operator(operator.and_, lambda builder, a, b: builder.and_(a, b))
_define_operator(operator.mul, lambda builder, a, b: builder.fmul(a, b))
_define_operator(operator.add, _emit_addition)
_define_operator(operator.sub, _emit_subtraction)
