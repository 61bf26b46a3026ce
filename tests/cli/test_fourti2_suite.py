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


def can_be_made(lattice, point, move):
    """Whether some point of a fibre has room for the move."""
    return bool(tp.minimize(lattice, 0 * point, point=point - np.maximum(move, 0)))


def differing(first, second, key):
    """Return a move for each key that the two sets of moves do not have equally often."""
    counts = [Counter(map(key, moves)) for moves in (first, second)]
    return {k: move for move in [*first, *second] if counts[0][k := key(move)] != counts[1][k]}.values()


def assert_same_answer(project, suffix, ours, theirs):
    if suffix in (".mar", ".gro"):
        source = markov_question(project).source
        lattice = source if isinstance(source, tp.Lattice) else tp.Lattice.kernel(source)
    if suffix == ".mar" and project.solution is None:
        assert up_to_sign(ours) == up_to_sign(theirs) or (tp.verify(lattice, ours) and tp.verify(lattice, theirs))
        assert len(ours) <= len(theirs)
    elif suffix in (".mar", ".gro") and project.solution is not None:
        # A truncation may keep spare moves. Of the others, minimal Markov bases have equally many in each fibre.
        matrix = lattice.design.to_dense()
        key = bytes if suffix == ".gro" else lambda move: bytes(matrix @ abs(move))
        assert not any(can_be_made(lattice, project.solution, move) for move in differing(ours, theirs, key))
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
