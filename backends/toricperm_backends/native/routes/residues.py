"""The first lift, read off the cheapest way to reach each residue class.

The variables of the first layer other than x, modulo the projected lattice, form a finite abelian group: Gomory's group
of the basic columns. For a single row it is the integers modulo the entry of x. A standard monomial is the cheapest one
in its class, with ties going to the one that has less of the last variable. Böcker and Lipták's round robin finds them
all. The leads are then the other monomials whose every divisor is standard. The work is the group's order times the
number of variables.
"""

from math import gcd, lcm, prod
from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jit import bare_kernel, inlined
from toricperm_backends.linalg.lattice import hermite_form
from toricperm_backends.linalg.row_space import exact_product, exact_solution
from toricperm_backends.native.tuning import MOST_RESIDUE_WORK, ORDER_A_DOUBLING, RESIDUES_A_CALL, RESIDUES_A_UNIT
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array

_UNREACHED = 2**61


class Group(NamedTuple):
    """A product of cyclic groups of the orders `moduli`. An element is a number with a digit for each, lowest first.

    `steps` holds the element of each variable.
    """

    moduli: Array
    steps: Array


class Cheapest(NamedTuple):
    """For each residue: its standard monomial's cost, its last variable or -1, and that variable's exponent."""

    cost: Array
    last: Array
    power: Array


