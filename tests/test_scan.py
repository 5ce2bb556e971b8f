import io
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support import picture, posix_only


def measured(work, *names):
    rows = work.json("ls", "images", "--labels", "none", "--show", ",".join(("path", *names))).json
    return {row["path"]: tuple(row[name] for name in names) for row in rows}


def mask(size=(48, 48), box=(5, 5, 20, 20)):
    image = Image.new("L", size)
    if box:
        ImageDraw.Draw(image).rectangle(box, fill=255)
    return image


def test_every_picture_format_is_read_in_any_letter_case(work):
    names = [
        f"{n}.{e}"
        for n, e in enumerate(("JPG", "jpeg", "Png", "bmp", "TIF", "webp", "gif", "pgm", "tga", "pcx", "jp2"))
    ]
    work.images(names)
    assert measured(work, "width") == dict.fromkeys(names, (48,))


def test_heic_is_read_with_the_extra(work):
    import pillow_heif

    Path("images").mkdir()
    pillow_heif.from_pillow(picture("a", (64, 48)).convert("RGB")).save("images/a.HEIC")
    assert measured(work, "width", "height") == {"a.HEIC": (64, 48)}


def test_deep_cmyk_and_palette_images_are_measured_like_their_8_bit_version(work):
    grey = picture("part", (400, 400))
    pixels = np.asarray(grey)
    work.save("images/8.png", grey)
    work.save("images/16.png", Image.fromarray(pixels.astype("<u2") * 257))
    work.save("images/16big.tif", Image.fromarray((pixels.astype("u2") * 257).astype(">u2")))
    work.save("images/float.tif", Image.fromarray(pixels.astype("f4") / 255))
    work.save("images/cmyk.tif", grey.convert("CMYK"))
    work.save("images/palette.png", grey.convert("P"), transparency=bytes(range(256)))
    found = measured(work, "brightness", "contrast", "group")
    for brightness, contrast, group in found.values():
        assert (brightness, contrast) == pytest.approx(found["8.png"][:2], abs=0.01)
        assert group == found["8.png"][2]
    assert measured(work, "bits")["16.png"] == (16,)


@pytest.mark.parametrize("extension", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation_is_applied(orientation, extension):
    from PIL import ImageOps

    from dl_split.scan.decode import decode

    exif, stored, upright = Image.Exif(), io.BytesIO(), io.BytesIO()
    exif[274] = orientation
    picture("a", (160, 120)).save(stored, Image.registered_extensions()["." + extension], exif=exif)
    ImageOps.exif_transpose(Image.open(stored)).save(upright, "BMP")
    turned, expected = decode(stored.getvalue(), 10**6), decode(upright.getvalue(), 10**6)
    assert (
        (turned.width, turned.height)
        == (expected.width, expected.height)
        == ((120, 160) if orientation > 4 else (160, 120))
    )
    assert np.abs(turned.thumbnail.grey - expected.thumbnail.grey.astype(int)).mean() < 6


def test_broken_images_are_excluded_and_named_and_the_run_goes_on(work):
    work.classes(a=10)
    work.write("images/a/empty.png", b"")
    work.write("images/a/text.jpg", b"not a picture")
    for name in ("half.jpg", "halved.png"):
        whole = work.image(f"images/a/{name}", size=(300, 300)).read_bytes()
        work.write(f"images/a/{name}", whole[: len(whole) // 2])
    [found] = work.json("split", "images").findings("unreadable")
    assert found["paths"] == list(work.manifest().where(split="excluded"))
    assert found["paths"] == ["a/empty.png", "a/half.jpg", "a/halved.png", "a/text.jpg"]
    assert work.manifest().sizes == (7, 2, 1)


def test_every_file_is_an_image_a_companion_or_counted_as_skipped(work):
    work.classes(a=5, b=5)
    work.save("images/a/a000_mask.png", mask())
    work.images([".hidden.png", "a/._a000.png", ".git/x.png"])
    work.write("images/a/Thumbs.db", b"x")
    work.write("images/notes.pdf", b"x")
    work.run("split", "images", "-o", "images/splits")
    work.image("images/splits/chart.png")
    read = work.json("scan", "images").json["read"]
    assert (read["images"], read["companions"]) == (10, {"mask": 1})
    assert read["skipped"] == {"dl-split's own": 1, "hidden or system": 4, "not images (.pdf)": 1}


@posix_only
def test_links_are_followed_once_and_never_in_a_circle(work):
    work.classes(a=2)
    work.images(["x.png", "deeper/y.png"], under="outside")
    work.image("unrelated.png")
    for link, target in {
        "b": "outside",
        "0twice": "images/a",
        "a/loop": "images",
        "a/up": ".",
        "gone.png": "no",
    }.items():
        os.symlink(work.folder / target, f"images/{link}")
    assert list(measured(work)) == ["a/a000.png", "a/a001.png", "b/deeper/y.png", "b/x.png"]


@pytest.mark.parametrize(
    ("image", "companion"),
    [
        ("a/x.jpg", "a/x.png"),
        ("a/x.png", "a/x_mask.png"),
        ("a/x.png", "a/X_GT.bmp"),
        ("a/x.png", "a/x_label.jpg"),
        ("images/x.jpg", "masks/x.png"),
        ("test/crack/000.png", "ground_truth/crack/000_mask.png"),
        ("train_images/x.jpg", "train_masks/x.png"),
    ],
)
@pytest.mark.parametrize("box", [(5, 5, 20, 20), None], ids=["marked", "empty"])
def test_a_mask_is_a_companion(work, image, companion, box):
    work.images([image, "train/good/000.png"])
    work.save(f"images/{companion}", mask(box=box))
    assert measured(work, "mask") == {image: (companion,), "train/good/000.png": ("",)}


def test_photos_that_are_named_like_masks_are_images(work):
    names = [
        "ski_mask.jpg",
        "twin.jpg",
        "twin.png",
        "bottle.png",
        "bottle_label.png",
        "masks/1.png",
        "faces/1.png",
        "big.png",
    ]
    work.images(names)
    work.save("images/big_mask.png", mask((30, 30)))
    assert sorted(measured(work)) == sorted([*names, "big_mask.png"])


def test_a_content_is_decoded_once(work):
    work.classes(a=6)
    assert work.json("scan", "images").json["read"]["decoded"] == 6
    shutil.copytree("images", "checkout")
    work.image("checkout/new.png")
    assert work.json("scan", "checkout").json["read"]["decoded"] == 1


def test_the_pixel_limit_holds_whatever_the_cache_has(work):
    work.classes(a=5)
    work.image("images/a/large.png", size=(100, 100))
    cold = work.split("--max-pixels", "5000")
    work.run("scan", "images")
    work.run("split", "images", "-o", "warm", "--max-pixels", "5000")
    assert "--max-pixels" in cold["a/large.png"]["note"]
    assert work.manifest("warm") == cold
