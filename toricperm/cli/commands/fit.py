"""`toricperm fit`."""

import json
from typing import Annotated

import typer

from toricperm.cli import fit_arguments as given
from toricperm.cli.options import Timeout

Method = Annotated[
    str | None, typer.Option("--method", metavar="NAME", help="newton or ips; for plackett-luce, newton, mm or em.")
]


def command(
    file: given.File = None,
    model: given.Model = None,
    read_as: given.As = None,
    partial: given.Partial = None,
    items: given.Items = None,
    drop: given.Drop = None,
    complete_only: given.CompleteOnly = False,
    search_order: given.SearchOrder = False,
    poset: given.PosetFile = None,
    matrix: given.MatrixFile = None,
    counts: given.CountsFile = None,
    method: Method = None,
    timeout: Timeout = None,
    output: given.Output = None,
    as_json: given.Json = False,
) -> None:
    """Fit a model to a file of rankings, or a matrix to counts."""
    given.check_output(output, file, poset, matrix, counts)
    fitted = given.fit_from_arguments(
        file=file,
        model=model,
        read_as=read_as,
        partial=partial,
        items=items,
        drop=drop,
        complete_only=complete_only,
        search_order=search_order,
        matrix=matrix,
        counts=counts,
        poset=poset,
        method=method,
        timeout=timeout,
    )
    print(json.dumps(fitted.to_dict(), allow_nan=False) if as_json else fitted)
    if output:
        fitted.save(output)
