"""The project's own rules: its layers, its manual and its packaging."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml
from generate_docs import KEYWORDS, contexts, keywords, pages
from support import COMMAND, needs_git

import dl_split
from dl_split.cli.main import COMMANDS, cli

PROJECT = Path(__file__).parents[1]
LAYERS = (
    *("core", "annotations", "scan", "dataset", "sets", "groups", "selection"),
    *("manifest", "checks", "scores", "curation", "report", "export", "api", "review", "cli"),
)


def imports_by_layer():
    for file in (PROJECT / "dl_split").glob("*/**/*.py"):
        layer = file.relative_to(PROJECT).parts[1]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for name in [node.module] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]:
                    yield layer, name.split("."), file.name


def test_imports_point_up_the_layers_and_only_the_cli_knows_click_and_rich():
    for layer, (package, *modules), file in imports_by_layer():
        assert package not in ("click", "rich") or layer == "cli", file
        assert package != "dl_split" or not modules or LAYERS.index(modules[0]) <= LAYERS.index(layer), file


def test_help_loads_no_heavy_library():
    shown = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "PIL", "rich", "yaml", "msgspec"}


def test_an_unchanged_run_loads_no_heavy_library(work):
    work.classes(a=5)
    work.split()
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "update", "splits"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()} & {"numpy", "PIL.Image", "loky"}


def test_the_list_of_commands_says_what_their_own_help_does():
    assert {name: cli.get_command(None, name).help.partition("\n")[0] for name in COMMANDS} == COMMANDS


def test_the_keywords_follow_from_the_settings():
    assert KEYWORDS.read_text(encoding="utf-8") == keywords(), "run `make docs`"


def test_every_name_of_the_api_loads():
    assert all(getattr(dl_split, name) for name in dl_split.__all__)


def test_every_command_has_an_example_that_parses():
    for context in contexts(cli, "dl-split"):
        examples = re.findall(rf"^ +({context.command_path} .*)", context.get_help().partition("Example:")[2], re.M)
        assert examples, context.command_path
        for example in examples if not hasattr(context.command, "commands") else ():
            context.command.make_context("example", shlex.split(example.removeprefix(context.command_path)))


def test_version_and_shell_completion(work):
    assert work.run("--version").out == f"dl-split {dl_split.__version__}\n"
    asking = {"_DL_SPLIT_COMPLETE": "bash_complete", "COMP_WORDS": "dl-split split --ra", "COMP_CWORD": "2"}
    assert "--ratio" in subprocess.run(COMMAND, env=os.environ | asking, capture_output=True, text=True).stdout


def test_a_bug_exits_with_3(work, monkeypatch):
    monkeypatch.setattr(dl_split, "split", lambda *arguments, **options: 1 / 0)
    assert "This is a bug" in work.run("split", "images", code=3).err


@pytest.mark.parametrize("page", ["commands.md", "findings.md"])
def test_generated_pages_are_current(page):
    assert (PROJECT / "docs" / page).read_text(encoding="utf-8") == pages()[page], "run `make docs`"


def test_the_readme_lists_every_page_and_no_link_is_dead():
    docs = list((PROJECT / "docs").glob("*.md"))
    assert all(f"docs/{page.name}" in (PROJECT / "README.md").read_text(encoding="utf-8") for page in docs)
    for page in [PROJECT / "README.md", *docs]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_pre_commit_hook_runs_the_check(work):
    [hook] = yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text())
    assert (hook["pass_filenames"], hook["always_run"]) == (False, True)
    work.classes(a=10, b=10)
    [listed, *_] = work.split()
    arguments = [*hook["entry"].split()[1:], *hook["args"]]
    work.run(*arguments)
    os.remove(f"images/{listed}")
    work.run(*arguments, code=1)


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=needs_git)])
def test_an_installed_copy_runs_the_main_job(work, source):
    def run(*command, **options):
        subprocess.run(command, check=True, capture_output=True, **options)

    shutil.copytree(PROJECT / "dl_split", "source/dl_split", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(PROJECT / name, "source")
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "source")
        [package] = Path("source/dist").iterdir()
    else:
        for words in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit -m test"):
            run("git", *words.split(), cwd="source")
        package = f"git+{Path('source').resolve().as_uri()}"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--target", "site", package)
    # Without `site`, Python sees the libraries but not the editable checkout.
    search_path = os.pathsep.join([str(Path("site").resolve()), sysconfig.get_path("purelib")])
    work.classes(a=10)
    run(sys.executable, "-S", "-m", "dl_split", "split", "images", env=os.environ | {"PYTHONPATH": search_path})
    assert work.manifest().sizes == (7, 2, 1)
