"""Figures computed by other programs for the public data sets."""

import numpy as np
import pytest

import toricperm as tp
from toricperm.estimation.plackett_luce.existence import NoEstimate

APA, IDEA = "apa1980/complete_orderings.csv", "classic/word_association_idea.csv"


@pytest.mark.parametrize("method", [None, "ips"])
@pytest.mark.parametrize(
    ("file", "name", "order", "face", "figures"),
    [
        (APA, "L", None, 120, (-26661.277, 98.899, 98.813, 70)),
        (APA, "S", None, 120, (-26684.603, 144.810, 145.466, 93)),
        (APA, "bi-L", "ACDBE", 120, (-26686.853, 151.686, 149.965, 89)),
        (APA, "bi-L", None, 120, (-26816.727, 418.182, 409.714, 89)),
        (APA, "bi-S", "ACDBE", 120, (-26701.393, 180.100, 179.046, 99)),
        (APA, "birkhoff", None, 120, (-27098.774, 1040.448, 973.807, 103)),
        (APA, "inversion", None, 120, (-27375.830, 1785.780, 1527.919, 109)),
        (IDEA, "L", None, 25, (-216.635, 26.463, 24.355, 11)),
        (IDEA, "S", None, 28, (-218.559, 32.110, 28.204, 15)),
        (IDEA, "birkhoff", None, 64, (-226.863, 178.375, 44.812, 50)),
    ],
)
def test_toric_fits_match_newton_on_the_full_matrix(public_data, file, name, order, face, figures, method):
    fitted = tp.fit(name, tp.read_rankings(public_data / file, items=order), method=method)
    assert (fitted.log_likelihood, fitted.pearson, fitted.deviance, fitted.df) == pytest.approx(figures, abs=6e-4)
    assert fitted.facial_set_size == face


def test_the_best_order_of_the_apa_candidates_is_acdbe(public_data):
    comparison = tp.compare(public_data / APA)
    assert comparison["bi-L (best order)"].items == comparison["bi-S (best order)"].items == tuple("ACDBE")
    assert comparison["plackett-luce"].estimate.law.worths == pytest.approx(
        [0.2323, 0.1877, 0.1996, 0.1817, 0.1986], abs=6e-5
    )


@pytest.mark.parametrize("method", ["newton", "mm", "em"])
@pytest.mark.parametrize(
    ("file", "options", "log_likelihood"),
    [
        (APA, {}, -27402.2939),
        ("apa1980/all_ballots.csv", {"partial": "top-k"}, -51598.3064),
        ("apa1980/all_ballots.csv", {"partial": "subset"}, -32914.7246),
        ("classic/german_political_goals.csv", {}, -6427.0497),
        (IDEA, {}, -245.6313),
        ("classic/word_association_song.csv", {}, -229.8945),
        ("classic/salad_dressings.csv", {}, -76.4153),
        ("classic/sports.csv", {}, -1085.0423),
        ("classic/occupations.csv", {}, -1523.4477),
        ("classic/leisure_black_women.csv", {}, -16.9905),
        ("classic/leisure_white_women.csv", {}, -13.4311),
        ("nascar2002/races.csv", {"partial": "subset", "drop": range(84, 88)}, -4191.0973),
        ("preflib/current/00004-00000080.soc", {}, -1519.2734),
        ("preflib/legacy/00004-00000158.soc", {}, -919.3186),
        ("preflib/current/00024-00000001.soc", {}, -2477.7632),
    ],
)
def test_plackett_luce_reaches_the_known_likelihood(public_data, file, options, log_likelihood, method):
    fitted = tp.fit("plackett-luce", tp.read_rankings(public_data / file, **options), method=method)
    assert fitted.log_likelihood == pytest.approx(log_likelihood, abs=6e-5)


@pytest.mark.parametrize(
    ("file", "items"),
    [("nascar2002/races.csv", ("84", "85", "86", "87")), ("preflib/current/00009-00000002.soc", ("Course 7",))],
)
def test_the_items_that_leave_plackett_luce_without_an_estimate_are_named(public_data, file, items):
    with pytest.raises(NoEstimate) as refusal:
        tp.fit("plackett-luce", tp.read_rankings(public_data / file, partial="subset"))
    assert refusal.value.items == items


def test_compare_finishes_on_ten_occupations(public_data):
    comparison = tp.compare(public_data / "classic/occupations.csv")
    assert len(comparison) == 10 and all(fitted.p_value is None for fitted in comparison)
    chain = [comparison[name].log_likelihood for name in ("birkhoff", "bi-S", "bi-S (best order)", "S", "L")]
    assert (np.diff(chain) > 0).all()
