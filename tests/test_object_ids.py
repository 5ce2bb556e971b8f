"""Object ids are weighed from the names, the folders, the tables and the links."""

import hashlib
import re
import uuid
from collections import defaultdict
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import yaml
from drawn import photo
from hypothesis import given, settings
from hypothesis import strategies as st

from dl_split.core.columns import blank, texts
from dl_split.core.settings import Settings
from dl_split.core.table import ImageTable
from dl_split.core.text_files import CodePage
from dl_split.dataset.decisions import READER, Decisions
from dl_split.dataset.evidence import Evidence
from dl_split.dataset.objects.ids import IdFinder

VIEWS = ("top", "side", "base")


def spelled(form, parts=range(17, 37), views=VIEWS):
    """For each part, the paths of its views."""

    def path(at, part, position, view):
        seconds = at * 37
        token = hashlib.sha256(f"{part} {view}".encode()).hexdigest()
        return form.format(
            part=part,
            view=view,
            lot=at // 5,
            kind=("dent", "rust")[at % 2],
            within=at // 2,
            verdict="NG" if (at + position) % 5 == 0 else "OK",
            clock=f"10{seconds // 60:02}{seconds % 60:02}",
            later=f"11{(seconds + position) // 60:02}{(seconds + position) % 60:02}",
            hash=hashlib.sha256(str(part).encode()).hexdigest()[:9],
            uuid=uuid.UUID(token[:32]),
            luck=int(token[:6], 16),
        )

    return [[f"{path(at, part, *view)}.png" for view in enumerate(views)] for at, part in enumerate(parts)]


def groups_of(work, *options):
    members = defaultdict(list)
    for row in work.json("ls", "images", "--show", "path,group", "--similar", "off", *options).json:
        members[row["group"]].append(row["path"])
    return sorted(map(sorted, members.values()))


def draw(work, families):
    for paths in families:
        for path in paths:
            work.image(f"images/{path}", size=(16, 16))
    return sorted(map(sorted, families))


OBJECTS = {
    "view last": spelled("p{part:03}_{view}"),
    "view attached": spelled("p{part:03}{view}", views="ab"),
    "numbers alone": spelled("{part}_{view}", views=range(4)),
    "many views": spelled("p{part}_{view}", views=range(12)),
    "views of several words": spelled("{part}_{view}", views=("plain", "shift_1", "over_exposed")),
    "after a day": spelled("2024030{lot}_p{part}_{view}".replace("0{lot}", "1{lot}")),
    "serial like a date": spelled("SN{part}_{view}", parts=range(100115, 100140)),
    "station first": spelled("Post{view}_SN{part}_{verdict}", parts=range(48100, 48120), views=(1, 2, 3)),
    "verdict first": spelled("{verdict}_{part}_Cam{view}", parts=range(7300, 7320), views=(1, 2, 3)),
    "camera before a counter": spelled("cam{view}_{part:04}", parts=range(20), views=(1, 2)),
    "counter judged by each camera": spelled("{verdict}/p{part:03}_{view}", parts=range(1, 21)),
    "one second": spelled("240301_{clock}_CAM{view}", views=(1, 2)),
    "after a time of its own": spelled("20240301_{later}_{part}_{view}", parts=range(5200, 5220)),
    "hash": spelled("{hash}_{view}"),
    "counted in each class": spelled("{kind}/{within:03}_{view}", views=range(5)),
    "random ending": spelled("{kind}/aug_{within}_{luck}"),
    "folder": spelled("{kind}/SN10{part}/{view}"),
    "folder counted in each class": spelled("{kind}/case{within}/{view}"),
    "folder of a bare number": spelled("{part:03}/{view}"),
    "view folders": spelled("{view}/A{part}", parts=range(9100, 9120), views=("rgb", "depth", "ir")),
    "named view folders": spelled("{view}/{part:04}", parts=range(20), views=("left", "right")),
    "tiles": spelled(
        "DJI_{part:04}_{view}", parts=range(10, 17), views=[f"{x}_{y}" for x in (0, 64, 128) for y in (0, 64)]
    ),
    "each camera its own order": [[f"SN{n}_a.png", f"line2_SN{n}.png"] for n in range(5100, 5120)],
    "a word": [[f"{name}_{side}.png" for side in ("l", "r")] for name in map("".join, product("bdfg", "aeiou", "x"))],
    "prefix": spelled("{kind}/{view}IMG_{part}", views=("", "rotated_", "aug_3_", "aug_11_")),
    "suffix": spelled("{kind}/IMG_{within}{view}", views=("", " - Copy", " - Copy (2)")),
    "words": [[f"{name}.png", f"{name}_flipped.png"] for name in ("tabby", "siamese", "sphynx", "manx", "korat")],
    "subfolder": [
        [f"{kind}/{n}.png", f"{kind}/out/{kind}_of_{n}.png_{uuid.UUID(int=hash((n, len(kind))) % 2**128)}.png"]
        for kind in ("cat", "horse")
        for n in range(10)
    ],
}

