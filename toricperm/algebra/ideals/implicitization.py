"""The ideal of a variety that is given by a polynomial parametrisation."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy

from toricperm._core.limits import limited
from toricperm.algebra.ideals.polynomial_ideal import PolynomialIdeal, in_parameters
from toricperm.algebra.ideals.toric_ideal import ToricIdeal
from toricperm.errors import InputError
from toricperm_backends import selection
from toricperm_backends.polynomials import Polynomial


def implicitize(
    parametrisation: Mapping[Any, Any] | Iterable[Any], backend: str = "auto", **limits: Any
) -> PolynomialIdeal:
    """Return the ideal of all polynomials that vanish on the image, by its reduced Gröbner basis.

    `parametrisation` maps each coordinate, a name or a symbol, to a sympy polynomial with rational
    coefficients; a list gives x_1, x_2, .... A monomial map goes to the toric engine, unless `backend` is
    macaulay2 or sympy, which eliminate the parameters of any map. `limits` are those of `markov_basis`, such
    as `timeout`.

    >>> t = sympy.Symbol("t")
    >>> implicitize({"x": t**2, "y": t**3}).generators
    (x**3 - y**2,)
    """
    if not isinstance(parametrisation, Mapping):
        parametrisation = {f"x_{i}": value for i, value in enumerate(parametrisation, 1)}
    variables = tuple(key if isinstance(key, sympy.Symbol) else sympy.Symbol(str(key)) for key in parametrisation)
    if not variables or len(set(map(str, variables))) < len(variables):
        raise InputError("a parametrisation needs at least one coordinate, and a different name for each")
    images, parameters = in_parameters(parametrisation.values())
    monomial = all(len(image) <= 1 for image in images)
    if monomial and any(images) and str(backend).lower() not in ("macaulay2", "sympy"):
        basis, method = _by_toric_engine(images, backend, limits)
    else:
        basis, method = _by_elimination(images, parameters, backend, limits)
    basis.sort(key=lambda polynomial: max(map(sympy.grevlex, polynomial)))
    return PolynomialIdeal(variables, tuple(basis), True, method)


def _monomial(powers: Iterable[tuple[int, int]], size: int) -> tuple[int, ...]:
    exponents = [0] * size
    for variable, power in powers:
        exponents[variable] = power
    return tuple(exponents)


def _by_elimination(
    images: Sequence[Polynomial], parameters: int, backend: str, limits: dict[str, Any]
) -> tuple[list[Polynomial], str]:
    size = parameters + len(images)
    graph = [
        {term + (0,) * len(images): -coefficient for term, coefficient in image.items()}
        | {_monomial([(parameters + i, 1)], size): Fraction(1)}
        for i, image in enumerate(images)
    ]
    with limited(**limits) as budget:
        basis, used = selection.eliminate(graph, size, parameters, budget, backend)
    return basis, f"elimination in {used.name} {used.version()}"


def _by_toric_engine(
    images: Sequence[Polynomial], backend: str, limits: dict[str, Any]
) -> tuple[list[Polynomial], str]:
    """Take the toric ideal of the exponents, and scale each variable by its coefficient."""
    live = [i for i, image in enumerate(images) if image]
    exponents, scales = zip(*(term for image in images for term in image.items()), strict=True)
    found = ToricIdeal([list(row) for row in zip(*exponents, strict=True)], backend, **limits).groebner_basis()
    basis = [{_monomial([(i, 1)], len(images)): Fraction(1)} for i, image in enumerate(images) if not image]
    for binomial in found:
        ratio = Fraction(1)
        for column, power in (*binomial.plus, *((column, -power) for column, power in binomial.minus)):
            ratio *= scales[column] ** power
        leading, trailing = (
            _monomial(((live[column], power) for column, power in side), len(images))
            for side in (binomial.plus, binomial.minus)
        )
        basis.append({leading: Fraction(1), trailing: -ratio})
    return basis, f"toric ideal by {found.backend} {found.version}"
