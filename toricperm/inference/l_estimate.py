"""The maximum likelihood estimate of L in exact arithmetic, and its sampling distribution (Csiszár's Theorem 3.5)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod
from typing import Any

from toricperm._core.checks import as_list, is_frame, whole_number
from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import PandasObject
from toricperm._core.wording import format_count, listing
from toricperm.algebra.probabilities import Probability
from toricperm.combinatorics.permutations import Ordering, OrderingLike, Ranking, as_ordering
from toricperm.data.ballots import Ballots
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError
from toricperm.models.decomposability import Edge, edge_totals, l_decomposition, set_totals
from toricperm.models.distribution import Distribution, Weights, by_ordering
from toricperm_backends.budget import require_memory

__all__ = ["LEstimate", "estimate_l", "hyper_markov_violation", "sampling_law", "sampling_probabilities"]

EdgeCounts = frozenset[tuple[Edge, int]]


@dataclass(frozen=True, repr=False)
class LEstimate(Summarised):
    """The maximum likelihood estimate of L, in fractions, as `estimate_l` finds it.

    After each set of items, it chooses the next item in the shares in which the sample does. Two estimates are equal
    if they have the same counts, which for one sample size means the same distribution.

    Attributes
    ----------
    n : int
        The number of items, which are numbered from 1.
    flow : frozenset
        Pairs ``((set, item), count)``: how many ballots begin with the set and go on with the item.
    names : tuple of str
        The names of the items 1 to n, if the sample gave them any other than their numbers.

    Examples
    --------
    >>> from toricperm.inference.l_estimate import estimate_l
    >>> estimate_l({"1234": 2, "2143": 1}).transitions[frozenset({1, 2}), 3]
    Fraction(2, 3)
    """

    n: int
    flow: EdgeCounts
    names: tuple[str, ...] = field(default=(), compare=False)

    @cached_property
    def set_counts(self) -> dict[frozenset[int], int]:
        """How many ballots begin with each set, for the sets that some do and that are not full."""
        return set_totals(dict(self.flow))

    @property
    def sample_size(self) -> int:
        """The number of ballots."""
        return self.set_counts[frozenset()]

    @cached_property
    def transitions(self) -> Mapping[Edge, Fraction]:
        """The chances of the next item that are positive, by ``(set so far, item)``."""
        return {edge: Fraction(count, self.set_counts[edge[0]]) for edge, count in self.flow}

    def probability(self, ordering: Iterable[Hashable]) -> Fraction:
        """Return the estimated probability of an `ordering`, which lists the items' names or else their numbers."""
        given: Any = ordering
        if self.names and not isinstance(given, Ranking):
            given = given if isinstance(given, str) else Ordering(given)
            if set(map(str, given)) == set(self.names):
                given = [self.names.index(str(item)) + 1 for item in given]
        edges = edge_totals({as_ordering(given, self.n): 1})
        return Fraction(prod(self.transitions.get(edge, 0) for edge in edges))

    def distribution(self) -> Distribution:
        """Return the estimate as a distribution, which lists the orderings of positive probability."""
        onward, ways = defaultdict(list), Counter({frozenset[int](): 1})
        for (before, item), chance in sorted(self.transitions.items(), key=lambda entry: len(entry[0][0])):
            onward[before].append((item, chance))
            ways[before | {item}] += ways[before]
        size = ways[frozenset(range(1, self.n + 1))]
        require_memory(size * (800 + 40 * self.n), f"a list of the estimate's {format_count(size)} orderings")
        heads: dict[tuple[int, ...], Fraction] = {(): Fraction(1)}
        for _ in range(self.n):
            heads = {(*head, item): p * q for head, p in heads.items() for item, q in onward[frozenset(head)]}
        return Distribution(heads)

    def _split(self, k: int) -> tuple[EdgeCounts, frozenset[tuple[frozenset[int], int]], EdgeCounts]:
        """Return the counts that fix the estimated laws of the first k items, their set, and the rest."""
        head = frozenset(entry for entry in self.flow if len(entry[0][0]) < k)
        return (head, frozenset(entry for entry in self.set_counts.items() if len(entry[0]) == k), self.flow - head)

    def summary(self) -> Summary:
        facts = [("ballots", f"{self.sample_size:,}"), ("transitions seen", f"{len(self.flow):,}")]
        if self.names:
            facts.append(("items", listing(f"{number} = {name}" for number, name in enumerate(self.names, 1))))
        return Summary(f"Exact estimate of L for {self.n} items", facts)


