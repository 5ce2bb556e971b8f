"""The walk-through's commands run as they are written, and do what it says."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from support import COMMAND, Workspace

PROJECT = Path(__file__).parents[1]


def carry_out(work, program, *arguments):
    if program == "dl-split" and arguments[0] == "review":
        with subprocess.Popen([*COMMAND, *arguments, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
            try:
                with build_opener(ProxyHandler({})).open(server.stdout.readline().strip() + "state") as state:
                    return state.read().decode()
            finally:
                server.kill()
    if program == "dl-split":
        return work.run(*arguments).out
    if program == "python":
        return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True).stdout
    shell = {"mkdir": os.mkdir, "cd": os.chdir, "cp": lambda _, a, b: shutil.copytree(a, Path(b, Path(a).name))}
    return shell[program](*arguments)


def test_the_walk_through(work):
    page = (PROJECT / "docs/walkthrough.md").read_text(encoding="utf-8")
    for folder in ("sample_data", "examples"):
        shutil.copytree(PROJECT / folder, folder)
    tour, printed = Workspace(work.folder / "tour"), {}
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        words = shlex.split(line)
        if words[1] == "update":
            first_week = tour.manifest().where(placed="").splits
        printed[words[1]] = carry_out(tour, *words)
    assert re.search(r"```text\n(.*?)```", page, re.DOTALL)[1] in printed["split"]
    assert '"unlabelled":3' in printed["review"]
    assert first_week.items() <= tour.manifest().splits.items()
    assert len(tour.manifest().where(placed="waiting")) == 3
    assert "underfits" in printed["score"] and "in 6 groups" in printed["score"]
