from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from hypothesis import given
from scipy.stats import chisquare

from tests import poset_oracle as brute
from toricperm import ConjunctiveNetwork, InputError, Poset, TooLarge, implicitize
from toricperm._io.archive import read_archive
from toricperm.combinatorics.posets.catalogue import all_posets

NETWORK = ConjunctiveNetwork(Poset(brute.SLIDES, [1, 2, 3, 4]))


@given(brute.generating_relations())
def test_probabilities_and_both_changes_of_coordinates_match_brute_force(case):
    elements, relations = case
    network = ConjunctiveNetwork(Poset(relations, elements))
    theta = [Fraction(e, 2 * e + 3) for e in elements]
    by_genotype = brute.genotype_probabilities(elements, relations, theta)
    ideals = list(network.poset.ideals())
    assert list(network.genotypes) == ["".join(str(int(e in g)) for e in elements) for g in ideals]
    p = [by_genotype[g] for g in ideals]
    assert network.probabilities(theta) == pytest.approx(list(map(float, p)))
    point = dict(zip(network.theta, map(sympy.Rational, theta), strict=True))
    assert [value.xreplace(point) for value in network.parametrisation().values()] == p
    anything = [Fraction(1, i + 2) for i in range(len(ideals))]
    q = [sum(value for g, value in zip(ideals, anything, strict=True) if h <= g) for h in ideals]
    assert list(network.to_q(anything)) == q and list(network.to_p(q)) == anything


def test_simulated_genotypes_follow_the_model_and_its_errors():
    theta, error = [0.7, 0.6, 0.5, 0.4], 0.1
    network = ConjunctiveNetwork(Poset(brute.SLIDES, [4, 3, 2, 1]))
    table = network.simulate(dict(enumerate(theta, 1)), 20_000, error_rate=error, rng=0)
    truths = brute.genotype_probabilities([1, 2, 3, 4], brute.SLIDES, theta)
    readings = brute.subsets([1, 2, 3, 4])
    expected = [
        sum(p * error ** len(g ^ r) * (1 - error) ** (4 - len(g ^ r)) for g, p in truths.items()) for r in readings
    ]
    observed = [(table == [e in reading for e in table]).all(axis=1).sum() for reading in readings]
    assert chisquare(observed, 20_000 * np.array(expected)).pvalue > 0.01


def test_the_homogeneous_basis_is_as_the_theorem_states():
    p = dict(zip(NETWORK.poset.ideals(), NETWORK.variables(), strict=True))
    linear, *quadrics = (sympy.Poly(f, *p.values()) for f in NETWORK.groebner_basis(reduced=False))
    assert linear.as_expr() == sum(p.values()) - 1
    by_leader = {quadric.LM("grevlex").as_expr(): quadric for quadric in quadrics}
    pairs = [(g, h) for g in p for h in p if not (g <= h or h <= g)]
    assert len(quadrics) == len(pairs) // 2
    for g, h in pairs:
        quadric = by_leader[p[g] * p[h]]
        assert quadric.is_homogeneous and quadric.LC("grevlex") == 1
        assert quadric.coeff_monomial(p[g | h] * p[g & h]) == -1


@pytest.mark.parametrize("poset", [*all_posets(2), *all_posets(3), NETWORK.poset], ids=lambda p: str(p.below))
def test_sympy_reduces_the_homogeneous_basis_to_the_reduced_one(poset):
    network = ConjunctiveNetwork(poset)
    stated, reduced = network.groebner_basis(reduced=False), network.groebner_basis()
    assert set(sympy.groebner(list(stated), *network.variables(), order="grevlex").exprs) == set(reduced)
    assert stated == reduced


def test_the_homogeneous_basis_of_two_unrelated_events_is_not_reduced():
    network = ConjunctiveNetwork(Poset([], "ab"))
    empty = network.variables()[0]
    assert network.groebner_basis(reduced=False).generators[1].has(empty)
    assert not network.groebner_basis().generators[1].has(empty)
    assert network.groebner_basis() == implicitize(network.parametrisation(), "sympy")


