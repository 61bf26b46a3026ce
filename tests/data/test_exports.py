"""Simulated exports of surveys and elections, laid out as the programs that write them do."""

import csv
import io
import json
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

import toricperm as tp

LUNCHES = ["Soup", "Salad", "Pie"]
RANKS = [(1, 2, 3), (1, 3, 2), (2, 1, 3), (2, 3, 1), (1, 2, 3)]
FIVE = {"Soup > Salad > Pie": 2, "Soup > Pie > Salad": 1, "Salad > Soup > Pie": 1, "Pie > Soup > Salad": 1}
BLANK = ("", "", "")


def votes(ballots):
    return {ballots.describe(row): count for row, count in enumerate(ballots.counts.tolist())}


def as_csv(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def moment(row):
    return datetime(2026, 1, 5, 9, row, 10)


def qualtrics(second_question=False):
    names = ["StartDate", "Status", "Progress", "Duration (in seconds)", "Finished", "ResponseId", "LocationLatitude"]
    texts = ["Start Date", "Response Type", *names[2:5], "Response ID", "Location Latitude"]
    names += ["Q1", "Q2_1", "Q2_2", "Q2_4", "Q2_4_TEXT", "Q3_1", "Q3_2", "Q3_3", "Q4"]
    texts += ["Your age?", *(f"Rank these (1 - best),\nplease - {item}" for item in [*LUNCHES, "Pie - Text"])]
    texts += ["Agree? - Tasty", "Agree? - Cheap", "Agree? - Quick", "Comments"]
    rows = [names, texts, [json.dumps({"ImportId": name}, separators=",:") for name in names]]
    for row, ranks in enumerate([*RANKS, BLANK]):
        done, others = ranks != BLANK, ranks[::-1] if second_question else (5 - row % 2, 4, 2 + row % 3)
        rows.append([moment(row), 0, 100 if done else 40, 31 + row * row, int(done), f"R_{row}", 44.9 + row / 7])
        rows[-1] += [23 + 7 * row, *ranks, "apple" * (row == 3), *others, "Good, thanks.\nBye" * (row == 1)]
    return rows


def survey_monkey():
    rows = [["Respondent ID", "Collector ID", "Start Date", "Age", "Rank these", "", "", "Which do you eat?", ""]]
    rows.append(["", "", "", "Response", *LUNCHES, "Soup", "Salad"])
    for row, ranks in enumerate([*RANKS, BLANK]):
        rows.append([11800 + row * row, 4401, moment(row), "18-24", *ranks, "Soup" * (row % 2), "Salad" * (row > 1)])
    return rows


def google_forms(places=("1st", "2nd", "3rd")):
    rows = [["Timestamp", "Year", "Happy?", *(f"Lunch [{item}]" for item in LUNCHES), "Days", "Favourite", "Vegan?"]]
    for row, ranks in enumerate([*RANKS, BLANK]):
        cells = [rank and places[rank - 1] for rank in ranks]
        rows.append([moment(row), ("1st", "2nd")[row % 2], 1 + row % 4, *cells])
        rows[-1] += [("Mon, Tue", "Mon", "Tue, Wed")[row % 3], LUNCHES[row % 3], ("Yes", "No")[row % 2]]
    return rows


def microsoft_forms():
    rows = [["ID", "Start time", "Completion time", "Email", "Name", "Which days?", "Order these", "Rate us"]]
    for row, ranks in enumerate([*RANKS, ()]):
        order = "".join(f"{LUNCHES[ranks.index(place)]};" for place in sorted(ranks))
        days = ("Mon;Tue;", "Tue;Mon;", "Wed;")[row % 3]
        rows.append([row + 1, moment(row), moment(row + 1), "anonymous", "", days, order, 5 - row % 3])
    return rows


SURVEYS = {
    "Qualtrics": (qualtrics(), "rankings"),
    "SurveyMonkey": (survey_monkey(), "rankings"),
    "Google Forms": (google_forms(), None),
    "Google Forms, in words": (google_forms(("First Choice", "Second choice", "third choice")), None),
    "Google Forms, in numbers": (google_forms(("1 (best)", "2", "3 (worst)")), "rankings"),
    "Microsoft Forms": (microsoft_forms(), None),
}


@pytest.fixture
def read(tmp_path):
    def read_text(text, *arguments, name="votes.csv", **options):
        (tmp_path / name).write_text(text if isinstance(text, str) else as_csv(text), encoding="utf-8", newline="")
        return tp.read_rankings(tmp_path / name, *arguments, **options)

    return read_text


@pytest.mark.parametrize("survey", SURVEYS)
def test_a_whole_survey_gives_its_ballots_as_a_file_a_sheet_and_a_frame(read, tmp_path, survey):
    rows, read_as = SURVEYS[survey]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.create_sheet("form").append(["key", "value"])
    book["form"].sheet_state = "hidden"
    book.save(tmp_path / "votes.xlsx")
    frame = pd.read_csv(io.StringIO(as_csv(rows)))
    for ballots in read(rows, read_as), *(tp.read_rankings(s, read_as) for s in (tmp_path / "votes.xlsx", frame)):
        assert (votes(ballots), ballots.provenance.empty) == (FIVE, 1)
        assert len(ballots.provenance.columns) == len(rows[0])


@pytest.mark.parametrize("columns", ["Q2", "Q2_*", "rank these*", [9, 10, 11], LUNCHES, ["Q2_1", "Q2_2", "Q2_4"]])
def test_of_two_ranking_questions_one_must_be_chosen(read, columns):
    with pytest.raises(tp.InputError, match=r"(?s)2 ranking questions.*Q2_1,Q2_2,Q2_4.*Q3_1,Q3_2,Q3_3"):
        read(qualtrics(second_question=True), "rankings")
    assert votes(read(qualtrics(second_question=True), "rankings", columns=columns)) == FIVE


@pytest.mark.parametrize(
    ("places", "message"),
    [
        (("Best", "OK", "Worst"), "the header may name the items"),
        (("1st", "2nd", "Last"), '"Last" is not a place'),
        (("1 (worst)", "2", "3 (best)"), "is a score"),
    ],
)
def test_a_grid_whose_places_are_not_understood_is_not_read_sideways(read, places, message):
    with pytest.raises(tp.InputError, match=message):
        read(google_forms(places), "rankings" if "(" in places[0] else None)


def table(header, extra):
    return [header, *([*ranks, cell] for ranks, cell in zip(RANKS, extra, strict=True))]


@pytest.mark.parametrize("name", ["group", "#", "people", "weight", "ward"])
def test_numbers_that_may_be_a_rank_a_count_or_a_group_get_a_question_that_the_options_answer(read, name):
    rows = table([*LUNCHES, name], [1, 2, 1, 2, 2])
    with pytest.raises(tp.InputError, match=f'the column "{name}" holds numbers'):
        read(rows, "rankings")
    assert votes(read(rows, "rankings", columns=LUNCHES, count="none")) == FIVE
    assert read(rows, "rankings", count=name).total == 8
    assert read(rows, "rankings", by=name).groups == ("1", "2")
    assert read(rows, "rankings", columns=[*LUNCHES, name]).n == 4


@pytest.mark.parametrize(
    "rows",
    [
        table([*LUNCHES, "name"], [""] * 5),
        table([*LUNCHES, "Total"], [6] * 5),
        table([*LUNCHES, "latitude"], [44.5, 44.7, 45.1, 44.2, 43.9]),
        [*table([*LUNCHES, "voter"], "abcde"), [7, 11, 12, "Total"], [1.4, 2.2, 2.4, "Mean"]],
    ],
)
def test_empty_columns_totals_and_measurements_are_set_aside_and_named(read, rows):
    ballots = read(rows, "rankings")
    assert votes(ballots) == FIVE and rows[0][3] in ballots.provenance.notes()[0]


def test_a_group_is_not_hidden_by_many_ties(read):
    with pytest.raises(tp.InputError, match="may be ranks, counts or groups"):
        read("A,B,C,group\n1,2.5,2.5,1\n1,2.5,2.5,1\n1,2,3,2\n1,2,3,1\n1,2,3,2\n", "rankings")


def test_row_numbers_never_fill_a_gap_in_the_ranks(read):
    with pytest.raises(tp.InputError, match=r"line 2: .* follows an empty place"):
        read("id,A,B,C\n1,,2,3\n2,3,1,2\n3,2,3,1\n", "rankings")


def test_one_row_for_each_voter_and_item_is_refused(read):
    with pytest.raises(tp.InputError, match='the column "rank"'):
        read("voter,item,rank\n1,A,1\n1,B,2\n2,B,1\n2,A,2\n", "rankings", partial="top-k")


@pytest.mark.parametrize(
    ("text", "read_as"),
    [
        ('"","A","B","C","D"\n"1",2,1,0,0\n"2",1,2,3,4\n"7",0,0,1,0\n', "rankings"),
        ('"","A","B","C","D"\n"1",2,1,NA,NA\n"2",1,2,3,4\n"7",NA,NA,1,NA\n', "rankings"),
        ('"","V1","V2","V3"\n"1","B","A",NA\n"2","A","B","C"\n"3","C",NA,NA\n', None),
        ('"","rank1","rank2","rank3","rank4"\n"1",2,1,0,0\n"2",1,2,3,4\n"3",3,0,0,0\n', "orderings"),
    ],
)
def test_r_pads_short_ballots_with_0_or_na(read, text, read_as):
    assert votes(read(text, read_as, partial="top-k", items="ABCD")) == {"B > A": 1, "A > B > C > D": 1, "C": 1}


def test_a_single_0_in_every_partial_ballot_is_asked_about(read):
    assert votes(read("A,B,C\n1,2,0\n0,1,2\n", "rankings")) == {"C > A > B": 1, "A > B > C": 1}
    with pytest.raises(tp.InputError, match="0 may be the first place or mean unranked"):
        read("A,B,C\n1,2,0\n0,1,2\n", "rankings", partial="subset")


@pytest.mark.parametrize(
    "header",
    ["Q1_3,Q1_2,Q1_1", "last,2nd,winner", "And your third choice?,Your second choice?,Your first choice?", "V10,V2,V1"],
)
def test_columns_of_choices_are_put_in_the_order_of_their_names(read, header):
    assert votes(read(f"{header}\nC,B,A\nA,C,B\nB,A,C\nC,B,A\n")) == {"A > B > C": 2, "B > C > A": 1, "C > A > B": 1}


RECORD = """\
Cast Vote Record,Precinct,Ballot Style,Mayor 1st Choice,Mayor 2nd Choice,Mayor 3rd Choice,\
Council Ward 3 1st Choice,Council Ward 3 2nd Choice,Question 1
101,12,3,Ann,Bo,UNDER VOTE,Xi,Yu,Yes
102,12,3,Bo,Overvote,Cy,Yu,Write-in,No
105,14,4,Write-in,Ann,Ann,,,undervote
106,14,4,undervote,undervote,undervote,,,Yes
109,15,4,Cy,Skipped,Ann,Xi,undervote,Yes
110,15,4,WRITE-IN,Ann|Bo,Di,Yu,Xi,No
"""


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("skip", ["Ann > Bo", "Bo > Cy", "Write-in > Ann", "Cy > Ann", "Write-in > Di"]),
        ("stop", ["Ann > Bo", "Bo", "Write-in > Ann", "Cy", "Write-in"]),
        ("drop", ["Ann > Bo"]),
    ],
)
def test_each_rule_for_spoilt_ballots_is_applied_and_counted(read, rule, expected):
    ballots = read(RECORD, columns="Mayor", partial="top-k", spoilt=rule)
    assert votes(ballots) == dict.fromkeys(expected, 1) and ballots.items == ("Ann", "Bo", "Cy", "Di", "Write-in")
    counted = {"spoilt": 4, "gaps": 1, "repeats": 1, "overvotes": 2, "empty": 1, "incomplete": 0}
    assert ballots.provenance.to_dict()["ballots_affected"] == counted


