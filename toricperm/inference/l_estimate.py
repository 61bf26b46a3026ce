"""The maximum likelihood estimate of L in exact arithmetic, and its sampling distribution (Theorem 3.5)."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod
from typing import Any

from toricperm._core.checks import whole_number
from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.wording import format_count
from toricperm.algebra.probabilities import Probability
from toricperm.combinatorics.permutations import Ordering
from toricperm.combinatorics.products import as_ordering
from toricperm.data.matrices import integer_array
from toricperm.errors import InputError
from toricperm.models.decomposability import Edge, edge_totals, l_decomposition, set_totals
from toricperm.models.distribution import Distribution
from toricperm_backends.budget import require_memory

Flow = frozenset[tuple[Edge, int]]


@dataclass(frozen=True, repr=False)
class LEstimate(Summarised):
    """The Markov chain that leaves each set as the sample does. `flow` counts the ballots on each edge.

    For one sample size, two samples have the same estimate exactly if they have the same flow.
    """

    n: int
    flow: Flow

    @cached_property
    def set_counts(self) -> dict[frozenset[int], int]:
        return set_totals(dict(self.flow))

    @property
    def sample_size(self) -> int:
        return self.set_counts[frozenset()]

    @cached_property
    def transitions(self) -> Mapping[Edge, Fraction]:
        """The positive values of P(next item | set so far), by (set, item)."""
        return {edge: Fraction(count, self.set_counts[edge[0]]) for edge, count in self.flow}

    def probability(self, ordering: Any) -> Fraction:
        edges = edge_totals({as_ordering(ordering, self.n): 1})
        return Fraction(prod(self.transitions.get(edge, 0) for edge in edges))

    def distribution(self) -> Distribution:
        """List the orderings of positive probability."""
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

    def split(self, k: int) -> tuple[Flow, frozenset[tuple[frozenset[int], int]], Flow]:
        """Return the counts that fix the estimated laws of the first k items, their set, and the rest."""
        head = frozenset(entry for entry in self.flow if len(entry[0][0]) < k)
        return (head, frozenset(entry for entry in self.set_counts.items() if len(entry[0]) == k), self.flow - head)

    def summary(self) -> Summary:
        facts = [("ballots", f"{self.sample_size:,}"), ("transitions seen", f"{len(self.flow):,}")]
        return Summary(f"Exact estimate of L for {self.n} items", facts)


def sampling_probabilities(estimates: Iterable[LEstimate], truth: Any) -> list[Probability]:
    """Return the chance of each estimate, for a sample of its size from an L-decomposable `truth`.

    The ballots at each set choose their next items multinomially, whatever happened before.
    """
    law, chances = Distribution.of(truth), []
    if (found := l_decomposition(law)).parameters is None:
        raise InputError(f"the formula needs an L-decomposable distribution; this one violates {found.binomial}")
    for estimate in estimates:
        if estimate.n != law.n:
            raise InputError(f"the distribution is on {law.n} items, and an estimate on {estimate.n}")
        ways = prod(map(factorial, estimate.set_counts.values())) // prod(factorial(c) for _, c in estimate.flow)
        chance = ways * prod(Fraction(found.parameters.get(edge, 0)) ** count for edge, count in estimate.flow)
        chances.append(chance if found.exact else float(chance))
    return chances


def estimate_l(sample: Any) -> LEstimate:
    """Estimate L from complete `Ballots`, a list of orderings of 1..n, or their counts as a mapping."""
    if hasattr(sample, "is_complete"):
        if not sample.is_complete:
            raise InputError("the exact estimate of L needs complete ballots; fit() takes partial ones")
        pairs = list(zip((sample.orderings + 1).tolist(), sample.counts.tolist(), strict=True))
    else:
        pairs = list(sample.items()) if isinstance(sample, Mapping) else [(ordering, 1) for ordering in sample]
    numbers = integer_array([count for _, count in pairs], "a sample").tolist()
    if not any(numbers) or min(numbers) < 0:
        raise InputError("a sample needs at least one ordering, and no negative count")
    n = len(as_ordering(pairs[0][0]))
    counts: Counter[Ordering] = Counter()
    for (ordering, _), count in zip(pairs, numbers, strict=True):
        counts[as_ordering(ordering, n)] += count
    return LEstimate(n, frozenset(edge_totals(+counts).items()))


def sampling_law(truth: Any, sample_size: int, **limits: Any) -> dict[LEstimate, Probability]:
    """Return every estimate that a sample from `truth` can give, with its chance.

    It adds up the samples, so `truth` need not be L-decomposable.
    """
    law = Distribution.of(truth)
    sample_size = whole_number(sample_size, "the sample size")
    samples = comb(len(law) + sample_size - 1, sample_size)
    size = samples * (600 + 120 * law.n * min(sample_size, len(law)))
    require_memory(size, f"a list of the estimates from {format_count(samples)} samples")
    paths, masses = [list(edge_totals({ordering: 1})) for ordering in law], list(law.values())
    chances: dict[LEstimate, Probability] = defaultdict(int)
    with limited(**limits) as budget:
        for sample in combinations_with_replacement(range(len(law)), sample_size):
            budget.check(f"{len(chances):,} estimates")
            orders = factorial(sample_size) // prod(map(factorial, Counter(sample).values()))
            flow = Counter(edge for ballot in sample for edge in paths[ballot])
            chances[LEstimate(law.n, frozenset(flow.items()))] += orders * prod(masses[ballot] for ballot in sample)
    return dict(chances)


def hyper_markov_violation(law: Mapping[LEstimate, Probability], k: int) -> LEstimate | None:
    """Test the hyper Markov property at k on an exact `sampling_law`; return None or a counterexample.

    Given the estimated law of the set of the first k items, those of the head and the tail must be
    independent.
    """
    if not all(isinstance(chance, Fraction | int) for chance in law.values()):
        raise InputError("the hyper Markov property is tested exactly, so give the probabilities as fractions")
    tables: dict[Any, dict[tuple[Flow, Flow], Probability]] = defaultdict(dict)
    for estimate, chance in law.items():
        head, middle, tail = estimate.split(k)
        tables[middle][head, tail] = chance
    for table in tables.values():
        heads: Counter[Flow] = Counter()
        tails: Counter[Flow] = Counter()
        for (head, tail), chance in table.items():
            heads[head] += chance
            tails[tail] += chance
        total = sum(heads.values())
        for head, tail in product(heads, tails):
            if table.get((head, tail), 0) * total != heads[head] * tails[tail]:
                return LEstimate(next(iter(law)).n, head | tail)
    return None
