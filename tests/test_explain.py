import numpy as np
import pytest

from fasthough import Detector, SlidingWindowDetector, VotingSettings
from fasthough.cli.scenes import make_scenes
from fasthough.data import boxes
from fasthough.data.settings import VOTING_METHODS
from fasthough.features import pyramid
from fasthough.search.explain import Explanation, word_weights

DETECTORS = {
    **{method: Detector(method) for method in VOTING_METHODS},
    "votes alone": Detector(verify=False),
    "soft": Detector(voting_settings=VotingSettings(soft_detection=True)),
    "soft mixtures": Detector("prism_gmm", voting_settings=VotingSettings(soft_detection=True)),
}


@pytest.fixture(scope="module")
def scenes():
    return make_scenes(8, seed=0, size=(320, 240))


@pytest.fixture(scope="module")
def image():
    return make_scenes(1, seed=5)[0][0]


@pytest.fixture(scope="module", params=DETECTORS)
def detector(request, scenes):
    labels = [["even", "odd"][number % 2] for number in range(len(scenes[0]))]
    names = [[label] * len(xyxy) for label, xyxy in zip(labels, scenes[1], strict=True)]
    return DETECTORS[request.param].fit(*scenes, names)


@pytest.mark.parametrize("threshold", [None, 0])
def test_it_finds_what_detect_finds(detector, image, threshold):
    found = Explanation(detector.search(threshold), image).found
    for name, values in vars(detector.detect(image, threshold=threshold)).items():
        np.testing.assert_array_equal(getattr(found, name), values)


@pytest.mark.parametrize("repeats", [1, 3])
def test_contributions_sum_to_the_vote_score(detector, image, repeats, monkeypatch):
    monkeypatch.setattr(pyramid, "TILE_PIXELS", 64)
    seen = Explanation(detector.search(0), np.tile(image, (1, repeats, 1)))
    traces = [seen.trace(number) for number in range(min(len(seen.found), 40))]
    assert len(traces) > 3 and (repeats == 1 or any(trace.tile.x for trace in traces))
    for trace, xyxy, label in zip(traces, seen.found.xyxy, seen.found.labels, strict=False):
        assert trace.contributions.sum() == pytest.approx(trace.score, rel=1e-4, abs=1e-6)
        assert detector.classes_[trace.owner] == label
        assert boxes.iou(trace.proposal[None], xyxy[None]) > 0
        reach = (np.array(seen.tables[trace.owner][trace.component].radius) + 3) * trace.tile.step
        scouted = boxes.sizes(trace.proposal) / 2  # it may have been moved since it got its votes
        assert (np.abs(trace.xy - boxes.centres(trace.proposal)) < reach + scouted).all()


def test_uniform_words_weigh_the_same(teapot_detector):
    weights = word_weights(teapot_detector(voting="uniform").model_.classes[0].votes)
    assert (np.median(weights), weights.max()) == pytest.approx((1, 1), rel=3e-3)  # as rounded


def test_what_cannot_be_traced_is_refused(teapot_detector, scenes, image):
    seen = Explanation(teapot_detector().search(), image)
    for number in (-1, len(seen.found)):
        with pytest.raises(ValueError, match="no such detection"):
            seen.trace(number)
    with pytest.raises(ValueError, match="casts no votes"):
        Explanation(SlidingWindowDetector(0.25).fit(*scenes).search(), image)
