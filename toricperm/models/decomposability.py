"""Whether a distribution on orderings is L-, S-, bi-L- or bi-S-decomposable, or quasi-independent.

Zeros are allowed. Answers are exact for rational probabilities; a float may be off by the factor 1 +
`tolerance`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import factorial
from typing import Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.membership import evidence, locate
from toricperm.algebra.probabilities import TOLERANCE, Probability, product_is_one
from toricperm.combinatorics.permutations import Ordering, inverses, lexicographic_index, orderings_at
from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm.errors import InputError
from toricperm.models.distribution import Distribution, Weights
from toricperm.models.ranking_model import RankingModel
from toricperm.models.rankings.registry import model

__all__ = [
    "Decomposition",
    "bi_l_decomposition",
    "bi_s_decomposition",
    "choice_weights",
    "l_decomposition",
    "quasi_independence",
    "s_decomposition",
]

Items = tuple[int, ...]
Edge = tuple[frozenset[int], int]


@dataclass(frozen=True, repr=False)
class Decomposition(Summarised):
    """Whether a distribution has a property, with parameters if so and a witness if not. It counts as true if so.

    Attributes
    ----------
    name : str
        The property, such as "L-decomposable".
    exact : bool
        Whether the verdict was reached in exact arithmetic.
    parameters : mapping or None
        If the property holds, the factors whose products are the probabilities.
    binomial : Binomial or None
        An equation that every distribution with the property satisfies, and this one does not.
    forced : Ordering or None
        For a mere limit of distributions with the property, which breaks no equation: an ordering that has
        probability 0 although all its parameters would have to be positive.

    Examples
    --------
    >>> from toricperm.models.decomposability import l_decomposition
    >>> l_decomposition({"1234": 1, "2143": 1})
    The distribution is not L-decomposable
      arithmetic:         exact
      violated binomial:  x[1234]*x[2143] - x[1243]*x[2134]
    """

    name: str
    exact: bool
    parameters: Mapping[Any, Any] | None = None
    binomial: Binomial | None = None
    forced: Ordering | None = None

    @property
    def holds(self) -> bool:
        """Whether the distribution has the property."""
        return self.parameters is not None

    def __bool__(self) -> bool:
        return self.holds

    def summary(self) -> Summary:
        facts = evidence(self.exact, self.binomial, self.forced)
        return Summary(f"The distribution is {'' if self.holds else 'not '}{self.name}", facts)


def edge_totals(weights: Mapping[Ordering, Any]) -> dict[Edge, Any]:
    """Add up the weights of the orderings that begin with a set and go on with an item."""
    totals: dict[Edge, Any] = defaultdict(int)
    for ordering, weight in weights.items():
        for place, item in enumerate(ordering):
            totals[frozenset(ordering[:place]), item] += weight
    return dict(totals)


def set_totals(edges: Mapping[Edge, Any]) -> dict[frozenset[int], Any]:
    """Add up the weights of the edges out of each set."""
    totals: dict[frozenset[int], Any] = defaultdict(int)
    for (before, _), weight in edges.items():
        totals[before] += weight
    return dict(totals)


def _broken_swap(p: Distribution, tolerance: float) -> list[Items] | None:
    """Return two orderings and the two that swap their tails, if the products of their probabilities differ.

    Given the first k items as a set, heads and tails must be independent: their table must have rank one.
    """
    weights = {ordering.items: weight for ordering, weight in p.items()}
    for size in range(2, p.n - 1):
        groups = defaultdict(list)
        for items in weights:
            groups[frozenset(items[:size])].append(items)
        for first, *others in groups.values():
            same_tail = [other for other in others if other[size:] == first[size:]]
            same_head = [other for other in others if other[:size] == first[:size]]
            pairs: Iterable[tuple[Items, Items]] = product(same_tail, same_head)
            if len(others) + 1 >= (len(same_tail) + 1) * (len(same_head) + 1):
                pairs = product([first], sorted(set(others).difference(same_tail, same_head)))
            for a, b in pairs:
                four = [a, b, a[:size] + b[size:], b[:size] + a[size:]]
                bases = [weights.get(items, 0) for items in four]
                if not all(bases) or not product_is_one(bases, [1, 1, -1, -1], tolerance):
                    return four
    return None


def l_decomposition(distribution: Weights, tolerance: float = TOLERANCE) -> Decomposition:
    """Decide whether the next item depends only on the set of items so far, and not on their order.

    Only the orderings of positive probability are visited, so the number of items may be large.

    Parameters
    ----------
    distribution : Distribution, dict or sequence
        The distribution, or weights as `Distribution` takes them. Zeros are allowed.
    tolerance : float
        The relative error that each probability may have, if they are floats.

    Returns
    -------
    Decomposition
        Its parameters are the chances of each next item, by ``(set so far, item)``.

    Examples
    --------
    >>> from toricperm.models.decomposability import l_decomposition
    >>> l_decomposition({"1234": 1, "2134": 2}).parameters[frozenset(), 2]
    Fraction(2, 3)
    """
    p = Distribution.of(distribution)
    if (four := _broken_swap(p, tolerance)) is not None:
        binomial = _binomial(np.array(four) - 1, [1, 1, -1, -1])
        return Decomposition("L-decomposable", p.exact, binomial=binomial)
    edges = edge_totals(p)
    sets = set_totals(edges)
    return Decomposition("L-decomposable", p.exact, {edge: mass / sets[edge[0]] for edge, mass in edges.items()})


def _binomial(orderings: Any, exponents: list[int]) -> Binomial:
    return Binomial.from_entries(lexicographic_index(orderings), exponents, model("L", orderings.shape[1]).outcomes)


def _in_model(name: str, toric: RankingModel, keys: Iterable[Any], p: Distribution, tolerance: float) -> Decomposition:
    found = locate(toric, p, tolerance)
    # The rows of both models span the constant, so it comes out as 1, and serves as the full set's parameter.
    parameters = found.parameters and dict(zip(keys, (*found.parameters, found.constant), strict=False))
    return Decomposition(name, p.exact, parameters or None, found.binomial, found.forced)


def s_decomposition(distribution: Weights, tolerance: float = TOLERANCE) -> Decomposition:
    """Decide whether an ordering's probability is a product of weights of the sets with which it begins.

    Parameters
    ----------
    distribution : Distribution, dict or sequence
        The distribution, or weights as `Distribution` takes them. Zeros are allowed.
    tolerance : float
        The relative error that each probability may have, if they are floats.

    Returns
    -------
    Decomposition
        Its parameters are the weights, by set.

    Examples
    --------
    The sets {1} and {1, 3} both have positive weight here, so 132 could not have probability 0.

    >>> from toricperm.models.decomposability import s_decomposition
    >>> s_decomposition({"123": 1, "312": 1}).forced
    Ordering([1, 3, 2])
    """
    p = Distribution.of(distribution)
    toric = model("S", p.n)

    def sets() -> Iterator[frozenset[int]]:
        for mask in toric.lattice.masks[1:].tolist():
            yield frozenset(item + 1 for item in members(mask))

    return _in_model("S-decomposable", toric, sets(), p, tolerance)


def quasi_independence(distribution: Weights, tolerance: float = TOLERANCE) -> Decomposition:
    """Decide whether an ordering's probability is a product of weights of each item in its place.

    Parameters
    ----------
    distribution : Distribution, dict or sequence
        The distribution, or weights as `Distribution` takes them. Zeros are allowed.
    tolerance : float
        The relative error that each probability may have, if they are floats.

    Returns
    -------
    Decomposition
        Its parameters are the weights, by ``(place, item)``.

    Examples
    --------
    >>> from toricperm.models.decomposability import quasi_independence
    >>> quasi_independence([1, 1, 2, 2, 3, 3]).holds, quasi_independence([1, 1, 2, 2, 3, 4]).holds
    (True, False)
    """
    p = Distribution.of(distribution)
    cells = product(range(1, p.n + 1), repeat=2)
    return _in_model("quasi-independent", model("birkhoff", p.n), cells, p, tolerance)


def _both_ways(
    test: Callable[[Weights, float], Decomposition], distribution: Weights, tolerance: float
) -> Decomposition:
    p = Distribution.of(distribution)
    direct = test(p, tolerance)
    name = f"bi-{direct.name}"
    if not direct:
        return replace(direct, name=name)
    if inverse := test(p.inverse(), tolerance):
        return Decomposition(name, p.exact, {"ordering": direct.parameters, "inverse": inverse.parameters})
    if inverse.forced is not None:
        return Decomposition(name, p.exact, forced=Ordering(inverse.forced.to_ranking().places))
    assert inverse.binomial is not None
    terms = [*inverse.binomial.plus, *((column, -power) for column, power in inverse.binomial.minus)]
    orderings = inverses(orderings_at([column for column, _ in terms], p.n))
    return Decomposition(name, p.exact, binomial=_binomial(orderings, [power for _, power in terms]))


def bi_l_decomposition(distribution: Weights, tolerance: float = TOLERANCE) -> Decomposition:
    """Decide whether both the ordering and its inverse are L-decomposable.

    Parameters
    ----------
    distribution : Distribution, dict or sequence
        The distribution, or weights as `Distribution` takes them. Zeros are allowed.
    tolerance : float
        The relative error that each probability may have, if they are floats.

    Returns
    -------
    Decomposition
        Its parameters hold those of `l_decomposition` under ``"ordering"`` and under ``"inverse"``.

    Examples
    --------
    >>> from toricperm.models.decomposability import bi_l_decomposition, l_decomposition
    >>> weights = {"1324": 1, "2413": 1}
    >>> l_decomposition(weights).holds, bi_l_decomposition(weights).holds
    (True, False)
    """
    return _both_ways(l_decomposition, distribution, tolerance)


def bi_s_decomposition(distribution: Weights, tolerance: float = TOLERANCE) -> Decomposition:
    """Decide whether both the ordering and its inverse are S-decomposable.

    Parameters
    ----------
    distribution : Distribution, dict or sequence
        The distribution, or weights as `Distribution` takes them. Zeros are allowed.
    tolerance : float
        The relative error that each probability may have, if they are floats.

    Returns
    -------
    Decomposition
        Its parameters hold those of `s_decomposition` under ``"ordering"`` and under ``"inverse"``.

    Examples
    --------
    >>> from toricperm.models.decomposability import bi_s_decomposition
    >>> list(bi_s_decomposition({"123": 1, "213": 2}).parameters)
    ['ordering', 'inverse']
    """
    return _both_ways(s_decomposition, distribution, tolerance)


def choice_weights(distribution: Weights, tolerance: float = TOLERANCE) -> dict[frozenset[int], Probability] | None:
    """Find weights of sets to which the chances of the next set are proportional.

    By Csiszár's Theorem 3.11, a strictly positive distribution is S-decomposable exactly if it is L-decomposable and
    has such weights.

    Parameters
    ----------
    distribution : Distribution, dict or sequence
        The distribution, or weights as `Distribution` takes them. Every ordering must have a positive probability.
    tolerance : float
        The relative error that each probability may have, if they are floats.

    Returns
    -------
    dict or None
        The weight of each set, or None if there are no such weights. Only ratios between sets of one size matter.

    Examples
    --------
    >>> from toricperm.models.decomposability import choice_weights
    >>> weights = choice_weights([1, 1, 2, 2, 3, 3])
    >>> weights[frozenset({3})] / weights[frozenset({1})]
    Fraction(3, 1)
    """
    p = Distribution.of(distribution)
    if len(p) != factorial(p.n):
        raise InputError("choice weights are defined for a strictly positive distribution, and this one has zeros")
    edges, items = edge_totals(p), frozenset(range(1, p.n + 1))
    weights: dict[frozenset[int], Probability] = {}
    # The sets over one set fix each other's ratios, and that spreads through each size:
    # in lexicographic order, each set but the first of its size shares a larger set with an earlier one.
    for before in sorted(set_totals(edges), key=lambda chosen: (len(chosen), sorted(chosen))):
        masses = {before | {item}: edges[before, item] for item in items - before}
        anchor = next((after for after in masses if after in weights), None)
        scale = 1 / sum(masses.values()) if anchor is None else weights[anchor] / masses[anchor]
        for after, mass in masses.items():
            if not product_is_one([weights.setdefault(after, scale * mass), scale * mass], [1, -1], tolerance):
                return None
    return weights
