"""Steps that only save time: the sorted index, the head start on quadrics, and the choice among chains of faces."""

from dataclasses import replace
from itertools import combinations_with_replacement
from math import comb

import numpy as np
import pytest

import toricperm as tp
from tests import oracle
from toricperm_backends.budget import Budget, WorkAllowance
from toricperm_backends.canonical import canonical_basis
from toricperm_backends.errors import Unsupported
from toricperm_backends.linalg.flag import lifting_flag
from toricperm_backends.native.buchberger import completion
from toricperm_backends.native.fibres import minimal, semigroup
from toricperm_backends.native.fibres.components import TOO_MANY_POINTS, find_components
from toricperm_backends.native.routes import choice, project_and_lift, quadrics, rivals
from toricperm_backends.selection import markov_within
from toricperm_backends.sparse_rows import SparseRows

THREE_WAY = [(0, 1), (0, 2), (1, 2)]


@pytest.fixture
def sorted_often(monkeypatch):
    """Sort the index whenever a block has come, and return the runs in which that happened."""
    monkeypatch.setattr(completion, "UNGROUPED_HEAD", 512)
    monkeypatch.setattr(completion, "LEADS_A_GROUPING", 512)
    monkeypatch.setattr(completion, "BUCHBERGER_WORK_A_CALL", 5000)
    regroup, sizes = completion.regroup, []
    monkeypatch.setattr(completion, "regroup", lambda store, *span: sizes.append(span) or regroup(store, *span))
    return sizes


@pytest.mark.parametrize("threads", [1, 2])
def test_a_sorted_index_gives_the_known_basis_of_tables(sorted_often, threads):
    # Aoki and Takemura (2003) count the moves of 3 x 4 x 4 tables.
    basis = tp.markov_basis(oracle.table_matrix((3, 4, 4), THREE_WAY), "native", threads=threads)
    assert basis.degrees == {4: 108, 6: 576, 8: 1944, 9: 576, 10: 864}
    assert max(end - first for first, end in sorted_often) > 4000


