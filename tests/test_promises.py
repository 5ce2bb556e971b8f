"""The five promises, after every step of random sequences of what users do."""

import os
import shutil
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from support import SPLITS, Workspace, git, picture

PATTERN = ("--pattern", "{label}/{object}-*")
LABELS = st.sampled_from(["dent", "rust"])
NEW = st.sampled_from(["test", "balance", "train"])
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
    """The oracle knows each picture by its subject, however its file is named and saved."""

    def __init__(self, parent):
        super().__init__()
        self.work = fresh_workspace(parent)
        self.numbers = count()
        self.subject_at = {}
        self.hidden = {}
        self.trained = set()
        self.locked = None
        self.placed = {}
        """The split of each subject that has one for good."""

    def put(self, label, part, subject=None, kind="png"):
        number = next(self.numbers)
        path = f"{label}/part{part}-{number}.{kind}"
        self.save(path, number if subject is None else subject)
        return path

    def save(self, path, subject):
        """Each save gives other bytes."""
        self.subject_at[path], number = subject, next(self.numbers)
        self.work.save(f"images/{path}", picture(subject, (48 + number % 5, 48 + number % 5)), quality=80 + number % 15)

    def remove(self, path):
        os.remove(f"images/{path}")
        return self.subject_at.pop(path)

    def pick(self, number):
        return sorted(self.subject_at)[number % len(self.subject_at)]

    def rows(self):
        """The rows in a split, each with its subject."""
        manifest = self.work.manifest()
        return [
            (subject, manifest[path]) for path, subject in self.subject_at.items() if manifest[path]["split"] in SPLITS
        ]

    def splits(self):
        return {subject: row["split"] for subject, row in self.rows()}

    @initialize(seed=st.integers(0, 9))
    def split(self, seed):
        for part in range(16):
            for _ in range(1 + part % 2):
                self.put("dent" if part % 3 else "rust", part)
        self.work.split(*PATTERN, "--seed", seed)

    @rule(label=LABELS, part=st.integers(0, 24), new=NEW)
    def add(self, label, part, new):
        self.put(label, part)
        self.update("--new", new)

    @rule(number=ANY, part=st.integers(0, 24))
    def copy(self, number, part):
        self.put("dent", part, self.subject_at[self.pick(number)])
        self.update()

    @precondition(lambda self: len(self.subject_at) > 12)
    @rule(number=ANY)
    def hide(self, number):
        path = self.pick(number)
        self.hidden[path] = self.remove(path)
        self.update()

    @precondition(lambda self: self.hidden)
    @rule(part=st.none() | st.integers(100, 200), new=NEW)
    def restore(self, part, new):
        path, subject = self.hidden.popitem()
        self.save(path, subject) if part is None else self.put("rust", part, subject, "jpg")
        self.update("--new", new)

    @rule(number=ANY, label=LABELS, converts=st.booleans())
    def rename(self, number, label, converts):
        path = self.pick(number)
        renamed = f"{label}/{path.split('/')[1].split('-')[0]}-{next(self.numbers)}.{'jpg' if converts else path[-3:]}"
        if converts:
            self.save(renamed, self.remove(path))
        else:
            shutil.move(f"images/{path}", f"images/{renamed}")
            self.subject_at[renamed] = self.subject_at.pop(path)
        self.update()

    @rule(number=ANY)
    def renumber(self, number):
        paths = [self.pick(number + step) for step in range(3)]
        for path, subject in zip(paths, [self.subject_at[path] for path in (*paths[1:], paths[0])], strict=True):
            self.save(path, subject)
        self.update()

    @precondition(lambda _: shutil.which("git"))
    @rule(parts=st.tuples(st.integers(0, 30), st.integers(0, 30)), new=st.tuples(NEW, NEW), are_twins=st.booleans())
    def branch_and_merge(self, parts, new, are_twins):
        git("init", "-b", "main")

        def commit():
            git("add", "-A")
            git("commit", "--allow-empty", "-m", "work")

        commit()
        git("branch", "-f", "other")
        subject, trained = next(self.numbers), set()
        for branch, part, policy in zip(("other", "main"), parts, new, strict=True):
            git("checkout", branch)
            path = self.put("dent", part, subject if are_twins else None)
            self.work.run("update", "splits", "--new", policy)
            trained |= {self.subject_at[path]} if self.work.manifest().splits[path] in ("train", "val") else set()
            commit()
        git("merge", "other", check=False)
        self.update()
        self.trained |= trained
        commit()

    @rule(keeps=st.integers(0, 2), number=ANY)
    def damage_the_links(self, keeps, number):
        lines = Path("splits/links.csv").read_text().splitlines(keepends=True)
        Path("splits/links.csv").write_text("".join(lines[: 1 + keeps]))
        if not self.locked:
            self.work.run("move", "splits", "--to", "train", self.pick(number))
            self.placed = {}
            self.passing_is_true()
        self.update()

    @rule(number=ANY, label=LABELS)
    def label(self, number, label):
        before = self.splits()
        self.work.run("label", "splits", "--to", label, self.pick(number))
        assert self.splits() == before

    @rule(number=ANY, to=st.sampled_from([*SPLITS, "excluded"]))
    def move(self, number, to):
        path, before = self.pick(number), self.work.snapshot("splits")
        if self.work.run("move", "splits", "--to", to, path, code=None if self.locked is not None else 0).code:
            assert self.work.snapshot("splits") == before
        else:
            assert self.work.manifest().splits[path] == to
        self.placed = {}
        if self.locked is None:
            self.trained = set()

    @rule()
    def lock(self):
        self.work.run("lock", "splits")
        self.locked = self.locked or {None: "train"}

    def update(self, *options):
        mended = self.work.json("update", "splits", *options).findings("leak-mended")
        excused = {self.subject_at.get(path) for found in mended for path in found["paths"]}
        now = {(subject, row["split"]) for subject, row in self.rows()}
        moved = {subject for subject, _ in now if subject in self.placed and (subject, self.placed[subject]) not in now}
        assert moved <= excused, "an image moved unreported"
        if mended:
            self.placed = {}

        settled = self.work.manifest().splits
        self.work.run("update", "splits", "--relink")
        assert self.work.manifest().splits == settled

    def passing_is_true(self):
        if not self.work.run("check", "splits", code=None).code:
            lists = [word for split in SPLITS for word in (f"--{split}", f"splits/{split}.csv")]
            assert not self.work.json("check", "images", *PATTERN, *lists, code=None).findings("leak")

    @invariant()
    def nothing_leaks_and_the_lock_holds(self):
        manifest, splits = self.work.manifest(), self.splits()
        torn = {subject for subject, row in self.rows() if row["split"] != splits[subject]}
        leaks = manifest.spanning("object") | manifest.spanning("group") | torn
        reported = self.work.json("check", "splits", code=None).findings("leak")
        if self.locked:
            assert all(splits.get(subject, split) == split or subject in torn for subject, split in self.locked.items())
            self.locked |= {subject: split for subject, split in splits.items() if split != "test"}
            assert not any(manifest.splits[path] == "test" for found in reported for path in found["paths"])
            assert reported or not leaks
        else:
            assert not leaks
            assert not reported
        self.passing_is_true()
        assert not any(row["split"] == "test" and subject in self.trained for subject, row in self.rows())
        self.trained |= {subject for subject, split in splits.items() if split != "test"}
        self.placed |= {
            subject: row["split"] for subject, row in self.rows() if row["note"] != "waiting" and subject not in torn
        }


def test_the_promises_hold_through_a_manifests_life(tmp_path):
    """Set LIVES for a longer search. Shrinking a failure would take many minutes."""
    limits = settings(max_examples=int(os.environ.get("LIVES", 6)), stateful_step_count=14, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Life(tmp_path), settings=limits)
