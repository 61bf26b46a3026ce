import json
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, permutations

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, xlogy

import toricperm as tp
from tests import oracle
from tests.inference.exact.brute_force import counts_of, null_law, ranking_case
from toricperm.inference.exact import costs, monte_carlo
from toricperm.inference.exact import plan as chain_choice
from toricperm.inference.exact.kendall_kernel import KendallKernel
from toricperm.inference.exact.result import FailedTest

TOTALS = {"L": 26, "S": 9, "bi-L": 12, "bi-S": 8, "birkhoff": 6, "inversion": 4}


def two_way(table):
    table = np.array(table)
    return tp.fit(oracle.table_matrix(table.shape, [(0,), (1,)]), table.ravel())


def noisy(n, total, seed=0, spread=2.0):
    """Simulated ballots: the order of the items plus noise."""
    noise = spread * np.random.default_rng(seed).normal(size=(total, n))
    return tp.Ballots.tally("ABCDEFGHIJKLMNOP"[:n], np.argsort(np.arange(n) + noise, axis=1))


def blocs(n, total, seed=0):
    """Simulated ballots from five blocs, each close to an order of its own."""
    rng = np.random.default_rng(seed)
    centres = np.array([rng.permutation(n) for _ in range(5)])[rng.integers(5, size=total)]
    return tp.Ballots.tally("ABCDEFGHIJ"[:n], np.argsort(centres + 2.2 * rng.normal(size=(total, n)), axis=1))


def tail(law, score, observed):
    return sum(p for table, p in law.items() if score(np.array(table)) >= score(np.array(observed)) - 1e-7)


def kendall(first, second):
    return sum(
        (first.index(a) < first.index(b)) != (second.index(a) < second.index(b)) for a, b in combinations(first, 2)
    )


@pytest.mark.parametrize("table", [[[3, 1], [1, 3]], [[8, 2], [1, 5]], [[120, 95], [1400, 1580]], [[0, 9], [7, 0]]])
def test_a_two_by_two_table_gets_fishers_p_value(table):
    test = two_way(table).exact_test(statistic="probability")
    assert (test.method, test.standard_error) == ("enumeration", 0)
    assert test.p_value == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-9)


def test_a_three_by_three_table_gets_fishers_p_value():
    table = np.array([[5, 1, 2], [1, 4, 1], [0, 2, 5]])
    law = stats.random_table(table.sum(axis=1), table.sum(axis=0))
    tables = np.array(list(null_law(oracle.table_matrix((3, 3), [(0,), (1,)]), table.ravel()))).reshape(-1, 3, 3)
    chances = law.pmf(tables)
    fisher = chances[chances <= law.pmf(table) * (1 + 1e-9)].sum()
    assert two_way(table).exact_test(statistic="probability").p_value == pytest.approx(fisher, rel=1e-9)


def test_large_counts_mix_and_agree_with_the_chi_squared_law():
    fit = two_way(np.random.default_rng(0).multinomial(10**9, np.full(12, 1 / 12)).reshape(3, 4))
    test = fit.exact_test(statistic="pearson", method="markov-chain", rng=0, samples=5000)
    assert test.effective_samples > 1500
    assert test.p_value == pytest.approx(stats.chi2.sf(fit.pearson, 6), abs=4 * test.standard_error)


@pytest.mark.parametrize("name", oracle.MODELS)
def test_every_statistic_and_method_agrees_with_brute_force(name):
    fit, law = ranking_case(name, 4, TOTALS[name])
    observed, expected = counts_of(fit.model, fit.ballots), fit.expected()
    scores = {
        "deviance": lambda u: xlogy(u, u).sum(),
        "pearson": lambda u: ((u - expected)[expected > 0] ** 2 / expected[expected > 0]).sum(),
        "probability": lambda u: gammaln(u + 1).sum(),
    }
    for statistic, score in scores.items():
        exact = tail(law, score, observed)
        listed = fit.exact_test(statistic=statistic)
        assert (listed.method, listed.samples) == ("enumeration", len(law))
        assert listed.p_value == pytest.approx(exact, abs=1e-9)
        for method in ["markov-chain"] + ["independent-draws"] * (name == "L"):
            drawn = fit.exact_test(statistic=statistic, method=method, samples=3000, rng=0)
            assert (drawn.method, drawn.observed) == (method, pytest.approx(listed.observed))
            assert drawn.p_value == pytest.approx(exact, abs=4 * drawn.standard_error)
    assert fit.exact_test(statistic="deviance").observed == pytest.approx(fit.deviance)
    assert fit.exact_test(statistic="pearson").observed == pytest.approx(fit.pearson)


