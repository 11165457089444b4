import numpy as np
import pytest
from numpy.testing import assert_allclose

from fasthough.kernels.patches import correct, patch_frames, straighten
from tests.naive import outlines as naive

pytestmark = pytest.mark.parametrize("count", [0, 1, 17])
BOX = (9.0, 7.5, 51.0, 30.0)


def test_a_patch_shows_its_candidate_upright_in_the_box(rng, count):
    rows = naive.random_rows(rng, count)
    frames = patch_frames(rows, BOX)
    assert frames.shape == (count, 6)
    x, y = np.array(BOX)[[[0, 2, 2, 0], [1, 1, 3, 3]]] + 1  # the margin
    for row, frame in zip(rows, frames, strict=True):
        origin, across, down = naive.as_complex(frame.reshape(3, 2))
        assert_allclose(origin + x * across + y * down, naive.in_image(row, naive.UNIT_SQUARE))


def test_corrections_are_made_as_the_patch_sees_them(rng, count):
    rows = naive.random_rows(rng, count)
    corrections, moved = rng.normal(0, (0.1, 0.1, 0.2, 0.2, 10), (count, 5)), rows.copy()
    correct(moved, corrections)
    for old, new, (x, y, wider, taller, turn) in zip(rows, moved, corrections, strict=True):
        assert new["x"] + 1j * new["y"] == pytest.approx(naive.in_image(old, x + 1j * y))
        assert new["width"] == pytest.approx(old["width"] * np.exp(wider))
        assert new["height"] == pytest.approx(old["height"] * np.exp(taller))
        # Clockwise in the patch is towards its lower side, mirrored or not.
        centre, right, below = naive.in_image(old, np.array([0, 1, 1j]))
        axes = np.array([right - centre, below - centre]) / (old["width"], old["height"])
        heading = np.diff(naive.in_image(new, np.array([0, 1 + 0j])))[0] / new["width"]
        assert heading == pytest.approx(axes @ naive.as_xy(np.exp(1j * np.radians(turn))))


def test_a_leaning_rectangle_of_an_upright_part_becomes_the_box_around_it(rng, count):
    rows = naive.random_rows(rng, count)
    rows["part"], rows["angle"] = rng.integers(2, size=count), rng.normal(0, 20, count)
    expected, stands, lean = rows.copy(), rows["part"] == 1, np.radians(rows["angle"])
    for side, other in [("width", "height"), ("height", "width")]:
        around = np.hypot(rows[side] * np.cos(lean), 1.5 * rows[other] * np.sin(lean))
        expected[side][stands] = around[stands]
    expected["log_odds"] -= stands * (abs(rows["angle"]) - 20).clip(0)
    expected["angle"][stands] = 0
    straighten(rows, np.array([False, True]), 1.5, 20.0)
    naive.assert_same_rows(rows, expected)
