from collections import Counter

import pytest


@pytest.fixture
def plant(work):
    """100 parts: two lines, five days, and every fourth part bad."""
    work.images(f"line{n % 2 + 1}/d{n // 20 + 8}-{'bad' if n % 8 < 2 else 'good'}-x{n}.png" for n in range(100))
    work.write("dl-split.yaml", "pattern: '{line}/d{day:d}-{label}-*'\n")


def test_drawing_from_the_union_of_sets(work):
    sizes = {"A": 20, "B": 10, "C": 40, "D": 6}
    work.images(
        f"{folder}/{('dent', 'rust', 'chip')[n % 3]}{n}.png" for folder, size in sizes.items() for n in range(size)
    )
    for name in "ABC":
        work.run("sets", "add", name, "--where", f"folder = {name}")
    options = [
        "--pattern",
        "{label}{n:d}",
        "--train-percent",
        "50",
        *(word for name in "ABC" for word in ("--from-set", name)),
    ]
    manifest = work.split(*options)
    assert manifest.sizes == (35, 0, 41)
    assert set(manifest.where(split="train").column("label").values()) == {"dent", "rust", "chip"}
    assert manifest.where(sets="").sizes == (0, 0, 6)

    with_val = work.split(*options, "--val-of-train", "20", "--redraw")
    assert with_val.sizes == (28, 7, 41)
    redrawn = work.split("--redraw-val", "--seed", "5")
    assert redrawn.sizes == (28, 7, 41)
    assert redrawn.where(split="test") == with_val.where(split="test")
    assert redrawn.where(split="val").keys() != with_val.where(split="val").keys()
    work.run("check", "splits")


@pytest.mark.parametrize(
    ("count", "sizes"), [("rest/20/10", (70, 20, 10)), ("30/5/rest", (30, 5, 65)), ("40/10/10", (40, 10, 10))]
)
def test_counts(work, plant, count, sizes):
    manifest = work.split("--count", count)
    assert manifest.sizes == sizes
    assert manifest.where(label="bad").sizes == pytest.approx([size * 0.26 for size in sizes], abs=1)
    assert work.split("--relink") == manifest
    assert not work.json("check", "splits").findings("size-off")


def test_counts_per_class(work, plant):
    manifest = work.split("--count", "rest/5/3", "--per-class")
    assert (manifest.where(label="bad").sizes, manifest.where(label="good").sizes) == ((18, 5, 3), (66, 5, 3))
    assert "the class 'bad'" in work.refused("split", "images", "--count", "rest/20/20", "--per-class", "--redraw")


def test_held_out_images_are_test_and_the_rest_keeps_its_proportions(work, plant):
    manifest = work.split("--hold-out", "day >= 11", "--ratio", "60/20/20")
    assert manifest.where(day="11").sizes == manifest.where(day="12").sizes == (0, 0, 20)
    assert manifest.sizes == (45, 15, 40)
    assert not work.json("check", "splits").findings("size-off")


def test_a_held_out_image_takes_its_group_along(work):
    work.images(f"p{part}_{view}.png" for part in range(20) for view in ("top", "side"))
    manifest = work.split("--hold-out", "filename = p3_top.png")
    assert manifest.splits["p3_side.png"] == "test"
    assert manifest.sizes == (28, 8, 4)


def test_only_the_images_that_match_take_part(work, plant):
    manifest = work.split("--where", "line = line1")
    assert manifest.sizes == manifest.where(line="line1").sizes == (35, 10, 5)
    assert set(manifest.where(line="line2").column("note").values()) == {"outside --where"}


def test_training_on_good_keeps_every_view_of_a_bad_part_out(work):
    work.images(
        f"p{n}_{view}_{'bad' if n < 6 and view == 'top' else 'good'}.png" for n in range(26) for view in ("top", "side")
    )
    manifest = work.split("--train-on", "good")
    assert manifest.where(label="bad").sizes == (0, 4, 2)
    assert not [path for path in manifest.where(split="train") if int(path[1:].split("_")[0]) < 6]
    assert manifest.sizes == (28, 16, 8)
    work.run("check", "splits")

    [trained, *_] = manifest.where(split="train").column("object").values()
    work.image(f"images/{trained}_base_bad.png")
    assert set(work.split().where(object=trained).splits.values()) == {"excluded"}


def test_stratified_fields_are_balanced_within_each_class(work, plant):
    manifest = work.split("--stratify", "day", "--ratio", "50/25/25")
    for day in range(8, 13):
        assert manifest.where(day=str(day)).sizes == (10, 5, 5)
        assert min(manifest.where(day=str(day), label="bad").sizes) >= 1


def test_folds_are_even_stratified_and_kept(work, plant):
    manifest = work.split("--folds", "5")
    assert Counter(manifest.column("fold").values()) == {"": 10} | dict.fromkeys("12345", 18)
    assert set(manifest.where(fold="").splits.values()) == {"test"}
    assert {len(manifest.where(fold=fold, label="bad")) for fold in "12345"} <= {4, 5}
    work.images(f"line1/d13-good-y{n}.png" for n in range(10))
    grown = work.split("--new", "train")
    assert manifest.column("fold").items() <= grown.column("fold").items()
    assert len(grown.where(fold="3")) == 20


def test_ordering_puts_the_earliest_in_train(work, plant):
    manifest = work.split("--order-by", "day", "--ratio", "60/20/20")
    days = {split: set(manifest.where(split=split).column("day").values()) for split in ("train", "val", "test")}
    assert days == {"train": {"8", "9", "10"}, "val": {"11"}, "test": {"12"}}


def test_dates_in_a_table_are_ordered_as_dates_or_refused(work):
    work.images(f"{name}.png" for name in "abc")
    work.write("images/labels.csv", "path;label;day\na.png;x;01.03.2024\nb.png;x;02.02.2024\nc.png;x;03.01.2024\n")
    assert list(work.split("--order-by", "day").splits.values()) == ["test", "val", "train"]
    work.write("images/labels.csv", "path,label,day\na.png,x,01/03/2024\nb.png,x,02/02/2024\nc.png,x,03/01/2024\n")
    assert "which number is the month" in work.refused("split", "images", "--redraw")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--order-by", "day", "--folds", "3"], "--order-by cannot be used with --folds"),
        (["--hold-out", "not trained"], "depends on the split"),
        (["--stratify", "split"], "depends on the split"),
        (["--from-set", "Untested"], "depends on the split"),
        (["--from-set", "untestd"], "Did you mean 'Untested'"),
        (["--hold-out", "day = 99"], "matches no image"),
        (["--stratify", "lines"], "Did you mean 'line'"),
        (["--train-on", "god"], "Did you mean 'good'"),
        (["--folds", "95"], "fewer folds"),
    ],
)
def test_what_makes_no_sense_is_refused_by_name(work, plant, options, words):
    work.run("sets", "add", "Untested", "--where", "trained")
    assert words in work.refused("split", "images", *options)


def test_an_unlabelled_view_of_a_training_part_is_excluded_until_it_is_labelled(work):
    work.images(f"p{n}_top_{'good' if n % 2 else 'bad'}.png" for n in range(10))
    work.images(f"p{n}_side.png" for n in range(10))
    manifest = work.split()
    assert Counter(manifest.where(label="").splits.values()).keys() == {"excluded", "test"}
    work.run("label", "splits", "--to", "good", "--where", "not labeled")
    assert not work.manifest().where(split="excluded")
    assert work.manifest().spanning("object") == set()
