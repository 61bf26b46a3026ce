from itertools import permutations
from math import factorial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toricperm as tp
from toricperm.combinatorics.permutations import all_orderings, as_ordering, inverses, lexicographic_index, orderings_at


@pytest.mark.parametrize("n", range(1, 7))
def test_listing_numbering_and_unnumbering_follow_itertools(n):
    expected = np.array(list(permutations(range(n))))
    assert np.array_equal(all_orderings(n), expected)
    assert np.array_equal(orderings_at(range(len(expected)), n), expected)
    assert lexicographic_index(expected).tolist() == list(range(len(expected)))


@pytest.mark.parametrize("n", [20, 21, 200])
def test_numbers_are_exact_beyond_64_bits(n):
    last = np.arange(n)[None, ::-1]
    assert lexicographic_index(last).tolist() == [factorial(n) - 1]
    assert np.array_equal(orderings_at([factorial(n) - 1], n), last)


def test_a_list_that_cannot_fit_is_refused():
    with pytest.raises(tp.TooLarge, match="18! orderings"):
        all_orderings(18)


def test_an_ordering_is_never_a_ranking():
    assert tp.Ordering([2, 3, 1]).to_ranking() == tp.Ranking([3, 1, 2])
    assert tp.Ordering([1, 2, 3]) != tp.Ranking([1, 2, 3])
    assert tp.Ranking([3, 1, 2]).to_ordering("abc") == tp.Ordering("bca")
    with pytest.raises(tp.InputError, match="to_ordering"):
        tp.Ordering(tp.Ranking([1, 2]))
    with pytest.raises(tp.InputError, match="to_ranking"):
        tp.Ranking(tp.Ordering([1, 2]))


@given(st.permutations(range(7)))
def test_inverting_an_ordering_gives_its_ranking(items):
    ordering = tp.Ordering(item + 1 for item in items)
    assert list(ordering.to_ranking()) == (inverses(np.array(items)) + 1).tolist()
    assert ordering.to_ranking().to_ordering() == ordering


def test_repeats_and_gaps_are_refused():
    with pytest.raises(tp.InputError, match="'b' appears twice"):
        tp.Ordering("abb")
    with pytest.raises(tp.InputError, match="each place from 1 to 3"):
        tp.Ranking([0, 1, 2])


def test_items_of_two_digits_are_separated():
    assert (str(tp.Ordering([2, 1])), str(tp.Ordering([12, 1]))) == ("21", "12,1")


def test_a_labelled_ranking_is_read_by_its_labels():
    places = {3: 1, 1: 2, 2: 3}
    assert tp.Ranking(places) == tp.Ranking(pd.Series(places)) == tp.Ranking([2, 3, 1])
    assert tp.Ranking(pd.Series([2, 3, 1]).sort_values()) == tp.Ranking([2, 3, 1])
    with pytest.raises(tp.InputError, match='"pie", which is not one of the items 1, 2'):
        tp.Ranking(pd.Series({"pie": 2, "soup": 1}))


def test_the_names_of_a_ranking_are_taken_in_the_order_listed():
    names = pd.Series(["ash", "beech", "cedar"], index=[2, 0, 1])
    assert tp.Ranking([1, 2, 3]).to_ordering(names) == tp.Ordering(["ash", "beech", "cedar"])


@pytest.mark.parametrize("items", [{3, 1, 2}, {1: 3, 2: 1, 3: 2}, pd.DataFrame([[3, 1, 2]], columns=[1, 2, 3])])
def test_what_has_no_order_of_its_own_is_no_ordering(items):
    with pytest.raises(tp.InputError, match="whose order is clear"):
        tp.Ordering(items)


@pytest.mark.parametrize("given", ["231", "2, 3, 1", ("2", "3", "1"), np.array([2.0, 3.0, 1.0]), tp.Ranking([3, 1, 2])])
def test_an_ordering_is_the_same_however_it_is_written(given):
    assert repr(as_ordering(given)) == "Ordering([2, 3, 1])"
