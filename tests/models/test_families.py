from collections import Counter
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import toricperm as tp


def column(model, outcome):
    counts = model.design.to_dense()[:, model.outcomes.index(outcome)].tolist()
    return {name: count for name, count in zip(model.statistics, counts, strict=True) if count}


@pytest.mark.parametrize(
    ("graph", "degrees"),
    [
        (nx.complete_graph(3), {}),
        (nx.cycle_graph(4), {2: 3}),
        (nx.complete_graph(4), {4: 1}),
        (nx.complete_graph(5), {4: 20, 6: 40}),
    ],
)
def test_cut_ideals_have_the_generators_that_sturmfels_and_sullivant_list(graph, degrees):
    assert tp.cut_model(graph).markov_basis().degrees == degrees


def test_a_cut_names_its_sides_and_its_edges():
    edges = [("ann", "bo"), ("bo", "cy")]
    model = tp.cut_model(edges, nodes=["cy", "bo", "ann", "di"])
    assert len(model.outcomes) == 8 and column(model, "cy,di|bo,ann") == {"cy-bo cut": 1, "bo-ann kept": 1}
    assert tp.cut_model(pd.DataFrame(edges)) == tp.cut_model(np.array(edges)) == tp.cut_model(edges)


@pytest.mark.parametrize(
    ("tree", "group", "degrees"),
    [
        ("(a,b,c,d);", "CFN", {2: 3}),
        ("(a,b,c);", 3, {3: 2}),
        ("(a,b,c);", "kimura-3", {3: 16, 4: 18}),
        ("(a,b,c);", (2, 2), {3: 16, 4: 18}),
        ("(a,b,c);", "jukes-cantor", {1: 11, 3: 1}),
    ],
)
def test_claw_trees_have_their_published_invariants(tree, group, degrees):
    assert tp.group_based_model(tree, group).markov_basis().degrees == degrees


@pytest.mark.parametrize("name", ["jukes-cantor", "kimura-2", "kimura-3"])
def test_the_fourier_transform_of_a_process_on_the_tree_lies_in_the_model(name):
    rng, edges = np.random.default_rng(0), [("a", "u"), ("b", "u"), ("u", "v"), ("c", "v"), ("d", "v")]
    # In the order A, C, G, T, the change from one letter to another is the exclusive or of their numbers.
    kinds = {"jukes-cantor": [0, 1, 1, 1], "kimura-2": [0, 1, 2, 1], "kimura-3": [0, 1, 2, 3]}[name]
    changes = [(rng.random(4) + np.array([9, 0, 0, 0]))[kinds][np.arange(4)[:, None] ^ np.arange(4)] for _ in edges]
    joint = np.einsum("au,bu,uv,cv,dv->abcd", *changes)
    signs = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [1, -1, 1, -1], [1, -1, -1, 1]])
    fourier = np.einsum("abcd,ai,bj,ck,dl->ijkl", joint, *[signs] * 4)
    model = tp.group_based_model(edges, name)
    logs = np.log([fourier[tuple("ACGT".index(letter) for letter in outcome)] for outcome in model.outcomes])
    rows = model.design.to_dense().T
    assert rows @ np.linalg.lstsq(rows, logs)[0] == pytest.approx(logs)
    assert model.rank == 1 + 5 * max(kinds) and np.count_nonzero(abs(fourier) > 1e-6) == len(logs)
    assert model == tp.group_based_model(" ((a, b), ('c', d)) ;", name)


def test_the_leaves_can_be_put_in_order():
    model = tp.group_based_model("((a,b),(c,d));", 3, nodes="cadb")
    assert column(model, "1200") == {"c = 1": 1, "a = 2": 1, "d = 0": 1, "c+d = 1": 1, "c+a+d = 0": 1}


@pytest.mark.parametrize(("initial", "loops"), list(product((True, False), repeat=2)))
def test_a_markov_chain_counts_its_steps(initial, loops):
    model = tp.markov_chain_model(3, 4, initial=initial, loops=loops)
    paths = ["".join(path) for path in product("123", repeat=4) if loops or all(a != b for a, b in pairwise(path))]
    assert list(model.outcomes) == paths
    for path in paths:
        steps = [f"{a} to {b}" for a, b in pairwise(path)] + [f"starts at {path[0]}"] * initial
        assert column(model, path) == Counter(steps)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: tp.cut_model([(1, 1)]), "to itself"),
        (lambda: tp.cut_model([(1, 2, 0.5)]), "a pair"),
        (lambda: tp.cut_model([]), "at least one edge"),
        (lambda: tp.cut_model([(1, "1")]), "same name"),
        (lambda: tp.cut_model([(1, 2)], nodes=[1]), '"2"'),
        (lambda: tp.cut_model(nx.DiGraph([(1, 2)])), "directions"),
        (lambda: tp.cut_model(nx.path_graph(80)), "would need"),
        (lambda: tp.group_based_model(nx.cycle_graph(3)), "cycle"),
        (lambda: tp.group_based_model("(a:0.1,b:0.2);"), "branch lengths"),
        (lambda: tp.group_based_model("(a,a);"), "twice"),
        (lambda: tp.group_based_model("(a,b,c);", "hky"), "no model"),
        (lambda: tp.group_based_model("(a,b,c);", 1), "from 2 up"),
        (lambda: tp.group_based_model("(a,b,c);", nodes="ab"), "must be the leaves"),
        *[
            (lambda text=text: tp.group_based_model(text), "Newick")
            for text in ("(a,b", "(a,,b)", "(a,b))", "a", "((a,b))", "(a,b);(c,d);", "")
        ],
        (lambda: tp.markov_chain_model("aa", 3), "different name"),
        (lambda: tp.markov_chain_model(2, 1), "from 2 up"),
        (lambda: tp.markov_chain_model(4, 10**6), "would need"),
    ],
)
def test_bad_descriptions_are_refused(make, cause):
    with pytest.raises(tp.InputError, match=cause):
        make()
