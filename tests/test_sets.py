import contextlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dl_split.core.columns import texts
from dl_split.core.errors import UsageError
from dl_split.core.table import ImageTable
from dl_split.dataset.fields import read_fields
from dl_split.dataset.patterns import compile_pattern
from dl_split.dataset.values import Values
from dl_split.sets.definitions import SetDefinition, Sets
from dl_split.sets.selector import Selector

NAME = "Train – Line 1 (04082019)"


@pytest.fixture
def parts(work):
    work.images(f"line{n % 2 + 1}/part{n}_{'bad' if n > 8 else 'good'}.png" for n in range(1, 12))
    work.image("images/line2/deep/it's_good.png", size=(64, 48))
    work.write("dl-split.yaml", "regex: '(?P<line>line\\d)/(part(?P<n>\\d+))?'\n")


def listed(work, where, target="images"):
    return [row["n"] for row in work.json("ls", target, "--where", where, "--sort", "n", "--show", "n").json]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ("bad", "9 10 11"),
        ("bad AND NOT line = line1", "9 11"),
        ("n = 1 or n = 2 and bad", "1"),
        ("(n = 1 or n = 9) and bad", "9"),
        ("n > 9", "10 11"),
        ("n <= 2.0", "1 2"),
        ("n in (03, '4', \"5\")", "3 4 5"),
        ("bad and n not in (9, 10)", "11"),
        ("bad and n != 9", "10 11"),
        ("'PART1'", "1 10 11"),
        ("filename ~ '1_' and labeled", "1 11"),
        ("path glob 'line1/*_bad.*'", "10"),
        ("filename matches '^part[23]_'", "2 3"),
        ("folder = line1 and n < 5", "2 4"),
        ("sets = line1 and bad", "10"),
        ("label = ‘bad’ and all and width = 48", "9 10 11"),
    ],
)
def test_filters(work, parts, where, expected):
    assert listed(work, where) == expected.split()


def test_filters_on_a_split_folder_know_the_split_and_the_measurements(work, parts):
    manifest = work.split()
    assert len(listed(work, "trained", "splits")) == sum(manifest.sizes[:2])
    assert len(listed(work, "validated", "splits")) == manifest.sizes[1]
    assert work.run("ls", "splits", "-0", "--where", "width > 50 and 'it''s'").out == "line2/deep/it's_good.png\0"
    counts = work.run("ls", "splits", "--count-by", "line,label", "--format", "csv").out
    assert counts == "line,label,count\nline1,bad,1\nline1,good,4\nline2,bad,2\nline2,good,5\n"
    assert work.run("ls", "splits", "--columns", "n", "--sort", "-n", "--where", "bad").out.split() == [
        "n",
        "11",
        "10",
        "9",
    ]


@pytest.mark.parametrize(
    ("where", "at", "words"),
    [
        ("bad and lable = x", 8, "Did you mean 'label'?"),
        ("bad adn good", 4, "Did you mean 'and'?"),
        ("(bad", 4, "Expected ')'"),
        ("label = 'x", 8, "never closed"),
        ("split = tran", 8, "Did you mean 'train'?"),
        ("sets = 'line3'", 7, "no set 'line3'"),
        ("n >", 3, "Expected a value"),
        ("__import__('os')", 10, "Unexpected"),
    ],
)
def test_a_mistake_gets_a_caret(work, parts, where, at, words):
    message = work.refused("ls", "images", "--where", where)
    assert f"\n  {where}\n  {' ' * at}^\n" in message
    assert words in message


@pytest.mark.parametrize("where", ["(" * 5000 + "bad", "not " * 2000 + "bad", "bad or " * 5000 + "bad"], ids=len)
def test_a_filter_past_the_limits_is_refused(work, parts, where):
    assert "The filter" in work.refused("ls", "images", "--where", where)


def test_sets_are_built_edited_and_shown_in_the_manifest(work, parts):
    work.run("sets", "add", NAME, "--where", "line = line1 and good")
    work.run("sets", "add", NAME, "images/line2/part9_bad.png", "-", stdin=b"line2/part11_bad.png\r\n")
    work.run("sets", "remove", NAME, "line1/part2_good.png", "line2/part9_bad.png")
    work.run("sets", "add", "Rest", "--where", f"bad and sets != '{NAME}'")
    assert listed(work, f"sets = '{NAME}'") == ["4", "6", "8", "11"]
    work.run("sets", "rename", NAME, "a|b")
    assert listed(work, "sets = Rest") == ["9", "10"]
    work.run("sets", "build", "images", "--by", "line")
    assert work.split()["line2/part11_bad.png"]["sets"] == "a\\|b|line2"
    sizes = {one["name"]: (one["images"], one["labels"]) for one in work.json("sets", "list", "splits").json["sets"]}
    assert sizes["a|b"] == (4, {"bad": 1, "good": 3})
    assert sizes["line1"] == (5, {"bad": 1, "good": 4})
    assert "used by Rest" in work.refused("sets", "remove", "a|b")
    work.run("sets", "remove", "Rest")
    assert "Rest" not in Path("sets.yaml").read_text()


def test_a_cycle_is_refused(work):
    work.run("sets", "add", "A", "--where", "bad")
    work.run("sets", "add", "B", "--where", "sets = A")
    assert "cycle" in work.refused("sets", "add", "A", "--where", "sets = B")


def test_empty_stdin_does_not_remove_a_whole_set(work):
    work.run("sets", "add", "A", "x.png")
    assert "No paths" in work.refused("sets", "remove", "A", "-")


def test_a_split_folder_keeps_its_sets_where_the_file_is_absent(work, parts):
    work.run("sets", "add", "Low", "--where", "n < 9")
    before = work.split("--from-set", "Low")
    Path("sets.yaml").unlink()
    assert work.split("--relink") == before


TABLE = ImageTable.of(Path("/"), texts(["a/p1_x.png", "b/=2.png"]), label=texts(["x|y", ""]))
SYMBOLS = "( ) , = != < >= ~ ' \" [ * \\ é 1 1e999"
WORDS = st.sampled_from(f"and or not in matches glob bad all label path sets split A {SYMBOLS}".split())


@settings(max_examples=600)
@given(st.one_of(st.text(max_size=30), st.lists(WORDS, max_size=9).map(" ".join)))
def test_any_filter_gives_a_result_or_a_usage_error(text):
    with contextlib.suppress(UsageError):
        assert Selector(Values(TABLE), Sets({"A": SetDefinition("bad")})).select(text).shape == (2,)


@settings(max_examples=600)
@given(
    st.one_of(
        st.text(max_size=20),
        st.lists(st.sampled_from([*"{}:*/_%dYmx(\\²", "{a}", "{b:d}", "{c:%"]), max_size=9).map("".join),
    )
)
def test_any_pattern_gives_a_result_or_a_usage_error(text):
    with contextlib.suppress(UsageError):
        assert all(len(column) == 2 for column in read_fields(compile_pattern(text), TABLE.path)[0].values())
