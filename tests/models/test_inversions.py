from math import factorial

import networkx as nx
import pytest
import sympy

from tests import oracle
from toricperm import InputError, Poset, TooLarge, inversion_model, model
from toricperm._io.archive import read_archive, save_archive
from toricperm.combinatorics.inversions import homing_graph, homing_steps, inversion_count
from toricperm.combinatorics.permutations import Ordering
from toricperm.models.containment import same_model


def test_a_row_marks_the_orderings_that_contain_its_inversion():
    rows = inversion_model(4, ["312", (4, 2)]).design.to_dense().tolist()
    for row, pattern in zip(rows, [(), (3, 1, 2), (4, 2)], strict=True):
        assert row == [tuple(item for item in o if item in pattern) == pattern for o in oracle.orderings(4)]


def test_first_order_inversions_give_the_pairwise_model():
    assert same_model(inversion_model(4), model("inversion", 4))
    assert inversion_model(4).markov_basis().degrees == {2: 81}


@pytest.mark.parametrize("n", [2, 3, 4])
def test_all_inversions_have_a_unimodular_matrix(n):
    subject = inversion_model(n, order=n - 1)
    assert inversion_count(n, n) + 1 == factorial(n)
    assert abs(sympy.Matrix(subject.design.to_dense()).det()) == 1
    assert subject.identifiability()


def test_constraints_can_cost_identifiability():
    found = inversion_model(3, poset=Poset([(1, 2)])).identifiability()
    assert (found.free_parameters, found.direction) == (2, {(2, 1): 1})


@pytest.mark.parametrize(("inversion", "cause"), [("321", "no inversion"), ("51", "not among"), ("22", "twice")])
def test_a_false_inversion_is_named(inversion, cause):
    with pytest.raises(InputError, match=cause):
        inversion_model(4, [inversion])


def test_the_steps_from_24351():
    assert set(map(str, homing_steps(Ordering([2, 4, 3, 5, 1])))) == {"12435", "42351", "23541", "24315"}


@pytest.mark.parametrize("n", [3, 4, 5])
def test_the_longest_path_of_g_h(n):
    assert nx.dag_longest_path_length(homing_graph(n)) == 2 ** (n - 1) - 1


@pytest.mark.parametrize(
    "listing", [lambda: homing_graph(13), lambda: inversion_model(20, order=19), lambda: inversion_model(14).design]
)
def test_what_cannot_fit_is_refused(listing):
    with pytest.raises(TooLarge, match="GB"):
        listing()


def test_a_saved_model_loads_as_the_same_model(tmp_path):
    subject = inversion_model(4, ["312", (4, 2)], poset=[(1, 4)])
    loaded = read_archive(save_archive(subject, tmp_path / "model.tpz"))
    assert loaded == subject and loaded.design == subject.design
