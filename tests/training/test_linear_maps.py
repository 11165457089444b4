import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.training.votes.footprints import Layout
from fasthough.training.votes.linear_maps import LinearMap, soft_matching, spatial_pyramid
from fasthough.voting.orientations import UPRIGHT, Orientations
from fasthough.voting.poses import Poses
from tests.naive import words as naive


@pytest.fixture
def words(rng):
    return naive.unit(rng.normal(size=(12, 16)))


@pytest.mark.parametrize("orientations", [UPRIGHT, Orientations(8, 45.0, between=True)], ids=str)
@pytest.mark.parametrize("shapes", [[[8, 8]], [[8, 8], [11, 5.8], [6.4, 10]], [[48, 3.2]]])
def test_mapping_the_footprint_equals_folding_the_weights(rng, words, shapes, orientations):
    layout = Layout(len(words), Poses(np.array(shapes, float), orientations))
    b = LinearMap(soft_matching(words, 2.0), spatial_pyramid(layout, (0.6, 2.0)))
    footprint = rng.random(layout.shape)
    weights = rng.normal(size=b.apply(footprint).shape)
    assert np.vdot(b.apply(footprint), weights) == pytest.approx(
        np.vdot(footprint, b.fold(weights))
    )


def test_soft_matching_spreads_a_word_as_equation_7_would(words):
    expected = naive.equation_7(words, words, 2.0, np.inf, len(words))
    assert_allclose(soft_matching(words, 2.0).T, expected, atol=1e-6)
