"""A user's equations, inequalities, congruences, signs and bounds, as a lattice and a box."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, SupportsInt, TypeVar

import numpy as np

from toricperm._core.checks import by_name
from toricperm._core.types import FilePath, Listable, PandasObject
from toricperm.algebra.bases.lattice import Lattice, columns_of, lattice_of, special_lattice
from toricperm.algebra.bases.projects import lattice_or_matrix
from toricperm.algebra.design import MatrixOrModel, by_outcome, column_count
from toricperm.data.matrices import integer_array
from toricperm.data.readers.projects import Project, read_project
from toricperm.errors import InputError
from toricperm_backends.box import Box
from toricperm_backends.budget import require_memory
from toricperm_backends.linalg.sublattice import Sublattice
from toricperm_backends.sparse_rows import SparseRows, exact_array

Entry = TypeVar("Entry")
SystemSource = MatrixOrModel | FilePath | Project
"""A matrix, a model or a lattice, or the name of a matrix file or of a 4ti2 project."""
Integers = SupportsInt | Sequence[SupportsInt | None] | Mapping[Any, SupportsInt | None] | Listable | PandasObject
Words = str | int | Sequence[str | int] | Mapping[Any, str | int] | Listable | PandasObject
"""One for all rows or columns, or one for each, by position or by name."""

FREE, BOTH = 0, 2
_SIGNS = {"+": 1, "-": -1, "free": FREE, "both": BOTH, 1: 1, -1: -1, FREE: FREE, BOTH: BOTH}
# The coefficient of the slack. As in 4ti2's files, an inequality is never strict.
_RELATIONS = {"=": 0, "==": 0, "<=": 1, "<": 1, "≤": 1, ">=": -1, ">": -1, "≥": -1}
_FILES = {"rhs": ".rhs", "relations": ".rel", "signs": ".sign", "lower": ".lb", "upper": ".ub"}


class Job(NamedTuple):
    """What is computed, and the sign of a variable that is given none: in the library, and in a 4ti2 project."""

    name: str
    sign: int
    sign_in_project: int
    is_homogeneous: bool = True


GRAVER = Job("a Graver basis", BOTH, BOTH)
HILBERT = Job("a Hilbert basis", 1, 1)
SOLUTIONS = Job("the solutions of a system", 1, FREE, is_homogeneous=False)


@dataclass(frozen=True)
class Conditions:
    """The arguments of `integer_solutions`, as they were given."""

    rhs: Integers | None = None
    relations: Words | None = None
    moduli: Integers | None = None
    signs: Words | None = None
    lower: Integers | None = None
    upper: Integers | None = None


@dataclass(frozen=True)
class LinearSystem:
    """The solutions are the vectors of `group` in `box`.

    Its columns are the variables, which have `labels`, and then a slack for each inequality. If it `has_constants`,
    a last column multiplies those, and is 1 in a solution and 0 in one of the homogeneous system. The variables of a
    solution lie in the kernel of `design`, or in `lattice`, if either is set.
    """

    group: Sublattice
    box: Box
    labels: Sequence[Any]
    has_constants: bool = False
    design: SparseRows | None = None
    lattice: Lattice | None = None
    notes: tuple[str, ...] = ()


def _from_project(project: Project, job: Job, given: Conditions) -> tuple[MatrixOrModel, Conditions, list[str]]:
    source = lattice_or_matrix(project)
    unused = (".rel", ".rhs") if isinstance(source, Lattice) else (".rhs",) * job.is_homogeneous
    used = [suffix for suffix in _FILES.values() if suffix not in unused]
    project, notes = project.honouring(job.name, used, set_aside=(".cost", ".feas"))
    for name, suffix in _FILES.items():
        if suffix in project.files and getattr(given, name) is not None:
            raise InputError(f"both {project.files[suffix]} and the argument {name} are given; leave out one of them")
    read: dict[str, Any] = {name: getattr(project, name) for name in _FILES}
    # In these files, a bound on the wrong side of 0 stands for no bound.
    for name, side in ("lower", -1), ("upper", 1):
        read[name] = read[name] and [None if bound is None or side * bound < 0 else bound for bound in read[name]]
    is_4ti2s = any(file.suffix.lower() in (".mat", ".lat") for file in project.files.values())
    if is_4ti2s and read["signs"] is None and given.signs is None and job.sign_in_project != job.sign:
        read["signs"] = job.sign_in_project
    return source, replace(given, **{name: value for name, value in read.items() if value is not None}), notes


def _word(words: Mapping[Any, int], what: str) -> Callable[[Any], int]:
    def read(word: Any) -> int:
        if isinstance(word, bool) or not isinstance(word, str | int | float | np.number) or word not in words:
            raise InputError(f"{word!r:.40} is not {what}")
        return words[word]

    return read


def _integer(what: str) -> Callable[[Any], int]:
    return lambda value: int(integer_array([value], what).item())


def _bound(what: str, infinity: float) -> Callable[[Any], int | None]:
    return lambda value: None if value is None or value == infinity else _integer(what)(value)


def _each(given: Any, count: int, listed: Callable[[Any], list[Any]], read: Callable[[Any], Entry]) -> list[Entry]:
    """Read one value for all, or a value for each."""
    if isinstance(given, str) or not isinstance(given, Iterable) or getattr(given, "ndim", 1) == 0:
        return [read(given.item() if isinstance(given, np.ndarray) else given)] * count
    entries = listed(given)
    if nested := [entry for entry in entries if isinstance(entry, Iterable) and not isinstance(entry, str)]:
        raise InputError(f"a single value is needed for each row or column, not {nested[0]!r:.40}")
    return [read(entry) for entry in entries]


def _ranges(
    source: MatrixOrModel, job: Job, given: Conditions
) -> tuple[list[int | None], list[int | None], list[bool]]:
    """Return the least and the largest value of each variable, and whether it is free."""
    columns, free = columns_of(source), lattice_of(source).free
    width = columns.design.width

    def each(values: Any, what: str, one: str, read: Callable[[Any], Entry]) -> list[Entry]:
        return _each(values, width, lambda values: by_outcome(columns, values, what, one), read)

    lower = each(given.lower, "lower", "a bound", _bound("lower", -np.inf))
    upper = each(given.upper, "upper", "a bound", _bound("upper", np.inf))
    if given.signs is None:
        # A negative bound says that the variable may be negative.
        signs = [BOTH if min(low or 0, high or 0) < 0 else job.sign for low, high in zip(lower, upper, strict=True)]
        signs = [FREE if column in free else sign for column, sign in enumerate(signs)]
    else:
        signs = each(given.signs, "signs", "a sign", _word(_SIGNS, 'a sign: use "+", "-", "both" or "free"'))
        if bound := [column for column in free if signs[column] != FREE]:
            raise InputError(f"the lattice makes variable {columns.outcomes[bound[0]]} free, and signs does not")
    for column, sign in enumerate(signs):
        low = lower[column] = max(lower[column] or 0, 0) if sign == 1 else lower[column]
        high = upper[column] = min(upper[column] or 0, 0) if sign == -1 else upper[column]
        if low is not None and high is not None and low > high:
            raise InputError(f"variable {columns.outcomes[column]} must be at least {low} and at most {high}")
        if job.is_homogeneous and ((low or 0) > 0 or (high or 0) < 0):
            raise InputError(
                f"the bounds of variable {columns.outcomes[column]} leave out 0, which {job.name} cannot; "
                "integer_solutions takes such bounds"
            )
    return lower, upper, [each == (FREE, None, None) for each in zip(signs, lower, upper, strict=True)]


def _rows(source: MatrixOrModel, given: Conditions) -> tuple[list[int], list[int], list[int]]:
    """Return for each row of the matrix its constant, the coefficient of its slack, and its modulus or 0."""
    stated = [each.name for each in fields(given)[:3] if getattr(given, each.name) is not None]
    if stated and (isinstance(source, Lattice) or special_lattice(source)):
        raise InputError(f"{stated[0]} refers to the rows of a matrix, and a lattice has none")
    columns = columns_of(source)

    def each(values: Any, what: str, read: Callable[[Any], int]) -> list[int]:
        def listed(values: Any) -> list[Any]:
            values = np.ravel(values) if np.ndim(values) == 2 and min(np.shape(values)) == 1 else values
            return by_name(values, columns.statistics, f"the entries of {what}", "row")

        return _each(values, len(columns.design), listed, read) if what in stated else [0] * len(columns.design)

    slacks = each(given.relations, "relations", _word(_RELATIONS, 'a relation: use "=", "<=" or ">="'))
    moduli = each(given.moduli, "moduli", lambda value: 0 if value is None else _integer("moduli")(value))
    for row, (slack, modulus) in enumerate(zip(slacks, moduli, strict=True), 1):
        if modulus < 0:
            raise InputError(f"a modulus is positive, or 0 for none, and that of row {row} is {modulus}")
        if modulus and slack:
            raise InputError(f"row {row} is an inequality, so it can have no modulus")
    return each(given.rhs, "rhs", _integer("rhs")), slacks, moduli


def _with_columns(matrix: SparseRows, slacks: list[int], constants: list[int]) -> SparseRows:
    """Append a column for each slack, and one for the constants unless they are all 0."""
    rows = np.flatnonzero(slacks)
    more = [SparseRows.from_entries(np.arange(len(rows)), rows, np.array(slacks, int)[rows], (len(rows), len(matrix)))]
    if any(constants):
        more.append(-SparseRows.from_dense(exact_array([constants])))
    return SparseRows.stack([matrix.transposed(), *more]).transposed() if len(rows) or any(constants) else matrix


def linear_system(source: SystemSource, job: Job, given: Conditions | None = None) -> LinearSystem:
    """Check a source and its conditions against each other, and make every inequality an equation."""
    given, notes = given or Conditions(), list[str]()
    if isinstance(source, str | os.PathLike | Project):
        source, given, notes = _from_project(
            source if isinstance(source, Project) else read_project(source), job, given
        )
    width = column_count(columns_of(source))
    require_memory(40 * width**2, f"{job.name} in {width:,} variables")
    lattice, (lower, upper, free) = lattice_of(source), _ranges(source, job, given)
    matrix, (constants, slacks, moduli) = lattice._group.equations, _rows(source, given)
    is_plain = not any(constants + slacks + moduli)
    # A box holds 0, so a bound that leaves 0 out becomes a row.
    for column in range(width):
        for bounds, slack in (lower, -1), (upper, 1):
            if slack * (bound := bounds[column] or 0) < 0:
                matrix = SparseRows.stack([matrix, SparseRows.from_dense(np.arange(width)[None] == column)])
                constants, slacks, moduli, bounds[column] = [*constants, bound], [*slacks, slack], [*moduli, 0], 0
    matrix, is_equation = _with_columns(matrix, slacks, constants), np.array([not modulus for modulus in moduli], bool)
    congruences = [replace(lattice._group.congruences, width=matrix.width), matrix.take(np.flatnonzero(~is_equation))]
    group = Sublattice(
        matrix.take(np.flatnonzero(is_equation)),
        SparseRows.stack(congruences),
        (*lattice._group.moduli, *filter(None, moduli)),
    )
    tops = [None] * np.count_nonzero(slacks) + [1] * any(constants)
    box = Box((*lower, *[0] * len(tops)), (*upper, *tops), (*free, *[False] * len(tops)))
    special = special_lattice(source)
    design = lattice.design if is_plain and special is None else None
    return LinearSystem(group, box, lattice.labels, any(constants), design, special, tuple(notes))
