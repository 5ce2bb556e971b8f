"""Labels from annotations and masks, and the splits that data sets declare."""

import json
import shutil

import pytest
from annotated import ALL_TRAIN, PLAIN, SIZE, coco_content, data_set, draw, objects_of, voc_text, with_masks, yolo_text
from PIL import Image

KINDS = ("yolo", "coco", "voc", "labelme")
CELLS = [("background", "0"), ("scratch", "1"), ("dent", "1"), ("dent|scratch", "1|1"), ("scratch", "2")]


def cells(manifest):
    return [(row["label"], row["instances"]) for _, row in sorted(manifest.items(), key=lambda item: item[0][-7:])]


def split(work, *options):
    return work.json("split", "images", "-o", "splits", *PLAIN, *options)


@pytest.mark.parametrize("kind", KINDS)
def test_an_image_has_the_classes_of_its_objects(work, kind):
    data_set(work, kind)
    result = split(work)
    assert cells(work.manifest()) == CELLS * 4
    assert result.json["read"]["skipped"] == {}
    assert {row["name"]: all(row["images"]) for row in result.json["tally"]["classes"]} == dict.fromkeys(
        ("background", "dent", "scratch"), True
    )
    work.run("check", "splits")


SAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf and blank lines": lambda text: ("\n" + text + "\n\n").replace("\n", "\r\n").encode(),
}


@pytest.mark.parametrize("kind", KINDS)
def test_files_give_the_same_labels_however_they_were_saved(work, kind):
    data_set(work, kind, 15)
    files = sorted(file for file in work.folder.rglob("*.*") if file.suffix != ".png")
    for number, file in enumerate(files):
        file.write_bytes(list(SAVED.values())[number % 3](file.read_text()))
        if number % 2:
            file.rename(file.with_name(file.name.upper()))
    assert cells(work.split(*PLAIN)) == CELLS * 3


@pytest.mark.parametrize(
    "line", ["1 0,5 0,5 0,2 0,2", "1,0.5,0.5,0.2,0.2", "1.0\t5e-1\t.5\t0.2\t0.2 # checked", "1 0.1 0.1 0.9 0.1 0.5 0.8"]
)
def test_yolo_lines_in_other_spellings_and_polygons(work, line):
    data_set(work, "yolo", 5)
    work.write("images/labels/p00.txt", line)
    assert work.split(*PLAIN)["images/p00.png"]["label"] == "dent"


@pytest.mark.parametrize(
    ("name", "text", "labels"),
    [
        ("data.yaml", "names:\n  1: '010'\n  0: no\n", {"no", "010"}),
        ("labels/classes.txt", "Kratzer\r\nDelle, groß\r\n\r\n", {"Kratzer", "Delle, groß"}),
        ("notes.yaml", "epochs: 3\n", {"0", "1"}),
    ],
)
def test_yolo_class_names_stay_text(work, name, text, labels):
    data_set(work, "yolo", 3)
    (work.folder / "images/data.yaml").unlink()
    work.write(f"images/{name}", text)
    assert set(work.split(*PLAIN, *ALL_TRAIN).column("label").values()) == labels | {"background"}


BOMB = '<!DOCTYPE annotation [<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;">]>\n<annotation>&b;</annotation>'


@pytest.mark.parametrize(
    ("kind", "file", "text", "message"),
    [
        ("yolo", "labels/p01.txt", "0 .5 .5 .1 .1\n\n7 .5 .5 .1 .1\n", "line 3: the class is 7"),
        ("yolo", "labels/p01.txt", "0 .5 .5 .1\n", "line 1: 3 numbers"),
        ("yolo", "labels/p01.txt", "0 40 30 10 10\n", "line 1: the coordinates"),
        ("yolo", "labels/p01.txt", "0 nan .5 .1 .1\n", "line 1: the coordinates"),
        ("voc", "Annotations/p01.xml", "<annotation>\n<object>\n</annotation>", "line 3: mismatched tag"),
        ("voc", "Annotations/p01.xml", voc_text([("dent", (1, 2, "", 4))], ""), "line 3: the box of 'dent'"),
        ("voc", "Annotations/p01.xml", BOMB, "entities"),
        ("labelme", "p01.json", '{"shapes": [\n{"label": ', "line 2: it is not valid JSON"),
        ("labelme", "p01.json", '{"shapes": [{"points": []}]}', "shape 1: it has no label"),
    ],
)
def test_a_broken_annotation_is_named_and_its_image_is_not_taken_for_background(work, kind, file, text, message):
    data_set(work, kind, 10)
    work.write(f"images/{file}", text)
    [found] = split(work, "--default-label", "background").findings("annotation-broken")
    assert file in found["message"] and message in found["message"]
    row = work.manifest()[found["paths"][0]]
    assert (row["label"], row["split"]) == ("", "test")


