import json
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import toricperm as tp
from toricperm.algebra.degrees import search

STORED = Path(__file__).parents[1] / "stored"


def points(matrix, left, free):
    """List a fibre of a non-negative matrix, by a search that shares no code with the package."""
    free = [j for j in free if (matrix[:, j] <= left).all()]
    if not left.any():
        return [()]
    row = min(np.flatnonzero(left), key=lambda i: np.count_nonzero(matrix[i, free]))
    for j in (j for j in free if matrix[row, j]):
        with_it = [tuple(sorted((j, *rest))) for rest in points(matrix, left - matrix[:, j], free)]
        return with_it + points(matrix, left, [k for k in free if k != j])
    return []


def components(fibre):
    graph = nx.Graph((point, column) for point in fibre for column in point)
    return [{node for node in part if isinstance(node, tuple)} for part in nx.connected_components(graph)]


def check_certificate(matrix, record):
    matrix = np.array(matrix)
    move, heights = np.array(record["move"]), np.array(record["weights"], object) @ matrix
    assert not (matrix @ move).any() and (heights >= 0).all() and not heights[move != 0].any()
    fibre = points(matrix, matrix @ move.clip(0), np.flatnonzero(heights == 0).tolist())
    listed = [tuple(np.repeat(range(len(move)), point).tolist()) for point in record["fibre"]]
    assert sorted(listed) == sorted(fibre) and (np.subtract(*record["fibre"][:2]) == move).all()
    parts = components(fibre)
    assert sorted(map(sorted, parts)) == sorted(
        sorted(point for point, k in zip(listed, record["components"], strict=True) if k == number)
        for number in set(record["components"])
    )
    own = next(part for part in parts if listed[0] in part)
    assert listed[1] not in own and min(map(len, own)) == record["degree"] == len(listed[0]) >= len(listed[1])


@pytest.fixture
def faces_only(monkeypatch):
    monkeypatch.setattr(search, "_WIDEST_WHOLE", 0)


@pytest.mark.parametrize(
    ("name", "degree"), [("L", 2), ("S", 4), ("bi-L", 4), ("bi-S", 4), ("birkhoff", 3), ("inversion", 2)]
)
def test_the_degree_on_four_items_is_found_exactly(name, degree):
    found = tp.degree_bound(model := tp.model(name, 4), rng=0)
    assert (found.degree, found.exact) == (degree, True)
    check_certificate(model.design.to_dense(), found.to_dict())


@pytest.mark.parametrize(("name", "degree"), [("L", 2), ("S", 6), ("bi-S", 8), ("inversion", 2)])
def test_the_bound_on_five_items_stays_within_the_known_degree(name, degree, faces_only):
    found = tp.degree_bound(model := tp.model(name, 5), faces=12, rng=1)
    assert 2 <= found.degree <= degree and not found.exact
    check_certificate(model.design.to_dense(), found.to_dict())


def test_bi_l_5_needs_degree_8(faces_only):
    found = tp.degree_bound(model := tp.model("bi-L", 5), faces=120, rng=0)
    assert found.degree == 8
    check_certificate(model.design.to_dense(), found.to_dict())


def test_a_theorem_ends_the_search():
    found = tp.degree_bound(tp.model("birkhoff", 6), rng=0)
    assert (found.degree, found.exact) == (3, True) and found.faces < 100


@settings(max_examples=25)
@given(st.lists(st.tuples(st.integers(1, 4), st.integers(0, 3)), min_size=3, max_size=4))
def test_without_homogeneity_the_degree_is_the_least_that_any_basis_has(columns):
    matrix = np.array(columns).T
    needed = 0
    for move in tp.markov_basis(matrix).to_array():
        parts = components(points(matrix, matrix @ move.clip(0), range(len(columns))))
        needed = max(needed, *(min(map(len, part)) for part in parts))
    found = tp.degree_bound(matrix, rng=0)
    assert (found.degree, found.exact) == (needed, True)
    check_certificate(matrix, found.to_dict())


def test_a_longer_move_than_is_needed_does_not_count():
    """Either x^3 - z or xy - z will do."""
    assert [tp.degree_bound([list(row)]).degree for row in ((1, 2, 3), (3, 2, 1))] == [2, 2]


