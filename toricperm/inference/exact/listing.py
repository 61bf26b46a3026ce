"""The cells that the tables of a fibre can fill, listed where they are few enough."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from toricperm.algebra.design import columns_at, with_ones
from toricperm.algebra.fibres.fibre import Fibre, fibre
from toricperm.algebra.fibres.two_way import Layout, two_way_layout
from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.data.ballots import BLANK, Ballots
from toricperm.estimation.toric.law import PathLaw
from toricperm.inference.exact import costs
from toricperm.inference.exact.samplers.independent import flow_of
from toricperm.inference.exact.tables import Tables
from toricperm.inference.fitted import Fitted
from toricperm.models.base import ToricModel
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.sparse_rows import Array, SparseRows


@dataclass(frozen=True, eq=False)
class Listing:
    """The facial set, which depends only on the fibre.

    `outcomes` holds each cell's ordering, or its column of a model that is not on orderings. `matrix` has a
    column for each cell, and a row of ones.
    """

    outcomes: Array
    matrix: SparseRows
    expected: Array

    def __len__(self) -> int:
        return len(self.outcomes)

    @cached_property
    def _keys(self) -> Array:
        return _as_keys(self.outcomes)

    @cached_property
    def layout(self) -> Layout | None:
        """How the cells make up a two-way table, if the model is that its rows and columns are independent."""
        return two_way_layout(self.matrix) if self.outcomes.ndim == 1 else None

    def positions(self, orderings: Array) -> Array:
        """Return the cell of each ordering, which must be listed."""
        return np.searchsorted(self._keys, _as_keys(orderings))

    def counts_of(self, data: Ballots | Array) -> Array:
        if not isinstance(data, Ballots):
            return data[self.outcomes]
        counts = np.zeros(len(self), np.int64)
        counts[self.positions(data.orderings)] = data.counts
        return counts


def _as_keys(orderings: Array) -> Array:
    """Return a string of bytes for each ordering; they sort as the orderings do."""
    return np.ascontiguousarray(orderings - BLANK + 1, np.uint8).view(f"S{orderings.shape[1]}").ravel()


def expected_counts(fit: Fitted, orderings: Array) -> Array:
    """Return the fitted count of each ballot, among the ballots of its length."""
    ballots = fit._require_ballots()
    chances = np.exp(fit._log_probabilities(orderings))
    if ballots.is_complete:
        return ballots.total * chances
    return np.bincount(ballots.lengths, ballots.counts)[(orderings != BLANK).sum(axis=1)] * chances


def _paths_within(graph: PathGraph, live: Array) -> Array | None:
    """List the paths along these edges, each of which lies on one, in lexicographic order; or give up."""
    if graph.backward(np.where(live, 0.0, -np.inf))[0][0] > np.log(costs.MOST_CELLS):
        return None
    edges = np.flatnonzero(live)
    return edges[graph.part(edges)[0].paths()]


def list_cells(fit: Fitted) -> Listing | None:
    """Return None for a path model if its facial set is too large."""
    model, law = fit.model, fit._law
    assert isinstance(model, ToricModel) and isinstance(law, PathLaw)
    if not isinstance(model, PathModel):
        orderings = model.orderings().astype(np.int8) if isinstance(model, RankingModel) else None
        logs = law.log_chances if orderings is None else fit._log_probabilities(orderings)
        columns = np.flatnonzero(np.isfinite(logs))
        matrix = with_ones(columns_at(model.design, columns))
        outcomes = columns if orderings is None else orderings[columns]
        return Listing(outcomes, matrix, fit.total * np.exp(logs[columns]))
    graph = flow_of(fit._require_ballots())[0] if model.fixes_flow else law.graph
    if (paths := _paths_within(graph, np.ones(graph.edge_count, bool) if model.fixes_flow else law.live)) is None:
        return None
    if model.fixes_flow:
        edges, shape = paths.ravel(), (graph.edge_count, len(paths))
        matrix = SparseRows.from_entries(edges, np.arange(len(edges)) // graph.length, np.ones_like(edges), shape)
    else:
        matrix = model._design_of(paths)
    orderings = graph.items[paths]
    return Listing(orderings, with_ones(matrix.take(np.flatnonzero(matrix.lengths))), expected_counts(fit, orderings))


@dataclass(frozen=True, eq=False)
class Setting:
    """A fit and its listing: all that is needed to read tables."""

    fit: Fitted
    listing: Listing | None

    def observed(self, listed: bool) -> Tables:
        if not listed:
            ballots = self.fit._require_ballots()
            return Tables.single(np.array(ballots.counts), ballots.orderings.astype(np.int8))
        assert self.listing is not None
        counts = self.listing.counts_of(self.fit.data)
        return Tables.single(counts[counts > 0], np.flatnonzero(counts).astype(np.int32))

    def outcomes(self, tables: Tables) -> Array:
        return tables.cells if tables.cells.ndim == 2 or not self.listing else self.listing.outcomes[tables.cells]

    def fibre(self) -> Fibre:
        assert self.listing is not None
        return fibre(self.listing.matrix, self.listing.counts_of(self.fit.data))

    def chances(self, tables: Tables) -> Array:
        """Return the fitted probability of each entry's cell."""
        if tables.cells.ndim == 2 or not self.listing:
            return np.exp(self.fit._log_probabilities(tables.cells))
        return self.listing.expected[tables.cells] / self.fit.total

    def stages(self, tables: Tables) -> Iterator[tuple[Tables, Tables | None]]:
        """Yield the ballots that reach each observed length, cut there, and their beginnings at the length before.

        All ballots enter the first stage with the same beginning, which is None.
        """
        ballots = self.fit.ballots
        if ballots is None or len(lengths := np.unique(ballots.lengths).tolist()) == 1:
            yield tables, None
            return
        tables = tables._replace(cells=self.outcomes(tables))
        for before, length in pairwise([0, *lengths]):
            cells = tables.cut(length, length)
            yield cells, cells.cut(length, before) if before else None

    def data(self, table: Tables) -> Ballots | Array:
        """Return a single table in the form of the fit's data."""
        if isinstance(self.fit.data, Ballots):
            orderings = self.outcomes(table).astype(np.int16)
            return Ballots(self.fit.items, orderings, table.counts.copy(), np.zeros(orderings.shape, bool))
        counts = np.zeros(len(self.fit.data), np.int64)
        counts[self.outcomes(table)] = table.counts
        return counts
