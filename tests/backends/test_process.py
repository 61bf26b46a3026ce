"""A limit or a signal ends a backend, and leaves no process or file."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest
import sympy

import toricperm as tp
from tests.backend_marks import EXTERNAL
from toricperm_backends.budget import Budget
from toricperm_backends.external import process
from toricperm_backends.selection import backend_named

SLOW_SOLVER = "sleep 600 & echo working; wait"


def working_in(folder):
    found = []
    for candidate in psutil.process_iter():
        with suppress(psutil.Error):
            if candidate.cwd().startswith(str(folder)):
                found.append(candidate)
    return found


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def nothing_left(scratch):
    return not working_in(scratch) and not any(scratch.iterdir())


@pytest.mark.parametrize("backend", EXTERNAL)
def test_a_time_limit_stops_every_program(scratch, backend):
    with pytest.raises(tp.Stopped, match="time limit") as stop:
        tp.model("bi-L", 5).markov_basis(backend, timeout=0.5)
    assert stop.value.partial is None
    eventually(lambda: nothing_left(scratch))


def test_a_time_limit_stops_the_reduction_of_a_large_kernel_basis(scratch):
    shown = []
    with pytest.raises(tp.Stopped, match="time limit"):
        tp.model("bi-L", 6).markov_basis("sympy", timeout=1, progress=shown.append)
    assert not any(line.startswith("sympy") for line in shown)
    eventually(lambda: nothing_left(scratch))


@pytest.mark.parametrize("backend", EXTERNAL)
def test_a_memory_limit_stops_every_program(scratch, backend):
    with pytest.raises(tp.Stopped, match="memory limit"):
        tp.model("bi-L", 5).markov_basis(backend, memory="1MB")
    eventually(lambda: nothing_left(scratch))


def test_the_solver_under_a_launcher_script_is_ended_too(scratch):
    def interrupt(status):
        if status == "solver: working":
            assert len(working_in(scratch)) == 2
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), process.workspace() as folder:
        process.run("solver", ["/bin/sh", "-c", SLOW_SOLVER], folder, Budget(progress=interrupt))
    eventually(lambda: nothing_left(scratch))


@pytest.mark.parametrize(
    ("sent", "status"), [(signal.SIGINT, 3), (signal.SIGTERM, 3), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_a_signal_to_the_command_leaves_nothing(scratch, fake_4ti2, sent, status):
    fake_4ti2(SLOW_SOLVER)
    # A shell starts its background jobs with Ctrl-C ignored, and the test run may be one.
    code = "import signal as s, toricperm.cli.app as a; s.signal(s.SIGINT, s.default_int_handler); a.main()"
    arguments = [sys.executable, "-c", code, "basis", "L", "4", "--backend", "4ti2"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as command:
        eventually(lambda: len(psutil.Process(command.pid).children(recursive=True)) == 3)
        os.kill(command.pid, sent)
        assert command.wait() == status
        assert command.stderr.read() == ("toricperm: the run was interrupted\n" if status == 3 else "")
    eventually(lambda: nothing_left(scratch))


@pytest.fixture
def like_windows(monkeypatch):
    """Take away what Windows lacks."""
    monkeypatch.delattr(os, "killpg")
    monkeypatch.setattr(process, "_GUARD", None)


def test_sympy_eliminates_without_process_groups(like_windows):
    t, x, y = sympy.symbols("t x y")
    assert tp.implicitize({x: t + 1, y: t**2}, "sympy").generators == (x**2 - 2 * x - y + 1,)


def test_a_program_is_found_and_ended_without_process_groups(scratch, fake_4ti2, like_windows):
    fake_4ti2(SLOW_SOLVER)
    assert backend_named("4ti2").version() == "9.9"
    with pytest.raises(tp.Stopped, match="time limit"):
        tp.markov_basis([[1, 2]], "4ti2", timeout=0.5)
    eventually(lambda: nothing_left(scratch))
