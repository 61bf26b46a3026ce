"""Models of the orderings of n items, and the toric ones among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from math import factorial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from toricperm._core.checks import whole_number
from toricperm._core.display import Summary
from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.wording import format_count, shortened
from toricperm.combinatorics.graphs.path_graph import PathGraph
from toricperm.combinatorics.partitions import Partition
from toricperm.combinatorics.permutations import Ordering, all_orderings, item_levels, lexicographic_index, orderings_at
from toricperm.combinatorics.posets.ideal_lattice import IdealLattice, closed_predecessors, members
from toricperm.combinatorics.posets.poset import Poset, Relations
from toricperm.data.ballots import Ballots
from toricperm.errors import InputError, TooLarge
from toricperm.estimation.estimate import Law, Options
from toricperm.models.base import Model, ToricModel
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    from toricperm.estimation.component import Component
    from toricperm.estimation.toric.family import Face

MAX_ITEMS = 1000


def predecessors_under(poset: Poset | Relations | None, n: int) -> tuple[int, ...] | None:
    """Return the constraints that a poset on some of 1..n, its relations or None put on the items."""
    return None if poset is None else Poset.of(poset).masks_for(range(1, n + 1))


def _outcomes_at(n: int, lattice: IdealLattice | None, columns: Sequence[int]) -> list[Ordering]:
    rows = orderings_at(columns, n) if lattice is None else lattice.items[lattice.paths_at(columns)]
    return [Ordering(row) for row in (rows + 1).tolist()]


@dataclass(frozen=True, repr=False)
class ModelOfRankings(Model):
    """A model of the orderings of 1..n. In a fit, item k is the k-th of the ballots' items.

    With `predecessors` (bit j of entry i puts item j + 1 before item i + 1), only the orderings that respect them
    are possible. They are stored transitively closed, or as None if they constrain nothing.
    """

    n: int
    predecessors: tuple[int, ...] | None = field(default=None, kw_only=True)

    takes_constraints: ClassVar[bool] = False
    """Whether the model can be confined to the orderings that respect a poset."""
    takes_subsets: ClassVar[bool] = False
    """Whether the model says how a subset of the items is ranked in the absence of the rest."""
    depends_on_order: ClassVar[bool] = False
    """Whether the model changes when the items are listed in another order."""
    takes_prior: ClassVar[bool] = False
    """Whether the estimate can be penalised."""
    is_smooth: ClassVar[bool] = True
    """Whether the parameters are continuous and identified, as the chi-squared law of a likelihood ratio needs."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", whole_number(self.n, "the number of items", 2))
        if self.predecessors is not None:
            if len(self.predecessors) != self.n:
                raise InputError(f"the constraints are on {len(self.predecessors)} items, not {self.n}")
            closed = closed_predecessors(self.predecessors)
            object.__setattr__(self, "predecessors", closed if any(closed) else None)

    @property
    def constrained(self) -> bool:
        """Whether some orderings are ruled out."""
        return self.predecessors is not None

    def summary(self) -> Summary:
        """Return what the model prints."""
        return Summary(f"Model {self.name} of {self.n} items")

    def _equivalent_order(self, order: Sequence[int]) -> tuple[int, ...]:
        """Return the same one of all the orders of the items that give the same model as this order."""
        return tuple(order)

    def _reordered(self, order: Sequence[int]) -> Self:
        """Return the model with the constraints renumbered, for ballots whose items are put in this order."""
        if self.predecessors is None:
            return self
        below = [sum(1 << order.index(other) for other in members(self.predecessors[item])) for item in order]
        return replace(self, predecessors=tuple(below))

    def _component(self, ballots: Ballots, options: Options, budget: Budget) -> Component:
        """Return the likelihood of each of these ballots, on a part of the model that holds every fit to them."""
        return self._whole_component(ballots, budget)

    def _whole_component(self, ballots: Ballots, budget: Budget) -> Component:
        raise InputError(f"{self.name} gives no likelihood to single ballots, which this needs")

    def _dimension_on(self, ballots: Ballots, budget: Budget) -> int:
        """Count the parameters that ballots of this design can determine."""
        return self._whole_component(ballots, budget).size

    def _uniform_law(self) -> Law | None:
        """Return the uniform law on the possible orderings, unless all are possible."""
        return None

    def _scores(self, law: Law, data: Ballots, options: Options, budget: Budget) -> Array:
        """Return the gradient of each ballot's log-probability at a fitted law."""
        component, theta = self._component(data, options, budget).around(law)
        return component.terms(theta).scores()

    def _checked(self, data: Any) -> Ballots:
        from toricperm.data.readers.rankings import read_rankings

        ballots = read_rankings(data)
        if not ballots.lengths.any():
            raise InputError("no ballot prefers any item to another")
        if ballots.partial == "subset" and not self.takes_subsets:
            raise InputError(f"{self.name} cannot be fitted to rankings of a subset of the items; plackett-luce can")
        if ballots.n != self.n:
            raise InputError(f"the model is for {self.n} items, but the ballots have {ballots.n}")
        if self.predecessors is not None:
            _require_respected(self.predecessors, ballots)
        return ballots


