"""A Markov basis, with what is known of it and why."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from toricperm._core.wording import counted
from toricperm._io.output import is_stream
from toricperm.algebra.bases.move_set import MoveSet
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import SparseRows

if TYPE_CHECKING:
    from toricperm.algebra.bases.classes import BasisClasses

PARTIAL = ".partial"
_WEIGHTS_SHOWN = 30


@dataclass(frozen=True, repr=False, eq=False)
class MarkovBasis(MoveSet):
    """Moves in the kernel of the matrix `design`.

    They connect every fibre only if `complete`; `grounds` gives the proof, or says how far they go. With
    `max_degree`, they are all the minimal generators up to that degree in `grading`.
    """

    design: SparseRows | None
    complete: bool
    minimal: bool
    grounds: str
    max_degree: int | None = None
    grading: tuple[int, ...] | None = None

    @property
    def truncated(self) -> bool:
        return self.max_degree is not None and not self.complete

    @property
    def title(self) -> str:
        size = f"{counted(len(self), 'move')} in {counted(self.moves.width, 'variable')}"
        if self.complete:
            return f"{'Minimal Markov' if self.minimal else 'Markov'} basis: {size}"
        if self.truncated:
            return f"Markov basis TRUNCATED at degree {self.max_degree}: {size}"
        return f"INCOMPLETE or unproved Markov basis: {size}"

    def _grading_text(self) -> str:
        if self.grading is None or set(self.grading) == {1}:
            return "total degree (every variable has degree 1)"
        more = " ..." if len(self.grading) > _WEIGHTS_SHOWN else ""
        return f"the variables have degrees {' '.join(map(str, self.grading[:_WEIGHTS_SHOWN]))}{more}"

    def _facts(self) -> list[tuple[str, str]]:
        facts = [*super()._facts(), ("complete", f"{'yes' if self.complete else 'no'}; {self.grounds}")]
        if self.complete and not len(self) and self.design is not None and len(self.design) > self.design.width:
            facts.append(("hint", "the matrix has more rows than columns; if its rows are the outcomes, transpose it"))
        return [*facts, ("grading", self._grading_text())] if self.truncated else facts

    def destination(self, path: str | os.PathLike[str]) -> Path:
        """Return the file that `save(path)` writes: .partial is added unless the basis is complete."""
        asked = super().destination(path)
        if self.complete or asked.suffix == PARTIAL or is_stream(asked) or asked.is_dir():
            return asked
        return asked.with_name(asked.name + PARTIAL)

    def classes(self, **limits: Any) -> BasisClasses:
        """Return one move of each class under the matrix's symmetries, and the sizes of the classes.

        `limits` are `threads`, `timeout`, `memory`, `executor` and `progress`, as for `markov_basis`.
        """
        from toricperm.algebra.bases.classes import symmetry_classes

        if self.design is None or not (self.minimal and (self.complete or self.truncated)):
            raise InputError("symmetry classes need a minimal basis that is complete, or complete to a degree")
        return symmetry_classes(self, self.design, **limits)
