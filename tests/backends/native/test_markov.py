from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, product
from math import comb, factorial

import numpy as np
import pytest

import toricperm as tp
from tests import oracle
from toricperm_backends.budget import Budget, WorkAllowance
from toricperm_backends.errors import Stopped, Unsupported
from toricperm_backends.interface import StoppedRun
from toricperm_backends.native.routes import project_and_lift
from toricperm_backends.native.routes.choice import by_lifting
from toricperm_backends.selection import backend_named
from toricperm_backends.sparse_rows import SparseRows

THREE_WAY = [(0, 1), (0, 2), (1, 2)]


def native(matrix, **options):
    return tp.markov_basis(matrix, "native", **options)


def random_matrix(kind, seed):
    rng = np.random.default_rng([seed, len(kind)])
    rows, columns = rng.integers(1, 4), rng.integers(3, 8)
    if kind == "homogeneous":
        return np.vstack([np.ones(columns, int), rng.integers(0, 4, (rows, columns))])
    if kind == "symmetric":
        # All cyclic shifts of two columns with one sum.
        patterns = [rng.multinomial(4, [0.25] * 4) for _ in range(2)]
        return np.array([np.roll(pattern, shift) for pattern in patterns for shift in range(4)]).T
    if kind == "weighted":
        return rng.integers(1, 12, (rows, columns))
    return rng.integers(-3, 4, (rows, columns))