@pytest.mark.fourti2
@pytest.mark.parametrize(("shape", "largest"), [((1, 9), 10**8), ((2, 12), 130)])
def test_a_sorted_index_gives_the_basis_of_4ti2_with_large_exponents(sorted_often, shape, largest):
    matrix = np.random.default_rng(3).integers(largest // 10, largest, shape)
    assert tp.markov_basis(matrix, "native").moves == tp.markov_basis(matrix, "4ti2").moves
    assert sorted_often


@pytest.fixture
def head_starts(monkeypatch):
    """Give every last lift that can have one a head start, and return the numbers of its quadrics and its cubics."""
    monkeypatch.setattr(quadrics, "NARROWEST_FOR_QUADRICS", 0)
    monkeypatch.setattr(quadrics, "CUBICS_A_PAIR", 10**9)
    counts = []

    def counted(*arguments):
        if record := quadrics.head_start(*arguments):
            counts.append((record.paired, len(record.binomials) - record.paired))
        return record

    monkeypatch.setattr(project_and_lift, "head_start", counted)
    return counts


def test_a_veronese_variety_has_one_quadric_for_each_product_beyond_the_first_in_its_fibre(head_starts):
    cubics = np.array([np.bincount(each, minlength=4) for each in combinations_with_replacement(range(4), 3)])
    count = comb(len(cubics) + 1, 2) - comb(9, 3)
    assert tp.markov_basis(cubics.T, "native").degrees == {2: count}
    assert head_starts[0][0] == count


@pytest.mark.fourti2
def test_a_head_start_gives_the_basis_of_4ti2(head_starts):
    for rng in np.random.default_rng(0).spawn(30):
        rows = rng.integers(1, 5)
        points = rng.integers(0, [30, 6, 4, 3][rows - 1], (rows, rng.integers(6, 16)))
        matrix = np.vstack([np.ones(points.shape[1], int), points])
        assert tp.markov_basis(matrix, "native").moves == tp.markov_basis(matrix, "4ti2").moves
    assert sum(quadrics > 0 and cubics > 0 for quadrics, cubics in head_starts) > 8


def test_a_hash_that_joins_two_fibres_gives_no_head_start(head_starts, monkeypatch):
    monkeypatch.setattr(quadrics, "row_space_hash", lambda matrix: np.arange(matrix.width))
    assert len(tp.markov_basis(oracle.table_matrix((3, 3), [(0,), (1,)]), "native")) == 9
    assert not head_starts


def test_the_last_face_is_the_shortest_extreme_ray_though_a_shorter_column_lies_inside():
    matrix = [[1, 90, 2, 3, 40, 9], [1, 1, 80, 2, 40, 30], [1, 2, 1, 11, 30, 50]]
    assert lifting_flag(SparseRows.from_dense(matrix)).columns[-1] == 3


def test_other_chains_differ_and_give_the_same_basis():
    lengths = np.random.default_rng(0).integers(1, 30, (3, 9))
    for matrix in map(SparseRows.from_dense, (lengths, oracle.table_matrix((3, 3, 4), THREE_WAY))):
        assert not np.array_equal(lifting_flag(matrix).columns, lifting_flag(matrix, chain=1).columns)
        first, second = (choice.markov(matrix, SparseRows.empty(matrix.width), Budget(), chain) for chain in (0, 1))
        assert canonical_basis(matrix, first, Budget()).moves == canonical_basis(matrix, second, Budget()).moves


def test_a_bad_chain_is_left_for_a_rival(monkeypatch):
    rng = np.random.default_rng(9)
    matrix = SparseRows.from_dense(np.ceil(rng.random((3, 30)) * 10 ** rng.uniform(0.5, 3, 30)).astype(int))
    nothing, expected = SparseRows.empty(30), tp.markov_basis(matrix, "native").moves
    # The run begins with the worst ray, and its first rival has the best.
    found = choice.markov(matrix, nothing, WorkAllowance(4 * 10**6, Budget()), -1)
    assert canonical_basis(matrix, found, Budget()).moves == expected
    monkeypatch.setattr(rivals, "RIVAL_SHARES", ())
    with pytest.raises(tp.CouldNotFinish, match="allowance"):
        choice.markov(matrix, nothing, WorkAllowance(4 * 10**6, Budget()), -1)


@pytest.mark.parametrize("rows", [1, 2, 3, 4])
@pytest.mark.parametrize("way", ["table", "lifts", "normal forms"])
def test_each_way_for_large_fibres_finds_the_greatest_points_that_a_list_does(rows, way, monkeypatch):
    for rng in np.random.default_rng(rows).spawn(25):
        width = rows + rng.integers(1, 6)
        matrix = rng.integers(0, [60, 12, 5, 4][rows - 1], (rows, width)) * rng.choice([1, 1, 2, 6], width)
        matrix[0] += 1
        matrix[1:] -= (rng.random() < 0.3) * matrix[0]
        listed = tp.markov_basis(matrix, "native").moves
        with monkeypatch.context() as patch:
            patch.setattr(minimal, "find_components", nothing_listed)
            patch.setattr(semigroup, "TABLE_WORDS_ANYWAY", 10**7 if way == "table" else -np.inf)
            patch.setattr(
                minimal, "greatest_by_membership" if way == "normal forms" else "_greatest_by_normal_form", refuse
            )
            assert tp.markov_basis(matrix, "native").moves == listed


def refuse(*arguments):
    raise Unsupported("not this way")


def test_tests_of_membership_are_not_made_for_a_lattice_that_is_not_saturated(monkeypatch):
    monkeypatch.setattr(minimal, "find_components", nothing_listed)
    assert tp.markov_basis(tp.Lattice([[2, -2, 0], [0, 1, -1]])).to_array().tolist() == [[0, 1, -1], [2, -2, 0]]


def nothing_listed(*arguments, **options):
    found = find_components(*arguments, **options)
    return replace(found, of_side=np.full_like(found.of_side, TOO_MANY_POINTS))


def test_long_columns_that_short_ones_generate_take_little_work_in_any_order():
    rng = np.random.default_rng(9)
    matrix = np.ceil(rng.random((3, 30)) * 10 ** rng.uniform(0.5, 3, 30)).astype(int)
    for order in matrix, matrix[:, np.argsort(-matrix.sum(axis=0))]:
        assert markov_within(SparseRows.from_dense(order), 5 * 10**6, Budget()) is not None


def wide_with_many_short_columns(rng):
    return np.ceil(rng.random((2, 110)) * 10 ** rng.uniform(0.5, 2, 110)).astype(int)


def nearly_equal_entries(rng):
    return (2000 + 7 * rng.choice(200, 50, replace=False))[None]


def huge_entries_twice(rng):
    return rng.integers(10**8, 10**9, (1, 7))[:, [*range(7), 0, 1]]


@pytest.mark.fourti2
@pytest.mark.parametrize("draw", [wide_with_many_short_columns, nearly_equal_entries, huge_entries_twice])
def test_large_fibres_take_little_work(draw):
    for rng in np.random.default_rng(5).spawn(4):
        matrix = draw(rng)
        moves = markov_within(SparseRows.from_dense(matrix), 2 * 10**6, Budget())
        assert moves is not None and moves == tp.markov_basis(matrix, "4ti2").moves


@pytest.mark.parametrize("unit", [[0, 0], [2, 0], [1, 1]])
def test_large_fibres_beside_units_have_the_greatest_points_that_a_list_finds(unit, monkeypatch):
    """Modulo the unit (2, 0), the lattice of the other columns is not saturated, so no matrix can stand for it."""
    for rng in np.random.default_rng(3).spawn(15):
        bounded = rng.integers(0, 9, (2, 6))
        bounded[1] += bounded[0] + 1
        matrix = np.column_stack([bounded, unit, np.negative(unit)])
        listed = tp.markov_basis(matrix, "native").moves
        with monkeypatch.context() as patch:
            patch.setattr(minimal, "find_components", nothing_listed)
            assert tp.markov_basis(matrix, "native").moves == listed
