"""Reading the formats of labelling tools, and converting between formats."""

import csv
import io
import json
import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image
from pycocotools import mask as masks
from support import Workspace, picture, read_csv

from dl_split.annotations import coco_rewriting
from dl_split.core import shelf

SIZE = (200, 100)
ALL = ("--ratio", "100/0/0", "--similar", "off", "--object", "none", "--jobs", "1")


@pytest.fixture(params=[None, 0, 2], ids=["in memory", "shelved", "partly shelved"])
def any_size(request, monkeypatch):
    """The way of a file with millions of objects, beside the usual one."""
    if request.param is not None:
        monkeypatch.setattr(shelf, "_IN_MEMORY", request.param)
        monkeypatch.setattr(coco_rewriting, "_AT_ONCE", 2)


def convert(work, source, layout, *options):
    out = f"{source}-{layout}"
    work.run("split", source, "-o", f"{out}-split", *ALL)
    result = work.json("export", f"{out}-split", "-o", out, "--as", layout, *options)
    shutil.rmtree(f"{out}/.dl-split-export")
    return out, result


def as_coco(work, source):
    """For each image, its objects."""
    content = json.loads(Path(convert(work, source, "coco")[0], "train/_annotations.coco.json").read_text())
    names = {category["id"]: category["name"] for category in content["categories"]}
    return {
        image["file_name"]: [
            one | {"name": names[one["category_id"]]}
            for one in content["annotations"]
            if one["image_id"] == image["id"]
        ]
        for image in content["images"]
    }


def write_coco(work, objects, **category):
    work.image("in/a.jpg", size=SIZE)
    annotations = [{"id": n, "image_id": 1, "category_id": 1} | one for n, one in enumerate(objects, 1)]
    images = [{"id": 1, "file_name": "a.jpg", "width": SIZE[0], "height": SIZE[1]}]
    work.write(
        "in/_annotations.coco.json",
        json.dumps(
            {"images": images, "annotations": annotations, "categories": [{"id": 1, "name": "dent", **category}]}
        ),
    )


REGION = {"x": 10, "y": 20, "width": 25, "height": 40, "rotation": 0, "rectanglelabels": ["dent"]}
SIZED = {"original_width": 200, "original_height": 100}
URLS = (
    "/data/upload/3/0a1b2c3d-my_part.jpg",
    "/data/local-files/?d=set%2Fdata%2Fempty.jpg",
    "https://x.example/later.jpg",
)
FLAT = [
    {"image": URLS[0], "id": 1, "label": [REGION | SIZED], "annotator": 1, "annotation_id": 1},
    {"image": URLS[1], "id": 2, "annotator": 1, "annotation_id": 2},
]


def as_csv(tasks):
    writer = csv.DictWriter(text := io.StringIO(), sorted({key for task in tasks for key in task}))
    writer.writeheader()
    writer.writerows(
        {key: json.dumps(v) if isinstance(v, list | dict) else v for key, v in task.items()} for task in tasks
    )
    return text.getvalue()


TOOLS = {
    "annotations.xml": """<?xml version="1.0"?><annotations><version>1.1</version>
        <image id="0" name="my part.jpg" width="200" height="100">
        <box label="dent" xtl="20" ytl="20" xbr="70" ybr="60"/></image>
        <image id="1" name="empty.jpg" width="200" height="100"/></annotations>""",
    "project-3.json": json.dumps(
        [
            {
                "data": {"image": URLS[0]},
                "annotations": [{"was_cancelled": False, "result": [{"from_name": "l", "value": REGION} | SIZED]}],
            },
            {"data": {"image": URLS[1]}, "annotations": [{"result": []}]},
            {"data": {"image": URLS[2]}, "annotations": [{"was_cancelled": True, "result": []}]},
        ]
    ),
    "project-min.json": json.dumps(FLAT),
    "project-3.csv": as_csv(FLAT),
    "project-retitled.csv": as_csv(FLAT).replace("annotation_id", "Annotation Id"),
    "labels.json": json.dumps(
        {
            "classes": ["rust", "dent"],
            "labels": {"my part": [{"label": 1, "bounding_box": [0.1, 0.2, 0.25, 0.4]}], "empty": [], "later": None},
        }
    ),
}


@pytest.mark.parametrize("file", TOOLS)
def test_each_tools_export_is_read_with_no_option(work, file, any_size):
    for name in ("my part", "empty", "later"):
        work.image(f"in/data/{name}.jpg", size=SIZE)
    work.write(f"in/{file}", TOOLS[file])
    assert [row["label"] for row in work.json("ls", "in").json] == ["background", "", "dent"]
    objects = as_coco(work, "in")
    assert (objects["empty.jpg"], objects["my part.jpg"][0]["bbox"]) == ([], [20, 20, 50, 40])


