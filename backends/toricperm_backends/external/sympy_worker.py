"""What the sympy backend computes in its child process."""

from collections.abc import Callable
from fractions import Fraction
from operator import mul
from typing import Any

from sympy import QQ
from sympy.polys.groebnertools import groebner
from sympy.polys.orderings import grevlex
from sympy.polys.rings import PolyRing

Exponents = tuple[int, ...]
Move = list[int]


def _ring(variables: int, order: Callable[[Exponents], Any]) -> Any:
    return PolyRing([f"x{index}" for index in range(variables)], QQ, order)


def _basis(ring: Any, moves: list[Move]) -> list[Move]:
    """Return a Gröbner basis as moves, which cancels any factor that the two terms of a binomial share."""
    binomials = [ring({tuple(max(e, 0) for e in move): 1, tuple(max(-e, 0) for e in move): -1}) for move in moves]
    return [[a - b for a, b in zip(*f.monoms(), strict=True)] for f in groebner(binomials, ring)]


def _swapped(moves: list[Move], variable: int) -> list[Move]:
    for move in moves:
        move[variable], move[-1] = move[-1], move[variable]
    return moves


def markov(variables: int, steps: list[tuple[Move, list[int]]]) -> list[Move]:
    ring = _ring(variables, grevlex)
    moves: list[Move] = []
    for number, (move, saturations) in enumerate(steps, 1):
        moves.append(move)
        for variable in saturations:
            print(f"vector {number} of {len(steps)}, variable {variable + 1}", flush=True)
            moves = _swapped(_basis(ring, _swapped(moves, variable)), variable)
    return moves


def reduced_basis(variables: int, moves: list[Move], weights: list[list[int]]) -> list[Move]:
    def order(exponents: Exponents) -> Any:
        return [sum(map(mul, row, exponents)) for row in weights], [-e for e in reversed(exponents)]

    return _basis(_ring(variables, order), moves)


def elimination(
    variables: int, eliminated: int, polynomials: list[dict[Exponents, Fraction]]
) -> list[dict[Exponents, Fraction]]:
    ring = _ring(variables, lambda exponents: (grevlex(exponents[:eliminated]), grevlex(exponents[eliminated:])))
    given = [ring({e: QQ(c.numerator, c.denominator) for e, c in f.items()}) for f in polynomials]
    return [
        {e[eliminated:]: Fraction(int(c.numerator), int(c.denominator)) for e, c in f.terms()}
        for f in reversed(groebner([f for f in given if f], ring))
        if not any(f.LM[:eliminated])
    ]
