import json
from pathlib import Path

import pytest

TRIAL = Path(__file__).parents[2] / "examples" / "simulated_trial.csv"


@pytest.fixture
def table(cli, tmp_path):
    def run(text, *options):
        (tmp_path / "t.csv").write_text(text)
        return cli("table", tmp_path / "t.csv", *options)

    return run


@pytest.mark.parametrize("text", ["3,1,4\n1,5,2\n", "party,1,2,3\nLeft,3,1,4\nRight,1,5,2\n"])
@pytest.mark.parametrize("options", [(), ("--statistic", "probability")])
def test_a_two_way_table_gets_fishers_test(text, options, table):
    found = json.loads(table(text, "--json", "--count-tables", *options).out)
    assert found["p_value"] == pytest.approx(0.230769, abs=1e-6)
    assert found["deviance"] == pytest.approx(4.637, abs=1e-3)
    assert [found[key] for key in ("df", "standard_error", "method", "tables")] == [2, 0, "enumeration", 29]


def test_a_seed_repeats_a_test_and_tables_are_counted_only_on_request(cli):
    first, second = (cli("table", TRIAL, "--model", "arm*outcome + centre", "--seed", 3, "--json").out for _ in "12")
    assert first == second and "tables" not in json.loads(first)


def test_blank_cells_are_structural_zeros_if_they_are_named(table):
    text = "from,a,b,c\na,-,4,2\nb,3,-,5\nc,1,6,-\n"
    assert table(text).status == 2
    by_cell = table(text, "--zero", "a,a", "--zero", "b, b", "--zero", "c,c", "--seed", 0)
    assert by_cell.out == table(text, "--zero", "diagonal", "--seed", 0).out and "df:                1" in by_cell.out


def test_the_plot_and_the_result_are_saved(cli, tmp_path):
    assert cli("table", TRIAL, "--plot", tmp_path / "m.png", "-o", tmp_path / "r.json").status == 0
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")
    assert json.loads((tmp_path / "r.json").read_text())["df"] == 12


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TRIAL.read_text(), ("--model", "center*arm + outcome"), '"center"; did you mean "centre"?'),
        ("hair,u,v\na,1,2\nb,3,4\n", ("--model", "hiar + column"), '"hiar"; did you mean "hair"?'),
        ("3,-1\n1,5\n", (), "the count -1 is negative"),
        ("3,1.5\n1,5\n", (), '"1.5" is not a whole number'),
        ("3,1\n1,5\n", ("--layout", "wide"), "the layouts are"),
        ("3,1\n1,5\n", ("--statistic", "kernel"), "is for rankings"),
        ("3,1\n1,5\n", ("--zero", "1"), "a level for each of row, column"),
        ("3,1\n1,5\n", ("--plot", "mosaic.doc"), "no format of a plot"),
    ],
)
def test_bad_input_gets_one_sentence(text, options, message, table):
    run = table(text, *options)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err
