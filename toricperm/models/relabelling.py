"""Inverting and relabelling a model of orderings, and the relabellings that leave it as it is."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.combinatorics.partitions import Partition, ProductPartition
from toricperm.combinatorics.permutations import (
    Ordering,
    OrderingLike,
    all_orderings,
    as_ordering,
    inverses,
    lexicographic_index,
    multiplied,
)
from toricperm.errors import InputError
from toricperm.models.containment import log_space
from toricperm.models.hierarchical import HierarchicalModel, known_generators
from toricperm.models.matrix_model import ListedModel
from toricperm.models.ranking_model import RankingModel
from toricperm_backends.budget import require_memory
from toricperm_backends.linalg.row_space import RowSpace, exact_product, wrapped
from toricperm_backends.sparse_rows import Array

__all__ = ["InvarianceGroup", "invariance_group", "inverse", "relabelled"]

Side = Literal["left", "right"]


def _require_all_orderings(model: RankingModel) -> None:
    if not isinstance(model, RankingModel) or model.constrained:
        raise InputError("only a model of all the orderings of its items can be inverted or relabelled")


def _moved(model: RankingModel, images: Array, title: str) -> ListedModel:
    return ListedModel(model.n, model.design.renumbered(lexicographic_index(images)), model.statistics, title)


def inverse(model: RankingModel) -> RankingModel:
    """Return the model in which places and items have changed roles.

    Parameters
    ----------
    model : RankingModel
        A model of all the orderings of some items.

    Returns
    -------
    RankingModel
        The model that the inverse permutation follows, if the ordering follows `model`.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.models.relabelling import inverse
    >>> inverse(tp.hierarchical_model([("12|34", "1|2|3|4")])).generators
    (ProductPartition('1|2|3|4', '12|34'),)
    """
    _require_all_orderings(model)
    if generators := known_generators(model):
        return HierarchicalModel(model.n, tuple(generator.inverse() for generator in generators))
    return _moved(model, inverses(model.orderings()), f"inverse {model.name}")


def relabelled(
    model: RankingModel, left: OrderingLike | None = None, right: OrderingLike | None = None
) -> RankingModel:
    """Return a model after its items are renamed, its places rearranged, or both.

    Parameters
    ----------
    model : RankingModel
        A model of all the orderings of some items.
    left : str or sequence of int, optional
        A permutation of 1 to n. Item i is renamed to its i-th entry.
    right : str or sequence of int, optional
        A permutation of 1 to n. Place k takes the item from the place that its k-th entry names.

    Returns
    -------
    RankingModel
        The model that the product ``left * ordering * right`` follows, if the ordering follows `model`.

    Examples
    --------
    Reading the places backwards turns a model of the winner into one of the loser.

    >>> import toricperm as tp
    >>> from toricperm.models.relabelling import relabelled
    >>> relabelled(tp.hierarchical_model([("1|23", "1|2|3")]), right="321").generators
    (ProductPartition('12|3', '1|2|3'),)
    """
    _require_all_orderings(model)
    if not (generators := known_generators(model)):
        return _moved(model, multiplied(model.orderings(), left, right), f"relabelled {model.name}")
    items, places = (multiplied(np.arange(model.n), side) for side in (left, right))

    def renamed(partition: Partition, names: Array) -> Partition:
        return Partition(names[np.array(block) - 1] + 1 for block in partition.blocks)

    products = [ProductPartition(renamed(g.places, inverses(places)), renamed(g.items, items)) for g in generators]
    return HierarchicalModel(model.n, tuple(products))


@dataclass(frozen=True, repr=False)
class InvarianceGroup(Summarised):
    """The relabellings of the items, or of the places, that leave a model as it is.

    `invariance_group` returns it. ``len`` gives the order of the group, and ``in`` tests a permutation.

    Attributes
    ----------
    side : str
        "left" for relabellings of the items, and "right" for those of the places.
    generators : tuple of Ordering
        Permutations whose products are the whole group.
    elements : frozenset of Ordering
        All the permutations of the group.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.models.relabelling import invariance_group
    >>> group = invariance_group(tp.model("L", 4), "right")
    >>> "4321" in group, "1324" in group
    (True, False)
    """

    side: Side
    generators: tuple[Ordering, ...]
    elements: frozenset[Ordering]

    def __len__(self) -> int:
        return len(self.elements)

    def __contains__(self, permutation: OrderingLike) -> bool:
        return as_ordering(permutation) in self.elements

    def summary(self) -> Summary:
        facts = [("order", f"{len(self):,}"), ("generators", " ".join(map(str, self.generators)) or "none")]
        return Summary(f"Invariance under multiplication from the {self.side}", facts)


def generated_group(generators: Iterable[OrderingLike], n: int) -> frozenset[Ordering]:
    """List the products of these permutations."""
    steps = [as_ordering(generator, n).items for generator in generators]
    group = latest = {tuple(range(1, n + 1))}
    if n > 9 and steps:  # A smaller group cannot be too large to list.
        from sympy.combinatorics import Permutation, PermutationGroup

        order = int(PermutationGroup([Permutation([0, *step]) for step in steps]).order())
        require_memory(order * (300 + 16 * n), f"a list of a group of order {order:,}")
    while latest := {tuple(step[k - 1] for k in element) for element in latest for step in steps} - group:
        group = group | latest
    return frozenset(map(Ordering, group))


def _action(orderings: Array, side: Side, permutation: OrderingLike) -> Array:
    if side not in ("left", "right"):
        raise InputError(f"the side is 'left' (items) or 'right' (places), not {side!r}")
    return lexicographic_index(multiplied(orderings, **{side: permutation}))


def invariance_group(
    model: RankingModel,
    side: Side,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> InvarianceGroup:
    """Find every relabelling of the items, or of the places, that leaves a model as it is.

    All n! permutations are tried. One that moves a random vector of the model out of it fails for certain, and each
    generator of the group is confirmed exactly.

    Parameters
    ----------
    model : RankingModel
        A model of all the orderings of some items.
    side : {"left", "right"}
        "left" renames the items, and "right" rearranges the places.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    InvarianceGroup
        The permutations that map the closure of the model onto itself.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.models.relabelling import invariance_group
    >>> len(invariance_group(tp.model("L", 4), "left")), len(invariance_group(tp.model("L", 4), "right"))
    (24, 8)
    """
    _require_all_orderings(model)
    space, orderings = log_space(model), model.orderings()
    rng = np.random.default_rng(0)
    inside = wrapped(exact_product(rng.integers(1, 2**24, (1, space.dimension)), space.basis)[0])
    normal = space.fingerprint(rng)
    generators: list[Ordering] = []
    group = generated_group(generators, model.n)
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        for permutation in model.outcomes:
            budget.check(f"trying {permutation}")
            if permutation not in group:
                columns = _action(orderings, side, permutation)
                if not normal @ inside[columns] and space.contains(space.basis[:, columns]):
                    generators.append(permutation)
                    group = generated_group(generators, model.n)
    return InvarianceGroup(side, tuple(generators), group)


def invariant_space(model: RankingModel, side: Side) -> RowSpace:
    """Return the log-probabilities that stay in the model under every multiplication from this side."""
    _require_all_orderings(model)
    space, orderings, rest = log_space(model), all_orderings(model.n), range(3, model.n + 1)
    return space.invariant_part([_action(orderings, side, step) for step in ((2, 1, *rest), (2, *rest, 1))])
