"""The symmetric route: saturate by one variable of an orbit, and get the whole orbit for nothing.

Let J be an ideal of moves that the group leaves invariant. A Gröbner basis of J with x cheapest, in which no
binomial has a common factor, certifies J : x = J, and so J : y = J for each y in the orbit of x. If the moves of J
make every variable a unit once the certified ones are, J is saturated by all; and if it also holds a basis of the
lattice, it is the toric ideal. Whenever a run meets a move that J lacks, the move's whole orbit joins J.
"""

from dataclasses import dataclass, replace

import numpy as np

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Stopped
from toricperm_backends.jobs import jobs_within
from toricperm_backends.linalg.row_order import tidy
from toricperm_backends.linalg.unbounded import units_from
from toricperm_backends.native.buchberger.completion import Completion
from toricperm_backends.native.symmetry.orbits import move_orbits
from toricperm_backends.native.symmetry.search import Symmetries
from toricperm_backends.sparse_rows import SparseRows


@dataclass(frozen=True)
class Claim:
    """That `moves` generate the toric ideal of a matrix whose row space holds the all-ones vector.

    They generate an invariant ideal, which is right up to `known_degree`. `hints` are moves that it may lack,
    and `lattice` is a basis of the kernel.
    """

    moves: SparseRows
    known_degree: int
    hints: SparseRows
    lattice: SparseRows
    symmetries: Symmetries


def certify(claim: Claim, variable: int, budget: Budget) -> SparseRows:
    """Return the moves, in whole orbits, that the claim lacks to hold the lattice and be saturated by `variable`."""
    width = claim.moves.width
    columns = np.append(np.delete(np.arange(width), variable), variable)
    position = np.argsort(columns)
    generators = claim.symmetries.renumbered(position).generators
    completion = Completion(claim.moves.renumbered(position), np.ones(width), budget, trusted=0)
    completion.pause_for_new_moves(claim.known_degree)
    added = [SparseRows.empty(width)]
    try:
        for doubtful in claim.hints, claim.lattice:
            completion.add(doubtful.renumbered(position), doubtful=True)
            finished = False
            while not finished:
                examined = len(completion)
                finished = completion.run("certifying an orbit of variables")
                if len(missing := completion.new_moves(examined)):
                    added.append(move_orbits(missing, generators, budget))
                    completion.add(added[-1])
                    finished = False
    except (Stopped, KeyboardInterrupt) as stop:
        raise Stopped.after(stop, SparseRows.stack(added).renumbered(columns)) from None
    return SparseRows.stack(added).renumbered(columns)


def variables_to_certify(claim: Claim, certified: list[int]) -> list[int]:
    """Return a variable from each of a few orbits that, with the certified ones, make all variables units."""
    chosen: list[int] = []
    orbits = claim.symmetries.orbits()
    absent = np.bincount(claim.moves.columns, minlength=len(orbits)) == 0
    units = units_from(claim.moves, absent | np.isin(orbits, orbits[certified]))
    while not units.all() or not (certified or chosen):
        open_orbits = np.bincount(orbits[~units], minlength=len(orbits))
        # Late columns lie in the smallest faces of the flag, and gave the smallest Gröbner bases.
        chosen.append(int((open_orbits[orbits] == open_orbits.max()).nonzero()[0][-1]))
        units = units_from(claim.moves, units | (orbits == orbits[chosen[-1]]))
    return chosen


def saturate(claim: Claim, budget: Budget) -> tuple[SparseRows, int]:
    """Return generators of the toric ideal, and how many orbits certify them. A stop hands over the moves."""
    certified: list[int] = []
    try:
        while variables := variables_to_certify(claim, certified):
            if budget.executor is None:
                variables = variables[:1]
                lacking = [certify(claim, variables[0], budget)]
            else:
                with jobs_within(budget) as jobs:
                    futures = [jobs.submit(certify, claim, variable) for variable in variables]
                    lacking = [jobs.result(future, f"certifying {len(futures)} orbits") for future in futures]
            # A certificate is about one ideal: once a run adds moves, only its own can still count.
            adding = [variable for variable, moves in zip(variables, lacking, strict=True) if len(moves)]
            certified = certified + variables if not adding else adding if len(adding) == 1 else []
            moves = tidy(SparseRows.stack([claim.moves, *lacking])) if adding else claim.moves
            claim = replace(claim, moves=moves, hints=SparseRows.empty(moves.width))
    except (Stopped, KeyboardInterrupt) as stop:
        found = [stop.partial] if isinstance(stop, Stopped) and stop.partial is not None else []
        raise Stopped.after(stop, SparseRows.stack([claim.moves, claim.hints, *found])) from None
    return claim.moves, len(certified)
