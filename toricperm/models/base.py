"""What every toric model offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from toricperm._core.display import Summarised, Summary
from toricperm._core.wording import format_count
from toricperm.algebra.design import KnownResults
from toricperm_backends.sparse_rows import SparseRows

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from toricperm.algebra.bases.markov_basis import MarkovBasis
    from toricperm.algebra.ideals.toric_ideal import ToricIdeal


@dataclass(frozen=True, repr=False)
class ToricModel(Summarised, ABC):
    """The distributions whose logarithms lie in the row space of an integer matrix, and their limits.

    A subclass is a frozen dataclass with `repr=False`. It gives `name`, `outcomes`, `statistics` and
    `design`.
    """

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    @abstractmethod
    def outcomes(self) -> Sequence[Any]:
        """What the columns stand for. `str` of an outcome names its variable."""

    @property
    @abstractmethod
    def statistics(self) -> Sequence[str]:
        """What the rows count."""

    @property
    @abstractmethod
    def design(self) -> SparseRows:
        """The matrix, exactly: a row for each statistic and a column for each outcome."""

    @property
    def outcome_count(self) -> int:
        return len(self.outcomes)

    @cached_property
    def matrix(self) -> csr_array:
        """The matrix, as a scipy sparse array."""
        return self.design.to_scipy().copy()

    @cached_property
    def rank(self) -> int:
        from toricperm_backends.linalg.lattice import rank

        return rank(self.design)

    def known_results(self) -> KnownResults:
        """Return what theory says of the Markov basis, for the backend `auto` to use."""
        return KnownResults()

    def markov_basis(self, backend: str = "auto", **options: Any) -> MarkovBasis:
        """Return a minimal Markov basis. The options are those of `toricperm.markov_basis`."""
        from toricperm.algebra.bases.computation import markov_basis

        return markov_basis(self, backend, **options)

    def ideal(self, backend: str = "auto", **options: Any) -> ToricIdeal:
        """Return the toric ideal. The options are those of `toricperm.markov_basis`."""
        from toricperm.algebra.ideals.toric_ideal import ToricIdeal

        return ToricIdeal(self, backend, **options)

    def summary(self) -> Summary:
        return Summary(f"Toric model {self.name}", [("outcomes", format_count(self.outcome_count))])
