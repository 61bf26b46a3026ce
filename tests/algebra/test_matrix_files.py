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
        ("a.mat", "2 3\n1 1\n0 1 2 3\n", "line 2 has 2 entries, but the header says 3"),
        ("a.mat", "3 3\n1 1 1\n0 1 2\n", "has 2 rows, but the header says 3"),
        ("a.mat", "1 3\n1 1 1\n0 1 2\n", "has 2 rows, but the header says 1"),
        ("a.mat", "99999999 99999999\n1\n", "the header says"),
        ("a.mat", "1 1 1\n0 1 2\n", "line 1: the header must be"),
        ("a.mat", "1 3\n1 1.5 1\n", 'line 2, column 2: "1.5" is not an integer'),
        ("a.mat", "1 3\n1 1-1 1\n", '"1-1" is not an integer'),
        ("a.mat", "2 2\nx 1 1\ny 0 1\n", "has 3 entries"),
        ("a.mat", "0 0\n", "no columns"),
        ("a.mat", "", "no row of numbers"),
        ("a.txt", "1 2\n3 4\n", "may be a header or a row"),
        ("a.csv", "1,1,1\n0,1\n", "line 2 has 2 entries, but line 1 has 3"),
        ("a.csv", "1,,1\n0,1,2\n", "line 1, column 2 is empty"),
        ("a.csv", "1,,1\n0,,2\n", "column 2 is empty"),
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
        ("a.csv", "0,1,2\n1,1,1\n0,-1,20\n", "line 1: 0, 1, 2 may be a header or a row"),
        ("a.csv", "2021,2022,2023\n1,1,1\n", "may be a header or a row"),
        ("a.csv", "year,1,2,3\ntotal,1,1,1\n", "may be a header or a row"),
        ("a.csv", "0,1,1\n1,0,5\n2,4,4\n", "the first column may number the rows"),
        ("a.csv", "p,q,r\n1,1,\n0,1,\n", "line 2 has 2 entries, but the header names 3"),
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
        ("c.csv", "cell,count\na,1\nb,2\nc,3\nd,4\n"),
        ("c.csv", "count,cell\n1,a\n2,b\n3,c\n4,d\n"),
        ("c.csv", "row,column,Freq\n1,1,1\n1,2,2\n2,1,3\n2,2,4\n"),
        ("c.csv", "cell,count\na,1\nb,2\nc,3\nd,4\nTotal,10\n"),
        ("c.csv", "123,1\n132,2\n213,3\n231,4\n"),
        ("c.csv", "Values,\ncell,count\na,1\nb,2\nc,3\nd,4\n"),
        ("c.csv", ",yes,no\nmen,1,2\nwomen,3,4\n"),
    ],
)
def test_counts_may_be_a_row_a_column_or_a_table(file, name, text):
    assert read_counts(file(name, text), 4).tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(("text", "cause"), [("1 2 3", "3 counts, but the model has 4"), ("1 2 -3 4", "number 3")])
def test_bad_counts_are_named(file, text, cause):
    with pytest.raises(tp.InputError, match=cause):
        read_counts(file("c.txt", text), 4)


@pytest.mark.parametrize("text", ['cell,count\nr,"1,500"\np,1\nq,2\n', "q,r,p\n2,1500,1\n", "1 2 1500\n"])
def test_named_counts_go_to_the_columns_of_their_names(file, text):
    matrix = file("a.csv", "p,q,r\n1,1,1\n0,-1,20\n")
    assert read_matrix_and_counts(matrix, file("c.csv", text))[1].tolist() == [1, 2, 1500]
    with pytest.raises(tp.InputError, match='but not "r"'):
        read_matrix_and_counts(matrix, file("c.csv", "q,p,s\n1,2,3\n"))
