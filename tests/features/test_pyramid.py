import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fasthough.features import pyramid as pyramids
from fasthough.features.pyramid import Pyramid


def test_the_cores_of_the_tiles_cover_each_bin_once(rng, monkeypatch):
    monkeypatch.setattr(pyramids, "TILE_PIXELS", 64)
    for height, width, overlap in rng.integers(1, (400, 400, 6), (40, 3)).tolist():
        covered = np.zeros((round(width / 6), round(height / 6)), int)
        for tile in Pyramid(np.zeros((height, width, 1), np.uint8)).tiles(0, 1.5, 4, overlap):
            corner = np.rint([tile.x / tile.step, tile.y / tile.step]).astype(int)
            first, last = np.reshape(tile.core, (2, 2)) + corner
            covered[first[0] : last[0], first[1] : last[1]] += 1
            assert_array_equal(corner, np.maximum(first - overlap, 0))
            end = np.add(corner, (tile.width, tile.height))
            assert_array_equal(end, np.minimum(last + overlap, covered.shape))
        assert (covered == 1).all()


def test_a_coarsened_pyramid_renders_the_same_from_less_memory(rng):
    whole = Pyramid(rng.integers(0, 256, (300, 410, 3), np.uint8))
    coarse, frames = (
        whole.coarsened(5),
        np.array([[7.0, -3, 5, 0, 0, 5], [0, 0, 9, 0, 0, 9], [90, 0, 4, 3, -3, 4]]),
    )
    assert coarse.octaves[0].shape == (75, 102, 3)
    assert_array_equal(coarse.render(frames, 40, 32), whole.render(frames, 40, 32))


def test_the_callers_array_stays_writable():
    image = np.zeros((40, 40, 3), np.uint8)
    Pyramid(image)
    assert image.flags.writeable


@pytest.mark.parametrize(
    "pixels", [np.zeros((9, 9, 3)), np.zeros((9, 9), np.uint8), np.zeros((9, 9, 4), np.uint8)]
)
def test_other_arrays_never_reach_the_kernels(pixels):
    with pytest.raises(ValueError, match="uint8 array"):
        Pyramid(pixels)
