"""Where labels and masks come from, and the other readings that are offered."""

import hashlib
import json
import os

import numpy as np
import openpyxl
import pytest
from PIL import ExifTags, Image
from support import picture


def column(work, name, *options):
    return {row["path"]: row[name] for row in work.json("ls", "images", "--show", f"path,{name}", *options).json}


def offered(work, name="label"):
    """What each of the other readings gives."""
    return [column(work, name, *reading["options"]) for reading in work.json("scan", "images").json["readings"]]


def warns(work, *options):
    return bool(work.json("split", "images", "--dry-run", *options).findings("other-reading"))


def paint(work, path, values=(255,), mode="L"):
    pixels = np.zeros((48, 48), np.uint8)
    for at, value in enumerate(values):
        pixels[5 + len(path) % 7 : 20, 4 + 10 * at : 12 + 10 * at] = value
    image = Image.fromarray(pixels)
    if mode == "RGBA":
        image = Image.merge("RGBA", [Image.new("L", image.size, 255)] * 3 + [image])
    work.save(f"images/{path}", image)


@pytest.mark.parametrize(
    "expected",
    [
        {"NORMAL/NORMAL2-1.png": "NORMAL", "NORMAL/IM-2.png": "NORMAL", "FLU/person3.png": "FLU"},
        {"Normal/Normal-1.png": "Normal", "Lung Opacity/LO-1.png": "Lung Opacity"},
        {"bus/a.png": "bus", "car/b.png": "car", "train/c.png": "train"},
        {f"{s}/{k}/{s}{k}.png": k for s in ("train", "val") for k in ("bus", "car", "train")},
        {"01/ok/a.png": "ok", "01/ko/b.png": "ko", "02/ok/c.png": "ok"},
        {f"images_part_{n}/{n}.png": "" for n in (1, 2)},
        {f"{split}/{city}/{city}.png": "" for split, city in (("train", "ulm"), ("train", "jena"), ("val", "bonn"))},
        {f"{view}/SN{n}.png": "" for view in ("warm", "cold") for n in range(5100, 5110)},
    ],
)
def test_which_folders_are_classes(work, expected):
    work.images(expected)
    assert column(work, "label") == expected


def test_two_readings_of_the_folders_stop_a_split_but_not_a_scan(work):
    work.images(["cap/dent/a.png", "cap/rust/b.png", "lid/dent/c.png"])
    refusal = work.refused("split", "images")
    assert [list(labels.values()) for labels in offered(work)] == [["cap", "cap", "lid"], ["dent", "rust", "dent"]]
    assert all(one["options"][1] in refusal for one in work.json("scan", "images").json["readings"])


def test_the_readings_keep_the_options_that_were_given(work):
    work.images(f"{name}.{n}.png" for name in ("cat", "dog") for n in range(4))
    [reading, *_] = work.json("scan", "images", "--similar", "off").json["readings"]
    assert reading["options"] == ["--pattern", "{label}.{n:d}", "--similar", "off"]
    assert "dl-split split images --pattern" in work.run("scan", "images").out


@pytest.mark.parametrize("form", ["{kind}_{n}", "{n}{at}-{kind}", "{kind}{n}_x_7"])
def test_classes_in_the_names_are_offered(work, form):
    names = ("crack", "pitted_surface")
    expected = {form.format(kind=kind, n=n, at=at) + ".png": kind for at, kind in enumerate(names) for n in range(4)}
    work.images(expected)
    assert warns(work)
    assert offered(work)[0] == expected


def test_one_verdict_for_all_images_offers_the_folders(work):
    work.images(f"{kind}/weld_pass{n}.png" for kind in ("porosity", "crack") for n in range(2))
    assert warns(work)
    assert set(offered(work)[0].values()) == {"porosity", "crack"}


def test_folders_with_the_same_counted_names_are_doubted(work):
    work.images(f"{folder}/{n}.png" for folder in ("before", "after") for n in range(12))
    assert warns(work)
    assert len(set(offered(work, "group")[0].values())) == 12
    assert not warns(work, "--labels", "folders")


