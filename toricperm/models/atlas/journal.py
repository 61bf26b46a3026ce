"""The checkpoint of an atlas: a line of JSON that names it, and then one for each model that is done."""

import json
import os
from math import inf

from toricperm._core.types import FilePath
from toricperm._io.output import require_writable, write_atomically
from toricperm._io.text_files import file_path
from toricperm.errors import InputError
from toricperm.models.atlas.entries import QUESTIONS, Entry, Pairs

_FORMAT, _VERSION = "toricperm atlas", 1
_KEPT = ("generators", "rank", "dismantlable", *QUESTIONS)


class Journal:
    """`earlier` holds, by its generators, each model's last answers and the seconds that a question then had."""

    def __init__(self, path: FilePath, n: int) -> None:
        self.path = file_path(path)
        self.earlier: dict[Pairs, tuple[Entry, float]] = {}
        require_writable(self.path)
        if not self.path.exists() or not (content := self.path.read_bytes()):
            write_atomically(
                self.path, [json.dumps({"format": _FORMAT, "version": _VERSION, "items": n}).encode(), b"\n"]
            )
            return
        *lines, torn = content.split(b"\n")
        try:
            self._read(lines, n)
        except InputError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{self.path} is damaged, or is no checkpoint of an atlas; name another file") from None
        # A run that was killed may have left half a line.
        os.truncate(self.path, len(content) - len(torn))

    def _read(self, lines: list[bytes], n: int) -> None:
        header = json.loads(lines[0])
        if header["format"] != _FORMAT:
            raise ValueError
        if header["version"] > _VERSION:
            raise InputError(f"{self.path} was written by a newer toricperm; upgrade toricperm to go on from it")
        if header["items"] != n:
            raise InputError(f"{self.path} is the checkpoint of the atlas of {header['items']} items, not {n}")
        for record in map(json.loads, lines[1:]):
            entry = {key: record[key] for key in _KEPT}
            entry["generators"] = tuple((places, items) for places, items in entry["generators"])
            if entry["degrees"] is not None:
                entry["degrees"] = {int(degree): count for degree, count in entry["degrees"].items()}
            self.earlier[entry["generators"]] = entry, float(record["seconds"] or inf)

    def add(self, entry: Entry, seconds: float) -> None:
        limit = {"seconds": None if seconds == inf else seconds}
        with self.path.open("a", encoding="utf-8") as stream:
            stream.write(json.dumps({key: entry[key] for key in _KEPT} | limit) + "\n")
