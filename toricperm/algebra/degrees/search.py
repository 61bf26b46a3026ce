"""A search over faces for a needed move of high degree. A minimal generator of a face is one of the whole matrix.

Each step drops a few columns from a good move, grows a new face around the rest, and takes that face's Markov basis.
Several such chains are annealed side by side.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from toricperm._core.checks import seed_from, whole_number
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.types import Seed
from toricperm.algebra.degrees.bound import DegreeBound
from toricperm.algebra.degrees.certificate import SplitFibre, exposing_weights, highest_fibre, smallest_face
from toricperm.algebra.degrees.growth import Cone
from toricperm.algebra.design import Design, MatrixOrModel, design_of
from toricperm.errors import InputError, Stopped
from toricperm_backends import selection
from toricperm_backends.blas import one_blas_thread
from toricperm_backends.budget import Budget, require_memory
from toricperm_backends.errors import reason_for
from toricperm_backends.jobs import jobs_within
from toricperm_backends.linalg.lattice import independent_rows, positive_grading
from toricperm_backends.linalg.row_order import degrees_of
from toricperm_backends.sparse_rows import Array, SparseRows

DEFAULT_FACES = 1000
# A step sees the results of all but the last so many, whoever computes them. So as many can run at once.
_STEPS_AHEAD = 8
_CHAINS = 2
_MOST_DROPPED = 4
# Each face gets a limit on its relations from this range. Long moves need few, and some short ones many.
_RELATIONS = 8, 28
# A chain takes a move that is shorter by this share with a chance of 1 / e.
_TEMPERATURE = 0.08
# A face whose basis takes more of the engine's work is passed over, as many cheap faces give more than a few costly.
_WORK_A_FACE, _WORK_A_PROOF = 200_000, 4 * 10**6
# A narrow matrix is also tried as a whole, at the start and then ever more rarely and with more work.
_WIDEST_WHOLE, _STEPS_A_WHOLE, _WORK_A_WHOLE = 256, 16, 10**6
_LOWER_BOUND = "a lower bound; moves of higher degree may be needed"


@dataclass(frozen=True)
class _Step:
    """The columns of a move to go on from, and its degree. A move that beats the record comes with its proof."""

    support: Array
    degree: int = 0
    fibre: SplitFibre | None = None
    weights: tuple[int, ...] = ()
    exact: bool = False


def _whole(cone: Cone, grading: Array, work: int, budget: Budget) -> _Step:
    nothing = np.zeros(0, np.int64)
    if (basis := selection.markov_within(cone.matrix, work, budget)) is None:
        return _Step(nothing)
    fibre, listed = highest_fibre(cone.matrix, basis, grading, 0, budget)
    return _Step(nothing, 0, fibre, (0,) * len(cone.matrix), listed)


def _step(cone: Cone, grading: Array, support: Array, record: int, seed: tuple[int, int], budget: Budget) -> _Step:
    rng = np.random.default_rng(seed)
    kept = rng.permutation(support)[rng.integers(_MOST_DROPPED + 1) :]
    columns = cone.grown(kept, int(rng.integers(*_RELATIONS)), rng, budget)
    basis = selection.markov_within(cone.restricted(columns), _WORK_A_FACE, budget) if len(columns) else None
    if not basis:
        return _Step(support[:0])
    degrees = degrees_of(basis)
    chosen = (np.log(degrees.astype(float)) + _TEMPERATURE * rng.gumbel(size=len(basis))).argmax()
    step = _Step(columns[basis.row(int(chosen))[0]], int(degrees[chosen]))
    if degrees.max() <= record:
        return step
    face = smallest_face(cone.matrix, columns[basis.row(int(degrees.argmax()))[0]], budget)
    matrix = cone.restricted(columns := np.flatnonzero(face))
    basis = selection.markov_within(matrix, _WORK_A_PROOF, budget)
    if not basis or (fibre := highest_fibre(matrix, basis, grading[columns], record, budget)[0]) is None:
        return step
    return replace(step, fibre=fibre.placed(columns, len(face)), weights=exposing_weights(cone.matrix, face, budget))


def _bounds(source: Design, faces: int | None, seed: int, budget: Budget) -> Iterator[DegreeBound]:
    """Yield the best bound after each face."""
    matrix, known = source.design, source.known_results()
    require_memory(64 * len(matrix) * matrix.width, f"the faces of a {len(matrix):,} x {matrix.width:,} matrix")
    if (grading := positive_grading(matrix, budget)) is None:
        raise InputError("the matrix has no positive grading, so its fibres are infinite and it has no Markov degree")
    best = DegreeBound(source.outcomes, SparseRows.empty(matrix.width), (), (), False, _LOWER_BOUND, 0, seed)
    if len(independent := independent_rows(matrix)) == matrix.width:
        yield replace(best, exact=True, grounds="the columns are independent")
        return
    cone, rng = Cone.of(matrix, independent, grading), np.random.default_rng(seed)
    chains, running = [_Step(np.zeros(0, np.int64))] * _CHAINS, deque[Future[_Step]]()
    with jobs_within(budget) as jobs:
        for done in count() if faces is None else range(faces):
            while len(running) < _STEPS_AHEAD and (index := done + len(running)) != faces:
                rounds, rest = divmod(index, _STEPS_A_WHOLE)
                if matrix.width <= _WIDEST_WHOLE and not rest and rounds.bit_count() <= 1:
                    running.append(jobs.submit(_whole, cone, grading, _WORK_A_WHOLE * (1 + rounds)))
                else:
                    support = chains[index % _CHAINS].support
                    running.append(jobs.submit(_step, cone, grading, support, best.degree, (seed, index)))
            step = jobs.result(running.popleft(), f"{done:,} faces: degree at least {best.degree}")
            jobs.futures[:] = running
            if step.degree > chains[done % _CHAINS].degree * rng.random() ** _TEMPERATURE:
                chains[done % _CHAINS] = step
            if step.fibre and step.fibre.degree > best.degree:
                best = replace(best, points=step.fibre.points, components=step.fibre.components, weights=step.weights)
            best = replace(best, faces=done + 1)
            if step.exact or best.degree == known.degree_bound:
                yield replace(
                    best, exact=True, grounds="the whole basis was found" if step.exact else known.degree_grounds
                )
                return
            yield best


def degree_bound(
    source: MatrixOrModel,
    *,
    faces: int | None = None,
    rng: Seed = None,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> DegreeBound:
    """Search the faces of a matrix for a move of high degree that a Markov basis needs.

    This gives a proved lower bound on the Markov degree where the whole basis is out of reach. The search ends early
    only if the bound is shown to be exact, by a theorem or by the whole basis.

    Parameters
    ----------
    source : matrix or model
        As for `markov_basis`. It must have a positive grading, as every probability model has.
    faces : int, optional
        Stop after so many faces. The default is 1,000 if there is no `timeout`.
    rng : int or numpy.random.Generator, optional
        The seed. With the number of faces it fixes the result, whatever the threads or the executor.
    timeout : float, optional
        Return the best move that is found within so many seconds.
    threads, memory, executor, progress
        Limits on the run; see `markov_basis`. Up to 8 faces are examined at once.

    Returns
    -------
    DegreeBound
        The move, with its fibre as a certificate.

    Raises
    ------
    Stopped
        At the memory limit or on Ctrl-C, with the best bound as its `partial`; or if the time runs out before the
        first move is found.

    Examples
    --------
    >>> import toricperm as tp
    >>> found = tp.degree_bound(tp.model("inversion", 6), faces=60, rng=0)
    >>> found.degree >= 4, found.exact
    (True, False)
    """
    seed, best = seed_from(rng), None
    if faces is not None or timeout is None:
        faces = whole_number(DEFAULT_FACES if faces is None else faces, "the number of faces")
    with (
        limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget,
        one_blas_thread(),
    ):
        try:
            for best in _bounds(design_of(source), faces, seed, budget):  # noqa: B007
                pass
        except (Stopped, KeyboardInterrupt) as stop:
            in_time = budget.seconds_left is None or budget.seconds_left > 0
            if in_time or isinstance(stop, KeyboardInterrupt) or not (best and best.degree):
                raise Stopped(reason_for(stop), best) from None
    assert best is not None
    return best
