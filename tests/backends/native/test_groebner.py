import numpy as np
import pytest
import sympy

import toricperm as tp
from toricperm_backends.native.buchberger.completion import Completion


@pytest.mark.parametrize("order", ["lex", "grevlex"])
def test_reduced_bases_equal_sympys_with_or_without_a_grading(order):
    rng = np.random.default_rng(0)
    drawn = [rng.integers(-4 * (k % 4 > 0), 6, (1 + k % 3 // 2, 4)) for k in range(40)]
    # In these, cancelling leaves a binomial whose tail is 1.
    for matrix in [[-5, 1, -4, -5]], [[5, -1, 4, 5]], [[4, 0, 5, -1]], *drawn:
        ideal = tp.ToricIdeal(matrix, backend="native")
        generators = [binomial.to_sympy() for binomial in ideal.generators]
        expected = sympy.groebner(generators, *ideal.variables, order=order).exprs
        assert {binomial.to_sympy() for binomial in ideal.groebner_basis(order)} == set(expected)


@pytest.mark.parametrize("seed", range(4))
def test_starting_again_from_short_generators_changes_no_basis(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    matrix, cost = rng.integers(-6, 8, (3, 8)), rng.integers(0, 9, 8)
    direct, run = tp.groebner_basis(matrix, cost), Completion.run

    def giving_up(self, stage, size_limit=np.inf):
        return (size_limit == np.inf or stage != "Gröbner basis") and run(self, stage, size_limit)

    monkeypatch.setattr(Completion, "run", giving_up)
    assert tp.groebner_basis(matrix, cost) == direct