NO_OBJECTS = {
    "classes that count alike": spelled("{view}/{view}_{part}", parts=range(20), views=("crack", "rust")),
    "verdicts that count alike": spelled("part_{part}_{view}", views=("good", "bad")),
    "days": spelled("2024-03-{part}_{view}", parts=range(10, 30)),
    "clock": spelled("Image__2024-03-12__09-{part}-{view}", views=(10, 25, 51)),
    "years": spelled("{view}_{luck}", views=range(2007, 2013)),
    "hashes": spelled("{uuid}"),
    "exposures of different parts": spelled("exp{view}_num_{luck}", views=range(6)),
    "a test set that counts alike": spelled("{view}{part}", views=("train/cat.", "train/dog.", "test/")),
    "portions of a download": spelled("images_{part:03}/{luck}", parts=range(1, 9), views=range(20)),
    "a negated name": spelled("{view}_{part}", views=("good", "not_good")),
}


@pytest.mark.parametrize("layout", OBJECTS)
def test_the_id_is_found_wherever_it_stands(work, layout):
    expected = draw(work, OBJECTS[layout])
    assert groups_of(work) == expected


@pytest.mark.parametrize("layout", NO_OBJECTS)
def test_what_only_looks_like_an_id_joins_nothing(work, layout):
    draw(work, NO_OBJECTS[layout])
    assert max(map(len, groups_of(work))) == 1


def test_the_coarsest_id_that_allows_the_sizes_is_taken(work):
    lots = draw(work, spelled("lot{part}_{view}", views=[f"p{n}_{view}" for n in range(9) for view in "ab"]))
    assert groups_of(work) == lots


def test_a_coarser_id_that_is_passed_over_is_a_warning_and_is_offered(work):
    videos = draw(work, spelled("{kind}/video{part}_frame{view:04}", parts=range(6), views=range(0, 120, 12)))
    assert "video" in work.json("split", "images").findings("other-reading")[0]["message"]
    options = work.json("scan", "images").json["readings"][0]["options"]
    assert groups_of(work, *options) == videos
    assert not work.json("split", "images", "--redraw", *options).findings("other-reading")


def test_links_show_which_number_is_the_id(work):
    """Six recordings whose frames are numbered straight through: the names alone say too little."""
    random = np.random.default_rng(3)
    for recording in range(6):
        for pair in range(3):
            scene = photo(random)
            for copy in range(2):
                frame = 100 + 6 * recording + 2 * pair + copy
                work.save(f"images/r{recording}_{frame}.jpg", scene, quality=90 - 10 * copy)
    assert max(map(len, groups_of(work))) == 1
    assert len(set(work.split().column("group").values())) == 6


