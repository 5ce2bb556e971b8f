"""`score`: its numbers against scikit-learn's, its advice, its gates, and predictions as people save them."""

import json
import shutil

import numpy as np
import pytest
from sklearn import metrics
from support import SPLITS

QUICK = ("--similar", "off", "--jobs", "1")
OTHER = {"good": "bad", "bad": "good"}


@pytest.fixture
def manifest(work):
    """100 good and 100 bad parts from two lines: 140 in train, 40 in val and 20 in test."""
    for n in range(200):
        work.image(f"images/line{1 + n // 2 % 2}/{n}_{'bad' if n % 2 else 'good'}.png", size=(8, 8))
    return work.split(*QUICK, "--pattern", "{line}/*")


def predict(work, values, header="path,prediction"):
    work.write("predictions.csv", "\n".join([header, *(f"{path},{value}" for path, value in values.items())]))


def score(work, *options, code=0):
    return work.json("score", "splits", "predictions.csv", *options, code=code)


def with_mistakes(manifest, **wrong):
    """The labels, except for the first few images of each split."""
    values = manifest.column("label")
    for split, number in wrong.items():
        values |= {path: OTHER[values[path]] for path in list(manifest.where(split=split))[:number]}
    return values


def value(rate):
    return rate["value"] if rate else np.nan


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_metrics_agree_with_scikit_learn(work):
    work.classes(good=40, dent=25, rust=15, hole=2)
    manifest, random = work.split(*QUICK, "--labels", "folders"), np.random.default_rng(0)
    said = {
        path: label if random.random() < 0.6 and label != "rust" else random.choice(["good", "dent", "hole"])
        for path, label in manifest.column("label").items()
    }
    predict(work, said)
    for split, result in score(work).json["splits"].items():
        rows = manifest.where(split=split)
        truth, predicted = list(rows.column("label").values()), [said[path] for path in rows]
        names = sorted({*truth, *predicted})
        precision, recall, _, _ = metrics.precision_recall_fscore_support(
            truth, predicted, average=None, zero_division=np.nan
        )
        assert value(result["accuracy"]) == pytest.approx(metrics.accuracy_score(truth, predicted))
        assert value(result["balanced_accuracy"]) == pytest.approx(metrics.balanced_accuracy_score(truth, predicted))
        assert [value(result["classes"][name]["precision"]) for name in names] == pytest.approx(precision, nan_ok=True)
        assert [value(result["classes"][name]["recall"]) for name in names] == pytest.approx(recall, nan_ok=True)
        matrix = [[result["confusion"].get(label, {}).get(name, 0) for name in names] for label in names]
        assert matrix == metrics.confusion_matrix(truth, predicted).tolist()
        verdicts = metrics.confusion_matrix(*([name != "good" for name in side] for side in (truth, predicted)))
        assert (result["false_rejects"]["hits"], result["escapes"]["hits"]) == (verdicts[0, 1], verdicts[1, 0])


def test_several_labels_an_image_agree_with_scikit_learn(work):
    random, names = np.random.default_rng(0), np.array(["dent", "hole", "rust"])
    truth = np.array([[n % 2, n % 3 == 0, n % 2 == 0 or n % 5 == 0] for n in range(40)], bool)
    predicted = truth ^ (random.random(truth.shape) < 0.2)
    predicted[~predicted.any(axis=1), 0] = True
    work.images(f"{n}.png" for n in range(40))
    work.write(
        "images/labels.csv", "path,label\n" + "\n".join(f"{n}.png,{'|'.join(names[truth[n]])}" for n in range(40))
    )
    rows = [int(path[:-4]) for path in work.split(*QUICK).where(split="train")]
    predict(work, {f"{n}.png": "|".join(names[predicted[n]][::-1]) for n in range(40)})
    result = score(work).json["splits"]["train"]
    precision, recall, _, _ = metrics.precision_recall_fscore_support(truth[rows], predicted[rows], average=None)
    assert value(result["accuracy"]) == pytest.approx(metrics.accuracy_score(truth[rows], predicted[rows]))
    assert [value(one["precision"]) for one in result["classes"].values()] == pytest.approx(precision)
    assert [value(one["recall"]) for one in result["classes"].values()] == pytest.approx(recall)


