"""The review page in a real browser, through to `corrections.csv` and a second experiment."""

import http.client
import io
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from support import COMMAND, picture, posix_only, read_csv

expect = pytest.importorskip("playwright.sync_api").expect


@contextmanager
def serving(*arguments):
    command = [*COMMAND, "review", *(arguments or ["splits"]), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process.stdout.readline().strip(), process
        finally:
            process.kill()


@pytest.fixture
def manifest(work):
    """Two links, of which one joins two labels; a blank frame; and two unlabelled images."""
    work.classes(good=14, bad=14)
    work.image("images/good/twin.jpg", "images/good/good000.png")
    for name in ("again", "once more"):
        work.image(f"images/bad/{name}.jpg", "images/good/good001.png", (60 + len(name),) * 2)
    work.save("images/good/blank.png", Image.new("L", (48, 48), 128))
    work.images(["unsorted/u.png", "unsorted/v.png"])
    return work.split("--object", "none")


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    yield page
    page.close()
    assert not errors


def tab(page, name):
    return page.locator(f"[data-queue={name}]")


def press(page, key, queue, left):
    page.keyboard.press(key)
    expect(tab(page, queue)).to_contain_text(f"· {left}")


def shown(page):
    page.locator("figure").first.wait_for()
    return page.locator("figcaption bdi").all_inner_texts()


def second(work):
    work.run("split", "images", "-o", "second", "--object", "none", "--seed", "5", "--redraw")
    return work.manifest("second")


def test_a_link_takes_one_key_and_can_be_undone_after_a_reload(work, manifest, page):
    with serving() as (url, _):
        page.goto(url)
        first = shown(page)
        assert page.locator("polygon").count() == 2
        assert page.locator("image.blink").count() == 1
        press(page, "d", "links", 2)
        assert [(row["kind"], row["path"], row["other"]) for row in read_csv("corrections.csv")] == [("unlink", *first)]
        page.reload()
        assert shown(page) != first
        press(page, "u", "links", 3)
        expect(page.locator("figcaption bdi")).to_have_text(first)
        assert not read_csv("corrections.csv")
        for left in (2, 1, 0):
            press(page, "d" if "good/twin.jpg" in shown(page) else "s", "links", left)
    groups = second(work).column("group")
    assert groups["good/twin.jpg"] != groups["good/good000.png"]
    assert groups["bad/again.jpg"] == groups["good/good001.png"]


def test_each_queue_of_images_does_its_job(work, manifest, page):
    with serving() as (url, _):
        page.goto(url + "#labels")
        assert shown(page)[0] == "good/good001.png"
        press(page, "a", "labels", 2)
        page.keyboard.press("]")
        expect(page.locator("#about")).to_contain_text("blank")
        press(page, "x", "odd", 0)
        page.keyboard.press("]")
        picked = shown(page)[0]
        press(page, "2", "unlabelled", 1)
        page.keyboard.press("l")
        page.keyboard.type("<b>rust</b>")
        press(page, "Enter", "unlabelled", 0)
        page.keyboard.press("]")
        page.keyboard.press("/")
        page.keyboard.type("filename glob 'bad01*'\n")
        expect(page.locator("figure")).to_have_count(4)
        for key in (" ", "ArrowRight", " ", "x"):
            page.keyboard.press(key)
        expect(page.locator("figure.excluded")).to_have_count(2)
        expect(page.locator("#buttons")).to_contain_text("<b>rust</b>")
    rows = second(work)
    assert [rows[path]["label"] for path in ("good/good001.png", picked)] == ["bad", "good"]
    assert "<b>rust</b>" in rows.column("label").values()
    assert list(rows.where(reason="correction")) == ["bad/bad010.png", "bad/bad011.png", "good/blank.png"]


def test_the_effect_is_shown_and_applied_also_after_a_command_and_under_a_lock(work, manifest, page):
    trained, tested = (next(path for path in manifest.where(split=split, label="bad")) for split in ("train", "test"))
    with serving("splits", "--where", f"path in ('{trained}', '{tested}')") as (url, _):
        page.goto(url + "#grid")
        shown(page)
        page.keyboard.press("e")
        page.keyboard.press("x")
        expect(page.locator("#effect")).to_contain_text("1 train → excluded")
        assert work.manifest() == manifest
        work.run("lock", "splits")
        page.keyboard.press("p")
        expect(page.locator("#effect")).to_contain_text("The lock keeps 1 excluded image")
        expect(page.locator("#apply")).to_be_hidden()
    assert [work.manifest().splits[path] for path in (trained, tested)] == ["train", "excluded"]
    assert not work.json("check", "splits", code=None).findings("corrections-pending")


def test_a_stopped_server_loses_nothing_and_the_page_says_so(work, manifest, page):
    with serving("images", "--object", "none") as (url, process):
        page.goto(url)
        shown(page)
        press(page, "s", "links", 2)
        process.kill()
        process.wait()
        undecided = shown(page)
        page.keyboard.press("d")
        expect(page.locator("#problem")).to_contain_text("Not saved. The server has stopped")
        assert shown(page) == undecided
    assert len(read_csv("corrections.csv")) == 1


def test_a_models_confident_mistakes_are_suspects(work, manifest, page):
    rows = (
        f"{path},{'bad' if path == 'good/good009.png' else row['label'] or 'good'},0.99"
        for path, row in manifest.items()
    )
    work.write("p.csv", "\n".join(["path,prediction,confidence", *rows]))
    with serving("splits", "--predictions", "p.csv") as (url, _):
        page.goto(url + "#labels")
        assert shown(page) == ["good/good009.png"]


@posix_only
def test_an_original_opens_with_its_objects_and_mask_and_its_name_stays_text(work, page):
    name = "<img src=x onerror=alert(1)>"
    work.save(f"images/{name}.tif", Image.fromarray(np.asarray(picture(1, (90, 60))).astype(np.uint16) * 16))
    work.save(f"images/{name}_mask.png", Image.fromarray(np.eye(60, 90, dtype=np.uint8) * 255))
    work.write(f"images/{name}.txt", "0 0.5 0.5 0.2 0.2")
    with serving("images") as (url, _):
        page.goto(url + "#grid")
        assert shown(page) == [f"{name}.tif"]
        with page.expect_response(
            lambda response: "/image/" in response.url and response.url.endswith("746966")
        ) as original:
            page.keyboard.press("z")
        seen = Image.open(io.BytesIO(original.value.body()))
        assert (seen.size, seen.getextrema()[1] > 200) == ((90, 60), True)
        expect(page.locator("#pane polygon")).to_have_attribute("points", "36,24 54,24 54,36 36,36 ")
        assert page.locator("#pane image").count() == 2
        page.keyboard.press("1")
        page.keyboard.press("+")
        expect(page.locator("#zoomed")).to_contain_text("150%")


def test_only_its_own_page_is_served_and_only_the_images(work, manifest):
    work.image("private.png")
    with serving() as (url, _):
        address = urlsplit(url)

        def status(path, method="GET", **headers):
            connection = http.client.HTTPConnection(address.hostname, address.port)
            connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
            return connection.getresponse().status

        def image(path):
            return f"{address.path}image/{path.encode().hex()}"

        assert address.hostname == "127.0.0.1"
        assert status(address.path) == status(image("good/good000.png")) == 200
        assert status("/") == status("/wrong/state") == status(address.path, Host="example.test") == 403
        assert status(address.path + "undo", "POST", Origin="http://example.test") == 403
        assert status(image("good/good000.png"), Sec_Fetch_Site="cross-site") == 403
        assert status(image("../private.png")) == status(image(str(Path("private.png").resolve()))) == 400
