"""A manifest's life: updates, moves, locks and edits by hand."""

import csv
import itertools
import os
import shutil
from pathlib import Path

import pytest
from support import picture


@pytest.fixture
def manifest(work):
    """50 parts with two views each, split."""
    work.images(f"p{n:02}_{view}_{'good' if n % 5 else 'bad'}.png" for n in range(50) for view in ("top", "side"))
    return work.split()


def one(manifest, split, view="top"):
    return next(path for path in manifest.where(split=split) if view in path)


def partner(path):
    return path.replace("top", "side")


def add_parts(work, numbers, verdict="_good"):
    paths = [f"p{n}_top{verdict}.png" for n in numbers]
    work.images(paths)
    return paths


def test_new_images_wait_in_test_unless_their_part_is_placed(work, manifest):
    new_view = one(manifest, "train").replace("top", "base")
    work.image(f"images/{new_view}")
    new = add_parts(work, range(100, 120)) + add_parts(work, range(120, 129), verdict="")
    result = work.json("update", "splits")
    assert work.manifest().splits == manifest.splits | dict.fromkeys(new, "test") | {new_view: "train"}
    assert result.json["changes"] == {"added": 30}
    assert "--new balance" in result.findings("waiting")[0]["remedy"]
    assert not work.json("check", "splits").findings("size-off")
    assert len(work.json("ls", "splits", "--where", "new").json) == 29

    for path in new[20:]:
        os.rename(f"images/{path}", f"images/{path.replace('.png', '_bad.png')}")
    balanced = work.split("--new", "balance")
    assert balanced.sizes == (91, 26, 13)
    assert manifest.splits.items() <= balanced.splits.items()


def test_new_train_adds_nothing_to_test_and_is_recorded(work, manifest):
    add_parts(work, range(100, 109))
    assert work.split("--new", "train").sizes == (77, 22, 10)
    add_parts(work, range(109, 118))
    assert work.split().sizes == (84, 24, 10)


def test_images_keep_their_split_when_renamed_relabelled_or_resaved(work):
    work.classes(a=10, b=10)
    before = work.split()
    renamed, relabelled, resaved, converted, *_ = before.where(split="train", label="a")
    os.rename(f"images/{renamed}", "images/a/other.png")
    os.rename(f"images/{relabelled}", "images/b/moved.png")
    work.save(f"images/{resaved}", picture(f"images/{resaved}", (60, 60)))
    os.remove(f"images/{converted}")
    work.image(f"images/{converted}".replace(".png", ".jpg"), f"images/{converted}")
    after = work.split()
    assert after.sizes == before.sizes
    assert len(after) == 20
    assert (after["b/moved.png"]["split"], after["b/moved.png"]["label"]) == ("train", "b")


def test_renumbering_files_keeps_each_content_in_its_split(work):
    work.classes(a=20)
    before = work.split()
    files = sorted(Path("images/a").iterdir())
    for lower, higher in itertools.pairwise(files):
        higher.replace(lower)
    by_content = {row["sha256"]: row["split"] for row in before.values()}
    present = [row for row in work.split().values() if row["split"] != "excluded"]
    assert len(present) == 19
    assert all(by_content[row["sha256"]] == row["split"] for row in present)


def test_a_copy_that_joins_two_splits_pulls_the_later_into_the_earlier(work, manifest):
    tested = one(manifest, "test")
    work.copy(f"images/{tested}", f"images/{one(manifest, 'train').replace('top', 'base')}")
    [found] = work.json("update", "splits").findings("leak-mended")
    assert found["paths"] == [partner(tested), tested]
    assert work.manifest().splits[tested] == "train"


def test_a_trained_image_that_returns_under_another_name_is_never_test(work, manifest):
    trained = one(manifest, "train")
    work.run("lock", "splits")
    os.rename(f"images/{trained}", "away.png")
    os.remove(f"images/{partner(trained)}")
    assert work.split().splits[trained] == "excluded"
    work.run("check", "splits")
    os.rename("away.png", "images/found_good.png")
    new_view = trained.replace("top", "base")
    work.image(f"images/{new_view}")
    splits = work.split().splits
    assert splits["found_good.png"] == splits[new_view] == "train"
    work.run("check", "splits")


