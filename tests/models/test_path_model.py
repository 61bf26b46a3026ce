import pickle
from dataclasses import FrozenInstanceError
from math import factorial

import numpy as np
import pytest

import toricperm as tp
from tests import oracle

RELATIONS = [(1, 3), (2, 3), (2, 4)]
MASKS = [0, 0, 0b11, 0b10, 0]
RANKS = {
    3: (6, 5, 6, 5, 5, 4),
    4: (18, 12, 15, 11, 10, 7),
    5: (50, 27, 31, 21, 17, 11),
    6: (130, 58, 56, 36, 26, 16),
    7: (322, 121, 92, 57, 37, 22),
}


def rows(model):
    return sorted(model.matrix.toarray().tolist(), reverse=True)


@pytest.mark.parametrize("n", [2, 3, 4, 5])
@pytest.mark.parametrize("name", oracle.MODELS)
def test_matrix_has_the_rows_of_the_definition(name, n):
    model = tp.model(name, n)
    assert rows(model) == oracle.ranking_matrix(name, n).tolist()
    assert [tuple(outcome) for outcome in model.outcomes] == oracle.orderings(n)
    assert len(set(model.statistics)) == model.matrix.shape[0]


@pytest.mark.parametrize("name", oracle.MODELS)
def test_constraints_keep_the_linear_extensions(name):
    model = tp.model(name, 5, predecessors=MASKS)
    expected = oracle.ranking_matrix(name, 5, RELATIONS)
    assert rows(model) == expected.tolist()
    assert [tuple(outcome) for outcome in model.outcomes] == oracle.orderings(5, RELATIONS)
    assert model._columns_of(model.orderings()).tolist() == list(range(expected.shape[1]))
    assert model._columns_of(np.array([[2, 0, 1, 3, 4]])).tolist() == [-1]
    assert model.rank == np.linalg.matrix_rank(expected)


@pytest.mark.parametrize("n", [2, *RANKS])
def test_rank_formulas_give_the_rank_of_the_matrix(n):
    models = [tp.model(name, n) for name in oracle.MODELS]
    grams = [(model.matrix @ model.matrix.T).toarray() for model in models]
    assert [model.rank for model in models] == [np.linalg.matrix_rank(gram) for gram in grams]
    assert n == 2 or tuple(model.rank for model in models) == RANKS[n]


@pytest.mark.parametrize("name", oracle.MODELS)
def test_a_column_sums_the_edges_of_its_path(name):
    model = tp.model(name, 4)
    summed = model.edge_statistics.toarray()[model.lattice.paths()].sum(axis=1)
    assert np.array_equal(summed.T, model.matrix.toarray())


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("L", {"{} then 2", "{2} then 3", "{2,3} then 1"}),
        ("S", {"{2} first", "{2,3} first"}),
        ("birkhoff", {"2 in place 1", "3 in place 2", "1 in place 3"}),
        ("inversion", {"2 before 3", "2 before 1", "3 before 1"}),
        ("bi-S", {"0 of items 1..1 in places 1..2", "1 of items 1..2 in places 1..1"}),
        ("bi-L", {"3 in place 2, before 1, after 2"}),
    ],
)
def test_labels_describe_the_ordering_231(name, labels):
    model = tp.model(name, 3)
    column = model.matrix.toarray()[:, model.outcomes.index(tp.Ordering([2, 3, 1]))]
    assert labels <= {model.statistics[row] for row in np.flatnonzero(column)}


def test_a_large_model_lists_nothing_and_refuses_its_matrix():
    model = tp.model("bi-L", 40)
    assert model.outcome_count == factorial(40)
    assert model.outcomes[-1] == tp.Ordering(range(40, 0, -1))
    assert "8.16e+47 orderings" in repr(model)
    with pytest.raises(tp.TooLarge, match="bi-L 40"):
        model.markov_basis()


def test_a_model_is_an_immutable_value():
    model = tp.model("BI-l", 4)
    assert model == tp.model("bi-L", 4, predecessors=[0] * 4) == pickle.loads(pickle.dumps(model))
    assert len({model, tp.model("bi-L", 4), tp.model("bi-S", 4)}) == 2
    with pytest.raises(FrozenInstanceError):
        model.n = 5


@pytest.mark.parametrize(
    ("name", "n", "cause"),
    [("luce", 4, "no model 'luce'"), ("L", 1, "from 2 up"), ("L", 3.5, "3.5"), ("L", 10**9, "limit")],
)
def test_bad_arguments_are_named(name, n, cause):
    with pytest.raises(tp.InputError, match=cause):
        tp.model(name, n)
