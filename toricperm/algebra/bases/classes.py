"""A basis as a paper would print it: one move of each symmetry class."""

from __future__ import annotations

import csv
import io
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from toricperm._core.display import ROWS_SHOWN, Summarised, Summary
from toricperm._core.limits import limited
from toricperm._core.wording import counted, format_count
from toricperm._io.output import write_atomically
from toricperm.algebra.bases.binomial import Binomial
from toricperm.algebra.bases.markov_basis import MarkovBasis
from toricperm_backends.sparse_rows import SparseRows

_HEADER = ("orbit_size", "degree", "move")


@dataclass(frozen=True, repr=False, eq=False)
class BasisClasses(Summarised):
    """`moves[i]` stands for `sizes[i]` moves of `basis`, under `group_order` column permutations."""

    basis: MarkovBasis
    moves: tuple[Binomial, ...]
    sizes: tuple[int, ...]
    group_order: int

    def __len__(self) -> int:
        return len(self.moves)

    def records(self) -> list[dict[str, Any]]:
        """Return the orbit size, degree and text of each class, as `pandas.DataFrame` takes them."""
        return [
            dict(zip(_HEADER, (size, move.degree, str(move)), strict=True))
            for move, size in zip(self.moves, self.sizes, strict=True)
        ]

    def to_csv(self) -> str:
        text = io.StringIO()
        table = csv.DictWriter(text, _HEADER, lineterminator="\n")
        table.writeheader()
        table.writerows(self.records())
        return text.getvalue()

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write a CSV table, with .partial added to its name if the basis is truncated. Return the file."""
        return write_atomically(self.basis.destination(path), [self.to_csv().encode()])

    def summary(self) -> Summary:
        whole = self.basis.summary()
        classes = counted(len(self), "class", "classes")
        group = f"{classes} under a group of order {format_count(self.group_order)}"
        rows = [
            (f"{size:,}", str(move.degree), move.shortened())
            for move, size in zip(self.moves[:ROWS_SHOWN], self.sizes, strict=False)
        ]
        header = ("orbit size", "degree", "move")
        return Summary(whole.title, [*whole.facts, ("symmetry", group)], header, rows, len(self) - len(rows))


def symmetry_classes(basis: MarkovBasis, design: SparseRows, **limits: Any) -> BasisClasses:
    from toricperm_backends.native.symmetry.classes import move_classes

    with limited(**limits) as budget:
        found = move_classes(design, basis.moves, budget)
    moves = replace(basis, moves=found.moves)
    return BasisClasses(basis, tuple(moves), tuple(found.sizes.tolist()), found.group_order)
