"""`git merge`, `dl-split update` and a commit are all that two branches need."""

from pathlib import Path

import pytest
from support import git, needs_git, read_csv

pytestmark = needs_git


@pytest.fixture(params=["merge", "diff3"])
def base(work, request):
    work.classes(a=12, b=12)
    manifest = work.split()
    git("init", "-b", "main")
    git("config", "merge.conflictStyle", request.param)
    git("config", "core.autocrlf", "true" if request.param == "diff3" else "false")
    commit()
    git("branch", "other")
    return manifest


def commit():
    git("add", "-A")
    git("commit", "-m", "work")


def merge(work, ours, theirs):
    for branch, change in (("other", theirs), ("main", ours)):
        git("checkout", branch)
        change()
        commit()
    assert git("merge", "other", check=False).returncode
    assert "dl-split update" in work.refused("check", "splits")
    result = work.json("update", "splits")
    commit()
    assert not [file for file in Path("splits").glob("*.*") if b"\n<<<<<<< " in b"\n" + file.read_bytes()]
    assert not work.json("check", "splits").findings("list-stale")
    assert not git("status", "--porcelain").stdout
    assert ".lock" not in git("ls-files").stdout
    return result


def adding(work, *paths, subject=None, options=()):
    def change():
        for path in paths:
            work.image(f"images/{path}", subject)
        work.run("update", "splits", *options)

    return change


def test_both_days_are_kept_with_their_links(work, base):
    ours = adding(work, "a/day1.png", "a/day1.jpg", subject="one")
    theirs = adding(work, "a/day2.png", "a/day2.jpg", subject="two", options=("--new", "train"))
    result = merge(work, ours, theirs)
    assert not result.findings("merge-disagrees") + result.findings("edit-lost")
    assert base.splits.items() < work.manifest().splits.items()
    assert len(work.manifest()) == 28
    assert len(read_csv("splits/links.csv")) == 2


def test_a_leak_between_the_sides_is_mended(work, base):
    theirs = adding(work, "b/z.jpg", subject="one", options=("--new", "train"))
    assert merge(work, adding(work, "a/0.png", subject="one"), theirs).findings("leak-mended")
    assert work.manifest().splits["a/0.png"] == work.manifest().splits["b/z.jpg"] != "test"


def test_changes_by_hand_and_locks_are_kept_and_a_real_disagreement_is_reported(work, base):
    first, second, third = list(base.where(split="train", label="a"))[:3]

    def ours():
        work.run("move", "splits", "--to", "excluded", first)
        work.run("move", "splits", "--to", "test", third)

    def theirs():
        work.run("move", "splits", "--to", "val", second, third)

    [found] = merge(work, ours, theirs).findings("merge-disagrees")
    assert found["paths"] == [third]
    assert [work.manifest().splits[path] for path in (first, second, third)] == ["excluded", "val", "val"]


def test_two_locks_become_one(work, base):
    def locking(path):
        return lambda: (adding(work, path, options=("--new", "train"))(), work.run("lock", "splits"))

    merge(work, locking("a/x1.png"), locking("a/x2.png"))
    assert {"a/x1.png", "a/x2.png"} < {row["path"] for row in read_csv("splits/locked.csv")}
