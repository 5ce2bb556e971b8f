import os
import shlex
import shutil
from xml.etree import ElementTree

import pytest
from PIL import Image
from support import picture

FLIPPED = "&b;_flip.png" if os.name == "nt" else "<b>|flip.png"


@pytest.fixture
def leaky(work):
    """Someone else's split, with a byte copy and a flipped copy of train images in test."""
    work.classes(under="data/train", cat=10, dog=10)
    work.classes(under="data/test", cat=3, dog=3)
    work.copy("data/train/cat/cat001.png", "data/test/cat/copy.png")
    work.save(
        f"data/test/dog/{FLIPPED}", picture("data/train/dog/dog002.png").transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    )


def test_a_split_folder_is_verified_against_the_disk(work):
    work.classes(a=10, b=10)
    manifest = work.split()
    work.run("check", "splits")
    gone, source, *_ = manifest.where(split="train")
    [changed, *_] = manifest.where(split="test")
    work.image("images/a/new.png")
    work.run("check", "splits")
    work.run("check", "splits", "--strict", code=1)
    os.remove(f"images/{gone}")
    work.image(f"images/{changed}", f"images/{source}", size=(40, 40))
    result = work.json("check", "splits", code=1)
    expected = {"missing": [gone], "changed": [changed], "unlisted": ["a/new.png"], "leak": [source, changed]}
    assert {code: result.findings(code)[0]["paths"] for code in expected} == expected


def test_a_fresh_checkout_is_checked_without_decoding(work):
    work.classes(a=10, b=10)
    work.split()
    for folder in ("images", "splits"):
        shutil.copytree(folder, f"checkout/{folder}", copy_function=shutil.copyfile)
    assert work.json("check", "checkout/splits").json["decoded"] == 0


def test_sizes_and_classes_are_judged_by_the_config(work):
    work.classes(a=20, b=10)
    work.split()
    work.run("move", "splits", "--to", "train", "--where", "label = b")
    result = work.json("check", "splits")
    assert result.findings("size-off")
    assert result.findings("class-missing")
    work.write(
        "dl-split.yaml",
        "check: {tolerance: 15, min-per-class: 11, severity: {class-missing: off, too-few-images: error}}",
    )
    result = work.json("check", "splits", code=1)
    assert not result.findings("size-off") + result.findings("class-missing")
    assert len(result.findings("too-few-images")[0]["paths"]) == 10
    work.run("move", "splits", "--to", "test", "--where", "label = b")
    assert work.json("check", "splits", code=1).findings("class-not-trained")


def test_an_unlabelled_image_in_train_fails(work):
    work.classes(a=10, b=10)
    work.image("images/stray.png")
    work.split()
    work.edit_manifest({"stray.png": "train"})
    assert work.json("check", "splits", code=1).findings("unlabelled-trained")[0]["paths"] == ["stray.png"]


def test_a_list_that_disagrees_with_the_manifest_fails(work):
    work.classes(a=10, b=10)
    [tested, *_] = work.split().where(split="test")
    with open("splits/train.csv", "a") as stream:
        stream.write(f"{tested},a\n")
    assert work.json("check", "splits", code=1).findings("list-stale")[0]["paths"] == [tested]


def test_someone_elses_leaks_are_named_and_the_printed_command_mends_them(work, leaky):
    result = work.json("check", "data", code=1)
    assert result.json["leaking"] == {"val": 0, "test": 2}
    assert [found["paths"] for found in result.findings("leak")] == [
        ["train/cat/cat001.png", "test/cat/copy.png"],
        ["train/dog/dog002.png", f"test/dog/{FLIPPED}"],
    ]
    assert result.findings("no-object-id")
    shown = work.run("check", "data", code=1).out
    assert "2 of 8 test images" in shown
    assert (
        len(work.json(*shlex.split(shown.split("dl-split ")[-1].splitlines()[0])).findings("leak-mended")[0]["paths"])
        == 2
    )
    manifest = work.manifest()
    assert manifest.sizes == (17, 5, 6)
    assert all(path.startswith("test/") for path in manifest.where(split="test"))
    assert not work.json("check", "splits").findings("size-off")


