"""The file in which a long run keeps what it has proved, and from which the same job goes on."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from toricperm._core.checks import whole_number
from toricperm._core.types import FilePath
from toricperm._io.archive import read_archive, storable, write_archive
from toricperm._io.output import is_stream, replacing, require_writable
from toricperm._io.text_files import file_path
from toricperm.algebra.bases.lattice import special_lattice
from toricperm.algebra.bases.partial_files import have_one_kernel
from toricperm.algebra.design import MatrixOrModel, design_of
from toricperm.errors import InputError, TooLarge
from toricperm_backends.checkpoints import NO_CHECKPOINTS, Checkpoints
from toricperm_backends.lattices import enlarged_matrix
from toricperm_backends.linalg.flag import Flag
from toricperm_backends.native import records
from toricperm_backends.selection import is_native
from toricperm_backends.sparse_rows import SparseRows

CHECKPOINT = ".checkpoint"
VERSION = 1
# A checkpoint is due after so many seconds, or after so many times as long as the last took to write, if that is more.
SECONDS_BETWEEN, WAITS_A_WRITE = 10.0, 60
# One slow write must not put off the next for hours.
MOST_SECONDS_BETWEEN = 300.0

for _tag, _record in {
    "flag": Flag,
    "completion": records.CompletionRecord,
    "lifts": records.LiftRecord,
    "saturation": records.SaturationRecord,
    "scan": records.ScanRecord,
    "fibre scans": records.FibresRecord,
}.items():
    storable(_tag)(_record)


@storable("checkpoint")
@dataclass(frozen=True)
class Checkpoint:
    """`runs` holds a record for each `max_degree` that was asked of the matrix, and under None for the whole basis."""

    version: int
    matrix: SparseRows
    runs: dict[int | None, object]


def checkpoint_name(output: Path) -> Path | None:
    return None if is_stream(output) else output.with_name(output.name + CHECKPOINT)


def why_no_checkpoint(source: MatrixOrModel, backend: str, max_degree: int | None, truncation: object) -> str | None:
    if not is_native(backend):
        return f"{backend} cannot keep a checkpoint; the native backend can"
    if truncation is not None or (max_degree is not None and special_lattice(source)):
        return "a run cannot keep a checkpoint with a truncation, or with a largest degree for a lattice"
    return None


def _earlier_runs(path: Path, matrix: SparseRows) -> dict[int | None, object]:
    advice = "It was left as it is; move or delete it to start afresh"
    try:
        stored = read_archive(path)
    except InputError as error:
        raise type(error)(f"{error}. {advice}") from None
    if not isinstance(stored, Checkpoint):
        raise InputError(f"{path} is not a checkpoint. {advice}")
    if stored.version > VERSION:
        raise InputError(f"{path} is a checkpoint of a newer toricperm; upgrade to go on from it. {advice}")
    if not have_one_kernel(stored.matrix, matrix):
        raise InputError(f"{path} is the checkpoint of another matrix. {advice}")
    return stored.runs


class CheckpointFile(Checkpoints):
    """Keeps one job's record in a file, beside those of the matrix's other jobs. `is_kept` says whether it has one."""

    def __init__(self, path: FilePath, source: MatrixOrModel, max_degree: int | None) -> None:
        self.path, self._source = file_path(path), source
        self._job = None if max_degree is None else whole_number(max_degree, "the largest degree")
        if is_stream(self.path):
            raise InputError(f"{self.path} cannot hold a checkpoint, since it is not a file")
        require_writable(self.path)
        self._others = _earlier_runs(self.path, self._matrix) if self.path.exists() else {}
        self._earlier = self._others.pop(self._job, None)
        self.is_kept = self._earlier is not None
        self._record: Callable[[], object] | None = None
        self._due = time.monotonic() + SECONDS_BETWEEN

    @cached_property
    def _matrix(self) -> SparseRows:
        """What the engine runs on. A basis that a theorem gives never needs it."""
        lattice = special_lattice(self._source)
        return enlarged_matrix(lattice._projection.image) if lattice else design_of(self._source).design

    def concerning(self, matrix: object) -> Checkpoints:
        return self if matrix == self._matrix else NO_CHECKPOINTS

    def earlier(self) -> object:
        return self._earlier

    def follow(self, record: Callable[[], object]) -> None:
        self._record, self._earlier = record, None

    def is_due(self) -> bool:
        return self._record is not None and time.monotonic() > self._due

    def offer(self) -> None:
        if self.is_due():
            self.keep()

    def keep(self) -> None:
        """Write the run's record now. If that fails, the run is still worth finishing."""
        started = time.monotonic()
        if self._record is not None and (record := self._record()) is not None:
            try:
                self._write({**self._others, self._job: record})
                self.is_kept = True
            except (OSError, InputError, TooLarge) as error:
                warnings.warn(f"the checkpoint could not be written: {error}", stacklevel=1)
        now = time.monotonic()
        self._due = now + min(max(SECONDS_BETWEEN, WAITS_A_WRITE * (now - started)), MOST_SECONDS_BETWEEN)

    def close(self) -> None:
        self.keep()
        self._record = None

    def discard(self, complete: bool) -> None:
        """Remove the record of a job whose result is safe. A `complete` basis also settles the other jobs."""
        if complete or not self._others:
            self.path.unlink(missing_ok=True)
        elif self.is_kept:
            self._write(self._others)
        self._record, self.is_kept = None, False

    def _write(self, runs: dict[int | None, object]) -> None:
        with replacing(self.path) as stream:
            write_archive(Checkpoint(VERSION, self._matrix, runs), stream, packed=False)
