import numpy as np
import pytest
from scipy.signal import lfilter

from toricperm.inference.exact import diagnostics


def autoregressive(correlation, length, seed=0):
    return lfilter([1], [1, -correlation], np.random.default_rng(seed).normal(size=(4, length)))


@pytest.mark.parametrize("correlation", [0, 0.5, 0.95])
def test_the_correlation_time_of_an_autoregression_is_found(correlation):
    chains = diagnostics.halves(autoregressive(correlation, 50_000))
    assert diagnostics.correlation_time(chains) == pytest.approx((1 + correlation) / (1 - correlation), rel=0.1)
    assert diagnostics.r_hat(chains) < 1.01


def test_a_chain_at_another_level_disagrees():
    chains = autoregressive(0.5, 1000)
    chains[0] += 2
    ranks = diagnostics.ranked(diagnostics.halves(chains), 0)
    assert diagnostics.disagree(diagnostics.r_hat(ranks), 500)


@pytest.mark.parametrize("length", [8, 25, 100])
def test_short_chains_do_not_disagree_by_chance(length):
    halves = (diagnostics.halves(autoregressive(0.1, length, seed)) for seed in range(300))
    assert not any(diagnostics.disagree(diagnostics.r_hat(diagnostics.ranked(h, 0)), length // 2) for h in halves)


def test_values_within_rounding_share_a_rank():
    ranks = diagnostics.ranked(np.array([[0.3, 0.1 + 0.2], [1.0, -np.inf]]), 1e-12)
    assert ranks[1, 1] < ranks[0, 0] == ranks[0, 1] < ranks[1, 0]
