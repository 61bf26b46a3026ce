"""What each method of fitting is told, and what it hands back: a law, and how it was found."""

from __future__ import annotations

import heapq
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import factorial, perm, prod
from typing import NamedTuple

import numpy as np

from toricperm._io.archive import storable
from toricperm.combinatorics.permutations import all_orderings
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array

STARTS = 5
# Up to this many ballots are drawn one by one. More are dealt out among all the orderings, if those are fewer.
_DRAWN_SINGLY = 100_000


class Law(ABC):
    """A law on the orderings of `n` items, counted from 0. Ballots are laid out as in `Ballots`.

    Where many laws fit equally well, this is one of them, and `determines` says what they all agree on.
    """

    n: int

    @abstractmethod
    def log_probabilities(self, orderings: Array, tied: Array) -> Array:
        """Return the log-probability of each top-k ballot, summed over the ways to break its ties."""

    def log_subset_probabilities(self, orderings: Array, tied: Array) -> Array:
        raise InputError("this model gives no probabilities to rankings of a subset")

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Draw independent orderings."""

    def sample_subsets(self, subsets: Array, rng: np.random.Generator) -> Array:
        """Put the items of each row in a random order."""
        raise InputError("this model gives no probabilities to rankings of a subset")

    def counted_sample(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Draw independent orderings, as rows and their counts. There are never many more rows than orderings."""
        if rows_drawn(self.n, count) == count:
            return self.sample(count, rng), np.ones(count, np.int64)
        orderings = all_orderings(self.n)
        chances = np.exp(self.log_probabilities(orderings, orderings < 0))
        return orderings[chances > 0], rng.multinomial(count, chances[chances > 0] / chances.sum())

    @property
    def determined_places(self) -> int:
        """The number of leading places on whose law all the equally good fits agree."""
        return self.n

    def determines(self, orderings: Array) -> Array:
        """Mark the top-k ballots on whose probability all the equally good fits agree."""
        return np.ones(len(orderings), bool)

    @abstractmethod
    def place_marginals(self) -> Array:
        """Return the probability that the item of each row takes the place of each column; NaN if undetermined."""

    @abstractmethod
    def most_likely(self, count: int) -> Array:
        """Return up to `count` ways to fill the `determined_places`, the likeliest first."""

    def continuations(self, heads: Array, groups: Sequence[int]) -> int:
        """Count the ways of positive probability to follow each of `heads` by groups of tied items of these sizes."""
        return len(heads) * arrangements(self.n - heads.shape[1], groups)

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


def rows_drawn(n: int, count: int) -> int:
    """Return how many rows a `counted_sample` of this size has at most."""
    return count if count <= _DRAWN_SINGLY else min(count, factorial(min(n, 20)))


def arrangements(items: int, groups: Sequence[int]) -> int:
    """Count the ways to choose successive groups of these sizes from so many items."""
    return perm(items, sum(groups)) // prod(map(factorial, groups))


class Parameters(NamedTuple):
    """The parameters that the data determine. `others` names the model's other ones, under what became of them."""

    names: Sequence[str]
    estimates: Array
    standard_errors: Array
    others: Mapping[str, Sequence[str]] = {}


HELD, UNSEEN, UNDETERMINED, REMAINDER = "held at 0", "never occurs", "not determined", "1 less the others"


@storable("fitting options")
@dataclass(frozen=True)
class Options:
    """How a model is to be fitted. Further starts end once `most_steps` of Newton's method have been spent.

    `prior` is the strength of Plackett-Luce's penalty, and `seed` gives the starts of a mixture. With `limits`, worths
    that have no maximum run off towards their limit, so that the likelihood reaches its supremum.
    """

    method: str | None = None
    starts: int = STARTS
    most_steps: float = np.inf
    prior: float = 0.0
    seed: int = 0
    limits: bool = False

    def method_among(self, allowed: Sequence[str], model: str) -> str:
        """Return the method asked for, or the first of `allowed`."""
        chosen = allowed[0] if self.method is None else str(self.method).lower()
        if chosen not in allowed:
            raise InputError(f'{model} is fitted to these data by {" or ".join(allowed)}, not by "{self.method}"')
        return chosen


@storable("estimate")
@dataclass(frozen=True)
class Estimate:
    """A fitted law.

    `free_parameters` counts those that the data determine on the facial set, and `dimension` those that data of this
    design could determine in the whole model. `maxima` holds each distinct local maximum found, from so many `starts`.
    """

    law: Law
    method: str
    free_parameters: int
    dimension: int
    iterations: int = 0
    on_boundary: bool = False
    maxima: tuple[float, ...] = ()
    notes: tuple[str, ...] = ()
    starts: int = 1


STEPS_FROM_SEVERAL_STARTS = 300  # How many steps of Newton's method those usually take in all.
