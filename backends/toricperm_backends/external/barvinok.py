"""barvinok, as a subprocess. It counts the integer points of a polytope without visiting them."""

from toricperm_backends.budget import Budget
from toricperm_backends.errors import Unsupported
from toricperm_backends.external import process
from toricperm_backends.sparse_rows import Array, SparseRows

VARIABLE = "TORICPERM_BARVINOK"
INSTALL_HINT = "conda install -c conda-forge barvinok"
# The program reads only its standard input.
_FROM_FILE = 'exec "$0" < polytope'


def installed() -> tuple[str, str] | None:
    """Return the program's path and version."""
    return process.find_program(VARIABLE, ["barvinok_count"], r"barvinok-(\d\S*)")


def count_points(matrix: SparseRows, statistic: Array, budget: Budget) -> int:
    """Return the number of non-negative integer solutions of A u = b, which must be finite."""
    if (found := installed()) is None:
        raise Unsupported(f"barvinok was not found; to install it: {INSTALL_HINT}")
    width = matrix.width
    # In PolyLib's format, a first 0 makes a row an equation, and a 1 says that it is at least 0.
    rows = [[0, *row, -value] for row, value in zip(matrix.to_dense().tolist(), statistic.tolist(), strict=True)]
    rows += [[1, *(int(other == column) for other in range(width)), 0] for column in range(width)]
    with process.workspace() as folder:
        (folder / "polytope").write_text(
            "".join(" ".join(map(str, row)) + "\n" for row in [[len(rows), width + 2], *rows])
        )
        printed = process.run("barvinok", ["/bin/sh", "-c", _FROM_FILE, found[0]], folder, budget)
    if not (answer := printed.strip().rpartition("\n")[2].strip()).isdecimal():
        raise process.ProgramFailed(f"barvinok printed no count, but {answer!r:.100}")
    return int(answer)
