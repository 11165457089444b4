"""YOLO's many kinds of row, and its many layouts."""

from pathlib import PureWindowsPath

import numpy as np
import pytest

from fasthough.io.annotations import finding, list_splits, load_dataset
from tests.io.formats import CAT, boxes_in, yolo

ONE_CAT = {"a.jpg": [CAT]}
BOX = "0 .25 .3 .3 .4"
NAMED = {"classes.txt": "cat", "a.jpg": None}


@pytest.mark.parametrize(
    "row",
    [
        f"{BOX} 7",
        f"{BOX} .9 1",
        f"{BOX} .9 7",
        f"{BOX} .2 .2 2",
        f"{BOX} .2 .2 2 0 0 0 .3 .4 1",
        f"{BOX} .2 .2 1 .3 .4 1",
        f"{BOX} .2 .2 2 .3 .4 2 .9 7",
        "0 7 .25 .3 .3 .4",
        "0 .1 .1 .4 .2 .2 .5 .9",
        "0 .1 .1 .4 .2 .2 .5 .9 7",
        "0 .1 .1 .4 .1 .4 .5 .1 .5 .9",
        "0 .1 .1 .4 .1 .4 .5 .1 .5 7",
        "0 .1 .1 .4 .1 .4 .5 .2 .5 .1 .4 7",
        "0 0,25 0,3 0,3 0,4",
        "0, .25, .3, .3, .4",
        "0;.25;.3;.3;.4",
    ],
)
def test_what_follows_the_shape_is_no_part_of_it(write, row):
    assert boxes_in(write(NAMED | {"a.txt": row})) == ONE_CAT


@pytest.mark.parametrize("kind", ["points", "points and scores", "polygon", "corners"])
@pytest.mark.parametrize("count", [1, 2, 3, 5, 17])
@pytest.mark.parametrize("extras", ["", " .9", " .9 12"])
def test_key_points_are_told_from_outlines(write, kind, count, extras):
    rng = np.random.default_rng(count)
    centres, sides = rng.uniform(0.2, 0.8, (6, 2)), rng.uniform(0.1, 0.3, (6, 2))
    rows = []
    for centre, side in zip(centres, sides, strict=True):
        inside = centre + side * rng.uniform(-0.5, 0.5, (count, 2))
        corners = centre + side * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
        values = {
            "points": [centre, side, *inside],
            "points and scores": [centre, side, *np.c_[inside, rng.uniform(0, 1, count)]],
            "polygon": [*corners, *inside],
            "corners": corners,
        }
        rows.append(f"0 {' '.join(map(str, np.concatenate(values[kind])))}{extras}")
    (sample,) = load_dataset(write(NAMED | {"a.txt": "\n".join(rows)}))
    expected = np.c_[centres - sides / 2, centres + sides / 2] * [100, 50, 100, 50]
    np.testing.assert_allclose(sample.xyxy, expected)


def test_a_polygon_may_end_on_the_border(write):
    rows = "0 .1 .1 .4 .1 .4 .5 .3 .6 .2 1"
    assert boxes_in(write(NAMED | {"a.txt": rows})) == {"a.jpg": [("cat", 10, 5, 40, 50)]}


def test_rows_that_read_two_ways_are_refused_until_the_task_is_given(write):
    root = write(NAMED | {"a.txt": "0 .6 .6 .2 .2 .65 .55"})
    with pytest.raises(ValueError, match="polygons, or boxes with key points"):
        load_dataset(root)
    for task, box in ("pose", (50, 25, 70, 35)), ("segment", (20, 10, 65, 30)):
        assert boxes_in(write({"data.yaml": f"task: {task}"})) == {"a.jpg": [("cat", *box)]}


def test_an_angle_is_not_taken_for_a_confidence(write):
    with pytest.raises(ValueError, match="angle"):
        load_dataset(write(NAMED | {"a.txt": f"{BOX} -0.6"}))


@pytest.mark.parametrize("labels", ["annotations", "yolo_labels", "Label"])
@pytest.mark.parametrize("names", ["images/classes.txt", "classes.txt", "cfg/obj.names"])
def test_labels_and_names_are_found(write, labels, names):
    root = write({"images/a.jpg": None, "images/b.jpg": None, f"{labels}/a.txt": BOX, names: "cat"})
    assert boxes_in(root) == ONE_CAT | {"b.jpg": []}
    assert load_dataset(root).notes == ()


def test_each_folder_keeps_its_own_names(write):
    files = {"labels/x/classes.txt": "cat", "labels/y/classes.txt": "dog"}
    files |= {"labels/x/a.txt": BOX, "labels/y/b.txt": BOX}
    root = write(files | {"images/x/a.jpg": None, "images/y/b.jpg": None})
    assert boxes_in(root) == ONE_CAT | {"b.jpg": [("dog", *CAT[1:])]}


def test_two_folders_of_labels_are_refused(write):
    with pytest.raises(ValueError, match=r"both .*v1 and .*v2"):
        load_dataset(write({"images/a.jpg": None, "v1/a.txt": BOX, "v2/a.txt": BOX}))


