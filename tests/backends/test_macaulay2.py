import subprocess

import pytest

import toricperm as tp
from toricperm_backends.budget import Budget
from toricperm_backends.external import macaulay2

pytestmark = pytest.mark.macaulay2
CUBIC = [[1, 1, 1, 1], [0, 1, 2, 3]]


def test_an_error_in_a_script_is_not_success():
    with pytest.raises(tp.CouldNotFinish, match=r"Macaulay2 failed.*error"):
        macaulay2._call("markovBasis", [1], Budget())


def test_it_loads_no_package_and_so_cannot_call_4ti2():
    assert "Package" not in macaulay2._LIBRARY.read_text()


def test_exponents_beyond_32_bits_are_refused():
    with pytest.raises(tp.Unsupported, match="32 bits"):
        tp.markov_basis([[70001, -1, 0], [0, 70001, -1]], "macaulay2")


def test_ties_of_a_term_order_are_broken_at_the_last_variable():
    basis = tp.ToricIdeal([[2, 2, 1]], "macaulay2").groebner_basis([2, 2, 1])
    assert set(map(str, basis)) == {"x[1] - x[2]", "x[3]^2 - x[2]"}


def test_labels_never_reach_its_parser():
    model = tp.matrix_model(CUBIC, ["ideal", "a b", '"', "exit 1"])
    assert model.markov_basis("macaulay2").degrees == {2: 3}


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (tp.model("bi-L", 4), "18 15 256"),
        (tp.matrix_model(CUBIC, ["a\nexit 1", "-*", "///", "é"]), "3 2 3"),
        (tp.model("L", 3), "0 6 1"),
    ],
    ids=["bi-L 4", "odd names", "no moves"],
)
def test_an_exported_script_runs(tmp_path, model, expected):
    script = model.markov_basis().save(tmp_path / "basis.m2")
    script.write_text(script.read_text() + 'stdio << numgens I << " " << dim I << " " << degree I << endl;\n')
    program, _ = macaulay2._installed()
    assert subprocess.check_output([program, "--script", script], text=True).strip() == expected


def test_the_twisted_cubic_has_the_hilbert_burch_resolution():
    table = tp.ToricIdeal(CUBIC).betti_table()
    assert dict(table.numbers) == {(0, 0): 1, (1, 2): 3, (2, 3): 2}
    assert table.totals == (1, 3, 2)
    assert repr(table).splitlines()[-1].split() == ["1:", ".", "3", "2"]


def test_betti_numbers_follow_a_weighted_grading():
    assert dict(tp.ToricIdeal([[2, 3]]).betti_table().numbers) == {(0, 0): 1, (1, 6): 1}


@pytest.mark.parametrize(
    "order", ["lex", "grlex", "grevlex", [5, 0, 7, 1, 3], [[0, 1, 0, 0, 1], [2, 0, 0, 1, 0]]], ids=str
)
def test_the_script_of_a_groebner_basis_keeps_its_order(tmp_path, order):
    basis = tp.ToricIdeal([[1, 2, 1, 3, 2], [0, 1, 3, 4, 7]]).groebner_basis(order, [3, 0, 4, 1, 2])
    script = basis.save(tmp_path / "basis.m2")
    # Macaulay2's own reduced basis, leading terms positive, must be these very binomials.
    script.write_text(script.read_text() + "print(set flatten entries gens gb I === set I_*)\n")
    assert subprocess.check_output([macaulay2._installed()[0], "--script", script], text=True).strip() == "true"
