"""Which images are linked by their pixels, and which are left apart."""

import runpy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

from dl_split.groups.components import components
from dl_split.groups.similar.search import SimilarPairs, find_similar
from dl_split.scan.signature import signatures
from dl_split.scan.thumbnail import Thumbnail, make_thumbnail

BENCHMARK = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "similarity.py"))
EDITS, noisy, as_jpeg = BENCHMARK["EDITS"], BENCHMARK["noisy"], BENCHMARK["as_jpeg"]

Random = np.random.Generator


@pytest.fixture
def random() -> Random:
    return np.random.default_rng(7)


def grain(random: Random, size: tuple[int, int], coarseness: int) -> np.ndarray:
    """A random field of unit strength, with features about `coarseness` pixels wide."""
    knots = random.normal(size=(size[1] // coarseness + 2, size[0] // coarseness + 2)).astype(np.float32)
    field = np.asarray(Image.fromarray(knots).resize(size, Image.Resampling.BICUBIC))
    return field / field.std()


def grey(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def photo(random: Random, size: tuple[int, int] = (200, 150)) -> Image.Image:
    """Detail at every scale, as in nature."""
    return grey(120 + sum(4 * scale**0.5 * grain(random, size, scale) for scale in (2, 4, 8, 16, 32)))


def part(random: Random, background: np.ndarray | float = 50, coarseness: int = 4) -> Image.Image:
    """A washer in the one pose, with its own faint texture and now and then a small defect."""
    y, x = np.mgrid[-96:96, -96:96]
    is_part = (np.hypot(x, y) < 74) & (np.hypot(x, y) > 20) & (np.hypot(x - 45, y) > 8)
    surface = 160 + 4 * grain(random, (192, 192), coarseness)
    if random.random() < 0.15:
        surface -= 70 * (np.hypot(x - random.uniform(-40, 40), y - random.uniform(25, 50)) < 4)
    return grey(np.where(is_part, surface, background))


def shot(subject: Image.Image, random: Random) -> Image.Image:
    """The camera's view: a little more or less light, and sensor noise."""
    return noisy(grey(np.asarray(subject) * random.uniform(0.95, 1.05)), random, 2)


def disc(surface: np.ndarray, background: np.ndarray | float, random: Random, radius: float = 0.35) -> Image.Image:
    """A noisy shot of a round part, which lies within two pixels of the middle."""
    y, x = np.indices(surface.shape) - len(surface) / 2
    shift = random.integers(-2, 3, 2)
    is_part, surface = (np.roll(each, shift, (0, 1)) for each in (np.hypot(x, y) < radius * len(surface), surface))
    return grey(np.where(is_part, 165 + surface, background) + random.normal(0, 3, surface.shape))


def drawing(colour: str) -> Image.Image:
    image = Image.new("RGB", (128, 128), "white")
    pen = ImageDraw.Draw(image)
    pen.ellipse((20, 30, 80, 100), fill=colour)
    pen.rectangle((70, 20, 110, 50), fill=colour)
    return image


def search(images: Sequence[Image.Image], new: Sequence[int] | None = None, jobs: int = 1) -> SimilarPairs:
    thumbnails = [make_thumbnail(image) for image in images]
    sizes = np.array([image.size for image in images]).reshape(-1, 2)
    is_new = np.ones(len(images), bool) if new is None else np.isin(np.arange(len(images)), new)
    return find_similar(signatures(thumbnails), sizes, lambda rows: [thumbnails[row] for row in rows], is_new, jobs)


def linked(found: SimilarPairs) -> list[tuple[int, int]]:
    return list(zip(found.first.tolist(), found.second.tolist(), strict=True))


def groups(images: Sequence[Image.Image]) -> list[int]:
    """For each image, the first image of its group."""
    found = search(images)
    return components(len(images), found.first, found.second).tolist()


def with_copies(originals: list[Image.Image], per_edit: int, random: Random) -> tuple[list[Image.Image], list[int]]:
    """Append edited copies of the first originals. Also returns the groups that should form."""
    edits = list(EDITS.values()) * per_edit
    copies = [edit(original, random) for edit, original in zip(edits, originals, strict=False)]
    return originals + copies, [*range(len(originals)), *range(len(copies))]


def test_every_edit_is_found_among_photos(random):
    images, expected = with_copies([photo(random) for _ in range(100)], 5, random)
    assert groups(images) == expected


def test_every_edit_is_found_among_tiny_images(random):
    originals = [photo(random, (96, 96)).resize((32, 32)) for _ in range(2000)]
    images, expected = with_copies(originals, 5, random)
    assert groups(images) == expected


def test_500_parts_under_a_fixed_camera_are_distinct_and_their_copies_are_found(random):
    images, expected = with_copies([shot(part(random), random) for _ in range(500)], 10, random)
    assert groups(images) == expected


def test_a_textured_background_does_not_join_the_parts_on_it(random):
    belt = 60 + 8 * grain(random, (192, 192), 5)
    images, expected = with_copies([shot(part(random, belt), random) for _ in range(100)], 2, random)
    assert groups(images) == expected


@pytest.mark.parametrize("others", [0, 100])
@pytest.mark.parametrize("coarseness", [2, 4, 16])
def test_50_shots_of_one_part_are_one_group(random, others, coarseness):
    subjects = [part(random, coarseness=coarseness) for _ in range(1 + others)]
    subjects[:1] *= 50
    assert groups([shot(subject, random) for subject in subjects]) == [0] * 50 + list(range(50, 50 + others))


@pytest.mark.parametrize(("shots", "others"), [(4, 0), (50, 0), (50, 100)])
@pytest.mark.parametrize(("coarseness", "strength"), [(1, 5), (8, 2.5)])
def test_shots_of_a_part_are_one_group_when_noise_rivals_its_texture(random, shots, others, coarseness, strength):
    surfaces = [strength * grain(random, (128, 128), coarseness) for _ in range(1 + others)]
    surfaces[:1] *= shots
    assert groups([disc(each, 40, random) for each in surfaces]) == [0] * shots + list(range(shots, shots + others))


@pytest.mark.parametrize("count", [3, 8, 150])
def test_small_parts_that_lie_loosely_on_a_textured_background_are_distinct(random, count):
    belt = 60 + 8 * grain(random, (128, 128), 3)
    assert linked(search([disc(5 * grain(random, (128, 128), 4), belt, random, 0.22) for _ in range(count)])) == []


def test_a_faint_background_is_not_taken_for_the_faint_surface_of_one_part(random):
    belt = 60 + 2 * grain(random, (96, 96), 2)
    found = groups([disc(2 * grain(random, (96, 96), 1), belt, random) for _ in range(150)])
    assert len(set(found)) >= 145  # their texture is weaker than the noise, so a few pairs agree by chance


def test_two_clumps_of_one_picture_are_joined(random):
    picture = photo(random)
    views = [picture] * 20 + [EDITS["crop"](picture, random)] * 20
    assert groups([shot(view, random) for view in views]) == [0] * 40


def test_thousands_of_near_identical_frames_are_connected_by_few_links(random):
    frame = photo(random, (40, 40))
    found = search([noisy(frame, random, 1) for _ in range(1500)] + [frame] * 1500)
    assert not components(3000, found.first, found.second).any()
    assert len(found.first) < 4 * 3000


@pytest.mark.parametrize("count", [0, 1, 2, 3, 5])
@pytest.mark.parametrize("draw", [photo, part])
def test_a_few_different_images_are_left_apart(random, draw, count):
    assert linked(search([shot(draw(random), random) for _ in range(count)])) == []


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("draw", [photo, part])
def test_a_copy_is_found_among_a_few_images(random, draw, count, edit):
    images = [shot(draw(random), random) for _ in range(count)]
    assert linked(search([*images, EDITS[edit](images[0], random)])) == [(0, count)]


def test_consecutive_video_frames_are_linked_and_a_jump_is_the_weakest_link(random):
    room, walker = photo(random, (320, 180)), photo(random, (70, 110))
    frames = []
    for number in range(40):
        frame = room.copy()
        frame.paste(walker, (30 + 4 * number + 2 * (number > 20), 40))
        frames.append(shot(frame, random))
    found = search(frames)
    strength = dict(zip(linked(found), found.strength, strict=True))
    steps = [strength[number, number + 1] for number in range(39)]
    assert np.argmin(steps) == 20


def test_fast_motion_is_linked_although_other_frames_are_nearer_than_the_next(random):
    room, walker = photo(random, (200, 150)), photo(random, (40, 60))
    frames = []
    for number in range(40):
        frame = room.copy()
        frame.paste(walker, (abs(number * 8 - 160), 20 + number))
        frames.append(shot(frame, random))
    assert np.count_nonzero(np.diff(groups(frames))) <= 2


@pytest.mark.parametrize("sigma", [0, 2])
def test_flat_frames_are_left_apart(random, sigma):
    frames = [noisy(Image.new("L", (120, 90), shade), random, sigma) for shade in range(0, 256, 5)]
    assert linked(search(frames)) == []


def test_flat_frames_are_not_linked_by_the_blocks_that_compression_leaves(random):
    frames = [as_jpeg(noisy(Image.new("L", (64, 64), shade), random, 1), 75) for shade in range(4, 252, 2)]
    assert linked(search(frames)) == []


def test_plain_shapes_of_different_colours_are_left_apart():
    images = [drawing("red"), drawing("green"), drawing("blue"), drawing("red").rotate(90)]
    assert linked(search(images)) == [(0, 3)]


def test_a_recoloured_or_grey_photo_is_the_same_picture(random):
    light = photo(random)
    dim = light.point(lambda value: value // 2)
    assert groups([Image.merge("RGB", (light, dim, dim)), Image.merge("RGB", (dim, dim, light)), light]) == [0] * 3


def test_line_scan_frames_are_told_apart_and_their_copies_found(random):
    frames = [photo(random, (4096, 64)) for _ in range(12)]
    edits = ["jpeg", "resize", "flip", "turn", "noise", "crop"]
    copies = [EDITS[edit](frame, random) for edit, frame in zip(edits, frames, strict=False)]
    assert groups(frames + copies) == [*range(12), *range(6)]


def test_images_of_a_few_pixels_and_of_mixed_sizes_are_searched(random):
    specks = [grey(random.uniform(0, 255, shape)) for shape in [(1, 1), (1, 2), (2, 2), (3, 5), (1, 300)]]
    picture = photo(random)
    assert linked(search([picture, picture.resize((40, 30)), *specks])) == [(0, 1)]


@pytest.mark.parametrize(
    ("edit", "transform"),
    [
        (lambda image: image, "same"),
        (lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT), "flipped"),
        (lambda image: image.transpose(Image.Transpose.FLIP_TOP_BOTTOM), "flipped upside down"),
        (lambda image: image.rotate(90, expand=True), "turned 90"),
        (lambda image: image.rotate(180), "turned 180"),
        (lambda image: image.rotate(270, expand=True), "turned 270"),
        (lambda image: image.transpose(Image.Transpose.TRANSPOSE), "flipped, turned 90"),
        (lambda image: image.transpose(Image.Transpose.TRANSVERSE), "flipped, turned 270"),
        (lambda image: image.rotate(3), "tilted 3"),
        (lambda image: image.rotate(90, expand=True).rotate(-4), "turned 90, tilted -4"),
        (lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT).rotate(2), "flipped, tilted 2"),
        (lambda image: image.crop((8, 6, 192, 144)), "zoomed 1.09"),
        (lambda image: image.rotate(0, translate=(6, 0)), "shifted 3%"),
        (lambda image: image.resize((100, 75)), "resized 50%"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_link_says_how_the_second_image_differs(random, edit, transform):
    picture = photo(random)
    assert search([picture, edit(picture)]).transform == [transform]


def test_an_update_reports_only_links_to_new_images(random):
    images, _ = with_copies([photo(random) for _ in range(30)], 1, random)
    assert linked(search(images, new=[2, 20, 35])) == [(2, 32), (5, 35)]
    assert linked(search(images, new=[])) == []


def test_the_result_does_not_depend_on_jobs(random):
    images, _ = with_copies([photo(random, (32, 32)) for _ in range(1600)], 20, random)
    alone, together = search(images, jobs=1), search(images, jobs=3)
    assert len(alone.first) > 150
    assert linked(alone) == linked(together) == sorted(linked(alone))
    assert (alone.strength.tolist(), alone.transform) == (together.strength.tolist(), together.transform)


def test_a_signature_does_not_depend_on_its_batch(random):
    sides = random.choice([5, 20, 32, 50, 96, 200], 150).tolist()
    thumbnails = [make_thumbnail(photo(random, (side, side))) for side in sides]
    one_by_one = [signatures([Thumbnail.from_bytes(each.to_bytes())])[0] for each in thumbnails]
    assert np.array_equal(signatures(thumbnails), one_by_one)


def groups_by_command(work, files: dict[str, Image.Image]) -> list[int]:
    """Like `groups`, through files and the command."""
    for name, image in files.items():
        work.save(f"images/{name}", image)
    group = work.split("--object", "none").column("group")
    names = [group[name] for name in files]
    return [names.index(name) for name in names]


def test_the_command_groups_saved_copies_and_no_parts(work, random):
    images, expected = with_copies([shot(part(random), random) for _ in range(60)], 2, random)
    files = {f"{number}.{random.choice(['png', 'bmp', 'tif'])}": image for number, image in enumerate(images)}
    assert groups_by_command(work, files) == expected


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_the_command_groups_8_bit_and_deeper_versions_of_a_picture(work, random, bits):
    parts = [shot(part(random), random) for _ in range(20)]
    files = {f"{number}.png": image for number, image in enumerate(parts)}
    files["deep.tif"] = Image.fromarray(np.asarray(parts[3]).astype(np.uint16) << (bits - 8))
    assert groups_by_command(work, files) == [*range(20), 3]


def test_the_benchmark_scores_each_edit(work, random, monkeypatch, capsys):
    for number in range(30):
        work.save(f"photos/{number}.png", photo(random, (64, 48)))
    monkeypatch.setattr("sys.argv", ["similarity.py", "photos"])
    BENCHMARK["main"]()
    table = capsys.readouterr().out
    assert all(f"| {edit} | 100.0% |" in table for edit in EDITS)
    assert "| largest group | 10 |" in table
    assert "| originals merged | 0 |" in table
