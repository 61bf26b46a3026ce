"""One step of project-and-lift: from the minimal vectors on some columns, to those on one column more.

Call y a part of z if y is a lattice vector that lies between 0 and z on the old columns, and is neither there. The
old vectors have no parts. A new vector z is minimal if no part has a value, in the new column, between 0 and z's. Let v
be the part of z with the least key, which compares heights first, and let u = z - v. Then the leader u and its
partner v are both minimal, they have values of opposite signs, and

- the key of v is at most that of u, and that of any part of u;
- no part of z, and so no part of v, is on the side of u and lower than it, since z less that part is lower than v.

So only such pairs are summed. As in Euclid's algorithm, few of them involve a new vector. Symmetries keep keys, so one
leader from each orbit is enough. A vector that is not minimal has a minimal summand of at most half its norm, so once
all minimal vectors are known below some norm, sums can be judged up to twice that norm. Larger sums wait.
"""

from dataclasses import dataclass, field

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.jobs import in_parallel
from toricperm_backends.native.graver.index import Index, index_of
from toricperm_backends.native.graver.sieve import FOUND, NEXT, new_scratch, recheck, sieve
from toricperm_backends.native.graver.store import HEIGHT, NO_PART, NORM, ORBIT, PART, SIZE, Group, admitted, store_of
from toricperm_backends.native.graver.tuning import PAIRS_FOR_THREADS, SEARCHES_FOR_THREADS
from toricperm_backends.sparse_rows import Array, largest_entry

LARGEST_NORM = 2**60
_NO_PAIRS = np.zeros((0, 2), np.int64)
_PAIRS_AT_ONCE = 2**16


def entry_type(largest: int, width: int) -> type:
    """Return a type that holds the sum of two vectors whose entries are no larger than this."""
    if largest * width >= LARGEST_NORM:
        raise Unsupported("the native engine works with norms below 2^60, and this basis needs larger ones")
    return np.int16 if largest < 2**14 else np.int64


def _in_order(rows: Array, *keys: Array) -> Array:
    """Sort stably by non-negative keys, the last one first. numpy sorts narrow types in linear time."""
    return rows[np.lexsort([key.astype(np.min_scalar_type(key.max(initial=0))) for key in keys])]


@dataclass
class _Side:
    """The leaders with one sign in the new column, and their partners, in indexes of falling sizes."""

    sign: int
    leaders: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    partners: list[Index] = field(default_factory=list)


