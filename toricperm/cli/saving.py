"""The option --output of the commands that fit, compare, test or learn."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Also save the result, as .tpz, .csv, .xlsx or .json."),
]


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Refuse a name before the run, rather than after it."""
    from toricperm._io.output import require_writable
    from toricperm._io.spreadsheets import require_result_name

    if output is not None:
        require_result_name(output)
        require_writable(output, inputs)


def save_finished(save: Callable[[Path], Path], output: Path | None) -> None:
    """Save a whole result, which supersedes what stopped runs left under its name."""
    if output is not None:
        from toricperm.algebra.bases.partial_files import earlier_files, partial_name

        if (unfinished := partial_name(save(output))) != output:
            for file in earlier_files(unfinished):
                file.unlink()


def save_stopped(save: Callable[[Path], Path], output: Path | None, stop: Exception) -> None:
    """Save what a stopped run had finished, so that it replaces neither a whole result nor a larger part of one."""
    if output is not None:
        from toricperm.algebra.bases.partial_files import partial_name, write_beside

        stop.add_note(f"what had finished is saved in {write_beside(partial_name(output), save)}")
