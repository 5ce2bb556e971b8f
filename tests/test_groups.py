import itertools
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support import picture, read_csv

from dl_split.core.columns import texts
from dl_split.dataset.labels.words import VerdictWords
from dl_split.dataset.object_ids import guess_depth, guessed_ids


def guess(names, label=lambda name: ""):
    depth = guess_depth(texts(names), texts(map(label, names)), VerdictWords())
    return guessed_ids(texts(names), depth)[0] if depth else None


def family(form, parts=range(17, 37), views=("top", "side", "base")):
    return [
        form.format(part=part, view=view, lot=part // 4, day=part // 4) + ".png" for part in parts for view in views
    ]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (family("p{part:03}_{view}"), "p017"),
        (family("p{part:03}{view}", views="ab"), "p017"),
        (family("{part}_{view}", views=range(4)), "17"),
        (family("line1_p{part}_{view}_ok"), "line1_p17"),
        (family("lot{lot}_p{part}_{view}"), "lot4_p17"),
        (family("2024030{day}_p{part}_{view}"), "20240304_p17"),
        (family("p{part}_cam{view}", views=("1_exp1", "1_exp2", "2_exp1", "2_exp2")), "p17"),
        (family("240301_1015{part}_CAM{view}", views=(1, 2)), "240301_101517"),
        (family("p{part}_{view}", views=range(50)), "p17"),
        (family("cam{view}_SN{part}_OK", views=(1, 2)), "SN17"),
        (family("OK/SN10{part}/{view}"), "SN1017"),
        (family("{view}_{part}", views=("crack", "rust")), None),
        (family("exp{view}_num_{part}", views=range(6), parts=range(100, 160)), None),
        (family("2024-03-{part}_{view}", parts=range(10, 30)), None),
        ([f"{n * 2654435761 % 2**64 * 40503:024x}.png" for n in range(1, 400)], None),
    ],
)
def test_object_ids_are_guessed_from_small_families_of_names(names, expected):
    assert guess(names) == expected


def test_neither_labels_nor_classes_are_mistaken_for_objects():
    assert guess(family("part_{part}_{view}", views=("good", "bad")), lambda name: name[8:]) is None
    assert guess(family("class{part}_{view}", views=range(20)), lambda name: name[:7]) is None


def test_views_copies_and_roboflow_variants_stay_together(work):
    work.images(
        f"p{part:02}_{view}_{'bad' if part % 3 else 'good'}.png" for part in range(12) for view in ("top", "side")
    )
    work.copy("images/p03_top_good.png", "images/again_good.png")
    work.images(f"nut_good_jpg.rf.{digit * 32}.png" for digit in "ab")
    groups = work.split().column("group")
    assert groups["again_good.png"] == groups["p03_top_good.png"] == groups["p03_side_good.png"]
    assert len(set(groups.values())) == 13
    assert len(set(work.split("--object", "none", "--redraw").column("group").values())) == 25


def test_an_object_id_may_be_made_of_several_fields(work):
    work.images(f"{line}/{part}-{view}.png" for line in ("lot1", "lot2") for part in "abcde" for view in "xy")
    manifest = work.split("--pattern", "{lot}/{part}-*", "--object", "lot,part")
    assert len(set(manifest.column("group").values())) == 10
    assert manifest.spanning("object") == set()


def test_a_group_is_explained_link_by_link(work):
    work.classes(a=8, b=8)
    work.copy("images/a/a000.png", "images/a/copy.png")
    work.save("images/b/flip.png", picture("images/a/a000.png").transpose(Image.Transpose.FLIP_LEFT_RIGHT))
    result = work.json("split", "images")
    assert result.findings("linked-labels-differ")[0]["paths"] == ["a/a000.png", "b/flip.png"]
    rows = work.json("ls", "splits", "--group-of", "images/a/copy.png").json
    assert [row["path"] for row in rows] == ["a/a000.png", "a/copy.png", "b/flip.png"]
    assert [link["kind"] for link in rows[0]["links"]] == ["copy", "similar"]
    assert "flipped" in work.run("ls", "splits", "--group-of", "flip.png").out


