"""Small subjects, on a plain ground or before a backdrop that all images share."""

from pathlib import Path

import numpy as np
import pytest
from drawn import grain, grey, groups, photo, search, with_copies
from edits import HARD, as_jpeg, like_keras, noisy, on_ground
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from dl_split.groups.similar.subjects.regions import on_plain_ground
from dl_split.scan.thumbnail import make_thumbnail

SIDE = 256


@pytest.fixture
def random(request):
    return np.random.default_rng(getattr(request, "param", 7))


several_draws = pytest.mark.parametrize("random", [1, 2], indirect=True)


def new_part(random, side=90):
    return grey(165 + 6 * grain(random, (side, side), 6) + 4 * grain(random, (side, side), 3))


def ground(kind, random):
    """A belt has a texture that noise rivals. A bench has so much that two shots of it agree even at full size."""
    if kind == "belt":
        return grey(60 + 8 * grain(random, (SIDE, SIDE), 6))
    return (
        photo(random, (SIDE, SIDE)).point(lambda level: level // 2)
        if kind == "bench"
        else Image.new("L", (SIDE, SIDE), 60)
    )


def staged(part, behind, random, play=3, turn=0, noise=1.5):
    """A shot of a round part that lies up to `play` pixels from the middle."""
    scene, outline = behind.copy(), Image.new("L", part.size)
    ImageDraw.Draw(outline).ellipse((0, 0, *part.size), 255)
    corner = (np.array(scene.size) - part.size) // 2 + random.integers(-play, play + 1, 2)
    scene.paste(part.rotate(turn, Image.Resampling.BICUBIC), corner.tolist(), outline)
    return noisy(scene, random, noise)


def assert_nearly(found, expected, originals):
    """Few originals are with each other, and each copy is with its own, unless cut-outs hide most of the part."""
    assert sum(found[original] != group for original, group in zip(expected, found, strict=True)) <= 1
    assert len(set(found)) >= 0.9 * originals


@several_draws
@pytest.mark.parametrize(("kind", "play"), [("belt", 3), ("belt", 50), ("bench", 3), ("bench", 50)])
def test_parts_before_one_backdrop_stay_apart_and_their_copies_are_found(random, kind, play):
    behind = ground(kind, random)
    images, expected = with_copies([staged(new_part(random), behind, random, play) for _ in range(60)], HARD, 3, random)
    assert_nearly(groups(images), expected, 60)


def test_a_backdrop_is_found_among_augmented_copies_alone(random):
    belt = ground("belt", random)
    originals = [staged(new_part(random), belt, random) for _ in range(20)]
    assert groups([HARD["keras"](one, random) for one in originals * 3]) == [*range(20)] * 3


@pytest.mark.parametrize("random", [2, 3], indirect=True)
def test_a_turned_backdrop_gives_away_a_copy_that_has_no_paint(random):
    def turned(image, random):
        return HARD["any angle"](image, random).filter(ImageFilter.GaussianBlur(2))

    bench = ground("bench", random)
    originals = [staged(new_part(random, 60), bench, random, 60) for _ in range(100)]
    found = groups(with_copies(originals, {"turned": turned}, 24, random)[0])
    assert found[100:] == found[:24]
    assert len(set(found)) >= 50


def test_each_of_several_cameras_has_its_own_backdrop(random):
    belts = [ground("belt", random) for _ in range(3)]
    originals = [staged(new_part(random), belt, random) for belt in belts * 30]
    images, expected = with_copies(originals, {"crop": HARD["crop"], "keras": HARD["keras"]}, 12, random)
    assert_nearly(groups(images), expected, 90)


def test_shots_of_a_part_that_was_moved_and_turned_are_linked_by_look(random):
    belt, parts = ground("belt", random), [new_part(random) for _ in range(20)]
    found = search([staged(part, belt, random, 60, random.uniform(0, 360), noise=3) for part in parts * 3])
    assert found.groups == [*range(20)] * 3
    assert {link["basis"] for link in found.links.values()} == {"look"}


@several_draws
def test_copies_of_small_parts_on_a_clean_ground_are_found(random):
    plain = ground("plain", random)
    images, expected = with_copies(
        [staged(new_part(random, 76), plain, random, noise=0.5) for _ in range(60)], HARD, 3, random
    )
    assert_nearly(groups(images), expected, 60)


@pytest.mark.parametrize("edit", [HARD["letterbox"], HARD["shear"], lambda image, _: ImageOps.equalize(image)])
def test_small_subjects_are_found_among_pictures_that_need_no_close_up(random, edit):
    plain = Image.new("L", (512, 512), 235)
    originals = [as_jpeg(staged(photo(random, (150, 150)), plain, random, 60), 92) for _ in range(6)]
    found = groups(originals + [edit(one, random) for one in originals] + [photo(random, (72, 72)) for _ in range(500)])
    assert sum(found[6 + number] == number for number in range(6)) >= 5


@pytest.mark.parametrize(("noise", "fewest"), [(2, 280), (0, 95)])
def test_plain_shapes_are_not_linked_for_looking_alike_from_close_up(random, noise, fewest):
    """With no noise, many of them pass for shifted copies of each other even as whole frames."""

    def shape():
        image, radius = Image.new("RGB", (SIDE, SIDE), "#f0f0f0"), random.uniform(20, 50)
        circle, colour = (*random.uniform(radius, SIDE - radius, 2), radius), tuple(random.integers(0, 200, 3).tolist())
        ImageDraw.Draw(image).regular_polygon(circle, int(random.choice([3, 4, 5, 60])), random.uniform(0, 120), colour)
        return noisy(image, random, noise)

    assert len(set(groups([shape() for _ in range(300)]))) >= fewest


@pytest.mark.parametrize("kind", ["plain", "belt"])
def test_equalised_copies_of_small_parts_are_found_also_when_they_come_later(work, random, kind):
    behind = ground(kind, random)
    for number in range(60):
        work.save(f"images/{number}.png", image := staged(new_part(random, 70), behind, random, noise=0.5))
        if number < 20:
            work.save(f"{'images' if number < 10 else 'later'}/{number}-copy.png", ImageOps.equalize(image))
    work.split("--object", "none")
    for file in Path("later").iterdir():
        file.rename(Path("images", file.name))
    group = work.split().column("group")
    assert [number for number in range(20) if group[f"{number}-copy.png"] != group[f"{number}.png"]] == []
    assert len(set(group.values())) >= 54


@several_draws
def test_an_equalised_copy_gets_a_close_up_of_its_part_though_its_ground_is_busier(random):
    part, plain = grey(90 + 14 * grain(random, (120, 90), 8)), Image.new("L", (480, 360), 235)
    shots = [HARD["any angle"](on_ground(part, plain, random), random) for _ in range(12)]
    usual, equalised = (
        on_plain_ground([make_thumbnail(change(one)).grey for one in shots])[0]["box"].reshape(-1, 2, 2).mean(axis=1)
        for change in (Image.Image.copy, ImageOps.equalize)
    )
    assert np.count_nonzero(abs(usual - equalised).max(axis=1) <= 1.5) >= 10  # The middles of the boxes, in cells.


def test_the_whole_frames_lay_close_ups_over_each_other_when_paint_has_taken_their_spots():
    def edited(image, random):
        return HARD["caption"](HARD["cut-out"](like_keras(image, random), random), random)

    missed, plain = 0, Image.new("L", (SIDE, SIDE), 235)
    for random in map(np.random.default_rng, (1, 2)):
        parts = (photo(random, (80, 80)).point(lambda level: level * 3 // 4) for _ in range(10))
        originals = [staged(part, plain, random, 25, noise=2) for part in parts]
        found = groups(originals + [edited(one, random) for one in originals * 4])
        missed += np.count_nonzero(np.not_equal(found, found[:10] * 5))
    assert missed <= 14  # Of 80, some with the part blacked out.


def test_many_shots_of_each_part_before_one_backdrop_are_grouped_by_part(random):
    bench, parts = ground("bench", random), [new_part(random) for _ in range(6)]
    assert groups([staged(part, bench, random) for part in parts * 20]) == [*range(6)] * 20


@pytest.mark.parametrize("size", [(64, 64), (64, 900), (700, 66)])
@pytest.mark.parametrize("kind", ["plain", "belt"])
def test_a_subject_of_a_few_pixels_in_a_frame_of_any_shape_is_searched(random, kind, size):
    behind = ground(kind, random)
    originals = [staged(photo(random, (40, 40)), behind, random, 100).resize(size) for _ in range(30)]
    found = groups([*originals, ImageOps.mirror(originals[3])])
    assert found[30] == found[3]


def test_a_link_between_close_ups_tells_of_the_whole_images(random):
    belt = ground("belt", random)
    originals = [staged(new_part(random), belt, random, 40) for _ in range(30)]
    link = search([*originals, originals[0].crop((32, 32, 256, 256)).rotate(90)]).links[0, 30]
    assert (link["basis"], link["transform"].split(", ")[0], float(link["overlap"])) == ("pixels", "turned 90", 1)
    warp = [float(number) for number in link["warp"].strip("()").split()]
    assert warp == pytest.approx([0, 8 / 7, -1 / 7, -8 / 7, 0, 1 / 7], abs=0.02)


@pytest.mark.parametrize(("speed", "bend"), [(4, 3), (10, 5)])
def test_frames_of_a_walker_who_changes_shape_stay_linked(random, speed, bend):
    room, walker, size = photo(random, (480, 270)), np.asarray(photo(random, (70, 120))), (70, 120)
    (y, x), sways, frames = np.indices(walker.shape), [grain(random, size, 30) for _ in range(4)], []
    for number in range(40):
        down, across = (
            bend * (np.cos(0.7 * number) * one + np.sin(0.7 * number) * other) for one, other in (sways[:2], sways[2:])
        )
        frames.append(frame := room.copy())
        bent = walker[np.rint(y + down).clip(0, 119).astype(int), np.rint(x + across).clip(0, 69).astype(int)]
        frame.paste(Image.fromarray(bent), (5 + speed * number, 30 + 2 * number))
    assert groups([noisy(frame, random, 2) for frame in frames]) == [0] * 40


@pytest.mark.parametrize(("copies", "quality"), [(20, 60), (20, 95)])
def test_copies_of_a_picture_with_things_pasted_in_stay_together(random, copies, quality):
    picture = noisy(photo(random, (SIDE, SIDE)), random, 2)
    pasted = [staged(photo(random, (70, 70)), picture, random, 70, noise=0) for _ in range(copies)]
    assert groups([picture, *(as_jpeg(one, quality) for one in pasted)]) == [0] * (1 + copies)


def test_many_variants_of_a_picture_are_known_by_the_noise_that_they_share(random):
    pictures = [noisy(photo(random, (SIDE, SIDE)), random, 2) for _ in range(2)]
    found = groups([staged(photo(random, (60, 60)), one, random, 80, noise=0) for one in pictures * 40])
    assert np.mean(np.equal(found, [0, 1] * 40)) >= 0.9


def test_a_copy_that_comes_later_joins_its_original(work, random):
    belt = ground("belt", random)
    originals = [staged(new_part(random), belt, random) for _ in range(40)]
    for number, image in enumerate(originals):
        work.save(f"images/{number}.png", image)
    work.split("--object", "none")
    work.save("images/late.png", ImageOps.mirror(HARD["crop"](originals[5], random)))
    rows = work.split()
    assert rows["late.png"]["group"] == rows["5.png"]["group"]
    assert len({row["group"] for row in rows.values()}) == 40


def test_close_ups_depend_on_neither_jobs_nor_the_cache(random, monkeypatch):
    belt = ground("belt", random)
    images, _ = with_copies([staged(new_part(random), belt, random, 30) for _ in range(100)], HARD, 1, random)
    search(images[:50])
    warm = search(images, jobs=1)
    monkeypatch.setenv("DL_SPLIT_CACHE_DIR", str(Path("another cache").absolute()))
    assert len(warm.links) >= 10
    assert warm == search(images, jobs=3)
