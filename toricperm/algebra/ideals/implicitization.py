"""The ideal of a variety that is given by a rational parametrisation."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any, Protocol, runtime_checkable

import numpy as np
import sympy

from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm.algebra.ideals.polynomial_ideal import Expression, PolynomialIdeal
from toricperm.algebra.ideals.rational_maps import RationalMap, as_polynomial
from toricperm.algebra.ideals.toric_images import monomial, toric_image
from toricperm.data.matrices import axis_names
from toricperm.errors import InputError
from toricperm_backends import selection
from toricperm_backends.budget import Budget
from toricperm_backends.interface import Polynomial


@runtime_checkable
class Parametrised(Protocol):
    """A Bayesian network, or another model that gives its own map."""

    def parametrisation(self) -> Mapping[Any, Expression]: ...


Parametrisation = Mapping[Any, Expression] | Iterable[Expression] | Parametrised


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
    """Return the ideal of all polynomials that vanish on the image of a polynomial or rational map.

    Parameters
    ----------
    parametrisation : dict, list or BayesianNetwork
        For each coordinate, a name or a symbol, its sympy polynomial or rational function with rational coefficients.
        A list gives the coordinates ``x_1``, ``x_2`` and so on.
    backend : str
        A map whose image is toric, such as a monomial map or a decomposable Bayesian network, goes to the toric
        engine, unless this is ``"macaulay2"`` or ``"sympy"``. Those two eliminate the parameters of any map, and the
        default takes the first that is installed.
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
    >>> tp.implicitize({"x": (1 - t**2) / (1 + t**2), "y": 2 * t / (1 + t**2)}).generators
    (x**2 + y**2 - 1,)
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        return find_implicit_ideal(parametrisation, budget, backend)


def find_implicit_ideal(parametrisation: Parametrisation, budget: Budget, backend: str = "auto") -> PolynomialIdeal:
    """Do what `implicitize` does, within a budget."""
    if isinstance(parametrisation, Parametrised):
        parametrisation = parametrisation.parametrisation()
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
    image = RationalMap.of(parametrisation.values(), budget)
    toric = None if str(backend).lower() in ("macaulay2", "sympy") else toric_image(image, backend, budget)
    basis, method = toric or _by_elimination(image, backend, budget)
    basis.sort(key=lambda polynomial: max(map(sympy.grevlex, polynomial)))
    return PolynomialIdeal(variables, tuple(basis), True, method)


def _by_elimination(image: RationalMap, backend: str, budget: Budget) -> tuple[list[Polynomial], str]:
    """Eliminate the parameters from the map's graph. One more of them inverts the denominators, if there are any."""
    inverts = int((image.powers < 0).any())
    extra = inverts + len(image.scales)

    def times(element: Any, *variables: int) -> Polynomial:
        factor = monomial([(variable, 1) for variable in variables], extra)
        return {term + factor: coefficient for term, coefficient in as_polynomial(element).items()}

    graph = [
        times(image.product(-column), inverts + j) | times(image.product(column, -scale))
        for j, (column, scale) in enumerate(zip(image.powers.T, image.scales, strict=True))
    ]
    if inverts:
        graph.append(times(image.product(np.sign((image.powers < 0).sum(axis=1))), 0) | times(image.ring.constant(-1)))
    parameters = image.ring.nvars()
    basis, used = selection.eliminate(graph, parameters + extra, parameters + inverts, budget, backend)
    return basis, f"elimination in {used.name} {used.version()}"
