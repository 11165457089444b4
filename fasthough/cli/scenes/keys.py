"""Keys lying at any angle among other metal parts, on a wooden table."""

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageOps

from fasthough.cli.scenes.pen import Pen, Shape, check_size, with_grain
from fasthough.data.arrays import Bytes, Floats
from fasthough.data.boxes import bounds, corners_of, iou

_KEY_LENGTHS = (80, 140)  # pixels
_DISTRACTOR_LENGTHS = (30, 110)
_PIXELS_PER_DISTRACTOR = 18_000


def make_turned_scenes(
    count: int, *, seed: int, size: tuple[int, int] = (640, 480)
) -> tuple[list[Bytes], list[Floats]]:
    """RGB images of this width and height, and for each the (n, 4, 2) corners of its keys.

    The side from the first corner to the second points from the key's head to its tip. The teeth
    are always on the opposite side, so no key is a mirror image of another. The keys differ in
    shape, size and colour, and lie among washers, nuts, bolts and brackets.
    """
    check_size(size)
    scenes = [_scene(size, rng) for rng in np.random.default_rng(seed).spawn(count)]
    return [image for image, _ in scenes], [corners for _, corners in scenes]


def _scene(size: tuple[int, int], rng: Generator) -> tuple[Bytes, Floats]:
    scene = _table(size, rng)
    for _ in range(size[0] * size[1] // _PIXELS_PER_DISTRACTOR):
        shape = (_washer, _nut, _bolt, _bracket)[rng.integers(4)]
        part, _ = _render(shape, rng.uniform(*_DISTRACTOR_LENGTHS), rng)
        left, top = rng.integers(0, size) - np.array(part.size) // 2
        scene.paste(part, (left, top), part)

    keys = np.empty((0, 4, 2))
    for _ in range(rng.integers(3, 8)):
        key, corners = _render(_key, min(rng.uniform(*_KEY_LENGTHS), 0.7 * min(size)), rng)
        left, top = rng.integers(0, np.subtract(size, key.size))
        placed = corners[None] + (left, top)
        if not iou(bounds(placed), bounds(keys)).any():
            scene.paste(key, (left, top), key)
            keys = np.vstack([keys, placed])
    return with_grain(scene, rng), keys


def _table(size: tuple[int, int], rng: Generator) -> Image.Image:
    """Wood: noise that is stretched along the grain."""
    side = round(float(np.hypot(*size)))
    streaks = Image.fromarray(rng.integers(0, 256, (side // 5, side // 100), np.uint8))
    wood = streaks.resize((side, side)).rotate(rng.uniform(0, 180), Image.Resampling.BILINEAR)
    left, top = (side - size[0]) // 2, (side - size[1]) // 2
    tone = rng.uniform(0.7, 1.3) * np.array([120, 85, 55])
    dark, light = (tuple(round(level) for level in tone * gain) for gain in (0.8, 1.2))
    return ImageOps.colorize(wood.crop((left, top, left + size[0], top + size[1])), dark, light)


def _render(shape: Shape, length: float, rng: Generator) -> tuple[Image.Image, Floats]:
    """A part at a random angle, and its corners in that picture."""
    pen = Pen(rng, saturation=0.35)
    shape(pen, rng)
    part = pen.shaded()
    part = part.crop(part.getbbox())
    part = part.resize((round(length), round(length * part.height / part.width)))
    degrees = rng.uniform(-180, 180)
    turned = part.rotate(-degrees, Image.Resampling.BICUBIC, expand=True)

    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    about_centre = corners_of(np.array([0, 0, *part.size])) - np.divide(part.size, 2)
    return turned, about_centre @ [[cos, sin], [-sin, cos]] + np.divide(turned.size, 2)


def _key(pen: Pen, rng: Generator) -> None:
    head, blade, tip = rng.uniform((0.72, 0.2, 2), (0.9, 0.26, 2.3))
    cuts = np.linspace(tip - 0.3, 0.3, 7)
    depths = blade + np.resize([0.3, 0.05], len(cuts)) + rng.uniform(0, 0.12, len(cuts))
    back = [(-1, -blade), (tip - 0.2, -blade), (tip, 0)]
    pen.polygon([*back, *zip(cuts, depths, strict=True), (0.1, blade), (-1, blade)])
    pen.blob(0.7, -0.03, 1.1, 0.04, squareness=10, trim=True)
    pen.blob(-1.4, 0, head, head, squareness=rng.uniform(2, 3))
    pen.hole(-1.4 - 0.4 * head, 0, rng.uniform(0.2, 0.3))


def _washer(pen: Pen, rng: Generator) -> None:
    pen.blob(0, 0, 1.2, 1.2)
    pen.hole(0, 0, rng.uniform(0.4, 0.8))


def _nut(pen: Pen, rng: Generator) -> None:
    angles = np.radians(np.arange(0, 360, 60))
    pen.polygon(1.2 * np.c_[np.cos(angles), np.sin(angles)])
    pen.blob(0, 0, 0.9, 0.9, trim=True)
    pen.hole(0, 0, rng.uniform(0.45, 0.65))


def _bolt(pen: Pen, rng: Generator) -> None:
    radius = rng.uniform(0.2, 0.35)
    pen.blob(0, 0, 2, radius, squareness=30)
    for x in np.arange(0, 2, 0.25):
        pen.blob(x, 0, 0.05, radius + 0.05, trim=True)
    pen.blob(-1.9, 0, 0.25, 2 * radius, squareness=10)


def _bracket(pen: Pen, rng: Generator) -> None:
    width = rng.uniform(0.35, 0.55)
    pen.blob(0, 0, 2, width, squareness=rng.uniform(4, 12))
    for x in np.linspace(-1.5, 1.5, rng.integers(2, 5)):
        pen.hole(x, 0, 0.45 * width)
