import json
from pathlib import Path

import pytest

import toricperm as tp


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_graver_takes_a_model(cli):
    record = json.loads(cli("graver", "birkhoff", 3, "--json").out)
    assert (record["size"], record["backend"], record["complete"]) == (1, "native", True)


def test_hilbert_takes_a_project_and_saves_in_4ti2s_format(cli):
    Path("cone.mat").write_text("2 2\n2 -1\n-1 2\n")
    Path("cone.rel").write_text("1 2\n> >\n")
    assert cli("hilbert", "cone", "-o", "cone.hil").status == 0
    assert Path("cone.hil").read_text().split() == list("32112112")
    assert cli("hilbert", "cone", "-o", "cone.rel").status == 2


def test_free_vectors_are_not_dropped_in_silence(cli):
    Path("plane.lat").write_text("2 2\n1 0\n0 1\n")
    Path("plane.sign").write_text("1 2\n0 1\n")
    run = cli("hilbert", "plane.lat", "-o", "plane.hil", "--json")
    assert json.loads(run.out)["free"] == [[1, 0]]
    assert "lacks the free vectors" in run.err


def test_a_stopped_run_saves_what_it_found_under_another_name(cli):
    tp.graver_basis([[1, 2, 3]])
    Path("row.mat").write_text("1 30\n" + " ".join(map(str, range(1, 31))))
    run = cli("graver", "row", "--timeout", 0.5, "-o", "row.tpz", "--json")
    assert (run.status, json.loads(run.out)["complete"], Path("row.tpz").exists()) == (3, False, False)
    assert len(tp.load_basis("row.tpz.partial")) == json.loads(run.out)["size"]
