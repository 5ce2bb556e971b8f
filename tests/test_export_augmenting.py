"""`--oversample` and `--augment`."""

import json
from pathlib import Path

import numpy as np
import pytest
import yaml
from annotated import (
    COLOURS,
    HEIGHT,
    PLAIN,
    SIZE,
    WIDTH,
    coco_content,
    data_set,
    draw,
    exported,
    images_per_folder,
    pixels,
    read_export,
    with_masks,
)
from PIL import ExifTags, Image
from support import picture, read_csv

EXPORT = ("export", "splits", "-o", "out")
GEOMETRY = (
    "--flip",
    "both",
    "--rotate",
    "30",
    "--shrink",
    "0.2",
    "--brightness",
    "0",
    "--contrast",
    "0",
    "--noise",
    "0",
)
ALL_TRAIN = (*PLAIN, "--ratio", "100/0/0")


def patch_of(file, name):
    return np.abs(pixels(file).astype(int) - COLOURS[name]).sum(axis=2) < 150


def bounds(mask):
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def test_oversampling_evens_out_train_alone(work):
    work.classes(cat=20, dog=6, emu=3)
    manifest = work.split(*PLAIN)
    work.run(*EXPORT, "--oversample")
    assert set(images_per_folder("out", "train").values()) == {len(manifest.where(split="train", label="cat"))}
    assert [images_per_folder("out", split).total() for split in ("val", "test")] == list(manifest.sizes[1:])
    work.run("export", "splits", "-o", "lists", "--as", "lists", "--oversample")
    assert len(read_csv("lists/train.csv")) == images_per_folder("out", "train").total()


def test_variants_are_seeded_and_for_train_alone(work):
    work.classes(cat=5, dog=5)
    train = work.split(*PLAIN).where(split="train")

    def variants(out, *options):
        work.run("export", "splits", "-o", out, "--augment", "2", *options)
        return {path: Path(out, path).read_bytes() for path in exported(out) if "_aug" in path}

    first = variants("a")
    assert set(first) == {f"train/{path[:-4]}_aug{number}.png" for path in train for number in (1, 2)}
    assert len(set(first.values())) == len(first)
    assert variants("b", "--jobs", "1") == first
    assert not set(variants("b", "--seed", "1").values()) & set(first.values())


@pytest.mark.parametrize("kind", ["yolo", "coco", "voc", "labelme"])
def test_boxes_follow_the_geometry(work, kind):
    data_set(work, kind)
    work.split(*PLAIN)
    work.run(*EXPORT, "--augment", "2", *GEOMETRY)
    variants = [(file, objects) for _, file, objects in read_export(Path("out"), kind) if "_aug" in file.name]
    assert len(variants) == 28
    for file, objects in variants:
        for name in dict(objects):
            boxes = np.array([box for label, box in objects if label == name])
            assert np.abs(bounds(patch_of(file, name)) - [*boxes[:, :2].min(0), *boxes[:, 2:].max(0)]).max() <= 2
    work.run("check", "out")


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")
def test_coco_polygons_run_lengths_and_keypoints_follow(work):
    masks = pytest.importorskip("pycocotools.mask")
    draw(work, "images/p.png", 3)
    content = coco_content({"p.png": 3})
    scratch, dent = content["annotations"]
    scratch |= {"segmentation": [[9, 8, 33, 8, 33, 24, 9, 24]], "keypoints": [11, 10, 2, 0, 0, 0]}
    runs = masks.encode(np.asfortranarray(patch_of("images/p.png", "dent").astype(np.uint8)))
    dent["segmentation"] = {"size": runs["size"], "counts": runs["counts"].decode()}
    work.write("images/coco.json", json.dumps(content))
    work.split(*ALL_TRAIN)
    work.run(*EXPORT, "--augment", "4", *GEOMETRY)
    content = json.loads(Path("out/train/_annotations.coco.json").read_bytes())
    files = {image["id"]: Path("out/train", image["file_name"]) for image in content["images"]}
    assert len(content["annotations"]) == 10
    for annotation in content["annotations"][2:]:
        patch = patch_of(files[annotation["image_id"]], "scratch" if "keypoints" in annotation else "dent")
        outline = masks.decode(masks.frPyObjects(annotation["segmentation"], HEIGHT, WIDTH)).squeeze() > 0
        assert (outline & patch).sum() > 0.8 * (outline | patch).sum()
        if points := annotation.get("keypoints"):
            assert patch[int(points[1]), int(points[0])] and points[2:] == [2, 0, 0, 0]
            assert points[0] < annotation["bbox"][0] + annotation["bbox"][2] / 2, "keypoints are never mirrored"


def test_yolo_polygons_describe_the_upright_image(work):
    image, exif = picture("p", SIZE).convert("RGB"), Image.Exif()
    image.paste(COLOURS["dent"], (0, 0, 48, 16))
    exif[ExifTags.Base.Orientation] = 6
    work.save("images/p.jpg", image.transpose(Image.Transpose.ROTATE_90), exif=exif, quality=100, subsampling=0)
    work.write("images/p.txt", "0 0 0 0.5 0 0.5 0.25 0 0.25\n")
    work.split(*ALL_TRAIN)
    work.run(*EXPORT, "--augment", "3", *GEOMETRY)
    for number in "123":
        points = np.loadtxt(f"out/labels/train/p_aug{number}.txt")[1:].reshape(4, 2) * SIZE
        found = bounds(patch_of(f"out/images/train/p_aug{number}.jpg", "dent"))
        assert np.abs(found - [*points.min(0), *points.max(0)]).max() <= 2.5


