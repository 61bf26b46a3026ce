"""From a matrix or a model to its Markov basis."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import replace

from toricperm._core.checks import whole_number
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import FilePath
from toricperm._core.wording import counted, format_count
from toricperm.algebra.bases.checkpoint_file import CheckpointFile, why_no_checkpoint
from toricperm.algebra.bases.files import moves_from
from toricperm.algebra.bases.lattice import special_lattice
from toricperm.algebra.bases.lattice_bases import lattice_basis
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.bases.truncation import Truncation
from toricperm.algebra.design import Design, KnownResults, MatrixOrModel, MovesLike, column_count, design_of
from toricperm.errors import InputError, Stopped
from toricperm_backends import selection
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.canonical import extended_moves
from toricperm_backends.errors import reason_for
from toricperm_backends.interface import Backend, Generators, StoppedRun
from toricperm_backends.sparse_rows import SparseRows

CLOSED_FORM = "closed form"
# Up to a degree, the engine needs no dense kernel. But beyond this width even its table of quadrics cannot fit.
_WIDEST_TRUNCATED = 100_000


def _described(source: Design, found: Generators, backend: Backend | None) -> MarkovBasis:
    name, version = (CLOSED_FORM, None) if backend is None else (backend.name, backend.version())
    facts = found.complete, found.minimal, found.grounds, found.max_degree, found.grading
    return MarkovBasis(found.moves, source.outcomes, name, version, *facts, design=source.design)


def _completed_by_theorem(found: Generators, known: KnownResults) -> Generators:
    if found.complete or known.degree_bound is None or (found.max_degree or 0) < known.degree_bound:
        return found
    return replace(found, complete=True, grounds=f"{found.grounds}, and {known.degree_grounds}")


def _require_room(source: Design, max_degree: int | None) -> None:
    """Refuse before a model's matrix is listed. Every backend holds the dense matrix or its dense kernel."""
    width = column_count(source)
    if max_degree is None or width > _WIDEST_TRUNCATED:
        name = f"{getattr(source, 'name', 'this matrix')} {getattr(source, 'n', '')}".strip()
        require_memory(12 * width**2, f"the kernel of {name}, with {format_count(width)} columns,")


def _generators(
    source: Design, budget: Budget, backend: str, start: SparseRows | None, max_degree: int | None
) -> tuple[Generators, Backend | None]:
    automatic, known = selection.is_auto(backend), source.known_results()
    if automatic and known.closed_form and (written := known.closed_form(max_degree, budget)):
        return written, None
    _require_room(source, max_degree)
    if automatic and known.degree_bound:
        start, max_degree = None, min(known.degree_bound, max_degree or known.degree_bound)
    found, used = selection.markov(source.design, budget, backend, start, max_degree)
    return _completed_by_theorem(found, known), used


def _partial(source: Design, stop: BaseException, start: SparseRows | None, budget: Budget) -> MarkovBasis | None:
    """Return what a stopped run has to show. That includes every move that it started from."""
    if start is None and not isinstance(stop, StoppedRun):
        return None
    nothing = SparseRows.empty(source.design.width)
    found, name = (stop.moves, stop.backend) if isinstance(stop, StoppedRun) else (nothing, "native")
    moves = extended_moves(source.design, start or nothing, found, Budget(memory=budget.memory))
    return _described(source, Generators(moves, False, False, reason_for(stop)), selection.backend_named(name))


