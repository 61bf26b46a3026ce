import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toricperm as tp
from toricperm.data.readers.matrices import read_counts, read_matrix_and_counts
from toricperm_backends import matrix_text
from toricperm_backends.sparse_rows import SparseRows

MATRIX = [[1, 1, 1], [0, -1, 20]]


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.mat", "2 3\n1 1 1\n0 -1 20\n"),
        ("a.mat", "\ufeff 2  3 \r\n\r\n1\t1\t1\r\n 0 -1 +20"),
        ("a.mat", "# a comment\n2 3\n1 1 1\n0 -1 20\n"),
        ("a.mat", "2 3\n1 1\n1 0 -1\n20\n"),
        ("a.mat", "2 3 1 1 1 0 -1 20"),
        ("a.txt", "# a comment\nA = [[1, 1, 1],\n     [0, -1, 20]]\n"),
        ("a.txt", "array([[ 1,  1,  1],\n       [ 0, -1, 20]], dtype=int32)"),
        ("a.txt", "[[ 1.  1.  1.]\n [ 0. -1. 20.]]"),
        ("a.txt", "Matrix([\n[1,  1,  1],\n[0, -1, 20]])"),
        ("a.txt", "[ 1  1  1]\n[ 0 -1 20]\n"),
        ("a.m2", "A = matrix {{1, 1, 1}, {0, -1, 20}};"),
        ("a.txt", "o1 = | 1 1  1  |\n     | 0 -1 20 |\n\n              2        3\no1 : Matrix ZZ  <--- ZZ\n"),
        ("a.jl", "[1 1 1; 0 -1 20]"),
        ("a.txt", "2\u00d73 Matrix{Int64}:\n 1   1   1\n 0  -1  20\n"),
        ("a", "2 3\n1 1 1\n0 -1 20\n"),
        ("a.txt", "1 1 1\n0 -1 20\n"),
        ("a.csv", "1,1,1\n0,-1,20\n"),
        ("a.csv", "2,3\n1,1,1\n0,-1,20\n"),
        ("a.csv", "1.0,1.0,1.0\n0.0,\u22121,2.000000e+01\n"),
        ("a.CSV", "My matrix;;\n;;\np;q;r\n1;1;1,0\n0;-1;20\n;;\n"),
        ("a.csv", "row,p,q,r\ntotal,1,1,1\nmoment,0,-1,20\n"),
        ("a.csv", "total,1,1,1\nmoment,0,-1,20\n"),
        ("a.csv", ",0,1,2\n0,1,1,1\n1,0,-1,20\n"),
        ("a.csv", '"","V1","V2","V3"\n"1",1,1,1\n"2",0,-1,20\n'),
        ("a.csv", "#1,1,1,1\n#2,0,-1,20\n"),
        ("a.csv", ",p,q,r,Total\nx,1,1,1,3\ny,0,-1,20,19\nTotal,1,0,21,22\n"),
        ("a.csv", ",1,1,1\n,0,-1,20\n"),
        ("a.csv", "123,132,213\n1,1,1\n0,-1,20\n"),
        ("a.csv", "id,p,q,r\n1,1,1,1\n2,0,-1,20\n"),
        ("a.csv", "Unnamed: 0,p,q,r\n0,1,1,1\n1,0,-1,20\n"),
        ("a.txt", '"V1" "V2" "V3"\n"1" 1 1 1\n"2" 0 -1 20\n'),
    ],
)
def test_a_matrix_is_read_however_it_was_saved(file, name, text):
    assert tp.read_matrix(file(name, text)).tolist() == MATRIX


@pytest.mark.parametrize(("name", "top"), [("a.csv", "a,b,c\n"), ("a.csv", "2,3\n"), ("a.mat", "2,3\n")])
def test_a_header_settles_that_a_row_which_counts_upwards_is_data(file, name, top):
    assert tp.read_matrix(file(name, top + "0,1,2\n1,1,1\n")).tolist() == [[0, 1, 2], [1, 1, 1]]


def test_an_excel_sheet_is_read(tmp_path):
    pd.DataFrame(MATRIX).to_excel(tmp_path / "a.xlsx")
    assert tp.read_matrix(tmp_path / "a.xlsx").tolist() == MATRIX


