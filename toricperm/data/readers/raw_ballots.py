"""Ballots as they were cast, and the steps that every reader takes from them to `Ballots`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal
from unicodedata import normalize

import numpy as np

from toricperm._core.wording import counted, listing, shortened
from toricperm._io.cells import MARK, MISSING
from toricperm._io.table import Table, first
from toricperm.data.ballots import BLANK, Ballots, Partial, closed_up, spelled
from toricperm.data.provenance import Provenance
from toricperm_backends.sparse_rows import Array

ReadAs = Literal["orderings", "rankings"]
Spoilt = Literal["skip", "stop", "drop"]
OVERVOTE = BLANK - 1

_RARE = 1 / 3  # Names beyond the number of places are taken for slips if at most this share of the rows has one.
_SLIPS = 2  # Where ballots are known to be short, a name must also be on at most this many rows.


@dataclass(frozen=True)
class Reading:
    """What the user says of the ballots."""

    read_as: ReadAs | None = None
    partial: Partial | None = None
    items: tuple[str, ...] | None = None
    drop: Sequence[str] = ()
    spoilt: Spoilt | None = None
    complete_only: bool = False


def choice(option: str, value: str) -> str:
    """Spell an answer to a question, for the command line and for Python."""
    return f'\n  --{option} {value} (in Python, {"read_as" if option == "as" else option}="{value}")'


@dataclass(frozen=True)
class RawBallots:
    """A ballot for each row of `table`, laid out as in `Ballots`, but any place may be `BLANK` or `OVERVOTE`.

    `skipped` marks where a place was passed over, at that column or just before it. `declared` says that the source
    lists its items, so that none can be a slip of the pen.
    """

    table: Table
    items: Sequence[str]
    orderings: Array
    tied: Array
    skipped: Array
    counts: Array
    provenance: Provenance
    groups: tuple[Sequence[str], Array] | None = None
    declared: bool = True

    def checked(self, reading: Reading) -> Ballots:
        """Strike the dropped items, mend or refuse spoilt ballots, and tally."""
        raw = self._on_items(reading)
        if not (raw.orderings[raw.counts > 0] >= 0).any():
            raise self.table.error("there are no ballots")
        if len(raw.items) < 2:
            raise self.table.error("rankings need at least two items")
        if not (raw.declared or reading.items):
            raw._refuse_strays(reading)
        return raw._unspoilt(reading.spoilt)._tallied(reading)

    def _on_items(self, reading: Reading) -> "RawBallots":
        known = list(dict.fromkeys([*self.items, *(reading.items or ())]))
        if unknown := [name for name in reading.drop if name not in known and not MARK.fullmatch(name)]:
            raise self.table.error(f'there is no item "{unknown[0]}"; the items are {listing(known)}')
        struck = [name for name in known if name in reading.drop or name in self.provenance.dropped]
        items = [name for name in reading.items or self.items if name not in struck]
        position = dict.fromkeys(struck, BLANK) | {name: index for index, name in enumerate(items)}
        for index, name in enumerate(self.items):
            if name not in position and (uses := self.orderings == index).any():
                raise self.table.error(f'"{name}" is not one of the items {listing(items)}', first(uses)[0])
            if name not in position:
                raise self.table.error(f'--items leaves out "{name}"; to remove it, use --drop')
        renamed = np.array([*map(position.__getitem__, self.items), OVERVOTE, BLANK], np.int32)
        orderings = self.orderings if items == self.items else renamed[self.orderings]
        return replace(
            self, items=items, orderings=orderings, provenance=replace(self.provenance, dropped=tuple(struck))
        )

    def _refuse_strays(self, reading: Reading) -> None:
        """A slip of the pen would become an item, and change every fit. Stop at names that look like one."""
        listed = self.orderings >= 0
        uses, longest = np.bincount(self.orderings[listed], minlength=len(self.items)), listed.sum(axis=1).max()
        by_use = np.argsort(-uses, kind="stable").tolist()
        strays, spelling = {}, dict[str, int]()
        for item in by_use:
            usual = spelling.setdefault(
                "".join(normalize("NFKC", self.items[item]).casefold().split()).strip("."), item
            )
            if usual != item and not (np.isin(self.orderings, (item, usual)).sum(axis=1) > 1).any():
                strays[item] = f'elsewhere there is "{self.items[usual]}"'
            if (
                self.items[item].casefold() in {*MISSING, "0"}
                and len(by_use) > longest
                and only_ends(self.orderings, item)
            ):
                strays[item] = "it only ever ends a ballot, so it may stand for an empty cell"
        rare = [item for item in by_use[longest:] if "write" not in self.items[item].casefold()]
        if rare and len(listed) > 2 and reading.partial != "subset":
            short = reading.partial or reading.complete_only
            if np.isin(self.orderings, rare).any(axis=1).sum() <= max(1, _RARE * len(listed)) and (
                not short or longest > 2 and uses[rare[-1]] <= _SLIPS
            ):
                strays.setdefault(rare[-1], f"most rows use only {longest} other items")
        for item, why in strays.items():
            advice = "correct it, strike it with --drop, or if it is an item, list all the items with --items"
            raise self.table.error(
                f'"{self.items[item]}" is an unknown item ({why}); {advice}', first(self.orderings == item)[0]
            )

    def _unspoilt(self, rule: Spoilt | None) -> "RawBallots":
        listed, ordered = self.orderings >= 0, np.sort(self.orderings)
        twice = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)
        repeats, rows = np.zeros(listed.shape, bool), np.unique(np.nonzero(twice)[0])
        repeats[rows[:, None], np.argsort(self.orderings[rows], kind="stable")[:, 1:]] = twice[rows]
        gaps, overvotes = np.logical_or.accumulate(self.skipped, axis=1) & listed, self.orderings == OVERVOTE
        faults = (gaps | repeats | overvotes) & (self.counts > 0)[:, None]
        orderings, counts, provenance = self.orderings, self.counts, replace(self.provenance, spoilt_rule=rule)
        if faults.any():
            kinds = {"spoilt": faults, "gaps": gaps, "repeats": repeats, "overvotes": overvotes}
            provenance = replace(provenance, **{name: int(counts @ kind.any(axis=1)) for name, kind in kinds.items()})  # type: ignore[arg-type]
            if rule is None:
                row, column = first(faults)
                problem = (
                    "a place holds an overvote"
                    if overvotes[row, column]
                    else f'"{self.items[orderings[row, column]]}" '
                )
                problem += (
                    "appears twice in one ballot"
                    if repeats[row, column]
                    else "follows an empty place" * bool(gaps[row, column])
                )
                raise self.table.error(
                    f"{problem}. Of {counted(int(counts.sum()), 'ballot')}, these are spoilt: {provenance._faults()}. Say what to do:"
                    f"{choice('spoilt', 'skip')}: pass over each fault, and move the later choices up"
                    f"{choice('spoilt', 'stop')}: end the ballot at its first fault"
                    f"{choice('spoilt', 'drop')}: leave the ballot out",
                    row,
                )
            listed &= ~(np.logical_or.accumulate(faults, axis=1) if rule == "stop" else repeats)
            counts = np.where(faults.any(axis=1), 0, counts) if rule == "drop" else counts
        orderings, tied = np.where(listed, orderings, BLANK), self.tied & listed
        rows = np.unique(np.nonzero(listed[:, 1:] > listed[:, :-1])[0])
        orderings[rows], tied[rows] = closed_up(orderings[rows], np.cumsum(~self.tied[rows], axis=1))
        return replace(self, orderings=orderings, tied=tied, counts=counts, provenance=provenance)

    def _tallied(self, reading: Reading) -> Ballots:
        if not (reading.partial or reading.complete_only):
            lengths = (self.orderings != BLANK).sum(axis=1)
            if (short := (lengths > 0) & (lengths < len(self.items) - 1) & (self.counts > 0)).any():
                (row,) = first(short)
                shown = shortened(spelled(self.items, self.orderings[row], self.tied[row]))
                rest = listing(np.delete(self.items, self.orderings[row, : lengths[row]]))
                raise self.table.error(
                    f"this ballot lists {lengths[row]} of the {len(self.items)} items, which can mean two things. Say which:"
                    f"{choice('partial', 'top-k')}: {shown}, and below that {rest}"
                    f"{choice('partial', 'subset')}: {shown}, in the absence of {rest}",
                    row,
                )
        partial, groups = reading.partial or "top-k", self.groups
        ballots = Ballots.tally(self.items, self.orderings, self.counts, tied=self.tied, partial=partial, groups=groups)
        return replace(ballots, provenance=self.provenance + ballots.provenance)


def only_ends(orderings: Array, item: int) -> bool:
    return bool(np.isin(orderings[:, 1:][orderings[:, :-1] == item], (item, BLANK)).all())
