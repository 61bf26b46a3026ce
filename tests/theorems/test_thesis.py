"""Each check holds as printed, and fails when what it is given is falsified."""

import json
import time
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest

from toricperm import Stopped, TooLarge, model, reproduce
from toricperm.algebra.membership import locate
from toricperm.models.distribution import Distribution
from toricperm.models.relabelling import generated_group
from toricperm.theorems import (
    bi_decomposability,
    characterisations,
    estimation,
    markov_bases,
    mccullagh,
    statement,
    toric_models,
)

NAMES = ["2.1", "2.2", "2.3", *(f"3.{number}" for number in range(1, 15) if number != 6)]


def nudge(weights):
    weights = list(weights)
    weights[weights.index(max(weights))] += Fraction(1, 10**20)
    return weights


def without_last(basis):
    return replace(basis, moves=basis.moves.take(np.arange(len(basis) - 1)))


def with_cycle(graph):
    graph.add_edge(*reversed(next(iter(graph.edges))))
    return graph


def with_pair_in_order(subject):
    return replace(subject, inversions=(*subject.inversions, (1, 2)))


def skewed(basis):
    return replace(basis, vectors=np.cumsum(basis.vectors, axis=0))


FALSE_VARIANTS = [
    ("2.1", toric_models, "random_member", nudge),
    ("2.2", toric_models, "maximal_representation", lambda rows: rows[1:]),
    ("2.3", toric_models, "model_basis", without_last),
    ("3.1", mccullagh, "inversion_model", with_pair_in_order),
    ("3.2", mccullagh, "homing_graph", with_cycle),
    ("3.3", markov_bases, "theorem_moves", lambda moves: islice(moves, 1, None)),
    ("3.4", markov_bases, "theorem_moves", lambda moves: islice(moves, 1, None)),
    ("3.5", estimation, "sampling_law", lambda law: dict(zip(law, nudge(law.values()), strict=True))),
    (
        "3.5",
        estimation,
        "estimate_l",
        lambda estimate: replace(estimate, flow=frozenset((e, 1) for e, _ in estimate.flow)),
    ),
    ("3.7", bi_decomposability, "crossed_generators", lambda generators: generators[1:] or generators),
    ("3.8", bi_decomposability, "orthogonal_parametrisation", skewed),
    ("3.8", bi_decomposability, "inverse", lambda _: model("S", 4)),
    ("3.9", markov_bases, "engine_basis", without_last),
    ("3.10", bi_decomposability, "limit_outside_model", lambda _: Distribution([1] * 24)),
    ("3.10", bi_decomposability, "decomposable_outside_closure", lambda _: Distribution(nudge([1] * 24))),
    ("3.11", characterisations, "_chosen_by_weights", lambda p: Distribution(nudge(p.to_vector()))),
    ("3.11", characterisations, "choice_weights", lambda _: {}),
    ("3.12", markov_bases, "theorem_moves", lambda moves: islice(moves, 1, None)),
    ("3.13", characterisations, "stated_group", lambda _: generated_group(["2341", "4321"], 4)),
    ("3.14", characterisations, "log_space", lambda _: toric_models.log_space(model("bi-S", 4))),
]


@pytest.mark.parametrize("name", NAMES)
def test_each_statement_holds_for_four_items(name):
    [row] = reproduce(name, 4)
    assert (row.statement, row.n, row.holds) == (name, 4, True)
    assert row.computed and row.found


@pytest.mark.parametrize(("name", "module", "function", "falsify"), FALSE_VARIANTS)
def test_each_check_fails_on_a_false_variant(name, module, function, falsify, monkeypatch):
    true = getattr(module, function)
    monkeypatch.setattr(module, function, lambda *arguments, **options: falsify(true(*arguments, **options)))
    assert [row.holds for row in reproduce(name, 4)] == [False]


def test_every_statement_has_a_false_variant():
    assert {variant[0] for variant in FALSE_VARIANTS} == set(NAMES)


