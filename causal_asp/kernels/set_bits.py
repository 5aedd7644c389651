"""Iteration over the members of a bit mask in numba kernels: `for x in iter_set_bits(mask)`.

Kernels allocate no memory, so this is an iterator type like `range`, and not a generator.
"""
# mypy: allow-untyped-calls, allow-untyped-decorators

from collections.abc import Callable, Iterator
from typing import Any, cast

from numba.core import cgutils, imputils, types
from numba.core.types.common import SimpleIteratorType
from numba.extending import intrinsic, lower_builtin, models, register_model


class _SetBitIterator(SimpleIteratorType):
    """The numba type of the iterator. Its value is a pointer to the mask of the remaining bits."""


register_model(_SetBitIterator)(models.OpaqueModel)
_ITERATOR = _SetBitIterator("SetBitIterator", types.int64)


def _create_iterator(_: Any, mask: Any) -> Any:
    """Return the signature and the IR emitter of `iter_set_bits`, for a 64-bit `mask`."""

    def emit_ir(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = cgutils.alloca_once_value(builder, arguments[0])
        return builder.bitcast(pointer, context.get_value_type(_ITERATOR))

    return _ITERATOR(types.int64), emit_ir


# Yields the indices of the set bits in increasing order. Only kernels can call it.
iter_set_bits = cast(Callable[[int], Iterator[int]], intrinsic(_create_iterator))


@lower_builtin("iternext", _SetBitIterator)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _emit_next_bit(context: Any, builder: Any, signature: Any, arguments: Any, result: Any) -> None:
    """Emit LLVM IR that yields the lowest remaining bit to `result`, and clears it."""
    pointer = builder.bitcast(arguments[0], context.get_value_type(types.int64).as_pointer())
    mask = builder.load(pointer)
    result.set_valid(cgutils.is_true(builder, mask))
    result.yield_(builder.cttz(mask, cgutils.false_bit))
    builder.store(builder.and_(mask, builder.sub(mask, mask.type(1))), pointer)
