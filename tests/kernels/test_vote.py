import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fasthough.data import boxes, candidates
from fasthough.kernels.peaks import find_peaks
from fasthough.kernels.vote import RUN, find_runs, trace_voters
from fasthough.voting.orientations import UPRIGHT, Orientations
from fasthough.voting.poses import Poses
from fasthough.voting.table import VoteTable
from tests.naive import words as naive

WORDS = 6
ONE_BIN = np.ones((1, 2))
TABLES = {  # shapes, orientations, and the rows and columns of a pattern
    "least": (1, UPRIGHT, 3, 3),
    "wide": (1, UPRIGHT, 5, 17),
    "two shapes": (2, UPRIGHT, 9, 7),
    "five shapes": (5, UPRIGHT, 3, 13),
    "most shapes": (32, UPRIGHT, 3, 3),
    "mirrored": (3, Orientations(mirror=True), 3, 5),
    "quarter turns": (2, Orientations(4, 90.0, mirror=True), 5, 3),
    "an arc": (1, Orientations(5, 12.0, between=True), 3, 7),
    "half circle": (3, Orientations(6, 30.0, 180.0, between=True), 3, 3),
    "full circle": (1, Orientations(12, 30.0, between=True, mirror=True), 5, 5),
}


@pytest.fixture(params=[(1, 1), (1, 19), (19, 1), (2, 2), (15, 4), (16, 5), (17, 9), (35, 12)])
def size(request):
    return request.param


@pytest.fixture(params=[np.int16, np.float32])
def dtype(request):
    return request.param


@pytest.fixture(params=TABLES)
def table(request, rng, dtype):
    """Of small whole numbers, so that votes can tie, and with rows that hold none."""
    shapes, orientations, *pattern = TABLES[request.param]
    poses = Poses(rng.uniform(2, 9, (shapes, 2)), orientations)
    weights = rng.integers(-2, 4, (WORDS, len(poses), *pattern))
    weights *= rng.random((WORDS, 1, pattern[0], 1)) < 0.8
    return VoteTable(weights.astype(dtype), poses, unit=0.25, floor=0.6, least_share=0.5)


def whole_features(rng, *size, **options):
    features = naive.random_features(rng, *size, **options)
    features.weights[:] = 1
    return features


@pytest.mark.parametrize("lanes", [1, RUN - 1, RUN, RUN + 1, 2 * RUN, 5 * RUN + 3])
@pytest.mark.parametrize("density", [0, 0.05, 1])
def test_the_fewest_runs_cover_every_vote(rng, lanes, density):
    filled = rng.random((3, 4, lanes)) < density
    expected = []
    for word, row, lane in np.argwhere(filled).tolist():
        if not expected or expected[-1][:2] != [word, row] or lane >= expected[-1][2] + RUN:
            expected.append([word, row, lane])
    assert find_runs(filled).tolist() == expected


def test_some_tables_have_several_planes():
    planes = {Poses(np.ones((n, 2)), turns).planes for n, turns, *_ in TABLES.values()}
    assert 1 in planes and len(planes) > 2


def test_votes_are_the_sum_of_the_patterns(rng, size, table):
    x, y = table.radius
    weighted = [
        naive.random_features(rng, *size, WORDS, *rest) for rest in [(1, 0), (1, 0.5), (3, 1)]
    ]
    for features in [*weighted, whole_features(rng, *size, words=WORDS, density=1)]:
        expected = naive.vote_map(features, table.weights)[:, y:-y, x:-x] * table.unit
        assert_allclose(table.vote_map(features), expected, atol=1e-3)


@pytest.mark.parametrize("sign", [1, -1])
def test_sums_beyond_16_bits_do_not_wrap_around(rng, sign):
    table = VoteTable(np.full((1, 1, 3, 3), sign * 30_000, np.int16), Poses(ONE_BIN))
    votes = table.vote_map(whole_features(rng, 3, 3, words=1, density=1))
    assert votes[0, 1, 1] == sign * 270_000


def test_rounded_votes_fill_16_bits_and_stay_close(rng):
    votes = rng.random((1, 1, 15, 15))
    table = VoteTable.rounded(votes, Poses(ONE_BIN), 0.0, 1.0)
    assert table.weights.dtype == np.int16 and 32_000 < table.weights.sum(dtype=int) < 2**15
    found = table.vote_map(whole_features(rng, 15, 15, words=1, density=1))
    assert found[0, 7, 7] == pytest.approx(votes.sum(), rel=1e-3)