@pytest.mark.parametrize("index", [1, 1.0, "1", "dent"])
def test_a_fiftyone_class_may_be_spelled_in_any_way(work, index):
    work.image("in/a.jpg")
    work.write("in/labels.json", json.dumps({"classes": ["rust", "dent"], "labels": {"a": index}}))
    assert work.json("ls", "in").json[0]["label"] == "dent"


CLASSIFIED = {
    "annotations.xml": """<annotations><version>1.1</version><image name="a.jpg"><tag label="OK"/></image>
        <image name="b.jpg"><tag label="NG"/></image></annotations>""",
    "labels.json": json.dumps({"classes": ["NG", "OK"], "labels": {"a": 1, "b": {"label": "NG", "confidence": 0.5}}}),
    "export.csv": as_csv(
        [
            {"image": f"/data/upload/1/0000000a-{n}.jpg", "choice": c, "annotator": 1, "annotation_id": 7}
            for n, c in (("a", "OK"), ("b", "NG"))
        ]
    ),
}


@pytest.mark.parametrize("file", CLASSIFIED)
def test_classes_of_whole_images_are_exported_as_folders(work, file, any_size):
    work.images(["a.jpg", "b.jpg"])
    work.write(f"images/{file}", CLASSIFIED[file])
    work.split(*ALL)
    work.run("export", "splits", "-o", "out")
    assert Path("out/train/OK/a.jpg").exists()
    assert Path("out/train/NG/b.jpg").exists()


def test_subsets_are_an_existing_split(work, any_size):
    for subset in ("Train", "Validation"):
        work.image(f"cvat/{subset[0]}.jpg", "one")
        work.image(f"darknet/obj_data/{subset[0]}.jpg", "one")
        work.write(f"darknet/obj_data/{subset[0]}.txt", "1 0.5 0.5 0.1 0.1 0.93")
        work.write(f"darknet/{subset[0]}_list.txt", f"data/obj_data/{subset[0]}.jpg")
    images = "".join(f'<image name="{name[0]}.jpg" subset="{name}"/>' for name in ("Train", "Validation"))
    work.write("cvat/annotations.xml", f"<annotations><version>1.1</version>{images}</annotations>")
    work.write(
        "darknet/obj.data", "classes = 2\ntrain = data/T_list.txt\nvalid = data/V_list.txt\nnames = data/kinds.txt"
    )
    work.write("darknet/kinds.txt", "rust\ndent\n")
    for folder in ("cvat", "darknet"):
        assert work.json("check", folder, code=1).json["leaking"]["val"] == 1
    assert work.json("scan", "darknet").json["classes"] == {"dent": 2}
    assert convert(work, "darknet", "yolo")[1].findings("not-converted")
    assert Path("darknet-yolo/labels/train/T.txt").read_text() == "1 0.5 0.5 0.1 0.1\n"


def test_annotations_that_are_not_understood_are_a_warning(work):
    work.classes(a=10)
    work.write("images/via.json", json.dumps({"x": {"filename": "q.png", "regions": []}}))
    work.split()
    assert work.json("check", "splits", "--strict", code=1).findings("annotation-unread")[0]["paths"] == ["via.json"]


def test_cvats_other_shapes(work, any_size):
    work.image("in/a.jpg", size=SIZE)
    shapes = """<box label="turned" xtl="40" ytl="40" xbr="80" ybr="60" rotation="90"/>
        <ellipse label="round" cx="50" cy="50" rx="20" ry="10"/><polyline label="line" points="1,1;5,5"/>
        <mask label="ring" rle="0, 4, 1, 4" left="10" top="20" width="3" height="3">
        <attribute name="deep">true</attribute></mask>
        <skeleton label="arm"><points label="hand" points="9,8" occluded="1"/>
        <points label="elbow" points="3,2"/></skeleton>"""
    work.write(
        "in/annotations.xml", f'<annotations><version>1.1</version><image name="a.jpg">{shapes}</image></annotations>'
    )
    found = {one["name"]: one for one in as_coco(work, "in")["a.jpg"]}
    assert [found[name]["bbox"] for name in ("turned", "round", "ring")] == [
        [50, 30, 20, 40],
        [30, 40, 40, 20],
        [10, 20, 3, 3],
    ]
    ring = masks.decode(masks.frPyObjects(found["ring"]["segmentation"], 100, 200))
    assert (ring.sum(), ring[21, 11], found["ring"]["attributes"]) == (8, 0, {"deep": True})
    assert found["arm"]["keypoints"] == [3, 2, 2, 9, 8, 1]
    lost = convert(work, "in", "voc")[1].findings("not-converted")[0]["message"]
    assert all(what in lost for what in ("'deep' values (1)", "holes in masks (1)", "lines (1)", "points (1)"))


