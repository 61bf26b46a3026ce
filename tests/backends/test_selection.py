import pytest

import toricperm as tp
from toricperm_backends import selection
from toricperm_backends.budget import UNLIMITED, Budget
from toricperm_backends.selection import backend_named
from toricperm_backends.sparse_rows import SparseRows

HUGE = [[10**30, 10**30 + 1]]


@pytest.fixture
def native_refuses(monkeypatch):
    def refuse(*arguments):
        raise tp.Unsupported("native refuses")

    monkeypatch.setattr(type(backend_named("native")), "markov", refuse)


def test_auto_prefers_native():
    assert tp.markov_basis([[1, 2, 3]]).backend == "native"


@pytest.mark.parametrize(
    ("absent", "expected"),
    [
        pytest.param([], "4ti2", marks=pytest.mark.fourti2),
        pytest.param(["4TI2"], "macaulay2", marks=pytest.mark.macaulay2),
        (["4TI2", "MACAULAY2"], "sympy"),
    ],
)
def test_auto_falls_through_in_order(native_refuses, monkeypatch, tmp_path, absent, expected):
    for name in absent:
        monkeypatch.setenv(f"TORICPERM_{name}", str(tmp_path))
    basis = tp.markov_basis([[2, 3]])
    assert (basis.backend, basis.version) == (expected, backend_named(expected).version())
    assert abs(basis.to_array()).tolist() == [[3, 2]]


def test_auto_takes_numbers_of_any_size():
    assert abs(tp.markov_basis(HUGE).to_array()).tolist() == [[10**30 + 1, 10**30]]


def test_a_named_backend_is_never_swapped(native_refuses):
    with pytest.raises(tp.Unsupported, match=r"^native refuses$"):
        tp.markov_basis([[2, 3]], "native")


@pytest.mark.parametrize("name", ["4ti2", "macaulay2"])
def test_an_absent_backend_says_how_to_install_it(monkeypatch, tmp_path, name):
    monkeypatch.setenv(f"TORICPERM_{name.upper()}", str(tmp_path))
    with pytest.raises(tp.Unsupported, match=f"not found.*apt install {name}"):
        tp.model("L", 3).markov_basis(name)


def test_an_unknown_backend_is_bad_input():
    with pytest.raises(tp.InputError, match="no backend 'sage'"):
        tp.markov_basis([[1]], "sage")


def test_a_backend_that_lacks_a_method_says_so():
    with pytest.raises(tp.Unsupported, match="sympy cannot start from earlier moves"):
        tp.markov_basis([[1, 1]], "sympy", start=[[1, -1]])
    with pytest.raises(tp.Unsupported, match="native cannot eliminate variables; macaulay2 or sympy can"):
        selection.eliminate([], 1, 0, UNLIMITED, "native")


def test_an_allowance_of_work_decides_alike_whatever_the_threads_and_the_checks():
    matrix = tp.table_model((3, 3, 5), [(0, 1), (0, 2), (1, 2)]).design
    allowances = [2**power for power in range(10, 24)]
    found = [selection.markov_within(matrix, work, UNLIMITED) for work in allowances]
    assert found == [selection.markov_within(matrix, work, Budget(threads=2)) for work in allowances]
    sizes = [len(moves or ()) for moves in found]
    assert (sizes, set(sizes)) == (sorted(sizes), {0, 2670})


def test_an_allowance_of_work_keeps_the_callers_limits():
    with pytest.raises(tp.Stopped, match="time limit") as stop:
        selection.markov_within(tp.model("bi-L", 5).design, 10**15, Budget(timeout=0.05))
    assert stop.value.partial is None
    assert selection.markov_within(SparseRows.from_dense(HUGE), 10**6, UNLIMITED) is None
