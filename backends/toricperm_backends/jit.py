"""The one way in which a function becomes a kernel."""

import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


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
def _fingerprint(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))


def _compiled(function: Function, **options: bool) -> Any:
    return numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def _cached(dispatcher: Any) -> Any:
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        _CompileNotice.outlook = "to keep them, set NUMBA_CACHE_DIR to a writable folder"
    else:
        # numba would watch only the kernel's own file, and run stale code after a change to a step in another.
        dispatcher._cache._cache_file._source_stamp = _fingerprint(Path(dispatcher.py_func.__code__.co_filename).parent)
    return dispatcher


def kernel(function: Function) -> Function:
    """Compile on first use and release the GIL. The cache on disk lasts until a source in the same folder changes."""
    return _cached(_compiled(function, nogil=True))


def bare_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, on which threads would contend."""
    return _cached(_compiled(function, nogil=True, _nrt=False))


def inlined(function: Function) -> Function:
    """A step of a bare kernel, compiled into it and not callable from Python."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True, _nrt=False)
