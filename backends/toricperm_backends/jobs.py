"""Independent jobs on a budget's executor or threads, which stop when the caller does."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypeVar

from toricperm_backends.budget import Budget

Result = TypeVar("Result")
# Parts differ in cost, and several for each thread even that out.
_PARTS_A_THREAD = 4


@dataclass
class Jobs:
    """Each job takes a budget as its last argument. Threads share `shared`; other workers get a copy."""

    executor: Executor
    budget: Budget
    shared: Budget
    futures: list[Future[Any]] = field(default_factory=list)

    def submit(self, job: Callable[..., Result], *arguments: Any) -> Future[Result]:
        self.futures.append(future := self.executor.submit(job, *arguments, self.shared))
        return future

    def result(self, future: Future[Result], status: str | None = None) -> Result:
        """Wait for a job, while showing `status` and keeping to the limits."""
        while wait([future], timeout=0.2).not_done:
            self.budget.check(status)
        self.budget.check(status)
        return future.result()

    def stop(self) -> None:
        self.shared.cancel("the caller stopped")
        for future in self.futures:
            future.cancel()


@contextmanager
def jobs_within(budget: Budget, threads: int | None = None, *, local: bool = False) -> Iterator[Jobs]:
    """Jobs that are `local` share this process's memory and report their own progress, so they stay on threads."""
    with ExitStack() as stack:
        executor = (not local and budget.executor) or stack.enter_context(ThreadPoolExecutor(threads or budget.threads))
        shared = Budget(budget.seconds_left, budget.memory, threads=1, progress=budget.progress if local else None)
        jobs = Jobs(executor, budget, shared)
        stack.callback(jobs.stop)
        yield jobs


def in_parallel(job: Callable[[int, int, Budget], Result], count: int, least: int, budget: Budget) -> list[Result]:
    """Run `job(first, end, budget)` on consecutive parts of `range(count)`, each of at least `least` items."""
    parts = min(count // least, _PARTS_A_THREAD * budget.threads)
    if parts < 2 or budget.threads == 1:
        return [job(0, count, budget)]
    cuts = [count * part // parts for part in range(parts + 1)]
    with jobs_within(budget, local=True) as jobs:
        futures = [jobs.submit(job, first, end) for first, end in pairwise(cuts)]
        return [jobs.result(future) for future in futures]