def test_label_studio_turns_a_box_about_its_corner_and_packs_a_brush_in_bits(work):
    bits = f"{80000:032b}00111" + "1111" * 4
    for length, value in ((4 * 205, 0), (4 * 3, 255), (80000 - 4 * 208 - 60000, 0), (60000, 0)):
        bits += f"100{length - 1:016b}{value:08b}"
    brush = {"brushlabels": ["rust"], "rle": [int(bits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8)]}
    results = [{"from_name": "l", "value": value} | SIZED for value in (REGION | {"x": 50, "rotation": 90}, brush)]
    work.image("in/a.jpg", size=SIZE)
    work.write("in/tasks.json", json.dumps([{"data": {"image": "a.jpg"}, "annotations": [{"result": results}]}]))
    assert [one["bbox"] for one in as_coco(work, "in")["a.jpg"]] == [[60, 20, 40, 50], [5, 1, 3, 1]]


POINT = st.tuples(st.floats(2, 198), st.floats(2, 98)).map(lambda point: [round(value, 2) for value in point])


@pytest.mark.parametrize("layout", ["yolo", "voc", "labelme"])
@settings(max_examples=6)
@given(
    outlines=st.lists(st.lists(POINT, min_size=3, max_size=6), min_size=1, max_size=3),
    kind=st.sampled_from(["box", "polygon", "pose"]),
)
def test_shapes_go_there_and_back_within_half_a_pixel(tmp_path, layout, outlines, kind):
    work = Workspace(Path(tempfile.mkdtemp(dir=tmp_path)))
    os.chdir(work.folder)
    objects = []
    for points in map(np.array, outlines):
        objects.append({"bbox": [*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist()]})
        objects[-1] |= {"segmentation": [points.ravel().tolist()]} if kind == "polygon" else {}
        objects[-1] |= {"keypoints": [*points[0].tolist(), 2, *points[1].tolist(), 1]} if kind == "pose" else {}
    write_coco(work, objects, keypoints=["head", "tail"])
    there, result = convert(work, "in", layout)
    loses = (kind, layout) == ("pose", "voc")
    assert bool(result.findings("not-converted")) == loses
    for before, after in zip(objects, as_coco(work, there)["a.jpg"], strict=True):
        corners = [np.cumsum(np.reshape(one["bbox"], (2, 2)), axis=0) for one in (before, after)]
        is_widened = layout == "voc" and min(before["bbox"][2:]) < 1  # Its smallest box is one pixel.
        assert abs(corners[0] - corners[1]).max() <= 0.511 + is_widened
        for key in () if loses else before.keys() - {"bbox"}:
            assert abs(np.subtract(before[key], after[key])).max() <= 0.511


@pytest.mark.parametrize("layout", ["coco", "labelme", "voc"])
def test_an_oriented_box_keeps_its_corners(work, layout):
    work.image("in/a.jpg", size=SIZE)
    work.write("in/a.txt", line := "0 0.100000 0.300000 0.300000 0.100000 0.400000 0.500000 0.200000 0.700000\n")
    assert Path(convert(work, convert(work, "in", layout)[0], "yolo")[0], "labels/train/a.txt").read_text() == line


@pytest.mark.parametrize("source", ["runs", "image"])
def test_masks_become_polygons_that_cover_the_same_pixels(work, source):
    rows, columns = np.indices(SIZE[::-1])
    pixels = ((np.hypot(rows - 50, columns - 60) < 30) | ((columns > 150) & (rows < 20))).astype(np.uint8)
    if source == "runs":
        runs = masks.encode(np.asfortranarray(pixels))
        write_coco(work, [{"segmentation": runs | {"counts": runs["counts"].decode()}}])
    else:
        work.image("in/a.jpg", size=SIZE)
        work.save("in/a_mask.png", Image.fromarray(pixels * 255))
    parts = [part for one in as_coco(work, convert(work, "in", "labelme")[0])["a.jpg"] for part in one["segmentation"]]
    assert len(parts) == 2
    assert np.sum(masks.decode(masks.merge(masks.frPyObjects(parts, 100, 200))) != pixels) < 0.03 * pixels.sum()


def test_variants_of_a_conversion_move_their_boxes(work):
    write_coco(work, [{"bbox": [20, 20, 50, 40]}])
    out, _ = convert(work, "in", "yolo", "--augment", "6", "--rotate", "0", "--shrink", "0")
    assert {file.read_text().split()[1] for file in Path(out, "labels/train").iterdir()} == {"0.225000", "0.775000"}


