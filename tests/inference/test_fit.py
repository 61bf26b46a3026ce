import csv
import json
import pickle

import numpy as np
import openpyxl
import pytest
from scipy.stats import chi2

import toricperm as tp
from tests import ballot_oracle as brute
from toricperm.models.rankings.registry import model_classes

LISTED = brute.all_orderings(5)


@pytest.fixture(scope="module", params=model_classes())
def simulated(request):
    rng = np.random.default_rng(0)
    truth = brute.random_law(request.param, 5, rng)
    return truth, tp.fit(request.param, brute.tallied(LISTED, rng.multinomial(10**7, truth)))


def test_simulating_from_a_known_model_and_fitting_recovers_it(simulated):
    truth, fitted = simulated
    assert fitted.expected() / fitted.total == pytest.approx(truth, rel=0.02)
    assert fitted.p_value == pytest.approx(chi2.sf(fitted.pearson, 119 - fitted.free_parameters))
    assert fitted.p_value > 0.001


def test_the_model_is_recovered_from_top_k_ballots_too(simulated):
    truth, fitted = simulated
    rng = np.random.default_rng(1)
    cut = np.vstack([np.where(np.arange(5) < length, LISTED, -1) for length in (1, 2, 3, 5)])
    ballots = tp.Ballots.tally("ABCDE", cut, rng.multinomial(10**7, truth, 4).ravel())
    assert tp.fit(fitted.name, ballots).expected() / ballots.total == pytest.approx(truth, rel=0.02)


def test_marginals_prefixes_and_modes_are_sums_over_the_orderings(simulated):
    fitted = simulated[1]
    law = fitted.expected() / fitted.total
    marginals = np.einsum("o,oik->ik", law, LISTED[:, None, :] == np.arange(5)[:, None])
    assert fitted.place_marginals().to_numpy() == pytest.approx(marginals)
    assert fitted.probability(["C", "A"]) == pytest.approx(law[(LISTED[:, :2] == (2, 0)).all(axis=1)].sum())
    assert fitted.probability("A > B > C > E > D") == pytest.approx(law[1])
    assert fitted.probability(tp.Ranking([2, 3, 1, 4, 5])) == fitted.probability(list("CABDE"))
    assert [p for _, p in fitted.most_likely(12)] == pytest.approx(np.sort(law)[::-1][:12])


def test_simulated_ballots_follow_the_fitted_law(simulated):
    fitted = simulated[1]
    drawn, expected = fitted.simulate(100_000, rng=3), fitted.expected() / 100
    assert chi2.sf(((drawn.counts - expected) ** 2 / expected).sum(), 119) > 0.001
    assert fitted.simulate(50, rng=1) == fitted.simulate(50, rng=1)


def test_criteria_residuals_and_parameters_are_consistent(simulated):
    fitted = simulated[1]
    assert fitted.aic == pytest.approx(2 * len(fitted.parameters()) - 2 * fitted.log_likelihood, abs=2.001)
    assert fitted.bic - fitted.aic == pytest.approx((np.log(1e7) - 2) * fitted.dimension)
    assert (fitted.residuals().residual ** 2).sum() == pytest.approx(fitted.pearson)
    assert pickle.loads(pickle.dumps(fitted)).refit(fitted.data).deviance == pytest.approx(fitted.deviance)


@pytest.mark.parametrize("partial", ["top-k", "subset"])
def test_resampled_data_keep_the_design(partial):
    rng = np.random.default_rng(0)
    ballots = brute.blurred(brute.tallied(LISTED, None), rng, ties=True, partial=partial)

    def design(data):
        listed = np.sort(data.orderings, axis=1) if partial == "subset" else data.orderings >= 0
        return sorted(np.hstack([listed, data.tied]).repeat(data.counts, axis=0).tolist())

    again = tp.fit("plackett-luce", ballots).resample(0)
    assert again != ballots and design(again) == design(ballots)


def test_small_expected_counts_give_no_p_value_and_point_to_the_exact_test():
    fitted = tp.fit("inversion", brute.tallied(LISTED, None))
    assert fitted.p_value is None
    assert "expected counts are too small; use the exact test" in str(fitted)


def test_the_boundary_is_reported_and_aic_charges_for_the_whole_model():
    fitted = tp.fit("birkhoff", ["A > B > C", "B > A > C"])
    assert "boundary: only 2 outcomes" in str(fitted)
    assert (fitted.free_parameters, fitted.dimension) == (1, 4)


