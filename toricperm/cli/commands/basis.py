from __future__ import annotations

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toricperm.cli.options import Backend, Json, Memory, PosetFile, Threads, Timeout
from toricperm.cli.sources import Items, Source, model_or_project, show_moves, show_notes
from toricperm.errors import Stopped, ToricpermError

if TYPE_CHECKING:
    from toricperm.algebra.bases.checkpoint_file import CheckpointFile
    from toricperm.algebra.bases.markov_basis import MarkovBasis
    from toricperm.algebra.bases.truncation import Truncation
    from toricperm.algebra.design import MatrixOrModel

Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Save the result in the format that the name ends in: .tpz (everything), .mar (4ti2), .csv, .xlsx, .json, "
        ".tex or .m2 (Macaulay2). An incomplete or truncated basis goes to FILE.partial. A long run "
        "keeps its work in FILE.checkpoint, and the same command goes on from there.",
    ),
]
Start = Annotated[Path | None, typer.Option("--start", metavar="FILE", help="Start from moves that are known.")]
MaxDegree = Annotated[
    int | None, typer.Option("--max-degree", metavar="D", help="Find only the minimal generators up to degree D.")
]
Classes = Annotated[bool, typer.Option("--classes", help="Show one move of each symmetry class, and save that table.")]


def _question(source: str, n: int | None, poset: Path | None) -> tuple[MatrixOrModel, Truncation | None, list[Path]]:
    """Return the model, matrix or lattice, how it is truncated, and the files that say so."""
    from toricperm.algebra.bases.projects import markov_question
    from toricperm.data.readers.projects import Project

    if not isinstance(given := model_or_project(source, n, poset, "basis"), Project):
        return given, None, []
    question = markov_question(given)
    show_notes(question.notes)
    return question.source, question.truncation, list(question.project.files.values())


def _require_output(output: Path, matrix: MatrixOrModel, classes: bool, inputs: list[Path | None]) -> None:
    """Refuse a name before the run, rather than after it."""
    from toricperm._io.output import require_writable
    from toricperm.algebra.bases.formats import require_format_of_classes, require_format_of_moves
    from toricperm.algebra.bases.lattice import columns_of
    from toricperm.algebra.bases.partial_files import partial_name
    from toricperm.algebra.design import column_count

    require_writable(output, inputs)
    require_writable(partial_name(output))
    if classes:
        require_format_of_classes(output)
    else:
        require_format_of_moves(output, column_count(columns_of(matrix)))


def _rescue(basis: MarkovBasis, output: Path | None, as_json: bool, error: BaseException) -> None:
    """Keep a basis whose classes or whose file have failed: in the most compact format, beside the file."""
    from toricperm._io.archive import SUFFIX
    from toricperm._io.output import is_stream
    from toricperm.algebra.bases.partial_files import free_name

    saved = None
    if output is not None and not is_stream(output):
        with suppress(ToricpermError, OSError):
            saved = basis.save(free_name(output.with_name(output.name + SUFFIX)))
            error.add_note(f"the basis is kept in {saved}, which toricperm.load_basis reads")
    show_moves(basis, saved, as_json)


def _checkpoint(
    output: Path | None, matrix: MatrixOrModel, backend: str, max_degree: int | None, truncation: Truncation | None
) -> CheckpointFile | None:
    from toricperm.algebra.bases.checkpoint_file import CheckpointFile, checkpoint_name, why_no_checkpoint

    path = None if output is None else checkpoint_name(output)
    if path is None or why_no_checkpoint(matrix, backend, max_degree, truncation):
        return None
    checkpoint = CheckpointFile(path, matrix, max_degree)
    if checkpoint.is_kept:
        print(f"toricperm: going on from {path}", file=sys.stderr)
    return checkpoint


def _advise(checkpoint: CheckpointFile | None, error: BaseException) -> BaseException:
    if checkpoint and checkpoint.is_kept:
        error.add_note(f"the work is kept in {checkpoint.path}; run the same command again to go on")
    return error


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
    """Compute a minimal Markov basis of a ranking model, a matrix or a lattice."""
    from toricperm._core.limits import limited
    from toricperm.algebra.bases.computation import find_markov_basis
    from toricperm.algebra.bases.markov_basis import find_classes

    matrix, truncation, inputs = _question(source, n, poset)
    if output is not None:
        _require_output(output, matrix, classes, [*inputs, poset, start])
    basis, stopped, checkpoint = None, None, _checkpoint(output, matrix, backend, max_degree, truncation)
    try:
        with limited(threads=threads, timeout=timeout, memory=memory) as budget:
            try:
                basis = find_markov_basis(
                    matrix,
                    budget,
                    backend,
                    start=start,
                    max_degree=max_degree,
                    truncation=truncation,
                    checkpoint=checkpoint,
                )
            except Stopped as stop:
                if (basis := stop.partial) is None:
                    raise
                stopped = str(stop)
            result = find_classes(basis, budget) if classes and not stopped else basis
        saved = result.save(output) if output and (len(result) or not stopped) else None
    except (Exception, KeyboardInterrupt) as error:
        if basis is not None:
            _rescue(basis, output, as_json, error)
        elif as_json and isinstance(error, Stopped):
            print(json.dumps({"size": 0, "degrees": {}, "backend": backend, "complete": False}))
        _advise(checkpoint, error)
        raise
    if checkpoint and not stopped:
        checkpoint.discard(basis.complete)
    show_moves(result, saved, as_json)
    if stopped:
        raise _advise(checkpoint, Stopped(stopped))
