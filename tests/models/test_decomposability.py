from collections import Counter
from fractions import Fraction
from math import prod

import numpy as np
import pandas as pd
import pytest

from tests import oracle
from toricperm import InputError, Ranking
from toricperm.models import decomposability as properties
from toricperm.models.distribution import Distribution
from toricperm.theorems.bi_decomposability import decomposable_outside_closure, limit_outside_model
from toricperm_backends.budget import Budget

TESTS = {
    "L": properties.l_decomposition,
    "S": properties.s_decomposition,
    "bi-L": properties.bi_l_decomposition,
    "bi-S": properties.bi_s_decomposition,
    "birkhoff": properties.quasi_independence,
}
FACTORS = {
    "L": lambda o: [(frozenset(o[:k]), o[k]) for k in range(len(o))],
    "S": lambda o: [frozenset(o[: k + 1]) for k in range(len(o))],
    "birkhoff": lambda o: list(enumerate(o, 1)),
}


def member(name, n, seed):
    """A distribution of the toric model, with zeros for odd seeds."""
    rng, matrix = np.random.default_rng(seed), oracle.ranking_matrix(name, n)
    parameters = rng.integers(1, 5, len(matrix))
    if seed % 2:
        parameters *= matrix[:, rng.choice(matrix.shape[1], 5)].any(axis=1)
    return Distribution([prod(map(pow, parameters.tolist(), column)) for column in matrix.T.tolist()])


def assert_gives(name, parameters, p):
    for ordering in oracle.orderings(p.n):
        assert prod(parameters.get(factor, 0) for factor in FACTORS[name](ordering)) == p[ordering]


def is_markov_chain(p):
    heads, sets, edges = Counter(), Counter(), Counter()
    for o, mass in p.items():
        for k in range(p.n):
            heads[o[: k + 1]] += mass
            sets[frozenset(o[:k])] += mass
            edges[frozenset(o[:k]), o[k]] += mass
    return all(
        heads[(*h, x)] * sets[frozenset(h)] == heads[h] * edges[frozenset(h), x]
        for h in list(heads)
        for x in range(1, p.n + 1)
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", TESTS)
def test_the_parameters_give_the_distribution_back(name, seed):
    p = member(name, 4 + seed // 2, seed)
    found = TESTS[name](p)
    assert found.holds and found.exact
    if name in FACTORS:
        assert_gives(name, found.parameters, p)
    else:
        assert_gives(name[3:], found.parameters["ordering"], p)
        assert_gives(name[3:], found.parameters["inverse"], p.inverse())


@pytest.mark.parametrize("name", TESTS)
def test_a_nudged_distribution_violates_a_binomial_of_the_model(name):
    weights = member(name, 4, 0).to_vector()
    assert TESTS[name](list(map(float, weights)))
    weights[7] += Fraction(1, 10**30)
    found = TESTS[name](weights)
    assert not found and found.binomial.evaluate(weights) != 0
    assert not (oracle.ranking_matrix(name, 4) @ found.binomial.to_array()).any()


@pytest.mark.parametrize("name", ["L", "S"])
def test_a_witness_from_the_inverse_is_in_the_original_variables(name):
    p = member(name, 4, 0)
    found = TESTS[f"bi-{name}"](p)
    assert found.binomial.evaluate(p.to_vector()) != 0
    assert not (oracle.ranking_matrix(f"bi-{name}", 4) @ found.binomial.to_array()).any()


def test_l_decomposability_is_the_markov_property_on_any_support():
    rng, verdicts = np.random.default_rng(0), Counter()
    for _ in range(150):
        p = Distribution(np.bincount(rng.choice(24, rng.integers(2, 9)), minlength=24))
        found = properties.l_decomposition(p)
        assert found.holds == is_markov_chain(p)
        assert found.holds or found.binomial.evaluate(p.to_vector()) != 0
        verdicts[found.holds] += 1
    assert min(verdicts.values()) > 30


def test_l_decomposability_of_thirty_items_needs_only_the_support():
    middle = tuple(range(3, 29))
    p = {(*head, *middle, *tail): 1 for head in ((1, 2), (2, 1)) for tail in ((29, 30), (30, 29))}
    assert properties.l_decomposition(p)
    assert properties.l_decomposition(dict(list(p.items())[1:])).binomial.degree == 2


def test_a_limit_of_s_is_not_s_decomposable():
    """The sets {1}, {3}, {1,2} and {1,3} have positive weight, so 132 cannot have probability 0."""
    found = properties.s_decomposition({"123": 1, "312": 1})
    assert (found.holds, found.binomial, str(found.forced)) == (False, None, "132")


def test_choice_weights_give_the_conditional_probabilities():
    p = member("S", 5, 0)
    weights = properties.choice_weights(p)
    for (before, item), chance in properties.l_decomposition(p).parameters.items():
        assert chance == weights[before | {item}] / sum(weights[before | {y}] for y in {1, 2, 3, 4, 5} - before)
    assert properties.choice_weights(member("L", 5, 0)) is None


def test_relabelling_multiplies_from_the_left_and_the_right():
    p = Distribution({"2314": 1})
    assert list(map(str, p.relabelled(left="4321"))) == ["3241"]
    assert list(map(str, p.relabelled(right="4321"))) == ["4132"]
    assert list(map(str, p.inverse())) == ["3124"]
    assert Distribution({Ranking([3, 1, 2, 4]): 1}) == p


def test_the_witnesses_of_theorem_3_10_exist_from_four_items_on():
    assert limit_outside_model(3, Budget()) is None and decomposable_outside_closure(3, Budget()) is None
    for p in (limit_outside_model(5, Budget()), decomposable_outside_closure(5, Budget())):
        assert p.exact and is_markov_chain(p) and is_markov_chain(p.inverse())


@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([1] * 5, "n! entries"),
        ({"12": 1, "123": 1}, "not an ordering"),
        ({"12": 1, (1, 2): 1}, "twice"),
        ({}, "positive"),
        ("21", "a weight for each ordering"),
        ({1, 2}, "whose order is clear"),
        (pd.DataFrame([[5, 1]]), "cannot be a data frame"),
        (pd.DataFrame([[2, 3, 1]], columns=list("abc")).value_counts(), "orderings or rankings"),
        (pd.Series([1, 2], index=["12", "12"]), "twice"),
        (pd.Series([1, 2], index=["pie", "soup"]), "not a list of numbers"),
    ],
)
def test_a_bad_distribution_is_named(weights, cause):
    with pytest.raises(InputError, match=cause):
        Distribution(weights)


@pytest.mark.parametrize("label", [str, int, lambda text: tuple(map(int, text))])
def test_a_series_is_matched_by_its_labels(label):
    weights = {"321": 6, "123": 5, "213": 4, "132": 3, "312": 2, "231": 1}
    series = pd.Series({label(ordering): weight for ordering, weight in weights.items()})
    assert Distribution(series).to_vector() == [Fraction(weight, 21) for weight in (5, 3, 4, 1, 2, 6)]


def test_a_sorted_series_keeps_its_positions():
    assert Distribution(pd.Series([3, 1]).sort_values())["12"] == Fraction(3, 4)


def test_a_ranking_does_not_relabel():
    with pytest.raises(InputError, match="or for its inverse"):
        Distribution({"123": 1}).relabelled(left=Ranking([2, 3, 1]))
