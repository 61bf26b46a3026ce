from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from tests import poset_oracle as brute
from tests.simulated_genotypes import POSET, counted, sample
from toricperm import CbnPrediction, ConjunctiveNetwork, InputError, Poset, learn_cbn, load


@pytest.fixture(scope="module")
def fit():
    return learn_cbn(sample(), POSET, check=0, folds=0)


@given(case=brute.generating_relations(most=6))
def test_a_prediction_is_bayes_rule_over_all_genotypes(fit, case):
    events, relations = case
    rng, poset = np.random.default_rng(len(relations)), Poset(relations, events)
    theta, row = rng.uniform(0.1, 0.9, len(events)).tolist(), rng.integers(-1, 2, len(events)).tolist()
    model = replace(fit, poset=poset, network=ConjunctiveNetwork(poset), theta=theta, separate_rates=(0.1, 0.3))
    joint = brute.joint_probabilities(events, relations, theta, (0.1, 0.3), row)
    chances = {truth: chance / sum(joint.values()) for truth, chance in joint.items()}

    def following(truth):
        return {event for event in events if event not in truth and truth | {event} in chances}

    prediction, likeliest = model.predict(row), max(chances, key=chances.get)
    assert (set(prediction.genotype), prediction.probability) == (likeliest, pytest.approx(chances[likeliest]))
    assert prediction.next_events == {event: theta[event - 1] for event in following(likeliest)}
    assert prediction.occurred == pytest.approx([sum(p for g, p in chances.items() if e in g) for e in events])
    assert prediction.can_come_next == pytest.approx(
        [sum(p for g, p in chances.items() if e in following(g)) for e in events]
    )


def test_readings_are_matched_by_name_in_every_form(fit):
    expected = fit.predict([1, None, 1, 0])
    for patient in (
        {4: 0, "3": True, 1: 1.0},
        {1: "1", 2: "NA", 3: 1, 4: np.False_},
        pd.Series([0, 1, np.nan, 1], [4, 3, 2, 1]),
        pd.Series([0, 1, pd.NA, 1], [4, 3, 2, 1], "Int8"),
        np.array([1, -1, 1, 0]),
    ):
        assert fit.predict(patient) == expected
    assert fit.predict({3, 1}) == fit.predict([1, 0, 1, 0]) != expected
    assert fit.predict({}).readings == (None,) * 4 and fit.predict(set()).readings == (0,) * 4


@pytest.mark.parametrize(
    ("patient", "message"),
    [
        ({5: 1}, '"5", which is not one of'),
        ({1, 7}, '"7", which is not one of'),
        ({1: 2}, "not 0, 1 or NA"),
        ({1: 1, "1": 0}, "twice"),
        ([1, 0], "each of the 4 events"),
        ("1010", "cannot be a str"),
        (pd.DataFrame([[1, 0, 1, 0]]), "cannot be a DataFrame"),
    ],
)
def test_bad_readings_are_named(fit, patient, message):
    with pytest.raises(InputError, match=message):
        fit.predict(patient)


def test_twins_are_predicted_as_one_and_constant_events_as_read(fit):
    table = sample()
    wider = learn_cbn(table.assign(twin=table[3], never=0, always=1), check=0, folds=0)
    prediction = wider.predict({"twin": 1, "never": 1})
    assert prediction.occurred[:4] == pytest.approx(fit.predict({3: 1}).occurred, abs=1e-4)
    assert {3, "twin", "never", "always"} <= set(prediction.genotype) and "Not in the network" in repr(prediction)
    split = wider.predict({3: 0, "twin": 1})
    assert split.occurred == wider.predict({}).occurred and "they differ here" in repr(split)


def test_without_an_error_rate_the_readings_are_taken_as_true():
    prediction = learn_cbn(counted({"00": 9, "01": 3, "10": 9, "11": 3})).predict({"A": 1})
    assert prediction.occurred == pytest.approx((1, 0.25)) and "taken as true" in repr(prediction)


def test_a_prediction_is_saved_and_tabled(fit, tmp_path):
    prediction = fit.predict({1: 1, 4: 0})
    assert load(prediction.save(tmp_path / "p.tpz")) == prediction
    assert pd.read_csv(prediction.save(tmp_path / "p.csv")).occurred.tolist() == pytest.approx(prediction.occurred)
    assert prediction.to_pandas().reading.tolist() == [1, pd.NA, pd.NA, 0]
    stored = load(Path(__file__).parents[2] / "stored" / "prediction.tpz", CbnPrediction)
    assert (stored.readings, stored.genotype, list(stored.next_events)) == ((1, 0), ("A",), ["B"])
