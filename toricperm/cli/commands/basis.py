from __future__ import annotations

import json
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from toricperm.cli.options import (
    TORIC_MODELS,
    Backend,
    Json,
    Memory,
    PosetFile,
    Threads,
    Timeout,
    named_model,
    time_left,
    with_model_names,
)
from toricperm.errors import InputError, Stopped

if TYPE_CHECKING:
    from toricperm.algebra.bases.classes import BasisClasses
    from toricperm.algebra.bases.markov_basis import MarkovBasis

Source = Annotated[
    str, typer.Argument(metavar="MODEL|MATRIX_FILE", help=f"{TORIC_MODELS}; or a matrix in 4ti2's format or CSV.")
]
Items = Annotated[int | None, typer.Argument(metavar="[N]", help="The model's number of items.")]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Save the moves in 4ti2's format (FILE.m2: as a Macaulay2 script). An incomplete or truncated "
        "basis goes to FILE.partial.",
    ),
]
Start = Annotated[Path | None, typer.Option("--start", metavar="FILE", help="Go on from the moves of a stopped run.")]
MaxDegree = Annotated[
    int | None, typer.Option("--max-degree", metavar="D", help="Find only the minimal generators up to degree D.")
]
Classes = Annotated[
    bool, typer.Option("--classes", help="Show one move of each symmetry class, and save those, as CSV.")
]


def _matrix_or_model(source: str, n: int | None, poset: Path | None) -> Any:
    if n is not None:
        return named_model(source, n, poset)
    if not Path(source).exists():
        from toricperm.models.rankings.registry import standard_name

        if standard_name(source):
            raise InputError(f"the model {source} needs a number of items, as in `toricperm basis {source} 4`")
        raise InputError(f"{source} is neither a file nor a model ({with_model_names(TORIC_MODELS)})")
    if poset is not None:
        raise InputError("--poset constrains a ranking model, not a matrix file")
    from toricperm.data.readers.matrices import read_sparse_matrix

    return read_sparse_matrix(source)


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Save what was found also when a job scheduler or `timeout` ends the run."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _record(basis: MarkovBasis, classes: BasisClasses | None, saved: Path | None) -> dict[str, Any]:
    record = {
        "size": len(basis),
        "degrees": basis.degrees,
        "backend": basis.backend,
        "complete": basis.complete,
        "minimal": basis.minimal,
        "version": basis.version,
        "grounds": basis.grounds,
        "output": saved and str(saved),
    }
    if basis.truncated:
        record |= {"truncated": True, "max_degree": basis.max_degree, "grading": basis.grading}
    if classes is not None:
        record |= {"group_order": classes.group_order, "classes": classes.records()}
    return record


def _report(basis: MarkovBasis, classes: BasisClasses | None, output: Path | None, as_json: bool) -> Path | None:
    from toricperm._core.display import ROWS_SHOWN
    from toricperm._io.output import is_stream

    result = basis if classes is None else classes
    saved = None if output is None else result.save(output)
    if as_json:
        print(json.dumps(_record(basis, classes, saved)))
    elif saved is None:
        print(result, *["  (--output FILE saves them all)"] * (len(result) > ROWS_SHOWN), sep="\n")
    else:
        print(f"{result}\nSaved to {saved}", file=sys.stderr if is_stream(saved) else sys.stdout)
    return saved


def command(
    source: Source,
    n: Items = None,
    backend: Backend = "auto",
    output: Output = None,
    threads: Threads = None,
    timeout: Timeout = None,
    memory: Memory = None,
    start: Start = None,
    max_degree: MaxDegree = None,
    classes: Classes = False,
    poset: PosetFile = None,
    as_json: Json = False,
) -> None:
    """Compute a minimal Markov basis of a ranking model, or of the matrix in a file."""
    from toricperm._io.output import require_writable
    from toricperm.algebra.bases.computation import markov_basis

    started = time.monotonic()
    matrix = _matrix_or_model(source, n, poset)
    if output is not None:
        require_writable(output, [Path(source) if n is None else None, poset])
    limits: dict[str, Any] = {"threads": threads, "memory": memory}
    with _termination_as_interrupt():
        try:
            basis = markov_basis(matrix, backend, timeout=timeout, start=start, max_degree=max_degree, **limits)
        except Stopped as stop:
            if stop.partial is None:
                if as_json:
                    print(json.dumps({"size": 0, "degrees": {}, "backend": backend, "complete": False}))
                raise
            saved = _report(stop.partial, None, output if len(stop.partial) else None, as_json)
            raise Stopped(f"{stop}; go on with --start {saved}" if saved and not max_degree else str(stop)) from None
        left = time_left(timeout, started)
        _report(basis, basis.classes(timeout=left, **limits) if classes else None, output, as_json)
