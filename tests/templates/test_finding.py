"""What a detector finds that has seen one picture, and how exactly."""

import numpy as np
import pytest

from fasthough import Detector
from fasthough.data.settings import VOTING_METHODS
from fasthough.features.pyramid import Pyramid
from fasthough.io.images import read_image
from fasthough.search.explain import Explanation
from tests.naive import templates as made
from tests.naive.templates import (
    GROUND,
    Pose,
    assert_poses,
    bracket,
    button,
    clutter,
    scene,
    shortfall,
)

PAIR = [Pose(80.3, 70.6, 25), Pose(220.8, 160.1, -130)]


def test_corners_are_the_pictures_own_and_angle_0_is_as_given(detector):
    found = detector.detect(np.pad(bracket(), ((30, 50), (70, 20)), constant_values=GROUND))
    assert_poses(found, [Pose(110, 58)], pixels=0.05, degrees=0.05)
    np.testing.assert_allclose(found.corners, [made.corners(bracket(), Pose(110, 58))], atol=0.05)
    assert found.labels.tolist() == ["object"] and not found.mirrored.any()


@pytest.mark.parametrize(
    ("camera", "tolerance"),
    [
        (made.through_a_lens, 0.05),
        (np.asarray, 0.15),
        pytest.param(np.asarray, 0.05, marks=shortfall("edges one pixel wide bias the pose")),
    ],
)
def test_the_pose_is_exact_to_a_fraction_of_a_pixel_and_degree(camera, tolerance):
    detector = Detector().fit_templates([camera(bracket())])
    for angle in (-171.3, -90, -38.6, 0.4, 7.5, 45, 112.9):
        pose = Pose(150 + angle / 7, 120 - angle / 11, angle)
        assert_poses(detector.detect(camera(scene([pose]))), [pose], tolerance, tolerance)


@pytest.mark.parametrize("scale", [0.5, 0.7, 1.4, 2])
def test_from_half_to_twice_the_size(detector, scale):
    pose = Pose(160.4, 120.7, 33, scale)
    found = assert_poses(detector.detect(scene([pose])), [pose])
    np.testing.assert_allclose(found.corners, [made.corners(bracket(), pose)], atol=0.7)


def test_a_match_is_verified_in_its_exact_pose(detector):
    search, pyramid = detector.search(), Pyramid(read_image(scene(PAIR)))
    matches = search.run(pyramid).reported
    again = search.verification(pyramid).first_looks(matches, [len(matches)])
    assert len(matches) == 2 and matches["verifier"] == pytest.approx(again["verifier"])


def test_nothing_is_found_without_the_object(detector, rng):
    noise = rng.integers(0, 256, (240, 320), np.uint8)
    images = [scene([]), noise, *map(clutter, range(6))]
    assert [len(detector.detect(image)) for image in images] == [0] * len(images)


@pytest.mark.parametrize(
    ("upper", "ink"),
    [
        (Pose(172, 128, 100), 50),
        (Pose(185, 135, 100), 110),
        (Pose(180, 100, -60), 110),
        pytest.param(Pose(172, 128, 100), 110, marks=shortfall("reversed edges count against it")),
    ],
)
def test_objects_that_overlap(detector, upper, ink):
    poses = [Pose(140, 110, 10), upper]
    assert_poses(detector.detect(scene(poses, ink=[50, ink])), poses)


def test_an_object_that_is_partly_covered(detector):
    image = scene([pose := Pose(160, 120, 0)])
    image[100:170, 182:230] = 130
    assert_poses(detector.detect(image), [pose])


@pytest.mark.parametrize(
    ("ink", "ground"),
    [(175, GROUND), (10, 70), (40, np.linspace(110, 250, 320))],
    ids=["faint", "dim", "lit from one side"],
)
def test_objects_in_other_light(detector, ink, ground):
    assert_poses(detector.detect(scene(PAIR, ink, ground)), PAIR)


def test_alpha_is_the_mask_whatever_the_ground():
    detector = Detector().fit_templates([made.cut_out(128)])
    for ground in (240, 20):
        assert_poses(detector.detect(scene(PAIR, 128, ground)), PAIR)
        assert not len(detector.detect(scene([], ground=ground)))


@pytest.mark.parametrize("words", [["Save", "Open"], ["Save"]], ids=" and ".join)
def test_buttons_that_differ_only_in_their_word(words):
    image = np.pad(np.vstack([*map(button, ["Save", "Open", "Quit"])]), 40, constant_values=GROUND)
    found = Detector().fit_templates([*map(button, words)], words).detect(image)
    found = assert_poses(found, [Pose(95, 62), Pose(95, 106)][: len(words)])
    assert found.labels.tolist() == words


def test_each_of_a_few_pictures_is_aligned():
    detector = Detector().fit_templates([bracket(), button("Save")], "thing")
    image = scene(PAIR[:1])
    image[150:194, 180:290] = button("Save")
    found = assert_poses(detector.detect(image), [PAIR[0], Pose(235, 172)], 0.1, 0.2)
    assert found.labels.tolist() == ["thing", "thing"]


def test_more_than_four_pictures_are_examples_of_a_kind():
    detector = Detector().fit_templates([bracket(30 + 10 * n, hole=4 + n) for n in range(5)])
    assert not any(part.template for part in detector.model_.classes[0].components)
    assert_poses(detector.detect(scene(PAIR)), PAIR, pixels=4, degrees=8)
    assert not len(detector.detect(clutter(0)))


def test_backgrounds_are_learned_from():
    detector = Detector().fit_templates([bracket()], backgrounds=map(clutter, (10, 11)))
    assert (detector.summary_.images, detector.summary_.boxes) == (3, {"object": 1})
    assert_poses(detector.detect(scene(PAIR)), PAIR)
    assert not len(detector.detect(clutter(10)))


def test_without_rotation_only_upright_objects_are_found():
    detector = Detector(rotation=False).fit_templates([bracket()])
    poses = [Pose(80.3, 70.6), Pose(220, 160, 90)]
    assert_poses(detector.detect(scene(poses)), poses[:1], pixels=0.15)


def test_mirror_images_are_found_only_on_request(detector):
    image = scene(poses := [PAIR[0], PAIR[1]._replace(mirrored=True)])
    assert_poses(detector.detect(image), poses[:1])
    found = assert_poses(Detector(mirror=True).fit_templates([bracket()]).detect(image), poses)
    assert found.mirrored.tolist() == [False, True]


@pytest.mark.parametrize(
    "other",
    [Detector(verify=False), *(Detector(name) for name in VOTING_METHODS if name != "m2ht")],
    ids=repr,
)
def test_other_methods_find_it_too(other):
    assert_poses(other.fit_templates([bracket()]).detect(scene(PAIR))[:2], PAIR)


def test_a_detection_is_explained(detector):
    trace = Explanation(detector.search(), scene(PAIR[:1])).trace(0)
    assert trace.score > 0 and trace.contributions.sum() == pytest.approx(trace.score, rel=1e-3)
    assert np.hypot(*(trace.xy - PAIR[0][:2]).T).max() < 80


def test_the_four_clips(data_dir):
    detector = Detector().fit_templates(data_dir / "templates" / "clip.png")
    assert len(detector.detect(data_dir / "templates" / "clip_scene.png")) == 4
