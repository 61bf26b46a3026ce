"""The `.partial` files of unfinished bases. None is replaced or removed unless another file holds its work."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count, islice, takewhile
from pathlib import Path

from toricperm._io.output import PARTIAL, format_of, is_stream
from toricperm.algebra.bases.formats import SCRIPTS, read_moves
from toricperm.algebra.bases.move_set import MoveSet, require_moves
from toricperm.algebra.design import labelled_moves, matched
from toricperm.errors import InputError
from toricperm_backends.linalg.row_space import RowSpace
from toricperm_backends.matrix_text import text_chunks
from toricperm_backends.sparse_rows import SparseRows


def partial_name(path: Path) -> Path:
    """Return where an unfinished result goes that was to be saved under this name."""
    if path.suffix == PARTIAL or is_stream(path) or path.is_dir():
        return path
    return path.with_name(path.name + PARTIAL)


def _numbered(path: Path) -> Iterator[Path]:
    """Yield a name such as a.mar.partial, and then a.2.mar.partial, a.3.mar.partial and so on."""
    yield path
    split = len(path.name.removesuffix(PARTIAL)) - len(format_of(path))
    for number in count(2):
        yield path.with_name(f"{path.name[:split]}.{number}{path.name[split:]}")


def earlier_files(path: Path) -> list[Path]:
    return list(takewhile(Path.is_file, _numbered(path)))


def free_name(path: Path) -> Path:
    return next(name for name in _numbered(path) if not name.exists())


def have_one_kernel(first: SparseRows, second: SparseRows) -> bool:
    return first == second or (first.width == second.width and RowSpace.of(first) == RowSpace.of(second))


def matrix_mark(matrix: SparseRows) -> str:
    """Return the comment by which an unfinished script, whose moves are not read back, names its matrix."""
    checksum = 0
    for chunk in text_chunks(matrix):
        checksum = zlib.crc32(chunk, checksum)
    return f"The matrix has the checksum {checksum:08x}."


def earlier_work(path: Path, basis: MoveSet) -> tuple[SparseRows, int] | None:
    """Return a file's moves, and the degree up to which it proves them; None unless they are of this matrix."""
    with suppress(InputError, OSError):
        saved = read_moves(path)
        saved = getattr(saved, "basis", saved)
        moves = matched(labelled_moves(saved, basis.moves.width), basis.labels).moves
        if basis.lattice is not None:
            require_moves(basis.lattice, moves, str(path))
        if basis.design is not None:
            require_moves(basis.design, moves, str(path))
            if getattr(saved, "design", None) is not None and not have_one_kernel(saved.design, basis.design):
                return None
        return moves, getattr(saved, "max_degree", None) or 0
    return None


def _begins_with(whole: Path, beginning: Path) -> bool:
    """The table of classes up to a degree is the beginning of the table up to a higher one."""
    with whole.open("rb") as first, beginning.open("rb") as second:
        return all(first.read(len(chunk)) == chunk for chunk in iter(lambda: second.read(2**20), b""))


def write_beside(path: Path, write: Callable[[Path], Path]) -> Path:
    """Write an unfinished result without losing an earlier file. The larger has the name, and the other a number."""
    if is_stream(path) or not path.is_file():
        return write(path)
    earlier, new = earlier_files(path), write(free_name(path))
    for file in earlier:
        if _begins_with(new, file):
            return new.replace(file)
    if new.stat().st_size <= path.stat().st_size:
        return new
    spare = path.replace(free_name(path))
    new.replace(path)
    spare.replace(new)
    return path


def _is_of_matrix(path: Path, basis: MoveSet) -> bool:
    if format_of(path) in SCRIPTS and basis.design is not None:
        with path.open(errors="replace") as lines:
            if matrix_mark(basis.design) in "".join(islice(lines, 2)):
                return True
    return earlier_work(path, basis) is not None


def remove_stale(saved: Path, basis: MoveSet) -> None:
    """Remove the unfinished files of the matrix whose complete basis, or its classes, are now in `saved`."""
    if partial_name(saved) != saved:
        with suppress(OSError):
            for file in earlier_files(partial_name(saved)):
                if _begins_with(saved, file) or _is_of_matrix(file, basis):
                    file.unlink()
