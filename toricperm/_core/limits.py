"""A user's limits on a computation, checked and turned into a budget."""

import re
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from math import isfinite
from numbers import Real
from typing import Any

from toricperm._core.checks import whole_number
from toricperm._core.progress import Progress, shown_progress
from toricperm.errors import InputError, Stopped
from toricperm_backends.budget import Budget, available_cores
from toricperm_backends.errors import INTERRUPTED

_SMALLEST_MEMORY = 10**6


def memory_bytes(memory: int | float | str) -> int:
    """Take a number of bytes, or a size such as 500MB, 4G or 1.5GiB."""
    size: Any = memory
    if isinstance(memory, str) and (
        parts := re.fullmatch(r"(\d+\.?\d*|\.\d+) *(?:([kmgt])(i?))?b?", memory.strip().lower())
    ):
        size = float(parts[1]) * (1024 if parts[3] else 1000) ** " kmgt".index(parts[2] or " ")
    if not (isinstance(size, Real) and isfinite(size) and float(size) >= _SMALLEST_MEMORY):
        raise InputError(f"the memory limit must be a size from 1MB up, such as 500MB or 4GB, not {memory!r}")
    return int(float(size))


@contextmanager
def limited(
    *,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> Iterator[Budget]:
    """Yield a budget that shows progress. Ctrl-C within the block becomes `Stopped`."""
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise InputError(f"the time limit must be a positive number of seconds, not {timeout!r}")
    with shown_progress(progress) as report:
        budget = Budget(
            timeout=timeout,
            memory=None if memory is None else memory_bytes(memory),
            threads=available_cores() if threads is None else whole_number(threads, "the number of threads"),
            progress=report,
            executor=executor,
        )
        try:
            yield budget
        except KeyboardInterrupt:
            budget.cancel(INTERRUPTED)
            raise Stopped(INTERRUPTED) from None
