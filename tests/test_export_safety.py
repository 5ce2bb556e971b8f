"""Exporting again, faults, and `check` on an export."""

import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from annotated import PLAIN, exported
from support import COMMAND, SPLITS, picture

from dl_split.core import spool
from dl_split.export import ledger
from dl_split.export.sync import files, writing

EXPORT = ("export", "splits", "-o", "out")
needs_links = pytest.mark.skipif(os.name == "nt", reason="Symlinks need a privilege there.")


@pytest.fixture
def manifest(work):
    work.classes(cat=10, dog=10)
    return work.split(*PLAIN)


def expected(manifest):
    return {f"{row['split']}/{path}" for path, row in manifest.items() if row["split"] in SPLITS} | {"classes.csv"}


def first(manifest, split):
    return next(iter(manifest.where(split=split)))


@needs_links
@pytest.mark.parametrize("mode", ["copy", "hardlink", "symlink"])
def test_a_second_export_follows_a_move_and_keeps_the_users_files(work, manifest, mode):
    work.run(*EXPORT, "--files", mode)
    moved, stays = first(manifest, "test"), Path("out/val", first(manifest, "val"))
    assert stays.is_symlink() == (mode == "symlink")
    assert stays.samefile(Path("images", first(manifest, "val"))) == (mode != "copy")
    before = stays.lstat()
    notes = {"notes.txt", "test/cat/notes.txt"}
    for note in notes:
        work.write(f"out/{note}", "mine")
    work.run("move", "splits", "--to", "train", moved)
    assert work.json("check", "out").findings("export-outdated")

    result = work.json(*EXPORT, "--files", mode).json
    assert (result["written"], result["unchanged"], result["removed"]) == (1, 20, 1)
    assert exported("out") == expected(work.manifest()) | notes
    assert stays.lstat().st_ctime_ns == before.st_ctime_ns
    assert not work.json("check", "out").findings("export-outdated")


@needs_links
@pytest.mark.parametrize("mode", ["hardlink", "symlink"])
def test_nothing_is_written_through_a_link(work, manifest, mode):
    images = work.snapshot("images")
    work.run(*EXPORT, "--files", mode)
    work.run(*EXPORT, "--augment", "1")
    for file in Path("out").rglob("*.png"):
        file.write_bytes(b"trainers may do this")
    assert work.snapshot("images") == images

    shutil.rmtree("out/train/cat")
    Path("out/train/cat").symlink_to(work.folder / "images/cat")
    assert "is a link" in work.refused(*EXPORT)


def test_a_hand_edit_takes_its_group_along(work, manifest):
    moved = first(manifest, "test")
    work.copy(f"images/{moved}", "images/cat/twin.png")
    work.run("update", "splits")
    work.edit_manifest({moved: "train"})
    work.run(*EXPORT)
    assert {f"train/{moved}", "train/cat/twin.png"} <= exported("out")
    work.run("check", "out")
    assert "update" in work.refused(*EXPORT, "--lock")


def test_a_class_that_is_gone_loses_its_folders_and_another_layout_replaces_the_first(work, manifest):
    work.run(*EXPORT)
    work.run("label", "splits", "--to", "cat", "--where", "label = dog")
    work.run(*EXPORT)
    assert os.listdir("out/train") == ["cat"]
    work.run(*EXPORT, "--as", "lists")
    assert not any(file.is_dir() for file in Path("out").glob("[a-z]*"))


def test_others_files_are_never_overwritten(work, manifest):
    work.write("out/train/old.png", "from another tool")
    assert "did not write" in work.refused(*EXPORT)
    shutil.rmtree("out")
    work.run(*EXPORT)
    moved = first(manifest, "test")
    work.write(f"out/train/{moved}", "mine")
    work.run("move", "splits", "--to", "train", moved)
    assert f"train/{moved}" in work.refused(*EXPORT)


def test_an_exported_file_that_was_edited_is_set_aside_and_restored(work, manifest):
    work.run(*EXPORT)
    path = first(manifest, "train")
    work.write(f"out/train/{path}", "retouched")
    Path("out/val", first(manifest, "val")).unlink()
    result = work.json("check", "out", code=1)
    assert result.findings("changed") and result.findings("missing")
    assert work.json(*EXPORT).findings("export-file-kept")
    assert Path("out/train", path).read_bytes() == Path("images", path).read_bytes()
    assert b"retouched" in work.snapshot("out/.dl-split-export/set-aside").values()
    work.run("check", "out")


def test_a_copied_export_is_still_recognised(work, manifest):
    work.run(*EXPORT, "--augment", "1")
    shutil.copytree("out", "copy", copy_function=shutil.copyfile)
    result = work.json("export", "splits", "-o", "copy", "--augment", "1").json
    assert result["written"] == 0
    shutil.rmtree("images")
    shutil.rmtree("splits")
    work.run("check", "copy")


def test_an_edited_ledger_cannot_delete_outside_the_export(work, manifest):
    work.run(*EXPORT)
    ledger = Path("out/.dl-split-export/files.csv")
    ledger.write_text(ledger.read_text().replace("train/cat/", "../images/cat/"))
    assert "outside the export" in work.refused(*EXPORT)


