import sys
from typing import Annotated

import typer

from toricperm.cli.options import TORIC_MODELS, PosetFile, named_model


def command(
    model: Annotated[str, typer.Argument(metavar="MODEL", help=f"{TORIC_MODELS}.")],
    n: Annotated[int, typer.Argument(metavar="N", help="The number of items.")],
    poset: PosetFile = None,
) -> None:
    """Print a ranking model's matrix in 4ti2's format. Columns are orderings, in lexicographic order."""
    from toricperm_backends.matrix_text import text_chunks

    for chunk in text_chunks(named_model(model, n, poset).design):
        sys.stdout.write(chunk.decode())