def test_a_record_of_two_contests_with_spoilt_ballots_gets_one_question_after_the_other(read):
    for columns in None, "*Choice":
        with pytest.raises(tp.InputError, match=r"(?s)2 ranking questions.*--columns 4,5,6.*--columns 7,8"):
            read(RECORD, columns=columns)
    with pytest.raises(tp.InputError, match=r"(?s)line 3: .* overvote. Spoilt: 4 ballots.*--spoilt skip.*stop.*drop"):
        read(RECORD, columns="Mayor")


def test_items_are_dropped_before_anything_is_checked(read):
    ballots = read("1st,2nd,3rd\nX,A,X\nB,x,A\nX,,\n", drop=["X", "x"])
    assert (votes(ballots), ballots.provenance.empty) == ({"A > B": 1, "B > A": 1}, 1)
    assert votes(read("A,X,B\n1,2,3\n3,1,2\n", "rankings", drop="X")) == {"A > B": 1, "B > A": 1}


def test_a_gap_in_the_ranks_is_a_fault_like_any_other(read):
    text, options = "A,B,C,D\n1,2,3,4\n1,,3,3\n1,4,,\n", {"read_as": "rankings", "partial": "top-k"}
    assert votes(read(text, spoilt="skip", **options)) == {"A > B > C > D": 1, "A > C = D > B": 1, "A > B": 1}
    assert votes(read(text, spoilt="stop", **options)) == {"A > B > C > D": 1, "A > C = D > B": 1, "A": 1}


