"""The arguments that `fit`, `compare` and `test` share, and the step from them to ballots and a fit."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from toricperm.cli.options import ALL_MODELS, Json
from toricperm.errors import InputError

if TYPE_CHECKING:
    from toricperm.combinatorics.posets.poset import Poset
    from toricperm.data.ballots import Ballots
    from toricperm.inference.fit import Fit

__all__ = ["Json"]

FILE_HELP = "Rankings: a PrefLib, CSV or Excel file."

File = Annotated[Path | None, typer.Argument(metavar="[FILE]", help=FILE_HELP)]
Model = Annotated[
    str | None,
    typer.Option("--model", metavar="MODEL", help=f"{ALL_MODELS}."),
]
As = Annotated[
    str | None,
    typer.Option(
        "--as",
        metavar="orderings|rankings",
        help="Whether a row of numbers lists items from first to last, or gives each item's place.",
    ),
]
Partial = Annotated[
    str | None,
    typer.Option(
        "--partial", metavar="top-k|subset", help="Whether the items left off a ballot rank lower, or were absent."
    ),
]
Items = Annotated[
    str | None, typer.Option("--items", metavar="A,B,...", help="All the items, in the order that bi-L and bi-S use.")
]
Drop = Annotated[str | None, typer.Option("--drop", metavar="A,B,...", help="Strike these items from the ballots.")]
CompleteOnly = Annotated[bool, typer.Option("--complete-only", help="Leave out partial and tied ballots.")]
SearchOrder = Annotated[bool, typer.Option("--search-order", help="Find the best order of the items for bi-L or bi-S.")]
MatrixFile = Annotated[
    Path | None, typer.Option("--matrix", metavar="MATRIX_FILE", help="Fit the toric model of this matrix.")
]
CountsFile = Annotated[
    Path | None, typer.Option("--counts", metavar="COUNTS_FILE", help="A count for each column of the matrix.")
]
PosetFile = Annotated[
    Path | None,
    typer.Option("--poset", metavar="FILE", help="Allow only the orderings that respect this poset on the items."),
]
Output = Annotated[Path | None, typer.Option("--output", metavar="FILE", help="Also save tables, as .csv or .xlsx.")]


def names_in(text: str | None) -> list[str] | None:
    """Split at commas. A name that holds one goes in double quotes."""
    return None if text is None else [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]


def check_output(output: Path | None, *inputs: Path | None) -> None:
    from toricperm._io.output import require_writable
    from toricperm._io.spreadsheets import require_result_name

    if output is not None:
        require_result_name(output)
        require_writable(output, inputs)


def ballots_from_arguments(
    file: Path, read_as: str | None, partial: str | None, items: str | None, drop: str | None, complete_only: bool
) -> Ballots:
    from toricperm.data.readers.rankings import read_rankings

    return read_rankings(
        file,
        read_as and read_as.lower(),
        partial=partial and partial.lower(),  # type: ignore[arg-type]
        items=names_in(items),
        drop=names_in(drop) or (),
        complete_only=complete_only,
    )


def poset_from_arguments(poset: Path | None, ballots: Ballots) -> Poset | None:
    if poset is None:
        return None
    from toricperm.data.readers.posets import read_poset

    return read_poset(poset, ballots.items)


def fit_from_arguments(
    *,
    file: Path | None = None,
    model: str | None = None,
    read_as: str | None = None,
    partial: str | None = None,
    items: str | None = None,
    drop: str | None = None,
    complete_only: bool = False,
    search_order: bool = False,
    matrix: Path | None = None,
    counts: Path | None = None,
    poset: Path | None = None,
    method: str | None = None,
    timeout: float | None = None,
) -> Fit:
    if matrix or counts:
        if any((file, model, read_as, partial, items, drop, complete_only, search_order, poset)):
            raise InputError("--matrix and --counts take the place of FILE, --model and the options for rankings")
        if not (matrix and counts):
            raise InputError("--matrix and --counts go together")
        from toricperm.data.readers.matrices import read_matrix_and_counts
        from toricperm.inference.fit import fit

        return fit(*read_matrix_and_counts(matrix, counts), method=method, timeout=timeout)
    if not (file and model):
        raise InputError("give a FILE of rankings and --model MODEL, or else --matrix and --counts")
    ballots = ballots_from_arguments(file, read_as, partial, items, drop, complete_only)
    from toricperm.inference.fit import fit

    constraints = poset_from_arguments(poset, ballots)
    return fit(model, ballots, method=method, search_order=search_order, poset=constraints, timeout=timeout)
