from collections import Counter
from itertools import combinations, islice, product

import networkx as nx
import numpy as np
import pytest

from tests import oracle
from toricperm import InputError, TooLarge, markov_basis, model, verify
from toricperm.combinatorics.posets.ideal_walks import IdealWalks
from toricperm.models.theorem_moves import random_move, theorem_moves


def unsigned(moves):
    return [frozenset((move.plus, move.minus)) for move in moves]


def statistics(name, move, side):
    return Counter(f for column, _ in side for f in oracle.features(name, move.labels[column].items))


def random_constraints(seed, n, relations):
    rng = np.random.default_rng(seed)
    names, masks = rng.permutation(n).tolist(), [0] * n
    for earlier, later in rng.permutation(list(combinations(range(n), 2)))[:relations]:
        masks[names[later]] |= 1 << names[earlier]
    return masks


@pytest.mark.parametrize(
    ("name", "n", "max_degree", "degrees"),
    [
        ("L", 2, None, {}),
        ("L", 3, None, {}),
        ("L", 4, None, {2: 6}),
        ("L", 5, None, {2: 270}),
        ("L", 6, None, {2: 10890}),
        ("L", 7, None, {2: 492030}),
        ("S", 2, None, {}),
        ("S", 3, None, {3: 1}),
        ("S", 4, None, {2: 6, 3: 64, 4: 93}),
        ("S", 5, 4, {2: 270, 3: 5280, 4: 41025}),
    ],
)
def test_auto_writes_down_as_many_moves_as_an_engine_finds(name, n, max_degree, degrees):
    basis = model(name, n).markov_basis(max_degree=max_degree)
    assert (basis.degrees, basis.backend, basis.complete) == (degrees, "closed form", max_degree is None)
    assert "Theorem 3." in basis.grounds


def test_the_stream_is_theorem_3_3_as_printed():
    column = {ordering: index for index, ordering in enumerate(oracle.orderings(5))}
    printed = set()
    for first, second, k in product(column, column, range(5)):
        if set(first[:k]) == set(second[:k]):
            sides = (first, second), (first[:k] + second[k:], second[:k] + first[k:])
            printed.add(frozenset(tuple(sorted((column[o], 1) for o in side)) for side in sides))
    streamed = unsigned(theorem_moves(model("L", 5)))
    assert len(streamed) == 270
    assert set(streamed) == {move for move in printed if len(move) == 2}


def test_the_stream_of_l_6_has_ninety_spare_moves():
    streamed = unsigned(theorem_moves(model("L", 6)))
    assert len(streamed) == len(set(streamed)) == 10980
    assert set(unsigned(model("L", 6).markov_basis())) < set(streamed)


@pytest.mark.parametrize("name", ["L", "S"])
@pytest.mark.parametrize(
    ("seed", "n", "relations"), [(0, 4, 0), *((s, 5, 2) for s in range(4)), *((s, 6, 5) for s in range(6))]
)
def test_closed_forms_agree_with_the_engine_on_any_poset(name, seed, n, relations):
    subject = model(name, n, predecessors=random_constraints(seed, n, relations))
    cut, streamed = subject.markov_basis(), list(theorem_moves(subject))
    assert cut.degrees == markov_basis(subject.design).degrees
    assert verify(subject.design, cut) and verify(subject.design, streamed)
    assert len(set(unsigned(streamed))) == len(streamed)
    assert set(unsigned(cut)) <= set(unsigned(streamed))


def test_s_5_needs_moves_as_long_as_the_chordless_cycles_of_desargues_graph():
    basis = model("S", 5).markov_basis()
    lengths = Counter(len(cycle) // 2 for cycle in nx.chordless_cycles(nx.desargues_graph()))
    middle = [c for d in range(3, 11) for c in IdealWalks((0,) * 5).cycles(d, chordless=True)]
    assert Counter(len(cycle.lower) for cycle in middle if cycle.lower[0].bit_count() == 2) == lengths
    assert basis.complete and max(basis.degrees) == max(lengths)


def test_four_independent_swaps_need_a_tree_in_each_cube():
    """Pairs in series: 16 orderings, the 4-cube, whose ideal has C(17, 2) - 3^4 quadrics."""
    subject = model("L", 8, predecessors=[(1 << item // 2 * 2) - 1 for item in range(8)])
    assert subject.markov_basis().degrees == {2: 136 - 81}
    assert verify(subject.design, subject.markov_basis())


@pytest.mark.parametrize("name", ["L", "S"])
def test_moves_for_forty_items_keep_the_statistics(name):
    subject, rng = model(name, 40), np.random.default_rng(0)
    moves = [*islice(theorem_moves(subject), 3), *(random_move(subject, rng) for _ in range(12))]
    for move in moves:
        assert move.plus and statistics(name, move, move.plus) == statistics(name, move, move.minus)
    assert (max(move.degree for move in moves) > 2) == (name == "S")


def test_random_moves_reach_every_move_with_both_signs():
    subject, rng = model("S", 4, predecessors=[0, 1, 0, 0]), np.random.default_rng(0)
    moves = list(theorem_moves(subject))
    assert {random_move(subject, rng) for _ in range(1500)} == {*moves, *(-move for move in moves)}


def test_a_model_without_moves_or_without_a_theorem_says_so():
    with pytest.raises(InputError, match="no moves"):
        random_move(model("L", 3), 0)
    with pytest.raises(InputError, match="only L and S"):
        theorem_moves(model("bi-L", 4))


@pytest.mark.parametrize(("name", "n"), [("L", 10), ("S", 6)])
def test_a_basis_that_cannot_fit_is_refused_with_its_size(name, n):
    with pytest.raises(TooLarge, match=r"\d,\d{3},\d{3}"):
        model(name, n).markov_basis()
