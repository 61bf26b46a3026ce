import numpy as np
import pandas as pd
import pytest

import toricperm as tp

COUNTS = [[3, 1, 4], [1, 5, 2]]
CELLS = [(p, v, n) for p, row in zip(("Left", "Right"), COUNTS, strict=True) for v, n in zip("abc", row, strict=True)]


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tp.read_table(tmp_path / "table.csv", **options)

    return from_text


def lines(pattern, cases=False):
    rows = [cell for cell in CELLS for _ in range(cell[2] if cases else 1)]
    return "".join(pattern.format(*row, row=number) + "\n" for number, row in enumerate(rows, 1))


@pytest.mark.parametrize(
    "text",
    [
        "3,1,4\n1,5,2\n",
        "3 1 4\n1 5 2\n",
        "party,1,2,3\nLeft,3,1,4\nRight,1,5,2\n",
        "party,2019,2020,2021\nLeft,3,1,4\nRight,1,5,2\n",
        "party,0,1,2+\nLeft,3,1,4\nRight,1,5,2\n",
        "Left,3,1,4\nRight,1,5,2\n",
        "a,b,c\n3,1,4\n1,5,2\n",
        '"a" "b" "c"\n"Left" 3 1 4\n"Right" 1 5 2\n',
        "Votes by party\n\nparty;a;b;c;Total\nLeft;3;1;4;8\nRight;1;5;2;8\nTotal;4;6;6;16\n",
        ",Total,a,b,c\nTotal,16,4,6,6\nLeft,8,3,1,4\nRight,8,1,5,2\n",
        "party,a,b,c,Row total\nLeft,3,1,4,8\nRight,1,5,2,8\nColumn total,4,6,6,\n",
        "party,a,b,c,\nLeft,3,1,4,8\nRight,1,5,2,8\n,4,6,6,16\n",
        "party,None,Some,Much\nLeft,3,1,4\nRight,1,5,2\n",
        "party,vote,count\n" + lines("{},{},{}"),
        "n,party,vote\n" + lines("{2},{0},{1}"),
        "party,vote,people\n" + lines("{},{},{}"),
        '"","party","vote","Freq"\n' + lines('"{row}","{}","{}",{}'),
        "party,vote,count\nLeft,a,3\n,b,1\n,c,4\nRight,a,1\n,b,5\n,c,2\n",
        "party,vote,Freq\n" + lines("{},{},{}") + "Sum,a,4\nSum,b,6\nSum,c,6\nLeft,Sum,8\nRight,Sum,8\nSum,Sum,16\n",
        "party,vote\n" + lines("{},{}", cases=True),
        "id,party,vote\n" + lines("p{row},{},{}", cases=True),
    ],
)
def test_every_layout_gives_the_same_table(text, read):
    assert read(text).counts.tolist() == COUNTS


@pytest.fixture(scope="module")
def cases():
    rng = np.random.default_rng(0)
    levels = {"A": ["a1", "a2"], "B": ["b1", "b2", "b3"], "K": [0, 1], "M": [1, 2, 3]}
    return pd.DataFrame({name: rng.choice(each, 200) for name, each in levels.items()})


@pytest.mark.parametrize("margins", [False, True])
@pytest.mark.parametrize(
    ("rows", "columns"), [("A", "B"), ("K", "M"), ("M", "K"), ("AB", "K"), ("A", "BK"), ("M", "KA"), ("AK", "BM")]
)
def test_a_crosstab_of_pandas_is_read_as_a_frame_and_from_its_files(rows, columns, margins, cases, tmp_path):
    frame = pd.crosstab([cases[name] for name in rows], [cases[name] for name in columns], margins=margins)
    wanted = cases.groupby([*rows, *columns]).size()
    frame.to_csv(tmp_path / "t.csv")
    frame.to_excel(tmp_path / "t.xlsx")
    assert tp.read_table(frame).factors == (*rows, *columns)
    for source in (frame, tmp_path / "t.csv", tmp_path / "t.xlsx"):
        table = tp.read_table(source)
        assert table.to_pandas().to_dict() == {tuple(map(str, cell)): n for cell, n in wanted.items()}


