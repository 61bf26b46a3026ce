"""Work on an unfinished basis is never lost, and never piles up."""

from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import toricperm as tp
from toricperm.algebra.bases.computation import find_markov_basis
from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.canonical import extended_moves
from toricperm_backends.sparse_rows import SparseRows

MODEL = tp.model("bi-S", 4)
CUBIC = [[1, 1, 1, 1], [0, 1, 2, 3]]
READ_BACK = [".mar", ".tpz", ".csv", ".xlsx", ".json"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stopped_with(rows, model=MODEL):
    basis = model.markov_basis()
    return replace(basis, moves=basis.moves.take(np.array(rows)), complete=False, minimal=False)


def files():
    return sorted(path.name for path in Path().iterdir())


class StopsAfter(Budget):
    def __init__(self, checks):
        super().__init__(threads=1)
        self.checks, self.made = checks, count()

    def check(self, status=None, *, used=None):
        if next(self.made) >= self.checks:
            raise tp.Stopped("time is up")


def partial_after(checks, matrix, start=None):
    with pytest.raises(tp.Stopped, match="time is up") as stop:
        find_markov_basis(matrix, StopsAfter(checks), start=start)
    return stop.value.partial


def test_slices_of_a_run_only_add_moves_that_are_new():
    matrix, start = tp.model("birkhoff", 5).design, None
    for checks in 110, 130, 5, 130, 140:
        earlier, start = start, partial_after(checks, matrix, start)
        assert set(earlier or ()) <= set(start)
        assert len(set(start)) == len(start) <= 29_890, "that is the size of the whole basis"
    assert len(start) > 1000


def test_repeats_and_moves_that_others_generate_are_not_added():
    matrix, known = SparseRows.from_dense(CUBIC), SparseRows.from_dense([[1, -2, 1, 0], [1, -2, 1, 0]])
    found = [[-1, 2, -1, 0], [2, -4, 2, 0], [2, -3, 0, 1], [1, -1, -1, 1], [0, 0, 0, 0], [1, 1, 1, 1]]
    moves = extended_moves(matrix, known, SparseRows.from_dense(found), UNLIMITED)
    assert sorted(moves.to_dense().tolist()) == [[1, -2, 1, 0], [1, -1, -1, 1]]


@pytest.mark.parametrize("seed", range(20))
def test_pruning_a_basis_with_spare_moves_leaves_a_minimal_one(seed):
    rng = np.random.default_rng(seed)
    basis = tp.markov_basis(np.vstack([np.ones(7, int), rng.integers(0, 3, (2, 7))]))
    moves = basis.to_array()
    spare = np.vstack([moves[rng.integers(len(moves), size=30)] - moves[rng.integers(len(moves), size=30)], moves])
    kept = extended_moves(basis.design, SparseRows.empty(7), SparseRows.from_dense(spare), UNLIMITED)
    assert (len(kept), bool(tp.verify(basis, kept))) == (len(basis), True)


@pytest.mark.parametrize("suffix", READ_BACK)
def test_a_shorter_run_is_merged_into_the_earlier_file(suffix):
    stopped_with(range(50)).save(f"b{suffix}")
    assert stopped_with([3, 70]).save(f"b{suffix}") == Path(f"b{suffix}.partial")
    assert tp.load_basis(f"b{suffix}.partial").moves == stopped_with([*range(50), 70]).moves
    assert len(files()) == 1


@pytest.mark.parametrize("suffix", [".m2", ".tex"])
def test_the_larger_of_two_scripts_has_the_name_and_both_are_kept(suffix):
    larger = stopped_with(range(50)).save(f"b{suffix}").read_text()
    assert (
        stopped_with([70]).save(f"b{suffix}") == stopped_with([70]).save(f"b{suffix}") == Path(f"b.2{suffix}.partial")
    )
    assert Path(f"b{suffix}.partial").read_text() == larger
    assert stopped_with(range(40, 140)).save(f"b{suffix}") == Path(f"b{suffix}.partial")
    assert Path(f"b.3{suffix}.partial").read_text() == larger


@pytest.mark.parametrize("suffix", READ_BACK)
def test_a_lower_degree_never_replaces_a_higher_one(suffix):
    saved = [MODEL.markov_basis(max_degree=degree).save(f"b{suffix}").name for degree in (2, 3, 2, 2)]
    assert saved == [f"b{suffix}.partial"] * 2 + [f"b.2{suffix}.partial"] * 2
    assert [len(tp.load_basis(name)) for name in files()] == [10, 114]


def test_a_stopped_run_does_not_cost_an_archive_its_proof():
    low = MODEL.markov_basis(max_degree=2)
    low.save("b.tpz")
    stopped_with(range(120)).save("b.tpz")
    assert low in map(tp.load_basis, files())


def test_the_classes_up_to_a_degree_are_kept_likewise():
    higher = MODEL.markov_basis(max_degree=3).classes()
    assert [MODEL.markov_basis(max_degree=2).classes().save("c.csv"), higher.save("c.csv")] == [
        Path("c.csv.partial")
    ] * 2
    assert MODEL.markov_basis(max_degree=2).classes().save("c.csv") == Path("c.2.csv.partial")
    assert Path("c.csv.partial").read_text() == higher.to_csv()
    MODEL.markov_basis().classes().save("c.csv")
    assert files() == ["c.csv"]


@pytest.mark.parametrize("suffix", [*READ_BACK, ".m2", ".tex"])
def test_a_complete_basis_removes_the_partial_files_of_its_matrix_only(suffix):
    other = stopped_with(range(81), tp.model("inversion", 4)).save(f"b{suffix}")
    content = other.read_bytes()
    assert stopped_with([0, 20]).save(f"b{suffix}") != other
    MODEL.markov_basis().save(f"b{suffix}")
    assert (files(), other.read_bytes()) == ([f"b{suffix}", other.name], content)
    tp.model("inversion", 4).markov_basis().save(f"b{suffix}")
    assert files() == [f"b{suffix}"]


def test_a_file_that_is_not_understood_is_neither_replaced_nor_removed():
    Path("b.mar.partial").write_text("my notes")
    stopped_with([0]).save("b.mar")
    MODEL.markov_basis().save("b.mar")
    assert [Path(name).read_text() for name in files() if name != "b.mar"] == ["my notes"]


@pytest.mark.parametrize(
    "source", [tp.model("L", 4), tp.model("birkhoff", 4), [[3, 4, 5]]], ids=["L", "birkhoff", "row"]
)
def test_a_method_that_needs_no_earlier_moves_says_so(source):
    basis = tp.markov_basis(source)
    assert (
        tp.markov_basis(source, start=basis[:2]).grounds
        == f"{basis.grounds}; this needed none of the 2 moves to start from"
    )


def test_the_engine_uses_earlier_moves():
    assert "start from" not in MODEL.markov_basis(start=stopped_with([1, 2])).grounds
