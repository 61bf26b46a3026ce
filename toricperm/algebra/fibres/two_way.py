"""Two-way tables: recognised in a matrix, and counted from their margins without being visited."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from math import comb, prod
from typing import Any, NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array, SparseRows

_PRIMES_BELOW = 2**31  # The product of two residues then fits in a word.
_BYTES_A_STATE = 200
_NANOSECONDS_A_STATE = 300  # For each that is foreseen, as few of those occur. An entry of an array takes about 1.


class Layout(NamedTuple):
    """Column k of a matrix is the cell in row `rows[k]` and column `columns[k]` of a table.

    The rows `row_sums` and `column_sums` of the matrix give the margins. Any other row gives the total.
    """

    rows: Array
    columns: Array
    row_sums: Array
    column_sums: Array

    def table(self, counts: Array) -> Array:
        table = np.zeros((len(self.row_sums), len(self.column_sums)), counts.dtype)
        table[self.rows, self.columns] = counts
        return table


def two_way_layout(matrix: SparseRows) -> Layout | None:
    """Recognise the margins of a whole table of at least 2 x 2 cells, in any order of the rows and the columns."""
    proper = np.flatnonzero((matrix.lengths > 0) & (matrix.lengths < matrix.width))
    cells = matrix.take(proper).transposed()
    if not len(proper) or (matrix.values != 1).any() or (cells.lengths != 2).any():
        return None
    pairs = cells.columns.reshape(-1, 2)
    is_column = np.zeros(len(proper), bool)
    is_column[pairs[(pairs == pairs[0, 0]).any(axis=1)]] = True
    is_column[pairs[0, 0]] = False
    sides = is_column[pairs]
    if (sides[:, 0] == sides[:, 1]).any():
        return None
    row_sums, rows = np.unique(pairs[~sides], return_inverse=True)
    column_sums, columns = np.unique(pairs[sides], return_inverse=True)
    if not len(row_sums) * len(column_sums) == len(np.unique(rows * len(column_sums) + columns)) == matrix.width:
        return None
    return Layout(rows, columns, proper[row_sums], proper[column_sums])


class Route(NamedTuple):
    """A way to count, with its nominal nanoseconds and its bytes."""

    work: int
    memory: int
    count: Callable[[Budget], int]


def routes(row_totals: Sequence[int], column_totals: Sequence[int]) -> Iterator[Route]:
    """Yield the ways to count the tables with these positive margins, which have one sum."""
    margins = sorted(row_totals), sorted(column_totals)
    for rows, columns in (margins, margins[::-1]):
        if len(rows) == 2:
            states = min(2 ** len(columns), rows[0] + 1)
            yield Route(states * len(columns) * 500, states * _BYTES_A_STATE, partial(_of_two_rows, rows[0], columns))
            continue
        states = min(comb(len(rows) + rows[-1], len(rows)), prod(total + 1 for total in rows)) * len(rows)
        work = states * len(columns) * min(rows[-1], columns[-1]) * _NANOSECONDS_A_STATE // len(rows)
        yield Route(work, states * _BYTES_A_STATE, partial(_by_sorted_remainders, rows, columns))
        if len(columns) > 2 and len(rows) < 30:
            box = prod(_box(rows, columns))
            passes = sum(columns[2:-2]) * len(rows) + 10 * 2 ** len(rows)
            work = box * passes * (_most_tables(rows, columns).bit_length() // 30 + 1)
            yield Route(work, 8 * box * (len(rows) + 6), partial(_by_arrays, rows, columns))


def _of_two_rows(total: int, columns: Sequence[int], budget: Budget) -> int:
    """Share out one row's total, by inclusion and exclusion of the columns that get too much."""
    signs = Counter({total: 1})
    for column in columns:
        budget.check("counting the tables")
        signs.subtract({left - column - 1: sign for left, sign in signs.items() if left > column})
    return sum(sign * comb(left + len(columns) - 1, left) for left, sign in signs.items() if sign)


