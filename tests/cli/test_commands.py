import json
import re
import shutil

import pytest
from PIL import Image

import fasthough
from fasthough.cli.inputs import TEST_SPLITS, TRAINING_SPLITS, load_split
from fasthough.data.summary import Choice, Grade, Summary


@pytest.fixture
def own_data(data, tmp_path):
    return shutil.copytree(data, tmp_path / "data")


def edit_annotations(folder, edit):
    path = folder / "_annotations.coco.json"
    edit(coco := json.loads(path.read_text()))
    path.write_text(json.dumps(coco))


@pytest.mark.parametrize(
    ("folders", "for_training", "for_testing"),
    [
        (["train", "valid", "test"], "the train split", "the test split"),
        (["train", "valid"], "the train split", "the val split"),
        (["valid", "test"], "the val split", "the test split"),
    ],
)
def test_each_command_says_which_split_it_takes(
    data, tmp_path, capsys, folders, for_training, for_testing
):
    for folder in folders:
        shutil.copytree(data / "test", tmp_path / folder)
    for preferred, expected in ((TRAINING_SPLITS, for_training), (TEST_SPLITS, for_testing)):
        assert len(load_split(tmp_path, None, preferred)) == 6
        assert expected in capsys.readouterr().err


def test_train_ends_with_what_it_learned_from_and_left_out(run, own_data, tmp_path):
    edit_annotations(
        own_data / "test", lambda coco: coco["annotations"][0].update(bbox=[5, 5, 0, 0])
    )
    output = tmp_path / "new" / "model.npz"
    options = ["--split", "test", "--voting", "uniform", "--no-verify"]
    status, out, err = run("train", own_data, "-o", output, *options)
    assert status == 0 and "the test split" in err
    learned, _, left_out = out.partition("Left out")
    assert "in 6 images" in learned and "teapot" in learned and "0.jpg" in left_out
    assert (
        fasthough.load(output).get_params().items()
        >= {"voting": "uniform", "verify": False}.items()
    )


def test_train_ends_with_each_grade_choice_and_warning(run, data, model, tmp_path, monkeypatch):
    def fit(detector, *_, **__):
        detector.model_ = fasthough.load(model).model_
        detector.summary_ = Summary(
            14,
            {"teapot": 30},
            (),
            1.0,
            held_out={"teapot": Grade(0.125, 0.5, 0.25)},
            choices={"teapot": Choice("any angle", True, 2)},
            warnings=("teapot learned next to nothing",),
        )

    monkeypatch.setattr(fasthough.Detector, "fit", fit)
    out = run("train", data, "-o", tmp_path / "model.npz").out
    assert re.search(r"teapot .* 12\.5 +50\.0 +25\.0", out)
    assert "teapot: any angle, mirrored too, 2 components" in out
    assert "Warning: teapot learned next to nothing" in out


@pytest.mark.parametrize("name", ["train/_annotations.coco.json", "train/0.jpg", "test/0.jpg"])
def test_train_overwrites_none_of_its_data(refused, own_data, name):
    assert "will not be overwritten" in refused("train", own_data, "-o", own_data / name)


def test_evaluate_reports_each_class_and_names_the_unknown(run, model, own_data):
    def add_a_mug(coco):
        coco["categories"].append({"id": 8, "name": "mug"})
        coco["annotations"].append(coco["annotations"][0] | {"id": 99, "category_id": 8})

    edit_annotations(own_data / "test", add_a_mug)
    status, out, err = run("evaluate", model, own_data)
    assert status == 0 and "the test split" in err and "does not know them: mug" in err
    (row,) = [line.split() for line in out.splitlines() if line.startswith("teapot")]
    assert float(row[2]) > 70


def test_evaluate_goes_on_past_a_damaged_image(run, model, own_data):
    image = own_data / "test/2.jpg"
    image.write_bytes(image.read_bytes()[:2000])
    status, out, err = run("evaluate", model, own_data, "--json")
    assert (status, json.loads(out)["images"]) == (1, 5)
    assert "2.jpg" in err


