import json
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import pairwise
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.optimize import minimize

import toricperm
from benchmarks.cbn import accuracy, panel, simulated, sparse_panel
from tests import poset_oracle as brute
from tests.simulated_genotypes import POSET, counted, sample
from toricperm import (
    Genotypes,
    InputError,
    Poset,
    Stopped,
    TooLarge,
    read_genotypes,
    read_poset,
)
from toricperm._io.archive import read_archive
from toricperm.inference.cbn import learning, search

# The checks have tests of their own.
learn_cbn = partial(toricperm.learn_cbn, check=0, folds=0)


@pytest.mark.parametrize(("unobserved", "error_rate"), [(0, None), (0.15, None), (0.15, 0.1)])
def test_em_reaches_the_maximum_that_a_general_optimiser_finds(unobserved, error_rate):
    fit = learn_cbn(sample(unobserved=unobserved), POSET, error_rate=error_rate)
    best = minimize(
        lambda x: -brute.log_likelihood(fit.genotypes, brute.SLIDES, x[:4], error_rate or x[4]),
        [0.5, 0.5, 0.5, 0.5, 0.1],
        bounds=[(0.01, 0.99)] * 4 + [(0.001, 0.49)],
    )
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-4)
    assert [*fit.theta, fit.error_rate] == pytest.approx([*best.x[:4], error_rate or best.x[4]], abs=1e-3)


@pytest.mark.parametrize(("seed", "size", "unobserved"), [(0, 60, 0), (1, 150, 0.2), (2, 400, 0)])
def test_the_search_finds_the_best_of_all_219_posets_on_four_events(seed, size, unobserved):
    genotypes = Genotypes.from_table(sample(size, 0.12, unobserved, seed))
    posets = brute.labelled_posets([1, 2, 3, 4])
    best = max(learn_cbn(genotypes, Poset(p), penalty=1).penalised_log_likelihood for p in posets)
    assert len(posets) == 219
    assert learn_cbn(genotypes, penalty=1).penalised_log_likelihood == pytest.approx(best, abs=0.01)


def test_without_errors_the_closed_form_is_the_best_of_all_compatible_posets():
    table = sample(60, 0)
    fit = learn_cbn(table, error_rate=0)
    assert fit.poset == POSET and fit.method == "closed form"
    assert fit.parameters[3] == pytest.approx(table[3].sum() / (table[1] & table[2]).sum())
    assert fit.log_likelihood == pytest.approx(brute.log_likelihood(fit.genotypes, brute.SLIDES, fit.theta, 0))
    for relations in brute.labelled_posets([1, 2, 3, 4]):
        if not relations <= set(brute.SLIDES):
            with pytest.raises(InputError, match="occurs without"):
                learn_cbn(table, Poset(relations), error_rate=0)
        elif len(relations) < 3:
            assert learn_cbn(table, Poset(relations), error_rate=0).log_likelihood < fit.log_likelihood


def test_clean_data_give_the_closed_form_by_default_too():
    fit, exact = learn_cbn(sample(error_rate=0)), learn_cbn(sample(error_rate=0), error_rate=0)
    assert fit.poset == POSET and fit.error_rate < 1e-6
    assert fit.log_likelihood == pytest.approx(exact.log_likelihood, abs=1e-4)


def test_unobserved_cells_are_summed_over_at_an_error_rate_of_0():
    fit = learn_cbn(sample(error_rate=0, unobserved=0.2), error_rate=0)
    assert fit.poset == POSET and "summed over" in repr(fit)
    assert fit.log_likelihood == pytest.approx(brute.log_likelihood(fit.genotypes, brute.SLIDES, fit.theta, 0))


def test_a_simulated_order_of_eight_events_is_recovered():
    runs = (simulated(8, 1000, 0.25, seed) for seed in range(100, 120))
    scores = [accuracy(set(poset.relations), set(learn_cbn(table).poset.relations)) for poset, table in runs]
    recovered, false = np.median(scores, axis=0)
    assert recovered >= 0.9 and false <= 0.1


