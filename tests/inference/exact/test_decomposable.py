import numpy as np
import pytest
from scipy import stats

import toricperm as tp
from tests import oracle
from tests.inference.exact.brute_force import agreement, null_law
from toricperm.inference.exact import refitting, statistics
from toricperm.inference.exact.samplers import decomposable

ALL_PAIRS = [(0, 1), (0, 2), (1, 2)]


def drawn_tables(fit, samples, **options):
    seen = []
    test = fit.exact_test(statistic=lambda counts: seen.append(tuple(counts)) or 0, samples=samples, rng=0, **options)
    return test, seen


@pytest.mark.parametrize("cases_a_cell", [0, 10], ids=["by cells", "by cases"])
@pytest.mark.parametrize(
    ("shape", "margins", "total"),
    [
        ((3, 3), [(0,), (1,)], 8),
        ((2, 2, 2), [(0,), (1,), (2,)], 7),
        ((3, 2, 3), [(1, 2), (0, 1)], 10),
        ((2, 2, 2, 2), [(0, 1), (2, 3), (1, 2)], 9),
        ((2, 2, 2, 2), [(0, 1, 2), (1, 2, 3), (1,)], 15),
    ],
)
def test_draws_have_the_null_law(shape, margins, total, cases_a_cell, monkeypatch):
    monkeypatch.setattr(decomposable, "_CASES_A_CELL", cases_a_cell)
    matrix = oracle.table_matrix(shape, margins)
    for rng in map(np.random.default_rng, range(50)):
        counts = rng.multinomial(total, np.full(matrix.shape[1], 1 / matrix.shape[1]))
        if len(law := null_law(matrix, counts)) > 5:
            break
    test, seen = drawn_tables(tp.fit(tp.table_model(shape, margins), counts), 3000, method="independent-draws")
    assert len(law) > 5 and test.method == "independent-draws"
    assert agreement(seen, law) > 1e-3


def test_a_decomposable_model_gets_no_chain_and_large_counts_follow_the_chi_squared_law():
    table = np.random.default_rng(0).poisson(10**6, (3, 4, 2))
    fit = tp.fit(tp.table_model(table.shape, [(0, 1), (1, 2)]), table)
    test = fit.exact_test(rng=0)
    assert (test.method, test.spacing) == ("independent-draws", None)
    assert test.p_value == pytest.approx(stats.chi2.sf(fit.deviance, 8), abs=4 * test.standard_error)


@pytest.mark.parametrize(
    "model",
    [
        tp.table_model((3, 3, 3), ALL_PAIRS),
        tp.table_model((2, 2, 2, 2), [(0, 1), (1, 2), (2, 3), (0, 3)]),
        tp.table_model((4, 4), structural_zeros=[(0, 0)]),
        tp.table_model((3, 3, 2), [(0,), (1,)]),
    ],
    ids=["triangle", "square", "structural zero", "free axis"],
)
def test_other_models_are_not_drawn_independently(model):
    with pytest.raises(tp.InputError, match="decomposable"):
        tp.fit(model, np.full(model.outcome_count, 9)).exact_test(method="independent-draws")


@pytest.mark.parametrize("mean", [0.5, 1.2, 30])
@pytest.mark.parametrize("larger", ["margins", "scores"])
def test_the_ratio_against_a_larger_model_is_that_of_whole_fits_also_on_a_boundary(mean, larger, monkeypatch):
    table = np.random.default_rng(3).poisson(mean, (3, 3, 3))
    fit, matrix = tp.fit(tp.table_model((3, 3, 3)), table), oracle.table_matrix((3, 3, 3), ALL_PAIRS)
    if larger == "scores":
        matrix = np.vstack([fit.model.matrix.toarray(), np.prod(np.indices((3, 3, 3)) - 1, axis=0).ravel()])
    options = {"method": "independent-draws", "threads": 1}
    seen = drawn_tables(fit, 40, **options)[1]
    wanted = sorted(2 * (tp.fit(matrix, counts).log_likelihood - fit.log_likelihood) for counts in seen)
    monkeypatch.setattr(statistics.LikelihoodRatio, "of_data", None)
    test = fit.exact_test(against=matrix, samples=40, rng=0, **options)
    assert np.sort(test.null_distribution) == pytest.approx(wanted, abs=2e-7)


def test_a_larger_matrix_with_huge_entries_gets_the_general_fit(monkeypatch):
    fit, scores = tp.fit(tp.table_model((2, 3)), [[3, 1, 4], [1, 5, 2]]), np.array([0, 1, 2, 0, 0, 0])
    small = fit.exact_test(against=np.vstack([fit.model.matrix.toarray(), scores]))
    monkeypatch.setattr(refitting, "independent_rows", None)
    huge = fit.exact_test(against=np.vstack([fit.model.matrix.toarray(), 10**9 + scores]))
    assert huge.p_value == pytest.approx(small.p_value)
