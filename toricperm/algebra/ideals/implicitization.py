"""The ideal of a variety that is given by a polynomial parametrisation."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from fractions import Fraction
from typing import Any

import sympy

from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.bases.groebner_basis import term_order
from toricperm.algebra.bases.groebner_computation import find_groebner_basis
from toricperm.algebra.design import design_of
from toricperm.algebra.ideals.polynomial_ideal import Expression, PolynomialIdeal, in_parameters
from toricperm.data.matrices import axis_names
from toricperm.errors import InputError
from toricperm_backends import selection
from toricperm_backends.budget import Budget
from toricperm_backends.interface import Polynomial

Parametrisation = Mapping[Any, Expression] | Iterable[Expression]


def implicitize(
    parametrisation: Parametrisation,
    backend: str = "auto",
    *,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> PolynomialIdeal:
    """Return the ideal of all polynomials that vanish on the image of a polynomial map.

    Parameters
    ----------
    parametrisation : dict or list
        For each coordinate, a name or a symbol, its sympy polynomial with rational coefficients. A list gives the
        coordinates ``x_1``, ``x_2`` and so on.
    backend : str
        A monomial map goes to the toric engine, unless this is ``"macaulay2"`` or ``"sympy"``. Those two eliminate
        the parameters of any map, and the default takes the first that is installed.
    threads, timeout, memory, executor, progress
        Limits on the run; see `markov_basis`.

    Returns
    -------
    PolynomialIdeal
        The ideal, by its reduced Gröbner basis.

    Examples
    --------
    >>> import toricperm as tp
    >>> from sympy import Symbol
    >>> t = Symbol("t")
    >>> tp.implicitize({"x": t**2, "y": t**3}).generators
    (x**3 - y**2,)
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        return find_implicit_ideal(parametrisation, budget, backend)


def find_implicit_ideal(parametrisation: Parametrisation, budget: Budget, backend: str = "auto") -> PolynomialIdeal:
    """Do what `implicitize` does, within a budget."""
    if (
        hasattr(parametrisation, "iloc")
        and hasattr(parametrisation, "keys")
        and (names := axis_names(parametrisation.keys()))
    ):
        parametrisation = dict(zip(names, parametrisation, strict=True))
    if not isinstance(parametrisation, Mapping):
        parametrisation = {f"x_{i}": value for i, value in enumerate(parametrisation, 1)}
    variables = tuple(key if isinstance(key, sympy.Symbol) else sympy.Symbol(str(key)) for key in parametrisation)
    if not variables or len(set(map(str, variables))) < len(variables):
        raise InputError("a parametrisation needs at least one coordinate, and a different name for each")
    images, parameters = in_parameters(parametrisation.values())
    monomial = all(len(image) <= 1 for image in images)
    if monomial and any(images) and str(backend).lower() not in ("macaulay2", "sympy"):
        basis, method = _by_toric_engine(images, backend, budget)
    else:
        basis, method = _by_elimination(images, parameters, backend, budget)
    basis.sort(key=lambda polynomial: max(map(sympy.grevlex, polynomial)))
    return PolynomialIdeal(variables, tuple(basis), True, method)


def _monomial(powers: Iterable[tuple[int, int]], size: int) -> tuple[int, ...]:
    exponents = [0] * size
    for variable, power in powers:
        exponents[variable] = power
    return tuple(exponents)


def _by_elimination(
    images: Sequence[Polynomial], parameters: int, backend: str, budget: Budget
) -> tuple[list[Polynomial], str]:
    size = parameters + len(images)
    graph = [
        {term + (0,) * len(images): -coefficient for term, coefficient in image.items()}
        | {_monomial([(parameters + i, 1)], size): Fraction(1)}
        for i, image in enumerate(images)
    ]
    basis, used = selection.eliminate(graph, size, parameters, budget, backend)
    return basis, f"elimination in {used.name} {used.version()}"


def _by_toric_engine(images: Sequence[Polynomial], backend: str, budget: Budget) -> tuple[list[Polynomial], str]:
    """Take the toric ideal of the exponents, and scale each variable by its coefficient."""
    live = [i for i, image in enumerate(images) if image]
    exponents, scales = zip(*(term for image in images for term in image.items()), strict=True)
    source = design_of([list(row) for row in zip(*exponents, strict=True)])
    found = find_groebner_basis(source, term_order("grevlex", None, source, budget), budget, backend)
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
