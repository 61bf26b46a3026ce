"""The arguments MODEL N or INPUT of the commands that compute a basis, and how they show it."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toricperm.cli.options import TORIC_MODELS, named_model, with_model_names
from toricperm.errors import InputError

if TYPE_CHECKING:
    from toricperm.algebra.bases.classes import BasisClasses
    from toricperm.algebra.bases.move_set import MoveSet
    from toricperm.data.readers.projects import Project
    from toricperm.models.rankings.path_model import PathModel

Source = Annotated[
    str,
    typer.Argument(
        metavar="MODEL|INPUT",
        help=f"{TORIC_MODELS}; or a matrix in 4ti2's format or CSV, a .lat file, or the stem of a 4ti2 project.",
    ),
]
Items = Annotated[int | None, typer.Argument(metavar="[N]", help="The model's number of items.")]


def model_or_project(source: str, n: int | None, poset: Path | None, command: str) -> PathModel | Project:
    if n is not None:
        return named_model(source, n, poset)
    from toricperm.data.readers.projects import is_project, read_project

    if not is_project(source):
        from toricperm.models.rankings.registry import standard_name

        if standard_name(source):
            raise InputError(f"the model {source} needs a number of items, as in `toricperm {command} {source} 4`")
        models = with_model_names(TORIC_MODELS)
        raise InputError(f"{source} is neither a file nor a model ({models}), and there is no {source}.mat or .lat")
    if poset is not None:
        raise InputError("--poset constrains a ranking model, not a matrix file")
    return read_project(source)


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"toricperm: {note}", file=sys.stderr)


def show_moves(result: MoveSet | BasisClasses, saved: Path | None, as_json: bool) -> None:
    from toricperm._core.display import ROWS_SHOWN
    from toricperm._io.output import is_stream

    if as_json:
        print(json.dumps(result.to_dict() | {"output": saved and str(saved)}))
    elif saved is None:
        print(result, *["  (--output FILE saves them all)"] * (len(result) > ROWS_SHOWN), sep="\n")
    else:
        print(f"{result}\nSaved to {saved}", file=sys.stderr if is_stream(saved) else sys.stdout)
