"""Finds the events in a table of genotypes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from toricperm._io import cells
from toricperm._io.cells import BITS, LABEL_NAME, PERHAPS_COUNT
from toricperm._io.table import Table, first
from toricperm.data.provenance import Provenance
from toricperm.data.readers.roles import Roles
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array

UNOBSERVED = -1
_UNOBSERVED = {"", "na", "n/a", "#n/a", "nan", "null"}  # A dash or "none" may well mean absent.


def cell_code(cell: str) -> float | None:
    return BITS.get(cell.casefold(), cells.number(cell)) if cell.casefold() not in _UNOBSERVED else UNOBSERVED


def genotype_codes(table: Table, columns: Sequence[int]) -> Array:
    def code(cell: str) -> float | None:
        if cell_code(cell) not in (0, 1, UNOBSERVED):
            raise InputError(
                f'"{cell:.40}" is not 0, 1 or NA'
                + "; if the column is no event, name the events with --columns" * bool(table.header)
            )
        return cell_code(cell)

    return table.values(columns, code, np.int8, named=True)


def _is_event(table: Table, column: int) -> bool:
    """Many cells are 0 or 1. A column that nearly qualifies counts too, so that it is refused, not set aside."""
    values = set(map(cell_code, table.tallies[column]))
    if table.is_called(column, LABEL_NAME) and table.all_differ(column):
        return False
    if table.is_called(column, PERHAPS_COUNT):
        return 0 in values and values <= {0, 1}
    bits = table.share(column, lambda cell: cell_code(cell) in (0, 1) or cell.casefold() in ("yes", "no"))
    return bits >= 0.5 or (0 in values and None in values) or (bool(values) and values <= {-2, -1, 1, 2})


def table_genotypes(roles: Roles, counts: Array | None) -> tuple[list[int], Array, Array, Provenance]:
    """Return the columns of the events, their codes, each row's count, and how the table was read."""
    table = roles.table
    columns = roles.chosen or [
        c for c in roles.free if c not in table.row_names and (not table.header or _is_event(table, c))
    ]
    if not (columns and len(table)):
        raise table.error("there are no genotypes: no column holds 0 and 1")
    if table.header and "" in (names := table.headings(columns)):
        column = columns[names.index("")]
        raise table.error("this cell is under no name", first(table.codes[:, column] > 0)[0], column)
    if (short := table.lengths <= max(columns)).any():
        problem = f"{table.lengths[short][0]} cells under {table.width} names; write NA for an unobserved event"
        raise table.error(problem, *first(short))
    patterns = genotype_codes(table, columns)
    counts, provenance = roles.settle(columns, "event", counts)
    if any(cells.number(word) == -1 for column in columns for word in table.tallies[column]):
        if not (patterns == 0).any():
            raise table.error(
                "-1 may mean absent or unobserved; write 0 for an absent event, and NA for an unobserved one"
            )
        provenance = replace(provenance, remarks=("-1 means unobserved.",))
    return columns, patterns, counts, provenance
