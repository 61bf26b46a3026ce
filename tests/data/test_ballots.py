from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toricperm as tp
from toricperm._io.archive import read_archive, save_archive

ROWS = st.lists(st.tuples(st.sampled_from("NSE"), st.permutations("ABCDE"), st.integers(1, 5)), min_size=1, max_size=15)


def votes(ballots):
    return {ballots.describe(row): count for row, count in enumerate(ballots.counts.tolist())}


def grouped(rows):
    frame = pd.DataFrame([(group, " > ".join(order[:length])) for group, order, length in rows], columns=["g", "order"])
    return tp.read_rankings(frame, columns="order", by="g", partial="top-k", items="ABCDE")


@given(ROWS)
def test_groups_split_into_their_own_ballots_and_add_up_again(rows):
    whole = grouped(rows)
    parts = whole.reordered("EDCBA").split()
    assert {name: part.total for name, part in parts.items()} == Counter(group for group, _, _ in rows)
    for name, part in parts.items():
        assert part.reordered("ABCDE") == grouped([row for row in rows if row[0] == name])
    again = sum(parts.values()).reordered("ABCDE")
    assert again == whole and again.split() == whole.split()


def test_what_was_struck_is_remembered_by_all_that_is_made_from_the_ballots():
    ballots = grouped([("N", "ABCDE", 5), ("S", "BACDE", 2), ("S", "EABCD", 1)]).without("E")
    assert (ballots.total, ballots.provenance.empty) == (2, 1)
    made = [ballots.reordered("DCBA"), ballots.where(ballots.lengths > 2), ballots + ballots, ballots.complete_only()]
    assert {each.provenance.dropped for each in (*made, *ballots.split().values())} == {("E",)}
    assert (made[1].groups, made[2].provenance.empty, made[3].provenance.incomplete) == (("N",), 2, 1)
    assert "The 2 groups are taken together, and not compared." in ballots.provenance.notes()


@pytest.mark.parametrize("partial", ["top-k", "subset"])
def test_ballots_that_prefer_nothing_are_counted_apart(partial):
    ballots = tp.read_rankings([["A", "B", "C"], [], [{"A", "B", "C"}], ["undervote"]], partial=partial)
    assert (votes(ballots), ballots.provenance.empty) == ({"A > B > C": 1}, 3)


def test_no_ballots_hold_an_empty_one():
    with pytest.raises(tp.InputError, match="lists no item"):
        tp.Ballots(("A", "B"), np.array([[-1, -1]]), np.array([1]), np.zeros((1, 2), bool))
    with pytest.raises(tp.InputError, match="no ballot prefers"):
        tp.read_rankings([[{"A", "B"}]])


def test_rankings_of_different_subsets_add_up_and_top_k_ballots_on_other_items_do_not():
    left, right = (tp.read_rankings(rows, partial="subset") for rows in (["A > B", "B > C"], ["C > D"]))
    assert (left + right).items == tuple("ABCD") and votes(left + right) == {"A > B": 1, "B > C": 1, "C > D": 1}
    top = tp.read_rankings([["A"]], partial="top-k", items="ABC")
    for other, message in (left, "cannot be added to rankings of subsets"), (right, "only one side has A, B, D"):
        with pytest.raises(tp.InputError, match=message):
            top + other


@pytest.mark.parametrize(
    "option",
    [
        {"read_as": "rankings"},
        {"partial": "subset"},
        {"counts": [1]},
        {"columns": "A"},
        {"count": "n"},
        {"by": "g"},
        {"spoilt": "skip"},
    ],
)
def test_an_option_that_cannot_act_on_ballots_is_refused(option):
    with pytest.raises(tp.InputError, match="does not apply"):
        tp.read_rankings(grouped([("N", "ABCDE", 2)]), **option)


def test_options_that_can_act_on_ballots_do():
    ballots = tp.read_rankings(
        grouped([("N", "ABCDE", 2), ("N", "CBADE", 5)]), items="DCBA", drop="E", complete_only=True
    )
    assert (ballots.items, votes(ballots)) == (tuple("DCBA"), {"C > B > A > D": 1})


def test_ballots_and_genotypes_are_stored_with_their_groups_and_provenance(tmp_path):
    ballots = grouped([("N", "ABCDE", 5), ("S", "BACDE", 2)]).without("E")
    genotypes = tp.read_genotypes(pd.DataFrame({"id": ["x", "y"], "a": [1, 0], "n": [2, 3]}))
    stored, others = read_archive(save_archive((ballots, genotypes), tmp_path / "data.tpz"))
    assert (stored.split(), stored.provenance) == (ballots.split(), ballots.provenance)
    assert (len(others), others.provenance) == (5, genotypes.provenance)