def test_the_kernel_statistic_is_the_log_of_smoothed_counts():
    ballots = noisy(13, 25)
    rows, rate = ballots.orderings.repeat(ballots.counts, axis=0).tolist(), KendallKernel.of(ballots).rate
    wanted = 2 * sum(np.log(sum(np.exp(-rate * kendall(a, b)) for b in rows)) for a in rows)
    test = tp.fit("L", ballots).exact_test(samples=19, rng=0)
    assert (test.statistic, test.observed) == ("kernel", pytest.approx(wanted))


def test_the_default_has_power_where_all_ballots_differ():
    fit = tp.fit("birkhoff", ballots := blocs(10, 150))
    assert ballots.counts.max() == 1
    assert fit.exact_test(samples=199, rng=0).p_value == 1 / 200
    blind = fit.exact_test(statistic="deviance", samples=199, rng=0)
    assert blind.p_value == 1
    assert "no power" in str(blind)


def test_the_default_statistic_depends_only_on_the_sizes():
    names = [
        tp.fit("L", noisy(4, total, spread=spread)).exact_test(samples=9).statistic
        for total in (119, 120)
        for spread in (0.1, 9)
    ]
    assert names == ["kernel", "kernel", "deviance", "deviance"]


def test_the_likelihood_ratio_against_l_agrees_with_brute_force():
    fit, law = ranking_case("S", 4, 9)
    edges, sets = (oracle.ranking_matrix(name, 4) for name in ("L", "S"))
    exact = tail(
        law,
        lambda u: xlogy(edges @ u, edges @ u).sum() - xlogy(sets @ u, sets @ u).sum(),
        counts_of(fit.model, fit.ballots),
    )
    test = fit.exact_test(against="l")
    assert test.p_value == pytest.approx(exact)
    assert test.observed == pytest.approx(2 * (tp.fit("L", fit.ballots).log_likelihood - fit.log_likelihood))


def test_a_larger_matrix_and_a_users_function_serve_as_statistics():
    fit = two_way([[6, 2], [1, 5]])
    assert fit.exact_test(against=np.eye(4, dtype=int)).p_value == pytest.approx(fit.exact_test().p_value)
    one_sided = stats.fisher_exact([[6, 2], [1, 5]], alternative="greater").pvalue
    assert fit.exact_test(statistic=lambda counts: counts[0] * 1e-30).p_value == pytest.approx(one_sided)


def test_a_users_function_gets_ballots():
    ballots = noisy(6, 80)
    test = tp.fit("S", ballots).exact_test(
        statistic=lambda data: (data.items == ballots.items) * len(data.counts), samples=49
    )
    assert test.observed == len(ballots.counts)


def test_a_monte_carlo_p_value_counts_the_observed_table():
    fit = tp.fit("inversion", blocs(5, 3000))
    for method in ("markov-chain", "besag-clifford", "bootstrap"):
        test = fit.exact_test(method=method, samples=49, rng=0)
        assert (test.p_value, len(test.null_distribution)) == (1 / 50, 50)
        assert test.standard_error > 0


