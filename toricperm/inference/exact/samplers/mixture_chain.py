"""For many ballots on few orderings: long steps along short moves, and at times the model's own moves."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from toricperm.inference.exact.samplers.ballot_chain import BallotChain
from toricperm.inference.exact.samplers.count_chain import CountChain
from toricperm.inference.exact.samplers.sampler import Batch
from toricperm.inference.exact.tables import Tables
from toricperm.models.rankings.path_model import BallotMoves, PathModel
from toricperm_backends.sparse_rows import Array

_SUBSAMPLE = 1000  # Enough ballots to hold any move, and few enough that a sweep is quick.
_SHARE_OF_TIME = 0.15  # The model's own moves are there to connect the fibre; the short ones do the mixing.
_PYTHON_COST = 300_000  # The nominal nanoseconds of taking the subsample and putting it back.


@dataclass(frozen=True)
class MixtureChain(CountChain):
    """Each table comes, at random, from steps on the counts or from sweeps of `on_ballots` on a subsample.

    Both are reversible. The subsample is as large as the longest move, so the chain reaches all that
    `on_ballots` does.
    """

    on_ballots: BallotChain

    @classmethod
    def around(cls, chain: CountChain, model: PathModel, moves: BallotMoves, total: int) -> MixtureChain:
        on_ballots = BallotChain.of(model, moves, min(total, max(_SUBSAMPLE, len(chain.listing))))
        return cls(chain.listing, chain.moves, chain.proposals, chain.entries, on_ballots)

    @property
    def _sweeps(self) -> int:
        return max(self.on_ballots.n, int(_PYTHON_COST / self.on_ballots.step_cost))

    def _sweep_subsample(self, stream: Array, counts: Array, rng: np.random.Generator) -> None:
        ends = np.cumsum(counts)
        cells = np.searchsorted(ends, rng.choice(ends[-1], self.on_ballots.total, replace=False), side="right")
        swept = self.on_ballots.run(stream, self.listing.outcomes[cells], 1, self._sweeps).tables
        counts -= np.bincount(cells, minlength=len(counts))
        counts[self.listing.positions(swept.cells)] += swept.counts

    def run(self, stream: Array, state: Array, tables: int, spacing: int) -> Batch:
        sweep_cost = _PYTHON_COST + self._sweeps * self.on_ballots.step_cost
        chance = _SHARE_OF_TIME * min(spacing * self.step_cost / sweep_cost, 1)
        rng, parts = np.random.default_rng(stream), []
        while tables:
            plain = min(int(rng.geometric(chance)) - 1, tables)
            parts.append(super().run(stream, state, plain, spacing))
            tables -= plain
            if tables:
                self._sweep_subsample(stream, state, rng)
                parts.append(super().run(stream, state, 1, 0))
                tables -= 1
        made, accepted, proposed = zip(*parts, strict=True)
        return Batch(Tables.joined(list(made)), sum(accepted), sum(proposed))
