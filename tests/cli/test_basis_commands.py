import csv
import io
import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import toricperm as tp
from tests import oracle
from toricperm_backends.interface import StoppedRun
from toricperm_backends.selection import backend_named
from toricperm_backends.sparse_rows import SparseRows


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cubic.mat").write_text("2 4\n1 1 1 1\n0 1 2 3\n")
    return tmp_path


def test_matrix_prints_4ti2s_format(cli):
    header, body = cli("matrix", "BI-S", 4).out.split("\n", 1)
    expected = oracle.ranking_matrix("bi-S", 4)
    assert header == f"{len(expected)} 24"
    assert sorted(np.loadtxt(io.StringIO(body)).tolist(), reverse=True) == expected.tolist()


def test_a_poset_keeps_only_its_linear_extensions(cli, folder):
    (folder / "order.txt").write_text("1 < 3\n2 < 3\n")
    assert cli("matrix", "L", 4, "--poset", "order.txt").out.split()[1] == "8"


def test_a_model_and_its_matrix_file_give_the_same_basis(cli, folder):
    (folder / "b.mat").write_text(cli("matrix", "bi-L", 4).out)
    for source in (["bi-l", 4], ["b.mat"]):
        run = cli("basis", *source, "--json", "--threads", 1, "--output", f"{len(source)}.mar")
        expected = {"size": 18, "degrees": {"2": 10, "4": 8}, "backend": "native", "complete": True}
        assert (run.status, json.loads(run.out) | expected) == (0, json.loads(run.out))
    assert (folder / "1.mar").read_text() == (folder / "2.mar").read_text()
    assert (folder / "1.mar").read_text().startswith("18 24\n")


def test_a_stopped_run_is_saved_apart_and_can_go_on(cli, folder, monkeypatch):
    def stop(self, matrix, budget):
        raise StoppedRun("time is up", SparseRows.from_dense([[1, -2, 1, 0]]), "native")

    (folder / "out.mar").write_text("earlier")
    with monkeypatch.context() as patch:
        patch.setattr(type(backend_named("native")), "markov", stop)
        run = cli("basis", "cubic.mat", "--output", "out.mar", "--json")
    assert (run.status, json.loads(run.out)["complete"]) == (3, False)
    assert run.err.endswith("time is up\n")
    assert (folder / "out.mar").read_text() == "earlier"
    assert (folder / "out.mar.partial").read_text() == "1 4\n1 -2 1 0\n"
    assert cli("basis", "cubic.mat", "--start", "out.mar.partial", "--output", "out.mar").status == 0
    assert (folder / "out.mar").read_text().startswith("3 4\n")
    assert not (folder / "out.mar.partial").exists()


def test_a_time_limit_never_gives_a_complete_file(cli, folder):
    run = cli("basis", "bi-L", 5, "--timeout", 0.5, "--threads", 1, "--output", "out.mar", "--json")
    assert (run.status, json.loads(run.out)["complete"]) == (3, False)
    assert "time limit" in run.err
    assert not (folder / "out.mar").exists()


def test_a_truncated_basis_is_marked_in_every_output(cli, folder):
    run = cli("basis", "bi-L", 4, "--max-degree", 3, "--output", "low.mar", "--json")
    expected = {"size": 10, "complete": False, "max_degree": 3, "grading": [1] * 24, "output": "low.mar.partial"}
    assert (run.status, json.loads(run.out) | expected) == (0, json.loads(run.out))
    assert not (folder / "low.mar").exists()


def test_classes_are_shown_and_saved_with_their_sizes(cli, folder):
    run = cli("basis", "bi-L", 4, "--classes", "--output", "classes.csv")
    assert "order 16,384" in run.out
    table = list(csv.DictReader((folder / "classes.csv").read_text().splitlines()))
    totals = [sum(int(row["moves_needed"]) for row in table if row["degree"] == degree) for degree in "24"]
    assert totals == [10, 8]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("basis luce 4", "no model 'luce'"),
        ("basis L", "needs a number of items"),
        ("basis absent.mat", "neither a file nor a model"),
        ("basis L 0", "from 2 up"),
        ("basis L 15", "would need"),
        ("basis birkhoff 1000", "would need"),
        ("matrix S 15", "would need"),
        ("basis L 4 --backend sage", "no backend"),
        ("basis L 4 --output absent/out.mar", "does not exist"),
        ("basis L 4 --output .", "is a folder"),
        ("basis cubic.mat --output cubic.mat", "overwrite the input"),
        ("basis bi-L 5 --output out.pdf", "not saved as .pdf"),
        ("basis bi-L 5 --classes --output out.mar", "classes are not saved as .mar"),
        ("basis bi-L 5 --classes --output out.m2", "classes are not saved as .m2"),
        ("basis bi-L 8 --max-degree 2 --output out.xlsx", "40,320 columns"),
        (f"basis bi-L 5 --output {'n' * 248}.mar", "name too long"),
        ("basis cubic.mat --start cubic.mat", "not in the kernel"),
        ("basis cubic.mat --poset cubic.mat", "not a matrix file"),
    ],
)
def test_bad_input_gets_one_sentence_and_status_2(cli, arguments, cause):
    run = cli(*arguments.split())
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_backends_lists_versions_and_how_to_install_the_rest(cli, folder, monkeypatch):
    monkeypatch.setenv("TORICPERM_4TI2", str(folder))
    native, fourti2, _, sympy = cli("backends").out.splitlines()[1:]
    assert "version" in native
    assert "version" in sympy
    assert "not found" in fourti2
    assert "apt install 4ti2" in fourti2


