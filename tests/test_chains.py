"""Videos and tiles are cut with gaps that nothing crosses. Shots of one part are never cut."""

import shutil
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from drawn import photo, shot
from support import SPLITS, picture

SIDE = 128


def pan(work, frames, step=12):
    """Each frame is `step` pixels on from the last. Returns where each lies."""
    return tiled(work, [(step * frame, 0) for frame in frames], (step * 120 + SIDE, SIDE))


def tiled(work, corners, size):
    scene = photo(np.random.default_rng(1), size)
    places = {f"x{x:04}y{y:04}.png": (x, y) for x, y in corners}
    for name, (x, y) in places.items():
        work.save(f"images/{name}", scene.crop((x, y, x + SIDE, y + SIDE)))
    return places


def most_shared(manifest, places):
    """The largest share of a frame that two splits have in common."""
    splits = {Path(path).name: split for path, split in manifest.splits.items()}
    used = [(splits[name], place) for name, place in places.items() if splits[name] in SPLITS]
    apart = (np.subtract(one[1], other[1]) for one, other in combinations(used, 2) if one[0] != other[0])
    return max(np.prod(np.maximum(1 - abs(offset) / SIDE, 0)) for offset in apart)


def audit(work):
    """Check the export as someone else's data set."""
    work.run("export", "splits", "-o", "export")
    shutil.rmtree("export/.dl-split-export")
    assert not work.json("check", "export", code=None).findings("leak")


def shares(manifest):
    return np.array(manifest.sizes) / sum(manifest.sizes)


@pytest.mark.parametrize(("step", "least_kept"), [(3, 40), (12, 100)])
def test_a_pan_is_cut_where_the_splits_meet(work, step, least_kept):
    places = pan(work, range(120), step)
    manifest = work.split()
    assert most_shared(manifest, places) < 0.14
    assert sum(manifest.sizes) >= least_kept
    assert shares(manifest) == pytest.approx([0.7, 0.2, 0.1], abs=0.03)
    audit(work)
    before = work.snapshot("splits")
    work.run("update", "splits")
    assert work.snapshot("splits") == before
    work.run("update", "splits", "--relink")
    assert work.manifest() == manifest
    work.run("check", "splits")


def test_each_piece_of_a_cut_pan_stays_one_group(work):
    pan(work, range(120), 3)
    manifest = work.split()
    assert [len(set(manifest.where(split=split).column("group").values())) for split in SPLITS] == [1, 1, 1]


def test_the_tiles_of_one_picture_share_no_pixel_across_splits(work):
    places = tiled(work, [(64 * x, 64 * y) for x in range(12) for y in range(12)], (832, 832))
    manifest = work.split()
    assert most_shared(manifest, places) == 0
    assert sum(manifest.sizes) >= 110
    assert shares(manifest) == pytest.approx([0.7, 0.2, 0.1], abs=0.06)
    audit(work)


def test_a_video_from_a_fixed_camera_is_cut_with_gaps_of_several_frames(work):
    random = np.random.default_rng(3)
    room, walker = photo(random, (400, 180)), photo(random, (70, 110))
    for number in range(80):
        frame = room.copy()
        frame.paste(walker, (5 + 4 * number, 40))
        work.save(f"images/{number:02}.png", shot(frame, random))
    manifest = work.split("--object", "none")
    used = [(number, split) for number, split in enumerate(manifest.splits.values()) if split in SPLITS]
    assert min(other[0] - one[0] for one, other in combinations(used, 2) if one[1] != other[1]) > 3
    assert sum(manifest.sizes) >= 50
    assert shares(manifest) == pytest.approx([0.7, 0.2, 0.1], abs=0.06)
    audit(work)


def test_a_copy_of_a_cut_frame_is_cut_too(work):
    pan(work, range(60))
    [cut, *_] = work.split().where(split="excluded")
    work.copy(f"images/{cut}", "images/a-copy.png")
    assert work.split().splits["a-copy.png"] == "excluded"


def test_an_adopted_pan_keeps_its_split_but_for_the_frames_at_the_seams(work):
    places = pan(work, range(100))
    for frame, file in enumerate(sorted(Path("images").iterdir())):
        folder = Path("images", "train" if frame < 60 else "val" if frame < 80 else "test")
        folder.mkdir(exist_ok=True)
        file.rename(folder / file.name)
    manifest = work.split("--adopt")
    assert all(path.startswith(split) for path, split in manifest.splits.items() if split != "excluded")
    assert manifest.sizes == (60, 11, 11)
    assert most_shared(manifest, places) < 0.14
    work.run("check", "splits")


def test_new_frames_that_would_join_two_splits_are_excluded(work):
    places = pan(work, [*range(20), *range(40, 60)])
    work.classes(other=30)
    work.split("--labels", "none")
    work.run("move", "splits", "--to", "train", "--where", "filename < x0300 and 'y0000'")
    work.run("move", "splits", "--to", "val", "--where", "filename > x0300 and 'y0000'")
    before = work.manifest().splits
    places |= pan(work, range(20, 40))
    manifest = work.split()
    assert before.items() <= manifest.splits.items()
    assert 9 <= len(manifest.where(split="excluded")) < 20
    assert most_shared(manifest, places) < 0.14
    work.run("check", "splits")


def test_shots_of_one_part_are_never_cut(work):
    random = np.random.default_rng(0)
    for part in "abc":
        for number in range(100 if part == "a" else 10):
            work.save(f"images/{part}{number}.png", shot(picture(part, (96, 96)), random))
    manifest = work.split()
    assert manifest.sizes == (100, 10, 10)
    assert len({(path[0], split) for path, split in manifest.splits.items()}) == 3
