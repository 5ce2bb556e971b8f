"""The edits that copies are made with: mild ones, and those of offline augmentation."""

import io
from collections.abc import Callable
from math import cos, radians, sin, sqrt, tan

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

Random = np.random.Generator
Edit = Callable[[Image.Image, Random], Image.Image]


def as_jpeg(image: Image.Image, quality: int) -> Image.Image:
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=quality)
    return Image.open(saved)


def noisy(image: Image.Image, random: Random, sigma: float = 4) -> Image.Image:
    pixels = np.asarray(image)
    return Image.fromarray((pixels + random.normal(0, sigma, pixels.shape)).round().clip(0, 255).astype(np.uint8))


def either_way(random: Random, least: float, most: float) -> float:
    return random.uniform(least, most) * random.choice([-1, 1])


def trimmed(image: Image.Image, random: Random) -> Image.Image:
    left, top, right, bottom = (random.uniform(0.01, 0.05, 4) * (image.size * 2)).round()
    return image.crop((left, top, image.width - right, image.height - bottom))


def warped(image: Image.Image, fill: str, turn: float = 0, shear: float = 0, zoom=(1, 1), shift=(0, 0)) -> Image.Image:
    """An affine warp about the centre. `fill` is NumPy's name for what appears at the edges."""
    margin, pixels = max(image.size), np.asarray(image)
    padded = Image.fromarray(np.pad(pixels, [(margin, margin)] * 2 + [(0, 0)] * (pixels.ndim - 2), fill))
    angle, centre = radians(turn), np.array(image.size) / 2
    matrix = np.array([[cos(angle), -sin(angle)], [sin(angle), cos(angle)]]) @ [[1, tan(radians(shear))], [0, 1]] * zoom
    offset = margin + centre + 2 * centre * shift - matrix @ centre
    data = np.column_stack([matrix, offset]).ravel().tolist()
    return padded.transform(image.size, Image.Transform.AFFINE, data, Image.Resampling.BILINEAR)


def cropped(image: Image.Image, random: Random) -> Image.Image:
    side = sqrt(random.uniform(0.4, 0.8))
    left, top = random.uniform(0, 1 - side, 2)
    box = np.array([left, top, left + side, top + side]) * (image.size * 2)
    return image.resize(image.size, Image.Resampling.BILINEAR, box.tolist())


