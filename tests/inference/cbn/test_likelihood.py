from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given

from tests import poset_oracle as brute
from toricperm import Genotypes, Poset, TooLarge
from toricperm.inference.cbn.checking import pair_chances
from toricperm.inference.cbn.likelihood import e_step, sums_over
from toricperm.inference.cbn.neighbours import KINDS_OF_MOVE, lower_covers, moved, poset_of, relation_matrix
from toricperm.inference.cbn.screening import guessed_gains


def brute_value(genotypes, relations, point):
    return brute.log_likelihood(genotypes, relations, point[:-2], tuple(point[-2:]))


@given(brute.generating_relations(most=6))
def test_the_e_step_gives_the_likelihood_and_its_gradient(case):
    elements, relations = case
    rng = np.random.default_rng(len(relations))
    genotypes = Genotypes.tally(elements, rng.integers(-1, 2, (8, len(elements))), rng.integers(1, 4, 8))
    point, direction = rng.uniform(0.1, 0.45, (2, len(elements) + 2))
    value, hits, trials = e_step(sums_over(genotypes, Poset(relations, elements)), point)
    before, at, after = (brute_value(genotypes, relations, point + step * direction) for step in (-1e-6, 0, 1e-6))
    assert value == pytest.approx(at)
    slope = (hits / point - (trials - hits) / (1 - point)) @ direction
    assert slope == pytest.approx((after - before) / 2e-6, abs=1e-5)


@pytest.mark.parametrize("density", [0.15, 0.3, 0.6])
def test_the_likelihood_of_many_blocks_on_twelve_events_is_the_sum_over_all_ideals(density):
    rng, events = np.random.default_rng(1), list(range(12))
    relations = [pair for pair in combinations(rng.permutation(12).tolist(), 2) if rng.random() < density]
    rows, theta = rng.integers(-1, 2, (700, 12)), rng.uniform(0.2, 0.9, 12)
    truths = brute.genotype_probabilities(events, relations, theta)
    occurred = np.array([[event in truth for event in events] for truth in truths], int)
    read = np.array([[0.97, 0.03, 1], [0.2, 0.8, 1]])[occurred[:, None], rows].prod(axis=2)
    value = e_step(sums_over(Genotypes.tally(events, rows), Poset(relations, events)), np.append(theta, [0.03, 0.2]))[0]
    assert value == pytest.approx(np.log(list(truths.values()) @ read).sum(), rel=1e-12)


def test_the_likelihood_of_a_chain_of_a_hundred_events_is_a_sum_over_its_prefixes():
    rng = np.random.default_rng(0)
    order, theta = rng.permutation(100), rng.uniform(0.9, 1, 100)
    rows = rng.integers(0, 2, (1, 100)).repeat(101, axis=0)
    rows[np.arange(100), np.arange(100)] ^= 1  # Rows that differ in one cell only, in each word of the tally.
    chances = np.append(1, theta[order].cumprod()) * np.append(1 - theta[order], 1)
    read = np.array([[0.9, 0.1], [0.3, 0.7]])[np.tri(101, 100, -1, int)[:, None], rows[:, order]].prod(axis=2)
    sums = sums_over(Genotypes.tally(range(100), rows), Poset(pairwise(order.tolist()), range(100)))
    assert e_step(sums, np.append(theta, [0.1, 0.3]))[0] == pytest.approx(np.log(chances @ read).sum(), rel=1e-12)


def test_a_poset_with_too_large_a_diagram_is_refused():
    rng = np.random.default_rng(0)
    poset = Poset([(int(a), b) for b in range(50, 150) for a in rng.choice(50, 3, replace=False)], range(150))
    with pytest.raises(TooLarge, match="diagram"):
        sums_over(Genotypes.tally(range(150), np.ones((1, 150))), poset)


@given(brute.generating_relations(least=2, most=5))
def test_the_chances_of_pairs_are_margins_of_the_whole_law(case):
    elements, relations = case
    point = np.random.default_rng(len(relations)).uniform(0.1, 0.45, len(elements) + 2)
    chances = pair_chances(relation_matrix(Poset(relations, elements)), point)
    for (a, b), (x, y) in product(combinations(range(len(elements)), 2), product((0, 1), repeat=2)):
        row = [{a: x, b: y}.get(event, -1) for event in range(len(elements))]
        joint = brute.joint_probabilities(elements, relations, point[:-2], tuple(point[-2:]), row)
        assert chances[x, y, a, b] == pytest.approx(sum(joint.values()))


@given(brute.generating_relations(least=2, most=5))
def test_every_move_gives_a_poset_and_its_covers(case):
    elements, relations = case
    below = relation_matrix(Poset(relations, elements))
    for a, b, kind in product([0, 1], range(len(elements)), range(KINDS_OF_MOVE)):
        if a != b and moved(below, lower_covers(below)[0], a, b, kind, new := np.empty_like(below)):
            poset = poset_of(new, elements)
            assert (relation_matrix(poset) == new).all() and lower_covers(new)[1] == len(poset.covers)


def test_on_two_events_the_guess_from_pairs_is_the_true_gain():
    genotypes = Genotypes.tally("ab", np.array([[0, 0], [1, 0], [0, 1], [1, 1]]), np.array([30, 25, 3, 42]))
    moves, chances = np.array([[0, 1, 0]]), np.array([0.7, 0.42, 0.05, 0.1])
    guess = guessed_gains(np.zeros((2, 2), bool), moves, chances, genotypes.pair_tables(), 2.0)[0][0]
    gain = brute_value(genotypes, [("a", "b")], [0.7, 0.6, 0.05, 0.1]) - brute_value(genotypes, [], chances)
    assert guess == pytest.approx(gain - 2)
