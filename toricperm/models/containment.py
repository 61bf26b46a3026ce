"""Containment, equality and intersection of models, as families of strictly positive distributions.

Such a family is the space of its log-probabilities. Containment and equality carry over to the closures.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.design import with_ones
from toricperm.combinatorics.partitions import Partition, ProductPartition, all_partitions
from toricperm.combinatorics.permutations import all_orderings
from toricperm.errors import InputError, Stopped
from toricperm.models.base import ToricModel
from toricperm.models.hierarchical import HierarchicalModel, known_generators, maximal
from toricperm.models.matrix_model import ListedModel, matrix_model
from toricperm.models.ranking_model import RankingModel
from toricperm_backends.budget import Budget
from toricperm_backends.linalg.row_space import RowSpace, primitive
from toricperm_backends.sparse_rows import Array, SparseRows

__all__ = ["Intersection", "as_hierarchical", "contains", "intersection", "same_model"]

_BY_THEOREM = "Theorem 3.7"


def log_space(model: ToricModel) -> RowSpace:
    """Return the span of the logarithms of the model's positive distributions."""
    return RowSpace.of(with_ones(model.design))


def _matched(model: ToricModel, reference: ToricModel) -> ToricModel:
    """Return `model` with its outcomes in the order of those of `reference`. Mere column numbers go by position."""
    for each in (model, reference):
        if not isinstance(each, ToricModel):
            raise InputError(f"{each!r:.60} is not a toric model; `matrix_model` makes one of a matrix")
    different = InputError(f"the models {reference.name} and {model.name} are on different outcomes")
    if isinstance(model, RankingModel) and isinstance(reference, RankingModel):
        if (model.n, model.predecessors) != (reference.n, reference.predecessors):
            raise different
        return model
    if model.outcome_count != reference.outcome_count:
        raise different
    own, wanted = (list(map(str, each.outcomes)) for each in (model, reference))
    if set(own) != set(wanted):
        if [str(column + 1) for column in range(len(own))] not in (own, wanted):
            raise different
        return model
    column = {name: position for position, name in enumerate(wanted)}
    rows = model.design.renumbered(np.array([column[name] for name in own]))
    return matrix_model(rows, reference.outcomes, name=model.name)


def contains(larger: ToricModel, smaller: ToricModel) -> bool:
    """Say whether every distribution of one model belongs to another.

    Parameters
    ----------
    larger, smaller : ToricModel
        Two models on the same outcomes, which are matched by name.

    Returns
    -------
    bool
        Whether each strictly positive distribution of `smaller`, and so each limit of those, is in `larger`.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.models.containment import contains
    >>> contains(tp.model("L", 4), tp.model("S", 4)), contains(tp.model("S", 4), tp.model("L", 4))
    (True, False)
    """
    smaller = _matched(smaller, larger)
    fine, coarse = known_generators(larger), known_generators(smaller)
    if fine and coarse and all(any(mine.refines(other) for mine in fine) for other in coarse):
        return True
    return log_space(larger).contains(log_space(smaller).basis)


def same_model(first: ToricModel, second: ToricModel) -> bool:
    """Say whether two models hold the same distributions, however they were defined.

    Parameters
    ----------
    first, second : ToricModel
        Two models on the same outcomes, which are matched by name.

    Returns
    -------
    bool
        Whether they have the same strictly positive distributions, and so the same limits.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.models.containment import same_model
    >>> same_model(tp.model("S", 3), tp.model("birkhoff", 3)), same_model(tp.model("S", 4), tp.model("birkhoff", 4))
    (True, False)
    """
    return contains(first, second) and contains(second, first)


