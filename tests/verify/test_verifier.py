import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough import VerifierSettings
from fasthough.data import boxes, candidates
from fasthough.features.pyramid import Pyramid
from fasthough.verify.channels import LIGHTNESS, UNSIGNED
from tests.naive.pixels import pyramid_hog

HOG = pyramid_hog(8, 8)
BOX = np.array([[30.0, 30, 80, 80]])


@pytest.mark.parametrize("grid", [(8, 8), (16, 3), (5, 11), (1, 1)])
def test_each_of_four_levels_covers_the_window_once(grid):
    covered = np.zeros(grid, int)
    for x1, y1, x2, y2 in pyramid_hog(*grid).cells:
        covered[x1:x2, y1:y2] += 1
    assert (covered == 4).all()


def test_each_level_weighs_twice_the_next_coarser():
    areas = boxes.areas(HOG.cells)
    weights = np.array([HOG.level_weights[areas == area].sum() for area in (64, 16, 4, 1)])
    assert_allclose(weights / weights[0], [1, 2, 4, 8])


@pytest.mark.parametrize("orientation", range(9))
def test_stripes_fill_the_bin_of_their_orientation(orientation):
    y, x = np.mgrid[:110, :110]
    angle = orientation * np.pi / 9
    stripes = 128 + 100 * np.sin((x * np.cos(angle) + y * np.sin(angle)) / 2)
    features = HOG.features(Pyramid(stripes.astype(np.uint8)[..., None]), BOX)[0]
    assert (features[:, UNSIGNED].argmax(axis=1) == orientation).all()


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_a_turned_candidate_has_the_features_of_the_upright_one(houses, quarters, mirrored):
    image, sides = houses[0][0][:190, :190], np.array([55.0, 44])
    turned = np.rot90(image[:, ::-1] if mirrored else image, -quarters)
    upright = candidates.place(np.array([[95.0, 95]]), sides)
    rows = candidates.place(np.array([[95.0, 95]]), sides, 90 * quarters, mirrored)
    found, expected = HOG.features(Pyramid(turned), rows), HOG.features(Pyramid(image), upright)
    assert abs(found - expected).mean() < 0.05 * expected.mean()


def test_a_flat_image_has_only_its_lightness():
    features = HOG.features(Pyramid(np.full((110, 110, 3), 51, np.uint8)), BOX)[0]
    assert_allclose(features[:, :LIGHTNESS], 0, atol=1e-4)
    assert_allclose(features[:, LIGHTNESS], 0.2, atol=1e-3)


@pytest.mark.parametrize("examined", [True, False], ids=["examiner", "local search"])
def test_verifying_moves_proposals_onto_their_objects(rng, house_trainer, new_houses, examined):
    detector = house_trainer(verifier_settings=None if examined else VerifierSettings(plain=True))
    assert bool(detector.model_.classes[0].verifier.examiner) == examined
    before, after = [], []
    for image, truth in zip(*new_houses, strict=True):
        off = truth + np.tile(rng.choice([-0.08, 0.08], (len(truth), 2)) * boxes.sides(truth), 2)
        rows = detector.search().verify(Pyramid(image), candidates.from_boxes(off))
        before.extend(boxes.iou(off, truth).diagonal())
        after.extend(boxes.iou(candidates.upright_boxes(rows), truth).max(axis=0))
    assert np.mean(after) > np.mean(before) + 0.1


def test_scanning_scores_highest_on_an_object(house_detector, new_houses):
    image, truth = new_houses[0][0], new_houses[1][0]
    verifier = house_detector.model_.classes[0].verifier
    found = verifier.scan(Pyramid(image), float(boxes.sizes(truth[0])), 0.06)
    best = candidates.best_first(found, "verifier")[:1]
    assert boxes.iou(candidates.upright_boxes(best), truth).max() > 0.75