def test_a_changed_or_missing_image_is_refused(work, manifest):
    file = work.image("images/cat/cat000.png", "another")
    assert "changed since the manifest was made: cat/cat000.png" in work.refused(*EXPORT)
    file.unlink()
    assert "not on disk: cat/cat000.png" in work.refused(*EXPORT)


@pytest.mark.parametrize("out", ["images", "images/cat", ".", "splits", "splits/manifest.csv"])
def test_an_export_cannot_take_over_images_or_the_split_folder(work, manifest, out):
    assert "-o" in work.refused("export", "splits", "-o", out)


def test_an_export_among_the_images_is_not_scanned(work, manifest):
    work.run("export", "splits", "-o", "images/export")
    work.run("update", "splits")
    assert work.manifest() == manifest


def test_a_full_disk_leaves_an_export_that_fails_check_and_resumes(work, manifest, monkeypatch):
    create, room = files._create, iter(range(8))

    def until_full(file, pieces):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device", file)
        create(file, pieces)

    with monkeypatch.context() as patched:
        patched.setattr(files, "_create", until_full)
        assert "No space left on device. The export is unfinished" in work.run(*EXPORT, code=4).err
    assert not Path("out/train").exists()
    assert work.json("check", "out", code=1).findings("export-unfinished")
    assert work.json(*EXPORT).json["unchanged"] == 8
    assert exported("out") == expected(manifest)


@pytest.mark.parametrize("layout", ["yolo", "coco", "hf"])
def test_the_ways_of_a_large_export_give_the_same_files(work, monkeypatch, layout):
    names = [f"img{number}" for number in range(30)] + ["a,b" if os.name == "nt" else 'a,"b"\nc']
    for number, name in enumerate(names):
        work.image(f"images/images/{name}.png")
        work.write(f"images/labels/{name}.txt", f"{number % 2} 0.5 0.5 0.2 0.{number + 10}\n")
    work.split(*PLAIN)
    work.run("export", "splits", "-o", "small", "--as", layout)
    limits = {
        writing: ("_MANY_FILES", "_LONG_TEXT"),
        spool: ("_IN_MEMORY", "_PIECE"),
        ledger: ("_PIECE_BYTES", "_PIECE_ROWS"),
    }
    for module, constants in limits.items():
        for constant in constants:
            monkeypatch.setattr(module, constant, 7)

    def contents(folder):
        paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != "files.csv")
        return {path.relative_to(folder): path.read_bytes() for path in paths}

    written = work.json(*EXPORT, "--as", layout).json["written"]
    assert contents("out") == contents("small")
    assert work.json(*EXPORT, "--as", layout).json["unchanged"] == written > 30
    work.run("check", "out")


_DYING = """
import itertools, os, sys
from dl_split.cli.main import main
steps = itertools.count(1)
def die(event, arguments):
    creates = event == "open" and arguments[2] & os.O_CREAT
    changes = creates or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
    if changes and f"{os.sep}out{os.sep}" in str(arguments[0]) and next(steps) == int(sys.argv[1]):
        os._exit(9)
sys.addaudithook(die)
main(sys.argv[2:])
"""


@pytest.mark.parametrize("step", [5, 12, 30, 45])
def test_a_killed_export_is_never_taken_for_a_finished_one(work, manifest, step):
    work.run(*EXPORT)
    work.write("out/train/notes.txt", "mine")
    redrawn = work.split("--redraw", "--seed", "1")
    assert subprocess.run([sys.executable, "-c", _DYING, str(step), *EXPORT], check=False).returncode == 9
    assert work.json("check", "out", code=1).findings("export-unfinished")
    assert not work.json(*EXPORT).findings("export-file-kept")
    assert exported("out") == expected(redrawn) | {"train/notes.txt"}
    work.run("check", "out")


def test_two_exports_at_once(work, manifest):
    runs = [subprocess.Popen([*COMMAND, *EXPORT, "-q"]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert exported("out") == expected(manifest)


def test_check_finds_what_was_moved_or_added_by_hand(work):
    work.images(f"{kind}/{kind}{n}_{view}.png" for kind in ("cat", "dog") for n in range(8) for view in "ab")
    manifest = work.split("--pattern", "{label}/{object}_{view}")
    work.run(*EXPORT, "--oversample", "--augment", "1")
    work.run("check", "out")

    moved = first(manifest, "train")
    Path("out/train", moved).rename(Path("out/val", moved))
    assert f"val/{moved}" in work.json("check", "out", code=1).findings("leak")[0]["paths"]
    Path("out/val", moved).rename(Path("out/train", moved))

    work.save("out/test/cat/extra.jpg", picture(f"images/{moved}"), quality=95)
    result = work.json("check", "out", code=1)
    assert "test/cat/extra.jpg" in result.findings("leak")[0]["paths"] and result.findings("unlisted")
    assert work.json(*EXPORT, "--oversample", "--augment", "1").findings("export-foreign")


def test_check_does_not_judge_an_exports_pixels_anew(work):
    work.classes(cat=6, dog=6)
    for number in range(8):
        work.save(f"images/cat/same{number}.jpg", picture("one part"), quality=90 + number)
    work.split(*PLAIN)
    work.run(*EXPORT)
    work.run("check", "out")
    work.run("check", "--train", "out/train", "--val", "out/val", code=1)
