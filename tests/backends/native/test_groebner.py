import numpy as np
import pytest
import sympy

import toricperm as tp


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