class Lift:
    """The completion of `vectors`, whose last column is the new one, within the `box` of the others."""

    def __init__(self, vectors: Array, box: Array, group: Group, budget: Budget, stage: str) -> None:
        self.box, self.group, self.budget, self.stage = box, group, budget, stage
        self.store = store_of(vectors, group, budget)
        self.tallest = largest_entry(vectors[:, -1])
        self.sides = [_Side(1)] if (group.signs < 0).any() else [_Side(1), _Side(-1)]
        self.reducers = self._reducers()

    @property
    def vectors(self) -> Array:
        """The vectors so far, each of which is minimal."""
        return self.store.entries[: self.store.cursor[SIZE]]

    def complete(self) -> None:
        waiting = self._pairs_with_rows_from(0)
        while len(waiting):
            norms = self._norms(waiting)
            reach = 2 * norms.min()
            due, later = waiting[norms < reach], [waiting[norms >= reach]]
            if len(self.vectors) > len(self.reducers.members):
                self.reducers = self._reducers()
                due = self._irreducible(due)
            while len(due):
                known = len(self.vectors)
                self._admit(due)
                pairs = self._pairs_with_rows_from(known)
                is_due = self._norms(pairs) < reach
                due = pairs[is_due]
                later.append(pairs[~is_due])
            waiting = np.concatenate(later)

    def _status(self) -> str:
        return f"{self.stage}: {len(self.vectors):,} vectors"

    def _norms(self, pairs: Array) -> Array:
        return self.store.facts[pairs[:, 0], NORM] + self.store.facts[pairs[:, 1], NORM]

    def _reducers(self) -> Index:
        rows = _in_order(np.arange(len(self.vectors)), self.store.facts[: len(self.vectors), NORM])
        return index_of(self.store, rows, self.vectors[rows, -1].astype(np.int64), self.budget, of_reducers=True)

    def _gaps(self, rows: Array) -> Array:
        """Return the height of the tallest leader that each of these vectors can be a partner to."""
        facts = self.store.facts
        parts = facts[facts[rows, ORBIT], PART]
        return np.where(parts == NO_PART, self.tallest, facts[parts, HEIGHT])

    def _partners(self, rows: Array) -> Index:
        """Orbits are stored one after another, so the rows of one height and norm are in order of key already."""
        rows = _in_order(rows, self.store.facts[rows, NORM], self.store.facts[rows, HEIGHT])
        return index_of(self.store, rows, self._gaps(rows), self.budget, of_reducers=False)

    def _pairs_with_rows_from(self, first: int) -> Array:
        """Sieve the pairs that the rows from `first` on make, among themselves and with earlier ones."""
        self.budget.check(self._status())
        rows, values, facts = np.arange(first, len(self.vectors)), self.vectors[first:, -1], self.store.facts
        heads = rows[facts[rows, ORBIT] == rows]
        if len(self.sides) == 1:
            # The first row of an orbit may be negative. Its negative is the next one.
            heads += self.vectors[heads, -1] < 0
            facts[heads, PART] = facts[facts[heads, ORBIT], PART]
        can_partner, found = self._gaps(rows) >= abs(values), [_NO_PAIRS]
        for side in self.sides:
            leaders = heads[side.sign * self.vectors[heads, -1] > 0]
            side.leaders, runs = np.concatenate([side.leaders, leaders]), side.partners
            for run in runs if len(leaders) else []:
                found += self._sieved(leaders, run)
            if len(fresh := rows[can_partner & (side.sign * values < 0)]):
                runs.append(self._partners(fresh))
                found += self._sieved(side.leaders, runs[-1])
                while len(runs) > 1 and len(runs[-2].members) < 2 * len(runs[-1].members) + 256:
                    runs.append(self._partners(np.concatenate([runs.pop(-2).members, runs.pop().members])))
        return np.concatenate(found)

    def _sieved(self, leaders: Array, partners: Index) -> list[Array]:
        def job(first: int, end: int, budget: Budget) -> list[Array]:
            scratch, room, found = new_scratch(self.store), np.empty((len(partners.members) + 4096, 2), np.int64), []
            while scratch.state[NEXT] < end - first:
                sieve(self.store, partners, self.reducers, self.box, leaders[first:end], scratch, room)
                found.append(room[: scratch.state[FOUND]].copy())
                budget.check(f"{self._status()}, {(first + scratch.state[NEXT]) / len(leaders):.0%} of a round")
            return found

        least = PAIRS_FOR_THREADS // len(partners.members) + 1
        return [pairs for part in in_parallel(job, len(leaders), least, self.budget) for pairs in part]

    def _irreducible(self, pairs: Array) -> Array:
        def job(first: int, end: int, budget: Budget) -> None:
            scratch = new_scratch(self.store)
            while scratch.state[NEXT] < end - first:
                recheck(self.store, self.reducers, pairs[first:end], scratch, kept[first:end])
                budget.check(self._status())

        kept = np.empty(len(pairs), bool)
        in_parallel(job, len(pairs), SEARCHES_FOR_THREADS, self.budget)
        return pairs[kept]

    def _admit(self, pairs: Array) -> None:
        for first in range(0, len(pairs), _PAIRS_AT_ONCE):
            leaders, partners = pairs[first : first + _PAIRS_AT_ONCE].T
            sums = self.store.entries[leaders] + self.store.entries[partners]
            if entry_type(largest_entry(sums), sums.shape[1]) is np.int64 and sums.dtype != np.int64:
                self.budget.reserve(4 * self.store.entries.nbytes)
                self.store, sums = (
                    self.store._replace(entries=self.store.entries.astype(np.int64)),
                    sums.astype(np.int64),
                )
            self.store = admitted(self.store, self.group, sums, partners.copy(), self.budget)
