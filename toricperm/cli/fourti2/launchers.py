"""Shell scripts under the names of 4ti2's programs, for the software that calls those."""

import shlex
import sys
from pathlib import Path

from toricperm._io.output import write_atomically
from toricperm.cli.fourti2.options import OTHER_PROGRAMS, PROGRAMS
from toricperm.errors import InputError
from toricperm_backends.external.process import LAUNCHER_MARK, is_launcher

# -P keeps the caller's folder off the module path.
_START = ["-P", "-c", "from toricperm.cli.app import main; main()", "4ti2"]


def write_launchers(folder: Path) -> list[Path]:
    """Write a launcher for each program, unless that would replace a file that is none."""
    paths = [folder / name for name in (*PROGRAMS, *OTHER_PROGRAMS)]
    for path in paths:
        if path.is_symlink() or (path.exists() and not is_launcher(path)):
            raise InputError(f"{path} exists and is not a launcher, so nothing was written; name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        script = f'#!/bin/sh\n{LAUNCHER_MARK}\nexec {shlex.join([sys.executable, *_START, path.name])} "$@"\n'
        write_atomically(path, [script.encode(errors="surrogateescape")]).chmod(0o755)
    return paths
