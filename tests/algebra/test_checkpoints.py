"""Runs are stopped by a count of the engine's checks of its budget, so that no test depends on the clock."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import toricperm as tp
from toricperm._io.archive import archive_bytes, read_archive
from toricperm.algebra.bases import checkpoint_file
from toricperm_backends.budget import Budget
from toricperm_backends.native.buchberger import completion
from toricperm_backends.native.records import FibresRecord, LiftRecord, SaturationRecord
from toricperm_backends.native.routes import choice, low_degree

STORED = Path(__file__).parents[1] / "stored"
# The steps that start afresh in each slice.
UNCOUNTED = ("listing fibres", "listing orbits", "searching", "minimising")
THREE_WAY = [(0, 1), (0, 2), (1, 2)]
# Aoki and Takemura (2003) count these moves of 3 x 3 x 4 tables.
TABLES, TABLE_DEGREES = tp.table_model((3, 3, 4), THREE_WAY), {4: 54, 6: 180, 8: 216}


@pytest.fixture
def stop_after(monkeypatch):
    """Make the kernel return often, and return a function that lets the next run make so many checks."""
    monkeypatch.setattr(completion, "WORK_ALONE", 150)
    monkeypatch.setattr(completion, "BINOMIALS_ALONE", 20)
    monkeypatch.setattr(completion, "BUCHBERGER_WORK_A_CALL", 150)
    monkeypatch.setattr(low_degree, "FIBRES_A_CALL", 40)
    check, left = Budget.check, [np.inf]

    def counted(self, status=None, **options):
        if status and not status.startswith(UNCOUNTED):
            left[0] -= 1
            if left[0] < 0:
                left[0] = np.inf
                self.cancel("time is up")
        check(self, status, **options)

    monkeypatch.setattr(Budget, "check", counted)
    return lambda checks: left.__setitem__(0, checks)


def in_slices(matrix, path, stop_after, checks, **options):
    """Return the basis, and the record after each slice. Each is a little longer than the last."""
    records = []
    for earlier in range(300):
        stop_after(checks + earlier)
        try:
            return tp.markov_basis(matrix, "native", checkpoint=path, **options), records
        except tp.Stopped:
            records.append(read_archive(path).runs[options.get("max_degree")])
        finally:
            stop_after(np.inf)
    raise AssertionError("the slices make no progress")


@pytest.mark.parametrize("threads", [1, 2])
def test_a_run_in_slices_goes_on_within_a_lift(tmp_path, stop_after, threads):
    basis, records = in_slices(TABLES, tmp_path / "work", stop_after, 1, threads=threads)
    assert basis.complete and basis.degrees == TABLE_DEGREES
    assert all(isinstance(record, LiftRecord) for record in records)
    # On a busy machine, a second thread may do most of a lift between two checks of the first.
    assert max(np.bincount([record.lifted for record in records if record.running])) >= (3 if threads == 1 else 1)
    assert not any(tmp_path.iterdir())


@pytest.mark.fourti2
@pytest.mark.parametrize("seed", range(8))
def test_slices_give_the_basis_of_4ti2_where_leads_retire(tmp_path, stop_after, seed):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(-3 * (seed % 4 == 0), 40, (2 + seed % 2, 8))
    basis, records = in_slices(matrix, tmp_path / "work", stop_after, 4, threads=1 + seed // 4)
    assert records and basis.moves == tp.markov_basis(matrix, "4ti2").moves


def test_a_certificate_of_the_symmetric_route_goes_on(tmp_path, stop_after, monkeypatch):
    monkeypatch.setattr(choice, "_certificates_affordable", lambda *_: np.inf)
    monkeypatch.setattr(choice, "_has_many_quadrics", bool)
    monkeypatch.setattr(choice, "HIGHEST_SEED_DEGREE", 2)
    basis, records = in_slices(tp.model("birkhoff", 4), tmp_path / "work", stop_after, 8)
    # Diaconis and Eriksson (2006) count these.
    assert basis.degrees == {2: 18, 3: 160} and "symmetric saturation" in basis.grounds
    assert sum(isinstance(record, SaturationRecord) and len(record.added) > 0 for record in records) > 2


def test_a_run_up_to_a_degree_goes_on_among_its_fibres(tmp_path, stop_after):
    matrix = np.random.default_rng(1).multinomial(5, [0.25] * 4, 14).T
    basis, records = in_slices(matrix, tmp_path / "work", stop_after, 20, max_degree=5, threads=1)
    assert len(records) > 2 and all(isinstance(record, FibresRecord) for record in records)
    whole = tp.markov_basis(matrix, "native")
    assert set(basis) == {move for move, degree in zip(whole, whole.move_degrees, strict=True) if degree <= 5}
    assert not any(tmp_path.iterdir())


def test_a_lattice_that_is_not_saturated_goes_on(tmp_path, stop_after):
    lattice = tp.Lattice(tp.Lattice.kernel(TABLES).basis * np.array([2] + [1] * 11)[:, None])
    basis, records = in_slices(lattice, tmp_path / "work", stop_after, 1)
    assert records and basis.moves == tp.markov_basis(lattice).moves


def stopped(matrix, path, stop_after, **options):
    stop_after(20)
    with pytest.raises(tp.Stopped):
        tp.markov_basis(matrix, "native", checkpoint=path, threads=1, **options)
    return path.read_bytes()


def test_a_job_up_to_a_degree_leaves_the_work_on_the_whole_basis(tmp_path, stop_after):
    before = stopped(TABLES, path := tmp_path / "work", stop_after)
    assert TABLES.markov_basis(max_degree=4, checkpoint=path).degrees == {4: 54}
    assert path.read_bytes() == before


def test_another_matrix_with_the_same_kernel_goes_on(tmp_path, stop_after):
    stopped(TABLES, path := tmp_path / "work", stop_after)
    assert tp.markov_basis(3 * TABLES.design.to_dense()[::-1], checkpoint=path).degrees == TABLE_DEGREES


def test_a_checkpoint_of_another_matrix_is_refused_and_left_alone(tmp_path, stop_after):
    before = stopped(TABLES, path := tmp_path / "work", stop_after)
    with pytest.raises(tp.InputError, match="checkpoint of another matrix"):
        tp.table_model((3, 4, 3), THREE_WAY).markov_basis(checkpoint=path)
    assert path.read_bytes() == before


def test_a_damaged_checkpoint_is_refused_and_left_alone(tmp_path, stop_after):
    whole = stopped(TABLES, path := tmp_path / "work", stop_after)
    flipped = bytearray(whole)
    flipped[whole.rindex(b"\x93NUMPY") + 130] ^= 1
    newer = archive_bytes(checkpoint_file.Checkpoint(checkpoint_file.VERSION + 1, TABLES.design, {}))
    other = (STORED / "markov-basis.tpz").read_bytes()
    cases = [whole[:-40], b"", bytes(flipped), b"my notes", newer, other]
    for content, words in zip(cases, [*["damaged"] * 4, "newer", "not a checkpoint"], strict=True):
        path.write_bytes(content)
        with pytest.raises(tp.InputError, match=f"{words}.*left as it is"):
            TABLES.markov_basis(checkpoint=path)
        assert path.read_bytes() == content


def test_other_backends_refuse_a_checkpoint(tmp_path):
    with pytest.raises(tp.InputError, match="cannot keep a checkpoint"):
        tp.markov_basis([[1, 2]], "sympy", checkpoint=tmp_path / "work")


def test_a_checkpoint_that_cannot_be_written_does_not_end_the_run(tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(checkpoint_file, "SECONDS_BETWEEN", 0)
    monkeypatch.setattr(checkpoint_file, "write_archive", full)
    with pytest.warns(UserWarning, match="could not be written.*No space"):
        assert TABLES.markov_basis(checkpoint=tmp_path / "work").degrees == TABLE_DEGREES


@pytest.mark.parametrize(
    ("name", "model", "max_degree", "degrees"),
    [
        ("lifts", TABLES, None, TABLE_DEGREES),
        ("saturation", tp.model("birkhoff", 4), None, {2: 18, 3: 160}),
        ("fibres", TABLES, 6, {4: 54, 6: 180}),
    ],
)
def test_the_first_version_of_the_format_opens(tmp_path, name, model, max_degree, degrees):
    path = shutil.copy(STORED / f"{name}.checkpoint", tmp_path)
    assert model.markov_basis("native", max_degree=max_degree, checkpoint=path).degrees == degrees


# The command, with checkpoints due at once. It halts for good after writing the fifth.
HALTING = """
import itertools, sys, time
from toricperm.algebra.bases import checkpoint_file as module
from toricperm.cli.app import main
module.SECONDS_BETWEEN = module.WAITS_A_WRITE = 0
write, written = module.CheckpointFile._write, itertools.count(1)
def halting(*arguments):
    write(*arguments)
    if next(written) == 5:
        print("written", flush=True)
        time.sleep(600)
module.CheckpointFile._write = halting
main(sys.argv[1:])
"""


def test_the_same_command_goes_on_after_sigkill(tmp_path):
    np.savetxt(tmp_path / "tables.csv", TABLES.design.to_dense(), "%d", ",")
    arguments = ["basis", "tables.csv", "--output", "tables.mar", "--json"]
    with subprocess.Popen([sys.executable, "-c", HALTING, *arguments], cwd=tmp_path, stdout=subprocess.PIPE) as first:
        assert first.stdout.readline() == b"written\n"
        first.kill()
    assert {path.name for path in tmp_path.iterdir()} == {"tables.csv", "tables.mar.checkpoint"}
    program = "from toricperm.cli.app import main; main()"
    second = subprocess.run([sys.executable, "-c", program, *arguments], cwd=tmp_path, capture_output=True, text=True)
    assert "going on from tables.mar.checkpoint" in second.stderr
    assert json.loads(second.stdout)["size"] == sum(TABLE_DEGREES.values())
    assert {path.name for path in tmp_path.iterdir()} == {"tables.csv", "tables.mar"}
