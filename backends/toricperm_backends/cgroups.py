"""The limits that Linux's control groups put on this process, as a container or a job under SLURM has them.

A limit may be set on the process's own group or on any group above it, in either version of the interface.
"""

from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")


def _text(path: Path) -> str:
    with suppress(OSError):
        return path.read_text(errors="replace")
    return ""


def _folders(controller: str) -> Iterator[Path]:
    """Yield the folders of this process's groups, and of those above them, that may limit this resource."""
    # Version 2 has one hierarchy, which is listed under no controller's name.
    groups = {
        name: PurePosixPath(line.split(":", 2)[2])
        for line in _text(_PROCESS / "cgroup").splitlines()
        for name in line.split(":")[1].split(",")
    }
    for line in _text(_PROCESS / "mountinfo").splitlines():
        (root, mounted_at), (kind, *_, options) = line.split()[3:5], line.partition(" - ")[2].split()
        name = (
            "" if kind == "cgroup2" else controller if kind == "cgroup" and controller in options.split(",") else None
        )
        if name in groups:
            # A container may see only its own part of the hierarchy.
            own = groups[name].relative_to(root) if groups[name].is_relative_to(root) else PurePosixPath()
            yield from (Path(mounted_at, group) for group in (own, *own.parents))


def _limits(controller: str, *names: str) -> Iterator[list[int]]:
    """Yield the numbers in these files for each group that sets a limit. One that sets none has "max" or -1."""
    for folder in _folders(controller):
        words = [word for name in names for word in _text(folder / name).split()]
        if words and all(map(str.isdigit, words)):
            yield list(map(int, words))


def memory_limits() -> list[int]:
    """Return each limit on memory, in bytes."""
    return [size for size, *_ in _limits("memory", "memory.max", "memory.limit_in_bytes")]


def core_limits() -> list[int]:
    """Return each quota of CPU time, as the number of cores that would use it up."""
    return [
        ceil(quota / period) for quota, period in _limits("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    ]
