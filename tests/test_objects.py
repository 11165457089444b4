"""With nothing set, objects of any number, size, shape and colour are found."""

import copy

import numpy as np
import pytest

from fasthough import Detector
from fasthough.data import boxes
from tests.naive.shapes import assert_finds, assert_same, paint, scatter, shape_scenes

SMALL = {"sizes": (16, 18), "size": (128, 96), "each": 3, "clutter": 3}


def grid(across, down, side, pitch):
    return boxes.around((np.argwhere(np.ones((across, down))) + 1) * pitch, np.full(2, side))


def assert_learns(detector=None, **scenes):
    detector = detector or Detector().fit(*shape_scenes(6, seed=2, **scenes))
    for image, truth in zip(*shape_scenes(4, seed=3, **scenes), strict=True):
        assert_finds(detector.detect(image), truth)


@pytest.fixture(scope="module")
def small_detector():
    return Detector().fit(*shape_scenes(6, seed=2, **SMALL))


@pytest.fixture(scope="module")
def crowd():
    """An image of several tiles, and the boxes of its 600 small objects."""
    rng = np.random.default_rng(0)
    truth = grid(40, 15, side=17, pitch=23) + np.tile(rng.uniform(-2, 2, (600, 2)), 2)
    return paint(rng, (41 * 23, 16 * 23), truth), truth


def test_two_hundred_objects_in_one_image(rng, house_detector):
    truth = grid(20, 10, side=44, pitch=54)
    assert_finds(house_detector.detect(paint(rng, (21 * 54, 11 * 54), truth)), truth)


def test_touching_objects(rng, house_detector):
    truth = grid(4, 1, side=48, pitch=48)
    assert_finds(house_detector.detect(paint(rng, (256, 192), truth)), truth)


def test_objects_of_16_pixels(small_detector):
    assert_learns(small_detector, **SMALL)


def test_a_dense_crowd_of_small_objects_is_found_whole(small_detector, crowd):
    assert_finds(small_detector.detect(crowd[0]), crowd[1])


@pytest.mark.parametrize("n_jobs", [2, 5])
def test_threads_change_nothing_that_is_found_in_a_crowd(small_detector, crowd, n_jobs):
    threaded = copy.copy(small_detector).set_params(n_jobs=n_jobs)
    assert_same(*(one.detect(crowd[0], threshold=0) for one in (threaded, small_detector)))


@pytest.mark.parametrize(("aspect", "size"), [(15, (400, 160)), (1 / 15, (160, 400))])
def test_long_thin_objects(aspect, size):
    assert_learns(aspect=aspect, size=size, sizes=(50, 66))


@pytest.mark.parametrize("side", [48, 100, 300])
def test_an_object_that_fills_the_frame(rng, house_detector, side):
    truth = [0, 0, side, side]
    assert_finds(house_detector.detect(paint(rng, (side, side), truth, clutter=1)), truth)


@pytest.mark.parametrize("centre", [(18, 90), (238, 90), (120, 18), (120, 174)])
def test_an_object_that_crosses_the_edge(rng, house_detector, centre):
    truth = boxes.around(np.array(centre), np.full(2, 50))
    found = house_detector.detect(paint(rng, (256, 192), truth))
    assert_finds(found, truth.clip(0, (256, 192) * 2))


@pytest.mark.parametrize("side", [33, 90, 280])
def test_objects_somewhat_smaller_and_much_larger_than_those_seen(rng, house_detector, side):
    truth = [50, 40, 50 + side, 40 + side]
    assert_finds(house_detector.detect(paint(rng, (400, 360), truth)), truth)


def test_a_size_range_selects_objects(rng, house_detector):
    small, large = [20, 20, 40, 40], [100, 30, 230, 160]
    image = paint(rng, (256, 192), [small, large], clutter=2)
    assert_finds(house_detector.detect(image, min_size=16, max_size=30), small)
    assert_finds(house_detector.detect(image, min_size=100), large)


@pytest.mark.parametrize(
    "colours",
    [
        {"black": (25, 25, 25), "white": (240, 240, 240)},
        {"black": (20, 20, 20), "slate": (85, 85, 85)},
        {"red": (170, 40, 40), "green": (40, 170, 40), "blue": (40, 40, 170)},
    ],
    ids="/".join,
)
def test_classes_that_differ_only_in_shade_or_colour(colours):
    names, looks = np.array(list(colours)), {"each": len(colours), "colours": [*colours.values()]}
    detector = Detector().fit(*shape_scenes(8, seed=2, **looks), [names] * 8)
    assert detector.classes_.tolist() == sorted(colours)
    for image, truth in zip(*shape_scenes(4, seed=3, **looks), strict=True):
        found = detector.detect(image)
        for name, box in zip(names, truth, strict=True):
            assert_finds(found[found.labels == name], box)


def test_each_class_has_its_own_sizes_and_aspects(rng):
    size, names = (200, 240), ["house", "house", "diamond"]
    images, truth = [], []
    for _ in range(8):
        small, wide = scatter(rng, size, 2, (28, 34)), scatter(rng, size, 1, (80, 95), aspect=2.5)
        images.append(np.hstack([paint(rng, size, small), paint(rng, size, wide, "diamond")]))
        truth.append(np.vstack([small, wide + np.array([size[0], 0] * 2)]))
    detector = Detector().fit(images[1:], truth[1:], [names] * 7)
    diamond, house = detector.model_.classes
    assert diamond.min_size > 2 * house.min_size
    assert (diamond.verifier.aspect, house.verifier.aspect) == pytest.approx((2.5, 1), rel=0.1)
    found = detector.detect(images[0])
    assert_finds(found[found.labels == "house"], truth[0][:2])
    assert_finds(found[found.labels == "diamond"], truth[0][2:])
