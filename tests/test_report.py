"""The reports: their files, their formats and the page in a browser."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from drawn import photo
from PIL import Image

HOSTILE = "<img src=x onerror=alert(1)>_bad.png"
HOSTILE_LABEL = '"><script>alert(2)</script>[bold]|*x*'
QUICK = ("--similar", "off", "--jobs", "1")


def two_lines(work):
    work.images(f"line{1 + n % 2}/{n}_{'bad' if n % 3 == 0 else 'good'}.png" for n in range(24))


def test_report_files_are_the_same_bytes_in_another_place(work, tmp_path, monkeypatch):
    two_lines(work)
    shutil.copytree(work.folder / "images", work.folder / "elsewhere/images")
    work.split(*QUICK)
    monkeypatch.setenv("DL_SPLIT_CACHE_DIR", str(work.write("not-a-folder", "")))
    work.run("split", "elsewhere/images", "-o", "elsewhere/splits", *QUICK)
    for name in ("coverage.json", "report.html"):
        written = (work.folder / "splits" / name).read_bytes()
        assert written == (work.folder / "elsewhere/splits" / name).read_bytes()
        assert str(tmp_path).encode() not in written


def test_split_check_and_report_give_the_same_page(work):
    two_lines(work)
    work.split(*QUICK)
    work.run("check", "splits", "--html", "checked.html")
    reported = work.json("report", "splits", "--html", "new/reported.html").json
    pages = {(work.folder / name).read_bytes() for name in ("splits/report.html", "checked.html", "new/reported.html")}
    assert len(pages) == 1
    assert reported["coverage"] == json.loads((work.folder / "splits/coverage.json").read_text())["coverage"]
    assert "Name a file" in work.refused("report", "splits", "--html", "new")


def test_a_move_renews_the_reports(work):
    two_lines(work)
    work.split(*QUICK)
    work.run("move", "splits", "--to", "test", "--where", "sets = line2")
    [by_set] = json.loads((work.folder / "splits/coverage.json").read_text())["coverage"]["breakdowns"]
    assert by_set["counts"][1]["images"] == [0, 0, 12]
    assert "test has set line2 (12 groups), which train lacks." in (work.folder / "splits/report.html").read_text(
        "utf-8"
    )


@pytest.mark.parametrize("form", ["terminal", "markdown", "json"])
def test_images_with_no_split_and_no_labels(work, form):
    work.images(f"{n}.png" for n in range(5))
    work.write("images/broken.png", b"")
    outcome = work.run("report", "images", *QUICK, "--format", form, "--html", "page.html")
    assert "broken.png" in outcome.out
    assert "no split yet" in (work.folder / "page.html").read_text("utf-8")
    if form == "json":
        assert (outcome.json["coverage"]["splits"], outcome.json["tally"]["total"]["images"]) == (["all"], [5])


def test_annotated_objects_are_counted_against_the_target(work):
    work.write("images/classes.txt", "dent\nrust\n")
    for n in range(20):
        work.image(f"images/images/{n}.png")
        work.write(f"images/labels/{n}.txt", "0 .5 .5 .2 .2\n0 .2 .2 .1 .1\n" + "1 .7 .7 .1 .1\n" * (n % 2))
    work.split(*QUICK)
    assert work.json("report", "splits").json["coverage"]["instances"] == [
        {"name": "dent", "instances": [28, 8, 4], "target": [28, 8, 4]},
        {"name": "rust", "instances": [7, 2, 1], "target": [7, 2, 1]},
    ]


def test_a_thousand_classes_give_a_small_page_that_says_what_it_leaves_out(work):
    work.images(f"{n}.png" for n in range(50))
    rows = (f"{n}.png," + "|".join(f"{'long' * 50}{n * 20 + k}" for k in range(20)) for n in range(50))
    work.write("images/labels.csv", "path,label\n" + "\n".join(rows))
    work.split(*QUICK, "--ratio", "100/0/0")
    page = (work.folder / "splits/report.html").read_text("utf-8")
    assert "The 50 largest of 1,000" in page
    assert "A sample of" in page
    assert len(page) < 500_000


def hostile_split(work):
    two_lines(work)
    work.save(f"images/line1/{HOSTILE}", Image.new("RGB", (48, 48), (200, 30, 30)))
    work.split(*QUICK)
    work.run("label", "splits", "--to", HOSTILE_LABEL.replace("|", "\\|"), "line2/1_good.png")


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_names_stay_text_in_the_terminal_and_in_markdown(work):
    hostile_split(work)
    terminal = work.run("report", "splits").out
    assert HOSTILE in terminal
    assert HOSTILE_LABEL in terminal
    markdown = work.run("report", "splits", "--format", "markdown").out
    assert "<" not in markdown
    assert r"&lt;/script&gt;\[bold\]\|\*x\*" in markdown


def test_the_page_in_a_browser(work, browser):
    hostile_split(work)
    manifest, address = work.manifest(), (work.folder / "splits/report.html").as_uri()
    page, trouble, requests = browser.new_page(viewport={"width": 360, "height": 800}), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: trouble.append(happened))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)

    def shown():
        return set(page.locator("#gallery .tile:visible").evaluate_all("tiles => tiles.map(tile => tile.title)"))

    assert page.locator("section > h2").all_inner_texts() == ["Findings", "Counts", "Coverage", "Images"]
    assert HOSTILE in page.inner_text("#gallery")
    assert HOSTILE_LABEL in page.inner_text("#counts")
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    red = page.locator("#gallery .tile", has_text="onerror").locator(".picture")
    red.screenshot(path=work.folder / "tile.png")
    with Image.open(work.folder / "tile.png") as tile:
        assert tile.getpixel((tile.width // 2, tile.height // 2))[:3] == pytest.approx((200, 30, 30), abs=12)

    assert shown() == set(manifest)
    page.focus("select[name=split]")
    page.keyboard.press("ArrowDown")
    assert shown() == set(manifest.where(split="train"))
    page.select_option("select[name=label]", label="bad")
    page.select_option("select[name=set]", label="line2")
    assert shown() == set(manifest.where(split="train", label="bad", sets="line2")) != set()

    every_class = page.locator(".ranges:visible").inner_html()
    page.select_option("select[name=class]", label="good")
    assert page.locator(".ranges:visible").inner_html() != every_class

    light = page.evaluate("getComputedStyle(document.body).color")
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).color") != light
    assert trouble == []
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_a_leak_is_shown_first_with_its_images_side_by_side(work):
    work.images(f"{split}/{label}/{split}{n}.png" for split in ("train", "test") for label in "ab" for n in range(3))
    work.copy("images/train/a/train0.png", "images/test/a/again.png")
    work.run("check", "images", *QUICK, "--html", "page.html", code=1)
    page = (work.folder / "page.html").read_text("utf-8")
    assert page.index("Not ready to train on") < page.index("By class") < page.index("Leak: ")
    linked = page[page.index("Leak: ") : page.index("Each class in each split")]
    assert "train/a/train0.png" in linked
    assert "test/a/again.png" in linked
    assert [proof["groups"] for proof in work.json("report", "images", *QUICK).json["coverage"]["proof"]] == [3, 3]


def test_the_part_that_two_tiles_share_is_outlined_on_both(work):
    work.classes(other=20)
    scene = photo(np.random.default_rng(0), (192, 128))
    work.save("images/other/left.png", scene.crop((0, 0, 128, 128)))
    work.save("images/other/right.png", scene.crop((64, 0, 192, 128)))
    work.split()
    page = Path("splits/report.html").read_text(encoding="utf-8")
    assert "pixels, 50% shared" in page
    outlines = re.findall(r'aria-label="other/(\w+).png"[^>]*><svg.*?points="(.*?)"', page)
    across = {name: [float(point.split(",")[0]) for point in points.split()] for name, points in outlines}
    assert (min(across["left"]), max(across["left"])) == pytest.approx((0, 1), abs=0.02)
    assert (min(across["right"]), max(across["right"])) == pytest.approx((-1, 0), abs=0.02)
