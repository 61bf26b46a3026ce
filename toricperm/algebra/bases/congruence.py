"""Whether given moves join two vectors of counts, even where fibres are infinite.

They do exactly if the difference of the two monomials is in the ideal of the moves' binomials, which need not
be saturated. So this is Buchberger's algorithm, on rules that rewrite a monomial to a smaller one.
"""

import heapq

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array, largest_entry

# The product of two exponents up to this fits in 64 bits. Larger ones become Python integers.
_SMALL = 2**28


class _Rules:
    """Rule r rewrites `leads[r]` to `tails[r]`, which is smaller in graded reverse lexicographic order."""

    def __init__(self, width: int, budget: Budget) -> None:
        self.count, self._budget = 0, budget
        self.leads: Array = np.zeros((16, width), np.int64)
        self.tails: Array = np.zeros((16, width), np.int64)
        self._supports: Array = np.zeros((16, -(-width // 64)), np.uint64)

    def _support(self, monomial: Array) -> Array:
        bits = np.zeros(64 * self._supports.shape[1], bool)
        bits[: len(monomial)] = monomial > 0
        return np.packbits(bits).view(np.uint64)

    def reduced(self, monomial: Array) -> Array:
        while True:
            self._budget.check()
            inside = np.flatnonzero(~(self._supports[: self.count] & ~self._support(monomial)).any(axis=1))
            if not len(usable := inside[(self.leads[inside] <= monomial).all(axis=1)]):
                return monomial
            lead = self.leads[usable[-1]]
            drop = lead - self.tails[usable[-1]]
            if largest_entry(monomial) > _SMALL:
                monomial = monomial.astype(object)
            times = 1 + ((monomial - lead)[drop > 0] // drop[drop > 0]).min()
            monomial = monomial - drop.astype(np.result_type(drop, monomial)) * times

    def add(self, first: Array, second: Array) -> bool:
        """Make the two monomials meet, and say whether that took a new rule."""
        first, second = self.reduced(first), self.reduced(second)
        if not len(differences := (first - second)[first != second]):
            return False
        if (sum(differences.tolist()), -differences[-1]) < (0, 0):
            first, second = second, first
        if max(largest_entry(first), largest_entry(second)) > _SMALL:
            self.leads, self.tails = (self.leads.astype(object, copy=False), self.tails.astype(object, copy=False))
        if self.count == len(self.leads):
            self._budget.reserve(4 * self.leads.nbytes)
            self.leads, self.tails, self._supports = (
                np.vstack([rows, rows]) for rows in (self.leads, self.tails, self._supports)
            )
        self.leads[self.count], self.tails[self.count] = first, second
        self._supports[self.count] = self._support(first)
        self.count += 1
        return True

    def overlaps(self, rule: int, grading: Array) -> list[tuple[int, int, int]]:
        """Return (degree, earlier rule, rule) for the minimal multiples of this lead and an earlier one."""
        lead, found = self.leads[rule], []
        earlier = np.flatnonzero((self._supports[:rule] & self._supports[rule]).any(axis=1))
        multiples = np.maximum(self.leads[earlier], lead)
        while len(earlier):
            degrees = multiples @ grading
            least = degrees.argmin()
            found.append((int(degrees[least]), int(earlier[least]), rule))
            kept = (multiples < multiples[least]).any(axis=1)
            earlier, multiples = earlier[kept], multiples[kept]
        return found


def _dense(rows: SparseRows, row: int) -> Array:
    return exact_array(rows.take(np.array([row])).to_dense()[0])


def first_unjoined(
    moves: SparseRows, starts: SparseRows, ends: SparseRows, budget: Budget, grading: Array | None = None
) -> int | None:
    """Return the first position at which the moves do not lead from the start to the end, or None.

    If the moves keep a positive `grading`, no pair above the degree of a start can help to join it to its end.
    """
    weights = np.ones(moves.width, np.int64) if grading is None else grading.astype(object)
    ceilings = np.full(len(starts), np.inf) if grading is None else starts.dot(grading)
    rules, waiting = _Rules(moves.width, budget), list(range(len(starts)))[::-1]
    for row in range(len(moves)):
        move = _dense(moves, row)
        rules.add(np.maximum(move, 0), np.maximum(-move, 0))

    def joined(row: int) -> bool:
        return np.array_equal(rules.reduced(_dense(starts, row)), rules.reduced(_dense(ends, row)))

    pairs: list[tuple[int, int, int]] = []
    paired, changed = 0, True
    while True:
        while changed and waiting and joined(waiting[-1]):
            waiting.pop()
        if not waiting:
            return None
        for rule in range(paired, paired := rules.count):
            budget.check(f"{rules.count:,} rules, {len(pairs):,} pairs")
            for pair in rules.overlaps(rule, weights):
                heapq.heappush(pairs, pair)
        if not pairs or pairs[0][0] > ceilings[waiting[-1]]:
            return waiting[-1]
        both = list(heapq.heappop(pairs)[1:])
        changed = rules.add(*(rules.leads[both].max(axis=0) - rules.leads[both] + rules.tails[both]))
