"""What every way of drawing tables offers."""

from typing import NamedTuple, Protocol

from toricperm.data.ballots import Ballots
from toricperm.inference.exact.tables import Tables
from toricperm_backends.sparse_rows import Array


class Batch(NamedTuple):
    tables: Tables
    accepted: int
    proposed: int


class Sampler(Protocol):
    """A reversible chain whose stationary law is the null law.

    Costs are nominal nanoseconds, worked out from sizes: lengths are planned with them and never with a
    clock.
    """

    @property
    def entries(self) -> int:
        """The most cells that a table can fill."""

    @property
    def step_cost(self) -> float: ...

    @property
    def record_cost(self) -> float: ...

    @property
    def least_spacing(self) -> int:
        """The fewest steps that are worth taking between two tables."""

    def state_of(self, data: Ballots | Array) -> Array: ...

    def run(self, stream: Array, state: Array, tables: int, spacing: int) -> Batch:
        """Move `state` on in place, and record a table after every `spacing` steps."""