BLT = "# A comment\n4 2\n-2\n(a1) 4 1=3 4 0 # tied\n(a2) 2 2 - 1 0\n3 2 0\n1 0\n5 4 3 1 2 0\n0\n{}\n"


@pytest.mark.parametrize(
    "names",
    [
        '"Ann Lee"\n"Bo"\n"Cy"\n"Di"\n"Ward #3"',
        '"Ann Lee" "Bo" "Cy" "Di"\n"Ward 3"',
        "Ann Lee\nBo\nCy\nDi\nWard 3",
        '"Ann Lee" ""\n"Bo" ""\n"Cy" ""\n"Di" ""\n"Ward 3"',
    ],
)
def test_blt_has_withdrawn_candidates_ties_skipped_places_and_ids(read, names):
    ballots = read(BLT.format(names), name="ward.blt", spoilt="skip")
    assert votes(ballots) == {"Ann Lee = Cy > Di": 4, "Ann Lee": 2, "Di > Cy > Ann Lee": 5}
    assert (ballots.provenance.dropped, ballots.provenance.gaps, ballots.provenance.empty) == (("Bo",), 2, 4)


def test_blt_is_known_by_its_content_too(read):
    assert votes(read("3 1\n4 1 2 0\n2 3 0\n0\nAnn\nBo\nCy\nWard\n", name="ward.txt")) == {"Ann > Bo > Cy": 4, "Cy": 2}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.blt", "2 1\n4 1 2 0\n2 2", "a 0 ends its ballots"),
        ("v.blt", "2 1\n4 1 2\n0\nA\nB\n", "line 2: a ballot is a count"),
        ("v.blt", "2 1\n4 1 3 0\n0\nA\nB\n", 'line 2: "3" is not an item'),
        ("v.blt", "2 1\n0.5 1 2 0\n0\nA\nB\n", "line 2: .* not a whole number"),
        ("v.blt", "2 1\n-3\n4 1 2 0\n0\nA\nB\n", "withdrawn"),
        ("v.blt", "3 1\n4 1 2 0\n0\nA\nB\n", "announces 3 candidates, but names 2"),
        ("v.cat", "# ALTERNATIVE NAME 1: A\n5: {1},{}\n", "PrefLib .cat file"),
        ("v.txt", "# DATA TYPE: wmd\n# ALTERNATIVE NAME 1: A\n1,2,5\n", "PrefLib .wmd file"),
    ],
)
def test_a_fault_in_a_file_of_an_election_is_named(read, name, text, message):
    with pytest.raises(tp.InputError, match=message):
        read(text, name=name)