def test_intervals_count_parts_and_not_their_views(work):
    work.images(f"p{part}_{view}_{'bad' if part % 2 else 'good'}.png" for part in range(20) for view in range(5))
    predict(work, work.split(*QUICK, "--pattern", "{object}_*", "--ratio", "40/20/40").column("label"))
    recall = score(work).json["splits"]["test"]["classes"]["bad"]["recall"]
    assert (recall["value"], recall["images"], recall["groups"], recall["high"]) == (1, 20, 4, 1)
    assert recall["low"] == pytest.approx(0.025 ** (1 / 4), abs=0.01)  # Clopper and Pearson's, for 4 of 4.

    assert not score(work).findings("leak")
    stray, *_ = work.manifest().where(split="train")
    work.edit_manifest({stray: "test"})
    assert score(work).findings("leak")[0]["paths"] == [stray]


def test_a_threshold_is_chosen_on_val_and_reported_on_test(work, manifest):
    random = np.random.default_rng(0)
    scores = {path: round(random.normal(1.5 * (label == "bad")), 1) for path, label in manifest.column("label").items()}
    predict(work, scores, "path,score")
    result = score(work).json
    threshold = result["threshold"]["value"]
    val, test = (
        ([row["label"] == "bad" for row in rows.values()], np.array([scores[path] for path in rows]))
        for rows in (manifest.where(split="val"), manifest.where(split="test"))
    )
    false, true, _ = metrics.roc_curve(*val)
    assert value(result["splits"]["val"]["balanced_accuracy"]) == pytest.approx((1 + (true - false).max()) / 2)
    assert value(result["splits"]["test"]["accuracy"]) == metrics.accuracy_score(test[0], test[1] > threshold)
    assert result["splits"]["test"]["auroc"] == pytest.approx(metrics.roc_auc_score(*test))

    predict(work, scores | dict.fromkeys(manifest.where(split="test"), 9), "path,score")
    assert score(work, "--where", "line = line1").json["threshold"]["value"] == threshold
    predict(work, {path: -number for path, number in scores.items()}, "path,score")
    assert score(work).findings("score-inverted")
    predict(work, {path: scores[path] for path in manifest.where(split="test")}, "path,score")
    assert "--threshold" in work.refused("score", "splits", "predictions.csv")
    assert score(work, "--threshold", threshold).json["splits"] == {"test": result["splits"]["test"]}


def test_what_the_gaps_between_splits_mean(work, manifest):
    for wrong, expected in (
        ({}, set()),
        ({"train": 7, "val": 2, "test": 1}, set()),
        ({"val": 12, "test": 6}, {"overfitting"}),
        ({"train": 56, "val": 16, "test": 8}, {"underfitting"}),
        ({"test": 10}, {"test-worse"}),
        ({"train": 14, "val": 6, "test": 4}, {"fit-unclear"}),
    ):
        predict(work, with_mistakes(manifest, **wrong))
        assert {found["code"] for found in score(work).json["findings"]} == {"not-locked"} | expected, wrong
    work.run("lock", "splits")
    assert not score(work).findings("not-locked")


def test_gates(work, manifest):
    values = manifest.column("label")
    escape, *_ = manifest.where(split="test", label="bad")
    predict(work, values | {escape: "good"})
    assert score(work, "--max-gap", 5, "--min-recall", 90).json["passed"]
    assert "5.0 points" in score(work, "--max-gap", 4.9, code=1).findings("gate-failed")[0]["message"]
    assert "bad (90.0%)" in work.run("score", "splits", "predictions.csv", "--min-recall", 91, code=1).out
    assert "Write --min-recall 90" in work.refused("score", "splits", "predictions.csv", "--min-recall", 0.9)

    predict(work, {path: values[path] for path in manifest.where(split="test") if path != escape})
    assert "counted as wrong" in score(work, "--min-recall", 91, code=1).findings("gate-failed")[0]["remedy"]
    assert "predictions for train" in work.refused("score", "splits", "predictions.csv", "--max-gap", 5)


