"""The forms in which pictures of single objects may be given, and those that are refused."""

import io

import numpy as np
import pytest
from PIL import Image

from fasthough import Detector
from fasthough.io.images import read_image
from fasthough.training.templates import gather_templates
from tests.naive.templates import Pose, assert_poses, bracket, clutter, cut_out, scene
from tests.test_in_memory import FORMS, encoded

UPRIGHT = [Pose(80, 70), Pose(220, 160)]


def stored(form):
    return lambda pixels: form(encoded(pixels))


@pytest.mark.parametrize("form", [np.array, Image.fromarray, *map(stored, FORMS)])
@pytest.mark.parametrize("is_listed", [True, False])
def test_every_form_gives_the_same_pixels_and_mask(form, is_listed):
    picture = form(cut_out(60))
    (given,) = gather_templates([picture] if is_listed else picture, None, None)
    (plain,) = gather_templates([cut_out(60)], None, None)
    np.testing.assert_array_equal(given.image, plain.image)
    np.testing.assert_array_equal(given.mask, cut_out(60)[..., 3])


@pytest.mark.parametrize("form", FORMS)
def test_one_background_in_memory_is_not_taken_for_a_list(form):
    _, given = gather_templates([bracket()], None, form(encoded(clutter(0))))
    np.testing.assert_array_equal(read_image(given.image), read_image(clutter(0)))


def test_one_encoded_image_gives_the_same_detector(detector):
    other, image = Detector().fit_templates(encoded(bracket())), scene(UPRIGHT)
    assert other.detect(image).to_dicts() == detector.detect(image).to_dicts()


@pytest.mark.parametrize(
    ("templates", "labels", "cause"),
    [
        ([np.full((40, 40), 90, np.uint8)], None, "template 0 is blank"),
        ([bracket(), bracket()[20:27]], None, "template 1 is 80 x 7.*at least 8 px"),
        ([np.dstack([*[bracket()] * 3, 0 * bracket()])], None, "all transparent"),
        ([encoded(cut_out(60) * np.uint8([1, 1, 1, 0]))], None, "all transparent"),
        ([b"no picture"], None, "template 0"),
        ([io.StringIO("text")], None, "template 0: .* binary mode"),
        ([], None, "no templates"),
        ([bracket()], ["a", "b"], "1 templates but 2 labels"),
        (7, None, "not a list of images"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_useless_template_is_refused(templates, labels, cause):
    with pytest.raises(ValueError, match=cause):
        Detector().fit_templates(templates, labels)


@pytest.fixture(
    scope="module",
    params=[
        ([scene(UPRIGHT[:1])], [40, 42, 120, 98]),
        ([bracket(30 + 10 * n, hole=4 + n % 4) for n in range(8)], [0, 0, 80, 56]),
    ],
    ids=["one box", "whole crops"],
)
def from_boxes(request):
    images, box = request.param
    return Detector().fit(images, [np.array([box])] * len(images))


def test_ordinary_fit_makes_the_scenes_that_it_lacks(from_boxes):
    found = assert_poses(from_boxes.detect(scene(UPRIGHT)), UPRIGHT, pixels=4, degrees=8)
    alarms = np.hstack([from_boxes.detect(clutter(seed)).scores for seed in range(4)])
    assert len(alarms) <= 3 and (alarms < 0.95).all() and (found.scores > 0.95).all()
