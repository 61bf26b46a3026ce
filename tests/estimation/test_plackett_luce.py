import numpy as np
import pytest

import toricperm as tp
from tests import ballot_oracle as brute
from toricperm.estimation.plackett_luce import estimation, likelihood
from toricperm.estimation.plackett_luce.existence import NoEstimate
from toricperm.estimation.plackett_luce.law import PlackettLuceLaw

LISTED = brute.all_orderings(5)


def law(log_worths):
    worths = np.exp(log_worths)[LISTED]
    return (worths / np.cumsum(worths[:, ::-1], axis=1)[:, ::-1]).prod(axis=1)


def some_ballots(partial, ties):
    rng = np.random.default_rng(7)
    complete = brute.tallied(LISTED, rng.multinomial(200, law(rng.normal(size=5))))
    return brute.blurred(complete, rng, ties=ties, partial=partial)


@pytest.mark.parametrize("partial", ["top-k", "subset"])
@pytest.mark.parametrize("ties", [False, True])
def test_estimate_and_errors_agree_with_a_sum_over_all_orderings(partial, ties):
    ballots = some_ballots(partial, ties)
    agree, fitted = brute.agreement(ballots, LISTED), tp.fit("plackett-luce", ballots)

    def log_likelihood(theta):
        return ballots.counts @ np.log(agree @ law(np.append(theta, 0)))

    worths, errors = fitted.parameters().to_numpy().T
    theta = np.log(worths[:4] / worths[4])
    assert fitted.log_likelihood == pytest.approx(log_likelihood(theta), abs=1e-8)
    assert fitted.log_likelihood == pytest.approx(brute.greatest(log_likelihood, 4), abs=1e-6)
    slopes = (np.diag(worths) - np.outer(worths, worths))[:4]
    covariance = slopes.T @ brute.covariance(log_likelihood, theta) @ slopes
    assert errors == pytest.approx(np.sqrt(covariance.diagonal()), rel=1e-4)


@pytest.mark.parametrize("partial", ["top-k", "subset"])
def test_em_is_slower_than_mm_and_newton_is_fastest(partial):
    fits = [tp.fit("plackett-luce", some_ballots(partial, False), method=m) for m in ("em", "mm", "newton")]
    assert fits[0].iterations > fits[1].iterations > fits[2].iterations
    for fitted in fits[:2]:
        assert fitted.estimate.law.worths == pytest.approx(fits[2].estimate.law.worths, rel=1e-7)


def test_many_items_are_fitted_without_the_information_matrix(monkeypatch):
    ballots = some_ballots("subset", True)
    dense = tp.fit("plackett-luce", ballots).parameters().to_numpy()
    monkeypatch.setattr(likelihood, "_DENSE_ITEMS", 0)
    assert tp.fit("plackett-luce", ballots).parameters().to_numpy() == pytest.approx(dense, rel=1e-5)


def test_running_out_of_iterations_is_an_error(monkeypatch):
    monkeypatch.setattr(estimation, "MAX_ITERATIONS", 3)
    with pytest.raises(tp.CouldNotFinish, match="EM did not converge"):
        tp.fit("plackett-luce", some_ballots("top-k", False), method="em")


@pytest.mark.parametrize(
    ("ballots", "partial", "cause", "items"),
    [
        (["A>B>C>D", "C>B>A>D"], None, "never ranked above", {("D",)}),
        (["D>B>C>A", "D>A>C>B"], None, "never ranked below", {("D",)}),
        (["A>B", "B>C", "C>A"], "top-k", "never ranked above", {("D",)}),
        (["A>B", "B>C", "C>A"], "subset", "never compared", {("D",)}),
        (["A>B>C>D", "B>A>D>C"], None, "never ranked (above|below)", {("A", "B"), ("C", "D")}),
    ],
)
def test_items_without_an_estimate_are_named(ballots, partial, cause, items):
    with pytest.raises(NoEstimate, match=cause) as refusal:
        tp.fit("plackett-luce", tp.read_rankings(ballots, partial=partial, items="ABCD"))
    assert refusal.value.items in items


def test_an_estimate_exists_exactly_when_every_item_beats_every_other_by_some_chain():
    rng, places = np.random.default_rng(0), np.argsort(LISTED, axis=1)
    verdicts = set()
    for trial in range(200):
        few = brute.tallied(LISTED[rng.integers(120, size=4)], None)
        ballots = brute.blurred(few, rng, ties=True, partial=("top-k", "subset")[trial % 2])
        beats = np.eye(5)
        for agree in brute.agreement(ballots, LISTED):
            beats += (places[agree][:, :, None] < places[agree][:, None, :]).all(axis=0)
        verdicts.add(exists := np.linalg.matrix_power(beats, 5).all())
        if exists:
            assert np.isfinite(tp.fit("plackett-luce", ballots).log_likelihood)
        else:
            with pytest.raises(NoEstimate):
                tp.fit("plackett-luce", ballots)
    assert verdicts == {False, True}


def test_a_large_tie_of_equals_has_the_chance_of_one_subset():
    ordering, tied = np.arange(40)[None, :20], np.arange(20)[None, :] > 0
    assert PlackettLuceLaw(np.zeros(40)).log_probabilities(ordering, tied) == pytest.approx(-np.log(137846528820))


def test_place_marginals_of_many_items_are_doubly_stochastic():
    distribution = PlackettLuceLaw(np.random.default_rng(0).normal(0, 2, 60))
    marginals = distribution.place_marginals()
    assert np.array([marginals.sum(0), marginals.sum(1)]) == pytest.approx(1)
    assert marginals[:, 0] == pytest.approx(distribution.worths)
