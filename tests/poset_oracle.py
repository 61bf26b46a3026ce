"""Posets and conjunctive networks by brute force, sharing no code with the package."""

from itertools import combinations, permutations
from math import log, prod

from hypothesis import strategies as st

SLIDES = [(1, 3), (2, 3), (2, 4)]


@st.composite
def generating_relations(draw, least=1, most=6):
    """The elements 1..n, and pairs without a cycle."""
    n = draw(st.integers(least, most))
    order = draw(st.permutations(range(1, n + 1)))
    return list(range(1, n + 1)), [pair for pair in combinations(order, 2) if draw(st.integers(0, 2)) == 2]


def closure(relations):
    closed = set(relations)
    while more := {(a, d) for a, b in closed for c, d in closed if b == c} - closed:
        closed |= more
    return closed


def subsets(elements):
    return [frozenset(s) for size in range(len(elements) + 1) for s in combinations(elements, size)]


def ideals(elements, relations):
    return [s for s in subsets(elements) if all(a in s for a, b in relations if b in s)]


def labelled_posets(elements):
    pairs = subsets(list(permutations(elements, 2)))
    return [relations for relations in pairs if closure(relations) == relations]


def genotype_probabilities(elements, relations, theta):
    """Multiply the conditional tables of the Bayesian network."""

    def factor(event, chance, genotype):
        chance *= all(a in genotype for a, b in relations if b == event)
        return chance if event in genotype else 1 - chance

    return {
        genotype: prod(factor(event, chance, genotype) for event, chance in zip(elements, theta, strict=True))
        for genotype in ideals(elements, relations)
    }


def joint_probabilities(events, relations, theta, rates, row):
    """The chance of each true genotype together with the readings in `row`, where -1 is unobserved."""
    positive, negative = rates if isinstance(rates, tuple) else (rates, rates)
    read = {(False, 0): 1 - positive, (False, 1): positive, (True, 0): negative, (True, 1): 1 - negative}
    return {
        truth: chance * prod(read[event in truth, cell] for event, cell in zip(events, row, strict=True) if cell >= 0)
        for truth, chance in genotype_probabilities(events, relations, theta).items()
    }


def log_likelihood(genotypes, relations, theta, rates):
    """Sum over every true genotype. `rates` is one rate, or those of false positives and of false negatives."""
    return sum(
        count * log(sum(joint_probabilities(genotypes.events, relations, theta, rates, row).values()))
        for row, count in zip(genotypes.patterns.tolist(), genotypes.counts.tolist(), strict=True)
    )
