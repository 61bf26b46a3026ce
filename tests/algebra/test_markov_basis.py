import pickle
from dataclasses import FrozenInstanceError, replace
from fractions import Fraction

import numpy as np
import pytest
import sympy

import toricperm as tp
from toricperm._core.limits import memory_bytes
from toricperm.algebra.bases import move_set

CUBIC = [[1, 1, 1, 1], [0, 1, 2, 3]]


@pytest.fixture(scope="module")
def basis():
    return tp.model("bi-L", 4).markov_basis()


def test_a_binomial_converts_to_every_form():
    binomial = tp.Binomial.from_move([1, -2, 1, 0], [12, 21, "a_b", 4])
    assert (str(binomial), binomial.degree) == ("x[12]*x[a_b] - x[21]^2", 2)
    assert binomial.to_latex() == r"x_{12} x_{\text{a\_b}} - x_{21}^{2}"
    assert binomial.to_macaulay2() == "x_1*x_3 - x_2^2"
    a, b, c = map(sympy.Symbol, ["x[12]", "x[21]", "x[a_b]"])
    assert binomial.to_sympy() == a * c - b**2
    assert (-binomial).to_array().tolist() == [-1, 2, -1, 0]
    assert binomial.evaluate([1, Fraction(1, 2), 1, 0]) == Fraction(3, 4)
    assert binomial.evaluate(np.array([2**40, 1, 2**40, 0])) == 2**80 - 1


def test_a_side_may_be_empty_and_the_degree_is_the_larger_sides():
    assert str(tp.Binomial.from_move([1, 2])) == "x[1]*x[2]^2 - 1"
    assert tp.markov_basis([[2, 5]]).degrees == {5: 1}


def test_a_basis_is_an_immutable_sequence_of_hashable_binomials(basis):
    assert len(set(basis)) == len(basis) == 18
    assert basis[-1] == list(basis)[17] == basis[16:][1]
    assert np.array_equal([binomial.to_array() for binomial in basis], basis.to_array())
    assert list(pickle.loads(pickle.dumps(basis))) == list(basis)
    with pytest.raises(FrozenInstanceError):
        basis.complete = False


def test_variables_are_named_by_ordering():
    sides = {frozenset(str(binomial).split(" - ")) for binomial in tp.model("L", 4).markov_basis()}
    assert frozenset({"x[1234]*x[2143]", "x[1243]*x[2134]"}) in sides


def test_a_large_basis_shows_briefly():
    large = tp.model("L", 6).markov_basis()
    assert "10,890 moves" in repr(large)
    assert "10,870 more" in large._repr_html_()
    assert max(len(repr(large)), len(large._repr_html_())) < 4000


def test_names_stay_text_in_a_notebook():
    html = tp.matrix_model(CUBIC, ["<b>", "$x$", "a&b", r"\end"]).markov_basis()._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
    assert "$x$" not in html


def test_a_saved_basis_loads_but_is_not_taken_on_trust(basis, tmp_path):
    path = basis.save(tmp_path / "b.mar")
    assert path.read_text() == basis.to_4ti2()
    assert np.array_equal(np.loadtxt(path, skiprows=1), basis.to_array())
    loaded = tp.load_basis(path, tp.model("bi-L", 4))
    assert (loaded.moves, str(loaded[0]), loaded.complete) == (basis.moves, str(basis[0]), False)
    assert "INCOMPLETE" in repr(tp.load_basis(path))


def test_moves_of_another_matrix_are_refused(basis, tmp_path):
    path = tp.model("inversion", 4).markov_basis().save(tmp_path / "b.mar")
    with pytest.raises(tp.InputError, match="not in the kernel"):
        tp.load_basis(path, tp.model("L", 4))
    with pytest.raises(tp.InputError, match="must have 4 columns, not 24"):
        tp.markov_basis(CUBIC, start=basis)


def test_an_incomplete_basis_never_takes_a_complete_ones_name(basis, tmp_path):
    assert replace(basis, complete=False).save(tmp_path / "b.mar") == tmp_path / "b.mar.partial"
    assert [path.name for path in tmp_path.iterdir()] == ["b.mar.partial"]


def test_a_failed_write_leaves_the_earlier_file(basis, tmp_path, monkeypatch):
    def disk_full(rows):
        yield b"18 24\n"
        raise OSError("no space")

    monkeypatch.setattr(move_set, "text_chunks", disk_full)
    (tmp_path / "b.mar").write_text("earlier")
    with pytest.raises(OSError, match=r"no space.*b\.mar"):
        basis.save(tmp_path / "b.mar")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_saving_keeps_a_link_and_the_files_mode(basis, tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    basis.save(tmp_path / "link")
    assert (tmp_path / "real").read_text() == basis.to_4ti2()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("model", [tp.model("bi-S", 4), tp.model("S", 4)], ids=["engine", "closed form"])
def test_a_basis_up_to_a_degree_is_marked(model):
    low = model.markov_basis(max_degree=3)
    assert low.degrees == {"bi-S": {2: 10, 3: 104}, "S": {2: 6, 3: 64}}[model.name]
    assert (low.complete, low.truncated, low.max_degree) == (False, True, 3)
    assert "TRUNCATED at degree 3" in repr(low)
    assert "total degree" in repr(low)


def test_a_weighted_truncation_names_its_grading():
    low = tp.markov_basis([[3, 4, 5]], max_degree=9)
    assert (len(low), low.grading) == (2, (3, 4, 5))
    assert "degrees 3 4 5" in repr(low)


def test_birkhoff_is_complete_in_degree_3_by_theorem_but_only_unconstrained():
    model = tp.model("birkhoff", 4)
    for found in (model.markov_basis(), model.markov_basis("native", max_degree=3)):
        assert found.complete
        assert "Yamaguchi" in found.grounds
    assert not model.markov_basis(max_degree=2).complete
    assert "Yamaguchi" not in model.markov_basis("native").grounds
    assert "Yamaguchi" not in tp.model("birkhoff", 4, predecessors=[0, 1, 0, 0]).markov_basis().grounds


def test_the_minors_of_a_table_are_one_class(tmp_path):
    classes = tp.table_model((3, 4)).markov_basis().classes()
    assert (classes.sizes, classes.group_order) == ((3 * 6,), 6 * 24)
    assert classes.save(tmp_path / "c.csv").read_text() == (
        f'orbit_size,degree,move,fibre_orbit,fibres,moves_needed\n18,2,"{classes.moves[0]}",1,18,18\n'
    )


def test_an_unproved_basis_has_no_classes(basis):
    with pytest.raises(tp.InputError, match="complete"):
        replace(basis, complete=False).classes()


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ({"threads": 0}, "threads"),
        ({"timeout": -1}, "time limit"),
        ({"timeout": float("nan")}, "time limit"),
        ({"memory": "lots"}, "such as 500MB"),
        ({"memory": 4}, "from 1MB up"),
        ({"max_degree": 0}, "largest degree"),
        ({"max_degree": 2, "start": []}, "cannot start"),
    ],
)
def test_bad_options_are_named(option, cause):
    with pytest.raises(tp.InputError, match=cause):
        tp.markov_basis(CUBIC, **option)


def test_sizes_of_memory_have_their_usual_meanings():
    assert list(map(memory_bytes, ["4G", "500 MB", "1.5GiB", 2e9])) == [4e9, 5e8, 1.5 * 2**30, 2e9]
