import numpy as np
import pytest

from fasthough import Detector, SlidingWindowDetector
from fasthough.data.settings import VOTING_METHODS
from tests.naive.shapes import NO_BOXES, assert_finds, average_precision, shape_scenes


@pytest.mark.parametrize(("images", "each"), [(5, 1), (1, 5), (2, 1), (1, 2), (1, 1)])
def test_a_few_boxes_train_a_usable_model(new_houses, images, each):
    detector = Detector().fit(*shape_scenes(images, seed=4, each=each))
    assert detector.summary_.boxes == {"object": images * each}
    for image, truth in zip(*new_houses, strict=True):
        assert_finds(detector.detect(image), truth)


def test_two_images_of_teapots_train_a_usable_model(teapots, new_teapots):
    detector = Detector().fit(*(part[:2] for part in teapots))
    assert average_precision(detector, *new_teapots) > 0.85


@pytest.mark.parametrize(
    "detector", [*map(Detector, VOTING_METHODS), SlidingWindowDetector()], ids=repr
)
def test_objects_on_blank_backgrounds(detector):
    images, truth = shape_scenes(4, seed=5, each=1, clutter=0)
    detector.fit([*images, np.zeros((90, 90))], [*truth, NO_BOXES])
    for image, xyxy in zip(*shape_scenes(3, seed=6, clutter=0), strict=True):
        assert_finds(detector.detect(image), xyxy)
