import numpy as np
import openpyxl
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toricperm as tp

CLEAN = "first,second,third,count\nAnn,NA,Cy,3\nNA,Cy,Ann,2\nCy,Ann,NA,12\n"
VOTES = {"Ann > NA > Cy": 3, "NA > Cy > Ann": 2, "Cy > Ann > NA": 12}
RANKS = "Ann,Cy,NA,count\n1,3,2,3\n3,2,1,2\n2,1,3,12\n"
NAMED = "".join(f"# ALTERNATIVE NAME {number}: {name}\n" for number, name in enumerate("ABCD", 1))


def votes(ballots):
    return {ballots.describe(row): count for row, count in enumerate(ballots.counts.tolist())}


@pytest.fixture
def read(tmp_path):
    def read_text(text, *arguments, name="votes.csv", **options):
        (tmp_path / name).write_bytes(text.encode())
        return tp.read_rankings(tmp_path / name, *arguments, **options)

    return read_text


HABITS = {
    "clean": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces": lambda text: text.replace(",", "  "),
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", " \n"),
    "windows": lambda text: "\ufeffsep=,\r\n" + text.replace("\n", "\r\n"),
    "title": lambda text: "Election of 2020,,,\nExported,3 May\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,,\n\n"),
    "margins": lambda text: "".join(f",{line},\n" for line in text.splitlines()),
    "comment": lambda text: "# made up\n" + text + "# the end\n",
    "total": lambda text: text + "Total,,,17\n",
    "capitals": lambda text: text.replace("count", "Count").replace("first", "FIRST"),
    "frequency": lambda text: text.replace("count", "n"),
    "index": lambda text: "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(text.splitlines())),
    "reversed columns": lambda text: "".join(",".join(r.split(",")[::-1]) + "\n" for r in text.splitlines()),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize(("text", "read_as"), [(CLEAN, None), (RANKS, "rankings")])
def test_a_file_as_people_save_it_gives_the_clean_result(read, habit, text, read_as):
    assert votes(read(HABITS[habit](text), read_as)) == VOTES


@pytest.mark.parametrize(
    "text",
    [
        "A,B,C\nB,C,A\nA,B,C\n",
        "A > B > C\nB > C > A\nA > B > C\n",
        "gold,silver,bronze\nA,B,C\nB,C,A\nA,B,C\n",
        "My poll\nA,B,C\nB,C,A\nA,B,C\n",
        "voter,1st,2nd\nx,A,B\ny,B,C\nz,A,B\n",
        "ranking,count\nA>B>C,2\nB>C>A,1\n",
        "2,A,B,C\n1,B,C,A\n",
        "0,1,2\nA,B,C\nB,C,A\nA,B,C\n",
        '"V1","V2","V3"\n"1","A","B","C"\n"2","B","C","A"\n"3","A","B","C"\n',
        "first,second,third,count\nA,B,,1\nB,C,A,1\nA,B,C,1.0\nC,B,A,0\n",
    ],
)
def test_tables_need_neither_header_nor_counts_nor_a_last_item(read, text):
    assert votes(read(text, items="ABC" if "voter" in text else None)) == {"A > B > C": 2, "B > C > A": 1}


def test_numbers_are_shown_both_ways_and_read_as_asked(read):
    with pytest.raises(tp.InputError, match=r"(?s)line 1.*--as orderings.*2 > 3 > 1.*--as rankings.*3 > 1 > 2"):
        read("2,3,1\n")
    assert votes(read("2,3,1\n", "orderings")) == {"2 > 3 > 1": 1}
    assert votes(read("2,3,1\n", "rankings", items=["x", "y", "z"])) == {"z > x > y": 1}


def test_short_ballots_are_shown_both_ways_and_read_as_asked(read):
    text = "first,second,third,fourth\nA,B,C,D\nD,B\n"
    with pytest.raises(tp.InputError, match=r"(?s)line 3.*--partial top-k.*D > B.*A, C.*--partial subset"):
        read(text)
    assert [read(text, partial=kind).partial for kind in ("top-k", "subset")] == ["top-k", "subset"]
    assert read(text, complete_only=True).total == 1


