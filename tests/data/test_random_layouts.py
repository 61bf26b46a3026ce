"""Known ballots, written in a random layout among random other columns, come back as they were or are refused."""

import csv
import random
import re
from collections import Counter

import pandas as pd
import pytest

import toricperm as tp

NAMES = [
    ["Soup", "Salad", "Pie", "Tea", "Stew", "Rice"],
    ["Ann Lee", "Bo Ray", "Cy, Jr.", 'Di "D" Fox', "Ed Ward", "Flo"],
    ["price", "weight", "size", "speed", "number", "style"],
    ["item1", "item2", "item3", "item10", "item11", "item12"],
]
NTH = ["1st", "2nd", "3rd", "4th", "5th", "6th"]
WORDS = ["First", "Second", "Third", "Fourth", "Fifth", "Sixth"]
CHOICE_HEADERS = ["{word}", "Mayor {nth} Choice", "rank{n}", "Q4_{n}", "Choice {n} of 6 ({n}04)"]
RANK_HEADERS = ["{item}", "Rank these [{item}]", "Best first, please - {item}"]
TEXT_COLUMNS = {
    "Timestamp": lambda row, rng: f"1/5/2026 {9 + row // 60}:{row % 60:02}:10",
    "Email": lambda row, rng: f"user{row}@example.org",
    "Respondent ID": lambda row, rng: 1000 + 7 * row,
    "Precinct": lambda row, rng: rng.choice([11, 12, 40]),
    "Region": lambda row, rng: rng.choice(["North", "South", "East"]),
    "Comments": lambda row, rng: rng.choice(["", "", "Nice, thanks", "Too long;\nsorry"]),
    "Name": lambda row, rng: "",
    "Vegan?": lambda row, rng: rng.choice(["Yes", "No"]),
    "Days": lambda row, rng: rng.choice(["Mon, Tue", "Mon", "Tue, Wed"]),
    "Latitude": lambda row, rng: round(44 + rng.random(), 4),
}
# Nothing in these says that they hold no ranks or counts, so a question about them is right.
NUMBER_COLUMNS = {
    "group": lambda row, rng: rng.randint(1, 2),
    "age": lambda row, rng: rng.randint(18, 80),
    "member": lambda row, rng: rng.randint(0, 1),
    "happy": lambda row, rng: rng.randint(1, 5),
}


def ballot_columns(ballots, items, rng):
    """Return the columns of a question by their names, and what the user must say about numbers."""
    form = rng.choice(["choices", "choices", "ranks", "ranks", "ordinals", "list"])
    if form == "list":
        mark, end = rng.choice([(";", ";"), (" > ", "")] if len(set(map(len, ballots))) == 1 else [(" > ", "")])
        return {"Order these": [mark.join(ballot) + end for ballot in ballots]}, None
    if form == "choices":
        style, blank = rng.choice(CHOICE_HEADERS), rng.choice(["", "undervote", "SKIPPED"])
        names = [style.format(word=WORDS[k], nth=NTH[k], n=k + 1) for k in range(max(map(len, ballots)))]
        return {name: [[*ballot, *[blank] * 6][k] for ballot in ballots] for k, name in enumerate(names)}, None
    style, blank = rng.choice(RANK_HEADERS), rng.choice(["", "NA"])
    places = range(1, 7) if form == "ranks" else rng.choice([NTH, [f"{word} choice" for word in WORDS]])
    cells = {item: [places[ballot.index(item)] if item in ballot else blank for ballot in ballots] for item in items}
    return {style.format(item=item): column for item, column in cells.items()}, "rankings" if form == "ranks" else None


def layout(rng):
    items, size = rng.choice(NAMES)[: rng.randint(3, 6)], rng.choice([5, 12, 40, 400])
    spread, partial = rng.choice([1.5, 20]), rng.choice([None, "top-k"])
    ballots = [sorted(items, key=lambda item: items.index(item) + rng.gauss(0, spread)) for _ in range(size)]
    ballots[1:] = [ballot[: rng.randint(1, len(items)) if partial else None] for ballot in ballots[1:]]
    question, read_as = ballot_columns(ballots, items, rng)
    makers = dict(rng.sample(sorted(TEXT_COLUMNS.items()), rng.randint(0, 5)))
    makers |= dict(rng.sample(sorted(NUMBER_COLUMNS.items()), rng.choice([0] * 18 + [1, 2])))
    if rng.random() < 0.3:
        makers[rng.choice(["count", "Votes", "n"])] = lambda row, rng: rng.randint(1, 30)
    others = [{name: [make(row, rng) for row in range(size)]} for name, make in makers.items()]
    counts = next((cells for other in others for name, cells in other.items() if name in ("count", "Votes", "n")), None)
    columns = {name: cells for part in rng.sample([question, *others], len(others) + 1) for name, cells in part.items()}
    expected = Counter()
    for ballot, count in zip(ballots, counts or [1] * size, strict=True):
        last = [item for item in items if item not in ballot] if len(ballot) == len(items) - 1 else []
        expected[" > ".join(ballot + last)] += count
    return columns, {"read_as": read_as, "partial": partial}, expected


def saved(columns, path, rng):
    if rng.random() < 0.2:
        return pd.DataFrame(columns).sample(frac=1, random_state=0)
    with path.open("w", newline="", encoding=rng.choice(["utf-8", "utf-8-sig"])) as file:
        writer = csv.writer(file, delimiter=rng.choice(",,;\t"), quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
        writer.writerows(rng.choice([[], [], [["Spring survey"], []], [["Exported:", "3 May"]]]))
        writer.writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


@pytest.mark.parametrize("seed", range(3))
def test_any_layout_gives_the_ballots_or_a_question_that_names_a_column(tmp_path, seed):
    rng, refused, layouts = random.Random(seed), 0, 200
    for _ in range(layouts):
        columns, options, expected = layout(rng)
        try:
            ballots = tp.read_rankings(saved(columns, tmp_path / "votes.csv", rng), **options)
        except tp.InputError as error:
            assert columns.keys() & set(re.findall(r'"([^"]*)"', str(error))), (error, columns)
            refused += 1
        else:
            assert {ballots.describe(row): n for row, n in enumerate(ballots.counts.tolist())} == expected, columns
    assert refused <= layouts / 10
