import json
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sympy
from sympy.utilities.iterables import multiset_partitions

import toricperm as tp
from toricperm.models.atlas import entries
from toricperm.models.atlas.listing import Generators
from toricperm.models.containment import as_hierarchical, same_model
from toricperm_backends import selection

STORED = Path(__file__).parents[1] / "stored"


def all_generators(n):
    """Return the matrix of each product of two partitions, from the definition."""
    matrices = []
    for places, items in product(list(multiset_partitions(list(range(n)))), repeat=2):
        tables = [
            tuple(sum(o[place] in block for place in some) for some in places for block in items)
            for o in permutations(range(n))
        ]
        matrices.append(np.array([[table == other for table in tables] for other in set(tables)], int))
    return matrices


def span(*matrices):
    reduced, pivots = sympy.Matrix(np.vstack(matrices)).rref()
    return tuple(map(tuple, reduced[: len(pivots), :].tolist()))


@pytest.fixture(scope="module")
def spaces_of_three():
    singles = {span(matrix) for matrix in all_generators(3)}
    found, latest = set(singles), singles
    while latest := {span(a, b) for a in latest for b in singles} - found:
        found |= latest
    return found


@pytest.fixture(scope="module")
def small_atlas():
    return tp.atlas(4, max_generators=2)


def test_the_atlas_of_three_items_has_each_orbit_of_row_spaces_once(spaces_of_three):
    orderings = list(permutations(range(3)))
    symmetries = [
        [orderings.index(tuple(a[(o.index(k) if inverted else o[k])] for k in b)) for o in orderings]
        for a, b, inverted in product(orderings, orderings, (False, True))
    ]
    covered = []
    for row in tp.atlas(3).itertuples():
        matrix = tp.hierarchical_model(row.generators).design.to_dense()
        orbit = {span(matrix[:, symmetry]) for symmetry in symmetries}
        assert (len(orbit), len(span(matrix))) == (row.copies, row.rank)
        covered += orbit
    assert Counter(covered) == Counter(spaces_of_three)


def test_the_meetings_of_three_items_agree_with_brute_force(spaces_of_three):
    rank, counts = np.linalg.matrix_rank, Counter()
    spaces = [np.array(space, float) for space in spaces_of_three]
    inside = np.array([[rank(np.vstack([a, b])) == len(a) for b in spaces] for a in spaces])
    for i, j in permutations(range(len(spaces)), 2):
        shared = len(spaces[i]) + len(spaces[j]) - rank(np.vstack([spaces[i], spaces[j]]))
        largest = max(len(spaces[k]) for k in np.flatnonzero(inside[i] & inside[j]))
        kind = "other" if largest < shared else "uniform" if shared == 1 else "hierarchical"
        counts["nested" if inside[i, j] or inside[j, i] else kind] += 1
    found = tp.count_meetings(3)
    assert Counter({kind: getattr(found, kind) for kind in ("nested", "uniform", "hierarchical", "other")}) == counts
    sample = tp.count_meetings(3, samples=3000, rng=0)
    assert sample.pairs == 3000 and sample.nested / 3000 == pytest.approx(found.nested / found.pairs, abs=0.03)
    assert tp.load(STORED / "meetings.tpz", tp.Meetings) == found


def test_the_copies_of_single_generators_are_the_distinct_row_spaces(small_atlas):
    projectors = {(np.round(np.linalg.pinv(m) @ m, 6) + 0.0).tobytes() for m in all_generators(4)}
    assert small_atlas.query("generator_count <= 1")["copies"].sum() == len(projectors)


def test_a_row_says_what_the_library_says_of_its_model(small_atlas):
    for row in small_atlas.iloc[1::6].itertuples():
        model, fewest = tp.hierarchical_model(row.generators), tp.hierarchical_model(row.fewest_generators)
        assert same_model(model, fewest) and len(fewest.generators) == row.generator_count
        assert set(as_hierarchical(fewest).generators) == set(model.generators)
        assert (row.degrees, row.closed) == (fewest.markov_basis().degrees, tp.closedness(model).is_closed)


def test_with_two_generators_rational_means_dismantlable(small_atlas):
    assert (small_atlas["rational_mle"] == small_atlas["dismantlable"]).all()
    assert set(small_atlas["rational_mle"]) == {True, False}