def test_a_tie_at_the_bottom_is_a_top_k_ballot_and_others_are_kept(read):
    ballots = read("A,B,C,D\n1,2,2,2\n1.5,1.5,3,4\n2,1,NA,3\n", "rankings")
    assert votes(ballots) == {"A": 1, "A = B > C > D": 1, "B > A > D > C": 1}
    assert tp.read_rankings(ballots.to_pandas(), partial="top-k") == ballots


def test_an_item_may_be_called_weight(read):
    assert read("price,weight,race\n1,2,3\n3,1,2\n", "rankings").items == ("price", "weight", "race")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN + "Cy,Ann,Cy,1\n", {}, 'line 5: "Cy" appears twice'),
        (CLEAN + "Cy,Anne,NA,1\n", {}, 'line 5: "Anne" is an unknown item'),
        (CLEAN + "Cy,ann,NA,1\n", {}, 'line 5: "ann" is an unknown item'),
        (CLEAN, {"items": ["Ann", "NA", "Di"]}, 'line 2: "Cy" is not one of the items'),
        (CLEAN + "Cy,Ann,NA,-1\n", {}, "line 5: the count -1 is negative"),
        (CLEAN + "Cy,Ann,NA,1.5\n", {}, "line 5: the count .* is not a whole number"),
        (CLEAN + "Cy,Ann,NA,\n", {}, "line 5: the count is missing"),
        (CLEAN + "Cy,Ann,NA,1.000\n", {}, "line 5: .* thousands or decimals"),
        (CLEAN + "Cy,,NA,1\n", {}, 'line 5: "NA" follows an empty place'),
        (CLEAN + 'Cy,"Ann,NA,1\nCy,Ann,NA,1\n', {}, "line 5: a quotation mark"),
        (CLEAN.replace("count", "age"), {}, 'column "age" holds numbers that may be counts'),
        (CLEAN.replace("third", "fourth"), {}, '"fourth" does not follow on "second"'),
        (CLEAN, {"read_as": "rankings"}, "the cells hold names"),
        (RANKS + "1,2,7,1\n", {"read_as": "rankings"}, 'line 5: "NA" has the place 7'),
        (RANKS + "1,-1,2,1\n", {"read_as": "rankings"}, 'line 5: "Cy" has the place -1'),
        (RANKS + "1,,3,1\n", {"read_as": "rankings"}, 'line 5: "NA" follows an empty place'),
        (RANKS + "1,x,3,1\n", {"read_as": "rankings"}, 'line 5: "x" is not a place'),
        ("1,A,B\n2,B,A\n3,A,B\n", {}, "counts, or row numbers"),
        ("A,B\nC,D\nD,E\nE,F\n", {"partial": "subset"}, "line 1: .* a header or a ballot"),
        ("", {}, "no ballots"),
        ("first,second,count\n", {}, "no ballots"),
        ("A\0B", {}, "not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, options, message):
    with pytest.raises(tp.InputError, match=message):
        read(text, **options)


def test_items_are_dropped_only_when_asked(read):
    assert votes(read(CLEAN, drop=["NA"])) == {"Ann > Cy": 3, "Cy > Ann": 14}


def test_excel_frames_arrays_and_lists_give_the_same_ballots(read, tmp_path):
    clean, rows = read(CLEAN), [line.split(",") for line in CLEAN.splitlines()]
    book = openpyxl.Workbook()
    for row in [["A title"], [], rows[0], *([*row[:3], float(row[3])] for row in rows[1:])]:
        book.active.append(row)
    book.save(tmp_path / "votes.xlsx")
    names, counts, items = [row[:3] for row in rows[1:]], [3, 2, 12], clean.items
    ranks = np.array([[1, 3, 2], [3, 2, 1], [2, 1, 3]])
    for ballots in (
        tp.read_rankings(tmp_path / "votes.xlsx"),
        tp.read_rankings(pandas.DataFrame(rows[1:], columns=rows[0])),
        tp.read_rankings(pandas.DataFrame(ranks, columns=items), "rankings", counts=counts),
        tp.read_rankings(np.array(names), counts=counts),
        tp.read_rankings(ranks - 1.0, "rankings", items=items, counts=counts),
        tp.read_rankings(np.argsort(ranks, axis=1), "orderings", items=items, counts=counts),
        tp.read_rankings(map(tp.Ranking, ranks), items=items, counts=counts),
        tp.read_rankings(map(tp.Ordering, names), counts=counts),
        tp.read_rankings(VOTES),
    ):
        assert ballots == clean


def test_preflib_files_of_both_forms_agree(read):
    current = read(NAMED + "3: 2,{1,3},4\n2: 4,{1,2,3}\n", name="votes.toc")
    legacy = read("4\n0,A \n1,B \n2,C \n3,D \n5,5,2\n3,1,{0,2},3\n2,3,{0,1,2},{}\n", name="votes.toc")
    assert current == legacy and votes(current) == {"B > A = C > D": 3, "D": 2}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.soi", NAMED + "1: 2,1\n", "line 5: .* can mean two things"),
        ("v.soc", NAMED + "1: 2,1\n", "line 5: .* must list all 4"),
        ("v.soc", NAMED + "1: 2,1,3,5\n", 'line 5: "5" is not an item'),
        ("v.soc", NAMED + "1: 2,1,3,3\n", 'line 5: "C" appears twice'),
        ("v.soc", NAMED + "-1: 2,1,3,4\n", "line 5: .* negative"),
        ("v.toc", NAMED + "1: 2,{1,3,4\n", "line 5: the braces"),
        ("v.soc", "# NUMBER VOTERS: 9\n" + NAMED + "1: 2,1,3,4\n", "announces 9 voters"),
        ("v.soc", "4\n1,A\n", "ends within its header"),
    ],
)
def test_a_fault_in_a_preflib_file_is_named(read, name, text, message):
    with pytest.raises(tp.InputError, match=message):
        read(text, name=name)


