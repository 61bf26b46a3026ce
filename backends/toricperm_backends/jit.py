"""The one way in which a function becomes a kernel."""

import pickle
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, compiler, compiler_machinery, event, lowering, typed_passes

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


class _CheckedCacheFiles(caching.IndexDataCacheFile):
    """numba's files for one kernel. One that is damaged counts as absent, so the kernel is compiled again."""

    def _dump(self, content: object) -> bytes:
        # Damaged machine code may well unpickle. A checksum can follow the pickle, as unpickling stops at its end.
        pickled = super()._dump(content)
        return pickled + zlib.crc32(pickled).to_bytes(4)

    def _is_intact(self, path: str, preamble: bytes = b"") -> bool:
        with suppress(OSError):
            content = Path(path).read_bytes()
            checksum = zlib.crc32(content[len(preamble) : -4]).to_bytes(4)
            return len(content) > len(preamble) + 4 and content.startswith(preamble) and content.endswith(checksum)
        return False

    def _load_index(self) -> Any:
        intact = self._is_intact(self._index_path, pickle.dumps(self._version, protocol=-1))
        return super()._load_index() if intact else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if self._is_intact(self._data_path(name)) else None

    def save(self, key: object, content: object) -> None:
        with suppress(OSError):  # A full disk costs the next run its time, but not this one its result.
            super().save(key, content)


class _PlainLower(lowering.Lower):
    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        self.function.attributes.add("optsize")


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _PlainLowering(typed_passes.NativeLowering):
    _name, lowering_class = "toricperm_plain_lowering", _PlainLower


class _PlainLoops(compiler.CompilerBase):
    """numba's own passes, but LLVM is told not to unroll or vectorise loops."""

    def define_pipelines(self) -> list[Any]:
        manager = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        manager.passes = [
            (_PlainLowering if step is typed_passes.NativeLowering else step, name) for step, name in manager.passes
        ]
        manager.finalize()
        return [manager]


def _compiled(function: Function, **options: object) -> Any:
    return numba.njit(error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def _cached(dispatcher: Any) -> Any:
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        _CompileNotice.outlook = "to keep them, set NUMBA_CACHE_DIR to a writable folder"
    else:
        # numba would watch only the kernel's own file, and run stale code after a change to a step in another.
        stamp, kept = _fingerprint(dispatcher.py_func.__module__), dispatcher._cache
        kept._cache_file = _CheckedCacheFiles(kept.cache_path, kept._impl.filename_base, stamp)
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


def short_loop_kernel(function: Function) -> Function:
    """A bare kernel whose loops are over a dozen entries, where unrolling and vectorising cost more than they gain."""
    return _cached(_compiled(function, nogil=True, _nrt=False, pipeline_class=_PlainLoops))


def short_loop_step(function: Function) -> Function:
    """An inlined step with such loops."""
    return _compiled(function, forceinline=True, no_cpython_wrapper=True, _nrt=False, pipeline_class=_PlainLoops)


def short_loop_call(function: Function) -> Function:
    """Such a step that is called from many places, where inlining would only lengthen the compilation."""
    return _compiled(function, no_cpython_wrapper=True, _nrt=False, pipeline_class=_PlainLoops)
