"""Spreads a range of independent work over threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from toricperm_backends.budget import Budget
from toricperm_backends.errors import INTERRUPTED

Result = TypeVar("Result")


def in_parallel(job: Callable[[int, int], Result], count: int, least: int, budget: Budget) -> list[Result]:
    """Run `job(first, end)` on consecutive parts of `range(count)`, each of at least `least` items."""
    parts = min(count // least, 4 * budget.threads)
    if parts < 2 or budget.threads == 1:
        return [job(0, count)]
    cuts = [count * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(budget.threads) as pool:
        try:
            return list(pool.map(job, cuts, cuts[1:]))
        except KeyboardInterrupt:
            budget.cancel(INTERRUPTED)
            raise
