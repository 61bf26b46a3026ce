"""The law of a ballot whose voter belongs to one of several blocs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toricperm._io.archive import storable
from toricperm.data.ballots import Ballots
from toricperm.estimation.estimate import Law
from toricperm_backends.sparse_rows import Array

# Equal probabilities could keep the search for the likeliest orderings going, so it takes no more from a component.
_MOST_CANDIDATES = 50_000


@storable("mixture law")
@dataclass(frozen=True, eq=False)
class MixtureLaw(Law):
    """The `components` all give a positive probability to the same ballots."""

    weights: Array
    components: tuple[Law, ...]

    @property
    def n(self) -> int:  # type: ignore[override]
        return self.components[0].n

    def _joint(self, orderings: Array, tied: Array, subsets: bool) -> Array:
        logs = [
            (law.log_subset_probabilities if subsets else law.log_probabilities)(orderings, tied)
            for law in self.components
        ]
        return np.array(logs) + np.log(self.weights)[:, None]

    def log_probabilities(self, orderings: Array, tied: Array) -> Array:
        return np.logaddexp.reduce(self._joint(orderings, tied, False))

    def log_subset_probabilities(self, orderings: Array, tied: Array) -> Array:
        return np.logaddexp.reduce(self._joint(orderings, tied, True))

    def memberships(self, ballots: Ballots) -> Array:
        """Return the probability that each distinct ballot (a row) came from each component."""
        joint = self._joint(ballots.orderings, ballots.tied, ballots.partial == "subset")
        return np.exp(joint - np.logaddexp.reduce(joint)).T

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        sizes = rng.multinomial(count, self.weights).tolist()
        drawn = [law.sample(size, rng) for law, size in zip(self.components, sizes, strict=True)]
        return rng.permutation(np.vstack(drawn))

    def sample_subsets(self, subsets: Array, rng: np.random.Generator) -> Array:
        blocs, drawn = rng.choice(len(self.weights), len(subsets), p=self.weights), subsets.copy()
        for bloc, law in enumerate(self.components):
            drawn[blocs == bloc] = law.sample_subsets(subsets[blocs == bloc], rng)
        return drawn

    @property
    def determined_places(self) -> int:
        return min(law.determined_places for law in self.components)

    def determines(self, orderings: Array) -> Array:
        return np.all([law.determines(orderings) for law in self.components], axis=0)

    def place_marginals(self) -> Array:
        return np.tensordot(self.weights, [law.place_marginals() for law in self.components], 1)

    def most_likely(self, count: int) -> Array:
        """An ordering that is on no component's list is no likelier than the ends of those lists, mixed."""
        depth, places = count, self.determined_places
        while True:
            lists = [law.most_likely(depth) for law in self.components]
            ends = [
                np.exp(law.log_probabilities(rows[-1:], rows[-1:] < 0)[0]) * (len(rows) == depth)
                for law, rows in zip(self.components, lists, strict=True)
            ]
            rows = np.unique(np.vstack([rows[:, :places] for rows in lists]), axis=0)
            chances = np.exp(self.log_probabilities(rows, rows < 0))
            best = np.argsort(-chances, kind="stable")[:count]
            if chances[best[-1]] >= self.weights @ ends * (1 - 1e-9) or depth >= _MOST_CANDIDATES:
                return rows[best]
            depth *= 4

    def continuations(self, heads: Array, groups: Sequence[int]) -> int:
        return self.components[0].continuations(heads, groups)
