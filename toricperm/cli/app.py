"""The `toricperm` program: finds the commands, and turns errors into a sentence and an exit status."""

import atexit
import gc
import io
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from toricperm import __version__
from toricperm.cli import commands
from toricperm.cli.options import Command
from toricperm.errors import CouldNotFinish, InputError

BAD_INPUT = 2
COULD_NOT_FINISH = 3


def _show_version(asked: bool) -> None:
    if asked:
        print(f"toricperm {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Toric ideals, Markov bases, fits and exact tests for rankings and posets."""


def build_app() -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    for module in pkgutil.iter_modules(commands.__path__):
        app.command(module.name, cls=Command)(import_module(f"{commands.__name__}.{module.name}").command)
    return app


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # Importing numba makes many objects and little garbage; collecting slows a short run by a quarter.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(arguments, prog_name="toricperm")
    except (InputError, CouldNotFinish) as error:
        print(f"toricperm: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(error, InputError) else COULD_NOT_FINISH)
    except OSError as error:
        print(f"toricperm: {error.filename or 'error'}: {error.strerror or error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
    except MemoryError:
        print("toricperm: the machine ran out of memory", file=sys.stderr)
        sys.exit(COULD_NOT_FINISH)
