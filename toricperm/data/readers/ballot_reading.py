"""What every reader of rankings shares: the user's options, counts, and the checks on the ballots read."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from toricperm._core.display import plain_text
from toricperm._core.wording import listing, shortened
from toricperm._io.cells import MAX_COUNT, count
from toricperm.data.ballots import BLANK, Ballots, Partial, spelled
from toricperm.errors import InputError
from toricperm_backends.sparse_rows import Array


@dataclass(frozen=True)
class Reading:
    """Where ballots come from, and what the user says of them. A `unit` is a "line" or a "row"."""

    source: str
    unit: str = "line"
    read_as: str | None = None
    partial: Partial | None = None
    items: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.read_as not in (None, "orderings", "rankings"):
            raise InputError(f'--as takes "orderings" or "rankings", not "{self.read_as}"')
        if self.partial not in (None, "top-k", "subset"):
            raise InputError(f'--partial takes "top-k" or "subset", not "{self.partial}"')
        if self.items is not None:
            if len(self.items) < 2 or "" in self.items:
                raise InputError("--items needs two or more names, with commas between them")
            name, times = Counter(self.items).most_common(1)[0]
            if times > 1:
                raise InputError(f'--items names "{name}" twice')

    def error(self, line: int | None, problem: str) -> InputError:
        where = self.source if line is None else f"{self.source}, {self.unit} {line}"
        return InputError("\n".join(map(plain_text, f"{where}: {problem}".split("\n"))))

    def option(self, name: str, value: str) -> str:
        """Spell an option for the command line and for Python."""
        return f'--{name} {value} (in Python, {"read_as" if name == "as" else name}="{value}")'

    def count(self, text: str, line: int) -> int:
        """Read the number of people who cast a ballot."""
        try:
            return count(text)
        except InputError as error:
            raise self.error(line, str(error)) from None


def natural_key(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """Sort "item 2" before "item 10"."""
    parts = enumerate(re.split(r"([0-9]+)", name.casefold()))
    return [(len(part.lstrip("0")), part.lstrip("0")) if i % 2 else part for i, part in parts], name


@dataclass(frozen=True)
class RawBallots:
    """Ballots as read, one a line, laid out as in `Ballots` but not yet checked."""

    items: Sequence[str]
    orderings: Array
    tied: Array
    counts: Array
    lines: Array

    def checked(self, reading: Reading) -> Ballots:
        if not self.counts.any():
            raise reading.error(None, "there are no ballots")
        if self.counts.sum(dtype=float) > MAX_COUNT:
            raise reading.error(None, f"the counts add up to more than the limit of {MAX_COUNT:,} ballots")
        self._refuse_repeats(reading)
        raw = self if reading.items is None else self._with_items(reading.items, reading)
        if len(raw.items) < 2:
            raise reading.error(None, "rankings need at least two items")
        partial = reading.partial or raw._top_k_unless_ambiguous(reading)
        return Ballots.tally(raw.items, raw.orderings, raw.counts, tied=raw.tied, partial=partial)

    def _refuse_repeats(self, reading: Reading) -> None:
        ordered = np.sort(self.orderings, axis=1)
        repeats = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != BLANK)
        for row, column in np.argwhere(repeats)[:1]:
            name = self.items[ordered[row, column]]
            raise reading.error(self.lines[row], f'"{name}" appears twice in one ballot')

    def _with_items(self, items: Sequence[str], reading: Reading) -> "RawBallots":
        position = {item: index for index, item in enumerate(items)}
        unknown = BLANK - 1
        renamed = np.array([*(position.get(item, unknown) for item in self.items), BLANK], np.int32)
        orderings = renamed[self.orderings]
        for row, column in np.argwhere(orderings == unknown)[:1]:
            name = self.items[self.orderings[row, column]]
            raise reading.error(self.lines[row], f'"{name}" is not one of the items {listing(items)}')
        for index in np.flatnonzero(renamed == unknown)[:1]:
            raise reading.error(None, f'--items leaves out "{self.items[index]}"; to remove it, use --drop')
        return RawBallots(items, orderings, self.tied, self.counts, self.lines)

    def _top_k_unless_ambiguous(self, reading: Reading) -> Partial:
        lengths = (self.orderings != BLANK).sum(axis=1)
        for row in np.flatnonzero((lengths > 0) & (lengths < len(self.items) - 1) & (self.counts > 0))[:1]:
            listed = {self.items[item] for item in self.orderings[row, : lengths[row]]}
            shown = shortened(spelled(self.items, self.orderings[row], self.tied[row]))
            rest = listing([item for item in self.items if item not in listed])
            raise reading.error(
                self.lines[row],
                f"this ballot lists {len(listed)} of the {len(self.items)} items, which can mean two things. "
                f"Say which:\n  {reading.option('partial', 'top-k')}: {shown}, and below that {rest}\n"
                f"  {reading.option('partial', 'subset')}: {shown}, in the absence of {rest}",
            )
        return "top-k"
