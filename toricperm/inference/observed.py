"""What ballots show without a model: each item's places, and how far those lie from chance."""

import numpy as np

from toricperm.combinatorics.permutations import item_levels
from toricperm.data.ballots import BLANK, Ballots
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array


def mid_ranks(ballots: Ballots) -> Array:
    """Return the place of each item (a column) on each distinct ballot.

    Tied items share the mean of their places, and so do those below the end of a top-k ballot. An item that is absent
    from a ranking of a subset gets NaN.
    """
    count, width = ballots.orderings.shape
    require_memory(40 * count * ballots.n, f"the places of {ballots.n:,} items in {count:,} ballots")
    places, closes = np.arange(width), ~np.pad(ballots.tied[:, 1:], ((0, 0), (0, 1)))
    first = np.maximum.accumulate(np.where(ballots.tied, 0, places), axis=1)
    last = np.minimum.accumulate(np.where(closes, places, width)[:, ::-1], axis=1)[:, ::-1]
    rest = (ballots.lengths + 1 + ballots.n) / 2 if ballots.partial == "top-k" else np.full(count, np.nan)
    ranks = rest[:, None].repeat(ballots.n + 1, axis=1)
    np.put_along_axis(ranks, ballots.orderings, (first + last) / 2 + 1, axis=1)
    return ranks[:, :-1]


def first_places(ballots: Ballots) -> Array:
    """Return each item's share of the first place on each distinct ballot, or NaN if it is absent from a subset."""
    levels = item_levels(ballots.orderings, ballots.tied, ballots.n).T
    shares = (levels == 1) / (levels == 1).sum(axis=1, keepdims=True)
    return np.where(levels > ballots.n, np.nan, shares) if ballots.partial == "subset" else shares


def column_means(values: Array, counts: Array) -> Array:
    """Return the mean of each column over the ballots on which it is not NaN."""
    with np.errstate(invalid="ignore"):
        return counts @ np.nan_to_num(values) / (counts @ ~np.isnan(values))


def place_counts(ballots: Ballots) -> Array:
    """Count the ballots that put each item, untied, in each place."""
    alone = (ballots.orderings != BLANK) & ~ballots.tied & ~np.pad(ballots.tied[:, 1:], ((0, 0), (0, 1)))
    rows, places = np.nonzero(alone)
    width = alone.shape[1]
    cells = ballots.orderings[rows, places].astype(int) * width + places
    return np.bincount(cells, ballots.weighted_counts[rows], ballots.n * width).reshape(ballots.n, width)


def rank_sum_statistic(ranks: Array, counts: Array) -> tuple[float, int]:
    """Return Friedman's statistic and its df. The covariance is exact when each ballot's places are dealt at random.

    That makes it valid with ties, and on top-k ballots and rankings of subsets.
    """
    present = ~np.isnan(ranks)
    sizes = present.sum(axis=1)
    centred = np.nan_to_num(ranks - np.nanmean(ranks, axis=1, keepdims=True))
    spreads = counts * (centred**2).sum(axis=1) / np.maximum(sizes - 1, 1)
    covariance = np.diag(spreads @ present) - (present.T * (spreads / sizes)) @ present
    values, vectors = np.linalg.eigh(covariance)
    kept = values > 1e-10 * values[-1]
    return float(((counts @ centred @ vectors[:, kept]) ** 2 / values[kept]).sum()), int(kept.sum())
