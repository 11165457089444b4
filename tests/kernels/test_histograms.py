import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.kernels.histograms import BLOCK, integral_histograms
from fasthough.kernels.simd import SHORTS
from fasthough.verify.hog import BANK
from tests.naive import pixels as naive


@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("blocks", [(1, 1), (1, 9), (3, 7), (5, 8), (9, 1), (4, 17)])
def test_integral_histograms_within_across_and_beyond_the_image(rng, colours, blocks):
    columns, rows = (BLOCK * count + 2 for count in blocks)
    frames = np.array([[5, 5, 1, 1], [-9.5, -4.5, 1.5, 0.8], [90, 70, 2, 3], [500, 0, 1, 1]])
    planes = rng.integers(0, 256, (4, colours, columns + 1, rows + -rows % SHORTS), np.uint8)
    found = integral_histograms(planes, frames, blocks, (100, 80), BANK)
    for integral, region, frame in zip(found, planes, frames, strict=True):
        expected = naive.integral_histogram(region[:, :columns, :rows], frame, (100, 80), BANK)
        assert_allclose(integral[:-1, :-1], expected, rtol=1e-4, atol=1e-4)
    assert np.isfinite(found).all()