def small_fibres(matrix, largest):
    """Every fibre of a positive matrix in which the first row is at most `largest`."""
    points = [((), 0)]
    for weight in matrix[0]:
        points = [((*p, k), w + k * weight) for p, w in points for k in range((largest - w) // weight + 1)]
    groups = {}
    for point, _ in points:
        groups.setdefault(tuple(matrix @ point), []).append(point)
    return groups.values()


def component_count(fibre):
    """Count the components of a fibre in which points that share a variable are joined."""
    supports = []
    for point in fibre:
        support = set(np.flatnonzero(point))
        touching = [other for other in supports if other & support]
        supports = [other for other in supports if not other & support] + [support.union(*touching)]
    return len(supports)


@pytest.mark.parametrize("kind", ["homogeneous", "symmetric", "weighted"])
def test_moves_connect_each_fibre_and_are_as_few_as_its_components_allow(kind):
    for seed in range(12):
        matrix = random_matrix(kind, seed)
        matrix = np.vstack([matrix.sum(axis=0) // 4, matrix]) if kind == "symmetric" else matrix
        largest = 16 if kind == "weighted" else 5
        moves = native(matrix).to_array()
        low = moves[moves.clip(0) @ matrix[0] <= largest]
        fibres = small_fibres(matrix, largest)
        assert all(oracle.connects(low, fibre) for fibre in fibres)
        assert len(low) == sum(component_count(fibre) - 1 for fibre in fibres)


def connected_in_a_box(moves, start, end, side):
    box = set(product(range(side), repeat=len(start)))
    reached, waiting = {start}, [start]
    while waiting:
        for step in np.vstack([moves, -moves]) + waiting.pop():
            if (point := tuple(step)) in box and point not in reached:
                reached.add(point)
                waiting.append(point)
    return end in reached


def test_moves_of_an_ungraded_matrix_connect_small_points():
    for row in [1, -1, 0], [2, -3, 1], [3, -2, -2], [4, 3, -5]:
        moves = native([row]).to_array()
        assert len(moves) == 2
        for start, end in combinations(product(range(3), repeat=3), 2):
            if np.dot(row, start) == np.dot(row, end):
                assert connected_in_a_box(moves, start, end, 16)


@pytest.mark.fourti2
@pytest.mark.parametrize("kind", ["homogeneous", "symmetric", "weighted", "signed"])
def test_native_and_4ti2_generate_one_ideal(kind):
    import sympy

    def ideal(moves):
        sides = [[sympy.prod(x ** max(s * e, 0) for x, e in zip(xs, m, strict=True)) for s in (1, -1)] for m in moves]
        return sympy.groebner([a - b for a, b in sides], *xs, order="grevlex", modulus=32003).exprs

    for seed in range(25):
        matrix = random_matrix(kind, seed)
        ours = native(matrix)
        assert ours.moves == tp.markov_basis(matrix, "4ti2").moves
        # Both answers above pass through the same minimising, so small ones are also compared without it.
        theirs = backend_named("4ti2").markov(SparseRows.from_dense(matrix), Budget()).moves.to_dense()
        assert len(ours) == len(theirs) or (kind == "signed" and len(ours) < len(theirs))
        if 0 < len(theirs) <= 4 and abs(theirs).sum() + abs(ours.to_array()).sum() < 70:
            xs = sympy.symbols(f"x:{matrix.shape[1]}")
            assert ideal(ours.to_array().tolist()) == ideal(theirs.tolist())


@pytest.mark.fourti2
@pytest.mark.parametrize("shape, largest", [((1, 9), 10**5), ((1, 25), 2000), ((3, 10), 25), ((2, 6), 3000)])
def test_larger_dense_matrices_agree_with_4ti2_on_one_thread_and_two(shape, largest):
    for seed in range(3):
        matrix = np.random.default_rng(seed).integers(largest // 10, largest, shape)
        theirs = tp.markov_basis(matrix, "4ti2").moves
        assert native(matrix, threads=1).moves == native(matrix, threads=2).moves == theirs


def by_buchberger_alone(matrix, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(project_and_lift, "is_worth_tabulating", lambda *_: False)
        return native(matrix)


@pytest.mark.parametrize("rows", [1, 2, 3, 4])
def test_residues_and_buchberger_give_one_basis(rows, monkeypatch):
    """Scaled columns make the group a product of several cyclic ones. Some matrices have no positive grading."""
    for rng in np.random.default_rng(rows).spawn(40):
        width, largest = rows + rng.integers(1, 7), [300, 20, 6, 4][rows - 1]
        matrix = rng.integers(-rng.integers(2), largest, (rows, width)) * rng.choice([1, 1, 2, 6], width)
        matrix[:, :rows] = np.diag(rng.choice([2, 4, 6], rows)) if rng.random() < 0.5 else matrix[:, :rows]
        assert native(matrix).moves == by_buchberger_alone(matrix, monkeypatch).moves


def with_short_columns(rng):
    return np.hstack([np.diag(rng.integers(3, 10, 3)), rng.integers(0, 6, (3, 2)), rng.integers(4, 65, (3, 35))])


@pytest.mark.fourti2
def test_a_few_short_columns_among_long_ones_give_the_basis_of_4ti2():
    for rng in np.random.default_rng(0).spawn(3):
        assert native(matrix := with_short_columns(rng)).moves == tp.markov_basis(matrix, "4ti2").moves


def test_the_work_of_lifting_is_small_on_short_columns_and_the_same_in_any_order_of_the_columns():
    rng = np.random.default_rng(1)
    for matrix in (*map(with_short_columns, rng.spawn(5)), oracle.ranking_matrix("birkhoff", 4)):
        left = set()
        for order in (matrix, matrix[:, ::-1], rng.permutation(matrix, axis=1)):
            by_lifting(SparseRows.from_dense(order), allowance := WorkAllowance(10**6, Budget()))
            left.add(allowance.work_left)
        assert len(left) == 1


def test_a_layer_too_wide_to_reduce_at_once_is_done_in_batches(monkeypatch):
    # Repeats of three columns each need one linear move, beside the three moves of the curve (t^3, t^4, t^5).
    row = [3, 4, 5] * 90
    assert len(by_buchberger_alone([row], monkeypatch)) == 267 + 3


FOURTI2_CASES = {"4x4": 36, "333": 81, "334": 450, "335": 2670, "grin": 211, "grin1412": 1412}
FOURTI2_CASES |= {f"cuww{k + 1}": size for k, size in enumerate([5, 15, 16, 7, 27])}
FOURTI2_CASES |= {f"prob{2 * k + 2:02}": size for k, size in enumerate([17, 69, 86, 46, 82, 600, 394, 471, 471, 710])}


def test_every_test_matrix_of_4ti2_gets_its_number_of_moves(public_data):
    sizes = {path.stem: len(native(tp.read_matrix(path))) for path in (public_data / "4ti2").glob("*.mat")}
    assert sizes == FOURTI2_CASES


def test_a_2x4x5_table_needs_one_move_for_each_cycle_of_k45():
    cycles = {2 * k: comb(4, k) * comb(5, k) * factorial(k) * factorial(k - 1) // 2 for k in (2, 3, 4)}
    assert native(oracle.table_matrix((2, 4, 5), THREE_WAY)).degrees == cycles


def test_threads_change_nothing_in_the_basis():
    matrix = oracle.table_matrix((3, 4, 4), THREE_WAY)
    alone = native(matrix, threads=1)
    assert len(alone) == 4068
    assert all(native(matrix, threads=2).moves == alone.moves for _ in range(5))


@pytest.mark.parametrize(
    "matrix",
    [
        oracle.ranking_matrix("bi-L", 4),
        oracle.ranking_matrix("bi-S", 4),
        oracle.ranking_matrix("S", 4),
        oracle.table_matrix((3, 3, 4), THREE_WAY),
        oracle.table_matrix((5, 5), [(0,), (1,)], [(k, k) for k in range(5)]),
        *(random_matrix("symmetric", seed) for seed in range(20)),
    ],
)
def test_both_routes_give_one_basis(matrix):
    with ThreadPoolExecutor(2) as executor:
        certified = native(matrix, executor=executor)
    lifted = native(matrix)
    assert lifted.grounds.startswith("project-and-lift")
    assert certified.grounds.startswith("symmetric saturation")
    assert certified.moves == lifted.moves


def test_l_6_takes_the_symmetric_route_by_itself():
    basis = native(tp.model("L", 6).design)
    assert basis.degrees == {2: 10890}
    assert basis.grounds.startswith("symmetric saturation")


def test_certificates_run_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    matrix = oracle.ranking_matrix("bi-L", 4)
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        basis = native(matrix, executor=client.get_executor())
        ran = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
    assert basis.degrees == {2: 10, 4: 8}
    assert any("certify" in name for name in ran)


def test_a_fibre_too_large_to_list_still_gets_its_canonical_move():
    assert native([[1, 2, 3, 5, 10**6]]).to_array().tolist()[-1] == [10**6, 0, 0, 0, -1]
    # Two copies of the semigroup of 3, 4, 5, glued in a degree at which each has thousands of points.
    moves = native([[3 * 1009, 4 * 1009, 5 * 1009, 3 * 1013, 4 * 1013, 5 * 1013]]).to_array()
    assert len(moves) == 7
    assert moves[-1].tolist() == [336, 0, 1, -335, -1, 0]


def test_entries_may_pass_32_bits_but_not_60():
    assert native([[70001, -1, 0], [0, 70001, -1]]).to_array().tolist() == [[1, 70001, 70001**2]]
    assert native([[10**30, 2 * 10**30]]).to_array().tolist() == [[2, -1]]
    with pytest.raises(Unsupported, match="2\\^60"):
        native([[1, 2**61]])


def test_one_endless_reduction_does_not_outlast_the_time_limit():
    row = [967, 14706304966, 8636400902455758, 981195040066344, 95721017961]
    with pytest.raises(Stopped, match="time limit"):
        native([row], timeout=0.2)


class StopsAfter(Budget):
    """A budget that runs out at a chosen check, so that a test can stop the engine anywhere."""

    left = 0

    def check(self, status=None, *, used=None):
        self.left -= 1
        if self.left < 0:
            raise KeyboardInterrupt


@pytest.mark.parametrize("executor", [None, ThreadPoolExecutor(1)], ids=["lifting", "symmetric"])
def test_a_run_resumes_from_wherever_it_was_stopped(executor):
    matrix = oracle.table_matrix((3, 3, 4), THREE_WAY)
    whole, handed_over = native(matrix), 0
    for checks in range(0, 200, 9):
        budget = StopsAfter(threads=1, executor=executor)
        budget.left = checks
        try:
            backend_named("native").markov(SparseRows.from_dense(matrix), budget)
        except StoppedRun as stop:
            handed_over += len(stop.moves)
            assert native(matrix, start=stop.moves.to_dense(), executor=executor).moves == whole.moves
        except KeyboardInterrupt:
            assert checks < len(matrix) * 3, "only the row reduction has no moves to hand over"
    assert handed_over or executor