def test_a_folder_that_is_mostly_gone_changes_nothing(work, manifest):
    for path in list(manifest)[:60]:
        os.remove(f"images/{path}")
    assert "--allow-missing" in work.refused("update", "splits")
    assert sum(work.split("--allow-missing").sizes) == 40
    shutil.rmtree("images")
    os.mkdir("images")
    assert "mounted" in work.refused("update", "splits", "--allow-missing")


def test_other_settings_need_a_redraw_which_counts_the_moves_it_discards(work, manifest):
    work.run("split", "images", "--ratio", "0.7:0.2:0.1")
    assert "--redraw" in work.refused("split", "images", "--seed", "1")
    work.run("move", "splits", "--to", "train", one(manifest, "test"))
    assert "1 manual move" in work.run("update", "splits", "--redraw").out
    assert work.manifest() == manifest


def test_a_move_takes_the_group_along_and_lasts(work, manifest):
    path = one(manifest, "test")
    result = work.json("move", "splits", "--to", "train", f"images/{path}").json
    assert result["came_along"] == [{"path": partner(path), "before": "test", "after": "train"}]
    assert work.split("--relink").splits == manifest.splits | {path: "train", partner(path): "train"}
    assert "No image is called" in work.refused("move", "splits", "--to", "val", "nothing.png")


def test_excluding_drops_just_that_image_until_it_is_moved_back(work, manifest):
    path = one(manifest, "train")
    work.run("move", "splits", "--to", "excluded", "-", stdin=path.encode() + b"\0")
    assert work.split("--relink").splits == manifest.splits | {path: "excluded"}
    work.run("move", "splits", "--to", "train", path)
    assert work.manifest().splits == manifest.splits


def test_a_corrected_label_survives_updates_renames_and_redraws(work, manifest):
    work.run("label", "splits", "--to", "bad", "p01_top_good.png")
    os.rename("images/p01_top_good.png", "images/p01_above_good.png")
    row = work.split("--redraw", "--seed", "3")["p01_above_good.png"]
    assert (row["label"], row["verdict"]) == ("bad", "bad")


def test_a_lock_lets_nothing_leave_train_or_val(work, manifest):
    work.run("lock", "splits")
    for split, to in (("train", "test"), ("val", "train"), ("train", "excluded")):
        assert "locked" in work.refused("move", "splits", "--to", to, one(manifest, split))
    assert "locked" in work.refused("split", "images", "--redraw")
    assert "locked" in work.refused("update", "splits", "--redraw-val")
    work.run("move", "splits", "--to", "train", one(manifest, "test"))
    assert "locked" in work.refused("move", "splits", "--to", "test", one(manifest, "test"))
    work.run("unlock", "splits")
    assert not Path("splits/locked.csv").exists()
    work.run("move", "splits", "--to", "test", one(manifest, "train"))


def test_a_link_between_locked_train_and_val_fails_the_check(work, manifest):
    work.run("lock", "splits")
    work.copy(f"images/{one(manifest, 'val')}", f"images/{one(manifest, 'train').replace('top', 'base')}")
    assert manifest.splits.items() <= work.split().splits.items()
    assert work.json("check", "splits", code=1).findings("leak")


def test_an_edited_split_is_caught_by_check_and_counts_as_a_move(work, manifest):
    path = one(manifest, "test")
    work.edit_manifest({path: " Train"}, delimiter=";")
    assert set(work.json("check", "splits", code=1).findings("leak")[0]["paths"]) == {path, partner(path)}
    assert work.split().splits == manifest.splits | {path: "train", partner(path): "train"}
    work.run("check", "splits")


def test_an_edit_that_breaks_a_lock_is_caught_and_refused(work, manifest):
    work.run("lock", "splits")
    path = one(manifest, "train")
    work.edit_manifest({path: "test", partner(path): "test"})
    assert work.json("check", "splits", code=1).findings("lock-broken")
    assert "locked" in work.refused("update", "splits")


