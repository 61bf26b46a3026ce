"""What became of the user's data on their way into a result."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from toricperm._core.wording import counted, listing
from toricperm._io.archive import storable

_ROLES = ("ballot", "event", "factor", "count", "weight", "group", "label", "unused")
_FAULTS = {"gaps": "a gap", "repeats": "a repeat", "overvotes": "an overvote"}
_RULES = {"skip": "read past each fault", "stop": "cut at the first fault", "drop": "left out"}
_COUNTS = ("spoilt", *_FAULTS, "empty", "incomplete")


def _abridged(name: str) -> str:
    """Surveys use whole questions as names, and put the item at the end."""
    return name if len(name) <= 32 else f"{name[:18]}...{name[-11:]}"


@storable("provenance")
@dataclass(frozen=True)
class Provenance:
    """How data were read: the role of each column, and what each rule did.

    `Ballots`, `Genotypes` and a `ContingencyTable` have one, and every result on them prints its notes.

    Attributes
    ----------
    dropped : tuple of str
        The items that were struck from the ballots after they were cast.
    columns : tuple of (str, str)
        Each column's name and role: "ballot", "event", "factor", "count", "weight", "group", "label" or "unused".
    skipped_lines : tuple of int
        The lines that were taken for titles or totals.
    groups : tuple of str
        The groups that the ballots belong to.
    spoilt_rule : str or None
        "skip", "stop" or "drop", if a rule for spoilt ballots was given.
    spoilt : int
        The number of ballots that the rule applied to.
    gaps, repeats, overvotes : int
        How many of those have each fault. A ballot may have several.
    empty : int
        The number of ballots that were left out because they prefer nothing.
    incomplete : int
        The number of partial or tied ballots that were left out on request.
    remarks : tuple of str
        Sentences on how cells were read.
    pooled : tuple of str
        The items that were merged into one.

    Examples
    --------
    >>> import toricperm as tp
    >>> ballots = tp.read_rankings([["A", "B", "C"], ["C"]], partial="top-k", drop=["C"])
    >>> ballots.provenance.notes()
    ['Struck from the ballots: C.', 'Left out: 1 ballot with no preference.']
    """

    dropped: tuple[str, ...] = ()
    columns: tuple[tuple[str, str], ...] = ()
    skipped_lines: tuple[int, ...] = ()
    groups: tuple[str, ...] = ()
    spoilt_rule: str | None = None
    spoilt: int = 0
    gaps: int = 0
    repeats: int = 0
    overvotes: int = 0
    empty: int = 0
    incomplete: int = 0
    remarks: tuple[str, ...] = ()
    pooled: tuple[str, ...] = ()

    def notes(self) -> list[str]:
        """Return the sentences that every summary of these data, or of a result on them, prints."""
        named = {role: [_abridged(n) for n, its in self.columns if its == role] for role in _ROLES}
        roles = "; ".join(f"{listing(names)} ({role})" for role, names in named.items() if names)
        left_out = [f"{counted(self.empty, 'ballot')} with no preference"] * bool(self.empty)
        left_out += [counted(self.incomplete, "partial or tied ballot")] * bool(self.incomplete)
        sentences = [
            len(named["event"]) < len(self.columns) and f"Columns: {roles}.",
            self.skipped_lines and f"Lines taken for titles or totals: {listing(self.skipped_lines)}.",
            *self.remarks,
            len(self.groups) == 1 and f"All ballots are of the group {self.groups[0]}.",
            len(self.groups) > 1 and f"The {len(self.groups):,} groups are taken together, and not compared.",
            self.dropped and f"Struck from the ballots: {listing(self.dropped)}.",
            self.pooled and f"Pooled as one item, in the place of the best of them: {listing(self.pooled)}.",
            self.spoilt
            and f"Spoilt, and {_RULES.get(self.spoilt_rule or '', 'read by several rules')}: {self._faults()}.",
            left_out and f"Left out: {' and '.join(left_out)}.",
        ]
        return [str(sentence) for sentence in sentences if sentence]

    def to_dict(self) -> dict[str, Any]:
        """Return the keys that the JSON of every result on these data holds."""
        return {
            "columns": [{"name": name, "role": role} for name, role in self.columns],
            "skipped_lines": list(self.skipped_lines),
            "groups": list(self.groups),
            "dropped": list(self.dropped),
            "pooled": list(self.pooled),
            "spoilt_rule": self.spoilt_rule,
            "ballots_affected": {name: getattr(self, name) for name in _COUNTS},
        }

    def __add__(self, other: Provenance) -> Provenance:
        lists = ("dropped", "columns", "skipped_lines", "groups", "remarks", "pooled")
        fields: dict[str, Any] = {n: tuple(dict.fromkeys(getattr(self, n) + getattr(other, n))) for n in lists}
        fields |= {name: getattr(self, name) + getattr(other, name) for name in _COUNTS}
        rules = {self.spoilt_rule, other.spoilt_rule} - {None}
        return Provenance(spoilt_rule=rules.pop() if len(rules) == 1 else None, **fields)

    def _faults(self) -> str:
        kinds = [f"{getattr(self, name):,} with {fault}" for name, fault in _FAULTS.items() if getattr(self, name)]
        return f"{counted(self.spoilt, 'ballot')} ({', '.join(kinds)})"
