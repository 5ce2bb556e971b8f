import os
from dataclasses import fields
from pathlib import Path

import pytest

from dl_split.core.keywords import CorrectedOptions, SplitOptions
from dl_split.core.settings import Settings


@pytest.fixture(autouse=True)
def images(work):
    work.classes(a=10, b=10)


def test_a_flag_outranks_the_config_and_the_config_the_default(work):
    work.write("dl-split.yaml", "ratio: 50:25:25\n")
    assert work.split().sizes == (10, 5, 5)
    work.run("split", "images", "-o", "flagged", "--count", "rest/2/2")
    assert work.manifest("flagged").sizes == (16, 2, 2)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("ratio: [50, 25, 25]\nsimilar: off\nmap: {a: Größe}\n", "utf-8-sig"),
        ("Ratio: 50/25/25\r\n\r\nsimilar: false\r\nmap: a=Größe\r\nseed:\r\n", "utf-16"),
        ("# Einstellungen für die Prüfung\nratio: '0.5, 0.25, 0.25'\nmap:\n  - a=Größe\n", "cp1252"),
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(work, text, encoding):
    work.write("dl-split.yaml", text, encoding)
    manifest = work.split()
    assert manifest.sizes == (10, 5, 5)
    assert manifest["a/a000.png"]["label"] == "Größe"


def test_text_that_yaml_would_retype_stays_text(work):
    work.write("dl-split.yaml", "map: {a: no, b: 010}\n")
    work.split()
    work.image("images/a/new.png")
    os.remove("dl-split.yaml")
    assert set(work.split().column("label").values()) == {"no", "010"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ration: 70/20/10", "Did you mean 'ratio'?"),
        ("seed: many", "'seed' in"),
        ("seed: 1\nseed: 2", "line 2"),
        ("pattern: {label}_{n}", "single quotes"),
        ("check:\n\ttolerance: 1", "indent with spaces"),
        ("check: {tolerence: 1}", "Did you mean 'tolerance'?"),
        ("check: {severity: {leek: warning}}", "Did you mean 'leak'?"),
        ("- a list", "does not hold settings"),
        ("a: &a [x]\nb: [" + "*a, " * 100 + "]", "aliases"),
        ("good: " + "[" * 100_000, "nesting"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_config_is_refused(work, text, words):
    work.write("dl-split.yaml", text)
    assert words in work.refused("split", "images")


def test_an_update_keeps_what_was_recorded_and_says_that_the_config_differs(work):
    before = work.split()
    work.write("dl-split.yaml", "ratio: 50/25/25\n")
    [found] = work.json("update", "splits").findings("config-differs")
    assert "--ratio 70/20/10, not 50/25/25" in found["message"]
    assert work.manifest() == before
    assert work.split("--redraw").sizes == (10, 5, 5)


def test_init_writes_a_config_that_gives_the_same_split(work):
    expected = work.split("--good", "a")
    work.run("init", "images", "--good", "a")
    text = Path("dl-split.yaml").read_text()
    assert "labels: folders" in text
    assert "a (10), b (10)" in text
    assert not work.json("split", "-o", "again").findings("config-differs")
    assert work.manifest("again") == expected
    assert "never rewrites" in work.refused("init", "images")


def test_paths_in_a_config_are_relative_to_it(work):
    work.write("conf/a.yaml", "images: ../images\noutput: out\n")
    work.run("split", "--config", "conf/a.yaml")
    assert len(work.manifest("conf/out")) == 20


def test_every_setting_is_a_typed_keyword_of_the_api():
    assert SplitOptions.__annotations__.keys() - CorrectedOptions.__annotations__.keys() == {
        f.name for f in fields(Settings)
    }
