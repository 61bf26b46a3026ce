"""The one way in which a function becomes a kernel."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


class _CompileNotice(event.Listener):
    """Tells the user, once, why the first run is slow."""

    told = False

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("toricperm"):
            self.told = True
            print("toricperm: compiling kernels for this machine; later runs skip this.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk and release the GIL."""
    return cast(
        Function, numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    )
