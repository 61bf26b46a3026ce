"""What the commands `graver` and `hilbert` share."""

from __future__ import annotations

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toricperm.cli.sources import show_moves, show_notes
from toricperm.errors import Stopped

if TYPE_CHECKING:
    from toricperm.algebra.bases.minimal_vectors import MinimalVectors
    from toricperm.data.readers.projects import Project
    from toricperm.models.rankings.path_model import PathModel

Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Save the basis in the format that the name ends in: .tpz (everything), .gra or .hil (4ti2), .csv, .xlsx, "
        ".json, .tex or .m2 (Macaulay2). An incomplete one goes to FILE.partial.",
    ),
]


def require_output(output: Path | None, source: PathModel | Project, poset: Path | None) -> None:
    """Refuse a name before the run, rather than after it."""
    from toricperm._io.output import require_writable
    from toricperm.algebra.bases.formats import require_format_of_moves
    from toricperm.algebra.bases.partial_files import partial_name
    from toricperm.data.readers.projects import Project

    if output is not None:
        require_writable(output, list(source.files.values()) if isinstance(source, Project) else [poset])
        require_writable(partial_name(output))
        require_format_of_moves(output, source.width if isinstance(source, Project) else source.outcome_count)


def run_and_show(compute: Callable[[], MinimalVectors], output: Path | None, backend: str, as_json: bool) -> None:
    """Show and save the basis, or what a stopped run had found of it."""
    from toricperm._io.output import format_of

    stopped = None
    try:
        basis = compute()
    except Stopped as stop:
        stopped, basis = stop, stop.partial
        if basis is None:
            if as_json:
                print(json.dumps({"size": 0, "degrees": {}, "backend": backend, "complete": False}))
            raise
    saved = basis.save(output) if output and (len(basis) or not stopped) else None
    show_notes(basis.notes if as_json else [])
    if saved and basis.free is not None and format_of(saved) not in (".tpz", ".json"):
        show_notes([f"{saved} lacks the free vectors; a name in .tpz or .json keeps them too"])
    show_moves(basis, saved, as_json)
    if stopped:
        raise stopped
