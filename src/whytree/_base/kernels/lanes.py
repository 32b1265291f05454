"""Vector instructions for kernels to call, where a loop is too short for the compiler to vectorise it.

A value has `WHOLE_LANES` of uint16, which must stay below 2¹⁵, or `REAL_LANES` of float64. LLVM fits it to whatever
registers the processor has. Uncompiled it is a list, and the body of each function says what its instruction does.
"""

import operator
from collections.abc import Callable
from typing import Any

from whytree._base.kernels.intrinsics import instruction

WHOLE_LANES, REAL_LANES = 16, 8

Lanes = Any


def _type_of(dtype: Any) -> Any:
    from whytree._base.kernels.compiled import VectorType

    return VectorType(dtype, WHOLE_LANES if dtype.bitwidth == 16 else REAL_LANES)


def _address(context: Any, builder: Any, array: Any, arguments: Any) -> Any:
    from numba.core import cgutils

    view, lanes = context.make_array(array)(context, builder, arguments[0]), _type_of(array.dtype)
    if context.enable_boundscheck:
        last = builder.add(arguments[1], arguments[1].type(lanes.count - 1))
        cgutils.do_boundscheck(context, builder, last, view.nitems)
    return builder.bitcast(builder.gep(view.data, [arguments[1]]), context.get_value_type(lanes).as_pointer())


def _generate_load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, arguments), align=1)

    return _type_of(array.dtype)(array, index), emit


@instruction(_generate_load)
def load(array: Any, index: int) -> Lanes:
    """The items from `index` on."""
    return array[index : index + (WHOLE_LANES if array.itemsize == 2 else REAL_LANES)].tolist()


def _generate_store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    from numba.core import types

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, arguments), align=1)

    return types.void(array, index, lanes), emit


@instruction(_generate_store)
def store(array: Any, index: int, lanes: Lanes) -> None:
    for at, value in enumerate(lanes, index):
        array[at] = value


def _generate_each(_: Any, value: Any) -> Any:
    from numba.core import types

    lanes = _type_of(types.float64 if value == types.float64 else types.uint16)

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        item, vector = context.cast(builder, arguments[0], value, lanes.dtype), context.get_value_type(lanes)(None)
        for lane in range(lanes.count):
            vector = builder.insert_element(vector, item, context.get_constant(types.int32, lane))
        return vector

    return lanes(value), emit


@instruction(_generate_each)
def each(value: float) -> Lanes:
    """The same number in every lane."""
    return [value] * (REAL_LANES if isinstance(value, float) else WHOLE_LANES)


def _arithmetic(name: str) -> Callable[..., Any]:
    def generate(_: Any, one: Any, other: Any) -> Any:
        method = name if one.count == WHOLE_LANES else f"f{name}"
        return one(one, other), lambda _, builder, __, arguments: getattr(builder, method)(*arguments)

    return generate


@instruction(_arithmetic("add"))
def add(one: Lanes, other: Lanes) -> Lanes:
    return list(map(operator.add, one, other))


@instruction(_arithmetic("mul"))
def multiply(one: Lanes, other: Lanes) -> Lanes:
    return list(map(operator.mul, one, other))


def _generate_if_above(_: Any, one: Any, other: Any, then: Any, otherwise: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return then(one, other, then, otherwise), emit


@instruction(_generate_if_above)
def if_above(one: Lanes, other: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    """For floats."""
    return [c if a > b else d for a, b, c, d in zip(one, other, then, otherwise, strict=True)]


def _generate_count_above(_: Any, counts: Any, one: Any, other: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.add(arguments[0], builder.zext(builder.icmp_signed(">", *arguments[1:]), arguments[0].type))

    return counts(counts, one, other), emit


@instruction(_generate_count_above)
def count_above(counts: Lanes, one: Lanes, other: Lanes) -> Lanes:
    """For whole numbers."""
    return list(map(operator.add, counts, map(operator.gt, one, other)))


def _generate_add_pair(_: Any, array: Any, index: Any, first: Any, second: Any) -> Any:
    from llvmlite import ir
    from numba.core import cgutils, types

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        view, pair = context.make_array(array)(context, builder, arguments[0]), ir.VectorType(ir.DoubleType(), 2)(None)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, builder.add(arguments[1], arguments[1].type(1)), view.nitems)
        for lane, amount in enumerate(arguments[2:]):
            pair = builder.insert_element(pair, amount, cgutils.int32_t(lane))
        address = builder.bitcast(builder.gep(view.data, [arguments[1]]), pair.type.as_pointer())
        builder.store(builder.fadd(builder.load(address, align=8), pair), address, align=8)

    return types.void(array, index, types.float64, types.float64), emit


@instruction(_generate_add_pair)
def add_pair(array: Any, index: int, first: float, second: float) -> None:
    array[index] += first
    array[index + 1] += second
