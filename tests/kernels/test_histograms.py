import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.kernels.histograms import BLOCK, integral_histograms
from fasthough.kernels.simd import SHORTS
from fasthough.verify.channels import channel_bank
from tests.naive import pixels as naive

IMAGE, BANK = (100, 80), channel_bank().astype(np.float32)
UPRIGHT = [[5, 5, 1, 1], [-9.5, -4.5, 1.5, 0.8], [90, 70, 2, 3], [500, 0, 1, 1]]
CORNERS_AND_BEYOND = [[0, 0], [100, 0], [3, 78], [97, 77], [50, 40], [50, -2], [-1e6, 1e6]]


@pytest.mark.parametrize("colours", [1, 3])
@pytest.mark.parametrize("blocks", [(1, 1), (1, 9), (3, 7), (5, 8), (9, 1), (4, 17)])
@pytest.mark.parametrize(("turned", "floor"), [(False, 10.0), (True, 300.0)])
def test_integral_histograms_within_across_and_beyond_the_image(
    rng, colours, blocks, turned, floor
):
    columns, rows = (BLOCK * count + 2 for count in blocks)
    frames = naive.upright_frames(UPRIGHT)
    if turned:
        frames = naive.turned_frames(rng, np.repeat(CORNERS_AND_BEYOND, 2, axis=0))
    shape = (len(frames), colours, columns + 1, rows + -rows % SHORTS)
    planes = rng.integers(0, 256, shape, np.uint8)
    found = integral_histograms(planes, frames, blocks, IMAGE, BANK, floor)
    for integral, region, frame in zip(found, planes, frames, strict=True):
        expected = naive.integral_histogram(region[:, :columns, :rows], frame, IMAGE, BANK, floor)
        assert_allclose(integral[:-1, :-1], expected, rtol=1e-4, atol=1e-4)
    assert np.isfinite(found).all()
