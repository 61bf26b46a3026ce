"""Mixtures, against planted laws, sums over all orderings, and published maxima."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import toricperm as tp
from tests import ballot_oracle as brute
from toricperm.estimation.estimate import Options
from toricperm.estimation.mixtures.likelihood import MixtureLikelihood
from toricperm.models.rankings.registry import model_classes, named_model
from toricperm_backends.budget import UNLIMITED

LISTED = brute.all_orderings(5)
EXAMPLE = Path(__file__).parents[2] / "examples" / "simulated_election.csv"


def planted(name, rng, total=10**6):
    """Return two laws of a model, and ballots from their mixture with weights 0.65 and 0.35."""
    laws = np.array([brute.random_law(name, 5, rng, spread=2) for _ in range(2)])
    return laws, brute.tallied(LISTED, rng.multinomial(total, [0.65, 0.35] @ laws))


@pytest.fixture(scope="module")
def camps():
    return tp.fit("plackett-luce", EXAMPLE, components=2)


@pytest.mark.parametrize(
    ("name", "kind"),
    [*product(list(model_classes())[:-1], ["complete", "top-k", "ties"]), ("second-order", "complete")],
)
def test_a_planted_mixture_is_recovered(name, kind):
    rng = np.random.default_rng(3)
    laws, ballots = planted(name, rng, 10**8)
    if kind != "complete":
        cut = LISTED[:, :2] if kind == "top-k" else LISTED
        tied = np.broadcast_to((np.arange(cut.shape[1]) == 1) & (kind == "ties"), cut.shape)
        more = rng.multinomial(10**8, [0.65, 0.35] @ laws)
        ballots += tp.Ballots.tally(ballots.items, cut, more, tied=tied)
    fit = tp.fit(name, ballots, components=2)
    assert fit.log_likelihood >= ballots.counts @ np.log(brute.agreement(ballots, LISTED) @ ([0.65, 0.35] @ laws))
    assert fit.weights == pytest.approx([0.65, 0.35], abs=0.02)
    for part, law in zip(fit.components, laws, strict=True):
        assert abs(part.expected() / part.total - law).sum() / 2 < 0.03


@pytest.mark.parametrize("name", model_classes())
def test_the_gradient_information_and_scores_are_derivatives_of_the_likelihood(name):
    rng = np.random.default_rng(0)
    complete = brute.tallied(brute.all_orderings(4), rng.integers(1, 9, 24))
    ballots = complete + brute.blurred(complete, rng, ties=True)
    component = named_model(name, 4)._component(ballots, Options(prior=0.5 * (name == "plackett-luce")), UNLIMITED)
    likelihood = MixtureLikelihood([component] * 3, ballots.counts.astype(float))
    point = likelihood(theta := rng.normal(0, 0.4, likelihood.size))
    pairs = [(likelihood(theta + step), likelihood(theta - step)) for step in 1e-5 * np.eye(len(theta))]
    assert point.gradient == pytest.approx([(up.value - down.value) / 2e-5 for up, down in pairs], abs=1e-5)
    hessian = np.array([(up.gradient - down.gradient) / 2e-5 for up, down in pairs])
    assert point.information() == pytest.approx(-hessian, abs=1e-5)
    step = rng.normal(0, 1e-6, len(theta))
    logs = [likelihood.law(theta + s).log_probabilities(ballots.orderings, ballots.tied) for s in (step, -step)]
    assert likelihood.scores(theta) @ step == pytest.approx((logs[0] - logs[1]) / 2, abs=1e-11)


@pytest.mark.parametrize(
    ("name", "n", "length", "blocs", "count"),
    [
        ("plackett-luce", 3, 3, 3, 5),  # No law on six orderings has more.
        ("plackett-luce", 4, 4, 2, 7),
        ("plackett-luce", 5, 1, 2, 4),  # First places alone are one multinomial.
        ("L", 4, 4, 2, 23),  # L asks that 2 x 2 tables have rank 1, and all have rank 2.
        ("L", 5, 2, 2, 19),
        ("mallows", 5, 5, 3, 5),
        ("plackett-luce", 9, 9, 3, 26),
    ],
)
def test_only_parameters_that_change_the_law_are_counted(name, n, length, blocs, count):
    rows = np.random.default_rng(0).random((300, n)).argsort()[:, :length]
    fit = tp.fit(name, tp.Ballots.tally(brute.NAMES[:n], rows), components=blocs)
    assert fit.dimension == count and fit.bic == pytest.approx(count * np.log(300) - 2 * fit.log_likelihood)
    assert ("not identified" in str(fit)) == (count in (4, 19, 23) or n == 3)


def test_memberships_marginals_and_modes_follow_from_the_components(camps):
    laws = np.array([part.expected() / part.total for part in camps.components]) * camps.weights[:, None]
    assert camps.expected() == pytest.approx(3000 * laws.sum(axis=0))
    assert camps.memberships()["component 1"].to_numpy() == pytest.approx(laws[0] / laws.sum(axis=0))
    assert camps.data.counts @ camps.memberships().to_numpy()[:, 1:] / 3000 == pytest.approx(camps.weights, abs=1e-6)
    assert [p for _, p in camps.most_likely(7)] == pytest.approx(np.sort(laws.sum(axis=0))[::-1][:7])
    assert camps.place_marginals().iloc[0, 0] == pytest.approx(laws[:, :24].sum())
    drawn = camps.simulate(20_000, rng=0)
    assert abs(drawn.counts / 20_000 - laws.sum(axis=0)).sum() < 0.08
    assert camps.memberships(["Eva > Ben > Dev > Cleo > Ada"]).iloc[0, 1:].sum() == pytest.approx(1)


def test_errors_are_those_of_the_observed_information_of_the_whole_mixture(camps):
    def log_likelihood(x):
        laws = [brute.plackett_luce_law(np.exp(np.append(0, each)), LISTED) for each in (x[1:5], x[5:])]
        return camps.data.counts @ np.log(x[0] * laws[0] + (1 - x[0]) * laws[1])

    worths = [part.worths(reference="Ada") for part in camps.components]
    at = np.concatenate([camps.weights[:1], *(each.log_worths[1:] for each in worths)])
    errors = np.sqrt(brute.covariance(log_likelihood, at).diagonal())
    assert camps.parameters()["standard_error"].iloc[0] == pytest.approx(errors[0], rel=1e-2)
    assert worths[1].standard_errors[1:] == pytest.approx(errors[5:], rel=1e-2)


def test_bic_finds_the_two_camps_and_no_p_value_judges_their_number():
    fit = tp.fit("plackett-luce", EXAMPLE, components=range(1, 4))
    assert len(fit.weights) == fit.bic_table()["bic"].idxmin() == 2
    assert fit.bic_table()["dimension"].tolist() == [4, 9, 14]
    comparison = tp.compare(EXAMPLE, ["S", "plackett-luce"], components=2)
    assert comparison["mixture of 2 plackett-luce"].bic == pytest.approx(fit.bic)
    assert [(test.model, test.within) for test in comparison.likelihood_ratios] == [("plackett-luce", "S")]
    assert fit.exact_test(samples=9, rng=0).p_value > 0.1


def test_a_seed_gives_one_fit_on_any_executor():
    alone = tp.fit("mallows", EXAMPLE, components=3, rng=5, threads=1)
    with ThreadPoolExecutor(3) as executor:
        spread = tp.fit("mallows", EXAMPLE, components=3, rng=5, executor=executor)
    assert alone.to_dict() == spread.to_dict()


def test_rankings_of_subsets_and_constrained_rankings_have_mixtures():
    rng = np.random.default_rng(1)
    ballots = planted("plackett-luce", rng, 40_000)[1]
    fit = tp.fit("plackett-luce", brute.blurred(ballots, rng, ties=False, partial="subset"), components=2)
    assert fit.weights[0] == pytest.approx(0.65, abs=3 * fit.parameters()["standard_error"].iloc[0])
    assert fit.resample(0).total == fit.total
    before = np.argsort(ballots.orderings, axis=1)
    fit = tp.fit("inversion", ballots.where(before[:, 0] < before[:, 1]), components=2, poset=[("A", "B")])
    assert fit.dimension == 19 and fit.probability(["B"]) == 0


@pytest.mark.parametrize("name", ["plackett-luce", "mallows", "S", "second-order"])
def test_a_mixture_and_its_components_load_as_they_were_saved(name, tmp_path):
    fit = tp.fit(name, tp.read_rankings(EXAMPLE).without("Dev"), components=[2, 3])
    for each in (fit, fit.components[1]):
        loaded = tp.load(each.save(tmp_path / "fit.tpz"), tp.Fit)
        assert str(loaded) == str(each) and loaded.log_likelihood == pytest.approx(each.log_likelihood)
    assert {"BIC", "memberships"} <= set(pd.read_excel(fit.save(tmp_path / "fit.xlsx"), None))


def test_the_command_gives_the_weights_and_refuses_what_is_no_number_of_components(cli, camps):
    record = json.loads(cli("fit", EXAMPLE, "--model", "plackett-luce", "--components", 2, "--json").out)
    assert (record["model"], record["weights"]) == ("plackett-luce", pytest.approx(camps.weights))
    assert json.loads(cli("fit", EXAMPLE, "--model", "L", "--components", 1, "--json").out)["weights"] == [1]
    for text in ("0", "4-2", "two", "", "1-999999999"):
        run = cli("fit", EXAMPLE, "--model", "L", "--components", text)
        assert run.status == 2 and "components" in run.err
    with pytest.raises(tp.InputError, match="models of rankings"):
        tp.fit([[1, 1, 1]], [1, 2, 3], components=2)
    with pytest.raises(tp.InputError, match="whole mixture"):
        camps.components[0].exact_test()


def test_the_apa_election_has_the_known_maxima(public_data):
    fit = tp.fit("plackett-luce", public_data / "apa1980" / "complete_orderings.csv", components=[2, 3, 4])
    assert (fit.bic_table()["log_likelihood"] > [-26838.722, -26772.804, -26720.852]).all()
    assert tp.fit("plackett-luce", fit.data, components=2).weights == pytest.approx([0.724, 0.276], abs=1e-3)
