"""Generated scenes for the demo and the tests: teapots among other things, on photographs."""

import colorsys
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageChops, ImageDraw, ImageFilter
from sklearn.datasets import load_sample_images

from fasthough.data.arrays import Bytes, Floats
from fasthough.data.boxes import intersections

LABEL = "teapot"
MIN_SCENE_SIDE = 160

# Draws a thing about the origin, in units of its body's radius, with y pointing down.
Shape: TypeAlias = Callable[["_Pen", Generator], None]

_SIZES = (56, 150)  # of a thing, in pixels
_PIXELS_PER_DISTRACTOR = 22_000
_UNIT = 64  # pixels: things are drawn large and then reduced, which smooths their outlines
_CANVAS = 5 * _UNIT


def make_scenes(
    count: int, *, seed: int, size: tuple[int, int] = (640, 480)
) -> tuple[list[Bytes], list[Floats]]:
    """RGB images of this width and height, and for each the (n, 4) boxes of its teapots.

    The teapots differ in shape, size, aspect, tilt and colour. The mugs, bottles and balls around
    them share their parts and colours. The backgrounds are cut from scikit-learn's two photographs.
    """
    if min(size) < MIN_SCENE_SIDE:
        raise ValueError(f"a scene's sides must be at least {MIN_SCENE_SIDE} pixels, not {size}")
    photographs = [Image.fromarray(pixels) for pixels in load_sample_images().images]
    scenes = [_scene(photographs, size, rng) for rng in np.random.default_rng(seed).spawn(count)]
    return [image for image, _ in scenes], [boxes for _, boxes in scenes]


