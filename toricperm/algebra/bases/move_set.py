"""A list of moves, held as arrays and seen as binomials."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary, plain_text
from toricperm._io.output import write_atomically
from toricperm._io.text_files import file_path
from toricperm.algebra.bases.binomial import Binomial
from toricperm_backends.budget import require_memory
from toricperm_backends.linalg.row_order import degrees_of
from toricperm_backends.matrix_text import text_chunks
from toricperm_backends.sparse_rows import Array, SparseRows

_DEGREES_SHOWN = 12


@dataclass(frozen=True, repr=False, eq=False)
class MoveSet(Summarised, Sequence[Binomial]):
    """Moves, one a row of `moves`, in the variables of the outcomes `labels`. `backend` computed them."""

    moves: SparseRows
    labels: Sequence[Any]
    backend: str
    version: str | None

    @property
    def title(self) -> str:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.moves)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[row] for row in range(len(self))[index]]
        return Binomial.from_entries(*self.moves.row(range(len(self))[operator.index(index)]), self.labels)

    def __iter__(self) -> Iterator[Binomial]:
        return self._binomials(self._listed_labels())

    def _listed_labels(self) -> Sequence[Any]:
        """Return the labels, made once each if most will be needed."""
        return tuple(self.labels) if len(self.moves.values) > self.moves.width else self.labels

    def _binomials(self, labels: Sequence[Any]) -> Iterator[Binomial]:
        for row in range(len(self)):
            columns, values = self.moves.row(row)
            yield Binomial.from_entries(columns.tolist(), values.tolist(), labels)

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

    def to_sympy(self) -> list[Any]:
        return [binomial.to_sympy() for binomial in self]

    def to_latex(self, limit: int | None = None) -> str:
        """Return the binomials, or the first `limit`, one a line, for mathematics mode."""
        lines = [binomial.to_latex() for binomial in (self if limit is None else self[:limit])]
        if len(lines) < len(self):
            lines.append(rf"\text{{and {len(self) - len(lines):,} more}}")
        return "\\begin{array}{l}\n" + " \\\\\n".join(lines) + "\n\\end{array}"

    def to_4ti2(self) -> str:
        require_memory(6 * len(self) * self.moves.width, f"the text of {len(self):,} moves")
        return b"".join(text_chunks(self.moves)).decode()

    def _macaulay2_lines(self) -> Iterator[str]:
        yield f"-- {self.title}\n"
        for column, label in enumerate(self.labels, 1):
            yield f"-- x_{column}: {plain_text(str(label))}\n"
        yield f"R = QQ[x_1..x_{self.moves.width}];\nI = ideal matrix(R, {{{{\n"
        for row, binomial in enumerate(self._binomials(self.labels), 1):
            yield f"  {binomial.to_macaulay2()}{',' if row < len(self) else ''}\n"
        yield "}});\n"

    def to_macaulay2(self) -> str:
        """Return a script that defines the ring R and the ideal I of these binomials."""
        return "".join(self._macaulay2_lines())

    def destination(self, path: str | os.PathLike[str]) -> Path:
        """Return the file that `save(path)` writes."""
        return file_path(path)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write 4ti2's format, or a Macaulay2 script if the name ends in .m2, and return the file written."""
        if file_path(path).suffix.lower() == ".m2":
            return write_atomically(self.destination(path), map(str.encode, self._macaulay2_lines()))
        return write_atomically(self.destination(path), text_chunks(self.moves), 2 * len(self) * self.moves.width)

    def _facts(self) -> list[tuple[str, str]]:
        degrees = [f"{count:,} of degree {degree}" for degree, count in self.degrees.items()]
        if len(degrees) > _DEGREES_SHOWN:
            degrees = [f"{self.move_degrees.min()} to {self.move_degrees.max()}"]
        return [("degrees", ", ".join(degrees) or "none"), ("backend", f"{self.backend} {self.version or ''}")]

    def summary(self) -> Summary:
        rows = [[binomial.shortened()] for binomial in self[:ROWS_SHOWN]]
        return Summary(self.title, self._facts(), rows=rows, omitted=len(self) - len(rows))

    def _repr_html_(self) -> str:
        """Show the facts as a table, and the first binomials as mathematics where that is safe and short."""
        if not self or not all(binomial.suits_a_notebook() for binomial in self[:ROWS_SHOWN]):
            return self.summary().html()
        facts = Summary(self.title, self._facts()).html()
        return f"<div>{facts}<div>$${self.to_latex(ROWS_SHOWN)}$$</div></div>"