@given(st.lists(st.permutations(["a b", "NA", "x=1", "count2", "é"]), min_size=1, max_size=12))
def test_no_ballot_is_lost_or_changed(rows):
    expected = {" > ".join(row): rows.count(row) for row in rows}
    assert votes(tp.read_rankings(rows)) == expected


@pytest.mark.parametrize(
    ("pattern", "items", "total"),
    [
        ("apa1980/complete_*", 5, 5738),
        ("apa1980/all*", 5, 15449),
        ("classic/german*", 4, 2262),
        ("classic/*idea*", 5, 98),
        ("classic/*song*", 5, 83),
        ("classic/salad*", 4, 32),
        ("classic/sports*", 7, 130),
        ("classic/occupations*", 10, 143),
        ("classic/*black*", 3, 13),
        ("classic/*white*", 3, 14),
        ("nascar2002/races*", 87, 36),
        ("preflib/*/00002-*", 4, 475),
        ("preflib/*/*0080.soc", 3, 996),
        ("preflib/*/*0158.soc", 4, 355),
        ("preflib/*/00009-*", 7, 153),
        ("preflib/*/00021-*", 6, 183466),
        ("preflib/*/00023-*", 4, 204),
        ("preflib/*/00024-*", 4, 795),
        ("preflib/*/00028-*", 5, 18723),
        ("preflib/*/00030-*", 5, 266),
        ("preflib/*/00032-*", 12, 15),
        ("preflib/*/00033-*", 17, 65),
    ],
)
def test_public_files_have_their_stated_totals_and_their_copies_agree(public_data, pattern, items, total):
    (ballots,) = {
        tp.read_rankings(path, "rankings" if "rankings" in path.name else None, partial="top-k")
        for path in public_data.glob(pattern)
    }
    assert (ballots.n, ballots.total + ballots.provenance.empty) == (items, total)


