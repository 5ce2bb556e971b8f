"""What the cache trusts, and how large it grows."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import dl_split
from dl_split.api import check
from dl_split.scan import walk


@pytest.fixture
def cache():
    return Path(os.environ["DL_SPLIT_CACHE_DIR"])


def size_of(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


def decoded(folder):
    return dl_split.scan_images(folder).read.decoded


def test_the_data_set_that_was_used_longest_ago_makes_room(work, cache, monkeypatch):
    for name in "abc":
        work.classes(name, cat=15, dog=15)
    assert decoded("a") == 30
    older_version = work.write(cache / "scan-00000000.sqlite", bytes(100_000))
    one = size_of(cache) - 100_000
    assert decoded("b") == 30
    monkeypatch.setenv("DL_SPLIT_CACHE_SIZE", f"{(limit := size_of(cache) - 100_000 + one // 4) // 1000} kB")
    assert decoded("c") == 30
    assert size_of(cache) <= limit and not older_version.exists()
    assert [decoded(name) for name in "cba"] == [0, 0, 30]


def test_a_remembered_answer_does_not_outlive_its_pictures(work, monkeypatch):
    monkeypatch.setattr("dl_split.scan.cache._LONG_QUESTION", 0)
    work.classes(cat=15, dog=15)
    work.split()
    report = work.json("report", "splits").json
    assert work.json("report", "splits").json == report
    work.classes("other", cat=20, dog=20)
    monkeypatch.setenv("DL_SPLIT_CACHE_SIZE", "1kB")
    assert decoded("other")
    assert work.json("report", "splits").json == report


@pytest.mark.skipif(sys.platform != "linux", reason="Only there are workers forked.")
def test_no_worker_keeps_the_callers_files_open_after_a_run(work):
    work.classes(cat=5, dog=5)
    script = "import os, dl_split; out, into = os.pipe(); dl_split.split('images'); os.close(into); os.read(out, 1)"
    subprocess.run([sys.executable, "-c", script], timeout=60, check=True)
    assert len(work.manifest()) == 10


def test_nothing_is_taken_from_a_run_that_is_under_way(work, monkeypatch):
    work.classes("a", cat=5, dog=5)
    work.classes("b", cat=5, dog=5)
    monkeypatch.setenv("DL_SPLIT_CACHE_SIZE", "1kB")
    dl_split.split("a", progress=lambda step, *_: step == "Comparing" and decoded("b"))
    assert decoded("a") == 0 and decoded("b") == 10


def test_a_size_needs_a_unit(work, monkeypatch):
    monkeypatch.setenv("DL_SPLIT_CACHE_SIZE", "10")
    assert "such as 500MB" in work.refused("scan", "images")


def test_the_cache_needs_no_shared_memory_so_that_it_may_lie_on_a_share(work, cache):
    work.classes(cat=2, dog=2)
    decoded("images")
    with closing(sqlite3.connect(next(cache.glob("*.sqlite")))) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() != ("wal",)


def test_on_windows_check_sees_a_file_that_was_overwritten_with_its_size_and_time(work, monkeypatch):
    if os.name != "nt":
        monkeypatch.setattr(check, "STAMPS_TELL", False)
        monkeypatch.setattr(walk, "_size_and_stamp", lambda status: (status.st_size, status.st_mtime_ns))
    work.images(f"{label}/{number}.bmp" for label in ("cat", "dog") for number in range(10))
    manifest = work.split("--object", "none")
    work.run("update", "splits")
    trained, tested = (Path("images", next(iter(manifest.where(split=split)))) for split in ("train", "test"))
    before = tested.stat()
    with tested.open("r+b") as file:
        file.write(trained.read_bytes())
    os.utime(tested, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert work.json("check", "splits", code=1).findings("changed")
    work.run("update", "splits")
    assert not work.manifest().spanning("sha256")
    assert not work.json("check", "splits", code=None).findings("changed")
