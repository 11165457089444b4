"""Some classes, a region, a threshold for each class, and the sliding window's local search."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fasthough
from fasthough.data import boxes
from tests.naive.shapes import assert_finds, assert_same, paint, scatter

SHADES = {"black": (30, 30, 30), "grey": (70, 70, 70)}
SIZE = (320, 240)


def scene(rng, names, size=SIZE):
    xyxy = scatter(rng, size, len(names))
    return paint(rng, size, xyxy, colours=[SHADES[name] for name in names]), xyxy, np.array(names)


@pytest.fixture(scope="module")
def twins():
    """Two classes that differ only in shade."""
    rng = np.random.default_rng(0)
    return list(zip(*(scene(rng, ["black", "grey"] * 2) for _ in range(5)), strict=True))


@pytest.fixture(scope="module")
def voting(twins):
    return fasthough.Detector(rotation=False, mirror=False, max_size=80).fit(*twins)


@pytest.fixture(scope="module")
def sliding(twins):
    return fasthough.SlidingWindowDetector(0.2, max_size=80, refine=True).fit(*twins)


@pytest.fixture(params=["voting", "sliding"])
def detector(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def street():
    return scene(np.random.default_rng(1), ["black", "grey"] * 4, (960, 720))


def assert_close(found, expected):
    assert found.labels.tolist() == expected.labels.tolist()
    assert_allclose(found.xyxy, expected.xyxy, atol=0.01)
    assert_allclose(found.scores, expected.scores, atol=1e-3)


def work(detector, image, **options):
    with fasthough.profile() as stages:
        detector.detect(image, **options)
    return stages.counts


@pytest.mark.parametrize("name", SHADES)
def test_a_class_alone_is_found_as_among_all(detector, street, name):
    image, xyxy, labels = street
    assert_finds(detector.detect(image, classes=[name]), xyxy[labels == name])


def test_a_class_alone_keeps_its_boxes_and_scores(voting, street):
    everything = voting.detect(street[0])
    assert_close(voting.detect(street[0], classes="grey"), everything[everything.labels == "grey"])
    assert_same(voting.detect(street[0], classes=voting.classes_), everything)
    assert set(voting.detect(street[0], classes={"grey"}, threshold=0).labels) == {"grey"}


def test_an_object_goes_to_a_better_class_that_was_not_asked_for(house_detector, new_houses):
    model = house_detector.model_
    (house,) = model.classes
    (view,) = house.components
    doubtful = replace(view, scoring=replace(view.scoring, offset=view.scoring.offset - 1))
    hut = replace(house, name="hut", components=(doubtful,))
    alone, both, image = fasthough.Detector(), fasthough.Detector(), new_houses[0][0]
    alone.model_, both.model_ = replace(model, classes=(hut,)), replace(model, classes=(house, hut))
    assert len(alone.detect(image)) == 2
    assert len(both.detect(image, classes=["hut"])) == 0
    assert len(both.detect(image, classes=[house.name])) == 2


def test_fewer_classes_are_less_work(detector):
    image = paint(np.random.default_rng(2), SIZE, [], clutter=40)
    assert work(detector, image, classes="grey").total() < 0.7 * work(detector, image).total()


def test_an_object_just_inside_a_region_is_found_as_without_one(voting, street):
    everything = voting.detect(street[0])
    assert len(everything) == 8
    for number, (x, y) in enumerate(boxes.centres(everything.xyxy)):
        for region in (everything.xyxy[number], (x - 0.1, y - 0.1, x + 9, y + 9)):
            assert_close(voting.detect(street[0], region=region), everything[number])
        assert not voting.detect(street[0], region=(x + 0.1, y - 9, x + 9, y + 9))


def test_the_sliding_window_finds_an_object_that_fills_its_region(sliding, street):
    for box in street[1]:
        assert_finds(sliding.detect(street[0], region=box), box, min_iou=0.7)


def test_a_turned_object_is_found_in_its_region(flag_detector, new_flags):
    detector, image = flag_detector(), new_flags.images[0]
    best = detector.detect(image)[0]
    found = detector.detect(image, region=boxes.around(boxes.centres(best.xyxy[0]), 10))
    assert_allclose(found.corners, best.corners, atol=1)


def test_regions_that_meet_share_the_objects_out(voting, street):
    halves = [(-np.inf, -50, 480, 720), (480, 0, 5000, np.inf)]
    left, right = (voting.detect(street[0], region=half) for half in halves)
    assert len(left) and len(right) and len(left) + len(right) == 8
    assert_same(voting.detect(street[0], region=(0, 0, 960, 720)), voting.detect(street[0]))


@pytest.mark.parametrize("region", [(2000, 0, 2100, 100), (-900, -900, -800, -800)])
def test_a_region_beyond_the_image_is_empty(detector, street, region):
    assert not detector.detect(street[0], region=region, classes="grey", threshold=0)


def test_a_region_is_less_work(detector, street):
    whole, part = work(detector, street[0]), work(detector, street[0], region=(0, 0, 200, 200))
    assert part["windows"] < whole["windows"] / 2
    assert part["edge points"] <= whole["edge points"] / 2


def test_a_threshold_for_one_class_leaves_the_others_their_own(voting, street):
    everything, usual = voting.detect(street[0], threshold=0), voting.detect(street[0])
    found = voting.detect(street[0], threshold={"grey": 0})
    assert len(found) > len(usual)
    assert_same(found[found.labels == "grey"], everything[everything.labels == "grey"])
    assert_same(found[found.labels == "black"], usual[usual.labels == "black"])
    assert_same(voting.detect(street[0], threshold={"grey": 1}), usual[usual.labels == "black"])


def test_many_images_take_the_same_options(voting, street):
    options = {"classes": ["grey"], "region": (0, 0, 600, 720), "threshold": {"grey": 0.1}}
    (found,) = voting.detect_many([street[0]], **options)
    assert len(found)
    assert_same(found, voting.detect(street[0], **options))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": ["gray"]}, r"no class 'gray', only \['black', 'grey'\]"),
        ({"classes": []}, "classes is empty"),
        ({"classes": 0}, "no class '0'"),
        ({"threshold": {"gray": 0.5}}, "no class 'gray'"),
        ({"threshold": {"grey": 70}}, "the threshold of 'grey' must be a number from 0 to 1"),
        ({"threshold": [0.5, 0.5]}, "threshold must be a number"),
        ({"region": (0, 0, 10)}, "four numbers"),
        ({"region": "1234"}, "four numbers"),
        ({"region": [[0, 0], [9, 9]]}, "four numbers"),
        ({"region": (100, 100, 50, 50)}, "x1 < x2"),
        ({"region": (0, 0, np.nan, 50)}, "x1 < x2"),
    ],
)
def test_bad_options_are_refused_before_any_image_is_read(voting, options, message):
    with pytest.raises(ValueError, match=message):
        voting.detect_many([], **options)


def test_local_search_tightens_a_coarse_scan_and_is_saved(sliding, street, tmp_path):
    sliding.save(tmp_path / "model.npz")
    loaded = fasthough.load(tmp_path / "model.npz")
    refined = loaded.detect(street[0], threshold=0)
    assert_same(refined, sliding.detect(street[0], threshold=0))
    unmerged = replace(loaded.model_, rules=replace(loaded.model_.rules, merging=0.0))
    plain = replace(loaded.set_params(refine=False).search(0), model=unmerged)(street[0])
    tight, loose = (boxes.iou(found.xyxy, street[1]).max(axis=0) for found in (refined, plain))
    assert tight.mean() > max(loose.mean() + 0.05, 0.88)
    with pytest.raises(ValueError, match="refine must be True or False"):
        loaded.set_params(refine="yes").detect(street[0])
