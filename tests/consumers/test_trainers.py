"""The real trainers load our exports. `make test-consumers` installs them all."""

import os
import shutil
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import yaml
from annotated import CLASSES, PLAIN, data_set, objects_of, with_masks
from support import SPLITS, read_csv

import dl_split


def export(work, *options):
    return work.json("export", "splits", "-o", "out", *options).json


def in_split(manifest, split, column="label"):
    return {Path(path).name: row[column] for path, row in manifest.where(split=split).items()}


def classes_in(name):
    return [label for label, _ in objects_of(int(Path(name).name[1:3]))]


@pytest.mark.parametrize("files", ["copy", "symlink"])
def test_torchvision_image_folder(work, files):
    datasets = pytest.importorskip("torchvision.datasets")
    work.classes(Zebra=10, ant=1, cat=10)
    manifest = work.split(*PLAIN)
    classes = export(work, "--files", files)["classes"]
    for split in SPLITS:
        loaded = datasets.ImageFolder(f"out/{split}", allow_empty=True)
        assert loaded.classes == classes == [row["label"] for row in read_csv("out/classes.csv")]
        assert {Path(path).name: classes[index] for path, index in loaded.samples} == in_split(manifest, split)
        assert loaded[0][0].size == (48, 48)


def test_a_data_loader_over_load(work):
    data, io = pytest.importorskip("torch.utils.data"), pytest.importorskip("torchvision.io")
    work.classes(cat=10, dog=10)
    work.split(*PLAIN)
    samples = dl_split.load("splits", "train")
    paths, targets = next(iter(data.DataLoader(samples, batch_size=100)))
    assert Counter(targets.tolist()) == {0: 7, 1: 7} and io.decode_image(paths[0]).shape == (1, 48, 48)
    assert pytest.importorskip("pandas").DataFrame(samples.columns).label.value_counts().to_dict() == {
        "cat": 7,
        "dog": 7,
    }


def test_torchvision_voc(work):
    datasets = pytest.importorskip("torchvision.datasets")
    data_set(work, "voc", extension="jpg")
    manifest = work.split(*PLAIN)
    work.run("export", "splits", "-o", "VOCdevkit/VOC2007")
    for split in SPLITS:
        targets = [target["annotation"] for _, target in datasets.VOCDetection(".", "2007", split)]
        found = {target["filename"]: [one["name"] for one in target["object"]] for target in targets}
        assert found == {name: classes_in(name) for name in in_split(manifest, split)}


def load_hf():
    loaded = pytest.importorskip("datasets").load_dataset("imagefolder", data_dir="out", cache_dir="hf-cache")
    return {split: loaded["validation" if split == "val" else split] for split in SPLITS}


def test_hugging_face_with_split_words_in_names(work):
    pytest.importorskip("datasets")
    work.classes(test_pad=10, rare=1, **{"dev-board": 10, "007": 10})
    work.images(["007/a[1]*.png", "007/b::c.png"] if os.name != "nt" else [])
    work.image("images/loose_test_1.png")
    manifest = work.split(*PLAIN)
    classes = export(work, "--as", "hf")["classes"]
    for split, rows in load_hf().items():
        assert Counter(rows["label_name"]) == Counter(filter(None, in_split(manifest, split).values()))
        assert all(classes[row["label"]] == row["label_name"] and row["image"].size == (48, 48) for row in rows)


@pytest.mark.parametrize("every_image_has_one", [True, False])
def test_hugging_face_with_masks(work, every_image_has_one):
    pytest.importorskip("datasets")
    with_masks(work)
    for file in () if every_image_has_one else list(work.folder.glob("images/masks/good/*")):
        file.unlink()
    manifest = work.split(*PLAIN)
    export(work, "--as", "hf")
    for split, rows in load_hf().items():
        assert len(rows) == len(manifest.where(split=split))
        for row in rows:
            is_marked = np.any(row["mask"]) if every_image_has_one else Path("out", row["mask_paths"]).is_file()
            assert is_marked == (row["label_name"] == "crack")


