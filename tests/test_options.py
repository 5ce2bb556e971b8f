"""Every option of every command changes what that command does. A new option needs a case here."""

import os
import re
import shutil
import socket
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cache
from unittest.mock import Mock, patch

import click
import pytest
from PIL import Image
from support import Workspace

from dl_split.cli import calling
from dl_split.cli.commands import review
from dl_split.cli.main import cli
from dl_split.groups.links import SimilarLinks
from dl_split.groups.search import Searcher
from dl_split.manifest import target
from dl_split.review import server
from dl_split.scan import scanner
from dl_split.scan.processes import Processes
from dl_split.scan.workers import LocalWorkers

A, B, TWIN = "train/good/p00_top.png", "train/good/p01_top.png", "test/dent/twin_top.png"
BASES = {
    "split": "images -o fresh",
    "update": "splits --redraw",
    "check": "images",
    "report": "images",
    "export": "splits -o out --augment 1",
    "score": "splits scores.csv",
    "scan": "images",
    "ls": "images --show path,label,verdict,group",
    "sets add": f"Kept {A}",
    "sets build": "images --by label",
    "sets remove": "Tops",
    "sets rename": "Tops Upper",
    "sets list": "images",
    "move": f"splits --to excluded {A}",
    "label": f"images --to dent {A}",
    "exclude": f"images {A}",
    "link": f"images {A} {B}",
    "unlink": f"images {A} {TWIN}",
    "review": "images --no-browser",
    "pick": "images -n 3",
    "lock": "splits",
    "unlock": "splits",
    "diff": "splits other",
    "init": "images",
}
"""The arguments with which each command runs, with and without the option."""
ON_SPLIT_FOLDER = {command: BASES[command].replace("images", "splits") for command in BASES} | {
    "split": "-o splits",
    "ls": "splits --absolute",
    "score": "splits scores.csv --where brightness>0.49",
    "scan": "--config images.yaml",
    "sets build": "splits --by width",
}
SAY_LITTLE = {"label", "exclude", "link", "unlink", "review", "pick", "sets build", "sets list"}
"""Their output shows little of how the images were read, so the reading itself is compared too."""


@dataclass(frozen=True)
class Case:
    value: str = ""
    beside: str = ""
    """Options that both runs get."""
    base: str = ""
    """Instead of the command's usual arguments."""
    refused: bool = False
    """The effect is that the command stops."""
    before: str = ""
    """A command, or the name of one of the steps below, that both runs follow."""


