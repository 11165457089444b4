import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fasthough.kernels.edges import (
    CELL,
    CONTRAST,
    ORIENTATIONS,
    STRENGTH,
    edge_points,
    normalise,
    orient,
)
from fasthough.kernels.filters import smooth
from fasthough.kernels.simd import FLOATS, SHORTS
from tests.naive import pixels as naive

pytestmark = pytest.mark.parametrize(
    ("width", "height"), [(1, 1), (1, 40), (2, 15), (7, 16), (8, 17), (9, 31), (21, 32), (40, 1)]
)


@pytest.fixture
def maps(rng, width, height):
    """Random, with NaN in the padding, which no result may depend on."""
    maps = np.full((CONTRAST + 1, width, height + -height % FLOATS), np.nan, np.float32)
    maps[..., :height] = rng.random((len(maps), width, height))
    return maps


@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("levels", [range(256), (0, 255)], ids=["noise", "extremes"])
def test_gradients_are_split_between_orientations(rng, width, height, colours, levels):
    rows = CELL * height + 2
    planes = rng.choice(np.uint8(levels), (1, colours, CELL * width + 3, rows + -rows % SHORTS))
    found = orient(planes, width, height)[..., :height]
    expected = naive.orient(planes[0, :, :-1, :rows])
    assert_allclose(found[:ORIENTATIONS], expected, atol=1e-3)
    assert_allclose(found[STRENGTH], expected.sum(axis=0), atol=1e-3)


@pytest.mark.parametrize("step", [1, 2, 5, 16])
def test_smoothing_writes_only_its_targets(maps, height, step):
    expected = maps[..., :height].copy()
    expected[5:8] = naive.smooth(expected[1:4], step)
    smooth(maps, 1, 5, 3, height, step)
    assert_allclose(maps[..., :height], expected, rtol=1e-5)


def test_normalising_divides_by_the_contrast(maps, height):
    expected = maps[..., :height].copy()
    expected[[*range(ORIENTATIONS), STRENGTH]] /= expected[CONTRAST] + 0.25
    normalise(maps, 0.25)
    assert_allclose(maps[..., :height], expected, rtol=1e-5)


@pytest.mark.parametrize("spacing", [1, 2, 3])
def test_edge_points_are_each_blocks_strongest(maps, height, spacing):
    for threshold in (0.0, 0.8, 1.0):
        expected = naive.edge_points(maps[STRENGTH, :, :height], spacing, threshold)
        assert_array_equal(edge_points(maps, height, spacing, threshold), expected)
