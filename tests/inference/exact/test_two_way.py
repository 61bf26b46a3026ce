from fractions import Fraction
from math import comb, factorial

import numpy as np
import pytest
from scipy import stats
from scipy.special import gammaln, xlogy

import toricperm as tp
from tests import oracle
from tests.inference.exact.brute_force import null_law
from tests.r_oracle import needs_r, r_array, r_values
from toricperm.inference.exact import costs
from toricperm.inference.exact.two_way import tail

STATISTICS = ("probability", "deviance", "pearson")


def random_table(rng, most_rows, most_columns, cases, association=1.0):
    while True:
        shape = rng.integers(2, most_rows + 1), rng.integers(2, most_columns + 1)
        chances = np.exp(association * rng.normal(size=shape))
        table = rng.multinomial(rng.integers(cases // 2, cases), chances.ravel() / chances.sum()).reshape(shape)
        if table.any(axis=0).all() and table.any(axis=1).all():
            return table


def by_network(table, statistic="probability", **options):
    return tp.fit(tp.table_model(np.shape(table)), table).exact_test(statistic=statistic, method="network", **options)


@pytest.mark.parametrize("seed", range(12))
def test_the_network_agrees_with_brute_force_for_each_statistic(seed):
    table = random_table(np.random.default_rng(seed), 4, 4, 13)
    law = null_law(oracle.table_matrix(table.shape, [(0,), (1,)]), table.ravel())
    tables, chances = np.array([table.ravel(), *law]), np.array(list(law.values()))
    expected = stats.contingency.expected_freq(table).ravel()
    for statistic, terms in zip(
        STATISTICS, (gammaln(tables + 1), xlogy(tables, tables), tables**2 / expected), strict=True
    ):
        values = terms.sum(axis=1)
        wanted = chances[values[1:] >= values[0] - 1e-9].sum()
        assert by_network(table, statistic).p_value == pytest.approx(wanted, rel=1e-11)


@pytest.mark.parametrize("table", [[[30, 12, 9], [14, 25, 16], [6, 11, 22]], [[9, 3, 7, 1, 5, 8], [2, 8, 4, 9, 6, 4]]])
@pytest.mark.parametrize("statistic", STATISTICS)
def test_the_network_agrees_with_the_listed_fibre_however_it_is_cut_into_calls(table, statistic, monkeypatch):
    listed = tp.fit(tp.table_model(np.shape(table)), table).exact_test(statistic=statistic, method="enumeration")
    monkeypatch.setattr(tail, "_SUMS_A_CALL", 10)
    alone, shared = (by_network(table, statistic, threads=threads) for threads in (1, 3))
    assert alone.p_value == shared.p_value == pytest.approx(listed.p_value, rel=1e-9)
    assert alone.observed == pytest.approx(listed.observed)


@pytest.mark.parametrize("statistic", STATISTICS[:2])
def test_a_last_layer_that_is_too_large_to_hold_is_taken_in_shares(statistic, monkeypatch):
    table, shares, whole = [[50, 22, 29], [24, 45, 26], [26, 31, 42]], [], tail._extreme_paths
    fit = tp.fit(tp.table_model((3, 3)), table)
    monkeypatch.setattr(costs, "NETWORK_ENTRIES", 30_000)
    monkeypatch.setattr(tail, "_extreme_paths", lambda *given: shares.append(1) or whole(*given))
    test = fit.exact_test(statistic=statistic)
    assert test.method == "network" and len(shares) > 1
    assert test.p_value == pytest.approx(by_network(table, statistic).p_value, rel=1e-12)


@needs_r
def test_fishers_p_values_are_those_of_r():
    rng = np.random.default_rng(0)
    tables = [random_table(rng, 5, 5, 45, association) for association in (0.2, 0.7, 1.5) for _ in range(12)]
    tables += [random_table(rng, 2, 15, 110, 0.4) for _ in range(8)] + [random_table(rng, 3, 3, 400) for _ in range(6)]
    theirs = r_values(f"fisher.test({r_array(table)}, workspace = 2e7)$p.value" for table in tables)
    ours = [tp.analyse_table(table).test for table in tables]
    assert {test.standard_error for test in ours} == {0}
    assert [test.p_value for test in ours] == pytest.approx(np.concatenate(theirs), rel=1e-6, abs=0)


def test_a_four_by_four_table_of_96_cases_has_no_monte_carlo_error():
    """Agresti's table of income and job satisfaction, with the p-value that R gives."""
    result = tp.analyse_table([[1, 3, 10, 6], [2, 3, 10, 7], [1, 6, 14, 12], [0, 1, 9, 11]])
    assert (result.test.method, result.test.standard_error) == ("network", 0)
    assert result.p_value == pytest.approx(0.7826849, abs=1e-7)
    assert "standard error" not in str(result) and "seed" not in str(result.test)
    assert sum(bar.get_height() for bar in result.test.plot().axes[0].patches) == pytest.approx(1, abs=0.01)


def test_a_tiny_p_value_keeps_its_digits():
    """The most extreme tables with equal margins are the six multiples of permutation matrices."""
    wanted = Fraction(6 * factorial(40) ** 3, factorial(120))
    for statistic in STATISTICS:
        assert by_network(40 * np.eye(3, dtype=int), statistic).p_value == pytest.approx(
            float(wanted), rel=1e-11, abs=0
        )
    assert by_network([[400, 0], [0, 400]]).p_value == pytest.approx(2 / comb(800, 400), rel=1e-11, abs=0)


@pytest.mark.parametrize("table", [[[10**6, 0], [0, 10**6]], [[900, 0, 0], [0, 500, 400]]])
def test_a_p_value_below_every_double_is_a_bound(table):
    test = by_network(table)
    assert test.p_value_is_bound and 0 < test.p_value < 1e-300


@pytest.mark.parametrize(
    "table",
    [
        [[2_005_000, 1_996_800], [1_998_000, 2_006_100]],
        [[5_829_225, 5_692_693], [5_760_959, 5_760_959]],
        [[3, 9_000_000], [25, 8_000_000]],
        [[0, 5], [7_000_000, 1]],
    ],
)
def test_a_two_by_two_table_of_millions_gets_scipys_p_value(table):
    assert tp.analyse_table(table).p_value == pytest.approx(stats.fisher_exact(table).pvalue, rel=1e-7, abs=0)


@pytest.mark.parametrize("statistic", STATISTICS)
def test_huge_tables_follow_the_chi_squared_law(statistic):
    for table in ([[2_000_100_000, 2 * 10**9], [10**9, 10**9]], [[100_400, 99_700, 50_000], [99_800, 100_100, 50_300]]):
        wanted = stats.chi2_contingency(table, correction=False).pvalue
        assert by_network(table, statistic).p_value == pytest.approx(wanted, rel=1e-3)


def test_the_most_likely_table_has_the_p_value_one():
    assert by_network(np.full((3, 4), 50)).p_value == pytest.approx(1, abs=1e-12)


def test_a_bare_matrix_is_recognised_in_any_order_and_with_an_empty_row():
    rng, table = np.random.default_rng(0), np.array([[9, 4, 7, 5], [0, 0, 0, 0], [3, 8, 6, 9], [7, 7, 2, 8]])
    order = rng.permutation(16)
    matrix = rng.permutation(oracle.table_matrix((4, 4), [(0,), (1,)]))[:, order]
    test = tp.fit(matrix, table.ravel()[order]).exact_test(statistic="fisher")
    assert (test.method, test.p_value) == ("network", pytest.approx(by_network(table[[0, 2, 3]].T).p_value))


@pytest.mark.parametrize("limit", ["NETWORK_MERGES", "NETWORK_ENTRIES"])
def test_past_the_default_work_tables_are_drawn_unless_the_network_is_asked_for(limit, monkeypatch):
    table = np.random.default_rng(1).poisson(6, (4, 4))
    monkeypatch.setattr(costs, limit, 500)
    drawn = tp.analyse_table(table, rng=0).test
    assert drawn.method == "independent-draws" and "default work" in str(drawn)
    assert drawn.p_value == pytest.approx(by_network(table).p_value, abs=4 * drawn.standard_error)


def test_a_network_that_cannot_fit_in_memory_is_refused_if_it_was_asked_for():
    table = np.random.default_rng(1).poisson(20, (6, 6))
    with pytest.raises(tp.TooLarge, match="does not fit in memory"):
        by_network(table, memory="30MB")
    assert tp.analyse_table(table, samples=99).test.method == "independent-draws"


def test_the_network_is_only_for_two_factors_and_its_own_statistics():
    def pearson(counts):
        return counts[0]

    table = np.full((3, 3), 30)
    with pytest.raises(tp.InputError, match="only independence in a two-way table"):
        by_network(table, pearson)
    with pytest.raises(tp.InputError, match="only independence in a two-way table"):
        by_network(np.full((2, 2, 2), 9))
