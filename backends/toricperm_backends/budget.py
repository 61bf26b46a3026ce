"""What a computation may spend, and where it reports and keeps its progress."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cache

from toricperm_backends import cgroups
from toricperm_backends.checkpoints import NO_CHECKPOINTS, Checkpoints
from toricperm_backends.errors import CouldNotFinish, Stopped, TooLarge

# The rest is for the interpreter, for copies made on the way, and for other programs.
SAFE_SHARE = 0.6
# Asking the system for the memory in use is too slow for every check, and is not worth it for small sizes.
_SECONDS_BETWEEN_LOOKS = 0.1
_BYTES_WORTH_A_LOOK = 4e6
_BYTES_THAT_ALWAYS_FIT = 50e6

_core_limits = cache(cgroups.core_limits)


def available_cores() -> int:
    """Return how many cores this process may run on, and has the quota of CPU time to use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *_core_limits()])


@cache
def default_memory() -> int:
    """Return a safe share, in bytes, of the memory that the machine, its control groups and `ulimit -v` allow."""
    import psutil

    allowed = [psutil.virtual_memory().total, *cgroups.memory_limits()]
    if hasattr(psutil, "RLIMIT_AS") and (soft := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        allowed.append(soft)
    return int(SAFE_SHARE * min(allowed))


def format_bytes(size: float) -> str:
    if size >= 10**18:
        return "more than a billion GB"
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


def require_memory(size: float, what: str) -> None:
    """Refuse a job whose result needs `size` bytes, if that cannot fit. `what` names the result and its size."""
    if size > _BYTES_THAT_ALWAYS_FIT and size > default_memory():
        raise TooLarge(f"{what} would need {format_bytes(size)}, and the limit is {format_bytes(default_memory())}")


def resident_bytes() -> int:
    import psutil

    return int(psutil.Process().memory_info().rss)


@dataclass
class Budget:
    """Limits on one computation. Its clock starts when it is made.

    Long loops call `check` several times a second. `memory` bounds the growth of this process, or the size of
    an external program. Independent jobs go to `executor`, if there is one, and otherwise to `threads` threads.
    For a `second_opinion`, a backend that has several ways to a result avoids its usual one.
    """

    timeout: float | None = None
    memory: int | None = None
    threads: int = field(default_factory=available_cores)
    progress: Callable[[str], None] | None = None
    executor: Executor | None = None
    checkpoints: Checkpoints = NO_CHECKPOINTS
    second_opinion: bool = False
    _started: float = field(default_factory=time.monotonic, init=False)
    _looked: float = field(default_factory=time.monotonic, init=False)
    _baseline: int | None = field(default=None, init=False)
    _cancelled: str | None = field(default=None, init=False)

    @property
    def memory_limit(self) -> int:
        return default_memory() if self.memory is None else self.memory

    @property
    def seconds_left(self) -> float | None:
        return None if self.timeout is None else self.timeout - (time.monotonic() - self._started)

    def __reduce__(self) -> tuple[type, tuple[float | None, int | None, int]]:
        """Another process gets what is left of the limits, on its own clock."""
        return Budget, (self.seconds_left, self.memory, self.threads)

    def cancel(self, reason: str) -> None:
        """Make every later `check` raise, on any thread."""
        self._cancelled = self._cancelled or reason

    def check(self, status: str | None = None, *, used: int | None = None) -> None:
        """Raise `Stopped` if a limit is passed, and show `status`. `used` is an external program's memory."""
        now = time.monotonic()
        if self.timeout is not None and now - self._started > self.timeout:
            self.cancel(f"the time limit of {self.timeout:g} s was reached")
        if now - self._looked >= _SECONDS_BETWEEN_LOOKS:
            self._looked = now
            self._check_memory(self._growth() if used is None else used)
            if status and self.progress:
                self.progress(status)
        if self._cancelled:
            raise Stopped(self._cancelled)

    def reserve(self, size: int) -> None:
        """Raise `Stopped` if `size` more bytes would pass the memory limit."""
        if size > _BYTES_WORTH_A_LOOK:
            self._check_memory(self._growth() + size)
        self.check()

    def spend(self, work: int) -> None:
        """Count work that the engine has done. Only a `WorkAllowance` limits it."""

    def _growth(self) -> int:
        resident = resident_bytes()
        if self._baseline is None:
            self._baseline = resident
        return resident - self._baseline

    def _check_memory(self, used: int) -> None:
        if used > self.memory_limit:
            self.cancel(f"the memory limit of {format_bytes(self.memory_limit)} was reached")


class OutOfWork(CouldNotFinish):
    """A `WorkAllowance` is used up."""


class WorkAllowance(Budget):
    """The limits of `outer`, and a limit of `work` on top, which does not depend on the clock or on the load.

    A unit of work is one test of a monomial against a block of 512 leading terms, or a step of about that cost.
    There is one thread, since the work of several depends on how they interleave.
    """

    def __init__(self, work: int, outer: Budget) -> None:
        super().__init__(threads=1)
        self.work_left, self._outer = work, outer

    def check(self, status: str | None = None, *, used: int | None = None) -> None:
        self._outer.check(status, used=used)

    def reserve(self, size: int) -> None:
        self._outer.reserve(size)

    def spend(self, work: int) -> None:
        self.work_left -= int(work)
        if self.work_left < 0:
            raise OutOfWork("the allowance of work is used up")


class _Unlimited(Budget):
    def check(self, status: str | None = None, *, used: int | None = None) -> None:
        pass

    def reserve(self, size: int) -> None:
        pass


UNLIMITED: Budget = _Unlimited(threads=1)
"""The default of steps that are also called outside any computation with limits."""
