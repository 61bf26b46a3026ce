"""A printed statement, what a computation finds about it, and the limits on that computation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from toricperm_backends.budget import Budget

Result = TypeVar("Result")

# Several statements begin at four items, and the Markov basis of L changes its nature at six.
THESIS_SIZES = (4, 5, 6)
# The checks list all n! orderings, and most take the rank of a matrix with a column for each.
MAX_N = 7
# Every step of the default cases takes far less. One that takes longer is given up, so that the next cases still run.
SECONDS_A_STEP = 200


@dataclass(frozen=True)
class Finding:
    """What was computed and what came out. `holds` is None for a case that was not checked."""

    holds: bool | None
    computed: str
    found: str


@dataclass(frozen=True)
class Statement:
    """A claim, the values of n at which it is checked by default, and the check of one n.

    With `least`, the check also takes any other n from that one up.
    """

    name: str
    claim: str
    sizes: tuple[int, ...]
    check: Callable[[int, Budget], Finding]
    least: int | None = None

    def applies_to(self, n: int) -> bool:
        return n in self.sizes or (self.least is not None and n >= self.least)


def seconds_for_a_step(budget: Budget) -> float:
    left = budget.seconds_left
    budget.check()
    return SECONDS_A_STEP if left is None else min(left, SECONDS_A_STEP)


def step(budget: Budget, function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """Call a public function, as a reader who checks the statement would, within what is left of the budget."""
    return function(*arguments, **options, timeout=seconds_for_a_step(budget), memory=budget.memory, progress=False)


def parallel_step(budget: Budget, function: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
    """Take a `step` that can use the budget's threads or executor."""
    return step(budget, function, *arguments, **options, threads=budget.threads, executor=budget.executor)
