"""A file is what its name says, and reads back as what was saved."""

import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import toricperm as tp
from tests import oracle
from toricperm._io.archive import save_archive
from toricperm_backends.sparse_rows import SparseRows

STORED = Path(__file__).parents[1] / "stored"
CUBIC = [[1, 1, 1, 1], [0, 1, 2, 3]]
ODD_NAMES = ["=1+1", 'é, "q"', "x[a]", "Total"]
MODELS = {
    "orderings": tp.model("bi-L", 4),
    "cells": tp.table_model((2, 3)),
    "numbered": tp.matrix_model([[1, 1, -1]]),
    "numbers as names": tp.matrix_model(CUBIC, [30, 10, -20, 40]),
    "odd names": tp.matrix_model(CUBIC, ODD_NAMES),
    "no moves": tp.model("L", 3),
    "huge entries": tp.matrix_model([[10**30, 10**30 + 1, 0], [0, 0, 1]]),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("suffix", [".tpz", ".csv", ".CSV", ".tsv", ".xlsx", ".json", ".mar", ""])
@pytest.mark.parametrize("name", MODELS)
def test_moves_read_back_whether_complete_or_not(name, suffix):
    basis = MODELS[name].markov_basis()
    for path in basis.save(f"b{suffix}"), replace(basis, complete=False).save(f"c{suffix}"):
        assert tp.load_basis(path).moves == tp.load_basis(path, MODELS[name]).moves == basis.moves
        if suffix not in (".mar", ""):
            assert list(map(str, tp.load_basis(path).labels)) == list(map(str, basis.labels))
    assert tp.verify(MODELS[name], f"b{suffix}")
    assert tp.load_basis(f"b{suffix}").complete == (suffix == ".tpz")


def test_other_programs_read_the_named_formats():
    basis = tp.model("bi-L", 4).markov_basis()
    names, moves = list(map(str, basis.labels)), basis.to_array().tolist()
    for table in (
        pd.read_csv(basis.save("b.csv")),
        pd.read_excel(basis.save("b.xlsx")),
        pd.read_table(basis.save("b.tsv")),
    ):
        assert (list(table.columns), table.to_numpy().tolist()) == (names, moves)
    record = json.loads(basis.save("b.json").read_text())
    assert (record["outcomes"], record["moves"], record["complete"]) == (names, moves, True)
    assert f"${basis[17].to_latex()}$" in basis.save("b.tex").read_text()


def test_json_stays_whole_across_its_chunks():
    basis = tp.model("L", 6).markov_basis(max_degree=2)
    few = replace(basis, moves=basis.moves.take(np.arange(3000)))
    assert json.loads(few.save("b.json").read_text())["moves"] == few.to_array().tolist()


def test_no_name_becomes_a_formula():
    assert pd.read_csv(MODELS["odd names"].markov_basis().save("b.csv")).columns[0] == "x[=1+1]"


def test_classes_are_saved_in_the_named_format():
    classes = tp.model("bi-S", 4).markov_basis().classes()
    for table in (
        pd.read_csv(classes.save("c.csv")),
        pd.read_excel(classes.save("c.xlsx")),
        pd.read_csv(classes.save("c")),
    ):
        assert table.to_dict("records") == classes.records()
    assert json.loads(classes.save("c.json").read_text())["classes"] == classes.records()
    assert classes.save("c.tex").read_text().count("\\\\\n") == 1 + len(classes)


def test_a_format_that_is_not_written_or_not_read_is_refused():
    basis = tp.markov_basis(CUBIC)
    for result, name in (basis, "b.xls"), (basis, "b.mar.gz"), (basis, "b.npy"), (basis.classes(), "c.mar"):
        with pytest.raises(tp.InputError, match=f"{name} cannot be written"):
            result.save(name)
    assert not list(Path().iterdir())
    with pytest.raises(tp.InputError, match="cannot be read back"):
        tp.load_basis(basis.save("b.m2"))


@pytest.mark.parametrize("name", MODELS)
def test_an_archive_gives_back_the_same_basis(name):
    basis = MODELS[name].markov_basis()
    loaded = tp.load_basis(basis.save("b.tpz"))
    assert (loaded, repr(loaded), loaded.design) == (basis, repr(basis), MODELS[name].design)
    assert list(map(type, loaded.labels)) == list(map(type, basis.labels))
    if name not in ("numbered", "huge entries"):
        assert loaded.classes() == basis.classes() == tp.load_basis(basis.classes().save("c.tpz"), MODELS[name])


def test_an_archive_gives_back_other_kinds_of_moves():
    hibi = tp.ConjunctiveNetwork(tp.Poset([(1, 3), (2, 3), (2, 4)])).hibi_basis()
    groebner, low = tp.ToricIdeal(CUBIC).groebner_basis([3, 0, 1, 2]), tp.markov_basis([[3, 4, 5]], max_degree=9)
    for moves in groebner, tp.minimal_bases([[1, 1, 2]]).indispensable, low, hibi:
        loaded = tp.load_basis(moves.save("b.tpz"))
        assert (loaded, loaded.to_macaulay2()) == (moves, moves.to_macaulay2())
    assert groebner != tp.ToricIdeal(CUBIC).groebner_basis([3, 0, 1, 3])


def test_labels_keep_their_type_in_a_new_process():
    code = "import sys, toricperm as tp; a, b = map(tp.load_basis, sys.argv[1:]); print(a.labels[1:2], b.moves)"
    files = [STORED / "markov-basis.tpz", STORED / "basis-classes.tpz"]
    printed = subprocess.check_output([sys.executable, "-c", code, *files], text=True)
    assert printed == "(Ordering([1, 2, 4, 3]),) (x[0,0]*x[1,1] - x[0,1]*x[1,0],)\n"


def test_l_7_takes_under_30_mb():
    basis = tp.model("L", 7).markov_basis()
    assert (path := basis.save("b.tpz")).stat().st_size < 30e6
    assert tp.load_basis(path) == basis


def test_a_proof_holds_only_for_the_kernel_that_it_was_saved_with():
    path, matrix = tp.model("L", 4).markov_basis().save("b.tpz"), oracle.ranking_matrix("L", 4)
    assert tp.load_basis(path, np.vstack([matrix[::-1], matrix.sum(axis=0)])).complete
    smaller = tp.load_basis(path, tp.model("S", 4))
    assert (smaller.complete, "another matrix" in smaller.grounds) == (False, True)
    assert not tp.verify(tp.model("S", 4), path)
    with pytest.raises(tp.InputError, match="not in the kernel"):
        tp.load_basis(path, np.eye(24, dtype=int))


def test_an_archive_whose_parts_disagree_is_refused():
    basis = tp.markov_basis(CUBIC)
    classes, wrong = basis.classes(), SparseRows.from_dense([[1, -1, 0, 0]])
    for result, cause in [
        (replace(basis, moves=wrong), "row 1 of its moves is not in the kernel"),
        (replace(basis, moves=basis.moves.with_values(basis.moves.values + 0.25)), "damaged"),
        (replace(basis, labels="ab"), "damaged"),
        (replace(classes, moves_needed=(5,) * len(classes)), "damaged"),
        (tp.Ordering([1, 2]), "not a basis"),
    ]:
        with pytest.raises(tp.InputError, match=rf"b\.tpz.*{cause}"):
            tp.load_basis(save_archive(result, "b.tpz"))


def test_a_damaged_archive_is_refused_or_unharmed():
    whole, expected = (STORED / "markov-basis.tpz").read_bytes(), tp.load_basis(STORED / "markov-basis.tpz")
    for at in range(0, len(whole), 7):
        for content in whole[:at], whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]:
            Path("b.tpz").write_bytes(content)
            try:
                assert tp.load_basis("b.tpz") == expected
            except tp.InputError as error:
                assert "b.tpz" in str(error)


