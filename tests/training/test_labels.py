"""What training does with boxes and files that are not quite right."""

import numpy as np
import pytest
from PIL import Image

from fasthough import Detector, Sample
from fasthough.data import boxes, candidates
from fasthough.training.examples import sampling
from fasthough.training.examples.task import Task
from tests.naive.shapes import assert_finds, assert_same, shape_scenes

ODD_BOXES = {
    "tiny": [5, 5, 7, 7],
    "a point": [9, 9, 9, 9],
    "a sliver": [0, 3, 200, 9],
    "outside": [300, 300, 350, 350],
}


@pytest.fixture
def files(tmp_path):
    """Six images of three houses each, and their boxes."""
    images, truth = shape_scenes(6, seed=7, each=3)
    paths = [tmp_path / f"{number}.png" for number in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        Image.fromarray(image).save(path, compress_level=0)
    return paths, truth


@pytest.fixture
def negatives(monkeypatch):
    """For each image's name, all the boxes that training accepted as background."""
    accepted, is_background = {}, Task.is_background

    def recording(task, scene, rows, max_iou):
        clear = is_background(task, scene, rows, max_iou)
        accepted.setdefault(task.scenes[scene].example.name, []).extend(
            candidates.upright_boxes(rows[clear])
        )
        return clear

    monkeypatch.setattr(Task, "is_background", recording)
    return accepted


def with_box(houses, box):
    images, truth = houses
    return Detector().fit(images, [np.vstack([truth[0], box]), *truth[1:]])


@pytest.mark.parametrize("odd", ODD_BOXES)
def test_an_odd_box_is_reported_and_does_no_harm(houses, new_houses, odd):
    detector = with_box(houses, ODD_BOXES[odd])
    (note,) = detector.summary_.left_out
    assert note.startswith("image 0: ") and detector.summary_.boxes == {"object": 12}
    assert_finds(detector.detect(new_houses[0][0]), new_houses[1][0])


@pytest.mark.parametrize("odd", [[300, 0, 310, 120], [300, 0, 420, 10]], ids=["tall", "wide"])
def test_a_box_outside_the_image_does_not_outvote_the_only_sound_one(houses, odd):
    detector = Detector().fit(houses[0][:1], [[houses[1][0][0], odd]])
    assert detector.summary_.boxes == {"object": 1}


def test_one_tiny_box_does_not_enlarge_every_image(house_detector, houses):
    usual = house_detector.model_.classes[0].min_size
    assert with_box(houses, [5, 5, 13, 13]).model_.classes[0].min_size > 0.75 * usual


def test_swapped_corners_make_the_same_model(house_detector, houses):
    images, truth = houses
    swapped = Detector().fit(images, [xyxy[:, [2, 3, 0, 1]] for xyxy in truth])
    assert_same(*(one.detect(images[0], threshold=0) for one in (swapped, house_detector)))


@pytest.mark.parametrize("ignored_for", ["", "house"])
def test_an_ignored_object_is_neither_positive_nor_negative(files, negatives, ignored_for):
    samples = [
        Sample(path, xyxy[:2], np.full(2, "house"), xyxy[2:], np.array([ignored_for]))
        for path, xyxy in zip(*files, strict=True)
    ]
    assert Detector().fit(samples).summary_.boxes == {"house": 12}
    for path, xyxy in zip(*files, strict=True):
        assert boxes.iou(np.array(negatives[str(path)]), xyxy).max() < 0.5


def test_a_box_of_an_unusual_shape_is_learned_as_a_component(houses, new_houses):
    detector = with_box(houses, [0, 3, 200, 43])
    assert (detector.summary_.boxes, detector.summary_.left_out) == ({"object": 13}, ())
    assert detector.summary_.choices["object"].components == 2
    assert_finds(detector.detect(new_houses[0][0]), new_houses[1][0])


def test_nothing_within_an_ignored_region_is_a_negative(files, negatives):
    paths, truth = files
    row = np.array([[0, truth[0][0, 1], 256, truth[0][0, 1] + 40]])
    samples = [Sample(path, xyxy, np.full(3, "house")) for path, xyxy in zip(*files, strict=True)]
    samples[0] = Sample(paths[0], truth[0][1:], np.full(2, "house"), row, np.array([""]))
    Detector().fit(samples)
    accepted = np.array(negatives[str(paths[0])])
    inside = accepted.clip(np.tile(row[0, :2], 2), np.tile(row[0, 2:], 2))
    assert (boxes.areas(inside) / boxes.areas(accepted)).max() < 0.5


def test_a_damaged_file_is_reported_and_the_rest_learned_from(files):
    files[0][2].write_bytes(b"not an image")
    summary = Detector().fit(*files).summary_
    assert (summary.images, summary.boxes) == (5, {"object": 15})
    assert len(summary.left_out) == 1 and "2.png" in summary.left_out[0]


def test_a_large_set_is_sampled_and_the_rest_never_read(files, monkeypatch):
    read, read_image = [], sampling.read_image
    monkeypatch.setattr(sampling, "read_image", lambda path: read.append(path) or read_image(path))
    monkeypatch.setattr(sampling.Sampling, "boxes_per_class", (12, 12))
    monkeypatch.setattr(sampling.Sampling, "scenes", (4, 4))
    summary = Detector().fit(*(part * 100 for part in files)).summary_
    assert (len(read), summary.images, summary.boxes) == (4, 4, {"object": 12})
    assert "sample of 4" in summary.left_out[0]


def test_objects_labelled_twice_do_not_loosen_suppression():
    images, truth = shape_scenes(5, seed=0)
    twice = [np.vstack([xyxy, xyxy + 0.5]) for xyxy in truth]
    (once,), (doubled,) = (Detector().fit(images, xyxy).model_.classes for xyxy in (truth, twice))
    assert (doubled.max_iou, doubled.max_inside) == (once.max_iou, once.max_inside)
