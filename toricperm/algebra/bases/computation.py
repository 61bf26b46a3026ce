"""From a matrix or a model to its Markov basis."""

from __future__ import annotations

import os
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from toricperm._core.checks import whole_number
from toricperm._core.limits import limited
from toricperm._core.progress import Progress
from toricperm._core.wording import format_count
from toricperm.algebra.bases.files import moves_from
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm.algebra.known_results import KnownResults, Presented, presented
from toricperm.errors import InputError, Stopped
from toricperm_backends import selection
from toricperm_backends.budget import require_memory
from toricperm_backends.interface import Generators

CLOSED_FORM = "closed form"
_WIDEST_TRUNCATED = 100_000


def _described(source: Presented, found: Generators, backend: str, version: str | None) -> MarkovBasis:
    return MarkovBasis(
        moves=found.moves,
        labels=source.outcomes,
        backend=backend,
        version=version,
        design=source.design,
        complete=found.complete,
        minimal=found.minimal,
        grounds=found.grounds,
        max_degree=found.max_degree,
        grading=found.grading,
    )


def _completed_by_theorem(found: Generators, known: KnownResults) -> Generators:
    if found.complete or known.degree_bound is None or (found.max_degree or 0) < known.degree_bound:
        return found
    return replace(found, complete=True, grounds=f"{found.grounds}, and {known.degree_grounds}")


def _require_room(source: Presented, max_degree: int | None) -> None:
    """Refuse before a model's matrix is listed. Every backend holds the dense matrix or its dense kernel."""
    width = getattr(source, "outcome_count", None) or source.design.width
    if max_degree is None or width > _WIDEST_TRUNCATED:
        name = f"{getattr(source, 'name', 'this matrix')} {getattr(source, 'n', '')}".strip()
        require_memory(12 * width**2, f"the kernel of {name}, with {format_count(width)} columns,")


def markov_basis(
    matrix: Any,
    backend: str = "auto",
    *,
    threads: int | None = None,
    timeout: float | None = None,
    memory: int | str | None = None,
    start: MarkovBasis | str | os.PathLike[str] | Any = None,
    max_degree: int | None = None,
    executor: Executor | None = None,
    progress: bool | Progress | None = None,
) -> MarkovBasis:
    """Return a minimal Markov basis of an integer matrix, or of a toric model.

    `backend` is auto, native, 4ti2, macaulay2 or sympy. `timeout` (seconds), `memory` (bytes, or a size such
    as "4GB") and Ctrl-C raise `Stopped`, whose `partial` holds the moves found, if any; pass them as `start`
    to go on. `max_degree` asks only for the minimal generators up to that degree. Independent jobs run on
    `threads` threads, or on `executor`. `progress` is True, False or a function of a line of text.

    >>> markov_basis([[1, 1, 1, 1], [0, 1, 2, 3]]).degrees
    {2: 3}
    """
    automatic = selection.is_auto(backend)
    if max_degree is not None:
        max_degree = whole_number(max_degree, "the largest degree")
        if start is not None:
            raise InputError("a run up to a degree cannot start from earlier moves")
    with limited(threads=threads, timeout=timeout, memory=memory, executor=executor, progress=progress) as budget:
        source = presented(matrix)
        known = source.known_results()
        earlier = None if start is None else moves_from(start, source.design)
        if automatic and known.closed_form and (written := known.closed_form(max_degree, budget)):
            return _described(source, written, CLOSED_FORM, None)
        _require_room(source, max_degree)
        if automatic and known.degree_bound:
            earlier, max_degree = None, min(known.degree_bound, max_degree or known.degree_bound)
        try:
            found, used = selection.markov(source.design, budget, backend, earlier, max_degree)
        except Stopped as stop:
            if stop.partial is not None:
                found, used = stop.partial
                stop.partial = _described(source, found, used.name, used.version())
            raise
    return _described(source, _completed_by_theorem(found, known), used.name, used.version())