def test_an_archive_of_a_newer_version_says_so():
    with zipfile.ZipFile("b.tpz", "w") as archive:
        archive.writestr("toricperm.json", json.dumps({"format": "toricperm", "version": 99, "result": {}}))
    with pytest.raises(tp.InputError, match="newer toricperm"):
        tp.load_basis("b.tpz")


@pytest.mark.parametrize(
    ("name", "title", "move"),
    [
        ("markov-basis.tpz", "Minimal Markov basis: 6 moves in 24 variables", "x[1234]*x[2143] - x[1243]*x[2134]"),
        ("truncated-basis.tpz.partial", "Markov basis TRUNCATED at degree 2: 10 moves in 24 variables", None),
        ("groebner-basis.tpz", "Reduced Gröbner basis in lex order: 3 binomials", "x[a]*x[c] - x[b]^2"),
        ("graver-basis.tpz", "Graver basis: 5 moves", "x[a]*x[c] - x[b]^2"),
        ("indispensable-moves.tpz", "Indispensable moves: 1", "x[1] - x[2]"),
        ("titled-moves.tpz", "Hibi's Gröbner basis: 1 binomial", "x[100]*x[001] - x[000]*x[101]"),
    ],
)
def test_archives_of_the_first_version_still_open(name, title, move):
    loaded = tp.load_basis(STORED / name)
    assert (loaded.title, move in (None, *map(str, loaded))) == (title, True)


def test_stored_classes_still_open():
    assert tp.load_basis(STORED / "basis-classes.tpz").sizes == (3,)


@pytest.mark.parametrize(
    ("name", "size"),
    [("bi-L-4.mar", 18), ("quadrics.mar.partial", 10), ("4ti2-text.json", 18), ("4ti2-text.csv.partial", 10)],
)
def test_files_of_version_0_1_still_open_whole(name, size):
    matrix = tp.read_matrix(STORED / "bi-L-4.mat")
    assert sorted(matrix.tolist(), reverse=True) == oracle.ranking_matrix("bi-L", 4).tolist()
    moves = np.loadtxt(STORED / name, skiprows=1).tolist()
    assert (len(moves), tp.load_basis(STORED / name, matrix).to_array().tolist()) == (size, moves)
    assert tp.markov_basis(matrix, start=STORED / name).degrees == {2: 10, 4: 8}
