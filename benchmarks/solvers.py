"""Runs the native engine, 4ti2 and Normaliz on a bare matrix, each in a process of its own. Linux only."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from threading import Event, Thread

import numpy as np
import psutil

import toricperm as tp
from benchmarks import matrices

PEERS = Path(os.environ.get("TORICPERM_PEERS", Path(__file__).parents[1] / ".tools" / "peers"))


@dataclass
class Run:
    """`moves` is a scipy or numpy matrix, or None if the solver failed or was stopped after `seconds`."""

    seconds: float
    megabytes: float
    moves: object
    failed: bool = False

    def __str__(self):
        if self.failed:
            return "failed"
        return f"{'>' if self.moves is None else ''}{self.seconds:.3g} s, {self.megabytes:.0f} MB"


@cache
def peer(program):
    """Return the path of a peer's program, first installing both peers from conda-forge if need be."""
    if not (PEERS / "bin" / program).exists():
        conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
        if conda is None:
            sys.exit("Install micromamba, or set TORICPERM_PEERS to an environment with 4ti2 and Normaliz.")
        channel = ["--override-channels", "-c", "conda-forge"]
        subprocess.run([conda, "create", "-yq", "-p", PEERS, *channel, "4ti2=1.6.15", "normaliz=3.11"], check=True)
    return PEERS / "bin" / program


def _peak_megabytes(pid):
    with suppress(OSError, TypeError):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000
    return 0


def _watched(command, folder, limit):
    """Return the seconds, the peak memory, and the exit status, which is -SIGKILL at the limit."""
    peaks, done = [0], Event()

    def watch():
        while not done.wait(0.1):
            with suppress(psutil.Error):
                family = [process.pid, *(child.pid for child in psutil.Process(process.pid).children())]
                peaks.append(max(map(_peak_megabytes, family)))
            if time.perf_counter() - started > limit:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    watcher = Thread(target=watch)
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, start_new_session=True)
    watcher.start()
    try:
        process.wait()
        seconds = time.perf_counter() - started
    finally:
        done.set()
        watcher.join()
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    return seconds, max(peaks), process.returncode


def _external(command, source, text, result, limit):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, source).write_text(text)
        seconds, megabytes, status = _watched(command, folder, limit)
        if status:
            return Run(seconds, megabytes, None, failed=status != -signal.SIGKILL)
        numbers = np.array(Path(folder, result).read_text().split(), np.int64)
    return Run(seconds, megabytes, numbers[2:].reshape(numbers[:2]))


def _lines(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows)


def fourti2(matrix, limit):
    return _external([peer("markov"), "-q", "m"], "m.mat", _lines([matrix.shape, *matrix]), "m.mar", limit)


def command_line(matrix, limit):
    """Time the whole command, from the start of Python to the saved file. Its kernels are compiled already."""
    command = [Path(sys.executable).with_name("toricperm"), "basis", "m.mat", "--output", "m.mar"]
    return _external(command, "m.mat", _lines([matrix.shape, *matrix]), "m.mar", limit)


def in_slices(matrix, limits):
    """Run the command again and again on one output. `limits` pair seconds with whether SIGKILL ends the slice.

    Return the seconds of each slice, and the saved file.
    """
    program, seconds = Path(sys.executable).with_name("toricperm"), []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.mat").write_text(_lines([matrix.shape, *matrix]))
        for limit, is_killed in [*limits, (np.inf, True)]:
            command = [program, "basis", "m.mat", "--output", "m.mar", *([] if is_killed else [f"--timeout={limit}"])]
            seconds.append(_watched(command, folder, limit if is_killed else np.inf)[0])
        return seconds, Path(folder, "m.mar").read_bytes()


def normaliz(matrix, limit):
    text = f"amb_space {len(matrix)}\nmonoid {matrix.shape[1]}\n{_lines(matrix.T)}MarkovBasis\n"
    return _external([peer("normaliz"), f"-x={os.cpu_count()}", "m"], "m.in", text, "m.mrk", limit)


def warm_up():
    """Load every kernel, on matrices that no benchmark uses."""
    for largest in 10**6, 10**12:
        tp.markov_basis([[1, 2, 3, 5, largest]], "native")
    tp.markov_basis([[11, 13, 17, 19]], "native")
    tp.markov_basis([[2, 0, 3, 5], [0, 2, 1, 7]], "native")
    tp.markov_basis([[10**6, 10**6 + 3, 10**6 + 7]], "native")
    tp.markov_basis(matrices.cycle(3, 2, 3, 2, 3), "native")
    tp.markov_basis(matrices.log_linear((12, 14), [(0,), (1,)]), "native", max_degree=3)


def _native(matrix, options):
    warm_up()
    started = time.perf_counter()
    basis = tp.markov_basis(matrix, "native", progress=False, **options)
    seconds = time.perf_counter() - started
    assert basis.complete or "max_degree" in options
    return Run(seconds, _peak_megabytes("self"), basis.moves.to_scipy())


def native(matrix, **options):
    """Time one whole library call, in a fresh process that has loaded its kernels."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_native, matrix, options).result()


def same_basis(matrix, first, second):
    """All minimal bases of a graded ideal have equally many moves in each fibre."""

    def fibres(moves):
        assert not (moves @ matrix.T).any()
        return Counter(map(bytes, np.ascontiguousarray(abs(moves) @ matrix.T, np.int64)))

    return fibres(first) == fibres(second)


def degrees(moves):
    """Count the moves of a homogeneous basis by degree."""
    return dict(sorted(Counter((abs(moves).sum(axis=1) // 2).tolist()).items()))
