from __future__ import annotations

import json
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from toricperm.cli.options import Json
from toricperm.errors import CouldNotFinish, InputError

if TYPE_CHECKING:
    from toricperm.theorems.report import Row

Names = Annotated[
    list[str] | None,
    typer.Option("--statement", "-s", metavar="NAME,...", help="Such as 3.9, or thesis or slides; by default all."),
]
Sizes = Annotated[
    list[str] | None,
    typer.Option("--n", "-n", metavar="N,...", help="The numbers of items; by default 4, 5 and 6 for the thesis."),
]
_WIDTH = 110


def _split(options: list[str] | None) -> list[str] | None:
    return [word.strip() for option in options for word in option.split(",")] if options else None


def _show(row: Row, *, with_claim: bool) -> None:
    def wrapped(label: str, text: str) -> str:
        return textwrap.fill(text, _WIDTH, initial_indent=label, subsequent_indent=" " * len(label))

    if with_claim:
        print(wrapped(f"{row.statement}: ", row.claim))
    print(f"  n = {row.n}: {row.verdict} ({row.seconds:.1f} s)")
    print(wrapped("    computed: ", row.computed))
    print(wrapped("    found:    ", row.found), flush=True)


def command(statement: Names = None, n: Sizes = None, as_json: Json = False) -> None:
    """Check the statements of Csiszár's thesis and Eriksson's slides by computation."""
    from toricperm._core.progress import shown_progress
    from toricperm.theorems.report import Report, cases, checked

    if (sizes := _split(n)) and not all(size.isdecimal() for size in sizes):
        raise InputError(f"--n takes whole numbers, such as 4,5, not {','.join(sizes)}")
    rows: list[Row] = []
    with shown_progress(None if as_json else False) as progress:
        for claim, size in cases(_split(statement), sizes and list(map(int, sizes))):
            if progress:
                progress(f"checking {claim.name} at n = {size}")
            row = checked(claim, size)
            if not as_json:
                _show(row, with_claim=not rows or rows[-1].claim != row.claim)
            rows.append(row)
    print(json.dumps([asdict(row) for row in rows]) if as_json else Report(tuple(rows)).tally)
    if any(row.holds is False for row in rows):
        raise typer.Exit(1)
    if all(row.holds is None for row in rows):
        raise CouldNotFinish("no case could be checked")