@pytest.mark.parametrize("seed", range(100, 105))
def test_independent_events_have_no_relation_and_no_error_rate(seed):
    fit = learn_cbn(simulated(8, 1000, 0, seed)[1])
    assert fit.relations == () and fit.error_rate is None
    assert fit.theta == pytest.approx(fit.genotypes.frequencies)


@pytest.mark.parametrize("stem", ["hiv", "prostate", "RCC", "BC", "CRC"])
def test_the_search_beats_the_poset_shipped_with_a_public_set(public_data, stem):
    genotypes = read_genotypes(public_data / "cbn" / f"{stem}.pat")
    shipped = learn_cbn(genotypes, read_poset(public_data / "cbn" / f"{stem}.poset", genotypes.events))
    assert learn_cbn(genotypes).penalised_log_likelihood >= shipped.penalised_log_likelihood
    assert learn_cbn(genotypes, error_rate=0).relations == ()


def test_inseparable_and_constant_events_are_reported_and_change_nothing_else():
    plain = learn_cbn(table := sample())
    fit = learn_cbn(table.assign(twin=table[3], never=0, always=1), bootstrap=2)
    assert fit.together == ((3, "twin"),) and fit.constant == ("never", "always")
    assert set(fit.relations) == {*brute.SLIDES, (1, "twin"), (2, "twin")}
    assert fit.log_likelihood == pytest.approx(plain.log_likelihood)
    assert learn_cbn(fit.genotypes, fit.poset).log_likelihood == pytest.approx(plain.log_likelihood)
    assert "Always occur together" in repr(fit) and fit.support[1, "twin"] == fit.support[1, 3]
    assert "3 = twin" in [text.get_text() for text in fit.draw(Figure().subplots()).texts]
    assert Genotypes.from_table(fit.simulate(200, 0)).inseparable()[2] == [2, 4]


def test_support_is_high_for_true_relations_and_low_for_others():
    fit = learn_cbn(sample(1000), bootstrap=20)
    assert all((share > 0.8) == (pair in brute.SLIDES) for pair, share in fit.support.items())
    assert fit.to_pandas().query("cover").support.min() > 0.8
    assert pickle.loads(pickle.dumps(fit)).support == fit.support
    assert learn_cbn(sample(1000), Poset([(4, 1)]), bootstrap=5).support[4, 1] == 0


def test_support_depends_on_the_seed_and_not_on_the_workers():
    def support(**options):
        return learn_cbn(sample(70, 0.1), bootstrap=16, **options).support

    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert support(threads=1) == support(threads=3) == support(executor=pool) != support(rng=1)


def test_a_time_limit_stops_the_bootstrap():
    with pytest.raises(Stopped, match="time limit"):
        learn_cbn(sample(), bootstrap=5000, timeout=0.3)


@pytest.mark.parametrize("finished", [0, 3])
@pytest.mark.parametrize("cause", [KeyboardInterrupt(), Stopped("the time limit was reached")])
def test_a_stopped_bootstrap_keeps_the_fit_and_the_replicates_that_finished(cause, finished, monkeypatch):
    shorter, replicate = learn_cbn(sample(70, 0.1), bootstrap=finished), learning._replicate

    def stopping(genotypes, learner, seed, budget):
        if seed.spawn_key[-1] == finished:
            raise cause
        return replicate(genotypes, learner, seed, budget)

    monkeypatch.setattr(learning, "_replicate", stopping)
    with pytest.raises(Stopped) as stop:
        learn_cbn(sample(70, 0.1), bootstrap=10)
    assert stop.value.partial.to_dict() == shorter.to_dict()


