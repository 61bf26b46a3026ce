"""The symmetric route: saturate by one variable of an orbit, and get the whole orbit for nothing.

Let J be an ideal of moves that the group leaves invariant. A Gröbner basis of J with x cheapest, in which no
binomial has a common factor, certifies J : x = J, and so J : y = J for each y in the orbit of x. If the moves of J
make every variable a unit once the certified ones are, J is saturated by all; and if it also holds a basis of the
lattice, it is the toric ideal. Whenever a run meets a move that J lacks, the move's whole orbit joins J.
"""

from dataclasses import dataclass, replace

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jobs import jobs_within
from toricperm_backends.linalg.flag import Flag
from toricperm_backends.linalg.lattice import echelon_kernel
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.linalg.unbounded import units_from
from toricperm_backends.native.buchberger.completion import Completion
from toricperm_backends.native.records import SaturationRecord
from toricperm_backends.native.symmetry.orbits import move_orbits
from toricperm_backends.native.symmetry.search import Symmetries
from toricperm_backends.sparse_rows import SparseRows


@dataclass(frozen=True)
class InvariantIdeal:
    """The ideal J of `moves`, for a matrix whose row space holds the all-ones vector.

    It is the toric ideal up to `known_degree`. `hints` are moves that it may lack, and `lattice` is a basis of the
    kernel.
    """

    moves: SparseRows
    known_degree: int
    hints: SparseRows
    lattice: SparseRows
    symmetries: Symmetries

    def variables_to_certify(self, certified: list[int]) -> list[int]:
        """Return a variable from each of a few orbits that, with the certified ones, make all variables units."""
        chosen: list[int] = []
        orbits = self.symmetries.orbits()
        absent = np.bincount(self.moves.columns, minlength=len(orbits)) == 0
        units = units_from(self.moves, absent | np.isin(orbits, orbits[certified]))
        while not units.all() or not (certified or chosen):
            open_orbits = np.bincount(orbits[~units], minlength=len(orbits))
            # Late columns lie in the smallest faces of the flag, and gave the smallest Gröbner bases.
            chosen.append(int((open_orbits[orbits] == open_orbits.max()).nonzero()[0][-1]))
            units = units_from(self.moves, units | (orbits == orbits[chosen[-1]]))
        return chosen


class Certificate:
    """The run that makes an ideal hold the lattice and be saturated by `variable`, by the orbits that it `added`."""

    def __init__(
        self, ideal: InvariantIdeal, variable: int, budget: Budget, earlier: SaturationRecord | None = None
    ) -> None:
        self._ideal, self.variable, self._budget = ideal, variable, budget
        width = ideal.moves.width
        self._columns = np.append(np.delete(np.arange(width), variable), variable)
        self._position = np.argsort(self._columns)
        self.added, self.examined = [SparseRows.empty(width)], 0
        if earlier and earlier.running:
            self.completion = Completion.resumed(earlier.running, budget, trusted=0)
            self.added, self.examined = [earlier.added], earlier.examined
        else:
            self.completion = Completion(ideal.moves.renumbered(self._position), np.ones(width), budget, trusted=0)
        self.completion.pause_for_new_moves(ideal.known_degree)

    def run(self) -> SparseRows:
        completion, generators = self.completion, self._ideal.symmetries.renumbered(self._position).generators
        for tested in self._ideal.hints, self._ideal.lattice:
            completion.add(tested.renumbered(self._position), tested=True)
            finished = False
            while not finished:
                finished = completion.run("certifying an orbit of variables")
                if len(missing := completion.new_moves(self.examined)):
                    completion.add(orbits := move_orbits(missing, generators, self._budget))
                    self.added.append(orbits.renumbered(self._columns))
                    finished = False
                self.examined = len(completion)
        return SparseRows.stack(self.added)


def certify(ideal: InvariantIdeal, variable: int, budget: Budget) -> SparseRows:
    """Run one certificate to its end, as a job for an executor."""
    return Certificate(ideal, variable, budget).run()


class Saturation:
    """Enlarges an invariant ideal until it is the toric ideal. Its columns are the positions of `flag`."""

    def __init__(self, flag: Flag, ideal: InvariantIdeal, budget: Budget) -> None:
        self.flag, self._budget = flag, budget
        # These change in one step, so that Ctrl-C cannot come between them.
        self._now: tuple[InvariantIdeal, list[int], Certificate | None] = ideal, [], None

    @classmethod
    def resumed(cls, record: SaturationRecord, hints: SparseRows, budget: Budget) -> "Saturation":
        lattice = SparseRows.from_dense(echelon_kernel(record.flag.rows, record.flag.basis))
        symmetries = Symmetries(record.symmetries, record.group_order)
        ideal = InvariantIdeal(record.moves, record.known_degree, hints, lattice, symmetries)
        running = Certificate(ideal, record.variable, budget, record) if record.running else None
        saturation = cls(record.flag, ideal, budget)
        saturation._now = ideal, list(record.certified), running
        return saturation

    def record(self) -> SaturationRecord:
        ideal, certified, running = self._now
        known = self.flag, ideal.symmetries.generators, ideal.symmetries.order, ideal.moves, ideal.known_degree
        if running is None:
            return SaturationRecord(*known, tuple(certified), SparseRows.empty(ideal.moves.width), 0, 0, None)
        added, record = SparseRows.stack(running.added), running.completion.record()
        return SaturationRecord(*known, tuple(certified), added, running.variable, running.examined, record)

    def found(self) -> SparseRows:
        """Return the moves met so far."""
        ideal, _, running = self._now
        return SparseRows.stack([ideal.moves, *(running.added if running else [])])

    def _missing_orbits(self, variables: list[int]) -> dict[int, SparseRows]:
        ideal, certified, running = self._now
        if running or self._budget.executor is None:
            running = running or Certificate(ideal, variables[0], self._budget)
            self._now = ideal, certified, running
            return {running.variable: running.run()}
        with jobs_within(self._budget) as jobs:
            futures = {variable: jobs.submit(certify, ideal, variable) for variable in variables}
            return {each: jobs.result(futures[each], f"certifying {len(futures)} orbits") for each in futures}

    def run(self) -> str:
        """Return the grounds on which the moves are then complete."""
        ideal, certified, _ = self._now
        while variables := ideal.variables_to_certify(certified):
            missing = self._missing_orbits(variables)
            adding = [variable for variable, orbits in missing.items() if len(orbits)]
            # A certificate is about one ideal: once a run adds moves, only its own can still count.
            certified = [*certified, *missing] if not adding else adding if len(adding) == 1 else []
            moves = tidy(SparseRows.stack([ideal.moves, *missing.values()]), self._budget) if adding else ideal.moves
            ideal = replace(ideal, moves=moves, hints=SparseRows.empty(moves.width))
            self._now = ideal, certified, None
            self._budget.checkpoints.offer()
        group = f"{ideal.symmetries.order:,} symmetries"
        return f"symmetric saturation: {len(certified)} of the orbits of variables under {group} certified"
