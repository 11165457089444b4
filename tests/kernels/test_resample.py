import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fasthough.features.pyramid import Pyramid
from fasthough.kernels.resample import halve
from tests.naive import pixels as naive

pytestmark = pytest.mark.parametrize("colours", [1, 3])
ROUNDING = 4  # grey levels: two passes, each with 7-bit weights and an 8-bit result


def test_halving_takes_the_rounded_mean(rng, colours):
    for width in [*range(1, 36), 94, 95, 96, 97, 98, 191, 193]:
        image = rng.integers(0, 256, (rng.integers(1, 8), width, colours), np.uint8)
        image.setflags(write=False)
        half = np.empty((len(image) // 2, width // 2, colours), np.uint8)
        halve(image, half)
        assert_array_equal(half, naive.halve(image))


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (31, 33), (32, 32), (67, 259)])
def test_resampling_averages_areas_and_repeats_the_border(rng, colours, shape):
    image = rng.integers(0, 256, (*shape, colours), np.uint8)
    for width, height in [(1, 1), (2, 31), (33, 32), (96, 33), (97, 5), (200, 65)]:
        frames = rng.uniform((-40, -40, 0.1, 0.1), (*shape[::-1], 1.99, 1.99), (4, 4))
        frames = naive.upright_frames(frames)
        rendered = Pyramid(image).render(frames, width, height)[..., :height]
        expected = [naive.resample(image, frame, width, height) for frame in frames]
        assert_allclose(rendered, expected, atol=ROUNDING)


def test_unit_steps_copy_the_image(rng, colours):
    image = rng.integers(0, 256, (45, 131, colours), np.uint8)
    rendered = Pyramid(image).render(np.array([[0.0, 0, 1, 0, 0, 1]]), 131, 45)
    assert_array_equal(rendered[0, ..., :45], image.T)


def test_long_steps_read_a_halved_image(rng, colours):
    image = rng.integers(0, 256, (150, 301, colours), np.uint8)
    frame = np.array([3.0, -7, 5.5, 0, 0, 4.4])
    expected = naive.resample(naive.halve(naive.halve(image)), frame / 4, 60, 37)
    assert_allclose(
        Pyramid(image).render(frame[None], 60, 37)[0, ..., :37], expected, atol=ROUNDING
    )


def test_any_frame_of_a_white_image_is_white(rng, colours):
    for _ in range(100):
        pyramid = Pyramid(np.full((*rng.integers(1, 300, 2), colours), 255, np.uint8))
        frames = np.hstack([rng.normal(0, 500, (3, 2)), np.exp(rng.uniform(-6, 9, (3, 2)))])
        width, height = rng.integers(1, 120, 2).tolist()
        assert (
            pyramid.render(naive.upright_frames(frames), width, height)[..., :height] == 255
        ).all()
