"""What `detect` writes is read back: label files, and JSON Lines."""

import json

import numpy as np
import pytest

from fasthough import Detections, load_dataset
from fasthough.data.boxes import bounds
from fasthough.io.annotations.writing import Draft, as_labelme, as_voc, as_yolo

WRITERS = {
    "a.json": as_labelme,
    "a.xml": as_voc,
    "a.txt": lambda draft: as_yolo(draft, {"<a> & ü": 0}),
}


def turned(degrees, centre=(50, 25)):
    points = np.array([-20 - 8j, 20 - 8j, 20 + 8j, -20 + 8j]) * np.exp(1j * np.radians(degrees))
    return np.c_[points.real, points.imag] + centre


def detections(corners, label="key", shrink=0):
    xyxy = (bounds(np.array(corners)) + np.array([1, 1, -1, -1]) * shrink).clip(0, [100, 50] * 2)
    return Detections(xyxy, [0.5] * len(xyxy), [label] * len(xyxy), corners)


def line(found, image="a.jpg", **more):
    return json.dumps({"image": image, "detections": found.to_dicts(), **more}) + "\n"


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("degrees", [0, 30, 90, 180, -135])
def test_turned_boxes_keep_their_corners_and_their_front(write, name, degrees):
    root = write({"a.jpg": None, "classes.txt": "<a> & ü"})
    found = detections([turned(degrees), turned(degrees + 10, (95, 45))], "<a> & ü")
    write({name: WRITERS[name](Draft(root / name, root / "a.jpg", (100, 50), found, True))})
    (sample,) = load_dataset(root)
    assert sample.corners == pytest.approx(found.corners, abs=0.03)
    assert sample.labels.tolist() == found.labels.tolist()


@pytest.mark.parametrize("corners", [turned(30, (104, 25)), turned(-20, (50, -2)), turned(60) * 2])
def test_a_yolo_box_is_cut_if_it_lies_mostly_outside_or_is_larger_than_the_image(write, corners):
    root = write({"a.jpg": None})
    text = as_yolo(Draft(root / "a.txt", root, (100, 50), detections([corners]), True), {"key": 0})
    written = np.array(text.split()[1:], float).reshape(4, 2) * (100, 50)
    assert written == pytest.approx(corners.clip(0, (100, 50)), abs=1e-3)
    assert len(load_dataset(write({"a.txt": text}))[0].corners) == 1


def test_results_keep_their_corners(write):
    found = detections([turned(180), turned(40, (95, 45)), turned(0, (20, 10))])
    (sample,) = load_dataset(write({"a.jpg": None, "found.jsonl": line(found)}))
    assert sample.corners == pytest.approx(found.corners)


def test_a_class_that_was_learned_from_upright_boxes_gives_those(write):
    found = detections([turned(40), turned(-60)], shrink=3)
    (sample,) = load_dataset(write({"a.jpg": None, "found.jsonl": line(found)}))
    assert sample.corners is None and sample.xyxy == pytest.approx(found.xyxy)


def test_a_corrected_box_wins_over_its_stale_corners(write):
    result = json.loads(line(detections([turned(0)])))
    result["detections"][0]["xyxy"] = [1, 2, 30, 40]
    (sample,) = load_dataset(write({"a.jpg": None, "found.jsonl": result}))
    assert sample.xyxy.tolist() == [[1, 2, 30, 40]]


def test_frames_and_later_pages_are_left_out_with_a_note(write):
    found = detections([turned(0)])
    lines = line(found, page=0) + line(found, page=1) + line(found, "clip.mp4", frame=0)
    dataset = load_dataset(write({"a.jpg": None, "found.jsonl": lines}))
    assert len(dataset) == 1 and "clip.mp4" in dataset.notes[1]


def test_results_do_not_stand_in_the_way_of_labels(write):
    files = {"found.jsonl": line(detections([turned(0)])), "a.jpg": None}
    root = write(files | {"boxes.csv": "image,label,x1,y1,x2,y2\na.jpg,cat,1,2,30,40"})
    assert load_dataset(root).classes == ["cat"]


def test_results_may_have_been_rewritten_by_another_program(write):
    result = json.loads(line(detections([turned(0)]), settings={}))
    text = json.dumps(dict(reversed(result.items())), separators=(",", ":"))
    dataset = load_dataset(write({"a.jpg": None, "found.jsonl": f"\ufeff{text}\r\n\r\n"}))
    assert dataset[0].xyxy.tolist() == [[30, 17, 70, 33]]


def test_a_damaged_line_is_named(write):
    root = write({"a.jpg": None, "found.jsonl": line(detections([turned(0)])) + '{"image": "b'})
    with pytest.raises(ValueError, match=r"found\.jsonl: line 2"):
        load_dataset(root)


def test_a_path_that_fits_two_images_is_refused(write, monkeypatch):
    root = write({"a.jpg": b"other", "run/a.jpg": None})
    write({"run/found.jsonl": line(detections([turned(0)]))})
    monkeypatch.chdir(root)
    with pytest.raises(ValueError, match="could be"):
        load_dataset("run/found.jsonl")


def test_voc_finds_a_distant_image_by_its_path(write):
    root = write({"elsewhere/photos/a.jpg": None})
    names = f"<filename>a.jpg</filename><path>{root}/elsewhere/photos/a.jpg</path>"
    write({"saved/a.xml": f"<annotation>{names}</annotation>"})
    assert load_dataset(root / "saved")[0].path == root / "elsewhere/photos/a.jpg"