def _by_sorted_remainders(rows: Sequence[int], columns: Sequence[int], budget: Budget) -> int:
    """Fill one cell at a time. With many small rows, most ways to do so leave the same totals, up to their order."""
    ways: dict[tuple[tuple[int, ...], tuple[int, ...], int], int] = {(tuple(rows), (), 0): 1}
    for column in columns[:-1]:
        ways = {((), done, column): number for (done, _, _), number in ways.items()}
        for _ in rows:
            before, ways = ways, {}
            for place, ((done, waiting, wanted), number) in enumerate(before.items()):
                if not place % 4096:
                    budget.check("counting the tables")
                own, others = waiting[0], waiting[1:]
                for count in range(max(wanted - sum(others), 0), min(own, wanted) + 1):
                    state = tuple(sorted((*done, own - count))), others, wanted - count
                    ways[state] = ways.get(state, 0) + number
    return sum(ways.values())


def _box(rows: Sequence[int], columns: Sequence[int]) -> list[int]:
    """The shape of an array of what each row but the largest has in the columns but the largest two."""
    return [min(total, sum(columns[:-2])) + 1 for total in rows[:-1]]


def _most_tables(rows: Sequence[int], columns: Sequence[int]) -> int:
    return min(
        prod(comb(total + len(across) - 1, total) for total in along[:-1])
        for along, across in ((rows, columns), (columns, rows))
    )


def _in_two_columns(parts: Sequence[Array], first: int, prime: int) -> Array:
    """Count the ways to take `first` cases from rows that have these `parts`, by inclusion and exclusion."""
    shares = np.ones(first + 1, np.int64)
    for _ in parts[1:]:
        shares = shares.cumsum() % prime
    shares = np.append(shares[::-1], 0)
    ways = np.zeros(np.broadcast_shapes(*(part.shape for part in parts)), np.int64)
    for size in range(len(parts) + 1):
        for overfull in combinations(parts, size):
            if sum(max(int(part.min()), 0) + 1 for part in overfull) <= first:
                (np.subtract if size % 2 else np.add)(ways, shares.take(sum(overfull) + size, mode="clip"), out=ways)
    return ways % prime * (parts[-1] >= 0)


def _with_column(ways: Array, total: int, prime: int, budget: Budget) -> Array:
    """Multiply by the complete symmetric polynomial of this degree, in a variable for each axis and in 1.

    `upto[k]` is the product with that in the first k + 1 variables, whose degree rises by one in each round.
    """
    upto, spare, growth = [ways.copy() for _ in range(ways.ndim + 1)], np.empty_like(ways), 0
    for _ in range(total):
        budget.check("counting the tables")
        for axis in range(ways.ndim):
            first, rest, but_last = ((slice(None),) * axis + (cut,) for cut in (0, slice(1, None), slice(-1)))
            if axis:
                spare[first] = upto[axis - 1][first]
                np.add(upto[axis - 1][rest], upto[axis][but_last], out=spare[rest])
            else:
                spare[first], spare[rest] = 0, upto[0][but_last]
            upto[axis], spare = spare, upto[axis]
        upto[-1] += upto[-2]
        growth += 1
        if comb(growth + 1 + len(upto), len(upto)) >= 2**32:
            upto, growth = [each % prime for each in upto], 0
    return upto[-1] % prime


def _by_arrays(rows: Sequence[int], columns: Sequence[int], budget: Budget) -> int:
    """Count modulo primes. A formula serves two columns at each end, and any between are multiplied in."""
    from flint import fmpz

    used = list(np.ogrid[tuple(map(slice, _box(rows, columns)))])
    early, between, late = columns[: min(2, len(columns) - 2)], columns[2:-2], columns[-2:]
    left: list[Any] = [total - part for total, part in zip(rows, [*used, sum(columns[:-2]) - sum(used)], strict=True)]
    count, modulus, prime = 0, 1, _PRIMES_BELOW
    while modulus <= _most_tables(rows, columns):
        budget.check("counting the tables")
        prime = next(each for each in range(prime - 1, 0, -1) if fmpz(each).is_prime())
        ways = _in_two_columns([*used, np.asarray(sum(early) - sum(used))], sum(early[:-1]), prime)
        for total in between:
            ways = _with_column(ways, total, prime, budget)
        residue = int((ways * _in_two_columns(left, late[0], prime) % prime).sum())
        count += modulus * ((residue - count) * pow(modulus, -1, prime) % prime)
        modulus *= prime
    return count
