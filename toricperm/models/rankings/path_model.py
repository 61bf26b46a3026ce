"""Models of rankings whose statistics are sums over the edges of a path in a lattice of sets."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np

from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.wording import format_count
from toricperm.algebra.design import KnownResults
from toricperm.combinatorics.exchanges import Sweep
from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.combinatorics.posets.ideal_lattice import MAX_ITEMS, count_ideals, members
from toricperm.data.ballots import Ballots
from toricperm.errors import TooLarge
from toricperm.estimation.estimate import STEPS_FROM_SEVERAL_STARTS, Estimate, Law, Options, Parameters
from toricperm.models.closed_forms.basis import ClosedForm
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.named import NamedModel
from toricperm_backends.blas import one_blas_thread
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.interface import Generators
from toricperm_backends.sparse_rows import Array, SparseRows, offsets

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from toricperm.estimation.toric.family import Family

NONE = -1

# Measured peaks of memory: for an entry of the matrix, and in a fit for an edge and for each of its statistics.
_BYTES_AN_ENTRY, _FIT_BYTES_AN_EDGE, _FIT_BYTES_AN_ENTRY = 20, 160, 36
# Past so many items, or half as many if all ballots are short, L and S are fitted sooner on the sets that occur.
_ITEMS_ON_ALL_SETS = 12
_STEPS = 10  # The usual number of Newton steps on complete ballots.


@dataclass(frozen=True)
class Edges:
    """Edges as parallel arrays, all counted from 0: `item` joins the set with the bit mask `before` at `place`.

    `index` numbers the edges, and `target` the sets that they lead to.
    """

    before: Array
    item: Array
    place: Array
    index: Array
    target: Array

    @property
    def after(self) -> Array:
        return self.before | 1 << self.item.astype(np.int64)


class BallotMoves(NamedTuple):
    """How a chain on a list of ballots keeps a model's statistics.

    `sweeps` says how often it takes each kind of sweep; those at one cut change less, and so come more often. `words`
    describes the moves, or says why they are a Markov basis if they `connect` every fibre.
    """

    sweeps: Mapping[Sweep, int]
    nanoseconds_a_place: float
    words: str
    connect: bool = False


def set_label(mask: int, names: Sequence[str]) -> str:
    return "{" + ",".join(names[item] for item in members(mask)) + "}"


@dataclass(frozen=True, repr=False)
class PathModel(NamedModel, RankingModel):
    """A named toric model in which each step of an ordering, from a set to the next item, adds to some statistics.

    Such a model is fitted without listing any ordering. `model` returns the built-in ones. A subclass that gives
    `name`, `codes` and `label` is a new one, which `model`, `fit` and `compare` then know by that name.

    Parameters
    ----------
    n : int
        The number of items.
    predecessors : tuple of int, optional
        Constraints, as for `model`.

    Examples
    --------
    >>> import toricperm as tp
    >>> model = tp.model("inversion", 12)
    >>> isinstance(model, tp.PathModel), model.edge_statistics.shape
    (True, (24576, 132))
    """

    larger: ClassVar[tuple[str, ...]] = ("L",)
    takes_constraints = True
    closed_form: ClassVar[ClosedForm | None] = None
    """The theorem that writes the Markov basis down, if there is one."""
    fixes_flow: ClassVar[bool] = False
    """Whether the statistics fix how many ballots take each edge, so that tables can be drawn independently."""
    has_costly_bases: ClassVar[bool] = False
    """Whether moves of high degree make a Markov basis slow to compute, even on few orderings."""

    @abstractmethod
    def codes(self, edges: Edges) -> Iterable[Array]:
        """Yield arrays, each of which gives for every edge the code of one statistic that it adds 1 to, or -1.

        Parameters
        ----------
        edges : Edges
            Parallel arrays, all counted from 0: ``edges.item`` takes ``edges.place``, after the items in the bit mask
            ``edges.before``. A code is any small number from 0 up; the rows of the matrix follow their order.
        """

    @abstractmethod
    def label(self, code: int, before: int, item: int, names: Sequence[str]) -> str:
        """Word a statistic.

        Parameters
        ----------
        code : int
            The statistic's code.
        before, item : int
            One edge that adds to it: the bit mask of the items so far, and the next item.
        names : list of str
            What to call the items.
        """

    def _entries(self) -> int:
        """Return about how many additions to statistics one ordering makes. It only sizes a job."""
        return self.n**2

    def _unconstrained_rank(self) -> int | None:
        """Return the rank of the matrix of all orderings, if there is a formula for it."""
        return None

    def _ballot_moves(self) -> BallotMoves | None:
        """Return the moves that the model knows of, if it knows more than those that all path models share."""
        return None

    @cached_property
    def _numbering(self) -> tuple[Array, Array, Array]:
        """The table of each edge's statistics, with -1 in spare slots; each statistic's code; an edge that has it."""
        lattice = self.lattice
        slots = 1 if self._entries() <= self.n else self.n
        what = f"the statistics of {self.name} on {lattice.edge_count:,} edges"
        require_memory(lattice.edge_count * (8 * slots + 64), what)
        index = np.arange(lattice.edge_count, dtype=np.int32)
        item, place = lattice.items.astype(np.int32), lattice.places.astype(np.int32)
        edges = Edges(lattice.masks[lattice.sources], item, place, index, lattice.targets)
        arrays = [codes.astype(np.int32) for codes in self.codes(edges)]
        # The spare last entry is the one that NONE indexes.
        holder = np.full(max(int(codes.max()) for codes in arrays) + 2, NONE, np.int32)
        for codes in arrays:
            holder[codes] = index
        used = np.flatnonzero(holder[:-1] != NONE)
        number = np.full(len(holder), NONE, np.int16 if len(used) < 2**15 else np.int32)
        number[used] = np.arange(len(used))
        return np.stack([number[codes] for codes in arrays], axis=1), used, holder[used]

    @property
    def statistic_count(self) -> int:
        """The number of rows: one for each statistic that some outcome has."""
        return len(self._numbering[1])

    @cached_property
    def edge_statistics(self) -> csr_array:
        """A sparse matrix of edges by statistics, in floats. A column of `matrix` sums its rows along a path."""
        from scipy.sparse import csr_array

        table = self._numbering[0]
        filled = table != NONE
        starts = offsets(filled.sum(axis=1))
        require_memory(12 * int(starts[-1]), f"the matrix of {self.name} on {len(filled):,} edges")
        index = np.int32 if starts[-1] < 2**31 else np.int64
        parts = np.ones(starts[-1]), table[filled].astype(index), starts.astype(index)
        statistics = csr_array(parts, shape=(len(filled), self.statistic_count))
        statistics.sum_duplicates()
        return statistics

    @property
    def statistics(self) -> Sequence[str]:
        """What the rows count."""
        numbers = [str(item + 1) for item in range(self.n)]
        return LazySequence(self.statistic_count, lambda rows: self._labels(rows, numbers))

    def _labels(self, rows: Sequence[int], items: Sequence[str]) -> list[str]:
        codes, edges = (array[list(rows)] for array in self._numbering[1:])
        before, chosen = self.lattice.masks[self.lattice.sources[edges]], self.lattice.items[edges]
        return [self.label(*row, items) for row in zip(codes.tolist(), before.tolist(), chosen.tolist(), strict=True)]

    def _design_of(self, paths: Array) -> SparseRows:
        """Return the matrix that has a column for each of these complete paths."""
        rows = self._numbering[0][paths].reshape(len(paths), -1)
        columns = np.arange(len(paths), dtype=np.int32).repeat((filled := rows != NONE).sum(axis=1))
        rows = rows[filled]
        columns = columns[np.argsort(rows, kind="stable")]
        starts = offsets(np.bincount(rows, minlength=self.statistic_count))
        design = SparseRows(starts, columns, np.ones(len(columns), np.int64), len(paths))
        if np.isin(np.flatnonzero(columns[1:] == columns[:-1]) + 1, starts).all():
            return design
        # Some path adds to one statistic several times.
        return SparseRows.from_entries(design.entry_rows, columns, design.values, design.shape)

    def _require_matrix_fits(self) -> None:
        count = self.outcome_count
        size = count * (self._entries() * _BYTES_AN_ENTRY + 4 * self.n)
        require_memory(size, f"the matrix of {self.name} {self.n}, with {format_count(count)} columns,")

    @cached_property
    def design(self) -> SparseRows:
        """The matrix, exactly. Its columns are the orderings in lexicographic order."""
        self._require_matrix_fits()
        return self._design_of(self.lattice.paths())

    @cached_property
    def rank(self) -> int:
        """The exact rank of the matrix, found without listing the orderings."""
        from toricperm_backends.linalg.lattice import rank

        known = None if self.constrained else self._unconstrained_rank()
        return known or rank(self._design_of(self.lattice.spanning_paths()))

    def known_results(self) -> KnownResults:
        """Return what theory says of the Markov basis, for the backend ``auto`` to use."""
        if (theorem := self.closed_form) is None:
            return KnownResults()

        def closed_form(max_degree: int | None, budget: Budget) -> Generators:
            self._require_matrix_fits()
            return theorem.minimal_basis(f"{self.name} {self.n}", self.lattice, max_degree, budget)

        return KnownResults(closed_form=closed_form)

    @property
    def _graph(self) -> PathGraph:
        return self.lattice

    @property
    def _dimension(self) -> int | None:
        return None if self.constrained or (rank := self._unconstrained_rank()) is None else rank - 1

    @cached_property
    def _family(self) -> Family:
        from toricperm.estimation.toric.family import Family

        return Family(self.lattice, self.edge_statistics, dimension=self._dimension)

    def _estimate(self, data: Ballots | Array, options: Options, budget: Budget) -> Estimate:
        import scipy.linalg  # noqa: F401  (its BLAS can be limited only once it is loaded)

        with one_blas_thread():
            return super()._estimate(data, options, budget)

    def _nominal_edges(self) -> int:
        counted = self.predecessors is not None and self.n <= MAX_ITEMS
        return (count_ideals(self.predecessors or ()) if counted else 2 ** min(self.n, 100)) * self.n // 2

    def _require_room(self, method: str | None = None) -> None:
        size = self._nominal_edges() * (_FIT_BYTES_AN_EDGE + _FIT_BYTES_AN_ENTRY * self._entries() / self.n)
        require_memory(size, f"a fit of {self.name} to {self.n} items")

    def _edges_for(self, ballots: Ballots) -> int:
        """Return about how many steps between sets a fit to these ballots works on."""
        return self.lattice.edge_count

    def _seconds_to_fit(self, ballots: Ballots) -> float:
        parameters = self._unconstrained_rank() or self.n**2
        step = self._nominal_edges() * (400 + self._entries() / self.n * parameters / 10) / 1e9
        return step * (_STEPS if ballots.is_complete else STEPS_FROM_SEVERAL_STARTS)

    def _refit_cost(self, data: Ballots | Array) -> float:
        assert isinstance(data, Ballots)
        one_start = 3e6 + 100 * data.orderings.size + 20 * self._edges_for(data) * min(self.rank, 300)
        return one_start * (1 if data.is_complete else 4)


class ChoiceModel(PathModel):
    """A path model that chooses each next item in proportion to a factor, and so is fitted one place at a time."""

    joins_all_sets: ClassVar[bool]
    """Whether a step that no ballot takes can have a chance, if ballots reach the sets at both of its ends."""
    seen_set_methods: ClassVar[tuple[str, ...]]
    """The methods that work on the sets that occur."""

    @abstractmethod
    def _parameters_at(self, place: int) -> int:
        """Count the parameters of the choice for one place, counted from 0, if all orderings are possible."""

    def _keeps_to_seen_sets(self, method: str | None = None, ballots: Ballots | None = None) -> bool:
        """Say whether the whole lattice is large, or lies mostly beyond the ends of the ballots."""
        methods = ("em",) if ballots and ballots.has_ties else self.seen_set_methods
        short = ballots is not None and not ballots.has_ties and 2 * ballots.lengths.max() < self.n
        able = not self.constrained and (method is None or str(method).lower() in methods)
        return able and self.n > (_ITEMS_ON_ALL_SETS // 2 if short else _ITEMS_ON_ALL_SETS)

    def _fitted_on(self, ballots: Ballots) -> Self:
        """Return the model on the part of the lattice that these ballots reach, where that pays."""
        from toricperm.estimation.toric.seen_sets import SeenPart

        if not self._keeps_to_seen_sets(None, ballots):
            return self
        self._require_room()
        by_length = [0, *accumulate(map(self._parameters_at, range(self.n)))]
        part, model = SeenPart.of(ballots, by_length, every_step=self.joins_all_sets), replace(self)
        vars(model)["lattice"] = part.graph
        vars(model)["_family"] = replace(model._family, seen=part, dimension=None)
        return model

    def _estimate(self, data: Ballots | Array, options: Options, budget: Budget) -> Estimate:
        assert isinstance(data, Ballots)
        model = self._fitted_on(data) if self._keeps_to_seen_sets(options.method, data) else self
        if model is self:
            PathModel._require_room(self)
        return PathModel._estimate(model, data, options, budget)

    def _scores(self, law: Law, data: Ballots, options: Options, budget: Budget) -> Array:
        model = self._holding(law, data)
        component, theta = model._on_face(model._family.whole(budget), data).around(law)
        return component.terms(theta).scores()

    def _holding(self, law: Law, data: Ballots | Array) -> Self:
        """Return the model on whose graph a fitted law lies."""
        from toricperm.estimation.toric.seen_sets import SeenLaw

        return self._fitted_on(data) if isinstance(law, SeenLaw) and isinstance(data, Ballots) else self

    def _parameters(self, estimate: Estimate, data: Ballots | Array, options: Options, budget: Budget) -> Parameters:
        return PathModel._parameters(self._holding(estimate.law, data), estimate, data, options, budget)

    def _require_room(self, method: str | None = None) -> None:
        if not self._keeps_to_seen_sets(method):
            super()._require_room()
        elif self.n > MAX_ITEMS:
            raise TooLarge(
                f"a fit of {self.name} to {self.n:,} items is past the limit of {MAX_ITEMS} items; "
                "pool the minor ones with --keep"
            )

    def _edges_for(self, ballots: Ballots) -> int:
        if not self._keeps_to_seen_sets(None, ballots):
            return self._nominal_edges()
        ties = np.exp2(ballots.tied.sum(axis=1).clip(max=40)) * (1 + ballots.tied.sum(axis=1))
        return min(self._nominal_edges(), int(len(ballots.counts) * self.n + ties.sum()))

    def _seconds_to_fit(self, ballots: Ballots) -> float:
        return self._edges_for(ballots) * (6000 if ballots.has_ties else 600) / 1e9
