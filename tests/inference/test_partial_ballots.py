"""Partial ballots are judged by their choices, their lengths apart, and what they leave open is not shown."""

import json
from collections import Counter
from math import log

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import softmax
from scipy.stats import chi2, chi2_contingency

import toricperm as tp
from tests import ballot_oracle as brute
from tests import oracle


def raced(n, total, rng):
    """Orderings from Plackett-Luce."""
    return np.argsort(rng.standard_exponential((total, n)) / np.exp(np.linspace(0, -1.5, n)), axis=1)


def top(orderings, lengths):
    n = orderings.shape[1]
    return tp.Ballots.tally("ABCDEFGH"[:n], np.where(np.arange(n) < np.reshape(lengths, (-1, 1)), orderings, -1))


def stopping_by_first_choice(total, rng, effect=0.3):
    orderings = raced(4, total, rng)
    stops = rng.random((total, 2)) < 0.3 + effect * (orderings[:, :1] == 0)
    return top(orderings, np.where(stops[:, 0], 1, np.where(stops[:, 1], 2, 4)))


def prefixes(ballots):
    """Count the ballots that begin with each prefix, and those that go on after it."""
    begin, go_on = Counter(), Counter()
    for row, count in zip(ballots.orderings.tolist(), ballots.counts.tolist(), strict=True):
        listed = tuple(ballots.items[item] for item in row if item >= 0)
        for length in range(len(listed)):
            begin[listed[: length + 1]] += count
            go_on[listed[:length]] += count
    return begin, go_on


@pytest.mark.parametrize("name", ["L", "birkhoff", "plackett-luce", "mallows"])
def test_the_figures_of_a_fit_are_those_of_each_next_choice(name):
    ballots = stopping_by_first_choice(4000, np.random.default_rng(0))
    fit, (begin, go_on) = tp.fit(name, ballots), prefixes(ballots)
    expected = {p: go_on[p[:-1]] * fit.probability(p) / fit.probability(p[:-1]) for p in begin}
    assert fit.deviance == pytest.approx(2 * sum(begin[p] * log(begin[p] / expected[p]) for p in begin))
    assert fit.pearson == pytest.approx(sum((begin[p] - expected[p]) ** 2 / expected[p] for p in begin))
    assert fit.df == 23 - fit.free_parameters
    assert fit.residuals().loc["A > B, then C > D", "observed"] == begin[tuple("ABCD")]


@pytest.mark.parametrize("statistic", ["deviance", "pearson"])
@pytest.mark.parametrize("name", ["L", "plackett-luce"])
def test_fit_and_test_judge_the_same_null(name, statistic):
    fit = tp.fit(name, stopping_by_first_choice(6000, np.random.default_rng(1)))
    test = fit.exact_test(statistic=statistic, samples=399, rng=0)
    assert test.observed == pytest.approx(getattr(fit, statistic))
    assert np.mean(test.null_distribution) == pytest.approx(fit.df, rel=0.15)
    assert test.p_value == pytest.approx(fit.p_value, abs=0.08)
    assert test.length_test == fit.length_test and fit.length_test.p_value < 1e-20


def test_both_commands_report_both_claims_on_the_short_apa_ballots(public_data, cli, tmp_path):
    frame = pd.read_csv(public_data / "apa1980" / "all_ballots.csv")
    frame[frame["fourth"].isna()].to_csv(file := tmp_path / "short.csv", index=False)
    options = (file, "--model", "L", "--partial", "top-k", "--json")
    fit, test = json.loads(cli("fit", *options).out), json.loads(cli("test", *options, "--seed", 0).out)
    assert (fit["df"], fit["deviance"]) == (20, pytest.approx(test["observed"]))
    assert test["p_value"] == pytest.approx(chi2.sf(fit["deviance"], 20), abs=0.03)
    assert fit["length_test"] == test["length_test"] and fit["length_test"]["p_value"] < 1e-20


