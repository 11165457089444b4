import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fasthough.data import boxes
from fasthough.kernels.vote import BIN_X, SCORE, TILE, trace_voters
from fasthough.voting.table import VoteTable
from tests.naive import words as naive

WORDS = 6


@pytest.fixture(params=[(1, 1), (1, 19), (19, 1), (2, 2), (15, 4), (16, 5), (17, 9), (35, 12)])
def size(request):
    return request.param


@pytest.fixture(params=[(1, 3, 3), (1, 5, 17), (2, 9, 7), (5, 3, 13), (32, 3, 3)])
def table(request, rng):
    """Of small whole numbers, so that votes can tie."""
    weights = rng.integers(-2, 4, (WORDS, *request.param)).astype(float)
    return VoteTable(weights, rng.uniform(2, 9, (request.param[0], 2)), 0.5)


def test_votes_are_the_sum_of_the_patterns(rng, size, table):
    x, y = table.radius
    for matches, density in [(1, 0), (1, 0.5), (3, 1)]:
        features = naive.random_features(rng, *size, WORDS, matches, density)
        expected = naive.vote_map(features, table.weights)[:, y:-y, x:-x]
        assert_allclose(table.vote_map(features), expected, atol=1e-3)


def test_peaks_are_the_local_maxima_in_the_core(rng, size, table):
    features = naive.random_features(rng, *size, WORDS)
    features.weights[:] = 1
    votes = naive.vote_map(features, table.weights)
    for core in [features.tile.core, (size[0] // 3, size[1] // 2, size[0] - size[0] // 4, size[1])]:
        tile = features.tile._replace(x=100.0, y=-20.0, step=3.0, core=core)
        peaks = table.peaks(features._replace(tile=tile), 7)
        expected = naive.peaks(votes, table.radius, core, table.floor)
        assert_array_equal(peaks[:, BIN_X:], expected)
        x, y, pose = (expected + np.array([*table.radius, 0])).astype(int).T
        assert_array_equal(peaks[:, SCORE], votes[pose, y, x])
        assert (peaks[:, TILE] == 7).all()
        assert_allclose(boxes.sides(peaks[:, :4]), 3 * table.poses[pose])
        middles = (expected[:, :2] + 0.5) * 3 + (100, -20)
        assert_allclose(boxes.centres(peaks[:, :4]), middles, atol=1.5001)


def test_a_peak_lies_at_the_top_of_its_parabola(rng):
    dy, dx = np.mgrid[-2:3, -2:3]
    table = VoteTable((20 - (dx - 0.3) ** 2 - (dy + 0.2) ** 2)[None, None], np.ones((1, 2)))
    features = naive.random_features(rng, 1, 1, words=1, density=1)
    assert_allclose(boxes.centres(table.peaks(features)[:, :4]), [[0.8, 0.3]], atol=1e-4)


@pytest.mark.parametrize("density", [0, 0.4, 1])
def test_voters_are_the_points_within_the_radius(rng, size, density):
    points = naive.random_features(rng, *size, WORDS, density=density).points
    places = rng.integers(-3, np.add(size, 3), (20, 2))
    starts, voters = trace_voters(points, places, (3, 1))
    for place, found in zip(places, np.split(voters, starts[1:-1]), strict=True):
        assert_array_equal(found, np.flatnonzero((abs(points[:, 2:] - place) <= (3, 1)).all(1)))