def test_letters_in_hashes_are_no_verdicts(work):
    names = [hashlib.sha256(bytes([n])).hexdigest()[:7] for n in range(30)]
    work.images(f"{name}.png" for name in (*names, "def1234", "12bad45", "1234def"))
    assert set(work.split().column("label").values()) == {""}


MASKS = {
    "suffix": ("in/IM_{n:03}.jpg", ["out/IM_{n:03}_lesion.png"]),
    "prefixes": ("img_{n}.png", ["drawn_{n}.png"]),
    "both sides": (
        "left8bit/t/t_{n:06}_19_left8bit.png",
        ["fine/t/t_{n:06}_19_fine_ids.png", "fine/t/t_{n:06}_19_fine_rgb.png"],
    ),
    "other zeros": ("photos/{n:04}.jpg", ["truth/m{n}.png"]),
    "folder of its name": ("test/dent/{n:03}.png", ["truth/dent/{n:03}/000.png", "truth/dent/{n:03}/001.png"]),
    "folder of its own": ("case{n}/scan.png", ["case{n}/outline.png"]),
    "words": ("{word}.jpg", ["{word}-alpha.png"]),
}


@pytest.mark.parametrize("mode", ["L", "RGBA"])
@pytest.mark.parametrize("layout", MASKS)
def test_masks_are_known_by_their_paint_and_their_partner(work, layout, mode):
    image, masks = MASKS[layout]
    expected = {}
    for n, word in enumerate(("ash", "birch", "cedar", "elm", "fir", "oak")):
        work.image("images/" + (path := image.format(n=n, word=word)))
        expected[path] = "|".join(mask.format(n=n, word=word) for mask in masks)
        for mask in expected[path].split("|"):
            paint(work, mask, mode=mode)
    assert column(work, "mask") == expected
    assert len(column(work, "mask", "--masks", "none")) == 6 * (1 + len(masks))


def test_dead_frames_are_no_masks(work):
    work.images(f"p{n}_{view}.png" for n in range(10) for view in ("top", "side"))
    for n in range(3):
        paint(work, f"p{n}_side.png", values=())
    assert len(column(work, "mask")) == 20


def test_a_mask_whose_image_is_gone_takes_no_other_and_is_reported(work):
    work.images(f"test/{kind}/{n}.png" for kind in ("good", "dent") for n in range(4))
    for n in range(4):
        paint(work, f"ground_truth/dent/{n}_mask.png")
    os.remove("images/test/dent/3.png")
    assert column(work, "mask")["test/good/3.png"] == ""
    assert work.json("scan", "images").findings("mask-unpaired")[0]["paths"] == ["ground_truth/dent/3_mask.png"]


def test_masks_can_be_named_however_they_look(work):
    work.images(["a.png", "a_heat.png", "b.png", "b_heat.png", "c_heat.png"])
    assert column(work, "mask", "--masks", "*_heat") == {"a.png": "a_heat.png", "b.png": "b_heat.png"}
    assert work.json("scan", "images", "--masks", "*_heat").json["read"]["skipped"] == {"masks without an image": 1}
    assert "matches none" in work.refused("scan", "images", "--masks", "*_cold")


def test_masks_that_pile_onto_one_image_are_a_warning(work):
    work.images(["0.png", "x.png", "y.png"])
    for n in range(12):
        paint(work, f"masks/set{n}/0.png")
    assert work.json("scan", "images").findings("masks-piled")[0]["paths"] == ["0.png"]


def test_masks_are_offered_as_labels_and_instances_are_no_classes(work):
    for n in range(8):
        work.image(f"images/{n}.jpg")
        paint(work, f"masks/{n}.png", values=range(1, 1 + n % 4))
    assert warns(work)
    assert offered(work)[0] == {f"{n}.jpg": "bad" if n % 4 else "good" for n in range(8)}
    for n in range(8):
        paint(work, f"classes/{n}.png", values=[7 + n % 2] * (n % 4))
    assert list(column(work, "label", "--labels", "masks").values()) == ["good", "8", "7", "8"] * 2


