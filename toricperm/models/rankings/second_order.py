"""Diaconis's second-order model: each pair of items has a weight for taking each pair of places."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import comb

import numpy as np

from toricperm._core.wording import format_count
from toricperm.data.ballots import Ballots
from toricperm.errors import TooLarge
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.named import NamedModel
from toricperm_backends.sparse_rows import Array, SparseRows

MOST_ITEMS = 8
# With fewer items the model is Birkhoff's, and with more a fit lists so many orderings that it must be asked for.
_ITEMS_COMPARED, _ITEMS_COMPARED_IF_PARTIAL = range(4, 7), range(4, 6)


@dataclass(frozen=True, repr=False)
class SecondOrder(NamedModel, RankingModel):
    """The order within a pair is ignored. A statistic depends on two places at once, so the orderings are listed."""

    name, position = "second-order", 300

    @classmethod
    def _is_compared(cls, ballots: Ballots) -> bool:
        return ballots.n in (_ITEMS_COMPARED if ballots.is_complete else _ITEMS_COMPARED_IF_PARTIAL)

    def _require_room(self, method: str | None = None) -> None:
        if self.n > MOST_ITEMS:
            raise TooLarge(
                f"second-order lists its {format_count(self.outcome_count) if self.n < 20 else 'many'} orderings, "
                f"and takes at most {MOST_ITEMS} items"
            )

    @cached_property
    def _cells(self) -> tuple[Array, Array]:
        """The codes of the statistics that occur, and for each ordering the position among them of its own."""
        self._require_room()
        first, second = np.triu_indices(self.n, 1)
        number = np.zeros((self.n, self.n), int)
        number[first, second] = number[second, first] = np.arange(len(first))
        orderings = self.orderings()
        codes = number[orderings[:, first], orderings[:, second]] * len(first) + np.arange(len(first))
        used, rows = np.unique(codes, return_inverse=True)
        return used, rows.reshape(codes.shape)

    @cached_property
    def design(self) -> SparseRows:
        used, rows = self._cells
        columns = np.arange(len(rows)).repeat(rows.shape[1])
        return SparseRows.from_entries(rows.ravel(), columns, np.ones_like(columns), (len(used), len(rows)))

    @property
    def statistics(self) -> list[str]:
        return self._labels(range(len(self._cells[0])), [str(item + 1) for item in range(self.n)])

    def _labels(self, rows: Sequence[int], items: Sequence[str]) -> list[str]:
        pairs = list(combinations(range(self.n), 2))
        cells = (divmod(code, comb(self.n, 2)) for code in self._cells[0][list(rows)].tolist())
        return [
            f"{{{items[a]},{items[b]}}} in places {k + 1} and {m + 1}"
            for (a, b), (k, m) in ((pairs[pair], pairs[places]) for pair, places in cells)
        ]
