"""The search for the poset and the error model with the best penalised likelihood: iterated local search."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from toricperm.data.genotypes import Genotypes
from toricperm.inference.cbn.em import matching_point, maximise, starting_chances
from toricperm.inference.cbn.error_model import FIXED, ErrorModel
from toricperm.inference.cbn.likelihood import component_sums, readings_of
from toricperm.inference.cbn.neighbours import KINDS_OF_MOVE, fingerprint, lower_covers, moved
from toricperm.inference.cbn.screening import associations, guessed_gains, lenient_poset, plausible_poset
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

MOST_EVENTS_SEARCHED = 200
# With more events than this, the search is local: an event is moved only with the events that go with it most, and a
# move is scored on its own components at fixed error rates.
MOST_EVENTS_IN_FULL = 24
PARTNERS = 16
# A poset whose diagram has more nodes would slow the search down too much.
MOST_NODES_SEARCHED = 1 << 13
# The error rates are not known yet, so the starts assume each of these in turn.
_COMMON_RATES = (0.02, 0.005, 0.05, 0.1, 0.2)
_UNEQUAL_RATES = ((0.005, 0.1), (0.01, 0.35), (0.05, 0.25), (0.15, 0.02))
# Weak relations show only together. So on few events, further starts allow these shares of exceptions, at an error rate
# of a third of that.
_EXCEPTION_SHARES = (0.2, 0.35, 0.5)
# A start that trails the best one by more than the cost of this many relations is not climbed from.
_HOPELESS_START = 10
# EM cannot leave an error rate of 0, which the next poset may not share. So a neighbour starts at this rate at least.
_LEAST_RATE = 0.002
_NEAR_A_BOUND = 0.002
# A candidate is fitted only roughly, as the winner is fitted again. A gain must be well above that roughness to count.
_TOLERANCE = 1e-4
_CYCLES = 40
# One that is far behind the best so far is only a step on the way, and this share of its lag is close enough.
_SHARE_OF_LAG = 0.002
_IMPROVEMENT = 0.01
# So many moves are guessed at between two looks at the limits.
_MOVES_AT_ONCE = 2000


class _Effort(NamedTuple):
    starts: int  # how many are climbed from
    random_steps: int  # the most in a perturbation
    hopeless_loss: float  # A move that loses this much, by the guess from the pairs of events, is not fitted.
    failures: int  # So many moves that fail in a row end a sweep through all of them ...
    failures_nearby: int  # ... or through those near a change. 0 makes every sweep one through all.


# Few distinct cells are quick to fit, and their pairs are a poor guide.
_FEW_CELLS = 10_000
_ON_FEW_CELLS, _ON_MANY_CELLS = _Effort(20, 8, 100.0, 200, 0), _Effort(2, 5, 25.0, 100, 15)


class Candidate(NamedTuple):
    """`parts` has the log-likelihood of each component, at one of its events."""

    score: float
    below: Array
    point: Array
    parts: Array


class Found(NamedTuple):
    below: Array
    point: Array
    errors: ErrorModel
    approximations: tuple[str, ...]


def search(
    genotypes: Genotypes,
    models: Sequence[ErrorModel],
    penalty: float,
    patience: int,
    rng: np.random.Generator,
    budget: Budget,
) -> Found:
    """Climb under each error model. Improve the leader's poset, and hand it to the others, until the lead is kept."""
    data = _Data(genotypes)
    searches = [_Search(data, errors, penalty, rng, budget) for errors in models]
    best: list[Candidate] = []
    for each in searches:
        best.append(each.from_starts(best))
    improved: set[int] = set()
    while True:
        scores = [found.score - errors.cost(len(genotypes)) for found, errors in zip(best, models, strict=True)]
        leader = int(np.argmax(scores))
        if leader in improved:
            return Found(best[leader].below, best[leader].point, models[leader], data.approximations())
        improved.add(leader)
        best[leader] = searches[leader].improved(best[leader], patience)
        for other in set(range(len(models))) - {leader}:
            best[other] = _better(best[other], searches[other].from_poset_of(best[leader], _HOPELESS_START * penalty))


def _better(first: Candidate, second: Candidate | None) -> Candidate:
    return second if second and second.score > first.score + _IMPROVEMENT else first


class _Data:
    """What the searches on one set of genotypes share."""

    def __init__(self, genotypes: Genotypes) -> None:
        self.size, self.frequencies = len(genotypes.events), genotypes.frequencies
        self.readings, self.tables = readings_of(genotypes), genotypes.pair_tables()
        self.effort = _ON_FEW_CELLS if genotypes.patterns.size < _FEW_CELLS else _ON_MANY_CELLS
        self.is_local = self.size > MOST_EVENTS_IN_FULL
        self.partners = np.ones((self.size, self.size), bool)
        if self.is_local:
            ranks = np.argsort(np.argsort(-associations(self.tables), kind="stable"), kind="stable")
            self.partners = np.minimum(ranks, ranks.T) < PARTNERS
        self.passed_over = False

    def approximations(self) -> tuple[str, ...]:
        local = (
            f"The search was local: each event was tried with the {PARTNERS} that go with it most, "
            "and moves were scored at fixed error rates."
        )
        dense = f"The search passed over some dense posets, whose diagrams had more than {MOST_NODES_SEARCHED:,} nodes."
        brief = "The search climbed from its two best starts only, and after random changes it tried only nearby moves."
        return (brief,) * (self.effort == _ON_MANY_CELLS) + (local,) * self.is_local + (dense,) * self.passed_over