TABLES = {
    "one-hot": {"gt.csv": "image,Dent,Rust\n001,1.0,0.0\n002,0.0,1.0\n003,1.0,1.0\n004,1.0,0.0\n"},
    "roboflow": {
        "a/_classes.csv": "filename, Dent, Rust\n001.png, 1, 0\n002.png, 0, 1\n",
        "b/_classes.csv": "filename, Dent, Rust\n003.png, 1, 1\n004.png, 1, 0\n",
    },
    "spaces": {"train.csv": "image,labels\n1,Dent\n2,Rust\n3,Rust Dent\n4,Dent\n"},
    "semicolons": {"t.csv": "id,Defect Class\n1.0,Dent\n2.0,Rust\n3.0,Dent; Rust\n4.0,Dent\n"},
    "lists": {
        "t.csv": "file,tags\n001.png,['Dent']\n002.png,['Rust']\n003.png,\"['Dent', 'Rust']\"\n004.png,['Dent']\n"
    },
    "urls": {
        "t.csv": "url,label\n"
        + "".join(
            f"https://x.example/%30{n:02}.png?s=1,{c}\n" for n, c in enumerate(("Dent", "Rust", "Dent|Rust", "Dent"), 1)
        )
    },
    "row for each object": {
        "train.csv": "ImageId,ClassId,Runs\n001,Dent,1 2 9 4\n002,Rust,1 2 9 5\n003,Dent,1 2 9 6\n003,Rust,5"
        " 2 9 4\n004,Dent,1 2 9 4\n",
        "sample_submission.csv": "ImageId,ClassId\n001,0\n002,0\n003,0\n",
    },
    "lists of a split": {"train.txt": "001.png Dent\n002.png Rust\n", "val.txt": "003.png Dent|Rust\n004.png Dent\n"},
}
TRUTH = {"a/001.png": "Dent", "a/002.png": "Rust", "b/003.png": "Dent|Rust", "b/004.png": "Dent"}


@pytest.mark.parametrize("form", TABLES)
def test_tables_among_the_images_give_the_labels(work, form):
    work.images(path.replace("a/", "part1/").replace("b/", "part2/") for path in TRUTH)
    for name, text in TABLES[form].items():
        work.write("images/" + name.replace("a/", "part1/").replace("b/", "part2/"), text)
    assert list(column(work, "label").values()) == list(TRUTH.values())
    assert list(work.split("--ratio", "100/0/0").column("label").values()) == list(TRUTH.values())
    assert not work.json("check", "splits").findings("label-stale")


def test_a_workbook_is_a_table(work):
    work.images(TRUTH)
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet()
    for row in (
        ["Audit"],
        [],
        ["No", "Class", "mm"],
        *([n, label, n / 2] for n, label in enumerate(TRUTH.values(), 1)),
    ):
        sheet.append(row)
    book.save("book.xlsx")
    assert column(work, "label", "--labels", "book.xlsx") == TRUTH
    assert list(column(work, "mm", "--table", "book.xlsx", "--labels", "none").values()) == ["0.5", "1", "1.5", "2"]


def test_a_column_that_is_not_called_a_label_is_doubted(work):
    work.images(f"x{n}.png" for n in range(12))
    work.write("images/meta.csv", "image,sex,dx\n" + "".join(f"x{n},{'mf'[n % 2]},{'abc'[n % 3]}\n" for n in range(12)))
    assert warns(work)
    assert set(offered(work)[0].values()) == set("abc")
    assert not warns(work, "--label-column", "DX")
    assert set(column(work, "label", "--table", "none").values()) == {""}
    assert "Did you mean 'sex'" in work.refused("split", "images", "--label-column", "sax")


def test_a_table_outside_the_images_is_offered_but_not_read(work):
    work.images(f"x{n}.png" for n in range(6))
    work.write("truth.csv", "image,label\n" + "".join(f"x{n},{'ab'[n % 2]}\n" for n in range(6)))
    assert set(column(work, "label").values()) == {""}
    assert set(offered(work)[0].values()) == {"a", "b"}


