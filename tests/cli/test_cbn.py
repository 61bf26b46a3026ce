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
        ([EXAMPLE, "--patient", "A,B"], "readings such as"),
        ([EXAMPLE, "--patient", "A=1,Z=0"], '"Z", which is not one of'),
        ([EXAMPLE, "--patient", "A=1,A=0"], "twice"),
        ([EXAMPLE, "--patient", "A=2"], "not 0, 1 or NA"),
        ([EXAMPLE, "--error-model", "both"], "error model"),
        ([EXAMPLE, "--plot", tmp_path / "g.csv"], "must end in"),
    ]:
        run = cli("cbn", *arguments)
        assert (run.status, run.out, run.err.count("\n")) == (2, "", 1) and message in run.err


def test_an_interrupted_bootstrap_prints_the_replicates_that_finished(cli, monkeypatch):
    def two_only(genotypes, learner, seed, budget):
        if seed.spawn_key[-1] == 2:
            raise KeyboardInterrupt
        return (("A", "C"),)

    monkeypatch.setattr("toricperm.inference.cbn.learning._replicate", two_only)
    run = cli("cbn", EXAMPLE, "--bootstrap", 9, "--json")
    kept = json.loads(run.out)
    assert (run.status, kept["relations"], kept["replicates"]) == (3, COVERS, 2)
    assert ["A", "C", 1.0] in kept["support"] and "after 2 of 9" in run.err


def test_the_fit_is_checked_unless_that_is_declined(cli):
    checked = json.loads(cli("cbn", EXAMPLE, "--json").out)
    assert checked["fit_p_value"] > 0.05 and len(checked["worst_pairs"]) == 5
    assert checked["held_out_log_likelihood"] > checked["independent_log_likelihood"]
    plain = json.loads(cli("cbn", EXAMPLE, "--check", 0, "--folds", 0, "--json").out)
    assert (plain["fit_p_value"], plain["held_out_log_likelihood"], plain["relations"]) == (None, None, COVERS)


def test_columns_pick_the_genes_and_one_rate_can_be_fixed(cli):
    fit = json.loads(cli("cbn", EXAMPLE, "--columns", "B,C,D,E", "--false-positive-rate", 0.04, "--json").out)
    assert (fit["events"], fit["error_model"], fit["false_positive_rate"]) == (list("BCDE"), "separate", 0.04)


def test_patients_are_predicted_even_if_a_name_holds_a_comma(cli, tmp_path):
    (path := tmp_path / "g.csv").write_text(EXAMPLE.read_text().replace("A", '"215 F,Y"'))
    run = cli("cbn", path, "--patient", "215 F,Y=1, B=1,*=0", "--patient", "E=1,F=NA", "--json")
    first, second = json.loads(run.out)["predictions"]
    assert first["genotype"] == ["215 F,Y", "B"] and set(first["next_events"]) == {"C", "D", "F"}
    assert [name for name, reading in second["readings"].items() if reading is not None] == ["E"]


def test_a_patient_that_is_refused_does_not_lose_the_fit(cli, tmp_path):
    (path := tmp_path / "g.csv").write_text("a,b\n0,0\n1,0\n1,1\n")
    run = cli("cbn", path, "--error-rate", 0, "--patient", "a=0,b=1", "-o", tmp_path / "fit.tpz")
    assert run.status == 2 and '"b" without "a"' in run.err and (tmp_path / "fit.tpz").exists()
