from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fasthough.features.codebook import SOFT_MATCHES
from fasthough.features.pyramid import Pyramid
from fasthough.kernels.edges import CELL
from fasthough.voting.poses import Poses
from fasthough.voting.table import VoteTable
from tests.naive import words as naive


@pytest.fixture
def codebook(house_detector):
    return house_detector.model_.codebook


def edges_of(codebook, image):
    pyramid = Pyramid(image)
    (tile,) = pyramid.tiles(0, 1.0, codebook.bin_pixels, 0)
    return codebook.edges(pyramid, tile)


def test_edge_points_lie_along_the_edge_one_to_a_bin(codebook):
    image = np.zeros((10 * codebook.bin_pixels, 100, 1), np.uint8)
    assert len(edges_of(codebook, image).points) == 0
    image[:, 25 * CELL + 1 :] = 200
    points = edges_of(codebook, image).points
    assert points[:, 0].tolist() == [25] * 10
    assert points[:, 3].tolist() == list(range(10))


def test_descriptors_ignore_which_side_of_an_edge_is_dark(codebook, houses):
    image = houses[0][0]
    found, inverted = (codebook.describe(edges_of(codebook, one)) for one in (image, 255 - image))
    assert len(found) > 50
    assert_allclose(found, inverted, atol=1e-5)
    assert_allclose(np.linalg.norm(found, axis=1), 1, atol=1e-4)


def test_a_word_matches_itself(codebook):
    words, weights = codebook.match(codebook.words)
    assert_allclose(codebook.words[words[:, 0]], codebook.words, atol=0.03)
    assert_allclose(weights, 1, atol=0.01)


def test_soft_matching_follows_equation_7_with_its_gamma_and_t(codebook, new_teapots):
    descriptors = codebook.describe(edges_of(codebook, new_teapots[0][0]))[::20]
    reach = float(np.median(naive.distances(descriptors, codebook.words).min(axis=1))) + 1e-3
    words, shares = replace(codebook, gamma=5.0, reach=reach).match(descriptors)
    expected = naive.equation_7(descriptors, codebook.words, 5.0, reach, SOFT_MATCHES)
    assert_allclose(shares, np.take_along_axis(expected, words, 1), atol=1e-5)
    assert_array_equal(np.unique(shares.sum(axis=1).round(4)), [0, 1])


def test_descriptors_of_another_length_are_refused(codebook):
    with pytest.raises(ValueError, match="descriptors must be"):
        codebook.match(np.zeros((5, 3)))


def test_a_table_refuses_words_of_a_larger_codebook(codebook, houses):
    pyramid = Pyramid(houses[0][0])
    features = codebook.features(pyramid, pyramid.tiles(0, 1, codebook.bin_pixels, 0)[0])
    with pytest.raises(ValueError, match="another codebook"):
        VoteTable(np.ones((1, 1, 3, 3)), Poses(np.ones((1, 2)))).vote_map(features)
