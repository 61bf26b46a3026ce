import json

import numpy as np
import pytest
from scipy import stats

INDEPENDENCE = "4 4\n1 1 0 0\n0 0 1 1\n1 0 1 0\n0 1 0 1\n"


@pytest.fixture
def votes(tmp_path):
    """Simulated ballots in which A always comes before B."""
    rows = ["".join(np.random.default_rng(seed).permutation(list("ABCDE"))) for seed in range(400)]
    lines = [",".join(row) for row in rows if row.index("A") < row.index("B")]
    (path := tmp_path / "votes.csv").write_text("first,second,third,fourth,fifth\n" + "\n".join(lines))
    return path


def test_a_matrix_and_counts_give_fishers_test(cli, tmp_path):
    (tmp_path / "a.mat").write_text(INDEPENDENCE)
    (tmp_path / "u.txt").write_text("8 2 1 5\n")
    run = cli(
        "test", "--matrix", tmp_path / "a.mat", "--counts", tmp_path / "u.txt", "--statistic", "probability", "--json"
    )
    result = json.loads(run.out)
    assert result["p_value"] == pytest.approx(stats.fisher_exact([[8, 2], [1, 5]]).pvalue)
    assert (run.status, result["method"], result["standard_error"]) == (0, "enumeration", 0)


def test_a_seed_gives_the_same_output_on_any_threads(cli, votes):
    runs = [cli("test", votes, "--model", "s", "--samples", 499, "--seed", 7, "--threads", k) for k in (1, 3)]
    assert runs[0].out == runs[1].out
    assert "markov-chain" in runs[0].out


def test_constraints_and_a_larger_model_are_taken(cli, votes, tmp_path):
    (poset := tmp_path / "order.txt").write_text("A < B\n")
    run = cli("test", votes, "--model", "birkhoff", "--poset", poset, "--against", "L", "--samples", 99, "--json")
    result = json.loads(run.out)
    assert (result["statistic"], result["method"]) == ("likelihood ratio against L", "markov-chain")
    assert result["p_value"] * 100 == pytest.approx(round(result["p_value"] * 100))


def test_a_failure_to_test_exits_3_and_prints_no_p_value(cli, tmp_path):
    (tmp_path / "a.mat").write_text("2 4\n1 1 1 1\n0 1 2 3\n")
    (tmp_path / "u.txt").write_text("1 0 0 1\n")
    (tmp_path / "a.mar").write_text("1 4\n1 -2 1 0\n")
    run = cli("test", "--matrix", tmp_path / "a.mat", "--counts", tmp_path / "u.txt", "--moves", tmp_path / "a.mar")
    assert (run.status, run.out) == (3, "")
    assert "never left the observed table" in run.err


def test_an_unknown_statistic_exits_2(cli, votes):
    run = cli("test", votes, "--model", "L", "--statistic", "entropy")
    assert run.status == 2
    assert "deviance, pearson, probability, kernel" in run.err
