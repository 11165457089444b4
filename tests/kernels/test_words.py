import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.kernels.describe import DIMENSIONS, SAMPLES, geometric_blur
from fasthough.kernels.edges import CONTRAST, ORIENTATIONS
from fasthough.kernels.match import MAX_WORDS, WORD_GROUP, nearest_words, soft_words
from fasthough.kernels.simd import FLOATS
from fasthough.training.votes.vocabulary import blur_pattern
from tests.naive import words as naive

pytestmark = pytest.mark.parametrize("count", [0, 1, 3, 4, 5, 31, 32, 33, 100])


def directions(rng, count):
    return naive.unit(rng.normal(size=(count, DIMENSIONS)))


def test_descriptors_project_the_samples_around_a_point(rng, count):
    projection = rng.standard_normal((SAMPLES, ORIENTATIONS, DIMENSIONS), np.float32)
    offset = rng.standard_normal(DIMENSIONS, np.float32)
    for width, height, radius in [(1, 1, 8), (3, 17, 1), (20, 16, 8), (33, 5, 64)]:
        maps = rng.random((CONTRAST + 1, width, height + -height % FLOATS), np.float32)
        points = rng.integers(0, (width, height) * 2, (count, 4), np.int32)
        rest = (points, blur_pattern(radius), projection, offset)
        expected = naive.geometric_blur(maps[..., :height], *rest)
        assert_allclose(geometric_blur(maps, height, *rest), expected, atol=1e-5)


@pytest.mark.parametrize("size", [2 * WORD_GROUP, 25 * WORD_GROUP, MAX_WORDS])
def test_the_nearest_word_and_its_quality(rng, count, size):
    descriptors, words = directions(rng, count), directions(rng, size)
    nearest, quality = nearest_words(descriptors, words, 4.0)
    apart = naive.distances(descriptors, words)
    least = apart.min(axis=1, keepdims=True)
    # The word's number displaces the lowest bits of the similarity.
    assert_allclose(np.take_along_axis(apart, nearest, 1), least, atol=3e-4)
    assert_allclose(quality, 1 / (1 + 4 * least**2), atol=1e-3)


def test_a_descriptor_opposed_to_every_word_matches_the_least_opposed(rng, count):
    descriptors, words = -abs(directions(rng, count)), abs(directions(rng, 2 * WORD_GROUP))
    nearest, _ = nearest_words(descriptors, words, 0.0)
    assert nearest[:, 0].tolist() == naive.distances(descriptors, words).argmin(axis=1).tolist()


@pytest.mark.parametrize(("gamma", "reach", "most"), [(0.0, 2.0, 8), (3.0, 1.1, 5), (90.0, 0.9, 1)])
def test_soft_matching_is_equation_7(rng, count, gamma, reach, most):
    descriptors, words = directions(rng, count), directions(rng, 24)
    nearest, shares = soft_words(descriptors, words, gamma, reach, most)
    found = np.zeros((count, len(words)))
    np.put_along_axis(found, nearest, shares, 1)
    assert_allclose(found, naive.equation_7(descriptors, words, gamma, reach, most), atol=1e-5)
    assert (np.diff(shares) <= 0).all()
