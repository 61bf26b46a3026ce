import pytest

import toricperm as tp
from toricperm_backends.selection import backend_named

CUBIC = [[1, 1, 1, 1], [0, 1, 2, 3]]


@pytest.mark.fourti2
def test_graver_does_not_overflow():
    graver = tp.graver_basis([[70001, -1, 0], [0, 70001, -1]], "4ti2")
    assert graver.to_array().tolist() == [[1, 70001, 4900140001]]


@pytest.mark.fourti2
def test_markov_does_not_overflow_when_only_the_kernel_is_large():
    chain = [[16 if j == i else -(j == i + 1) for j in range(18)] for i in range(17)]
    assert tp.markov_basis(chain, "4ti2").to_array().tolist() == [[16**power for power in range(18)]]


def test_even_the_smallest_matrix_gets_arbitrary_precision(fake_4ti2):
    # In fixed precision this stand-in loses a move, but still spans the lattice, so that no check would notice.
    two = r"1 -2 1 0\n0 1 -2 1\n"
    fake_4ti2(rf"if [ $2 = arb ]; then printf '3 4\n{two}1 -1 -1 1\n'; else printf '2 4\n{two}'; fi > job.mar")
    basis = tp.markov_basis(CUBIC, "4ti2")
    assert (basis.degrees, basis.complete) == ({2: 3}, True)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (r"printf '1 2\n1 7\n' > job.mar", "wrong answer"),
        (r"printf '1 2\n2 -2\n' > job.mar", "wrong answer"),
        ("true", "without writing"),
        ("echo Error: no; exit 1", "Error: no"),
    ],
)
def test_a_wrong_or_missing_answer_is_never_returned(fake_4ti2, body, cause):
    fake_4ti2(body)
    with pytest.raises(tp.CouldNotFinish, match=cause):
        tp.markov_basis([[1, 1]], "4ti2")


@pytest.mark.fourti2
def test_stale_files_and_spaces_in_paths_change_nothing(scratch, monkeypatch):
    monkeypatch.chdir(scratch)
    stale = {"job.lat", "job.mar", "job.mat"}
    for name in stale:
        (scratch / name).write_text("1 4\n1 -2 1 0\n")
    assert tp.markov_basis(CUBIC, "4ti2").degrees == {2: 3}
    assert {path.name for path in scratch.iterdir()} == stale


@pytest.mark.parametrize("name", ["4ti2-markov", "4ti2_markov", "markov"])
def test_each_name_of_the_program_is_found(fake_4ti2, tmp_path, monkeypatch, name):
    fake_4ti2("", name)
    assert backend_named("4ti2").version() == "9.9"
    monkeypatch.setenv("TORICPERM_4TI2", str(tmp_path / name))
    assert backend_named("4ti2").version() == "9.9"
    monkeypatch.delenv("TORICPERM_4TI2")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert backend_named("4ti2").version() == "9.9"


def test_another_program_called_markov_is_not_4ti2(tmp_path, monkeypatch):
    (tmp_path / "markov").write_text("#!/bin/sh\necho a text generator\n")
    (tmp_path / "markov").chmod(0o755)
    monkeypatch.setenv("TORICPERM_4TI2", str(tmp_path))
    assert backend_named("4ti2").version() is None
