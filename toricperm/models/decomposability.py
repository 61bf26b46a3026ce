"""Whether a distribution on orderings is L-, S-, bi-L- or bi-S-decomposable, or quasi-independent.

Zeros are allowed. Answers are exact for rational probabilities; a float may be off by the factor 1 +
`tolerance`.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from toricperm._core.display import Summarised, Summary
from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.membership import evidence, locate
from toricperm.algebra.probabilities import TOLERANCE, Probability, product_is_one
from toricperm.combinatorics.permutations import Ordering, inverses, lexicographic_index, orderings_at
from toricperm.combinatorics.posets.ideal_lattice import members
from toricperm.errors import InputError
from toricperm.models.distribution import Distribution
from toricperm.models.rankings.path_model import PathModel
from toricperm.models.rankings.registry import model as named_model

Items = tuple[int, ...]
Edge = tuple[frozenset[int], int]


@dataclass(frozen=True, repr=False)
class Decomposition(Summarised):
    """Whether a property holds, with `parameters` if so and a witness if not.

    The witness is a `binomial` that vanishes wherever the property holds, and not here. For a mere limit of
    such distributions there is none, and `forced` is an ordering of probability 0 whose parameters must all
    be positive.
    """

    name: str
    exact: bool
    parameters: Mapping[Any, Any] | None = None
    binomial: Binomial | None = None
    forced: Ordering | None = None

    @property
    def holds(self) -> bool:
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


def l_decomposition(distribution: Any, tolerance: float = TOLERANCE) -> Decomposition:
    """The sets of the first k items form a Markov chain. Parameters: P(next item | set), by (set, item).

    Only the support is visited, so n may be large.
    """
    p = Distribution.of(distribution)
    if (four := _broken_swap(p, tolerance)) is not None:
        binomial = _binomial(np.array(four) - 1, [1, 1, -1, -1])
        return Decomposition("L-decomposable", p.exact, binomial=binomial)
    edges = edge_totals(p)
    sets = set_totals(edges)
    return Decomposition("L-decomposable", p.exact, {edge: mass / sets[edge[0]] for edge, mass in edges.items()})


def _binomial(orderings: Any, exponents: list[int]) -> Binomial:
    return Binomial.from_entries(
        lexicographic_index(orderings), exponents, named_model("L", orderings.shape[1]).outcomes
    )


def _in_model(name: str, model: PathModel, keys: Any, p: Distribution, tolerance: float) -> Decomposition:
    found = locate(model, p, tolerance)
    # The rows of both models span the constant, so it comes out as 1, and serves as the full set's parameter.
    parameters = found.parameters and dict(zip(keys, (*found.parameters, found.constant), strict=False))
    return Decomposition(name, p.exact, parameters or None, found.binomial, found.forced)


def s_decomposition(distribution: Any, tolerance: float = TOLERANCE) -> Decomposition:
    """The probability is a product of weights of the sets of the first k items. Parameters: by set."""
    p = Distribution.of(distribution)
    model = named_model("S", p.n)

    def sets() -> Iterator[frozenset[int]]:
        for mask in model.lattice.masks[1:].tolist():
            yield frozenset(item + 1 for item in members(mask))

    return _in_model("S-decomposable", model, sets(), p, tolerance)


def quasi_independence(distribution: Any, tolerance: float = TOLERANCE) -> Decomposition:
    """The probability is a product of weights of each item in its place. Parameters: by (place, item)."""
    p = Distribution.of(distribution)
    cells = product(range(1, p.n + 1), repeat=2)
    return _in_model("quasi-independent", named_model("birkhoff", p.n), cells, p, tolerance)


def _both_ways(test: Callable[[Any, float], Decomposition], distribution: Any, tolerance: float) -> Decomposition:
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


def bi_l_decomposition(distribution: Any, tolerance: float = TOLERANCE) -> Decomposition:
    """The ordering and its inverse are both L-decomposable. Parameters: "ordering" and "inverse"."""
    return _both_ways(l_decomposition, distribution, tolerance)


def bi_s_decomposition(distribution: Any, tolerance: float = TOLERANCE) -> Decomposition:
    """The ordering and its inverse are both S-decomposable. Parameters: "ordering" and "inverse"."""
    return _both_ways(s_decomposition, distribution, tolerance)


def choice_weights(distribution: Any, tolerance: float = TOLERANCE) -> dict[frozenset[int], Probability] | None:
    """Return weights of sets to which the chances of the next set are proportional, or None.

    The distribution must be strictly positive. By Theorem 3.11 it is S-decomposable exactly if it is
    L-decomposable and has such weights. The sets over one set fix each other's ratios, which spreads through
    each size.
    """
    p = Distribution.of(distribution)
    if len(p) != named_model("S", p.n).outcome_count:
        raise InputError("choice weights are defined for a strictly positive distribution, and this one has zeros")
    edges, items = edge_totals(p), frozenset(range(1, p.n + 1))
    weights: dict[frozenset[int], Probability] = {}
    # In lexicographic order, each set but the first of its size shares a larger set with an earlier one.
    for before in sorted(set_totals(edges), key=lambda chosen: (len(chosen), sorted(chosen))):
        masses = {before | {item}: edges[before, item] for item in items - before}
        anchor = next((after for after in masses if after in weights), None)
        scale = 1 / sum(masses.values()) if anchor is None else weights[anchor] / masses[anchor]
        for after, mass in masses.items():
            if not product_is_one([weights.setdefault(after, scale * mass), scale * mass], [1, -1], tolerance):
                return None
    return weights