def test_a_first_ballot_in_another_letter_case_is_not_taken_for_a_header(tmp_path):
    (tmp_path / "votes.csv").write_text("ann,bo,cy\nAnn,Bo,Cy\nBo,Cy,Ann\nCy,Ann,Bo\n")
    with pytest.raises(tp.InputError, match=r'line 1: "(ann|bo|cy)" is an unknown item'):
        tp.read_rankings(tmp_path / "votes.csv")


def test_missing_values_of_pandas_and_numpy_are_empty_places():
    whole = tp.read_rankings([["1", "2", "3"], ["2", "1", "3"]], "orderings")
    for missing in (pandas.NA, np.float32("nan"), None):
        assert tp.read_rankings([[1, 2, missing], [2, 1, 3]], "orderings") == whole
    assert tp.read_rankings(np.ma.masked_equal([[1, 2, 9], [2, 1, 3]], 9), "orderings") == whole


def test_the_value_counts_of_a_frame_are_its_ballots():
    frame = pandas.DataFrame([["A", "B", "C"], ["B", "A", "C"], ["A", "B", "C"]])
    assert tp.read_rankings(frame.value_counts()) == tp.read_rankings(frame)


SHORT = ["A,B,C", "B,,", "C,A,", "B,A,C", "A,,"]


def beside(labels, rows=SHORT):
    return "".join(f"{label},{row}\n" for label, row in zip(labels, rows, strict=True))


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ("Email,Q1,Q2,Q3\n" + beside("vwxyz"), None),
        ("who,Q1,Q2,Q3\n" + beside("vwxyz"), None),
        ("id,1,2,3\n" + beside("12345"), None),
        ("id,n,A,B,C\n" + beside([f"{i},1" for i in range(5)], ["1,2,3", ",1,", "2,,1", "2,1,3", "1,,"]), "rankings"),
    ],
)
def test_labels_beside_short_ballots_are_no_items(tmp_path, text, read_as):
    (tmp_path / "votes.csv").write_text(text)
    expected = tp.read_rankings([row.split(",") for row in SHORT], partial="top-k")
    assert tp.read_rankings(tmp_path / "votes.csv", read_as, partial="top-k") == expected


def test_an_unnamed_column_that_shares_no_item_with_the_others_is_asked_about(tmp_path):
    (tmp_path / "votes.csv").write_text(beside("vwxyz"))
    with pytest.raises(tp.InputError, match='column "1" may be a part of the ballots'):
        tp.read_rankings(tmp_path / "votes.csv", partial="top-k")


@pytest.mark.parametrize("last", ["3", ""])
def test_an_item_called_weight_stays_an_item_if_everyone_ranks_it_last(tmp_path, last):
    (tmp_path / "votes.csv").write_text(f"price,size,weight\n1,2,3\n2,1,{last}\n")
    ballots = tp.read_rankings(tmp_path / "votes.csv", "rankings")
    assert (ballots.items, ballots.total) == (("price", "size", "weight"), 2)


def test_a_tie_among_items_that_never_stand_alone_is_not_taken_for_one_name():
    rows = [["A=B=C", "D"], ["D", "A=B=C"]]
    with pytest.raises(tp.InputError, match="may be a tie, a ballot or one name"):
        tp.read_rankings(rows)
    assert tp.read_rankings(rows, items="ABCD").describe(0) == "A = B = C > D"
    assert tp.read_rankings([["k=1", "k=2"], ["k=2", "k=1"]]).items == ("k=1", "k=2")


def test_a_short_first_ballot_beside_its_label_is_no_title(tmp_path):
    (tmp_path / "votes.csv").write_text(beside("uvwxyz", ["1,,", "1,2,3", "2,1,3", "3,,", "2,3,", "1,3,2"]))
    assert tp.read_rankings(tmp_path / "votes.csv", "orderings", partial="top-k").total == 6


@pytest.mark.parametrize("rule", ["---,---,---,---", ":---,---:,:-----:,---", "------------"])
def test_a_rule_under_the_header_is_no_ballot(tmp_path, rule):
    (tmp_path / "votes.csv").write_text(CLEAN.replace("\n", f"\n{rule}\n", 1))
    assert votes(tp.read_rankings(tmp_path / "votes.csv")) == VOTES
