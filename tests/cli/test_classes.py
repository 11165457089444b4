"""The options and figures for models of several classes."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import fasthough
from tests.cli.test_detect import records

DETECT = ["detect", "TWO", "photos"]


@pytest.fixture(scope="module")
def two_classes(model, tmp_path_factory):
    """Teapots, and a class that is never found."""
    detector = fasthough.load(model)
    (teapot,) = detector.model_.classes
    huge = replace(teapot, name="a=b", min_size=900, max_size=1000)
    detector.model_ = replace(detector.model_, classes=(huge, teapot))
    detector.save(path := tmp_path_factory.mktemp("two") / "two.npz")
    return path


@pytest.fixture(autouse=True)
def prepared(workplace, two_classes):
    shutil.copy(two_classes, "TWO")


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("-t teapot=0", {"threshold": {"teapot": 0}}),
        ("-t 0 -t a=b=1", {"threshold": {"teapot": 0, "a=b": 1}}),
        ("-t teapot=1 -t 0", {"threshold": {"teapot": 1, "a=b": 0}}),
        ("-t 0 -c a=b", {"threshold": 0, "classes": ["a=b"]}),
        ("-t 0 --region 0,0,160,240", {"threshold": 0, "region": [0, 0, 160, 240]}),
    ],
)
def test_the_options_are_those_of_the_library(run, words, options):
    lines = records(run(*DETECT, "-f", "jsonl", *words.split()).out)
    expected = fasthough.load("TWO").detect("photos/0.jpg", **options)
    assert [entry["score"] for entry in lines[0]["detections"]] == expected.scores.tolist()
    assert options.items() <= lines[0]["settings"].items()


@pytest.mark.parametrize(
    ("words", "cause"),
    [("-t jug=0.5", "jug"), ("-t teapot=", "NAME"), ("-c jug", "jug"), ("--region 1,2", "four")],
)
def test_a_mistake_is_named(refused, words, cause):
    assert cause in refused(*DETECT, *words.split())


def test_resuming_needs_the_same_options(run, refused, interrupted):
    command = [*DETECT, "-o", "found.jsonl", "-t", "teapot=0.2", "--region", "0,0,99,99"]
    interrupted(*command, "-c", "teapot")
    assert "--class" in refused(*command, "--resume")
    assert "4 to go" in run(*command, "-c", "teapot", "--resume").err


def test_counts_are_of_the_classes_sought(run):
    assert run(*DETECT, "-f", "counts").out.startswith("image,a=b,teapot\n")
    assert run(*DETECT, "-f", "counts", "-c", "teapot").out.startswith("image,teapot\n")


def test_evaluate_counts_and_says_what_was_taken_for_what(run):
    path = Path("photos/_annotations.coco.json")
    coco = json.loads(path.read_text())
    coco["categories"].append({"id": 8, "name": "a=b"})
    coco["annotations"][0]["category_id"] = 8
    path.write_text(json.dumps(coco))

    scores = json.loads(run("evaluate", "TWO", "photos", "--json").out)
    detector, dataset = fasthough.load("TWO"), fasthough.load_dataset("photos")
    errors = [len(detector.detect(s.path)) - (s.labels == "teapot").sum() for s in dataset]
    teapot = scores["classes"]["teapot"]
    assert teapot["count_error"] == pytest.approx(sum(map(abs, errors)) / 6)
    assert scores["classes"]["a=b"]["count_error"] == pytest.approx(1 / 6)
    assert 0 < teapot["ap_50_95"] < teapot["ap"]
    assert scores["confusions"] == [{"true": "a=b", "found": "teapot", "objects": 1}]
    assert "a=b for teapot: 1 object" in run("evaluate", "TWO", "photos").out
