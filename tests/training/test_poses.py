"""Which angles, mirror images and components `fit` learns, from labels and from parameters."""

import numpy as np
import pytest

from fasthough import Detector
from fasthough.data import boxes
from tests.naive.shapes import assert_finds, assert_same, paint, scatter
from tests.naive.turned import find_all, part_scenes, spread

UPRIGHT = ("upright", False, 1)


@pytest.fixture(scope="module")
def level_flags():
    return part_scenes(6, 0, angles=(0, 0))


def choice(detector):
    return detector.summary_.choices["object"]


def test_labels_may_start_at_any_corner_and_run_either_way(rng, flags, new_flags):
    scrambled = [
        [np.roll(one[:: rng.choice([1, -1])], rng.integers(4), axis=0) for one in corners]
        for corners in flags.corners
    ]
    hits = find_all(Detector().fit(flags.images, scrambled), new_flags)
    assert spread(hits.turns) < 6 and abs(boxes.wrapped(hits.turns, 90)).max() < 6


@pytest.mark.parametrize("start", [1, 2, 3])
def test_consistent_labels_are_followed(flags, new_flags, start):
    detector = Detector().fit(flags.images, [np.roll(one, -start, axis=1) for one in flags.corners])
    assert abs(boxes.wrapped(find_all(detector, new_flags).turns - 90 * start)).max() < 6


def test_anticlockwise_corners_keep_the_direction_of_their_first_side(flag_detector, flags):
    detector = Detector().fit(flags.images, [corners[:, ::-1] for corners in flags.corners])
    assert_same(*(one.detect(flags.images[0], threshold=0) for one in (detector, flag_detector())))


def test_upright_labels_of_turned_parts_give_angles_and_the_boxes_one_would_draw(flags, new_flags):
    detector = Detector().fit(flags.images, flags.xyxy)
    assert choice(detector)[:2] == ("any angle", False)
    hits = find_all(detector, new_flags)
    assert spread(hits.turns) < 10 and hits.upright_ious.mean() > 0.7


@pytest.mark.parametrize("labels", ["xyxy", "corners"])
def test_upright_scenes_stay_upright(level_flags, labels):
    detector = Detector().fit(level_flags.images, getattr(level_flags, labels))
    assert choice(detector) == UPRIGHT
    assert not find_all(detector, part_scenes(3, 1, angles=(0, 0))).turns.any()


def test_houses_and_teapots_stay_upright(house_detector, teapot_detector):
    assert choice(house_detector) == UPRIGHT and choice(teapot_detector()).rotation == "upright"


def test_any_angle_is_learned_from_upright_examples_on_request(level_flags, new_flags):
    detector = Detector(rotation=True).fit(level_flags.images, level_flags.xyxy)
    assert choice(detector).rotation == "any angle"
    assert abs(find_all(detector, new_flags).turns).max() < 6


def test_a_number_limits_the_turn(level_flags):
    detector = Detector(rotation=20).fit(level_flags.images, level_flags.xyxy)
    assert choice(detector).rotation == "within 20 degrees"
    assert abs(find_all(detector, part_scenes(4, 1, angles=(-20, 20))).turns).max() < 6
    for image in part_scenes(3, 1, angles=(70, 290)).images:
        assert abs(detector.detect(image, threshold=0).angles).max(initial=0) < 45


def test_without_rotation_even_turned_labels_give_upright_results(flag_detector, new_flags):
    detector = flag_detector(rotation=False, mirror=False)
    found = detector.detect(new_flags.images[0], threshold=0)
    assert choice(detector)[:2] == UPRIGHT[:2]
    assert len(found) and not found.angles.any() and not found.mirrored.any()


@pytest.mark.parametrize("angles", [(0, 0), (-180, 180)], ids=["upright", "turned"])
def test_mirror_images_are_found_and_told_apart_on_request(angles):
    scenes = part_scenes(6, 0, angles=angles)
    detector = Detector(mirror=True).fit(scenes.images, scenes.corners)
    hits = find_all(detector, part_scenes(4, 1, angles=angles, mirrored=True))
    assert choice(detector).mirror and hits.same_hand.all() and abs(hits.turns).max() < 6


def test_mirror_images_among_turned_examples_are_noticed():
    scenes = part_scenes(8, 0, mirrored=True)
    detector = Detector().fit(scenes.images, scenes.corners)
    hits = find_all(detector, part_scenes(4, 1, mirrored=True))
    assert choice(detector).mirror and hits.same_hand.std() == 0  # either hand may be the first
    assert not choice(Detector(mirror=False).fit(scenes.images, scenes.corners)).mirror


def test_upright_examples_of_both_hands_teach_both():
    scenes = part_scenes(8, 0, angles=(0, 0), mirrored=True)
    detector = Detector().fit(scenes.images, scenes.xyxy)
    hits = find_all(detector, part_scenes(4, 1, angles=(0, 0), mirrored=True))
    assert choice(detector).rotation == "upright" and hits.upright_ious.mean() > 0.8


def test_four_upright_symbols_among_48_flat_ones_are_found(rng):
    def scene(flat, tall):
        size = (256, 192)
        left, right = (
            scatter(rng, size, flat, (36, 42), 4),
            scatter(rng, size, tall, (36, 42), 0.25),
        )
        xyxy = np.vstack([left, right + np.array([256, 0] * 2)])
        return paint(rng, (512, 192), xyxy), xyxy

    detector = Detector().fit(*zip(*(scene(4, number < 4) for number in range(12)), strict=True))
    assert (detector.summary_.boxes, detector.summary_.left_out) == ({"object": 52}, ())
    for image, xyxy in (scene(2, 2) for _ in range(4)):
        assert_finds(detector.detect(image), xyxy)