def test_missing_and_unknown_paths_are_counted(work, manifest):
    gone, strange, *_ = manifest.where(split="test")
    values = manifest.column("label") | {"stranger.png": "good", strange: "cat"}
    del values[gone]
    predict(work, values)
    outcome = score(work)
    assert (outcome.json["missing"], outcome.json["unknown"]) == (1, 1)
    assert {code: outcome.findings(code)[0]["paths"] for code in ("prediction-missing", "row-unmatched")} == {
        "prediction-missing": [gone],
        "row-unmatched": ["stranger.png"],
    }
    assert outcome.findings("prediction-unknown")[0]["paths"] == [strange]
    assert outcome.json["splits"]["test"]["accuracy"]["hits"] == 18


def test_slices_and_the_worst_mistakes(work, manifest):
    values = {path: f"{label},0.99" for path, label in manifest.column("label").items()}
    rejected, *_ = manifest.where(split="test", label="good", line="line1")
    doubtful, sure, *_ = manifest.where(split="test", label="bad", line="line1")
    predict(work, values | {rejected: "bad,0.99", doubtful: "good,0.6", sure: "good,0.9"}, "path,prediction,confidence")
    shutil.rmtree(work.folder / "images")  # Scoring needs the manifest alone.
    result = score(work, "--by", "line").json
    assert [mistake["path"] for mistake in result["mistakes"]] == [sure, doubtful, rejected]
    by_line = {(one["value"], one["split"]): one for one in result["by"] if one["field"] == "line"}
    assert [by_line[line, "test"]["escapes"]["hits"] for line in ("line1", "line2")] == [2, 0]
    assert (
        score(work, "--where", "line = line1").json["splits"]["test"]["accuracy"]
        == by_line["line1", "test"]["accuracy"]
    )
    for form in ("terminal", "markdown"):
        text = work.run("score", "splits", "predictions.csv", "--format", form).out
        assert all(part in text for part in (sure, "By set", "false rejects", "dl-split lock"))
    assert "Did you mean 'line'" in work.refused("score", "splits", "predictions.csv", "--by", "lien")


def test_verdicts_are_scored_against_finer_labels(work):
    work.classes(good=20, dent=10, rust=10)
    manifest = work.split(*QUICK, "--labels", "folders")
    predict(work, {path: "NG" if label == "dent" else "OK" for path, label in manifest.column("label").items()})
    result = score(work).json
    assert result["splits"]["train"]["confusion"] == {"bad": {"bad": 7, "good": 7}, "good": {"good": 14}}
    assert {one["value"]: value(one["accuracy"]) for one in result["by"]} == {"dent": 1, "good": 1, "rust": 0}


def test_predictions_as_people_save_them(work, manifest):
    values, labels = with_mistakes(manifest, train=3, val=2, test=1), manifest.column("label")
    predict(work, values)
    expected = score(work).json["splits"]
    assert list(expected) == list(SPLITS)

    def table(header, row):
        return header + "".join(row(path, said) + "\r\n" for path, said in values.items())

    for name, content, options in (
        ("excel.csv", "\ufeffRun 7;\r\n" + table("File Name;Predicted Class\r\n", lambda p, s: f"{p};{s.upper()}"), ()),
        ("windows.tsv", table("", lambda p, s: f"D:/images/{p}\t{s}".replace("/", "\\")).encode("utf-16"), ()),
        ("pandas.csv", table(",image,label,y_pred\n", lambda p, s: f"0,{p[6:]},{labels[p]},{s}"), ()),
        ("softmax.csv", table("path,p_bad,p_good\n", lambda p, s: f"{p},{'.8,.2' if s == 'bad' else '.1,.9'}"), ()),
        ("indices.csv", table("path,pred\n", lambda p, s: f"{p},{int(s == 'bad')}.0"), ("--map=0=good", "--map=1=bad")),
        ("two.csv", table("path,old,new\n", lambda p, s: f"{p},good,{s}"), ("--column", "new")),
        ("dictionary.json", json.dumps(values), ()),
    ):
        work.write(name, content)
        assert work.json("score", "splits", name, *options).json["splits"] == expected, name


