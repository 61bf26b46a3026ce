"""The order of the items under which a model that depends on it fits best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from toricperm._core.wording import counted
from toricperm._io.archive import storable
from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.combinatorics.permutations import all_orderings, item_levels
from toricperm.data.ballots import Ballots
from toricperm.estimation.newton import maximise
from toricperm.estimation.toric.covariance import covariance
from toricperm.estimation.toric.family import without_unseen_statistics
from toricperm.estimation.toric.likelihood import Likelihood
from toricperm.estimation.toric.observations import Observations
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.blas import one_blas_thread
from toricperm_backends.budget import Budget
from toricperm_backends.jobs import jobs_within

EXHAUSTIVE_ITEMS = 7  # With the symmetries of bi-L, seven items have 630 orders and eight have 5,040.
_BATCH = 8  # A local search tries this many neighbours at once, so that they can run in parallel.
_ITEMS_WORTH_THREADS = 9  # Smaller fits are mostly Python, which threads only slow.
# Past so many items, each start climbs by short changes, and only the best of them goes on to long ones.
_ITEMS_CLIMBED_IN_FULL, _SHORT_REACH = 8, 3
_ROUGH = 3.0  # The start is good enough once a step gains less than this.
_BETTER = 1e-3  # The least gain in log-likelihood that makes an order better.

Order = tuple[int, ...]


@storable("order search")
@dataclass(frozen=True)
class OrderSearch:
    """How the order of the items was chosen from the data.

    Attributes
    ----------
    given : tuple of str
        The order that the items had before.
    exhaustive : bool
        Whether every order was tried, up to symmetry.
    orders_fitted : int
        How many were tried.

    Examples
    --------
    >>> import toricperm as tp
    >>> print(tp.fit("bi-L", "examples/simulated_election.csv", search_order=True).order_search)
    exhaustive search of 15 orders, all there are up to symmetry
    """

    given: tuple[str, ...]
    exhaustive: bool
    orders_fitted: int

    def __str__(self) -> str:
        if self.exhaustive:
            return f"exhaustive search of {counted(self.orders_fitted, 'order')}, all there are up to symmetry"
        return f"local search of {self.orders_fitted:,} orders, which may have missed a better one"


def _item_in_place(graph: PathGraph) -> sparse.csr_array:
    n, edges = graph.length, np.arange(graph.edge_count + 1, dtype=np.int32)
    cells = graph.items.astype(np.int32) * n + graph.places
    return sparse.csr_array((np.ones(len(cells)), cells, edges), shape=(len(cells), n * n))


class _Scorer:
    """The greatest log-likelihood under any order. The ballots stay on their graph; the statistics move."""

    def __init__(self, model: PathModel, ballots: Ballots, budget: Budget) -> None:
        self.lattice, self.observed = model.lattice, Observations.of_ballots(model.lattice, ballots)
        self.support = self.observed.support()
        free = replace(model, predecessors=None) if model.constrained else model
        self.subsets, self.all_statistics = free.lattice, free.edge_statistics
        self.statistics = free._family.whole(budget).statistics
        # Every order's fit starts from a rough one of Birkhoff's model, which is the same in all of them.
        cells, everywhere = _item_in_place(self.lattice), np.ones(self.lattice.edge_count, bool)
        rough = Likelihood(cells, everywhere, self.observed, budget)
        self.rough = maximise(rough, np.zeros(model.n**2), budget, _ROUGH, damping=1e-3).theta.reshape(model.n, -1)
        both, size = sparse.hstack([self.statistics, _item_in_place(self.subsets)], "csr"), self.statistics.shape[1]
        moments = covariance(self.subsets, both, self.subsets.uniform(np.ones(self.subsets.edge_count, bool)), budget)
        self.from_cells = np.linalg.solve(moments[:size, :size], moments[:size, size:])

    def __call__(self, rival: float, orders: Sequence[Order], budget: Budget) -> list[float]:
        return [self._score(rival, order, budget) for order in orders]

    def _score(self, rival: float, order: Order, budget: Budget) -> float:
        bits = 1 << np.argsort(order)
        nodes = self.subsets.index_of((self.lattice.masks[:, None] >> np.arange(len(order)) & 1) @ bits)
        sources = nodes[self.lattice.sources]
        earlier = self.subsets.available[sources] & (bits[self.lattice.items] - 1)
        edges = self.subsets.starts[sources] + np.bitwise_count(earlier)
        seen = np.zeros(self.subsets.edge_count, bool)
        seen[edges[self.support]] = True
        live = self.lattice.on_paths(without_unseen_statistics(self.all_statistics, seen)[edges])
        # With few ballots, many statistics never occur. Leaving them out makes each step much cheaper.
        statistics = self.statistics[edges]
        if not (used := live.astype(float) @ statistics > 0).all():
            statistics = statistics[:, used]
        likelihood = Likelihood(statistics, live, self.observed, budget)
        start = self.from_cells @ self.rough[list(order)].ravel()
        return maximise(likelihood, start[used], budget, _BETTER / 10, rival).value


def best_order(model: PathModel, ballots: Ballots, budget: Budget) -> tuple[Order, OrderSearch]:
    """Return the best order, as positions in `ballots.items`. The result does not depend on the executor."""
    scorer, n, canonical = _Scorer(model, ballots, budget), model.n, model._equivalent_order
    scores: dict[Order, float] = {}
    with one_blas_thread(), jobs_within(budget, None if n >= _ITEMS_WORTH_THREADS else 1) as jobs:

        def score(orders: Sequence[Order], rival: float = -np.inf) -> Order:
            size = -(-len(orders) // 16)
            parts = [orders[first : first + size] for first in range(0, len(orders), size)]
            futures = [jobs.submit(scorer, rival, part) for part in parts]
            for part, future in zip(parts, futures, strict=True):
                status = f"{len(scores):,} orders of the items"
                scores.update(zip(part, jobs.result(future, status), strict=True))
            top = max(scores[order] for order in orders)
            return next(order for order in orders if scores[order] > top - _BETTER / 10)

        def climb(order: Order, reach: int) -> None:
            while fresh := dict.fromkeys(o for o in map(canonical, _neighbours(order, reach)) if o not in scores):
                if scores[challenger := score(list(fresh)[:_BATCH], scores[order])] > scores[order] + _BETTER:
                    order = challenger

        best = score(starts := list(dict.fromkeys(map(canonical, _starting_orders(ballots)))))
        if n <= EXHAUSTIVE_ITEMS:
            best = score(sorted(set(map(canonical, all_orderings(n).tolist()))), scores[best])
        else:
            for order in sorted(starts, key=scores.__getitem__, reverse=True):
                climb(order, _SHORT_REACH if n > _ITEMS_CLIMBED_IN_FULL else n)
            climb(max(scores, key=scores.__getitem__), n)
            best = max(scores, key=scores.__getitem__)
    return best, OrderSearch(ballots.items, n <= EXHAUSTIVE_ITEMS, len(scores))


def _starting_orders(ballots: Ballots) -> Iterator[list[int]]:
    """The given order, that of the mean places, and those along the axes on which voters differ most."""
    levels = np.minimum(item_levels(ballots.orderings, ballots.tied, ballots.n), ballots.lengths + 1)
    centred = levels - levels.mean(axis=0)
    yield list(range(ballots.n))
    yield np.argsort(centred @ ballots.counts, kind="stable").tolist()
    for axis in np.linalg.eigh(np.cov(centred, aweights=ballots.counts, ddof=0))[1].T[-2:]:
        yield np.argsort(axis, kind="stable").tolist()


def _neighbours(order: Order, reach: int) -> Iterator[Order]:
    """Move one item, or reverse a stretch, by less than `reach` places. Short changes come first."""
    for gap in range(1, min(reach, len(order))):
        for low in range(len(order) - gap):
            before, part, after = order[:low], order[low : low + gap + 1], order[low + gap + 1 :]
            for changed in (part[1:] + part[:1], part[-1:] + part[:-1], part[::-1]):
                yield before + changed + after