CASES = {
    "--labels": Case("none"),
    "--table": Case("lots.csv", "--label-column kind"),
    "--label-column": Case("lot", "--labels lots.csv"),
    "--masks": Case("none"),
    "--encoding": Case("cp437", "--labels legacy.csv"),
    "--columns": Case("path,kind,label", "--labels bare.csv"),
    "--pattern": Case("*_{label}"),
    "--regex": Case("_(?P<label>top|side)"),
    "--map": Case("dent=bump"),
    "--good": Case("dent"),
    "--default-label": Case("plain", "--labels lots.csv"),
    "--max-pixels": Case("3000"),
    "--object": Case("none"),
    "--object-regex": Case(r"p(\d)"),
    "--similar": Case("off"),
    "--ratio": Case("50/30/20"),
    "--count": Case("rest/4/4"),
    "--per-class": Case(beside="--count rest/2/2"),
    "--train-percent": Case("50"),
    "--val-of-train": Case("30", "--train-percent 50"),
    "--from-set": Case("Early"),
    "--hold-out": Case("'p0'"),
    "--where": Case("'p1'"),
    "--train-on": Case("good"),
    "--stratify": Case("lot", "--table lots.csv"),
    "--folds": Case("3"),
    "--order-by": Case("path"),
    "--adopt": Case(),
    "--seed": Case("7"),
    "--new": Case("balance", base="split", before="grow"),
    "--redraw": Case(base="split", before="grow"),
    "--redraw-val": Case(base="split", before="grow", beside="--new train"),
    "--relink": Case(base="split", before="forge"),
    "--allow-missing": Case(base="split", before="shrink"),
    "--train": Case("images/test", "--val images/val"),
    "--val": Case("images/test", "--train images/train"),
    "--test": Case("images/val", "--train images/train"),
    "--dry-run": Case(),
    "--format": Case("json"),
    "--quiet": Case(),
    "--config": Case("strict.yaml"),
    "--sets": Case("elsewhere/sets.yaml"),
    "--corrections": Case("elsewhere/corrections.csv"),
    "--root": Case("moved", base="split", before="relocate"),
    "--jobs": Case("7", before="forget"),
    "--scheduler": Case("tcp://cluster:8786", before="forget"),
    "--html": Case("page.html"),
    "--predictions": Case("predictions.csv"),
    "--absolute": Case(),
    "--null": Case(),
    "init --config": Case("second.yaml"),
    "lock --root": Case("moved", before="touch"),
    "diff --root": Case("moved", before="touch"),
    "export --corrections": Case("elsewhere/corrections.csv", refused=True),
    "export --sets": Case("elsewhere/sets.yaml", refused=True),
    "export --config": Case("strict.yaml", refused=True),
    "score --jobs": Case("7", base="split", before="forget"),
    "score --scheduler": Case("tcp://cluster:8786", base="split", before="forget"),
    "score --sets": Case("elsewhere/sets.yaml", "--where sets=Tops"),
    "score --config": Case("strict.yaml", "--where sets=Tops"),
    "sets build --labels": Case("none", "--by folder"),
    "sets build --similar": Case("off", "--by group"),
    "sets build --max-pixels": Case("3000", "--by width"),
    "sets list --similar": Case("off", "--sets elsewhere/sets.yaml"),
    "sets list --max-pixels": Case("3000", "--sets elsewhere/sets.yaml"),
    "sets list --root": Case("moved", "--sets elsewhere/sets.yaml", base="splits", before="relocate"),
    "ls --null": Case(base="images"),
    "split --output": Case("second"),
    "split --train": Case("images/test", "--adopt --val images/val"),
    "split --val": Case("images/test", "--adopt --train images/train"),
    "split --test": Case("images/val", "--adopt --train images/train"),
    "update --new": Case("balance", base="splits", before="grow"),
    "update --redraw": Case(base="splits", before="grow"),
    "update --redraw-val": Case(base="splits", before="grow", beside="--new train"),
    "update --relink": Case(base="splits", before="forge"),
    "update --allow-missing": Case(base="splits", before="shrink"),
    "check --strict": Case(base="splits"),
    "report --against": Case("today"),
    "export --out": Case("second"),
    "export --as": Case("hf"),
    "export --fold": Case("2", base="other -o out"),
    "export --files": Case("hardlink"),
    "export --lock": Case(),
    "export --oversample": Case(),
    "export --augment": Case("2"),
    "export --flip": Case("vertical"),
    **{f"export --{name}": Case("0") for name in ("rotate", "shrink", "brightness", "contrast", "noise")},
    "score --by": Case("folder"),
    "score --fold": Case("2", base="other scores.csv"),
    "score --column": Case("second"),
    "score --map": Case("dent=good", base="splits predictions.csv"),
    "score --threshold": Case("0.9"),
    "score --escapes": Case("90"),
    "score --per": Case("object"),
    "score --max-gap": Case("0", base="splits overfitted.csv"),
    "score --min-recall": Case("100"),
    "ls --show": Case("width"),
    "ls --sort": Case("-path"),
    "ls --count-by": Case("label", base="images"),
    "ls --group-of": Case(A),
    "ls --predictions": Case("predictions.csv", "--where wrong"),
    "sets build --by": Case("folder"),
    "move --to": Case("val"),
    "label --to": Case("scratch"),
    "label --from": Case("lots.csv", base="images"),
    "label --undo": Case(base=f"images {A}", before=f"label {BASES['label']}"),
    "exclude --reason": Case("blurred"),
    **{f"{name} --undo": Case(before=f"{name} {BASES[name]}") for name in ("exclude", "link", "unlink")},
    "pick --number": Case("5"),
    "review --port": Case("free"),
    "review --no-browser": Case(base="images"),
}


def grow(work):
    work.images(f"train/good/q{number}_top.png" for number in range(12))


def shrink(work):
    shutil.rmtree("images/train")


def relocate(work):
    os.rename("images", "moved")
    forget(work)


def forget(work):
    shutil.rmtree(os.environ["DL_SPLIT_CACHE_DIR"], ignore_errors=True)


def forge(work):
    """As if another processor had judged the one link otherwise."""
    with patch.object(Searcher, "links", return_value=SimilarLinks.none()):
        work.run("split", "images", "--redraw", "--relink")


