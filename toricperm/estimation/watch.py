"""How the loops deep inside a fit learn of their caller's limits, and share the cores with its threads."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

from toricperm_backends.budget import Budget

_watchers: ContextVar[tuple[tuple[Budget, str], ...]] = ContextVar("watchers", default=())


@contextmanager
def watched(budget: Budget, task: str = "") -> Iterator[None]:
    """Hold the fits of this thread to `budget`, and to any that encloses it. `task` heads the progress."""
    token = _watchers.set((*_watchers.get(), (budget, task)))
    try:
        yield
    finally:
        _watchers.reset(token)


def check_limits(status: str = "") -> None:
    """Raise `Stopped` if a limit is passed, and show `status`."""
    for budget, task in _watchers.get():
        budget.check(status and f"{task}: {status}")


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Between short calls, the threads of BLAS spin, and compete with kernels, searches and chains."""
    return _thread_pools().limit(limits=1, user_api="blas")
