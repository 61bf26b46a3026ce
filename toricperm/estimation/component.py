"""A model's likelihood, ballot by ballot. Mixtures and tests of groups need no more of a model than this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from toricperm.estimation.estimate import Law
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from toricperm.estimation.newton import Point


class Terms(NamedTuple):
    """The log-probability of each distinct ballot, at one value of the parameters.

    `weighted` adds them up with given weights, the `penalty` included. `scores` gives the gradient of each.
    """

    logs: Array
    weighted: Callable[[Array], Point]
    scores: Callable[[], Array]
    penalty: float = 0.0


class Component(ABC):
    """A smooth family of laws with `size` parameters, together with the ballots on which it is judged."""

    size: int
    names: Sequence[str]
    """What the `reported` parameters are called."""
    notes: tuple[str, ...] = ()
    """What a result must say of its estimates."""
    neighbours = 0
    """The number of families whose discrete parameters differ a little from these."""
    excludes_ballots = False
    """Whether all these laws give some ballots, which were not cast, probability 0."""

    @abstractmethod
    def terms(self, theta: Array) -> Terms: ...

    @abstractmethod
    def law(self, theta: Array) -> Law: ...

    @abstractmethod
    def around(self, law: Law) -> tuple[Self, Array]:
        """Return the smooth family that holds a fitted law of the model, and its parameters there."""

    def reported(self, theta: Array) -> tuple[Array, Array]:
        """Return the parameters as results show them, and their derivatives in `theta`."""
        return theta, np.eye(len(theta))

    def suited_to(self, weights: Array) -> Self:
        """Return the family whose discrete parameters suit ballots of these weights best; itself, if it does."""
        return self

    def neighbour(self, number: int) -> Self:
        """Return one of the `neighbours`, counted from 0."""
        raise IndexError(number)
