"""A footprint's score, the vote map and w . A(x) are three readings of one number."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.training.votes.footprints import Layout
from fasthough.training.votes.weightings import activations
from fasthough.voting.orientations import Orientations
from fasthough.voting.poses import Poses
from fasthough.voting.table import VoteTable
from tests.naive.words import random_features

UPRIGHT = Layout(12, Poses(np.array([[8.0, 8.0], [11.0, 5.8], [6.4, 10.0]])))
TURNING = Layout(12, Poses(np.array([[9.0, 4.0]]), Orientations(8, 45.0, between=True)))


@pytest.fixture(params=[UPRIGHT, TURNING], ids=["upright", "turning"])
def layout(request):
    return request.param


@pytest.fixture(params=[1, 3], ids=["nearest word", "soft"])
def features(request, rng, layout):
    return random_features(rng, 23, 14, layout.words, matches=request.param)


@pytest.fixture
def footprints(features, layout):
    """Of every pose in every bin, in the order of a vote map."""
    places = np.argwhere(np.ones((len(layout.poses), features.tile.height, features.tile.width)))
    return layout.footprints([(features, np.ascontiguousarray(places[:, ::-1]))])


def test_a_footprints_score_is_the_vote_map_at_its_place(rng, layout, features, footprints):
    table = VoteTable(rng.normal(size=layout.shape) * layout.support, layout.poses)
    assert_allclose(footprints @ table.weights.ravel(), table.vote_map(features).ravel(), atol=1e-4)


def test_the_votes_at_a_place_are_w_dot_a(rng, layout, features, footprints):
    offsets = (
        rng.dirichlet(np.ones(np.prod(layout.shape[1:])), layout.words) * layout.support.ravel()
    )
    w = rng.random(layout.words)
    table = VoteTable((w[:, None] * offsets).reshape(layout.shape), layout.poses)
    assert_allclose(activations(footprints, offsets) @ w, table.vote_map(features).ravel(), 1e-5)


def test_the_invariants_are_offset_over_scale_and_aspect():
    x, y = UPRIGHT.radius
    invariants = UPRIGHT.invariants.reshape(*UPRIGHT.shape[1:], 3)
    assert_allclose(invariants[1, y - 2, x + 3], [3 / 11, -2 / 5.8, np.log(11 / 5.8)])