def test_the_config_can_declare_a_pair_distinct(work):
    work.classes(a=10)
    work.image("images/a/twin.jpg", "images/a/a000.png")
    work.split()
    assert len(read_csv("splits/links.csv")) == 1
    work.write("dl-split.yaml", "distinct:\n  - [a/twin.jpg, a000.png]\n")
    assert len(set(work.split().column("group").values())) == 11
    work.run("move", "splits", "--to", "test", "twin.jpg")
    work.run("move", "splits", "--to", "train", "a000.png")
    work.run("check", "splits")


def test_turning_the_search_on_later_mends_the_leaks_that_it_finds(work):
    work.classes(a=10)
    work.image("images/a/twin.jpg", "images/a/a000.png")
    work.split("--similar", "off")
    work.run("move", "splits", "--to", "test", "twin.jpg")
    work.run("move", "splits", "--to", "val", "a000.png")
    [found] = work.json("update", "splits", "--similar", "on").findings("leak-mended")
    assert found["paths"] == ["a/twin.jpg"]
    assert work.manifest().splits["a/twin.jpg"] == "val"


def film(work, frames, name="clip", folder="images"):
    """A slow pan over a texture: each frame is like its neighbours, and unlike those far away."""
    random = np.random.default_rng(sum(name.encode()))
    scene = Image.fromarray(random.integers(0, 256, (32, 32 + 2 * max(frames)), np.uint8))
    scene = scene.resize((4 * scene.width, 128), Image.Resampling.BICUBIC)
    for frame in frames:
        work.save(f"{folder}/{name}{frame:03}.png", scene.crop((3 * frame, 0, 3 * frame + 128, 128)))


def crossings(manifest):
    splits = manifest.splits
    links = [(splits[link["first"]], splits[link["second"]]) for link in read_csv("splits/links.csv")]
    ordered = list(splits.values())
    return [pair for pair in [*links, *itertools.pairwise(ordered)] if len(set(pair) - {"excluded"}) > 1]


def test_a_video_is_cut_where_the_splits_meet(work):
    film(work, range(100))
    manifest = work.split()
    assert crossings(manifest) == []
    assert sum(manifest.sizes) >= 80
    assert np.array(manifest.sizes) / sum(manifest.sizes) == pytest.approx([0.7, 0.2, 0.1], abs=0.06)
    before = work.snapshot("splits")
    work.run("update", "splits", "--relink")
    work.run("check", "splits")
    assert work.snapshot("splits") == before


def test_a_copy_of_a_cut_frame_is_cut_too(work):
    film(work, range(60))
    [cut, *_] = work.split().where(split="excluded")
    work.copy(f"images/{cut}", "images/a-copy.png")
    assert work.split().splits["a-copy.png"] == "excluded"


def test_an_adopted_video_keeps_its_split_but_for_the_frames_at_the_seams(work):
    film(work, range(100))
    for frame, file in enumerate(sorted(Path("images").iterdir())):
        folder = Path("images", "train" if frame < 60 else "val" if frame < 80 else "test")
        folder.mkdir(exist_ok=True)
        file.rename(folder / file.name)
    manifest = work.split("--adopt")
    assert all(path.startswith(split) for path, split in manifest.splits.items() if split != "excluded")
    assert sum(manifest.sizes) >= 80
    work.run("check", "splits")


def test_many_shots_of_one_part_are_never_cut(work):
    random = np.random.default_rng(0)
    for part in "abc":
        for shot in range(40):
            pixels = np.asarray(picture(part, (96, 96))) * random.uniform(0.8, 1) + random.normal(0, 3, (96, 96))
            work.save(f"images/{part}{shot}.png", Image.fromarray(pixels.clip(0, 255).astype(np.uint8)))
    manifest = work.split()
    assert manifest.sizes == (40, 40, 40)
    assert len({(path[0], split) for path, split in manifest.splits.items()}) == 3


def test_a_new_frame_that_would_join_two_splits_is_excluded(work):
    film(work, range(60))
    gap = {file: file.read_bytes() for file in sorted(Path("images").iterdir())[24:40]}
    for file in gap:
        file.unlink()
    work.classes(other=30)
    work.split("--labels", "none")
    work.run("move", "splits", "--to", "train", "--where", "filename < clip030 and 'clip'")
    work.run("move", "splits", "--to", "val", "--where", "filename > clip030 and 'clip'")
    before = work.manifest().splits
    for file, data in gap.items():
        file.write_bytes(data)
    manifest = work.split()
    assert before.items() <= manifest.splits.items()
    assert 0 < len(manifest.where(split="excluded")) < len(gap)
    work.run("check", "splits")
