from pathlib import Path
from typing import Annotated

import typer

from toricperm.errors import InputError

# All that follows the program's name is in 4ti2's syntax, and is passed on as it is.
SETTINGS = {"name": "4ti2", "context_settings": {"allow_interspersed_args": False}}

Words = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PROGRAM [4ti2's options] PROJECT",
        help="markov, groebner, graver, hilbert, zsolve, minimize, normalform or zbasis. PROGRAM -h lists the options.",
        show_default=False,
    ),
]
Launchers = Annotated[
    Path | None,
    typer.Option(
        "--launchers", metavar="FOLDER", help="Fill a folder with scripts under the names of 4ti2's programs."
    ),
]


def command(words: Words = None, launchers: Launchers = None) -> None:
    """Stand in for a program of 4ti2, with its options and its files."""
    if bool(words) == (launchers is not None):
        raise InputError("name a program and a project, as in `toricperm 4ti2 markov PROJECT`, or give --launchers")
    if launchers is not None:
        from toricperm.cli.fourti2.launchers import write_launchers

        print(f"Wrote {len(write_launchers(launchers))} launchers to {launchers.resolve()}")
    elif words:
        from toricperm.cli.fourti2.running import run_program

        raise typer.Exit(run_program(words[0], words[1:]))
