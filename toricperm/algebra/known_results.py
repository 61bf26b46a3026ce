"""What algebra needs to know of a model: its matrix, its outcomes, and what theory says of its basis."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from toricperm.data.matrices import as_rows
from toricperm_backends.budget import Budget
from toricperm_backends.interface import Generators
from toricperm_backends.sparse_rows import SparseRows


@dataclass(frozen=True)
class KnownResults:
    """Theorems that the backend `auto` uses and quotes.

    `closed_form(max_degree, budget)` writes a checked minimal basis down. No minimal generator has a degree
    above `degree_bound`, on `degree_grounds`.
    """

    closed_form: Callable[[int | None, Budget], Generators | None] | None = None
    degree_bound: int | None = None
    degree_grounds: str = ""


class Presented(Protocol):
    @property
    def design(self) -> SparseRows: ...

    @property
    def outcomes(self) -> Sequence[Any]: ...

    def known_results(self) -> KnownResults: ...


@dataclass(frozen=True)
class _BareMatrix:
    design: SparseRows

    @property
    def outcomes(self) -> range:
        return range(1, self.design.width + 1)

    def known_results(self) -> KnownResults:
        return KnownResults()


def presented(matrix: Any) -> Presented:
    """Take a model as it is, and a matrix as a model with numbered outcomes and no theory."""
    return matrix if hasattr(matrix, "known_results") else _BareMatrix(as_rows(matrix))
