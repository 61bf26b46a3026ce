"""4ti2's own test suite, run by `toricperm 4ti2` with no 4ti2 to be found."""

import shutil
from collections import Counter

import numpy as np
import pytest

import toricperm as tp
from tests.lattice_oracle import rows, up_to_sign
from toricperm.algebra.bases.projects import markov_question
from toricperm.data.readers.projects import read_project
from toricperm_backends.selection import backend_named

CASES = {"markov": 26, "groebner": 21, "minimize": 8, "normalform": 2, "graver": 7, "hilbert": 9, "zsolve": 9}


def vectors(path):
    numbers = np.array(path.read_text().split(), np.int64)
    return numbers[None, 1:] if ".min" in path.suffixes else numbers[2:].reshape(numbers[:2])


def usable_at(lattice, point, moves):
    """Return the moves that can be made somewhere in a point's fibre."""
    nothing = [0] * len(point)
    return np.array([move for move in moves if tp.minimize(lattice, nothing, point=point - np.maximum(move, 0))])


def assert_same_markov_basis(project, ours, theirs):
    """Minimal bases of a graded lattice differ only in how they join the components of each fibre."""
    source = markov_question(project).source
    if project.solution is None:
        assert tp.verify(source, ours) and tp.verify(source, theirs) and len(ours) <= len(theirs)
    if not isinstance(source, tp.Lattice) or source.is_saturated:
        matrix = (source.design if isinstance(source, tp.Lattice) else source.numbers).to_dense()
        assert Counter(map(bytes, abs(ours) @ matrix.T)) == Counter(map(bytes, abs(theirs) @ matrix.T))


def assert_same_answer(project, suffix, ours, theirs):
    if suffix in (".mar", ".gro") and project.solution is not None and len(ours) != len(theirs):
        # Several gradings suit the fibre equally well. Each keeps the moves that the fibre needs, and others of its
        # own.
        lattice = markov_question(project).source
        apart = [np.array(sorted(rows(a) - rows(b))) for a, b in ((ours, theirs), (theirs, ours))]
        if suffix == ".gro":
            assert [len(usable_at(lattice, project.solution, moves)) for moves in apart] == [0, 0]
            return
        ours, theirs = (usable_at(lattice, project.solution, moves) for moves in (ours, theirs))
        assert len(ours) == len(theirs)
    if suffix == ".mar":
        if up_to_sign(ours) != up_to_sign(theirs):
            assert_same_markov_basis(project, ours, theirs)
    elif suffix == ".zfree":
        assert tp.Lattice(ours) == tp.Lattice(theirs)
    else:
        as_set = up_to_sign if suffix == ".gra" else rows
        assert (as_set(ours), len(ours)) == (as_set(theirs), len(theirs))


@pytest.mark.parametrize(
    ("program", "number"), [(program, number) for program, count in CASES.items() for number in range(count)]
)
def test_a_case_of_the_suite_gets_its_answer(program, number, public_data, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("TORICPERM_4TI2", str(tmp_path))
    assert backend_named("4ti2").version() is None
    folder = public_data / "4ti2-suite" / program
    stems = sorted({file.name.rsplit(".", 2)[0] for file in folder.glob("*.chk")})
    assert len(stems) == CASES[program]
    stem = stems[number]
    for file in read_project(folder / stem).files.values():
        shutil.copyfile(file, tmp_path / file.name)
    run = cli("4ti2", program, "-q", tmp_path / stem)
    assert (run.status, run.out, run.err) == (0, "", "")
    for expected in folder.glob(f"{stem}.*.chk"):
        if expected.name.rsplit(".", 2)[0] == stem:
            written = tmp_path / expected.stem
            assert_same_answer(read_project(folder / stem), written.suffix, vectors(written), vectors(expected))
