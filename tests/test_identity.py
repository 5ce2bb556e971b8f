"""An image is known by its pixels, with no cache; and recorded links are trusted only with proof."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import Image
from support import picture


@pytest.fixture
def manifest(work, tmp_path):
    work.classes(a=15, b=15)
    manifest = work.split()
    work.run("lock", "splits")
    shutil.rmtree(tmp_path / "cache")
    return manifest


def convert(work, old, new, change=lambda image: image):
    with Image.open(f"images/{old}") as image:
        changed = change(image.copy())
    os.remove(f"images/{old}")
    work.save(f"images/{new}", changed, quality=70)


@pytest.mark.parametrize(
    "change", [lambda image: image, lambda image: image.resize((120, 120)), lambda image: image.rotate(90)]
)
def test_a_converted_and_renamed_image_keeps_its_row(work, manifest, change):
    [trained, *_] = manifest.where(split="train")
    convert(work, trained, "a/other.jpg", change)
    assert work.json("update", "splits").json["changes"] == {"renamed": 1, "changed": 1}
    assert work.manifest().splits["a/other.jpg"] == "train"


def test_files_that_are_resaved_and_renumbered_keep_their_own_rows(work, manifest):
    paths = list(manifest.where(label="a"))
    for old, new in zip(paths, [*paths[1:], paths[0]], strict=True):
        work.save(f"images/{new}", picture(f"images/{old}").convert("RGB"))
    after = work.split().splits
    assert [after[path] for path in (*paths[1:], paths[0])] == [manifest.splits[path] for path in paths]


def test_another_picture_under_an_old_name_is_new_and_the_old_one_can_return(work, manifest):
    [trained, *_] = manifest.where(split="train")
    work.image(f"images/{trained}", "something else")
    assert work.split()[trained]["note"] == "waiting"
    work.image("images/a/back.jpg", f"images/{trained}")
    assert work.split().splits["a/back.jpg"] == "train"


def test_an_image_that_is_cropped_where_it_lies_stays_out_of_test(work, manifest):
    [trained, *_] = manifest.where(split="train")
    convert(work, trained, trained, lambda image: image.crop((20, 14, 48, 48)))
    assert work.json("update", "splits").findings("replaced")[0]["paths"] == [trained]
    assert work.manifest().splits[trained] == "train"


def test_the_copy_of_a_damaged_image_takes_its_split(work, manifest):
    [trained, *_] = manifest.where(split="train")
    work.write(f"images/{trained}", b"")
    work.image("images/a/rescued.jpg", f"images/{trained}")
    assert work.split().splits["a/rescued.jpg"] == "train"


def test_test_images_that_were_away_come_back_as_test(work, manifest):
    os.rename("images/a", "away")
    assert work.json("update", "splits", "--new", "train").findings("class-missing")
    os.rename("away", "images/a")
    assert work.split().splits == manifest.splits


def twins_in_two_splits(work):
    work.classes(a=20)
    work.image("images/a/twin.jpg", "images/a/a000.png")
    work.write("dl-split.yaml", "distinct: [[twin.jpg, a000.png]]")
    work.split()
    work.run("move", "splits", "--to", "test", "twin.jpg")
    work.run("move", "splits", "--to", "train", "a000.png")


def test_a_pair_that_is_no_longer_distinct_is_compared(work):
    twins_in_two_splits(work)
    work.write("dl-split.yaml", "distinct: []")
    assert work.json("check", "splits", code=1).findings("leak")
    assert work.split().splits["a/twin.jpg"] == "train"


def test_a_lost_link_is_found_again(work):
    work.classes(a=20)
    work.image("images/a/twin.jpg", "images/a/a000.png")
    work.split()
    work.write("splits/links.csv", Path("splits/links.csv").read_text().splitlines()[0])
    work.run("move", "splits", "--to", "test", "twin.jpg")
    work.run("move", "splits", "--to", "train", "a000.png")
    assert work.json("check", "splits", code=1).findings("leak")
    assert work.json("export", "splits", "-o", "out").findings("search-outdated")
    assert work.split().splits["a/twin.jpg"] == "train"