def test_theorem_3_4_in_full():
    five, six = reproduce("3.4", [5, 6])
    assert five.holds and "270 moves against 270 needed" in five.found and five.found.endswith("bases: 1")
    assert six.holds and "10,980 moves against 10,890 needed" in six.found and "two were verified" in six.found
    assert f"{16**90:.2e}" in six.found


def test_theorem_3_10_is_false_for_three_items(cli):
    run = cli("reproduce", "-s", "3.10", "-n", "3,4", "--json")
    assert run.status == 1
    assert [(row["n"], row["holds"]) for row in json.loads(run.out)] == [(3, False), (4, True)]
    assert all(locate(model("bi-L", 3), [mask >> k & 1 for k in range(6)]).status == "model" for mask in range(1, 64))


def test_a_case_out_of_reach_is_not_checked(cli, monkeypatch):
    def refuse(n):
        raise TooLarge("too many orderings")

    run = cli("reproduce", "-s", "3.2", "-n", "4", "-n", "30", "--json")
    assert (run.status, [row["holds"] for row in json.loads(run.out)]) == (0, [True, None])
    monkeypatch.setattr(mccullagh, "homing_graph", refuse)
    run = cli("reproduce", "-s", "3.2")
    assert run.status == 3
    assert "holds" not in run.out and "0 hold, 0 false, 3 not checked" in run.out


@pytest.mark.parametrize("options", [("-s", "3.6"), ("-s", "3.9", "-n", "5"), ("-n", "four")])
def test_a_choice_of_nothing_is_bad_input(cli, options):
    assert cli("reproduce", *options).status == 2


def test_a_named_statement_that_does_not_apply_is_not_dropped():
    report = reproduce(["3.9", "3.2"], 5)
    assert [(row.statement, row.holds) for row in report] == [("3.9", None), ("3.2", True)]
    assert report.rows[0].found == "this check is for n = 4"


def test_the_output_says_whose_theorems_they_are(cli):
    assert "Csiszár" in cli("reproduce", "-s", "3.2", "-n", 4).out
    assert "Csiszár" in repr(reproduce("3.2", 4)) and "Eriksson" in repr(reproduce("slides-network"))


@pytest.fixture
def interrupted_at_five(monkeypatch):
    def graph(n, true=mccullagh.homing_graph):
        if n == 5:
            raise KeyboardInterrupt
        return true(n)

    monkeypatch.setattr(mccullagh, "homing_graph", graph)


def test_ctrl_c_keeps_the_cases_that_finished(cli, interrupted_at_five):
    with pytest.raises(Stopped, match="interrupted") as stop:
        reproduce("3.2")
    assert [(row.n, row.holds) for row in stop.value.partial] == [(4, True), (5, None), (6, None)]
    run = cli("reproduce", "-s", "3.2", "--json")
    assert (run.status, [row["holds"] for row in json.loads(run.out)]) == (3, [True, None, None])
    run = cli("reproduce", "-s", "3.2")
    assert run.status == 3 and run.out.endswith("1 hold, 0 false, 2 not checked\n") and "interrupted" in run.err


def test_a_time_limit_keeps_the_cases_that_finished(cli, monkeypatch):
    def wait_for_the_limit(subject, side, *, timeout, **_):
        time.sleep(timeout)
        raise Stopped("the step's own limit")

    monkeypatch.setattr(characterisations, "invariance_group", wait_for_the_limit)
    run = cli("reproduce", "-s", "3.2,3.13,3.1", "-n", 4, "--timeout", 0.5, "--json")
    assert (run.status, [row["holds"] for row in json.loads(run.out)]) == (3, [True, None, None])
    assert "time limit of 0.5 s" in run.err


def test_a_step_that_takes_too_long_costs_only_its_own_case(monkeypatch):
    monkeypatch.setattr(statement, "SECONDS_A_STEP", 1e-9)
    assert [row.holds for row in reproduce(["3.13", "3.2"], 4)] == [None, True]
