"""L and S on the sets that occur, pooled items, and survey weights."""

import json
from collections import Counter
from math import log

import numpy as np
import pandas as pd
import pytest

import toricperm as tp
from tests import ballot_oracle as brute
from toricperm.models.rankings import path_model
from toricperm.models.rankings.registry import model_classes


def random_ballots(n, count, length, seed=0):
    rows = np.random.default_rng(seed).gumbel(np.arange(n) / 4, size=(count, n)).argsort()
    return tp.Ballots.tally([f"c{item}" for item in range(n)], rows[:, :length])


@pytest.mark.parametrize("name", ["L", "S"])
@pytest.mark.parametrize(
    ("count", "length", "kind"),
    [(40, 6, ""), (30, 3, ""), (20_000, 3, ""), (60, 6, "cut"), (400, 3, "cut"), (20_000, 6, ""), (12, 6, "ties")],
)
def test_the_sets_that_occur_give_the_fit_of_the_whole_lattice(name, count, length, kind, monkeypatch, tmp_path):
    ballots = random_ballots(6, count, length)
    if kind:
        ballots = brute.blurred(random_ballots(6, count, 6), np.random.default_rng(0), ties=kind == "ties")
        ballots = ballots.where(ballots.lengths <= length)
    whole = tp.fit(name, ballots, method="em" if kind == "ties" else None)
    expected = whole.parameters()
    monkeypatch.setattr(path_model, "_ITEMS_ON_ALL_SETS", 0)
    seen = tp.load(tp.fit(name, ballots).save(tmp_path / "fit.tpz"), tp.Fit)
    assert type(seen.estimate.law).__name__ == "SeenLaw"
    assert seen.log_likelihood == pytest.approx(whole.log_likelihood, abs=1e-3)
    if kind != "ties":
        figures = ("pearson", "deviance", "df", "aic", "on_boundary", "determined_places", "free_parameters")
        assert [getattr(seen, f) for f in figures] == pytest.approx([getattr(whole, f) for f in figures])
        assert seen.expected() == pytest.approx(whole.expected(), nan_ok=True, abs=1e-5)
        pd.testing.assert_frame_equal(seen.place_marginals(), whole.place_marginals(), atol=1e-7)
    if name == "L" and kind != "ties":
        pd.testing.assert_frame_equal(seen.parameters(), expected)
    if count == 40 and not kind:
        tests = [fit.exact_test(samples=999, rng=0, statistic="kernel") for fit in (seen, whole)]
        assert tests[0].p_value == pytest.approx(tests[1].p_value, abs=0.08)


def test_l_on_fifty_items_is_the_observed_proportions():
    ballots = random_ballots(50, 3000, 3)
    steps, sets = Counter(), Counter()
    for row, count in zip(ballots.orderings.tolist(), ballots.counts.tolist(), strict=True):
        for place, item in enumerate(row):
            steps[frozenset(row[:place]), item] += count
            sets[frozenset(row[:place])] += count
    fit = tp.fit("L", ballots)
    assert fit.log_likelihood == pytest.approx(sum(n * log(n / sets[before]) for (before, _), n in steps.items()))
    assert fit.dimension == 49 + 50 * 48 + 1225 * 47 and fit.determined_places == 3
    assert tp.fit("plackett-luce", ballots, prior=0.1).log_likelihood < tp.fit("S", ballots).log_likelihood
    assert fit.simulate(5, rng=0).orderings.shape[1] == 3 and fit.probability(["c49", "c48"]) == 0
    with pytest.raises(tp.InputError, match="do not determine"):
        fit.probability([*fit.most_likely(1)[0][0], "c40"])
    with pytest.raises(tp.TooLarge, match="--keep"):
        tp.fit("L", random_ballots(70, 10, 3))


def test_a_pooled_item_stands_where_its_best_member_stood():
    ballots = tp.read_rankings({"A > C > B > D": 3, "B > A": 2, "D > C = A": 1}, partial="top-k")
    expected = {"A > Other > B": 3, "B > A > Other": 2, "Other > A > B": 1}
    assert ballots.pooled(["C", "D"]) == ballots.pooled(keep=2) == tp.read_rankings(expected)
    assert "Pooled as one item" in str(tp.fit("L", ballots.pooled(keep=2))) and ballots.pooled(keep=9) == ballots
    for arguments in ({}, {"keep": 0}, {"items": "ABCD"}, {"items": list("ABCD")}, {"keep": 2, "called": "A"}):
        with pytest.raises(tp.InputError):
            ballots.pooled(**arguments)


