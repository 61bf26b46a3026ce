from __future__ import annotations

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
    with_model_names,
)
from toricperm.errors import InputError, Stopped, ToricpermError

if TYPE_CHECKING:
    from toricperm.algebra.bases.checkpoint_file import CheckpointFile
    from toricperm.algebra.bases.classes import BasisClasses
    from toricperm.algebra.bases.markov_basis import MarkovBasis
    from toricperm.algebra.design import MatrixOrModel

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


def _matrix_or_model(source: str, n: int | None, poset: Path | None) -> MatrixOrModel:
    if n is not None:
        return named_model(source, n, poset)
    if not Path(source).exists():
        from toricperm.models.rankings.registry import standard_name

        if standard_name(source):
            raise InputError(f"the model {source} needs a number of items, as in `toricperm basis {source} 4`")
        raise InputError(f"{source} is neither a file nor a model ({with_model_names(TORIC_MODELS)})")
    if poset is not None:
        raise InputError("--poset constrains a ranking model, not a matrix file")
    from toricperm.data.readers.matrices import read_labelled_matrix

    return read_labelled_matrix(source)


def _require_output(output: Path, matrix: MatrixOrModel, classes: bool, inputs: list[Path | None]) -> None:
    """Refuse a name before the run, rather than after it."""
    from toricperm._io.output import require_writable
    from toricperm.algebra.bases.formats import require_format_of_classes, require_format_of_moves
    from toricperm.algebra.bases.partial_files import partial_name
    from toricperm.algebra.design import column_count, design_of

    require_writable(output, inputs)
    require_writable(partial_name(output))
    if classes:
        require_format_of_classes(output)
    else:
        require_format_of_moves(output, column_count(design_of(matrix)))


def _show(result: MarkovBasis | BasisClasses, saved: Path | None, as_json: bool) -> None:
    from toricperm._core.display import ROWS_SHOWN
    from toricperm._io.output import is_stream

    if as_json:
        print(json.dumps(result.to_dict() | {"output": saved and str(saved)}))
    elif saved is None:
        print(result, *["  (--output FILE saves them all)"] * (len(result) > ROWS_SHOWN), sep="\n")
    else:
        print(f"{result}\nSaved to {saved}", file=sys.stderr if is_stream(saved) else sys.stdout)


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
    _show(basis, saved, as_json)


def _checkpoint(
    output: Path | None, matrix: MatrixOrModel, backend: str, max_degree: int | None
) -> CheckpointFile | None:
    from toricperm.algebra.bases.checkpoint_file import CheckpointFile, checkpoint_name
    from toricperm.algebra.bases.computation import keeps_checkpoints
    from toricperm.algebra.design import design_of

    if output is None or not keeps_checkpoints(backend) or (path := checkpoint_name(output)) is None:
        return None
    checkpoint = CheckpointFile(path, design_of(matrix), max_degree)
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
    """Compute a minimal Markov basis of a ranking model, or of the matrix in a file."""
    from toricperm._core.limits import limited
    from toricperm.algebra.bases.computation import find_markov_basis
    from toricperm.algebra.bases.markov_basis import find_classes

    matrix = _matrix_or_model(source, n, poset)
    if output is not None:
        _require_output(output, matrix, classes, [Path(source) if n is None else None, poset, start])
    basis, stopped, checkpoint = None, None, _checkpoint(output, matrix, backend, max_degree)
    try:
        with limited(threads=threads, timeout=timeout, memory=memory) as budget:
            try:
                basis = find_markov_basis(
                    matrix, budget, backend, start=start, max_degree=max_degree, checkpoint=checkpoint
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
    _show(result, saved, as_json)
    if stopped:
        raise _advise(checkpoint, Stopped(stopped))
