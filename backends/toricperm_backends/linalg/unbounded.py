"""Matrices with no positive grading.

Their unbounded variables are units of the quotient ring. A Markov basis is then one for the lattice among those
variables, together with any lifts of one for the projection to the other variables, which is graded.
"""

from dataclasses import replace
from math import lcm

import numpy as np

from toricperm_backends.linalg.flag import Flag
from toricperm_backends.linalg.lattice import lll
from toricperm_backends.linalg.projection import reduced_modulo
from toricperm_backends.linalg.row_space import exact_solution
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array


def _unit_lattice(flag: Flag, kernel: Array) -> Array:
    return lll(kernel[flag.bounded - len(flag.ends) :]).astype(object)


def units_from(moves: SparseRows, units: Array) -> Array:
    """Return the variables that are units once these are: if one side of a move is a unit, so is the other."""
    units, rows = units.copy(), moves.entry_rows
    sides = 2 * rows + (moves.values < 0)
    while True:
        pending = ~units[moves.columns]
        is_unit = (np.bincount(sides[pending], minlength=2 * len(moves)) == 0).reshape(-1, 2).any(axis=1)
        if not len(freed := moves.columns[pending & is_unit[rows]]):
            return units
        units[freed] = True


def _positive_relation(flag: Flag) -> Array:
    """Return the kernel vector that is constant on the non-basic unbounded variables; it is positive on the rest."""
    rows, basis = flag.rows[len(flag.ends) :].astype(object), flag.basis[len(flag.ends) :]
    pivots = rows[np.arange(len(rows)), basis]
    relation = np.zeros(len(flag.columns), object)
    relation[flag.bounded :] = lcm(*pivots)
    relation[basis] = 0
    relation[basis] = -(rows @ relation) // pivots
    return relation


def unit_moves(flag: Flag, kernel: Array) -> SparseRows:
    """Return a basis of the lattice among the unbounded variables that is also a Markov basis of it."""
    basis = _unit_lattice(flag, kernel)
    if not units_from(SparseRows.from_dense(basis), np.arange(basis.shape[1]) < flag.bounded).all():
        # Euclid's algorithm on the coordinates of a positive vector changes the basis until that is a member.
        coordinates = exact_solution(basis @ basis.T, _positive_relation(flag)[None] @ basis.T)[0][0].astype(object)
        while len(used := coordinates.nonzero()[0]) > 1:
            least = used[abs(coordinates[used]).argmin()]
            quotients = coordinates // coordinates[least]
            quotients[least] = 0
            basis[least] += quotients @ basis
            coordinates -= quotients * coordinates[least]
    return SparseRows.from_dense(basis)


def lifts(flag: Flag, kernel: Array, projected: SparseRows) -> SparseRows:
    """Return short kernel vectors, fixed by the matrix alone, with these values on the bounded variables."""
    width = len(flag.columns)
    if not len(projected):
        return SparseRows.empty(width)
    free = np.delete(np.arange(flag.bounded), flag.basis[: len(flag.ends)])
    # The first vectors of the kernel are independent on the free variables, which so fix the rest of a combination.
    numerators, denominator = exact_solution(kernel[: len(free), free].T, kernel[: len(free), flag.bounded :].T)
    forms = np.zeros((len(numerators), flag.bounded), numerators.dtype)
    forms[:, free] = numerators
    rest = exact_array(np.column_stack([projected.dot(form) for form in forms]).astype(object) // denominator)
    negated = SparseRows.from_dense(-reduced_modulo(_unit_lattice(flag, kernel)[:, flag.bounded :], rest))
    return replace(projected, width=width) - negated.renumbered(np.arange(flag.bounded, width), width)
