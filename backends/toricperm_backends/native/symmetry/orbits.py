"""Orbits of fibres and of moves under a group that is given by generators."""

from dataclasses import dataclass
from functools import reduce
from itertools import count
from math import isqrt

import numpy as np

from toricperm_backends.budget import Budget, OutOfWork
from toricperm_backends.jit import bare_kernel
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.native.fibres.key_set import (
    INNER,
    OUTER,
    SIZE,
    KeySet,
    admit,
    fibre_keys,
    find_slot,
    new_key_set,
    with_room,
)
from toricperm_backends.native.tuning import ORBIT_IMAGES_A_CALL
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry


@bare_kernel
def _close(members: KeySet, symbol_keys: Array, generators: Array, seeds: Array, member_of_seed: Array) -> None:
    """Admit each seed, and then its whole orbit, labelled by its first member. Stop early if room runs short."""
    cursor, symbols = members.cursor, members.symbols
    for _ in range(ORBIT_IMAGES_A_CALL // (len(generators) + 1)):
        if cursor[SIZE] + len(generators) + 1 > len(symbols):
            break
        if cursor[INNER] < cursor[SIZE]:
            for generator in range(len(generators)):
                for place in range(symbols.shape[1]):
                    symbols[cursor[SIZE], place] = generators[generator, symbols[cursor[INNER], place]]
                admit(members, symbol_keys, members.labels[cursor[INNER]])
            cursor[INNER] += 1
        elif cursor[OUTER] < len(seeds):
            for place in range(symbols.shape[1]):
                symbols[cursor[SIZE], place] = seeds[cursor[OUTER], place]
            member_of_seed[cursor[OUTER]] = admit(members, symbol_keys, cursor[SIZE])
            cursor[OUTER] += 1
        else:
            break


@bare_kernel
def _look_up(members: KeySet, keys: Array, found: Array) -> None:
    for row in range(len(keys)):
        found[row] = members.slots[find_slot(members, keys, row)] - 1


@dataclass(frozen=True)
class Orbits:
    """The members of the seeds' orbits, and the member equal to each seed."""

    members: KeySet
    member_of_seed: Array

    @property
    def symbols(self) -> Array:
        return self.members.symbols[: self.members.cursor[SIZE]]

    @property
    def first(self) -> Array:
        """For each member, the first one of its orbit."""
        return self.members.labels[: self.members.cursor[SIZE]]

    def representatives(self) -> Array:
        return self.symbols[self.first == np.arange(len(self.first))]

    def sizes(self) -> Array:
        """Return the size of each seed's orbit."""
        return np.bincount(self.first)[self.first[self.member_of_seed]]


def orbits_of(seeds: Array, symbol_keys: Array, generators: Array, budget: Budget, most: float = np.inf) -> Orbits:
    """`generators` permute all symbols but the padding one, and respect equality of keys.

    Raise `OutOfWork` if the orbits have more than `most` members.
    """
    generators = np.pad(generators, ((0, 0), (0, 1)), constant_values=len(symbol_keys) - 1).astype(np.int32)
    members, member_of_seed = new_key_set(seeds.shape[1], symbol_keys.shape[1]), np.empty(len(seeds), np.int64)
    seeds, cursor = np.ascontiguousarray(seeds, np.int32), members.cursor
    while cursor[OUTER] < len(seeds) or cursor[INNER] < cursor[SIZE]:
        budget.check(f"listing orbits: {cursor[SIZE]:,} members")
        members = with_room(members, len(generators) + 1, budget)
        _close(members, symbol_keys, generators, seeds, member_of_seed)
        if cursor[SIZE] > most:
            raise OutOfWork(f"the orbits have more than {most:,.0f} members")
    return Orbits(members, member_of_seed)


def _as_symbols(vectors: SparseRows, values: Array, generators: Array) -> tuple[Array, Array]:
    """Write vectors as sets of symbols, and generators as permutations of those.

    Symbol `width * i + j` is the i-th of the sorted `values` in column j.
    """
    width, lengths = vectors.width, vectors.lengths
    seeds = np.full((len(vectors), lengths.max()), width * len(values), np.int32)
    seeds[np.arange(seeds.shape[1]) < lengths[:, None]] = width * values.searchsorted(vectors.values) + vectors.columns
    return seeds, np.hstack([generators + width * kind for kind in range(len(values))])


def _set_keys(symbols: int, length: int) -> Array:
    """Return keys whose sums tell apart all sets of up to `length` symbols.

    By Newton's identities, the first `length` power sums of such a set, modulo a larger prime, determine it.
    """
    prime = next(p for p in count(symbols + 1) if all(p % factor for factor in range(2, isqrt(p) + 1)))
    powers = [np.arange(1, symbols + 1)]
    while len(powers) < length:
        powers.append(powers[-1] * powers[0] % prime)
    return fibre_keys(SparseRows.from_dense(np.array(powers)), 2 * length)


def fibre_orbits(points: SparseRows, matrix: SparseRows, generators: Array, budget: Budget) -> Orbits:
    """Return the orbits of the fibres of these non-zero points."""
    values = np.unique(points.values)
    seeds, permutations = _as_symbols(points, values, generators)
    keys = fibre_keys(matrix, 2 * largest_entry(values) * seeds.shape[1])
    symbol_keys = np.vstack([*(value * keys[:-1] for value in values), keys[-1]])
    return orbits_of(seeds, symbol_keys, permutations, budget)


def move_orbits(moves: SparseRows, generators: Array, budget: Budget) -> SparseRows:
    """Return all images of these non-zero moves."""
    width, values = moves.width, np.unique(moves.values)
    seeds, permutations = _as_symbols(moves, values, generators)
    symbols = orbits_of(seeds, _set_keys(width * len(values), seeds.shape[1]), permutations, budget).symbols
    row, place = (symbols < width * len(values)).nonzero()
    kind, column = np.divmod(symbols[row, place], width)
    return tidy(SparseRows.from_entries(row, column, values[kind], (len(symbols), width)), budget)


def listed_move_orbits(moves: SparseRows, generators: Array, most: float, budget: Budget) -> tuple[Array, Array]:
    """Return a label and the size of each move's orbit, in which a move and its negative count as one."""
    values = np.union1d(moves.values, -moves.values)
    (seeds, permutations), (negatives, _) = (_as_symbols(each, values, generators) for each in (moves, -moves))
    keys = _set_keys(moves.width * len(values), seeds.shape[1])
    orbits, opposite = orbits_of(seeds, keys, permutations, budget, most), np.empty(len(moves), np.int64)
    _look_up(orbits.members, reduce(np.add, map(keys.__getitem__, negatives.T)), opposite)
    own, mirrored = (
        orbits.first[orbits.member_of_seed],
        np.where(opposite < 0, len(orbits.first), orbits.first[opposite]),
    )
    return np.minimum(own, mirrored), orbits.sizes() // (1 + (own == mirrored))
