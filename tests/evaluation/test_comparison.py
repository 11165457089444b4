from pathlib import Path

import numpy as np
import pytest

import fasthough
from fasthough import Dataset, Detections, Detector, Sample, SlidingWindowDetector, compare
from fasthough.api.standings import Comparison, Contender
from fasthough.evaluation.timing import Timing


def contender(stride, seconds, ap, refine=False):
    return Contender(stride, Timing((seconds,)), 100 * seconds, ap, fit_seconds=1, refine=refine)


def dataset(label):
    return Dataset([Sample(Path("unread.png"), np.array([[0, 0, 9, 9.0]]), np.array([label]))])


class Oracle:
    """Not one of ours. It knows the first box of each image."""

    def __init__(self, images, truth):
        self.known = {image.tobytes(): xyxy[:1] for image, xyxy in zip(images, truth, strict=True)}

    def detect(self, image):
        assert not image.flags.writeable
        return Detections(self.known[image.tobytes()], [0.1], ["object"])


@pytest.mark.parametrize(
    ("aps", "name", "speedup", "is_matched"),
    [
        ((0.7, 0.94, 0.99, 0.92), "sliding window 0.125", 8, True),
        ((0.7, 0.94, 0.99, 0.93), "refined sliding window 0.25", 2.5, True),
        ((0.7, 0.92, 0.935, 0.92), "sliding window 0.0625", 32, True),
        ((0.7, 0.89, 0.9, 0.87), "sliding window 0.125", 8, False),
    ],
)
def test_the_opponent_is_the_fastest_within_two_points(aps, name, speedup, is_matched):
    strides, refines = (0.25, 0.125, 0.0625, 0.25), (False, False, False, True)
    sliding = tuple(map(contender, strides, (4, 16, 64, 5), aps, refines))
    race = Comparison(contender(None, 2, 0.95), sliding, "a machine", (contender(None, 1, 1),))
    assert (race.opponent.name, race.is_matched) == (name, is_matched)
    assert race.speedup == race.window_ratio(race.opponent) == speedup
    assert ("None comes within two points" in race.verdict[1]) != is_matched


def test_own_detectors_race_on_plain_lists_and_stay_unchanged(house_file, houses, new_houses):
    fitted, fresh = fasthough.load(house_file).set_params(n_jobs=2), SlidingWindowDetector(0.2)
    others = {"oracle": Oracle(*new_houses), "mine": fresh}
    options = {"strides": [0.3], "repeats": 1, "max_size": 90}
    race = compare(houses, new_houses, detector=fitted, others=others, **options)
    assert (fitted.n_jobs, fitted.max_size, hasattr(fresh, "model_")) == (2, None, False)
    assert race.two_stage.ap == fitted.set_params(max_size=90).score(*new_houses)
    assert race.two_stage.fit_seconds is None
    oracle, mine = race.others
    assert (oracle.name, oracle.ap, oracle.windows, oracle.stride) == ("oracle", 0.5, None, None)
    assert (mine.name, mine.stride) == ("mine", 0.2) and mine.fit_seconds > 0
    plain, refined = race.sliding
    assert (plain.refine, refined.refine) == (False, True) and refined.windows > plain.windows


def test_a_detector_that_returns_something_else_is_named(house_detector, houses):
    class Listing:
        def detect(self, image):
            return []

    with pytest.raises(ValueError, match=r"of lists must return fasthough\.Detections"):
        compare(houses, houses, detector=house_detector, others={"lists": Listing()})


def test_a_model_of_fewer_classes_is_not_raced_against_windows_for_all(houses):
    detector = Detector(verify=False).fit(*houses, [["cat", "cat"]] * len(houses[0]))
    with pytest.raises(ValueError, match=r"does not know \['dog'\]"):
        compare(dataset("cat") + dataset("dog"), dataset("cat"), detector=detector)


@pytest.mark.parametrize(
    ("test", "options", "cause"),
    [
        (dataset("dog"), {}, "no class"),
        (dataset("cat"), {"strides": [8]}, "strides"),
        (dataset("cat"), {"strides": []}, "strides"),
        (dataset("cat"), {"repeats": 0}, "repeats"),
        (dataset("cat"), {"detector": SlidingWindowDetector()}, "must be a Detector"),
        (dataset("cat"), {"detector": Detector("best")}, "voting"),
        (dataset("cat"), {"others": [Detector()]}, "by name"),
        (dataset("cat"), {"others": {"net": len}}, "net must be an object with a detect"),
        (["a.png", "b.png"], {}, "list of images with their boxes"),
        ((["a.png", "b.png"], [[]]), {}, "2 images but 1 arrays of boxes"),
    ],
)
def test_mistakes_are_refused_before_any_training(test, options, cause):
    with pytest.raises(ValueError, match=cause):
        compare(dataset("cat"), test, **options)
