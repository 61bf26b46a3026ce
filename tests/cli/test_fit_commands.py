import json
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import chi2_contingency

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated_election.csv"


def test_the_example_is_what_its_script_writes(tmp_path):
    runpy.run_path(shutil.copy(EXAMPLE.with_name("simulate_election.py"), tmp_path), run_name="__main__")
    assert (tmp_path / EXAMPLE.name).read_text() == EXAMPLE.read_text()


def test_compare_lists_fits_that_fit_repeats(cli):
    fits = json.loads(cli("compare", EXAMPLE, "--json").out)
    assert [fit["df"] for fit in fits] == [70, 93, 89, 89, 99, 99, 103, 109, 115, 118, 78]
    best = next(fit for fit in fits if fit["order"] == "searched")
    again = json.loads(cli("fit", EXAMPLE, "--model", "BI-l", "--items", ",".join(best["items"]), "--json").out)
    assert again["log_likelihood"] == pytest.approx(best["log_likelihood"])
    assert json.loads(cli("fit", EXAMPLE, "--model", "bi-L", "--search-order", "--json").out)["items"] == best["items"]


def test_a_matrix_with_counts_gives_the_test_of_independence(cli, tmp_path):
    (tmp_path / "a.mat").write_text("4 4\n1 1 0 0\n0 0 1 1\n1 0 1 0\n0 1 0 1\n")
    (tmp_path / "counts.txt").write_text("30 10 15 25\n")
    fit = json.loads(cli("fit", "--matrix", tmp_path / "a.mat", "--counts", tmp_path / "counts.txt", "--json").out)
    known = chi2_contingency(np.array([[30, 10], [15, 25]]), correction=False)
    assert (fit["pearson"], fit["p_value"], fit["df"]) == pytest.approx((known.statistic, known.pvalue, 1))


def test_tables_are_saved_but_never_over_the_input(cli, tmp_path):
    votes = shutil.copy(EXAMPLE, tmp_path)
    assert cli("compare", votes, "--models", "L,S", "--output", tmp_path / "out.csv").status == 0
    assert "log_likelihood" in (tmp_path / "out.csv").read_text()
    assert cli("fit", votes, "--model", "L", "--output", votes).status == 2
    assert Path(votes).read_text() == EXAMPLE.read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([EXAMPLE], "--model"),
        ([EXAMPLE, "--model", "Z"], 'no model "Z"'),
        ([EXAMPLE, "--model", "L", "--as", "both"], "--as takes"),
        ([EXAMPLE, "--model", "L", "--drop", "Zed"], 'no item "Zed"'),
        ([EXAMPLE, "--matrix", EXAMPLE], "take the place of FILE"),
        (["absent.csv", "--model", "L"], "absent.csv"),
    ],
)
def test_bad_input_gets_a_sentence_and_status_2(cli, arguments, message):
    run = cli("fit", *arguments)
    assert (run.status, run.out) == (2, "") and message in run.err
