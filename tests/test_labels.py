import json

import pytest
from support import posix_only

from dl_split.dataset.labels.words import CONTRADICTION, VerdictWords


def labels(work, *options, column="label"):
    return {row["path"]: row[column] for row in work.json("ls", "images", "--show", f"path,{column}", *options).json}


@pytest.mark.parametrize(
    ("verdict", "names"),
    [
        (
            "good",
            ["cap_7_good", "GOOD-3", "gear.5.ok", "GearGood7", "gear7OK", "x_normal", "x_no_defect", "x defect-free"],
        ),
        (
            "good",
            ["run#1#pass#2", "welle_IO", "welle_i.O.", "品_良品", "件30合格", "x_ok_png.rf." + "0def1" * 6 + "ab"],
        ),
        ("bad", ["Bad 4", "gear6NG", "CAM1_NORMAL_NG", "x_abnormal", "x_nok", "x_not_ok", "x_NotOK", "x_no_good"]),
        (
            "bad",
            [
                "x_def_0",
                "x_defective",
                "run#fail",
                "welle_NIO",
                "welle_n.i.O.",
                "品_不良品",
                "件31不合格",
                "20240301bad001",
            ],
        ),
        ("", ["badge", "goodyear", "spring", "hook", "x.png", "run#warn", "7c1bad40e95f4a02", "e7bad40f", "MT_Free"]),
        ("", ["123e4567-e89b-4bad-a456-426614174000"]),
        (CONTRADICTION, ["x_good_bad", "ok_NG"]),
    ],
)
def test_verdict_words_match_whole_tokens(verdict, names):
    assert {name: VerdictWords().within(name) for name in names} == dict.fromkeys(names, verdict)


def test_a_name_without_a_verdict_takes_its_nearest_folders(work):
    expected = {"ok/a_ok.png": "good", "ok/b.png": "good", "ok/ng/c.png": "bad", "d_NG.png": "bad", "e.png": ""}
    work.images(expected)
    assert labels(work) == expected


def test_contradictions_leave_an_image_unlabelled_with_a_finding(work):
    work.images(["ok/a_ok.png", "ng/b_ng.png", "ok/c_ng.png", "d_ok_ng.png"])
    [found] = work.json("scan", "images").findings("contradicting-labels")
    assert (
        found["paths"] == [path for path, label in labels(work).items() if not label] == ["d_ok_ng.png", "ok/c_ng.png"]
    )


def test_a_lone_folder_with_a_verdict_word_contradicts_no_name(work):
    expected = {"defect_study/a_ok.png": "good", "defect_study/b_ng.png": "bad"}
    work.images(expected)
    assert labels(work) == expected


def test_marking_only_the_bad_stops_and_offers_a_default(work):
    work.images(["a_bad.png", "b.png"])
    assert "--default-label good" in work.refused("split", "images")
    assert labels(work, "--default-label", "good") == {"a_bad.png": "bad", "b.png": "good"}


def test_the_config_extends_or_replaces_the_words(work):
    work.images(["a_scrap.png", "b_fine.png", "c_ok.png"])
    work.write("dl-split.yaml", "good-words: [fine]\nbad-words: scrap\n")
    assert list(labels(work).values()) == ["bad", "good", "good"]
    work.write("dl-split.yaml", "good-words: [fine]\nbad-words: scrap\nreplace-words: yes\n")
    assert list(labels(work).values()) == ["bad", "good", ""]


@pytest.mark.parametrize(
    "expected",
    [
        {"OK/a.png": "good", "NG/scratch/b.png": "bad"},
        {"train/Cat/a.png": "Cat", "valid/Dog/b.png": "Dog", "c.png": ""},
        {"set/cat/Imgs/a.png": "cat", "set/dog/Imgs/b.png": "dog"},
        {"line1/2024-03-01/dent/a.png": "dent", "line2/2024-03-02/rust/b.png": "rust"},
        {"2024/03/01/dent/a.png": "dent", "2024/04/02/rust/b.png": "rust"},
        {"cat/siamese/a.png": "cat", "dog/pug/b.png": "dog", "unsorted/c.png": ""},
        {"0/a.png": "0", "1/b.png": "1"},
        {"test_tube/a.png": "test_tube", "bullet_train/b.png": "bullet_train"},
        {"edge_defect/a.png": "edge_defect", "face_defect/b.png": "face_defect"},
        {"lot0042/a.png": "", "lot0043/b.png": ""},
        pytest.param({"a|b/a.png": "a\\|b", "c/b.png": "c"}, marks=posix_only),
    ],
)
def test_class_folders(work, expected):
    work.images(expected)
    assert labels(work) == expected


def test_a_stray_verdict_word_does_not_outweigh_class_folders(work):
    work.classes(cat=6, dog=6)
    work.image("images/dog/good_boy.png")
    assert set(labels(work).values()) == {"cat", "dog"}


def test_verdicts_follow_from_a_good_class(work):
    work.images(["good/a.png", "scratch/b.png", "dent/c.png"])
    assert list(labels(work, column="verdict").values()) == ["bad", "good", "bad"]
    assert list(labels(work, "--good", "good", "--good", "dent", column="verdict").values()) == ["good", "good", "bad"]
    assert list(labels(work, "--map", "dent=scratch").values()) == ["scratch", "good", "scratch"]


