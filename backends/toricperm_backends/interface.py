"""What every backend offers, and what it returns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from toricperm_backends.box import Box
from toricperm_backends.budget import Budget
from toricperm_backends.errors import Stopped, Unsupported
from toricperm_backends.sparse_rows import Array, SparseRows

Polynomial = dict[tuple[int, ...], Fraction]
"""The coefficient of each exponent vector."""
Ceiling = tuple[Array, float]
"""Positive real weights that are constant on each fibre, and a degree in them."""


@dataclass(frozen=True)
class Generators:
    """Moves of a toric ideal, one a row, and what is known about them.

    `grounds` says why they are complete, or how far they go. With `max_degree`, they are all the minimal
    generators up to that degree in `grading`, a positive vector of the row space. `canonical` moves are already
    those that `canonical_basis` would choose. `resumed` says that the moves of an earlier run went into them.
    """

    moves: SparseRows
    complete: bool
    minimal: bool
    grounds: str
    max_degree: int | None = None
    grading: tuple[int, ...] | None = None
    canonical: bool = False
    resumed: bool = False


class StoppedRun(Stopped):
    """A search for a Markov basis that stopped, with the `moves` that `backend` had met. They are not yet checked."""

    def __init__(self, reason: str, moves: SparseRows, backend: str) -> None:
        super().__init__(reason)
        self.moves, self.backend = moves, backend

    def __reduce__(self) -> tuple[type, tuple[str, SparseRows, str]]:
        return StoppedRun, (str(self), self.moves, self.backend)


class Backend(ABC):
    """An engine for toric ideals. Methods raise `Unsupported` for what it cannot do, and `Stopped` at a limit."""

    name: str
    install_hint: str

    @abstractmethod
    def version(self) -> str | None:
        """Return the version, or None if the backend is not installed."""

    @abstractmethod
    def markov(self, matrix: SparseRows, budget: Budget) -> Generators:
        """Return generators of the toric ideal."""

    def resume(self, matrix: SparseRows, start: SparseRows, budget: Budget) -> Generators:
        """Return generators of the toric ideal, making use of the moves `start` of an earlier run."""
        raise Unsupported(f"{self.name} cannot start from earlier moves; the native backend can")

    def markov_up_to(self, matrix: SparseRows, max_degree: int, budget: Budget) -> Generators:
        """Return all minimal generators up to a degree."""
        raise Unsupported(f"{self.name} cannot stop at a degree; the native backend can")

    def groebner(self, matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget) -> SparseRows:
        """Return the reduced Gröbner basis, each move with either sign, of the ideal with these generators.

        They are a Markov basis of the kernel, or of a lattice of finite index in it.

        Monomials are compared by their product with each row of `order` in turn, and then reverse
        lexicographically: the one with less of the last variable in which they differ is larger. The rows are
        non-negative, and no column of `order` is zero.
        """
        raise Unsupported(f"{self.name} computes no Gröbner bases")

    def groebner_up_to(
        self, matrix: SparseRows, generators: SparseRows, order: SparseRows, ceiling: Ceiling, budget: Budget
    ) -> SparseRows:
        """Return moves that agree with those of `groebner` in some of the fibres below the ceiling.

        These are the fibres that the generators connect, if they also connect those of all their points' divisors.
        """
        raise Unsupported(f"{self.name} cannot stop at a degree; the native backend can")

    def minimal_vectors(self, basis: SparseRows, box: Box, budget: Budget) -> SparseRows:
        """Return the minimal vectors, as `Box` orders them, of those in the box that the rows of `basis` generate.

        Vectors that are 0 outside the free columns do not count, and two that differ by one count as the same. If
        the box is symmetric, only one of each opposite pair is returned.
        """
        raise Unsupported(f"{self.name} computes no Graver or Hilbert bases")

    def betti(self, generators: SparseRows, grading: Sequence[int], budget: Budget) -> dict[tuple[int, int], int]:
        """Return the Betti numbers of the quotient ring over the rationals, by step and degree."""
        raise Unsupported(f"{self.name} computes no Betti numbers")

    def count_solutions(self, generators: SparseRows, equations: Array, prime: int, budget: Budget) -> int:
        """Count the zeros of the binomials, over the closure of a prime field, that solve some linear equations.

        Each equation is a row of coefficients followed by its right-hand side. Return -1 for infinitely many.
        """
        raise Unsupported(f"{self.name} counts no solutions; macaulay2 does")

    def eliminate(
        self, polynomials: Sequence[Polynomial], variables: int, eliminated: int, budget: Budget
    ) -> list[Polynomial]:
        """Return the monic reduced grevlex basis, over the rationals, of the ideal without its first variables."""
        raise Unsupported(f"{self.name} cannot eliminate variables; macaulay2 or sympy can")