@dataclass(frozen=True, repr=False)
class Intersection(Summarised):
    """The model of the distributions that two models share, as `intersection` finds it.

    Attributes
    ----------
    model : ToricModel
        The intersection. If it is hierarchical, it is given by its generators.
    method : str
        "Theorem 3.7", if that theorem of Csiszár's gave it, or "exact linear algebra".
    is_hierarchical : bool or None
        Whether it is a hierarchical model. None if its outcomes are not all the orderings of some items.

    Examples
    --------
    >>> import toricperm as tp
    >>> found = tp.intersection(tp.model("inversion", 4), tp.model("birkhoff", 4))
    >>> found.method, found.is_hierarchical, found.model.rank
    ('exact linear algebra', False, 4)
    """

    model: ToricModel
    method: str
    is_hierarchical: bool | None

    def summary(self) -> Summary:
        inner = self.model.summary()
        facts = [("method", f"Csiszár's {self.method}" if self.method == _BY_THEOREM else self.method)]
        if self.is_hierarchical is not None:
            facts.append(("hierarchical", "yes" if self.is_hierarchical else "no"))
        return Summary("Intersection of two models", facts, inner.header, inner.rows, inner.omitted)


def crossed_generators(first: ToricModel, second: ToricModel) -> tuple[ProductPartition, ...] | None:
    """Return the generators of the intersection by Csiszár's Theorem 3.7, or None where it does not apply.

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


def intersection(
    first: ToricModel,
    second: ToricModel,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> Intersection:
    """Find the model of the strictly positive distributions that belong to both of two models.

    Csiszár's Theorem 3.7 gives it at once for certain pairs of hierarchical models. Any other pair is intersected by
    exact linear algebra, and the result is then tested for being hierarchical.

    Parameters
    ----------
    first, second : ToricModel
        Two models on the same outcomes, which are matched by name.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Intersection
        The model, how it was found, and whether it is hierarchical.

    Raises
    ------
    Stopped
        If a limit or Ctrl-C ends the test for being hierarchical. Its ``partial`` is the intersection without that
        verdict.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.models.relabelling import inverse
    >>> L = tp.model("L", 4)
    >>> tp.intersection(L, inverse(L)).model.rank == tp.model("bi-L", 4).rank
    True
    """
    second = _matched(second, first)
    if generators := crossed_generators(first, second):
        return Intersection(HierarchicalModel(generators[0].n, generators), _BY_THEOREM, True)
    space, method = log_space(first).intersection(log_space(second)), "exact linear algebra"
    name = f"{first.name} and {second.name}"
    rows = primitive(space.basis - space.basis.min(axis=1, keepdims=True))
    matrix = with_ones(SparseRows.from_dense(rows[rows.any(axis=1)]))
    if not isinstance(first, RankingModel):
        return Intersection(matrix_model(matrix, first.outcomes, name=name), method, None)
    labels = [f"row {row + 1}" for row in range(len(matrix))]
    listed = Intersection(ListedModel(first.n, matrix, labels, name, predecessors=first.predecessors), method, None)
    if first.constrained:
        return listed
    try:
        with limited(timeout=timeout, memory=memory, progress=progress) as budget:
            hierarchical = hierarchical_model_of(space, first.n, budget)
    except Stopped as stop:
        raise Stopped(str(stop), listed) from None
    return Intersection(listed.model if hierarchical is None else hierarchical, method, hierarchical is not None)


def as_hierarchical(
    model: RankingModel,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> HierarchicalModel | None:
    """Write a model of orderings as a hierarchical model, if it is one.

    Parameters
    ----------
    model : RankingModel
        A model of all the orderings of some items.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    HierarchicalModel or None
        The same model with all its maximal generators, or None if it is not hierarchical.

    Examples
    --------
    >>> import toricperm as tp
    >>> from toricperm.models.containment import as_hierarchical
    >>> as_hierarchical(tp.inversion_model(2)).generators
    (ProductPartition('1|2', '1|2'),)
    >>> as_hierarchical(tp.model("inversion", 4)) is None
    True
    """
    if not isinstance(model, RankingModel) or model.constrained:
        raise InputError("only a model of all the orderings can be tested for being hierarchical")
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        return hierarchical_model_of(log_space(model), model.n, budget)


def hierarchical_model_of(space: RowSpace, n: int, budget: Budget) -> HierarchicalModel | None:
    """Find the largest hierarchical model within a space of functions on orderings; return it if it fills the space.

    A random normal vector rules generators out, for certain; those that remain are then confirmed exactly.
    """
    rng = np.random.default_rng(0)
    while True:
        largest = HierarchicalModel(n, _finest_orthogonal(space.fingerprint(rng), n, budget))
        if space.contains((part := log_space(largest)).basis):
            return largest if part.dimension == space.dimension else None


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