@pytest.mark.parametrize("seed", range(4))
def test_faces_that_no_row_cuts_out_are_searched(seed, faces_only):
    rng = np.random.default_rng(seed)
    cube = np.array(list(product(range(2), repeat=5)))[rng.permutation(32)[:18]].T
    cube = np.vstack([cube, np.ones(18, int)])
    mixed = (np.tril(rng.integers(-2, 3, (6, 6)), -1) + np.eye(6, dtype=int))[::-1].T @ cube
    found = tp.degree_bound(mixed, faces=10, rng=seed)
    assert found.move.to_array() @ cube.T @ cube @ found.move.to_array() == 0
    assert 2 <= found.degree <= max(tp.markov_basis(cube).degrees)
    heights = np.array(found.weights, object) @ mixed
    assert heights.min() == 0 < heights.max() and not (found.fibre @ heights).any()
    assert len(points(cube, cube @ found.fibre[0], range(18))) == len(found.fibre)


def test_a_seed_gives_one_result_on_any_workers():
    model = tp.model("bi-S", 5)
    alone = tp.degree_bound(model, faces=14, rng=3, threads=1).to_dict()
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert tp.degree_bound(model, faces=14, rng=3, executor=executor).to_dict() == alone
    assert tp.degree_bound(model, faces=14, rng=3, threads=3).to_dict() == alone


def test_the_time_limit_returns_the_best_so_far_and_ctrl_c_keeps_it():
    model = tp.model("inversion", 6)
    tp.degree_bound(model, faces=3, rng=0)
    assert tp.degree_bound(model, timeout=1.5, rng=0).degree >= 2

    def interrupt(line):
        if "at least 0" not in line and "degree" in line:
            raise KeyboardInterrupt

    with pytest.raises(tp.Stopped, match="interrupted") as stop:
        tp.degree_bound(model, timeout=60, rng=0, progress=interrupt)
    assert stop.value.partial.degree >= 2


def test_independent_columns_need_no_move_and_infinite_fibres_are_refused():
    found = tp.degree_bound(tp.model("L", 3))
    assert (found.degree, found.move, found.exact, found.to_dict()["move"]) == (0, None, True, None)
    with pytest.raises(tp.InputError, match="no positive grading"):
        tp.degree_bound([[1, -1, 2]])
    with pytest.raises(tp.InputError, match="number of faces"):
        tp.degree_bound([[1, 1]], faces=0)


def test_a_bound_is_saved_whole(tmp_path):
    found = tp.degree_bound(tp.model("bi-L", 4), rng=5)
    for path in found.save(tmp_path / "a.tpz"), STORED / "degree-bound.tpz":
        assert (str(loaded := tp.load(path, tp.DegreeBound)), loaded.to_dict()) == (str(found), found.to_dict())
    assert pd.read_csv(found.save(tmp_path / "a.csv")).iloc[:, 1:].sum().tolist() == [4, 4]


def test_the_command_takes_a_model_or_a_project(cli, tmp_path):
    record = json.loads(cli("degree", "bi-L", 6, "--faces", 12, "--seed", 1, "--json").out)
    assert len(record["move"]) == 720 and not record["exact"] and record["faces"] == 12
    check_certificate(tp.model("bi-L", 6).design.to_dense(), record)
    (tmp_path / "a.mat").write_text("2 3\n1 1 1\n0 1 5\n")
    (tmp_path / "a.cost").write_text("1 3\n1 2 3\n")
    run = cli("degree", tmp_path / "a")
    assert "exactly 5" in run.out and "a.cost is set aside" in run.err
    (tmp_path / "a.sign").write_text("1 3\n1 0 1\n")
    assert cli("degree", tmp_path / "a").status == 2


@pytest.mark.parametrize("seed", range(5))
def test_the_basis_of_a_face_is_the_part_of_the_basis_that_lies_on_it(seed):
    model, rng = tp.model("bi-L", 4), np.random.default_rng(seed)
    face = tp.restrict_to_face(model, [model.outcomes[int(j)] for j in rng.permutation(24)[:6]])
    inside = np.array([outcome in face.outcomes for outcome in model.outcomes])
    moves = [move for move in model.markov_basis() if not move.to_array()[~inside].any()]
    assert sorted(map(str, face.markov_basis())) == sorted(map(str, moves))


def test_a_face_is_named_by_outcomes_or_by_zeros():
    square = pd.DataFrame([[1, 1, 1, 1, 1], [0, 2, 0, 2, 1], [1, 1, -1, -1, 1]], list("txy"), list("abcde"))
    assert tp.restrict_to_face(square, ["e"]).outcomes == ("a", "b", "e")
    assert tp.restrict_to_face(square, zero="x").outcomes == ("a", "c")
    for options, cause in [
        ({"zero": ["y"]}, "both signs"),
        ({"zero": ["t"]}, "no outcome"),
        ({"zero": ["z"]}, "must name one of"),
        ({"outcomes": ["f"]}, "not one of the outcomes"),
        ({}, "name a face"),
    ]:
        with pytest.raises(tp.InputError, match=cause):
            tp.restrict_to_face(square, **options)
