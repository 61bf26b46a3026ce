"""Status 1 says only that a claim is false, and a signal to stop never loses what is finished."""

import os
import signal
import subprocess
import sys

import pytest
import typer

from toricperm.cli.commands import backends

PROGRAM = [sys.executable, "-c", "import toricperm.cli.app as a; a.main()"]


def as_a_command(monkeypatch, action):
    monkeypatch.setattr(backends, "command", lambda: action())


@pytest.mark.parametrize("error", [ZeroDivisionError("oops"), EOFError("oops"), typer.Abort("oops")])
def test_an_unexpected_error_has_a_status_of_its_own_and_a_traceback(cli, monkeypatch, error):
    def fail():
        raise error

    as_a_command(monkeypatch, fail)
    run = cli("backends")
    assert run.status == 70
    assert "Traceback" in run.err and f"{type(error).__name__}: oops" in run.err


@pytest.mark.parametrize("arguments", [["matrix", "L", "6"], ["matrix", "L", "2"], ["--help"]], ids=" ".join)
def test_a_closed_pipe_ends_the_program_quietly(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    run = subprocess.run([*PROGRAM, *arguments], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (run.returncode, run.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_write_error_names_the_file(cli):
    run = cli("basis", "L", 4, "--output", "/dev/full")
    assert (run.status, run.err) == (2, "toricperm: /dev/full: No space left on device\n")
    with open("/dev/full", "w") as full:
        assert subprocess.run([*PROGRAM, "matrix", "L", "2"], stdout=full, stderr=full).returncode == 2


def test_sigterm_is_ctrl_c_in_any_command_and_its_echo_is_ignored(cli, monkeypatch):
    def terminated_twice():
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            signal.raise_signal(signal.SIGTERM)
            print("saved")
            raise

    before = signal.getsignal(signal.SIGTERM)
    as_a_command(monkeypatch, terminated_twice)
    run = cli("backends")
    assert (run.status, run.out, signal.getsignal(signal.SIGTERM)) == (130, "saved\n", before)
