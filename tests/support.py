"""Drawing images, running the command, and reading what it wrote."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import zlib
from collections import Counter, defaultdict
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image

from dl_split.cli.main import run

COMMAND = (sys.executable, "-m", "dl_split")
SPLITS = ("train", "val", "test")
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links, signals or names")


def git(*words, check=True):
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    return subprocess.run(["git", *identity, *words], check=check, capture_output=True, text=True)


def picture(subject, size=(48, 48)):
    """A grey texture that is the same for the same subject, and like no other."""
    random = np.random.default_rng(zlib.crc32(str(subject).encode("utf-8", "surrogateescape")))
    return Image.fromarray(random.integers(0, 256, (24, 24), np.uint8)).resize(size, Image.Resampling.BICUBIC)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def findings(self, code):
        return [found for found in self.json["findings"] if found["code"] == code]


@dataclass
class Workspace:
    folder: Path

    def image(self, path, subject=None, size=(48, 48)):
        """Draw a picture of `subject`, by default one of its own, and save it at `path`."""
        return self.save(path, picture(path if subject is None else subject, size))

    def images(self, paths, under="images"):
        for path in paths:
            self.image(f"{under}/{path}")

    def classes(self, under="images", **sizes):
        self.images((f"{name}/{name}{n:03}.png" for name, size in sizes.items() for n in range(size)), under)

    def save(self, path, image, **options):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        image.save(file, **options)
        return file

    def write(self, path, content, encoding="utf-8"):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return file

    def copy(self, source, destination):
        return self.write(destination, (self.folder / source).read_bytes())

    def run(self, *arguments, code=0, stdin=b""):
        """Run the command in this process, and assert its exit code unless `code` is None."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", "\n") for _ in range(2))
        with redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))):
            actual = run([str(argument) for argument in arguments])
        outcome = Outcome(
            actual, *(stream.detach().getvalue().decode("utf-8", "surrogateescape") for stream in (out, err))
        )
        assert code in (None, actual), f"exit {actual}\n{outcome.out}\n{outcome.err}"
        return outcome

    def json(self, *arguments, code=0):
        return self.run(*arguments, "--format", "json", code=code)

    def refused(self, *arguments):
        """The message of a command that exits with 2 and changes nothing."""
        before = self.snapshot()
        outcome = self.run(*arguments, code=2)
        assert self.snapshot() == before
        return outcome.err

    def split(self, *options):
        """Split `images` into `splits`, and return the manifest."""
        self.run("split", "images", "-o", "splits", *options)
        return self.manifest()

    def manifest(self, folder="splits"):
        return Manifest({row["path"]: row for row in read_csv(self.folder / folder / "manifest.csv")})

    def edit_manifest(self, changes, column="split", folder="splits", **dialect):
        rows = self.manifest(folder)
        for path, value in changes.items():
            rows[path][column] = value
        with open(self.folder / folder / "manifest.csv", "w", newline="", encoding="utf-8") as stream:
            writer = csv.DictWriter(stream, list(next(iter(rows.values()))), **dialect)
            writer.writeheader()
            writer.writerows(rows.values())

    def snapshot(self, folder="."):
        top = self.folder / folder
        return {file.relative_to(top): file.read_bytes() for file in top.rglob("*") if file.is_file()}


class Manifest(dict):
    """The rows of manifest.csv by path."""

    def column(self, name):
        return {path: row[name] for path, row in self.items()}

    def where(self, **cells):
        return Manifest({path: row for path, row in self.items() if cells.items() <= row.items()})

    @property
    def splits(self):
        return self.column("split")

    @property
    def sizes(self):
        counts = Counter(self.splits.values())
        return tuple(counts[split] for split in SPLITS)

    def spanning(self, column):
        """The values of a column that occur in more than one split."""
        splits = defaultdict(set)
        for row in self.values():
            if row["split"] in SPLITS and row[column]:
                splits[row[column]].add(row["split"])
        return {value for value, found in splits.items() if len(found) > 1}


def read_csv(file):
    with open(file, newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))
