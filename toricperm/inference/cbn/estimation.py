"""The estimate of a poset, and of the parameters of a given one: in closed form where there is one."""

import math
from typing import NamedTuple

import numpy as np

from toricperm.combinatorics.posets.ideal_lattice import MAX_IDEALS, MAX_ITEMS
from toricperm.combinatorics.posets.poset import Poset
from toricperm.data.genotypes import Genotypes
from toricperm.errors import CouldNotFinish, TooLarge
from toricperm.inference.cbn.noise_free import closed_form, largest_compatible_poset, require_compatible
from toricperm_backends.budget import Budget
from toricperm_backends.sparse_rows import Array

_TOLERANCE = 1e-13
_CYCLES_A_ROUND = 50
_ROUNDS = 400
_NO_GAIN = 1e-7


class Estimate(NamedTuple):
    """`error_rate` is None where the data cannot determine it."""

    theta: Array
    error_rate: float | None
    log_likelihood: float
    method: str


def has_closed_form(genotypes: Genotypes, error_rate: float | None) -> bool:
    return error_rate == 0 and genotypes.complete


def best_poset(
    genotypes: Genotypes,
    error_rate: float | None,
    penalty: float,
    patience: int,
    seed: np.random.SeedSequence,
    budget: Budget,
) -> Poset:
    size = len(genotypes.events)
    if has_closed_form(genotypes, error_rate):
        return largest_compatible_poset(genotypes)
    if size == 1:
        return Poset((), genotypes.events)
    if 2**size > MAX_IDEALS:
        raise TooLarge(
            f"a search on {size:,} events meets lattices J(P) of up to 2^{size} genotypes, and the limit is "
            f"2^{MAX_IDEALS.bit_length() - 1}; keep fewer events, or give the poset"
        )
    from toricperm.inference.cbn.search import Search

    search = Search(genotypes, error_rate, penalty, np.random.default_rng(seed), budget)
    return Poset.from_masks(genotypes.events, search.run(patience).below)


def estimate(genotypes: Genotypes, poset: Poset, error_rate: float | None, budget: Budget) -> Estimate:
    """Fit a poset whose elements are the events, in their order."""
    if error_rate == 0:
        require_compatible(genotypes, poset)
    if has_closed_form(genotypes, error_rate) or not (poset.covers or error_rate):
        # Unrelated events are independent, misread or not: every small error rate fits as well as 0.
        theta, log_likelihood = closed_form(genotypes, poset)
        return Estimate(theta, error_rate, log_likelihood, "closed form")
    if len(poset) > MAX_ITEMS:
        raise TooLarge(f"a network of {len(poset):,} events is past the limit of {MAX_ITEMS}")
    return _by_em(genotypes, np.array(poset.below, np.int64), error_rate, budget)


def _by_em(genotypes: Genotypes, below: Array, error_rate: float | None, budget: Budget) -> Estimate:
    from toricperm.inference.cbn.em import matching_point, maximise, starting_chances
    from toricperm.inference.cbn.likelihood import MOST_NODES, ideal_diagram, in_blocks

    nodes, blocks = ideal_diagram(below), in_blocks(genotypes)
    if not len(nodes):
        raise TooLarge(f"J(P) is too large to sum over: its diagram has more than {MOST_NODES:,} nodes")
    free, tolerance = len(below) + (error_rate is None), _TOLERANCE * len(genotypes)
    fits = []
    for rate in (0.005, 0.03, 0.1, 0.2, 0.35) if error_rate is None else (error_rate,):
        point, before = matching_point(below, starting_chances(genotypes, rate)), -math.inf
        for _ in range(_ROUNDS):
            budget.check("fitting the parameters")
            value, settled = maximise(nodes, blocks, point, free, -math.inf, tolerance, _CYCLES_A_ROUND)
            if settled or value - before < _NO_GAIN:
                break
            before = value
        else:
            raise CouldNotFinish(f"EM had not converged after {_ROUNDS * _CYCLES_A_ROUND:,} cycles")
        fits.append(Estimate(point[:-1], float(point[-1]), value, "EM"))
    best = max(fits, key=lambda fit: fit.log_likelihood)
    if best.log_likelihood == -math.inf:
        raise CouldNotFinish("a genotype is so unlikely under this poset and error rate that it rounds to 0")
    return best
