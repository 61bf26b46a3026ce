"""What an unfinished run has proved. docs/formats.md gives the meaning of each field.

The records state facts about moves, and nothing about how a kernel lays them out. Checkpoint files hold their
fields by name, and later releases must open those.
"""

from dataclasses import dataclass

from toricperm_backends.linalg.flag import Flag
from toricperm_backends.sparse_rows import Array, SparseRows


@dataclass(frozen=True)
class CompletionRecord:
    """A run of Buchberger's algorithm. The binomials have their leads positive, and their columns in any order.

    Each of the first `paired` has had its S-pairs with earlier ones resolved, or they follow from `pairs`. These wait
    in runs of `pair_counts`, whose degrees in `weights` are about `pair_degrees`. `inputs` wait too.
    """

    weights: Array
    binomials: SparseRows
    origins: Array
    successors: Array
    paired: int
    pairs: Array
    pair_degrees: Array
    pair_counts: Array
    inputs: SparseRows


@dataclass(frozen=True)
class LiftRecord:
    """`moves` are a Markov basis for the first `lifted` layers, unless the next lift is `running` and has taken them.

    `grading` is positive on the layers of the latest lift, and `stored` adds up the sizes of the Gröbner bases.
    """

    flag: Flag
    lifted: int
    moves: SparseRows
    grading: Array
    stored: int
    running: CompletionRecord | None = None


@dataclass(frozen=True)
class SaturationRecord:
    """The ideal of `moves` is invariant, the toric ideal up to `known_degree`, and saturated by `certified`.

    A certificate that is `running` has `added` orbits to it, among them those of its first `examined` binomials.
    """

    flag: Flag
    symmetries: Array
    group_order: int
    moves: SparseRows
    known_degree: int
    certified: tuple[int, ...]
    added: SparseRows
    variable: int
    examined: int
    running: CompletionRecord | None


@dataclass(frozen=True)
class ScanRecord:
    """The first `done` of a list of fibres have given these `parts` of a result."""

    done: int
    parts: tuple[Array | SparseRows, ...]


@dataclass(frozen=True)
class FibresRecord:
    """The scans of a run up to a degree in `grading`, each under a digest of its task and its list."""

    grading: tuple[int, ...]
    scans: dict[str, ScanRecord]