def test_frames_series_and_dicts_give_the_same_table(cases):
    counted = cases.groupby(list(cases)).size()
    wanted = tp.read_table(cases)
    assert (wanted.factors, wanted.counts.ravel().tolist()) == (tuple(cases), counted.tolist())
    for source in (counted, counted.reset_index(name="n"), counted.to_dict(), wanted.counts, wanted.to_pandas()):
        assert np.array_equal(tp.read_table(source).counts, wanted.counts)
    assert tp.read_table(cases[cases.A == "a1"][["K", "M"]]).counts.tolist() == wanted.counts[0].sum(axis=0).tolist()


def test_levels_keep_the_order_of_their_categories_and_numbers_are_sorted_as_numbers():
    size = pd.Categorical(["large", "small", "small", "large"], ["small", "large"])
    table = tp.read_table(pd.DataFrame({"size": size, "dose": [10.0, 2.0, 10.0, 10.0]}))
    assert (table.levels, table.counts.tolist()) == ((("small", "large"), ("2", "10")), [[1, 1], [0, 2]])


def test_what_is_set_aside_is_said(read):
    table = read("id,A,B,C\n1,x,u,p\n2,x,v,p\n3,y,NA,q\n4,y,v,q\n5,Y,None,q\n", columns=["A", "B"])
    assert table.total == 4
    for words in ("id (label)", "C (unused)", "1 case with NA or no value for B", "nearly alike: Y, y"):
        assert words in str(table)


def test_a_word_typed_in_several_ways_is_one_level_but_genotypes_stay_apart(read):
    table = read("ill,type\nYes,AA\nyes,Aa\nyes.,aa\nyes,aa\nNo,AA\nno,aa\nno,aa\n")
    assert (table.levels, table.counts.tolist()) == ((("no", "yes"), ("AA", "Aa", "aa")), [[1, 0, 2], [1, 1, 2]])
    assert "In ill, Yes, yes. was read as yes." in str(table)


def test_counts_are_not_taken_for_labels_or_totals_by_chance():
    frame = pd.DataFrame({"case": [18, 12], "control": [24, 13], "unsure": [15, 16]})
    assert tp.read_table(frame).counts.tolist() == frame.to_numpy().tolist()
    assert tp.read_table([[1, 2, 3], [4, 5, 9]]).counts.shape == (2, 3)


def test_in_a_crosstab_the_chosen_columns_are_counts(read):
    text = "A,B,u,v,w\na,x,1,2,9\na,y,3,4,9\nb,x,5,6,9\nb,y,7,8,1\n"
    for columns in (["u", "v"], ["A", "B", "u", "v"]):
        assert read(text, columns=columns).counts.ravel().tolist() == list(range(1, 9))
    with pytest.raises(tp.InputError, match="chooses among the counts"):
        read(text, columns=["A"])


def test_a_range_of_percentages_is_a_level_and_rows_that_add_up_to_100_get_a_note(read):
    table = read("g,under 10%,10% or more\na,40,60\nb,75,25\n")
    assert table.counts.tolist() == [[40, 60], [75, 25]] and "always add up to 100" in str(table)


def test_a_level_called_all_stays_unless_it_is_the_sum(read):
    assert read("g,None,Some,All\na,1,2,7\nb,3,4,1\n").counts.tolist() == [[1, 2, 7], [3, 4, 1]]


