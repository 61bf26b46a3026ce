from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chi2

import toricperm as tp
from tests import ballot_oracle as brute
from tests import oracle
from toricperm.inference.comparison import is_nested


def test_nesting_agrees_with_the_row_spaces():
    matrices = {name: oracle.ranking_matrix(name, 5) for name in oracle.MODELS}
    for small, large in permutations(oracle.MODELS, 2):
        ranks = map(np.linalg.matrix_rank, (matrices[large], np.vstack([matrices[small], matrices[large]])))
        assert is_nested(small, large) == (len(set(ranks)) == 1)


def test_likelihood_ratios_have_a_p_value_only_in_the_interior_and_without_a_search():
    counts = np.random.default_rng(0).integers(20, 40, 24)
    comparison = tp.compare(brute.tallied(brute.all_orderings(4), counts))
    tests = {(test.model, test.within): test for test in comparison.likelihood_ratios}
    statistic = comparison["S"].deviance - comparison["L"].deviance
    assert tests["S", "L"].p_value == pytest.approx(chi2.sf(statistic, 18 - 12))
    assert tests["bi-L (best order)", "L"].p_value is None
    assert len(comparison.to_pandas()) == 11 and len(comparison.tests()) == len(tests)
    counts[:2] = 0
    (test,) = tp.compare(brute.tallied(brute.all_orderings(4), counts), ["S", "L"]).likelihood_ratios
    assert (test.p_value, test.reason) == (None, "on the boundary")


def test_a_model_that_cannot_be_fitted_is_left_out_with_its_reason():
    comparison = tp.compare(["A > B > C", "B > A > C"])
    assert "plackett-luce" not in [fitted.name for fitted in comparison]
    assert "never ranked above the other items: C" in str(comparison)
    subsets = tp.compare(tp.read_rankings(["A > B", "B > C", "C > A"], partial="subset"))
    assert len(subsets) == 1 and "cannot be fitted to rankings of a subset" in str(subsets)
