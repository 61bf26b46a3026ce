"""The `toricperm` program: finds the commands, and turns errors into a sentence and an exit status."""

import atexit
import gc
import io
import os
import pkgutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Annotated, TextIO

import typer

from toricperm import __version__
from toricperm.cli import commands
from toricperm.cli.options import Command
from toricperm.errors import CouldNotFinish, InputError

BAD_INPUT = 2
COULD_NOT_FINISH = 3
# Status 1 says that a claim is false, so a fault of the program has the status that sysexits.h gives to one.
UNEXPECTED_ERROR = 70
# As a shell reports a program that SIGINT or SIGPIPE has ended.
INTERRUPTED, BROKEN_PIPE = 130, 141
# `timeout` and launchers signal both a process and its group. The echo must not cut short the saving of the work.
_SECONDS_OF_ECHO = 5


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
    for found in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        app.command(**{"name": found.name, "cls": Command, **getattr(module, "SETTINGS", {})})(module.command)
    return app


@contextmanager
def _termination_as_interrupt(owns_process: bool) -> Iterator[None]:
    """Let SIGTERM act as Ctrl-C. Unhandled, it loses the work; and a container's first process ignores it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    deaf_until = 0.0

    def interrupt(number: int, frame: object) -> None:
        nonlocal deaf_until
        if time.monotonic() >= deaf_until:
            deaf_until = time.monotonic() + _SECONDS_OF_ECHO
            raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN if owns_process and deaf_until else earlier)


def _run(arguments: list[str] | None) -> int:
    """Return the status with which typer exits, or raise the error that it would hide behind status 1."""
    try:
        build_app()(arguments, prog_name="toricperm")
    except SystemExit as stop:
        if isinstance(hidden := stop.__context__, BrokenPipeError | typer.Abort):
            raise (hidden.__cause__ or hidden) from None
        print(end="", flush=True)
        return int(stop.code or 0)
    return 0


def _status_of(error: BaseException) -> tuple[int, str]:
    """Return the exit status for an error, and what to say of it."""
    match error:
        case KeyboardInterrupt():
            return INTERRUPTED, ""
        case BrokenPipeError():
            return BROKEN_PIPE, ""
        case InputError() | CouldNotFinish():
            return BAD_INPUT if isinstance(error, InputError) else COULD_NOT_FINISH, str(error)
        case OSError():
            return BAD_INPUT, f"{error.filename or 'input or output'}: {error.strerror or error}"
        case MemoryError():
            return COULD_NOT_FINISH, "the machine ran out of memory"
    details = "".join(traceback.format_exception(error)).rstrip()
    return UNEXPECTED_ERROR, f"an unexpected error ended the run; this is a fault of the program\n{details}"


def main(arguments: list[str] | None = None) -> None:
    if arguments is None:
        # Importing numba makes many objects and little garbage; collecting slows a short run by a quarter.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _termination_as_interrupt(owns_process=arguments is None):
            status = _run(arguments)
    except (Exception, KeyboardInterrupt) as error:
        status, message = _status_of(error)
        for stream, lines in (sys.stdout, []), (sys.stderr, [message, *getattr(error, "__notes__", ())]):
            _last_words(stream, "".join(f"toricperm: {line}\n" for line in lines if line))
    sys.exit(status)


def _last_words(stream: TextIO, text: str) -> None:
    """If the stream is broken, disconnect it: Python would fail on it again as it exits, and change the status."""
    try:
        print(text, end="", file=stream, flush=True)
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
