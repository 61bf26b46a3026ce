"""Comparisons of groups, against scipy's tests of tables and separate fits."""

import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency, fisher_exact

import toricperm as tp
from tests import ballot_oracle as brute
from toricperm.models.rankings.registry import model_classes

MEMBERS = Path(__file__).parents[2] / "examples" / "simulated_members.csv"
TABLE = np.array([[30, 22, 41, 18, 25, 33], [20, 31, 28, 26, 19, 24], [15, 12, 22, 19, 14, 11]])


def grouped(table, n=3):
    groups, rows = np.indices(np.shape(table)).reshape(2, -1)
    names = [f"g{group}" for group in range(len(table))]
    return tp.Ballots.tally(brute.NAMES[:n], brute.all_orderings(n)[rows], np.ravel(table), groups=(names, groups))


def test_under_a_saturated_model_the_tests_are_those_of_a_contingency_table():
    groups = tp.compare_groups("L", grouped(TABLE))
    ratio, test = chi2_contingency(TABLE, lambda_="log-likelihood"), groups.homogeneity
    assert (test.statistic, test.p_value, test.df) == pytest.approx((ratio.statistic, ratio.pvalue, 10))
    for statistic in ("score", "pearson"):
        exact = groups.exact_test(statistic=statistic, rng=0)
        assert exact.observed == pytest.approx(chi2_contingency(TABLE).statistic)
        assert exact.p_value == pytest.approx(chi2_contingency(TABLE).pvalue, abs=0.02)
    assert groups.exact_test(statistic="deviance", samples=3).observed == pytest.approx(ratio.statistic)


def test_listing_the_tables_agrees_with_relabelling_the_voters_and_with_random_draws():
    rows = np.random.default_rng(2).gumbel(np.arange(3), size=(9, 3)).argsort()

    def compared(members):
        labels = np.isin(np.arange(9), members).astype(int)
        return tp.compare_groups("plackett-luce", tp.Ballots.tally("ABC", rows, groups=("xy", labels)))

    groups = compared([0, 1, 2])
    ratios = np.array([compared(members).homogeneity.statistic for members in combinations(range(9), 3)])
    exact = groups.exact_test(statistic="deviance")
    assert (exact.method, exact.p_value) == ("enumeration", pytest.approx((ratios > ratios[0] - 1e-4).mean()))
    drawn = groups.exact_test(method="independent-draws", rng=0)
    assert drawn.p_value == pytest.approx(groups.exact_test().p_value, abs=4 * drawn.standard_error)
    assert groups.exact_test(method="independent-draws", rng=0, threads=1).to_dict() == drawn.to_dict()
    assert groups.homogeneity.p_value is None


def test_the_probability_statistic_gives_fishers_test():
    table = [[8, 2], [1, 5]]
    test = tp.compare_groups("mallows", grouped(table, 2)).exact_test(statistic="probability")
    assert test.p_value == pytest.approx(fisher_exact(table).pvalue)


@pytest.mark.parametrize("name", model_classes())
def test_every_model_finds_the_branches_that_differ(name):
    ballots = tp.read_rankings(MEMBERS, by="branch", partial="top-k")
    groups = tp.compare_groups(name, ballots)
    apart = sum(tp.fit(name, part).log_likelihood for part in ballots.split().values())
    assert groups.homogeneity.statistic == pytest.approx(2 * (apart - tp.fit(name, ballots).log_likelihood), abs=1e-3)
    assert groups.exact_test(samples=199, rng=0).p_value == 0.005
    assert (groups.homogeneity.p_value is None) == (
        name == "mallows" or any(f.on_boundary for f in groups.fits.values())
    )


def test_the_differences_name_the_planted_one_first():
    rng, labels = np.random.default_rng(0), np.arange(3000) % 3
    rows = (-rng.gumbel(np.outer(labels == 2, [0, 0.7, 0, 0]))).argsort()
    groups = tp.compare_groups("plackett-luce", tp.Ballots.tally("ABCD", rows, groups=("xyz", labels)))
    first, places = groups.differences().reset_index().iloc[0], rows.argsort()[:, 1] + 1
    assert (first["group"], first["item"], first["measure"]) == ("z", "B", "mean rank")
    difference = places[labels == 2].mean() - places[labels < 2].mean()
    assert first["z"] == pytest.approx(difference / places.std(ddof=1) / np.sqrt(1 / 1000 + 1 / 2000))


def test_groups_print_save_load_and_plot(tmp_path, cli):
    options = (MEMBERS, "--model", "plackett-luce", "--partial", "top-k", "--by", "branch")
    record = json.loads(cli("fit", *options, "--json", "-o", tmp_path / "groups.tpz").out)
    groups = tp.load(tmp_path / "groups.tpz", tp.GroupComparison)
    assert record["homogeneity"]["df"] == 4 and record["total"] == 4000 and groups["South"].total == 1600
    assert str(groups) == cli("fit", *options).out.rstrip("\n")
    assert "differences" in pd.read_excel(groups.save(tmp_path / "groups.xlsx"), None)
    groups.plot().savefig(tmp_path / "groups.png", dpi=20)
    test = json.loads(cli("test", *options, "--samples", 99, "--json", "-o", tmp_path / "test.tpz").out)
    assert test["p_value"] == tp.load(tmp_path / "test.tpz", tp.GroupTest).p_value == 0.01
    assert cli("test", *options, "--against", "S").status == cli("test", *options, "--statistic", "x").status == 2
    mixed = json.loads(cli("fit", *options, "--components", 2, "--json").out)
    assert mixed["homogeneity"]["p_value"] is None and len(mixed["group_fits"]["North"]["weights"]) == 2
    with pytest.raises(tp.InputError, match="nothing to compare"):
        tp.compare_groups("L", grouped(TABLE[:1]))


def test_the_public_groups_have_their_known_figures(public_data):
    options = {"partial": "top-k", "spoilt": "skip", "by": "Ward"}
    wards = tp.compare_groups("plackett-luce", tp.read_rankings(public_data / "minneapolis2013/ballots.csv", **options))
    assert (wards.homogeneity.statistic, wards.homogeneity.df) == (pytest.approx(14032.1, abs=0.05), 420)
    files = {name: pd.read_csv(public_data / f"classic/leisure_{name}_women.csv") for name in ("black", "white")}
    women = tp.read_rankings(pd.concat([frame.assign(group=name) for name, frame in files.items()]), by="group")
    test = tp.compare_groups("L", women).exact_test(statistic="probability")
    assert test.p_value == pytest.approx(0.001355, abs=1e-6)
