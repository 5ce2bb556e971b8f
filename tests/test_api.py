"""The Python API as a whole: its examples, its types, and what it leaves alone."""

import dataclasses
import doctest
import inspect
import os
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import dl_split

PUBLIC = {name: getattr(dl_split, name) for name in dl_split.__all__}
FUNCTIONS = [name for name, value in PUBLIC.items() if inspect.isfunction(value)]


@pytest.fixture
def splits(work):
    work.classes(dent=20, rust=20)
    return work.split()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_example_of_each_function_holds(splits, name):
    names = {"dl_split": dl_split, "os": os, "Path": Path}
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, names, name, None, None)
    failed, tried = doctest.DocTestRunner().run(example)
    assert tried and not failed


def test_every_type_in_a_result_is_exported():
    def types_in(hint):
        yield hint
        inner = typing.get_type_hints(hint).values() if dataclasses.is_dataclass(hint) else ()
        for part in (*inner, *typing.get_args(hint)):
            yield from types_in(part)

    results = [inspect.signature(PUBLIC[name]).return_annotation for name in FUNCTIONS]
    used = {one for result in results for one in types_in(result) if dataclasses.is_dataclass(one)}
    assert dl_split.Rate in used
    assert used <= {value for value in PUBLIC.values() if isinstance(value, type)}


@pytest.mark.parametrize(
    ("name", "arguments", "option"),
    [
        ("load", ("splits", "train"), {"where": "bad"}),
        ("lock", ("splits",), {"pattern": "{label}_*"}),
        ("check", ("images",), {"ratio": "80/10/10"}),
        ("ls", ("images",), {"seed": 1}),
        ("export_split", ("splits", "out"), {"hold_out": "bad"}),
        ("add_set", ("All",), {"jobs": 2}),
        ("split", ("images",), {"ratoi": "80/10/10"}),
    ],
)
def test_an_option_that_does_not_apply_is_refused(work, splits, name, arguments, option):
    before = work.snapshot()
    with pytest.raises(dl_split.UsageError, match=rf"{name}\(\) has no option '{next(iter(option))}'"):
        PUBLIC[name](*arguments, **option)
    assert work.snapshot() == before


def test_the_callers_process_is_left_as_it_was(splits):
    script = """
import os, dl_split
from PIL import Image
Image.MAX_IMAGE_PIXELS, environment = 100, dict(os.environ)
dl_split.split("images", "other")
assert dl_split.export_split("other", "out", augment=1).splits[0].variants == 28
dl_split.check("out")
assert (Image.MAX_IMAGE_PIXELS, dict(os.environ)) == (100, environment)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_filter_needs_groups_by_its_names_and_not_by_its_letters(work):
    work.images(["group_a/1.png", "group_a/2.png", "other/3.png"])
    assert "group" not in dl_split.ls("images", where="folder = 'group_a'").columns
    assert all(dl_split.ls("images", where="GROUP != ''").columns["group"])


def test_a_pattern_reads_labels_by_its_fields_and_not_by_its_letters(work):
    work.classes(a=5, b=5)
    labels = work.split().column("label")
    work.write("images/labels.csv", "path,label\n" + "".join(f"{path},c\n" for path in labels))
    work.run("update", "splits", "--pattern", "{labeller}")
    assert work.manifest().column("label") == labels
