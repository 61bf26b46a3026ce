"""toricperm reproduce"""

from __future__ import annotations

import json
import textwrap
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from toricperm.cli.options import Json, Threads, Timeout
from toricperm.errors import CouldNotFinish, InputError, Stopped

if TYPE_CHECKING:
    from toricperm.theorems.report import TheoremCheck, TheoremReport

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


def _show_latest(rows: Sequence[TheoremCheck]) -> None:
    def wrapped(label: str, text: str) -> str:
        return textwrap.fill(text, _WIDTH, initial_indent=label, subsequent_indent=" " * len(label))

    row = rows[-1]
    if len(rows) == 1 or rows[-2].statement != row.statement:
        print(wrapped(f"{row.statement}: ", row.claim))
    print(f"  n = {row.n}: {row.verdict} ({row.seconds:.1f} s)")
    print(wrapped("    computed: ", row.computed))
    print(wrapped("    found:    ", row.found), flush=True)


def _conclude(report: TheoremReport, as_json: bool) -> None:
    print(json.dumps([asdict(row) for row in report]) if as_json else "\n".join([*report.sources, report.totals]))


def command(
    statement: Names = None, n: Sizes = None, threads: Threads = None, timeout: Timeout = None, as_json: Json = False
) -> None:
    """Check the statements of Csiszár's thesis and Eriksson's slides by computation."""
    from toricperm._core.limits import limited
    from toricperm.theorems.report import cases, check_all

    if (sizes := _split(n)) and not all(size.isdecimal() for size in sizes):
        raise InputError(f"--n takes whole numbers, such as 4,5, not {','.join(sizes)}")
    chosen = cases(_split(statement), sizes and list(map(int, sizes)))
    try:
        # As text, the rows themselves show the progress.
        with limited(threads=threads, timeout=timeout, progress=None if as_json else False) as budget:
            report = check_all(chosen, budget, None if as_json else _show_latest)
    except Stopped as stop:
        if stop.partial is not None:
            _conclude(stop.partial, as_json)
        raise
    _conclude(report, as_json)
    if any(row.holds is False for row in report):
        raise typer.Exit(1)
    if all(row.holds is None for row in report):
        raise CouldNotFinish("no case could be checked")
