"""Graver bases, Hilbert bases and systems as a user states them."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import toricperm as tp
from tests.backend_marks import FOURTI2
from tests.diophantine_oracle import as_set, both_signs, magic_squares, minimal_solutions, solutions
from toricperm_backends.native.backend import NativeBackend
from toricperm_backends.native.graver.lift import Lift
from toricperm_backends.sparse_rows import SparseRows

STORED = Path(__file__).parents[1] / "stored"


def random_system(seed):
    rng = np.random.default_rng(seed)
    rows, width = rng.integers(1, 3), rng.integers(2, 5)
    relations = rng.choice(["=", "=", "<=", ">="], rows).tolist()
    moduli = [int(rng.choice([0, 0, 4, 7])) * (relation == "=") for relation in relations]
    lower, upper = rng.choice([0, 0, -2, -4], width), rng.choice([0, 3, 5, 5], width)
    return rng.integers(-4, 5, (rows, width)), rng.integers(-6, 7, rows), relations, moduli, lower, upper


@pytest.mark.parametrize("backend", ["native", FOURTI2])
def test_bounded_systems_have_the_minimal_solutions_of_brute_force(backend):
    for seed in range(150 if backend == "native" else 15):
        matrix, rhs, *rest = random_system(seed)
        conditions = dict(zip(("relations", "moduli", "lower", "upper"), rest, strict=True))
        minimal, homogeneous = minimal_solutions(matrix, rhs, *rest)
        found = tp.integer_solutions(matrix, rhs, backend, **conditions)
        assert sorted(found.minimal.tolist()) == minimal.tolist()
        assert sorted(found.homogeneous.tolist()) == homogeneous.tolist()
        assert as_set(tp.hilbert_basis(matrix, backend, **conditions)) == as_set(homogeneous)
        graver = tp.graver_basis(matrix, backend, **conditions).to_array()
        assert as_set(graver) <= as_set(homogeneous) <= both_signs(graver)
        assert not as_set(graver) & as_set(-graver)


@pytest.mark.parametrize("seed", range(30))
def test_bounds_that_leave_out_zero_still_give_every_solution(seed):
    matrix, rhs, relations, moduli, lower, upper = random_system(seed)
    shift = np.random.default_rng(seed).integers(-5, 4, len(lower))
    system = (matrix, rhs + matrix @ shift, relations, moduli, lower + shift, upper + shift)
    found = tp.integer_solutions(*system[:2], relations=relations, moduli=moduli, lower=system[4], upper=system[5])
    reached, new = set(), as_set(found.minimal)
    while new:
        reached |= new
        sums = (np.add(point, step) for point, step in product(new, found.homogeneous))
        new = as_set([each for each in sums if ((system[4] <= each) & (each <= system[5])).all()]) - reached
    assert reached == as_set(solutions(*system))


def test_a_free_variable_does_not_count_towards_minimality():
    found = tp.integer_solutions([[6, 10, 15]], 1, signs="free")
    assert (found.minimal @ [6, 10, 15]).tolist() == [1]
    assert tp.Lattice(found.free) == tp.Lattice.kernel([[6, 10, 15]])
    assert not len(found.homogeneous)
    half_plane = tp.hilbert_basis(tp.Lattice([[1, 0], [0, 2]], free=[0]))
    assert (half_plane.to_array().tolist(), abs(half_plane.free.to_dense()).tolist()) == ([[0, 2]], [[1, 0]])


def test_a_system_without_solutions_is_false():
    found = tp.integer_solutions([[2, 4]], 7, signs="free")
    assert not found
    assert "No integer solution" in str(found)


def test_a_lattice_that_is_not_saturated_has_its_own_bases():
    lattice = tp.Lattice([[2, 0], [1, 3], [3, 3]])
    assert as_set(tp.hilbert_basis(lattice)) == {(2, 0), (1, 3), (0, 6)}
    assert both_signs(tp.graver_basis(lattice)) == both_signs([(2, 0), (1, 3), (1, -3), (0, 6)])


def test_a_zero_column_is_a_move_and_a_matrix_of_full_rank_has_none():
    assert tp.graver_basis([[1, 0, 1]]).to_array().tolist() == [[1, 0, -1], [0, 1, 0]]
    assert tp.graver_basis([[1, 2], [3, 4]]).to_array().shape == (0, 2)
    assert "only 0 solves" in str(tp.hilbert_basis(tp.model("S", 3)))


def test_conditions_are_matched_by_name():
    coins = pd.DataFrame({"two": [2, 1], "five": [5, 1]}, index=["worth", "coins"])
    found = tp.integer_solutions(
        coins, {"coins": 8, "worth": 20}, relations={"coins": "<=", "worth": "="}, upper={"five": 3, "two": None}
    )
    assert (found.minimal.tolist(), list(found.labels)) == ([[5, 2]], ["two", "five"])


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        ({"rhs": [1, 2]}, "one value for each of the 1 rows"),
        ({"rhs": 0.5}, "must hold integers"),
        ({"relations": "!="}, "is not a relation"),
        ({"relations": "<=", "moduli": 3}, "can have no modulus"),
        ({"moduli": -3}, "a modulus is positive"),
        ({"signs": [1, 3]}, "is not a sign"),
        ({"signs": [1]}, "1 entries, but the matrix has 2 columns"),
        ({"lower": 3, "upper": [5, 2]}, "variable 2 must be at least 3 and at most 2"),
        ({"upper": float("nan")}, "must hold integers"),
    ],
)
def test_bad_conditions_are_refused(conditions, message):
    with pytest.raises(tp.InputError, match=message):
        tp.integer_solutions([[1, -1]], **conditions)


def test_what_has_no_meaning_is_refused():
    with pytest.raises(tp.InputError, match="leave out 0"):
        tp.hilbert_basis([[1, -1]], lower=1)
    with pytest.raises(tp.InputError, match="a lattice has none"):
        tp.integer_solutions(tp.Lattice([[1, 1]]), [1])
    with pytest.raises(tp.Unsupported, match="sympy computes no Graver"):
        tp.graver_basis([[1, 1]], "sympy")


def test_the_files_of_a_project_are_honoured_set_aside_or_refused(tmp_path):
    for suffix, text in {"mat": "2 2\n2 -1\n-1 2", "rel": "1 2\n> >", "ub": "1 2\n1 *", "cost": "1 2\n1 1"}.items():
        (tmp_path / f"cone.{suffix}").write_text(text)
    basis = tp.hilbert_basis(tmp_path / "cone")
    assert basis.to_array().tolist() == [[1, 1], [1, 2]]
    assert "cone.cost is set aside" in str(basis)
    with pytest.raises(tp.InputError, match=r"cone\.ub and the argument upper"):
        tp.hilbert_basis(tmp_path / "cone", upper=3)
    (tmp_path / "cone.rhs").write_text("1 2\n1 1")
    with pytest.raises(tp.InputError, match=r"cone\.rhs cannot be applied to a Hilbert basis"):
        tp.hilbert_basis(tmp_path / "cone")
    assert tp.integer_solutions(tmp_path / "cone").minimal.tolist() == [[1, 1]]


def test_a_wrong_vector_of_a_backend_is_caught(monkeypatch):
    for wrong in [1, 2], [-1, -1]:
        monkeypatch.setattr(NativeBackend, "minimal_vectors", lambda *_, row=wrong: SparseRows.from_dense([row]))
        with pytest.raises(tp.Unsupported, match="wrong answer"):
            tp.hilbert_basis([[1, -1]], "native")


@pytest.mark.parametrize(
    ("basis", "matrix"),
    [(tp.graver_basis, [range(1, 9)]), (tp.hilbert_basis, magic_squares(5))],
    ids=["graver", "hilbert"],
)
def test_ctrl_c_keeps_vectors_of_the_basis(basis, matrix, monkeypatch, tmp_path):
    whole, admit = basis(matrix), Lift._admit

    def interrupted(self, pairs):
        admit(self, pairs)
        if len(self.vectors) > len(whole) / 2 and self.vectors.shape[1] == len(whole.labels):
            raise KeyboardInterrupt

    monkeypatch.setattr(Lift, "_admit", interrupted)
    with pytest.raises(tp.Stopped, match="interrupted") as stop:
        basis(matrix)
    partial = stop.value.partial
    assert set() < as_set(partial) < as_set(whole)
    assert partial.save(tmp_path / "basis.tpz").name == "basis.tpz.partial"
    assert tp.load_basis(tmp_path / "basis.tpz.partial").title.startswith("INCOMPLETE")


@pytest.mark.parametrize(("limit", "message"), [({"timeout": 0.2}, "time limit"), ({"memory": "3MB"}, "memory limit")])
def test_limits_stop_a_long_run(limit, message):
    with pytest.raises(tp.Stopped, match=message):
        tp.graver_basis([range(1, 40)], **limit)


def test_results_are_saved_and_loaded(tmp_path):
    basis = tp.hilbert_basis([[1, 1, -2, 0]], signs=[1, 1, 1, 0])
    assert tp.load_basis(basis.save(tmp_path / "basis.tpz")) == basis
    found = tp.integer_solutions([[3, -2]], 1)
    assert str(tp.load(found.save(tmp_path / "solutions.tpz"), tp.IntegerSolutions)) == str(found)


def test_stored_results_still_open():
    assert tp.load_basis(STORED / "graver-basis.tpz").complete
    assert tp.load_basis(STORED / "hilbert-basis.tpz").to_array().tolist() == [[2, 0, 1], [1, 1, 1], [0, 2, 1]]
    assert tp.load(STORED / "integer-solutions.tpz", tp.IntegerSolutions).homogeneous.tolist() == [[2, 3]]
    assert tp.load(STORED / "facets.tpz", tp.Facets).inequalities() == ["t[2] >= 0", "3*t[1] >= t[2]"]
    assert tp.load(STORED / "normality.tpz", tp.Normality).hole.tolist() == [1, 2]
