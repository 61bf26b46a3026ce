"""Files of elections, which name their items and number them on the ballots: PrefLib's, old and new, and BLT."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from toricperm._io.cells import count, usual_spelling
from toricperm._io.table import Table, first
from toricperm.data.ballots import BLANK
from toricperm.data.provenance import Provenance
from toricperm.data.readers.raw_ballots import RawBallots
from toricperm.errors import InputError

_ORDERS = ("soc", "soi", "toc", "toi")
_OTHER_TYPES = {"cat": "categories, such as approvals", "wmd": "a weighted graph"}
_QUOTED = r'"((?:[^"]|"")*)"'

Lines = dict[int, str]


def is_blt(text: str, suffix: str) -> bool:
    return suffix == "blt" or bool(re.match(r"\s*\d+ +\d+ *\n", text) and re.search(r"\b0 *\n\s*0 *\n\s*\D", text))


def is_preflib(text: str, suffix: str) -> bool:
    return suffix in (*_ORDERS, *_OTHER_TYPES) or bool(re.search(r"(?m)^#\s*ALTERNATIVE NAME", text[:10_000]))


def _lines(text: str) -> Lines:
    return {number: line for number, line in enumerate(map(str.strip, text.split("\n")), 1) if line}


def _numbered_ballots(source: str, names: dict[str, str], lines: list[int], rows: Iterable[list[str]]) -> RawBallots:
    """Each row is a count and the items' keys. "=" before a key ties it with the one before, and "-" skips a place."""
    table = replace(Table.of_rows(rows, source, "line"), lines=np.array(lines))
    names = {key: usual_spelling(name) for key, name in names.items()}
    position = {key: index for index, key in enumerate(names)} | {"": BLANK, "-": BLANK}
    if not len(table):
        raise table.error("there are no ballots")

    def item(cell: str) -> int:
        if (key := cell.removeprefix("=")) not in position:
            braces = "the braces around tied items do not match" * bool({*key} & {*"{}"})
            raise InputError(braces or f'"{key}" is not an item that the file names')
        return position[key]

    places, times = range(1, table.width), Counter(names.values())
    orderings, tied = table.values(places, item, np.int32), table.values(places, lambda cell: cell[:1] == "=", bool)
    items = [name if name and times[name] == 1 else f"{name} ({key})".strip() for key, name in names.items()]
    counts = table.values([0], count, np.int64)[:, 0]
    return RawBallots(table, items, orderings, tied, orderings == BLANK, counts, Provenance())


def read_preflib(text: str, suffix: str, source: str) -> RawBallots:
    """The header's DATA TYPE overrides the suffix."""
    lines = _lines(text)
    pairs = (line[1:].partition(":") for line in lines.values() if line[0] == "#")
    header = {" ".join(key.upper().split()): value.strip() for key, _, value in pairs}
    kind = header.get("DATA TYPE", "").lower() or suffix
    if kind in _OTHER_TYPES:
        raise InputError(f"{source} is a PrefLib .{kind} file, which holds {_OTHER_TYPES[kind]}, and no rankings")
    names = {key.split()[-1]: name for key, name in header.items() if key.startswith("ALTERNATIVE NAME ")}
    body = [(number, line) for number, line in lines.items() if line[0] != "#"]
    if not names and body and re.fullmatch("[0-9]{1,9}", size := body[0][1]):  # The legacy form.
        head, body = [line for _, line in body[1 : int(size) + 2]], body[int(size) + 2 :]
        if len(head) <= int(size) or not re.fullmatch(r"\d+\s*,\s*\d+\s*,\s*\d+", head[-1]):
            raise InputError(f"{source} ends within its header, or its {size} items are not followed by three numbers")
        names = {key.strip(): name.strip() for key, _, name in (line.partition(",") for line in head[:-1])}
        header = {"NUMBER ALTERNATIVES": size, "NUMBER VOTERS": head[-1].split(",")[1].strip()}
    if not names:
        raise InputError(f'{source}: a PrefLib file names its items in lines such as "# ALTERNATIVE NAME 1: Ann"')
    raw = _numbered_ballots(source, names, [number for number, _ in body], (_preflib_row(line) for _, line in body))
    for what, found in (("alternatives", len(names)), ("voters", raw.counts.sum())):
        if re.sub(r"\D", "", stated := header.get(f"NUMBER {what.upper()}", str(found))) != str(found):
            raise raw.table.error(f"the header announces {stated} {what}, but there are {found:,}; is it cut short?")
    if kind in ("soc", "toc") and (short := (raw.orderings != BLANK).sum(axis=1) < len(names) - 1).any():
        raise raw.table.error(f"a .{kind} ballot must list all {len(names)} items", *first(short))
    return raw


def _preflib_row(line: str) -> list[str]:
    voters, _, order = line.partition(":" if ":" in line else ",")
    if "{" in order:
        order = re.sub(r"\{([^{}]*)\}", lambda tie: tie[1].replace(",", ",="), re.sub(r"\s|\{\s*\},?", "", order))
    return [voters, *order.split(",")]


def read_blt(text: str, source: str) -> RawBallots:
    """The numbers of candidates and seats, the withdrawn ones, the ballots, a 0, the names, and a title."""
    # A comment begins at a # outside quotation marks. Spreadsheets leave commas at the ends of lines.
    lines = _lines(re.sub(r'(?m)("[^"\n]*")|(?:^|[ \t])#.*|,+ *$', r"\1", text))
    numbers, plain = list(lines), (re.sub(r"^\(.*?\)", "", line) for line in lines.values())  # Without ballot ids.
    words = [re.sub(" *= *", " =", line).split() for line in plain]
    if not words or len(words[0]) != 2 or not re.fullmatch("[0-9]{1,6}", words[0][0]) or ["0"] not in words:
        raise InputError(f"{source}: BLT begins with the numbers of candidates and seats, and a 0 ends its ballots")
    size, end = int(words[0][0]), words.index(["0"])
    start = next(row for row in range(1, end + 1) if not (words[row] and all(key[0] == "-" for key in words[row])))
    if unended := [numbers[row] for row in range(start, end) if len(words[row]) < 2 or words[row][-1] != "0"]:
        raise InputError(f"{source}, line {unended[0]}: a ballot is a count, the candidates' numbers, and a 0")
    tail = list(lines.values())[end + 1 :]
    names = re.findall(_QUOTED, " ".join(tail))
    if len(names) not in (size, size + 1) or re.sub(_QUOTED, "", " ".join(tail[:-1])).strip(" ,"):
        names = [re.sub(r'^"(.*)"$', r"\1", re.sub(r'^"([^"]*)"\s+"([^"]*)"$', r"\1 (\2)", line)) for line in tail]
    if len(names) < size:
        raise InputError(f"{source} announces {size} candidates, but names {len(names)}")
    named = {str(key): name.replace('""', '"').removesuffix(" ()").strip() for key, name in enumerate(names[:size], 1)}
    raw = _numbered_ballots(source, named, numbers[start:end], (row[:-1] for row in words[start:end]))
    item = dict(zip(named, raw.items, strict=True))
    withdrawn = [key[1:] for row in words[1:start] for key in row]
    if not item.keys() >= set(withdrawn):
        raise InputError(f"{source}, line {numbers[1]}: the withdrawn candidates must be numbers from -1 to -{size}")
    return replace(raw, provenance=Provenance(dropped=tuple(item[key] for key in withdrawn)))
