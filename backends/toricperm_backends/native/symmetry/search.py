"""The permutations of a matrix's columns that keep its kernel.

They are the automorphisms of the orthogonal projector onto the row space, read as a graph with coloured edges.
The search fixes one column after another, as nauty does. Rounded colours only guide it: each permutation is
checked against the kernel exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.linalg.connectivity import linked_classes
from toricperm_backends.linalg.flag import Flag, find_flag
from toricperm_backends.linalg.lattice import images, largest_norm, packed_columns
from toricperm_backends.linalg.row_space import wrapped
from toricperm_backends.linalg.tableau import circuits, distinct_leverages
from toricperm_backends.native.hashing import scrambled
from toricperm_backends.native.tuning import MOST_DEAD_ENDS
from toricperm_backends.sparse_rows import Array, SparseRows

# Entries of the projector are rounded to 24 bits, far above their error and far below most true differences.
_COLOUR_SCALE = 2.0**24
# Two hashes less this many bits have a product that floats can add up exactly, over a whole row.
_SHORTEN = 45


@dataclass(frozen=True)
class Symmetries:
    """Generators of a group, one a row, in which column j goes to column `row[j]`.

    Unless the search was `exhaustive`, they may generate more than `order` elements, and yet not the whole group.
    """

    generators: Array
    order: int
    exhaustive: bool = True

    def orbits(self) -> Array:
        """Return for each column the first one of its orbit."""
        count, width = self.generators.shape
        return linked_classes(width, np.tile(np.arange(width), count), self.generators.ravel())

    def renumbered(self, new_column: Array) -> "Symmetries":
        return replace(self, generators=new_column[self.generators[:, np.argsort(new_column)]].astype(np.int32))


def _colours(values: Array) -> Array:
    # The offset keeps simple fractions away from the places where rounding jumps.
    return scrambled(np.floor(values * _COLOUR_SCALE + 0.382).astype(np.int64) + 2**30)


class ColumnGraph:
    """The projector as a graph on the columns, which are numbered as in the flag."""

    def __init__(self, flag: Flag, budget: Budget) -> None:
        self.width, self.budget = len(flag.columns), budget
        frame = flag.frame
        self.is_rigid = distinct_leverages(frame) >= self.width
        if not self.is_rigid:
            require_memory(40 * self.width**2, f"The search for symmetries among {self.width:,} columns")
            self.edges = _colours(frame @ frame.T)
            self.short_edges = (self.edges >> _SHORTEN).astype(float)
            self.colouring = self.edges.sum(axis=1) + 3 * self.edges.diagonal()
            self.kernel = circuits(flag.rows, flag.basis)
            self.packed = packed_columns(SparseRows.from_dense(flag.rows), largest_norm(self.kernel))

    def individualised(self, colouring: Array, column: int) -> Array:
        """Give a column a colour of its own, and refine the colouring."""
        mixed = colouring + self.edges[column]
        mixed[column] = ~mixed[column]
        mixed = scrambled(mixed)
        # Each column also takes on the colours of its neighbours.
        return scrambled(mixed + (self.short_edges @ (mixed >> _SHORTEN)).astype(np.int64))

    def symmetries(self) -> Symmetries:
        if self.is_rigid:
            return Symmetries(np.zeros((0, self.width), np.int32), 1)
        return SearchTree(self, np.zeros(self.width, np.int64)).stabiliser()


class SearchTree:
    """The search for symmetries that keep an integer `vector`, or send it to another.

    Fixing the columns of `base` in turn gives `colourings`, the last of which tells all columns apart.
    """

    def __init__(self, graph: ColumnGraph, vector: Array) -> None:
        self.graph, self.vector, self.exhaustive = graph, vector, True
        self.base: list[int] = []
        self.colourings = [self._root(vector)]
        while True:
            _, first, sizes = np.unique(self.colourings[-1], return_index=True, return_counts=True)
            if sizes.max() == 1:
                break
            graph.budget.check("searching for symmetries")
            self.base.append(int(first[sizes.argmax()]))
            self.colourings.append(graph.individualised(self.colourings[-1], self.base[-1]))
        self.totals = [colouring.sum() for colouring in self.colourings]
        self.base_order = self.colourings[-1].argsort()

    def _root(self, vector: Array) -> Array:
        return scrambled(self.graph.colouring + scrambled(wrapped(vector)))

    def _cell(self, colouring: Array, depth: int) -> Array:
        """Return the columns that could take the place of base column number `depth`."""
        return (colouring == self.colourings[depth][self.base[depth]]).nonzero()[0]

    def _symmetry(self, start: Array, depth: int, image: Array) -> Array | None:
        """Return a symmetry that sends the colouring of this depth to `start`, and the vector to `image`."""
        path: list[Iterator[Array]] = [iter([start])]
        dead_ends = 0
        while path and dead_ends < MOST_DEAD_ENDS:
            self.graph.budget.check("searching for symmetries")
            if (colouring := next(path[-1], None)) is None:
                path.pop()
                continue
            if colouring.sum() == self.totals[reached := depth + len(path) - 1]:
                if reached < len(self.base):
                    path.append(map(partial(self.graph.individualised, colouring), self._cell(colouring, reached)))
                    continue
                permutation = np.empty(len(colouring), np.int32)
                permutation[self.base_order] = colouring.argsort()
                keeps_kernel = not images(self.graph.kernel, self.graph.packed[permutation]).any()
                if keeps_kernel and (image[permutation] == self.vector).all():
                    return permutation
            dead_ends += 1
        self.exhaustive &= not path
        return None

    def reaches(self, image: Array) -> bool:
        """Say whether a symmetry was found that sends the vector to `image`."""
        return self._symmetry(self._root(image), 0, image) is not None

    def stabiliser(self) -> Symmetries:
        """Return the symmetries that keep the vector. Their number is the product of the orbits of the base."""
        width, generators, order = self.graph.width, [], 1
        orbit_of = columns = np.arange(width)
        for depth, column in reversed(list(enumerate(self.base))):
            untried = self._cell(self.colourings[depth], depth)
            while len(untried := untried[orbit_of[untried] != orbit_of[column]]):
                # The last of the cell differs most from the column, so that few generators do.
                start = self.graph.individualised(self.colourings[depth], untried[-1])
                if (found := self._symmetry(start, depth + 1, self.vector)) is None:
                    untried = untried[orbit_of[untried] != orbit_of[untried[-1]]]
                else:
                    generators.append(found)
                    orbit_of = linked_classes(width, np.append(columns, columns), np.append(orbit_of, found))
            order *= int((orbit_of == orbit_of[column]).sum())
        return Symmetries(np.array(generators, np.int32).reshape(len(generators), width), order, self.exhaustive)


def column_symmetries(matrix: SparseRows, budget: Budget) -> Symmetries:
    flag = find_flag(matrix, budget)
    return ColumnGraph(flag, budget).symmetries().renumbered(flag.columns)
