"""For many ballots on few orderings: long steps along short moves, and at times the model's own moves."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from toricperm.inference.exact.samplers.ballot_chain import BallotChain
from toricperm.inference.exact.samplers.count_chain import CountChain
from toricperm.inference.exact.samplers.sampler import Batch
from toricperm.inference.exact.tables import Tables
from toricperm.models.rankings.path_model import PathModel
from toricperm_backends.sparse_rows import Array

_BALLOTS_STIRRED = 1000
_SHARE_OF_TIME = 0.15
_PYTHON_COST = 300_000


@dataclass(frozen=True)
class StirredChain(CountChain):
    """Each table comes, at random, from steps on the counts or from rounds of `stirrer` on a subsample.

    Both are reversible. The subsample is as large as the longest move, so the chain reaches all that
    `stirrer` does.
    """

    stirrer: BallotChain

    @classmethod
    def around(cls, chain: CountChain, model: PathModel, total: int) -> StirredChain:
        stirrer = BallotChain.of(model, min(total, max(_BALLOTS_STIRRED, len(chain.listing))))
        return cls(chain.listing, chain.moves, chain.proposals, chain.entries, stirrer)

    @property
    def _rounds(self) -> int:
        return max(self.stirrer.n, int(_PYTHON_COST / self.stirrer.step_cost))

    def _stir(self, stream: Array, counts: Array, rng: np.random.Generator) -> None:
        ends = np.cumsum(counts)
        cells = np.searchsorted(ends, rng.choice(ends[-1], self.stirrer.total, replace=False), side="right")
        stirred = self.stirrer.run(stream, self.listing.outcomes[cells], 1, self._rounds).tables
        counts -= np.bincount(cells, minlength=len(counts))
        counts[self.listing.positions(stirred.cells)] += stirred.counts

    def run(self, stream: Array, state: Array, tables: int, spacing: int) -> Batch:
        stir_cost = _PYTHON_COST + self._rounds * self.stirrer.step_cost
        chance = _SHARE_OF_TIME * min(spacing * self.step_cost / stir_cost, 1)
        rng, parts = np.random.default_rng(stream), []
        while tables:
            plain = min(int(rng.geometric(chance)) - 1, tables)
            parts.append(super().run(stream, state, plain, spacing))
            tables -= plain
            if tables:
                self._stir(stream, state, rng)
                parts.append(super().run(stream, state, 1, 0))
                tables -= 1
        made, accepted, proposed = zip(*parts, strict=True)
        return Batch(Tables.joined(list(made)), sum(accepted), sum(proposed))
