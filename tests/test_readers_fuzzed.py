"""Damaged files give a result or an InputError, and files saved in other ways give the clean result."""

import random
import zipfile

import numpy as np
import pandas as pd
import pytest

import toricperm as tp
from toricperm.data.readers.matrices import read_counts

READERS = {
    "matrix": lambda path: tp.read_matrix(path).tolist(),
    "counts": lambda path: read_counts(path, 4, "abcd").tolist(),
    "table": lambda path: read_counts(path, 4, ["ma", "mb", "wa", "wb"]).tolist(),
    "spoilt": lambda path: tp.read_rankings(path, partial="top-k", spoilt="stop"),
    "orderings": lambda path: tp.read_rankings(path, partial="top-k"),
    "rankings": lambda path: tp.read_rankings(path, "rankings", partial="subset"),
    "unsaid": tp.read_rankings,
    "genotypes": lambda path: tp.read_genotypes(path).to_pandas().to_csv(),
    "poset": tp.read_poset,
}
SAMPLES = [
    ("matrix", "a.mat", "2 4\n1 1 1 1\n0 -1 2 30\n"),
    ("matrix", "a.csv", "row,p,q,r\nall,1,1,1\nmean,0,-1,20\n"),
    ("matrix", "b.csv", "1,1,1\n0,-1,20\n5,0,2\n"),
    ("counts", "a.csv", "cell,count\nb,12\na,1500\nc,0\nd,7\n"),
    ("table", "a.csv", ",a,b\nm,1,2\nw,3,4\n"),
    ("orderings", "a.csv", "first,second,third,count\nA,B,C,3\nB,A,C,2\nC,,,1\nA = B,C,,4\n"),
    ("orderings", "a.csv", "A,B,C\nB,A,C\nC,A,B\nA,C,B\n"),
    ("orderings", "a.toi", "3\n1,A\n2,B\n3,C\n9,9,3\n4,1,{2,3}\n3,2\n2,3,1\n"),
    ("orderings", "a.soc", "# NUMBER VOTERS: 5\n# ALTERNATIVE NAME 1: A\n# ALTERNATIVE NAME 2: B\n3: 1,2\n2: 2,1\n"),
    ("rankings", "a.csv", "id,tea,milk,juice,count\n1,1,2,3,4\n2,3,1,2,7\n3,2,,1,1\n"),
    ("spoilt", "a.csv", "Precinct,1st Choice,2nd Choice\n1,A,undervote\n1,overvote,B\n2,B,B\n2,C,A\n"),
    ("spoilt", "a.blt", '3 1\n-3\n(a) 4 1=2 3 0\n2 2 - 1 0\n0\n"A"\n"B"\n"C"\n"Ward"\n'),
    ("orderings", "a.csv", "ID,Q [A],Q [B],Q [C]\n1,1st,2nd,3rd\n2,2nd,1st,\n3,3rd,1st,2nd\n"),
    ("orderings", "a.tsv", "ID\tOrder\n1\tA;B;C;\n2\tB;A;C;\n3\t\n"),
    ("rankings", "a.tsv", 'Id\tQ1_1\tQ1_2\nId\tQ - A\tQ - B\n{"ImportId":1}\t{}\t{}\nR\t1\t2\nS\t2\t1\n'),
    ("matrix", "a.txt", "matrix{{1,1,1},\n{0,-1,20}}"),
    ("unsaid", "a.csv", "5,1,2,3\n2,3,1,2\n7,2,1,3\n"),
    ("genotypes", "a.csv", "sample,a,b,c,count\ns1,0,1,,2\ns2,1,1,0,1\ns3,0,0,1,5\n"),
    ("genotypes", "a.pat", "3 3\n1 0 1\n1 1 1\n1 0 0\n"),
    ("poset", "a.poset", "4\n1 2\n1 3\n3 4\n0\n"),
    ("poset", "a.txt", "a < b < c\nd -> c\n"),
    ("poset", "a.csv", "before,after\na,b\nb,c\n"),
]
TOKENS = [
    *',,,;;\t\n\n\n  "#{}=<>|:.-0011239\0\r',
    *("NA", "count", "Total", "first", "id", "1e99", "9" * 30, "9" * 5000, "\u00b2", "\u0663", "sep=\n"),
]


def damaged(text, rng):
    for _ in range(rng.choice([1, 1, 2, 3, 8])):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 1, 3, 12, 100])
        text = text[:start] + rng.choice([*TOKENS, "", "", "", text[start:end] * 2]) + text[end:]
    return text


def read_or_refuse(reader, path):
    try:
        repr(READERS[reader](path))
    except tp.InputError as error:
        assert str(error)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("reader", "name", "text"), SAMPLES)
def test_a_damaged_file_is_read_or_refused_in_words(tmp_path, reader, name, text):
    rng = random.Random(text)
    for _ in range(150):
        (tmp_path / name).write_text(damaged(text, rng), encoding="utf-8", newline="")
        read_or_refuse(reader, tmp_path / name)


def test_a_damaged_workbook_is_read_or_refused_in_words(tmp_path):
    pd.DataFrame({"p": [1, 0], "q": [1, 5]}).to_excel(tmp_path / "whole.xlsx", index=False)
    rng = random.Random(0)
    with zipfile.ZipFile(tmp_path / "whole.xlsx") as whole:
        parts = {name: whole.read(name).decode() for name in whole.namelist()}
    for name in rng.choices(list(parts), k=40):
        with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as copy:
            for part, text in (parts | {name: damaged(parts[name], rng)}).items():
                copy.writestr(part, text)
        read_or_refuse("matrix", tmp_path / "a.xlsx")


def saved_otherwise(text, rng):
    separator = rng.choice([",", ";", "\t", " , ", "; "])
    quote, width = rng.choice(["", '"']), text.split("\n")[0].count(",")
    lines = [separator.join(quote + cell + quote for cell in line.split(",")) for line in text.splitlines()]
    lines.insert(rng.randrange(len(lines) + 1), rng.choice(["", separator * width]))
    lines = rng.choice([lines, lines, ["```csv", *lines, "```"]])
    title = rng.choice([[], ["Survey of spring"], ["# exported"], ["Survey of spring" + separator * width, ""]])
    return rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(title + lines)


@pytest.mark.parametrize(("reader", "name", "text"), [s for s in SAMPLES if ".csv" in s[1] and s[0] != "unsaid"])
def test_a_table_saved_in_another_way_gives_the_clean_result(tmp_path, reader, name, text):
    path, rng = tmp_path / name, random.Random(text)
    path.write_text(text)
    clean = READERS[reader](path)
    for _ in range(60):
        path.write_text(other := saved_otherwise(text, rng), encoding="utf-8", newline="")
        assert READERS[reader](path) == clean, other


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_matrix_that_pandas_saved_is_never_misread(tmp_path, index, header, suffix):
    matrix, path = np.random.default_rng(0).integers(-3, 9, (3, 5)), tmp_path / f"a{suffix}"
    frame = pd.DataFrame(matrix)
    (frame.to_csv if suffix == ".csv" else frame.to_excel)(path, index=index, header=header)
    if index == header:
        assert tp.read_matrix(path).tolist() == matrix.tolist()
    else:
        with pytest.raises(tp.InputError, match="delete it if"):
            tp.read_matrix(path)
