"""What every backend offers, and what it returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.sparse_rows import SparseRows


@dataclass(frozen=True)
class Generators:
    """Moves of a toric ideal, one a row, and what is known about them.

    `grounds` says why they are complete, or how far they go. With `max_degree`, they are all the minimal
    generators up to that degree in `grading`, a positive vector of the row space. `canonical` moves are already
    those that `canonical_basis` would choose.
    """

    moves: SparseRows
    complete: bool
    minimal: bool
    grounds: str
    max_degree: int | None = None
    grading: tuple[int, ...] | None = None
    canonical: bool = False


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
        """Return the reduced Gröbner basis, leading terms positive, of the toric ideal with these generators.

        Monomials are compared by their product with each row of `order` in turn, and then reverse
        lexicographically: the one with less of the last variable in which they differ is larger. The rows are
        non-negative, and no column of `order` is zero.
        """
        raise Unsupported(f"{self.name} computes no Gröbner bases")
