"""What each method of fitting hands back: a distribution, and how it was found."""

from __future__ import annotations

import heapq
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import factorial, prod
from typing import NamedTuple

import numpy as np

from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array


class Distribution(ABC):
    """A law on the orderings of `n` items, counted from 0. Ballots are laid out as in `Ballots`."""

    n: int

    @abstractmethod
    def log_probabilities(self, orderings: Array, tied: Array) -> Array:
        """Return the log-probability of each top-k ballot, summed over the ways to break its ties."""

    def log_subset_probabilities(self, orderings: Array, tied: Array) -> Array:
        raise InputError("only Plackett-Luce gives probabilities to rankings of a subset")

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Draw independent orderings."""

    def sample_subsets(self, subsets: Array, rng: np.random.Generator) -> Array:
        """Put the items of each row in a random order."""
        raise InputError("only Plackett-Luce gives probabilities to rankings of a subset")

    @abstractmethod
    def place_marginals(self) -> Array:
        """Return the probability that the item of each row takes the place of each column."""

    @abstractmethod
    def most_likely(self, count: int) -> Array:
        """Return up to `count` orderings, the likeliest first."""

    def cells(self, groups: Sequence[int]) -> int:
        """Count the ballots of positive probability that have groups of tied items of these sizes."""
        return factorial(sum(groups)) // prod(map(factorial, groups))

    def _descend_from(self, mode: Array, count: int) -> Array:
        """List the likeliest orderings of a law that falls with each swap of neighbours away from `mode`."""
        first = tuple(mode.tolist())
        heap, seen = [(0.0, first)], {first}
        found: list[tuple[int, ...]] = []
        while heap and len(found) < count:
            found.append(o := heapq.heappop(heap)[1])
            swaps = ((*o[:k], o[k + 1], o[k], *o[k + 2 :]) for k in range(self.n - 1))
            if new := [swap for swap in swaps if swap not in seen]:
                seen.update(new)
                rows = np.array(new)
                for value, swap in zip(self.log_probabilities(rows, rows < 0), new, strict=True):
                    heapq.heappush(heap, (-value, swap))
        return np.array(found, int).reshape(-1, self.n)


class Parameters(NamedTuple):
    names: Sequence[str]
    estimates: Array
    standard_errors: Array


@dataclass(frozen=True)
class Estimate:
    """A fitted distribution.

    `free_parameters` counts those that the data determine on the facial set, and `dimension` those that data
    of this design could determine in the whole model. `maxima` holds each distinct local maximum found.
    """

    distribution: Distribution
    method: str
    free_parameters: int
    dimension: int
    parameters: Callable[[], Parameters]
    iterations: int = 0
    on_boundary: bool = False
    maxima: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()


def choose_method(method: str | None, allowed: Sequence[str], model: str) -> str:
    """Return the method asked for, or the first of `allowed`."""
    chosen = allowed[0] if method is None else str(method).lower()
    if chosen not in allowed:
        raise InputError(f'{model} is fitted to these data by {" or ".join(allowed)}, not by "{method}"')
    return chosen