def test_peaks_are_the_local_maxima_in_the_core(rng, size, table):
    features, poses = whole_features(rng, *size, words=WORDS), table.poses
    votes, turns = naive.vote_map(features, table.weights), poses.orientations
    for core in [features.tile.core, (size[0] // 3, size[1] // 2, size[0] - size[0] // 4, size[1])]:
        tile = features.tile._replace(x=100.0, y=-20.0, step=3.0, core=core)
        peaks = np.sort(table.peaks(features._replace(tile=tile)), order=["bin_y", "bin_x", "pose"])
        expected = naive.peaks(votes, table, core)
        assert_array_equal(np.column_stack([candidates.bins(peaks), peaks["pose"]]), expected)
        x, y, pose = (expected + np.array([*table.radius, 0])).T
        assert_array_equal(peaks["votes"], votes[pose, y, x] * table.unit)
        assert_allclose(candidates.sides(peaks), 3 * poses.sides[pose])
        middles = (expected[:, :2] + 0.5) * 3 + (100, -20)
        assert_allclose(candidates.centres(peaks), middles, atol=1.5001)
        assert_allclose(
            peaks["angle"], poses.angles[pose], atol=0.5001 * turns.step * turns.between
        )
        assert_array_equal(peaks["mirrored"], turns.mirrored[poses.orientation_of[pose]])


def strongest(table, features, most):
    """The bin and pose of each peak, and whether there are more."""
    place = table.lanes, table.radius, features.tile.core, (0.0, 0.0, 1.0), table.heights
    peaks, has_more = find_peaks(table._cast(features), *place, most)
    return set(peaks[["bin_x", "bin_y", "pose"]].tolist()), has_more


def test_when_few_peaks_are_wanted_they_are_the_strongest(rng, size, table):
    features, (across, down) = whole_features(rng, *size, words=WORDS), table.radius
    votes = naive.vote_map(features, table.weights)
    every = naive.peaks(votes, table, features.tile.core).tolist()
    heights = {(x, y, pose): votes[pose, y + down, x + across] for x, y, pose in every}
    for most in (0.3, 2.0, 9.0, 1e6):
        found, has_more = strongest(table, features, most)
        weakest = min((heights[peak] for peak in found), default=np.inf)
        assert found == {peak for peak, height in heights.items() if height >= weakest}
        assert has_more or len(found) == len(every)
    assert not has_more


@pytest.mark.parametrize("most", [10.0, 40.0, 120.0])
@pytest.mark.parametrize("turns", [UPRIGHT, Orientations(12, 30.0, between=True)], ids=str)
def test_about_as_many_peaks_are_found_as_are_wanted(rng, dtype, turns, most):
    poses = Poses(ONE_BIN, turns)
    weights = rng.integers(-300, 300, (WORDS, len(poses), 5, 5)).astype(dtype)
    features = whole_features(rng, 150, 100, words=WORDS)
    found, has_more = strongest(VoteTable(weights, poses), features, most)
    assert has_more and most <= len(found) <= 2.5 * most


@pytest.mark.parametrize("angle", [0, 11, -100, 172, -176])
def test_a_peak_lies_at_the_top_of_its_parabola(rng, dtype, angle):
    poses, (dy, dx) = Poses(ONE_BIN, Orientations(12, 30.0, between=True)), np.mgrid[-1:2, -1:2]
    off = boxes.wrapped(poses.angles - angle)[:, None, None] / 30
    heights = np.rint(900 * (4 - off**2 - (dx - 0.3) ** 2 - (dy + 0.2) ** 2).clip(0))
    table = VoteTable(heights[None].astype(dtype), poses)
    peaks = table.peaks(whole_features(rng, 1, 1, words=1, density=1))
    assert_allclose(candidates.centres(peaks), [[0.8, 0.3]], atol=1e-4)
    assert_allclose(boxes.wrapped(peaks["angle"] - angle), [0], atol=0.02)


@pytest.mark.parametrize("density", [0, 0.4, 1])
def test_voters_are_the_points_within_the_radius(rng, size, density):
    points = naive.random_features(rng, *size, WORDS, density=density).points
    places = rng.integers(-3, np.add(size, 3), (20, 2))
    starts, voters = trace_voters(points, places, (3, 1))
    for place, found in zip(places, np.split(voters, starts[1:-1]), strict=True):
        assert_array_equal(found, np.flatnonzero((abs(points[:, 2:] - place) <= (3, 1)).all(1)))
