"""Probabilities, samples and place marginals under given worths."""

import numpy as np

from toricperm._io.archive import storable
from toricperm.data.ballots import BLANK
from toricperm.estimation.estimate import Law
from toricperm.estimation.plackett_luce.likelihood import Stages
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array


@storable("plackett-luce law", log_worths="log_worths")
class PlackettLuceLaw(Law):
    """Items arrive at independent exponential times, whose rates are the `worths`. These add up to 1."""

    def __init__(self, log_worths: Array) -> None:
        self.n = len(log_worths)
        self.log_worths = log_worths - np.logaddexp.reduce(log_worths)
        self.worths = np.exp(self.log_worths)

    def log_probabilities(self, orderings: Array, tied: Array) -> Array:
        return Stages(self.n, orderings, tied, np.ones(len(tied)), True).log_probabilities(self.log_worths)

    def log_subset_probabilities(self, orderings: Array, tied: Array) -> Array:
        return Stages(self.n, orderings, tied, np.ones(len(tied)), False).log_probabilities(self.log_worths)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        require_memory(24 * count * self.n, f"a sample of {count:,} ballots")
        return np.argsort(rng.standard_exponential((count, self.n)) / self.worths, axis=1)

    def sample_subsets(self, subsets: Array, rng: np.random.Generator) -> Array:
        times = np.where(subsets == BLANK, np.inf, rng.standard_exponential(subsets.shape) / self.worths[subsets])
        return np.take_along_axis(subsets, np.argsort(times, axis=1), axis=1)

    def most_likely(self, count: int) -> Array:
        return self._descend_from(np.argsort(-self.worths, kind="stable"), count)

    def place_marginals(self) -> Array:
        """Integrate, over an item's time, the law of the number of others that have arrived by then."""
        require_memory(8 * self.n**2, f"the place marginals of {self.n:,} items")
        spacing = 0.4 / np.sqrt(self.n)
        late = np.log(40 / self.worths.min())
        x = np.exp(self.log_worths[:, None] + np.arange(-25, late, spacing))
        arrived, density = -np.expm1(-x), x * np.exp(-x) * spacing

        def with_items(law: Array, items: range) -> Array:
            for item in items:
                law = np.pad(law * (1 - arrived[item]), ((0, 1), (0, 0))) + np.pad(
                    law * arrived[item], ((1, 0), (0, 0))
                )
            return law

        def rows(items: range, others: Array) -> list[Array]:
            if len(items) == 1:
                return [others @ density[items[0]]]
            first, second = items[: len(items) // 2], items[len(items) // 2 :]
            return rows(first, with_items(others, second)) + rows(second, with_items(others, first))

        return np.array(rows(range(self.n), np.ones((1, x.shape[1]))))