def test_a_named_table_moves_with_the_project_and_an_update_sees_its_changes(work):
    work.classes(under="project/images", a=5, b=5)
    work.write("project/lines.csv", "file,line\n" + "".join(f"a00{n}.png,1\n" for n in range(5)))
    work.run("split", "project/images", "-o", "project/splits", "--table", "project/lines.csv")
    os.rename("project", "moved")
    work.run("update", "moved/splits")
    work.write("moved/lines.csv", "file,line\na000.png,2\n")
    work.run("update", "moved/splits")
    assert work.manifest("moved/splits")["a/a000.png"]["line"] == "2"


@pytest.mark.parametrize("form", ["column", "lists"])
def test_a_split_in_tables_is_audited_and_adopted(work, form):
    work.images(f"x{n}.png" for n in range(9))
    work.copy("images/x0.png", "images/x9.png")
    given = {f"x{n}.png": "training" if n < 6 else "Validation" if n < 8 else "test" for n in range(10)}
    if form == "column":
        work.write("images/meta.csv", "image,subset\n" + "".join(f"{path},{split}\n" for path, split in given.items()))
    for name in set(given.values()) if form == "lists" else ():
        work.write(f"images/sets/{name}.txt", "".join(f"{path}\n" for path in given if given[path] == name))
    assert work.json("check", "images", code=1).findings("leak")[0]["paths"] == ["x0.png", "x9.png"]
    assert work.split("--adopt").sizes == (7, 2, 1)


def test_the_capture_time_is_a_field(work):
    for n in range(10):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"2024:03:{20 - n} 10:15:06"
        work.save(f"images/{n}.jpg", picture(n), exif=exif)
    assert column(work, "captured")["0.jpg"] == "2024-03-20 10:15:06"
    assert work.split("--order-by", "captured").splits["0.jpg"] == "test"


def test_a_guessed_encoding_is_said_and_can_be_overridden(work):
    names = ("划痕", "凹陷")
    for n in range(10):
        work.image(f"images/{n}.png")
        shape = {"label": names[n % 2], "points": [[2, 2], [9, 9]], "shape_type": "rectangle"}
        work.write(f"images/{n}.json", json.dumps({"shapes": [shape]}, ensure_ascii=False), "gbk")
    assert "--encoding names another" in work.run("split", "images").out
    assert work.json("check", "splits").findings("encoding-guessed")
    assert set(work.split("--encoding", "gbk").column("label").values()) == set(names)
    assert not work.json("check", "splits").findings("encoding-guessed")
    assert work.json("export", "splits", "-o", "out").json["classes"] == sorted(names)
    assert "unknown" in work.refused("scan", "images", "--encoding", "klingon")


def test_no_pattern_hangs(work):
    work.images(["_".join(map(str, range(60))) + ".png", "a" * 60 + "!.png"])
    assert "matches none" in work.refused("scan", "images", "--pattern", "*_" * 18 + "{n:d}x")
    assert "too long" in work.refused("scan", "images", "--regex", r"(?P<x>(a|aa|a{1,3})+)\1$")


def test_a_row_may_name_an_object_and_so_all_its_images(work):
    work.images(f"k{n:02}x_{stain}.png" for n in range(12) for stain in ("red", "blue"))
    work.write("images/train.csv", "Id,Target\n" + "".join(f"k{n:02}x,{'ab'[n % 2]}\n" for n in range(12)))
    assert list(column(work, "label").values()) == list("aabb" * 6)


def test_coco_says_which_sequence_an_image_is_from(work):
    work.images(f"{name}.png" for name in range(24))
    images = [{"id": n, "file_name": f"{n}.png", "seq_id": f"s{n // 2}"} for n in range(24)]
    objects = [{"id": n, "image_id": n, "category_id": 1} for n in range(24)]
    content = {"images": images, "annotations": objects, "categories": [{"id": 1, "name": "fox"}]}
    work.write("images/all.json", json.dumps(content))
    assert column(work, "object")["5.png"] == "s2"
