"""Independent jobs on a budget's executor or threads, which stop when the caller does."""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from toricperm_backends.budget import Budget

Result = TypeVar("Result")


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

    def result(self, future: Future[Result], status: str) -> Result:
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
def jobs_within(budget: Budget, threads: int | None = None) -> Iterator[Jobs]:
    with ExitStack() as stack:
        executor = budget.executor or stack.enter_context(ThreadPoolExecutor(threads or budget.threads))
        jobs = Jobs(executor, budget, Budget(budget.seconds_left, budget.memory, threads=1))
        stack.callback(jobs.stop)
        yield jobs