def test_frames_keep_their_ballots_whatever_their_index_and_types():
    ranks = pd.DataFrame(RANKS, columns=LUNCHES, index=pd.Index([7, 3, 9, 1, 2], name="who"))
    orders = pd.DataFrame(
        [key.split(" > ") for key, n in FIVE.items() for _ in range(n)], columns=["1st", "2nd", "3rd"]
    )
    for frame in ranks.astype("Int64"), ranks.astype("category"), pd.concat({"Lunch": ranks}, axis=1), ranks[::-1]:
        assert votes(tp.read_rankings(frame, "rankings")) == FIVE
    lists = pd.DataFrame({"order": orders.to_numpy().tolist()})
    for source in orders.astype("category"), orders.value_counts(), orders.value_counts().to_frame(), lists:
        assert votes(tp.read_rankings(source)) == FIVE
    sites = tp.read_rankings(pd.concat({"N": ranks, "S": ranks[:1]}, names=["site"]), "rankings", by="site")
    assert {name: part.total for name, part in sites.split().items()} == {"N": 5, "S": 1}


def test_a_series_of_counts_is_aligned_by_its_index_or_refused():
    frame = pd.DataFrame([["A", "B"], ["B", "A"]], index=["x", "y"])
    assert votes(tp.read_rankings(frame, counts=pd.Series({"y": 5, "x": 2}))) == {"A > B": 2, "B > A": 5}
    assert votes(tp.read_rankings(frame.to_numpy(), counts=pd.Series({1: 5, 0: 2}))) == {"A > B": 2, "B > A": 5}
    with pytest.raises(tp.InputError, match="index of `counts`"):
        tp.read_rankings(frame, counts=pd.Series([2, 5]))


