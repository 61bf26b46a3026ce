"""A list of moves, held as arrays and seen as binomials."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, overload

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary, plain_text
from toricperm._core.types import FilePath
from toricperm._io.archive import SUFFIX, archive_bytes, builds, storable
from toricperm._io.output import format_of, write_atomically
from toricperm._io.text_files import file_path
from toricperm.algebra.bases import formats
from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.bases.lattice import Lattice
from toricperm.errors import InputError
from toricperm_backends.budget import require_memory
from toricperm_backends.linalg.lattice import in_kernel
from toricperm_backends.linalg.row_order import degrees_of
from toricperm_backends.matrix_text import text_chunks
from toricperm_backends.sparse_rows import Array, SparseRows

if TYPE_CHECKING:
    from sympy import Expr

Kind = TypeVar("Kind", bound=Callable[..., "MoveSet"])
_DEGREES_SHOWN = 12


@dataclass(frozen=True, repr=False, eq=False)
class MoveSet(Summarised, Sequence[Binomial]):
    """An immutable sequence of moves, each of which it gives as a `Binomial`.

    It is the base of every kind of basis. Two are equal if their kind, moves, labels and grounds are.

    Attributes
    ----------
    moves : SparseRows
        One move a row, in exact integers. `to_array` gives them as a numpy array.
    labels : sequence
        The outcome that each column stands for.
    backend, version : str
        What computed the moves. The version is None if no program did.
    design : SparseRows or None
        The matrix in whose kernel the moves lie, if it is known.
    lattice : Lattice or None
        It stands in place of `design` if the moves are of a lattice that is not saturated, or has free variables.

    Examples
    --------
    >>> import toricperm as tp
    >>> moves = tp.markov_basis([[1, 1, 1, 1], [0, 1, 2, 3]])
    >>> len(moves), moves[0]
    (3, x[1]*x[4] - x[2]*x[3])
    """

    moves: SparseRows
    labels: Sequence[Any]
    backend: str
    version: str | None
    design: SparseRows | None = field(default=None, kw_only=True)
    lattice: Lattice | None = field(default=None, kw_only=True)

    @property
    def title(self) -> str:
        """One line that says what the moves are."""
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.moves)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Binomial: ...

    @overload
    def __getitem__(self, index: slice) -> list[Binomial]: ...

    def __getitem__(self, index: SupportsIndex | slice) -> Binomial | list[Binomial]:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        return Binomial.from_entries(*self.moves.row(range(len(self))[operator.index(index)]), self.labels)

    def __iter__(self) -> Iterator[Binomial]:
        # Lazy labels are made once each, if most will be needed.
        listed = len(self.moves.values) > self.moves.width and not isinstance(self.labels, range)
        labels = tuple(self.labels) if listed else self.labels
        for row in range(len(self)):
            columns, values = self.moves.row(row)
            yield Binomial.from_entries(columns.tolist(), values.tolist(), labels)

    def _identity(self) -> list[object]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return [*(values | {"labels": list(self.labels)}).values()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, MoveSet) and self.title == other.title and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self.moves)

    @cached_property
    def move_degrees(self) -> Array:
        """The degree of each move: that of its larger side."""
        return degrees_of(self.moves)

    @property
    def degrees(self) -> dict[int, int]:
        """The number of moves of each degree."""
        degrees, counts = np.unique(self.move_degrees, return_counts=True)
        return dict(zip(degrees.tolist(), counts.tolist(), strict=True))

    def to_array(self) -> Array:
        """Return one move a row, as int64, or as Python integers if they are too large for that."""
        require_memory(8 * len(self) * self.moves.width, f"a dense array of {len(self):,} moves")
        dense = self.moves.to_dense()
        return dense if dense.dtype == object else dense.astype(np.int64, copy=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.to_array(), dtype)

    def to_dict(self) -> dict[str, Any]:
        """Return what is known of the moves, without the moves themselves, as JSON can hold it."""
        return {"size": len(self), "degrees": self.degrees, "backend": self.backend, "version": self.version}

    def to_sympy(self) -> list[Expr]:
        """Return the binomials as sympy expressions."""
        return [binomial.to_sympy() for binomial in self]

    def to_latex(self, limit: int | None = None) -> str:
        """Return the binomials, one a line, for mathematics mode.

        Parameters
        ----------
        limit : int, optional
            Write only so many, and count the rest.
        """
        lines = [binomial.to_latex() for binomial in (self if limit is None else self[:limit])]
        if len(lines) < len(self):
            lines.append(rf"\text{{and {len(self) - len(lines):,} more}}")
        return "\\begin{array}{l}\n" + " \\\\\n".join(lines) + "\n\\end{array}"

    def to_4ti2(self) -> str:
        """Return the moves as a file in 4ti2's format holds them."""
        require_memory(6 * len(self) * self.moves.width, f"the text of {len(self):,} moves")
        return b"".join(text_chunks(self.moves)).decode()

    def to_macaulay2(self) -> str:
        """Return a script that defines the ring R and the ideal I of these binomials."""
        return "".join(self._macaulay2_lines())

    def _comments(self) -> list[str]:
        """Return the lines that head a script."""
        return [self.title]

    def _macaulay2_ring(self) -> str:
        return f"QQ[x_1..x_{self.moves.width}]"

    def _macaulay2_lines(self) -> Iterator[str]:
        if self.lattice is not None and self.lattice.free:
            raise InputError("moves with free variables generate no ideal of a polynomial ring; use another format")
        yield from (f"-- {comment}\n" for comment in self._comments())
        for column, label in enumerate(self.labels, 1):
            yield f"-- x_{column}: {plain_text(str(label))}\n"
        yield f"R = {self._macaulay2_ring()};\nI = ideal matrix(R, {{{{\n"
        for row, binomial in enumerate(self, 1):
            yield f"  {binomial.to_macaulay2()}{',' if row < len(self) else ''}\n"
        yield "}});\n"

    def _latex_lines(self) -> Iterator[str]:
        yield from (f"% {comment}\n" for comment in self._comments())
        yield "% For \\input, with the package amsmath.\n\\begin{flushleft}\n"
        yield from (f"${binomial.to_latex()}$\\par\n" for binomial in self)
        yield "\\end{flushleft}\n"

    def _write(self, path: Path) -> Path:
        formats.require_format_of_moves(path, self.moves.width)
        chunks: Iterable[bytes]
        kind, least_size = format_of(path), 2 * len(self) * self.moves.width
        if kind in formats.SCRIPTS:
            chunks, least_size = map(str.encode, self._macaulay2_lines() if kind == ".m2" else self._latex_lines()), 0
        elif kind in (SUFFIX, ".xlsx"):
            content = archive_bytes(self) if kind == SUFFIX else formats.workbook_of_moves(self.moves, self.labels)
            chunks, least_size = [content], len(content)
        elif kind == ".json":
            chunks = formats.json_chunks(self.moves, self.labels, {"title": self.title, **self.to_dict()})
        elif kind in formats.SEPARATORS:
            chunks = formats.table_chunks(self.moves, self.labels, formats.SEPARATORS[kind])
        else:
            chunks = text_chunks(self.moves)
        return write_atomically(path, chunks, least_size)

    def save(self, path: FilePath) -> Path:
        """Write the moves in the format that the file's name ends in, and return the file written.

        Parameters
        ----------
        path : str or path
            A name in ``.tpz`` keeps everything, so that `load_basis` returns an equal object. The endings ``.csv``,
            ``.tsv``, ``.xlsx`` and ``.json`` give the moves under the names of the outcomes, ``.m2`` a Macaulay2
            script and ``.tex`` LaTeX. An ending that names no format, and ``.mar``, give 4ti2's format.
        """
        return self._write(file_path(path))

    def _stored(self) -> tuple[str, dict[str, Any]]:
        """A kind of moves without a tag of its own is kept with its title."""
        return TitledMoves(
            self.moves, self.labels, self.backend, self.version, self.title, design=self.design, lattice=self.lattice
        )._stored()

    def _facts(self) -> list[tuple[str, str]]:
        degrees = [f"{count:,} of degree {degree}" for degree, count in self.degrees.items()]
        if len(degrees) > _DEGREES_SHOWN:
            degrees = [f"{self.move_degrees.min()} to {self.move_degrees.max()}"]
        return [("degrees", ", ".join(degrees) or "none"), ("backend", f"{self.backend} {self.version or ''}")]

    def summary(self) -> Summary:
        """Return what the moves print."""
        rows = [[binomial.shortened()] for binomial in self[:ROWS_SHOWN]]
        return Summary(self.title, self._facts(), rows=rows, omitted=len(self) - len(rows))

    def _repr_html_(self) -> str:
        """Show the facts as a table, and the first binomials as mathematics where that is safe and short."""
        if not self or not all(binomial._suits_a_notebook() for binomial in self[:ROWS_SHOWN]):
            return self.summary().html()
        facts = Summary(self.title, self._facts()).html()
        return f"<div>{facts}<div>$${self.to_latex(ROWS_SHOWN)}$$</div></div>"


