from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from benchmarks.cbn import panel, simulated
from benchmarks.cbn_calibration import exclusive
from tests import poset_oracle as brute
from tests.simulated_genotypes import POSET, THETA, counted, sample
from toricperm import CbnFit, Genotypes, Poset, Stopped, learn_cbn, load, read_genotypes
from toricperm.inference.cbn import learning
from toricperm.inference.cbn.checking import _combined_p_value

STORED = Path(__file__).parents[2] / "stored"


def test_among_exchangeable_rows_the_combined_p_value_is_exactly_uniform():
    rng = np.random.default_rng(0)
    statistics = rng.chisquare([1, 5, 50], (40, 3)) + rng.random((40, 1))
    found = sorted(_combined_p_value(np.roll(statistics, shift, axis=0)) for shift in range(40))
    assert found == pytest.approx(np.arange(1, 41) / 40)
    assert _combined_p_value(np.zeros((40, 2))) == 1


@pytest.mark.parametrize("unobserved", [0, 0.2])
def test_the_p_values_of_a_true_network_are_spread_evenly(unobserved):
    tables = (sample(300, 0.05, unobserved, seed) for seed in range(60))
    found = np.array(
        [learn_cbn(t, POSET, error_model="common", check=19, folds=0, rng=i).fit_p_value for i, t in enumerate(tables)]
    )
    assert 0.4 < found.mean() < 0.65 and (found <= 0.1).mean() < 0.2


def test_two_exclusive_events_are_found_and_named_though_no_genotype_repeats():
    table = exclusive(lambda seed: panel(30, 20, 500, seed), 0)[1]
    fit = learn_cbn(table, patience=0, check=39, folds=0)
    worst = fit.worst_pairs[0]
    assert fit.genotypes.counts.max() <= 2 and fit.fit_p_value == worst.p_value == 1 / 40
    assert (worst.first, worst.second, worst.observed) == ("x", "y", (table.x & table.y).sum())
    assert worst.expected == pytest.approx(table.x.sum() * table.y.mean(), rel=0.01)
    assert "rejected, p = 0.025" in repr(fit) and "does not fit" in repr(fit.predict({"x": 1}))


def test_a_fault_that_no_pair_shows_is_found_where_genotypes_repeat():
    fit = learn_cbn(counted({"000": 50, "011": 50, "101": 50, "110": 50}), folds=0)
    assert fit.fit_p_value == 1 / 200 and fit.worst_pairs[0].p_value == 1


def test_a_pair_is_counted_where_both_of_its_events_were_observed():
    table = sample(unobserved=0.3)
    fit = learn_cbn(table, POSET, check=1, folds=0)
    for pair in fit.worst_pairs:
        both, row = table[list(pair[:2])].dropna(), [1 if event in pair[:2] else -1 for event in POSET]
        chance = sum(brute.joint_probabilities([1, 2, 3, 4], brute.SLIDES, fit.theta, fit.error_rate, row).values())
        assert (pair.observed, pair.expected) == pytest.approx((both.all(axis=1).sum(), len(both) * chance))
    assert "too few replicates" in repr(fit)


@pytest.mark.parametrize("rows", [{"0": 3, "1": 1}, {"00": 30, "10": 25, "01": 3, "11": 42}, {"01": 1, "10": 1}])
def test_tiny_and_saturated_fits_are_not_rejected(rows):
    assert learn_cbn(counted(rows)).fit_p_value > 0.2


def test_a_huge_count_is_checked_on_a_sample_and_says_so():
    fit = learn_cbn(counted({"00": 10**11, "10": 4 * 10**11, "01": 4 * 10**11}), [], check=19)
    assert fit.fit_p_value == 1 / 20 and "20,000 of the genotypes" in repr(fit)


@pytest.mark.parametrize("stem", ["hiv", "CRC"])
def test_the_common_rate_is_rejected_on_two_public_sets(public_data, stem):
    genotypes = read_genotypes(public_data / "cbn" / f"{stem}.pat")
    assert learn_cbn(genotypes, error_model="common", patience=0, folds=0).fit_p_value <= 0.01


def test_the_held_out_likelihood_is_near_that_of_the_truth_and_below_the_fitted_one():
    fit = learn_cbn(sample(3000), check=0)
    truth = brute.log_likelihood(fit.genotypes, brute.SLIDES, THETA, 0.05) / 3000
    unrelated = brute.log_likelihood(fit.genotypes, [], fit.genotypes.frequencies, 0) / 3000
    assert truth - 0.005 < fit.held_out_log_likelihood < fit.log_likelihood / 3000
    assert unrelated - 0.005 < fit.independent_log_likelihood < unrelated


def test_relations_that_fit_only_noise_gain_nothing_when_held_out():
    fits = [learn_cbn(simulated(7, 80, 0, seed)[1], penalty=0.1, patience=0, check=0) for seed in range(4)]
    assert all(fit.relations for fit in fits)
    assert sum(fit.held_out_log_likelihood - fit.independent_log_likelihood for fit in fits) < 0


def test_without_errors_a_held_out_exception_is_impossible():
    fit = learn_cbn(counted({"00": 20, "10": 20, "11": 20, "01": 1}), error_rate=0)
    assert fit.held_out_log_likelihood == -np.inf and fit.to_dict()["held_out_log_likelihood"] is None
    assert "some genotype is impossible" in repr(fit)


def test_a_closed_form_on_very_many_events_is_given_unchecked():
    fit = learn_cbn(Genotypes.tally(range(510), np.random.default_rng(0).integers(0, 2, (99, 510))), error_rate=0)
    assert fit.fit_p_value is None and "not checked: it has more than 500 events" in repr(fit)


def test_the_checks_depend_on_the_seed_and_not_on_the_workers():
    def checks(**options):
        fit = learn_cbn(sample(200), check=39, **options)
        return fit.fit_p_value, fit.worst_pairs, fit.held_out_log_likelihood

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert checks(threads=1) == checks(threads=3) == checks(executor=pool) != checks(rng=1)


def test_a_run_that_is_stopped_in_a_check_keeps_the_fit(monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(learning, "cross_validated", interrupted)
    with pytest.raises(Stopped) as stop:
        learn_cbn(sample())
    assert stop.value.partial.to_dict() == learn_cbn(sample(), folds=0).to_dict()


def test_a_stored_fit_keeps_its_checks_and_an_older_one_has_none():
    fit = load(STORED / "checked-network.tpz", CbnFit)
    assert (fit.false_positive_rate, fit.false_negative_rate, fit.check_replicates, fit.folds) == (0.01, 0.1, 19, 2)
    assert fit.worst_pairs[0][:3] == ("A", "B", 42) and fit.standard_errors["A"] > 0
    old = load(STORED / "network-fit.tpz", CbnFit)
    assert old.fit_p_value is None and "not checked" in repr(old) and old.predict({"b": 1}).genotype == ("a", "b")


def test_the_diagram_has_an_arrow_up_each_cover_and_an_axis_of_time():
    poset = Poset([*brute.SLIDES, (3, 5), (4, 5), (6, 5)], range(1, 17))
    ax = learn_cbn(sample(poset=poset, theta=0.7), poset, check=0, folds=0).draw(Figure().subplots())
    ax.figure.draw_without_rendering()
    arrows = [patch.get_path().vertices for patch in ax.patches if isinstance(patch, FancyArrowPatch)]
    assert len(arrows) == 6 and all(path[0, 1] < path[2, 1] for path in arrows)
    texts = [text.get_text() for text in ax.texts]
    assert "time" in texts and "In no relation: 7, 8, 9, 10, 11, 12, 13, 14, 15, 16" in texts