def test_the_length_test_adds_up_the_tables_of_beginning_against_going_on():
    ballots = stopping_by_first_choice(4000, np.random.default_rng(0), effect=0.02)
    begin, go_on = prefixes(ballots)
    tables = [[(go_on[p], begin[p] - go_on[p]) for p in begin if len(p) == length] for length in (1, 2)]
    test = tp.fit("L", ballots).length_test
    assert (test.statistic, test.df) == (pytest.approx(sum(chi2_contingency(t).statistic for t in tables)), 3 + 11)


@pytest.mark.parametrize(("effect", "least", "most"), [(0.0, 0.02, 0.08), (0.3, 0.9, 1.0)])
def test_the_length_test_has_its_size_and_its_power(effect, least, most):
    fits = [tp.fit("L", stopping_by_first_choice(300, rng, effect)) for rng in np.random.default_rng(0).spawn(300)]
    assert least <= np.mean([fit.length_test.p_value <= 0.05 for fit in fits]) <= most


@pytest.mark.parametrize("total", [150, 2000])
def test_a_true_model_is_not_charged_for_the_lengths_that_dropping_made(total):
    p_values = []
    for rng in np.random.default_rng(total).spawn(20):
        fit = tp.fit("plackett-luce", top(raced(8, total, rng), 3).without("ACEG"[k] for k in range(4)))
        p_values.append(fit.exact_test(samples=19, rng=rng, threads=1).p_value)
    assert fit.length_test.p_value is None and "dropping" in fit.length_test.reason
    assert 0.35 < np.mean(p_values) < 0.7


@pytest.mark.parametrize("total", [150, 2000])
def test_a_false_model_is_rejected_on_ballots_of_several_lengths(total):
    rng = np.random.default_rng(0)
    orderings = raced(5, total, rng).argsort().argsort()
    two_camps = np.where(rng.random((total, 1)) < 0.5, np.arange(5), np.arange(5)[::-1])
    ballots = top(np.where(rng.random((total, 1)) < 0.5, orderings, two_camps), rng.integers(1, 6, total))
    assert tp.fit("plackett-luce", ballots).exact_test(samples=39, rng=0).p_value == 1 / 40


@pytest.mark.parametrize("same_samples", [False, True])
@pytest.mark.parametrize("ties", [False, True])
def test_simulated_ballots_have_the_observed_lengths_and_ties(ties, same_samples):
    rng = np.random.default_rng(0)
    ballots = brute.blurred(top(raced(5, 300, rng), 5), rng, ties=ties)

    def design(data):
        rows = zip(data.lengths.tolist(), data.tied.tolist(), data.counts.tolist(), strict=True)
        return Counter((length, tuple(tied[:length])) for length, tied, count in rows for _ in range(count))

    assert design(tp.fit("plackett-luce", ballots)._resampled(rng, same_samples=same_samples)) == design(ballots)


@pytest.mark.parametrize("name", [name for name in oracle.MODELS if name != "inversion"])
def test_top_three_ballots_do_not_give_the_later_places(name):
    fit = tp.fit(name, top(raced(6, 20_000, np.random.default_rng(0)), 3))
    marginals = fit.place_marginals()
    assert marginals.iloc[:, :3].sum().tolist() == pytest.approx([1, 1, 1])
    assert marginals.iloc[:, 3:].isna().all(axis=None)
    likeliest, chance = fit.most_likely(1)[0]
    assert (list(likeliest), chance) == (list("ABC"), pytest.approx(fit.probability(list("ABC"))))
    assert fit.simulate(50, rng=0).lengths.max() == 3 and np.isnan(fit.expected()).all()
    assert fit.plot_flow().axes[0].get_xticks().max() == 3
    assert "only the first 3 places of 6" in str(fit)
    with pytest.raises(tp.InputError, match="do not determine"):
        fit.probability(list("ABCD"))


