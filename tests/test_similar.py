"""Which images are linked by their pixels, and which are left apart."""

import numpy as np
import pytest
import similarity
from drawn import cell, disc, drawing, grain, grey, groups, part, photo, search, shot, with_copies
from edits import HARD, MILD, as_jpeg, from_the_hand, like_keras, noisy, tiles, warped
from PIL import Image, ImageDraw, ImageOps
from support import read_csv

from dl_split.scan.signature import signatures
from dl_split.scan.spots import find_spots
from dl_split.scan.thumbnail import make_thumbnail


@pytest.fixture
def random(request):
    return np.random.default_rng(getattr(request, "param", 7))


several_draws = pytest.mark.parametrize("random", [1, 2, 3], indirect=True)


def test_every_edit_is_found_among_photos(random):
    images, expected = with_copies([photo(random) for _ in range(100)], MILD, 5, random)
    assert groups(images) == expected


def test_every_edit_is_found_among_tiny_images(random):
    originals = [photo(random, (96, 96)).resize((32, 32)) for _ in range(2000)]
    images, expected = with_copies(originals, MILD, 5, random)
    assert groups(images) == expected


def test_500_parts_under_a_fixed_camera_are_distinct_and_their_copies_are_found(random):
    images, expected = with_copies([shot(part(random), random) for _ in range(500)], MILD, 10, random)
    assert groups(images) == expected


@several_draws
def test_a_textured_background_does_not_join_the_parts_on_it(random):
    belt = 60 + 8 * grain(random, (192, 192), 5)
    images, expected = with_copies([shot(part(random, belt), random) for _ in range(100)], MILD, 2, random)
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


@several_draws
@pytest.mark.parametrize("count", [3, 8, 150])
def test_small_parts_that_lie_loosely_on_a_textured_background_are_not_chained(random, count):
    belt = 60 + 8 * grain(random, (128, 128), 3)
    found = groups([disc(5 * grain(random, (128, 128), 4), belt, random, 0.22) for _ in range(count)])
    assert len(set(found)) >= {3: 3, 8: 7, 150: 144}[count]  # two that lie alike may pass for frames of a video


@several_draws
@pytest.mark.parametrize("count", [60, 150])
def test_a_faint_background_is_not_taken_for_the_faint_surface_of_one_part(random, count):
    belt = 60 + 2 * grain(random, (96, 96), 2)
    found = groups([disc(2 * grain(random, (96, 96), 1), belt, random) for _ in range(count)])
    assert len(set(found)) >= count - 3  # their texture is weaker than the noise, so a few pairs agree by chance