def test_without_adopt_the_existing_split_is_said_to_be_ignored(work, leaky):
    assert work.json("split", "data").findings("existing-split-ignored")


@pytest.mark.parametrize(
    ("train", "val"),
    [
        ("images/train", "images/val"),
        ("train/images", "valid/images"),
        ("Training_Images", "Validation_Images"),
        ("x/train2017", "x/val2017"),
        ("bolts_train", "bolts_val"),
        ("test/trainset", "test/Eval"),
    ],
)
def test_split_words_are_found_at_any_depth(work, train, val):
    work.image(f"data/{train}/a.png")
    work.image(f"data/{val}/b.png")
    work.run("check", "data")
    work.copy(f"data/{train}/a.png", f"data/{val}/c.png")
    work.run("check", "data", code=1)


def test_folders_and_lists_can_be_named(work):
    work.images(["one/a.png", "one/b.png", "two/c.png"])
    assert not work.json("check", "--train", "images/one", "--test", "images/two").json["tally"]["classes"]
    work.write("train.txt", "one/a.png 0\none/b.png 1\n")
    work.write("val.csv", "label,file\n0,c.png\n1,one\\b.png\n")
    [leak] = work.json("check", "images", "--train", "train.txt", "--val", "val.csv", code=1).findings("leak")
    assert leak["paths"] == ["one/b.png", "one/b.png"]
    work.run(*shlex.split(leak["remedy"].split("dl-split ")[1]))
    assert list(work.manifest().splits.values()) == ["train", "train", "val"]


def test_nothing_to_check_is_never_a_pass(work):
    work.classes(a=3, b=3)
    work.write("list.txt", "other.png\n")
    assert "no split" in work.refused("check", "images")
    assert "list.txt" in work.refused("check", "images", "--train", "images/a", "--val", "list.txt")


def test_a_guessed_id_only_warns_and_a_given_one_fails(work):
    work.images(
        f"{'test' if (n, view) == (3, 'top') else 'train'}/p{n}_{view}.png"
        for n in range(9)
        for view in ("top", "side")
    )
    assert work.json("check", "images").findings("possible-leak")
    assert work.json("check", "images", "--pattern", "{object}_*", code=1).findings("leak")


def test_formats_for_ci(work, leaky):
    suite = ElementTree.fromstring(work.run("check", "data", "--format", "junit", code=1).out)
    cases = [(case.get("classname"), case.get("name")) for case in suite.iter("testcase")]
    assert len(cases) == len(set(cases)) == int(suite.get("tests"))
    assert [FLIPPED in failure.text for failure in suite.iter("failure")] == [False, True]
    github = work.run("check", "data", "--format", "github", code=1).out
    assert github.startswith("::error file=data/train/cat/cat001.png,title=dl-split leak::")
    markdown = work.run("check", "data", "--format", "markdown", code=1).out
    assert ("&amp;b;" if os.name == "nt" else "&lt;b&gt;\\|flip.png") in markdown
    assert "<b>" not in markdown


def test_an_anomaly_data_set_can_be_adopted_and_later_drawn_anew(work):
    work.classes(under="images/train", good=18)
    work.classes(under="images/test", good=6, crack=6)
    work.run("check", "images")
    assert work.split("--adopt", "--train-on", "good").sizes == (14, 4, 12)
    assert not work.json("check", "splits").findings("size-off")
    assert work.split("--redraw", "--train-on", "").sizes == (21, 6, 3)


def test_a_label_that_changed_in_its_table_fails_the_check_and_stops_an_export(work):
    work.images(f"{name}.png" for name in "abcdef")
    rows = "".join(f"{name}.png,x\n" for name in "bcdef")
    work.write("images/labels.csv", rows + "a.png,x\n")
    work.split()
    work.write("images/labels.csv", rows + "a.png,y\n")
    assert work.json("check", "splits", code=1).findings("label-stale")[0]["paths"] == ["a.png"]
    assert "dl-split update" in work.refused("export", "splits", "-o", "out")


def test_the_report_replaces_nothing_but_a_web_page(work):
    work.classes(a=5, b=5)
    work.split()
    assert "no web page" in work.refused("check", "splits", "--html", "images/a/a000.png")