@pytest.mark.parametrize("name", ["inversion", "plackett-luce", "mallows"])
def test_a_model_that_the_first_places_fix_gives_the_later_ones(name):
    fit = tp.fit(name, top(raced(6, 20_000, np.random.default_rng(0)), 3))
    assert fit.determined_places == 6 and fit.place_marginals().sum().tolist() == pytest.approx([1] * 6)


@pytest.mark.parametrize("method", [None, "newton"])
def test_a_set_from_which_no_ballot_goes_on_leaves_the_next_place_open(method):
    ballots = tp.read_rankings({("A",): 4, ("B", "A", "C"): 3, ("B", "C", "A"): 1}, partial="top-k")
    fit = tp.fit("L", ballots, method=method)
    assert (fit.determined_places, fit.probability("B > A > C")) == (1, pytest.approx(3 / 8, abs=1e-4))
    assert fit.probability("C > A > B") == 0
    with pytest.raises(tp.InputError, match="do not determine"):
        fit.probability("A > B")


def test_two_items_that_are_always_tied_are_not_told_apart():
    ballots = [[{"A", "B"}, "C", "D"], [{"A", "B"}, "D", "C"], ["C", {"A", "B"}, "D"]]
    assert tp.fit("L", ballots).place_marginals().isna().all(axis=None)


def test_mallows_does_not_order_items_that_no_ballot_lists():
    fit = tp.fit("mallows", tp.read_rankings({("A", "B"): 5, ("B", "A"): 2}, partial="top-k", items=list("ABCD")))
    assert "A > B > C = D" in str(fit) and list(fit.most_likely()[0][0]) == ["A", "B"]
    assert fit.place_marginals().isna().all(axis=1).tolist() == [False, False, True, True]


def test_mallows_names_a_dead_heat_and_takes_one_of_its_two_centres():
    fit = tp.fit("mallows", {("A", "B", "C"): 3, ("B", "A", "C"): 3})
    assert "A = B > C" in str(fit) and fit.determined_places == 3


def test_a_parameter_that_can_move_without_changing_the_fit_is_not_listed():
    ballots = top(raced(5, 5000, np.random.default_rng(0)), 2)
    assert [name for name in tp.fit("S", ballots).parameters().index if name.count(",") > 1] == []
    assert len(tp.fit("birkhoff", top(raced(5, 500, np.random.default_rng(0)), 1)).parameters()) == 0


def test_starts_go_on_until_the_best_maximum_of_birkhoff_recurs(public_data):
    file = public_data / "minneapolis2013" / "ballots.csv"
    ballots = tp.read_rankings(file, partial="top-k", spoilt="skip")
    firsts = np.bincount(ballots.orderings[:, 0], ballots.counts)
    fit = tp.fit("birkhoff", ballots.without([ballots.items[item] for item in np.argsort(firsts)[:-6]]))
    matrix, agrees = oracle.ranking_matrix("birkhoff", 6), brute.agreement(fit.data, brute.all_orderings(6))

    def loss(theta):
        chances = softmax(theta @ matrix)
        completed = fit.data.counts / (agrees @ chances) @ agrees * chances
        return -fit.data.counts @ np.log(agrees @ chances), matrix @ (fit.total * chances - completed)

    starts = np.random.default_rng(0).normal(size=(12, 36))
    maxima = [-minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(-25, 25)] * 36).fun for start in starts]
    assert fit.log_likelihood >= max(maxima) - 0.01 > min(maxima) + 30


def test_figures_that_only_count_empty_cells_are_not_printed():
    rng = np.random.default_rng(0)
    fit = tp.fit("plackett-luce", tp.Ballots.tally([f"i{k}" for k in range(43)], raced(43, 36, rng)))
    assert "e+" not in str(fit) + str(tp.compare(fit.data, ["plackett-luce"])) and "df:" not in str(fit)
    assert (fit.to_dict()["df"], fit.to_dict()["pearson"]) == (None, None)
    assert fit.residuals()["residual"].isna().all() and not fit.plot_residuals().axes[0].lines
