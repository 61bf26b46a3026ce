from collections import Counter
from fractions import Fraction
from itertools import product
from math import log, prod

import pandas as pd
import pytest

from toricperm import InputError, Ordering, Ranking, TooLarge, fit, model, read_rankings
from toricperm.inference.l_estimate import estimate_l, hyper_markov_violation, sampling_law, sampling_probabilities
from toricperm.models.distribution import Distribution

CHAIN = Distribution({"1234": 1, "1243": 2, "2134": 3, "2143": 6, "4321": 5})
NO_CHAIN = Distribution({"1234": 2, "1243": 2, "2134": 3, "2143": 6, "4321": 5})


def test_the_estimate_makes_head_and_tail_independent():
    estimate = estimate_l({"1234": 2, "2143": 1})
    assert estimate.distribution() == Distribution({"1234": 4, "1243": 2, "2134": 2, "2143": 1})
    assert (estimate.probability("2134"), estimate.probability("4321")) == (Fraction(2, 9), 0)
    assert estimate == estimate_l(["1234", "1243", "2134"])


def test_the_estimate_reaches_the_likelihood_of_a_numerical_fit():
    counts = [index * index % 7 + 1 for index in range(24)]
    sample = dict(zip(model("L", 4).outcomes, counts, strict=True))
    exact = sum(count * log(estimate_l(sample).probability(ordering)) for ordering, count in sample.items())
    assert exact == pytest.approx(fit(model("L", 4).matrix, counts).log_likelihood)


def test_the_law_of_the_estimate_is_that_of_all_ordered_samples():
    expected = Counter()
    for sample in product(CHAIN, repeat=4):
        expected[estimate_l(sample)] += prod(CHAIN[ordering] for ordering in sample)
    assert sampling_law(CHAIN, 4) == expected
    assert sampling_probabilities(expected, CHAIN) == list(expected.values())
    assert sampling_probabilities([estimate_l(["3124"])], CHAIN) == [0]


def test_the_hyper_markov_property_needs_a_decomposable_truth():
    assert all(hyper_markov_violation(sampling_law(CHAIN, 3), k) is None for k in range(5))
    assert hyper_markov_violation(sampling_law(NO_CHAIN, 3), 2) is not None
    with pytest.raises(InputError, match="L-decomposable"):
        sampling_probabilities([estimate_l(["1234"])], NO_CHAIN)


def test_a_law_that_cannot_fit_is_refused_with_its_size():
    with pytest.raises(TooLarge, match=r"e\+\d+ samples"):
        sampling_law([1] * 24, 100)


@pytest.mark.parametrize(
    "sample", [[], {"12": -1}, {"12": 0.5}, ["12", "123"], pd.DataFrame({"12": [5], "21": [1]}), pd.Series([5, 1])]
)
def test_a_bad_sample_is_refused(sample):
    with pytest.raises(InputError):
        estimate_l(sample)


def test_a_series_holds_counts_by_label_or_the_orderings_themselves():
    orderings = pd.Series(["2143", "1234", "1234"])
    assert estimate_l(orderings.value_counts()) == estimate_l(orderings) == estimate_l({"1234": 2, "2143": 1})


def test_ballots_on_numbered_items_keep_their_numbers():
    ballots = read_rankings({Ordering([2, 3, 1]): 3, Ordering([1, 2, 3]): 1}).reordered("312")
    assert estimate_l(ballots).distribution() == Distribution({"231": 3, "123": 1})


def test_ballots_on_named_items_answer_to_those_names():
    estimate = estimate_l(
        read_rankings({("pie", "soup", "tea"): 3, ("tea", "pie", "soup"): 1}, items=["tea", "soup", "pie"])
    )
    assert "1 = tea, 2 = soup, 3 = pie" in repr(estimate)
    for ordering in (["pie", "soup", "tea"], "321", Ranking([3, 2, 1])):
        assert estimate.probability(ordering) == Fraction(3, 4)


def test_the_hyper_markov_property_is_not_affirmed_at_a_place_that_does_not_exist():
    with pytest.raises(InputError, match="cannot be 5 with 4 items"):
        hyper_markov_violation(sampling_law(NO_CHAIN, 2), 5)
