import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fasthough.data import candidates
from fasthough.kernels.histograms import CHANNELS
from fasthough.kernels.steer import block_roots, steer
from tests.naive import outlines as naive

pytestmark = pytest.mark.parametrize("count", [0, 1, 40])
LIMITS = np.array([0, 0.1, 0.3, 0.3, 90])


@pytest.fixture(params=[(1, 1), (1, 7), (9, 1), (5, 4)], ids=str)
def blocks(request, rng, count):
    """Of eighths, which sum exactly; some are negative, as rounding can make them."""
    return rng.integers(-1, 9, (count, *request.param, CHANNELS)) / 8


@pytest.fixture
def integrals(blocks):
    padding = [(0, 0), (1, 1), (1, 1), (0, 0)]
    return np.pad(blocks.cumsum(1).cumsum(2), padding).astype(np.float32)


@pytest.fixture
def roots(blocks, count):
    return np.sqrt(blocks.clip(0)).reshape(count, np.prod(blocks.shape[1:3]), CHANNELS)


def test_the_roots_of_each_blocks_channels(integrals, roots):
    assert_allclose(block_roots(integrals), roots, atol=1e-6)


@pytest.mark.parametrize("sizes", [(0.1, 1e4), (15.0, 25.0)])
def test_steering_is_linear_in_the_roots_within_its_limits(rng, count, integrals, roots, sizes):
    weights = rng.standard_normal((6, *roots.shape[1:]), np.float32) / 10
    offsets = -np.einsum("kcl->k", weights).astype(float) * 0.6
    *corrections, scores = np.einsum("ncl,kcl->kn", roots, weights) + offsets[:, None]
    x, y, wider, taller, turn = np.clip(corrections, -LIMITS[:, None], LIMITS[:, None])
    old, kept = naive.random_rows(rng, count), scores >= 0
    new = old.copy()
    steer(integrals, new, (weights, offsets), LIMITS, sizes, 0.0)

    assert_allclose(new["scout"], np.where(kept, scores, -np.inf), atol=1e-5)
    pose = ["x", "y", "width", "height", "angle"]
    assert_array_equal(new[pose][~kept], old[pose][~kept])
    size = candidates.sizes(old)
    grown = size * np.exp((wider + taller) / 2)
    expected = [
        *naive.as_xy(naive.in_image(old, x + 1j * y)).T,
        grown.clip(np.minimum(sizes[0], size), np.maximum(sizes[1], size)),
        old["width"] / old["height"] * np.exp(wider - taller),
        old["angle"] + np.where(old["mirrored"], -turn, turn),
    ]
    found = [new["x"], new["y"], candidates.sizes(new), new["width"] / new["height"], new["angle"]]
    assert_allclose(np.array(found)[:, kept], np.array(expected)[:, kept], rtol=1e-4, atol=1e-3)
