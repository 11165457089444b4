import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.data import boxes, candidates
from fasthough.kernels.overlap import greatest_overlaps, outlines, paired_overlaps
from tests.naive import outlines as naive


def all_overlaps(first, second):
    pairs = np.argwhere(np.ones((len(first), len(second)))).copy()
    found = paired_overlaps(boxes.as_corners(first), boxes.as_corners(second), pairs)
    return found.reshape(len(first), len(second), 3)


def rectangle(x, y, width, height, angle):
    return outlines(candidates.place(np.array([[x, y]]), np.array([width, height]), angle))


@pytest.mark.parametrize("count", [0, 1, 40])
def test_outlines_run_clockwise_from_the_objects_own_top_left(rng, count):
    rows = naive.random_rows(rng, count)
    corners = outlines(rows)
    assert_allclose(corners, naive.outlines(rows), atol=1e-9)
    assert_allclose(boxes.angles(corners), rows["angle"])
    for name in ("x", "y", "width", "height", "angle"):
        assert_allclose(candidates.from_corners(corners)[name], rows[name])


@pytest.mark.parametrize("every", [1e-9, 45, 90, 360], ids="every {} degrees".format)
@pytest.mark.parametrize("hands", [(1, 1), (1, -1), (-1, 1)], ids=str)
def test_overlaps_whichever_way_the_corners_run(rng, every, hands):
    rows = naive.random_rows(rng, 24)
    rows["angle"] = np.round(rows["angle"] / every) * every
    first, second = (
        part[:, ::hand] for part, hand in zip(np.split(outlines(rows), 2), hands, strict=True)
    )
    expected = np.array([[naive.overlaps(a, b) for b in second] for a in first])
    assert 0.1 < np.mean(expected > 0) < 0.9
    assert_allclose(all_overlaps(first, second), expected, atol=1e-7)
    found = greatest_overlaps(boxes.as_corners(first), boxes.as_corners(second))
    assert_allclose(found, expected.max(axis=1), atol=1e-7)


def test_a_rectangle_covers_itself_from_any_corner_and_far_from_the_origin(rng):
    for corners in outlines(naive.random_rows(rng, 50, spread=1e5)):
        starts = np.array([np.roll(corners, shift, axis=0) for shift in range(4)])
        assert_allclose(all_overlaps(starts, starts), 1, atol=1e-7)


@pytest.mark.parametrize(
    ("first", "second", "iou"),
    [
        ((0, 0, 2, 2, 0), (0, 0, 2, 2, 45), 0.5**0.5),
        ((5, 5, 10, 1, 45), (5, 5, 10, 1, -45), 1 / 19),
        ((0, 0, 10, 10, 30), (0, 0, 2, 1, 77), 0.02),
        ((0, 0, 9, 2**0.5, 45), (1, -1, 9, 2**0.5, 45), 0),
        ((0, 0, 4, 4, 20), (0, 0, 3, 0, 50), 0),
        ((0, 0, 0, 0, 0), (0, 0, 0, 0, 0), 0),
    ],
    ids=["octagon", "cross", "within", "side by side", "a line", "points"],
)
def test_known_overlaps(first, second, iou):
    a, b = rectangle(*first), rectangle(*second)
    assert_allclose([boxes.iou(a, b), boxes.iou(b, a)], iou, atol=1e-9)


def test_nothing_overlaps_an_empty_set():
    one, none = rectangle(0, 0, 2, 2, 10), np.empty((0, 4, 2))
    assert greatest_overlaps(one, none).tolist() == [[0, 0, 0]]
    assert greatest_overlaps(none, one).shape == (0, 3)
