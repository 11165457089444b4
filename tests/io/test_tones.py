import numpy as np
import pytest

from fasthough.io.images import read_image


def scene(dark, light, dtype, shape=(40, 60)):
    """A square of 16 pixels on an even ground."""
    pixels = np.full(shape, dark, dtype)
    pixels[10:26, 20:36] = light
    return pixels


def levels(pixels):
    """The ground's and the square's."""
    return read_image(pixels)[[5, 15], 25, 0].astype(int)


FAULTS = {
    "pixel": np.s_[30, 40],
    "corner": np.s_[-1, -1],
    "scattered": np.s_[::2, 40::3],
    "cluster": np.s_[30:35, 40:45],
    "row": np.s_[30],
    "columns": np.s_[:, [3, 40]],
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize(
    ("dark", "light", "dtype", "stuck"),
    [
        (80, 800, "u2", 65535),
        (29300, 29350, "u2", 0),
        (29300, 29350, ">u2", 65535),
        (20, 200, "i8", 256),
        (20, 200, "i2", -1),
        (0.1, 0.8, "f8", 2.0),
        (0.1, 0.8, "f4", -3e38),
    ],
)
def test_stuck_pixels_change_no_others(fault, dark, light, dtype, stuck):
    pixels = scene(dark, light, dtype)
    clean = read_image(pixels)
    pixels[FAULTS[fault]] = stuck
    changed = (read_image(pixels) != clean)[..., 0]
    changed[FAULTS[fault]] = False
    assert not changed.any()


def test_a_stuck_pixel_does_not_rule_a_tiny_image():
    pixels = np.full((6, 6), 800, np.uint16)
    pixels[:3] = 80
    pixels[2, 2] = 65535
    assert read_image(pixels)[[0, -1], 0, 0].tolist() == [20, 199]


@pytest.mark.parametrize(
    ("dark", "light", "dtype"),
    [
        (0, 50, "u2"),
        (29300, 29350, "u2"),
        (65535, 65485, "u2"),
        (-1000, -950, "i2"),
        (2_000_000_000, 2_000_000_050, "i4"),
        (300.0, 300.5, "f4"),
        (1e-9, 2e-9, "f8"),
        (-1, 1, "f2"),
    ],
)
@pytest.mark.parametrize("shape", [(40, 60), (1500, 2000)])
def test_a_small_faint_object_is_clear(dark, light, dtype, shape):
    ground, square = levels(scene(dark, light, dtype, shape))
    assert (square - ground) * np.sign(light - dark) >= 127


def test_a_small_object_keeps_every_count(rng):
    pixels = scene(29300, 29300 + rng.permutation(256).reshape(16, 16) % 51, "u2", (1500, 2000))
    assert len(np.unique(read_image(pixels))) == 51


def test_the_noise_of_an_empty_frame_stays_faint(rng):
    assert read_image(rng.normal(29300, 1, (99, 99)).round().astype(np.uint16)).std() < 5


@pytest.mark.parametrize(("dtype", "last"), [("u2", 100), ("f4", 0.01)])
@pytest.mark.parametrize("contrast", [0.9, 0.3])
def test_a_fade_neither_jumps_nor_goes_dark(dtype, last, contrast):
    lights = np.geomspace(65535, last, 1500)
    frames = np.array([levels(scene(light * (1 - contrast), light, dtype)) for light in lights])
    assert abs(np.diff(frames, axis=0)).max() <= 3
    assert np.diff(frames, axis=1).min() >= 115


@pytest.mark.parametrize("white", [1, 255])
def test_the_overshoot_of_sharpening_changes_little(white):
    pixels = scene(0.2, 0.9, "f4")
    pixels[10:26, [19, 20]] = -0.1, 1.1
    np.testing.assert_allclose(levels(pixels * white), [51, 230], atol=1)