def is_count_vector(data: object) -> bool:
    """A plain list of numbers is no list of ballots: it gives a count for each ordering."""
    return (
        isinstance(data, list | tuple | np.ndarray) and len(data) > 0 and isinstance(data[0], int | float | np.number)
    )


def _require_respected(predecessors: Sequence[int], ballots: Ballots) -> None:
    levels = item_levels(ballots.orderings, ballots.tied, ballots.n)
    for item, below in enumerate(predecessors):
        for other in members(below):
            if (broken := levels[item] < levels[other]).any():
                raise InputError(
                    f"the ballot {shortened(ballots.describe(int(broken.argmax())))} breaks the constraint that "
                    f'"{ballots.items[other]}" comes before "{ballots.items[item]}"'
                )


@dataclass(frozen=True, repr=False)
class RankingModel(ModelOfRankings, ToricModel):
    """A toric model whose outcomes are the orderings of 1..n, in lexicographic order.

    A subclass of your own gives `name`, `statistics` and `design`.

    Parameters
    ----------
    n : int
        The number of items.
    predecessors : tuple of int, optional
        Constraints, as for `model`.

    Examples
    --------
    >>> import toricperm as tp
    >>> model = tp.model("S", 3, poset=tp.Poset([(1, 2)]))
    >>> [str(outcome) for outcome in model.outcomes]
    ['123', '132', '312']
    """

    takes_constraints = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n > MAX_ITEMS:
            raise TooLarge(f"a model of {self.n:,} items is past the limit of {MAX_ITEMS:,} items")

    @cached_property
    def lattice(self) -> IdealLattice:
        """The lattice whose paths are the outcomes."""
        return IdealLattice.from_predecessors(self.predecessors or [0] * self.n)

    @property
    def outcome_count(self) -> int:
        """The number of orderings that are outcomes."""
        return self.lattice.path_count if self.constrained else factorial(self.n)

    @property
    def outcomes(self) -> Sequence[Ordering]:
        """The orderings. Each is made only when it is asked for."""
        lattice = self.lattice if self.constrained else None
        return LazySequence(self.outcome_count, partial(_outcomes_at, self.n, lattice))

    def orderings(self) -> Array:
        """List the outcomes, one a row, with items counted from 0."""
        return self.lattice.items[self.lattice.paths()] if self.constrained else all_orderings(self.n)

    def _columns_of(self, orderings: Array) -> Array:
        """Return the column of each ordering (items counted from 0), or -1 if it breaks a constraint."""
        if not self.constrained:
            return lexicographic_index(orderings)
        edges = self.lattice.edges_of(orderings)
        return np.where(edges[:, -1] >= 0, self.lattice.path_index(edges), -1)

    def summary(self) -> Summary:
        """Return what the model prints."""
        outcomes = f"{format_count(self.outcome_count)} orderings"
        return Summary(
            f"Toric model {self.name} of {self.n} items",
            [("outcomes", f"{outcomes} that respect the constraints" if self.constrained else outcomes)],
        )

    def _partitions(self) -> tuple[list[Partition], list[Partition]] | None:
        """Return partitions of the places and of the items whose products generate the model, if it has such."""
        return None

    def _checked(self, data: Any) -> Ballots:
        if is_count_vector(data):
            counts = np.asarray(ToricModel._checked(self, data))
            return Ballots.tally([str(item + 1) for item in range(self.n)], self.orderings(), counts)
        return super()._checked(data)

    def _fitted_on(self, ballots: Ballots) -> Self:
        """Return the model whose graph and statistics a fit to these ballots uses."""
        return self

    def _on_face(self, face: Face, ballots: Ballots) -> Component:
        from toricperm.estimation.toric.component import PathComponent

        return PathComponent(face, ballots, partial(self._labels, items=ballots.items))

    def _component(self, ballots: Ballots, options: Options, budget: Budget) -> Component:
        from toricperm.estimation.toric.observations import Observations

        model = self._fitted_on(ballots)
        live = model._family.candidate_edges(Observations.of(model._graph, ballots).support())[0]
        return model._on_face(model._family.face(live, budget), ballots)

    def _whole_component(self, ballots: Ballots, budget: Budget) -> Component:
        model = self._fitted_on(ballots)
        return model._on_face(model._family.whole(budget), ballots)

    def _dimension_on(self, ballots: Ballots, budget: Budget) -> int:
        from toricperm.estimation.toric.estimation import dimension_for

        return dimension_for(self._fitted_on(ballots)._family, int(ballots.lengths.max()), budget)

    def _uniform_law(self) -> Law | None:
        from toricperm.estimation.toric.law import PathLaw

        return PathLaw(self.lattice, np.zeros(self.lattice.edge_count)) if self.constrained else None

    @cached_property
    def _graph(self) -> PathGraph:
        return PathGraph.of_prefixes(self.orderings())

    def _stored(self) -> tuple[str, dict[str, Any]]:
        items = {"n": self.n, "predecessors": self.predecessors}
        return "listed model", {"rows": self.design, "row_labels": self.statistics, "title": self.name, **items}
