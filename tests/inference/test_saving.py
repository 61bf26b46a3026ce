"""Fits, comparisons and tests can be kept, and a saved CSV file is one table."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import toricperm as tp
from tests import ballot_oracle as brute
from toricperm.models.bi_l_parameters import orthogonal_parametrisation
from toricperm.models.rankings.registry import model_classes

STORED = Path(__file__).parents[1] / "stored"
RNG = np.random.default_rng(0)
COMPLETE = tp.Ballots.tally("ABCD", RNG.random((300, 4)).argsort())
SHORT, TIED = (brute.blurred(COMPLETE, RNG, ties=ties) for ties in (False, True))
FIRST_TWO = tp.Ballots.tally("ABCD", COMPLETE.orderings[:, :2], COMPLETE.counts)
A_FIRST = COMPLETE.where(COMPLETE.orderings[:, 0] == 0)

FITS = {
    **{name: lambda name=name: tp.fit(name, COMPLETE) for name in model_classes()},
    "top-k": lambda: tp.fit("L", SHORT),
    "ties": lambda: tp.fit("birkhoff", TIED),
    "open places": lambda: tp.fit("S", FIRST_TWO),
    "searched": lambda: tp.fit("bi-S", COMPLETE, search_order=True),
    "constrained": lambda: tp.fit("S", A_FIRST, poset=tp.Poset([("A", "B")])),
    "hierarchical": lambda: tp.fit(tp.hierarchical_model([("12|34", "1|2|3|4")]), COMPLETE),
    "mccullagh": lambda: tp.fit(tp.inversion_model(4, order=2), COMPLETE),
    "listed": lambda: tp.fit(orthogonal_parametrisation(4).model(), COMPLETE),
    "table": lambda: tp.fit(tp.table_model((3, 3), structural_zeros=[(0, 0)]), [[0, 2, 3], [4, 5, 6], [7, 8, 9]]),
    "matrix": lambda: tp.fit(tp.matrix_model([[0, 1, 2, 10**30]], "wxyz"), [8, 3, 2, 0]),
}


@pytest.mark.parametrize("name", FITS)
def test_a_fit_loads_as_it_was_saved(name, tmp_path):
    fit = FITS[name]()
    loaded = tp.load(fit.save(tmp_path / "fit.tpz"), tp.Fit)
    assert (type(loaded.model), loaded.model.name, str(loaded)) == (type(fit.model), fit.model.name, str(fit))
    assert loaded.log_likelihood == pytest.approx(fit.log_likelihood, rel=1e-14)
    pd.testing.assert_frame_equal(loaded.parameters(), fit.parameters())
    np.testing.assert_allclose(loaded.expected(), fit.expected())
    assert loaded.refit(fit.resample(0)).log_likelihood == pytest.approx(fit.refit(fit.resample(0)).log_likelihood)


def test_a_comparison_and_a_test_load_as_they_were_saved(tmp_path):
    comparison = tp.compare(SHORT, ["L", "S", "bi-S"])
    assert str(tp.load(comparison.save(tmp_path / "all.tpz"))) == str(comparison)
    for test in (comparison["L"].exact_test(samples=99, rng=0), FITS["table"]().exact_test(rng=0)):
        loaded = tp.load(test.save(tmp_path / "test.tpz"), tp.ExactTest)
        assert loaded.to_dict() == test.to_dict() and (loaded.null_distribution == test.null_distribution).all()


@pytest.mark.parametrize(
    ("result", "rows", "column"),
    [
        (lambda: tp.fit("plackett-luce", COMPLETE), 4, "standard_error"),
        (lambda: tp.fit([[1, 1]], [2, 3]), 1, "deviance"),
        (lambda: tp.compare(COMPLETE, ["L", "S", "mallows"]), 3, "aic"),
        (lambda: FITS["table"]().exact_test(rng=0), 1, "p_value"),
    ],
)
def test_each_format_is_the_one_that_the_name_says(result, rows, column, tmp_path):
    result = result()
    table = pd.read_csv(result.save(tmp_path / "result.csv"))
    assert (len(table), table.columns[0], table[column].dtype.kind) == (rows, "model", "f")
    assert any(column in sheet for sheet in pd.read_excel(result.save(tmp_path / "result.xlsx"), None).values())
    assert json.loads(result.save(tmp_path / "result.json").read_text())
    with pytest.raises(tp.InputError, match=r"end it in \.tpz"):
        result.save(tmp_path / "result.pdf")


def test_a_damaged_file_is_refused_or_unharmed(tmp_path):
    fit = FITS["S"]()
    whole = fit.save(file := tmp_path / "fit.tpz").read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in range(0, len(whole), 7)]
    refused = 0
    for damaged in [b"", whole[: len(whole) // 2], *flipped]:
        file.write_bytes(damaged)
        try:
            assert tp.load(file).log_likelihood == fit.log_likelihood
        except tp.InputError as error:
            refused += "fit.tpz" in str(error)
    assert refused > len(flipped) / 2


def test_a_file_of_a_newer_version_or_of_another_kind_is_refused(tmp_path):
    with zipfile.ZipFile(file := tmp_path / "new.tpz", "w") as archive:
        archive.writestr("toricperm.json", json.dumps({"format": "toricperm", "version": 99, "result": None}))
    with pytest.raises(tp.InputError, match="newer toricperm"):
        tp.load(file)
    with pytest.raises(tp.InputError, match="holds a Fit, not a Comparison"):
        tp.load(FITS["L"]().save(file), tp.Comparison)


def test_fits_of_rankings_of_the_first_version_still_open():
    """The ballots are 8 ABC, 4 ACB, 4 BAC, 2 BCA, 3 CAB, and one C and two A that stop there."""
    comparison = tp.load(STORED / "comparison.tpz", tp.Comparison)
    assert len(comparison) == 10 and comparison["L"].probability("A > C") == pytest.approx(14 / 24 * 4 / 12)
    assert {name: each.total for name, each in comparison["S"].data.split().items()} == {"x": 16, "y": 8}
    for fit in comparison:
        assert fit.refit(fit.data).log_likelihood == pytest.approx(fit.log_likelihood)
    assert tp.load(STORED / "hierarchical-fit.tpz").probability("A > C") == pytest.approx(12 / 21 / 2)
    assert tp.load(STORED / "inversion-fit.tpz").expected() @ [1, 1, 0, 0, 1, 0] == pytest.approx(15)
    assert tp.load(STORED / "partial-test.tpz", tp.ExactTest).provenance.groups == ("x", "y")


def test_tables_tests_and_networks_of_the_first_version_still_open():
    assert tp.load(STORED / "table-fit.tpz").expected() == pytest.approx(np.outer([10, 6], [9, 7]).ravel() / 16)
    assert tp.load(STORED / "matrix-fit.tpz").expected() @ [[2, 0], [1, 1], [0, 2]] == pytest.approx([130, 70])
    assert tp.load(STORED / "exact-test.tpz").p_value == pytest.approx(fisher_exact([[8, 2], [1, 5]]).pvalue)
    network = tp.load(STORED / "network-fit.tpz", tp.CbnFit).to_dict()
    assert (network["relations"], network["parameters"]) == ([["a", "b"]], {"a": 8 / 10, "b": 5 / 8})
    assert tp.load(STORED / "bayesian-network.tpz").states == (2, 3, 2)


def test_descriptions_groups_worths_and_mixtures_of_the_second_version_still_open():
    """The group x cast 8 ABC and 2 BAC, and the group y 1 ABC and 5 CBA."""
    assert tp.load(STORED / "description.tpz").pairwise().loc["A", "B"] == 9
    assert tp.load(STORED / "groups.tpz")["y"].probability(["C"]) == pytest.approx(5 / 6)
    assert tp.load(STORED / "group-test.tpz").p_value == pytest.approx((2 + 5 + 9) / 8008)
    assert tp.load(STORED / "worths.tpz").contrast("A", "B").estimate == pytest.approx(np.log(30 / 10))
    assert tp.load(STORED / "component.tpz").part_of[0].weights == pytest.approx([30 / 40, 10 / 40], abs=1e-4)
    weighted = tp.load(STORED / "seen-sets-fit.tpz")
    assert weighted.probability("A > C") == pytest.approx(1.5 / 4) and weighted.data.provenance.pooled == ("N", "O")
