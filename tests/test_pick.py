"""`pick`, and the predictions in filters."""

import numpy as np
import pytest
from drawn import part, photo
from PIL import Image
from support import picture

from dl_split.core.options import Options
from dl_split.curation.suspects import suspects
from dl_split.manifest.target import open_target
from dl_split.scan.run import carry_out


@pytest.fixture
def pool(work):
    random = np.random.default_rng(0)
    for n in range(60):
        work.image(f"images/plain_{'abcdefghij'[n % 10]}{'uvwxyz'[n // 10]}.png")
    for name in "abc":
        work.save(f"images/photo_{name}.png", photo(random))
        work.save(f"images/part_{name}.png", part(random))
        work.save(f"images/blank_{name}.png", Image.new("L", (48, 48), ord(name)))
        work.save(f"images/copy_{name}.jpg", picture("images/plain_au.png"), quality=ord(name) - 10)


def picked(work, number, *options):
    return [row["path"] for row in work.json("pick", "images", "-n", number, "--object", "none", *options).json]


def kinds(paths):
    return {path.partition("_")[0] for path in paths} - {"copy"}


def test_a_few_picks_reach_every_kind_and_no_blank_frame(work, pool):
    assert kinds(picked(work, 6)) == {"plain", "photo", "part"}
    assert "blank" not in kinds(picked(work, 500))


def test_no_group_gets_a_second_pick_while_another_has_none(work, pool):
    paths = picked(work, 66)
    assert sum(path.startswith(("copy", "plain_au")) for path in paths) == 1
    assert len(picked(work, 68)) == 68


def test_what_is_labelled_is_not_picked_and_neither_is_its_like(work, pool):
    work.run("label", "images", "--to", "good", "--where", "filename glob 'plain_?[uv].png'")
    assert kinds(picked(work, 2)) == {"photo", "part"}
    assert "plain_bu.png" not in picked(work, 500)


def test_the_models_doubts_come_first(work, pool):
    unsure = ["plain_cx.png", "plain_dy.png"]
    rows = (f"{path},{'ab'[len(path) % 2]},{0.52 if path in unsure else 0.99}" for path in picked(work, 500))
    work.write("p.csv", "\n".join(["path,prediction,confidence", *rows]))
    result = work.json("pick", "images", "-n", 2, "--predictions", "p.csv", "--object", "none").json
    assert sorted(row["path"] for row in result) == unsure
    assert all("unsure" in row["reason"] for row in result)


def test_ls_lists_every_mistake(work):
    work.classes(good=30, bad=30)
    rows = [
        f"{path},{'NG' if row['label'] == 'good' and path[-5] != '0' else row['label']},0.9"
        for path, row in work.split().items()
    ]
    work.write("p.csv", "\n".join(["path,prediction,confidence", *rows]))
    wrong = work.json("ls", "splits", "--predictions", "p.csv", "--where", "wrong and confidence > 0.5").json
    assert (len(wrong), wrong[0]["prediction"], wrong[0]["confidence"]) == (27, "bad", 0.9)
    assert len(work.json("score", "splits", "p.csv").json["mistakes"]) == 27
    assert "--predictions" in work.refused("ls", "splits", "--where", "wrong")


def test_a_wrong_label_among_many_copies_is_the_first_suspect(work):
    work.classes(good=10, bad=10)
    for number in range(24):
        work.image(f"images/{'bad' if number == 7 else 'good'}/shot{number}.png", "part", (48 + number,) * 2)

    def doubts(run):
        opened = open_target(run, [work.folder / "images"], {"group"})
        return {opened.table.path[one.row]: one.doubt for one in suspects(opened)}

    found = carry_out(doubts, Options.of({}))
    assert found.pop("bad/shot7.png") > 0.99 and max(found.values()) < 0.01
