from functools import partial
from math import log

import numpy as np
import pytest
from scipy.optimize import minimize
from statsmodels.tools.numdiff import approx_hess

import toricperm
from tests import poset_oracle as brute
from tests.simulated_genotypes import POSET, counted, sample

learn_cbn = partial(toricperm.learn_cbn, check=0, folds=0)
UNEQUAL = (0.02, 0.2)


def test_simulated_errors_have_their_own_rates():
    table = sample(20_000, UNEQUAL, poset=toricperm.Poset([], "ab"), theta={"a": 0, "b": 1})
    assert table.mean().tolist() == pytest.approx([0.02, 0.8], abs=0.008)


@pytest.mark.parametrize(
    ("options", "start", "rates"),
    [
        ({"error_model": "common"}, [0.1], lambda x: x[4]),
        ({"error_model": "separate"}, [0.1, 0.1], lambda x: (x[4], x[5])),
        ({"false_positive_rate": 0.03}, [0.1], lambda x: (0.03, x[4])),
        ({"false_positive_rate": 0.03, "false_negative_rate": 0.15}, [], lambda x: (0.03, 0.15)),
    ],
)
def test_estimates_and_standard_errors_are_those_of_the_likelihood_by_brute_force(options, start, rates):
    fit = learn_cbn(sample(2000, (0.05, 0.15)), POSET, **options)

    def loss(x):
        return -brute.log_likelihood(fit.genotypes, brute.SLIDES, x[:4], rates(x))

    best = minimize(loss, [0.6] * 4 + start, bounds=[(0.01, 0.99)] * 4 + [(0.001, 0.49)] * len(start), tol=1e-12)
    errors = np.sqrt(np.diag(np.linalg.inv(approx_hess(best.x, loss))))
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-4)
    assert fit.theta == pytest.approx(best.x[:4], abs=1e-3)
    assert [fit.false_positive_rate, fit.false_negative_rate] == pytest.approx(np.resize(rates(best.x), 2), abs=1e-3)
    found = [*fit.standard_errors.values(), *fit.rate_errors[2 - len(start) :]]
    assert found == pytest.approx(errors, rel=0.01)
    assert np.isnan(fit.rate_errors).tolist() == list(fit.rates_given)


def test_without_errors_a_standard_error_is_binomial_and_there_is_none_at_a_bound():
    fit = learn_cbn(counted({"000": 20, "100": 40, "110": 40}), [("A", "B"), ("B", "C")], error_rate=0)
    assert fit.to_dict()["standard_errors"] == pytest.approx({"A": 0.04, "B": (0.25 / 80) ** 0.5, "C": None})


@pytest.mark.parametrize("poset", [POSET, None])
@pytest.mark.parametrize(("rates", "chosen"), [(UNEQUAL, "separate"), (0.08, "common")])
def test_the_error_model_with_the_better_penalised_likelihood_is_chosen(poset, rates, chosen):
    table = sample(6000, rates)
    fit = learn_cbn(table, poset)
    common, separate = (learn_cbn(table, poset, error_model=name) for name in ("common", "separate"))
    assert fit.error_model == chosen and fit.poset == POSET
    assert fit.penalised_log_likelihood == pytest.approx(
        max(common.penalised_log_likelihood, separate.penalised_log_likelihood)
    )
    assert separate.penalised_log_likelihood == pytest.approx(separate.log_likelihood - 3 * fit.penalty - log(6000) / 2)
    assert [fit.false_positive_rate, fit.false_negative_rate] == pytest.approx(np.resize(rates, 2), abs=0.03)


def test_with_separate_rates_the_error_rate_is_the_share_of_cells_that_are_misread():
    fit = learn_cbn(sample(2000, UNEQUAL), POSET, false_positive_rate=0.02, false_negative_rate=0.2)
    truths = brute.genotype_probabilities([1, 2, 3, 4], brute.SLIDES, fit.theta)
    assert fit.error_rate == pytest.approx(sum(p * (0.2 * len(g) + 0.02 * (4 - len(g))) for g, p in truths.items()) / 4)
    assert fit.simulate(20_000, 0).mean().tolist() == pytest.approx(fit.genotypes.frequencies, abs=0.03)


def test_one_relation_cannot_determine_two_rates():
    genotypes = counted({"00": 300, "10": 250, "01": 30, "11": 420})
    assert learn_cbn(genotypes).error_model == "common"
    fit = learn_cbn(genotypes, [("A", "B")], error_model="separate")
    assert fit.false_negative_rate is None and np.isnan([*fit.theta, *fit.theta_errors]).all()
    with pytest.raises(toricperm.InputError, match="do not determine"):
        fit.predict({"A": 1})
