import json
from itertools import combinations, product

import numpy as np
import pytest
import sympy

import toricperm as tp
from tests import oracle
from toricperm import InputError, markov_basis, model, verify
from toricperm.algebra.bases.congruence import first_unjoined
from toricperm.algebra.bases.minimal_bases import minimal_bases
from toricperm_backends.budget import Budget
from toricperm_backends.native.routes import choice
from toricperm_backends.sparse_rows import SparseRows

TWISTED_CUBIC = [[3, 2, 1, 0], [0, 1, 2, 3]]


def in_ideal(moves, first, second):
    variables = sympy.symbols(f"x:{len(first)}")

    def monomial(powers):
        return sympy.Mul(*(x ** int(max(power, 0)) for x, power in zip(variables, powers, strict=True)))

    basis = sympy.groebner([monomial(m) - monomial(-m) for m in np.array(moves)], *variables, order="grevlex")
    return basis.contains(monomial(first) - monomial(second))


def assert_true_witness(matrix, moves, result):
    first, second = result.witness
    assert min(*first, *second) >= 0
    assert (np.array(matrix) @ (first - second) == 0).all()
    assert not in_ideal(moves, first, second)


def test_a_lattice_basis_need_not_be_a_markov_basis():
    moves = [[1, -2, 1, 0], [0, 1, -2, 1]]
    result = verify(TWISTED_CUBIC, moves)
    assert result.is_markov_basis is False
    assert sorted(vector.tolist() for vector in result.witness) == [[0, 1, 1, 0], [1, 0, 0, 1]]


def test_signs_repeats_zero_rows_and_spare_moves_do_no_harm():
    moves = [[-1, 2, -1, 0], [0, 1, -2, 1], [0, 0, 0, 0], [1, -1, -1, 1], [-1, 1, 1, -1], [2, -3, 0, 1]]
    result = verify(TWISTED_CUBIC, moves)
    assert (result.is_markov_basis, result.witness) == (True, None)


def test_a_move_outside_the_kernel_is_named_and_joins_nothing():
    spare = verify([[1, 1]], [[1, -1], [1, 0]])
    assert (spare.is_markov_basis, spare.outside_kernel, spare.witness) == (False, (1,), None)
    assert verify([[1, 1]], [[1, 0], [0, 1]]).witness is not None


def test_no_moves_are_a_basis_only_of_a_trivial_kernel():
    assert verify([[1, 0], [0, 1]], []).is_markov_basis
    assert verify([[1, 2]], []).witness is not None


def test_a_basis_of_bi_l_4_fails_without_any_one_move():
    basis = model("bi-L", 4).markov_basis()
    assert verify(model("bi-L", 4), basis)
    for dropped in range(len(basis)):
        assert verify(model("bi-L", 4), np.delete(basis.to_array(), dropped, 0)).unconnected == basis[dropped]


def test_a_fault_of_low_degree_is_found_where_the_whole_basis_is_out_of_reach():
    result = verify(model("S", 5).matrix, model("L", 5).markov_basis())
    assert (result.is_markov_basis, result.unconnected.degree) == (False, 3)


def test_a_check_up_to_a_degree_never_says_yes():
    quadrics = model("L", 4).markov_basis()
    assert verify(model("S", 4), quadrics, max_degree=2).is_markov_basis is None
    assert verify(model("S", 4), quadrics, max_degree=3).is_markov_basis is False


@pytest.mark.parametrize(
    ("matrix", "moves", "expected"),
    [
        ([[1, -1]], [[2, 2], [3, 3]], True),
        ([[1, -1]], [[2, 2]], False),
        ([[1, -1, 0]], [[1, 1, 1], [0, 0, 1]], True),
        ([[1, 1, -1]], [[1, -1, 0], [2, 0, 2], [0, 3, 3]], True),
        ([[0, 0]], [[1, -1], [2, -1]], False),
    ],
)
def test_infinite_fibres(matrix, moves, expected):
    result = verify(matrix, moves)
    assert result.is_markov_basis is expected
    if not expected:
        assert_true_witness(matrix, moves, result)