def test_predictions_that_could_be_misread_are_refused(work):
    work.images(f"{n}_{'bad' if n % 2 else 'good'}.png" for n in range(10))
    work.split(*QUICK)
    for content, advice in (
        ("path,prediction\n0_good.png,0\n1_bad.png,1", "--map"),
        ("path,prediction\n0_good.png,0.2\n1_bad.png,0.7", "call the column 'score'"),
        ("path,old,new\n0_good.png,good,bad", "--column"),
        ("path,label,score\n0_good.png,bad,0.9", "--column"),
        ("path,prediction\n0_good.png,good\n0_good.png,bad", "several rows for 0_good.png"),
        ("path,score\n0_good.png,tensor(0.3)", "not a number"),
        ("path,prediction\nother.png,good", "names an image"),
        ("path\n0_good.png", "no predictions"),
        ("path,prediction\n0_good.png,", "is empty"),
        ("path,probability\n0_good.png,0.9", "--column"),
    ):
        work.write("predictions.csv", content)
        assert advice in work.refused("score", "splits", "predictions.csv"), content


def test_an_export_is_scored_by_its_own_paths_and_fold(work):
    work.classes(under="images/line1", dent=15, rust=15)
    manifest = work.split("--folds", "3")
    work.run("export", "splits", "-o", "out", "--fold", "2", "--oversample")
    predict(work, {file: file.parent.name for file in (work.folder / "out").glob("*/*/*[0-9][0-9][0-9].png")})
    scores = work.json("score", "out", "predictions.csv").json["splits"]
    assert [scores[split]["accuracy"]["images"] for split in SPLITS] == [18, 9, 3]
    predict(work, manifest.column("label"))
    assert score(work).findings("fold-unknown")
    assert score(work, "--fold", "2").json["splits"] == scores


def test_a_prediction_that_is_no_class_is_an_escape(work, manifest):
    predict(work, {path: label.replace("bad", "unsure") for path, label in manifest.column("label").items()})
    assert score(work).json["splits"]["test"]["escapes"]["value"] == 1


def test_a_part_is_bad_if_any_view_is(work):
    """Each bad part shows its defect in one view, and the model sees it in the other."""
    paths = [
        f"p{n}_{view}_{'bad' if n % 2 and view == 'top' else 'good'}.png" for n in range(40) for view in ("top", "side")
    ]
    work.images(paths)
    [tested, *_] = work.split(*QUICK).where(split="test", label="good")
    work.copy(f"images/{tested}", "images/recheck_good.png")
    work.split()
    is_flagged = {path: int(path[1:].partition("_")[0]) % 2 and "side" in path for path in paths}
    is_flagged["recheck_good.png"] = False
    for header, yes, no in (("path,prediction", "bad", "good"), ("path,score", 0.9, 0.1)):
        predict(work, {path: yes if flagged else no for path, flagged in is_flagged.items()}, header)
        test = score(work, "--per", "object").json["splits"]["test"]
        assert (test["accuracy"]["hits"], test["accuracy"]["images"], test["escapes"]["hits"]) == (4, 4, 0)
    assert score(work, "--threshold", "0.5").json["splits"]["test"]["escapes"]["value"] == 1


@pytest.mark.parametrize(("percent", "through"), [(0, 0), (9, 1), (10, 2), (50, 10)])
def test_the_threshold_lets_the_given_share_of_bad_ones_through(work, manifest, percent, through):
    random = np.random.default_rng(1)
    predict(work, {path: random.normal(row["label"] == "bad") for path, row in manifest.items()}, "path,score")
    assert score(work, "--escapes", percent).json["splits"]["val"]["escapes"]["hits"] == through


def test_a_numeric_field_is_binned(work, manifest):
    predict(work, manifest.column("label"))
    ranges = [
        one["value"].split(" to ")
        for one in score(work, "--by", "brightness").json["by"]
        if one["split"] == "train" and one["field"] == "brightness"
    ]
    edges = [float(edge) for one in ranges for edge in one]
    assert len(ranges) == 5
    assert edges == sorted(edges)