@pytest.mark.parametrize(
    ("name", "ballots", "method"),
    [
        ("L", noisy(7, 100), "independent-draws"),
        ("S", noisy(6, 100), "markov-chain"),
        ("S", noisy(5, 4000), "markov-chain"),
        ("birkhoff", noisy(6, 100), "markov-chain"),
        ("inversion", noisy(4, 200), "markov-chain"),
        ("bi-L", noisy(6, 100), "besag-clifford"),
        ("plackett-luce", noisy(5, 60), "parametric-bootstrap"),
    ],
)
def test_a_seed_fixes_the_result_on_any_threads(name, ballots, method):
    fit = tp.fit(name, ballots)
    first = fit.exact_test(samples=99, threads=1)
    with ThreadPoolExecutor(3) as executor:
        again = fit.exact_test(samples=99, rng=first.seed, executor=executor)
    other = fit.exact_test(samples=99, rng=first.seed + 1, method=method)
    assert first.method == method
    assert first.to_dict() == again.to_dict()
    assert np.array_equal(first.null_distribution, again.null_distribution)
    assert not np.array_equal(first.null_distribution, other.null_distribution)


def test_chains_and_replicates_give_the_same_result_on_dask():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        for name, ballots in (
            ("L", noisy(6, 80)),
            ("bi-S", noisy(6, 80)),
            ("S", noisy(4, 900)),
            ("mallows", noisy(5, 50)),
        ):
            fit = tp.fit(name, ballots)
            here = fit.exact_test(samples=99, rng=3)
            there = fit.exact_test(samples=99, rng=3, executor=client.get_executor())
            assert np.array_equal(here.null_distribution, there.null_distribution)


def test_moves_that_do_not_connect_still_give_a_valid_p_value():
    """Each table of the fibre is tested in turn, so only the chains are random."""
    matrix, move = oracle.table_matrix((3, 3), [(0,), (1,)]), [[1, -1, 0, -1, 1, 0, 0, 0, 0]]
    rejected = 0.0
    for seed, (table, chance) in enumerate(null_law(matrix, np.array([3, 2, 1, 2, 3, 1, 1, 1, 0])).items()):
        test = tp.fit(matrix, table).exact_test(moves=move, samples=19, rng=seed)
        rejected += chance * (test.p_value <= 0.25)
    assert test.method == "besag-clifford"
    assert "lose power" in str(test)
    assert 0 < rejected < 0.3


def test_the_observed_table_has_a_uniform_rank_however_short_the_chains():
    matrix, rng = oracle.table_matrix((4, 4), [(0,), (1,)]), np.random.default_rng(0)
    weights, moves = rng.normal(size=16), tp.markov_basis(matrix).to_array()[:3]
    fits = (tp.fit(matrix, rng.multinomial(4000, np.full(16, 1 / 16))) for _ in range(120))
    ranks = [round(4 * fit.exact_test(statistic=weights.dot, moves=moves, samples=3, rng=rng).p_value) for fit in fits]
    assert stats.chisquare(np.bincount(ranks)[1:]).pvalue > 1e-3


def test_a_chain_that_cannot_move_is_a_failure_and_not_a_p_value():
    with pytest.raises(FailedTest, match="never left") as failure:
        two_way(3 * np.eye(3, dtype=int)).exact_test(moves=[[0, 1, -1, 0, -1, 1, 0, 0, 0]], samples=200, rng=0)
    assert failure.value.attempt.acceptance_rate == 0
    assert failure.value.attempt.to_dict()["p_value"] is None


def test_chains_that_disagree_are_a_failure():
    """The moves are nearly parallel, and the statistic lies across them."""
    fit = two_way(np.full((2, 3), 10**6))
    moves = [[400, -400, 0, -400, 400, 0], [400, -399, -1, -400, 399, 1]]
    with pytest.raises(FailedTest, match="disagree") as failure:
        fit.exact_test(statistic=lambda counts: counts[2], moves=moves, samples=2000, rng=0)
    assert failure.value.attempt.r_hat > 1.1


@pytest.mark.parametrize("name", oracle.MODELS)
def test_a_fibre_of_one_point_gives_one(name):
    test = tp.fit(name, tp.Ballots.tally("ABCDEFGHIJ", [range(10), [1, 0, *range(2, 10)]], [4, 9])).exact_test()
    assert (test.p_value, test.method, test.samples) == (1, "enumeration", 1)