def is_worth_tabulating(prices: Array, vectors: Array) -> bool:
    """Buchberger's work grows roughly as 2^variables, and hardly with the order of the group."""
    order, size = prod(vectors.diagonal().tolist()), len(prices)
    most = min(ORDER_A_DOUBLING << min(size, 20), MOST_RESIDUE_WORK // size)
    return 1 < order <= most and order * int(prices.max()) < 2**59


def _group_of(square: Array, coupled: Array) -> Group:
    """Take a triangular basis of a lattice, which differs from the identity only in the columns `coupled`."""
    size = len(coupled)
    form, images = square[np.ix_(coupled, coupled)], np.eye(size, dtype=np.int64)
    # Reducing rows and columns in turn ends in a diagonal form. Only the operations on columns move the variables.
    while np.count_nonzero(form) > size:
        both = hermite_form(np.hstack([hermite_form(form).T, images.T]))
        form, images = both[:, :size].T, both[:, size:].T
    digits = -square[:, coupled].astype(object) @ images
    digits[coupled] = images
    factors: list[tuple[int, Array]] = []
    for modulus, column in zip(form.diagonal().tolist(), digits.T, strict=True):
        # Factors of coprime orders make one cyclic group, in which sums are quicker.
        if factors and gcd(factors[0][0], modulus) == 1:
            factors[0] = factors[0][0] * modulus, factors[0][1] * modulus + column * factors[0][0]
        elif modulus > 1:
            factors.append((modulus, column))
    steps = np.zeros(len(square), object)
    for modulus, column in reversed(factors):
        steps = steps * modulus + column % modulus
    return Group(np.array([modulus for modulus, _ in factors]), steps.astype(np.int64))


@inlined
def _moved(group: Group, residue: int, variable: int, times: int) -> int:
    """Add a multiple of a variable's element to a residue."""
    step = group.steps[variable]
    if len(group.moduli) == 1 and abs(times) == 1:
        residue += times * step
        return residue + group.moduli[0] * ((residue < 0) - (residue >= group.moduli[0]))
    result, place = 0, 1
    for modulus in group.moduli:
        result += (residue + times * step) % modulus * place
        residue, step, place = residue // modulus, step // modulus, place * modulus
    return result


@bare_kernel
def _round_robin(table: Cheapest, group: Group, variable: int, price: int, period: int, seen: Array) -> None:
    """Go round each coset of the variable's element. `seen` has the last variable whose round visited a residue."""
    for start in range(len(table.cost)):
        residue = start
        # Two turns are sure to start one at the coset's cheapest residue.
        for _ in range(2 * period if seen[start] < variable else 0):
            following, seen[residue] = _moved(group, residue, variable, 1), variable
            if table.cost[residue] + price < table.cost[following]:
                table.cost[following], table.last[following] = table.cost[residue] + price, variable
                table.power[following] = table.power[residue] + 1 if table.last[residue] == variable else 1
            residue = following


@bare_kernel
def _find_leads(table: Cheapest, group: Group, first: int, end: int, leads: Array) -> int:
    """Write each lead as a standard monomial's residue, a last variable and their sum, and return how many."""
    count = 0
    for residue in range(first, end):
        for variable in range(max(table.last[residue], 0), len(group.steps)):
            target = _moved(group, residue, variable, 1)
            is_lead, rest = table.last[target] != variable, residue
            while is_lead and rest:
                factor = table.last[rest]
                is_lead = table.last[_moved(group, target, factor, -1)] == variable
                rest = _moved(group, rest, factor, -table.power[rest])
            leads[count, 0], leads[count, 1], leads[count, 2] = residue, variable, target
            count += is_lead
    return count


@bare_kernel
def _drop_last_variable(table: Cheapest, group: Group, residues: Array) -> None:
    for row, residue in enumerate(residues):
        residues[row] = _moved(group, residue, table.last[residue], -table.power[residue])


def _standard_entries(table: Cheapest, group: Group, residues: Array, sign: int) -> list[tuple[Array, Array, Array]]:
    """Return the rows, columns and values of these residues' standard monomials, times a sign."""
    rows, entries = np.arange(len(residues)), []
    while len(rows := rows[residues != 0]):
        residues = residues[residues != 0]
        entries.append((rows, table.last[residues], sign * table.power[residues].astype(np.int64)))
        _drop_last_variable(table, group, residues)
    return entries


def _cheapest(group: Group, prices: Array, budget: Budget) -> Cheapest:
    order = prod(moduli := group.moduli.tolist())
    budget.spend(order * len(prices) // RESIDUES_A_UNIT)
    budget.reserve(20 * order)
    table = Cheapest(np.full(order, _UNREACHED), np.full(order, -1, np.int32), np.zeros(order, np.int32))
    table.cost[0], seen = 0, np.full(order, -1, np.int32)
    for variable, (price, step) in enumerate(zip(prices.tolist(), group.steps.tolist(), strict=True)):
        budget.check(f"residues: column {variable + 1} of {len(prices)}")
        period = lcm(*(each // gcd(each, step // prod(moduli[:k])) for k, each in enumerate(moduli)))
        _round_robin(table, group, variable, price, period, seen)
    return table


def _in_lattice(moves: SparseRows, vectors: Array, coupled: Array) -> SparseRows:
    """Return the combinations of `vectors` that agree with the moves on the variables of their triangle."""
    multiples = moves.to_dense()[:, : len(vectors)].astype(object)
    rest, multiples[:, coupled] = multiples[:, coupled], 0
    rest -= exact_product(exact_array(multiples), vectors[:, coupled])
    numerators, denominator = exact_solution(vectors[np.ix_(coupled, coupled)], exact_array(rest))
    multiples[:, coupled] = numerators // denominator
    return SparseRows.from_dense(exact_product(exact_array(multiples), vectors))


def groebner_by_residues(prices: Array, vectors: Array, budget: Budget) -> SparseRows:
    """Return a Gröbner basis of the first layer, with its last variable x cheapest.

    `prices` is the layer's grading, and `vectors` are a basis of its lattice that is triangular on all variables but x.
    """
    size = len(vectors)
    coupled = (vectors[:, :size] != np.eye(size, dtype=int)).any(axis=0).nonzero()[0]
    group, price_of_x, prices = _group_of(vectors[:, :size], coupled), int(prices[-1]), prices[:-1].astype(np.int64)
    table = _cheapest(group, prices, budget)
    order, stride, found = len(table.cost), 1 + RESIDUES_A_CALL // size, []
    buffer = np.empty((min(stride, order) * size + 1, 3), np.int64)
    for first in range(0, order, stride):
        budget.check()
        found.append(buffer[: _find_leads(table, group, first, min(first + stride, order), buffer)].copy())
    residues, variables, targets = np.concatenate(found).T
    rows, saved = np.arange(len(residues)), table.cost[residues] + prices[variables] - table.cost[targets]
    entries = [
        (rows, variables, np.ones(len(rows), np.int64)),
        (rows, np.full(len(rows), size), -saved // price_of_x),
        *_standard_entries(table, group, residues, 1),
        *_standard_entries(table, group, targets, -1),
    ]
    row, column, value = map(np.concatenate, zip(*entries, strict=True))
    moves = SparseRows.from_entries(row, column, value, (len(rows), vectors.shape[1]))
    return _in_lattice(moves, vectors, coupled) if vectors[:, size + 1 :].any() else moves
