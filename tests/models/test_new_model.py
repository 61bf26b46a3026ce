"""A path model is one class, and needs no other edit."""

import json
from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from scipy.stats import chi2

import toricperm as tp
from tests import oracle
from toricperm.models.rankings.named import CLASSES


@pytest.fixture
def distance():
    """A seventh model: each statistic counts the items that stand so many places from their own."""

    class Distance(tp.PathModel):
        name = "distance"

        def codes(self, edges):
            yield abs(edges.item - edges.place)

        def label(self, code, before, item, names):
            return f"{code} places away"

    yield Distance
    del CLASSES["distance"]


def matrix(n):
    distances = [Counter(abs(item - place) for place, item in enumerate(o)) for o in permutations(range(n))]
    return np.array([[each[distance] for each in distances] for distance in range(n)])


def ballots(n, total):
    chances = np.exp(-0.3 * np.arange(n) @ matrix(n))
    counts = np.random.default_rng(0).multinomial(total, chances / chances.sum())
    return tp.Ballots.tally("ABCDEFG"[:n], list(permutations(range(n))), counts), counts


def test_it_gets_a_matrix_and_a_basis(distance):
    model = tp.model("Distance", 4)
    assert (model.matrix.toarray() == matrix(4)).all() and model.rank == np.linalg.matrix_rank(matrix(4))
    basis = model.markov_basis()
    assert basis.complete and all(oracle.connects(basis.to_array(), fibre) for fibre in oracle.fibres(matrix(4), 2))


def test_it_gets_a_fit_and_a_place_in_the_comparison(distance, tmp_path):
    data, counts = ballots(4, 3000)
    comparison = tp.compare(data, search_order=False)
    fit = comparison["distance"]
    assert matrix(4) @ fit.expected() == pytest.approx(matrix(4) @ counts)
    assert ("distance", "L") in [(test.model, test.within) for test in comparison.likelihood_ratios]
    assert all(name.endswith("places away") for name in fit.parameters().index)
    assert tp.load(fit.save(tmp_path / "fit.tpz")).model == distance(4)


@pytest.mark.parametrize(("n", "total"), [(4, 3000), (5, 20_000)])
def test_it_gets_an_exact_test(distance, n, total):
    fit = tp.fit("distance", ballots(n, total)[0])
    assert fit.exact_test(samples=1999, rng=0).p_value == pytest.approx(chi2.sf(fit.deviance, fit.df), abs=0.06)


def test_the_command_line_knows_it(distance, cli):
    assert "distance" in cli("fit", "--help").out and "distance" in cli("basis", "--help").out
    assert json.loads(cli("basis", "distance", 3, "--json").out)["complete"]