def test_a_resample_that_lacks_an_event_supports_no_relation_of_it():
    """C is seen once, and without A. So no resample has evidence for A < C, though a third have no exception."""
    table = pd.DataFrame([[1, 0]] * 20 + [[0, 0]] * 20 + [[0, 1]], columns=["A", "C"])
    assert learn_cbn(table, error_rate=0, bootstrap=50).support == {}


def test_too_many_events_are_refused_for_a_search_but_not_for_a_given_poset():
    poset = Poset([(2 * i, 2 * i + 1) for i in range(120)])
    table = sample(300, poset=poset, theta=0.6)
    with pytest.raises(TooLarge, match=r"240 events.*--columns"):
        learn_cbn(table)
    assert learn_cbn(table, poset).error_rate == pytest.approx(0.05, abs=0.01)


def test_a_panel_of_seventy_events_is_recovered_by_a_search_that_says_it_was_local():
    poset, table = panel(70, 45, 1500, 0)
    fit = learn_cbn(table, patience=2)
    found, false = accuracy(set(poset.covers), set(fit.relations))
    assert found >= 0.9 and false < 0.05 and "The search was local" in repr(fit)
    assert fit.penalised_log_likelihood >= learn_cbn(table, poset).penalised_log_likelihood - 0.01
    assert learn_cbn(sample()).approximations == ()


def test_on_rare_events_the_search_scores_as_well_as_the_truth():
    poset, table = sparse_panel(30, 2000, 0)
    assert learn_cbn(table, patience=3).penalised_log_likelihood >= learn_cbn(table, poset).penalised_log_likelihood


def test_a_search_that_passes_over_a_dense_poset_says_so(monkeypatch):
    monkeypatch.setattr(search, "MOST_NODES_SEARCHED", 6)
    assert "passed over" in learn_cbn(sample(), patience=0).to_dict()["approximations"][0]


