"""--output of the commands that fit, compare, test and learn."""

import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest

import toricperm as tp
from toricperm.models.rankings.birkhoff import Birkhoff

ELECTION, GENOTYPES = "../simulated_election.csv", "../simulated_genotypes.csv"
COMPARE = ("compare", ELECTION, "--no-search-order", "--output", "models.csv", "--models")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "results").mkdir()
    monkeypatch.chdir(tmp_path / "results")


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        (("fit", ELECTION, "--model", "S"), tp.Fit),
        (("compare", ELECTION, "--models", "L,S"), tp.Comparison),
        (("test", ELECTION, "--model", "L", "--samples", 19), tp.ExactTest),
        (("cbn", GENOTYPES), tp.CbnFit),
    ],
)
def test_what_a_command_prints_is_what_it_saves(cli, command, kind):
    run = cli(*command, "-o", "result.tpz")
    assert run.status == 0 and str(tp.load("result.tpz", kind)) in run.out
    assert cli(*command, "-o", "result.csv").status == 0 and len(pd.read_csv("result.csv"))
    refused = cli(*command, "-o", "result.pdf")
    assert (refused.status, refused.out) == (2, "")
    assert "would overwrite the input" in cli(*command, "-o", command[1]).err


def test_sigterm_keeps_the_finished_fits_and_no_earlier_file_is_lost(cli, monkeypatch):
    monkeypatch.setattr(Birkhoff, "_estimate", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert cli(*COMPARE, "mallows").status == 0
    stopped = cli(*COMPARE, "L,S,birkhoff")
    assert stopped.status == 3 and "-14013.018" in stopped.out and "models.csv.partial" in stopped.err
    assert cli(*COMPARE, "inversion,birkhoff").status == 3
    saved = {file.name: pd.read_csv(file)["model"].tolist() for file in Path().iterdir()}
    assert saved == {"models.csv": ["mallows"], "models.csv.partial": ["L", "S"], "models.2.csv.partial": ["inversion"]}
    assert cli(*COMPARE, "L,S").status == 0 and [file.name for file in Path().iterdir()] == ["models.csv"]


def test_a_transposed_file_of_counts_is_refused(cli):
    pd.DataFrame(tp.table_model((3, 2)).matrix.toarray()).to_csv("matrix.csv", header=False, index=False)
    Path("counts.csv").write_text("10,4,6\n2,9,6\n")
    run = cli("fit", "--matrix", "matrix.csv", "--counts", "counts.csv")
    assert run.status == 2 and "transpose it" in run.err