@pytest.mark.parametrize(
    "lists",
    [
        {"train.txt": "data/obj_train_data/a.jpg", "valid.txt": "data/obj_train_data/b.jpg"},
        {"cat_train.txt": "C:\\old\\a.jpg\r\n", "cat_val.txt": "/old/b.jpg"},
        {"obj.data": "train = data/1.txt\nvalid = data/test.txt", "1.txt": "obj_train_data/a.jpg"}
        | {"test.txt": "obj_train_data/b.jpg"},
    ],
)
def test_darknet_lists(write, lists):
    files = {f"obj_train_data/{stem}.jpg": None for stem in "abc"} | {"obj.names": "cat"}
    root = write(files | lists | {f"obj_train_data/{stem}.txt": BOX for stem in "abc"})
    assert list_splits(root) == ["train", "val"]
    assert boxes_in(root, split="train") == ONE_CAT
    assert list(boxes_in(root, split="val")) == ["b.jpg"]
    assert len(load_dataset(root)) == 3
    if "obj.data" in lists:
        assert boxes_in(root / "obj.data", split="train") == ONE_CAT
        assert list(boxes_in(root / "test.txt")) == ["b.jpg"]


@pytest.mark.parametrize(
    ("config", "base"),
    [
        ("pets.yaml", "pets"),
        ("project/pets.yaml", "pets"),
        ("project/data/pets.yaml", "../datasets/pets"),
        ("datasets/pets/pets.yaml", "pets"),
    ],
)
def test_ultralytics_layout(write, config, base):
    files = {"datasets/pets/images/train/a.jpg": None, "datasets/pets/labels/train/a.txt": yolo()}
    root = write(files | {config: f"path: {base}\ntrain: images/train\nnames: [cat]"})
    for path in root / config, (root / config).parent:
        assert (boxes_in(path), load_dataset(path).notes) == (ONE_CAT, ())


@pytest.mark.parametrize(
    ("stored", "folder", "followed"),
    [
        (r"D:\pets\images", r"C:\project", True),
        ("D:/pets/images", r"C:\project", True),
        (r"\\nas\share\pets", r"\\nas\share\project", True),
        (r"\\stranger\share\pets", r"C:\project", False),
    ],
)
def test_absolute_paths_on_windows(monkeypatch, stored, folder, followed):
    with monkeypatch.context() as windows:
        windows.setattr(finding, "Path", PureWindowsPath)
        windows.setattr(finding.os.path, "exists", lambda path: path == PureWindowsPath(stored))
        found = finding.Finder().follow(PureWindowsPath(folder), finding.steps_of(stored))
    assert found == (PureWindowsPath(stored) if followed else None)


@pytest.mark.parametrize(
    "row",
    [
        "0 .25 .3 .3 .4",
        "\n0.0\t.25 .3 .3 .4 0.9 \r\n\n",
        "0 .1 .1 .4 .2 .2 .5",
        "0 .2 .1 .4 .2 .3 .5 .1 .4",
    ],
    ids=["box", "confidence", "polygon", "oriented"],
)
def test_yolo_rows(write, row):
    files = {"labels/a.txt": row, "images/a.jpg": None, "labels/classes.txt": "cat\n"}
    assert boxes_in(write(files)) == ONE_CAT


@pytest.mark.parametrize(
    "config",
    [
        "train: images/train\nval: images/val\ntest:\nnames: [cat]",
        "path: ../datasets/gone\ntrain: [images/train]\nval: images/val\nnames: {0: cat}",
        "train: D:\\old\\images\\train\nval: ../images/val\ntest: ../images/test\nnames: [cat]",
        "train: train.txt\nval: images/val\nnames: [cat]",
        "names: [cat]",
    ],
)
def test_yolo_configs(write, config):
    root = write(
        {"data.yaml": config, "train.txt": "/old/images/train/a.jpg\n./images/train/b.jpg"}
        | {"images/train/a.jpg": None, "labels/train/a.txt": yolo(), "images/train/b.jpg": None}
        | {"images/val/c.jpg": None, "labels/val/c.txt": ""}
    )
    for path in root, root / "data.yaml":
        assert list_splits(path) == ["train", "val"]
        assert boxes_in(path) == ONE_CAT | {"b.jpg": [], "c.jpg": []}
    for path in "images/train", "labels/train":
        assert boxes_in(root / path) == ONE_CAT | {"b.jpg": []}


def test_yolo_names_stay_text_and_poses_are_skipped(write):
    files = {"data.yaml": "train: images\nkpt_shape: [1, 2]\nnames: [no]", "images/a.jpg": None}
    root = write(files | {"labels/a.txt": "0 .25 .3 .3 .4 .9 .9"})
    assert boxes_in(root) == {"a.jpg": [("no", *CAT[1:])]}


def test_yolo_names_what_is_missing(write):
    root = write({"images/a.jpg": None, "labels/a.txt": yolo(), "labels/lost.txt": yolo()})
    with pytest.raises(FileNotFoundError, match=r"lost\.txt"):
        load_dataset(root)
    with pytest.raises(FileNotFoundError, match="cannot find the image 'images'"):
        load_dataset(write({"data.yaml": "train: l.txt\nnames: [cat]", "l.txt": "images"}))
    with pytest.raises(FileNotFoundError, match="train/images"):
        load_dataset(write({"data.yaml": "train: train/images\nnames: [cat]"}))


def test_yolo_leaves_out_a_damaged_image(write):
    root = write({"a.jpg": None, "a.txt": yolo(), "b.jpg": b"damaged", "b.txt": yolo()})
    dataset = load_dataset(root)
    assert len(dataset) == 1 and "b.jpg: left out" in dataset.notes[0]
