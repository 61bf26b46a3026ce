"""The only place that starts programs. A backend's runs in a new folder and its own process group."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from toricperm_backends.budget import Budget
from toricperm_backends.errors import CouldNotFinish, Unsupported

LAUNCHER_MARK = "# A launcher that `toricperm 4ti2 --launchers` wrote."
_LOG = "log"
_SECONDS_BETWEEN_LOOKS = 0.1
# Its input ends only if this process is killed outright, as a notebook's is on a restart.
_GUARD = 'read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2"'


class ProgramFailed(Unsupported):
    """A program ended with an error."""


@contextmanager
def workspace() -> Iterator[Path]:
    """Yield a new folder, so that no file of an earlier run can change an answer."""
    with tempfile.TemporaryDirectory(prefix="toricperm-") as folder:
        yield Path(folder)


def _family(pid: int) -> list[psutil.Process]:
    """Return a process and all that it has started."""
    with suppress(psutil.Error):
        program = psutil.Process(pid)
        return [program, *program.children(recursive=True)]
    return []


def _resident_bytes(pid: int) -> int:
    total = 0
    for member in _family(pid):
        with suppress(psutil.Error):
            total += member.memory_info().rss
    return total


def _has_process_groups() -> bool:
    """Windows has none."""
    return hasattr(os, "killpg")


def _last_line(log: Path) -> str:
    with log.open("rb") as stream:
        stream.seek(max(0, log.stat().st_size - 400))
        lines = stream.read().decode(errors="replace").strip().splitlines()
    return " ".join(lines[-1].split()) if lines else "starting"


@contextmanager
def _process_group(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program, and end it with all its children: a launcher script's solver outlives the script."""
    with subprocess.Popen(command, start_new_session=True, **options) as program:
        try:
            yield program
        finally:
            if _has_process_groups():
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(program.pid, signal.SIGKILL)
            elif program.returncode is None:
                for member in _family(program.pid):
                    with suppress(psutil.Error):
                        member.kill()
            program.wait()


def _guard(pid: int, folder: Path) -> AbstractContextManager[object]:
    """Start a shell that ends a program and removes its folder, should this process be killed outright."""
    if not _has_process_groups():
        return nullcontext()
    return _process_group(["/bin/sh", "-c", _GUARD, "sh", str(pid), str(folder)], stdin=subprocess.PIPE)


def _cause(output: str, status: int) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if "error" in line.lower()]
    return f"it ended with status {status}" if status < 0 or not lines else (errors or lines[-1:])[0][:300]


def run(
    name: str, command: Sequence[str], folder: Path, budget: Budget, environment: Mapping[str, str] | None = None
) -> str:
    """Run a program in `folder` within the budget, and return what it printed."""
    budget.check()
    log = folder / _LOG
    variables = {**os.environ, "TMPDIR": str(folder), **(environment or {})}
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.STDOUT}
    try:
        with (
            log.open("wb") as output,
            _process_group(command, cwd=folder, env=variables, stdout=output, **streams) as program,
            _guard(program.pid, folder),
        ):
            while program.returncode is None:
                try:
                    program.wait(_SECONDS_BETWEEN_LOOKS)
                except subprocess.TimeoutExpired:
                    budget.check(f"{name}: {_last_line(log)}", used=_resident_bytes(program.pid))
    except OSError as error:
        raise ProgramFailed(f"{name} could not be started: {error}") from None
    printed = log.read_text(errors="replace")
    if program.returncode:
        raise ProgramFailed(f"{name} failed: {_cause(printed, program.returncode)}")
    return printed


@cache
def _version_text(program: str) -> str:
    """Return what `program --version` prints, or nothing if it does not run."""
    with workspace() as folder:
        try:
            return run(program, [program, "--version"], folder, Budget(timeout=20))
        except CouldNotFinish:
            return ""


def is_launcher(path: str | Path) -> bool:
    """Whether this is a script of ours that bears the name of another program."""
    with suppress(OSError), open(path, "rb") as stream:
        return LAUNCHER_MARK.encode() in stream.read(200)
    return False


def find_program(variable: str, names: Sequence[str], version: str) -> tuple[str, str] | None:
    """Return the path and version of the first of `names` whose --version matches the pattern `version`.

    The environment `variable` may name the program, or a folder to search in place of PATH. Launchers are passed over.
    """
    chosen = os.environ.get(variable) or None
    if chosen and chosen not in names and os.path.isdir(chosen):
        folders = [chosen]
    else:
        names, folders = [chosen] if chosen else names, os.get_exec_path()
    candidates = (shutil.which(name, path=folder or os.curdir) for name in names for folder in folders)
    for path in map(os.path.abspath, filter(None, candidates)):
        if not is_launcher(path) and (found := re.search(version, _version_text(path))):
            return path, found[1]
    return None


def hand_over(command: Sequence[str]) -> int:
    """Run a program on this one's standard streams, in its folder and process group, and return the exit status."""
    return subprocess.call(command)