def test_faults_in_a_coco_file(work):
    data_set(work, "coco", 10)
    file = work.folder / "images/b/coco.json"
    content = json.loads(file.read_text())
    content["annotations"][0]["category_id"] = 99
    content["annotations"][1]["bbox"] = [90, 0, 30, 10]
    content["annotations"].append({"id": 50, "image_id": 77, "category_id": 1})
    content["images"].append({"id": 9, "file_name": "gone.png"})
    file.write_text(json.dumps(content))
    result = split(work)
    assert "b/coco.json, annotation 0: no category has the id 99" in result.findings("annotation-broken")[0]["message"]
    assert result.findings("odd-box")[0]["paths"] == ["b/p03.png"]
    orphans = result.findings("annotation-orphaned")[0]["message"]
    assert "gone.png" in orphans and "annotation 50" in orphans

    file.write_text(json.dumps(content, indent=1)[:-40])
    assert "coco.json, line" in work.refused("update", "splits")
    file.write_text("")
    assert "coco.json, line 1" in work.refused("update", "splits")


def test_coco_ids_match_in_any_spelling(work):
    for number in range(5):
        draw(work, f"images/p0{number}.png", number)
    content = coco_content({f"p0{number}.png": number for number in range(5)})
    for annotation in content["annotations"]:
        annotation |= {"image_id": str(annotation["image_id"]), "category_id": float(annotation["category_id"])}
    work.write("images/coco.json", json.dumps(content))
    assert cells(work.split(*PLAIN)) == CELLS


def test_yaml_aliases_in_data_yaml_are_refused(work):
    data_set(work, "yolo", 3)
    work.write("images/data.yaml", "a: &a [x]\nnames: [" + "*a, " * 30 + "]\n")
    assert "aliases" in work.refused("split", "images", "-o", "splits")


def test_an_image_without_an_annotation_is_unlabelled_until_a_default_is_given(work):
    data_set(work, "yolo", 10)
    (work.folder / "images/labels/p01.txt").rename(work.folder / "images/labels/typo.txt")
    result = split(work)
    assert "labels/typo.txt" in result.findings("annotation-orphaned")[0]["message"]
    assert "--default-label background" in result.findings("unlabelled")[0]["remedy"]
    assert work.split("--default-label", "background")["images/p01.png"]["label"] == "background"


def test_namesakes_pair_within_their_own_folder(work):
    for folder, number in (("train", 1), ("valid", 2)):
        for name in ("1", "2"):
            draw(work, f"images/{folder}/images/{name}.png", number)
            work.write(f"images/{folder}/labels/{name}.txt", yolo_text(objects_of(number)))
    draw(work, "images/train/images/3.png", 0)
    work.write("images/valid/labels/3.txt", yolo_text(objects_of(2)))
    assert split(work).findings("annotation-orphaned")
    assert list(work.manifest().column("label").values()) == ["0", "0", "background", "1", "1"]


def test_an_annotation_that_fits_two_images_is_given_to_neither(work):
    work.images(["a/1.png", "b/1.png", "b/2.png"])
    for name in "12":
        work.write(f"images/labels/{name}.txt", yolo_text(objects_of(1)))
    assert split(work, *ALL_TRAIN).findings("annotation-ambiguous")
    assert list(work.manifest().column("label").values()) == ["", "", "0"]


def test_stale_names_inside_annotations_do_not_matter(work):
    for number in range(5):
        draw(work, f"images/p0{number}.png", number)
    names = {f"C:\\old\\P0{number}.JPG": number for number in range(5)}
    work.write("images/annotations/all.json", json.dumps(coco_content(names)))
    assert cells(work.split(*PLAIN)) == CELLS


def test_one_object_among_many_empty_annotations_is_found(work):
    for number in range(120):
        work.image(f"images/{number:03}.png", size=(8, 8))
        work.write(f"images/{number:03}.txt", yolo_text(objects_of(number == 1)))
    assert set(work.split(*PLAIN).column("label").values()) == {"0", "background"}


def test_captions_and_metadata_are_not_annotations(work):
    work.classes(cat=3, dog=3)
    for image in list(work.folder.rglob("*.png")):
        for extension, text in ((".txt", "a photo, 1 of 5"), (".xml", "<camera/>"), (".json", '{"iso": 100}')):
            image.with_suffix(extension).write_text(text)
    assert set(work.split(*PLAIN).column("label").values()) == {"cat", "dog"}
    assert "No image has" in work.refused("split", "images", "-o", "other", "--labels", "annotations")


