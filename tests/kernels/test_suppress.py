import numpy as np
import pytest

from fasthough.data import boxes, candidates
from fasthough.kernels.suppress import contest, suppressors
from fasthough.search.suppression import UNCUT
from tests.naive import outlines as naive

ANY_TURN = 180.0
LIMITS = [(0.0, 1.0), (0.3, 0.7), (0.6, 0.95), (0.3, 1.0), (0.5, 1.0)]


def assert_greedy(rows, corners, limits, image=UNCUT):
    assert suppressors(rows, limits, image).tolist() == naive.suppressors(rows, corners, *limits)


@pytest.mark.parametrize("count", [0, 1, 2, 30, 300])
@pytest.mark.parametrize("spread", [(0, 0), (50, 50), (1000, 1), (1e5, 1e5)])
def test_suppression_is_greedy(rng, count, spread):
    xyxy = boxes.around(rng.normal(0, spread, (count, 2)), np.exp(rng.uniform(-1, 5, (count, 2))))
    for limits in LIMITS:
        assert_greedy(candidates.from_boxes(xyxy), boxes.corners_of(xyxy), (*limits, ANY_TURN))


@pytest.mark.parametrize("max_turn", [20.0, 179.0, ANY_TURN])
@pytest.mark.parametrize("spread", [0, 40, 400])
def test_turned_rectangles_compete_within_the_turn_allowed(rng, spread, max_turn):
    rows = naive.random_rows(rng, 60, spread)
    for limits in LIMITS:
        assert_greedy(rows, naive.outlines(rows), (*limits, max_turn))


def test_only_upright_boxes_are_cut_to_the_image(rng):
    rows = naive.random_rows(rng, 80)
    rows["x"], rows["y"], rows["angle"][::2] = *rng.uniform(0, (100, 60), (80, 2)).T, 0
    corners = naive.outlines(rows)
    corners[::2] = corners[::2].clip(0, (100, 60))
    limits = (0.3, 0.9, ANY_TURN)
    assert_greedy(rows, corners, limits, (100.0, 60.0))
    assert (suppressors(rows, limits, (100.0, 60.0)) != suppressors(rows, limits, UNCUT)).any()


def test_angles_wrap_around():
    rows = candidates.place(np.zeros((3, 2)), np.array([9, 3]), [178, -178, 0])
    assert suppressors(rows, (0.5, 1.0, 20.0), UNCUT).tolist() == [-1, 0, -1]


def test_touching_boxes_survive_and_a_suppressed_box_suppresses_nothing():
    rows = candidates.from_boxes(np.array([[0.0, 0, 10, 10], [4, 0, 14, 10], [10, 0, 20, 10]]))
    assert suppressors(rows, (0.0, 0.0, ANY_TURN), UNCUT).tolist() == [-1, 0, -1]


@pytest.mark.parametrize("count", [0, 1, 90])
@pytest.mark.parametrize("shared", [False, True], ids=["own limits", "shared limits"])
def test_a_contest_ranks_and_suppresses_within_each_group(rng, count, shared):
    rows, scores = naive.random_rows(rng, count), rng.integers(20, size=count) / 2
    groups = rng.choice(np.array([0, 1, 3], np.int32), count)
    limits = np.array([(0.3, 0.7, ANY_TURN), (0.1, 1, 60), (0, 0, 0), (0, 1, ANY_TURN)])
    ranked, winners = contest(rows, scores, groups, limits[:1] if shared else limits, UNCUT)
    order, expected = np.lexsort((-scores, groups)), []
    naive.assert_same_rows(ranked, rows[order])
    for group in np.unique(groups):
        own, first = ranked[groups[order] == group], len(expected)
        beaten_by = naive.suppressors(own, naive.outlines(own), *limits[0 if shared else group])
        expected += [n if n < 0 else first + n for n in beaten_by]
    assert winners.tolist() == expected
