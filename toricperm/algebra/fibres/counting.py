"""The number of points of a fibre: by a formula or by barvinok where they apply, and otherwise by visiting them."""

from collections.abc import Iterator
from math import prod

import numpy as np

from toricperm.algebra.fibres.search import DEPTH, STEPS, STEPS_A_CALL, advance, new_search
from toricperm.algebra.fibres.size import estimated_size, size_above
from toricperm.algebra.fibres.two_way import Route, routes, two_way_layout
from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import Budget
from toricperm_backends.external import barvinok
from toricperm_backends.linalg.connectivity import linked_classes
from toricperm_backends.linalg.lattice import rank
from toricperm_backends.sparse_rows import Array, SparseRows

BACKENDS = ("auto", "native", "barvinok")
MAX_VISITED = 10**10  # So many points take about an hour.
QUICK_WORK, MAX_WORK = 3 * 10**9, 10**12  # Of a route for two-way tables, in nominal nanoseconds.
# barvinok's time grows steeply with the dimension: it needs under a second up to 10, and may need minutes at 12.
BARVINOK_DIMENSION = 12
QUICKLY_VISITED = 10**7


def count_points(columns: SparseRows, statistic: Array, backend: str, budget: Budget) -> int:
    """Count the solutions of a non-negative system with a positive `statistic`, which is given by its `columns`."""
    if (name := str(backend).lower()) not in BACKENDS:
        raise InputError(f"there is no backend {backend!r} that counts; those that do are {', '.join(BACKENDS)}")
    if not len(columns):
        return int(not len(statistic))
    return prod(_count_block(*block, name, budget) for block in _blocks(columns, statistic))


def _blocks(columns: SparseRows, statistic: Array) -> Iterator[tuple[SparseRows, Array]]:
    """Yield the matrices of systems that share no unknown, such as the layers of a conditional independence."""
    matrix, firsts = columns.transposed(), columns.columns[columns.starts[:-1]]
    blocks = linked_classes(len(statistic), firsts[columns.entry_rows], columns.columns)
    order = np.argsort(blocks, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(blocks[order])) + 1):
        part = matrix.take(rows)
        used, positions = np.unique(part.columns, return_inverse=True)
        yield SparseRows(part.starts, positions.astype(np.int32), part.values, len(used)), statistic[rows]


def _count_block(matrix: SparseRows, statistic: Array, backend: str, budget: Budget) -> int:
    if not matrix.width:
        return 0
    if backend == "barvinok":
        return barvinok.count_points(matrix, statistic, budget)

    def barvinok_suits() -> bool:
        return backend == "auto" and bool(barvinok.installed()) and matrix.width - rank(matrix) <= BARVINOK_DIMENSION

    route: Route | None = None
    if layout := two_way_layout(matrix):
        margins = statistic[layout.row_sums].tolist(), statistic[layout.column_sums].tolist()
        if len({*map(sum, margins), *statistic[matrix.lengths == matrix.width].tolist()}) > 1:
            return 0
        able = [each for each in routes(*margins) if each.work <= MAX_WORK and each.memory <= budget.memory_limit]
        route = min(able, key=lambda each: each.work, default=None)
    if route and (route.work <= QUICK_WORK or not barvinok_suits()):
        return route.count(budget)
    columns, nothing, found, judged = matrix.transposed(), np.zeros(0, np.int64), 0, False
    search = new_search(columns, statistic)
    while search.state[DEPTH] >= 0:
        if search.state[STEPS] and not judged:
            judged = True
            if (layout or estimated_size(columns, statistic) > QUICKLY_VISITED) and barvinok_suits():
                return barvinok.count_points(matrix, statistic, budget)
            if size := size_above(columns, statistic, MAX_VISITED):
                raise TooLarge(f"the fibre has {size} points, and at most {MAX_VISITED:,} can be visited; {_advice()}")
        budget.check(f"{found:,} points of the fibre")
        found += advance(search, search.state[STEPS] + STEPS_A_CALL, nothing, nothing, nothing)
    return found


def _advice() -> str:
    if barvinok.installed():
        return "the backend barvinok may count them, but in so many dimensions that can take very long"
    return f"barvinok counts fibres of up to about {BARVINOK_DIMENSION} dimensions ({barvinok.INSTALL_HINT})"
