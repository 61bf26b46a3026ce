"""Conjunctive Bayesian networks: an event can occur only after all the events below it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsFloat

import numpy as np

from toricperm._core.checks import (
    by_name,
    has_default_labels,
    in_order,
    labelled_entries,
    real_numbers,
    seed_from,
    whole_number,
)
from toricperm._core.display import Summarised, Summary
from toricperm._core.lazy_sequence import LazySequence
from toricperm._core.types import FilePath, PandasObject, Seed
from toricperm._core.wording import counted, listing
from toricperm._io.archive import save_archive, storable
from toricperm.algebra.bases.move_set import MoveSet
from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm.combinatorics.posets.poset import Poset, Relations
from toricperm.data.labels import label_positions
from toricperm.errors import InputError
from toricperm.models.base import ToricModel
from toricperm.models.conjunctive.ideal import groebner_polynomials, hibi_moves
from toricperm.models.matrix_model import matrix_model
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array

if TYPE_CHECKING:
    import pandas as pd

    from toricperm.algebra.ideals.polynomial_ideal import PolynomialIdeal

Theta = Mapping[Any, SupportsFloat] | Iterable[SupportsFloat] | PandasObject | SupportsFloat
GenotypeValues = Mapping[Any, Any] | Iterable[Any] | PandasObject


def given_rates(
    error_rate: float | None, false_positive_rate: float | None, false_negative_rate: float | None
) -> tuple[float | None, float | None]:
    """Return the rates of false positives and of false negatives that a user's arguments fix."""
    given = {
        "error rate": error_rate,
        "rate of false positives": false_positive_rate,
        "rate of false negatives": false_negative_rate,
    }
    for name, rate in given.items():
        if rate is not None and not (isinstance(rate, Real) and 0 <= float(rate) < 0.5):
            raise InputError(f"the {name} must be at least 0 and below 0.5, not {rate}")
    both, positive, negative = (None if rate is None else float(rate) for rate in given.values())
    if both is None:
        return positive, negative
    if (positive, negative) != (None, None):
        raise InputError("give one error rate for both kinds of error, or a rate for either kind, but not both")
    return both, both


def drawn_genotypes(poset: Poset, theta: Array, rates: Array, size: int, rng: np.random.Generator) -> Array:
    """Return rows of 0 and 1, misread at the `rates` of false positives and of false negatives."""
    occurred = np.ascontiguousarray((rng.random((size, len(poset))) < theta).T)
    for event in _upwards(poset):
        for lower in members(poset.lower_covers[event]):
            occurred[event] &= occurred[lower]
    occurred, noise = np.ascontiguousarray(occurred.T), rng.random((size, len(poset)))
    return ((noise < rates[0]) & ~occurred | (noise >= rates[1]) & occurred).view(np.int8)


def drawn_frame(poset: Poset, theta: Array, rates: Array, size: int, rng: Seed) -> pd.DataFrame:
    import pandas as pd

    size = whole_number(size, "the number of genotypes", 0)
    require_memory(size * (13 * len(poset) + 8), f"{size:,} simulated genotypes")
    generator = rng if isinstance(rng, np.random.Generator) else np.random.default_rng(seed_from(rng))
    return pd.DataFrame(drawn_genotypes(poset, theta, rates, size, generator), columns=list(poset))


def _upwards(poset: Poset) -> list[int]:
    return sorted(range(len(poset)), key=lambda event: poset.below[event].bit_count())


class HibiBasis(MoveSet):
    @property
    def title(self) -> str:
        return f"Hibi's Gröbner basis: {counted(len(self), 'binomial')}"


