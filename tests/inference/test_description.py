"""The description of ballots, against counting by hand, scipy, and projections on the list of all orderings."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare

import toricperm as tp
from tests import ballot_oracle as brute
from tests import oracle
from toricperm.inference import spectrum

LISTED = brute.all_orderings(5)
COUNTS = np.random.default_rng(0).poisson(np.linspace(2, 14, 120))
COMPLETE = brute.tallied(LISTED, COUNTS)


def test_partial_and_tied_ballots_are_counted_as_the_notes_say():
    described = tp.describe(tp.read_rankings([["A", {"B", "C"}, "D"]] * 2 + [["D"]], partial="top-k"))
    assert described.mean_ranks()["mean_rank"].tolist() == pytest.approx([5 / 3, 8 / 3, 8 / 3, 3])
    assert described.pairwise().to_numpy().tolist() == [[0, 2, 2, 2], [0, 0, 0, 2], [0, 0, 0, 2], [1, 1, 1, 0]]
    assert described.place_marginals().to_numpy().tolist() == [[2, 0, 0, 0], [0] * 4, [0] * 4, [1, 0, 0, 2]]
    assert described.lengths()["ballots"].to_dict() == {1: 1, 4: 2}
    with pytest.raises(tp.InputError, match="no ballot puts all"):
        described.spectrum()


def test_an_item_that_is_absent_from_a_subset_neither_wins_nor_loses():
    described = tp.describe(tp.read_rankings(["A > B", "C > A", "C > D > B"], partial="subset"))
    assert described.mean_ranks()["mean_rank"].tolist() == [1.5, 2.5, 1, 2]
    assert described.pairwise().to_numpy().sum() == 5


@pytest.mark.parametrize("partial", ["top-k", "subset"])
def test_the_pairs_of_short_ballots_on_many_items_are_counted_as_by_hand(partial):
    rows = np.random.default_rng(0).random((200, 14)).argsort()[:, :3]
    rows[::3, 2] = -1
    expected = np.zeros((14, 14), int)
    for row in ([item for item in row if item >= 0] for row in rows.tolist()):
        for place, item in enumerate(row):
            expected[item, [i for i in (range(14) if partial == "top-k" else row) if i not in row[: place + 1]]] += 1
    assert (tp.describe(tp.Ballots.tally(brute.NAMES[:14], rows, partial=partial)).pairwise() == expected).all(
        axis=None
    )


def test_the_test_of_mean_ranks_is_friedmans_even_with_ties():
    for ballots in (COMPLETE, brute.blurred(COMPLETE, np.random.default_rng(0), ties=True)):
        levels = np.full((len(ballots.counts), 6), 9)
        np.put_along_axis(levels, ballots.orderings, np.cumsum(~ballots.tied, axis=1), axis=1)
        expected = friedmanchisquare(*levels[:, :5].repeat(ballots.counts, axis=0).T)
        found = tp.describe(ballots).uniformity().loc["mean ranks"]
        assert (found["statistic"], found["df"]) == (pytest.approx(expected.statistic), 4)


def test_the_tests_of_uniformity_have_the_mean_of_their_df():
    rng = np.random.default_rng(0)
    samples = [brute.tallied(brute.all_orderings(4), rng.multinomial(150, np.full(24, 1 / 24))) for _ in range(150)]
    means = np.mean([tp.describe(each).uniformity()["statistic"] for each in samples], axis=0)
    assert means == pytest.approx([3, 9, 23], rel=0.15)
    subsets = [brute.blurred(each, rng, ties=True, partial="subset") for each in samples]
    assert np.mean([tp.describe(each).uniformity()["statistic"] for each in subsets]) == pytest.approx(3, rel=0.15)


def test_the_spectrum_is_that_of_projections_on_nested_models():
    def length(name):
        matrix = oracle.ranking_matrix(name, 5).T.astype(float)
        return matrix @ np.linalg.lstsq(matrix, COUNTS)[0]

    described, second = tp.describe(COMPLETE), length("second-order") - length("birkhoff")
    sums = described.spectrum()["sum_of_squares"] * 120
    assert sums["5"] + sums["4,1"] == pytest.approx(length("birkhoff") @ COUNTS)
    assert sums["3,2"] == pytest.approx(second @ second)
    assert sums["1,1,1,1,1"] == pytest.approx((np.linalg.det(np.eye(5)[LISTED]) @ COUNTS) ** 2 / 120)
    assert sums.sum() == pytest.approx(COUNTS @ COUNTS)
    for a, b in combinations(range(5), 2):
        together = (np.sort(LISTED[:, [1, 3]]) == [a, b]).all(axis=1)
        assert described.second_order().loc[f"{'ABCDE'[a]}, {'ABCDE'[b]}", "places 2, 4"] == pytest.approx(
            second @ together
        )


def test_the_low_orders_alone_agree_with_the_whole_spectrum(monkeypatch):
    ballots = tp.Ballots.tally("ABCDEFG", np.random.default_rng(0).gumbel(np.arange(7), size=(300, 7)).argsort())
    whole = tp.describe(ballots).spectrum()
    monkeypatch.setattr(spectrum, "_BALLOTS_IN_FULL", 0)
    low = tp.describe(ballots).spectrum()
    pd.testing.assert_frame_equal(low.iloc[:4], whole.iloc[:4])
    assert low.loc["higher"].iloc[:2].tolist() == pytest.approx(whole.iloc[4:, :2].sum().tolist())


@pytest.mark.parametrize("n", [2, 3, 4, 12, 45])
def test_any_number_of_items_prints_saves_and_plots(n, tmp_path):
    names = [f"${item}^$" for item in range(n)]
    described = tp.describe(tp.Ballots.tally(names, np.random.default_rng(0).random((9, n)).argsort()))
    assert str(tp.load(described.save(tmp_path / "a.tpz"), tp.Description)) == str(described)
    assert json.loads(described.save(tmp_path / "a.json").read_text())["items"] == names
    assert ("spectrum" in pd.read_excel(described.save(tmp_path / "a.xlsx"), None)) == (n < 45)
    for plot in ("mean_ranks", "pairwise", "marginals", "lengths", "spectrum", "first_order", "second_order") * (
        n == 4
    ):
        getattr(described, f"plot_{plot}")().savefig(tmp_path / "a.png", dpi=20)


def test_the_apa_election_has_diaconiss_spectrum(public_data, cli):
    record = json.loads(cli("describe", public_data / "apa1980" / "complete_orderings.csv", "--json").out)
    assert record["mean_ranks"] == pytest.approx([2.8395, 3.1567, 2.9170, 3.0924, 2.9944], abs=1e-4)
    assert record["pairwise"][0][2] == 2897 and list(record["spectrum"])[:3] == ["5", "4,1", "3,2"]
    sums = [2286.43, 298.25, 459.15, 78.21, 27.20, 6.83, 0.22]
    assert list(record["spectrum"].values()) == pytest.approx(sums, abs=0.006)
    run = cli("describe", public_data / "apa1980" / "all_ballots.csv", "--partial", "top-k")
    assert "459.15" in run.out and "leaves out 9,711 partial" in run.out


def test_the_second_order_model_has_the_best_aic_on_the_apa_election(public_data):
    comparison = tp.compare(public_data / "apa1980" / "complete_orderings.csv")
    assert comparison.to_pandas()["aic"].idxmin() == "second-order"
    assert comparison["second-order"].dimension == tp.model("second-order", 5).rank - 1 == 16 + 25