def test_a_chain_that_has_nowhere_to_go_gives_one():
    fit = tp.fit([[0, 1, 3, 4]], [1, 1, 0, 0])
    assert fit.df > 0
    assert fit.exact_test(method="markov-chain", samples=99).p_value == 1


def test_a_basis_that_is_too_much_work_is_not_waited_for(monkeypatch):
    model = tp.table_model((4, 4, 4), [(0, 1), (0, 2), (1, 2)])
    monkeypatch.setattr(costs, "BASIS_WORK", 30)
    monkeypatch.setattr(chain_choice, "_RECENT_BASES", {})
    fit = tp.fit(model, np.random.default_rng(0).poisson(30, 64))
    test = fit.exact_test(statistic="pearson", samples=4000, rng=0)
    assert test.method == "besag-clifford"
    assert test.p_value == pytest.approx(fit.p_value, abs=0.04)


def test_a_complete_basis_that_is_given_is_trusted():
    fit = tp.fit("bi-L", noisy(4, 300))
    given, own = fit.exact_test(moves=fit.model.markov_basis(), rng=0), fit.exact_test(rng=1)
    assert given.method == "markov-chain"
    assert given.p_value == pytest.approx(own.p_value, abs=4 * (given.standard_error + own.standard_error))
    assert given.standard_error < 0.005


def test_a_hierarchical_model_is_tested_like_the_named_one_that_it_equals():
    ballots, places = noisy(5, 1500), ["1|2345", "2|1345", "3|1245", "4|1235"]
    model = tp.hierarchical_model([(partition, "1|2|3|4|5") for partition in places])
    general = tp.fit(model, ballots).exact_test(method="besag-clifford", samples=4000, rng=0)
    named = tp.fit("birkhoff", ballots).exact_test(samples=4000, rng=0)
    assert general.observed == pytest.approx(named.observed)
    assert np.median(general.null_distribution) == pytest.approx(np.median(named.null_distribution), rel=0.02)


def test_the_bootstrap_repeats_the_search_for_an_order():
    searched = tp.fit(tp.model("bi-L", 4), 80 + np.arange(24) % 5, search_order=True)
    test = searched.exact_test(samples=39, rng=0)
    fixed = tp.fit("bi-L", searched.ballots).exact_test(method="bootstrap", samples=39, rng=0)
    gains = fixed.null_distribution - test.null_distribution
    assert test.method == "parametric-bootstrap"
    assert test.observed == pytest.approx(fixed.observed)
    assert gains.min() > -1e-5
    assert gains.max() > 1


def test_top_k_ballots_have_a_fibre_only_under_l():
    complete = noisy(5, 3000)
    rows = complete.orderings.repeat(complete.counts, axis=0)
    lengths = np.random.default_rng(0).choice([1, 2, 3, 5], len(rows))
    ballots = tp.Ballots.tally(complete.items, np.where(np.arange(5) < lengths[:, None], rows, -1))
    fit = tp.fit("L", ballots)
    for statistic in ("deviance", "pearson"):
        test = fit.exact_test(statistic=statistic, samples=999, rng=0)
        assert (test.method, test.observed) == ("independent-draws", pytest.approx(getattr(fit, statistic)))
    assert tp.fit("birkhoff", ballots).exact_test(samples=3, rng=0).method == "parametric-bootstrap"
    with pytest.raises(tp.InputError, match="only the parametric bootstrap"):
        tp.fit("birkhoff", ballots).exact_test(method="chain")


