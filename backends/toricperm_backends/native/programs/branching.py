"""The cheapest points of a fibre, by branching on the coordinates of a lattice basis that suits its shape.

This is Lenstra's method. The points up to some cost form a polytope. Each variable is scaled by its range there, which
makes the polytope round. In a basis that is short under that scaling, the last coordinates take few values, so they are
fixed first. Each relaxation on the way is solved exactly, so nothing that is cut off holds a better point.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import ceil, floor, gcd

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.linalg.projection import split_by
from toricperm_backends.linalg.row_space import exact_product
from toricperm_backends.linalg.sublattice import QUICK_LLL_RANK
from toricperm_backends.native.programs.relaxation import Relaxation
from toricperm_backends.sparse_rows import Array, exact_array

# The allowance above the relaxation's cost grows by this factor. A search that finds nothing is cheap, but not free.
_GROWTH = 16
# A range below this counts as this. The scales are whole numbers, from _LEAST_SCALE up.
_THINNEST, _LEAST_SCALE = Fraction(1, 16), 16
_NODES_A_CHECK = 256


@dataclass(frozen=True)
class Cheapest:
    """Points of the least cost, none if the fibre is empty. If `whole`, there are no others."""

    points: list[Array]
    whole: bool = False


def _sections(node: Relaxation, row: int, search: "_Search") -> Iterator[Relaxation]:
    """Yield the parts in which a coordinate is a whole number, nearest first. By convexity, each side ends for good."""
    cost = node.costs[0]
    sides = [(1, 1), (0, -1)] if node.is_nearer_above(row) else [(0, -1), (1, 1)]
    while sides and not node.exceeds(cost, search.bound):
        steps, direction = sides.pop(0)
        part = node.section(row, steps, cost)
        if part is not None and not part.exceeds(cost, search.bound):
            sides.append((steps + direction, direction))
            yield part


class _Search:
    """Finds the coordinates of the cheapest points whose cost is at most `bound`, and up to `wanted` of them."""

    def __init__(self, root: Relaxation, bound: int, wanted: int, budget: Budget) -> None:
        self.bound, self.found, self.whole = bound, list[Array](), True
        waiting, nodes = [iter([root])], 0
        while waiting:
            if (node := next(waiting[-1], None)) is None:
                waiting.pop()
                continue
            if not (nodes := nodes + 1) % _NODES_A_CHECK:
                budget.check(f"integer program: {nodes:,} branches")
            fraction, varying = node.undecided()
            if not fraction:
                self._record(node, wanted)
            if row := fraction or varying:
                waiting.append(_sections(node, row, self))

    def _record(self, node: Relaxation, wanted: int) -> None:
        cost, coordinates = int(node.value(node.costs[0])), node.integer_coordinates()
        if cost < self.bound or not self.whole:
            self.found = []
        if not any((coordinates == other).all() for other in self.found):
            self.found.append(coordinates)
        self.whole = len(self.found) < wanted
        self.bound = cost if self.whole else cost - 1


def _ranges(part: Relaxation, rows: list[int]) -> list[Fraction] | Array | None:
    """Return the range of each form; or a ray if one has no end; or None if one holds no integer."""
    ranges = []
    for row in rows:
        part.minimise(row)
        lowest = part.value(row)
        if (ray := part.minimise(row, -1)) is not None:
            return ray
        if ceil(lowest) > floor(highest := part.value(row)):
            return None
        ranges.append(highest - lowest)
    return ranges


def _rounded(basis: Array, forms: Array, ranges: list[Fraction]) -> Array:
    """Return another basis, in which the values of the forms are small against their ranges."""
    from flint import fmpz_mat

    if len(basis) > QUICK_LLL_RANK:
        return basis
    widest = max([*ranges, Fraction(1)]) * _LEAST_SCALE
    scales = np.array([widest // max(each, _THINNEST) for each in ranges], object)
    change = fmpz_mat((forms * scales).tolist()).lll(transform=True)[1]
    return exact_product(exact_array(list(map(int, change.entries()))).reshape(len(basis), -1), basis)


def _beside_ray(point: Array, basis: Array, signed: Array, cost: Array, ray: Array, budget: Budget) -> Cheapest:
    """A ray of no cost makes up for any deficit in its variables, so the search can take these to be free."""
    direction = ray // gcd(*ray) @ basis
    bounded, raised = signed[direction[signed] == 0], signed[direction[signed] > 0]
    inner = cheapest(point, split_by(basis, bounded)[0], bounded, cost, budget)
    return Cheapest([each - (each[raised] // direction[raised]).min() * direction for each in inner.points])


def cheapest(point: Array, basis: Array, signed: Array, cost: Array, budget: Budget, wanted: int = 1) -> Cheapest:
    """Search the points `point + y @ basis`, for integers y, that are non-negative on the columns `signed`.

    The rows of `basis` are independent on those columns, and the cost is bounded below. Up to `wanted` points are
    listed.
    """
    values = exact_product(basis, cost[:, None])[:, 0]
    unit = gcd(*values.tolist()) or 1
    root = Relaxation(exact_array(point[signed]), basis[:, signed], values[None] // unit, budget)
    if not root.find_vertex():
        return Cheapest([])
    if not len(basis):
        return Cheapest([point], whole=True)
    row, highest = root.costs[0], 0
    if not (is_feasible := (point[signed] >= 0).all()):
        if root.minimise(row, -1) is not None:
            # Any point will bound the cost.
            start = cheapest(point, basis, signed, 0 * cost, budget)
            return cheapest(start.points[0], basis, signed, cost, budget, wanted) if start.points else start
        highest = floor(root.value(row))
    root.minimise(row)
    level = lowest = ceil(root.value(row))
    if is_feasible and not lowest:
        return Cheapest([point])
    if wanted == 1 and not root.undecided()[0]:
        return Cheapest([point + root.integer_coordinates() @ basis])
    while lowest <= highest:
        part = root.copy()
        part.keep_below(row, level)
        ranges = _ranges(part, [*root.variables, row])
        if isinstance(ranges, np.ndarray):
            return _beside_ray(point, basis, signed, cost, ranges, budget)
        if ranges is not None:
            short = _rounded(basis, np.column_stack([basis[:, signed], values // unit]), ranges)
            costs = exact_product(short, cost[:, None]).T // unit
            part = Relaxation(exact_array(point[signed]), short[:, signed], costs, budget)
            part.find_vertex()
            part.minimise(row)
            if (search := _Search(part, level, wanted, budget)).found:
                return Cheapest([point + coordinates @ short for coordinates in search.found], search.whole)
        if level == highest:
            break
        level = min(lowest + max(_GROWTH * (level - lowest), 1), highest)
    return Cheapest([])