@pytest.mark.parametrize("name", [name for name in model_classes() if name != "plackett-luce"])
def test_rankings_of_subsets_are_refused_by_name(name):
    with pytest.raises(tp.InputError, match=f"{name} cannot be fitted to rankings of a subset"):
        tp.fit(name, tp.read_rankings(["A > B", "C > D"], partial="subset"))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("M", ["A>B"]), {}, 'no model "M"'),
        (("S", ["A>B"]), {"search_order": True}, "only bi-L and bi-S"),
        (("mallows", [[{"A", "B"}]]), {}, "no ballot prefers"),
        (("S", ["A>B"]), {"method": "em"}, 'not by "em"'),
        ((tp.model("S", 3), ["A>B"]), {}, "for 3 items, but the ballots have 2"),
        (([[1, 2]], [1, 2, 3]), {}, "3 counts, but the model has 2"),
        (([[1, 2]], [1, -2]), {}, "number 2 is negative"),
        (([[1, 2]], [0, 0]), {}, "add up to"),
        (([[1, 2]], [1, 1]), {"method": "ips"}, "zeros and ones"),
    ],
)
def test_bad_arguments_are_named(arguments, options, message):
    with pytest.raises(tp.InputError, match=message):
        tp.fit(*arguments, **options)


def test_astronomical_figures_stay_strict_json():
    rows = np.argsort(np.random.default_rng(0).random((40, 300)), axis=1)
    fitted = tp.fit("plackett-luce", tp.read_rankings(rows, "orderings"))
    record = json.loads(json.dumps(fitted.to_dict(), allow_nan=False))
    assert record["df"] is None and record["log_likelihood"] < 0
    assert len(str(fitted).splitlines()) < 40


@pytest.fixture
def odd_names():
    names = ["=1+1", "@x", "<b>$a^$"]
    return tp.fit("plackett-luce", [names, names[::-1], [names[1], names[0], names[2]]])


def test_saved_names_do_not_become_formulas(odd_names, tmp_path):
    book = openpyxl.load_workbook(odd_names.save(tmp_path / "fit.xlsx"))
    cells = [cell for sheet in book for row in sheet for cell in row]
    assert "=1+1" in [cell.value for cell in cells] and "f" not in {cell.data_type for cell in cells}
    with tp.fit("inversion", odd_names.data).save(tmp_path / "fit.csv").open(encoding="utf-8-sig") as file:
        texts = [cell for row in csv.reader(file) for cell in row]
    assert any(text.startswith("'=1+1") for text in texts) and not any(text.startswith(("=", "@")) for text in texts)


def test_names_stay_text_in_html_and_plots(odd_names, tmp_path):
    assert "<b>" not in odd_names._repr_html_()
    for figure in (odd_names.plot_marginals(), odd_names.plot_residuals(), tp.fit("L", odd_names.data).plot_flow()):
        figure.savefig(tmp_path / "plot.png", dpi=30)
        texts = [t for t in figure.findobj(lambda a: hasattr(a, "get_parse_math")) if "$a" in t.get_text()]
        assert texts and not any(text.get_parse_math() for text in texts)


def test_every_statistic_is_listed_as_estimated_held_at_zero_or_never_seen():
    counts = np.random.default_rng(0).integers(5, 30, 120) * (LISTED[:, 0] != 4)
    fitted = tp.fit("birkhoff", brute.tallied(LISTED, counts))
    table = fitted.parameters(every=True)
    assert table["status"].value_counts().to_dict() == {"estimated": 15, "held at 0": 9, "never occurs": 1}
    assert table.loc["E in place 1", "status"] == "never occurs" and "Held at 0" in str(fitted)
    logs = np.array([sum(table["estimate"][f"{'ABCDE'[i]} in place {k + 1}"] for k, i in enumerate(o)) for o in LISTED])
    assert np.ptp(logs[:96] - np.log(fitted.expected()[:96])) < 1e-8


def test_each_label_of_bi_l_says_which_orderings_it_counts():
    model = tp.model("bi-L", 5)
    rows = dict(zip(model.statistics, model.matrix.toarray(), strict=True))
    assert len(rows) == model.statistic_count
    ahead = (LISTED[:, :2] < 2).sum(axis=1) == 1
    assert (rows["3 in place 3, after 1 of 1..2"] == ahead & (LISTED[:, 2] == 2)).all()
    expected = ahead & (LISTED[:, :2] == 2).any(axis=1) & (LISTED[:, 2] > 2)
    assert (rows["one of 4..5 in place 3, after 3 and 1 of 1..2"] == expected).all()