def sampling_probabilities(estimates: Iterable[LEstimate], truth: Weights) -> list[Probability]:
    """Compute the chance that a sample gives each of some estimates, by the formula of Csiszár's Theorem 3.5.

    The ballots that begin with a set choose their next items multinomially, whatever happened before. No sample is
    listed, so the sample size may be large.

    Parameters
    ----------
    estimates : iterable of LEstimate
        The estimates. Each fixes its own sample size.
    truth : Distribution, dict or sequence
        The distribution from which the samples are drawn. It must be L-decomposable.

    Returns
    -------
    list
        The chance of each estimate: a fraction if `truth` is exact, and otherwise a float.

    Examples
    --------
    >>> from toricperm.inference.l_estimate import estimate_l, sampling_probabilities
    >>> sampling_probabilities([estimate_l(["12", "12", "21"])], {"12": 1, "21": 1})
    [Fraction(3, 8)]
    """
    law, chances = Distribution.of(truth), []
    if (found := l_decomposition(law)).parameters is None:
        raise InputError(f"the formula needs an L-decomposable distribution; this one violates {found.binomial}")
    for estimate in as_list(estimates, "the estimates"):
        if estimate.n != law.n:
            raise InputError(f"the distribution is on {law.n} items, and an estimate on {estimate.n}")
        ways = prod(map(factorial, estimate.set_counts.values())) // prod(factorial(c) for _, c in estimate.flow)
        chance = ways * prod(Fraction(found.parameters.get(edge, 0)) ** count for edge, count in estimate.flow)
        chances.append(chance if found.exact else float(chance))
    return chances


def estimate_l(sample: Ballots | Iterable[OrderingLike] | Mapping[Any, int] | PandasObject) -> LEstimate:
    """Estimate the model L from complete orderings, in exact arithmetic.

    Parameters
    ----------
    sample : Ballots, iterable, dict or pandas.Series
        Complete ballots, a list of orderings of 1 to n, or counts that are labelled by such orderings.

    Returns
    -------
    LEstimate
        The maximum likelihood estimate.

    See Also
    --------
    fit : Fit L in floating point, also to partial ballots, with a test of its fit.

    Examples
    --------
    The estimate lets the two orderings swap their second halves.

    >>> from toricperm.inference.l_estimate import estimate_l
    >>> estimate_l({"1234": 2, "2143": 1}).probability("2134")
    Fraction(2, 9)
    """
    entries, names = _numbered(sample) if isinstance(sample, Ballots) else (_counted(sample), ())
    numbers = integer_array([count for _, count in entries], "a sample").tolist()
    if not any(numbers) or min(numbers) < 0:
        raise InputError("a sample needs at least one ordering, and no negative count")
    n = len(as_ordering(entries[0][0]))
    counts: Counter[Ordering] = Counter()
    for (ordering, _), count in zip(entries, numbers, strict=True):
        counts[as_ordering(ordering, n)] += count
    return LEstimate(n, frozenset(edge_totals(+counts).items()), names)


def _numbered(ballots: Ballots) -> tuple[list[tuple[Any, Any]], tuple[str, ...]]:
    """Return the ballots' orderings with their counts, and any names. Items called 1..n keep their numbers."""
    if not ballots.is_complete:
        raise InputError("the exact estimate of L needs complete ballots; fit() takes partial ones")
    numbers, names = [str(item + 1) for item in range(ballots.n)], ballots.items
    if set(names) == set(numbers):
        ballots, names = ballots.reordered(numbers), ()
    return list(zip((ballots.orderings + 1).tolist(), ballots.counts.tolist(), strict=True)), names


