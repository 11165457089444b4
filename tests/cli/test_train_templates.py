import json
from pathlib import Path

import pytest
from PIL import Image

import fasthough
from fasthough.cli.templates import are_templates, doubt_about_templates, find_templates
from tests.naive.templates import Pose, assert_poses, bracket, button, clutter, scene

COCO = {
    "images": [{"id": 1, "file_name": "a.png", "width": 80, "height": 56}],
    "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [5, 5, 30, 30]}],
    "categories": [{"id": 1, "name": "part"}],
}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*names, pixels=None):
    """Pictures, COCO as `coco.json`, and nonsense under any other name."""
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".png":
            Image.fromarray(bracket() if pixels is None else pixels).save(path)
        else:
            path.write_text(json.dumps(COCO) if path.name == "coco.json" else "<{ torn")


def test_one_picture_is_a_class_named_after_it(run):
    write("part.png")
    status, out, err = run("train", "part.png", "-o", "model.npz", "-j", 1)
    assert status == 0 and "1 picture without labels, each as one whole object" in err
    assert "Learned from 1 template and 0 backgrounds" in out and "part: any angle" in out
    assert not any(word in out for word in ("AP", "held", "box", "Warning"))
    found = fasthough.load("model.npz").detect(scene([pose := Pose(150.5, 110.2, 70)]))
    assert assert_poses(found, [pose]).labels.tolist() == ["part"]


def test_a_folder_of_classes_with_its_backgrounds_inside(run):
    write("crops/part/a.png")
    write("crops/save/a.png", pixels=button("Save"))
    write("crops/empty/a.png", pixels=clutter(0))
    status, out, _ = run("train", "crops", "--background", "crops/empty", "--rotation", "no")
    assert status == 0 and "2 templates and 1 background," in out
    assert [kind.name for kind in fasthough.load("model.npz").model_.classes] == ["part", "save"]


@pytest.mark.parametrize(
    ("files", "given", "wanted", "classes"),
    [
        ("ok.png no.png", "ok.png no.png", None, "ok no"),
        ("nut/a.png nut/b.png nut/model.npz nut/Thumbs.db nut/.DS_Store", "nut", None, "nut nut"),
        ("data/nut/a.png data/nut/old/b.png data/pin/a.png", "data", None, "nut nut pin"),
        ("crops/nut/a.png crops/pin/a.png", "crops", ["pin"], "pin"),
        ("nut/b.png pin/b.png coco.json notes.txt", "nut pin", None, "nut pin"),
    ],
)
def test_the_classes(files, given, wanted, classes):
    write(*files.split())
    assert are_templates(paths := [*map(Path, given.split())])
    assert [*find_templates(paths, wanted, []).values()] == classes.split()


@pytest.mark.parametrize(
    ("files", "arguments", "cause"),
    [
        ("set/a.png set/a.xml", "set", "a.xml"),
        ("set/a.png set/labels.json", "set", "labels.json"),
        ("set/nut/a.png set/boxes.mat", "set", "boxes.mat"),
        ("set/images/a.png", "set", "found no annotations"),
        ("set/train/nut/a.png set/val/nut/a.png", "set", "found no annotations"),
        ("set/JPEGImages/a.png", "set/JPEGImages", "found no annotations"),
        ("set/photos/a.png set/coco.json", "set/photos", "coco.json seems to label"),
        ("set/photos/a.png set/Annotations/a.xml", "set/photos", "a.xml seems to label"),
        ("set/images/a.png set/labels/a.txt", "set/images/a.png", "a.txt seems to label"),
        ("a.png b.png coco.json", "*.png", "coco.json seems to label"),
        ("a.png coco.json", "a.png coco.json", "only data sets"),
        ("a.png coco.json", "coco.json --background .", "--background is for templates"),
        ("set/a.png set/nut/b.png", "set", "a.png has no class"),
        ("a.png", "b.png", "b.png: no such image"),
        ("a.png", "a.png --background absent", "absent: no such folder"),
        ("a.png", "a.png --class nut", "no class 'nut'"),
        ("a.png", "a.png --split train", "--split"),
        ("a.png", "a.png --sliding-window", "--sliding-window"),
        ("a.png", "a.png -o a.png --force", "is an input"),
        ("nut/a.png pin/a.png", "nut --background pin -o pin/a.png --force", "is an input"),
        ("set/nut/a.png set/pin/a.png", "set -c nut -o set/pin/a.png --force", "input data"),
        ("a.png mine.npz", "a.png -o mine.npz", "without --force"),
    ],
)
def test_what_is_refused(run, files, arguments, cause):
    write(*files.split())
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    status, out, err = run("train", *arguments.split())
    assert (status, out) == (1, "") and cause in err.splitlines()[-1]
    assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_results_beside_a_template_do_not_label_it(run, model):
    write("part.png")
    assert run("detect", model, "part.png", "-o", "part.csv").status == 0
    assert find_templates([Path("part.png")], None, []) == {Path("part.png"): "part"}


def test_photographs_are_doubted():
    write("a.png", "b.png", pixels=clutter(0))
    write("c.png", "d.png")
    assert "as large as photographs" in doubt_about_templates([Path("a.png"), Path("b.png")])
    assert doubt_about_templates([Path("c.png"), Path("d.png")]) is None