@pytest.mark.parametrize(("name", "expected"), [("a.mat", [[3, 4]]), ("a.csv", [[1, 2], [3, 4]])])
def test_the_name_says_whether_two_numbers_are_a_header(file, name, expected):
    assert tp.read_matrix(file(name, "1 2\n3 4\n")).tolist() == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.mat", "3 2\n1 1 1\n0 1 2\n", "says 3 rows of 2, but below it are 6 entries on 2 lines"),
        ("a.mat", "3 3\n1 1 1\n0 1 2\n", "says 3 rows of 3, but below it are 6 entries"),
        ("a.mat", "1 3\n1 1 1\n0 1 2\n", "says 1 row of 3, but below it are 6 entries"),
        ("a.mat", "99999999 99999999\n1\n", "the header says"),
        ("a.mat", "1 1 1\n0 1 2\n", "line 1: the header must be"),
        ("a.mat", "1 3\n1 1.5 1\n", 'line 2, column 2: "1.5" is not an integer'),
        ("a.mat", "1 3\n1 1-1 1\n", '"1-1" is not an integer'),
        ("a.mat", "2 2\nx 1 1\ny 0 1\n", 'line 2, column 1: "x" is not an integer'),
        ("a.mat", "0 0\n", "no columns"),
        ("a.mat", "", "no row of numbers"),
        ("a.txt", "1 2\n3 4\n", "may be a header or a row"),
        ("a.csv", "1,1,1\n0,1\n", "line 2, column 3: the cell is empty"),
        ("a.csv", "1,,1\n0,1,2\n", "line 1, column 2: the cell is empty"),
        ("a.csv", "1,,1\n0,,2\n", "column 2: the cell is empty"),
        ("a.csv", ",1,1\n0,1,2\n2,1,0\n", "line 1"),
        ("a.csv", "x,1,1\n0,1,2\n", '"x" is not an integer'),
        ("a.csv", "1,x,1\n0,1,2\n", '"x" is not an integer'),
        ("a.csv", "NA,NA,NA\n0,1,2\n", '"NA" is not an integer'),
        ("a.csv", "#DIV/0!,1\n0,1\n", "line 1, column 1"),
        ("a.csv", "cell,count\na,\nb,2\nc,3\n", "line 2"),
        ("a.csv", "cell,count\na,about 1\nb,2\n", "line 2, column 2"),
        ("a.csv", "1;1.000\n", "thousands separator"),
        ("a.csv", "1,1.23457E+11\n", "rounded"),
        ("a.csv", "1,1_0\n", "not an integer"),
        ("a.csv", "id,10,20,50\nr,1,1,1\n", "may be a header"),
        ("a.txt", "My matrix\n1 1 1\n2 0 1\n", "may be a title"),
        ("a.txt", "[[1, 1, 1], [0, 1]]", "row 2, column 3: the cell is empty"),
        ("a.txt", "[[1, 1], [0, 1]", "do not enclose the rows of one matrix"),
        ("a.txt", "[[1, 1], [0, 1]]\n[[1, 1], [0, 2]]", "do not enclose the rows of one matrix"),
        ("a.txt", "[[1 2 ... 3]\n [1 2 ... 4]]", "not an integer"),
        ("a.txt", "[1 1; 0 1]'", "no row of numbers"),
        ("a.txt", "transpose matrix{{1,1,1},\n{0,1,2}}", "not an integer"),
        ("a.lat", "1 3\n1 -2 1\n", "generators of a lattice"),
        ("a.csv", "0,1,2\n1,1,1\n0,-1,20\n", "line 1: 0, 1, 2 may be a header"),
        ("a.csv", "2021,2022,2023\n1,1,1\n", "may be a header"),
        ("a.csv", "year,1,2,3\ntotal,1,1,1\n", "may be a header"),
        ("a.csv", "0,1,1\n1,0,5\n2,4,4\n", "the first column may be the rows' numbers"),
        ("a.csv", "p,q,r\n1,1,\n0,1,\n", "line 2, column 3 .*: the cell is empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(file, name, text, cause):
    with pytest.raises(tp.InputError, match=cause):
        tp.read_matrix(file(name, text))


@given(st.lists(st.lists(st.integers(-11, 11) | st.integers(-(10**30), 10**30), min_size=3, max_size=3)))
def test_any_integers_survive_writing_and_reading(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round.mat"
    matrix_text.write_matrix(SparseRows.from_dense(rows, 3), path)
    assert path.read_text() == "".join(" ".join(map(str, row)) + "\n" for row in [[len(rows), 3], *rows])
    assert tp.read_matrix(path).tolist() == rows


def test_a_file_of_many_chunks_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(matrix_text, "_CHUNK_BYTES", 100)
    rows = SparseRows.from_dense(np.random.default_rng(0).integers(-12, 13, (200, 7)))
    matrix_text.write_matrix(rows, tmp_path / "a.mat")
    assert matrix_text.parse_matrix(tmp_path / "a.mat") == rows


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.txt", "1 2 3 4\n"),
        ("c.txt", "1\n2\n3\n4\n"),
        ("c.txt", "1 4\n1 2 3 4\n"),
        ("c.txt", "4 1\n1\n2\n3\n4\n"),
        ("c.txt", "1 2\n3 4\n"),
        ("c.txt", "2 2\n1 2\n3 4\n"),
        ("c.csv", "count\n1\n2\n3\n4\n"),
        ("c.txt", "[1, 2, 3, 4]"),
        ("c.csv", '"","x"\n"1",1\n"2",2\n"3",3\n"4",4\n'),
        ("c.csv", "row,column,Freq\n1,1,1\n1,2,2\n2,1,3\n2,2,4\n"),
        ("c.csv", "Values,\ndose,count\n0,1\n10,2\n20,3\n50,4\nTotal,10\n"),
        ("c.csv", "123,1\n132,2\n213,3\n231,4\n"),
    ],
)
def test_counts_may_be_a_row_a_column_or_a_table(file, name, text):
    assert read_counts(file(name, text), 4).ravel().tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1 2 3", "3 counts, but the model has 4"), ("1 2 -3 4", "column 3: the count -3"), ("1 4\n1 2 -3 4", "number 3")],
)
def test_bad_counts_are_named(file, text, cause):
    with pytest.raises(tp.InputError, match=cause):
        read_counts(file("c.txt", text), 4)


