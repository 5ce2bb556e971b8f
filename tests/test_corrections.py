"""Corrections hold in every experiment, and follow their images."""

import os
import shutil
from pathlib import Path

import pytest
from support import git, needs_git, picture, read_csv


@pytest.fixture
def manifest(work):
    work.classes(good=12, bad=12)
    return work.split()


def second(work, *options):
    shutil.rmtree("second", ignore_errors=True)
    work.run("split", "images", "-o", "second", "--seed", "3", *options)
    return work.manifest("second")


@pytest.mark.parametrize("target", ["splits", "images"])
def test_each_kind_holds_in_the_next_experiment_and_can_be_undone(work, manifest, target):
    work.image("images/good/twin.jpg", "images/good/good005.png")
    work.split()
    commands = [
        ("label", target, "good000.png"),
        ("exclude", target, "good001.png"),
        ("link", target, "good002.png", "bad002.png"),
        ("unlink", target, "good005.png", "twin.jpg"),
    ]
    for command, more in zip(commands, (("--to", "NG"), ("--reason", "=blurred"), (), ()), strict=True):
        assert work.json(*command, *more).json["changed"]
    for rows in (second(work), work.split()):
        assert rows["good/good000.png"]["label"] == "bad"
        assert rows["good/good001.png"]["note"] == "excluded by a correction: =blurred"
        assert rows["good/good002.png"]["group"] == rows["bad/bad002.png"]["group"]
        assert rows["good/good005.png"]["group"] != rows["good/twin.jpg"]["group"]
    assert len(work.json("ls", target, "--where", "corrected").json) == 6
    for command in commands:
        work.run(*command, "--undo")
        assert "no " + command[0] in work.refused(*command, "--undo")
    assert not read_csv("corrections.csv")
    for rows in (work.manifest() if target == "splits" else work.split(), second(work)):
        assert rows["good/good000.png"]["label"] == "good"
        assert not rows.where(split="excluded")
        assert len(set(rows.column("group").values())) == 24


def test_a_correction_survives_a_rename_with_a_resave_and_no_cache(work, manifest, tmp_path):
    work.run("label", "splits", "--to", "bad", "good000.png")
    os.remove("images/good/good000.png")
    work.save("images/good/later.jpg", picture("images/good/good000.png", (80, 80)))
    work.image("images/good/good000.png", "another part")
    shutil.rmtree(tmp_path / "cache")
    labels = second(work).column("label")
    assert (labels["good/later.jpg"], labels["good/good000.png"]) == ("bad", "good")


def test_a_newer_label_at_the_source_wins(work):
    work.images(f"{n}.png" for n in range(10))
    table = "path,label\n" + "".join(f"{n}.png,{'ab'[n % 2]}\n" for n in range(10))
    work.write("images/labels.csv", table)
    work.split()
    work.run("label", "splits", "--to", "b", "0.png", "2.png")
    work.run("label", "splits", "--to", "d", "2.png")
    work.write("images/labels.csv", table.replace("0.png,a", "0.png,c"))
    assert work.json("update", "splits").findings("correction-outdated")[0]["paths"] == ["0.png"]
    assert [work.manifest()[path]["label"] for path in ("0.png", "2.png")] == ["c", "d"]
    assert second(work, "--map", "a=x")["2.png"]["label"] == "d"


def test_a_table_corrects_many(work, manifest):
    work.write("fixes.csv", "Bild;Klasse\r\ngood001;NG\r\nbad\\bad001.png;ok\r\nnowhere.png;ok\r\n")
    result = work.json("label", "splits", "--from", "fixes.csv")
    assert [change["after"] for change in result.json["changed"]] == ["good", "bad"]
    assert result.findings("row-unmatched")


def test_another_experiment_fails_its_check_until_it_is_updated(work, manifest):
    second(work)
    work.run("exclude", "splits", "good001.png")
    assert work.json("check", "second", code=1).findings("corrections-pending")
    assert "dl-split update" in work.refused("export", "second", "-o", "out")
    work.run("update", "second")
    work.run("check", "second")


