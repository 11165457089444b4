import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from fasthough.kernels.ascend import AMPLITUDE, MEAN, PRECISION, _score, ascend, mixture_votes
from tests.naive import words as naive

SIDES = np.array([9.0, 7.0])


@pytest.fixture
def voters(rng):
    features = naive.random_features(rng, 10, 8, words=6, matches=2)
    return features.points[:, 2:] + 0.5, features.words, features.weights


@pytest.fixture
def components(rng):
    components = rng.uniform(
        (-0.4, -0.4, -0.3, 10, 10, 1, -0.4), (0.4, 0.4, 0.3, 60, 60, 4, 1), (6, 4, 7)
    )
    components[::2, 2:, AMPLITUDE] = 0
    return components


def climb(voters, components, centre, max_growth=0.2):
    """In the second of two orientations, of which the first casts no votes."""
    everyone, seeds = np.arange(len(voters[0])), np.array([[*centre, *SIDES]])
    traced, both = (np.array([0, len(everyone)]), everyone), np.stack([0 * components, components])
    return ascend(voters, traced, both, np.array([1]), seeds, (6, 0.04, max_growth))[0]


def test_each_chosen_voter_adds_its_own_score(rng, voters, components):
    place = np.array([4.5, 3.2, 0.15])
    for chosen in [
        np.arange(0),
        rng.permutation(len(voters[0]))[:20],
        np.array([len(voters[0]) - 1]),
    ]:
        alone = [tuple(part[[voter]] for part in voters) for voter in chosen]
        expected = [naive.mixture_score(voter, components, place, SIDES) for voter in alone]
        found = mixture_votes(voters, chosen, components, tuple(place), tuple(SIDES))
        assert_allclose(found, expected, atol=1e-9)


def test_the_gradient_matches_finite_differences(rng, voters, components):
    def expected(place):
        return naive.mixture_score(voters, components, place, SIDES)

    for place in rng.uniform((2, 2, -0.3), (8, 6, 0.3), (5, 3)):
        score, *slope = _score.py_func(voters, range(len(voters[0])), components, place, *SIDES)
        assert score == pytest.approx(expected(place))
        object_sizes = np.append(SIDES * np.exp(place[2]), 1)
        assert_allclose(slope, approx_fprime(place, expected) * object_sizes, atol=1e-4)


def test_ascent_gains_and_reports_the_score_where_it_ends(rng, voters, components):
    for centre in rng.uniform(2, 6, (20, 2)):
        found = climb(voters, components, centre, max_growth=0.1)
        assert found[3] == pytest.approx(naive.mixture_score(voters, components, found[:3], SIDES))
        assert found[3] >= naive.mixture_score(voters, components, np.append(centre, 0), SIDES)
        assert abs(found[2]) <= 0.1


def test_ascent_reaches_the_object_that_the_voters_agree_on():
    offsets = np.array([[-0.4, -0.4], [0.4, -0.4], [-0.4, 0.4], [0.4, 0.4]])
    components = np.zeros((4, 1, AMPLITUDE + 1))
    components[:, 0, MEAN : MEAN + 2] = offsets
    components[..., PRECISION : PRECISION + 2], components[..., AMPLITUDE] = 150, 1
    positions = (20, 10) - offsets * SIDES * np.exp(0.1)
    voters = positions, np.arange(4, dtype=np.int32)[:, None].copy(), np.ones((4, 1), np.float32)
    found = climb(voters, components, (20.5, 9.6))
    assert_allclose(found[:2], (20, 10), atol=0.2)
    assert found[2] == pytest.approx(0.1, abs=0.05)


def test_a_seed_without_voters_stays(voters, components):
    found = climb(tuple(part[:0] for part in voters), components, (3, 4))
    assert found.tolist() == [3, 4, 0, 0]