class _Search:
    """The search under one error model and one penalty."""

    def __init__(
        self, data: _Data, errors: ErrorModel, penalty: float, rng: np.random.Generator, budget: Budget
    ) -> None:
        self.data, self.errors, self.penalty, self.rng, self.budget = data, errors, penalty, rng, budget
        self.links, self.events = errors.links, np.arange(data.size)
        # By fingerprint, a score that each poset that was fitted does not beat.
        self.ceilings: dict[int, float] = {}
        self.local_maxima: set[int] = set()
        self.record = -math.inf
        self.status = "searching for the poset"

    def from_starts(self, others: Sequence[Candidate]) -> Candidate:
        """Climb from the empty poset, from those that the pairs of events suggest, and from the best of `others`."""
        data, every_rates = self.data, self.errors.starts(_COMMON_RATES, _UNEQUAL_RATES)
        posets = [(np.zeros((data.size, data.size), bool), every_rates[0])]
        posets += [(plausible_poset(data.tables, data.frequencies, rates), rates) for rates in every_rates]
        if not data.is_local:
            for share in _EXCEPTION_SHARES:
                posets.append(
                    (lenient_poset(data.tables, data.frequencies, share), self.errors.nearest((share / 3,) * 2))
                )
        posets += [(other.below, self._rates(other)) for other in others]
        fitted = [self._fitted(below, starting_chances(data.frequencies, rates)) for below, rates in posets]
        starts = sorted(filter(None, fitted), key=lambda start: -start.score)
        best, floor = self._climb(starts[0]), starts[0].score - _HOPELESS_START * self.penalty
        for before, start in pairwise(starts[: data.effort.starts]):
            if start.score > floor and not np.array_equal(start.below, before.below):
                best = _better(best, self._climb(start))
        return best

    def from_poset_of(self, other: Candidate, lag: float = math.inf) -> Candidate | None:
        """Climb from the poset of another search, unless it scores here more than `lag` below its score there."""
        start = self._fitted(other.below, self._chances(other), other.score - lag)
        return start and self._climb(start)

    def improved(self, best: Candidate, patience: int) -> Candidate:
        """Climb from perturbations of the best poset, until `patience` of them in a row gain nothing."""
        if patience:
            # Some relations only pay when they are added together.
            lenient = _Search(self.data, self.errors, self.penalty / 2, self.rng, self.budget).from_poset_of(best)
            best = _better(best, lenient and self.from_poset_of(lenient))
        failures = 0
        while failures < patience:
            self.status = f"searching: best score {best.score:,.1f}, unbeaten in {failures} of {patience} tries"
            start = self._fitted(self._perturbed(best.below), self._chances(best))
            found = _better(best, start and self._climb(start, best.below))
            failures, best = failures + 1 if found is best else 0, found
        return self._climb(best)

    def _rates(self, current: Candidate) -> tuple[float, float]:
        first, second = current.point[-2:].clip(_LEAST_RATE, 0.48)
        return self.errors.nearest((first, second))

    def _chances(self, current: Candidate) -> Array:
        """Return the chance that each event truly occurs, and the error rates, as a start for the neighbours."""
        theta = current.point[:-2]
        return np.append(theta * np.exp(current.below @ np.log(theta)), self._rates(current))

    def _fitted(self, below: Array, chances: Array, target: float = -math.inf) -> Candidate | None:
        """Fit a poset, roughly. Return None if it does not beat the score `target`."""
        return self._rescored(below, matching_point(below, chances), self.events, self.links, None, target)

    def _rescored(
        self, below: Array, point: Array, events: Array, links: Array, parts: Array | None, target: float
    ) -> Candidate | None:
        """Fit the components of some events. The others keep their `parts` of the log-likelihood."""
        self.budget.check(self.status)
        sums = component_sums(below, events, self.data.readings, MOST_NODES_SEARCHED)
        if not len(sums.starts):
            self.data.passed_over = True
            return None
        kept, own = np.zeros(len(point)) if parts is None else parts.copy(), np.empty(len(point))
        kept[sums.events] = 0
        rest = kept.sum() - self.penalty * lower_covers(below)[1]
        score = target
        if target == -math.inf:
            score = rest + maximise(sums, point, links, -math.inf, _TOLERANCE, 1, own)[0]
        tolerance = max(_TOLERANCE, _SHARE_OF_LAG * (self.record - score)) if score > -math.inf else _TOLERANCE
        score = rest + maximise(sums, point, links, target - rest, tolerance, _CYCLES, own)[0]
        self.record = max(self.record, score)
        return Candidate(score, below, point, kept + own) if score > target else None

    def _tried(self, below: Array, current: Candidate, chances: Array) -> Candidate | None:
        """Return the fit of a neighbour, if it is better."""
        target, differences = current.score + _IMPROVEMENT, below != current.below
        point, shifted = matching_point(below, chances), differences.any(axis=1)
        # An event that has the same events below it starts where it was, though not so near 0 or 1 that EM is stuck.
        point[:-2] = np.where(shifted, point[:-2], current.point[:-2].clip(_NEAR_A_BOUND, 1 - _NEAR_A_BOUND))
        if not self.data.is_local:
            return self._rescored(below, point, self.events, self.links, None, target)
        point[-2:], changed = current.point[-2:], np.flatnonzero(shifted | differences.any(axis=0))
        return self._rescored(below, point, changed, np.full(2, FIXED), current.parts, target)

    def _guesses(self, below: Array, moves: Array, chances: Array) -> tuple[Array, Array]:
        pieces = []
        for first in range(0, max(len(moves), 1), _MOVES_AT_ONCE):
            self.budget.check(self.status)
            piece = moves[first : first + _MOVES_AT_ONCE]
            pieces.append(guessed_gains(below, piece, chances, self.data.tables, self.penalty))
        guesses, fingerprints = map(np.concatenate, zip(*pieces, strict=True))
        return guesses, fingerprints

    def _climb(self, current: Candidate, origin: Array | None = None) -> Candidate:
        """Sweep through the moves until none gains. From a perturbed `origin`, only those near a change may be tried.

        `waiting[a, b, kind]` marks the moves that a change to a or b has reopened, and those still untried that promise
        a gain.
        """
        effort, waiting = self.data.effort, np.zeros((self.data.size, self.data.size, KINDS_OF_MOVE), bool)
        is_thorough = origin is None or not effort.failures_nearby
        while (key := fingerprint(current.below)) not in self.local_maxima:
            if through_all := origin is None or not effort.failures_nearby:
                waiting[:] = True
            else:
                shifted = (lower_covers(current.below)[0] != lower_covers(origin)[0]).any(axis=1)
                waiting[shifted] = waiting[:, shifted] = True
            found = self._sweep(current, waiting, effort.failures if through_all else effort.failures_nearby)
            if found is not current:
                origin, current = current.below, found
                if self.data.is_local:
                    current = (
                        self._rescored(found.below, found.point, self.events, self.links, None, -math.inf) or found
                    )
            elif through_all:
                self.local_maxima.add(key)
            elif is_thorough:
                origin = None
            else:
                break
        return current

    def _sweep(self, current: Candidate, waiting: Array, most_failures: int) -> Candidate:
        """Try the `waiting` moves, the most promising first, and take each that gains."""
        start, chances, covers = current, self._chances(current), lower_covers(current.below)[0]
        pairs = (self.data.partners | current.below | current.below.T) & (self.events != self.events[:, None])
        moves = np.argwhere(waiting & pairs[..., None]).copy()
        guesses, fingerprints = self._guesses(current.below, moves, chances)
        is_hopeful = guesses > -self.data.effort.hopeless_loss
        hopeful = np.flatnonzero(is_hopeful)[np.unique(fingerprints[is_hopeful], return_index=True)[1]]
        waiting[:] = False
        waiting[tuple(moves[hopeful[guesses[hopeful] > 0]].T)] = True
        self.ceilings[fingerprint(current.below)] = current.score
        failures = 0
        for index in hopeful[np.argsort(-guesses[hopeful], kind="stable")].tolist():
            guess, key, move = guesses[index], int(fingerprints[index]), tuple(moves[index].tolist())
            if current is not start:
                # The guesses are out of date. Once they stop promising gains, it is time for new ones.
                if guess <= 0:
                    break
                (fresh,), (key,) = self._guesses(current.below, moves[index : index + 1], chances)
                if fresh < guess / 2:
                    continue
            waiting[move] = False
            if self.ceilings.get(key, math.inf) <= current.score + _IMPROVEMENT:
                continue
            moved(current.below, covers, move[0], move[1], move[2], below := np.empty_like(covers))
            found = self._tried(below, current, chances)
            self.ceilings[key] = (found or current).score
            if found:
                current, chances, covers, failures = found, self._chances(found), lower_covers(below)[0], 0
            elif (failures := failures + 1) >= most_failures:
                break
        return current

    def _perturbed(self, below: Array) -> Array:
        """Take random steps among the partners of an event: at least two, as a climb would undo one."""
        centre = self.rng.integers(self.data.size)
        events = np.flatnonzero(self.data.partners[centre] | (self.events == centre))
        steps = self.rng.integers(2, 1 + min(2 + len(events) // 2, self.data.effort.random_steps))
        while steps:
            a, b = self.rng.choice(events, 2, replace=False).tolist()
            kind, new = int(self.rng.integers(KINDS_OF_MOVE)), np.empty_like(below)
            if moved(below, lower_covers(below)[0], a, b, kind, new):
                below, steps = new, steps - 1
        return below
