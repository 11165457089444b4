"""A footprint's score, the vote map and w . A(x) are three readings of one number."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.training.votes.footprints import Layout
from fasthough.training.votes.weightings import activations
from fasthough.voting.table import VoteTable
from tests.naive.words import random_features

LAYOUT = Layout(12, np.array([[8.0, 8.0], [11.0, 5.8], [6.4, 10.0]]))


@pytest.fixture(params=[1, 3], ids=["nearest word", "soft"])
def features(request, rng):
    return random_features(rng, 23, 14, LAYOUT.words, matches=request.param)


@pytest.fixture
def footprints(features):
    """Of every pose in every bin, in the order of a vote map."""
    places = np.argwhere(np.ones((len(LAYOUT.poses), features.tile.height, features.tile.width)))
    return LAYOUT.footprints([(features, np.ascontiguousarray(places[:, ::-1]))])


def test_a_footprints_score_is_the_vote_map_at_its_place(rng, features, footprints):
    table = VoteTable(rng.normal(size=LAYOUT.shape), LAYOUT.poses)
    assert_allclose(footprints @ table.weights.ravel(), table.vote_map(features).ravel(), atol=1e-4)


def test_the_votes_at_a_place_are_w_dot_a(rng, features, footprints):
    offsets = rng.dirichlet(np.ones(np.prod(LAYOUT.shape[1:])), LAYOUT.words)
    w = rng.random(LAYOUT.words)
    table = VoteTable((w[:, None] * offsets).reshape(LAYOUT.shape), LAYOUT.poses)
    assert_allclose(activations(footprints, offsets) @ w, table.vote_map(features).ravel(), 1e-5)


def test_the_invariants_are_offset_over_scale_and_aspect():
    x, y = LAYOUT.radius
    invariants = LAYOUT.invariants.reshape(*LAYOUT.shape[1:], 3)
    assert_allclose(invariants[1, y - 2, x + 3], [3 / 11, -2 / 5.8, np.log(11 / 5.8)])
