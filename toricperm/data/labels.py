"""Values that come with labels, matched to a model's outcomes by those labels and never by position."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from toricperm._core.wording import listing
from toricperm._io.archive import builds
from toricperm._io.cells import usual_spelling
from toricperm.combinatorics.permutations import Ordering, Ranking
from toricperm.data.matrices import axis_names
from toricperm.errors import InputError


class Cell(tuple[int, ...]):
    """A cell's numpy index."""

    def __str__(self) -> str:
        return ",".join(map(str, self))

    def _stored(self) -> tuple[str, dict[str, Any]]:
        return "cell", {"index": tuple(self)}


builds("cell")(lambda index: Cell(index))


def label_text(label: Any) -> str:
    """Return a label as text. A tuple, such as a cell of a table, has commas between its parts."""
    return ",".join(map(str, label)) if isinstance(label, tuple | list) else str(label)


def _loose(name: str) -> str:
    """Spell alike what differs only in letter case, spaces, or the marks that join the levels of a cell."""
    return usual_spelling(name).casefold().translate(str.maketrans("", "", " ,_:>"))


def label_positions(labels: Sequence[Any], outcomes: Sequence[Any], what: str = "a count") -> list[int]:
    """Return the position among `outcomes` of each label. Refuse a label that is unknown, ambiguous or repeated.

    A label that is no outcome's exact name may still name just one, up to letter case and separators.
    """
    names = list(map(label_text, outcomes))
    if len(outcomes) and isinstance(outcomes[0], Ordering):
        labels = [label.to_ordering() if isinstance(label, Ranking) else label for label in labels]
    exact, repeats = {name: position for position, name in enumerate(names)}, Counter(names)
    alike: dict[str, list[int]] = {}
    found: dict[int, str] = {}
    for label in map(label_text, labels):
        if label not in exact and not alike:
            for position, name in enumerate(names):
                alike.setdefault(_loose(name), []).append(position)
        matches = [exact[label]] * repeats[label] if label in exact else alike.get(_loose(label), [])
        if not matches:
            raise InputError(f'"{label}" has {what}, but is not one of the outcomes {listing(names)}')
        if len(matches) > 1:
            raise InputError(f'"{label}" has {what}, but {len(matches)} outcomes have that name; name them apart')
        if matches[0] in found:
            raise InputError(f'the outcome "{names[matches[0]]}" is given {what} twice; give each outcome one')
        found[matches[0]] = label
    return list(found)


def in_outcome_order(values: Any, outcomes: Sequence[Any], what: str = "a count") -> Any:
    """List the values of a dict, a series or a data frame by outcome; one that is left out is 0.

    Values without labels, which includes pandas's default 0, 1, 2, ..., are passed on as they are.
    """
    if isinstance(values, Mapping):
        labels, given = list(values), list(values.values())
    elif hasattr(values, "iloc"):
        axes = [names for axis in values.axes if (names := axis_names(axis)) and len(names) > (values.ndim > 1)]
        given = values.to_numpy().ravel().tolist()
        if not axes:
            return values.to_numpy()
        labels = list(product(*axes))
        if len(labels) != len(given):
            raise InputError("only one side of the data frame has labels; label both, or pass frame.to_numpy()")
        if sorted(map(label_text, labels)) == sorted(map(str, range(len(outcomes)))) != sorted(map(str, outcomes)):
            outcomes = range(len(outcomes))  # The default labels, in another order.
    else:
        return values
    try:
        positions = label_positions(labels, outcomes, what)
    except InputError as error:
        if isinstance(outcomes, range):
            advice = "name the matrix's columns, or pass values in the order of the columns and without labels"
            raise InputError(f"{error}; {advice}") from None
        raise
    ordered = [0] * len(outcomes)
    for position, value in zip(positions, given, strict=True):
        ordered[position] = value
    return ordered


def aligned(values: Any, rows: Any) -> Any:
    """Put a series in the order of the index of `rows`, which for a list or an array is 0, 1, 2, ..."""
    if not hasattr(values, "iloc"):
        return values
    import pandas

    index = rows.index if hasattr(rows, "iloc") else pandas.RangeIndex(len(rows))
    if values.index.equals(index):
        return values
    if not (values.index.is_unique and index.is_unique and set(values.index) == set(index)):
        raise InputError("the index of `counts` is not that of the rows; align them, or pass counts.to_numpy()")
    return values.reindex(index)