def test_boxes_of_stored_pixels_are_turned_upright_and_those_of_another_size_are_scaled(work):
    write_coco(work, [{"bbox": [0, 0, 50, 40]}])
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    work.save("in/a.jpg", picture(1, SIZE), exif=exif)
    assert (
        Path(convert(work, "in", "yolo")[0], "labels/train/a.txt").read_text()
        == "0 0.800000 0.125000 0.400000 0.250000\n"
    )
    work.image("in/a.jpg", 1, (100, 50))
    assert work.json("scan", "in").findings("annotation-size")
    shapes = json.loads(Path(convert(work, "in", "labelme")[0], "train/a.json").read_text())["shapes"]
    assert shapes[0]["points"] == [[0, 0], [25, 20]]


def test_hf_carries_boxes_and_folders_sort_by_verdict(work):
    write_coco(work, [{"bbox": [20, "20.5", "50", 40]}] * 2)
    assert work.json("scan", "in").findings("annotation-repeated")
    row = json.loads(Path(convert(work, "in", "hf")[0], "train/metadata.jsonl").read_text())
    assert row["objects"] == {"bbox": [[20, 20.5, 50, 40]] * 2, "categories": [0, 0]}
    assert "2 objects" in convert(work, "in", "folders")[1].findings("not-converted")[0]["message"]
    assert Path("in-folders/train/bad/a.jpg").exists()


def test_keypoints_of_a_second_coco_file_and_the_ids_survive(work, any_size):
    write_coco(work, [{"id": 40, "bbox": [1, 1, 9, 9], "keypoints": [2, 2, 2]}], keypoints=["nose"])
    os.rename("in/_annotations.coco.json", "in/person_keypoints.json")
    write_coco(work, [{"id": 40, "bbox": [1, 1, 9, 9]}])
    os.rename("in/_annotations.coco.json", "in/instances.json")
    [found] = as_coco(work, "in")["a.jpg"]
    assert (found["id"], found["keypoints"]) == (40, [2, 2, 2])
    assert "nose" in Path("in-coco/train/_annotations.coco.json").read_text()


def test_an_ultralytics_data_set_is_read_as_ultralytics_reads_it(work):
    for split in ("train", "val"):
        for n in range(4):
            work.image(f"in/images/{split}/{n}.jpg")
            if n:
                work.write(f"in/labels/{split}/{n}.txt", "0 0.5 0.5 0.2 0.2")
    work.write("in/images/train/1.txt", "1 0.5 0.5 0.2 0.2")
    work.write(
        "in/data.yaml", "train: images/train\nval: images/val\ntest: ../test/images\nchannels: 1\nnames: [dent, rust]"
    )
    result = work.json("check", "in")
    assert {row["name"]: row["images"] for row in result.json["tally"]["classes"]} == {
        "background": [1, 1, 0],
        "dent": [3, 3, 0],
    }
    out, result = convert(work, "in", "yolo")
    assert {"channels": 1, "val": "images/train"}.items() < yaml.safe_load(Path(out, "data.yaml").read_text()).items()
    assert result.findings("trainer-misreads")


def test_a_new_class_comes_last_or_is_reported(work):
    work.classes(dent=5, rust=5)
    for with_crack in (False, True):
        work.classes(crack=5 * with_crack)
        work.split(*ALL)
        warned = {
            layout: bool(work.json("export", "splits", "-o", layout, "--as", layout).findings("class-indices-changed"))
            for layout in ("hf", "folders")
        }
    assert [row["label"] for row in read_csv("hf/classes.csv")] == ["dent", "rust", "crack"]
    assert warned == {"hf": False, "folders": True}


def test_names_are_those_that_the_loader_accepts(work):
    work.save("in/a%20b.JPEG", picture(1, SIZE))
    work.write("in/a b.txt", "0 0.5 0.5 0.2 0.2")
    assert not convert(work, "in", "voc")[1].findings("trainer-skips")
    assert os.listdir("in-voc/JPEGImages") == ["a%20b.jpg"]
    work.classes(good=8, Löcher=4)
    work.split("--train-on", "good")
    work.run("export", "splits", "-o", "out", "--as", "anomalib")
    assert Path("out/anomalib-test.yaml").read_bytes().isascii()


def test_xmp_turns_no_variant_and_a_png_that_pillow_refuses_is_excluded(work):
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="6"/></x:xmpmeta>'
    work.save("images/a.jpg", picture(1, SIZE), xmp=xmp)
    data = work.image("images/b.png").read_bytes()
    work.write("images/b.png", data[:33] + b"\0\0\0\3tEXta\0b\0\0\0\0" + data[33:])
    assert work.split(*ALL).splits["b.png"] == "excluded"
    work.run("export", "splits", "-o", "out", "--augment", "1")
    assert Image.open("out/train/images/a_aug1.jpg").size == SIZE
