import networkx as nx
import pandas as pd
import pytest

from toricperm import InputError, bayesian_network
from toricperm._io.archive import read_archive

EDGES = [("X", "Z"), ("Z", "Y"), ("X", "Y")]


@pytest.mark.parametrize("kind", [dict, pd.Series])
def test_states_are_matched_by_node(kind):
    network = bayesian_network(EDGES, kind({"Y": 4, "X": 2, "Z": 3}))
    assert dict(zip(network.nodes, network.states, strict=True)) == {"X": 2, "Y": 4, "Z": 3}


@pytest.mark.parametrize("dag", [EDGES, iter(EDGES), nx.DiGraph(EDGES)])
def test_an_edge_that_follows_from_others_is_kept(dag):
    assert bayesian_network(dag, nodes="XYZ").parents == ((), (0, 2), (0,))


@pytest.mark.parametrize(
    ("dag", "states", "cause"),
    [
        (EDGES, {"X": 2, "Y": 2, "Z": 2, "W": 2}, '"W", which is not one of the nodes'),
        (EDGES, {"X": 2, "Y": 2}, 'nothing for the node "Z"'),
        (EDGES, [2, 3, 4], "whole number"),
        (pd.DataFrame({"to": ["a"], "of": ["b"]}), 2, "does not say which"),
        (("XY", "YZ"), 2, "is a pair"),
    ],
)
def test_no_label_is_ignored(dag, states, cause):
    with pytest.raises(InputError, match=cause):
        bayesian_network(dag, states)


def test_a_saved_network_loads_as_the_same_network(tmp_path):
    network = bayesian_network(EDGES, 3, nodes=["Y", "X", "Z", 7])
    assert read_archive(network.save(tmp_path / "network.tpz")) == network