def test_evaluate_refuses_data_of_other_classes(refused, model, own_data):
    edit_annotations(own_data / "test", lambda coco: coco["categories"][0].update(name="kettle"))
    assert re.search("teapot.*kettle", refused("evaluate", model, own_data))


def test_bench_races_both_detectors(run, data, tmp_path):
    options = ["--stride", 0.25, "--repeats", 2, "--plot", tmp_path / "race.svg"]
    status, out, _ = run("bench", data, *options)
    assert "stride 0.25" in (tmp_path / "race.svg").read_text()
    ours, theirs = (re.search(f"{name} +(.*)", out)[1].split() for name in ("two-stage", "0.25"))
    assert status == 0 and "refined sliding window 0.25" in out and "Numba" in out
    assert float(ours[0]) > 70 and float(theirs[0]) > 30
    assert float(theirs[5].removesuffix("x")) > 1  # the ratio of windows scored


def test_bench_takes_saved_models(run, data, model):
    options = ["--model", model, "--rival", model, "--stride", 0.5, "--repeats", 1, "--json"]
    race = json.loads(run("bench", data / "test", data / "train", *options).out)
    ours, (rival,) = race["two_stage"], race["others"]
    assert (rival["label"], rival["ap"], ours["fit_seconds"]) == (str(model), ours["ap"], None)
    assert race["training_images"] == race["images"] and "Too good" in race["warning"]


def test_bench_takes_settings(run, data):
    settings = ["--set", "verify=False", "--set", "voting=uniform", "--set", "voting_settings__c=2"]
    options = ["--stride", 0.5, "--repeats", 1, "--json"]
    race = json.loads(run("bench", data / "test", *settings, *options).out)
    assert race["two_stage"]["windows"] == 0


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("words", "NAME=VALUE"),
        ("voting=best", "voting must"),
        ("verifier_settings__plain=no", "True"),
    ],
)
def test_bench_refuses_bad_settings(run, data, setting, cause):
    status, _, err = run("bench", data, "--set", setting)
    assert status and cause in err


def test_profile_shows_one_warm_pass(run, model, data, tmp_path):
    image, export = data / "test/0.jpg", tmp_path / "stages.json"
    (damaged := tmp_path / "damaged.jpg").write_bytes(b"no image")
    status, out, err = run("profile", model, image, damaged, "--json", export)
    assert status == 1 and err.count("error:") == 1
    assert re.search(r"The median of \d+ passes over 1 image", out)
    with fasthough.profile() as stages:
        fasthough.load(model).detect(image)
    report = json.loads(export.read_text())
    assert (report["counts"], report["compile_seconds"]) == (stages.counts, 0)


def test_profile_of_detection_prints_and_exports(run, model, data, tmp_path):
    exports = ["--json", tmp_path / "stages.json", "--trace", tmp_path / "trace.json"]
    status, out, _ = run("profile", model, data / "test", "--by-level", *exports)
    assert status == 0 and "windows" in out
    assert json.loads((tmp_path / "stages.json").read_text())
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"]


def test_profile_of_training(run, data):
    status, out, _ = run("profile", "--train", data / "test")
    assert status == 0 and "codebook" in out


def test_demo_learns_and_draws(run, tmp_path, monkeypatch):
    monkeypatch.setattr("fasthough.cli.demo._TEST_SCENES", 6)
    status, out, _ = run("demo", "--scenes", 5, "-o", tmp_path / "demo.png")
    assert status == 0 and "generated" in out and "frames a second" in out
    teapots, keys = map(float, re.findall(r"AP ([\d.]+)%", out))
    assert teapots > 70 and keys > 70
    with Image.open(tmp_path / "demo.png") as picture:
        assert picture.size == (1280, 960)