def touch(work):
    """A column that dl-split owns has been changed, and only the images can restore it."""
    work.edit_manifest({A: "dent"}, "label")
    relocate(work)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("options"))
    places = ["train/good"] * 10 + ["train/dent"] * 4 + ["val/good", "val/dent", "test/good", "test/dent"] * 2
    paths = [f"{place}/p{n:02}_{view}.png" for n, place in enumerate(places) for view in ("top", "side")]
    work.images(paths)
    work.image(f"images/{TWIN}", f"images/{A}", (64, 64))
    mask = Image.new("L", (48, 48))
    mask.paste(255, (5, 5, 20, 20))
    work.save(f"images/{B[:-4]}_mask.png", mask)
    work.images(["a.png", "b.png"], "today")
    rows = list(enumerate([*paths, TWIN]))
    table = "".join(f"{path},{'ab'[n % 2]},{'xyz'[n // 2 % 3]},k{n // 2 % 2}\n" for n, path in rows[:-3])
    work.write("lots.csv", "path,label,lot,kind\n" + table)
    work.write("bare.csv", "".join(f"{path},{'ab'[n % 2]},{'xy'[n // 2 % 2]}\n" for n, path in rows))
    work.write("legacy.csv", "path,label\n" + "".join(f"{path},{'éü'[n % 2]}\n" for n, path in rows), "cp1252")
    work.write("predictions.csv", "path,prediction,confidence\n" + "".join(f"{p},dent,0.{n + 50}\n" for n, p in rows))
    work.write("scores.csv", "path,score,second\n" + "".join(f"{p},0.{n * 37 % 89},{n % 7}.5\n" for n, p in rows))
    work.write("sets.yaml", "format: 1\nsets:\n  Tops: {where: \"'top'\"}\n  Early: {where: path < 'val'}\n")
    work.write(
        "elsewhere/sets.yaml",
        "format: 1\nsets:\n  Tops: {where: \"'side'\"}\n  Wide: {where: width > 50 or duplicate}\n",
    )
    work.write("images.yaml", "images: [images]\n")
    work.write("strict.yaml", "sets: elsewhere/sets.yaml\nbad-words: [top]\ncheck: {min-per-class: 99}\n")
    with pytest.MonkeyPatch.context() as patched:
        patched.chdir(work.folder)
        patched.setenv("DL_SPLIT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        learnt = {path: row["label"] if row["split"] == "train" else "good" for path, row in work.split().items()}
        work.write("overfitted.csv", "path,prediction\n" + "".join(f"{path},{one}\n" for path, one in learnt.items()))
        work.run("split", "images", "-o", "other", "--folds", "3")
        work.run("label", "images", paths[5], "--to", "odd", "--corrections", "elsewhere/corrections.csv")
    return work.folder


def observed(work, template, command, arguments, before):
    """The exit code, and all that a user could notice of a run. A cluster and a browser are only noted."""
    for entry in work.folder.iterdir():
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
    shutil.copytree(template, work.folder, dirs_exist_ok=True)
    if before:
        work.run(*before.split()) if " " in before else globals()[before](work)
    asked = []

    def noting(module, name, what, instead=None):
        real = instead or getattr(module, name)

        def spy(*arguments, **keywords):
            result = real(*arguments, **keywords)
            asked.append(what(arguments, result))
            return result

        return patch.object(module, name, spy)

    with ExitStack() as stack:
        for spy in (
            noting(scanner, "workers_worth_starting", lambda given, _: given[2] == 7 and "seven jobs"),
            noting(scanner, "DaskWorkers", lambda given, _: given, lambda _: LocalWorkers(Processes(), 1)),
            noting(server, "Session", lambda _, session: (session.state(), session.page("grid", "", 0))),
            noting(server.socket, "create_server", lambda given, _: given),
            patch.object(review, "threading", browser := Mock()),
            patch.object(server, "make_server"),
            *[noting(calling, "progress_bar", lambda given, _: given)] * (command in ("ls", "pick")),
            *[noting(target, "group_images", understood)] * (command in SAY_LITTLE),
        ):
            stack.enter_context(spy)
        outcome = work.run(*command.split(), *arguments, code=None)
    files = {path: (data, os.stat(path).st_nlink) for path, data in work.snapshot().items()}
    printed = re.sub(r"http://\S+", "", outcome.out + outcome.err)
    return outcome, (outcome.code, printed, files, list(filter(None, asked)), browser.Thread.called)


def understood(_, result):
    (table, links) = result[0].table, result[1]
    return [column.tolist() for column in (table.path, table.label, table.verdict, table.sets, links.group)]


def options_of(group, prefix=""):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from options_of(command, f"{name} ")
        else:
            yield prefix + name, [one.opts[-1] for one in command.params if isinstance(one, click.Option)]


@pytest.mark.parametrize(("command", "options"), dict(options_of(cli)).items(), ids=dict(options_of(cli)))
def test_every_option_has_an_effect(work, template, command, options):
    @cache
    def run(arguments, before):
        return observed(work, template, command, arguments.split(), before)

    idle = {}
    for option in options:
        case = CASES.get(f"{command} {option}") or CASES[option]
        if case.base == "split":
            case = replace(case, base=ON_SPLIT_FOLDER[command])
        usual = f"{case.base or BASES[command]} {case.beside}"
        value = free_port() if option == "--port" else case.value
        (_, without), (outcome, given) = run(usual, case.before), run(f"{usual} {option} {value}", case.before)
        if (outcome.code > 1) != case.refused or given == without:
            idle[option] = outcome.err if outcome.code > 1 else "no effect"
    assert not idle, "".join(f"\n{option}: {why}" for option, why in idle.items())


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.mark.parametrize("command", ["split", "scan", "ls", "check"])
@pytest.mark.parametrize("option", ["--root elsewhere", "--columns path,label", "--label-column kind"])
def test_an_option_that_has_nothing_to_act_on_is_refused(work, command, option):
    work.classes("images/train", cat=3, dog=3)
    work.classes("images/test", cat=3, dog=3)
    assert option.split()[0] in work.refused(command, "images", *option.split())
