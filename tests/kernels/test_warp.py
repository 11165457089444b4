import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fasthough.features.pyramid import Pyramid
from tests.kernels.inner_parts import interpolate_roughly
from tests.naive import pixels as naive

pytestmark = pytest.mark.parametrize("colours", [1, 3])
ROUNDING = 3  # grey levels: two passes, each with 7-bit weights and an 8-bit result
SHAPES = [(1, 1), (1, 32), (1, 70), (2, 32), (70, 1), (31, 33), (67, 259)]


def render(image, frames, width, height):
    return Pyramid(image).render(np.array(frames, float), width, height)[..., :height]


@pytest.mark.parametrize("shape", SHAPES)
def test_turned_frames_are_interpolated_and_the_border_repeats(rng, colours, shape):
    image = rng.integers(0, 256, (*shape, colours), np.uint8)
    for width, height in [(1, 1), (2, 15), (5, 16), (3, 17), (33, 32), (40, 65)]:
        frames = naive.turned_frames(rng, rng.uniform(-5, np.add(shape[::-1], 5), (6, 2)))
        expected = [naive.warp(image, frame, width, height) for frame in frames]
        assert_allclose(render(image, frames, width, height), expected, atol=ROUNDING)


@pytest.mark.parametrize("shape", SHAPES)
def test_quarter_turns_and_flips_copy_every_pixel_up_to_the_last(rng, colours, shape):
    image, (height, width) = rng.integers(0, 256, (*shape, colours), np.uint8), shape
    frames_and_views = [
        ([width, 0, 0, 1, -1, 0], np.rot90(image)),
        ([width, height, -1, 0, 0, -1], np.rot90(image, 2)),
        ([0, height, 0, -1, 1, 0], np.rot90(image, 3)),
        ([width, 0, -1, 0, 0, 1], image[:, ::-1]),
    ]
    for frame, view in frames_and_views:
        assert_array_equal(render(image, [frame], *view.shape[1::-1])[0], view.T)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("distance", [1e3, 1e9, 1e15])
def test_frames_far_outside_show_the_nearest_corner(rng, colours, shape, distance):
    image = rng.integers(0, 256, (*shape, colours), np.uint8)
    signs = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]])
    found = render(image, naive.turned_frames(rng, signs * distance), 9, 20)
    corners = image[[0, 0, -1, -1], [0, -1, 0, -1]]
    assert_array_equal(found, np.broadcast_to(corners[..., None, None], found.shape))


def test_long_steps_read_a_halved_image(rng, colours):
    image = rng.integers(0, 256, (150, 301, colours), np.uint8)
    frame = np.array([120.0, -30, 4, 3, -3, 4])
    expected = naive.warp(naive.halve(naive.halve(image)), frame / 4, 40, 37)
    assert_allclose(render(image, [frame], 40, 37)[0], expected, atol=ROUNDING)


def test_any_frame_of_a_white_image_is_white(rng, colours):
    for _ in range(100):
        image = np.full((*rng.integers(1, 300, 2), colours), 255, np.uint8)
        steps = rng.normal(size=(3, 4)) * np.exp(rng.uniform(-6, 9, (3, 1)))
        frames = np.hstack([rng.normal(0, 500, (3, 2)), steps])
        assert (render(image, frames, *rng.integers(1, 120, 2).tolist()) == 255).all()


@pytest.mark.parametrize("shape", [(1, 4), (1, 32), (2, 32), (70, 2), (31, 33), (67, 259)])
def test_rough_interpolation_within_at_and_beyond_the_borders(rng, colours, shape):
    image = rng.integers(0, 256, (*shape, colours), np.uint8)
    across, down = (
        np.r_[-1e15, -1, 0, last - 1, last - 1 / 128, last, last + 0.5, 1e15, within]
        for last in (shape[1] - 1, shape[0] - 1)
        for within in [rng.integers(0, 128 * last + 1, 24) / 128]
    )
    x, y = (places.ravel() for places in np.meshgrid(across, down))
    found = interpolate_roughly(image, x.astype(np.float32), y.astype(np.float32))
    assert_array_equal(found, naive.interpolate_roughly(image, x, y))
