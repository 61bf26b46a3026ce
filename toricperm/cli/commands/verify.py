import json
from pathlib import Path
from typing import Annotated

import typer

from toricperm.cli.options import Backend, Json, Memory, Threads, Timeout
from toricperm.cli.sources import show_notes

MatrixFile = Annotated[
    Path,
    typer.Argument(metavar="INPUT", help="A matrix in 4ti2's format or CSV, a .lat file, or a 4ti2 project's stem."),
]
MovesFile = Annotated[Path, typer.Argument(metavar="MOVES_FILE", help="The moves, one a row, or a saved basis.")]


def command(
    matrix_file: MatrixFile,
    moves_file: MovesFile,
    backend: Backend = "auto",
    threads: Threads = None,
    timeout: Timeout = None,
    memory: Memory = None,
    as_json: Json = False,
) -> None:
    """Decide whether moves are a Markov basis; if not, show two vectors that they fail to connect."""
    from toricperm.algebra.bases.projects import Question
    from toricperm.algebra.bases.verification import verify
    from toricperm.data.readers.projects import read_project

    question = Question.of(read_project(matrix_file), "the check of a whole Markov basis", (), (".cost", ".feas"))
    show_notes(question.notes)
    result = verify(question.source, moves_file, backend, threads=threads, timeout=timeout, memory=memory)
    witness = result.witness and [vector.tolist() for vector in result.witness]
    if as_json:
        rows = [position + 1 for position in result.outside_kernel]
        record = {"is_markov_basis": result.is_markov_basis, "witness": witness, "rows_outside_kernel": rows}
        print(json.dumps(record | {"grounds": result.grounds}))
    else:
        print(result)
        if witness:
            print("These two vectors of one fibre are not connected:")
            print(*(" ".join(map(str, vector)) for vector in witness), sep="\n")
    if not result:
        raise typer.Exit(1)
