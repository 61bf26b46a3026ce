"""Backends by name, and the order in which `auto` tries them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from toricperm_backends.budget import Budget
from toricperm_backends.errors import InputError, Stopped, Unsupported
from toricperm_backends.interface import Backend, Generators
from toricperm_backends.sparse_rows import SparseRows

if TYPE_CHECKING:
    from toricperm_backends.polynomials import Polynomial

Result = TypeVar("Result")

_HOMES = {
    "native": ("native.backend", "NativeBackend"),
    "4ti2": ("external.fourti2", "FourTi2Backend"),
    "macaulay2": ("external.macaulay2", "Macaulay2Backend"),
    "sympy": ("external.sympy_groebner", "SympyBackend"),
}
BACKEND_NAMES = tuple(_HOMES)


def _standard_name(name: str) -> str:
    standard = str(name).lower()
    if standard != "auto" and standard not in _HOMES:
        raise InputError(f"there is no backend {name!r}; the backends are auto, {', '.join(_HOMES)}")
    return standard


def is_auto(name: str) -> bool:
    return _standard_name(name) == "auto"


def backend_named(name: str) -> Backend:
    module, backend = _HOMES[_standard_name(name)]
    return getattr(import_module(f"toricperm_backends.{module}"), backend)()


def first_able(
    choice: str, job: Callable[[Any], Result], able: Sequence[str] = BACKEND_NAMES
) -> tuple[Result, Backend]:
    """Run `job` on the chosen backend alone; or, for auto, on the first of `able` that takes it."""
    if not is_auto(choice) and _standard_name(choice) not in able:
        raise Unsupported(f"the backend {choice} cannot do this; {' or '.join(able)} can")
    reasons = []
    for name in able if is_auto(choice) else [choice]:
        backend = backend_named(name)
        if backend.version() is None:
            reasons.append(f"{backend.name} was not found; to install it: {backend.install_hint}")
            continue
        try:
            return job(backend), backend
        except Unsupported as refusal:
            reasons.append(str(refusal))
    raise Unsupported(". ".join(reasons))


def _handed_over(matrix: SparseRows, found: Generators, reason: str) -> Generators:
    from toricperm_backends.linalg.lattice import in_kernel

    moves = found.moves.take(in_kernel(matrix, found.moves).nonzero()[0])
    return Generators(moves, complete=False, minimal=False, grounds=reason)


def markov(
    matrix: SparseRows,
    budget: Budget,
    backend: str = "auto",
    start: SparseRows | None = None,
    max_degree: int | None = None,
) -> tuple[Generators, Backend]:
    """Return the canonical minimal basis and the backend that found it.

    The `partial` of a `Stopped` is such a pair too, with whatever moves were found, marked incomplete.
    """
    from toricperm_backends.canonical import canonical_basis

    def job(engine: Backend) -> Generators:
        found = None
        try:
            if max_degree is not None:
                found = engine.markov_up_to(matrix, max_degree, budget)
            elif start is not None:
                found = engine.resume(matrix, start, budget)
            else:
                found = engine.markov(matrix, budget)
            return canonical_basis(matrix, found, budget)
        except (Stopped, KeyboardInterrupt) as caught:
            found = found or getattr(caught, "partial", None)
            stop = Stopped.after(caught, None)
            stop.partial = found and (_handed_over(matrix, found, str(stop)), engine)
            raise stop from None

    plain = start is None and max_degree is None
    return first_able(backend if plain or not is_auto(backend) else "native", job)


def groebner(
    matrix: SparseRows, generators: SparseRows, order: SparseRows, budget: Budget, backend: str = "auto"
) -> tuple[SparseRows, Backend]:
    """Return the reduced Gröbner basis that `Backend.groebner` defines, checked and in a fixed order."""
    from toricperm_backends.linalg.lattice import in_kernel
    from toricperm_backends.linalg.row_order import tidy
    from toricperm_backends.linalg.term_orders import leading_first

    def job(engine: Backend) -> SparseRows:
        moves = engine.groebner(matrix, generators, order, budget)
        if not in_kernel(matrix, moves).all():
            raise Unsupported(f"{engine.name} gave a wrong answer: a move is not in the matrix's kernel")
        return leading_first(tidy(moves), order)

    return first_able(backend, job)


def eliminate(
    polynomials: Sequence[Polynomial], variables: int, eliminated: int, budget: Budget, backend: str = "auto"
) -> tuple[list[Polynomial], Backend]:
    """Eliminate the first variables over the rationals, leaving a monic reduced basis in grevlex."""
    return first_able(
        backend,
        lambda engine: engine.eliminate(polynomials, variables, eliminated, budget),
        able=("macaulay2", "sympy"),
    )


def markov_within(matrix: SparseRows, work: int, budget: Budget) -> SparseRows | None:
    class Rationed(Budget):
        left = work

        def check(self, status: str | None = None, *, used: int | None = None) -> None:
            budget.check(status, used=used)
            self.left -= 1
            if self.left < 0:
                raise Unsupported("too much work")

    try:
        return markov(matrix, Rationed(threads=1), "native")[0].moves
    except Unsupported:
        return None