def test_pycocotools(work):
    coco, evaluation = pytest.importorskip("pycocotools.coco"), pytest.importorskip("pycocotools.cocoeval")
    data_set(work, "coco")
    manifest = work.split(*PLAIN)
    export(work)
    for split in SPLITS:
        truth = coco.COCO(f"out/{split}/_annotations.coco.json")
        assert {number: category["name"] for number, category in truth.cats.items()} == dict(enumerate(CLASSES, 1))
        found = {
            image["file_name"]: [truth.cats[one["category_id"]]["name"] for one in truth.imgToAnns[number]]
            for number, image in truth.imgs.items()
        }
        assert found == {name: classes_in(name) for name in in_split(manifest, split)}
        judged = evaluation.COCOeval(truth, truth.loadRes([one | {"score": 1} for one in truth.anns.values()]), "bbox")
        for step in (judged.evaluate, judged.accumulate, judged.summarize):
            step()
        assert judged.stats[0] == pytest.approx(1), "the truth itself must score as perfect"


def test_ultralytics_detection(work, monkeypatch):
    utils, dataset = pytest.importorskip("ultralytics.data.utils"), pytest.importorskip("ultralytics.data.dataset")
    monkeypatch.setattr(utils, "check_font", lambda *_: None)  # It would download one.
    data_set(work, "yolo")
    manifest = work.split(*PLAIN)
    export(work, "--augment", "1", "--files", "symlink")
    data = utils.check_det_dataset(str(work.folder / "out/data.yaml"), autodownload=False)
    assert data["names"] == dict(enumerate(CLASSES))
    for split in SPLITS:
        labels = dataset.YOLODataset(img_path=data[split], data=data, augment=False).labels
        found = {Path(one["im_file"]).name: [CLASSES[int(index)] for index in one["cls"].ravel()] for one in labels}
        names = [*in_split(manifest, split)]
        names += [name.replace(".", "_aug1.") for name in names if split == "train"]
        assert found == {name: classes_in(name) for name in names}
    work.run("check", "out")


def test_ultralytics_classification(work):
    utils = pytest.importorskip("ultralytics.data.utils")
    work.classes(ant=1, cat=10, dog=10)
    work.split(*PLAIN)
    classes = export(work)["classes"]
    data = utils.check_cls_dataset(work.folder / "out")
    assert data["names"] == dict(enumerate(classes)) and [data[split].name for split in SPLITS] == list(SPLITS)


def for_anomalib(work, *options):
    pytest.importorskip("anomalib.data")
    with_masks(work, 20, 12)
    manifest = work.split(*PLAIN, "--train-on", "good", *options)
    export(work, "--as", "anomalib")
    return manifest


def assert_anomalib_has(loaded, manifest, split):
    samples = loaded.samples
    verdicts = {Path(row.image_path).name: ("good", "bad")[row.label_index] for row in samples.itertuples()}
    assert verdicts == in_split(manifest, split, "verdict") and len(samples) == len(verdicts)
    for row in samples[samples.label_index == 1].itertuples():
        assert Path(row.mask_path).name == Path(row.image_path).name


@pytest.mark.parametrize("split", ["val", "test"])
def test_anomalib_folder(work, split):
    manifest = for_anomalib(work)
    from anomalib.data import get_datamodule

    module = get_datamodule(yaml.safe_load(Path(f"out/anomalib-{split}.yaml").read_text()))
    module.setup()
    assert_anomalib_has(module.train_data, manifest, "train")
    assert_anomalib_has(module.test_data, manifest, split)
    assert all(bool(item.gt_mask.any()) == bool(item.gt_label) for item in module.test_data)


