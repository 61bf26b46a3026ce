"""McCullagh's model: a parameter for each of a set of inversions that an ordering may contain."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from toricperm._core.checks import as_list, whole_number
from toricperm._core.display import Summarised, Summary
from toricperm._core.wording import format_count
from toricperm._io.archive import storable
from toricperm.combinatorics.inversions import inversion_count, inversions_up_to, is_inversion
from toricperm.combinatorics.permutations import Ordering, inverses, numbers_in
from toricperm.combinatorics.posets.poset import Poset, Relations
from toricperm.errors import InputError
from toricperm.models.ranking_model import RankingModel, predecessors_under
from toricperm_backends.budget import require_memory
from toricperm_backends.linalg.row_space import RowSpace
from toricperm_backends.sparse_rows import SparseRows, offsets


@dataclass(frozen=True, repr=False)
class Identifiability(Summarised):
    """Whether different parameters of an inversion model give different distributions. It counts as true if so.

    Attributes
    ----------
    parameters : int
        The number of inversions.
    free_parameters : int
        The dimension of the model.
    direction : dict or None
        If the model is not identifiable, a change of the parameters, by inversion, that changes no probability.

    Examples
    --------
    If item 1 must come before item 2, the parameter of "2 before 1" has no effect.

    >>> import toricperm as tp
    >>> tp.inversion_model(3, poset=[(1, 2)]).identifiability().direction
    {(2, 1): 1}
    """

    parameters: int
    free_parameters: int
    direction: dict[tuple[int, ...], int] | None

    def __bool__(self) -> bool:
        return self.direction is None

    def summary(self) -> Summary:
        facts = [("parameters", f"{self.parameters:,}"), ("free", f"{self.free_parameters:,}")]
        return Summary(f"The model is {'identifiable' if self else 'not identifiable'}", facts)


@storable("inversion model")
@dataclass(frozen=True, repr=False)
class InversionModel(RankingModel):
    """McCullagh's model of a set of inversions, as `inversion_model` makes it.

    The first row of its matrix is the empty inversion, which every ordering contains, and stands for the constant.

    Attributes
    ----------
    n : int
        The number of items.
    predecessors : tuple of int or None
        The constraints on the orderings, as for `RankingModel`.
    inversions : tuple of tuple of int
        The inversions that have a parameter.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.inversion_model(3, order=2).inversions
    ((2, 1), (3, 1), (3, 2), (2, 3, 1), (3, 1, 2))
    """

    inversions: tuple[tuple[int, ...], ...]

    @property
    def name(self) -> str:
        return "mccullagh"

    @property
    def statistics(self) -> Sequence[str]:
        return ["constant", *(" before ".join(map(str, inversion)) for inversion in self.inversions)]

    @cached_property
    def design(self) -> SparseRows:
        count, lengths = self.outcome_count, np.bincount([0, *map(len, self.inversions)]).tolist()
        entries, share = 0, count
        for length, inversions in enumerate(lengths):
            share = -(-share // max(length, 1))
            entries += inversions * share
        what = f"a matrix of {len(self.inversions):,} inversions and {format_count(count)} orderings"
        require_memory(16 * entries + 10 * self.n * count, what)
        places = np.ascontiguousarray(inverses(self.orderings()).T)
        rows = []
        for inversion in ((), *self.inversions):
            taken = places[[item - 1 for item in inversion]]
            rows.append(np.flatnonzero((taken[:-1] < taken[1:]).all(axis=0)).astype(np.int32))
        starts = offsets(np.array([len(row) for row in rows]))
        return SparseRows(starts, np.concatenate(rows), np.ones(starts[-1], np.int64), count)

    def identifiability(self) -> Identifiability:
        """Decide whether different parameters give different distributions, by the rank of the rows."""
        direction = None
        if self.rank < len(self.design):
            rows, weights = RowSpace.of(self.design.transposed()).kernel().row(0)
            direction = {self.inversions[r - 1]: w for r, w in zip(rows, weights.tolist(), strict=True) if r}
        return Identifiability(len(self.inversions), self.rank - 1, direction)

    def summary(self) -> Summary:
        inner = super().summary()
        return replace(inner, facts=[*inner.facts, ("inversions", f"{len(self.inversions):,}")])


def _checked(inversion: Any, n: int) -> tuple[int, ...]:
    if not isinstance(inversion, Iterable):
        raise InputError(f"an inversion is a sequence of items such as (2, 1) or '312', not {inversion!r}")
    items = Ordering(numbers_in(inversion) if isinstance(inversion, str) else inversion).items
    if not set(items) <= set(range(1, n + 1)):
        raise InputError(f"the inversion {list(items)} has an item that is not among 1..{n}")
    if not is_inversion(items):
        raise InputError(f"{list(items)} is no inversion: an item stands where it would if they were sorted")
    return tuple(map(int, items))


def inversion_model(
    n: int,
    inversions: Iterable[Iterable[int] | str] | None = None,
    *,
    order: int | None = None,
    poset: Poset | Relations | None = None,
) -> InversionModel:
    """Make McCullagh's model, which has a parameter for each of a set of inversions.

    An inversion lists some items so that none stands where it would if they were sorted, as 21 and 312 do. An ordering
    contains it if it has those items in that order. The log-probability of an ordering is a constant plus the
    parameters of the inversions that it contains.

    Parameters
    ----------
    n : int
        The number of items.
    inversions : iterable, optional
        The inversions, each a sequence of items or text, as in ``[(2, 1), "312"]``.
    order : int, optional
        In place of `inversions`, take all those of at most ``order + 1`` items. The default is 1, which gives the
        pairwise inversion model. At ``n - 1`` the model holds every distribution.
    poset : Poset, optional
        Only the orderings that respect this poset on the items are outcomes.

    Returns
    -------
    InversionModel
        A model that can be used wherever a named one can.

    References
    ----------
    McCullagh, Permutations and regression models, in *Probability Models and Statistical Analyses for Ranking
    Data* (1993).

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.inversion_model(4, [(2, 1), "312"]).statistics
    ['constant', '2 before 1', '3 before 1 before 2']
    """
    empty = replace(InversionModel(n, ()), predecessors=predecessors_under(poset, n))
    if inversions is not None:
        if order is not None:
            raise InputError("give either the inversions or their order, not both")
        checked = (_checked(inversion, n) for inversion in as_list(inversions, "the inversions"))
        return replace(empty, inversions=tuple(dict.fromkeys(filter(None, checked))))
    order = 1 if order is None else whole_number(order, "the order of the inversions", 0)
    count = inversion_count(n, order)
    require_memory(count * (64 + 8 * min(order, n)), f"a list of {format_count(count)} inversions")
    return replace(empty, inversions=tuple(inversions_up_to(n, order)))
