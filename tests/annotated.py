"""Drawing annotated data sets, and reading exports back."""

import json
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import yaml
from PIL import Image
from support import SPLITS, picture

CLASSES = ("scratch", "dent", "unused")
WIDTH, HEIGHT = SIZE = (96, 64)
COLOURS = {"scratch": (255, 0, 0), "dent": (0, 0, 255)}
ALL_TRAIN = ("--ratio", "100/0/0")
PLAIN = ("--similar", "off", "--object", "none")


def objects_of(number):
    """The class and the box of each object. Every fifth image has none."""
    scratch = ("scratch", (6 + number, 8, 30 + number, 24))
    dent = ("dent", (56, 32 + number % 7, 84, 52 + number % 7))
    return [[], [scratch], [dent], [scratch, dent], [scratch, ("scratch", (8, 40, 28, 56))]][number % 5]


def draw(work, path, number):
    """A grey texture on which each object is a patch of its class's colour."""
    image = picture(path, SIZE).convert("RGB")
    for name, box in objects_of(number):
        image.paste(COLOURS[name], box)
    work.save(path, image)


def yolo_text(objects):
    return "".join(
        f"{CLASSES.index(name)} {(left + right) / 2 / WIDTH:.6f} {(top + bottom) / 2 / HEIGHT:.6f}"
        f" {(right - left) / WIDTH:.6f} {(bottom - top) / HEIGHT:.6f}\n"
        for name, (left, top, right, bottom) in objects
    )


def voc_text(objects, image_name):
    sides = ("xmin", "ymin", "xmax", "ymax")
    lines = [
        f"<object><name>{name}</name><difficult>1</difficult><bndbox>"
        + "".join(f"<{side}>{value}</{side}>" for side, value in zip(sides, box, strict=True))
        + "</bndbox></object>\n"
        for name, box in objects
    ]
    size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
    return f"<annotation>\n<filename>{image_name}</filename>{size}\n{''.join(lines)}</annotation>\n"


def labelme_text(objects, image_name):
    shapes = [{"label": name, "points": [box[:2], box[2:]], "shape_type": "rectangle"} for name, box in objects]
    return json.dumps({"flags": {}, "shapes": shapes, "imagePath": image_name, "imageData": None}, indent=1)


def coco_content(numbers_by_name, classes=CLASSES):
    """Ids start at 0 in every file, as Roboflow's do."""
    images, annotations = [], []
    for name, number in numbers_by_name.items():
        for label, (left, top, right, bottom) in objects_of(number):
            box = [left, top, right - left, bottom - top]
            ids = {"id": len(annotations), "image_id": len(images), "category_id": classes.index(label) + 1}
            annotations.append({**ids, "bbox": box, "area": box[2] * box[3], "iscrowd": 0, "note": name})
        images.append({"id": len(images), "file_name": name, "width": WIDTH, "height": HEIGHT})
    categories = [{"id": at + 1, "name": name} for at, name in enumerate(classes)]
    return {"info": {"year": 2024}, "images": images, "annotations": annotations, "categories": categories}


def data_set(work, kind, size=20, extension="png"):
    """`images/` with annotations of one format. COCO comes as two files, whose ids clash."""
    names = {f"p{number:02}.{extension}": number for number in range(size)}
    for name, number in names.items():
        folder = {"yolo": "images/", "voc": "JPEGImages/", "labelme": "", "coco": "ab"[number % 2] + "/"}[kind]
        draw(work, f"images/{folder}{name}", number)
        stem, objects = Path(name).stem, objects_of(number)
        if kind == "yolo":
            work.write(f"images/labels/{stem}.txt", yolo_text(objects))
        elif kind == "voc":
            work.write(f"images/Annotations/{stem}.xml", voc_text(objects, name))
        elif kind == "labelme":
            work.write(f"images/{stem}.json", labelme_text(objects, name))
    if kind == "yolo":
        work.write("images/data.yaml", f"names: [{', '.join(CLASSES)}]\n")
    for odd, classes in enumerate((CLASSES, CLASSES[::-1]) if kind == "coco" else ()):
        content = coco_content({name: n for name, n in names.items() if n % 2 == odd}, classes)
        work.write(f"images/{'ab'[odd]}/coco.json", json.dumps(content))


def read_export(folder, kind):
    """The split, the file and the objects of each exported image."""
    return [(split, *found) for split in SPLITS for found in _READERS[kind](folder, split)]


def _read_yolo(folder, split):
    settings = yaml.safe_load((folder / "data.yaml").read_text("utf-8"))
    for file in sorted((folder / settings[split]).iterdir()):
        objects = []
        for line in (folder / "labels" / split / f"{file.stem}.txt").read_text().splitlines():
            index, x, y, w, h = map(float, line.split())
            box = ((x - w / 2) * WIDTH, (y - h / 2) * HEIGHT, (x + w / 2) * WIDTH, (y + h / 2) * HEIGHT)
            objects.append((settings["names"][int(index)], tuple(map(round, box))))
        yield file, objects


def _read_voc(folder, split):
    for stem in (folder / "ImageSets/Main" / f"{split}.txt").read_text("utf-8").splitlines():
        top = ElementTree.parse(folder / "Annotations" / f"{stem}.xml")
        objects = [(o.findtext("name"), tuple(int(s.text) for s in o.find("bndbox"))) for o in top.findall("object")]
        yield folder / "JPEGImages" / top.findtext("filename"), objects


def _read_labelme(folder, split):
    for file in sorted((folder / split).glob("*.json")):
        content = json.loads(file.read_bytes())
        objects = [(s["label"], tuple(round(v) for point in s["points"] for v in point)) for s in content["shapes"]]
        yield file.parent / content["imagePath"], objects


def _read_coco(folder, split):
    content = json.loads((folder / split / "_annotations.coco.json").read_bytes())
    names = {category["id"]: category["name"] for category in content["categories"]}
    for image in content["images"]:
        own = [(names[a["category_id"]], a["bbox"]) for a in content["annotations"] if a["image_id"] == image["id"]]
        objects = [(name, tuple(map(round, (x, y, x + w, y + h)))) for name, (x, y, w, h) in own]
        yield folder / split / image["file_name"], objects


_READERS = {"yolo": _read_yolo, "voc": _read_voc, "labelme": _read_labelme, "coco": _read_coco}


def with_masks(work, good=14, bad=8):
    """Class folders, and a mask for each image that marks the white patch of a bad one."""
    for name, size in {"good": good, "crack": bad}.items():
        for number in range(size):
            image, mask = picture((name, number), SIZE).point(lambda value: value // 3), Image.new("L", SIZE)
            for drawn in (image, mask) if name == "crack" else ():
                drawn.paste(255, (10 + number, 10, 36 + number, 30))
            work.save(f"images/{name}/{name[0]}{number}.png", image)
            work.save(f"images/masks/{name}/{name[0]}{number}.png", mask)


def exported(folder):
    """The paths of an export's files, without its own records."""
    paths = (file.relative_to(folder).as_posix() for file in Path(folder).rglob("*") if not file.is_dir())
    return {path for path in paths if not path.startswith(".dl-split-export")}


def images_per_folder(folder, split):
    return Counter(file.parent.name for file in (Path(folder) / split).rglob("*") if file.is_file())


def pixels(file):
    with Image.open(file) as image:
        return np.asarray(image)
