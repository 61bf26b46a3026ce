from itertools import combinations, pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from matplotlib.figure import Figure

from tests import poset_oracle as brute
from tests.oracle import orderings
from toricperm import InputError, Poset, TooLarge
from toricperm.combinatorics.posets.catalogue import all_posets


@given(brute.generating_relations())
def test_relations_covers_ideals_and_extensions_match_brute_force(case):
    elements, relations = case
    poset, closed = Poset(relations, elements), brute.closure(relations)
    assert set(poset.relations) == closed
    assert set(poset.covers) == {(a, b) for a, b in closed if not any({(a, c), (c, b)} <= closed for c in elements)}
    assert set(poset.dual().relations) == {(b, a) for a, b in closed}
    ideals = brute.ideals(elements, relations)
    assert set(poset.ideals()) == set(ideals) == set(filter(poset.is_ideal, brute.subsets(elements)))
    assert poset.count_ideals() == len(poset.ideals()) == len(ideals)
    extensions = orderings(len(elements), relations)
    assert sorted(poset.linear_extensions()) == extensions
    assert poset.count_linear_extensions() == len(extensions)


@given(brute.generating_relations())
def test_chains_are_the_totally_ordered_subsets(case):
    elements, relations = case
    poset, closed = Poset(relations, elements), brute.closure(relations)
    chains = {s for s in brute.subsets(elements) if all({(a, b), (b, a)} & closed for a, b in combinations(s, 2))}
    listed = list(poset.chains())
    assert len(listed) == len(chains) and set(map(frozenset, listed)) == chains
    assert all(set(pairwise(chain)) <= closed for chain in listed)
    assert set(filter(poset.is_chain, brute.subsets(elements))) == chains
    assert set(map(frozenset, poset.maximal_chains())) == {c for c in chains if not any(c < d for d in chains)}


def test_posets_are_counted_up_to_isomorphism():
    assert [len(all_posets(n)) for n in range(7)] == [1, 1, 2, 5, 16, 63, 318]


@given(brute.generating_relations())
def test_a_poset_comes_back_from_its_lattice_of_ideals(case):
    poset = Poset(case[1], case[0])
    lattice = poset.ideal_lattice()
    assert set(lattice.relations) == {(g, h) for g in lattice for h in lattice if g < h}
    verdict = lattice.distributivity()
    assert verdict and verdict.poset.is_isomorphic(poset)
    assert lattice.join_irreducibles().is_isomorphic(poset) and lattice.meet_irreducibles().is_isomorphic(poset)
    assert all((verdict.ideals[g] < verdict.ideals[h]) == (g < h) for g in lattice for h in lattice)


def bound(poset, x, y):
    """The least upper bound, or None."""
    above = [z for z in poset if all(w == z or poset.less(w, z) for w in (x, y))]
    return next((z for z in above if all(z == w or poset.less(z, w) for w in above)), None)


@pytest.mark.parametrize(("n", "lattices", "distributive"), [(1, 1, 1), (4, 2, 2), (5, 5, 3), (6, 15, 5)])
def test_lattices_are_counted_and_every_refusal_has_a_true_witness(n, lattices, distributive):
    verdicts = {poset: poset.distributivity() for poset in all_posets(n)}
    assert sum(verdict.is_lattice for verdict in verdicts.values()) == lattices
    assert sum(map(bool, verdicts.values())) == distributive
    for poset, verdict in verdicts.items():
        dual = poset.dual()
        if not verdict.is_lattice:
            assert None in (bound(poset, *verdict.witness), bound(dual, *verdict.witness))
        elif not verdict:
            x, y, z = verdict.witness
            assert bound(dual, x, bound(poset, y, z)) != bound(poset, bound(dual, x, y), bound(dual, x, z))


def test_a_long_chain_is_distributive():
    assert len(Poset(pairwise(range(300))).distributivity().poset) == 299


def test_a_graph_gives_the_same_poset_as_its_edges():
    assert Poset(nx.DiGraph(brute.SLIDES)) == Poset(brute.SLIDES, [4, 3, 2, 1])
    assert Poset(np.array(brute.SLIDES)).elements == Poset(Poset(brute.SLIDES)).elements == (1, 3, 2, 4)
    assert Poset(brute.SLIDES) != Poset(brute.SLIDES, range(1, 6))


@pytest.mark.parametrize(
    ("relations", "elements", "message"),
    [
        ([("z", "a"), ("a", "b"), ("b", "c"), ("c", "a")], None, "cycle: a < b < c < a"),
        ([(1, 1)], None, "cycle: 1 < 1"),
        ([(1, 2, 3)], None, "is a pair"),
        ([(1, 2)], [1], "names 2"),
        ([], [1, 1], "listed twice"),
        (nx.Graph([(1, 2)]), None, "undirected"),
        (("KR", "AS"), None, "is a pair .* not 'KR'"),
        ([{"from": 1, "to": 2}], None, "is a pair"),
        ({1: 2}, None, "dict does not say which"),
        (pd.DataFrame({"to": [1], "of": [2]}), None, "DataFrame does not say which"),
        ("order.txt", None, "read_poset"),
        ([(1, None)], None, "None cannot be an element"),
        (np.array([[1, np.nan]]), None, "nan cannot be an element"),
        ([(1, pd.NA)], None, "<NA> cannot be an element"),
        ([([1], 2)], None, "cannot be an element"),
        ([(1, 2), ("2", 3)], None, "2 and '2' have the same name"),
    ],
)
def test_bad_relations_are_named(relations, elements, message):
    with pytest.raises(InputError, match=message):
        Poset(relations, elements)


def test_a_lattice_too_large_to_list_is_refused_but_counted():
    poset = Poset([], range(40))
    assert poset.count_ideals() == 2**40
    for listing in poset.ideals, poset.ideal_lattice:
        with pytest.raises(TooLarge, match="1,099,511,627,776"):
            listing()


def test_a_hasse_diagram_puts_covers_upwards_and_shows_names_as_text():
    poset = Poset([("$a^$", "b"), ("b", "c"), ("$a^$", "c"), ("d", "c")])
    ax = poset.draw(Figure().subplots(), support=dict.fromkeys(poset.covers, 0.25))
    ax.figure.draw_without_rendering()
    height = {text.get_text(): text.get_position()[1] for text in ax.texts}
    assert len(ax.lines) == 3 and "25%" in height
    assert all(height[a] < height[b] for a, b in poset.covers)


def test_a_cover_without_support_is_named():
    with pytest.raises(InputError, match=r"none to \(2, 4\)"):
        Poset(brute.SLIDES).draw(Figure().subplots(), support={(1, 3): 1, (2, 3): 0.5})


def test_a_dict_of_marks_is_not_taken_for_the_set_of_its_keys():
    with pytest.raises(InputError, match="set or a list"):
        Poset([(1, 2)]).is_ideal({1: 0, 2: 1})