def test_masks_follow_and_gain_no_values(work):
    with_masks(work, 2, 3)
    work.split(*ALL_TRAIN)
    work.run(*EXPORT, "--augment", "2", *GEOMETRY)
    files = list(Path("out/train/crack").glob("*_aug*"))
    assert len(files) == 6
    for file in files:
        mask, patch = pixels(Path("out/masks/train/crack", file.name)), pixels(file) > 150
        assert set(np.unique(mask)) == {0, 255}
        assert ((mask > 0) & patch).sum() > 0.9 * ((mask > 0) | patch).sum()


def test_bit_depth_and_channels_are_kept(work):
    grey = np.asarray(picture("deep"))
    twelve_bits = grey.astype(np.uint16) * 16 + 7
    images = {
        "a.png": Image.fromarray(twelve_bits),
        "b.tif": Image.frombytes("I;16B", grey.shape, twelve_bits.astype(">u2").tobytes()),
        "c.tif": Image.fromarray(grey / np.float32(255)),
        "d.png": picture("d").convert("RGBA"),
        "e.jpg": picture("e").convert("CMYK"),
        "f.pgm": Image.fromarray(twelve_bits + 1),
    }
    for name, image in images.items():
        work.save(f"images/{name}", image)
    work.save("images/g.gif", picture("g"))
    work.split(*ALL_TRAIN)
    work.run(*EXPORT, "--augment", "1")
    assert Path("out/train/images/g_aug1.png").exists()
    for name in images:
        before, after = pixels(f"images/{name}"), pixels(f"out/train/images/{name.replace('.', '_aug1.')}")
        assert (after.shape, after.dtype.str[1:]) == (before.shape, before.dtype.str[1:])
        assert 0.7 < after.mean() / before.mean() < 1.3
        if before.dtype != np.uint8:
            assert len(np.unique(after)) > 256 and after.max() <= (1 if name == "c.tif" else 4095)


@pytest.mark.parametrize("extension", ["png", "tiff"])
def test_colour_of_sixteen_bits_is_kept(work, extension):
    codecs = pytest.importorskip("imagecodecs")
    colour = np.dstack([np.asarray(picture(band)).astype(np.uint16) * 60 * (band + 1) for band in range(3)])
    work.write(f"images/a.{extension}", bytes(getattr(codecs, f"{extension}_encode")(colour)))
    work.split(*ALL_TRAIN)
    work.run(*EXPORT, "--augment", "1")
    after = getattr(codecs, f"{extension}_decode")(Path(f"out/train/images/a_aug1.{extension}").read_bytes())
    assert after.dtype == np.uint16 and len(np.unique(after % 256)) > 200
    assert np.all(np.diff(after.mean(axis=(0, 1))) > 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rotate", "5"], "--augment N"),
        (["--augment", "-1"], "out of range"),
        (["--augment", "1", "--noise", "nan"], "out of range"),
        (["--augment", "1", "--as", "lists"], "writes no images"),
        (["--fold", "1"], "--folds"),
        (["--as", "yolo"], "--as folders"),
    ],
)
def test_requests_that_make_no_sense_are_refused(work, options, message):
    work.classes(cat=3, dog=3)
    work.split(*PLAIN)
    assert message in work.refused(*EXPORT, *options)


def test_yolo_poses_keep_their_shape_and_follow(work):
    draw(work, "images/p.png", 1)
    work.write("images/p.txt", "0 0.2 0.25 0.25 0.25 0.2 0.25 2 0 0 0\n")
    work.write("images/data.yaml", "names: [scratch]\nkpt_shape: [2, 3]\nflip_idx: [1, 0]\n")
    work.split(*ALL_TRAIN)
    work.run(*EXPORT, "--augment", "1", *GEOMETRY)
    assert yaml.safe_load(Path("out/data.yaml").read_text())["kpt_shape"] == [2, 3]
    x, y, *rest = np.loadtxt("out/labels/train/p_aug1.txt")[5:]
    assert patch_of("out/images/train/p_aug1.png", "scratch")[int(y * HEIGHT), int(x * WIDTH)] and rest == [2, 0, 0, 0]


def test_rotated_voc_boxes_refuse_a_change_of_geometry(work):
    work.image("images/p.png")
    work.write(
        "images/p.xml", "<annotation><object><name>a</name><robndbox><cx>9</cx></robndbox></object></annotation>"
    )
    work.split(*ALL_TRAIN)
    assert "--rotate 0" in work.refused(*EXPORT, "--augment", "1")
    work.run(*EXPORT, "--augment", "1", "--flip", "none", "--rotate", "0", "--shrink", "0")
    assert "<cx>9</cx>" in Path("out/Annotations/p_aug1.xml").read_text()
