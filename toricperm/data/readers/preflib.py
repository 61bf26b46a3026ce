"""PrefLib's files of orders, in the current form (# headers) and the legacy one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain

import numpy as np

from toricperm.data.ballots import BLANK, Ballots
from toricperm.data.readers.ballot_reading import RawBallots, Reading
from toricperm.data.readers.cell_grid import padded

SUFFIXES = (".soc", ".soi", ".toc", ".toi")

Line = tuple[int, str]


@dataclass
class _Header:
    """`names` maps the numbers that ballots use to the items' names."""

    kind: str
    names: dict[str, str] = field(default_factory=dict)
    size: int | None = None
    voters: int | None = None


def is_preflib(text: str) -> bool:
    return bool(re.search(r"^#\s*ALTERNATIVE NAME", text[:10_000], re.MULTILINE))


def read_preflib(text: str, kind: str, reading: Reading) -> Ballots:
    """`kind` is "soc", "soi", "toc" or "toi", as the file's name says. Its header overrides that."""
    if reading.read_as == "rankings":
        raise reading.error(None, "PrefLib files hold orderings; leave out --as rankings")
    lines: Iterator[Line] = filter(lambda line: line[1], enumerate(map(str.strip, text.split("\n")), 1))
    first = next(lines, None)
    if first is None:
        raise reading.error(None, "there are no ballots")
    header = _Header(kind)
    if first[1].isdecimal():
        _read_legacy_header(header, first, lines, reading)
    else:
        lines = _read_header(header, chain([first], lines), reading)
    raw = _read_orders(header, lines, reading)
    if header.voters not in (None, total := raw.counts.sum()):
        raise reading.error(
            None,
            f"the header announces {header.voters:,} voters, but the counts add up to {total:,}; "
            "the file may be cut short",
        )
    if header.kind.endswith("c"):
        for row in np.flatnonzero((raw.orderings != BLANK).sum(axis=1) < len(raw.items) - 1)[:1]:
            raise reading.error(raw.lines[row], f"a .{header.kind} ballot must list all {len(raw.items)} items")
    return raw.checked(reading)


def _read_header(header: _Header, lines: Iterator[Line], reading: Reading) -> Iterator[Line]:
    """Fill in `header`, and return the lines after it."""
    rest: Iterator[Line] = iter(())
    for line, text in lines:
        if not text.startswith("#"):
            rest = chain([(line, text)], lines)
            break
        key, _, value = (part.strip() for part in text[1:].partition(":"))
        key = " ".join(key.upper().split())
        if key.startswith("ALTERNATIVE NAME "):
            header.names[key.split()[-1]] = value
        elif key == "DATA TYPE" and f".{value.lower()}" in SUFFIXES:
            header.kind = value.lower()
        elif key == "NUMBER ALTERNATIVES":
            header.size = reading.count(value, line)
        elif key == "NUMBER VOTERS":
            header.voters = reading.count(value, line)
    if not header.names:
        raise reading.error(None, 'a PrefLib file names its items in lines such as "# ALTERNATIVE NAME 1: Ann"')
    if header.size not in (None, len(header.names)):
        raise reading.error(None, f"the header announces {header.size} items, but names {len(header.names)}")
    return rest


def _read_legacy_header(header: _Header, first: Line, lines: Iterator[Line], reading: Reading) -> None:
    size = reading.count(first[1], first[0])
    for line, text in lines:
        key, comma, rest = (part.strip() for part in text.partition(","))
        if len(header.names) == size:
            if not re.fullmatch(r"\d+\s*,\s*\d+", rest):
                raise reading.error(line, "expected three numbers: voters, the sum of counts, distinct orders")
            header.voters = reading.count(rest.split(",")[0].strip(), line)
            return
        if not comma or key in header.names:
            raise reading.error(line, 'expected a new item\'s number and name, such as "1,Ann"')
        header.names[key] = rest
    raise reading.error(None, "the file ends within its header")


def _read_orders(header: _Header, lines: Iterable[Line], reading: Reading) -> RawBallots:
    position = {key: index for index, key in enumerate(header.names)}
    entries: list[int] = []
    lengths, counts, numbers, ties = [], [], [], []
    known_counts: dict[str, int] = {}
    for line, text in lines:
        if text.startswith("#"):
            continue
        count, _, order = text.partition(":" if ":" in text else ",")
        order = "".join(order.split())
        if "{" in order or "}" in order:
            groups = _groups(order, line, reading)
            keys = [key for group in groups for key in group]
            tied = (index > 0 for group in groups for index in range(len(group)))
            ties += [len(entries) + place for place, tie in enumerate(tied) if tie]
        else:
            keys = order.rstrip(",").split(",") if order else []
        try:
            entries += map(position.__getitem__, keys)
        except KeyError as unknown:
            raise reading.error(line, f'"{unknown.args[0]}" is not an item that the header names') from None
        if count not in known_counts:
            known_counts[count] = reading.count(count.strip(), line)
        lengths.append(len(keys))
        counts.append(known_counts[count])
        numbers.append(line)
    is_tied = np.zeros(len(entries), bool)
    is_tied[ties] = True
    sizes = np.array(lengths, np.int64)
    orderings = padded(np.array(entries, np.int32), sizes, BLANK)
    times = Counter(header.names.values())
    names = [name if name and times[name] == 1 else f"{name} ({key})".strip() for key, name in header.names.items()]
    return RawBallots(names, orderings, padded(is_tied, sizes, False), np.array(counts, np.int64), np.array(numbers))


def _groups(order: str, line: int, reading: Reading) -> list[list[str]]:
    groups = re.findall(r"\{[^{}]*\}|[^{},]+", order)
    if ",".join(groups) != order.rstrip(","):
        raise reading.error(line, "the braces around tied items do not match")
    return [group.strip("{}").split(",") for group in groups if group != "{}"]