def test_an_edit_that_would_be_lost_is_reported(work, manifest):
    work.edit_manifest({"p01_top_good.png": "bad"}, column="label")
    assert work.json("check", "splits").findings("edit-lost")[0]["paths"] == ["p01_top_good.png"]
    assert work.json("update", "splits").findings("edit-lost")
    assert work.manifest() == manifest


def test_a_deleted_row_comes_back_in_its_split(work):
    work.classes(a=10, b=10)
    before = work.split()
    lines = Path("splits/manifest.csv").read_text().splitlines(keepends=True)
    work.write("splits/manifest.csv", "".join(line for line in lines if ",train,a," not in line))
    assert "dl-split update" in work.refused("lock", "splits")
    assert work.split() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_a_manifest_that_a_spreadsheet_saved_gives_the_same_bytes_again(work, encoding):
    work.images(f"Größe_{n:03}_{'1.0' if n % 2 else '0.50'}.png" for n in range(20))
    rows = work.split("--pattern", "*_{object}_{label}")
    before = work.snapshot("splits")
    for row in rows.values():
        row.update(object=int(row["object"]), label=f"{float(row['label']):g}".replace(".", ","))
    with open("splits/manifest.csv", "w", newline="", encoding=encoding) as stream:
        table = [
            ["My split"],
            [],
            list(rows["Größe_000_0.50.png"]),
            *(row.values() for row in reversed(rows.values())),
            [""] * 14,
        ]
        csv.writer(stream, delimiter=";").writerows(table)
    assert len(work.json("ls", "splits", "--where", "label = '1.0'").json) == 10
    assert not work.json("update", "splits").findings("edit-lost")
    assert work.snapshot("splits") == before


@pytest.mark.parametrize(
    ("column", "value", "words"), [("split", "tarin", "Did you mean 'train'"), ("sha256", "1E+63", "sha256")]
)
def test_a_damaged_manifest_is_refused(work, manifest, column, value, words):
    work.edit_manifest({"p01_top_good.png": value}, column=column)
    assert words in work.refused("update", "splits")


def test_split_folders_live_side_by_side_and_can_be_renamed_and_compared(work, manifest):
    shutil.copytree("splits", "first")
    os.rename("splits", "second")
    path = one(manifest, "test")
    work.run("move", "second", "--to", "val", path)
    os.rename("images/p01_top_good.png", "images/p01_top_bad.png")
    add_parts(work, [99])
    work.run("update", "second")
    changes = {
        kind: [change["path"] for change in found]
        for kind, found in work.json("diff", "first", "second").json.items()
        if found
    }
    relabelled = ["p01_top_bad.png"]
    assert changes == {
        "moved": [partner(path), path],
        "added": ["p99_top_good.png"],
        "relabelled": relabelled,
        "renamed": relabelled,
    }
    assert "No differences" in work.run("diff", "first", "first").out


def test_the_root_can_be_given_and_is_never_written_back(work, manifest, monkeypatch):
    before = work.snapshot("splits")
    os.rename("images", "mounted")
    assert "does not exist" in work.refused("check", "splits")
    work.run("update", "splits", "--root", "mounted")
    monkeypatch.setenv("DL_SPLIT_ROOT", "mounted")
    work.run("check", "splits")
    assert work.snapshot("splits") == before


def test_adding_a_folder_keeps_every_assignment(work):
    work.classes(a=10, b=10)
    work.classes(under="more", a=2, b=1)
    before = work.split()
    work.run("split", "images", "more")
    after = work.manifest()
    assert before.items() <= after.items()
    assert after["../more/b/b000.png"]["label"] == "b"
    work.run("check", "splits")


def test_images_that_moved_elsewhere_keep_their_split(work, manifest):
    os.rename("images", "elsewhere")
    work.run("split", "elsewhere")
    assert work.manifest() == manifest
    work.run("check", "splits")


