"""The layouts, and what goes into each."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from annotated import PLAIN, data_set, exported, objects_of, read_export, with_masks
from PIL import Image
from support import SPLITS, read_csv

KINDS = ("yolo", "coco", "voc", "labelme")


def export(work, *options):
    return work.json("export", "splits", "-o", "out", *options)


@pytest.mark.parametrize("kind", KINDS)
def test_every_image_and_annotation_arrives_once(work, kind):
    data_set(work, kind)
    manifest = work.split(*PLAIN)
    assert export(work).json["layout"] == kind
    found = read_export(work.folder / "out", kind)
    assert sorted((file.name, split, file.read_bytes(), objects) for split, file, objects in found) == sorted(
        (Path(path).name, row["split"], Path("images", path).read_bytes(), objects_of(int(path[-6:-4])))
        for path, row in manifest.items()
    )
    if kind != "coco":
        annotations = {file.read_bytes() for file in work.folder.glob("out/**/p*.[txj]*")}
        assert annotations == {Path("images", row["annotation"]).read_bytes() for row in manifest.values()}
    work.run("check", "out")


def test_coco_files_merge_with_distinct_ids_and_the_same_categories(work):
    data_set(work, "coco")
    work.split(*PLAIN)
    export(work, "--oversample")
    files = [json.loads(Path("out", split, "_annotations.coco.json").read_bytes()) for split in SPLITS]
    for key in ("images", "annotations"):
        ids = [entry["id"] for file in files for entry in file[key]]
        assert len(set(ids)) == len(ids) and 0 not in ids
    for file in files:
        assert [(one["id"], one["name"]) for one in file["categories"]] == [(1, "scratch"), (2, "dent"), (3, "unused")]
        assert file["info"] == {"year": 2024} and all("note" in one for one in file["annotations"])


@pytest.mark.parametrize("kind", KINDS)
def test_renamed_and_dropped_classes_reach_the_annotations(work, kind):
    data_set(work, kind)
    work.split(*PLAIN, "--map", "scratch=", "--map", "dent=Delle")
    export(work)
    for _, file, objects in read_export(work.folder / "out", kind):
        assert objects == [("Delle", box) for name, box in objects_of(int(file.stem[1:])) if name == "dent"]


def test_yolo_folders_with_different_class_lists_agree_in_the_export(work):
    for folder, names in (("a", "cat\ndog\n"), ("b", "dog\nfox\n")):
        work.write(f"images/{folder}/classes.txt", names)
        for number in range(6):
            work.image(f"images/{folder}/{number}.png")
            work.write(f"images/{folder}/{number}.txt", f"{number % 2} 0.5 0.5 0.25 0.25\n")
    manifest = work.split(*PLAIN)
    assert export(work).json["classes"] == ["cat", "dog", "fox"]
    labels = {Path("images", path).read_bytes(): row["label"] for path, row in manifest.items()}
    assert {file.read_bytes(): objects[0][0] for _, file, objects in read_export(Path("out"), "yolo")} == labels


@pytest.mark.parametrize("kind", ["yolo", "voc", "labelme"])
def test_an_unannotated_image_is_background_only_on_request(work, kind):
    data_set(work, kind)
    next(work.folder.glob("images/**/p01.[txj]*")).unlink()
    work.split(*PLAIN)
    assert export(work).findings("unlabelled-apart")
    assert {path for path in exported("out") if "p01" in path} == {"unlabelled/p01.png"}
    work.split("--default-label", "background")
    export(work)
    assert [objects for _, file, objects in read_export(Path("out"), kind) if file.stem == "p01"] == [[]]
    assert not Path("out/unlabelled").exists()


def test_annotations_that_changed_since_the_split_are_refused(work):
    data_set(work, "yolo", 10)
    work.split(*PLAIN)
    file = work.write("images/labels/p01.txt", "9 0.5 0.5 0.1 0.1\n")
    assert "p01.txt, line 1" in work.refused("export", "splits", "-o", "out")
    file.unlink()
    assert "p01.png" in work.refused("export", "splits", "-o", "out")


def test_every_split_has_every_class_folder_and_unlabelled_images_stay_out(work):
    work.classes(cat=10, dog=10, emu=1)
    work.image("images/loose.png")
    manifest = work.split(*PLAIN)
    result = export(work)
    assert result.json["classes"] == ["cat", "dog", "emu"] and result.findings("class-folder-empty")
    assert all(sorted(os.listdir(f"out/{split}")) == ["cat", "dog", "emu"] for split in SPLITS)
    placed = {f"{row['split']}/{path}" for path, row in manifest.items() if row["label"]}
    assert exported("out") == placed | {"classes.csv", "unlabelled/loose.png"}


@pytest.mark.parametrize("layout", ["folders", "hf"])
def test_namesakes_never_overwrite_each_other(work, layout):
    work.images(f"{folder}/{name}" for folder, name in zip("abcdef", ["x.png", "X.png", "x.bmp"] * 2, strict=True))
    work.split(*PLAIN, "--labels", "none", "--ratio", "100/0/0")
    export(work, "--as", layout)
    files = list(Path("out/train").rglob("*.[pb]*"))
    assert len({file.stem.lower() for file in files}) == len({file.read_bytes() for file in files}) == 6


def test_a_label_cannot_lead_out_of_the_export(work):
    labels = ["../../up", "/etc/x", "..", ".hidden", "a/b", "a\\b", "A_b", "CON", "x" * 300]
    work.images(f"{number}.png" for number in range(len(labels)))
    work.write("images/labels.csv", "path,label\n" + "".join(f"{n}.png,{label}\n" for n, label in enumerate(labels)))
    work.split(*PLAIN, "--ratio", "100/0/0")
    before = work.snapshot()
    export(work)
    assert all(path.parts[0] == "out" for path in work.snapshot().keys() - before.keys())
    classes = read_csv("out/classes.csv")
    assert [row["folder"] for row in classes] == sorted(os.listdir("out/train"))
    assert len({row["folder"].lower() for row in classes if row["folder"][0] != "."}) == len(labels)
    for row in classes:
        assert os.listdir(Path("out/train", row["folder"])) == [f"{labels.index(row['label'])}.png"]


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems forbid some of these names.")
@pytest.mark.parametrize("layout", ["folders", "lists", "hf", "voc"])
def test_odd_names_survive(work, layout):
    stems = ["a b", "a,b", 'q"q', "new\nline", "p|p", "=1+1", "-rf", "欠陥", "e\u0301", "\udcff", "b\\s", " pad "]
    for stem in stems:
        work.image(f"images/{stem}.png")
        if layout == "voc":
            work.write(f"images/{stem}.xml", "<annotation><object><name>a&amp;b</name></object></annotation>")
    work.split(*PLAIN)
    export(work, "--as", layout)
    if layout == "voc":
        lines = "".join(Path(f"out/ImageSets/Main/{split}.txt").read_text() for split in SPLITS).splitlines()
        files = [Path(f"out/JPEGImages/{line.strip()}.png") for line in lines]
    elif layout == "hf":
        lists = Path("out").glob("*/metadata.jsonl")
        files = [
            file.parent / json.loads(line)["file_name"] for file in lists for line in file.read_text().splitlines()
        ]
    elif layout == "lists":
        files = [
            Path(row["path"].replace("\\xff", "\udcff")) for split in SPLITS for row in read_csv(f"out/{split}.csv")
        ]
    else:
        files = list(Path("out").glob("*/images/*"))
        assert {file.stem for file in files} == set(stems)
    assert sorted(map(Path.read_bytes, files)) == sorted(map(Path.read_bytes, Path("images").glob("*.png")))
    work.run("check", "out")
    assert export(work, "--as", layout).json["written"] == 0


def test_lists_name_labelled_images_where_they_are(work):
    work.classes(cat=10, dog=10)
    work.image("images/loose.png")
    manifest = work.split(*PLAIN)
    export(work, "--as", "lists")
    assert not any(path.endswith(".png") for path in exported("out"))
    for split in SPLITS:
        paths = [path for path in manifest.where(split=split) if path != "loose.png"]
        expected = [(str(Path("images", path).resolve()), str(int("dog" in path))) for path in paths]
        assert [(row["path"], row["class_index"]) for row in read_csv(f"out/{split}.csv")] == expected
        assert Path(f"out/{split}.txt").read_text().splitlines() == [" ".join(row) for row in expected]
    work.image("images/cat/cat000.png", "another")
    assert work.json("check", "out", code=1).findings("changed")[0]["paths"] == ["cat/cat000.png"]


def test_each_fold_is_val_once_and_test_stays(work):
    work.classes(cat=12, dog=12)
    manifest = work.split(*PLAIN, "--folds", "3")
    for fold in "123":
        export(work, "--fold", fold)
        names = {
            split: {path.partition("/")[2] for path in exported("out") if path.startswith(split)} for split in SPLITS
        }
        assert names["val"] == set(manifest.where(fold=fold)) and names["test"] == set(manifest.where(split="test"))
        assert sum(map(len, names.values())) == 24
        assert not work.json("check", "out").findings("size-off")
    assert "1 to 3" in work.refused("export", "splits", "-o", "out", "--fold", "4")


def test_masks_travel_outside_the_class_folders(work):
    with_masks(work)
    manifest = work.split(*PLAIN)
    export(work)
    for path, row in manifest.items():
        assert Path("out/masks", row["split"], path).read_bytes() == Path("images", row["mask"]).read_bytes()
    work.run("check", "out")


def test_anomalib_needs_a_train_split_of_good_images(work):
    with_masks(work)
    work.split(*PLAIN)
    assert "--train-on good" in work.refused("export", "splits", "-o", "out", "--as", "anomalib")
    work.split("--train-on", "good", "--redraw")
    export(work, "--as", "anomalib")
    assert os.listdir("out/train") == ["good"]
    assert sorted(os.listdir("out/ground_truth/crack")) == sorted(os.listdir("out/test/crack"))
    assert yaml.safe_load(Path("out/anomalib-test.yaml").read_text())["init_args"]["mask_dir"] == ["ground_truth/crack"]
    work.run("check", "out")


def test_images_that_a_trainer_would_skip_or_misread_are_findings(work):
    work.classes(cat=4, dog=4)
    work.image("images/cat/scan.tif")
    work.save("images/dog/deep.png", Image.fromarray(np.arange(4096, dtype=np.uint16).reshape(64, 64)))
    work.split(*PLAIN)
    result = export(work)
    assert [(f["message"].split()[0], f["paths"]) for f in result.findings("trainer-skips")] == [
        ("Keras", ["cat/scan.tif"])
    ]
    assert [f["paths"] for f in result.findings("trainer-misreads")] == [["dog/deep.png"]]


def test_lock_and_dry_run(work):
    work.classes(cat=5, dog=5)
    work.split(*PLAIN)
    before = work.snapshot()
    assert "11 to write" in work.run("export", "splits", "-o", "out", "--lock", "--dry-run").out
    assert work.snapshot() == before and not Path("out").exists()
    assert "11 written" in work.run("export", "splits", "-o", "out", "--lock").out
    assert "locked" in work.refused("update", "splits", "--redraw").lower()
