"""One positive row: a Gröbner basis read off the cheapest way to reach each residue.

Modulo the row's smallest entry, a standard monomial is the cheapest one in its class, with ties going to the one
that has less of the last variable. Böcker and Lipták's round robin finds them all. The leads are then the other
monomials whose every divisor is standard. The work is the modulus times the number of columns.
"""

from math import gcd
from typing import NamedTuple

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jit import bare_kernel
from toricperm_backends.native.tuning import MODULUS_A_DOUBLING, MOST_RESIDUE_WORK, RESIDUES_A_CALL, RESIDUES_A_UNIT
from toricperm_backends.sparse_rows import Array, SparseRows

_UNREACHED = 2**61


class Cheapest(NamedTuple):
    """For each residue: its standard monomial's cost, its last variable or -1, and that variable's exponent."""

    cost: Array
    last: Array
    power: Array


def is_worth_tabulating(row: Array) -> bool:
    """Buchberger's work grows roughly as 2^columns, and hardly with the modulus, which is the last entry."""
    modulus = int(row[-1])
    return (
        modulus <= min(MODULUS_A_DOUBLING << min(len(row), 20), MOST_RESIDUE_WORK // len(row))
        and modulus * int(row.max()) < 2**59
    )


@bare_kernel
def _round_robin(table: Cheapest, variable: int, price: int, cycles: int) -> None:
    modulus = len(table.cost)
    step = price % modulus
    for residue in range(cycles):
        # Two turns of a cycle are sure to start one at its cheapest residue.
        for _ in range(2 * modulus // cycles):
            following = residue + step - (modulus if residue + step >= modulus else 0)
            if table.cost[residue] + price < table.cost[following]:
                table.cost[following], table.last[following] = table.cost[residue] + price, variable
                table.power[following] = table.power[residue] + 1 if table.last[residue] == variable else 1
            residue = following


@bare_kernel
def _find_leads(table: Cheapest, steps: Array, first: int, end: int, leads: Array) -> int:
    """Write each lead as the residue of a standard monomial and a last variable, and return how many."""
    modulus, count = len(table.cost), 0
    for residue in range(first, end):
        for variable in range(max(table.last[residue], 0), len(steps) if table.cost[residue] < _UNREACHED else 0):
            target = residue + steps[variable] - (modulus if residue + steps[variable] >= modulus else 0)
            is_lead, rest = table.last[target] != variable, residue
            while is_lead and rest:
                factor = table.last[rest]
                # A negative index counts from the end, which is the same modulo the table's length.
                is_lead = table.last[target - steps[factor]] == variable
                rest = (rest - steps[factor] * table.power[rest]) % modulus
            leads[count, 0], leads[count, 1] = residue, variable
            count += is_lead
    return count


def _standard_entries(table: Cheapest, steps: Array, residues: Array, sign: int) -> list[tuple[Array, Array, Array]]:
    """Return the rows, columns and values of these residues' standard monomials, times a sign."""
    rows, entries = np.arange(len(residues)), []
    while len(rows := rows[residues != 0]):
        residues = residues[residues != 0]
        variables, powers = table.last[residues], table.power[residues].astype(np.int64)
        entries.append((rows, variables, sign * powers))
        residues = (residues - steps[variables] * powers) % len(table.cost)
    return entries


def groebner_by_residues(row: Array, width: int, budget: Budget) -> SparseRows:
    """Return a Gröbner basis, with the last variable cheapest, for a positive row that ends in its least entry."""
    prices, modulus = row[:-1].astype(np.int64), int(row[-1])
    budget.spend(modulus * len(row) // RESIDUES_A_UNIT)
    budget.reserve(16 * modulus)
    table = Cheapest(np.full(modulus, _UNREACHED), np.full(modulus, -1, np.int32), np.zeros(modulus, np.int32))
    table.cost[0] = 0
    for variable, price in enumerate(prices.tolist()):
        budget.check(f"residues: column {variable + 1} of {len(row)}")
        _round_robin(table, variable, price, gcd(price, modulus))
    steps, stride, found = prices % modulus, 1 + RESIDUES_A_CALL // len(row), []
    buffer = np.empty((min(stride, modulus) * len(row), 2), np.int64)
    for first in range(0, modulus, stride):
        budget.check()
        found.append(buffer[: _find_leads(table, steps, first, min(first + stride, modulus), buffer)].copy())
    residues, variables = np.concatenate(found).T
    targets, rows = (residues + steps[variables]) % modulus, np.arange(len(residues))
    saved = (table.cost[residues] + prices[variables] - table.cost[targets]) // modulus
    entries = [
        (rows, variables, np.ones(len(rows), np.int64)),
        (rows, np.full(len(rows), len(prices)), -saved),
        *_standard_entries(table, steps, residues, 1),
        *_standard_entries(table, steps, targets, -1),
    ]
    row, column, value = map(np.concatenate, zip(*entries, strict=True))
    return SparseRows.from_entries(row, column, value, (len(rows), width))
