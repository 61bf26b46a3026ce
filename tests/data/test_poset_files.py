import pandas as pd
import pytest

from toricperm import InputError, Poset, read_poset


def written(tmp_path, text, name="order.txt"):
    (tmp_path / name).write_text(text)
    return tmp_path / name


@pytest.mark.parametrize(
    "text",
    [
        "a < b < c\nd\n",
        "# a note\na->b\n\n  b -> c  \r\nd",
        "a,b\nb,c\nd,\n",
        "My order\nfrom;to\na;b\nb;c\na;c\nd\n",
        "To,From\nb,a\nc,b\n,d\n",
        "a b\nb c\nd\n",
        "gene1,gene2\na,b\nb,c\nd\n",
        '"","source","target"\n"1","a","b"\n"2","b","c"\n"3","d",\n',
    ],
)
def test_every_format_gives_the_same_poset(tmp_path, text):
    assert read_poset(written(tmp_path, text)) == Poset([("a", "b"), ("b", "c")], "abcd")


def test_the_numbers_of_a_ct_cbn_file_count_through_the_names(tmp_path):
    path = written(tmp_path, "3\n3 1\n0\n\n", "x.poset")
    assert read_poset(path) == Poset([(3, 1)], [1, 2, 3])
    assert read_poset(path, "abc") == Poset([("c", "a")], "abc")
    assert read_poset(path, "213") == Poset([("3", "1")], "123")


def test_names_may_hold_spaces_commas_and_signs(tmp_path):
    names = ["69 D,N", "c.35G>A", "-8p", "c.1A>T"]
    path = written(tmp_path, "69 D,N < c.35G>A < -8p\nc.1A>T\n")
    assert read_poset(path, names).covers == (("69 D,N", "c.35G>A"), ("c.35G>A", "-8p"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no poset"),
        ("a < b\nb < a\n", "order.txt: the relations form a cycle: a < b < a"),
        ("a < b\nb < x\n", 'line 2: "x" is not one of a, b, c'),
        ("a < b\nb <\n", "line 2: a relation lacks"),
        ("a > b\n", "line 1: write a relation as"),
        ("a <= b\n", "line 1: write a relation as"),
        ("a,b,c\n", "line 1: a relation has two cells"),
        ("3\n1 4\n0\n", 'line 2: "1 4" is not two numbers from 1 to 3'),
        ("4\n1 2\n0\n", "on 4 elements, but 3"),
    ],
)
def test_a_bad_file_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_poset(written(tmp_path, text), "abc")


@pytest.mark.parametrize("top", ["My order", "Order,", "cause,effect", "x,y", "0,1", "BRCA1,BRCA2", "2020"])
def test_a_first_line_that_may_be_a_heading_is_never_taken_in_or_left_out_unasked(tmp_path, top):
    with pytest.raises(InputError, match=r"line 1: .* may be a title or a header"):
        read_poset(written(tmp_path, f"{top}\nA,C\nB,C\n"))


def test_the_names_tell_a_title_from_an_element(tmp_path):
    path = written(tmp_path, "My order\nA,C\nB,C\n")
    assert read_poset(path, "ABC") == Poset([("A", "C"), ("B", "C")], "ABC")
    assert "My order" in read_poset(path, [*"ABC", "My order"])


@pytest.mark.parametrize("text", ["a,b\nc,d\n", "g1,g2\ng3,g4\n", "APC < KRAS\nTP53 < SMAD4\n"])
def test_a_first_relation_that_is_spelled_like_the_others_is_kept(tmp_path, text):
    assert len(read_poset(written(tmp_path, text)).covers) == 2


@pytest.mark.parametrize(("text", "message"), [("Al,Cy\nCY,Al\n", "may be"), ("A < B\nSource: me\n", "a remark")])
def test_a_slip_or_a_remark_is_no_element(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_poset(written(tmp_path, text))


def test_a_frame_of_pairs_is_read_in_the_direction_of_its_header():
    frame = pd.DataFrame({"child": ["b", "c"], "parent": ["a", "b"]}, index=[4, 2])
    assert read_poset(frame) == Poset([("a", "b"), ("b", "c")])
