"""Crashes, races and hostile surroundings. Most of these run the command as a process of its own."""

import errno
import itertools
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from PIL import Image
from support import COMMAND, picture, posix_only, read_csv

import dl_split

DIE_AT_STEP = """
import os, sys
from dl_split.cli.main import main
steps = int(sys.argv.pop(1))
def count_down(event, arguments):
    global steps
    if event in ("open", "os.rename", "os.mkdir", "os.rmdir", "os.remove") and ".dl-split-d" in str(arguments[:2]):
        if event != "open" or "w" in str(arguments[1]):
            steps -= 1
            if not steps:
                os._exit(9)
sys.addaudithook(count_down)
main()
"""


def start(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return outcome


def all_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return wait_for(lambda: all(map(is_gone, processes)))


@pytest.fixture
def on_decoding(work, tmp_path, monkeypatch):
    """Make every new Python process run some code before it decodes the bytes of a marked image."""

    def install(path, code):
        with open(path, "ab") as stream:
            stream.write(b"marked")
        hook = f"""
import os, time
from dl_split.scan import decode
real_decode = decode.decode
def hooked(data, *arguments):
    if data.endswith(b"marked") and not os.path.exists({str(tmp_path / "disarmed")!r}):
        open({str(tmp_path / "reached")!r}, "w").close()
        {code}
    return real_decode(data, *arguments)
decode.decode = hooked
"""
        work.write(tmp_path / "site" / "sitecustomize.py", hook)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
        return tmp_path / "reached", tmp_path / "disarmed"

    return install


@pytest.mark.parametrize(
    "command",
    [("move", "splits", "--to", "train", "--where", "not trained"), ("split", "images", "--redraw", "--seed", "4")],
)
def test_a_crash_at_any_step_of_writing_leaves_the_old_state_or_the_new(work, command):
    work.classes(a=10, b=10)
    old = work.split().splits
    shutil.copytree("splits", "pristine")
    work.run(*command)
    new, seen = work.manifest().splits, []
    for step in itertools.count(1, 2):
        shutil.rmtree("splits")
        shutil.copytree("pristine", "splits")
        if not subprocess.run([sys.executable, "-c", DIE_AT_STEP, str(step), *command], capture_output=True).returncode:
            break
        listed = dl_split.ls("splits").columns
        seen.append(dict(zip(listed["path"], listed["split"], strict=True)))
        is_stale = bool(work.json("check", "splits", code=None).findings("list-stale"))
        assert is_stale == Path("splits/.dl-split-decided").exists()
        work.run("update", "splits")
        assert work.manifest().splits == seen[-1] in (old, new)
    assert (seen[0], seen[-1]) == (old, new)


def test_a_kill_at_random_moments_never_spoils_the_next_run(work):
    work.classes(a=30, b=30)
    moments = random.Random(0)
    for _ in range(4):
        process = start("split", "images")
        time.sleep(moments.uniform(0.2, 1.2))
        process.kill()
        process.communicate(timeout=60)
    work.run("split", "images", "-o", "undisturbed")
    assert work.split() == work.manifest("undisturbed")


@pytest.mark.parametrize("how", ["kill", pytest.param("interrupt", marks=posix_only)])
def test_a_stopped_scan_leaves_no_worker_and_its_work_is_reused(work, on_decoding, how):
    work.classes(a=40)
    reached, disarmed = on_decoding("images/a/a039.png", "time.sleep(600)")
    process = start("split", "images", "--jobs", "1")
    wait_for(reached.exists)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.kill() if how == "kill" else process.send_signal(signal.SIGINT)
    _, complaint = process.communicate(timeout=60)
    assert workers
    assert all_gone(workers)
    assert how == "kill" or (process.returncode, "Traceback" in complaint) == (130, False)
    assert not Path("splits").exists()
    disarmed.touch()
    assert work.json("split", "images").json["read"]["decoded"] < 20


def test_an_image_that_crashes_its_worker_is_excluded(work, on_decoding):
    work.classes(a=21)
    on_decoding("images/a/a007.png", "os.abort()")
    process = start("split", "images")
    process.communicate()
    assert process.returncode == 0
    assert work.manifest().where(split="excluded").column("note") == {
        "a/a007.png": "unreadable: it crashed the decoder"
    }


def test_a_file_that_vanishes_during_the_scan_is_excluded(work):
    work.classes(a=11)
    victim = Path("images/a/a003.png")
    result = dl_split.split("images", progress=lambda step, done, total: done == 11 and victim.unlink(missing_ok=True))
    assert result.tally.excluded == {"unreadable": 1}
    assert len(work.split()) == 10


def test_two_runs_at_once(work):
    work.classes(a=10, b=10)
    for process in [start("split", "images") for _ in range(2)]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    tested = list(work.manifest().where(split="test"))
    moves = {path: start("move", "splits", "--to", "train", path) for path in tested}
    for path, process in moves.items():
        complaint = process.communicate()[1]
        assert work.manifest().splits[path] == ("test" if "someone else" in complaint else "train")
    assert sorted(process.returncode for process in moves.values()) in ([0, 0], [0, 2])
    assert not work.json("check", "splits", code=None).findings("list-stale")


def test_a_change_made_during_a_run_is_not_overwritten(work):
    work.classes(a=10, b=10)
    [tested, *_] = work.split().where(split="test")
    work.image("images/a/new.png")
    with pytest.raises(dl_split.InputError, match="someone else"):
        dl_split.update("splits", progress=lambda step, *_: step == "Drawing" and work.edit_manifest({tested: "val"}))
    assert work.split().splits[tested] == "val"


def test_a_full_disk_loses_nothing(work, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    work.classes(a=10, b=10)
    work.split()
    work.image("images/a/new.png")
    monkeypatch.setattr(os, "fsync", full)
    assert "free space" in work.refused("update", "splits")


@pytest.mark.parametrize("damage", ["garbage", "truncated", "unwritable"])
def test_a_broken_cache_changes_no_result(work, tmp_path, damage):
    work.classes(a=10, b=10)
    expected = work.split()
    [file] = (tmp_path / "cache").glob("*.sqlite")
    if damage == "unwritable":
        shutil.rmtree(file.parent)
        file.parent.write_text("a file where the folder should be")
    else:
        file.write_bytes(b"garbage" * 9999 if damage == "garbage" else file.read_bytes()[:40_000])
    assert work.json("split", "images", "-o", "again").findings("cache-unusable")
    assert work.manifest("again") == expected
    assert bool(work.json("check", "again").findings("cache-unusable")) == (damage == "unwritable")


@pytest.mark.parametrize("arguments", [("ls", "splits"), ("update", "splits"), ("check", "splits", "--format", "json")])
def test_a_closed_pipe_is_no_error(work, arguments):
    work.classes(a=10, b=10)
    work.split()
    with start(*arguments) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 0)


@posix_only
def test_a_file_replaced_by_one_of_the_same_size_and_time_is_noticed(work):
    work.images(f"{name}.bmp" for name in "abcde")
    work.split()
    status = os.stat("images/a.bmp")
    work.image("images/a.bmp", "another picture")
    os.utime("images/a.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert os.stat("images/a.bmp").st_size == status.st_size
    assert work.json("check", "splits", code=1).findings("changed")
    assert work.json("update", "splits").json["changes"] == {"added": 1, "gone": 1}


def test_a_half_written_image_is_picked_up_by_the_next_run(work):
    work.classes(a=10)
    [trained, *_] = work.split().where(split="train")
    files = {file: file.read_bytes() for file in (work.image("images/a/late.png"), Path("images", trained))}
    for file, data in files.items():
        file.write_bytes(data[:200])
    assert work.split().where(split="excluded").keys() == {"a/late.png", trained}
    for file, data in files.items():
        file.write_bytes(data)
    splits = work.split().splits
    assert (splits["a/late.png"], splits[trained]) == ("test", "train")


@posix_only
def test_any_name_survives(work):
    stems = [
        "a b",
        " lead",
        "c,d",
        'e"f',
        "g\nh",
        "r\rs",
        "i|j",
        "=1+1",
        "-rf",
        "@x",
        "'q",
        "部品",
        "e\u0301",
        "b\\xe9",
        "caf\udce9",
        "\x1b[31m[red]",
    ]
    work.images(f"{stem}.png" for stem in stems)
    work.images(["caf\udce9/in.png", "=A1 [x]/in.png"])
    work.write("dl-split.yaml", "labels: none\nregex: '(?s)(?P<note>.+)'\n")
    work.image("images/=twin.jpg", "images/g\nh.png")
    shown = work.run("split", "images").out + work.run("ls", "splits").out
    assert "\x1b" not in shown
    assert not [
        cell
        for file in Path("splits").glob("*.csv")
        for row in read_csv(file)
        for cell in row.values()
        if cell.startswith(("=", "-", "@"))
    ]
    assert work.run("ls", "splits", "-0").out.split("\0")[:-1] == sorted(map(str, work.snapshot("images")))
    before = work.snapshot("splits")
    work.run("update", "splits", "--relink")
    assert work.snapshot("splits") == before
    assert [
        found["code"] for found in work.json("check", "splits").json["findings"] if found["severity"] != "info"
    ] == ["name-not-utf8"]
    work.run("move", "splits", "--to", "test", "--", "-rf.png", "\u00e9.png", "images/caf\udce9.png", "./=1+1.png")
    assert work.manifest().splits["caf\\xe9.png"] == "test"


@posix_only
def test_line_scan_frames_are_read_within_a_memory_cap_and_larger_ones_are_refused(work):
    import resource

    frame = picture("web", (128, 100)).resize((16_384, 12_000), Image.Resampling.NEAREST)
    data = work.save("images/frame0.png", frame, compress_level=1).read_bytes()
    for number in (1, 2):
        work.write(f"images/frame{number}.png", data + bytes(number))
    work.write("images/bomb.pgm", b"P5 200000 200000 255 ")
    cap = 2 * 2**30
    process = start(
        "ls",
        "images",
        "--show",
        "width",
        "--format",
        "csv",
        "--jobs",
        "3",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (cap, cap)),
    )
    out, err = process.communicate(timeout=120)
    assert out.split() == ["width", "16384", "16384", "16384"]
    assert "bomb.pgm (40,000,000,000 pixels are more than --max-pixels allows)" in err


def test_a_script_needs_no_main_guard(work):
    work.classes(a=10)
    work.write("script.py", "import dl_split\nprint(dl_split.split('images').tally.total.images)")
    assert subprocess.run([sys.executable, "script.py"], capture_output=True, text=True).stdout == "(7, 2, 1)\n"


def test_a_dask_cluster_that_loses_a_worker_gives_the_same_manifest(work, on_decoding, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    work.classes(a=30, b=30)
    reached, disarmed = on_decoding(
        "images/b/b005.png", f"open({str(tmp_path / 'disarmed')!r}, 'w').close(); os.kill(os.getpid(), 9)"
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        str(tmp_path / "scheduler.json"),
    ]
    cluster = [
        subprocess.Popen([sys.executable, "-m", "distributed.cli.dask_scheduler", "--port", "0", *shared], **quiet)
    ]
    worker = [sys.executable, "-m", "distributed.cli.dask_worker", "--no-nanny", "--nthreads", "1", *shared]
    cluster += [subprocess.Popen(worker, **quiet) for _ in range(2)]
    try:
        from distributed import Client

        with Client(scheduler_file=str(tmp_path / "scheduler.json"), timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        work.run("split", "images", "-o", "remote", "--scheduler", address)
        assert reached.exists() and disarmed.exists()
        assert [process.poll() for process in cluster].count(None) == 2
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    monkeypatch.setenv("DL_SPLIT_CACHE_DIR", str(tmp_path / "other-cache"))
    work.split()
    assert Path("remote/manifest.csv").read_bytes() == Path("splits/manifest.csv").read_bytes()
