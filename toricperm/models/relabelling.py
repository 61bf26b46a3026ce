"""Inverting and relabelling a model of orderings, and the relabellings that leave it as it is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm.combinatorics.partitions import Partition, ProductPartition
from toricperm.combinatorics.permutations import Ordering, all_orderings, inverses, lexicographic_index
from toricperm.combinatorics.products import as_ordering, generated_group, multiplied
from toricperm.errors import InputError
from toricperm.models.containment import log_space
from toricperm.models.hierarchical import HierarchicalModel, known_generators
from toricperm.models.matrix_model import ListedModel
from toricperm.models.ranking_model import RankingModel
from toricperm_backends.linalg.row_space import RowSpace, exact_product, wrapped
from toricperm_backends.sparse_rows import Array

Side = Literal["left", "right"]


def _require_all_orderings(model: RankingModel) -> None:
    if not isinstance(model, RankingModel) or model.constrained:
        raise InputError("only a model of all the orderings of its items can be inverted or relabelled")


def _moved(model: RankingModel, images: Array, title: str) -> ListedModel:
    return ListedModel(model.n, model.design.renumbered(lexicographic_index(images)), model.statistics, title)


def inverse(model: RankingModel) -> RankingModel:
    """Return the model of the inverse permutation, in which places and items have changed roles."""
    _require_all_orderings(model)
    if generators := known_generators(model):
        return HierarchicalModel(model.n, tuple(generator.inverse() for generator in generators))
    return _moved(model, inverses(model.orderings()), f"inverse {model.name}")


def relabelled(model: RankingModel, left: Any = None, right: Any = None) -> RankingModel:
    """Return the model of left * P * right, where the ordering P follows `model`.

    Item i is renamed left(i), and place k takes what was in place right(k).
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
    """The permutations that, multiplied on one side, map a model's closure onto itself."""

    side: Side
    generators: tuple[Ordering, ...]
    elements: frozenset[Ordering]

    def __len__(self) -> int:
        return len(self.elements)

    def __contains__(self, permutation: Any) -> bool:
        return as_ordering(permutation) in self.elements

    def summary(self) -> Summary:
        facts = [("order", f"{len(self):,}"), ("generators", " ".join(map(str, self.generators)) or "none")]
        return Summary(f"Invariance under multiplication from the {self.side}", facts)


def _action(orderings: Array, side: Side, permutation: Any) -> Array:
    if side not in ("left", "right"):
        raise InputError(f"the side is 'left' (items) or 'right' (places), not {side!r}")
    return lexicographic_index(multiplied(orderings, **{side: permutation}))


def invariance_group(model: RankingModel, side: Side, **limits: Any) -> InvarianceGroup:
    """Find every relabelling of the items ("left") or of the places ("right") that keeps the model.

    One that moves a random vector of the model out of it fails for certain. Each generator is confirmed
    exactly.
    """
    _require_all_orderings(model)
    space, orderings = log_space(model), model.orderings()
    rng = np.random.default_rng(0)
    inside = wrapped(exact_product(rng.integers(1, 2**24, (1, space.dimension)), space.basis)[0])
    normal = space.fingerprint(rng)
    generators: list[Ordering] = []
    group = generated_group(generators, model.n)
    with limited(**limits) as budget:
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