def test_pooling_adds_up_the_worths():
    listed = brute.all_orderings(4)
    counts = np.round(1e9 * brute.plackett_luce_law(np.array([4.0, 3, 2, 1]), listed))
    fit = tp.fit("plackett-luce", brute.tallied(listed, counts).pooled(["B", "D"]))
    assert fit.parameters()["estimate"].tolist() == pytest.approx([0.4, 0.2, 0.4], abs=1e-6)


@pytest.fixture(scope="module")
def survey():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(np.array(list("ABCD"))[rng.random((400, 4)).argsort()], columns=["p1", "p2", "p3", "p4"])
    frame.loc[::5, ["p3", "p4"]] = None
    return frame.assign(region=rng.choice(["N", "S"], 400), times=rng.integers(1, 9, 400))


@pytest.mark.parametrize("name", model_classes())
def test_fractional_weights_give_the_estimate_of_counts_in_proportion(name, survey):
    counted = tp.read_rankings(survey, partial="top-k", count="times", by="region")
    weighted = tp.read_rankings(survey.assign(times=survey.times / 3), partial="top-k", weight="times", by="region")
    for ballots, like in ((weighted, counted), (weighted.split()["S"].without("A"), counted.split()["S"].without("A"))):
        fit, expected = tp.fit(name, ballots), tp.fit(name, like)
        assert fit.expected() / fit.total == pytest.approx(expected.expected() / expected.total, abs=1e-5)
        assert fit.log_likelihood / fit.total == pytest.approx(expected.log_likelihood / expected.total)
        assert fit.p_value is None and fit.parameters()["standard_error"].isna().all()


def test_weights_are_used_for_estimates_and_refused_for_tests(survey, tmp_path, cli):
    survey.assign(weight=survey.times / 4).drop(columns="times").to_csv(file := tmp_path / "survey.csv", index=False)
    options = (file, "--partial", "top-k", "--json")
    expected = tp.describe(tp.read_rankings(survey, partial="top-k", count="times")).to_dict()["mean_ranks"]
    for named in ((), ("--count", "weight"), ("--weight", "weight")):
        record = json.loads(cli("describe", *options, *named).out)
        assert record["mean_ranks"] == pytest.approx(expected) and record["uniformity"] == []
    for by in ((), ("--by", "region")):
        run = cli("test", *options, "--model", "L", *by)
        assert run.status == 2 and "survey weights" in run.err
    assert json.loads(cli("fit", *options, "--model", "L", "--by", "region").out)["homogeneity"]["p_value"] is None
    fits = json.loads(cli("compare", *options, "--models", "L,plackett-luce", "-o", tmp_path / "all.tpz").out)
    assert {test["p_value"] for fit in fits for test in [fit, fit["length_test"], *fit["likelihood_ratios"]]} == {None}
    assert tp.load(tmp_path / "all.tpz")[0].data == tp.read_rankings(file, partial="top-k")


@pytest.mark.parametrize(("cell", "words"), [("-1", "not a number from 0"), ("", "is missing"), ("x", "not a number")])
def test_a_bad_weight_is_refused_by_its_line(cell, words, tmp_path):
    (file := tmp_path / "a.csv").write_text(f"first,second,w\nA,B,0.5\nB,A,{cell}\nA,B,0\n")
    with pytest.raises(tp.InputError, match=f"line 3: .*{words}"):
        tp.read_rankings(file, weight="w")
    file.write_text("first,second,w\nA,B,0.5\nB,A,1\nA,B,0\n")
    assert "1 ballot of weight 0" in str(tp.read_rankings(file, weight="w"))


def test_a_mark_of_thousands_is_not_taken_for_a_fraction(tmp_path):
    (file := tmp_path / "a.csv").write_text('first,second,weight\nA,B,"1,500"\nB,A,250\n')
    assert tp.read_rankings(file).total == 1750
    with pytest.raises(tp.InputError, match="thousands or decimals"):
        tp.read_rankings(file, weight="weight")
    file.write_text("first;second;weight\nA;B;1,500\nB;A;0,5\n")
    assert tp.read_rankings(file).weighted_counts.tolist() == [1.5, 0.5]


def test_minneapolis_is_compared_with_l_and_s(public_data, cli):
    run = cli(
        "compare", public_data / "minneapolis2013/ballots.csv", "--partial", "top-k", "--spoilt", "skip", "--json"
    )
    fits = {fit["model"]: fit["log_likelihood"] for fit in json.loads(run.out)}
    assert fits["L"] > fits["S"] > fits["plackett-luce"] == pytest.approx(-457864.631)