@pytest.mark.parametrize("name", ["plackett-luce", "mallows"])
def test_the_bootstrap_rejects_blocs_and_keeps_its_own_model(name):
    wrong = tp.fit(name, blocs(10, 150))
    assert wrong.exact_test(samples=49, rng=0).p_value == 1 / 50
    values = [tp.fit(name, wrong.simulate(150, seed)).exact_test(samples=19, rng=seed).p_value for seed in range(8)]
    assert 0.2 < np.mean(values) < 0.85


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistic": "entropy"}, "there is no statistic"),
        ({"statistic": lambda data: float("nan")}, "must return one number"),
        ({"statistic": "pearson", "against": "L"}, "takes no other statistic"),
        ({"against": "birkhoff"}, "not a larger model"),
        ({"against": "S"}, "not a larger model"),
        ({"against": "mallows"}, "not a larger model"),
        ({"samples": 0}, "whole number from 1"),
        ({"samples": 10**13}, "would need"),
        ({"rng": -1}, "seed must be"),
        ({"method": "magic"}, "there is no method"),
        ({"method": "independent"}, "for the model L"),
        ({"moves": [[1, -1] + [0] * 22]}, "not in the kernel"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(tp.InputError, match=message):
        tp.fit("S", noisy(4, 12)).exact_test(**options)


def test_a_time_limit_stops_the_chains():
    fit = tp.fit("S", noisy(7, 300))
    with pytest.raises(tp.Stopped, match="time limit"):
        fit.exact_test(samples=10**7, timeout=0.5)


def test_a_result_shows_its_diagnostics_and_plots_its_traces():
    test = tp.fit("birkhoff", noisy(5, 60)).exact_test(samples=999, rng=5)
    for label in ("standard error", "effective samples", "R-hat", "acceptance rate", "Yamaguchi", "seed"):
        assert label in str(test)
        assert label in test._repr_html_()
    assert json.loads(json.dumps(test.to_dict(), allow_nan=False))["seed"] == 5
    null, traces = test.plot().axes
    assert sum(bar.get_height() for bar in null.patches) == pytest.approx(1, abs=0.01)
    assert len(traces.lines) == len(test.traces) + 1


@pytest.mark.parametrize("name", oracle.MODELS)
def test_the_apa_election_agrees_with_the_chi_squared_law(public_data, name):
    ballots = tp.read_rankings(public_data / "apa1980" / "complete_orderings.csv")
    test = (fit := tp.fit(name, ballots)).exact_test(statistic="pearson", samples=2999, rng=0)
    assert np.median(test.null_distribution) == pytest.approx(stats.chi2.median(fit.df), rel=0.02)
    assert test.p_value == pytest.approx(fit.p_value, abs=0.01)


def test_a_p_value_at_its_floor_is_printed_as_a_bound():
    fit = tp.fit(tp.table_model((4, 4)), 300 * np.eye(4, dtype=int) + 50)
    test = fit.exact_test(method="independent-draws", samples=999, rng=0)
    assert test.p_value_is_bound and "at most 0.001" in str(test) and "at most" in test.plot().get_suptitle()
    assert "at most" not in str(tp.fit(tp.table_model((4, 4)), np.full((4, 4), 50)).exact_test(samples=999, rng=0))


def test_whether_a_chain_is_run_again_does_not_depend_on_the_rank_of_the_observed_table(monkeypatch):
    """Chains of one quality that put the observed table in the middle, or in the tail."""

    def runs_made(p_value):
        runs = []

        def mediocre(walker, plan, samples, seed, jobs):
            runs.append(walker.spacing)
            error = (p_value * (1 - p_value) / 3000) ** 0.5
            figures = {"effective_samples": 3000, "traces": (np.arange(2.0),), "grounds": ""}
            return tp.ExactTest("", "", 0.0, plan.method, p_value, error, samples, **figures), None

        monkeypatch.setattr(monte_carlo, "_chain_test", mediocre)
        tp.fit(tp.table_model((4, 4)), np.full((4, 4), 50)).exact_test(method="markov-chain", rng=0)
        return runs

    assert runs_made(0.5) == runs_made(0.01) and len(runs_made(0.01)) > 1


@pytest.mark.parametrize("name", ["S", "inversion", "plackett-luce"])
def test_a_hundred_million_ballots_on_four_items_are_tested_by_their_counts(name):
    counts = np.random.default_rng(0).multinomial(10**8, np.full(24, 1 / 24))
    fit = tp.fit(name, tp.Ballots.tally("ABCD", list(permutations(range(4))), counts))
    assert fit.exact_test(samples=499, rng=0).p_value == pytest.approx(stats.chi2.sf(fit.deviance, fit.df), abs=0.08)
