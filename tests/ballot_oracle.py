"""Fits on the full list of orderings, and random ballots, written without the package's lattices."""

from itertools import permutations

import numpy as np
from scipy.optimize import linprog, minimize
from scipy.special import logsumexp

from tests import oracle
from toricperm.data.ballots import Ballots

NAMES = "ABCDEFGHIJKLMNOP"


def all_orderings(n):
    return np.array(list(permutations(range(n))))


def tallied(listed, counts):
    return Ballots.tally(NAMES[: listed.shape[1]], listed, counts)


def plackett_luce_law(worths, listed):
    worths = worths[listed]
    return (worths / np.cumsum(worths[:, ::-1], axis=1)[:, ::-1]).prod(axis=1)


def random_law(name, n, rng, spread=1):
    """Draw a law of a named model on all the orderings. A larger `spread` takes it further from the uniform law."""
    listed = all_orderings(n)
    if name == "plackett-luce":
        weights = plackett_luce_law(rng.uniform(1, 4, n) ** spread, listed)
    elif name == "mallows":
        ranks = rng.permutation(n)[listed]
        weights = 0.6 ** (spread * np.triu(ranks[:, :, None] > ranks[:, None, :]).sum(axis=(1, 2)))
    else:
        matrix = oracle.ranking_matrix(name, n)
        weights = np.exp(rng.normal(0, spread * 0.8 / np.sqrt(matrix[:, 0].sum()), len(matrix)) @ matrix)
    return weights / weights.sum()


def blurred(ballots, rng, *, ties, partial="top-k"):
    """Cut each ballot at a random length and, if asked, tie neighbours at random."""
    rows = ballots.orderings.repeat(ballots.counts, axis=0)
    lengths = rng.integers(1, ballots.n + 1, len(rows))
    if partial == "subset":
        kept = np.argsort(rng.random(rows.shape), axis=1) < lengths[:, None]
        rows = np.take_along_axis(rows, np.argsort(~kept, axis=1, kind="stable"), axis=1)
    tied = (rng.random(rows.shape) < 0.3 * ties) & (np.arange(ballots.n) > 0)
    rows = np.where(np.arange(ballots.n) < lengths[:, None], rows, -1)
    return Ballots.tally(ballots.items, rows, tied=tied, partial=partial)


def agreement(ballots, listed):
    """Mark, for each ballot, the orderings that contradict none of its preferences."""
    places, agree = np.argsort(listed, axis=1), []
    for row, tied in zip(ballots.orderings, ballots.tied, strict=True):
        level = dict.fromkeys(range(ballots.n), ballots.n + 1) if ballots.partial == "top-k" else {}
        level |= {item: group for item, group in zip(row, np.cumsum(~tied), strict=True) if item >= 0}
        pairs = [(a, b) for a in level for b in level if level[a] < level[b]]
        agree.append(np.all([places[:, a] < places[:, b] for a, b in pairs] + [places[:, 0] >= 0], axis=0))
    return np.array(agree)


def facial_set(matrix, counts):
    """The cells that are positive in some table with a multiple of the same statistics."""
    matrix = np.vstack([matrix, np.ones(matrix.shape[1])])
    rows, cells = matrix.shape
    solution = linprog(
        np.concatenate([-np.ones(cells), np.zeros(cells + 1)]),
        A_eq=np.hstack([matrix, matrix, -(matrix @ (counts > 0))[:, None]]),
        b_eq=np.zeros(rows),
        bounds=[(0, 1)] * cells + [(0, None)] * (cells + 1),
    )
    return solution.x[:cells] > 0.5


def greatest(log_likelihood, size):
    return -minimize(lambda theta: -log_likelihood(theta), np.zeros(size), method="BFGS").fun


def marginal_maximum(matrix, ballots, listed):
    agree = agreement(ballots, listed)

    def loss(theta):
        logs = theta @ matrix
        law = np.exp(logs - logsumexp(logs))
        chances = agree @ law
        completed = (ballots.counts / chances) @ agree * law
        return -ballots.counts @ np.log(chances), matrix @ (ballots.total * law - completed)

    return -minimize(loss, np.zeros(len(matrix)), jac=True, method="BFGS").fun


def covariance(log_likelihood, theta, step=1e-4):
    """The inverse of the observed information, by central differences."""
    units = np.eye(len(theta)) * step
    f = log_likelihood
    hessian = [
        [f(theta + a + b) - f(theta + a - b) - f(theta - a + b) + f(theta - a - b) for a in units] for b in units
    ]
    return np.linalg.inv(-np.array(hessian) / (4 * step**2))
