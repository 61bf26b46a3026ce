"""Keeps the threads of BLAS out of the way. After a call they spin for a while, and compete with our own."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

_lock, _limits, _holders = Lock(), ExitStack(), 0


@cache
def _libraries(has_scipy: bool) -> Any:
    """Find the libraries that are loaded, which takes milliseconds. scipy brings one of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is one for the whole process, so the last of those who hold it lifts it."""
    global _holders
    with _lock:
        if not _holders:
            _limits.enter_context(_libraries("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()