def letterboxed(image: Image.Image, random: Random) -> Image.Image:
    """Into a square, or into 16:9 if it is square already."""
    side = max(image.size)
    frame = (side, side) if side > 1.1 * min(image.size) else (side * 16 // 9, side)
    return ImageOps.pad(image, frame, color=random.choice(["black", "#727272", "white"]))


def cut_out(image: Image.Image, random: Random) -> Image.Image:
    copy, side = image.copy(), np.array(image.size) / 5
    for corner in random.uniform(0, 4, (3, 2)) * side:
        ImageDraw.Draw(copy).rectangle([*corner, *(corner + side)], "black")
    return copy


def captioned(image: Image.Image, random: Random) -> Image.Image:
    copy, (width, height) = image.copy(), image.size
    pen = ImageDraw.Draw(copy)
    pen.rectangle((0, 0.88 * height, width, height), "black")
    pen.text((0.03 * width, 0.89 * height), f"CAM 2 NG {random.integers(10**6)}", "white", font_size=0.08 * height)
    corner = random.uniform(0.1, 0.5, 2) * image.size
    pen.rectangle([*corner, *(corner + 0.3 * np.array(image.size))], outline="red", width=1 + width // 150)
    return copy


def toned(image: Image.Image, random: Random) -> Image.Image:
    if random.random() < 0.5:
        return ImageOps.equalize(image)
    return image.filter(ImageFilter.GaussianBlur(random.uniform(0.003, 0.008) * max(image.size)))


def like_keras(image: Image.Image, random: Random) -> Image.Image:
    zoom, shift = random.uniform(0.8, 1.2, 2), random.uniform(-0.15, 0.15, 2)
    copy = warped(image, "edge", random.uniform(-40, 40), random.uniform(-5, 5), zoom, shift)
    copy = ImageOps.mirror(copy) if random.random() < 0.5 else copy
    return ImageEnhance.Brightness(copy).enhance(random.uniform(0.7, 1.3))


MILD: dict[str, Edit] = {
    "png": lambda image, _: image,
    "jpeg": lambda image, _: as_jpeg(image, 70),
    "resize": lambda image, _: image.resize((round(image.width * 0.6), round(image.height * 0.6))),
    "flip": lambda image, random: image.transpose(Image.Transpose(random.integers(2))),
    "turn": lambda image, random: image.rotate(90 * int(random.integers(1, 4)), expand=True),
    "brightness": lambda image, random: ImageEnhance.Brightness(image).enhance(random.uniform(0.7, 1.15)),
    "noise": noisy,
    "trim": trimmed,
    "tilt": lambda image, random: image.rotate(either_way(random, 1, 5), Image.Resampling.BILINEAR),
}
HARD: dict[str, Edit] = {
    "black corners": lambda image, random: warped(image, "constant", either_way(random, 8, 30)),
    "any angle": lambda image, random: warped(image, "symmetric", random.uniform(0, 360)),
    "crop": cropped,
    "shift": lambda image, random: warped(image, "edge", shift=[either_way(random, 0.08, 0.2) for _ in "xy"]),
    "shear": lambda image, random: warped(image, "constant", shear=either_way(random, 8, 15)),
    "letterbox": letterboxed,
    "cut-out": cut_out,
    "caption": captioned,
    "tone": toned,
    "keras": like_keras,
}


def three_at_once(image: Image.Image, random: Random) -> Image.Image:
    """Any three of the hard edits, in the order in which a pipeline would make them."""
    order = "crop", "keras", "any angle", "shift", "black corners", "shear", "tone", "cut-out", "letterbox", "caption"
    for at in sorted(random.permutation(len(order))[:3]):
        image = HARD[order[at]](image, random)
    return image


def on_ground(image: Image.Image, ground: Image.Image, random: Random) -> Image.Image:
    """A shot of the image as a small part, a third of the frame across, that lies a little askew."""
    part, shot = image.convert("RGBA"), ground.convert("RGB")
    part = ImageOps.contain(part, (shot.width // 3, shot.height // 3))
    part = part.rotate(random.uniform(-20, 20), Image.Resampling.BICUBIC, expand=True)
    corner = (np.array(shot.size) - part.size) / 2 + random.uniform(-0.1, 0.1, 2) * shot.size
    shot.paste(part, corner.astype(int).tolist(), part)
    return noisy(shot, random, 2)


def from_the_hand(image: Image.Image, random: Random, parallax: float = 0.02) -> Image.Image:
    """Another shot, in which each part of the scene has moved by about this share of the frame."""
    knots = np.linspace(0.08, 0.92, 4)
    points = (np.stack(np.meshgrid(knots, knots), axis=-1) + random.normal(0, parallax / 2, (4, 4, 2))) * image.size
    edges = (np.linspace(0, 1, 4)[:, None] * image.size).round().astype(int)
    mesh = [
        (
            (edges[x, 0], edges[y, 1], edges[x + 1, 0], edges[y + 1, 1]),
            points[[y, y + 1, y + 1, y], [x, x, x + 1, x + 1]].ravel().tolist(),
        )
        for y in range(3)
        for x in range(3)
    ]
    shot = image.transform(image.size, Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)
    return noisy(ImageEnhance.Brightness(shot).enhance(random.uniform(0.9, 1.1)), random, 3)


def tiles(image: Image.Image, overlap: float) -> list[Image.Image]:
    """Three by three, in reading order. Side by side, two share this part of their area."""
    width, height = (int(length / (3 - 2 * overlap)) for length in image.size)
    corners = [(int(x * width * (1 - overlap)), int(y * height * (1 - overlap))) for y in range(3) for x in range(3)]
    return [image.crop((x, y, x + width, y + height)) for x, y in corners]
