"""Backends by name, and the order in which `auto` tries them."""

from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TypeVar

from toricperm_backends.box import Box
from toricperm_backends.budget import Budget, OutOfWork, WorkAllowance
from toricperm_backends.canonical import canonical_basis, checked
from toricperm_backends.errors import InputError, Stopped, Unsupported, reason_for
from toricperm_backends.interface import Backend, Ceiling, Generators, Polynomial, StoppedRun
from toricperm_backends.linalg.row_order import leading_first, tidy
from toricperm_backends.sparse_rows import Array, SparseRows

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


def is_native(name: str) -> bool:
    """Whether this choice leads to the native engine first."""
    return _standard_name(name) in ("auto", "native")


def backend_named(name: str) -> Backend:
    module, backend = _HOMES[_standard_name(name)]
    return getattr(import_module(f"toricperm_backends.{module}"), backend)()


def _first_able(choice: str, method: str, job: Callable[[Backend], Result]) -> tuple[Result, Backend]:
    """Run `job` on the chosen backend alone; or, for auto, on the first that has `method` and takes the job."""
    reasons = []
    for backend in map(backend_named, BACKEND_NAMES if is_auto(choice) else [choice]):
        offered = getattr(type(backend), method) is not getattr(Backend, method)
        if offered and backend.version() is None:
            reasons.append(f"{backend.name} was not found; to install it: {backend.install_hint}")
        elif offered or not is_auto(choice):
            try:
                return job(backend), backend
            except Unsupported as refusal:
                reasons.append(str(refusal))
    raise Unsupported(". ".join(reasons))


def markov(
    matrix: SparseRows,
    budget: Budget,
    backend: str = "auto",
    start: SparseRows | None = None,
    max_degree: int | None = None,
) -> tuple[Generators, Backend]:
    """Return the canonical minimal basis and the backend that found it.

    A stop raises `StoppedRun` if any moves had been found.
    """

    def job(engine: Backend) -> Generators:
        if max_degree is not None:
            found = engine.markov_up_to(matrix, max_degree, budget)
        else:
            found = engine.markov(matrix, budget) if start is None else engine.resume(matrix, start, budget)
        try:
            return canonical_basis(matrix, found, budget)
        except (Stopped, KeyboardInterrupt) as stop:
            raise StoppedRun(reason_for(stop), found.moves, engine.name) from None

    return _first_able(backend, "markov_up_to" if max_degree else "markov" if start is None else "resume", job)


def generators(
    matrix: SparseRows, budget: Budget, backend: str = "auto", start: SparseRows | None = None
) -> tuple[Generators, Backend]:
    """Return a Markov basis as the backend gives it, which is not yet checked, and need not be minimal."""
    if start is None:
        return _first_able(backend, "markov", lambda engine: engine.markov(matrix, budget))
    return _first_able(backend, "resume", lambda engine: engine.resume(matrix, start, budget))


def markov_within(matrix: SparseRows, work: int, budget: Budget) -> SparseRows | None:
    """Return the canonical minimal basis, if the native engine reaches it in so many units of work, and else None.

    `WorkAllowance` defines the unit. The answer depends only on the matrix and on `work`, so a seeded result may
    depend on it. The exact linear algebra before the first lift takes polynomial time, and is not counted.
    """
    from toricperm_backends.native.routes.choice import by_lifting

    allowance = WorkAllowance(work, budget)
    try:
        return canonical_basis(matrix, by_lifting(matrix, allowance), allowance).moves
    except (OutOfWork, Unsupported):
        return None


def groebner(
    matrix: SparseRows,
    generators: SparseRows,
    order: SparseRows,
    budget: Budget,
    backend: str = "auto",
    ceiling: Ceiling | None = None,
) -> tuple[SparseRows, Backend]:
    """Return the reduced Gröbner basis that `Backend.groebner` defines: checked, sorted, leading terms positive.

    With a `ceiling`, it is that of `Backend.groebner_up_to`.
    """

    def job(engine: Backend) -> SparseRows:
        if ceiling is None:
            moves = engine.groebner(matrix, generators, order, budget)
        else:
            moves = engine.groebner_up_to(matrix, generators, order, ceiling, budget)
        return leading_first(tidy(checked(matrix, moves, budget), budget), order)

    return _first_able(backend, "groebner" if ceiling is None else "groebner_up_to", job)


def minimal_vectors(basis: SparseRows, box: Box, budget: Budget, backend: str = "auto") -> tuple[SparseRows, Backend]:
    """Return what `Backend.minimal_vectors` defines, not yet checked. A stop raises `StoppedRun` if any were found."""
    return _first_able(backend, "minimal_vectors", lambda engine: engine.minimal_vectors(basis, box, budget))


def betti(generators: SparseRows, grading: Sequence[int], budget: Budget) -> tuple[dict[tuple[int, int], int], Backend]:
    """Return what `Backend.betti` defines."""
    return _first_able("auto", "betti", lambda engine: engine.betti(generators, grading, budget))


def count_solutions(generators: SparseRows, equations: Array, prime: int, budget: Budget) -> int:
    """Return what `Backend.count_solutions` defines."""
    return _first_able(
        "auto", "count_solutions", lambda engine: engine.count_solutions(generators, equations, prime, budget)
    )[0]


def eliminate(
    polynomials: Sequence[Polynomial], variables: int, eliminated: int, budget: Budget, backend: str = "auto"
) -> tuple[list[Polynomial], Backend]:
    """Return what `Backend.eliminate` defines."""
    return _first_able(
        backend, "eliminate", lambda engine: engine.eliminate(polynomials, variables, eliminated, budget)
    )
