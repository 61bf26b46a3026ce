"""The order of the items under which bi-L or bi-S fits best."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from toricperm.combinatorics.permutations import all_orderings
from toricperm.data.ballots import Ballots
from toricperm.estimation.mallows import item_levels
from toricperm.estimation.newton import maximise
from toricperm.estimation.toric.facial import without_unseen_statistics
from toricperm.estimation.toric.family import family_of
from toricperm.estimation.toric.graph import Graph
from toricperm.estimation.toric.likelihood import Likelihood
from toricperm.estimation.toric.observations import Observations
from toricperm.estimation.watch import check_limits, one_blas_thread, watched
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.budget import Budget, available_cores
from toricperm_backends.jobs import jobs_within

ORDERED_MODELS = ("bi-L", "bi-S")
EXHAUSTIVE_ITEMS = 7
_BATCH = 8
_ITEMS_WORTH_THREADS = 9
_BETTER = 1e-3

Order = tuple[int, ...]


@dataclass(frozen=True)
class OrderSearch:
    """How the order was found. `given` is the order that the items had before."""

    given: tuple[str, ...]
    exhaustive: bool
    orders_fitted: int

    def __str__(self) -> str:
        if self.exhaustive:
            return f"exhaustive search of {self.orders_fitted:,} orders, all there are up to symmetry"
        return f"local search of {self.orders_fitted:,} orders, which may have missed a better one"


def canonical(order: Sequence[int]) -> Order:
    """Reversal, and a swap of the first two or last two items, give the same model (Theorem 3.13)."""
    if len(order) < 4:
        return tuple(sorted(order))
    return min((*sorted(o[:2]), *o[2:-2], *sorted(o[-2:])) for o in (order, order[::-1]))


class _Scorer:
    """The greatest log-likelihood under any order. The ballots stay on their graph; the statistics move."""

    def __init__(self, model: PathModel, ballots: Ballots) -> None:
        self.lattice, self.graph = model.lattice, Graph.of_lattice(model.lattice)
        self.observed = Observations.of_ballots(self.graph, ballots)
        self.support = self.observed.support()
        family = family_of(PathModel(model.n, model.kind))
        self.subsets, self.all_statistics = family.graph.lattice, family.statistics
        self.statistics = family.whole.statistics

    def __call__(self, rival: float, order: Order) -> float:
        assert self.subsets is not None
        bits = 1 << np.argsort(order)
        nodes = self.subsets.index_of((self.lattice.masks[:, None] >> np.arange(len(order)) & 1) @ bits)
        sources = nodes[self.graph.sources]
        earlier = self.subsets.available[sources] & (bits[self.graph.items] - 1)
        edges = self.subsets.starts[sources] + np.bitwise_count(earlier)
        seen = np.zeros(self.subsets.edge_count, bool)
        seen[edges[self.support]] = True
        live = self.graph.on_paths(without_unseen_statistics(self.all_statistics, seen)[edges])
        likelihood = Likelihood(self.statistics[edges], live, self.observed)
        return maximise(likelihood, np.zeros(self.statistics.shape[1]), _BETTER / 10, rival).value


def search_order(model: PathModel, ballots: Ballots, executor: Executor | None = None) -> tuple[Order, OrderSearch]:
    """Return the best order, as positions in `ballots.items`. The result does not depend on the executor."""
    scorer, n = _Scorer(model, ballots), model.n
    scores: dict[Order, float] = {}
    threads = available_cores() if n >= _ITEMS_WORTH_THREADS else 1
    budget = Budget(threads=threads, progress=check_limits, executor=executor)
    with one_blas_thread(), jobs_within(budget) as jobs:

        def score(orders: Sequence[Order], rival: float = -np.inf) -> Order:
            size = -(-len(orders) // 16)
            parts = [orders[first : first + size] for first in range(0, len(orders), size)]
            futures = [jobs.submit(_scores, scorer, rival, part) for part in parts]
            for part, future in zip(parts, futures, strict=True):
                status = f"{len(scores):,} orders of the items"
                scores.update(zip(part, jobs.result(future, status), strict=True))
            top = max(scores[order] for order in orders)
            return next(order for order in orders if scores[order] > top - _BETTER / 10)

        best = score(starts := list(dict.fromkeys(map(canonical, _starting_orders(ballots)))))
        if n <= EXHAUSTIVE_ITEMS:
            best = score(sorted(set(map(canonical, all_orderings(n).tolist()))), scores[best])
        else:
            for order in sorted(starts, key=scores.__getitem__, reverse=True):
                while batch := list(dict.fromkeys(o for o in _neighbours(order) if o not in scores))[:_BATCH]:
                    if scores[challenger := score(batch, scores[order])] > scores[order] + _BETTER:
                        order = challenger
            best = max(scores, key=scores.__getitem__)
    return best, OrderSearch(ballots.items, n <= EXHAUSTIVE_ITEMS, len(scores))


def _scores(scorer: _Scorer, rival: float, orders: Sequence[Order], budget: Budget) -> list[float]:
    with watched(budget):
        return [scorer(rival, order) for order in orders]


def _starting_orders(ballots: Ballots) -> Iterator[list[int]]:
    """The given order, that of the mean places, and those along the axes on which voters differ most."""
    levels = np.minimum(item_levels(ballots.orderings, ballots.tied, ballots.n), ballots.lengths + 1)
    centred = levels - levels.mean(axis=0)
    yield list(range(ballots.n))
    yield np.argsort(centred @ ballots.counts, kind="stable").tolist()
    for axis in np.linalg.eigh(np.cov(centred, aweights=ballots.counts, ddof=0))[1].T[-2:]:
        yield np.argsort(axis, kind="stable").tolist()


def _neighbours(order: Order) -> Iterator[Order]:
    """Move one item, or reverse a stretch. Short changes come first."""
    for gap in range(1, len(order)):
        for low in range(len(order) - gap):
            before, part, after = order[:low], order[low : low + gap + 1], order[low + gap + 1 :]
            for changed in (part[1:] + part[:1], part[-1:] + part[:-1], part[::-1]):
                yield canonical(before + changed + after)
