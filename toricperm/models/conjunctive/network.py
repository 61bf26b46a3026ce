"""Conjunctive Bayesian networks: an event can occur only after all the events below it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from toricperm._core.checks import whole_number
from toricperm._core.display import Summarised, Summary
from toricperm._core.lazy_sequence import LazySequence
from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm.combinatorics.posets.poset import Poset
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    import pandas as pd

    from toricperm.algebra.bases.move_set import MoveSet
    from toricperm.algebra.ideals.polynomial_ideal import PolynomialIdeal
    from toricperm.models.base import ToricModel

Parameters = Mapping[Any, float] | Iterable[float] | float


def checked_error_rate(error_rate: float) -> float:
    if not (isinstance(error_rate, Real) and 0 <= float(error_rate) < 0.5):
        raise InputError(f"the error rate must be at least 0 and below 0.5, not {error_rate}")
    return float(error_rate)


@dataclass(frozen=True, repr=False)
class ConjunctiveNetwork(Summarised):
    """Each event e of `poset` occurs with probability theta_e once all below it have, and otherwise never.

    The possible genotypes are the order ideals. Vectors over them follow `genotypes`. Parameters are given by
    event, in the order of `events`, or as one number for all.

    N. Beerenwinkel, N. Eriksson and B. Sturmfels, Conjunctive Bayesian networks, Bernoulli 13 (2007).
    """

    poset: Poset

    def __post_init__(self) -> None:
        object.__setattr__(self, "poset", Poset.of(self.poset))

    @property
    def events(self) -> tuple[Any, ...]:
        return self.poset.elements

    @property
    def genotypes(self) -> Sequence[str]:
        """The possible genotypes, smallest first, each with a 0 or a 1 for every event."""
        masks, n = self.poset.lattice.masks, len(self.events)
        return LazySequence(len(masks), lambda places: [f"{masks[i]:0{n}b}"[::-1] for i in places])

    def probabilities(self, theta: Parameters) -> Array:
        """Return each genotype's probability: its events occurred, and those that could follow did not."""
        lattice = self.poset.lattice
        product = np.ones(len(lattice))
        for event, chance in enumerate(self._chances(theta)):
            product[lattice.masks >> event & 1 == 1] *= chance
            product[lattice.available >> event & 1 == 1] *= 1 - chance
        return product

    @cached_property
    def theta(self) -> tuple[Any, ...]:
        """A sympy symbol for each event's parameter."""
        from sympy import Symbol

        return tuple(Symbol(f"theta_{i + 1}") for i in range(len(self.events)))

    def variables(self, letter: str = "p") -> tuple[Any, ...]:
        """Return a sympy symbol for each genotype, such as p_0101."""
        from sympy import Symbol

        size = len(self.poset.lattice)
        require_memory(size * 4000, f"symbols for {size:,} genotypes")
        return tuple(Symbol(f"{letter}_{genotype}") for genotype in self.genotypes)

    def parametrisation(self) -> dict[Any, Any]:
        """Return each genotype's probability as a polynomial in `theta`, by its symbol."""
        from sympy import Mul

        lattice, theta = self.poset.lattice, self.theta
        return {
            p: Mul(*(theta[e] for e in members(occurred)), *(1 - theta[e] for e in members(possible)))
            for p, occurred, possible in zip(
                self.variables(), lattice.masks.tolist(), lattice.available.tolist(), strict=True
            )
        }

    def simulate(self, theta: Parameters, size: int, *, error_rate: float = 0.0, rng: Any = None) -> pd.DataFrame:
        """Return `size` genotypes, one a row, with each event misread with probability `error_rate`."""
        import pandas as pd

        chances, error_rate = self._chances(theta), checked_error_rate(error_rate)
        size = whole_number(size, "the number of genotypes", 0)
        require_memory(size * (10 * len(chances) + 8), f"{size:,} simulated genotypes")
        rng = np.random.default_rng(rng)
        occurred = rng.random((size, len(chances))) < chances
        for event in self._upwards:
            occurred[:, event] &= occurred[:, members(self.poset.lower_covers[event])].all(axis=1)
        occurred ^= rng.random(occurred.shape) < error_rate
        return pd.DataFrame(occurred.astype(np.int8), columns=list(self.events))

    def to_q(self, p: Any) -> Array:
        """Return q_h, the sum of p_g over the genotypes g that contain h. Exact input stays exact."""
        return self._transformed(p, self._upwards[::-1], 1)

    def to_p(self, q: Any) -> Array:
        """Undo `to_q`, by Möbius inversion."""
        return self._transformed(q, self._upwards, -1)

    def _transformed(self, vector: Any, events: Sequence[int], sign: int) -> Array:
        """Add along the edges of one event at a time: just one way from h to g adds in this order."""
        lattice = self.poset.lattice
        values = np.array(vector)
        if values.shape != (len(lattice),):
            raise InputError(f"there are {len(lattice):,} genotypes, but {values.size:,} values")
        values = values.astype(np.result_type(values, np.int64))
        for event in events:
            edges = lattice.items == event
            values[lattice.sources[edges]] += sign * values[lattice.targets[edges]]
        return values

    def toric_model(self) -> ToricModel:
        """Return the model in the q coordinates, where q_h is the product of theta_e over the events of h."""
        from toricperm.models.matrix_model import matrix_model

        masks = self.poset.lattice.masks
        require_memory(len(masks) * (40 * len(self.events) + 200), f"a matrix of {len(masks):,} genotypes")
        rows = np.vstack([np.ones_like(masks), masks >> np.arange(len(self.events))[:, None] & 1])
        return matrix_model(rows, self.genotypes, ["total", *map(str, self.events)], "conjunctive network")

    def hibi_basis(self) -> MoveSet:
        """Return q_g q_h - q_(g | h) q_(g & h) for all incomparable g and h.

        They are the reduced Gröbner basis of `toric_model()` in the degree reverse lexicographic order.
        """
        from toricperm.models.conjunctive.ideal import hibi_binomials

        return hibi_binomials(self)

    def groebner_basis(self, *, reduced: bool = True) -> PolynomialIdeal:
        """Return the ideal in the p coordinates, by its degree reverse lexicographic Gröbner basis.

        That is sum(p) - 1 and, for all incomparable g and h, a quadric that leads with p_g p_h. If not
        `reduced`, the quadrics are homogeneous, p_g p_h - p_(g | h) p_(g & h) + lower terms, as the theorem
        states them.
        """
        from toricperm.models.conjunctive.ideal import groebner_basis

        return groebner_basis(self, reduced)

    @cached_property
    def _upwards(self) -> list[int]:
        return sorted(range(len(self.events)), key=lambda event: self.poset.below[event].bit_count())

    def _chances(self, theta: Any) -> Array:
        if hasattr(theta, "keys"):
            for event in self.events:
                if event not in theta:
                    raise InputError(f'no parameter is given for the event "{event}"')
            theta = [theta[event] for event in self.events]
        try:
            chances = np.full(len(self.events), theta, float) if np.ndim(theta) == 0 else np.array(theta, float)
            chances = chances.reshape(len(self.events))
        except (TypeError, ValueError):
            raise InputError(f"give one number for each of the {len(self.events)} events") from None
        for event, chance in zip(self.events, chances, strict=True):
            if not 0 <= chance <= 1:
                raise InputError(f'the parameter of "{event}" is {chance}, which is not a probability')
        return chances

    def summary(self) -> Summary:
        order = self.poset.summary()
        title = f"Conjunctive Bayesian network on {len(self.events):,} events"
        return Summary(title, rows=order.rows, omitted=order.omitted)
