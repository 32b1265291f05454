"""The part of a kernel that needs Numba, and the notice that explains the wait for the compiler."""

import logging
from copy import copy
from typing import Any

from llvmlite import ir
from numba import njit
from numba.core import compiler, event, types
from numba.extending import models, register_model

from whytree._base.kernels.cache import KernelCache
from whytree._base.messages import tr


def make_dispatcher(routine: Any) -> Any:
    options = {"error_model": "numpy", "no_cfunc_wrapper": True, **routine.options}
    if not callable(routine):
        return njit(pipeline_class=_SubroutineCompiler, **options)(routine.py_func)
    dispatcher = njit(**options)(routine.py_func)
    dispatcher._cache = KernelCache(routine)
    return dispatcher


class _SubroutineCompiler(compiler.Compiler):
    """Stops at LLVM's intermediate code, which the kernel that calls the subroutine links in and optimises.

    Numba would also optimise each subroutine by itself, with all that it calls, and make machine code that never runs.
    """

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        library = self.state.library = self.state.targetctx.codegen().create_library("subroutine")
        library._optimize_final_module = lambda: None
        library._finalize_final_module = lambda: setattr(library, "_finalized", True)
        self.state.targetctx = copy(self.state.targetctx)
        self.state.targetctx.get_executable = lambda *_: (
            object().__sizeof__
        )  # never called; it must be a unique built-in


class VectorType(types.Type):
    """Numba's type for a value of `lanes`."""

    def __init__(self, dtype: Any, count: int) -> None:
        super().__init__(f"{count} lanes of {dtype}")
        self.dtype, self.count = dtype, count


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.count))


class CompileNotice(event.Listener):
    given = False

    def on_start(self, happening: Any) -> None:
        if not CompileNotice.given and happening.data["dispatcher"].py_func.__module__.startswith("whytree."):
            CompileNotice.given = True
            notice = tr(
                "whytree is compiling inner loops for this machine, which takes some seconds and happens once for "
                "each. `whytree warm-up` compiles them all in advance."
            )
            logging.getLogger("whytree").warning(notice)

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", CompileNotice())