@pytest.mark.parametrize(
    ("arguments", "heavy"),
    [
        (["--help"], {"numba", "numpy", "sympy"}),
        (["basis", "bi-L", "4"], {"networkx", "pandas", "rich", "scipy.sparse", "sympy"}),
    ],
)
def test_starting_loads_only_what_is_needed(arguments, heavy):
    code = "import atexit, sys, toricperm.cli.app as a; atexit.register(lambda: print(*sys.modules)); a.main()"
    printed = subprocess.check_output([sys.executable, "-c", code, *arguments], text=True)
    assert not heavy & set(printed.splitlines()[-1].split())


@pytest.mark.parametrize("options", [[], ["--classes"]])
def test_the_file_to_start_from_is_never_overwritten(cli, folder, options):
    (folder / "mine.csv").write_text(text := "a,b,c,d\n2,-3,0,1\n")
    run = cli("basis", "cubic.mat", "--start", "mine.csv", "--output", "./mine.csv", *options)
    assert (run.status, (folder / "mine.csv").read_text()) == (2, text)


@pytest.mark.parametrize("error", [tp.Stopped("time is up"), KeyboardInterrupt(), MemoryError()])
def test_a_finished_basis_outlives_the_failure_of_its_classes(cli, folder, monkeypatch, error):
    def fail(*arguments):
        raise error

    monkeypatch.setattr("toricperm_backends.native.symmetry.classes.move_classes", fail)
    run = cli("basis", "cubic.mat", "--classes", "--output", "c.csv", "--json")
    assert (run.status, json.loads(run.out)["complete"], (folder / "c.csv").exists()) == (3, True, False)
    assert "kept in c.csv.tpz" in run.err
    assert tp.load_basis("c.csv.tpz") == tp.markov_basis([[1, 1, 1, 1], [0, 1, 2, 3]])
    assert "x[1]*x[3] - x[2]^2" in cli("basis", "cubic.mat", "--classes").out


def test_a_basis_that_has_no_classes_is_kept(cli, folder):
    (folder / "signs.mat").write_text("1 3\n1 -1 2\n")
    run = cli("basis", "signs.mat", "--classes", "--output", "c.csv")
    assert (run.status, len(tp.load_basis("c.csv.tpz"))) == (2, 2)
    assert "no positive grading" in run.err


def test_a_basis_too_large_for_its_format_is_kept_in_the_compact_one(cli, folder, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=10**6))
    run = cli("basis", "L", 6, "--output", "out.mar")
    assert (run.status, len(tp.load_basis("out.mar.tpz"))) == (2, 10_890)
    assert "out.mar would take 16 MB" in run.err


def test_named_columns_name_the_variables_and_match_the_moves(cli, folder):
    (folder / "line.csv").write_text("low,middle,high\n1,1,1\n0,1,2\n")
    (folder / "moves.csv").write_text("middle,high,low\n-2,1,1\n")
    assert "x[low]*x[high] - x[middle]^2" in cli("basis", "line.csv", "--start", "moves.csv").out
    assert cli("verify", "line.csv", "moves.csv").status == 0


@pytest.mark.parametrize("name", ["b.tpz", "b.csv", "b.xlsx", "b.json"])
def test_a_models_saved_basis_is_verified_against_its_bare_matrix(cli, folder, name):
    (folder / "b.mat").write_text(cli("matrix", "bi-L", 4).out)
    assert cli("basis", "bi-L", 4, "--output", name).status == 0
    run = cli("verify", "b.mat", name)
    assert (run.status, "taken in their order" in run.out) == (0, True)
