"""The one way in which a function becomes a kernel."""

import re
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(rb"^from (toricperm[\w.]*) import", re.MULTILINE)
_USES_NUMBA = re.compile(rb"^from (numba|toricperm_backends\.jit)\b", re.MULTILINE)


class _CompileNotice(event.Listener):
    """Tells the user, once, why the first run is slow."""

    told = False
    outlook = "later runs skip this"

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("toricperm"):
            self.told = True
            print(f"toricperm: compiling kernels for this machine; {self.outlook}.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


@cache
def _fingerprint(module: str) -> int:
    """Return a checksum of all that a module's kernels can be compiled from.

    That is its own source, that of the modules from which it imports names, and so on through those that use numba.
    """
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    imported = _IMPORT.findall(source) if _USES_NUMBA.search(source) else []
    parts = [_fingerprint(name.decode()) for name in imported if name.decode() in sys.modules]
    return zlib.crc32(repr(parts).encode() + source)


def _compiled(function: Function, **options: bool) -> Any:
    return numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def _cached(dispatcher: Any) -> Any:
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        _CompileNotice.outlook = "to keep them, set NUMBA_CACHE_DIR to a writable folder"
    else:
        # numba would watch only the kernel's own file, and run stale code after a change to a step in another.
        dispatcher._cache._cache_file._source_stamp = _fingerprint(dispatcher.py_func.__module__)
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile on first use and release the GIL. The cache on disk lasts until a source that it draws on changes."""
    return _cached(_compiled(function, nogil=True))


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, on which threads would contend."""
    return _cached(_compiled(function, nogil=True, _nrt=False))


def inlined(function: Function) -> Function:
    """A step of a bare kernel, compiled into it and not callable from Python."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)