@pytest.mark.parametrize("seed", range(3))
def test_spans_on_five_items_agree_with_linear_algebra(seed):
    generators = Generators(5)
    chosen = np.random.default_rng(seed).integers(len(generators.products), size=3).tolist()
    model = tp.hierarchical_model(generators.named(chosen))
    maximal = generators.extended(chosen[1:], np.array(chosen[:1]))[1][0]
    assert set(generators.named(np.flatnonzero(maximal).tolist())) == set(as_hierarchical(model).generators)
    assert len(generators.normals(chosen)) == 120 - model.rank


def test_a_stopped_run_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    asked, closed, path = [], entries.QUESTIONS["closed"], tmp_path / "atlas.jsonl"

    def stop_at_the_fourth(model, budget):
        asked.append(model.generators)
        if len(asked) == 4:
            raise KeyboardInterrupt
        return closed(model, budget)

    whole = tp.atlas(3)
    monkeypatch.setitem(entries.QUESTIONS, "closed", stop_at_the_fourth)
    with pytest.raises(tp.Stopped, match="interrupted") as stop:
        tp.atlas(3, checkpoint=path, threads=1)
    assert len(stop.value.partial) == 3
    before = len(asked)
    with path.open("a") as stream:
        stream.write('{"generators": [["1|2')
    with ThreadPoolExecutor(2) as executor:
        pd.testing.assert_frame_equal(tp.atlas(3, checkpoint=path, executor=executor), whole)
    assert len(asked) - before == len(whole) - 3
    pd.testing.assert_frame_equal(tp.atlas(3, checkpoint=shutil.copy(STORED / "atlas.checkpoint", path)), whole)
    assert len(asked) - before == len(whole) - 3


def test_an_answer_that_ran_out_of_time_is_missing_until_it_gets_more(tmp_path):
    hurried = tp.atlas(3, model_timeout=1e-9, checkpoint=(path := tmp_path / "atlas.jsonl"))
    assert hurried[["degrees", "max_degree", "closed", "rational_mle"]].isna().all(axis=None)
    size = path.stat().st_size
    tp.atlas(3, model_timeout=1e-9, checkpoint=path)
    assert path.stat().st_size == size
    pd.testing.assert_frame_equal(tp.atlas(3, checkpoint=path), tp.atlas(3))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("my notes", "no checkpoint"),
        ("a,b\n1,2", "no checkpoint"),
        ('{"format": "toricperm atlas", "version": 1, "items": 4}\n', "of 4 items"),
        ('{"format": "toricperm atlas", "version": 2, "items": 3}\n', "newer"),
    ],
)
def test_another_file_is_refused_and_left_alone(content, cause, tmp_path):
    (path := tmp_path / "file").write_text(content)
    with pytest.raises(tp.InputError, match=cause):
        tp.atlas(3, checkpoint=path)
    assert path.read_text() == content


def test_the_command_prints_and_saves_the_models(cli, tmp_path):
    records = json.loads(cli("atlas", 3, "--json", "--output", tmp_path / "atlas.csv").out)
    birkhoff = next(record for record in records if record["rank"] == 5)
    assert (birkhoff["degrees"], birkhoff["rational_mle"]) == ({"3": 1}, False)
    assert same_model(tp.hierarchical_model(birkhoff["generators"]), tp.model("birkhoff", 3))
    assert pd.read_csv(tmp_path / "atlas.csv")["rank"].tolist() == [record["rank"] for record in records]
    stopped = cli("atlas", 4, "--timeout", 0.3, "--output", tmp_path / "atlas.csv")
    assert (
        stopped.status == 3 and "INCOMPLETE" in stopped.out and len(pd.read_csv(tmp_path / "atlas.csv")) == len(records)
    )
    for wrong in (6,), (1,), (3, "--max-generators", 0), (3, "--model-timeout", 0), (3, "-o", "a.tpz"):
        assert cli("atlas", *wrong).status == 2


def test_dismantling_uses_the_generators_that_were_not_given():
    model = tp.hierarchical_model([("1|2|345", "1245|3"), ("14|23|5", "1|2|3|45"), ("1234|5", "1|25|3|4")])
    assert tp.rational_mle(model) and tp.is_dismantlable(model) and not tp.is_dismantlable(model.design)


def test_ctrl_c_in_the_engine_stops_the_atlas(monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(selection, "markov", interrupt)
    with pytest.raises(tp.Stopped, match="interrupted") as stop:
        tp.atlas(3)
    assert stop.value.partial.empty