def test_a_lock_lets_no_excluded_copy_into_train(work):
    work.classes(a=10, b=10)
    for number in range(5):
        work.copy(f"images/a/a00{number}.png", f"images/unsorted/copy{number}.png")
    before = work.split()
    work.run("lock", "splits")
    assert work.split("--relink") == before
    work.run("move", "splits", "--to", "excluded", "--where", "not labeled")
    work.run("check", "splits")


@pytest.mark.parametrize("batch", ["2024-05-02", "line2", "spring"])
def test_known_classes_are_found_at_any_depth(work, batch):
    work.classes(dent=5, rust=5)
    work.split()
    work.classes(under=f"images/{batch}", dent=1, chip=1)
    work.image("images/2024-05-03/stray.png")
    labels = work.split().column("label")
    assert labels.pop("2024-05-03/stray.png") == ""
    assert labels == {path: path.split("/")[-2] for path in labels}
    work.run("split", ".")
    assert work.manifest()["images/dent/dent000.png"]["label"] == "dent"


def test_a_trained_picture_whose_file_was_overwritten_never_returns_as_test(work):
    work.classes(a=10)
    [trained, *_] = work.split().where(split="train")
    work.image(f"images/{trained}", "another picture")
    work.split()
    work.image("images/a/back.png", f"images/{trained}")
    assert work.split().splits["a/back.png"] == "train"


def test_corrections_and_exclusions_outlast_an_absence(work):
    work.classes(a=10, b=10)
    corrected, dropped = work.split().where(split="test")
    work.run("label", "splits", "--to", "crack", corrected)
    work.run("move", "splits", "--to", "excluded", dropped)
    before = work.manifest()
    for path in (corrected, dropped):
        os.remove(f"images/{path}")
    work.split()
    assert "Gone from disk" in work.refused("move", "splits", "--to", "val", corrected)
    work.images([corrected, dropped])
    assert work.split("--new", "train") == before


def test_held_out_images_stay_in_test_when_their_folder_is_renamed(work):
    for line in ("line1", "line2"):
        work.classes(under=f"images/{line}", a=5, b=5)
    work.split("--hold-out", "path glob 'line2/*'", "--new", "balance")
    os.rename("images/line2", "images/line02")
    assert work.json("update", "splits").findings("selection-idle")
    assert work.manifest().where(sets="line02").sizes == (0, 0, 10)


def test_a_draw_from_a_set_survives_renaming_the_set_and_its_images(work):
    work.classes(a=10, b=10)
    work.run("sets", "add", "A", *(f"a/a00{n}.png" for n in range(10)))
    before = work.split("--from-set", "A")
    work.run("sets", "rename", "A", "B")
    os.rename(f"images/{next(iter(before.where(split='train')))}", "images/a/renamed.png")
    assert work.split().sizes == work.split("--relink").sizes == before.sizes


def test_labels_that_arrive_later_are_offered_and_labels_that_vanish_stop_the_update(work):
    work.images(f"{name}.png" for name in "abcdefghij")
    work.split()
    work.write("images/labels.csv", "".join(f"{name}.png,x\n" for name in "abcdefghij"))
    assert work.json("update", "splits").findings("other-reading")
    assert work.split("--redraw")["b.png"]["label"] == "x"
    work.write("images/labels.csv", "b.png,x\n")
    assert "lost their label" in work.refused("update", "splits")


def test_a_move_pins_an_image_that_is_there_already(work):
    work.classes(a=20)
    pinned = list(work.split().where(split="train"))[:10]
    work.run("move", "splits", "--to", "train", *pinned)
    assert work.split("--redraw-val", "--seed", "3").where(split="train").keys() >= set(pinned)


def test_a_corrected_label_takes_the_data_sets_spelling(work, manifest):
    work.run("label", "splits", "--to", "NG", "p01_top_good.png")
    assert work.manifest()["p01_top_good.png"]["label"] == "bad"


def test_a_folder_added_to_the_config_is_not_ignored(work):
    work.classes(a=5, b=5)
    work.classes(under="more", a=1)
    work.split()
    work.write("dl-split.yaml", "images: [images, more]\n")
    assert work.json("update", "splits").findings("config-differs")
    assert work.json("split").json["changes"] == {"added": 1}
