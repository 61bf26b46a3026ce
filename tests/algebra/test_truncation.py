from functools import partial

import numpy as np
import pytest

import toricperm as tp
from tests.backend_marks import FOURTI2
from tests.lattice_oracle import connects, fibres_up_to, random_generators, rows

CUBIC = [[1, 1, 1, 1], [0, 1, 2, 3]]


def fitting(moves, fibre):
    return {move for move in rows(moves) if (np.array(fibre) >= np.array(move)).all(axis=1).any()}


@pytest.mark.parametrize("seed", range(14))
def test_a_fibre_keeps_exactly_the_moves_that_can_be_made_in_it(seed):
    rng = np.random.default_rng(seed)
    generators = random_generators(rng, graded=True, width=5)
    lattice, fibres = tp.Lattice(generators), sorted(fibres_up_to(generators, 5), key=len)
    cost = rng.integers(-3, 4, 5)
    markov, groebner = tp.markov_basis(lattice), tp.groebner_basis(lattice, cost)
    for fibre in fibres[-1], fibres[len(fibres) // 2], fibres[0]:
        truncation = tp.Truncation(point=fibre[0] + generators[0])
        kept = tp.markov_basis(lattice, truncation=truncation)
        assert rows(kept) == fitting(markov, fibre) and connects(kept.to_array(), fibre)
        assert not kept.complete or len(kept) == len(markov)
        assert rows(tp.groebner_basis(lattice, cost, truncation=truncation)) == fitting(groebner, fibre)


@pytest.mark.parametrize("seed", range(20))
def test_weights_keep_exactly_the_moves_up_to_their_limits(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(0, 5, (3, 7))
    matrix[2] -= seed % 3
    weights, limits = matrix[: 1 + seed % 2], rng.integers(3, 25, 1 + seed % 2)
    for compute in tp.markov_basis, tp.groebner_basis:
        whole = compute(matrix).to_array()
        expected = whole[(np.maximum(whole, 0) @ weights.T <= limits).all(axis=1)]
        assert rows(compute(matrix, truncation=tp.Truncation(weights, limits))) == rows(expected)


@pytest.mark.parametrize("seed", range(6))
def test_lifts_within_the_wanted_fibres_give_the_moves_that_a_cut_of_the_whole_basis_does(seed):
    rng = np.random.default_rng(seed)
    matrix, point = rng.integers(seed % 2, 12, (4, 8)), rng.integers(1, 6, 8)
    weights, cost = matrix.sum(axis=0), rng.integers(0, 9, 8)
    for compute in tp.markov_basis, partial(tp.groebner_basis, order=cost):
        whole = compute(matrix).to_array()
        degrees = np.maximum(whole, 0) @ weights
        limit = int(np.median(degrees))
        assert rows(compute(matrix, truncation=tp.Truncation(weights, limit))) == rows(whole[degrees <= limit])
        usable = [bool(tp.minimize(matrix, 0 * cost, point=point - np.maximum(move, 0))) for move in whole]
        assert rows(compute(matrix, truncation=tp.Truncation(point=point))) == rows(whole[usable])


def test_weights_that_rule_out_the_point_itself_keep_the_moves_of_its_divisors():
    truncation = tp.Truncation(weights=[2, 1, 1, 0, 9], limits=2, point=[0, 0, 0, 0, 1])
    matrix = [[2, 1, 1, 0, 9], [1, 1, 1, 1, 9]]
    for compute in tp.markov_basis, tp.groebner_basis:
        whole = compute(matrix).to_array()
        assert (
            rows(compute(matrix, truncation=truncation)) == rows(whole[np.maximum(whole, 0) @ matrix[0] <= 2]) != set()
        )


@pytest.mark.parametrize("backend", [FOURTI2, "sympy"])
def test_another_backend_is_cut_to_the_same_moves(backend):
    for compute in tp.markov_basis, tp.groebner_basis:
        basis = compute(CUBIC, truncation=tp.Truncation(rhs=[2, 3]), backend=backend)
        assert (len(basis), basis.complete, basis.backend) == (1, False, backend)


def test_sparse_margins_spare_the_work_on_cells_that_must_stay_empty():
    table = np.zeros((6, 6, 6), int)
    table[:2, :2, :2] = 1
    model = tp.table_model(table.shape, [(0, 1), (0, 2), (1, 2)])
    assert tp.markov_basis(model, truncation=tp.Truncation(point=table), timeout=120).degrees == {4: 1}


def test_a_truncated_basis_never_passes_for_a_whole_one(tmp_path):
    for compute in tp.markov_basis, tp.groebner_basis:
        basis = compute(CUBIC, truncation=tp.Truncation(rhs=[2, 3]))
        path = basis.save(tmp_path / f"{compute.__name__}.tpz")
        assert path.suffix == ".partial" and "TRUNCATED to one fibre" in basis.title
        assert tp.load_basis(path) == basis and not tp.verify(CUBIC, basis)
        assert (basis.to_dict()["complete"], basis.to_dict()["truncated"]) == (False, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "needs weights and limits"),
        ({"weights": [1, 1, 1, 1]}, "together"),
        ({"weights": [1, 0, 0, 0], "limits": 2}, "not constant on the fibres"),
        ({"weights": [-1, 0, 1, 2], "limits": 2}, "negative"),
        ({"weights": CUBIC, "limits": 2}, "one limit"),
        ({"rhs": [1, 4]}, "empty"),
    ],
)
def test_a_truncation_without_a_meaning_is_refused(arguments, message):
    with pytest.raises(tp.InputError, match=message):
        tp.markov_basis(CUBIC, truncation=tp.Truncation(**arguments))