def find_markov_basis(
    matrix: MatrixOrModel,
    budget: Budget,
    backend: str = "auto",
    *,
    start: MovesLike | None = None,
    max_degree: int | None = None,
    truncation: Truncation | None = None,
    checkpoint: CheckpointFile | None = None,
) -> MarkovBasis:
    """Do what `markov_basis` does, within a budget. The caller discards the checkpoint, once the result is safe."""
    if max_degree is not None:
        max_degree = whole_number(max_degree, "the largest degree")
        if start is not None:
            raise InputError("a run up to a degree cannot start from earlier moves")
    budget.checkpoints = checkpoint or budget.checkpoints
    if truncation is not None or special_lattice(matrix):
        return lattice_basis(matrix, budget, backend, start, max_degree, truncation)
    source = design_of(matrix)
    earlier = None if start is None else moves_from(start, source)
    try:
        found, used = _generators(source, budget, backend, earlier, max_degree)
    except (Stopped, KeyboardInterrupt) as stop:
        budget.checkpoints.close()
        raise Stopped(reason_for(stop), _partial(source, stop, earlier, budget)) from None
    if earlier and not found.resumed:
        found = replace(
            found, grounds=f"{found.grounds}; this needed none of the {counted(len(earlier), 'move')} to start from"
        )
    return _described(source, found, used)


def markov_basis(
    matrix: MatrixOrModel,
    backend: str = "auto",
    *,
    start: MovesLike | None = None,
    max_degree: int | None = None,
    truncation: Truncation | None = None,
    checkpoint: FilePath | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> MarkovBasis:
    """Return a minimal Markov basis of an integer matrix, or of a toric model.

    Its moves connect every fibre, which is the set of non-negative integer vectors u with one value of A u. As
    binomials, they generate the toric ideal. Each move is checked against the matrix in exact arithmetic.

    Parameters
    ----------
    matrix : matrix, model or Lattice
        Nested lists, a numpy, scipy, pandas or sympy matrix, a toric model, or a `Lattice` in place of a kernel. It is
        used as given: no row of ones is added. The outcomes of a model, or the column names of a data frame, name the
        variables.
    backend : {"auto", "native", "4ti2", "macaulay2", "sympy"}
        The default uses a theorem if the model has one, and otherwise the first of these that takes the matrix.
    start : MarkovBasis, matrix or path, optional
        Moves that are already known. They save little time, unlike a checkpoint. Only the native backend takes
        them.
    max_degree : int, optional
        Find only the minimal generators up to this degree.
    truncation : Truncation, optional
        Find only the minimal generators that some fibres need.
    checkpoint : str or Path, optional
        A file in which the run keeps its work, from time to time and when it is stopped. The same call goes on from
        it, and removes it at the end. Only the native backend can do this.
    threads : int, optional
        The number of threads. The default is the number of cores that this process may use.
    timeout : float, optional
        Stop after so many seconds, counted over the whole call.
    memory : int or str, optional
        Stop once the run has taken so many bytes, or a size such as ``"4GB"``. The default is 60% of what the
        machine, container or job allows.
    executor : concurrent.futures.Executor, optional
        Where independent jobs run, such as on a Dask cluster.
    progress : bool or callable, optional
        Whether to show a line of progress, or a function that takes the line. By default, a run of over a second
        shows it on a terminal or in a notebook.

    Returns
    -------
    MarkovBasis
        The moves, with the grounds on which they are complete.

    Raises
    ------
    Stopped
        At a limit, or on Ctrl-C. Its `partial` holds the moves found, if any, to be saved or passed as `start`.
    Unsupported
        If the backend is not installed, or cannot take the matrix.

    References
    ----------
    Hemmecke and Malkin, "Computing generating sets of lattice ideals and Markov bases of lattices",
    Journal of Symbolic Computation 44 (2009).

    Examples
    --------
    >>> import toricperm as tp
    >>> basis = tp.markov_basis([[1, 1, 1, 1], [0, 1, 2, 3]])
    >>> list(basis)
    [x[1]*x[4] - x[2]*x[3], x[1]*x[3] - x[2]^2, x[2]*x[4] - x[3]^2]
    >>> basis.complete
    True
    """
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        kept = None
        if checkpoint is not None:
            if reason := why_no_checkpoint(matrix, backend, max_degree, truncation):
                raise InputError(reason)
            kept = CheckpointFile(checkpoint, matrix, max_degree)
        basis = find_markov_basis(
            matrix, budget, backend, start=start, max_degree=max_degree, truncation=truncation, checkpoint=kept
        )
    if kept:
        kept.discard(basis.complete)
    return basis
