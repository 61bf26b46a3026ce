"""Ballots as they were cast, and the steps that every reader takes from them to `Ballots`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from toricperm._core.wording import counted, listing, shortened
from toricperm._io.cells import MAX_COUNT, MISSING, loose_spelling, mark
from toricperm._io.table import Table, first
from toricperm.data.ballots import BLANK, Ballots, Partial, closed_up, spelled
from toricperm.data.provenance import Provenance
from toricperm_backends.sparse_rows import Array

ReadAs = Literal["orderings", "rankings"]
Spoilt = Literal["skip", "stop", "drop"]
OVERVOTE = BLANK - 1

_SPOILT_RULES = {
    "skip": "pass over each fault, and move the later choices up",
    "stop": "end the ballot at its first fault",
    "drop": "leave the ballot out",
}
_RARE = 1 / 3  # Names beyond the number of places are taken for slips if at most this share of the rows has one.
# Words that programs put in an unused place. Any of them could also be a name, or a choice on offer.
_FILLER = re.compile(r"\W?(blank|empty|unranked|unused|exhausted|no(selection|choice|vote|answer|preference))\W?")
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


def choice(option: str, value: str, meaning: str) -> str:
    """Spell an answer to a question, for the command line and for Python."""
    return f'\n  --{option} {value} (in Python, {"read_as" if option == "as" else option}="{value}"): {meaning}'


@dataclass(frozen=True)
class RawBallots:
    """A ballot for each row of `table`, laid out as in `Ballots`, but any place may be `BLANK` or `OVERVOTE`.

    `skipped` marks where a place was passed over, at that column or just before it. `declared` says that the source
    lists its items, so that none can be a slip of the pen. In an `official` record, a rare name is no slip either.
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
    official: bool = False
    weights: Array | None = None

    def checked(self, reading: Reading) -> Ballots:
        """Strike the dropped items, mend or refuse spoilt ballots, and tally."""
        raw = self._on_items(reading)
        if not (raw.orderings[raw.counts > 0] >= 0).any():
            raise self.table.error("there are no ballots")
        if raw.counts.sum(dtype=float) > MAX_COUNT:
            raise self.table.error(f"the counts add up to more than the limit of {MAX_COUNT:,} ballots")
        if len(raw.items) < 2:
            raise self.table.error("rankings need at least two items")
        if not (raw.declared or reading.items):
            raw._refuse_strays(reading)
        return raw._unspoilt(reading.spoilt)._tallied(reading)

    def _on_items(self, reading: Reading) -> "RawBallots":
        known = list(dict.fromkeys([*self.items, *(reading.items or ())]))
        if unknown := [name for name in reading.drop if name not in known and not mark(name)]:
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
        longest = 0 if reading.partial == "subset" or self.official else listed.sum(axis=1).max()
        spellings = list(map(loose_spelling, self.items))
        fillers = list(map(_FILLER.fullmatch, spellings))
        if len(set(spellings)) == len(spellings) and longest in (0, len(spellings)) and not any(fillers):
            return
        uses = np.bincount(self.orderings[listed], minlength=len(self.items))
        by_use, strays, usual = np.argsort(-uses, kind="stable").tolist(), {}, dict[str, int]()
        for item in by_use:
            other = usual.setdefault(spellings[item], item)
            if other != item and not (np.isin(self.orderings, (item, other)).sum(axis=1) > 1).any():
                strays[item] = f'elsewhere there is "{self.items[other]}"'
            blank = fillers[item] or (longest and self.items[item].casefold() in {*MISSING, "0"})
            if blank and only_ends(self.orderings, item):
                strays[item] = "it only ever ends a ballot, so it may stand for an empty cell"
        if longest and len(listed) > 2 and (rare := [i for i in by_use[longest:] if "write" not in spellings[i]]):
            seldom = np.isin(self.orderings, rare).any(axis=1).sum() <= max(1, _RARE * len(listed))
            if seldom and (
                not (reading.partial or reading.complete_only) or (longest > 2 and uses[rare[-1]] <= _SLIPS)
            ):
                strays.setdefault(rare[-1], f"most rows use only {longest} other items")
        if strays:
            item, why = next(iter(strays.items()))
            advice = "correct it, strike it with --drop, or if it is an item, list all the items with --items"
            problem = f'"{self.items[item]}" is an unknown item ({why}); {advice}'
            raise self.table.error(problem, first(self.orderings == item)[0])

    def _unspoilt(self, rule: Spoilt | None) -> "RawBallots":
        listed, ordered = self.orderings >= 0, np.sort(self.orderings)
        twice = (ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] >= 0)
        repeats, rows = np.zeros(listed.shape, bool), np.flatnonzero(twice.any(axis=1))
        repeats[rows[:, None], np.argsort(self.orderings[rows], kind="stable")[:, 1:]] = twice[rows]
        gaps, overvotes = np.logical_or.accumulate(self.skipped, axis=1) & listed, self.orderings == OVERVOTE
        faults = (gaps | repeats | overvotes) & (self.counts > 0)[:, None]
        counts, provenance = self.counts, replace(self.provenance, spoilt_rule=rule)
        if faults.any():
            kinds = {"spoilt": faults, "gaps": gaps, "repeats": repeats, "overvotes": overvotes}
            found: dict[str, Any] = {name: int(counts @ kind.any(axis=1)) for name, kind in kinds.items()}
            provenance, at = replace(provenance, **found), first(faults)
            if rule is None:
                fault = "appears twice in one ballot" if repeats[at] else "follows an empty place"
                fault = "a place holds an overvote" if overvotes[at] else f'"{self.items[self.orderings[at]]}" {fault}'
                answers = "".join(choice("spoilt", *answer) for answer in _SPOILT_RULES.items())
                raise self.table.error(f"{fault}. Spoilt: {provenance._faults()}. Say what to do:{answers}", at[0])
            listed &= ~(np.logical_or.accumulate(faults, axis=1) if rule == "stop" else repeats)
            counts = np.where(faults.any(axis=1), 0, counts) if rule == "drop" else counts
        orderings, tied = np.where(listed, self.orderings, BLANK), self.tied & listed
        rows = np.flatnonzero((listed[:, 1:] > listed[:, :-1]).any(axis=1))
        orderings[rows], tied[rows] = closed_up(orderings[rows], np.cumsum(~self.tied[rows], axis=1))
        return replace(self, orderings=orderings, tied=tied, counts=counts, provenance=provenance)

    def _tallied(self, reading: Reading) -> Ballots:
        size, lengths = len(self.items), (self.orderings != BLANK).sum(axis=1)
        short = (lengths > 0) & (lengths < size - 1) & (self.counts > 0)
        if short.any() and not (reading.partial or reading.complete_only):
            (row,) = first(short)
            shown = shortened(spelled(self.items, self.orderings[row], self.tied[row]))
            rest = listing(np.delete(self.items, self.orderings[row, : lengths[row]]))
            answers = choice("partial", "top-k", f"{shown}, and below that {rest}")
            answers += choice("partial", "subset", f"{shown}, in the absence of {rest}")
            problem = f"this ballot lists {lengths[row]} of the {size} items, which can mean two things"
            raise self.table.error(f"{problem}. Say which:{answers}", row)
        provenance, weights = self.provenance, None if self.weights is None else self.weights * self.counts
        if weights is not None and (weightless := int(self.counts[weights == 0].sum())):
            provenance += Provenance(remarks=(f"Left out: {counted(weightless, 'ballot')} of weight 0.",))
        ballots = Ballots.tally(
            self.items,
            self.orderings,
            self.counts,
            tied=self.tied,
            partial=reading.partial or "top-k",
            groups=self.groups,
            weights=weights,
        )
        return replace(ballots, provenance=provenance + ballots.provenance)


def only_ends(orderings: Array, item: int) -> bool:
    return bool(np.isin(orderings[:, 1:][orderings[:, :-1] == item], (item, BLANK)).all())
