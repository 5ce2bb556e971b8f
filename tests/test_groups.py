import re
from collections import Counter
from pathlib import Path

import numpy as np
from drawn import part, photo, shot
from PIL import Image, ImageOps
from support import picture, read_csv

from dl_split.manifest.split_yaml import SEARCH


def test_views_copies_and_roboflow_variants_stay_together(work):
    work.images(
        f"p{part:02}_{view}_{'bad' if part % 3 else 'good'}.png" for part in range(12) for view in ("top", "side")
    )
    work.copy("images/p03_top_good.png", "images/again_good.png")
    work.images(f"nut_good_jpg.rf.{digit * 32}.png" for digit in "ab")
    groups = work.split().column("group")
    assert groups["again_good.png"] == groups["p03_top_good.png"] == groups["p03_side_good.png"]
    assert len(set(groups.values())) == 13
    assert len(set(work.split("--object", "none", "--redraw").column("group").values())) == 26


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
    assert not work.json("check", "splits", code=None).findings("leak")


def test_turning_the_search_on_later_mends_the_leaks_that_it_finds(work):
    work.classes(a=10)
    work.image("images/a/twin.jpg", "images/a/a000.png")
    work.split("--similar", "off")
    work.run("move", "splits", "--to", "test", "twin.jpg")
    work.run("move", "splits", "--to", "val", "a000.png")
    [found] = work.json("update", "splits", "--similar", "on").findings("leak-mended")
    assert found["paths"] == ["a/twin.jpg"]
    assert work.manifest().splits["a/twin.jpg"] == "val"


def parts_with_two_shots(work, count=30):
    """Each part was shot twice, under two serial numbers."""
    random = np.random.default_rng(5)
    for number in range(count):
        subject = part(random)
        for serial in (number, 100 + number):
            work.save(f"images/{serial:03}_top.png", shot(subject, random))


def test_given_ids_are_trusted_over_a_likeness_by_look(work):
    parts_with_two_shots(work)
    assert len(set(work.split("--object", "none").column("group").values())) == 30
    told = work.json("split", "images", "-o", "by-id", "--pattern", "{object}_*")
    manifest = work.manifest("by-id")
    assert len(set(manifest.column("group").values())) == 60
    apart = {n for n in range(30) if manifest.splits[f"{n:03}_top.png"] != manifest.splits[f"{100 + n}_top.png"]}
    [found] = told.findings("look-alikes-apart")
    assert found["severity"] == "warning"
    assert {int(path[:3]) % 100 for path in found["paths"]} == apart


def test_a_copy_links_images_whatever_their_ids(work):
    random = np.random.default_rng(5)
    for serial in range(20):
        work.save(f"images/{serial:03}_top.png", last := photo(random))
    work.save("images/777_top.png", last.rotate(30, Image.Resampling.BICUBIC))
    groups = work.split("--pattern", "{object}_*").column("group")
    assert groups["777_top.png"] == groups["019_top.png"]
    assert len(set(groups.values())) == 20


def test_a_group_that_spoils_the_sizes_names_the_links_to_blame(work):
    random = np.random.default_rng(5)
    for serial in range(20):
        work.save(f"images/{serial:03}_top.png", photo(random))
    for serial in (100, 200):
        for view in range(40):
            work.save(f"images/{serial}_{view}.png", photo(random))
    work.save("images/200_0.png", ImageOps.mirror(Image.open("images/100_0.png")))
    [found] = work.json("split", "images", "--pattern", "{object}_*").findings("large-group")
    assert "80 images" in found["message"]
    assert "100_0.png" in found["message"]
    assert "200_0.png" in found["message"]


def test_a_hold_out_names_the_links_that_drag_other_images_along(work):
    work.classes(day=30, night=6)
    work.image("images/day/twin.jpg", "images/night/night000.png")
    told = work.json("split", "images", "--labels", "none", "--hold-out", "path glob 'night/*'")
    [found] = told.findings("hold-out-widened")
    assert found["paths"] == ["day/twin.jpg"]
    assert "night/night000.png" in found["message"]


def test_what_a_vanished_image_held_together_is_searched_again(work):
    work.classes(other=20)
    random = np.random.default_rng(5)
    subject = photo(random)
    for number in range(12):
        work.save(f"images/other/shot{number}.png", shot(subject, random))
    work.split()
    ends = Counter(link[end] for link in read_csv("splits/links.csv") for end in ("first", "second"))
    Path("images", ends.most_common(1)[0][0]).unlink()
    groups = work.split("--redraw").column("group")
    assert len({group for path, group in groups.items() if "shot" in path}) == 1


def judged_by_an_older_search(work, copies):
    """A split with turned copies of train images in test, which its search did not see."""
    random = np.random.default_rng(5)
    for number in range(100):
        work.save(f"images/{number:03}.png", photo(random, (128, 128)))
    manifest = work.split("--object", "none")
    pairs = list(zip(manifest.where(split="train"), manifest.where(split="test"), strict=False))[:copies]
    for original, copy in pairs:
        work.save(f"images/{copy}", Image.open(f"images/{original}").rotate(30, Image.Resampling.BICUBIC))
    work.run("update", "splits", "--similar", "off")
    settings = Path("splits/split.yaml").read_text()
    settings = re.sub(r"similar: .*", "similar: 'on'", settings).replace(f"search: {SEARCH}\n", "")
    Path("splits/split.yaml").write_text(settings.replace("format: 2", "format: 1"))
    return pairs


def test_a_split_from_an_older_search_fails_its_check_until_an_update_mends_it(work):
    pairs = judged_by_an_older_search(work, 2)
    before = work.snapshot("splits")
    assert len(work.json("check", "splits", code=1).findings("leak")) == 2
    assert work.json("export", "splits", "-o", "export", code=None).findings("search-outdated")
    assert work.snapshot("splits") == before
    work.run("update", "splits")
    assert {work.manifest().splits[copy] for _, copy in pairs} == {"train"}
    assert f"search: {SEARCH}" in Path("splits/split.yaml").read_text()
    work.run("check", "splits")


def test_an_update_advises_a_redraw_where_mending_would_gut_test(work):
    judged_by_an_older_search(work, 8)
    assert "--redraw" in work.refused("update", "splits")
    assert work.split("--redraw").sizes == (70, 20, 10)
    work.run("check", "splits")
