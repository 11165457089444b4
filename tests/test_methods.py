"""Every kind of detector learns, finds new objects, and comes back from a file unchanged."""

import numpy as np
import pytest

import fasthough
from fasthough import Detector, SlidingWindowDetector, VerifierSettings, VotingSettings
from fasthough.data.settings import VOTING_METHODS
from fasthough.verify.channels import UNSIGNED
from tests.naive.shapes import assert_same, average_precision

PLAIN = {"verifier_settings": VerifierSettings(plain=True)}
VARIANTS = {
    "plain": PLAIN,
    "exact": {"verifier_settings": VerifierSettings(exact=True)},
    "soft in both": {"voting_settings": VotingSettings(soft_training=True, soft_detection=True)},
    "soft in neither": {"voting_settings": VotingSettings(soft_training=False)},
}


@pytest.fixture
def check(new_teapots, tmp_path):
    def check(detector, least_ap):
        assert average_precision(detector, *new_teapots) >= least_ap
        detector.save(tmp_path / "model.npz")
        loaded, image = fasthough.load(tmp_path / "model.npz"), new_teapots[0][0]
        assert type(loaded) is type(detector) and loaded.get_params() == detector.get_params()
        assert_same(loaded.detect(image, threshold=0), detector.detect(image, threshold=0))

    return check


@pytest.mark.parametrize("voting", VOTING_METHODS)
def test_the_votes_alone(check, teapot_detector, voting):
    check(teapot_detector(voting=voting, verify=False), 0.85)


@pytest.mark.parametrize("voting", VOTING_METHODS)
def test_the_votes_verified(check, teapot_detector, voting):
    check(teapot_detector(voting=voting), 0.95)


@pytest.mark.parametrize("variant", VARIANTS)
def test_other_settings(check, teapot_detector, variant):
    check(teapot_detector(**VARIANTS[variant]), 0.95)


def test_the_sliding_window(check, teapots):
    check(SlidingWindowDetector().fit(*(part[:8] for part in teapots)), 0.9)


@pytest.mark.parametrize("voting", VOTING_METHODS)
def test_only_prism_votes_against(teapot_detector, voting):
    weights = teapot_detector(voting=voting, verify=False).model_.classes[0].votes.weights
    assert (weights.min() < 0) == voting.startswith("prism")


def test_the_plain_verifier_scores_by_unsigned_orientations_alone(teapot_detector):
    (one,) = teapot_detector(**PLAIN).model_.classes[0].components
    assert one.scoring.per_vote == 0
    assert not np.delete(one.verifier.svm.slopes, UNSIGNED, axis=2).any()


@pytest.mark.parametrize("backgrounds", [0, 4])
def test_tight_crops_teach_the_object_and_not_their_borders(teapots, new_teapots, backgrounds):
    images = [
        image[y1:y2, x1:x2]
        for image, xyxy in zip(*teapots, strict=True)
        for x1, y1, x2, y2 in xyxy.astype(int)
    ]
    truth = [[[0, 0, crop.shape[1], crop.shape[0]]] for crop in images]
    for image, xyxy in list(zip(*teapots, strict=True))[:backgrounds]:
        images.append(image.copy())
        truth.append([])
        for x1, y1, x2, y2 in xyxy.astype(int):
            images[-1][y1:y2, x1:x2] = image[y1:y2, x1:x2].mean(axis=(0, 1))
    detector = Detector().fit(images, truth)
    assert average_precision(detector, *new_teapots) >= 0.9
