"""Pictures of single objects, and scenes that hold them at poses known exactly."""

from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

GROUND = 200
FINE = 4  # drawn so many times larger, then averaged


class Pose(NamedTuple):
    x: float
    y: float
    angle: float = 0
    scale: float = 1
    mirrored: bool = False


def bracket(ink=50, ground=GROUND, hole=7):
    """(56, 80) a part with no symmetry."""
    picture = Image.new("L", (80 * FINE, 56 * FINE), ground)
    pen = ImageDraw.Draw(picture)
    outline = [(6, 6), (34, 6), (34, 28), (62, 28), (74, 40), (74, 50), (6, 50)]
    pen.polygon([(x * FINE, y * FINE) for x, y in outline], ink)
    pen.circle((20 * FINE, 20 * FINE), hole * FINE, ground)
    pen.rectangle([FINE * v for v in (42, 36, 58, 42)], ground)
    return np.array(picture.reduce(FINE))


def cut_out(ink):
    """The bracket in one shade, with its shape in alpha alone."""
    alpha = bracket(255, 0)
    return np.dstack([*[np.full_like(alpha, ink)] * 3, alpha])


def button(word):
    picture = Image.new("L", (110 * FINE, 44 * FINE), GROUND)
    pen = ImageDraw.Draw(picture)
    pen.rounded_rectangle([FINE * v for v in (4, 4, 106, 40)], 8 * FINE, 70)
    pen.text((55 * FINE, 22 * FINE), word, 250, ImageFont.load_default(20 * FINE), "mm")
    return np.array(picture.reduce(FINE))


def axes(pose):
    """(2, 2) the steps in the scene for one across the picture, and one down."""
    cos, sin = np.cos(np.radians(pose.angle)), np.sin(np.radians(pose.angle))
    return pose.scale * np.array([[cos, sin], [-sin, cos]]) * [[1 - 2 * pose.mirrored], [1]]


def corners(picture, pose):
    half = np.divide(picture.shape[1::-1], 2)
    return (half * [(-1, -1), (1, -1), (1, 1), (-1, 1)]) @ axes(pose) + pose[:2]


def placed(picture, pose, shape, beyond):
    y, x = np.indices(shape) + 0.5
    own = np.dstack([x - pose.x, y - pose.y]) @ np.linalg.inv(axes(pose))
    own += np.divide(picture.shape[::-1], 2) - 0.5
    return ndimage.map_coordinates(picture, own.T[::-1], float, mode="grid-constant", cval=beyond).T


def scene(poses, ink=50, ground=GROUND, shape=(240, 320)):
    """Brackets, later ones over earlier ones. `ink` and `ground` may be arrays."""
    pixels = np.zeros(shape) + ground
    for pose, shade in zip(poses, np.broadcast_to(ink, len(poses)), strict=True):
        pixels += placed(bracket(255, 0), pose, shape, 0) / 255 * (shade - pixels)
    return as_bytes(pixels + np.random.default_rng(0).normal(0, 1.5, shape))


def clutter(seed, shape=(240, 320)):
    """Bars, discs and triangles, in shades like the bracket's."""
    rng, picture = np.random.default_rng(seed), Image.new("L", shape[::-1], GROUND)
    pen = ImageDraw.Draw(picture)
    for _ in range(6):
        x, y, width, height = (rng.random(4) * [*shape[::-1], 60, 60] + (0, 0, 8, 8)).tolist()
        pen.rectangle((x, y, x + width, y + height), int(rng.integers(30, 160)))
        pen.circle((y, x), width / 3, int(rng.integers(30, 160)))
        pen.regular_polygon((shape[1] - x, y, height / 2), 3, x, int(rng.integers(30, 160)))
    return np.array(picture)


def through_a_lens(pixels):
    return as_bytes(ndimage.gaussian_filter(pixels.astype(float), 1))


def as_bytes(pixels):
    return pixels.round().clip(0, 255).astype(np.uint8)


def shortfall(reason):
    """Marks what should hold and does not. The test fails once it does, so that the mark goes."""
    return pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True)


def assert_poses(found, poses, pixels=0.5, degrees=1.0):
    """Each pose is found, and nothing else. Returns the detections in the poses' order."""
    assert len(found) == len(poses), found.to_dicts()
    found = found[np.array([np.hypot(*(found.centres - p[:2]).T).argmin() for p in poses])]
    np.testing.assert_allclose(found.centres, [pose[:2] for pose in poses], rtol=0, atol=pixels)
    turns = (found.angles - [pose.angle for pose in poses] + 180) % 360 - 180
    np.testing.assert_allclose(turns, 0, atol=degrees)
    return found