def test_anomalib_mvtec_where_there_is_no_val(work):
    manifest = for_anomalib(work, "--ratio", "80/0/20")
    from anomalib.data.datasets.image import MVTecADDataset

    for split in ("train", "test"):
        assert_anomalib_has(MVTecADDataset(root=".", category="out", split=split), manifest, split)


def read_by_supervision(kind):
    """For each image of the source, the class and the corners of each object."""
    reader = pytest.importorskip("supervision").DetectionDataset
    parts = {
        "yolo": lambda: [reader.from_yolo("images/images", "images/labels", "images/data.yaml")],
        "voc": lambda: [reader.from_pascal_voc("images/JPEGImages", "images/Annotations")],
        "coco": lambda: [reader.from_coco(f"images/{part}", f"images/{part}/coco.json") for part in "ab"],
    }[kind]()
    return {
        Path(path).name: [(part.classes[index], box) for index, box in zip(found.class_id, found.xyxy, strict=True)]
        for part in parts
        for path, found in part.annotations.items()
    }


def read_by_ultralytics(split):
    utils, dataset = pytest.importorskip("ultralytics.data.utils"), pytest.importorskip("ultralytics.data.dataset")
    with patch.object(utils, "check_font"):  # It would download one.
        data = utils.check_det_dataset(os.path.abspath("out/data.yaml"), autodownload=False)
    for one in dataset.YOLODataset(img_path=data[split], data=data, augment=False).labels:
        centres, sizes = (one["bboxes"][:, part] * one["shape"][::-1] for part in (slice(2), slice(2, 4)))
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
        yield one["im_file"], zip((data["names"][int(index)] for index in one["cls"].ravel()), boxes, strict=True)


def corners(box):
    return [box[0], box[1], box[0] + box[2], box[1] + box[3]]


def read_by_pycocotools(split):
    truth = pytest.importorskip("pycocotools.coco").COCO(f"out/{split}/_annotations.coco.json")
    for number, image in truth.imgs.items():
        objects = truth.imgToAnns[number]
        yield image["file_name"], [(truth.cats[one["category_id"]]["name"], corners(one["bbox"])) for one in objects]


def read_by_torchvision(split):
    Path("VOCdevkit").mkdir(exist_ok=True)
    shutil.copytree("out", "VOCdevkit/VOC2007", dirs_exist_ok=True)
    for _, target in pytest.importorskip("torchvision.datasets").VOCDetection(".", "2007", split):
        objects, sides = target["annotation"]["object"], ("xmin", "ymin", "xmax", "ymax")
        boxes = [[float(one["bndbox"][side]) - ("min" in side) for side in sides] for one in objects]
        yield target["annotation"]["filename"], zip((one["name"] for one in objects), boxes, strict=True)


def read_by_datasets(split):
    classes = [row["label"] for row in read_csv("out/classes.csv")]
    for row in load_hf()[split]:
        names = [classes[index] for index in row["objects"]["categories"]]
        yield row["image"].filename, zip(names, map(corners, row["objects"]["bbox"]), strict=True)


TRAINERS = {
    "yolo": read_by_ultralytics,
    "coco": read_by_pycocotools,
    "voc": read_by_torchvision,
    "hf": read_by_datasets,
}


@pytest.mark.parametrize("layout", TRAINERS)
@pytest.mark.parametrize("kind", ["yolo", "coco", "voc"])
def test_a_trainer_sees_the_boxes_that_supervision_reads_in_the_source(work, kind, layout):
    data_set(work, kind, extension="jpg")
    source = read_by_supervision(kind)
    work.split(*PLAIN)
    export(work, "--as", layout)
    found = {Path(file).name: list(objects) for split in SPLITS for file, objects in TRAINERS[layout](split)}
    assert found.keys() == source.keys()
    for name, objects in source.items():
        assert [label for label, _ in found[name]] == [label for label, _ in objects]
        assert np.allclose([box for _, box in found[name]], [box for _, box in objects], atol=0.5)