def test_a_pattern_reads_fields_dates_and_labels(work):
    work.images(["site/L1/04082019_p7_x_OK.png", "site/L2/12312019_p8_y_NG.png", "site/L2/13312019_p9_y_NG.png"])
    pattern = ("--pattern", "{line}/{day:%m%d%Y}_p{object:d}_*_{label}")
    assert work.json("ls", "images", *pattern, "--show", "line,day,object,label").json == [
        {"line": "L1", "day": "2019-04-08", "object": "7", "label": "good"},
        {"line": "L2", "day": "2019-12-31", "object": "8", "label": "bad"},
        {"line": "", "day": "", "object": "", "label": ""},
    ]
    assert len(work.json("scan", "images", *pattern).findings("pattern-unmatched")[0]["paths"]) == 1
    assert list(labels(work, "--regex", r"L(?P<label>\d)/").values()) == ["1", "2", "2"]


TABLES = {
    "clean": ("path,label,mm\nx/a 1.png,Größe,0.5\nx/b.png,dent,2\n", "utf-8"),
    "german excel": (
        "Prüfung März;;\r\n;;\r\nDatei;Klasse;mm\r\nx\\a 1.png;Größe;0,5\r\n;;\r\nx\\b.png;dent;2\r\n",
        "cp1252",
    ),
    "separator line": ("sep=;\nPath;Label;MM\nx/a 1.png;Größe;0.5\nx/b.png;dent;2", "utf-8-sig"),
    "unicode text": ("mm\tlabel\tfile\r\n0.5\tGröße\ta 1.png\r\n2\tdent\tB.PNG\r\n", "utf-16"),
    "aligned": ("path         label   mm\nx/a 1.png    Größe   0.5\nx/b.png      dent    2\n", "utf-8"),
    "another machine": ('path,label,mm\n"D:\\data\\x\\a 1.png", Größe, 0.5\n./x/b.png, dent, 2\n', "utf-8"),
    "stems": ("n,image,class,mm\n1,a 1,Größe,0.5\n2,b,dent,2\n", "utf-8"),
}


@pytest.mark.parametrize("form", TABLES)
def test_a_table_reads_the_same_however_it_was_saved(work, form):
    work.images(["x/a 1.png", "x/b.png"])
    work.write("images/Labels.CSV", *TABLES[form])
    found = work.json("ls", "images", "--show", "label,mm").json
    assert found == [{"label": "Größe", "mm": "0.5"}, {"label": "dent", "mm": "2"}]


@pytest.mark.parametrize(
    "content",
    [
        {"a.png": "dent", "b.png": "rust"},
        [{"file": "a.png", "label": "dent"}, {"file": "b.png", "label": "rust"}],
        {"dent": ["a.png"], "rust": ["b.png"]},
        {"a.png": {"label": "dent"}, "b.png": {"label": "rust"}},
    ],
)
def test_json_tables(work, content):
    work.images(["a.png", "b.png"])
    work.write("table.json", json.dumps(content))
    assert labels(work, "--labels", "table.json") == {"a.png": "dent", "b.png": "rust"}


def test_without_a_header_the_label_follows_the_path_unless_columns_say_otherwise(work):
    work.images(["a.png", "b.png"])
    work.write("t.txt", "gone.png 0 mono\na.png 1 mono\nb.png 0 poly\n")
    assert list(labels(work, "--labels", "t.txt").values()) == ["1", "0"]
    assert list(labels(work, "--labels", "t.txt", "--columns", "path,grade,label").values()) == ["mono", "poly"]


def test_rows_that_match_no_image_or_several_are_reported(work):
    work.images(["x/a.png", "y/a.png", "b.png", "c.png"])
    work.write("images/labels.csv", "path,label\ngone.png,1\na.png,1\nb.png,1\nc.png,1\nc.png,2\n")
    result = work.json("scan", "images")
    for code, paths in {
        "row-unmatched": ["gone.png"],
        "row-ambiguous": ["a.png"],
        "contradicting-labels": ["c.png"],
    }.items():
        assert result.findings(code)[0]["paths"] == paths
    assert result.json["classes"] == {"1": 1}


def test_a_changed_table_is_noticed_by_an_update(work):
    work.images(f"{name}.png" for name in "abcde")
    work.write("t.csv", "".join(f"{name}.png,x\n" for name in "abcde"))
    work.split("--labels", "t.csv")
    work.write("t.csv", "".join(f"{name}.png,y\n" for name in "abcde"))
    work.run("update", "splits")
    assert set(work.manifest().column("label").values()) == {"y"}


def test_a_new_folder_does_not_change_how_the_old_ones_are_read(work):
    work.images(f"{folder}/{name}.png" for folder in ("OK", "NG") for name in "abcde")
    before = work.split().column("label")
    work.image("images/incoming/f.png")
    assert work.split().column("label") == before | {"incoming/f.png": ""}


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,000.5", "12"], ["1000.5", "12"]),
        (["1.000,5", "12"], ["1000.5", "12"]),
        (["1\xa0000,5", ""], ["1000.5", ""]),
        (["0,333", "007"], ["0.333", "007"]),
        (["2024/03/01", "2024/3/2 10:15"], ["2024-03-01", "2024-03-02 10:15"]),
        (["1 Mar 2024", "2 May 2024"], ["2024-03-01", "2024-05-02"]),
        (["03/01/2024", "03/13/2024"], ["2024-03-01", "2024-03-13"]),
        (["03/01/2024", "03/12/2024"], ["03/01/2024", "03/12/2024"]),
        (["1,5", "x"], ["1,5", "x"]),
    ],
)
def test_numbers_and_dates_of_any_locale(work, cells, expected):
    work.images(["a.png", "b.png"])
    work.write("images/labels.csv", f"path;label;value\na.png;x;{cells[0]}\nb.png;y;{cells[1]}\n")
    assert list(labels(work, column="value").values()) == expected


def test_one_stray_good_word_does_not_label_a_data_set(work):
    work.images([*(f"img{n}.png" for n in range(20)), "lens_ok.png"])
    assert set(labels(work).values()) == {""}
