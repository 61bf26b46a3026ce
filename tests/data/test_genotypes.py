import json
import re

import numpy as np
import pandas as pd
import pytest

from toricperm import Genotypes, InputError, read_genotypes, read_poset

EXPECTED = {(1, 0, 1): 2, (0, 1, -1): 1, (0, 0, 0): 1}


def tallies(genotypes):
    return dict(zip(map(tuple, genotypes.patterns.tolist()), genotypes.counts.tolist(), strict=True))


def read(tmp_path, text, name="g.csv"):
    (tmp_path / name).write_text(text)
    return read_genotypes(tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "a,NA,c\n1,0,1\n0,1,\n1,0,1\n0,0,0\n",
        "Cohort;;\n\na; NA ;c\r\n1;0;1\r\n;;\r\n0;1;\r\n1;0;1\r\n0;0;0",
        "Exported on Monday, by us\n# a note\na,NA,c,\n1,0,1,\n0,1,,\n1,0,1,\n0,0,0,\n",
        "a\tNA\tc\tCount\n1\t0\t1\t2\n0\t1\t\t1\n0\t0\t0\t1\n1\t1\t1\t0\n",
        ",a,NA,c\n0,1,0,1.0\n1,0,1,\n2,1,0,1.0\n3,0,0,0.0\n",
        "barcode,a,NA,c\n#1,1,0,1\nP2,0,1,\nP3,1,0,1\nP4,0,0,0\n",
        "patient,a,NA,c\nP1,1,0,1\nP1,0,1,\nP2,1,0,1\nP2,0,0,0\n",
        '"","a","NA","c"\n"s1",TRUE,FALSE,TRUE\n"s2",FALSE,TRUE,NA\n"s3",TRUE,FALSE,TRUE\n"s4",FALSE,FALSE,FALSE\n',
        "a,NA,c\n1,0,1\n0,1,-1\n1,0,1\n0,0,0\n",
        "a,n,NA,c,total\n1,2,0,1,2\n0,1,1,,1\n0,1,0,0,0\n",
        "Sample ID,Sex,a,NA,c,Purity,Notes\n7,M,1,0,1,0.5,\n3,F,0,1,,0.7,poor\n9,F,1,0,1,0.9,\n4,M,0,0,0,0.2,\n",
        '"a","NA","c"\n"1",1,0,1\n"2",0,1,\n"3",1,0,1\n"4",0,0,0\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(tmp_path, text):
    genotypes = read(tmp_path, text)
    assert genotypes.events == ("a", "NA", "c") and tallies(genotypes) == EXPECTED


def test_an_event_is_not_taken_for_sample_names_by_its_header_alone(tmp_path):
    assert read(tmp_path, "tumor,b\n0,1\n1,1\n1,0\n").events == ("tumor", "b")


def test_lists_frames_and_sheets_agree(tmp_path):
    rows = [[1, 0, 1], [0, 1, None], [True, False, True], [0, 0, 0]]
    frame = pd.DataFrame(np.array(rows, float), columns=list("abc"))
    frame.to_excel(tmp_path / "g.xlsx", index=False)
    for table in rows, frame, frame.to_numpy(), Genotypes.from_table(frame).to_pandas():
        assert tallies(Genotypes.from_table(table)) == EXPECTED
    assert tallies(read_genotypes(tmp_path / "g.xlsx")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n0,1\n\n1,2\n", 'line 4, column 2 ("b"): "2" is not 0, 1 or NA'),
        ("a,b\nyes,no\n1,0\n", 'line 2, column 1 ("a"): "yes"'),
        ("a,b\n0,-\n1,0\n", 'line 2, column 2 ("b"): "-"'),
        ("a,b\n1,-1\n-1,1\n", "-1 may mean absent or unobserved"),
        ("a,b,age\n0,1,55\n1,0,61\n", 'the column "age" holds numbers that may be counts'),
        ("a,b,c\n0,1,1\n1,0\n", "line 3: 2 cells under 3 names"),
        ("a,b\n0,1\n1,0,1\n", "line 3, column 3: this cell is under no name"),
        ("a,count\n1,-2\n", "line 2: the count -2 is negative"),
        ("a,a\n0,1\n", 'two events are called "a"'),
        ("0,1,1\n1,0,1\n", "line 1: a line that names the events"),
        ("P1,0,1\nP2,1,1\n", "line 1: a line that names the events"),
        ("a,b\n", "no genotypes"),
        ("", "no genotypes"),
    ],
)
def test_a_bad_table_is_named_with_its_line_and_column(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("table", "message"), [([[0, 1], [1, 2]], "row 2, column 2"), ([[0, 1], [1]], "every row"), ([["x"]], "row 1")]
)
def test_a_bad_cell_in_memory_is_named(table, message):
    with pytest.raises(InputError, match=message):
        Genotypes.from_table(table)


