"""Orbits of fibres and of moves under a group that is given by generators."""

from dataclasses import dataclass

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jit import bare_kernel
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.native.fibres.key_set import (
    INNER,
    OUTER,
    SIZE,
    KeySet,
    admit,
    fibre_keys,
    new_key_set,
    with_room,
)
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry

_STEPS = 500_000


@bare_kernel
def _close(members: KeySet, symbol_keys: Array, generators: Array, seeds: Array, member_of_seed: Array) -> None:
    """Admit each seed, and then its whole orbit, labelled by its first member. Stop early if room runs short."""
    tally, symbols = members.tally, members.symbols
    for _ in range(_STEPS // (len(generators) + 1)):
        if tally[SIZE] + len(generators) + 1 > len(symbols):
            break
        if tally[INNER] < tally[SIZE]:
            for generator in range(len(generators)):
                for place in range(symbols.shape[1]):
                    symbols[tally[SIZE], place] = generators[generator, symbols[tally[INNER], place]]
                admit(members, symbol_keys, members.labels[tally[INNER]])
            tally[INNER] += 1
        elif tally[OUTER] < len(seeds):
            for place in range(symbols.shape[1]):
                symbols[tally[SIZE], place] = seeds[tally[OUTER], place]
            member_of_seed[tally[OUTER]] = admit(members, symbol_keys, tally[SIZE])
            tally[OUTER] += 1
        else:
            break


@dataclass(frozen=True)
class Orbits:
    """The members of the seeds' orbits, the first member of each one's orbit, and the member equal to each seed."""

    symbols: Array
    first: Array
    member_of_seed: Array

    def representatives(self) -> Array:
        return self.symbols[self.first == np.arange(len(self.first))]


def orbits_of(seeds: Array, symbol_keys: Array, generators: Array, budget: Budget) -> Orbits:
    """`generators` permute all symbols but the padding one, and respect equality of keys."""
    generators = np.pad(generators, ((0, 0), (0, 1)), constant_values=len(symbol_keys) - 1).astype(np.int32)
    members, member_of_seed = (new_key_set(seeds.shape[1], symbol_keys.shape[1]), np.empty(len(seeds), np.int64))
    seeds, tally = np.ascontiguousarray(seeds, np.int32), members.tally
    while tally[OUTER] < len(seeds) or tally[INNER] < tally[SIZE]:
        budget.check(f"listing orbits: {tally[SIZE]:,} members")
        members = with_room(members, len(generators) + 1, budget)
        _close(members, symbol_keys, generators, seeds, member_of_seed)
    return Orbits(members.symbols[: tally[SIZE]], members.labels[: tally[SIZE]], member_of_seed)


def vector_orbits(vectors: SparseRows, matrix: SparseRows, generators: Array, budget: Budget) -> tuple[Orbits, Array]:
    """Return the orbits of vectors, of which those with one image under `matrix` count as equal.

    Symbol `width * i + j` is the i-th of the returned values in column j.
    """
    width, lengths = vectors.width, vectors.lengths
    values, kinds = np.unique(vectors.values, return_inverse=True)
    keys = fibre_keys(matrix, 2 * largest_entry(values) * int(lengths.max()))
    symbol_keys = np.vstack([*(value * keys[:-1] for value in values), keys[-1]])
    seeds = np.full((len(vectors), lengths.max()), len(symbol_keys) - 1, np.int32)
    seeds[np.arange(seeds.shape[1]) < lengths[:, None]] = width * kinds + vectors.columns
    shifted = np.hstack([generators + width * kind for kind in range(len(values))])
    return orbits_of(seeds, symbol_keys, shifted, budget), values


def move_orbits(moves: SparseRows, generators: Array, budget: Budget) -> SparseRows:
    """Return all images of these non-zero moves."""
    width = moves.width
    identity = SparseRows(np.arange(width + 1), np.arange(width, dtype=np.int32), np.ones(width, np.int64), width)
    orbits, values = vector_orbits(moves, identity, generators, budget)
    row, place = (orbits.symbols < width * len(values)).nonzero()
    kind, column = np.divmod(orbits.symbols[row, place], width)
    return tidy(SparseRows.from_entries(row, column, values[kind], (len(orbits.symbols), width)))
