"""`dl_split.load`."""

import shutil
from pathlib import Path

import pytest
from annotated import PLAIN, data_set
from support import SPLITS

import dl_split


def names(samples):
    return {Path(path).relative_to(Path("images").absolute()).as_posix() for path in samples.paths}


def test_each_split_has_its_paths_and_the_same_classes(work):
    work.classes(ant=1, cat=10, dog=10)
    work.image("images/loose.png")
    manifest = work.split(*PLAIN)
    for split in SPLITS:
        samples = dl_split.load("splits", split)
        assert names(samples) == manifest.where(split=split).keys() - {"loose.png"}
        assert samples.classes == ["ant", "cat", "dog"]
        assert [samples.classes[target] for _, target in samples] == [Path(path).parent.name for path in samples.paths]
        assert {len(column) for column in samples.columns.values()} == {len(samples)}
    assert dl_split.load("splits", "test", unlabelled=True)[-1] == (str(work.folder / "images/loose.png"), -1)


def test_annotated_images_have_several_targets_and_their_files(work):
    data_set(work, "yolo")
    work.split(*PLAIN)
    samples = dl_split.load("splits", "train")
    assert set(samples.targets) == {(0,), (1,), (2,), (1, 2)}
    assert [Path(file).stem for file in samples.columns["annotation"]] == [Path(path).stem for path in samples.paths]


def test_a_hand_edit_never_leaks(work):
    work.classes(cat=10, dog=10)
    work.copy("images/cat/cat000.png", "images/cat/twin.png")
    other = "test" if work.split(*PLAIN).splits["cat/twin.png"] == "train" else "train"
    work.edit_manifest({"cat/twin.png": other})
    before = work.snapshot()
    assert {"cat/twin.png", "cat/cat000.png"} <= names(dl_split.load("splits", other))
    assert work.snapshot() == before


def test_folds_keep_groups_whole_even_if_edited(work):
    work.classes(cat=12, dog=12)
    trained = work.split(*PLAIN, "--folds", "3").where(split="train", fold="2")
    work.copy(f"images/{min(trained)}", "images/cat/twin.png")
    work.run("update", "splits")
    work.edit_manifest({"cat/twin.png": "3"}, column="fold")
    for fold in (1, 2, 3):
        train, val = (names(dl_split.load("splits", split, fold=fold)) for split in ("train", "val"))
        assert {min(trained), "cat/twin.png"} <= (val if fold == 2 else train) and not train & val


def test_moved_images_need_a_root(work):
    work.classes(cat=5, dog=5)
    work.split(*PLAIN)
    shutil.move("images", "elsewhere")
    with pytest.raises(dl_split.InputError, match="DL_SPLIT_ROOT"):
        dl_split.load("splits", "train")
    assert all(Path(path).is_file() for path in dl_split.load("splits", "train", root="elsewhere").paths)
    with pytest.raises(dl_split.UsageError, match="train"):
        dl_split.load("splits", "trian")