@storable("conjunctive network")
@dataclass(frozen=True, init=False, repr=False)
class ConjunctiveNetwork(Summarised):
    """A model of events, such as mutations, that can occur only in an order.

    Each event occurs with its own probability, theta, once all the events below it in a poset have occurred, and never
    otherwise. A genotype is the set of events that have occurred, so the possible genotypes are the order ideals.

    Parameters
    ----------
    poset : Poset, or iterable of pairs
        The order of the events, earlier ones below later ones.

    See Also
    --------
    learn_cbn : Estimate the poset and theta from data.

    References
    ----------
    Beerenwinkel, Eriksson and Sturmfels, Conjunctive Bayesian networks, *Bernoulli* 13 (2007).

    Examples
    --------
    >>> import toricperm as tp
    >>> network = tp.ConjunctiveNetwork([("A", "B")])
    >>> list(network.genotypes)
    ['00', '10', '11']
    >>> network.probabilities({"A": 0.5, "B": 0.2}).tolist()
    [0.5, 0.4, 0.1]
    """

    poset: Poset

    def __init__(self, poset: Poset | Relations) -> None:
        object.__setattr__(self, "poset", Poset.of(poset))

    @property
    def events(self) -> tuple[Any, ...]:
        """The elements of the poset."""
        return self.poset.elements

    @property
    def genotypes(self) -> Sequence[str]:
        """The possible genotypes, smallest first, each with a 0 or a 1 for each of `events`."""
        masks, n = self.poset.lattice.masks, len(self.events)
        return LazySequence(len(masks), lambda places: [f"{masks[i]:0{n}b}"[::-1] for i in places])

    def probabilities(self, theta: Theta) -> Array:
        """Return the probability of each genotype: that its events occurred, and those that could follow did not.

        Parameters
        ----------
        theta : dict, pandas.Series, sequence or float
            The parameters: labelled by event, listed in the order of `events`, or one number for all.

        Returns
        -------
        numpy.ndarray
            The probabilities, in the order of `genotypes`.
        """
        lattice = self.poset.lattice
        product = np.ones(len(lattice))
        for event, chance in enumerate(self._chances(theta)):
            product[lattice.masks >> event & 1 == 1] *= chance
            product[lattice.available >> event & 1 == 1] *= 1 - chance
        return product

    @cached_property
    def theta(self) -> tuple[Any, ...]:
        """A sympy symbol for the parameter of each of `events`: ``theta_1``, ``theta_2`` and so on."""
        from sympy import Symbol

        return tuple(Symbol(f"theta_{number}") for number in self._numbers)

    def variables(self, letter: str = "p") -> tuple[Any, ...]:
        """Return a sympy symbol for each genotype, such as ``p_0101``, that begins with `letter`."""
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

    def simulate(
        self,
        theta: Theta,
        size: int,
        *,
        error_rate: float | None = None,
        false_positive_rate: float | None = None,
        false_negative_rate: float | None = None,
        rng: Seed = None,
    ) -> pd.DataFrame:
        """Draw genotypes from the model.

        Parameters
        ----------
        theta : dict, pandas.Series, sequence or float
            The parameters, as for `probabilities`.
        size : int
            The number of genotypes.
        error_rate : float, optional
            The chance that an event is misread, in either direction. By default there are no errors.
        false_positive_rate, false_negative_rate : float, optional
            In place of `error_rate`, the chance that an absent event is read as present, and that of the reverse.
        rng : int or numpy.random.Generator, optional
            The seed. By default each call differs.

        Returns
        -------
        pandas.DataFrame
            A row for each genotype, and a column of 0 and 1 for each event.
        """
        rates = [rate or 0.0 for rate in given_rates(error_rate, false_positive_rate, false_negative_rate)]
        return drawn_frame(self.poset, self._chances(theta), np.array(rates), size, rng)

    def to_q(self, p: GenotypeValues) -> Array:
        """Change to the q coordinates: for each genotype, the probability that at least its events have occurred.

        Parameters
        ----------
        p : sequence, dict or pandas.Series
            A value for each genotype: in the order of `genotypes`, or labelled as they are or by sets of events. A
            genotype without a label gets 0. Fractions and sympy expressions stay exact.

        Returns
        -------
        numpy.ndarray
            For each of `genotypes`, the sum of `p` over the genotypes that contain it.
        """
        return self._transformed(p, _upwards(self.poset)[::-1], 1)

    def to_p(self, q: GenotypeValues) -> Array:
        """Undo `to_q`, by Möbius inversion. The values `q` are given in the same ways."""
        return self._transformed(q, _upwards(self.poset), -1)

    def _transformed(self, given: GenotypeValues, events: Sequence[int], sign: int) -> Array:
        """Add along the edges of one event at a time: just one way from h to g adds in this order."""
        lattice = self.poset.lattice
        values = np.array(given if isinstance(given, np.ndarray) else self._by_genotype(given))
        if values.shape != (len(lattice),) or values.dtype.kind in "SU":
            raise InputError(f"give a flat list with one number for each of the {len(lattice):,} genotypes")
        values = values.astype(np.result_type(values, np.int64))
        for event in events:
            edges = lattice.items == event
            values[lattice.sources[edges]] += sign * values[lattice.targets[edges]]
        return values

    def _by_genotype(self, values: Any) -> list[Any]:
        if has_default_labels(values):
            values = values.sort_index().tolist()
        elif hasattr(values, "iloc") and values.index.nlevels > 1 and any(values.index.names):
            # Such a series comes from value_counts, whose levels follow the columns of a frame and not the events.
            levels = {name: level for level, name in enumerate(values.index.names)}
            order = by_name(levels, self.events, "the levels of the index", "event")
            values = values.rename_axis([None] * values.index.nlevels).reorder_levels(order)
        if (entries := labelled_entries(values, "the values")) is None:
            return in_order(values, "the values")
        labels = [self._genotype_of(label) if isinstance(label, frozenset) else label for label, _ in entries]
        ordered = [0] * len(self.genotypes)
        for position, (_, value) in zip(label_positions(labels, self.genotypes, "a value"), entries, strict=True):
            ordered[position] = value
        return ordered

    def _genotype_of(self, events: frozenset[Any]) -> str:
        occurred = set(map(self.poset.index, events))
        return "".join("01"[event in occurred] for event in range(len(self.events)))

    def toric_model(self) -> ToricModel:
        """Return the model in the q coordinates, where each is the product of theta over its genotype's events."""
        masks = self.poset.lattice.masks
        require_memory(len(masks) * (40 * len(self.events) + 200), f"a matrix of {len(masks):,} genotypes")
        rows = np.vstack([np.ones_like(masks), masks >> np.arange(len(self.events))[:, None] & 1])
        return matrix_model(rows, self.genotypes, ["total", *map(str, self.events)], "conjunctive network")

    def hibi_basis(self) -> MoveSet:
        """Return Hibi's binomials: the reduced Gröbner basis of `toric_model`, in degree reverse lexicographic order.

        There is one for each two genotypes of which neither contains the other. It is the product of their q
        coordinates, less the product of those of their union and their intersection.
        """
        return HibiBasis(hibi_moves(self.poset.lattice), self.genotypes, "closed form", None)

    def groebner_basis(self, *, reduced: bool = True) -> PolynomialIdeal:
        """Write down the ideal of the genotypes' probabilities, by its degree reverse lexicographic Gröbner basis.

        The basis is ``sum(p) - 1`` and, for each two genotypes of which neither contains the other, a quadric that
        leads with the product of their probabilities.

        Parameters
        ----------
        reduced : bool
            If False, give the homogeneous quadrics of the theorem of Beerenwinkel, Eriksson and Sturmfels, which are a
            Gröbner basis but not the reduced one.

        Returns
        -------
        PolynomialIdeal
            The ideal, in the symbols of `variables`.
        """
        from toricperm.algebra.ideals.polynomial_ideal import PolynomialIdeal

        polynomials = groebner_polynomials(self.poset.lattice, reduced)
        return PolynomialIdeal(
            self.variables(), polynomials, reduced, "closed form (Beerenwinkel, Eriksson, Sturmfels)"
        )

    def save(self, path: FilePath) -> Path:
        """Write the network to `path`, a ``.tpz`` file, and return the file written."""
        return save_archive(self, path)

    @cached_property
    def _numbers(self) -> list[int]:
        """The events' positions from 1, except that events which are called 1 to n keep their own numbers."""
        names, positions = list(map(str, self.events)), range(1, len(self.events) + 1)
        return list(map(int, names) if set(names) == set(map(str, positions)) else positions)

    def _chances(self, theta: Any) -> Array:
        given = theta if isinstance(theta, Iterable) else [theta] * len(self.events)
        chances = np.array(real_numbers(by_name(given, self.events, "the parameters", "event"), "the parameters"))
        for event, chance in zip(self.events, chances, strict=True):
            if not 0 <= chance <= 1:
                raise InputError(f'the parameter of "{event}" is {chance}, which is not a probability')
        labelled = hasattr(theta, "keys") and not has_default_labels(theta)
        if not labelled and (chances != chances[[number - 1 for number in self._numbers]]).any():
            raise InputError(
                f"the events are listed as {listing(self.events)}, so a list of parameters could follow that order "
                "or their numbers; give a dict from event to parameter"
            )
        return chances

    def summary(self) -> Summary:
        order = self.poset.summary()
        title = f"Conjunctive Bayesian network on {counted(len(self.events), 'event')}"
        return Summary(title, [("events", listing(self.events))], rows=order.rows, omitted=order.omitted)