@pytest.mark.parametrize("seed", range(30))
def test_the_verdict_agrees_with_ideal_membership(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(-2 if seed % 2 else 1, 4, (1 + seed % 3 // 2, 4))
    basis = markov_basis(matrix).to_array()
    moves = np.vstack([basis[1:], rng.integers(-1, 2, (2, len(basis))) @ basis])
    result = verify(matrix, moves)
    assert result.is_markov_basis == in_ideal(moves, basis[0], -basis[0])
    if not result:
        assert_true_witness(matrix, moves, result)


@pytest.mark.parametrize("seed", range(20))
def test_rewriting_agrees_with_ideal_membership(seed):
    rng = np.random.default_rng(seed)
    moves = rng.integers(-2, 3, (3, 4))
    step = rng.integers(-2, 3, 3) @ moves
    pair = np.maximum([step, -step], 0) + rng.integers(0, 2, 4)
    rows = map(SparseRows.from_dense, (moves, pair[:1], pair[1:]))
    assert (first_unjoined(*rows, Budget()) is None) == in_ideal(moves, *pair)


@pytest.mark.parametrize("seed", range(30))
def test_bounded_and_unbounded_variables_together(seed):
    rng = np.random.default_rng(seed)
    matrix = np.array([[*rng.integers(1, 3, 3), 0, 0], [*rng.integers(-2, 3, 3), 2, -2 * (1 + seed % 2)]])
    basis = markov_basis(matrix).to_array()
    moves = np.vstack([basis[rng.random(len(basis)) < 0.7], rng.integers(-1, 2, (2, len(basis))) @ basis])
    moves, result = moves[moves.any(axis=1)], verify(matrix, moves)
    assert result.is_markov_basis == all(in_ideal(moves, move, -move) for move in basis)
    if not result:
        assert_true_witness(matrix, moves, result)


@pytest.mark.parametrize("total", [1000, pytest.param(10**20, marks=pytest.mark.fourti2)])
def test_fibres_too_large_to_list_are_no_obstacle(total):
    matrix, moves = [[1, 1, 1, 1, total]], [[1, -1, 0, 0, 0], [0, 1, -1, 0, 0], [0, 0, 1, -1, 0]]
    assert verify(matrix, [*moves, [5, 6, 7, total - 18, -1]])
    assert sorted(vector[-1] for vector in verify(matrix, moves).witness) == [0, 1]


def test_the_minimal_bases_of_a_simplex_are_cayleys_trees():
    assert [minimal_bases([[1] * size]).count for size in (2, 3, 4, 5)] == [1, 3, 16, 125]


@pytest.mark.parametrize("weights", [(1, 1, 2), (1, 2, 3), (3, 4, 5), (2, 2, 3)])
def test_minimal_bases_are_those_that_brute_force_finds(weights):
    box = np.array(list(product(range(5), repeat=3)))
    fibres = [
        list(map(tuple, box[box @ weights == degree].tolist())) for degree in range(1, 11 if min(weights) > 1 else 5)
    ]
    fibres = [points for points in fibres if points]
    moves = sorted({tuple(np.subtract(b, a).tolist()) for points in fibres for a, b in combinations(points, 2)})
    family = minimal_bases([weights])
    chosen = combinations(moves, len(family.basis))
    bases = [set(some) for some in chosen if all(oracle.connects(some, points) for points in fibres)]

    def unsigned(rows):
        return {max(tuple(row), tuple(-row)) for row in rows.to_array()}

    assert (family.count, family.is_unique) == (len(bases), len(bases) == 1)
    assert unsigned(family.indispensable) == set.intersection(*bases)
    if family.is_unique:
        assert family.another() is None
    else:
        assert unsigned(family.basis) != unsigned(family.another()) in bases


def test_minimal_bases_need_a_positive_grading():
    with pytest.raises(InputError, match="no positive grading"):
        minimal_bases([[1, -1]])


@pytest.mark.parametrize(("moves", "status"), [("2 3\n1 -1 0\n0 1 -1\n", 0), ("1 3\n1 -1 0\n", 1), ("0 3\n", 1)])
def test_the_command_gives_a_status_and_a_witness(cli, tmp_path, moves, status):
    (tmp_path / "a.mat").write_text("1 3\n1 1 1\n")
    (tmp_path / "a.mar").write_text(moves)
    run = cli("verify", tmp_path / "a.mat", tmp_path / "a.mar", "--json")
    record = json.loads(run.out)
    assert (run.status, record["is_markov_basis"]) == (status, not status)
    assert [sum(vector) for vector in record["witness"] or []] == [1, 1] * status
    assert ("NOT" in cli("verify", tmp_path / "a.mat", tmp_path / "a.mar").out) == bool(status)


def test_the_command_refuses_moves_of_another_width(cli, tmp_path):
    (tmp_path / "a.mat").write_text("1 3\n1 1 1\n")
    (tmp_path / "a.mar").write_text("1 2\n1 -1\n")
    run = cli("verify", tmp_path / "a.mat", tmp_path / "a.mar")
    assert run.status == 2
    assert "3 columns" in run.err


@pytest.mark.parametrize("last", [9318036, pytest.param(9318036 * 10**15 + 1, marks=pytest.mark.fourti2)])
def test_a_missing_move_is_found_whatever_the_size_of_the_other_fibres(last):
    row = [[28, 6, 44982, 9177908, last]]
    basis = markov_basis(row)
    assert basis[0].to_array().tolist() == [3, -14, 0, 0, 0]
    for dropped, move in enumerate(basis):
        assert verify(row, np.delete(basis.to_array(), dropped, 0), timeout=600).unconnected == move


def test_another_move_of_a_fibre_too_large_to_list_is_as_good():
    row, moves = [[28, 6, 44982, 9177908, 9318036]], [[3, -14, 0, 0, 0], [1605, 7, -1, 0, 0], [327782, 2, 0, -1, 0]]
    assert verify(row, [*moves, [332787 - 1605 - 3, 7, 1, 0, -1]], timeout=600)
    assert not verify(row, [*moves, [2 * 332787, 0, 0, 0, -2]], timeout=600)


def test_the_basis_to_compare_with_comes_from_another_chain_of_faces(monkeypatch):
    find, chains = choice.lifting_flag, []
    monkeypatch.setattr(choice, "lifting_flag", lambda *given: chains.append(flag := find(*given)) or flag)
    model = tp.table_model((3, 3, 4), [(0, 1), (0, 2), (1, 2)])
    assert tp.verify(model, model.markov_basis())
    first, second = ({frozenset(flag.columns[end:].tolist()) for end in flag.ends[:-1]} for flag in chains)
    assert not first & second
