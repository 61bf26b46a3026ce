"""Log-worths, priors and quasi-errors, against numerical derivatives and a general optimiser."""

import json

import numpy as np
import pytest
from scipy.optimize import least_squares, minimize

import toricperm as tp
from tests import ballot_oracle as brute

LISTED = brute.all_orderings(4)
COUNTS = np.random.default_rng(0).multinomial(200, brute.plackett_luce_law(np.array([8.0, 3, 2, 1]), LISTED))
FIT = tp.fit("plackett-luce", brute.tallied(LISTED, COUNTS))


def test_the_covariance_is_the_inverse_information_under_any_reference():
    worths = FIT.worths(reference="A", level=0.9)
    expected = brute.covariance(
        lambda x: COUNTS @ np.log(brute.plackett_luce_law(np.exp(np.append(0, x)), LISTED)), worths.log_worths[1:]
    )
    assert worths.covariance[1:, 1:] == pytest.approx(expected, rel=1e-4)
    contrast = FIT.worths(level=0.9).contrast("C", "A")
    assert contrast[:4] == pytest.approx(worths.to_pandas().loc["C", ["log_worth", "standard_error", "lower", "upper"]])
    assert contrast.upper - contrast.estimate == pytest.approx(1.644854 * expected[1, 1] ** 0.5, rel=1e-4)
    assert FIT.worths().log_worths.sum() == pytest.approx(0) and FIT.worths().to_pandas().index[0] == "A"


def test_quasi_errors_are_the_least_squares_fit_to_the_contrasts():
    worths, (first, second) = FIT.worths(), np.triu_indices(4, 1)
    exact = np.array([worths.contrast("ABCD"[a], "ABCD"[b]).standard_error for a, b in zip(first, second, strict=True)])
    best = least_squares(lambda s: np.log(np.hypot(s[first], s[second]) / exact), np.full(4, 0.1), gtol=1e-12)
    assert worths.quasi_standard_errors == pytest.approx(best.x, rel=1e-5)
    assert FIT.worths("B").quasi_standard_errors == pytest.approx(best.x, rel=1e-5)
    assert worths.worst_quasi_error == pytest.approx(abs(np.exp(best.fun) - 1).max(), rel=1e-3)


def test_a_prior_is_contests_against_an_imaginary_item():
    rows = [[0, 1, 2, 3], [1, 0, 2, 3], [0, 2, 1, 3]]
    ballots = tp.Ballots.tally("ABCD", rows)
    with pytest.raises(tp.NoEstimate, match="--prior"):
        tp.fit("plackett-luce", ballots)
    fit = tp.fit("plackett-luce", ballots, prior=0.5)
    contests = [pair for item in range(4) for pair in ([item, 4], [4, item])]

    def log_likelihood(x, ballots):
        return sum(np.log(brute.plackett_luce_law(np.exp(np.append(x, 0)), np.array([row])))[0] for row in ballots)

    expected = minimize(lambda x: -log_likelihood(x, 2 * rows + contests), np.zeros(4)).x
    assert fit.worths().log_worths == pytest.approx(expected - expected.mean(), abs=1e-4)
    assert fit.log_likelihood == pytest.approx(log_likelihood(expected, rows), abs=1e-3)
    whole = tp.fit("plackett-luce", tp.read_rankings(2 * rows + contests, "orderings", partial="subset")).worths()
    assert fit.worths().contrast("A", "D")[1] == pytest.approx(whole.contrast(0, 3)[1] * 2**0.5, rel=1e-3)
    assert "penalised" in str(fit) and "penalised" in str(fit.worths()) and fit.p_value is None


def test_worths_that_span_many_powers_of_ten_are_found_from_top_k_ballots():
    rows = np.where(np.arange(13) < np.array([[2], [5], [11]]), np.arange(13), -1)
    fit = tp.fit("plackett-luce", tp.Ballots.tally(brute.NAMES[:13], rows), prior=1e-6)
    assert -1e-2 < fit.log_likelihood < 0 and (np.diff(fit.worths().log_worths[:12]) < -5).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tp.fit("L", FIT.data, prior=1), "only plackett-luce"),
        (lambda: tp.compare(FIT.data, ["L"], prior=1), "only plackett-luce"),
        (lambda: tp.fit("plackett-luce", FIT.data, prior=-1), "from 0 up"),
        (lambda: tp.fit("plackett-luce", FIT.data, prior=float("nan")), "from 0 up"),
        (lambda: tp.fit("L", FIT.data).worths(), "only plackett-luce"),
        (lambda: FIT.worths("Z"), "no item"),
        (lambda: FIT.worths(level=95), "between 0 and 1"),
    ],
)
def test_what_cannot_apply_is_refused(call, words):
    with pytest.raises(tp.InputError, match=words):
        call()


def test_worths_load_as_they_were_saved_and_plot_best_first(tmp_path):
    assert str(tp.load(FIT.worths("B").save(tmp_path / "worths.tpz"))) == str(FIT.worths("B"))
    assert [label.get_text() for label in FIT.worths().plot().axes[0].get_yticklabels()] == list("ABCD")


def test_all_87_drivers_are_ranked_with_intervals(public_data, cli):
    options = ("fit", public_data / "nascar2002" / "races.csv", "--partial", "subset", "--model", "plackett-luce")
    assert "--prior" in cli(*options).err
    rows = json.loads(cli(*options, "--prior", 0.5, "--json").out)["worths"]
    assert len(rows) == 87 and all(row["lower"] < row["log_worth"] < row["upper"] for row in rows)
    assert {"84", "85", "86", "87"} <= {row["item"] for row in rows[-10:]}
