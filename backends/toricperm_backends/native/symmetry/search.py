"""The permutations of a matrix's columns that keep its kernel.

They are the automorphisms of the orthogonal projector onto the row space, read as a graph with coloured edges.
The search fixes one column after another, as nauty does. Rounded colours only guide it: each permutation is
checked against the kernel exactly.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.linalg.connectivity import linked_classes
from toricperm_backends.linalg.flag import Flag, find_flag
from toricperm_backends.linalg.lattice import images, largest_norm, packed_columns
from toricperm_backends.linalg.tableau import circuits, distinct_leverages, orthonormal_frame
from toricperm_backends.native.hashing import scrambled
from toricperm_backends.sparse_rows import Array, SparseRows

_COLOUR_SCALE = 2.0**24
_DEAD_ENDS = 200
_SHORTEN = 45


@dataclass(frozen=True)
class Symmetries:
    """Generators of a group, one a row, in which column j goes to column `row[j]`."""

    generators: Array
    order: int

    def orbits(self) -> Array:
        """Return for each column the first one of its orbit."""
        count, width = self.generators.shape
        return linked_classes(width, np.tile(np.arange(width), count), self.generators.ravel())

    def renumbered(self, new_column: Array) -> "Symmetries":
        return Symmetries(new_column[self.generators[:, np.argsort(new_column)]].astype(np.int32), self.order)


def _colours(values: Array) -> Array:
    # The offset keeps simple fractions away from the places where rounding jumps.
    return scrambled(np.floor(values * _COLOUR_SCALE + 0.382).astype(np.int64) + 2**30)


class _Search:
    """A colouring of the columns tells apart those that no symmetry which fixes the chosen ones can swap."""

    def __init__(self, flag: Flag, edges: Array, budget: Budget) -> None:
        self.edges, self.short_edges, self.budget = edges, (edges >> _SHORTEN).astype(float), budget
        self.kernel = circuits(flag.rows, flag.basis)
        self.packed = packed_columns(SparseRows.from_dense(flag.rows), largest_norm(self.kernel))
        self.base: list[int] = []
        self.colourings = [scrambled(edges.sum(axis=1) + 3 * edges.diagonal())]
        while True:
            _, first, sizes = np.unique(self.colourings[-1], return_index=True, return_counts=True)
            if sizes.max() == 1:
                break
            self.base.append(int(first[sizes.argmax()]))
            self.colourings.append(self.fix(self.colourings[-1], self.base[-1]))
        self.totals = [colouring.sum() for colouring in self.colourings]
        self.base_order = self.colourings[-1].argsort()

    def fix(self, colouring: Array, column: int) -> Array:
        mixed = colouring + self.edges[column]
        mixed[column] = ~mixed[column]
        mixed = scrambled(mixed)
        # Each column also takes on the colours of its neighbours. These sums are exact in floating point.
        return scrambled(mixed + (self.short_edges @ (mixed >> _SHORTEN)).astype(np.int64))

    def rivals(self, colouring: Array, depth: int) -> Array:
        """Return the columns that could take the place of base column number `depth`."""
        return (colouring == self.colourings[depth][self.base[depth]]).nonzero()[0]

    def symmetry(self, depth: int, image: int) -> Array | None:
        """Return a symmetry that fixes the base before `depth` and sends the next column of it to `image`."""
        trail: list[tuple[Array, Iterator[int]]] = [(self.colourings[depth], iter([image]))]
        dead_ends = 0
        while trail and dead_ends < _DEAD_ENDS:
            self.budget.check("searching for symmetries")
            colouring, choices = trail[-1]
            if (column := next(choices, None)) is None:
                trail.pop()
                continue
            colouring, reached = self.fix(colouring, column), depth + len(trail)
            if colouring.sum() == self.totals[reached]:
                if reached < len(self.base):
                    trail.append((colouring, iter(self.rivals(colouring, reached))))
                    continue
                permutation = np.empty(len(colouring), np.int32)
                permutation[self.base_order] = colouring.argsort()
                if not images(self.kernel, self.packed[permutation]).any():
                    return permutation
            dead_ends += 1
        return None


def symmetries_by_position(flag: Flag, budget: Budget) -> Symmetries:
    """Return the symmetries, with the columns numbered as in the flag."""
    width = len(flag.columns)
    generators, order = [], 1
    frame = orthonormal_frame(flag.rows)
    if distinct_leverages(frame) < width:
        require_memory(40 * width**2, f"The search for symmetries among {width:,} columns")
        search = _Search(flag, _colours(frame @ frame.T), budget)
        orbit_of = columns = np.arange(width)
        for depth, column in reversed(list(enumerate(search.base))):
            untried = search.rivals(search.colourings[depth], depth)
            while len(untried := untried[orbit_of[untried] != orbit_of[column]]):
                # The last rival differs most from the column, so that few generators do.
                if (found := search.symmetry(depth, untried[-1])) is None:
                    untried = untried[orbit_of[untried] != orbit_of[untried[-1]]]
                else:
                    generators.append(found)
                    orbit_of = linked_classes(width, np.append(columns, columns), np.append(orbit_of, found))
            order *= int((orbit_of == orbit_of[column]).sum())
    return Symmetries(np.array(generators, np.int32).reshape(len(generators), width), order)


def column_symmetries(matrix: SparseRows, budget: Budget) -> Symmetries:
    flag = find_flag(matrix, budget.check)
    return symmetries_by_position(flag, budget).renumbered(flag.columns)