@several_draws
def test_shots_of_faint_parts_on_a_faint_background_are_grouped_by_part(random):
    belt, surfaces = 60 + 2 * grain(random, (96, 96), 2), [4 * grain(random, (96, 96), 1) for _ in range(6)]
    found = groups([disc(surface, belt, random) for surface in surfaces for _ in range(25)])
    assert found == [number // 25 * 25 for number in range(150)]


@several_draws
def test_smooth_pictures_that_agree_by_chance_are_left_apart_and_their_copies_found(random):
    blurs = [grey(random.uniform(0, 255, (8, 12))).resize((96, 64), Image.Resampling.BICUBIC) for _ in range(27)]
    images, expected = with_copies(blurs, MILD, 1, random)
    assert groups(images) == expected


def test_two_clumps_of_one_picture_are_joined(random):
    picture = photo(random)
    views = [picture] * 20 + [MILD["trim"](picture, random)] * 20
    assert groups([shot(view, random) for view in views]) == [0] * 40


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("draw", [photo, part])
def test_a_few_different_images_are_left_apart(random, draw, count):
    assert search([shot(draw(random), random) for _ in range(count)]).pairs == []


@pytest.mark.parametrize("edit", MILD)
@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("draw", [photo, part])
def test_a_copy_is_found_among_a_few_images(random, draw, count, edit):
    images = [shot(draw(random), random) for _ in range(count)]
    assert search([*images, MILD[edit](images[0], random)]).pairs == [(0, count)]


@several_draws
def test_consecutive_video_frames_are_linked(random):
    room, walker = photo(random, (320, 180)), photo(random, (70, 110))
    frames = []
    for number in range(40):
        frame = room.copy()
        frame.paste(walker, (30 + 4 * number + 2 * (number > 20), 40))
        frames.append(shot(frame, random))
    assert groups(frames) == [0] * 40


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
    assert search(frames).pairs == []


def test_flat_frames_are_not_linked_by_the_blocks_that_compression_leaves(random):
    frames = [as_jpeg(noisy(Image.new("L", (64, 64), shade), random, 1), 75) for shade in range(4, 252, 2)]
    assert search(frames).pairs == []


def test_plain_shapes_of_different_colours_are_left_apart():
    images = [drawing("red"), drawing("green"), drawing("blue"), drawing("red").rotate(90)]
    assert search(images).pairs == [(0, 3)]


def test_a_recoloured_or_grey_photo_is_the_same_picture(random):
    light = photo(random)
    dim = light.point(lambda value: value // 2)
    assert groups([Image.merge("RGB", (light, dim, dim)), Image.merge("RGB", (dim, dim, light)), light]) == [0] * 3


@pytest.mark.parametrize("random", [15, 17, 25], indirect=True)
def test_line_scan_frames_are_told_apart_and_their_copies_found(random):
    frames = [photo(random, (4096, 64)) for _ in range(12)]
    edits = ["jpeg", "resize", "flip", "turn", "noise", "trim"]
    copies = [MILD[edit](frame, random) for edit, frame in zip(edits, frames, strict=False)]
    assert groups(frames + copies) == [*range(12), *range(6)]


def test_images_of_a_few_pixels_and_of_mixed_sizes_are_searched(random):
    specks = [grey(random.uniform(0, 255, shape)) for shape in [(1, 1), (1, 2), (2, 2), (3, 5), (1, 300)]]
    picture = photo(random)
    assert search([picture, picture.resize((40, 30)), *specks]).pairs == [(0, 1)]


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
    edited = edit(picture)
    # A link is written from whichever image's hash comes first, so pictures are drawn until that is the original.
    while transform != "same" and (0, 1) not in (found := search([picture, edited])).links:
        edited = edit(picture := photo(random))
    found = found if transform != "same" else search([picture, picture.convert("RGB")])
    assert [link["transform"] for link in found.links.values()] == [transform]


@pytest.mark.parametrize("draw", [photo, part])
def test_every_hard_edit_is_found(random, draw):
    images, expected = with_copies([shot(draw(random), random) for _ in range(60)], HARD, 4, random)
    assert groups(images) == expected


@pytest.mark.parametrize("edit", HARD)
def test_a_hard_copy_is_found_among_five_images(random, edit):
    images = [photo(random, (240, 180)) for _ in range(4)]
    assert groups([*images, HARD[edit](images[0], random)]) == [0, 1, 2, 3, 0]


@pytest.mark.parametrize("copies", [1, 2, 10])
def test_edits_are_found_together_although_the_copies_share_a_caption(random, copies):
    def all_at_once(image):
        for edit in ("crop", "black corners", "cut-out", "letterbox", "caption"):
            image = HARD[edit](image, random)
        return as_jpeg(ImageOps.mirror(image).point(lambda level: 255 * (level / 255) ** 1.4), 70)

    originals = [photo(random, (400, 300)) for _ in range(20)]
    found = groups(originals + [all_at_once(one) for one in originals * copies])
    assert found[:20] == [*range(20)]
    assert np.mean(np.equal(found[20:], [*range(20)] * copies)) >= 0.95


def test_black_paint_does_not_drown_a_faint_surface(random):
    def painted(image, random):
        for edit in ("black corners", "cut-out", "cut-out", "caption"):
            image = HARD[edit](image, random)
        return image

    originals = [grey(150 + 6 * grain(random, (200, 200), 6)) for _ in range(60)]
    images, expected = with_copies(originals, {"painted": painted}, 60, random)
    assert np.mean(np.equal(groups(images), expected)) >= 0.95


def stacked(*edits):
    more = {
        "grey bars": lambda image, _: ImageOps.pad(image, (356, 200), color=114),
        "equalised": lambda image, _: ImageOps.equalize(image),
    }

    def edited(image, random):
        for edit in edits:
            image = (HARD | more)[edit](image, random)
        return image

    return edited


@pytest.mark.parametrize(
    ("edits", "surface", "cells", "most_missed"),
    [
        (("black corners", "cut-out", "caption"), (7, 3), 200, 1),  # the paint must not use up the spots
        (("crop", "any angle", "caption"), (7, 3), 200, 3),  # takes more large spots than a scan keeps
        (("crop", "cut-out", "grey bars"), (7, 2), 60, 1),  # bars are paint, and only the grain proves some
        (("keras", "shear", "letterbox"), (5, 1.2), 100, 4),  # takes the stretched views and the close fit
        (("crop", "keras", "any angle"), (7, 2), 100, 1),  # leaves no paint to mark the copy
    ],
)
def test_three_edits_at_once_are_found_on_a_faint_surface(random, edits, surface, cells, most_missed):
    images, expected = with_copies([cell(random, *surface) for _ in range(cells)], {"": stacked(*edits)}, 100, random)
    assert np.count_nonzero(np.not_equal(groups(images), expected)) <= most_missed


def test_the_only_copy_in_a_small_folder_is_found_after_three_edits(random):
    for _ in range(15):
        images = [cell(random, 5, 0.9) for _ in range(4)]
        assert groups([*images, stacked("keras", "shear", "letterbox")(images[0], random)]) == [0, 1, 2, 3, 0]


@several_draws
def test_a_few_copies_in_a_large_folder_are_found_by_their_paint(random):
    originals = [shot(cell(random, 5, 0.9), random) for _ in range(120)]
    images, expected = with_copies(originals, {"": stacked("keras", "shear", "cut-out", "letterbox")}, 3, random)
    assert np.count_nonzero(np.not_equal(groups(images), expected)) <= 1


def test_a_weak_link_to_a_copy_with_the_same_paint_does_not_end_the_search_for_the_original():
    missed, edit = 0, stacked("shift", "cut-out", "grey bars")
    for random in map(np.random.default_rng, range(1, 5)):
        images, expected = with_copies([shot(cell(random, 7, 2), random) for _ in range(60)], {"": edit}, 30, random)
        found = groups(images)
        missed += sum(found[original] != group for original, group in zip(expected, found, strict=True))
    assert missed <= 8


@several_draws
def test_paint_does_not_hide_that_a_copy_was_equalised(random):
    y, x = np.indices(size := (256, 256)) - 128
    is_part, light = (abs(y) < 16) & (abs(x) < 100), 125 + np.hypot(x, y) / 5
    scenes = (np.where(is_part, 60 + 12 * grain(random, size, 6), light) for _ in range(20))
    originals = [grey(scene + 1.5 * grain(random, size, 4)) for scene in scenes]
    images, expected = with_copies(originals, {"": stacked("equalised", "cut-out", "caption")}, 20, random)
    found = search(images)
    assert found.groups == expected
    assert sum(link["basis"] == "pixels" for link in found.links.values()) >= 5


@several_draws
def test_a_design_that_passes_for_a_backdrop_keeps_no_copy_from_its_original(random):
    design = 140 + 10 * grain(random, (160, 160), 8)
    parts = [grey(design + 5 * grain(random, (160, 160), 3)) for _ in range(30)]
    found = groups(parts + [stacked("any angle", "letterbox", "caption")(one, random) for one in parts * 2])
    assert found == found[:30] * 3
    assert len(set(found)) >= 25


def test_copies_that_are_more_like_each_other_than_their_original_still_join_it(random):
    originals, harsh = [cell(random, 7, 3) for _ in range(6)], stacked("any angle", "equalised", "letterbox")
    copies = [edit(one, random) for edit in (like_keras, harsh) for one in originals * 8]
    assert groups(originals + copies) == [*range(6)] * 17


def test_copies_of_parts_that_share_most_of_their_surface_are_grouped_by_part(random):
    design = 140 + 10 * grain(random, (80, 80), 3)
    parts = [grey(design + 7 * grain(random, (80, 80), 3)) for _ in range(12)]
    assert groups([like_keras(one, random) for one in parts * 3]) == [*range(12)] * 3


def wafers(random, count, kept, noise):
    """Each has most of the last one's crystal pattern."""
    pattern = grain(random, (200, 200), 5)
    for _ in range(count):
        pattern = kept * pattern + (1 - kept**2) ** 0.5 * grain(random, (200, 200), 5)
        yield noisy(grey(150 + 10 * pattern), random, noise)


def test_a_series_is_not_chained_to_its_turned_half(random):
    series = [one.rotate(180 * (at >= 15)) for at, one in enumerate(wafers(random, 30, 0.98, 0.5))]
    found = groups([*series, *wafers(random, 20, 0, 2)])
    assert not set(found[:15]) & set(found[15:])


def test_edited_copies_do_not_chain_a_series_that_is_apart_without_them(random):
    series = list(wafers(random, 40, 0.98, 2))
    found = groups([*series, *(like_keras(one, random) for one in series), *wafers(random, 20, 0, 2)])
    assert np.bincount(found[:40]).max() <= 24


@pytest.mark.parametrize("parallax", [0.005, 0.012, 0.02])
def test_a_burst_of_shots_from_the_hand_is_one_group(random, parallax):
    scenes = [photo(random, (300, 225)) for _ in range(3)]
    assert groups([from_the_hand(one, random, parallax) for one in scenes * 12]) == [0, 1, 2] * 12


@pytest.mark.parametrize("random", [1], indirect=True)
def test_most_objects_of_one_design_are_left_apart_although_two_are_seen_from_each_spot(random):
    def scene():
        return 48 + 0.6 * np.asarray(photo(random, (300, 225)))

    chassis, is_chassis = scene(), np.arange(300) < 145
    views = [np.where(is_chassis, chassis, scene()) for _ in range(6)]
    wagons = [grey(view + np.where(is_chassis, 3, 10) * grain(random, (300, 225), 4)) for view in views * 2]
    assert len(set(groups(wagons + [photo(random) for _ in range(20)])[:12])) >= 10


@pytest.mark.parametrize("random", [1], indirect=True)
def test_turned_copies_of_a_polished_casting_are_found_by_their_shading(random):
    radii = 20, 22, 28, 30, 56, 58, 66, 68, 72, 74, 104, 106, 110
    levels = 120, 220, 220, 15, 15, 220, 220, 40, 40, 200, 200, 90, 170
    rings = np.interp(np.hypot(*np.mgrid[-128:128, -128:128]), radii, levels)
    castings = [noisy(grey(rings * (1 + 0.12 * grain(random, (256, 256), 90))), random, 1) for _ in range(4)]
    turned = [as_jpeg(noisy(warped(one, "edge", random.uniform(0, 360)), random, 0), 75) for one in castings * 12]
    assert groups(turned) == [*range(4)] * 12


def test_turned_copies_of_a_smooth_casting_are_found(random):
    radius = np.hypot(*np.mgrid[-128:128, -128:128])
    rings = np.interp(radius, [0, 28, 34, 60, 66, 96, 104], [40, 40, 190, 150, 70, 110, 200])
    castings = [grey(rings * (1 + 0.06 * grain(random, (256, 256), 24))) for _ in range(12)]
    turned = [warped(one, "edge", random.uniform(0, 360)) for one in castings * 3]
    assert groups(castings + turned) == [*range(12)] * 4


@pytest.mark.parametrize("others", [0, 40])
def test_200_augmented_copies_of_one_picture_are_one_group(random, others):
    originals = [photo(random, (240, 180)) for _ in range(1 + others)]
    copies = [edit(originals[0], random) for edit in list(HARD.values()) * 20]
    assert groups(originals + copies) == [*range(1 + others), *[0] * 200]


def test_a_clump_of_copies_hides_no_other_copy(random):
    originals = [photo(random) for _ in range(20)]
    turned = HARD["any angle"](originals[0], random)
    copies = [noisy(one, random, 1) for one in (originals[0], turned) for _ in range(30)]
    assert groups(originals + copies) == [*range(20), *[0] * 60]


@pytest.mark.parametrize("overlap", [0.5, 0.25])
def test_overlapping_tiles_are_linked_by_the_share_that_they_have_in_common(random, overlap):
    found = search([tile for _ in range(6) for tile in tiles(noisy(photo(random, (480, 400)), random), overlap)])
    assert found.groups == [9 * (number // 9) for number in range(54)]
    side_by_side = [link for (a, b), link in found.links.items() if abs(a - b) == 3]
    assert {link["basis"] for link in side_by_side} == {"pixels"}
    assert [float(link["overlap"]) for link in side_by_side] == pytest.approx([overlap] * len(side_by_side), abs=0.02)


def test_tiles_that_only_touch_are_left_apart(random):
    assert search(tiles(photo(random, (480, 400)), 0)).pairs == []


def test_a_picture_is_found_inside_a_mosaic(random):
    originals, mosaic = [photo(random, (240, 240)) for _ in range(12)], Image.new("L", (240, 240))
    for at in range(4):
        mosaic.paste(originals[at].resize((120, 120)), (at % 2 * 120, at // 2 * 120))
    assert groups([*originals, mosaic]) == [0, 0, 0, 0, *range(4, 12), 0]


@pytest.mark.parametrize("ground", ["black", "white", "#808080"])
def test_a_cut_out_is_linked_to_its_flattened_copy(random, ground):
    originals = [photo(random).convert("RGBA") for _ in range(10)]
    alpha = Image.new("L", originals[0].size)
    ImageDraw.Draw(alpha).ellipse((25, 15, 175, 135), fill=255)
    for one in originals:
        one.putalpha(alpha)
    flat = [Image.alpha_composite(Image.new("RGBA", alpha.size, ground), one).convert("RGB") for one in originals[:5]]
    assert groups(originals + flat) == [*range(10), *range(5)]


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize(("extension", "colour"), [("tif", False), ("png", True), ("tif", True), ("zip.tif", True)])
def test_8_bit_and_deeper_versions_of_a_picture_are_linked(work, random, bits, extension, colour):
    codecs, parts = pytest.importorskip("imagecodecs"), [shot(part(random), random) for _ in range(8)]
    for number, image in enumerate(parts):
        work.save(f"images/{number}.png", image)
    deep = np.asarray(parts[3].convert("RGB" if colour else "L")).astype(np.uint16) << (bits - 8)
    options = {"compression": "deflate" if "zip" in extension else None, "photometric": "rgb" if colour else None}
    work.write(
        f"images/deep.{extension}",
        codecs.png_encode(deep) if extension == "png" else codecs.tiff_encode(deep, **options),
    )
    work.split("--object", "none")
    assert [{link["first"], link["second"]} for link in read_csv("splits/links.csv")] == [
        {"3.png", f"deep.{extension}"}
    ]


def test_copies_link_by_pixels_and_exposures_by_look(random):
    subjects = [part(random) for _ in range(4)]
    first = [shot(subject, random) for subject in subjects]
    second = [
        shot(subjects[0], random),
        first[1].convert("RGB"),
        HARD["crop"](first[2], random),
        MILD["flip"](first[3], random),
    ]
    bases = {min(pair): link["basis"] for pair, link in search(first + second).links.items()}
    assert bases == {0: "look", 1: "pixels", 2: "pixels", 3: "pixels"}


def test_thousands_of_near_identical_frames_are_connected_by_few_links(random):
    frame = photo(random, (40, 40))
    found = search([noisy(frame, random, 1) for _ in range(2000)])
    assert not any(found.groups)
    assert len(found.links) < 2 * 2000


def test_the_result_does_not_depend_on_jobs(random, monkeypatch, tmp_path):
    images, _ = with_copies([photo(random, (96, 72)) for _ in range(200)], MILD | HARD, 5, random)
    alone = search(images, jobs=1)
    monkeypatch.setenv("DL_SPLIT_CACHE_DIR", str(tmp_path / "another cache"))
    assert len(alone.links) > 85
    assert alone == search(images, jobs=3)


def test_what_is_measured_on_a_picture_does_not_depend_on_its_batch(random):
    sides = random.choice([5, 20, 32, 50, 96, 200], 100).tolist()
    thumbnails = [make_thumbnail(photo(random, (side, side))) for side in sides]
    assert np.array_equal(signatures(thumbnails), [signatures([one])[0] for one in thumbnails])
    together = find_spots([one.grey for one in thumbnails], [1.5] * 100).spots
    alone = [find_spots([one.grey], [1.5]).spots[0] for one in thumbnails]
    assert [one.tobytes() for one in together] == [one.tobytes() for one in alone]


def test_the_benchmark_scores_each_edit(work, random, monkeypatch, capsys):
    for number in range(30):
        work.save(f"photos/{number}.png", photo(random))
    monkeypatch.setattr("sys.argv", ["similarity.py", "photos", "--copies", "2"])
    similarity.main()
    table = capsys.readouterr().out
    assert all(f"| {edit} | 100.0% |" in table for edit in MILD | HARD)
    assert "| originals merged | 0 |" in table


@several_draws
@pytest.mark.parametrize(("shading", "noise"), [(1, 2), (10, 1)])
def test_an_equalised_copy_of_a_small_part_on_a_plain_ground_is_found(random, shading, noise):
    y, x = np.indices(size := (384, 384)) - 192
    is_part = (abs(y) < 29) & (abs(x) < 160)
    scenes = (
        np.where(is_part, 70 + 30 * grain(random, size, 12), 120 + shading * grain(random, size, 200))
        for _ in range(20)
    )
    originals = [grey(scene + random.normal(0, noise, size)) for scene in scenes]
    found = groups(originals + list(map(ImageOps.equalize, originals[:8])))
    assert found[:20] == [*range(20)]
    assert np.count_nonzero(np.not_equal(found[20:], range(8))) <= (noise < shading)  # there one in twenty is missed
