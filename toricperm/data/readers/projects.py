"""A 4ti2 project: files that share a stem, and together state one question."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np

from toricperm._core.types import FilePath
from toricperm._core.wording import counted
from toricperm._io.cells import integer
from toricperm._io.text_files import file_path, read_text
from toricperm.data.matrices import LabelledMatrix
from toricperm.data.readers.matrices import NEUTRAL_ENTRIES, read_labelled_matrix
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array, SparseRows, exact_array

Entry = TypeVar("Entry")

SUFFIXES = (
    *(".mat", ".lat", ".sign", ".rel", ".rhs", ".lb", ".ub"),
    *(".cost", ".zsol", ".feas", ".weights", ".weights.max", ".mar", ".gro"),
)
# Answers of earlier runs, which are no part of the question.
_ANSWERS = (".mar", ".gro")
_RELATIONS = {"<": "<", "<=": "<", "-1": "<", "=": "=", "==": "=", "0": "=", ">": ">", ">=": ">", "1": ">"}
_SIGNS = {"0": 0, "1": 1, "-1": -1, "2": 2, "free": 0, "f": 0, "+": 1, "hil": 1, "h": 1, "-": -1, "graver": 2, "g": 2}


def _one_of(words: Mapping[str, Entry], what: str) -> Callable[[str], Entry]:
    def read(word: str) -> Entry:
        if word not in words:
            raise InputError(f'"{word:.40}" is not {what}')
        return words[word]

    return read


def _bound(word: str) -> int | None:
    return None if word == "*" else integer(word)


@dataclass(frozen=True)
class Project:
    """The files that lie beside a stem, by suffix. Each is read when first asked for, and is None if it is absent."""

    stem: Path
    files: Mapping[str, Path]

    def path(self, suffix: str) -> Path:
        """Return the name that the project's file with this suffix has, or would have."""
        return self.stem.with_name(self.stem.name + suffix)

    def honouring(
        self, job: str, used: Collection[str], set_aside: Collection[str] = (), neutral: Mapping[str, str] | None = None
    ) -> tuple["Project", list[str]]:
        """Return the project with only the files that a job has `used`, and a note for each that it `set_aside`.

        Any other file is refused, unless all its entries are the `neutral` one, which changes nothing.
        """
        kept, notes, harmless = {}, [], {**NEUTRAL_ENTRIES, **(neutral or {})}
        for suffix, file in self.files.items():
            if suffix in (".mat", ".lat", *used):
                kept[suffix] = file
            elif self._is_all(suffix, harmless.get(suffix)):
                continue
            elif suffix in set_aside:
                notes.append(f"{file} is set aside, as {job} does not depend on it")
            elif suffix not in _ANSWERS:
                raise InputError(f"{file} cannot be applied to {job}; move it away to go on without it")
        return Project(self.stem, kept), notes

    def _is_all(self, suffix: str, entry: str | None) -> bool:
        words = read_text(self.files[suffix]).split()[2:] if entry else []
        return {_RELATIONS.get(word) if suffix == ".rel" else word for word in words} == {entry}

    def _words(self, suffix: str, size: int, each: str, read: Callable[[str], Entry]) -> tuple[Entry, ...] | None:
        """Read one row. Its header may give its length alone, as in the files that older versions of 4ti2 wrote."""
        if (file := self.files.get(suffix)) is None:
            return None
        words = read_text(file).split()
        headers = ["1", str(size)], [str(size), "1"], [str(size)]
        if len(words) <= size or words[: len(words) - size] not in headers:
            entries = counted(size, "entry", "entries")
            raise InputError(f'{file} must hold the header "1 {size}" and then {entries}, one for each {each}')
        try:
            return tuple(map(read, words[len(words) - size :]))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None

    def _vector(self, suffix: str, size: int, each: str) -> Array | None:
        return None if (entries := self._words(suffix, size, each, integer)) is None else exact_array(entries)

    def _rows(self, suffix: str) -> SparseRows | None:
        if (file := self.files.get(suffix)) is None:
            return None
        rows = read_labelled_matrix(file, moves=True).numbers
        if rows.width != self.width:
            raise InputError(
                f"{file} has {counted(rows.width, 'column')}, but the project has {self.width:,} variables"
            )
        return rows

    @cached_property
    def matrix(self) -> LabelledMatrix | None:
        return read_labelled_matrix(self.files[".mat"], moves=True) if ".mat" in self.files else None

    @cached_property
    def generators(self) -> LabelledMatrix | None:
        """The rows of `.lat`. With a matrix as well, they must span its kernel, if only over the rationals."""
        if (file := self.files.get(".lat")) is None:
            return None
        from toricperm_backends.linalg.lattice import in_kernel, rank

        table = read_labelled_matrix(file, moves=True)
        if self.matrix is not None:
            matrix, vectors = self.matrix.numbers, table.numbers
            fits = matrix.width == vectors.width and in_kernel(matrix, vectors).all()
            if not fits or rank(matrix) + rank(vectors) != matrix.width:
                raise InputError(f"{file} does not span the kernel of {self.files['.mat']}; move one of them away")
        return table

    @property
    def width(self) -> int:
        table = self.matrix or self.generators
        assert table is not None
        return table.numbers.width

    def _height(self, suffix: str) -> int:
        if self.matrix is None and suffix in self.files:
            raise InputError(
                f"{self.files[suffix]} refers to the rows of a matrix, but there is no {self.path('.mat')}"
            )
        return len(self.matrix.numbers) if self.matrix else 0

    @cached_property
    def signs(self) -> tuple[int, ...] | None:
        """1 for a non-negative variable, -1 for a non-positive one, 0 for a free one, and 2 for one of either sign."""
        return self._words(".sign", self.width, "variable", _one_of(_SIGNS, "a sign: use 1, -1, 0 or 2"))

    @cached_property
    def relations(self) -> tuple[str, ...] | None:
        """For each row of the matrix, "<", "=" or ">". The inequalities are not strict."""
        return self._words(".rel", self._height(".rel"), "row", _one_of(_RELATIONS, "a relation: use <, = or >"))

    @cached_property
    def rhs(self) -> Array | None:
        return self._vector(".rhs", self._height(".rhs"), "row")

    @cached_property
    def lower(self) -> tuple[int | None, ...] | None:
        return self._words(".lb", self.width, "variable", _bound)

    @cached_property
    def upper(self) -> tuple[int | None, ...] | None:
        return self._words(".ub", self.width, "variable", _bound)

    @cached_property
    def solution(self) -> Array | None:
        """The vector of `.zsol`, which names a fibre. It may have negative entries."""
        return self._vector(".zsol", self.width, "variable")

    @cached_property
    def cost(self) -> SparseRows | None:
        return self._rows(".cost")

    @cached_property
    def points(self) -> SparseRows | None:
        """The rows of `.feas`."""
        return self._rows(".feas")

    @cached_property
    def weights(self) -> tuple[SparseRows, Array] | None:
        """The rows of `.weights`, and from `.weights.max` the largest degree in each."""
        if (".weights" in self.files) != (".weights.max" in self.files):
            raise InputError(f"{self.path('.weights')} and {self.path('.weights.max')} are needed together")
        if (rows := self._rows(".weights")) is None:
            return None
        return rows, np.asarray(self._vector(".weights.max", len(rows), "row of weights"))

    @cached_property
    def markov(self) -> SparseRows | None:
        return self._rows(".mar")

    @cached_property
    def groebner(self) -> SparseRows | None:
        return self._rows(".gro")


def _beside(stem: Path) -> dict[str, Path]:
    return {suffix: file for suffix in SUFFIXES if stem.name and (file := Path(f"{stem}{suffix}")).is_file()}


def is_project(name: FilePath) -> bool:
    """Whether `read_project` finds a matrix or a lattice under this name."""
    path = file_path(name)
    return bool({".mat", ".lat"} & _beside(path).keys()) or (path.exists() and not path.is_dir())


def read_project(name: FilePath) -> Project:
    """Find the files of a project, given its stem, its `.mat` or `.lat` file, or a matrix file of any other name."""
    path = file_path(name)
    if not is_project(path):
        raise InputError(f"there is no file {path}, and no {path}.mat or {path}.lat")
    files, suffix = _beside(path), path.suffix.lower()
    if {".mat", ".lat"} & files.keys() and not (path.suffix and path.is_file()):
        return Project(path, files)
    if suffix in (".mat", ".lat"):
        return Project(path.with_suffix(""), _beside(path.with_suffix("")) | {suffix: path})
    return Project(path, files | {".mat": path})