def require_moves(matrix: SparseRows | Lattice, moves: SparseRows, what: str) -> None:
    """Refuse rows that are not in the kernel, or in the lattice, in exact arithmetic."""
    if isinstance(matrix, Lattice):
        inside, home = matrix._group.contains(moves), "the lattice"
    else:
        inside, home = in_kernel(matrix, moves), "the kernel of the matrix"
    if len(wrong := np.flatnonzero(~inside)):
        raise InputError(f"row {wrong[0] + 1} of {what} is not in {home}, so it is no move")


def _checked(loaded: MoveSet) -> MoveSet:
    matrices = [loaded.moves] if loaded.design is None else [loaded.moves, loaded.design]
    for rows in matrices:
        whole = rows.values.dtype == np.int64 or all(type(value) is int for value in rows.values)
        if not whole or rows.width != len(loaded.labels):
            raise ValueError("the moves, the matrix and the labels do not fit together")
    for home in loaded.design, loaded.lattice:
        if home is not None:
            require_moves(home, loaded.moves, "its moves")
    return loaded


def saved_as(tag: str) -> Callable[[Kind], Kind]:
    """Let a kind of moves be saved in an archive. On loading, its moves are checked against its matrix."""

    def register(kind: Kind) -> Kind:
        storable(tag)(kind)
        builds(tag)(lambda **stored: _checked(kind(**stored)))
        return kind

    return register


@saved_as("moves")
@dataclass(frozen=True, repr=False, eq=False)
class TitledMoves(MoveSet):
    """Moves of some other kind, as they are loaded."""

    heading: str

    @property
    def title(self) -> str:
        """One line that says what the moves are."""
        return self.heading

    def _identity(self) -> list[object]:
        """The heading is compared as the title, so that these equal the moves that were saved."""
        return super()._identity()[:-1]


@saved_as("indispensable moves")
@dataclass(frozen=True, repr=False, eq=False)
class IndispensableMoves(MoveSet):
    """The moves that, up to sign, every Markov basis holds.

    `MinimalBases.indispensable` gives them. They have the members of a `MoveSet`.

    Examples
    --------
    >>> import toricperm as tp
    >>> list(tp.minimal_bases([[1, 1, 2]]).indispensable)
    [x[1] - x[2]]
    """

    @property
    def title(self) -> str:
        """One line that says what the moves are."""
        return f"Indispensable moves: {len(self):,}"