@pytest.mark.parametrize(
    ("theta", "message"),
    [
        ([0.5, 0.5], "each of the 4"),
        ([0.5], "each of the 4"),
        ({1: 0.5}, 'event "2"'),
        ([0, 1, 1.5, 0], '"3" is 1.5'),
        (dict.fromkeys(range(1, 6), 0.5), '"5", which is not one of the events'),
        (pd.Series(0.5, index=[1, 2, 3, 3]), '"3" twice'),
        (pd.DataFrame([[0.5] * 4]), "data frame"),
        ({0.1, 0.2, 0.3, 0.4}, "whose order is clear"),
        ([0.5, 0.5, None, 0.5], "must be numbers"),
    ],
)
def test_bad_parameters_are_named(theta, message):
    with pytest.raises(InputError, match=message):
        NETWORK.probabilities(theta)


def test_what_cannot_be_listed_is_refused_but_can_be_simulated():
    wide = ConjunctiveNetwork(Poset([], range(40)))
    assert wide.simulate(0.5, 3, rng=0).shape == (3, 40)
    with pytest.raises(TooLarge):
        wide.probabilities(0.5)
    for size in 12, 18:
        with pytest.raises(TooLarge):
            ConjunctiveNetwork(Poset([], range(size))).groebner_basis()


def test_labelled_parameters_are_matched_by_event():
    theta = {1: 0.7, 2: 0.6, 3: 0.5, 4: 0.4}
    expected = brute.genotype_probabilities([1, 2, 3, 4], brute.SLIDES, theta.values())
    for labelled in (
        pd.Series(theta).sort_values(),
        {str(event): theta[event] for event in (4, 2, 3, 1)},
        pd.Series(theta.values()).sort_values(),
    ):
        assert NETWORK.probabilities(labelled) == pytest.approx([expected[g] for g in NETWORK.poset.ideals()])


def test_events_that_are_numbered_out_of_order_keep_their_numbers():
    network = ConjunctiveNetwork(brute.SLIDES)
    assert network.events == (1, 3, 2, 4)
    assert list(map(str, network.theta)) == ["theta_1", "theta_3", "theta_2", "theta_4"]
    with pytest.raises(InputError, match="that order or their numbers"):
        network.probabilities([0.7, 0.6, 0.5, 0.4])
    assert network.probabilities([0.5] * 4).sum() == 1


def test_labelled_coordinates_are_matched_by_genotype():
    table = NETWORK.simulate(0.6, 300, rng=0)
    ideals = list(NETWORK.poset.ideals())
    at_least = [table[list(ideal)].all(axis=1).sum() for ideal in ideals]
    for counts in (
        table.value_counts(),
        table[[4, 2, 1, 3]].value_counts(),
        table.astype(str).agg("".join, axis=1).value_counts(),
        dict(pd.Series([frozenset(table.columns[row == 1]) for row in table.to_numpy()]).value_counts()),
    ):
        assert NETWORK.to_q(counts).tolist() == at_least
    q = pd.Series(at_least, index=list(NETWORK.genotypes)).sort_values()
    assert NETWORK.to_p(q).tolist() == [(table == [e in g for e in table]).all(axis=1).sum() for g in ideals]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"0010": 1}, '"0010" has a value'),
        (pd.DataFrame(np.ones((2, 4))), "data frame"),
        (np.ones((2, 4)), "flat list"),
        (pd.DataFrame([[0] * 4], columns=list("abcd")).value_counts(), '"a", which is not one of the events'),
    ],
)
def test_coordinates_that_fit_no_genotypes_are_refused(values, cause):
    with pytest.raises(InputError, match=cause):
        NETWORK.to_q(values)


def test_a_saved_network_loads_as_the_same_network(tmp_path):
    network = ConjunctiveNetwork(Poset([("b", 1), ("b", (2, 3))], ["lone", 1, (2, 3), "b"]))
    loaded = read_archive(network.save(tmp_path / "network.tpz"))
    assert loaded == network and loaded.events == network.events
    with pytest.raises(InputError, match=r"saved as \.tpz"):
        network.save(tmp_path / "network.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["network.tpz"]
