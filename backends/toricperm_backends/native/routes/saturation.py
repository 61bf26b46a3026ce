"""The symmetric route: saturate by one variable of an orbit, and get the whole orbit for nothing.

Let J be an ideal of moves that the group leaves invariant. A Gröbner basis of J with x cheapest, in which no
binomial has a common factor, certifies J : x = J, and so J : y = J for each y in the orbit of x. If the moves of J
make every variable a unit once the certified ones are, J is saturated by all; and if it also holds a basis of the
lattice, it is the toric ideal. Whenever a run meets a move that J lacks, the move's whole orbit joins J.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.jobs import jobs_within
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.linalg.unbounded import units_from
from toricperm_backends.native.buchberger.completion import Completion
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

    def missing_orbits(self, variable: int, budget: Budget) -> Iterator[SparseRows]:
        """Yield the orbits of moves that the ideal lacks to hold the lattice and be saturated by `variable`."""
        width = self.moves.width
        columns = np.append(np.delete(np.arange(width), variable), variable)
        position = np.argsort(columns)
        generators = self.symmetries.renumbered(position).generators
        completion = Completion(self.moves.renumbered(position), np.ones(width), budget, trusted=0)
        completion.pause_for_new_moves(self.known_degree)
        for tested in self.hints, self.lattice:
            completion.add(tested.renumbered(position), tested=True)
            finished = False
            while not finished:
                examined = len(completion)
                finished = completion.run("certifying an orbit of variables")
                if len(missing := completion.new_moves(examined)):
                    completion.add(orbits := move_orbits(missing, generators, budget))
                    yield orbits.renumbered(columns)
                    finished = False


def certify(ideal: InvariantIdeal, variable: int, budget: Budget) -> list[SparseRows]:
    """Run one certificate to its end, as a job for an executor."""
    return list(ideal.missing_orbits(variable, budget))


class Saturation:
    """Enlarges an invariant ideal until it is the toric ideal."""

    def __init__(self, ideal: InvariantIdeal) -> None:
        self.ideal = ideal
        self._added: list[SparseRows] = []

    def found(self) -> SparseRows:
        """Return the moves met so far."""
        return SparseRows.stack([self.ideal.moves, *self._added])

    def _variables_that_add_moves(self, variables: list[int], budget: Budget) -> list[int]:
        if budget.executor is None:
            for orbits in self.ideal.missing_orbits(variables[0], budget):
                self._added.append(orbits)
            return variables if self._added else []
        adding = []
        with jobs_within(budget) as jobs:
            for variable, future in [(variable, jobs.submit(certify, self.ideal, variable)) for variable in variables]:
                if missing := jobs.result(future, f"certifying {len(variables)} orbits"):
                    self._added += missing
                    adding.append(variable)
        return adding

    def run(self, budget: Budget) -> int:
        """Return how many orbits of variables certify the result."""
        certified: list[int] = []
        while variables := self.ideal.variables_to_certify(certified)[: None if budget.executor else 1]:
            adding = self._variables_that_add_moves(variables, budget)
            # A certificate is about one ideal: once a run adds moves, only its own can still count.
            certified = certified + variables if not adding else adding if len(adding) == 1 else []
            moves = tidy(self.found(), budget) if adding else self.ideal.moves
            self.ideal, self._added = replace(self.ideal, moves=moves, hints=SparseRows.empty(moves.width)), []
        return len(certified)
