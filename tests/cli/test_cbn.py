import json
from pathlib import Path

import pytest

from toricperm import ConjunctiveNetwork, Poset

EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated_genotypes.csv"
COVERS = [["A", "C"], ["B", "C"], ["B", "D"], ["C", "E"]]


def test_the_example_is_the_simulation_that_the_manual_describes():
    network = ConjunctiveNetwork(Poset(COVERS, "ABCDEF"))
    table = network.simulate([0.8, 0.85, 0.7, 0.6, 0.65, 0.4], 500, error_rate=0.04, rng=7)
    assert table.to_csv(index=False).split() == EXAMPLE.read_text().split()


def test_the_example_gives_its_poset_and_the_same_fit_when_that_is_given(cli, tmp_path):
    learnt = json.loads(cli("cbn", EXAMPLE, "--json").out)
    assert learnt["relations"] == COVERS
    (tmp_path / "order.poset").write_text("6\n1 3\n2 3\n2 4\n3 5\n0\n")
    given = json.loads(cli("cbn", EXAMPLE, "--poset", tmp_path / "order.poset", "--json").out)
    assert given["relations"] == COVERS and given["log_likelihood"] == pytest.approx(learnt["log_likelihood"])


def test_support_is_printed_and_drawn(cli, tmp_path):
    run = cli("cbn", EXAMPLE, "--bootstrap", 4, "--plot", tmp_path / "order.svg")
    assert run.status == 0 and "A (100%); B (100%)" in run.out
    assert "100%" in (tmp_path / "order.svg").read_text()


def test_bad_input_exits_with_2_and_one_sentence(cli, tmp_path):
    (tmp_path / "g.csv").write_text("a,b\n0,1\n1,?\n")
    (tmp_path / "loop.txt").write_text("A < B < A\n")
    for arguments, message in [
        ([tmp_path / "g.csv"], "line 3, column 2"),
        ([EXAMPLE, "--poset", tmp_path / "loop.txt"], "cycle: A < B < A"),
        ([EXAMPLE, "--plot", tmp_path / "g.csv"], "must end in"),
    ]:
        run = cli("cbn", *arguments)
        assert (run.status, run.out, run.err.count("\n")) == (2, "", 1) and message in run.err


def test_an_interrupted_bootstrap_prints_the_replicates_that_finished(cli, monkeypatch):
    def two_only(genotypes, error_rate, penalty, seed, budget):
        if seed.spawn_key[-1] == 2:
            raise KeyboardInterrupt
        return (("A", "C"),)

    monkeypatch.setattr("toricperm.inference.cbn.learning._replicate", two_only)
    run = cli("cbn", EXAMPLE, "--bootstrap", 9, "--json")
    kept = json.loads(run.out)
    assert (run.status, kept["relations"], kept["replicates"]) == (3, COVERS, 2)
    assert ["A", "C", 1.0] in kept["support"] and "after 2 of 9" in run.err
