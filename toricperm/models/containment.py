"""Containment, equality and intersection of models, as families of strictly positive distributions.

Such a family is the space of its log-probabilities. Containment and equality carry over to the closures.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm.algebra.design import with_ones
from toricperm.combinatorics.partitions import Partition, ProductPartition, all_partitions
from toricperm.combinatorics.permutations import all_orderings
from toricperm.errors import InputError
from toricperm.models.base import ToricModel
from toricperm.models.hierarchical import HierarchicalModel, known_generators, maximal
from toricperm.models.listed_model import ListedModel
from toricperm.models.matrix_model import matrix_model
from toricperm.models.ranking_model import RankingModel
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.row_space import RowSpace, primitive
from toricperm_backends.sparse_rows import Array, SparseRows


def log_space(model: ToricModel) -> RowSpace:
    """Return the span of the logarithms of the model's positive distributions."""
    return RowSpace.of(with_ones(model.design))


def _require_same_outcomes(first: ToricModel, second: ToricModel) -> None:
    for model in (first, second):
        if not isinstance(model, ToricModel):
            raise InputError(f"{model!r:.60} is not a toric model; `matrix_model` makes one of a matrix")
    same = first.outcome_count == second.outcome_count
    if isinstance(first, RankingModel) and isinstance(second, RankingModel):
        same = (first.n, first.predecessors) == (second.n, second.predecessors)
    if not same:
        raise InputError(f"the models {first.name} and {second.name} are on different outcomes")


def contains(larger: ToricModel, smaller: ToricModel) -> bool:
    """Say whether every positive distribution of `smaller` is in `larger`."""
    _require_same_outcomes(larger, smaller)
    fine, coarse = known_generators(larger), known_generators(smaller)
    if fine and coarse and all(any(mine.refines(other) for mine in fine) for other in coarse):
        return True
    return log_space(larger).contains(log_space(smaller).basis)


def same_model(first: ToricModel, second: ToricModel) -> bool:
    """Say whether two models have the same positive distributions, however they were defined."""
    return contains(first, second) and contains(second, first)


@dataclass(frozen=True, repr=False)
class Intersection(Summarised):
    """`model` is a `HierarchicalModel` if `is_hierarchical`, which is None unless it has all orderings."""

    model: ToricModel
    method: str
    is_hierarchical: bool | None

    def summary(self) -> Summary:
        inner = self.model.summary()
        facts = [("method", self.method)]
        if self.is_hierarchical is not None:
            facts.append(("hierarchical", "yes" if self.is_hierarchical else "no"))
        return Summary("Intersection of two models", facts, inner.header, inner.rows, inner.omitted)


def crossed_generators(first: ToricModel, second: ToricModel) -> tuple[ProductPartition, ...] | None:
    """Return the generators of the intersection by Theorem 3.7, or None where it does not apply.

    It applies if one model is L(D_i x R) and the other L(D x R_j), where D refines each D_i and R each R_j.
    """
    if not (mine := known_generators(first)) or not (others := known_generators(second)):
        return None
    mine, others = maximal(mine), maximal(others)
    for by_place, by_item in ((mine, others), (others, mine)):
        finest = ProductPartition(by_item[0].places, by_place[0].items)
        if (
            all(each.items == finest.items for each in by_place)
            and all(each.places == finest.places for each in by_item)
            and all(finest.refines(each) for each in by_place + by_item)
        ):
            return tuple(ProductPartition(a.places, b.items) for a, b in product(by_place, by_item))
    return None


def intersection(first: ToricModel, second: ToricModel, **limits: Any) -> Intersection:
    """Return the model of the positive distributions that both models hold."""
    _require_same_outcomes(first, second)
    if generators := crossed_generators(first, second):
        return Intersection(HierarchicalModel(generators[0].n, generators), "Theorem 3.7", True)
    space, method = log_space(first).intersection(log_space(second)), "exact linear algebra"
    name = f"{first.name} and {second.name}"
    rows = primitive(space.basis - space.basis.min(axis=1, keepdims=True))
    matrix = with_ones(SparseRows.from_dense(rows[rows.any(axis=1)]))
    if not isinstance(first, RankingModel):
        return Intersection(matrix_model(matrix, first.outcomes, name=name), method, None)
    if not first.constrained and log_space(part := hierarchical_part(space, first.n, **limits)) == space:
        return Intersection(part, method, True)
    labels = [f"row {row + 1}" for row in range(len(matrix))]
    model = ListedModel(first.n, matrix, labels, name, predecessors=first.predecessors)
    return Intersection(model, method, None if first.constrained else False)


def as_hierarchical(model: RankingModel, **limits: Any) -> HierarchicalModel | None:
    """Return the same model with all its maximal generators, or None if it is not hierarchical."""
    if not isinstance(model, RankingModel) or model.constrained:
        raise InputError("only a model of all the orderings can be tested for being hierarchical")
    part = hierarchical_part(space := log_space(model), model.n, **limits)
    return part if log_space(part) == space else None


def hierarchical_part(space: RowSpace, n: int, **limits: Any) -> HierarchicalModel:
    """Return the largest hierarchical model within a space of functions on the orderings of n items.

    A random normal vector rules generators out, for certain; those that remain are then confirmed exactly.
    """
    rng = np.random.default_rng(0)
    with limited(**limits) as budget:
        while True:
            part = HierarchicalModel(n, _finest_orthogonal(space.fingerprint(rng), n, budget))
            if space.contains(log_space(part).basis):
                return part


def _finest_orthogonal(normal: Array, n: int, budget: Budget) -> tuple[ProductPartition, ...]:
    """Return the finest products on each of whose classes `normal` adds up to 0.

    If a product passes, so does each coarser one. So each round tries only those whose mergers all passed.
    """
    orderings, partitions = all_orderings(n), list(all_partitions(n))
    number = {partition: index for index, partition in enumerate(partitions)}
    coarser = [[number[merged] for merged in partition.mergers() if len(merged) > 1] for partition in partitions]
    finer: list[list[int]] = [[] for _ in partitions]
    for index, mergers in enumerate(coarser):
        for merged in mergers:
            finer[merged].append(index)

    def neighbours(pair: tuple[int, int], steps: list[list[int]]) -> set[tuple[int, int]]:
        return {(step, pair[1]) for step in steps[pair[0]]} | {(pair[0], step) for step in steps[pair[1]]}

    def passes(pair: tuple[int, int]) -> bool:
        budget.check(f"{len(passed):,} product partitions lie in the model")
        sums = np.zeros_like(normal)
        np.add.at(sums, ProductPartition(partitions[pair[0]], partitions[pair[1]]).classes(orderings), normal)
        return not sums.any()

    passed: set[tuple[int, int]] = set()
    halved = [index for index, each in enumerate(partitions) if len(each) == 2]
    candidates = set(product(halved, halved))
    while latest := set(filter(passes, candidates)):
        passed |= latest
        reached = {step for pair in latest for step in neighbours(pair, finer)}
        candidates = {pair for pair in reached if neighbours(pair, coarser) <= passed}
    finest = [(partitions[a], partitions[b]) for a, b in sorted(passed) if not neighbours((a, b), finer) & passed]
    return tuple(ProductPartition(*pair) for pair in finest or [(Partition.intervals(n),) * 2])
