"""The Plackett-Luce likelihood of complete, top-k and subset rankings, summed over ties."""

from collections.abc import Iterator
from copy import copy
from functools import partial

import numpy as np

from toricperm.data.ballots import BLANK
from toricperm.estimation.newton import Point
from toricperm.estimation.plackett_luce.kernels import stage_scores, stage_sums
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

_DENSE_ITEMS = 600
_BLOCK_ENTRIES = 2**20
_NO_PAIRS = np.zeros((0, 0))


class Stages:
    """Ballots as a run of choices. Calling it gives the log-likelihood of the log-worths."""

    concave = True

    def __init__(self, n: int, orderings: Array, tied: Array, counts: Array, top_k: bool) -> None:
        self.n, self.top_k, self.dense = n, top_k, n <= _DENSE_ITEMS
        self.orderings, self.counts = np.ascontiguousarray(orderings, np.int32), counts.astype(float)
        listed = orderings != BLANK
        self.lengths = listed.sum(axis=1)
        closes = listed.copy()
        closes[:, :-1] &= ~tied[:, 1:]
        # Nothing is chosen when nothing else is left.
        final = np.flatnonzero((self.lengths == n) if top_k else (self.lengths > 0))
        closes[final, self.lengths[final] - 1] = False
        self.stages = np.ascontiguousarray(closes & ~tied)
        self._chosen = np.where(self.stages, self.orderings, n).ravel()
        self.wins = self._wins()
        self._ties = (*np.nonzero(closes & tied), np.zeros(0, int))
        if len(self._ties[0]):
            rows, ends, _ = self._ties
            opened = np.maximum.accumulate(np.where(tied[rows], 0, np.arange(tied.shape[1])), axis=1)
            self._ties = rows, ends, ends + 1 - opened[np.arange(len(rows)), ends]

    def _wins(self) -> Array:
        return np.bincount(self._chosen, self.counts.repeat(self.orderings.shape[1]), self.n + 1)[:-1]

    def counted(self, counts: Array) -> "Stages":
        """Return the same ballots with other counts."""
        other = copy(self)
        other.counts = counts
        other.wins = other._wins()
        return other

    @property
    def has_ties(self) -> bool:
        return bool(len(self._ties[0]))

    def sums(self, worths: Array, pairs: Array = _NO_PAIRS) -> tuple[Array, Array]:
        return stage_sums(self.orderings, self.lengths, self.stages, self.counts, self.top_k, worths, pairs)

    def log_probabilities(self, theta: Array) -> Array:
        theta = theta - theta.max()
        worths = np.exp(theta)
        logs = np.where(self.stages, theta[self.orderings], 0.0).sum(axis=1) - self.sums(worths)[0]
        for rows, *_, values, _, _ in self._tie_terms(worths):
            np.add.at(logs, rows, values)
        return logs

    def scores(self, theta: Array) -> Array:
        """Return the gradient of each ballot's log-probability."""
        worths = np.exp(theta - theta.max())
        scores = stage_scores(self.orderings, self.lengths, self.stages, self.top_k, worths)
        for rows, members, shares, _, slopes, _ in self._tie_terms(worths):
            np.add.at(scores, (rows[:, None], members), slopes)
            np.subtract.at(scores, rows, slopes.sum(axis=1, keepdims=True) * shares)
        return scores

    def __call__(self, theta: Array) -> Point:
        theta = theta - theta.max()
        worths = np.exp(theta)
        # The matrix costs little more than the gradient, so one pass gives both.
        pairs = np.zeros((self.n, self.n)) if self.dense else _NO_PAIRS
        logs, exposure = self.sums(worths, pairs)
        value, seen, expected = self.wins @ theta - self.counts @ logs, self.wins, worths * exposure
        for rows, members, shares, values, slopes, _ in self._tie_terms(worths):
            value += self.counts[rows] @ values
            slopes = slopes * self.counts[rows, None]
            seen = seen + np.bincount(members.ravel(), slopes.ravel(), self.n)
            expected = expected + slopes.sum(axis=1) @ shares
        information = partial(self._information, worths, exposure, pairs)
        return Point(float(value), seen - expected, (seen + expected) / 2, information)

    def _information(self, worths: Array, exposure: Array, pairs: Array) -> Array:
        if not len(pairs):
            require_memory(40 * self.n**2, f"the information matrix of {self.n:,} items")
            pairs = np.zeros((self.n, self.n))
            self.sums(worths, pairs)
        information = (pairs + pairs.T) * -worths * worths[:, None]
        information.flat[:: self.n + 1] += worths * exposure
        for rows, members, shares, _, slopes, curvature in self._tie_terms(worths, curvature=True):
            counts = self.counts[rows]
            curvature = curvature * counts[:, None, None]
            np.subtract.at(information, (members[:, :, None], members[:, None, :]), curvature)
            mixed = np.zeros(shares.shape)
            np.put_along_axis(mixed, members, curvature.sum(axis=2), axis=1)
            mixed = mixed.T @ shares
            slope = counts * slopes.sum(axis=1)
            information += mixed + mixed.T - (shares.T * (curvature.sum(axis=(1, 2)) + slope)) @ shares
            information += np.diag(slope @ shares)
        return information

    def _tie_terms(self, worths: Array, curvature: bool = False) -> Iterator[tuple[Array, ...]]:
        """Yield ballots, their tied items, the shares of the worth below those, and `_group_first`."""
        rows, ends, sizes = self._ties
        for size in set(sizes.tolist()):
            chosen = np.flatnonzero(sizes == size)
            block = max(_BLOCK_ENTRIES // max(self.n, 200 * size), 1)
            for part in np.split(chosen, range(block, len(chosen), block)):
                orderings, end = self.orderings[rows[part]], ends[part, None]
                members = np.take_along_axis(orderings, end - np.arange(size), axis=1)
                below = np.full((len(part), self.n + 1), self.top_k)
                np.put_along_axis(below, orderings, np.arange(orderings.shape[1]) > end, axis=1)
                shares = below[:, :-1] * worths
                rest = shares.sum(axis=1, keepdims=True)
                yield rows[part], members, shares / rest, *_group_first(worths[members] / rest, curvature)


def _group_first(rates: Array, curvature: bool) -> tuple[Array, Array, Array]:
    """Return the log-chance that exponential clocks with these rates all ring before one of rate 1.

    Also return its derivatives in the log-rates. The chance is the integral of exp(-t) prod(1 - exp(-rt)),
    for which the trapezoid rule in log t is exact to rounding.
    """
    size = rates.shape[1]
    spacing = 0.5 / np.sqrt(size + 2)
    earliest = max(-28.0, -28 / (size + 1) - np.log(max(rates.max(), 1.0)))
    logs = np.arange(earliest, np.log(40 + 3 * size), spacing)
    times = np.exp(logs)
    x = rates[:, :, None] * times
    rung = -np.expm1(-x)
    terms = np.log(rung).sum(axis=1) + logs - times
    top = terms.max(axis=1, keepdims=True)
    weights = np.exp(terms - top)
    total = weights.sum(axis=1, keepdims=True)
    h = x * (1 - rung) / rung
    weighted = h * (weights / total)[:, None, :]
    slopes, second = weighted.sum(axis=2), _NO_PAIRS
    if curvature:
        second = weighted @ h.transpose(0, 2, 1) - slopes[:, :, None] * slopes[:, None, :]
        second[:, range(size), range(size)] += (weighted * (1 - x - h)).sum(axis=2)
    return (top + np.log(total * spacing))[:, 0], slopes, second
