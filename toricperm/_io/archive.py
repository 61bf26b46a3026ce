"""toricperm's own file of results: a zip archive of one JSON document and numpy arrays, with no pickle in it.

docs/formats.md describes it. The tags and field names that pass through here are part of the format, so a change to
one needs a new `VERSION` and a step in the reading of older files.
"""

import dataclasses
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from math import isfinite
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import numpy as np

from toricperm._core.types import FilePath
from toricperm._io.output import format_of, write_atomically
from toricperm._io.text_files import file_path
from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import require_memory
from toricperm_backends.sparse_rows import Array, SparseRows, largest_entry

SUFFIX = ".tpz"
VERSION = 3

Builder = TypeVar("Builder", bound=Callable[..., Any])

_DOCUMENT = "toricperm.json"
# The lowest level packs moves nearly as well as the default, in a fraction of the time.
_COMPRESSION_LEVEL = 1


def _sparse_rows(lengths: Array, columns: Array, values: Array, width: int) -> SparseRows:
    if not len(columns) == len(values) == lengths.sum() or not ((columns >= 0) & (columns < width)).all():
        raise ValueError("the entries of a matrix do not fit its shape")
    values = values if values.dtype == object else values.astype(np.int64, casting="safe", copy=False)
    return SparseRows(np.append(0, np.cumsum(lengths, dtype=np.int64)), columns.astype(np.int32), values, width)


def _narrowed(integers: Array) -> Array:
    return integers.astype(np.min_scalar_type(-1 - largest_entry(integers))) if integers.dtype.kind == "i" else integers


_BUILDERS: dict[str, Callable[..., Any]] = {
    "float": lambda text: float(text),
    "integer": lambda hexadecimal: int(hexadecimal, 16),
    "fraction": Fraction,
    "range": lambda start, stop, step: range(start, stop, step),
    "set": lambda members: frozenset(members),
    "mapping": lambda pairs: dict(pairs),
    "large integers": lambda entries, shape: np.array(entries, object).reshape(shape),
    "sparse rows": _sparse_rows,
}


def builds(tag: str) -> Callable[[Builder], Builder]:
    """Register what rebuilds an object whose `_stored` method returned this tag, from the fields that came with it."""

    def register(builder: Builder) -> Builder:
        _BUILDERS[tag] = builder
        return builder

    return register


def storable(tag: str, **attributes: str) -> Callable[[Builder], Builder]:
    """Let a class be saved, as the `attributes` that give its constructor's arguments; by default, as its fields."""

    def register(cls: Any) -> Any:
        names = attributes or {field.name: field.name for field in dataclasses.fields(cls)}
        cls._stored = lambda self: (tag, {name: getattr(self, attribute) for name, attribute in names.items()})
        return builds(tag)(cls)

    return register


def _tagged(value: Any) -> tuple[str, Mapping[str, Any]] | None:
    if hasattr(value, "_stored"):
        return value._stored()
    match value:
        case float() if not isfinite(value):
            return "float", {"text": str(value)}
        case int() if abs(value) >= 2**53:
            return "integer", {"hexadecimal": hex(value)}
        case Fraction():
            return "fraction", {"numerator": value.numerator, "denominator": value.denominator}
        case range():
            return "range", {"start": value.start, "stop": value.stop, "step": value.step}
        case frozenset():
            return "set", {"members": sorted(value, key=str)}
        case Mapping():
            return "mapping", {"pairs": list(value.items())}
        case np.ndarray() if value.dtype == object:
            return "large integers", {"entries": value.ravel().tolist(), "shape": value.shape}
        case SparseRows():
            arrays = {name: _narrowed(getattr(value, name)) for name in ("lengths", "columns", "values")}
            return "sparse rows", {**arrays, "width": value.width}
    return None


def _encoded(value: Any, archive: zipfile.ZipFile) -> Any:
    """Return a value as JSON holds it, and add its arrays to the archive. A label of an unknown type becomes text."""
    value = value.item() if isinstance(value, np.generic) else value
    if tagged := _tagged(value):
        return {"type": tagged[0], "fields": {name: _encoded(field, archive) for name, field in tagged[1].items()}}
    if isinstance(value, np.ndarray):
        with archive.open(name := f"{len(archive.namelist())}.npy", "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {"array": name}
    if value is None or isinstance(value, str | int | float):
        return value
    return [_encoded(entry, archive) for entry in value] if isinstance(value, Sequence) else str(value)


def _decoded(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_decoded(entry, archive) for entry in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return np.load(io.BytesIO(archive.read(value["array"])), allow_pickle=False)
    return _BUILDERS[value["type"]](**{name: _decoded(field, archive) for name, field in value["fields"].items()})


def write_archive(result: object, stream: BinaryIO, *, packed: bool = True) -> None:
    """Write to a stream that can seek. A file that is not `packed` is larger, and several times as quick to make."""
    method = zipfile.ZIP_DEFLATED if packed else zipfile.ZIP_STORED
    with zipfile.ZipFile(stream, "w", method, compresslevel=_COMPRESSION_LEVEL) as archive:
        document = {"format": "toricperm", "version": VERSION, "result": _encoded(result, archive)}
        archive.writestr(_DOCUMENT, json.dumps(document, allow_nan=False))


def archive_bytes(result: object) -> bytes:
    write_archive(result, content := io.BytesIO())
    return content.getvalue()


def save_archive(result: object, path: FilePath) -> Path:
    """Write a result that has no other format, and refuse a name that would promise one."""
    if format_of(path) != SUFFIX:
        raise InputError(f"a {type(result).__name__} is saved as {SUFFIX}; end the name {path} in that")
    return write_atomically(file_path(path), [archive_bytes(result)])


def read_archive(path: FilePath) -> Any:
    """Return what a file holds. The modules that define its classes must have been imported."""
    with file_path(path).open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                require_memory(2 * sum(member.file_size for member in archive.infolist()), f"the content of {path}")
                document = json.loads(archive.read(_DOCUMENT))
                if document["version"] <= VERSION:
                    return _decoded(document["result"], archive)
        except TooLarge:
            raise
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError, TypeError, ValueError, RuntimeError):
            raise InputError(f"{path} is damaged, or is not a result that toricperm saved") from None
    raise InputError(
        f"{path} was saved by a newer toricperm, in version {document['version']} of the format, and this one reads "
        f"up to version {VERSION}; upgrade toricperm to open it"
    )
