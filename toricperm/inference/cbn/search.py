"""The search for the poset with the best penalised likelihood: iterated local search from several starts."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from toricperm.data.genotypes import Genotypes
from toricperm.inference.cbn.em import matching_point, maximise, occurrence_chances, starting_chances
from toricperm.inference.cbn.likelihood import Blocks, ideal_diagram, in_blocks
from toricperm.inference.cbn.neighbours import close, count_covers, neighbours
from toricperm_backends.budget import Budget
from toricperm_backends.jit import kernel
from toricperm_backends.sparse_rows import Array

# A start relates two events if the later is seen without the earlier in less than this share of its cases. The error
# rate is not known yet, so the shares run from none, which gives the empty poset, to half.
_EXCEPTION_SHARES = (0.0, 0.02, 0.08, 0.2, 0.35, 0.5)
# Errors in either event make exceptions, so EM starts at a fraction of that share, and never close to 0.
_EXCEPTIONS_AN_ERROR = 3
_LEAST_FIRST_RATE = 0.02
# EM cannot leave an error rate of 0, which the next poset may not share. So a neighbour starts at this rate at least.
_LEAST_RATE = 0.005
# A candidate is fitted only roughly, as the winner is fitted again. A gain must be well above that roughness to count.
_TOLERANCE = 2e-5
_CYCLES = 60
_IMPROVEMENT = 1e-3
# Fitting every neighbour at each step would be slow, so the climb moves on once a batch of this many has a gain.
_BATCH = 8
# Rounding can make the probability of a cell 0 or negative.
_LEAST_CELL = 1e-12


class Candidate(NamedTuple):
    score: float
    below: Array
    point: Array


@kernel
def _best_of(
    posets: Array, blocks: Blocks, chances: Array, free: int, penalty: float, target: float, best: Array
) -> tuple[int, float]:
    """Return the index, or -1, and score of the best poset that beats `target`. `best` gets its point."""
    winner = -1
    for index in range(len(posets)):
        nodes = ideal_diagram(posets[index])
        cost = penalty * count_covers(posets[index])
        point = matching_point(posets[index], chances)
        score = maximise(nodes, blocks, point, free, target + cost, _TOLERANCE, _CYCLES)[0] - cost
        if score > target:
            winner, target = index, score
            for i in range(len(point)):
                best[i] = point[i]
    return winner, target


@kernel
def _pairwise_scores(posets: Array, tables: Array, chances: Array, penalty: float) -> Array:
    """Guess how well each poset fits, by the penalised composite likelihood of the 2 x 2 tables of all pairs of events.

    The guess only decides which posets are tried first.
    """
    scores = np.empty(len(posets))
    n = len(chances) - 1
    error, signal = chances[n], 1 - 2 * chances[n]
    for index in range(len(posets)):
        below = posets[index]
        point = matching_point(below, chances)
        single = occurrence_chances(below, point)
        score = -penalty * count_covers(below)
        for a in range(n):
            for b in range(a):
                both, further = single[a], (below[b] | 1 << b) & ~(below[a] | 1 << a)
                for event in range(n):
                    both *= point[event] if further >> event & 1 else 1.0
                read_a, read_b = error + signal * single[a], error + signal * single[b]
                read_both = read_a * read_b + signal**2 * (both - single[a] * single[b])
                score += tables[1, 1, a, b] * math.log(max(read_both, _LEAST_CELL))
                score += tables[1, 0, a, b] * math.log(max(read_a - read_both, _LEAST_CELL))
                score += tables[0, 1, a, b] * math.log(max(read_b - read_both, _LEAST_CELL))
                score += tables[0, 0, a, b] * math.log(max(1 - read_a - read_b + read_both, _LEAST_CELL))
        scores[index] = score
    return scores


class Search:
    """One search. `error_rate` is None if it is to be estimated."""

    def __init__(
        self, genotypes: Genotypes, error_rate: float | None, penalty: float, rng: np.random.Generator, budget: Budget
    ) -> None:
        self.genotypes, self.error_rate, self.penalty = genotypes, error_rate, penalty
        self.rng, self.budget = rng, budget
        self.blocks = in_blocks(genotypes)
        # Indexed by the values of two events, and then by the two events.
        self.tables = np.array([[genotypes.joint_counts(first, second) for second in (0, 1)] for first in (0, 1)])
        self.size = len(genotypes.events)
        self.local_maxima: set[bytes] = set()
        self.status = "searching for the poset"

    def run(self, patience: int) -> Candidate:
        """Climb from each start, then from perturbations of the best poset until `patience` in a row gain nothing."""
        best = max((self._climb(start) for start in self._starts()), key=lambda found: found.score)
        if patience:
            best = max(best, self._climb_by_half_penalty(best), key=lambda found: found.score)
        failures = 0
        while failures < patience:
            self.status = f"searching: best score {best.score:,.1f}, unbeaten in {failures} of {patience} tries"
            found = self._climb(self._perturbed(best))
            failures = 0 if found.score > best.score + _IMPROVEMENT else failures + 1
            best = best if failures else found
        return best

    def _best(self, posets: Array, chances: Array, target: float) -> Candidate | None:
        self.budget.check(self.status)
        point = np.empty(self.size + 1)
        free = self.size + (self.error_rate is None)
        index, score = _best_of(posets, self.blocks, chances, free, self.penalty, target, point)
        return None if index < 0 else Candidate(score, posets[index].copy(), point)

    def _starts(self) -> Iterator[Candidate]:
        """Yield the empty poset, and then the relations that hold with ever more exceptions."""
        exceptions, cases = self.tables[0, 1], self.tables[0, 1] + self.tables[1, 1]
        share, frequency = exceptions / np.maximum(cases, 1), self.genotypes.frequencies
        tried = set()
        for level in _EXCEPTION_SHARES:
            related = (share < level) & (frequency[:, None] > frequency) & (cases > 0)
            below = (1 << np.arange(self.size)) @ related
            close(below)
            rate = max(level / _EXCEPTIONS_AN_ERROR, _LEAST_FIRST_RATE) if self.error_rate is None else self.error_rate
            if below.tobytes() not in tried:
                tried.add(below.tobytes())
                if start := self._best(below[None], starting_chances(self.genotypes, rate), -math.inf):
                    yield start

    def _chances(self, current: Candidate) -> Array:
        if self.error_rate is None and current.point[-1] < _LEAST_RATE:
            return starting_chances(self.genotypes, _LEAST_RATE)
        return occurrence_chances(current.below, current.point)

    def _climb(self, current: Candidate) -> Candidate:
        """Try the neighbours in batches, the most promising first, and move on as soon as a batch gains."""
        rejected = {current.below.tobytes()}
        while current.below.tobytes() not in self.local_maxima:
            around, chances = neighbours(current.below), self._chances(current)
            keys = around.view(np.dtype((np.void, 8 * self.size))).ravel().tolist()
            fresh = list({key: index for index, key in enumerate(keys) if key not in rejected}.items())
            guesses = _pairwise_scores(around[[index for _, index in fresh]], self.tables, chances, self.penalty)
            order = np.argsort(-guesses, kind="stable")
            for first in range(0, len(fresh), _BATCH):
                batch = dict(fresh[i] for i in order[first : first + _BATCH])
                rejected.update(batch)
                if better := self._best(around[list(batch.values())], chances, current.score + _IMPROVEMENT):
                    current = better
                    break
            else:
                self.local_maxima.add(current.below.tobytes())
        return current

    def _climb_by_half_penalty(self, current: Candidate) -> Candidate:
        """Climb at half the penalty, then at the full one: some relations only pay when added together."""
        lenient = Search(self.genotypes, self.error_rate, self.penalty / 2, self.rng, self.budget)
        for search in lenient, self:
            start = search._best(current.below[None], self._chances(current), -math.inf)
            current = search._climb(start) if start else current
        return current

    def _perturbed(self, current: Candidate) -> Candidate:
        """Take random steps: at least two, as a climb would undo one, and more with more events."""
        below = current.below
        for _ in range(self.rng.integers(2, 3 + self.size // 2)):
            around = neighbours(below)
            below = around[self.rng.integers(len(around))]
        return self._best(below[None].copy(), self._chances(current), -math.inf) or current
