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


def _compiler(**options: bool) -> Callable[[Function], Function]:
    compile_ = numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast(Callable[[Function], Function], compile_)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk and release the GIL."""
    return _compiler(cache=True, nogil=True)(function)


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, on which threads would contend."""
    return _compiler(cache=True, nogil=True, _nrt=False)(function)


def inlined(function: Function) -> Function:
    """A step of a bare kernel, compiled into it and not callable from Python."""
    return _compiler(forceinline=True, no_cpython_wrapper=True, _nrt=False)(function)
