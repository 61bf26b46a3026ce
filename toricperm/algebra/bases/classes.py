"""A basis as a paper would print it: one move of each symmetry class."""

from __future__ import annotations

import csv
import io
import json
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.types import FilePath
from toricperm._core.wording import counted, format_count
from toricperm._io.archive import SUFFIX, archive_bytes, builds
from toricperm._io.output import format_of, write_atomically
from toricperm._io.spreadsheets import workbook_bytes
from toricperm._io.text_files import file_path
from toricperm.algebra.bases import formats, partial_files
from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.bases.move_set import MoveSet, require_moves
from toricperm.algebra.bases.symmetry_words import latex_symmetry
from toricperm.algebra.design import move_rows
from toricperm_backends.budget import UNLIMITED
from toricperm_backends.sparse_rows import SparseRows

_KEYS = ("orbit_size", "degree", "move", "fibre_orbit", "fibres", "moves_needed")
_HEADER = ("fibre orbit", "fibres", "moves needed", "orbit size", "degree", "move")
_LEGEND = (
    "Each line is an orbit of moves, of which a minimal basis needs only some. "
    "Lines with one fibre orbit serve the same fibres."
)


@dataclass(frozen=True, repr=False)
class BasisClasses(Summarised):
    """A minimal Markov basis up to the column permutations that keep the kernel.

    The symmetries permute the fibres that need moves. One fibre of each orbit is taken, and its moves are sorted
    into orbits, which are the classes. A move and its negative count as one. All the orbits together are a Markov
    basis, but not always a minimal one.

    Attributes
    ----------
    basis : MarkovBasis
        The basis that the classes describe.
    moves : tuple of Binomial
        One move of each class.
    sizes : tuple of int
        The size of each move's orbit.
    fibre_orbits : tuple of int
        The orbit of fibres that each class serves, numbered from 1. Classes may share one.
    fibres : tuple of int
        The number of fibres in that orbit.
    moves_needed : tuple of int
        How many moves of each class make up a minimal basis. These add up to the length of `basis`.
    group_order : int
        The number of symmetries.

    Examples
    --------
    Three counts with a fixed sum have one orbit of three moves, and any two of them are a basis.

    >>> import toricperm as tp
    >>> classes = tp.markov_basis([[1, 1, 1]]).classes()
    >>> classes.sizes, classes.moves_needed, classes.group_order
    ((3,), (2,), 6)
    """

    basis: MoveSet
    moves: tuple[Binomial, ...]
    sizes: tuple[int, ...]
    fibre_orbits: tuple[int, ...]
    fibres: tuple[int, ...]
    moves_needed: tuple[int, ...]
    group_order: int

    def __len__(self) -> int:
        return len(self.moves)

    @cached_property
    def generators(self) -> tuple[tuple[int, ...], ...]:
        """Generators of the group. Each lists the column that every column goes to, counted from 0."""
        from toricperm_backends.native.symmetry.search import column_symmetries

        assert self.basis.design is not None
        return tuple(map(tuple, column_symmetries(self.basis.design, UNLIMITED).generators.tolist()))

    def _lines(self) -> list[tuple[int, int, int, int, Binomial]]:
        return list(zip(self.fibre_orbits, self.fibres, self.moves_needed, self.sizes, self.moves, strict=True))

    def records(self) -> list[dict[str, int | str]]:
        """Return a row for each class, as `pandas.DataFrame` takes them.

        The keys are ``orbit_size``, ``degree``, ``move``, ``fibre_orbit``, ``fibres`` and ``moves_needed``.
        """
        return [
            dict(zip(_KEYS, (size, move.degree, str(move), orbit, fibres, needed), strict=True))
            for orbit, fibres, needed, size, move in self._lines()
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return what is known of the basis, with ``group_order`` and the records as ``classes``."""
        return self.basis.to_dict() | {"group_order": self.group_order, "classes": self.records()}

    def to_csv(self) -> str:
        """Return the records as a CSV table."""
        text = io.StringIO()
        table = csv.DictWriter(text, _KEYS, lineterminator="\n")
        table.writeheader()
        table.writerows(self.records())
        return text.getvalue()

    def to_latex(self) -> str:
        """Return the table as a LaTeX ``tabular``, and after it a paragraph with the group's generators.

        A generator that relabels or inverts orderings is written as a product, and any other as cycles of variables.
        """
        rows = [(*counts, move.degree, f"${move.to_latex()}$") for *counts, move in self._lines()]
        header, *lines = (" & ".join(map(str, row)) + " \\\\\n" for row in (_HEADER, *rows))
        table = f"\\begin{{tabular}}{{rrrrrl}}\n{header}\\hline\n{''.join(lines)}\\end{{tabular}}\n"
        generators = ";\n".join(latex_symmetry(images, self.basis.labels) for images in self.generators)
        group = f"has order {self.group_order}, and is generated by\n{generators}" if generators else "is trivial"
        return f"{table}\nThe group of symmetries {group}.\n"

    def _write(self, path: Path) -> Path:
        formats.require_format_of_classes(path)
        comments = "".join(f"% {comment}\n" for comment in self.basis._comments())
        writers = {
            SUFFIX: lambda: archive_bytes(self),
            ".xlsx": lambda: workbook_bytes({"classes": [_KEYS, *(list(row.values()) for row in self.records())]}),
            ".json": lambda: json.dumps(self.to_dict()).encode() + b"\n",
            ".tex": lambda: (comments + self.to_latex()).encode(),
        }
        return write_atomically(path, [writers.get(format_of(path), lambda: self.to_csv().encode())()])

    def save(self, path: FilePath) -> Path:
        """Write the table, and return the file written. For a truncated basis, ``.partial`` is added to the name.

        Parameters
        ----------
        path : str or path
            A name in ``.csv``, ``.xlsx``, ``.json`` or ``.tex``; one that names no format gives CSV. A name in
            ``.tpz`` also keeps the basis, so that `load_basis` returns an equal object.
        """
        if not self.basis.to_dict()["complete"]:
            return partial_files.write_beside(partial_files.partial_name(file_path(path)), self._write)
        saved = self._write(file_path(path))
        partial_files.remove_stale(saved, self.basis)
        return saved

    def _stored(self) -> tuple[str, dict[str, Any]]:
        held = {field.name: getattr(self, field.name) for field in fields(self)}
        return "basis classes", held | {"moves": move_rows(self.moves, self.basis.moves.width)}

    def summary(self) -> Summary:
        """Return what the classes print."""
        whole = self.basis.summary()
        group = f"{counted(len(self), 'class', 'classes')} under a group of order {format_count(self.group_order)}"
        rows = [
            (*map(format_count, counts), str(move.degree), move.shortened())
            for *counts, move in self._lines()[:ROWS_SHOWN]
        ]
        notes = [_LEGEND] * (self.sizes != self.moves_needed)
        return Summary(whole.title, [*whole.facts, ("symmetry", group)], _HEADER, rows, len(self) - len(rows), notes)


@builds("basis classes")
def _loaded(basis: MoveSet, moves: SparseRows, **counts: Any) -> BasisClasses:
    if not isinstance(basis, MoveSet) or basis.design is None or moves.width != basis.moves.width:
        raise ValueError("the classes do not fit their basis")
    require_moves(basis.design, moves, "its classes")
    classes = BasisClasses(basis, tuple(replace(basis, moves=moves)), **counts)
    if sum(needed for _, _, needed, _, _ in classes._lines()) != len(basis):
        raise ValueError("the classes do not add up to their basis")
    return classes
