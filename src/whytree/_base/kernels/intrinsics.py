"""Single instructions for kernels to call. The body of each says in plain Python what the instruction does."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from whytree._base.kernels.uncompiled import Routine

CELLS_IN_A_LINE = 8  # of the cache, which is what `prefetch` brings


class Intrinsic(Routine):
    """`generate` takes the types of the arguments, and gives a signature and a function that emits the code."""

    def __init__(self, function: Callable[..., Any], generate: Callable[..., Any]) -> None:
        self.py_func, self.generate = function, generate

    @cached_property
    def _numba_type_(self) -> Any:
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        self._intrinsic = intrinsic(self.generate)  # Numba keeps only a weak reference
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


def instruction(generate: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    return lambda function: Intrinsic(function, generate)


def _generate_prefetch(_: Any, array: Any, index: Any) -> Any:
    from llvmlite import ir
    from numba.core import cgutils, types

    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address, number = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t), cgutils.int32_t
        signature = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], signature)
        builder.call(function, [address, number(0), number(2), number(1)])  # to read, into the second level, as data

    return types.void(array, index), emit


@instruction(_generate_prefetch)
def prefetch(array: Any, index: int) -> None:
    """Start to bring `array[index]` into the cache. An index past the end does no harm."""


def _generate_trailing_zeros(_: Any, word: Any) -> Any:
    from numba.core import cgutils

    return word(word), lambda _, builder, __, arguments: builder.cttz(arguments[0], cgutils.true_bit)


@instruction(_generate_trailing_zeros)
def trailing_zeros(word: int) -> int:
    """The place of the lowest bit that is set. There must be one."""
    return (word & -word).bit_length() - 1


def _generate_pick(_: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        chosen = builder.select(arguments[0], arguments[1], context.cast(builder, arguments[2], otherwise, then))
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return then(condition, then, otherwise), emit


@instruction(_generate_pick)
def pick(condition: Any, then: Any, otherwise: Any) -> Any:
    """For a condition that the processor cannot foresee. LLVM turns any other choice within a loop into a branch."""
    return then if condition else otherwise