@pytest.mark.parametrize(
    ("text", "question", "answers"),
    [
        ("dose,5,10\na,3,1\nb,1,6\n", "--header", [({"header": True}, (2, 2)), ({"header": False}, (3, 2))]),
        ("3,1,4\n1,5,6\n4,6,10\n", "--totals", [({"totals": True}, (2, 2)), ({"totals": False}, (3, 3))]),
        ("g,u,v,Summe\na,3,1,4\nb,1,5,6\n", "--totals", [({"totals": True}, (2, 2))]),
        ("g,u,v,Total\na,3,1,4\nb,1,5,7\n", "add up to 6", [({"totals": False}, (2, 3))]),
        (
            "u,v\n0,1\n1,1\n1,0\n0,0\n1,1\n",
            "--layout",
            [({"layout": "cases"}, (2, 2)), ({"layout": "crosstab"}, (5, 2))],
        ),
        (
            "A,B,x\n1,1,5\n1,2,3\n2,1,7\n2,2,1\n",
            "--count x",
            [({"count": "x"}, (2, 2)), ({"layout": "crosstab"}, (4, 3))],
        ),
        (
            "dose,u,v\n5,8,2\n10,1,5\n20,4,4\n",
            "--columns u,v",
            [({"layout": "crosstab", "columns": ["u", "v"]}, (3, 2))],
        ),
        ("A,dead,n\na,1,5\nb,2,7\n", "--count n", [({"layout": "crosstab"}, (2, 2))]),
        (
            "A,B,weight\na,x,2\na,x,2\nb,y,1\n",
            "--count",
            [({"count": "weight"}, (2, 2)), ({"count": "none"}, (2, 2, 2))],
        ),
        (",Yes,No,% yes\nT,12,8,60\nC,5,15,25\n", "percentages", [({"columns": ["Yes", "No"]}, (2, 2))]),
        (",T,C\nYes,12,5\nNo,8,15\nPercent,60,25\n", "percentages", [({"layout": "crosstab"}, (3, 2))]),
        ("g,u,v,rate\na,12,8,60\nb,5,16,24\nc,1,2,33\n", '"rate" seems', [({"columns": ["u", "v"]}, (3, 2))]),
        ("1,2,3\n3,1,4\n1,5,2\n", "--header", [({"header": True}, (2, 3)), ({"header": False}, (3, 3))]),
        (",1,4\n1,5,2\n", "--header", [({"header": False}, (2, 3))]),
        ("x,u\ny,v\nx,v\ny,u\n", "--no-header", [({"header": False}, (2, 2))]),
    ],
)
def test_where_two_readings_fit_it_asks_and_takes_the_answer(text, question, answers, read):
    with pytest.raises(tp.InputError, match=question):
        read(text)
    assert [read(text, **options).counts.shape for options, _ in answers] == [shape for _, shape in answers]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g,u,v\na,1,-2\nb,3,4\n", 'line 2, column 3 \\("v"\\): the count -2 is negative'),
        ("1,2.5\n3,4\n", 'line 1, column 2: the count "2.5" is not a whole number'),
        ("A,B,count\na,x,1\nb,y,0.5\n", "line 3.*not a whole number"),
        ("g,u,u\na,1,2\nb,3,4\n", "occurs twice"),
        ("A,A\nx,u\nx,v\ny,u\n", 'two factors are called "A"|may name the columns'),
        ("g,u,v\na,0,0\nb,0,0\n", "every count is 0"),
        ("A,B\n", "no counts and no cases"),
        ("A,height\n" + "".join(f"{'xy'[k % 2]},{150 + k // 3}.5\n" for k in range(90)), '"height" has 30 values'),
    ],
)
def test_a_faulty_table_gets_one_sentence(text, message, read):
    with pytest.raises(tp.InputError, match=message) as error:
        read(text)
    assert "\n" not in str(error.value)


def test_a_table_of_too_many_cells_is_refused_before_it_is_made():
    frame = pd.DataFrame(np.random.default_rng(0).integers(10, size=(200, 30))).add_prefix("q")
    with pytest.raises(tp.TooLarge, match="choose factors with --columns"):
        tp.read_table(frame)


@pytest.mark.parametrize("source", [5, [[1, 2], [3]], {"A": ["x", "y"]}, {}])
def test_what_is_no_table_is_refused(source):
    with pytest.raises(tp.InputError):
        tp.read_table(source)