def test_a_split_folder_falls_back_on_its_record(work, manifest):
    work.run("label", "splits", "--to", "bad", "good000.png", "--corrections", "elsewhere/mine.csv")
    assert work.split()["good/good000.png"]["label"] == "bad"
    shutil.rmtree("elsewhere")
    work.image("images/good/new.png")
    assert work.split()["good/good000.png"]["label"] == "bad"
    work.run("exclude", "splits", "new.png")
    assert len(read_csv("elsewhere/mine.csv")) == 2


def test_a_lock_outranks_an_exclusion(work, manifest):
    [trained, *_] = manifest.where(split="train")
    work.run("lock", "splits")
    assert work.json("exclude", "splits", trained).findings("correction-outranked")
    assert (work.manifest().splits[trained], second(work).splits[trained]) == ("train", "excluded")


def test_a_link_mends_the_leak_that_it_shows(work, manifest):
    trained, tested = (next(iter(manifest.where(split=split))) for split in ("train", "test"))
    assert work.json("link", "splits", tested, trained).findings("leak-mended")[0]["paths"] == [tested]
    assert "linked by hand" in work.run("ls", "splits", "--group-of", tested).out


def test_an_unlink_overrules_a_guessed_id_but_no_given_one_and_no_copy(work):
    work.images(f"p{n}_{view}.png" for n in range(10) for view in ("top", "side", "base"))
    work.copy("images/p1_top.png", "images/again.png")
    assert "same bytes" in work.refused("unlink", "images", "p1_top.png", "again.png")
    assert "given" in work.refused("unlink", "images", "p2_top.png", "p2_side.png", "--pattern", "{object}_*")
    work.run("unlink", "images", "p2_top.png", "p2_side.png")
    groups = work.split().column("group")
    assert groups["p2_top.png"] == groups["p2_base.png"] != groups["p2_side.png"]


def test_duplicates_are_all_but_the_best_and_their_exclusion_does_not_pass_to_it(work, manifest):
    work.save("images/good/large.png", picture("images/good/good000.png", (96, 96)))
    work.image("images/good/lossy.jpg", "images/good/good000.png")
    work.copy("images/bad/bad000.png", "images/bad/copy.png")
    spare = ["bad/copy.png", "good/good000.png", "good/lossy.jpg"]
    assert work.run("ls", "images", "--where", "duplicate", "--format", "paths").out.split() == spare
    assert list(second(work, "--where", "not duplicate").where(split="excluded")) == spare
    work.run("exclude", "images", "--where", "duplicate")
    for path in spare:
        os.remove(f"images/{path}")
    assert not second(work).where(split="excluded")


def test_a_file_that_was_typed_by_hand_is_read(work, manifest):
    work.write("corrections.csv", "Path;Kind;Value\r\n\r\nGOOD000.png;Label;bad\r\n", "utf-16")
    assert work.split()["good/good000.png"]["label"] == "bad"
    work.write("corrections.csv", "path,kind\ngood000.png,delete\n")
    assert "'delete'" in work.refused("update", "splits")


@needs_git
def test_the_corrections_of_two_branches_are_both_kept(work, manifest):
    git("init", "-b", "main")
    for branch, path in ((None, None), ("other", "good000.png"), ("main", "good001.png")):
        if branch:
            git("checkout", branch)
            work.run("label", "splits", "--to", "bad", path)
        git("add", "-A")
        git("commit", "-m", "work")
        git("branch", "other", check=False)
    git("merge", "other", check=False)
    assert len(work.split().where(label="bad")) == len(read_csv("corrections.csv")) + 12 == 14


def test_an_edit_prints_what_changed_and_a_diff_summarises_first(work, manifest):
    shutil.copytree("splits", "before")
    [tested, *_] = manifest.where(split="test")
    assert "small-test" not in work.run("exclude", "splits", next(iter(manifest.where(split="train")))).out
    work.run("move", "splits", "--to", "train", tested)
    assert work.run("diff", "before", "splits").out.splitlines()[0].split() == ["Images", "2", "moved"]
    assert Path("splits/corrected.csv").read_bytes() == Path("corrections.csv").read_bytes()
