"""Hierarchical models of orderings: log-probabilities that are sums of functions of coarsenings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from toricperm._core.checks import as_list
from toricperm._core.display import ROWS_SHOWN, Summary
from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.wording import format_count
from toricperm._io.archive import storable
from toricperm.combinatorics.partitions import Partition, ProductPartition
from toricperm.errors import InputError
from toricperm.models.base import ToricModel
from toricperm.models.ranking_model import RankingModel, predecessors_under
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import SparseRows, offsets

if TYPE_CHECKING:
    from toricperm.combinatorics.posets.poset import Poset, Relations

Blocks = Partition | str | Iterable[Iterable[int]]


@storable("hierarchical model", n="n", generators="generators", predecessors="predecessors")
@dataclass(frozen=True, repr=False)
class HierarchicalModel(RankingModel):
    """A model in which an ordering's probability is a product of functions of its coarsenings.

    Its matrix has a row for each generator and each coarsening on it. `hierarchical_model` makes one.

    Attributes
    ----------
    n : int
        The number of items.
    predecessors : tuple of int or None
        Constraints, as for `model`.
    generators : tuple of ProductPartition
        Each is a partition of the places and a partition of the items.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.hierarchical_model([("1|23", "1|2|3")]).generators
    (ProductPartition('1|23', '1|2|3'),)
    """

    generators: tuple[ProductPartition, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        for generator in self.generators:
            if generator.n != self.n:
                raise InputError(f"the generator {generator} is on {generator.n} items, not {self.n}")

    @property
    def name(self) -> str:
        """What results call the model."""
        return "hierarchical"

    @cached_property
    def _blocks(self) -> list[SparseRows]:
        count = self.outcome_count
        what = f"the matrix of a hierarchical model, with {format_count(count)} columns,"
        require_memory(count * (24 * len(self.generators) + 24 * self.n), what)
        orderings, ones = self.orderings(), np.ones(count, np.int64)
        classes = (generator.classes(orderings) for generator in self.generators)
        return [
            SparseRows(offsets(np.bincount(row)), np.argsort(row, kind="stable").astype(np.int32), ones, count)
            for row in classes
        ]

    @cached_property
    def design(self) -> SparseRows:
        """The matrix, exactly."""
        return SparseRows.stack(self._blocks)

    @property
    def statistics(self) -> Sequence[str]:
        """Each row's generator, and the table of counts that is its coarsening."""
        return LazySequence(len(self.design), self._worded)

    def _worded(self, rows: Sequence[int]) -> list[str]:
        owners = np.repeat(np.arange(len(self._blocks)), [len(block) for block in self._blocks])
        labels = []
        for row in rows:
            generator, ordering = self.generators[owners[row]], self.outcomes[int(self.design.row(row)[0][0])]
            table = "/".join(" ".join(map(str, line)) for line in generator.coarsening(ordering))
            labels.append(f"{generator}: {table}")
        return labels

    def summary(self) -> Summary:
        """Return what the model prints."""
        rows = [(str(generator.places), str(generator.items)) for generator in self.generators]
        omitted = max(len(rows) - ROWS_SHOWN, 0)
        return replace(super().summary(), header=("places", "items"), rows=rows[:ROWS_SHOWN], omitted=omitted)


def hierarchical_model(
    generators: Iterable[ProductPartition | Sequence[Blocks]], *, poset: Poset | Relations | None = None
) -> HierarchicalModel:
    """Return the hierarchical model of orderings that has these generators.

    A generator splits the places into blocks and the items into blocks. The probability of an ordering may then depend
    on how many items of each block it puts in each block of places.

    Parameters
    ----------
    generators : list
        Each is a `ProductPartition`, or a pair of a partition of the places and one of the items.
    poset : Poset, optional
        Only the orderings that respect it are outcomes.

    Returns
    -------
    HierarchicalModel
        The model, which works wherever a named one does.

    Examples
    --------
    In this model, the probability depends only on which two items come first.

    >>> import toricperm as tp
    >>> tp.hierarchical_model([("12|34", "1|2|3|4")]).rank
    6
    """
    products = []
    for generator in as_list(generators, "the generators"):
        if not isinstance(generator, ProductPartition):
            if not isinstance(generator, tuple | list) or len(generator) != 2:
                raise InputError(f"a generator is a pair (partition of places, partition of items), not {generator!r}")
            generator = ProductPartition(*generator)
        products.append(generator)
    if not products:
        raise InputError('a hierarchical model needs a generator; ("123", "123") gives the uniform distribution')
    masks = predecessors_under(poset, products[0].n)
    return HierarchicalModel(products[0].n, tuple(dict.fromkeys(products)), predecessors=masks)


def known_generators(model: ToricModel) -> tuple[ProductPartition, ...] | None:
    """Return the generators that define a model without constraints, or None if it is not defined by any."""
    if not isinstance(model, RankingModel) or model.constrained:
        return None
    if isinstance(model, HierarchicalModel):
        return model.generators
    factors = model._partitions()
    return None if factors is None else tuple(dict.fromkeys(ProductPartition(*pair) for pair in product(*factors)))


def maximal(generators: Iterable[ProductPartition]) -> tuple[ProductPartition, ...]:
    """Drop the generators that add nothing: those that another refines, or with a factor of one block."""
    given = list(dict.fromkeys(generators))
    useful = [each for each in given if len(each.places) > 1 and len(each.items) > 1]
    kept = [each for each in useful if not any(other != each and other.refines(each) for other in useful)]
    whole = Partition.intervals(given[0].n)
    return tuple(kept) or (ProductPartition(whole, whole),)
