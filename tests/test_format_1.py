"""What release 0.1.0 stored still opens whole.

`format1.zip` was written by that release, and must never be made again by a later one. It holds drawn images, a
config, `sets.yaml`, an export of fold 2, and a split folder with folds, a lock, a move, an exclusion, a corrected
label, a link, a `distinct` pair, a waiting image and a trained image that has vanished.
"""

import zipfile
from pathlib import Path

import pytest
from support import read_csv

import dl_split


@pytest.fixture(autouse=True)
def stored(work):
    with zipfile.ZipFile(Path(__file__).with_name("format1.zip")) as archive:
        archive.extractall()
    return work.manifest()


def test_it_reads_as_it_was_written(work, stored):
    before = work.snapshot()
    columns = ("path", "split", "label", "group", "sets", "fold", "note", "object")
    assert dl_split.ls("splits", show=columns).columns == {c: list(stored.column(c).values()) for c in columns}
    assert dl_split.ls("splits", where="new").columns["path"] == ["line2/p40_top_ok.png"]
    assert {one.name: one.images for one in dl_split.list_sets("splits").sets} == {"Golden": 1, "Line 1": 26}
    assert len(dl_split.load("splits", "val", fold=2)) == 14
    work.run("check", "splits", "--strict")
    work.run("check", "export", "--strict")
    assert work.snapshot() == before


def test_an_update_keeps_every_row_link_and_setting(work, stored):
    locked = Path("splits/locked.csv").read_bytes()
    assert not work.json("update", "splits").findings("config-differs")
    assert work.manifest() == stored
    assert Path("splits/locked.csv").read_bytes() == locked
    assert "format: 2" in Path("splits/split.yaml").read_text()
    [moved] = read_csv("corrections.csv")
    assert (moved["path"], moved["value"], moved["was"]) == ("line1/p04_side_ok.png", "bad", "good")
    assert work.json("ls", "images", "--where", "corrected", "--show", "label").json == [{"label": "bad"}]
    assert stored["line1/p04_side_ok.png"]["label"] == "bad"
    assert stored["line1/p30_top_ok.png"]["group"] == stored["line1/p02_top_ok.png"]["group"]
    assert stored["line1/p31_top_ok.png"]["group"] != stored["line1/p04_top_ok.png"]["group"]


def test_its_lock_holds_and_its_vanished_image_returns_to_train(work):
    assert "locked" in work.refused("move", "splits", "--to", "test", "line1/p02_side_ok.png")
    work.image("images/line1/back_top_ok.png", "images/line2/p23_top_ok.png", size=(32, 32))
    work.run("update", "splits")
    assert work.manifest().splits["line1/back_top_ok.png"] == "train"


def test_exporting_again_rewrites_no_image(work):
    again = work.json("export", "splits", "-o", "export", "--fold", "2").json
    assert (again["written"], again["unchanged"], again["removed"]) == (0, 50, 0)