def test_the_commands_take_the_options_of_the_reader(cli, tmp_path):
    (tmp_path / "votes.csv").write_text(RECORD)
    words = tmp_path / "votes.csv", "--columns", "Council*", "--partial", "top-k", "--by", "Precinct", "--json"
    words += "--spoilt", "SKIP", "--count", "none", "--drop", "Write-in"
    assert json.loads(cli("fit", *words, "--model", "plackett-luce").out)["total"] == 4
    assert json.loads(cli("compare", *words, "--models", "L").out)[0]["total"] == 4
    assert cli("test", *words, "--model", "L").status == 0


def test_minneapolis_is_read_as_it_stands(public_data):
    path = public_data / "minneapolis2013" / "ballots.csv"
    ballots = tp.read_rankings(path, partial="top-k", spoilt="skip", by="Ward")
    assert (ballots.total, ballots.n, len(ballots.groups)) == (79_415, 36, 13)
    assert ballots.total + ballots.provenance.empty == 80_101
    assert tp.fit("plackett-luce", ballots).log_likelihood == pytest.approx(-457864.631, abs=1e-3)


@pytest.mark.parametrize("title", ["", "Order these\n"])
def test_a_lone_column_of_whole_ballots_that_all_differ_holds_no_titles(read, title):
    assert read(title + '"A;B;C;"\n"B;A;C;"\n"C;A;B;"\n').total == 3


def test_value_counts_of_a_frame_of_ranks_names_the_items():
    assert votes(tp.read_rankings(pd.DataFrame(RANKS, columns=LUNCHES).value_counts(), "rankings")) == FIVE


@pytest.mark.parametrize("filler", ["BLANK", "No Selection", "(blank)"])
def test_a_word_for_an_unused_place_is_not_taken_for_a_candidate(filler):
    rows = [["Ann", "Bo", filler], ["Bo", filler, filler], ["Cy", "Ann", "Bo"], ["Ann", "undervote", "undervote"]]
    frame = pd.DataFrame(rows, columns=["1st", "2nd", "3rd"])
    with pytest.raises(tp.InputError, match="may stand for an empty cell"):
        tp.read_rankings(frame, partial="top-k", spoilt="skip")
    assert tp.read_rankings(frame, partial="top-k", drop=[filler]).items == ("Ann", "Bo", "Cy")


def test_a_factor_of_two_levels_beside_unheaded_choices_is_asked_about():
    rows = [[LUNCHES[ranks.index(place)] for place in (1, 2, 3)] + ["MF"[row % 2]] for row, ranks in enumerate(RANKS)]
    with pytest.raises(tp.InputError, match='the column "4"'):
        tp.read_rankings(rows * 2)


@pytest.mark.parametrize("tie", [(1, 2, 3, 3), (1, 2, 3.5, 3.5)])
def test_an_item_that_is_only_ever_last_or_tied_is_an_item_if_ties_keep_their_places(tie):
    ballots = tp.read_rankings(pd.DataFrame([tie, tie, (2, 1, 3, 4)], columns=list("ABCD")), "rankings")
    assert votes(ballots) == {"A > B": 2, "B > A > C > D": 1}


def test_an_item_with_the_name_of_a_count_is_kept_among_few_ballots():
    frame = pd.DataFrame([(3, 2, 2, 1), (3, 1, 3, 2), (4, 3, 1, 2)], columns=["count", "price", "weight", "size"])
    assert tp.read_rankings(frame, "rankings").items == ("price", "weight", "size")
