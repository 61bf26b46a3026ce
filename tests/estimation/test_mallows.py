import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import toricperm as tp
from tests import ballot_oracle as brute
from toricperm.estimation import kemeny

LISTED = brute.all_orderings(4)


def distances(listed, centre):
    ranks = np.argsort(centre)[listed]
    return np.triu(ranks[:, :, None] > ranks[:, None, :]).sum(axis=(1, 2))


@pytest.mark.parametrize("seed", range(6))
def test_the_centre_and_dispersion_are_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    ballots = brute.tallied(LISTED, rng.multinomial(40, rng.dirichlet(np.full(24, 0.3))))
    ballots = brute.blurred(ballots, rng, ties=seed > 3) if seed > 1 else ballots
    agree = brute.agreement(ballots, LISTED)

    def loss(theta, centre):
        weights = np.exp(-theta * distances(LISTED, centre))
        return -ballots.counts @ np.log(agree @ weights / weights.sum())

    best = min(minimize_scalar(loss, bounds=(0, 9), args=(centre,)).fun for centre in LISTED)
    fitted = tp.fit("mallows", ballots)
    assert fitted.log_likelihood == pytest.approx(-best, abs=1e-6)
    theta, error = fitted.parameters().loc["theta"]
    variance = brute.covariance(lambda t: -loss(t[0], fitted.estimate.law.centre), np.array([theta]))
    assert error == pytest.approx(np.sqrt(variance[0, 0]), rel=1e-4)


def test_unanimous_ballots_lie_on_the_boundary():
    fitted = tp.fit("mallows", {"B > A > C": 4})
    assert (fitted.on_boundary, fitted.log_likelihood, fitted.df) == (True, 0, 0)
    assert fitted.most_likely() == [(tp.Ordering("BAC"), 1)]


def test_the_kemeny_order_is_optimal_in_cyclic_tournaments():
    rng, listed = np.random.default_rng(0), brute.all_orderings(6)
    for _ in range(30):
        wins = rng.integers(0, 4, (6, 6)).astype(float)
        order, exact = kemeny.kemeny_order(wins)
        agreements = np.triu(wins[listed[:, :, None], listed[:, None, :]]).sum(axis=(1, 2))
        assert exact and np.triu(wins[np.ix_(order, order)]).sum() == agreements.max()


def test_a_centre_found_by_local_search_is_said_to_be(monkeypatch):
    monkeypatch.setattr(kemeny, "EXACT_ITEMS", 2)
    fitted = tp.fit("mallows", {"A > B > C": 4, "B > C > A": 3, "C > A > B": 2})
    assert "(found by local search) is A > B > C" in str(fitted)