CELLS = ",r1c1,r1c2,r2c1,r2c2\nr1,1,1,0,0\nr2,0,0,1,1\nc1,1,0,1,0\nc2,0,1,0,1\n"
LABELLED = [
    "cell,count\nR2C2,5\nR1C1,8\nR1C2,2\nR2C1,1\n",
    "count,cell\n5,r2c2\n8,r1c1\n2,r1c2\n1,r2c1\n",
    "r2c2,r1c1,r2c1,r1c2\n5,8,1,2\n",
    '"","Var1","Var2","Freq"\n"1","r1","c1",8\n"2","r2","c1",1\n"3","r1","c2",2\n"4","r2","c2",5\n',
    "row,column,n\nr2,c2,5\nr1,c1,8\nr1,c2,2\nr2,c1,1\n",
    "cell,count,share\nr2c2,5,0.3\nr1c1,8,0.5\nr1c2,2,0.1\nr2c1,1,0.1\n",
    ",c2,c1,All\nr2,5,1,6\nr1,2,8,10\nAll,7,9,16\n",
]


@pytest.mark.parametrize("text", LABELLED)
def test_counts_with_labels_go_to_the_columns_of_their_names_and_never_by_position(file, text):
    matrix, counts = read_matrix_and_counts(file("a.csv", CELLS), file("c.csv", text))
    assert (matrix.column_names[1], counts.tolist()) == ("r1c2", [8, 2, 1, 5])
    with pytest.raises(tp.InputError, match="the matrix has no column names"):
        read_counts(file("c.csv", text), 4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("cell,count\nr1c1,5\nr1c1,8\nr1c2,2\nr2c1,1\n", '"r1c1" is given a count twice'),
        ("cell,count\na,5\nb,8\nc,2\nd,1\n", '"a" has a count, but is not one of the outcomes'),
        (",r1,r2\nc1,8,1\nc2,2,5\n", '"c1,r1" has a count'),
        ("c1,c2\n8,2\n1,5\n", '"1,c1" has a count'),
        (",0\n2,1\n0,8\n1,2\n3,5\n", '"2" has a count'),
    ],
)
def test_labels_that_do_not_match_are_refused(file, text, cause):
    with pytest.raises(tp.InputError, match=cause):
        read_matrix_and_counts(file("a.csv", CELLS), file("c.csv", text))


def test_numbers_that_label_the_counts_in_another_order_are_refused(file):
    with pytest.raises(tp.InputError, match="no column names"):
        read_counts(file("c.csv", "row,column,Freq\n1,1,8\n2,1,1\n1,2,2\n2,2,5\n"), 4)


@pytest.mark.parametrize(
    ("suffix", "harmless", "harmful"),
    [
        (".sign", "1 3\n1 1 1\n", "1 3\n1 0 1\n"),
        (".rel", "1 2\n= =\n", "1 2\n= <\n"),
        (".rhs", "1 2\n0 0\n", "1 2\n0 4\n"),
        (".ub", "1 3\n* * *\n", "1 3\n* 1 *\n"),
        (".lat", "1 3\n-1 2 -1\n", "1 3\n2 -4 2\n"),
    ],
)
def test_a_matrix_is_refused_beside_a_file_that_changes_the_answer_of_4ti2(file, suffix, harmless, harmful):
    path, rows = file("a.mat", "2 3\n1 1 1\n0 1 2\n"), [[1, 1, 1], [0, 1, 2]]
    file("a" + suffix, harmless)
    assert tp.read_matrix(path).tolist() == rows
    file("a" + suffix, harmful)
    with pytest.raises(tp.InputError, match=f"a{suffix} would change"):
        tp.read_matrix(path)
    assert tp.read_matrix(path, moves=True).tolist() == rows


def test_a_lattice_is_still_a_list_of_moves(file):
    assert tp.read_matrix(file("a.lat", "1 3\n1 -2 1\n"), moves=True).tolist() == [[1, -2, 1]]


def test_a_tall_matrix_without_moves_gets_a_hint_about_transposing(cli, file):
    assert "transpose it" in cli("basis", file("tall.mat", "4 2\n1 0\n1 1\n1 2\n1 3\n")).out
    assert "transpose" not in cli("basis", file("square.mat", "2 2\n1 0\n1 1\n")).out
