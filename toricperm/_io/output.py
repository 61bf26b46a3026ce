"""Writing a result so that a failure leaves the earlier file as it was."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from toricperm._core.types import FilePath
from toricperm._io.text_files import file_path
from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import format_bytes

PARTIAL = ".partial"


def format_of(path: FilePath) -> str:
    """Return the ending that names a file's format, in lower case. `.partial` after it changes nothing."""
    return Path(file_path(path).name.lower().removesuffix(PARTIAL)).suffix


def is_stream(path: Path) -> bool:
    """Whether this is a device or a pipe, such as /dev/stdout, which is written to and never replaced."""
    if path.is_file():
        return path.is_symlink() and path.parts[:2] == ("/", "dev")
    return path.exists() and not path.is_dir()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Let an error name the file that was asked for, where it would name a draft, or nothing."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Yield a new, empty file beside the one that `path` leads to, and remove it afterwards if it is still there."""
    draft = Path(os.path.realpath(path)).with_name(f".toricperm-{os.urandom(6).hex()}.tmp")
    draft.touch(exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def require_writable(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a destination now, rather than after a long run. It must be none of the `inputs`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if is_stream(path):
        return
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"--output would overwrite the input file {path}; give it another name")
    if not (folder := Path(os.path.realpath(path)).parent).is_dir():
        raise InputError(f"{path} cannot be written, since the folder {folder} does not exist")
    try:
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with _draft_of(path):  # Permissions alone do not say whether a folder takes a new file.
            pass
    except OSError as error:
        raise InputError(f"{path} cannot be written: {str(error.strerror).lower()}") from None


@contextmanager
def replacing(path: Path, size: int = 0) -> Iterator[BinaryIO]:
    """Open a new file that then takes the place of `path`. `size` is the least room that it needs."""
    require_writable(path)
    if is_stream(path):
        with _naming(path), path.open("ab") as stream:
            yield stream
        return
    with _naming(path), _draft_of(path) as draft:
        if size > (free := shutil.disk_usage(draft.parent).free):
            raise TooLarge(f"{path} would take {format_bytes(size)}, and its disk has {format_bytes(free)} free")
        with draft.open("wb") as stream:
            yield stream
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(os.path.realpath(path))


def write_atomically(path: Path, chunks: Iterable[bytes], size: int = 0) -> Path:
    with replacing(path, size) as stream:
        stream.writelines(chunks)
    return path
