"""The main job, and its answers to bad input."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml
from support import read_csv

import dl_split

SAMPLE_DATA = Path(__file__).parents[1] / "sample_data"


def csv_bytes(work, folder="splits"):
    return {name: data for name, data in work.snapshot(folder).items() if name.suffix == ".csv"}


def test_the_sample_data_is_split_without_leaks(work):
    summary = work.run("split", SAMPLE_DATA, "-o", "splits").out
    manifest = work.manifest()
    assert len(manifest) == 184
    assert manifest.spanning("object") == manifest.spanning("sha256") == manifest.spanning("group") == set()
    assert len(set(manifest.column("group").values())) == 60
    assert set(manifest.where(label="").splits.values()) == {"test"}
    assert set(manifest.column("sets").values()) == {"line1", "line2"}
    assert len(summary.splitlines()) <= 30
    for words in ("verdict words in file names", "--object none", "target", "manifest.csv"):
        assert words in summary
    work.run("check", "splits")


def test_the_split_folder_holds_the_manifest_and_what_follows_from_it(work):
    work.classes(cat=45, dog=45)
    manifest = work.split()
    assert manifest.sizes == (63, 18, 9)
    assert list(manifest) == sorted(manifest)
    assert ",".join(manifest["cat/cat000.png"]).startswith("path,split,label,verdict,group,sets,fold,note,sha256,")
    for split in ("train", "val", "test"):
        listed = {row["path"]: row["label"] for row in read_csv(f"splits/{split}.csv")}
        assert listed == manifest.where(split=split).column("label")
    record = yaml.safe_load(Path("splits/split.yaml").read_text())
    assert (record["format"], record["root"], record["settings"]["labels"]) == (2, "../images", "folders")
    assert json.loads(Path("splits/coverage.json").read_text())


def test_a_class_of_three_reaches_every_split_and_a_class_of_one_trains(work):
    work.classes(common=40, rare=3, single=1)
    result = work.json("split", "images")
    manifest = work.manifest()
    assert manifest.where(label="rare").sizes == (1, 1, 1)
    assert manifest.where(label="single").sizes == (1, 0, 0)
    assert [found["paths"] for found in result.findings("class-missing")] == [["single/single000.png"]]


@pytest.mark.parametrize(
    ("ratio", "sizes"),
    [("80/0/20", (16, 0, 4)), ("0.5:0.5:0", (10, 10, 0)), ("60,20,20", (12, 4, 4)), ("0,6/0,2/0,2", (12, 4, 4))],
)
def test_ratios(work, ratio, sizes):
    work.classes(a=10, b=10)
    assert work.split("--ratio", ratio).sizes == sizes


def test_the_bytes_depend_on_the_images_and_the_seed_alone(work, monkeypatch):
    work.classes(a=15, b=15)
    work.image("images/a/again.jpg", "images/a/a000.png")
    work.split("--jobs", "1")
    shutil.copytree("images", "elsewhere/pictures")
    work.run("split", "elsewhere/pictures", "-o", "warm")
    monkeypatch.setenv("DL_SPLIT_CACHE_DIR", str(work.folder / "other-cache"))
    work.run("split", "elsewhere/pictures", "-o", "cold", "--jobs", "2")
    work.run("split", "images", "-o", "seeded", "--seed", "1")
    assert csv_bytes(work) == csv_bytes(work, "warm") == csv_bytes(work, "cold") != csv_bytes(work, "seeded")


def test_running_again_changes_no_byte_with_or_without_the_cache(work, tmp_path):
    work.run("split", SAMPLE_DATA)
    before = work.snapshot("splits")
    remembered = work.json("update", "splits").json
    shutil.rmtree(tmp_path / "cache")
    computed = work.json("split", SAMPLE_DATA).json
    assert work.snapshot("splits") == before
    assert computed["read"].pop("decoded") > remembered["read"].pop("decoded") == 0
    assert computed == remembered


def test_a_deleted_derived_file_is_written_again(work):
    work.classes(a=5, b=5)
    work.split()
    before = work.snapshot("splits")
    os.remove("splits/val.csv")
    work.run("update", "splits")
    assert work.snapshot("splits") == before


def test_a_dry_run_writes_nothing(work):
    work.classes(a=5, b=5)
    assert "nothing was written" in work.run("split", "images", "--dry-run").out
    assert not Path("splits").exists()


def test_quiet_prints_only_warnings(work):
    work.classes(a=9, b=1)
    outcome = work.run("split", "images", "--quiet")
    assert outcome.out == ""
    assert "class-missing" in outcome.err


def test_the_api_returns_typed_results(work, capsys):
    work.classes(a=10, b=10)
    result = dl_split.split("images", "splits", ratio=(50, 25, 25), similar=False)
    assert result.tally.total.images == (10, 5, 5)
    assert dl_split.check(result.folder).passed
    assert dl_split.ls("splits", where="split = val", show=["path"]).columns["path"] == list(
        work.manifest().where(split="val")
    )
    assert capsys.readouterr() == ("", "")
    with pytest.raises(dl_split.UsageError, match="Did you mean 'ratio'"):
        dl_split.split("images", ratoi="1/0/0")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["empty"], "no images"),
        (["images/a/a000.png"], "is a file"),
        (["images", "--ratio", "70/20/20"], "adds up to 110"),
        (["images", "--ratio", "80/20"], "80/0/20"),
        (["images", "--pattern", "{a}-{b}-{c}"], "matches none"),
        (["images", "--pattern", "{a"], "brace"),
        (["images", "--pattern", "{a}{b}"], "where one field"),
        (["images", "--regex", "(?P<a>"], "not a valid regular expression"),
        (["images", "--labels", "name"], "names, folders"),
        (["images", "--map", "c=d"], "which no image has"),
        (["images", "--good", "A"], "Did you mean 'a'"),
        (["images", "--object", "part"], "--pattern"),
        (["images", "-o", "theirs"], "notes.txt"),
        (["images", "-o", "theirs/notes.txt"], "is a file"),
        (["images", "--count", "rest/8/8"], "only 10"),
        (["images", "--count", "1/1/1", "--ratio", "70/20/10"], "--ratio cannot be used with --count"),
        (["images", "--val-of-train", "20"], "needs --train-percent"),
        (["images", "--adopt"], "no train split"),
        ([], "No image folder"),
    ],
)
def test_bad_input_is_refused_with_its_cause(work, arguments, words):
    work.classes(a=5, b=5)
    work.write("theirs/notes.txt", "mine")
    work.write("empty/readme.txt", "nothing here")
    assert words in work.refused("split", *arguments)
    assert not Path("splits").exists()


def test_update_never_starts_a_split_folder(work):
    assert "not a split folder" in work.refused("update", "splits")


def test_links_that_leave_too_few_groups_stop_the_draw_and_are_named(work):
    work.images(f"part{part}_{view}.png" for part in (1, 2) for view in range(6))
    message = work.refused("split", "images", "--pattern", "{object}_*")
    assert "share an object id" in message
    assert "the group g" in message
    assert "part1_0.png" in message


def test_a_newer_format_is_refused(work):
    work.classes(a=5, b=5)
    work.split()
    work.write("splits/split.yaml", Path("splits/split.yaml").read_text().replace("format: 2", "format: 3"))
    assert "Upgrade dl-split" in work.refused("update", "splits")
