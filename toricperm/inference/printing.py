"""Numbers and tables as results print them, and as strict JSON can hold them."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

from toricperm._core.display import Summarised, Summary
from toricperm._io.spreadsheets import Table


def finite(value: Any) -> Any:
    """Return None for a number that a double cannot hold exactly."""
    too_large = isinstance(value, int) and value > 2**53
    return None if too_large or (isinstance(value, float) and not isfinite(value)) else value


def figure(value: float | None, digits: int = 3) -> str:
    if value is None or value != value:
        return "-"
    return f"{value:.{digits}f}" if abs(value) < 1e9 else f"{value:.3e}"


def records(table: Table) -> list[dict[str, Any]]:
    """Return an object for each row."""
    return [dict(zip(table, map(finite, row), strict=True)) for row in zip(*table.values(), strict=True)]


class SeveralTables(Summarised):
    """A result that shows more tables than its `summary`."""

    def _summaries(self) -> Sequence[Summary]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(summary.text() for summary in self._summaries())

    def _repr_html_(self) -> str:
        return "".join(summary.html() for summary in self._summaries())
