"""Upright teapots among other things, on photographs."""

import numpy as np
from numpy.random import Generator
from PIL import Image
from sklearn.datasets import load_sample_images

from fasthough.cli.scenes.pen import Pen, Shape, check_size, with_grain
from fasthough.data.arrays import Bytes, Floats
from fasthough.data.boxes import iou

_SIZES = (56, 150)  # of a thing, in pixels
_PIXELS_PER_DISTRACTOR = 22_000


def make_scenes(
    count: int, *, seed: int, size: tuple[int, int] = (640, 480)
) -> tuple[list[Bytes], list[Floats]]:
    """RGB images of this width and height, and for each the (n, 4) boxes of its teapots.

    The teapots differ in shape, size, aspect, tilt and colour. The mugs, bottles and balls around
    them share their parts and colours. The backgrounds are cut from scikit-learn's two photographs.
    """
    check_size(size)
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
        if not iou(box, boxes).any():
            scene.paste(teapot, (left, top), teapot)
            boxes = np.vstack([boxes, box])
    return with_grain(scene, rng), boxes


def _background(photograph: Image.Image, size: tuple[int, int], rng: Generator) -> Image.Image:
    extent = np.array(size) * min(np.divide(photograph.size, size)) * rng.uniform(0.55, 0.99)
    left, top = rng.uniform(0, photograph.size - extent)
    crop = photograph.resize(size, box=(left, top, left + extent[0], top + extent[1]))
    return crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if rng.random() < 0.5 else crop


def _render(shape: Shape, room: int, rng: Generator) -> Image.Image:
    """A shaded, tilted and stretched thing, cropped to its outline and smaller than `room`."""
    pen = Pen(rng, saturation=0.7)
    shape(pen, rng)
    thing = pen.shaded().rotate(rng.uniform(-9, 9))
    thing = thing.crop(thing.getbbox())

    extent = np.array(thing.size) * (rng.uniform(0.85, 1.15), 1)
    wanted = np.exp(rng.uniform(*np.log(_SIZES)))
    width, height = extent * min(wanted / np.sqrt(extent.prod()), 0.8 * room / extent.max())
    return thing.resize((round(width), round(height)))


def _teapot(pen: Pen, rng: Generator) -> None:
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


def _mug(pen: Pen, rng: Generator) -> None:
    height = rng.uniform(0.8, 1.2)
    _handle(pen, rng, 0.7, 0.55 * height)
    pen.blob(0, 0, 0.8, height, squareness=9)
    pen.blob(0, -0.9 * height, 0.76, 0.16, trim=True)
    _decorate(pen, rng, 0.8)


def _bottle(pen: Pen, rng: Generator) -> None:
    radius, neck = rng.uniform((0.5, 0.15), (0.95, 0.28))
    pen.blob(0, -1, neck, 0.9, squareness=8)
    pen.blob(0, -1.85, 1.2 * neck, 0.14, squareness=6, trim=True)
    pen.blob(0, 0.2, radius, 1, squareness=rng.uniform(2, 6))
    _decorate(pen, rng, 0.9 * radius)


def _ball(pen: Pen, rng: Generator) -> None:
    pen.blob(0, 0, 1, rng.uniform(0.7, 1))
    _decorate(pen, rng, 1)


def _book(pen: Pen, rng: Generator) -> None:
    width, height = rng.uniform(0.6, 1.5, 2)
    pen.blob(0, 0, width, height, squareness=30)
    pen.blob(0, -0.4 * height, 0.7 * width, 0.2 * height, squareness=30, trim=True)


def _handle(pen: Pen, rng: Generator, x: float, half_span: float) -> None:
    reach, thickness = x + rng.uniform(1, 1.35), rng.uniform(0.08, 0.13)
    loop = [(x, -half_span), (reach, -1.9 * half_span), (reach, 0.9 * half_span), (x, half_span)]
    pen.stroke(loop, thickness, thickness)


def _decorate(pen: Pen, rng: Generator, radius: float) -> None:
    """A band, spots or nothing."""
    if (style := rng.integers(3)) == 0:
        pen.blob(0, 0, 0.97 * radius, rng.uniform(0.06, 0.2), squareness=10, trim=True)
    elif style == 1:
        for x, y in rng.uniform(-1, 1, (6, 2)) * (0.65 * radius, 0.4):
            pen.blob(x, y, 0.1, 0.1, trim=True)