@pytest.mark.parametrize(("kind", "folder"), [("yolo", "images"), ("voc", "JPEGImages")])
def test_annotations_beside_the_named_folder_are_found_and_followed(work, kind, folder):
    data_set(work, kind, 10)
    work.run("split", f"images/{folder}", "-o", "splits", *PLAIN)
    assert cells(work.manifest()) == CELLS * 2
    [file] = work.folder.glob("images/*/p01.[tx]*")
    shutil.copy(file.with_stem("p02"), file)
    work.run("update", "splits")
    assert work.manifest()["p01.png"]["label"] == "dent"


def test_labelme_flags_classify_and_grouped_shapes_are_one_object(work):
    work.images(["a.png", "b.png"])
    work.write("images/a.json", json.dumps({"shapes": [], "flags": {"ok": True, "blurred": False}}))
    shape = {"label": "dent", "points": [[1, 1], [5, 5], [1, 5]], "group_id": 0}
    work.write("images/b.json", json.dumps({"shapes": [shape, shape, shape | {"group_id": None}]}))
    assert cells(work.split(*PLAIN, *ALL_TRAIN)) == [("ok", "1"), ("dent", "2")]


def test_names_that_repeat_their_class_folder_leave_no_class_unlabelled(work):
    work.classes(good=4, dent=2, rust=2)
    assert set(work.split(*PLAIN).column("label").values()) == {"good", "dent", "rust"}


def test_binary_masks_give_verdicts(work):
    with_masks(work, 4, 3)
    soft = Image.new("L", SIZE)
    for level in range(1, 50):
        soft.putpixel((level, 5), 5 * level)
    work.save("images/masks/crack/c0.png", soft)
    labels = work.split(*PLAIN, "--labels", "masks").column("label")
    assert labels == {path: "bad" if "crack" in path else "good" for path in labels} and len(labels) == 7


def test_indexed_masks_give_their_classes(work):
    for name, values in {"a": (), "b": (1,), "c": (1, 2, 255), "d": (2,)}.items():
        work.image(f"images/{name}.png", size=SIZE)
        mask = Image.new("L", SIZE)
        for at, value in enumerate(values):
            mask.paste(value, (10 * at, 0, 10 * at + 8, 8))
        work.save(f"images/{name}_mask.png", mask)
    assert list(work.split(*PLAIN, "--labels", "masks").column("label").values()) == ["good", "1", "1|2", "2"]


def sizes(work, code=0):
    return work.json("check", "images", *PLAIN, code=code).json["tally"]["total"]["images"]


def test_check_reads_the_split_in_data_yaml_despite_stale_paths(work):
    for folder, size in (("a", 6), ("b", 3), ("c", 2)):
        work.images(f"{folder}/images/{folder}{number}.png" for number in range(size))
    work.write("images/held.txt", "./c/images/c0.png\n./c/images/c1.png\n")
    work.write(
        "images/data.yaml", "path: /old/disk\ntrain: Project-2/a/images\nval: ../b/images\ntest: held.txt\nnc: 1"
    )
    assert sizes(work) == [6, 3, 2]
    work.write("images/data.yaml", "train: [a/images, b/images]\nval: b/images\nnames: [x]")
    assert sizes(work, code=1) == [9, 3, 0]


def test_check_and_adopt_read_image_sets(work):
    data_set(work, "voc", 12)
    lists = {"train": range(7), "val": range(7, 10), "test": range(10, 12), "trainval": range(10)}
    for name, numbers in lists.items():
        work.write(f"images/ImageSets/Main/{name}.txt", "".join(f"p{number:02}\r\n" for number in numbers))
    assert sizes(work) == [7, 3, 2]
    assert list(work.split(*PLAIN, "--adopt").splits.values()) == ["train"] * 7 + ["val"] * 3 + ["test"] * 2


def test_an_image_in_two_coco_splits_is_a_leak(work):
    for number in range(8):
        draw(work, f"images/all/p{number}.png", number)
    for name, numbers in (("train", range(6)), ("val", range(5, 8))):
        content = coco_content({f"p{number}.png": number for number in numbers})
        work.write(f"images/annotations/instances_{name}2017.json", json.dumps(content))
    assert work.json("check", "images", *PLAIN, code=1).json["leaking"]["val"] == 1


def test_augmented_copies_in_val_are_a_finding(work):
    copies = [f"valid/a_jpg.rf.{number:032x}.png" for number in range(2)]
    work.images([*copies, f"valid/b_jpg.rf.{7:032x}.png", *(f"train/c_jpg.rf.{n:032x}.png" for n in range(3))])
    assert work.json("check", "images", *PLAIN).findings("augmented-evaluated")[0]["paths"] == copies
