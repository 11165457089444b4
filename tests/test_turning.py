"""Objects are found at any angle, with the way that they point."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

import fasthough
from fasthough import Detector, VotingSettings
from fasthough.cli.scenes import make_turned_scenes
from fasthough.data import boxes
from fasthough.data.settings import VOTING_METHODS
from fasthough.search.explain import Explanation
from tests.naive.outlines import as_complex
from tests.naive.shapes import assert_same, assert_well_formed
from tests.naive.turned import find_all, part_scenes, spread


def degrees_off(found, corners):
    """Of each detection that lies on an object."""
    return [
        abs(boxes.wrapped(parts.angles[row] - boxes.angles(truth)[column]))
        for parts, truth in zip(found, corners, strict=True)
        for row, column in np.argwhere(boxes.iou(parts.corners, truth) > 0.5)
    ]


def test_corners_teach_the_angle_and_head_from_tip():
    detector = Detector().fit(*make_turned_scenes(6, seed=0))
    assert detector.summary_.choices["object"] == ("any angle", False, 1)
    images, corners = make_turned_scenes(6, seed=1)
    found = [detector.detect(image) for image in images]
    assert fasthough.evaluate(found, corners, rule="oriented").ap > 0.95
    turns = degrees_off(found, corners)
    assert np.quantile(turns, 0.9) < 5 and max(turns) < 15


@pytest.mark.parametrize("voting", VOTING_METHODS)
def test_every_method_turns(flag_detector, new_flags, voting):
    fewer = {"voting_settings": VotingSettings(words=48)} if voting == "prism" else {}  # for speed
    hits = find_all(flag_detector(voting=voting, **fewer), new_flags)
    assert abs(hits.turns).max() < 6 and hits.same_hand.all()


@pytest.mark.parametrize("voting", VOTING_METHODS)
def test_the_votes_alone_turn(flag_detector, new_flags, voting):
    detector = flag_detector(voting=voting, verify=False, voting_settings=VotingSettings(words=48))
    found = [*detector.detect_many(new_flags.images, threshold=0)]
    assert fasthough.evaluate(found, new_flags.corners, rule="oriented").ap > 0.9
    assert np.quantile(degrees_off([flags[:3] for flags in found], new_flags.corners), 0.8) < 15


@pytest.mark.parametrize("degrees", [90, 180, -90, 13, 45, -127])
def test_turning_a_scene_turns_the_result(flag_detector, new_flags, degrees):
    detector, middle = flag_detector(), 210 + 210j
    for image in new_flags.images[:3]:
        canvas = Image.fromarray(np.pad(image, [(90, 90), (50, 50), (0, 0)], constant_values=150))
        turned = canvas.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor=(150, 150, 150))
        before, after = detector.detect(canvas), detector.detect(turned)
        assert len(before) == len(after) == 3
        expected = (as_complex(before.corners) - middle) * np.exp(1j * np.radians(degrees)) + middle
        apart = abs(as_complex(after.corners) - expected[:, None]).max(axis=2)
        assert apart.min(axis=1).max() < 7  # pixels, at any corner of a part about 65 long


@pytest.mark.parametrize("part", ["disc", "square", "bone"])
@pytest.mark.parametrize("labels", ["corners", "xyxy"])
def test_round_and_symmetric_objects_get_one_detection_each(part, labels):
    scenes = part_scenes(6, 0, part)
    detector = Detector(rotation=True).fit(scenes.images, getattr(scenes, labels))
    hits = find_all(detector, part_scenes(4, 1, part))
    assert hits.upright_ious.mean() > 0.8 or (part, labels) == ("disc", "corners")
    if period := {"square": 90, "bone": 180}.get(part):
        assert spread(hits.turns, period) < 8


def test_a_turned_box_may_leave_the_image_but_its_upright_box_is_cut(flag_detector, new_flags):
    corners = new_flags.corners[0]
    part = np.ascontiguousarray(new_flags.images[0][:, int(corners[..., 0].min()) + 8 :])
    found = flag_detector().detect(part)
    assert_well_formed(found, part)
    assert len(found) == 3 and found.corners[..., 0].min() < -3


@pytest.mark.parametrize("parameters", [{}, {"voting": "prism_gmm"}, {"verify": False}], ids=str)
def test_a_turned_detections_voters_sum_to_its_votes(flag_detector, new_flags, parameters):
    seen = Explanation(flag_detector(**parameters).search(0), new_flags.images[0])
    assert len(seen.found) >= 3
    for number, corners in enumerate(seen.found.corners):
        trace = seen.trace(number)
        assert trace.contributions.sum() == pytest.approx(trace.score, rel=1e-4)
        assert boxes.iou(trace.corners[None], corners[None]) > (0.3 if number < 3 else 0)
        assert_allclose(boxes.centres(trace.proposal), trace.corners.mean(axis=0))


@pytest.mark.parametrize("parameters", [{}, {"voting": "prism_gmm"}, {"mirror": True}], ids=str)
def test_a_turned_model_survives_a_file_and_a_pickle(
    flag_detector, new_flags, tmp_path, parameters
):
    detector, image = flag_detector(**parameters), new_flags.images[0]
    detector.save(tmp_path / "model.npz")
    for copy in (fasthough.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(detector))):
        assert copy.get_params() == detector.get_params()
        assert_same(copy.detect(image, threshold=0), detector.detect(image, threshold=0))


def test_threads_change_neither_a_turned_model_nor_its_results(flag_detector, new_flags):
    image = np.vstack(new_flags.images)
    assert_same(*(flag_detector(n_jobs=n).detect(image, threshold=0) for n in (None, 3)))


def test_a_range_of_angles_lies_around_how_the_labels_stand(houses, new_houses):
    images, xyxy = houses
    from_bottom_left = [np.roll(boxes.corners_of(own), 1, axis=1) for own in xyxy]
    detector = Detector(rotation=20).fit(images, from_bottom_left)
    tilted = Image.fromarray(new_houses[0][0]).rotate(-12, Image.Resampling.BICUBIC)
    assert_allclose(detector.detect(tilted).angles, [-78, -78], atol=5)
