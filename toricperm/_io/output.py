"""Writing a result so that a failure leaves the earlier file as it was."""

import errno
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from toricperm.errors import InputError, TooLarge
from toricperm_backends.budget import format_bytes


def is_stream(path: Path) -> bool:
    """Whether this is a device or a pipe, such as /dev/stdout, which is written to and never replaced."""
    if path.is_file():
        return path.is_symlink() and path.parts[:2] == ("/", "dev")
    return path.exists() and not path.is_dir()


def require_writable(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse a destination now, rather than after a long run. It must be none of the `inputs`."""
    folder = path.resolve().parent
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if is_stream(path):
        return
    if path.exists() and any(source and source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"--output would overwrite the input file {path}; give it another name")
    if not folder.is_dir():
        raise InputError(f"{path} cannot be written, since the folder {folder} does not exist")
    if not os.access(folder, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"{path} cannot be written: {os.strerror(errno.EACCES).lower()}")


def write_atomically(path: Path, chunks: Iterable[bytes], size: int = 0) -> Path:
    """Write to a new file that then takes the place of `path`. `size` is the least room that it needs."""
    require_writable(path)
    if is_stream(path):
        with path.open("ab") as stream:
            stream.writelines(chunks)
        return path
    target = path.resolve()
    if size > (free := shutil.disk_usage(target.parent).free):
        raise TooLarge(f"{path} would take {format_bytes(size)}, and its disk has {format_bytes(free)} free")
    draft = target.with_name(f".toricperm-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            stream.writelines(chunks)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return path
