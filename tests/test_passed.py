"""`check` claims only what it verified, and nothing is lost or ignored without a word."""

import errno
import os
import unicodedata
from pathlib import Path

import pytest
from support import posix_only

import dl_split


def test_the_last_line_says_what_was_verified(work):
    work.classes(a=10, b=10)
    work.split("--similar", "off")
    result = work.json("check", "splits").json
    assert result["verified"] == ["copy"]
    assert "No image leaks" not in result["summary"]
    assert "Not verified: pixels" in work.run("check", "splits").out.splitlines()[-1]
    work.split("--similar", "on", "--pattern", "{object}")
    assert work.json("check", "splits").json["summary"].startswith("No image leaks by copies, pixels or object ids")


def test_possible_leaks_are_in_the_last_line(work):
    work.images(f"{split}/p{n}_{view}.png" for n in range(12) for split, view in (("train", "top"), ("test", "side")))
    assert work.json("check", "images").json["summary"].startswith("12 leaks possible")


@posix_only
@pytest.mark.parametrize(("link", "target"), [("val", "train"), ("val/cat", "../train/cat")])
@pytest.mark.parametrize("options", [(), ("--train", "images/train", "--val", "images/val")])
def test_a_split_that_is_a_link_to_train_leaks(work, link, target, options):
    work.images(["train/cat/a.png", "train/dog/b.png", "test/cat/c.png"])
    Path("images", link).parent.mkdir(exist_ok=True)
    Path("images", link).symlink_to(target)
    assert work.json("check", "images", *options, code=1).json["leaking"]["val"]


def test_any_spelling_of_a_split_names_a_list(work):
    for name, subject in (("Train", 1), ("Validation", 1), ("Test", 2)):
        work.image(f"images/JPEGImages/{name[:2]}x.png", subject)
        work.write(f"images/ImageSets/Main/{name}.txt", f"{name[:2]}x\n")
    assert work.json("check", "images", code=1).json["leaking"] == {"val": 1, "test": 0}


def test_an_empty_split_is_refused_by_split_and_fails_check(work):
    work.images(f"line{line}/SN{n}.png" for line in (1, 2) for n in range(10))
    assert "--hold-out names 10" in work.refused(
        "split", "images", "--pattern", "{object}", "--hold-out", "folder = line2"
    )
    work.split()
    work.run("move", "splits", "--to", "train", "--where", "validated")
    assert work.json("check", "splits", code=1).findings("split-empty")


def test_a_class_that_leaves_test_is_reported(work):
    work.classes(a=30, b=3)
    [path] = work.split().where(split="test", label="b")
    os.remove(f"images/{path}")
    assert "Test has lost" in work.json("update", "splits").findings("class-missing")[0]["message"]
    assert work.json("check", "splits", "--strict", code=1).findings("class-missing")


def test_a_list_with_another_label_fails(work):
    work.classes(a=10, b=10)
    work.split()
    work.write("splits/val.csv", Path("splits/val.csv").read_text().replace(",a\n", ",b\n", 1))
    assert work.json("check", "splits", code=1).findings("list-stale")


def test_a_list_that_a_reader_holds_open_leaves_the_folder_as_it_was(work, monkeypatch):
    def refusing(source, destination, replace=os.replace):
        if Path(destination).name == "train.csv":
            raise PermissionError(errno.EACCES, "Access is denied", os.fspath(source))
        replace(source, destination)

    work.classes(a=10, b=10)
    work.split()
    monkeypatch.setattr(os, "replace", refusing)
    assert "train.csv cannot be replaced" in work.refused("update", "splits", "--redraw", "--seed", "5")