def test_a_pat_file_drops_its_constant_column_and_takes_names_from_beside_it(tmp_path):
    text = "2 3\n1 0 1 \n1 1 1\n"
    assert read(tmp_path, text, "x.pat").events == ("1", "2")
    (tmp_path / "x.prf").write_text("wild type\n41 L\n67 N\n")
    genotypes = read(tmp_path, text, "x.pat")
    assert genotypes.events == ("41 L", "67 N") and tallies(genotypes) == {(0, 1): 1, (1, 1): 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 3\n1 0 7\n", 'line 2, column 2 .*"7"'),
        ("1 3\n0 0 1\n", "line 2, column 1"),
        ("1 3\n1 0\n", "line 2: 2 values"),
        ("2 3\n1 0 1\n", "its first line says 2"),
        ("1 0 1\n", "a .pat file begins"),
    ],
)
def test_a_bad_pat_file_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, "x.pat")


def test_events_are_inseparable_if_they_agree_wherever_both_were_observed():
    rows = [[1, 1, 1, 1], [0, 0, 1, 0], [1, None, 0, None], [0, 0, 0, None], [1, 1, 1, None]]
    assert Genotypes.from_table(rows).inseparable() == [[0, 1], [2], [3]]


@pytest.mark.parametrize(
    ("stem", "figures"),
    [
        ("hiv", (364, 43, 7, 337)),
        ("prostate", (54, 28, 9, 54)),
        ("RCC", (251, 117, 12, 150)),
        ("BC", (817, 317, 10, 398)),
        ("CRC", (570, 264, 11, 354)),
    ],
)
def test_the_public_sets_have_their_known_figures(public_data, stem, figures):
    genotypes = read_genotypes(public_data / "cbn" / f"{stem}.pat")
    poset = read_poset(public_data / "cbn" / f"{stem}.poset", genotypes.events)
    obeying = [poset.is_ideal(np.array(genotypes.events)[row == 1]) for row in genotypes.patterns]
    assert (len(genotypes), len(genotypes.counts), len(poset), genotypes.counts @ obeying) == figures


@pytest.mark.parametrize(
    "text",
    [
        'a,b,sample,frequency\n1,0,s1,"1,500"\n1,1,s2,2\n',
        ",patient,a,b,count\n,s1,1,0,1500\n,s2,1,1,2\n,Total,2,1,1502\n",
    ],
)
def test_samples_and_counts_may_stand_in_any_column(tmp_path, text):
    (tmp_path / "g.csv").write_text(text)
    found = read_genotypes(tmp_path / "g.csv")
    assert (found.events, found.patterns.tolist()) == (("a", "b"), [[1, 0], [1, 1]])
    assert found.counts.tolist() == [1500, 2]


CLINICAL = "sample,age,TP53,TP73,KRAS,seen\ns1,55,1,0,0,3\ns2,61,1,1,0,40\ns3,47,0,0,1,2\n"


def test_options_choose_the_events_and_the_counts_of_a_file_or_a_frame(tmp_path):
    (tmp_path / "g.csv").write_text(CLINICAL)
    for source in tmp_path / "g.csv", pd.read_csv(tmp_path / "g.csv", index_col=0).convert_dtypes():
        genotypes = read_genotypes(source, columns="TP*", count="seen")
        assert (genotypes.events, tallies(genotypes)) == (("TP53", "TP73"), {(1, 0): 3, (1, 1): 40, (0, 0): 2})
        roles = {"sample": "label", "age": "unused", "TP53": "event", "TP73": "event", "KRAS": "unused"}
        assert dict(genotypes.provenance.columns) == roles | {"seen": "count"}


def test_the_command_says_which_role_each_column_got(cli, tmp_path):
    (tmp_path / "g.csv").write_text(CLINICAL)
    words = "cbn", tmp_path / "g.csv", "--columns", "TP53,KRAS", "--count", "seen", "--error-rate", 0
    assert "TP53, KRAS (event); seen (count); sample (label); age, TP73 (unused)" in cli(*words).out
    record = json.loads(cli(*words, "--json").out)
    assert record["genotypes"] == 45 and {"name": "seen", "role": "count"} in record["columns"]


def test_a_series_of_counts_is_aligned_by_its_index():
    frame = pd.DataFrame({"a": [1, 0], "b": [0, 0]}, index=["x", "y"])
    assert tallies(Genotypes.from_table(frame, counts=pd.Series({"y": 5, "x": 2}))) == {(1, 0): 2, (0, 0): 5}
    with pytest.raises(InputError, match="index of `counts`"):
        Genotypes.from_table(frame, counts=pd.Series([2, 5]))


def test_minus_one_in_a_pat_file_is_unobserved(tmp_path):
    assert tallies(read(tmp_path, "2 3\n1 -1 1\n1 0 1\n", "x.pat")) == {(-1, 1): 1, (0, 1): 1}
