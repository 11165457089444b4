"""What `fit` says of how well it learned, and of what it gave up."""

import numpy as np
import pytest

from fasthough import Detector
from fasthough.data import boxes
from tests.naive.shapes import assert_finds, paint, shape_scenes

MISPLACED = {
    "at half scale": lambda xyxy: xyxy / 2,
    "x and y swapped": lambda xyxy: xyxy[:, [1, 0, 3, 2]],
}
REASONS = {
    "is under 3 px on a side": [9, 9, 9, 60],
    "is under 6 px in size": [5, 5, 9, 9],
    "lies outside the image": [300, 300, 350, 350],
    "is a sliver, unlike all others of its class": [0, 3, 250, 9],
    "is far smaller than the others": [5, 5, 15, 15],
}


def test_a_good_fit_has_good_grades_and_no_warning(teapot_detector):
    summary = teapot_detector().summary_
    assert min(summary.held_out["object"]) > 0.85 and summary.warnings == ()


def test_a_class_of_one_box_has_no_grade_and_no_warning():
    summary = Detector().fit(*shape_scenes(1, seed=4, each=1)).summary_
    assert (summary.held_out, summary.warnings) == ({}, ())


@pytest.mark.parametrize("fault", MISPLACED)
def test_misplaced_boxes_get_a_warning_with_the_likely_causes(teapots, caplog, fault):
    images, truth = (part[:8] for part in teapots)
    summary = Detector().fit(images, [*map(MISPLACED[fault], truth)]).summary_
    (warning,) = summary.warnings
    assert summary.held_out["object"].ap < 0.2 and warning in caplog.messages
    assert "learned next to nothing" in warning and "scale" in warning and "swapped" in warning


def test_only_the_class_that_failed_is_warned_of(rng):
    images, truth = shape_scenes(8, seed=0)
    anywhere = boxes.around(rng.uniform(30, (226, 162), (8, 2, 2)), np.full(2, 40))
    labels = [["house", "house", "noise", "noise"]] * 8
    summary = Detector().fit(images, np.hstack([truth, anywhere]), labels).summary_
    assert summary.held_out["house"].ap > 0.9
    assert len(summary.warnings) == 1 and "class noise" in summary.warnings[0]


@pytest.mark.parametrize("reason", REASONS)
def test_a_box_left_out_gets_its_one_real_reason(houses, reason):
    images, truth = houses
    (note,) = (
        Detector()
        .fit(images, [np.vstack([truth[0], REASONS[reason]]), *truth[1:]])
        .summary_.left_out
    )
    assert ", ".join(map(str, REASONS[reason])) in note
    assert [other for other in REASONS if other in note] == [reason]


@pytest.mark.parametrize(
    ("scenes", "small"), [(6, [18, 22]), (6, [14, 24, 25]), (26, [12, 15, 20, 24])]
)
def test_at_most_one_box_or_2_percent_are_given_up_for_their_size(rng, scenes, small):
    images, truth = shape_scenes(scenes, seed=0, each=4)
    little = [np.array([[40.0, 40, 40 + side, 40 + side]]) for side in small]
    pictures = [paint(rng, (128, 96), xyxy, clutter=2) for xyxy in little]
    detector = Detector().fit([*pictures, *images], [*little, *truth])
    summary, total = detector.summary_, 4 * scenes + len(small)
    unsought = np.count_nonzero(np.array(small) < detector.model_.classes[0].min_size)
    assert unsought <= max(1, 0.02 * total) and summary.boxes == {"object": total - unsought}
    named = sorted(note.partition(":")[0] for note in summary.left_out)
    assert named == [f"image {number}" for number in range(unsought)]
    for picture, xyxy in list(zip(pictures, little, strict=True))[unsought:]:
        assert_finds(detector.detect(picture), xyxy)