def test_line_ends_and_the_spelling_of_accents_do_not_matter(work):
    work.classes(**{unicodedata.normalize("NFD", "Löcher"): 8, "ok": 8})
    work.split()
    work.run("export", "splits", "-o", "out", "--as", "hf")
    for file in (*Path("splits").glob("*.*"), *Path("out").rglob("*.csv"), *Path("out").rglob("*.jsonl")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    for file in sorted(Path("images").rglob("*"), reverse=True):
        file.rename(file.with_name(unicodedata.normalize("NFC", file.name)))
    for target in ("splits", "out"):
        work.run("check", target, "--strict")
    work.run("export", "splits", "-o", "again")


@pytest.mark.parametrize("fate", ["damaged", "deleted"])
def test_the_last_intact_copy_of_an_image_is_set_aside(work, fate):
    work.classes(a=10, b=10)
    lost, dropped, *_ = work.split().where(split="train")
    work.run("export", "splits", "-o", "out")
    intact = Path("images", lost).read_bytes()
    work.write(f"images/{lost}", b"") if fate == "damaged" else os.remove(f"images/{lost}")
    work.run("update", "splits")
    work.run("move", "splits", "--to", "excluded", dropped)
    assert work.json("export", "splits", "-o", "out").findings("export-file-kept")[0]["paths"] == [f"train/{lost}"]
    assert list(work.snapshot("out/.dl-split-export/set-aside").values()) == [intact]


def test_an_export_that_could_not_lock_writes_nothing(work, monkeypatch):
    def read_only(dir):
        raise PermissionError(errno.EROFS, "Read-only file system", str(dir))

    work.classes(a=10, b=10)
    work.split()
    monkeypatch.setattr("dl_split.manifest.store.TemporaryFile", read_only)
    assert "Read-only" in work.refused("export", "splits", "-o", "out", "--lock")


def test_once_a_pool_has_labels_the_unlabelled_do_not_train(work):
    work.images(f"{n}.png" for n in range(30))
    work.split()
    work.run("label", "splits", "--to", "good", "--where", "filename matches '^1'")
    for command in (("update", "splits"), ("update", "splits", "--redraw")):
        work.run(*command)
        assert set(work.manifest().where(label="").splits.values()) <= {"test", "excluded"}
        assert work.json("export", "splits", "-o", "out").json["classes"] == ["good"]


@pytest.mark.parametrize(("new", "row"), [("train", "later"), ("test", "waiting")])
def test_images_that_came_after_the_lock_are_scored_apart(work, new, row):
    def scored():
        wrong = {"a": "b", "b": "a"}
        rows = (
            f"{path},{one['label'] if path in before else wrong[one['label']]}" for path, one in work.manifest().items()
        )
        work.write("p.csv", "\n".join(["path,prediction", *rows]))
        return work.json("score", "splits", "p.csv", "--max-gap", "1", "--min-recall", "99").json

    work.classes(a=10, b=10)
    before = work.split()
    work.run("lock", "splits")
    expected = scored()["splits"]
    work.classes(a=20, b=20)
    shown = work.run("update", "splits", "--new", new).out
    result = scored()
    assert result["splits"].pop(row)["accuracy"]["images"] == 20
    assert result["splits"] == expected
    if new == "test":
        assert "test.csv lists 22" in result["summary"]
        assert next(line for line in shown.splitlines() if "in the lists" in line).split()[-2] == "22"
    else:
        work.run("lock", "splits")
        assert "later" not in work.json("score", "splits", "p.csv").json["splits"]


def test_sets_can_be_balanced(work):
    work.images(f"{n:03}.png" for n in range(100))
    work.run("sets", "add", "Few", "--where", "filename matches '0[.]'")
    for seed in range(3):
        assert work.split("--stratify", "sets", "--seed", seed, "--redraw").where(sets="Few").sizes == (7, 2, 1)


def test_a_removed_set_leaves_the_manifest(work):
    work.classes(a=10, b=10)
    for name in ("One", "Two"):
        work.run("sets", "add", name, "--where", "label = a")
    work.split()
    for name, left in (("One", {"Two", ""}), ("Two", {""})):
        work.run("sets", "remove", name)
        assert set(work.split().column("sets").values()) == left


def test_counts_can_be_sorted(work):
    work.classes(a=2, b=5, c=3)
    assert [row["label"] for row in work.json("ls", "images", "--count-by", "label", "--sort", "-count").json] == list(
        "bca"
    )
    assert "nonsense" in work.refused("ls", "images", "--count-by", "label", "--sort", "nonsense")


def test_a_field_may_be_called_count(work):
    work.images(["few_x.png", "007_y.png"])
    assert work.json("ls", "images", "--pattern", "{count}_*", "--show", "count").json == [
        {"count": "007"},
        {"count": "few"},
    ]


def test_distinct_paths_that_match_nothing_are_reported(work):
    work.images(["train/a.png", "test/b.png"])
    [found] = [
        one for one in dl_split.check("images", distinct=[("a.png", "c.png")]).findings if "distinct" in one.code
    ]
    assert found.paths == ("c.png",)


def test_the_root_moves_the_images_of_the_config(work, monkeypatch):
    work.classes(a=10, b=10)
    work.write("dl-split.yaml", "images: [images/a, images/b]")
    work.run("split")
    before = work.snapshot("splits")
    os.rename("images", "mounted")
    monkeypatch.setenv("DL_SPLIT_ROOT", "mounted")
    for command in (("split",), ("scan",), ("split", "-o", "other"), ("check", "other")):
        work.run(*command)
    assert work.snapshot("splits") == before
    assert "root: ../images" in Path("other/split.yaml").read_text()


def test_endless_augmenting_is_refused(work):
    work.classes(a=10)
    work.split()
    assert "out of range" in work.refused("export", "splits", "-o", "out", "--augment", 10**9)
