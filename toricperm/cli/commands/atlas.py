"""toricperm atlas"""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from toricperm.cli.options import Json, Memory, Threads, Timeout
from toricperm.cli.saving import check_output, save_finished, save_stopped
from toricperm.cli.sources import show_notes
from toricperm.errors import InputError, Stopped

if TYPE_CHECKING:
    from toricperm._core.display import Summary
    from toricperm.models.atlas.entries import Entry

Items = Annotated[int, typer.Argument(metavar="N", help="The number of items, from 2 to 5.")]
MaxGenerators = Annotated[
    int | None,
    typer.Option("--max-generators", metavar="K", help="Only the models that K generators span; for 5 items, 2."),
]
ModelTimeout = Annotated[
    float | None,
    typer.Option("--model-timeout", metavar="SECONDS", help="For each question about a model; for 5 items, 5."),
]
Checkpoint = Annotated[
    Path | None,
    typer.Option("--checkpoint", metavar="FILE", help="Keep the finished models here, and go on from them."),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save all the models, as .csv, .xlsx or .json.")
]


def _cell(value: Any) -> Any:
    if isinstance(value, tuple):
        return ", ".join(map(" x ".join, value))
    return (
        ", ".join(f"{count} of degree {degree}" for degree, count in value.items())
        if isinstance(value, dict)
        else value
    )


def _save(rows: list[Entry], path: Path) -> Path:
    from toricperm._io.spreadsheets import save_result
    from toricperm.models.atlas.atlas import COLUMNS

    table = {column: [_cell(row[column]) for row in rows] for column in COLUMNS}
    return save_result(path, None, lambda: rows, lambda: table, lambda: {"atlas": table})


def _summary(rows: list[Entry], title: str) -> Summary:
    from toricperm._core.display import Summary
    from toricperm.models.atlas.entries import is_finished

    lines = []
    for count in sorted({row["generator_count"] for row in rows}):
        level = [row for row in rows if row["generator_count"] == count]
        totals = (sum(bool(row[column]) for row in level) for column in ("closed", "rational_mle", "dismantlable"))
        figures = count, len(level), *totals, max(row["max_degree"] or 0 for row in level)
        lines.append([f"{figure:,}" for figure in (*figures, sum(not is_finished(row) for row in level))])
    header = "generators", "models", "closed", "rational", "dismantlable", "highest degree", "unfinished"
    return Summary(title, (), header, lines, notes=["  (--output FILE or --json lists the models)"])


def command(
    n: Items,
    max_generators: MaxGenerators = None,
    model_timeout: ModelTimeout = None,
    checkpoint: Checkpoint = None,
    output: Output = None,
    threads: Threads = None,
    timeout: Timeout = None,
    memory: Memory = None,
    as_json: Json = False,
) -> None:
    """List the hierarchical models on N items, up to relabelling and inverting."""
    from toricperm._core.limits import limited
    from toricperm._core.wording import counted
    from toricperm._io.output import format_of
    from toricperm.models.atlas.atlas import find_atlas, generator_limit

    if output is not None and format_of(output) not in (".csv", ".xlsx", ".json"):
        raise InputError(f"an atlas is saved as .csv, .xlsx or .json; end the name {output} in one of them")
    if output is not None and checkpoint is not None and output.resolve() == checkpoint.resolve():
        raise InputError(f"--output would overwrite the checkpoint {output}; give it another name")
    check_output(output)
    stopped = None
    try:
        with limited(threads=threads, timeout=timeout, memory=memory) as budget:
            rows = find_atlas(n, max_generators, model_timeout, checkpoint, budget)
    except Stopped as stop:
        stopped, rows = stop, stop.partial or []
    scope = f" with up to {counted(most, 'generator')}" if (most := generator_limit(n, max_generators)) else ""
    title = f"{'INCOMPLETE atlas' if stopped else 'Atlas'} of {n} items: {counted(len(rows), 'model')}{scope}"
    show_notes([f"these are the models{scope}"] * bool(as_json and scope and max_generators is None))
    print(json.dumps(rows) if as_json else _summary(rows, title).text())
    if not stopped:
        return save_finished(partial(_save, rows), output)
    save_stopped(partial(_save, rows), output, stopped)
    if checkpoint is not None:
        stopped.add_note(f"the work is kept in {checkpoint}; run the same command again to go on")
    raise stopped
