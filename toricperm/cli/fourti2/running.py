"""Runs one program: reads the project, asks the library, and writes the files that 4ti2 would."""

import io
import sys
from argparse import Namespace
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from toricperm.cli.fourti2.options import OTHER_PROGRAMS, PROGRAMS, parse
from toricperm.errors import InputError, Unsupported


def _passed_on(program: str, words: list[str]) -> int:
    from toricperm_backends.external.fourti2 import FourTi2Backend, real_program
    from toricperm_backends.external.process import hand_over

    if (path := real_program(program)) is None:
        hint = FourTi2Backend.install_hint
        raise Unsupported(f"toricperm has no {program} of its own, and 4ti2 was not found; to install it: {hint}")
    return hand_over([str(path), *words])


def _solve(program: str, options: Namespace) -> str | None:
    """Write the answer, or return why there is none."""
    from toricperm._core.limits import limited
    from toricperm._core.wording import counted
    from toricperm._io.output import require_writable, write_atomically
    from toricperm.cli.fourti2.answers import answer, longest
    from toricperm.data.readers.projects import read_project
    from toricperm_backends.matrix_text import text_chunks

    project = read_project(name := options.project)
    # As in 4ti2, the suffix is added to the name as it was given, even if that is a matrix's file.
    paths = {suffix: Path(name + suffix) for suffix in PROGRAMS[program][1].split() + [".maxnorm"] * options.maxnorm}
    for path in paths.values():
        require_writable(path)
    with limited(threads=options.threads, timeout=options.timeout, memory=options.memory, progress=False) as budget:
        files, notes = answer(program, project, options.truncation, budget)
    if options.maxnorm:
        files[".maxnorm"] = longest(files)
    failure = None if files else notes.pop()
    for note in notes:
        print(note)
    for suffix, path in paths.items():
        if (rows := files.get(suffix)) is None:
            path.unlink(missing_ok=True)  # One from an earlier run would pass for a part of this answer.
            continue
        chunks = text_chunks(rows)
        # 4ti2 heads the one vector of a .min by its length alone.
        write_atomically(path, [b"".join(chunks).removeprefix(b"1 ")] if suffix == ".min" else chunks)
        print(f"Wrote {counted(len(rows), 'vector')} to {path}")
    return failure


def run_program(program: str, words: list[str]) -> int:
    """Return the exit status. Callers take any text on standard error for a failure, so only an error goes there."""
    if program in OTHER_PROGRAMS:
        return _passed_on(program, words)
    if program not in PROGRAMS:
        raise InputError(f"4ti2 has no program {program!r}; toricperm stands in for {', '.join(PROGRAMS)}")
    options = parse(program, words)
    stream = io.StringIO() if options.quiet else sys.stdout
    with redirect_stdout(stream), redirect_stderr(stream):
        failure = _solve(program, options)
    if failure:
        print(f"toricperm: {failure}", file=sys.stderr)
    return 1 if failure else 0
