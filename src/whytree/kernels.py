"""How numerical loops are compiled, and the notice that explains the wait the first time."""

import logging
from typing import Any

from numba import njit
from numba.core import event

# Numba's cache misses an edit to a callee in another file, so kernels that call each other share a file.
kernel = njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
# For what only kernels call, and allocates nothing: with no Python entry and no reference counts, it compiles sooner
# and a call is cheaper.
subroutine = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)


class _CompileNotice(event.Listener):
    given = False

    def on_start(self, happening: Any) -> None:
        if not self.given and happening.data["dispatcher"].py_func.__module__.startswith("whytree."):
            self.given = True
            logging.getLogger("whytree").warning(
                "whytree is compiling its inner loops for this machine. That takes some seconds, and happens only "
                "the first time that each is needed."
            )

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
