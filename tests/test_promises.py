"""The five promises, after every step of random sequences of what users do."""

import os
import shutil
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support import SPLITS, Workspace

PATTERN = ("--pattern", "{label}/{object}-*")
LABELS = st.sampled_from(["dent", "rust"])
ANY = st.integers(0, 10**6)


def fresh_workspace(parent):
    work = Workspace(Path(tempfile.mkdtemp(dir=parent)))
    os.chdir(work.folder)
    return work


@settings(max_examples=20)
@given(
    parts=st.lists(st.tuples(LABELS, st.integers(1, 3)), min_size=20, max_size=30),
    copies=st.sets(ANY, max_size=3),
    seed=ANY,
)
def test_a_first_split_keeps_the_promises(tmp_path, parts, copies, seed):
    work = fresh_workspace(tmp_path)
    paths = [f"{label}/part{n}-{view}.png" for n, (label, views) in enumerate(parts) for view in range(views)]
    paths += [f"{label}/single{label}{n}-0.png" for label in ("dent", "rust") for n in range(5)]
    work.images(paths)
    for number in copies:
        work.copy(f"images/{paths[number % len(paths)]}", f"images/dent/copy{number}-0.png")
    work.write("images/notes.txt", "not an image")
    before = work.snapshot("images")

    read = work.json("split", "images", *PATTERN, "--seed", seed).json["read"]
    manifest = work.manifest()
    assert manifest.spanning("object") == manifest.spanning("sha256") == set()
    assert manifest.sizes == pytest.approx([share * len(manifest) for share in (0.7, 0.2, 0.1)], abs=0.99)
    assert len(manifest) + sum(read["skipped"].values()) == len(before)
    assert work.snapshot("images") == before

    for path in reversed(before):
        work.write(Path("elsewhere", path), before[path])
    work.run("split", "elsewhere", *PATTERN, "--seed", seed, "-o", "again")
    assert Path("again/manifest.csv").read_bytes() == Path("splits/manifest.csv").read_bytes()


class Life(RuleBasedStateMachine):
    """Each picture is known by its subject, however its file is named."""

    def __init__(self, parent):
        super().__init__()
        self.work = fresh_workspace(parent)
        self.numbers = count()
        self.subject_at = {}
        self.deleted = []
        self.trained = set()
        self.locked = None

    def put(self, label, part, subject=None):
        number = next(self.numbers)
        path = f"{label}/part{part}-{number}.png"
        self.subject_at[path] = number if subject is None else subject
        self.work.image(f"images/{path}", self.subject_at[path])

    def pick(self, number):
        return sorted(self.subject_at)[number % len(self.subject_at)]

    def splits(self):
        """Each subject's split, as of the last update."""
        return {row["sha256"]: row["split"] for row in self.work.manifest().values() if row["split"] in SPLITS}

    @initialize(seed=st.integers(0, 9))
    def split(self, seed):
        for part in range(16):
            for _ in range(1 + part % 2):
                self.put("dent" if part % 3 else "rust", part)
        self.work.split(*PATTERN, "--seed", seed)

    @rule(label=LABELS, part=st.integers(0, 24), new=st.sampled_from(["test", "balance", "train"]))
    def add(self, label, part, new):
        self.put(label, part)
        self.update("--new", new)

    @rule(number=ANY, part=st.integers(0, 24))
    def copy(self, number, part):
        self.put("dent", part, self.subject_at[self.pick(number)])
        self.update()

    @precondition(lambda self: len(self.subject_at) > 8)
    @rule(number=ANY)
    def delete(self, number):
        path = self.pick(number)
        self.deleted.append(self.subject_at.pop(path))
        os.remove(f"images/{path}")
        self.update()

    @rule(part=st.integers(100, 200))
    def bring_back(self, part):
        if self.deleted:
            self.put("rust", part, self.deleted.pop())
        self.update()

    @rule(number=ANY, label=LABELS)
    def rename_and_relabel(self, number, label):
        path = self.pick(number)
        renamed = f"{label}/{path.split('/')[1].split('-')[0]}-{next(self.numbers)}.png"
        shutil.move(f"images/{path}", f"images/{renamed}")
        self.subject_at[renamed] = self.subject_at.pop(path)
        self.update()

    @rule(number=ANY, label=LABELS)
    def label(self, number, label):
        before = self.splits()
        self.work.run("label", "splits", "--to", label, self.pick(number))
        assert self.splits() == before

    @rule(number=ANY, to=st.sampled_from([*SPLITS, "excluded"]))
    def move(self, number, to):
        path, before = self.pick(number), self.work.snapshot("splits")
        if self.work.run("move", "splits", "--to", to, path, code=None if self.locked else 0).code:
            assert self.work.snapshot("splits") == before
        else:
            assert self.work.manifest().splits[path] == to
        if not self.locked:
            self.trained = set()

    @rule()
    def lock(self):
        self.work.run("lock", "splits")
        self.locked = self.locked or {"": "train"}

    def update(self, *options):
        before, waiting = self.splits(), self.work.manifest().where(note="waiting").column("sha256").values()
        mended = self.work.json("update", "splits", *options).findings("leak-mended")
        manifest = self.work.manifest()
        excused = {manifest[path]["sha256"] for found in mended for path in found["paths"]} | set(waiting)
        assert {content for content, split in self.splits().items() if before.get(content, split) != split} <= excused
        assert self.subject_at.keys() <= manifest.keys()

        settled = self.work.snapshot("splits")
        self.work.run("update", "splits", "--relink")
        assert self.work.snapshot("splits") == settled

    @invariant()
    def nothing_leaks_and_the_lock_holds(self):
        manifest, splits = self.work.manifest(), self.splits()
        leaks = manifest.spanning("object") | manifest.spanning("sha256") | manifest.spanning("group")
        reported = self.work.json("check", "splits", code=None).findings("leak")
        if self.locked:
            assert all(splits.get(content, split) == split for content, split in self.locked.items())
            self.locked |= {content: split for content, split in splits.items() if split != "test"}
            assert not any(manifest.splits[path] == "test" for found in reported for path in found["paths"])
            assert reported or not leaks
        else:
            assert not leaks
            assert not reported
        assert not any(splits.get(content) == "test" for content in self.trained)
        self.trained |= {content for content, split in splits.items() if split != "test"}


def test_the_promises_hold_through_a_manifests_life(tmp_path):
    run_state_machine_as_test(lambda: Life(tmp_path), settings=settings(max_examples=12, stateful_step_count=14))