def test_a_table_gives_the_id(work):
    work.images(f"{'ab'[n % 2]}/x{n:03}.png" for n in range(60))
    rows = (f"x{n:03},{40 + n % 23},P{n // 4 * 7:04},L{n // 2:04}" for n in range(60))
    work.write("images/metadata.csv", "\n".join(["image,age,patient,lesion", *rows]))
    manifest = work.split()
    assert manifest.column("object") == manifest.column("patient")
    assert set(manifest.column("label").values()) == {"a", "b"}


def test_a_roboflow_name_is_a_guess_in_which_the_extension_counts(work):
    for split, kind, digit in (("train", "jpg", "a"), ("valid", "png", "b"), ("test", "jpg", "c")):
        work.image(f"images/{split}/026_{kind}.rf.{digit * 32}.png")
    result = work.json("check", "images")
    [found] = result.findings("possible-leak")
    assert [path.partition("/")[0] for path in found["paths"]] == ["train", "test"]
    assert not result.findings("leak")


def test_an_update_keeps_its_guess_and_learns_new_kinds_of_name(work):
    draw(work, spelled("p{part}_{view}"))
    before = work.split().column("object")
    draw(work, [["p17_underside.png"], *spelled("{view}-board-{part}", parts=range(800, 812))])
    after = work.split()
    assert before.items() <= after.column("object").items()
    assert after["p17_underside.png"]["group"] == after["p17_top.png"]["group"]
    assert len(set(after.column("group").values())) == 32


def test_a_format_1_folder_keeps_its_ids_and_hears_of_better_ones(work):
    draw(work, spelled("Post{view}_SN{part}", parts=range(48100, 48120), views=(1, 2, 3)))
    before = work.split("--object", "none")
    record = yaml.safe_load(Path("splits/split.yaml").read_text())
    del record["settings"]["object"], record["decided"]["reader"]
    work.write("splits/split.yaml", yaml.safe_dump(record | {"format": 1}))
    assert work.json("update", "splits").findings("other-reading")
    assert work.manifest() == before
    assert len(set(work.split("--redraw").column("group").values())) == 20


def test_init_writes_the_guess_down(work):
    draw(work, OBJECTS["station first"])
    expected = work.split()
    work.run("init", "images")
    assert yaml.safe_load(Path("dl-split.yaml").read_text())["object-regex"] == [r"(SN\d+)[^/]*$"]
    work.run("split", "-o", "again")
    assert work.manifest("again") == expected


PIECES = st.sampled_from(
    [
        "{n}",
        "{n:04}",
        "{luck}",
        "{hash}",
        "{word}",
        "SN",
        "cam",
        "top",
        "ok",
        "20240301",
        "_",
        "-",
        " (",
        ".",
        "#",
        "/",
        "é",
        "+",
    ]
)


@settings(max_examples=60)
@given(st.lists(st.tuples(st.lists(PIECES, min_size=1, max_size=7), st.integers(1, 5)), min_size=1, max_size=3))
def test_whatever_the_names_each_offered_regex_runs_and_a_second_look_agrees(forms):
    def path(pieces, views, n):
        token = hashlib.sha256(str(n // views).encode()).hexdigest()
        name = "".join(pieces).format(
            n=n // views, luck=int(token[:5], 16), hash=token[:10], word="abcdefghijkl"[n % 12] * 3
        )
        return re.sub("/+", "/", f"{name}_{n % views}.png").lstrip("/")

    paths = texts(sorted({path(*form, n) for form in forms for n in range(40)}))

    def read(decisions, **options):
        evidence = Evidence(
            Path(), paths, paths, [], blank(len(paths)), {}, Settings(**options), CodePage(), decisions, None
        )
        return IdFinder(evidence, ImageTable.of(Path(), paths), evidence.settings).ids()

    first = read(Decisions(READER))
    if first.guess:
        again, has_id = read(Decisions(READER, ids=first.guess)).column, first.column != ""
        assert list(again[has_id]) == list(first.column[has_id])
    for offer in first.offers:
        assert "object_regex" not in offer.settings or read(Decisions(READER), **offer.settings).column.any()