def _counted(sample: Any) -> list[tuple[Any, Any]]:
    if is_frame(sample):
        raise InputError("a data frame could hold orderings or rankings; read it with read_rankings first")
    # A series of numbers holds counts, and any other series the orderings themselves.
    holds_counts = isinstance(sample, Mapping) or (hasattr(sample, "iloc") and sample.dtype.kind in "iuf")
    entries = by_ordering(sample, "a sample") if holds_counts else None
    return [(ordering, 1) for ordering in as_list(sample, "a sample")] if entries is None else entries


def sampling_law(
    truth: Weights,
    sample_size: int,
    *,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> dict[LEstimate, Probability]:
    """List every estimate of L that a sample can give, with its chance.

    It goes through all the samples, so it suits only small ones.

    Parameters
    ----------
    truth : Distribution, dict or sequence
        The distribution from which the samples are drawn. It need not be L-decomposable.
    sample_size : int
        The number of ballots in a sample.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    dict
        The chance of each `LEstimate`.

    Examples
    --------
    >>> from toricperm.inference.l_estimate import estimate_l, sampling_law
    >>> law = sampling_law({"12": 1, "21": 1}, 3)
    >>> len(law), law[estimate_l(["12", "12", "21"])]
    (4, Fraction(3, 8))
    """
    law = Distribution.of(truth)
    sample_size = whole_number(sample_size, "the sample size")
    samples = comb(len(law) + sample_size - 1, sample_size)
    size = samples * (600 + 120 * law.n * min(sample_size, len(law)))
    require_memory(size, f"a list of the estimates from {format_count(samples)} samples")
    paths, masses = [list(edge_totals({ordering: 1})) for ordering in law], list(law.values())
    chances: dict[LEstimate, Probability] = defaultdict(int)
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        for sample in combinations_with_replacement(range(len(law)), sample_size):
            budget.check(f"{len(chances):,} estimates")
            orders = factorial(sample_size) // prod(map(factorial, Counter(sample).values()))
            flow = Counter(edge for ballot in sample for edge in paths[ballot])
            chances[LEstimate(law.n, frozenset(flow.items()))] += orders * prod(masses[ballot] for ballot in sample)
    return dict(chances)


def hyper_markov_violation(law: Mapping[LEstimate, Probability], k: int) -> LEstimate | None:
    """Test the hyper Markov property of the estimate of L at one place.

    The property says that the estimated distributions of the first k items and of the remaining ones are independent,
    once that of the set of the first k is given.

    Parameters
    ----------
    law : dict
        The chance of each estimate, in fractions, as `sampling_law` gives it.
    k : int
        The number of places in the first part.

    Returns
    -------
    LEstimate or None
        None if the property holds, and otherwise an estimate whose chance breaks it.

    Examples
    --------
    >>> from toricperm.inference.l_estimate import hyper_markov_violation, sampling_law
    >>> hyper_markov_violation(sampling_law({"1234": 1, "2134": 2}, 3), k=2) is None
    True
    >>> hyper_markov_violation(sampling_law({"1234": 1, "2143": 2}, 3), k=2) is None
    False
    """
    if not all(isinstance(chance, Fraction | int) for chance in law.values()):
        raise InputError("the hyper Markov property is tested exactly, so give the probabilities as fractions")
    tables: dict[Any, dict[tuple[EdgeCounts, EdgeCounts], Probability]] = defaultdict(dict)
    for estimate, chance in law.items():
        if whole_number(k, "k", 0) > estimate.n:
            raise InputError(f"k is a number of places, so it cannot be {k} with {estimate.n} items")
        head, middle, tail = estimate._split(k)
        tables[middle][head, tail] = chance
    for table in tables.values():
        heads: Counter[EdgeCounts] = Counter()
        tails: Counter[EdgeCounts] = Counter()
        for (head, tail), chance in table.items():
            heads[head] += chance
            tails[tail] += chance
        total = sum(heads.values())
        for head, tail in product(heads, tails):
            if table.get((head, tail), 0) * total != heads[head] * tails[tail]:
                return LEstimate(next(iter(law)).n, head | tail)
    return None
