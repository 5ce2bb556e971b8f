"""Each problem that is planted gets its finding, and fair data gets none."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter
from support import picture

COVERAGE_CODES = {"outside-train", "coverage-gap", "shortcut", "small-test", "odd-images", "not-represented"}
PLAIN = ("--similar", "off", "--object", "none", "--jobs", "1")
FOLDERS = {"train": 30, "val": 10, "test": 12}


def lit(subject, exposure=1.0, size=(32, 32)):
    return picture(subject, size).point(lambda level: level * exposure)


def bar(degrees=0, length=20, size=(64, 64), level=200):
    """A bright part on a dark, plain background."""
    image, (x, y) = Image.new("L", size, 30), (side // 2 for side in size)
    ImageDraw.Draw(image).rectangle((x - length, y - length // 3, x + length, y + length // 3), level)
    return image.rotate(degrees, Image.Resampling.BILINEAR, fillcolor=30)


def existing_split(work, draw):
    """Good and bad images in train, val and test. `draw` takes the split, the label and a number."""
    for split, size in FOLDERS.items():
        for label in ("good", "bad"):
            for n in range(size):
                work.save(f"images/{split}/{label}/{split}{n}.png", draw(split, label, n))


def report(work, *options, target="images"):
    return work.json("report", target, *PLAIN, *options)


def codes(outcome):
    return {found["code"] for found in outcome.json["findings"]} & COVERAGE_CODES


@pytest.mark.parametrize(
    ("change", "direction"),
    [
        (lambda image: image.point(lambda level: level // 2), "darker"),
        (lambda image: image.resize((48, 48)), "larger"),
        (lambda image: image.filter(ImageFilter.GaussianBlur(1.5)), "more blurred"),
        (lambda image: Image.merge("RGB", (image.point(lambda level: level + 20), image, image)), "redder"),
    ],
    ids=["dark", "large", "blurred", "red"],
)
def test_test_images_that_differ_from_train(work, change, direction):
    existing_split(work, lambda *key: change(lit(key)) if key[0] == "test" else lit(key))
    [found] = report(work).findings("outside-train")
    assert found["severity"] == "warning"
    assert found["message"].startswith(f"test is {direction} than train: 24 of 24 groups")
    assert {path.split("/")[0] for path in found["paths"]} == {"test"}


def test_one_class_that_differs_is_found_although_train_covers_it_with_another(work):
    existing_split(work, lambda s, label, n: lit((s, label, n), 0.5 if label == "good" or s == "test" else 1))
    [drift, *_] = report(work).json["coverage"]["drifts"]
    assert (drift["label"], drift["split"], drift["direction"]) == ("bad", "test", "darker")


def test_turned_parts_in_test_but_not_upright_parts_that_straddle_ninety_degrees(work):
    def turned(split, label, n):
        angle = {"train": 88 if n else 92, "val": 92, "test": 50}[split]
        return bar(angle, level=150 + n + 40 * (label == "bad") * (n % 2) + len(split) % 3)

    existing_split(work, turned)
    drifts = [d for d in report(work).json["coverage"]["drifts"] if d["property"] == "part_rotation"]
    assert [(d["split"], d["direction"]) for d in drifts] == [("test", "turned clockwise")]


def test_properties_are_filter_names_and_do_not_depend_on_the_other_images(work):
    work.save("images/part.png", bar(30, 40, (200, 120)))
    names = "path,brightness,sharpness,warmth,background_level,part_scale,part_rotation"

    def listed(*options):
        return work.run("ls", "images", "--show", names, "--format", "csv", "-j", "1", *options).out.splitlines()[1:]

    [alone] = listed()
    background, scale, rotation = map(float, alone.split(",")[4:])
    assert background == pytest.approx(30 / 255, abs=0.005)
    assert scale == pytest.approx(np.sqrt(81 * 27 / (200 * 120)), rel=0.1)
    assert rotation == pytest.approx(30, abs=2)
    work.save("images/part.png", bar(30, 40, (200, 120)), compress_level=1)  # New bytes, so it is measured again.
    for n, size in enumerate([(1, 1), (2, 7), (32, 32), *[(200, 120)] * 20]):
        work.image(f"images/texture{n}.png", size=size)
    assert listed("--where", "part_rotation > 20") == [alone]


def lines(work, line_of):
    for split, size in FOLDERS.items():
        for label in ("good", "bad"):
            for n in range(size):
                work.image(f"images/{split}/{line_of(split, label, n)}_{label}_{split}{n}.png", size=(24, 24))
    return report(work, "--pattern", "{line}_{label}_*")


def test_a_line_missing_from_train(work):
    outcome = lines(work, lambda split, label, n: 3 if split == "test" and n < 4 else 1 + n % 2)
    [found] = outcome.findings("coverage-gap")
    assert found["message"] == "test has line 3 (8 groups), which train lacks."
    assert (found["severity"], len(found["paths"])) == ("warning", 8)
    [by_line] = outcome.json["coverage"]["breakdowns"]
    assert [row["images"] for row in by_line["counts"]] == [[30, 10, 8], [30, 10, 8], [0, 0, 8]]


def test_bad_parts_of_one_line_missing_from_train(work):
    outcome = lines(work, lambda split, label, n: 1 if label == "bad" and split != "test" else 1 + n % 2)
    [found] = outcome.findings("coverage-gap")
    assert found["message"] == "test has bad images of line 2 (6 groups), which train lacks."


def test_a_gap_that_may_be_chance_is_listed_but_no_finding(work):
    outcome = lines(work, lambda split, label, n: 3 if (split, label, n) == ("test", "bad", 0) else 1 + n % 2)
    assert [(gap["value"], gap["cause"]) for gap in outcome.json["coverage"]["gaps"]] == [("3", "may be chance")]
    assert not outcome.findings("coverage-gap")


def test_a_line_that_was_held_out_is_a_note_and_passes_a_strict_check(work):
    for n in range(80):
        line = "night" if n < 14 else "day"
        work.save(f"images/{line}/{n}_{'good' if n % 2 else 'bad'}.png", lit(n, 0.5 if line == "night" else 1))
    work.split(*PLAIN, "--hold-out", "sets = night", "--ratio", "60/22/18")
    outcome = work.json("check", "splits", "--strict")
    assert [found["severity"] for code in ("coverage-gap", "outside-train") for found in outcome.findings(code)] == [
        "info",
        "info",
    ]


def test_bad_images_may_look_different_where_train_holds_none(work):
    for n in range(70):
        work.save(f"images/{n}_{'bad' if n < 30 else 'good'}.png", lit(n, 0.6 if n < 30 else 1))
    work.split(*PLAIN, "--train-on", "good")
    assert not work.json("report", "splits").findings("outside-train")


@pytest.mark.parametrize(
    "options", [(), ("--pattern", "{day:%Y-%m-%d}/*")], ids=["without a pattern", "with a pattern"]
)
def test_bad_parts_all_shot_on_one_day(work, options):
    work.images(f"2026-03-0{1 + n % 4}/{n}_good.png" for n in range(48))
    work.images(f"2026-03-02/{n}_bad.png" for n in range(100, 120))
    [found] = report(work, *options).findings("shortcut")
    assert found["message"].startswith(f"bad can be told from {'day' if options else 'date'} alone")
    assert found["message"].endswith("2026-03-02 in 20 of its 20 groups, and in 12 of the other 48.")


@pytest.mark.parametrize(
    ("clue", "suffix", "exposure", "side"),
    [("file format", "bmp", 1, 32), ("brightness", "png", 0.6, 32), ("image size", "png", 1, 40)],
)
def test_a_label_that_shows_in_the_files_themselves(work, clue, suffix, exposure, side):
    for n in range(20):
        work.save(f"images/{n}_good.png", lit(n))
        work.save(f"images/{n + 50}_bad.{suffix}", lit(n + 50, exposure, (side, side)))
    [shortcut] = report(work).json["coverage"]["shortcuts"]
    assert (shortcut["clue"], shortcut["accuracy"]) == (clue, 1)


def test_many_views_of_a_few_parts_are_no_evidence(work):
    """Two dark bad parts are chance, however often they were photographed."""
    for part in range(8):
        for view in range(15):
            work.save(
                f"images/p{part}_{view}_{'bad' if part < 2 else 'good'}.png", lit((part, view), 1 - 0.3 * (part < 2))
            )
    assert not work.json("report", "images", "--pattern", "{object}_*", "--similar", "off").findings("shortcut")
    assert report(work).findings("shortcut")


def test_a_field_that_restates_the_label_is_no_shortcut(work):
    work.images(f"{'bad_dent' if n % 2 else 'good_clean'}_{n}.png" for n in range(40))
    assert not report(work, "--pattern", "{label}_{defect}_*").findings("shortcut")
    assert report(work, "--pattern", "{label}_{camera}_*").findings("shortcut")
    work.images((f"{'bad_NG' if n % 2 else 'good_OK'}_{n}.png" for n in range(40)), under="sorted")
    assert not report(work, "--pattern", "{label}_{bin}_*", target="sorted").findings("shortcut")


@pytest.mark.parametrize(("parts", "recall", "more"), [(2, "22%", 27), (4, "47%", 25)])
def test_what_a_few_bad_parts_in_test_can_prove(work, parts, recall, more):
    for label, size in (("good", 12), ("bad", parts)):
        work.images(
            f"{s}/{s}{label[0]}{n}_{v}_{label}.png" for s in ("train", "test") for n in range(size) for v in "xyz"
        )
    outcome = work.json("report", "images", "--pattern", "{object}_*", "--similar", "off")
    [found] = outcome.findings("small-test")
    assert (
        found["message"] == f"test has {parts} groups of bad: even a perfect result only shows recall above {recall}."
    )
    assert f"90% takes {more} more" in found["remedy"]
    assert found["severity"] == "info"
    assert outcome.json["coverage"]["proof"][0]["images"] == 3 * parts


def test_odd_images(work):
    work.images(f"{n}.png" for n in range(30))
    odd = {
        "blank": Image.new("L", (48, 48), 120),
        "very dark": lit("dark", 0.1, (48, 48)),
        "blown out": lit("bright", 4, (48, 48)),
        "blurred": picture("soft").filter(ImageFilter.GaussianBlur(3)),
        "oddly sized": picture("large", (200, 200)),
    }
    for kind, image in odd.items():
        work.save(f"images/{kind}.png", image)
    outcome = report(work)
    assert {one["kind"]: one["paths"] for one in outcome.json["coverage"]["odd"]} == {k: [f"{k}.png"] for k in odd}
    assert len(outcome.findings("odd-images")) == 1


def test_dark_images_are_not_odd_where_all_are_dark(work):
    for n in range(20):
        work.save(f"images/{n}.png", lit(n, 0.08))
    assert not codes(report(work))


def test_clean_random_data_gets_no_finding_over_twenty_seeds(work):
    """Each seed deals labels, fields and parts anew to the same varied pictures, and draws a split."""
    random = np.random.default_rng(0)
    names = [f"{n}.{random.choice(['png', 'bmp'])}" for n in range(360)]
    for name in names:
        work.save(f"images/{name}", lit(name, random.uniform(0.5, 1), tuple(random.integers(24, 36, 2))))
    for seed in range(20):
        random = np.random.default_rng(seed)
        of_part = [
            f"{random.choice(['good', 'bad'])},p{part},{random.integers(3)},2026-01-{random.integers(10, 28)}"
            for part in range(1200)
        ]
        rows = (f"{name},{of_part[random.integers(1200)]}" for name in names)
        work.write("images/labels.csv", "path,label,object,line,date\n" + "\n".join(rows))
        outcome = work.json("split", "images", "-o", f"splits{seed}", "--seed", seed, "--similar", "off", "-j", "1")
        assert not codes(outcome), f"seed {seed}"
        assert len(json.loads((work.folder / f"splits{seed}/coverage.json").read_text())["coverage"]["breakdowns"]) == 2


def test_runtime_images_that_train_does_not_represent(work):
    random = np.random.default_rng(1)

    def part(**changes):
        return bar(random.uniform(-10, 10), **{"level": int(random.integers(170, 230))} | changes)

    for n in range(60):
        work.save(f"images/{n}.png", part())
    for n in range(30):
        work.save(f"usual/{n}.png", part())
        work.save(f"today/{n}.png", part(level=90) if n < 10 else part())
    work.save("today/hand.png", picture("hand", (64, 64)))
    work.split(*PLAIN)
    assert not codes(work.json("report", "splits", "--against", "usual"))

    outcome = work.json("report", "splits", "--against", "today", "--html", "today.html")
    strange = {f"{n}.png" for n in range(10)} | {"hand.png"}
    assert {one["path"] for one in outcome.json["against"]["least_represented"][:11]} == strange
    [found] = outcome.findings("not-represented")
    assert strange <= set(found["paths"])
    assert len(found["paths"]) <= 13
    assert "hand.png" in (work.folder / "today.html").read_text("utf-8")


def test_runtime_images_need_a_train_to_compare_with(work):
    work.images(["a.png", "b.png"])
    work.image("today/c.png")
    assert "too few" in work.refused("report", "images", "--against", "today")
    assert "nowhere" in work.refused("report", "images", "--against", "nowhere")
