"""Ranking models whose statistics are sums over the edges of a path in a lattice of sets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.wording import format_count
from toricperm.algebra.design import KnownResults
from toricperm.errors import InputError
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.path_statistics import DEFINITIONS, NONE, Edges, PathStatistics
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.interface import Generators
from toricperm_backends.sparse_rows import Array, SparseRows, offsets

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_BYTES_AN_ENTRY = 20
_BIRKHOFF_THEOREM = "no move has degree above 3 (Yamaguchi, Ogawa and Takemura, 2014)"


@dataclass(frozen=True, repr=False)
class PathModel(RankingModel):
    """L, S, bi-L, bi-S, Birkhoff or pairwise inversion; `kind` is a key of `DEFINITIONS`.

    It has a row for each statistic that some outcome has.
    """

    kind: str

    def __post_init__(self) -> None:
        if self.kind not in DEFINITIONS:
            raise InputError(f"there is no model {self.kind!r}; the models are {', '.join(DEFINITIONS)}")
        super().__post_init__()

    @property
    def name(self) -> str:
        return self.kind

    @property
    def _definition(self) -> PathStatistics:
        return DEFINITIONS[self.kind]

    @cached_property
    def _numbering(self) -> tuple[Array, Array, Array]:
        """The table of each edge's statistics, and for each statistic its code and an edge that has it."""
        lattice = self.lattice
        slots = 1 if self._definition.entries(self.n) <= self.n else self.n
        what = f"the statistics of {self.name} on {lattice.edge_count:,} edges"
        require_memory(lattice.edge_count * (8 * slots + 64), what)
        index = np.arange(lattice.edge_count, dtype=np.int32)
        item, place = lattice.items.astype(np.int32), lattice.places.astype(np.int32)
        edges = Edges(self.n, lattice.masks[lattice.sources], item, place, index, lattice.targets)
        arrays = [codes.astype(np.int32) for codes in self._definition.codes(edges)]
        # The spare last entry is the one that NONE indexes.
        holder = np.full(max(int(codes.max()) for codes in arrays) + 2, NONE, np.int32)
        for codes in arrays:
            holder[codes] = index
        used = np.flatnonzero(holder[:-1] != NONE)
        number = np.full(len(holder), NONE, np.int16 if len(used) < 2**15 else np.int32)
        number[used] = np.arange(len(used))
        return np.stack([number[codes] for codes in arrays], axis=1), used, holder[used]

    @property
    def edge_table(self) -> Array:
        """For each edge of `lattice`, the statistics that it adds 1 to, increasing; -1 in spare slots."""
        return self._numbering[0]

    @property
    def statistic_count(self) -> int:
        return len(self._numbering[1])

    @cached_property
    def edge_statistics(self) -> csr_array:
        """Edges by statistics, in floats. A column of `matrix` sums its rows along a path."""
        from scipy.sparse import csr_array

        filled = self.edge_table != NONE
        starts = offsets(filled.sum(axis=1))
        require_memory(12 * int(starts[-1]), f"the matrix of {self.name} on {len(filled):,} edges")
        index = np.int32 if starts[-1] < 2**31 else np.int64
        parts = np.ones(starts[-1]), self.edge_table[filled].astype(index), starts.astype(index)
        return csr_array(parts, shape=(len(filled), self.statistic_count))

    @property
    def statistics(self) -> Sequence[str]:
        return LazySequence(self.statistic_count, self._labels)

    def _labels(self, rows: Sequence[int]) -> list[str]:
        codes, edges = (array[list(rows)] for array in self._numbering[1:])
        before, items = self.lattice.masks[self.lattice.sources[edges]], self.lattice.items[edges]
        described = zip(before.tolist(), items.tolist(), codes.tolist(), strict=True)
        return [self._definition.label(self.n, *statistic) for statistic in described]

    def design_of(self, paths: Array) -> SparseRows:
        """Return the matrix that has a column for each of these complete paths."""
        rows = self.edge_table[paths].ravel()
        rows = rows[rows != NONE]
        starts = offsets(np.bincount(rows, minlength=self.statistic_count))
        columns = np.argsort(rows, kind="stable")
        columns //= self._definition.entries(self.n)
        columns = columns.astype(np.int32)
        return SparseRows(starts, columns, np.ones(len(columns), np.int64), len(paths))

    def _require_matrix_fits(self) -> None:
        count = self.outcome_count
        size = count * (self._definition.entries(self.n) * _BYTES_AN_ENTRY + 4 * self.n)
        require_memory(size, f"the matrix of {self.name} {self.n}, with {format_count(count)} columns,")

    @cached_property
    def design(self) -> SparseRows:
        self._require_matrix_fits()
        return self.design_of(self.lattice.paths())

    @cached_property
    def rank(self) -> int:
        if not self.constrained:
            return self._definition.rank(self.n)
        if self.kind == "L":
            return self.lattice.edge_count - len(self.lattice) + 2
        from toricperm_backends.linalg.lattice import rank

        return rank(self.design_of(self.lattice.spanning_paths()))

    def _closed_form(self, max_degree: int | None, budget: Budget) -> Generators | None:
        from toricperm.models.closed_forms.basis import closed_form_basis

        self._require_matrix_fits()
        return closed_form_basis(self.kind, self.lattice, max_degree, budget)

    def known_results(self) -> KnownResults:
        if self.kind in ("L", "S"):
            return KnownResults(closed_form=self._closed_form)
        if self.kind == "birkhoff" and not self.constrained:
            return KnownResults(degree_bound=3, degree_grounds=_BIRKHOFF_THEOREM)
        return KnownResults()
