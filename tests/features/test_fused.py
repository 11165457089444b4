import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fasthough
from fasthough.features.codebook import Codebook
from fasthough.features.pyramid import Pyramid
from fasthough.training.votes.vocabulary import blur_pattern
from fasthough.voting.poses import Poses
from fasthough.voting.table import VoteTable


@pytest.fixture
def codebook(rng):
    words = rng.normal(size=(16, 16))
    words /= np.linalg.norm(words, axis=1, keepdims=True)
    descriptor = (blur_pattern(8.0), rng.normal(size=(16, 4, 16)), np.ones(16))
    return Codebook(4, 15.0, 0.5, 8.0, 1, *descriptor, words, 2.0, 0.0, 0.0)


@pytest.mark.parametrize("shape", [(9, 9, 1), (67, 131, 3), (200, 33, 1)])
def test_one_call_gives_what_the_profiled_stages_give(rng, codebook, shape):
    pyramid = Pyramid(rng.integers(0, 256, shape, np.uint8))
    (tile,) = pyramid.tiles(0, 1.3, 4, 0)
    fused = codebook.features(pyramid, tile)
    with fasthough.profile() as stages:
        staged = codebook.features(pyramid, tile)
    assert stages.counts["edge points"] == len(fused.points) > 0
    for one, other in zip(fused[1:], staged[1:], strict=True):
        assert_array_equal(one, other)


def test_a_table_refuses_words_of_a_larger_codebook(rng, codebook):
    pyramid = Pyramid(rng.integers(0, 256, (64, 64, 1), np.uint8))
    features = codebook.features(pyramid, pyramid.tiles(0, 1, 4, 0)[0])
    with pytest.raises(ValueError, match="another codebook"):
        VoteTable(np.ones((1, 1, 3, 3)), Poses(np.ones((1, 2)))).vote_map(features)
