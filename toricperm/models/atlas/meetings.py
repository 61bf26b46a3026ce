"""How often two hierarchical models intersect in a hierarchical model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from toricperm._core.checks import seed_from, whole_number
from toricperm._core.display import Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath, Seed
from toricperm._io.archive import save_archive, storable
from toricperm.errors import TooLarge
from toricperm.models.atlas.atlas import generator_limit
from toricperm.models.atlas.listing import Generators, Span, spans
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

_MOST_PAIRS = 10**7
_KINDS = {
    "nested": "one holds the other",
    "uniform": "only the uniform distribution",
    "hierarchical": "another hierarchical model",
    "other": "a model that is not hierarchical",
}


@storable("meetings")
@dataclass(frozen=True, repr=False)
class Meetings(Summarised):
    """Ordered pairs of distinct hierarchical models, counted by their intersection. `count_meetings` returns one.

    Attributes
    ----------
    models : int
        The number of models that the pairs are taken from. Relabelled ones count apart.
    nested : int
        The pairs in which one model holds the other.
    uniform : int
        The other pairs that share only the uniform distribution.
    hierarchical : int
        The other pairs that meet in a hierarchical model.
    other : int
        The pairs that meet in a model that is not hierarchical.
    seed : int or None
        The seed, if the pairs are a random sample.

    Examples
    --------
    >>> import toricperm as tp
    >>> found = tp.count_meetings(3)
    >>> found.models, found.pairs
    (51, 2550)
    """

    models: int
    nested: int
    uniform: int
    hierarchical: int
    other: int
    seed: int | None

    @property
    def pairs(self) -> int:
        """The number of pairs that were counted."""
        return self.nested + self.uniform + self.hierarchical + self.other

    def save(self, path: FilePath) -> Path:
        """Write the result to `path`, a ``.tpz`` file, and return the file written."""
        return save_archive(self, path)

    def summary(self) -> Summary:
        """Return what the result prints."""
        rows = [(text, f"{(k := getattr(self, kind)):,}", f"{k / self.pairs:.2%}") for kind, text in _KINDS.items()]
        pairs = f"All {self.pairs:,} pairs" if self.seed is None else f"{self.pairs:,} random pairs (seed {self.seed})"
        return Summary(f"{pairs} of {self.models:,} hierarchical models", (), ("they meet in", "pairs", "share"), rows)


Pair = tuple[int, int, int, int]
"""Two spans by their positions, a symmetry that moves the second, and the number of pairs that this stands for."""


def _all_pairs(generators: Generators, listed: Sequence[Span]) -> Iterator[Pair]:
    if (count := sum(span.copies * (len(listed) - k) for k, span in enumerate(listed))) > _MOST_PAIRS:
        raise TooLarge(f"up to symmetry there are {count:,} pairs, and the limit is {_MOST_PAIRS:,}; give `samples`")
    for second, span in enumerate(listed):
        images = np.sort(generators.images[list(span.maximal)].T, axis=1)
        for symmetry in np.unique(images, axis=0, return_index=True)[1].tolist() if span.maximal else [0]:
            for first in range(second, len(listed)):
                yield first, second, symmetry, listed[first].copies * (1 + (first != second))


def _random_pairs(generators: Generators, listed: Sequence[Span], rng: np.random.Generator) -> Iterator[Pair]:
    ends = np.cumsum([span.copies for span in listed])
    while True:
        first, second = np.searchsorted(ends, rng.integers(ends[-1], size=2), side="right").tolist()
        yield first, second, int(rng.integers(generators.images.shape[1])), 1


def _tally(
    generators: Generators, listed: Sequence[Span], pairs: Iterator[Pair], samples: int | None, budget: Budget
) -> Counter[str]:
    """The generators that two spans share give the largest hierarchical model in both. Is it all that they share?"""

    @lru_cache(maxsize=2**14)
    def facts(position: int) -> tuple[Array, Array]:
        return np.flatnonzero(generators.members(listed[position].fewest)), generators.normals(listed[position].fewest)

    @lru_cache(maxsize=2**16)
    def corank(numbers: frozenset[int]) -> int:
        return len(generators.normals(sorted(numbers, reverse=True)))

    counts = Counter[str]()
    for first, second, symmetry, weight in pairs:
        budget.check(f"{counts.total():,} pairs")
        (ours, normals), (theirs, other_normals) = facts(first), facts(second)
        shared = frozenset(generators.images[theirs, symmetry].tolist()).intersection(ours.tolist())
        if len(shared) == len(ours) == len(theirs):
            continue
        if len(shared) in (len(ours), len(theirs)):
            counts["nested"] += weight
        else:
            of_sum = generators.narrowed(normals, generators.images[list(listed[second].fewest), symmetry])
            fills = corank(shared) == len(normals) + len(other_normals) - len(of_sum)
            counts["other" if not fills else "hierarchical" if shared else "uniform"] += weight
        if samples == counts.total():
            break
    return counts


def count_meetings(
    n: int,
    *,
    max_generators: int | None = None,
    samples: int | None = None,
    rng: Seed = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    progress: bool | Progress | None = None,
) -> Meetings:
    """Count how often two hierarchical models intersect in a hierarchical model, in exact arithmetic.

    Parameters
    ----------
    n : int
        The number of items, from 2 to 5.
    max_generators : int, optional
        Which models to pair, as for `atlas`. All their relabellings and inverses take part.
    samples : int, optional
        Draw so many pairs uniformly, in place of counting all.
    rng : int or numpy.random.Generator, optional
        The seed of those draws.
    timeout, memory, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    Meetings
        The number of pairs of each kind.

    Examples
    --------
    >>> import toricperm as tp
    >>> tp.count_meetings(4, max_generators=1).models
    197
    """
    seed = None if samples is None else seed_from(rng)
    samples = None if samples is None else whole_number(samples, "the number of samples")
    with limited(timeout=timeout, memory=memory, progress=progress) as budget:
        generators = Generators(n)
        listed = sorted(spans(generators, generator_limit(n, max_generators), budget), key=lambda span: span.copies)
        if seed is None:
            pairs = _all_pairs(generators, listed)
        else:
            pairs = _random_pairs(generators, listed, np.random.default_rng(seed))
        counts = _tally(generators, listed, pairs, samples, budget)
    nested, uniform, hierarchical, other = (counts[kind] for kind in _KINDS)
    return Meetings(sum(span.copies for span in listed), nested, uniform, hierarchical, other, seed)