def test_a_chain_is_recovered_whatever_the_order_of_the_columns():
    chain = Poset(pairwise("dbeac"), "abcde")
    assert learn_cbn(sample(1000, poset=chain, theta=0.75)).poset == chain


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([[0, 1], [1, 1]], {"error_rate": 0.5}, "below 0.5"),
        ([[0, 1], [1, 1]], {"false_negative_rate": -0.1}, "false negatives must be at least 0"),
        ([[0, 1], [1, 1]], {"error_rate": 0.1, "false_positive_rate": 0.1}, "not both"),
        ([[0, 1], [1, 1]], {"error_rate": 0.1, "error_model": "separate"}, "does not go with"),
        ([[0, 1], [1, 1]], {"false_positive_rate": 0.1, "error_model": "common"}, "does not go with"),
        ([[0, 1], [1, 1]], {"error_model": "two"}, "error model"),
        ([[0, 1], [1, 1]], {"folds": 1}, "at least 2 folds"),
        ([[0, 1], [1, 1]], {"check": True}, "whole number"),
        ([[0, 1], [1, 1]], {"penalty": float("nan")}, "penalty"),
        ([[0, 1], [1, 1]], {"bootstrap": -1}, "bootstrap"),
        ([[0, 1], [1, 1]], {"bootstrap": True}, "whole number"),
        ([[0, 1], [1, 1]], {"poset": "order.txt"}, "read_poset"),
        ([[0, 1], [1, 1]], {"rng": -1}, "seed"),
        ([[0, 1], [1, 1]], {"poset": Poset([(1, 3)])}, 'names "3"'),
        ([[0, None], [1, None]], {}, '"2" was not observed'),
        ([[0, 1], [0, 1]], {}, "same in all samples"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(InputError, match=message):
        learn_cbn(table, **options)


def undetermined(fit):
    return "".join(event for event, theta in fit.parameters.items() if np.isnan(theta))


def test_an_event_whose_predecessors_are_never_all_seen_has_no_estimate():
    fit = learn_cbn(counted({"000": 5, "100": 3, "010": 2}), [("A", "C"), ("B", "C")], error_rate=0)
    assert undetermined(fit) == "C" and (fit.parameters["A"], fit.parameters["B"]) == (0.3, 0.2)
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["parameters"]["C"] is None
    assert "do not determine theta of: C" in repr(fit) and "nan" not in repr(fit)
    with pytest.raises(InputError, match="do not determine theta of C"):
        fit.simulate(10)


@pytest.mark.parametrize("error_rate", [0, 0.05, None])
def test_an_event_after_one_that_never_occurs_has_no_estimate_and_is_never_simulated(error_rate):
    fit = learn_cbn(counted({"000": 50, "100": 30}), [("A", "B"), ("B", "C")], error_rate=error_rate)
    assert undetermined(fit) == "C" and fit.parameters["B"] == pytest.approx(0, abs=1e-6)
    assert fit.simulate(2000, 0)["C"].mean() == pytest.approx(error_rate or 0, abs=0.02)


@pytest.mark.parametrize(
    ("rows", "error_rate", "events", "rate_is_determined"),
    [
        # B is never looked at where A has occurred.
        ({"00": 30, "1?": 20}, 0, "B", True),
        # B is seen only when it is present along with C, so beyond that only the product of their parameters shows.
        ({"000": 30, "1?0": 20, "1?1": 10}, 0, "BC", True),
        # Two margins cannot give three parameters, but can give two.
        ({"0?": 40, "1?": 60, "?0": 70, "?1": 30}, None, "AB", False),
        ({"0?": 40, "1?": 60, "?0": 70, "?1": 30}, 0.05, "", True),
        # Fair coins are pure noise to this model.
        ({"00": 25, "01": 25, "10": 25, "11": 25}, None, "AB", True),
    ],
)
def test_no_point_of_a_ridge_is_shown_as_the_estimate(rows, error_rate, events, rate_is_determined):
    genotypes = counted(rows)
    fit = learn_cbn(genotypes, list(pairwise(genotypes.events)), error_rate=error_rate)
    assert (undetermined(fit), fit.error_rate is not None) == (events, rate_is_determined)


@pytest.mark.parametrize("seed", range(12))
def test_ordinary_data_determine_every_parameter(seed):
    fit = learn_cbn(sample(40 + 30 * seed, 0.02 * (seed % 4), 0.1 * (seed % 3), seed), POSET)
    assert not np.isnan([*fit.theta, fit.error_rate]).any()


def test_a_saved_fit_loads_as_the_same_fit(tmp_path):
    table = sample(unobserved=0.1)
    poset = [*brute.SLIDES, (1, "twin"), (2, "twin"), (4, "never"), ("never", "later")]
    fit = learn_cbn(table.assign(twin=table[3], never=0, later=0, always=1), poset, bootstrap=3, check=19, folds=2)
    loaded = read_archive(fit.save(tmp_path / "fit.tpz"))
    assert fit.together and fit.constant and np.isnan(fit.parameters["later"])
    assert (loaded.to_dict(), repr(loaded), loaded.network) == (fit.to_dict(), repr(fit), fit.network)
    assert loaded.simulate(50, 1).equals(fit.simulate(50, 1)) and loaded.to_pandas().equals(fit.to_pandas())
    with pytest.raises(InputError, match="docx"):
        fit.save(tmp_path / "fit.docx")


def test_the_first_table_of_a_fit_holds_the_whole_network():
    fit = learn_cbn(counted({"000": 4, "100": 1, "010": 1, "110": 3, "111": 1}), error_rate=0)
    events, relations, whole, _ = map(pd.DataFrame, fit._tables().values())
    assert events.iloc[:, :5].to_numpy().tolist() == [
        ["A", 0.5, 0.5, "", 0],
        ["B", 0.5, 0.5, "", 0],
        ["C", 0.1, 0.25, "A; B", 0],
    ]
    assert relations.equals(fit.to_pandas()) and whole.genotypes.tolist() == [10]
