"""Whole percentages beside the counts of a crosstab, which would pass for the counts of a level."""

import re

import numpy as np

from toricperm.data.readers.contingency.entries import Entries
from toricperm_backends.sparse_rows import Array

# A name with a number in it, such as "under 10%", is that of a level.
_NAME = re.compile(r"\D*(%|\b(per ?cent(age)?s?|pct)\b)\D*", re.IGNORECASE)
# With fewer cells, a count may well be another's percentage by chance.
_FEWEST_CELLS = 3
_MOST_LEVELS = 50


def _is_percentage(lines: Array, line: int) -> bool:
    """Is one line, rounded, another's percentage of all but itself?"""
    others = np.delete(lines, line, axis=0)
    shares = 100 * others / np.maximum(others.sum(axis=0), 1)
    is_varied = len(np.unique(lines[line])) >= _FEWEST_CELLS and (others.sum(axis=0) != 100).any()
    return is_varied and len(others) > 1 and bool((abs(shares - lines[line]) <= 0.5).all(axis=1).any())


def refuse_percentages(entries: Entries) -> None:
    counts = entries.summed()
    for axis, levels in enumerate(entries.levels):
        lines = np.moveaxis(counts, axis, 0).reshape(len(levels), -1)
        for place, level in enumerate(levels):
            if _NAME.fullmatch(level) or (len(levels) <= _MOST_LEVELS and _is_percentage(lines, place)):
                advice = "remove it, or choose the counts with --columns; if it holds counts, give --layout crosstab"
                raise entries.table.error(f'"{level}" seems to hold percentages; {advice}')


def note_sums_of_100(entries: Entries) -> None:
    counts = entries.summed()
    for axis in range(counts.ndim):
        if counts.size > counts.shape[axis] > 1 and (counts.sum(axis) == 100).all():
            problem = f"The counts always add up to 100 over {entries.factors[axis]}"
            entries.remarks.append(f"{problem}. If they are percentages, the test needs the counts behind them.")
