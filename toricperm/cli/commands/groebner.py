from __future__ import annotations

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from toricperm.cli.options import Backend, Json, Memory, PosetFile, Threads, Timeout
from toricperm.cli.sources import Items, Source, model_or_project, show_moves, show_notes
from toricperm.errors import InputError, Stopped

Order = Annotated[
    str | None,
    typer.Option("--order", metavar="NAME", help="grevlex, grlex, lex, or 4ti2 for its order without a cost."),
]
Cost = Annotated[
    str | None, typer.Option("--cost", metavar="C,C,...", help="Order by a cost, with an integer for each column.")
]
Ties = Annotated[
    str | None,
    typer.Option("--ties", metavar="NAME", help="Break ties of a cost by grevlex, or as 4ti2 does for a .cost file."),
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Save the result in the format that the name ends in: .tpz (everything), .gro (4ti2), .csv, .xlsx, .json, "
        ".tex or .m2 (Macaulay2). A truncated basis goes to FILE.partial.",
    ),
]


def _chosen_order(order: str | None, cost: str | None, cost_file: Any) -> tuple[Any, str]:
    """Return the order, and how it breaks ties unless --ties says otherwise."""
    from toricperm._io.cells import integer

    if sum(each is not None for each in (order, cost, cost_file)) > 1:
        raise InputError("the order is given twice; use only one of --order, --cost and the project's .cost file")
    if cost is not None:
        return [integer(word) for word in cost.replace(",", " ").split()], "grevlex"
    return (order or "grevlex", "grevlex") if cost_file is None else (cost_file, "4ti2")


def command(
    source: Source,
    n: Items = None,
    order: Order = None,
    cost: Cost = None,
    ties: Ties = None,
    backend: Backend = "auto",
    output: Output = None,
    threads: Threads = None,
    timeout: Timeout = None,
    memory: Memory = None,
    poset: PosetFile = None,
    as_json: Json = False,
) -> None:
    """Compute the reduced Gröbner basis of a ranking model, a matrix or a lattice; by default in grevlex."""
    from toricperm._io.output import require_writable
    from toricperm.algebra.bases.formats import require_format_of_moves
    from toricperm.algebra.bases.groebner_computation import groebner_basis
    from toricperm.algebra.bases.lattice import columns_of
    from toricperm.algebra.bases.projects import groebner_question
    from toricperm.algebra.design import column_count
    from toricperm.data.readers.projects import Project

    matrix: Any = model_or_project(source, n, poset, "groebner")
    truncation, cost_file, inputs = None, None, [poset]
    if isinstance(matrix, Project):
        show_notes((question := groebner_question(matrix)).notes)
        matrix, truncation, cost_file = question.source, question.truncation, question.project.cost
        inputs += question.project.files.values()
    chosen, usual_ties = _chosen_order(order, cost, cost_file)
    if output is not None:
        require_writable(output, inputs)
        require_format_of_moves(output, column_count(columns_of(matrix)))
    limits: dict[str, Any] = {"threads": threads, "timeout": timeout, "memory": memory, "ties": ties or usual_ties}
    try:
        basis = groebner_basis(matrix, chosen, truncation=truncation, backend=backend, **limits)
    except Stopped:
        if as_json:
            print(json.dumps({"size": 0, "degrees": {}, "backend": backend, "complete": False}))
        raise
    show_moves(basis, output and basis.save(output), as_json)