def _scene(
    photographs: list[Image.Image], size: tuple[int, int], rng: Generator
) -> tuple[Bytes, Floats]:
    scene = _background(photographs[rng.integers(len(photographs))], size, rng)
    for _ in range(size[0] * size[1] // _PIXELS_PER_DISTRACTOR):
        thing = _render((_mug, _bottle, _ball, _book)[rng.integers(4)], min(size), rng)
        left, top = rng.integers(0, size) - np.array(thing.size) // 2
        scene.paste(thing, (left, top), thing)

    boxes = np.empty((0, 4))
    for _ in range(rng.integers(2, 6)):
        teapot = _render(_teapot, min(size), rng)
        left, top = rng.integers(0, np.subtract(size, teapot.size))
        box = np.array([[left, top, left + teapot.width, top + teapot.height]], float)
        if not intersections(box, boxes).any():
            scene.paste(teapot, (left, top), teapot)
            boxes = np.vstack([boxes, box])
    grain = 3 * rng.standard_normal((size[1], size[0], 1), np.float32)
    return (np.asarray(scene) + grain).clip(0, 255).astype(np.uint8), boxes


def _background(photograph: Image.Image, size: tuple[int, int], rng: Generator) -> Image.Image:
    extent = np.array(size) * min(np.divide(photograph.size, size)) * rng.uniform(0.55, 0.99)
    left, top = rng.uniform(0, photograph.size - extent)
    crop = photograph.resize(size, box=(left, top, left + extent[0], top + extent[1]))
    return crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if rng.random() < 0.5 else crop


def _render(shape: Shape, room: int, rng: Generator) -> Image.Image:
    """A shaded, tilted and stretched thing, cropped to its outline and smaller than `room`."""
    pen = _Pen(rng)
    shape(pen, rng)
    light = Image.radial_gradient("L").resize(pen.image.size, box=(36, 36, 256, 256))
    shade = light.point(lambda distance: 255 - distance * 0.8).convert("RGBA")
    outline = pen.image.getchannel("A").filter(ImageFilter.BoxBlur(2)).point(lambda a: 255 * a)
    thing = Image.new("RGBA", pen.image.size, (30, 25, 25))
    thing.putalpha(outline)
    thing.alpha_composite(ImageChops.multiply(pen.image, shade))
    thing = thing.rotate(rng.uniform(-9, 9))
    thing = thing.crop(thing.getbbox())

    extent = np.array(thing.size) * (rng.uniform(0.85, 1.15), 1)
    wanted = np.exp(rng.uniform(*np.log(_SIZES)))
    width, height = extent * min(wanted / np.sqrt(extent.prod()), 0.8 * room / extent.max())
    return thing.resize((round(width), round(height)))


class _Pen:
    """Draws one thing in two colours, its glaze and its trim."""

    def __init__(self, rng: Generator) -> None:
        self.image = Image.new("RGBA", (_CANVAS, _CANVAS))
        self._draw = ImageDraw.Draw(self.image)
        self._colours = [
            tuple(round(255 * level) for level in colorsys.hsv_to_rgb(*hsv))
            for hsv in rng.uniform((0, 0.05, 0.7), (1, 0.7, 1), (2, 3))
        ]

    def blob(
        self, x: float, y: float, rx: float, ry: float, squareness: float = 2, trim: bool = False
    ) -> None:
        """A superellipse: an ellipse at squareness 2, and nearly a rectangle at 10."""
        angles = np.linspace(0, 2 * np.pi, 72)
        circle = np.c_[np.cos(angles), np.sin(angles)]
        self._fill(np.sign(circle) * abs(circle) ** (2 / squareness) * (rx, ry) + (x, y), trim)

    def stroke(self, controls: list[tuple[float, float]], start: float, end: float) -> None:
        """A cubic Bezier curve whose half-width goes from `start` to `end`."""
        t = np.linspace(0, 1, 24)[:, None]
        spine = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls
        across = np.gradient(spine, axis=0)[:, ::-1] * (1, -1)
        across *= (start + (end - start) * t) / np.linalg.norm(across, axis=1, keepdims=True)
        self._fill(np.vstack([spine + across, (spine - across)[::-1]]), trim=False)

    def _fill(self, points: Floats, trim: bool) -> None:
        self._draw.polygon((points * _UNIT + _CANVAS / 2).ravel().tolist(), self._colours[trim])


def _teapot(pen: _Pen, rng: Generator) -> None:
    height, reach, lift = rng.uniform((0.65, 1.55, 0.55), (1.05, 1.9, 0.95))
    spout = [(-0.7, 0.35 * height), (-1.5, 0.35 * height), (-1.2, -0.4 * height)]
    pen.stroke([*spout, (-reach, -lift * height)], rng.uniform(0.2, 0.3), 0.09)
    _handle(pen, rng, 0.75, 0.5 * height)
    pen.blob(0, 0.95 * height, 0.6, 0.12, squareness=5, trim=True)
    pen.blob(0, -0.92 * height, rng.uniform(0.45, 0.6), 0.26, trim=True)
    knob = rng.uniform(0.11, 0.17)
    pen.blob(0, -0.92 * height - 0.22 - knob, knob, knob)
    pen.blob(0, 0, 1, height, squareness=rng.uniform(2, 3.2))
    _decorate(pen, rng, 1)


def _mug(pen: _Pen, rng: Generator) -> None:
    height = rng.uniform(0.8, 1.2)
    _handle(pen, rng, 0.7, 0.55 * height)
    pen.blob(0, 0, 0.8, height, squareness=9)
    pen.blob(0, -0.9 * height, 0.76, 0.16, trim=True)
    _decorate(pen, rng, 0.8)


def _bottle(pen: _Pen, rng: Generator) -> None:
    radius, neck = rng.uniform((0.5, 0.15), (0.95, 0.28))
    pen.blob(0, -1, neck, 0.9, squareness=8)
    pen.blob(0, -1.85, 1.2 * neck, 0.14, squareness=6, trim=True)
    pen.blob(0, 0.2, radius, 1, squareness=rng.uniform(2, 6))
    _decorate(pen, rng, 0.9 * radius)


def _ball(pen: _Pen, rng: Generator) -> None:
    pen.blob(0, 0, 1, rng.uniform(0.7, 1))
    _decorate(pen, rng, 1)


def _book(pen: _Pen, rng: Generator) -> None:
    width, height = rng.uniform(0.6, 1.5, 2)
    pen.blob(0, 0, width, height, squareness=30)
    pen.blob(0, -0.4 * height, 0.7 * width, 0.2 * height, squareness=30, trim=True)


def _handle(pen: _Pen, rng: Generator, x: float, half_span: float) -> None:
    reach, thickness = x + rng.uniform(1, 1.35), rng.uniform(0.08, 0.13)
    loop = [(x, -half_span), (reach, -1.9 * half_span), (reach, 0.9 * half_span), (x, half_span)]
    pen.stroke(loop, thickness, thickness)


def _decorate(pen: _Pen, rng: Generator, radius: float) -> None:
    """A band, spots or nothing."""
    if (style := rng.integers(3)) == 0:
        pen.blob(0, 0, 0.97 * radius, rng.uniform(0.06, 0.2), squareness=10, trim=True)
    elif style == 1:
        for x, y in rng.uniform(-1, 1, (6, 2)) * (0.65 * radius, 0.4):
            pen.blob(x, y, 0.1, 0.1, trim=True)
